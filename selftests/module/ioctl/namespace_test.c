// SPDX-License-Identifier: GPL-2.0-only
/* One set of semaphores for the whole machine, seen from inside namespaces. */
#include "container.h"

CASE(host_and_container_share_one_limit)
{
	int sem = raw_create(name, 2), waiting;
	struct child container;
	pid_t pid;

	ASSERT_EQ(0, raw_down(sem, 1));
	CHILD(&container) {
		close(sem);
		enter_container(&container);
		sem = raw_open(name);
		EXPECT_EQ(0, raw_try(sem, 1));
		EXPECT_EQ(-EAGAIN, raw_try(sem, 1));
		child_report(&container, raw_down(sem, 1));
		child_pause(&container);
	}
	pid = container_pid(&container);
	ASSERT_TRUE(wait_for_waiters(sem, 1));
	ASSERT_EQ(0, raw_up(sem, 1));
	ASSERT_EQ(0, child_result(&container));
	ASSERT_EQ(-EAGAIN, raw_try(sem, 1));

	waiting = request(sem, 2);
	ASSERT_LT(1, pid);
	kill(pid, SIGKILL);
	ASSERT_TRUE(becomes_readable(waiting));
	ASSERT_EQ(0, raw_collect(waiting));
}

CASE(pids_and_ids_are_the_viewers)
{
	long unmapped = read_number("/proc/sys/kernel/overflowuid");
	int sem = raw_create(name, 2);
	struct child container;
	pid_t pid;

	ASSERT_EQ(0, raw_down(sem, 1));
	CHILD(&container) {
		enter_container(&container);
		EXPECT_EQ(0, raw_down(sem, 1));
		EXPECT_EQ(0, raw_who(sem, 0).pid);
		EXPECT_EQ(unmapped, raw_who(sem, 0).uid);
		EXPECT_EQ(1, raw_who(sem, 1).pid);
		EXPECT_EQ(0, raw_who(sem, 1).uid);
		EXPECT_EQ(unmapped, stat_of(sem).owner);
		EXPECT_EQ(0, stat_of(raw_create(other, 1)).owner);
		child_report(&container, 0);
		child_pause(&container);
	}
	pid = container_pid(&container);
	ASSERT_EQ(0, child_result(&container));
	EXPECT_EQ(getpid(), raw_who(sem, 0).pid);
	EXPECT_EQ(pid, raw_who(sem, 1).pid);
	EXPECT_EQ(ALICE, raw_who(sem, 1).uid);
	EXPECT_EQ(ALICE, stat_of(raw_open(other)).owner);
	EXPECT_EQ(ALICE, stat_of(raw_open(other)).group);
}

CASE(root_of_a_container_is_no_administrator)
{
	int sem = raw_create_with(name, 0, LIMIT(1));
	struct child container;

	ASSERT_EQ(0, raw_down(sem, 1));
	CHILD(&container) {
		int own;

		enter_container(&container);
		EXPECT_EQ(-EACCES, raw_open(name));
		EXPECT_EQ(-EPERM, raw_resize(sem, 2));
		EXPECT_EQ(-EPERM, raw_revoke(sem, raw_who(sem, 0).id));
		EXPECT_EQ(-EPERM, raw_remove(sem, KSEM_REMOVE_FORCE));
		EXPECT_EQ(-EPERM, gate_remove(sem, name));

		own = raw_create(other, 1);
		EXPECT_EQ(0, set_owner(own, 0));
		EXPECT_EQ(-EINVAL, set_owner(own, 1));
		EXPECT_EQ(-EINVAL, set_group(own, 1));
	}
	container_pid(&container);
	ASSERT_EQ(0, child_wait(&container));
	ASSERT_EQ(ALICE, stat_of(raw_open(other)).owner);
}

CASE(pidfd_of_a_process_out_of_sight_is_refused)
{
	int sem = raw_create(name, 2), outside = syscall(SYS_pidfd_open, getpid(), 0);
	struct child container;

	ASSERT_EQ(0, raw_down(sem, 1));
	CHILD(&container) {
		ASSERT_EQ(0, unshare(CLONE_NEWPID));
		fork_into_namespaces(&container);
		EXPECT_EQ(-EPERM, acquire_for(sem, 1, outside));
		EXPECT_EQ(-EPERM, release_for(sem, 1, outside));
	}
	container_pid(&container);
	ASSERT_EQ(0, child_wait(&container));
	ASSERT_STREQ("1", weights(sem));
}

static void check_deadlines(struct __test_metadata *_metadata, const char *offset)
{
	int sem = raw_create(name, 0);
	struct child container;

	CHILD(&container) {
		uint64_t deadline;

		ASSERT_EQ(0, unshare(CLONE_NEWTIME));
		ASSERT_EQ(0, write_text("/proc/self/timens_offsets", offset));
		fork_into_namespaces(&container);
		deadline = now_ns() + 100 * MSEC;
		EXPECT_EQ(-ETIMEDOUT, raw_down_until(sem, 1, deadline));
		EXPECT_LE(deadline, now_ns());
		/* Neither end of the range may wrap when the offset is taken off. */
		child_report(&container, raw_down_until(sem, 1, 0));
		child_report(&container, raw_down_until(sem, 1, INT64_MAX));
		child_report(&container, raw_down_until(sem, 1, UINT64_MAX));
	}
	container_pid(&container);
	ASSERT_EQ(-ETIMEDOUT, child_result(&container));
	for (int limit = 1; limit <= 2; limit++) {
		ASSERT_TRUE(wait_for_waiters(sem, 1));
		ASSERT_EQ(0, raw_resize(sem, limit));
		ASSERT_EQ(0, child_result(&container));
	}
}

CASE(deadline_on_a_clock_that_is_ahead)
{
	check_deadlines(_metadata, "monotonic 100000 0");
}

CASE(deadline_on_a_clock_that_is_behind)
{
	check_deadlines(_metadata, "monotonic -1 0");
}

TEST_HARNESS_MAIN
