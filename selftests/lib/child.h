/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Child processes that a test steps through, and that die with it:
 *
 *	CHILD(&child) {
 *		child_report(&child, raw_down(sem, 1));
 *		child_pause(&child);
 *	}
 *	ASSERT_EQ(0, child_result(&child));
 *	child_resume(&child);
 *	ASSERT_EQ(0, child_wait(&child));
 *
 * ASSERT_*() inside a child fails the test only under TEST_F() with
 * FIXTURE_TEARDOWN_PARENT(); elsewhere, report the value to the parent.
 */
#ifndef SELFTESTS_CHILD_H
#define SELFTESTS_CHILD_H

#include <grp.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "raw.h"

struct child {
	pid_t pid;	/* 0 inside the child */
	int socket;
};

static inline void die(const char *what)
{
	perror(what);
	abort();
}

static inline void die_with_parent(void)
{
	if (prctl(PR_SET_PDEATHSIG, SIGKILL))
		die("PR_SET_PDEATHSIG");
}

static inline void child_fork(struct child *child)
{
	int ends[2];
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		die("socketpair");
	pid = fork();
	if (pid < 0)
		die("fork");
	if (!pid)
		die_with_parent();
	close(ends[!!pid]);
	*child = (struct child){ .pid = pid, .socket = ends[!pid] };
}

/* Run the block that follows in a new process, which then exits with 0. */
#define CHILD(child) for (child_fork(child); !(child)->pid; _exit(0))

/* In the child: send a value to child_result(). */
static inline void child_report(const struct child *child, long value)
{
	if (send(child->socket, &value, sizeof(value), MSG_NOSIGNAL) < 0)
		_exit(1);
}

/* In the child: sleep until child_resume(). */
static inline void child_pause(const struct child *child)
{
	char byte;

	if (TEMP_FAILURE_RETRY(read(child->socket, &byte, 1)) != 1)
		_exit(1);
}

/* The child's next report; -ETIME if none comes, -EPIPE if it has exited. */
static inline long child_result(const struct child *child)
{
	long value;

	if (!becomes_readable(child->socket))
		return -ETIME;
	return read(child->socket, &value, sizeof(value)) == sizeof(value) ? value : -EPIPE;
}

static inline void child_resume(const struct child *child)
{
	if (send(child->socket, "", 1, MSG_NOSIGNAL) < 0)
		die("child_resume");
}

/* Reap the child. Returns its exit status, or 128 plus the signal that killed it. */
static inline int child_wait(const struct child *child)
{
	int status;

	if (TEMP_FAILURE_RETRY(waitpid(child->pid, &status, 0)) < 0)
		die("waitpid");
	close(child->socket);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

/* Kill and reap the child. False if something else had ended it. */
static inline bool child_kill(const struct child *child)
{
	kill(child->pid, SIGKILL);
	return child_wait(child) == 128 + SIGKILL;
}

static inline int child_pidfd(const struct child *child)
{
	return or_errno(syscall(SYS_pidfd_open, child->pid, 0));
}

/* Reports its acquire; after child_release() it releases, reports that, and lives on. */
static inline struct child child_acquire(int sem, unsigned int permits)
{
	struct child child;

	CHILD(&child) {
		child_report(&child, raw_down(sem, permits));
		child_pause(&child);
		child_report(&child, raw_up(sem, permits));
		child_pause(&child);
	}
	return child;
}

static inline long child_release(const struct child *child)
{
	child_resume(child);
	return child_result(child);
}

/* A child_acquire() that has its permits by the time this returns */
static inline struct child child_holding(int sem, unsigned int permits)
{
	struct child child = child_acquire(sem, permits);

	errno = -child_result(&child);
	if (errno)
		die("child_holding");
	return child;
}

/* A child_acquire() that is last in the queue by the time this returns */
static inline struct child child_waiting(int sem, unsigned int permits)
{
	int before = raw_waiters(sem);
	struct child child = child_acquire(sem, permits);

	if (!wait_for_waiters(sem, before + 1)) {
		errno = -child_result(&child);
		die("the child never queued");
	}
	return child;
}

/* Ids that no account is likely to have */
enum { ALICE = 64101, BOB, CAROL, STAFF = 64110, NO_GROUP = -1 };

/* Become @uid, with the gid of that number, @group as well and no capabilities, for good. */
static inline void become_user(uid_t uid, gid_t group)
{
	if (setgroups(group != (gid_t)NO_GROUP, &group) || setresgid(uid, uid, uid) ||
	    setresuid(uid, uid, uid))
		die("become_user");
	/* A change of credentials resets both. */
	die_with_parent();
	prctl(PR_SET_DUMPABLE, 1);
}

#endif
