// SPDX-License-Identifier: GPL-2.0-only
/* Acquiring and releasing for another process. */
#include <sys/epoll.h>
#include <sys/eventfd.h>

#include "fixture.h"

static int request_for(int sem, unsigned int permits, int pidfd)
{
	return raw_request(sem, .permits = permits, .flags = KSEM_ACQUIRE_PIDFD, .pidfd = pidfd);
}

CASE(named_process_holds_until_it_exits)
{
	int sem = raw_create(name, 3);
	struct child shell = child_idle(), helper;
	int pidfd = child_pidfd(&shell);

	CHILD(&helper) {
		EXPECT_EQ(0, acquire_for(sem, 3, pidfd));
		EXPECT_EQ(-EPERM, raw_up(sem, 1));
	}
	ASSERT_EQ(0, child_wait(&helper));
	ASSERT_STREQ("3", weights(sem));
	ASSERT_EQ(shell.pid, raw_who(sem, 0).pid);
	ASSERT_EQ(-EPERM, release_for(sem, 4, pidfd));
	ASSERT_EQ(1, release_for(sem, 1, pidfd));
	ASSERT_EQ(1, count_free(sem));
	ASSERT_TRUE(child_kill(&shell));
	ASSERT_EQ(3, count_free(sem));
}

CASE(it_is_the_same_hold_as_the_process_has_itself)
{
	int sem = raw_create(name, 3);
	struct child holder = child_holding(sem, 1);
	int pidfd = child_pidfd(&holder);

	ASSERT_EQ(0, acquire_for(sem, 2, pidfd));
	ASSERT_STREQ("3", weights(sem));
	ASSERT_EQ(3, raw_release(sem, .flags = KSEM_RELEASE_PIDFD | KSEM_RELEASE_ALL,
				 .pidfd = pidfd));
	ASSERT_EQ(-EPERM, child_release(&holder));

	ASSERT_EQ(0, acquire_for(sem, 1, syscall(SYS_pidfd_open, getpid(), 0)));
	ASSERT_EQ(0, raw_up(sem, 1));
}

CASE(its_exit_ends_the_wait)
{
	int sem = raw_create(name, 0), polled;
	struct child shell = child_idle(), helper;
	int pidfd = child_pidfd(&shell);

	CHILD(&helper) {
		child_report(&helper, acquire_for(sem, 1, pidfd));
	}
	ASSERT_TRUE(wait_for_waiters(sem, 1));
	polled = request_for(sem, 1, pidfd);
	ASSERT_EQ(shell.pid, raw_who(sem, 0).pid);
	ASSERT_EQ(shell.pid, raw_who(sem, 1).pid);
	kill(shell.pid, SIGKILL);
	ASSERT_EQ(-ESRCH, child_result(&helper));
	ASSERT_TRUE(becomes_readable(polled));
	ASSERT_EQ(-ESRCH, raw_collect(polled));
	ASSERT_STREQ("", weights(sem));
}

CASE(grant_during_its_exit_is_returned)
{
	int sem = raw_create(name, 1), pidfd;
	struct child shell, helper;
	long result;

	CHILD(&shell) {
		child_report(&shell, raw_request(sem, .permits = 1));
		child_pause(&shell);
	}
	ASSERT_LE(0, child_result(&shell));
	pidfd = child_pidfd(&shell);
	CHILD(&helper) {
		child_report(&helper, acquire_for(sem, 1, pidfd));
	}
	ASSERT_TRUE(wait_for_waiters(sem, 1));
	ASSERT_TRUE(child_kill(&shell));
	result = child_result(&helper);
	ASSERT_TRUE(result == 0 || result == -ESRCH);
	ASSERT_STREQ("", weights(sem));
	ASSERT_EQ(1, count_free(sem));
}

CASE(polled_grant_goes_to_it_or_ends_with_it)
{
	int sem = raw_create(name, 3);
	struct child shell = child_idle();
	int pidfd = child_pidfd(&shell), uncollected;

	ASSERT_EQ(0, raw_collect(request_for(sem, 1, pidfd)));
	ASSERT_EQ(shell.pid, raw_who(sem, 0).pid);
	uncollected = request_for(sem, 2, pidfd);
	ASSERT_TRUE(child_kill(&shell));
	ASSERT_EQ(-ESRCH, raw_collect(uncollected));
	ASSERT_EQ(3, count_free(sem));
}

CASE(killed_helper_leaves_it_nothing)
{
	int sem = raw_create(name, 0);
	struct child shell = child_idle(), helper;

	CHILD(&helper) {
		acquire_for(sem, 1, child_pidfd(&shell));
	}
	ASSERT_TRUE(wait_for_waiters(sem, 1));
	ASSERT_TRUE(child_kill(&helper));
	ASSERT_EQ(0, raw_resize(sem, 1));
	ASSERT_EQ(1, count_free(sem));
}

CASE(exited_process_is_refused_reaped_or_not)
{
	int sem = raw_create(name, 1);
	struct child shell = child_holding(sem, 1);
	int pidfd = child_pidfd(&shell);

	kill(shell.pid, SIGKILL);
	ASSERT_TRUE(becomes_readable(pidfd));
	for (int reaped = 0; reaped < 2; reaped++) {
		EXPECT_EQ(-ESRCH, acquire_for(sem, 1, pidfd));
		EXPECT_EQ(-ESRCH, request_for(sem, 1, pidfd));
		EXPECT_EQ(-ESRCH, release_for(sem, 1, pidfd));
		waitpid(shell.pid, NULL, 0);
	}
	ASSERT_EQ(1, count_free(sem));
}

/* Most share the inode that a pidfd has before Linux 6.9, and have a queue to poll. */
CASE(no_other_file_names_a_process)
{
	int sem = raw_create(name, 2), own = syscall(SYS_pidfd_open, getpid(), 0);
	int others[] = {
		eventfd(0, 0), epoll_create1(0), raw_request(sem, .permits = 1),
		open("/proc/self", O_RDONLY), open("/proc/self/ns/pid", O_RDONLY),
	};

	for (size_t i = 0; i < ARRAY_SIZE(others); i++) {
		ASSERT_LE(0, others[i]);
		EXPECT_EQ(-EBADF, acquire_for(sem, 1, others[i]));
	}
	EXPECT_EQ(0, acquire_for(sem, 1, own));
}

CASE(needs_the_permission_to_signal)
{
	int sem = raw_create(name, 3), pidfd;
	struct child shell;

	CHILD(&shell) {
		become_user(ALICE, NO_GROUP);
		child_report(&shell, raw_down(sem, 1));
		child_pause(&shell);
	}
	ASSERT_EQ(0, child_result(&shell));
	pidfd = child_pidfd(&shell);
	AS_USER(BOB, NO_GROUP) {
		EXPECT_EQ(-EPERM, acquire_for(sem, 1, pidfd));
		EXPECT_EQ(-EPERM, request_for(sem, 1, pidfd));
		EXPECT_EQ(-EPERM, release_for(sem, 1, pidfd));
	}
	AS_USER(ALICE, NO_GROUP) {
		EXPECT_EQ(0, acquire_for(sem, 2, pidfd));
	}
	ASSERT_EQ(1, release_for(sem, 1, pidfd));
	ASSERT_STREQ("2", weights(sem));
	ASSERT_EQ(ALICE, raw_who(sem, 0).uid);
}

TEST_HARNESS_MAIN
