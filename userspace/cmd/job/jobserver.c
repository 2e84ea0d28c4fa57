// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each client looks for the jobserver in MAKEFLAGS, as a path or as two descriptors. A path is
 * better, since many programs close the descriptors that they inherit, and ninja takes nothing
 * else. But GNU make before 4.4 dies of one. So where such a make is about, each client is told
 * in a place where only it looks:
 *
 *	make		the option --jobserver-auth=R,W
 *	ninja, gcc	the last --jobserver-auth= in the text. That is a path, in the value of a
 *			variable, which make does not read but passes on.
 *	cargo, rustc	CARGO_MAKEFLAGS, which they may hand to a make. It has two descriptors
 *			of its own, since make closes its pair for most recipes.
 *
 * A make that finds its descriptors closed runs one step at a time. CARGO_BUILD_JOBS has cargo do
 * the same; it goes by that only when it has no jobserver.
 */
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "job/jobserver.h"
#include "job/process.h"
#include "job/refusal.h"
#include "output/explain.h"
#include "output/say.h"

#define VARIABLE	"KSEM_JOBSERVER="
#define BLANKS		" \t"
#define DIGITS		"0123456789"
/* Above those that scripts pick for themselves, and below those that select() cannot take. */
#define FIRST_FD	100
#define VERSION(major, minor)	((major) * 1000 + (minor))

static bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

static bool is_called(const char *program, const char *name)
{
	return !strcmp(basename(program), name);
}

static bool is_make(const char *program)
{
	return is_called(program, "make") || is_called(program, "gmake");
}

static bool is_ninja(const char *program)
{
	return is_called(program, "ninja") || is_called(program, "ninja-build");
}

/* The VERSION() that "@program --version" prints after @prefix, or 0. */
static int version_of(const char *program, const char *prefix)
{
	char option[] = "--version", text[64] = "";
	char *const words[] = { (char *)program, option, NULL };
	posix_spawn_file_actions_t actions;
	int ends[2], major, minor, error;
	FILE *output;
	pid_t pid;

	if (pipe2(ends, O_CLOEXEC))
		return 0;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
	posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
	posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
	error = posix_spawnp(&pid, program, &actions, NULL, words, environ);
	posix_spawn_file_actions_destroy(&actions);
	close(ends[1]);
	output = must(fdopen(ends[0], "r"));
	if (!fgets(text, sizeof(text), output))
		*text = '\0';
	fclose(output);
	if (!error)
		waitpid(pid, NULL, 0);
	if (!starts_with(text, prefix) || sscanf(text + strlen(prefix), "%3d.%3d", &major, &minor) != 2)
		return 0;
	return VERSION(major, minor);
}

static bool takes_path(const char *make)
{
	return version_of(make, "GNU Make ") >= VERSION(4, 4);
}

/* True unless there is a make on PATH, and each of them takes a path, as does @command if it is one. */
static bool may_run_old_make(const char *command)
{
	char *path = must(strdup(getenv("PATH") ?: "")), *rest = path, *directory;
	bool old = is_make(command) && strchr(command, '/') && !takes_path(command);
	struct stat file, last = { };

	while (!old && (directory = strsep(&rest, ":"))) {
		char *make = format_text("%s/make", directory);

		if (*directory == '/' && !stat(make, &file) && S_ISREG(file.st_mode) &&
		    (file.st_dev != last.st_dev || file.st_ino != last.st_ino)) {
			old = !takes_path(make);
			last = file;
		}
		free(make);
	}
	free(path);
	return old || !last.st_ino;
}

/* The word of @command that sets the number of jobs, or NULL. @flags may come before a "j". */
static const char *find_jobs_option(char **command, const char *flags, const char *long_name)
{
	for (command++; *command && strcmp(*command, "--"); command++) {
		const char *word = *command;

		if (word[0] == '-' && word[1 + strspn(word + 1, flags)] == 'j')
			return word;
		if (long_name && starts_with(word, long_name) && strchr("=", word[strlen(long_name)]))
			return word;
	}
	return NULL;
}

static void warn_if_ignored(const char *name, char **command)
{
	int version = is_ninja(command[0]) ? version_of(command[0], "") : 0;
	const char *option = NULL;

	if (is_make(command[0]))
		option = find_jobs_option(command, "bBdeikLmnpqrRsStw", "--jobs");
	else if (is_ninja(command[0]))
		option = find_jobs_option(command, "nv", NULL);
	else if (is_called(command[0], "cmake"))
		option = find_jobs_option(command, "", "--parallel");

	if (version && version < VERSION(1, 13))
		say("warning: %s: ninja %d.%d ignores the jobserver, and will run as many jobs as it likes; use 1.13 or later",
		    name, version / 1000, version % 1000);
	else if (option)
		say("warning: %s: with '%s', %s ignores the jobserver; leave that out", name, option,
		    basename(command[0]));
}

static void explain_jobserver(const struct wait *wait, const struct ksem_info *info, int error)
{
	if (error == EINVAL && info->nr_slots)
		say("%s: it has slots, and a jobserver's tokens cannot carry labels; use a semaphore with --limit",
		    info->name);
	else if (error == EOPNOTSUPP)
		explain_left_out(info->name, "the jobserver");
	else
		explain_refusal(wait, &wait->claims[0], error);
}

