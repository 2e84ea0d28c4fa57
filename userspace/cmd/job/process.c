// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "job/process.h"
#include "output/say.h"

/* Linux 5.9 has both, but the C library's headers may be older, as RHEL 8's are. */
#ifndef SYS_pidfd_open
#define SYS_pidfd_open	(SYS_pidfd_send_signal + 10)
#endif
#ifndef SYS_close_range
#define SYS_close_range	(SYS_pidfd_open + 2)
#endif

bool proc_is_ours(void)
{
	static bool known, ours;
	char self[16] = "";

	if (!known)
		ours = readlink("/proc/self", self, sizeof(self) - 1) > 0 && atoi(self) == getpid();
	known = true;
	return ours;
}

char *read_proc(pid_t pid, const char *file, char *text, size_t size)
{
	ssize_t length = 0;
	char path[64];
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, file);
	fd = proc_is_ours() ? open(path, O_RDONLY | O_CLOEXEC) : -1;
	if (fd >= 0) {
		length = read(fd, text, size - 1);
		close(fd);
	}
	text[length > 0 ? length : 0] = '\0';
	return text;
}

static bool read_hidden_process(struct process *process)
{
	struct pollfd pidfd = { .fd = try_open_process(process->pid), .events = POLLIN };

	if (pidfd.fd < 0)
		return !kill(process->pid, 0) || errno == EPERM;
	process->exited = poll(&pidfd, 1, 0) > 0;
	close(pidfd.fd);
	return true;
}

bool read_process(pid_t pid, struct process *process)
{
	char text[512], *name, *name_end;

	*process = (struct process){ .pid = pid };
	/* "PID (NAME) STATE PARENT ..", where NAME may hold anything. */
	name = strchr(read_proc(pid, "stat", text, sizeof(text)), '(');
	name_end = strrchr(text, ')');
	if (!name || !name_end ||
	    sscanf(name_end, ") %c %d %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %u %*s %llu",
		   &process->state, &process->parent, &process->threads, &process->start) != 4)
		return read_hidden_process(process);
	snprintf(process->name, sizeof(process->name), "%.*s", (int)(name_end - name - 1), name + 1);
	process->exited = strchr("ZX", process->state) && process->threads <= 1;
	return true;
}

bool is_active(const struct process *process)
{
	return process->state == 'R' || process->state == 'D';
}

pid_t parent_of(pid_t pid)
{
	struct process process;

	if (pid == getpid())
		return getppid();
	return read_process(pid, &process) ? process.parent : 0;
}

uid_t owner_of(pid_t pid, uid_t otherwise)
{
	char text[512], *line = strstr(read_proc(pid, "status", text, sizeof(text)), "\nUid:");

	return line ? strtoul(line + strlen("\nUid:"), NULL, 10) : otherwise;
}

int try_open_process(pid_t pid)
{
	return syscall(SYS_pidfd_open, pid, 0);
}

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
	int pidfd = try_open_process(pid);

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

void allow_many_files(void)
{
	struct rlimit files;

	if (!getrlimit(RLIMIT_NOFILE, &files)) {
		files.rlim_cur = files.rlim_max;
		setrlimit(RLIMIT_NOFILE, &files);
	}
}

static void close_between(int first, int last)
{
	/* A container's seccomp filter may not know the call. */
	if (first > last || !syscall(SYS_close_range, first, last, 0))
		return;
	for (long end = sysconf(_SC_OPEN_MAX); first <= last && first < end; first++)
		close(first);
}

static int compare_fds(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

void close_all_but(int *fds, size_t count)
{
	int next = 0;

	qsort(fds, count, sizeof(*fds), compare_fds);
	for (size_t i = 0; i < count; i++) {
		if (fds[i] >= next) {
			close_between(next, fds[i] - 1);
			next = fds[i] + 1;
		}
	}
	close_between(next, INT_MAX);
}

void fill_standard_descriptors(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0)
			open("/", O_PATH | O_CLOEXEC);
}

void set_variable(const char *name, const char *value)
{
	if (value ? setenv(name, value, 1) : unsetenv(name))
		must(NULL);
}

void set_title(const char *name, char **command, bool with_command)
{
	char *next = program_invocation_name, *first = command[0], *end;
	size_t room = first - next - 1;

	prctl(PR_SET_NAME, name);
	while (command[1])
		command++;
	end = strchr(*command, '\0') + 1;
	next = mempcpy(next, name, strnlen(name, room));
	*next++ = '\0';
	if (with_command)
		next = (char *)memmove(next, first, end - first) + (end - first);
	memset(next, 0, end - next);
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
