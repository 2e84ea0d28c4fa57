// SPDX-License-Identifier: GPL-2.0-only
/* Whole commands, from spawn to exit. */
#include <fcntl.h>
#include <spawn.h>

#include "bench.h"

struct command {
	char *path;
	char **argv;
	posix_spawn_file_actions_t actions;
};

/* Once, so that a command late in PATH pays no more than one early in it. */
static char *find_in_path(const char *name)
{
	char *dirs = strdupa(getenv("PATH") ?: ""), *dir, *path;

	while ((dir = strsep(&dirs, ":"))) {
		MUST(asprintf(&path, "%s/%s", dir, name));
		if (!access(path, X_OK))
			return path;
		free(path);
	}
	errx(1, "%s is not on PATH", name);
}

static void spawn_and_wait(void *arg)
{
	/* No locale: flock(1) would spend time loading it. */
	static char * const environment[] = { "PATH=/usr/bin:/bin", NULL };
	struct command *command = arg;
	pid_t pid;

	errno = posix_spawn(&pid, command->path, &command->actions, NULL, command->argv,
			    environment);
	if (errno)
		err(1, "%s", command->path);
	reap_workers();
}

static void time_command(const char *subject, char **argv)
{
	struct command command = { .path = find_in_path(argv[0]), .argv = argv };
	int null = MUST(open("/dev/null", O_WRONLY | O_CLOEXEC));

	errno = posix_spawn_file_actions_init(&command.actions) ?:
		posix_spawn_file_actions_adddup2(&command.actions, null, STDOUT_FILENO);
	if (errno)
		err(1, "posix_spawn_file_actions");
	time_calls("run", subject, 5, spawn_and_wait, &command);
	posix_spawn_file_actions_destroy(&command.actions);
	close(null);
	free(command.path);
}

void measure_run(void)
{
	char name[KSEM_NAME_SIZE];

	ksem_close(scratch_semaphore("run", 0, 1));
	scratch_name(name, "run", 0);
	time_command("ksem", (char *[]){ "ksem", "run", name, "true", NULL });
	time_command("flock", (char *[]){ "flock", lock_path, "true", NULL });
}
