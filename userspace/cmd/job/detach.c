// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "command.h"
#include "job/detach.h"
#include "job/process.h"
#include "output/say.h"

#define OPEN_FLAGS	(O_WRONLY | O_CREAT | O_APPEND | O_NOCTTY | O_CLOEXEC)
#define NAMES_MAX	1000

static __attribute__((noreturn)) void be_caller(const struct detach *detach, pid_t child, int socket)
{
	uint64_t id;
	int status;

	if (recv(socket, &id, sizeof(id), 0) != sizeof(id)) {
		waitpid(child, &status, 0);
		exit(WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_RUN_FAILED);
	}
	if (printf("%" PRIu64 "\n", id) > 0 && !fflush(stdout))
		exit(EXIT_SUCCESS);
	say("%s: the job is queued as id %" PRIu64 ", but that cannot be printed: %s", detach->request,
	    id, strerror(errno));
	exit(EXIT_RUN_FAILED);
}

void detach_begin(struct detach *detach)
{
	sighandler_t on_child = signal(SIGCHLD, SIG_DFL);
	pid_t child = -1;
	int sockets[2];

	fill_standard_descriptors();
	if (!socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets))
		child = fork();
	if (child < 0) {
		say("%s: cannot detach: %s", detach->request, strerror(errno));
		exit(EXIT_RUN_FAILED);
	}
	close(sockets[!child ? 0 : 1]);
	if (child)
		be_caller(detach, child, sockets[0]);
	detach->caller = sockets[1];
	signal(SIGCHLD, on_child);
	setsid();
	if (isatty(STDIN_FILENO)) {
		close(STDIN_FILENO);
		open("/dev/null", O_RDONLY);
	}
}

/* @pattern with each %j replaced by @id, to free(). */
static char *name_output(const char *pattern, uint64_t id)
{
	char *name = must(malloc(strlen(pattern) * sizeof("1844674407") + 1)), *end = name;

	for (const char *mark; (mark = strstr(pattern, "%j")); pattern = mark + 2)
		end += sprintf(end, "%.*s%" PRIu64, (int)(mark - pattern), pattern, id);
	stpcpy(end, pattern);
	return name;
}

/* Ids start again at each boot, so a file with the usual name may be there. */
static int create_output(char **name, uint64_t id)
{
	int fd;

	*name = format_text("ksem-%" PRIu64 ".out", id);
	for (int i = 1; (fd = open(*name, OPEN_FLAGS | O_EXCL, 0666)) < 0; i++) {
		if (errno != EEXIST || i == NAMES_MAX)
			break;
		free(*name);
		*name = format_text("ksem-%" PRIu64 ".%d.out", id, i);
	}
	return fd;
}

void detach_finish(struct detach *detach, uint64_t id)
{
	char *name;
	int fd;

	if (detach->caller < 0)
		return;
	name = detach->output ? name_output(detach->output, id) : NULL;
	fd = name ? open(name, OPEN_FLAGS, 0666) : create_output(&name, id);
	if (fd < 0) {
		say("%s: cannot write the job's output to %s: %s; name another file with --output",
		    detach->request, name, strerror(errno));
		_exit(EXIT_RUN_FAILED);
	}
	if (detach->verbose)
		say("%s: detached as id %" PRIu64 "; its output goes to %s", detach->request, id, name);
	dup2(fd, STDOUT_FILENO);
	dup2(fd, STDERR_FILENO);
	close(fd);
	/* A caller that was interrupted takes the job for not submitted. */
	if (send(detach->caller, &id, sizeof(id), MSG_NOSIGNAL) < 0)
		_exit(EXIT_RUN_FAILED);
	close(detach->caller);
	*detach = (struct detach){ .output = name, .caller = -1, .id = id };
}
