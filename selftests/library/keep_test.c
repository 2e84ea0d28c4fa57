// SPDX-License-Identifier: GPL-2.0-only
/* Keep descriptors, and handing a hold to a daemon. */
#include "fixture.h"

LIB_TEST(a_kept_hold_outlasts_its_process)
{
	struct child child = child_holding(self->raw_a, 2);
	uint64_t id = raw_who(self->raw_a, 0).id;
	int keep;

	EXPECT_FAILS(ENOENT, ksem_keep(self->a, 0));
	EXPECT_FAILS(ENOENT, ksem_keep(self->a, id + (1ULL << 32)));
	keep = ksem_keep(self->a, id);
	ASSERT_LE(0, keep);
	EXPECT_EQ(FD_CLOEXEC, fcntl(keep, F_GETFD));
	ASSERT_TRUE(child_kill(&child));
	EXPECT_EQ(2, raw_held(self->raw_a));
	ASSERT_EQ(0, close(keep));
	EXPECT_EQ(0, raw_held(self->raw_a));
}

/* The example of ksem_adopt(3) with a second fork, started with no standard descriptors. */
static void become_daemon(const struct child *starter, const char *name)
{
	struct ksem *lock;
	int keep;

	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		close(fd);
	lock = ksem_open(name);
	if (!lock || ksem_try_acquire(lock, 2))
		_exit(1);
	keep = ksem_keep(lock, 0);
	if (keep < 0 || daemon(0, 0) || fork())
		_exit(0);

	child_report(starter, getpid());
	child_pause(starter);
	child_report(starter, or_errno(ksem_adopt(keep) ?: close(keep)));
	child_pause(starter);
	child_report(starter, or_errno(ksem_release(lock, 1)));
	child_pause(starter);
}

LIB_TEST(a_daemon_adopts_the_hold_of_its_dead_grandparent)
{
	struct child starter;
	pid_t daemon_pid;
	int status;

	ASSERT_EQ(0, raw_set(self->raw_a, .set = KSEM_CONFIG_MODE, .mode = 0622));
	ASSERT_EQ(0, prctl(PR_SET_CHILD_SUBREAPER, 1));
	CHILD(&starter) {
		become_user(ALICE, NO_GROUP);
		become_daemon(&starter, ksem_name(self->a));
	}
	daemon_pid = child_result(&starter);
	ASSERT_LT(0, daemon_pid);
	for (int ancestors = 2; ancestors; ancestors--)
		ASSERT_NE(daemon_pid, wait(&status));
	EXPECT_EQ(-EAGAIN, raw_try(self->raw_a, 1));

	ASSERT_EQ(0, child_release(&starter));
	EXPECT_EQ(daemon_pid, raw_who(self->raw_a, 0).pid);
	EXPECT_EQ(0U, raw_who(self->raw_a, 0).flags);
	EXPECT_EQ(2, raw_held(self->raw_a));
	ASSERT_EQ(0, child_release(&starter));
	EXPECT_EQ(1, raw_held(self->raw_a));
	ASSERT_EQ(0, kill(daemon_pid, SIGKILL));
	ASSERT_EQ(daemon_pid, wait(&status));
	EXPECT_EQ(0, raw_held(self->raw_a));
}

LIB_TEST(adopting_takes_cached_permits_along)
{
	struct child child;
	int keep;

	for (int i = 0; i < 20; i++)
		ASSERT_EQ(0, ksem_acquire(self->a, 1) ?: ksem_release(self->a, 1));
	ASSERT_EQ(0, ksem_acquire(self->a, 1));
	keep = ksem_keep(self->a, 0);
	CHILD(&child) {
		child_report(&child, or_errno(ksem_adopt(keep)));
		child_pause(&child);
	}
	ASSERT_EQ(0, child_result(&child));
	EXPECT_FAILS(EPERM, ksem_release(self->a, 1));
	EXPECT_EQ(1, raw_held(self->raw_a));
	EXPECT_TRUE(child_kill(&child));
}

LIB_TEST(refused_adoptions)
{
	struct child child = child_holding(self->raw_a, 1);
	uint64_t id = raw_who(self->raw_a, 0).id;
	int keep = ksem_keep(self->a, id);

	EXPECT_FAILS(EBADF, ksem_adopt(-1));
	EXPECT_FAILS(ENOTTY, ksem_adopt(self->raw_a));
	ASSERT_EQ(0, ksem_acquire(self->a, 1));
	EXPECT_FAILS(EBUSY, ksem_adopt(keep));
	ASSERT_EQ(0, ksem_release(self->a, 1));
	ASSERT_EQ(0, ksem_revoke(self->a, id));
	EXPECT_FAILS(ENOENT, ksem_adopt(keep));
	EXPECT_EQ(0, raw_held(self->raw_a));
	EXPECT_TRUE(child_kill(&child));
}

TEST_HARNESS_MAIN
