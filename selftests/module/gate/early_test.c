// SPDX-License-Identifier: GPL-2.0-only
/* Files that were open before their gate was there. */
#include <sys/resource.h>

#include "rig.h"

FIXTURE(early) {
	struct rig rig;
};

FIXTURE_SETUP(early)
{
	rig_setup(_metadata, &self->rig, WITNESS_PLUG);
	ASSERT_EQ(0, gate_remove(self->rig.name));
}

FIXTURE_TEARDOWN_PARENT(early)
{
	rig_teardown(_metadata, &self->rig);
}

RIG_TEST(early, it_is_counted_until_the_driver_has_closed_it)
{
	struct child first = child_inside(rig->path), next;

	ASSERT_EQ(0, rig_options(rig, OPTIONS()));
	ASSERT_EQ(0, rig_options(rig, OPTIONS()));
	EXPECT_EQ(first.pid, raw_who(rig->sem, 0).pid);
	EXPECT_EQ(KSEM_WHO_GATE, raw_who(rig->sem, 0).flags);
	EXPECT_EQ(1, gate_listed(rig->name).record.opens);
	next = child_at_gate(rig, O_RDWR);

	ASSERT_EQ(0, witness_set("stall", 1));
	child_kill(&first);
	ASSERT_TRUE(WAIT_FOR(witness_get("closing") == 1));
	EXPECT_EQ(1, raw_waiters(rig->sem));
	ASSERT_EQ(0, witness_set("stall", 0));
	EXPECT_EQ(0, child_result(&next));
}

RIG_TEST(early, a_program_that_reconnects_before_the_gate_is_back_is_counted)
{
	struct child loop;

	ASSERT_EQ(0, rig_options(rig, OPTIONS()) ?: witness_set("plugged", 0));
	CHILD(&loop) {
		child_report(&loop, WAIT_FOR(open_path(rig->path, O_RDWR) >= 0));
		child_pause(&loop);
	}
	ASSERT_EQ(0, witness_set("plugged", 1));
	ASSERT_EQ(true, child_result(&loop));
	ASSERT_EQ(0, rig_options(rig, OPTIONS()));
	EXPECT_EQ(-EAGAIN, visit(rig->path, O_RDWR | O_NONBLOCK));
}

RIG_TEST(early, its_process_may_close_it_and_at_once_open_again)
{
	int fd = open_path(rig->path, O_RDWR);

	ASSERT_EQ(0, rig_options(rig, OPTIONS()) ?: close(fd));
	EXPECT_EQ(0, visit(rig->path, O_RDWR | O_NONBLOCK));
	EXPECT_EQ(0, raw_held(rig->sem));
}

RIG_TEST(early, its_process_and_its_heirs_share_one_permit)
{
	struct child heir;

	ASSERT_EQ(0, witness_reset(3) ?: raw_resize(rig->sem, 3));
	ASSERT_LE(0, open_path(rig->path, O_RDWR));
	ASSERT_LE(0, open_path(rig->path, O_RDWR));
	CHILD(&heir) {
		child_pause(&heir);
		child_report(&heir, visit(rig->path, O_RDWR));
	}
	ASSERT_EQ(0, rig_options(rig, OPTIONS()));
	EXPECT_EQ(0, child_release(&heir));
	EXPECT_EQ(1, raw_info(rig->sem).grants);
}

RIG_TEST(early, it_joins_its_job)
{
	ASSERT_EQ(0, raw_down(rig->sem, 1));
	child_inside(rig->path);
	ASSERT_EQ(0, rig_options(rig, OPTIONS()) ?: raw_up(rig->sem, 1));
	EXPECT_EQ(KSEM_WHO_RELEASED, raw_who(rig->sem, 0).flags);
	EXPECT_EQ(1, raw_held(rig->sem));
}

RIG_TEST(early, with_no_permit_free_it_is_next)
{
	struct child holder = child_holding(rig->sem, 1), waiter = child_waiting(rig->sem, 1);
	struct child first = child_inside(rig->path);

	ASSERT_EQ(0, rig_options(rig, OPTIONS()) ?: child_release(&holder));
	EXPECT_EQ(first.pid, raw_who(rig->sem, 0).pid);
	EXPECT_TRUE(WAIT_FOR(gate_listed(rig->name).record.opens == 1));
	ASSERT_EQ(0, child_close(&first));
	EXPECT_EQ(0, child_result(&waiter));
}

RIG_TEST(early, an_heir_does_not_queue_behind_it)
{
	child_holding(rig->sem, 1);
	ASSERT_EQ(0, witness_reset(2));
	ASSERT_LE(0, open_path(rig->path, O_RDWR));
	ASSERT_EQ(0, rig_options(rig, OPTIONS()));
	EXPECT_EQ(0, visit_as(0, NO_GROUP, rig->path, O_RDWR | O_NONBLOCK));
}

RIG_TEST(early, an_open_that_waits_for_its_close_can_be_killed)
{
	struct child first = child_inside(rig->path), next;

	ASSERT_EQ(0, rig_options(rig, OPTIONS()) ?: witness_set("stall", 1));
	child_kill(&first);
	ASSERT_TRUE(WAIT_FOR(witness_get("closing") == 1));
	next = child_open(rig->path, O_RDWR);
	ASSERT_TRUE(WAIT_FOR(task_state(next.pid) == 'D'));
	EXPECT_TRUE(child_kill(&next));
}

RIG_TEST(early, it_follows_the_gate_and_goes_with_it)
{
	int other = raw_create(rig->spare, 0), fd = open_path(rig->path, O_RDWR);

	ASSERT_EQ(0, rig_options(rig, OPTIONS()));
	ASSERT_EQ(0, add_with(rig->spare, rig->name, rig->path, OPTIONS()));
	EXPECT_EQ(0, raw_held(rig->sem));
	EXPECT_EQ(1, raw_waiters(other));
	ASSERT_EQ(0, gate_remove(rig->name));
	EXPECT_EQ(0, raw_waiters(other));
	close(fd);
	EXPECT_EQ(0, witness_get("users"));
}

RIG_TEST(early, there_is_a_bound_on_them)
{
	struct rlimit files = { 2048, 2048 };

	ASSERT_EQ(0, setrlimit(RLIMIT_NOFILE, &files) ?: rig_mknod(rig, "/dev/zero", 0600));
	for (int i = 0; i < 1025; i++)
		ASSERT_LE(0, open_path(rig->node, O_RDONLY));
	ASSERT_EQ(0, add_with(rig->name, rig->name, rig->node, OPTIONS()));
	EXPECT_EQ(1024, gate_listed(rig->name).record.opens);
	ASSERT_EQ(0, gate_remove(rig->name));
}

TEST_HARNESS_MAIN
