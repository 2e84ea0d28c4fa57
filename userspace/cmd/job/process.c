// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "job/process.h"
#include "output/say.h"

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

/* The start of /proc/@pid/@file as a string; "" if it cannot be read. */
static char *read_proc(pid_t pid, const char *file, char *text, size_t size)
{
	ssize_t length = 0;
	char path[64];
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, file);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd >= 0) {
		length = read(fd, text, size - 1);
		close(fd);
	}
	text[length > 0 ? length : 0] = '\0';
	return text;
}

bool proc_is_ours(void)
{
	char self[16] = "";

	return readlink("/proc/self", self, sizeof(self) - 1) > 0 && strtol(self, NULL, 10) == getpid();
}

pid_t parent_of(pid_t pid)
{
	char text[256], *name_end;

	if (pid == getpid())
		return getppid();
	/* "PID (NAME) STATE PARENT ..", where NAME may hold anything. */
	name_end = strrchr(read_proc(pid, "stat", text, sizeof(text)), ')');
	return name_end && strlen(name_end) > 4 ? strtol(name_end + 4, NULL, 10) : 0;
}

/* How often a process with one thread has gone to sleep, if it sleeps now; else -1. */
static long count_sleeps(pid_t pid)
{
	static const char field[] = "\nvoluntary_ctxt_switches:";
	char text[8192], *count = strstr(read_proc(pid, "status", text, sizeof(text)), field);

	if (!count || !strstr(text, "\nState:\tS") || !strstr(text, "\nThreads:\t1\n"))
		return -1;
	return strtol(count + strlen(field), NULL, 10);
}

/* Before Linux 5.16 wchan may tell nothing, and Yama may keep the system call from us. */
static bool sleeps_in_wait(pid_t pid)
{
	char text[32];
	long call;

	if (!strcmp(read_proc(pid, "wchan", text, sizeof(text)), "do_wait"))
		return true;
	call = atol(read_proc(pid, "syscall", text, sizeof(text)));
	return call == SYS_wait4 || call == SYS_waitid;
}

bool waits_only_for(pid_t pid, pid_t child)
{
	char children[32], expected[16], text[32];
	long sleeps = count_sleeps(pid);

	snprintf(children, sizeof(children), "task/%d/children", pid);
	snprintf(expected, sizeof(expected), "%d ", child);
	return sleeps >= 0 && sleeps_in_wait(pid) &&
	       !strcmp(read_proc(pid, children, text, sizeof(text)), expected) &&
	       count_sleeps(pid) == sleeps;
}

bool runs_this_program(pid_t pid)
{
	struct stat ours, its;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/exe", pid);
	return !stat(path, &its) && !stat("/proc/self/exe", &ours) && its.st_dev == ours.st_dev &&
	       its.st_ino == ours.st_ino;
}

void allow_many_files(void)
{
	struct rlimit files;

	if (!getrlimit(RLIMIT_NOFILE, &files)) {
		files.rlim_cur = files.rlim_max;
		setrlimit(RLIMIT_NOFILE, &files);
	}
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
