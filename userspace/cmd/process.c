// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "process.h"
#include "say.h"

int explain_process(const char *name, pid_t pid, int error)
{
	if (error == ESRCH)
		return say("%s: process %d has exited or does not exist; give a running one",
			   name, pid);
	return say("%s: permission denied: process %d is another user's; ask that user or root",
		   name, pid);
}

int open_process(const char *name, pid_t pid)
{
	int pidfd = syscall(SYS_pidfd_open, pid, 0);

	if (pidfd >= 0)
		return pidfd;
	if (errno == ESRCH)
		explain_process(name, pid, errno);
	else if (errno == EINVAL || errno == ENOENT)
		say("%s: %d is a thread; give the id of its process", name, pid);
	else
		say("%s: process %d: %s", name, pid, strerror(errno));
	return -1;
}

int signal_process(int pidfd, int signo)
{
	return syscall(SYS_pidfd_send_signal, pidfd, signo, NULL, 0);
}

pid_t parent_of(pid_t pid)
{
	char text[256], *name_end;
	ssize_t length;
	int fd;

	if (pid == getpid())
		return getppid();
	snprintf(text, sizeof(text), "/proc/%d/stat", pid);
	fd = open(text, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return 0;
	length = read(fd, text, sizeof(text) - 1);
	close(fd);
	text[length > 0 ? length : 0] = '\0';

	/* "PID (NAME) STATE PARENT ..", where NAME may hold anything. */
	name_end = strrchr(text, ')');
	return name_end && strlen(name_end) > 4 ? strtol(name_end + 4, NULL, 10) : 0;
}

void set_variable(const char *name, const char *value)
{
	if (value ? setenv(name, value, 1) : unsetenv(name))
		must(NULL);
}

void die_by_signal(int signo)
{
	sigset_t set;

	/* A core dump of ksem would overwrite that of its command. */
	prctl(PR_SET_DUMPABLE, 0);
	signal(signo, SIG_DFL);
	sigemptyset(&set);
	sigaddset(&set, signo);
	sigprocmask(SIG_UNBLOCK, &set, NULL);
	raise(signo);
	/* The first process of a PID namespace cannot signal itself. */
	_exit(128 + signo);
}
