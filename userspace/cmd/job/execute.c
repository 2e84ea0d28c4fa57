// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "command.h"
#include "job/environment.h"
#include "job/execute.h"
#include "output/say.h"
#include "output/text.h"

static int check_file(const char *path)
{
	struct stat file;

	if (stat(path, &file) || eaccess(path, X_OK))
		return errno;
	return S_ISREG(file.st_mode) ? 0 : EACCES;
}

/* The errno that execvp() would most likely give. */
static int why_not_executable(const char *command)
{
	const char *directory = getenv("PATH") ?: "/bin:/usr/bin";
	int result = ENOENT;

	if (!*command || strchr(command, '/'))
		return check_file(command);
	do {
		int length = strcspn(directory, ":"), error;
		char *path = format_text("%.*s%s%s", length, directory, length ? "/" : "", command);

		error = check_file(path);
		free(path);
		if (!error || error == EACCES)
			result = error;
		directory += length;
	} while (result && *directory++);
	return result;
}

void warn_unless_executable(const char *request, const char *command)
{
	int error = why_not_executable(command);

	if (error)
		say("warning: %s: cannot run '%s' as things stand: %s", request, command,
		    strerror(error));
}

int execute(const char *request, char **command)
{
	const char *odd;
	size_t labels_size;
	int error;

	execvp(command[0], command);
	error = errno;
	/* The rest of the environment and of the arguments has been through one exec already. */
	labels_size = strlen(getenv(SLOTS_VARIABLE) ?: "");
	odd = error == ENOENT ? odd_character(command[0]) : NULL;
	if (error == E2BIG && labels_size)
		say("%s: cannot run '%s': %s, with %zu bytes of labels, is too long for the environment; ask for fewer slots, or give them shorter labels",
		    request, command[0], SLOTS_VARIABLE, labels_size);
	else
		say("%s: cannot run '%s': %s%s%s", request, command[0], strerror(error),
		    odd ? "; its name has " : "", odd ?: "");
	return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_EXECUTE;
}
