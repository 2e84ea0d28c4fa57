// SPDX-License-Identifier: GPL-2.0-only
/*
 * Two processes stay behind. The first is the holder. Its child, the keeper, is the command's
 * parent and shares the holds, so that if either is killed the other can end the whole tree
 * before the permits return.
 */
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "job/family.h"
#include "job/process.h"
#include "job/tree.h"

/* The value of a signal that the holder hands to the keeper after a key was pressed. */
#define TYPED	1

static const int caught[] = { SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2 };

/* Leaves out the process group @spared, unless that is 0. False if /proc could not tell all. */
static bool signal_descendants(int signo, pid_t spared, bool only_children)
{
	struct family family = { };
	bool whole = !family_grow(&family);

	for (size_t i = 0; i < family.count; i++) {
		if ((spared && getpgid(family.pids[i]) == spared) ||
		    (only_children && parent_of(family.pids[i]) != getpid()))
			continue;
		if (only_children)
			signal_process(family.pidfds[i].fd, signo);
		else
			family_signal(&family, i, signo);
		if (signo == SIGTERM)
			family_signal(&family, i, SIGCONT);
	}
	family_free(&family);
	return whole;
}

/* An orphan comes to this process, so none is missed for long. */
static void kill_descendants(void)
{
	pid_t pid;

	while ((pid = waitpid(-1, NULL, WNOHANG)) >= 0) {
		if (pid)
			continue;
		signal_descendants(SIGKILL, 0, false);
		poll(NULL, 0, 10);
	}
}

static __attribute__((noreturn)) void end_as(int status)
{
	if (WIFSIGNALED(status))
		die_by_signal(WTERMSIG(status));
	_exit(WEXITSTATUS(status));
}

/* @command is 0 once it has exited. The terminal signals all of the process group @group. */
static void pass_on(const siginfo_t *info, pid_t command, pid_t group)
{
	pid_t spared = info->si_code == SI_QUEUE && info->si_value.sival_int == TYPED ? group : 0;
	int signo = info->si_signo;

	if (signo == SIGUSR1 || signo == SIGUSR2) {
		if (command)
			kill(command, signo);
		else
			signal_descendants(signo, 0, true);
	} else if (command || signo != SIGHUP) {	/* which detached workers expect to miss */
		if (!signal_descendants(signo, spared, false) && command && !spared)
			kill(command, signo);
	}
}

static __attribute__((noreturn)) void be_keeper(pid_t holder, pid_t command, const sigset_t *signals)
{
	pid_t group = getpgrp();
	int result = 0;

	/* What kills the job's process group, or every process with its name, must not reach it. */
	setpgid(0, 0);
	prctl(PR_SET_NAME, "ksem-tree");
	prctl(PR_SET_PDEATHSIG, SIGCHLD);
	while (getppid() == holder) {
		siginfo_t info;
		int status;
		pid_t pid = waitpid(-1, &status, WNOHANG);

		if (pid < 0)
			end_as(result);
		if (pid && pid == command) {
			result = status;
			command = 0;
		}
		if (!pid && sigwaitinfo(signals, &info) > 0 && info.si_signo != SIGCHLD &&
		    !is_for_all(&info))
			pass_on(&info, command, group);
	}
	if (command)
		kill(command, SIGKILL);
	kill_descendants();
	_exit(EXIT_RUN_FAILED);
}

static __attribute__((noreturn)) void be_holder(pid_t keeper, const sigset_t *signals)
{
	int status, result = 0;
	siginfo_t info;
	pid_t pid;

	/* A process that has become ksem may have had children before. */
	while ((pid = waitpid(-1, &status, WNOHANG)) >= 0) {
		if (pid && pid == keeper) {
			result = status;
			keeper = 0;
			if (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL)
				kill_descendants();
		}
		if (pid || sigwaitinfo(signals, &info) < 0 || info.si_signo == SIGCHLD ||
		    is_for_all(&info))
			continue;
		if (!keeper)
			pass_on(&info, 0, 0);
		else if (info.si_code == SI_KERNEL && info.si_signo != SIGHUP)
			sigqueue(keeper, info.si_signo, (union sigval){ .sival_int = TYPED });
		else
			kill(keeper, info.si_signo);
	}
	end_as(result);
}

/* Linux 5.9 has it, but the headers that go with glibc 2.31 may be older. */
#ifndef SYS_close_range
#define SYS_close_range	(SYS_pidfd_open + 2)
#endif

/* Keep no pipe or device open that the command has closed. @fds rise. */
static void close_all_but(const int *fds, size_t count)
{
	int kept = 0;

	for (size_t i = 0; i < count; i++)
		if (fds[i] >= 0)
			dup2(fds[i], kept++);
	syscall(SYS_close_range, kept, ~0U, 0);
}

/* Returns 0 in the command's process, or -1 in the keeper's. */
static int start_keeper(pid_t holder, const int *keeps, size_t count, const sigset_t *signals)
{
	pid_t keeper = getpid(), command = prctl(PR_SET_CHILD_SUBREAPER, 1) ? -1 : fork();

	if (command > 0) {
		close_all_but(keeps, count);
		be_keeper(holder, command, signals);
	}
	if (command < 0)
		return -1;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != keeper)
		raise(SIGKILL);
	return 0;
}

int supervise_tree(const struct wait *wait)
{
	pid_t holder = getpid(), keeper;
	int keeps[REQUEST_MAX];
	sighandler_t on_child;
	sigset_t signals, mask;

	sigemptyset(&signals);
	for (size_t i = 0; i < ARRAY_SIZE(caught); i++)
		sigaddset(&signals, caught[i]);
	sigprocmask(SIG_BLOCK, &signals, &mask);
	on_child = signal(SIGCHLD, SIG_DFL);
	/* One that fails has been revoked, is an ancestor's, or is on a module that is too old. */
	for (size_t i = 0; i < wait->count; i++)
		keeps[i] = ksem_keep(wait->claims[i].sem, 0);

	keeper = prctl(PR_SET_CHILD_SUBREAPER, 1) ? -1 : fork();
	if (keeper > 0) {
		close_all_but(NULL, 0);
		be_holder(keeper, &signals);
	}
	if (keeper < 0 || start_keeper(holder, keeps, wait->count, &signals))
		return -1;
	signal(SIGCHLD, on_child);
	sigprocmask(SIG_SETMASK, &mask, NULL);
	return 0;
}
