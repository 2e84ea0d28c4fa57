// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "job/executable.h"
#include "output/say.h"

static int check_file(const char *path)
{
	struct stat file;

	if (stat(path, &file) || eaccess(path, X_OK))
		return errno;
	return S_ISREG(file.st_mode) ? 0 : EACCES;
}

int why_not_executable(const char *command)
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