struct jobserver *open_jobserver(const struct wait *wait, char **command)
{
	struct ksem *sem = wait->claims[0].sem;
	struct ksem_info *info = ksem_get_info(sem);
	struct jobserver *server = NULL;
	int fifo = info ? ksem_jobserver(sem, wait->priority, wait->note) : -1;

	if (!info) {
		explain(ksem_name(sem), errno);
	} else if (fifo < 0) {
		explain_jobserver(wait, info, errno);
	} else {
		/* As make's own is. gcc counts on it. */
		fcntl(fifo, F_SETFL, O_NONBLOCK);
		server = must(malloc(sizeof(*server)));
		*server = (struct jobserver){ fifo, info->limit, may_run_old_make(command[0]) };
		warn_if_ignored(ksem_name(sem), command);
	}
	ksem_free(info);
	return server;
}

/* Cut the next word off *@text. As in make, a backslash quotes the character after it. */
static char *next_word(char **text)
{
	char *word = *text + strspn(*text, BLANKS), *end = word;

	while (*end && !strchr(BLANKS, *end) && strcmp(end, "\\"))
		end += *end == '\\' ? 2 : 1;
	*text = end + !!*end;
	*end = '\0';
	return *word ? word : NULL;
}

static bool is_jobs_flag(const char *word)
{
	return (starts_with(word, "-j") && !word[2 + strspn(word + 2, DIGITS)]) ||
	       !strcmp(word, "--jobs") || starts_with(word, "--jobs=") ||
	       starts_with(word, "--jobserver-auth=") || starts_with(word, "--jobserver-fds=");
}

/* Replace what MAKEFLAGS says of jobs by @options, and by @variable unless that is NULL. */
static void set_makeflags(const char *options, const char *variable)
{
	char *old = must(strdup(getenv("MAKEFLAGS") ?: "")), *rest = old, *word, *new;
	const char *previous = "";
	size_t size;
	FILE *out = must(open_memstream(&new, &size));

	for (; (word = next_word(&rest)) && strcmp(word, "--"); previous = word) {
		bool is_count = !word[strspn(word, DIGITS)] &&
				(!strcmp(previous, "-j") || !strcmp(previous, "--jobs"));

		/* Flags of one letter come first and have no dash. Without them, a space does. */
		if (!is_jobs_flag(word) && !is_count)
			fprintf(out, "%s%s", *previous || *word == '-' ? " " : "", word);
	}
	fprintf(out, " %s%s", options, word || variable ? " --" : "");
	while ((word = next_word(&rest)))
		if (!starts_with(word, VARIABLE))
			fprintf(out, " %s", word);
	if (variable)
		fprintf(out, " %s", variable);
	set_variable("MAKEFLAGS", must(fclose(out) ? NULL : new));
	free(new);
	free(old);
}

/* A path to this process's @fd that its descendants can open, for free(); or NULL. */
static char *path_to(int fd)
{
	char pid[16];
	ssize_t length = readlink("/proc/self", pid, sizeof(pid));

	return length > 0 ? format_text("/proc/%.*s/fd/%d", (int)length, pid, fd) : NULL;
}

static int duplicate(int fd, int *copies, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		copies[i] = fcntl(fd, F_DUPFD, FIRST_FD);
		if (copies[i] < 0)
			copies[i] = fcntl(fd, F_DUPFD, STDERR_FILENO + 1);
		if (copies[i] < 0)
			return -1;
	}
	return 0;
}

int export_jobserver(const struct jobserver *server, const char *request)
{
	/* Clients pass over the number, but a script that drops the jobserver must not be left with "-j". */
	unsigned int jobs = server->limit > 2 ? server->limit : 2;
	char options[96], *path, *variable = NULL;
	bool by_descriptors;
	int fds[4];

	if (duplicate(server->fifo, fds, 1))
		goto fail;
	path = path_to(fds[0]);
	by_descriptors = server->old_make || !path;
	if (by_descriptors && duplicate(server->fifo, fds + 1, 3)) {
		free(path);
		goto fail;
	}

	if (by_descriptors) {
		snprintf(options, sizeof(options), "-j%u --jobserver-auth=%d,%d", jobs, fds[0], fds[1]);
		set_variable("CARGO_MAKEFLAGS", options);
		set_variable("CARGO_BUILD_JOBS", "1");
		snprintf(options, sizeof(options), "-j%u --jobserver-auth=%d,%d", jobs, fds[2], fds[3]);
		variable = path ? format_text(VARIABLE "1\\ --jobserver-auth=fifo:%s", path) : NULL;
	} else {
		set_variable("CARGO_MAKEFLAGS", NULL);
		snprintf(options, sizeof(options), "-j%u --jobserver-auth=fifo:%s", jobs, path);
	}
	if (!path)
		say("warning: %s: without /proc, ninja cannot reach the jobserver", request);
	set_makeflags(options, variable);
	free(variable);
	free(path);
	return fds[0];

fail:
	say("%s: cannot pass on the jobserver: %s", request, strerror(errno));
	return -1;
}
