// SPDX-License-Identifier: GPL-2.0-only
/* Opens that find the semaphore full, and every way in which their wait ends. */
#include "realtime.h"
#include "rig.h"
#include "signals.h"

FIXTURE(wait) {
	struct rig rig;
};

FIXTURE_SETUP(wait)
{
	rig_setup(_metadata, &self->rig, WITNESS_PLUG);
}

FIXTURE_TEARDOWN_PARENT(wait)
{
	rig_teardown(_metadata, &self->rig);
}

static void expect_wait(struct __test_metadata *_metadata, struct rig *rig, int flags)
{
	struct child inside = child_inside(rig->path);
	struct child waiter = child_at_gate(rig, flags);

	ASSERT_EQ(KSEM_WHO_WAITING | KSEM_WHO_GATE, raw_who(rig->sem, 1).flags);
	ASSERT_EQ(waiter.pid, raw_who(rig->sem, 1).pid);
	ASSERT_EQ(0, child_close(&inside));
	ASSERT_EQ(0, child_result(&waiter));
	ASSERT_EQ(0, child_close(&waiter));
}

static void expect_refusal(struct __test_metadata *_metadata, struct rig *rig, int flags)
{
	struct child inside = child_inside(rig->path);
	uint64_t refusals = raw_info(rig->sem).refusals;

	ASSERT_EQ(-EAGAIN, visit_as(0, NO_GROUP, rig->path, flags));
	ASSERT_EQ(refusals + 1, raw_info(rig->sem).refusals);
	ASSERT_EQ(0, child_close(&inside));
	ASSERT_EQ(0, visit(rig->path, flags));
}

RIG_TEST(wait, block_auto)
{
	expect_wait(_metadata, rig, O_RDWR);
	expect_refusal(_metadata, rig, O_RDWR | O_NONBLOCK);
}

RIG_TEST(wait, block_always)
{
	ASSERT_EQ(0, rig_point(rig, WITNESS_PLUG, KSEM_GATE_BLOCK_ALWAYS));
	expect_wait(_metadata, rig, O_RDWR);
	expect_wait(_metadata, rig, O_RDWR | O_NONBLOCK);
	ASSERT_NE(0, witness_state(open_path(rig->path, O_NONBLOCK)).f_flags & O_NONBLOCK);
}

RIG_TEST(wait, block_never)
{
	ASSERT_EQ(0, rig_point(rig, WITNESS_PLUG, KSEM_GATE_BLOCK_NEVER));
	expect_refusal(_metadata, rig, O_RDWR);
	expect_refusal(_metadata, rig, O_RDWR | O_NONBLOCK);
}

RIG_TEST(wait, opens_and_acquires_share_one_queue)
{
	struct child queue[5];

	queue[0] = child_inside(rig->path);
	for (int i = 1; i < 5; i++)
		queue[i] = i % 2 ? child_waiting(rig->sem, 1) : child_at_gate(rig, O_RDWR);
	for (int i = 1; i < 5; i++) {
		ASSERT_EQ(0, child_release(&queue[i - 1]));
		ASSERT_EQ(0, child_result(&queue[i]));
		ASSERT_EQ(4 - i, raw_waiters(rig->sem));
	}
}

/* The VFS refuses O_DIRECT only after the driver's open has succeeded. */
RIG_TEST(wait, an_open_refused_late_frees_the_device_first)
{
	struct child inside = child_inside(rig->path);
	struct child direct = child_at_gate(rig, O_RDWR | O_DIRECT);
	struct child next = child_at_gate(rig, O_RDWR);

	ASSERT_EQ(0, witness_set("close_ms", 20));
	ASSERT_EQ(0, child_close(&inside));
	ASSERT_EQ(-EINVAL, child_result(&direct));
	ASSERT_EQ(0, child_result(&next));
}

RIG_TEST(wait, an_open_does_not_overtake_a_heavy_waiter)
{
	ASSERT_EQ(0, raw_resize(rig->sem, 2));
	child_holding(rig->sem, 1);
	child_waiting(rig->sem, 2);
	ASSERT_EQ(-EAGAIN, visit(rig->path, O_RDWR | O_NONBLOCK));
}

RIG_TEST(wait, a_pause_holds_opens_back)
{
	struct child waiter;

	ASSERT_EQ(0, raw_resize(rig->sem, 0));
	waiter = child_at_gate(rig, O_RDWR);
	ASSERT_EQ(0, witness_get("users"));
	ASSERT_EQ(0, raw_resize(rig->sem, 1));
	ASSERT_EQ(0, child_result(&waiter));
}

RIG_TEST(wait, a_full_queue_refuses)
{
	ASSERT_EQ(0, raw_set(rig->sem, .set = KSEM_CONFIG_MAX_WAITERS, .max_waiters = 1));
	child_inside(rig->path);
	child_at_gate(rig, O_RDWR);
	ASSERT_EQ(-ENOBUFS, visit(rig->path, O_RDWR));
}

RIG_TEST(wait, signals)
{
	struct child inside = child_inside(rig->path), restarted, interrupted, killed;

	catch_sigusr1(SA_RESTART);
	restarted = child_at_gate(rig, O_RDWR);
	catch_sigusr1(0);
	interrupted = child_at_gate(rig, O_RDWR);
	killed = child_at_gate(rig, O_RDWR);

	ASSERT_TRUE(interrupt_and_await_sleep(restarted.pid));
	ASSERT_EQ(restarted.pid, raw_who(rig->sem, 1).pid);
	kill(interrupted.pid, SIGUSR1);
	ASSERT_EQ(-EINTR, child_result(&interrupted));
	ASSERT_TRUE(child_kill(&killed));
	ASSERT_EQ(1, raw_waiters(rig->sem));
	ASSERT_EQ(0, child_close(&inside));
	ASSERT_EQ(0, child_result(&restarted));
}

RIG_TEST(wait, ctrl_c_at_a_terminal)
{
	int master = posix_openpt(O_RDWR | O_NOCTTY);
	struct child waiter;

	ASSERT_EQ(0, unlockpt(master));
	child_inside(rig->path);
	CHILD(&waiter) {
		signal(SIGINT, SIG_DFL);
		if (setsid() < 0 || open_path(ptsname(master), O_RDWR) < 0)
			die("controlling terminal");
		be_opener(&waiter, rig->path, O_RDWR);
	}
	ASSERT_TRUE(wait_for_waiters(rig->sem, 1));
	ASSERT_EQ(1, write(master, "\003", 1));
	ASSERT_EQ(128 + SIGINT, child_wait(&waiter));
	ASSERT_EQ(0, raw_waiters(rig->sem));
}

RIG_TEST(wait, revoke)
{
	struct child waiter;

	child_inside(rig->path);
	waiter = child_at_gate(rig, O_RDWR);
	ASSERT_EQ(0, raw_revoke(rig->sem, raw_who(rig->sem, 1).id));
	ASSERT_EQ(-ECANCELED, child_result(&waiter));
}

RIG_TEST(wait, nothing_else_is_blocked)
{
	ASSERT_LE(0, raw_create(rig->spare, 1));
	child_holding(rig->sem, 1);
	child_at_gate(rig, O_RDWR);
	ASSERT_EQ(0, visit("/dev/ksem", O_RDWR));
	ASSERT_EQ(0, add_with(rig->spare, rig->spare, WITNESS_OTHER, OPTIONS()));
	ASSERT_EQ(0, visit(WITNESS_OTHER, O_RDWR));
	ASSERT_EQ(0, gate_remove(rig->spare));
	ASSERT_EQ(1, raw_waiters(rig->sem));
}

RIG_TEST(wait, the_gate_is_removed)
{
	struct child first, second, acquirer;
	int fd;

	ASSERT_EQ(0, raw_resize(rig->sem, 0));
	first = child_at_gate(rig, O_RDWR);
	acquirer = child_waiting(rig->sem, 1);
	second = child_at_gate(rig, O_RDWR);
	ASSERT_EQ(0, gate_remove(rig->name));
	ASSERT_EQ(-ENODEV, child_result(&first));
	ASSERT_EQ(-ENODEV, child_result(&second));
	ASSERT_EQ(0, visit(rig->path, O_RDWR));
	ASSERT_EQ(0, raw_resize(rig->sem, 1));
	ASSERT_EQ(0, child_result(&acquirer));
	ASSERT_EQ(0, child_release(&acquirer));

	ASSERT_EQ(0, rig_point(rig, WITNESS_PLUG, KSEM_GATE_BLOCK_AUTO));
	fd = open_path(rig->path, O_RDWR);
	ASSERT_EQ(0, gate_remove(rig->name));
	ASSERT_EQ(1, or_errno(write(fd, "x", 1)));
	ASSERT_EQ(1, raw_held(rig->sem));
	ASSERT_EQ(-EBUSY, raw_remove(rig->sem, 0));
	ASSERT_EQ(0, raw_remove(rig->sem, KSEM_REMOVE_FORCE));
	ASSERT_EQ(1, or_errno(write(fd, "x", 1)));
	close(fd);
	ASSERT_EQ(0, raw_held(rig->sem));
}

RIG_TEST(wait, the_device_is_unplugged)
{
	struct child inside = child_inside(rig->path);
	struct child first = child_at_gate(rig, O_RDWR), second = child_at_gate(rig, O_RDWR);

	ASSERT_EQ(0, witness_set("plugged", 0));
	ASSERT_EQ(-ENOENT, visit(rig->path, O_RDWR));
	ASSERT_EQ(1, raw_held(rig->sem));
	ASSERT_EQ(0, child_close(&inside));
	ASSERT_EQ(-ENODEV, child_result(&first));
	ASSERT_EQ(-ENODEV, child_result(&second));
	ASSERT_EQ(0, raw_held(rig->sem));
}

RIG_TEST(wait, adding_it_again_keeps_places)
{
	struct child inside = child_inside(rig->path), first, second;
	uint64_t id;

	CHILD(&first) {
		child_report(&first, witness_state(open_path(rig->path, O_RDWR)).minor);
		child_pause(&first);
	}
	ASSERT_TRUE(wait_for_waiters(rig->sem, 1));
	second = child_waiting(rig->sem, 1);
	id = raw_who(rig->sem, 1).id;

	ASSERT_EQ(0, rig_point(rig, WITNESS_PLUG, KSEM_GATE_BLOCK_ALWAYS));
	ASSERT_EQ(id, raw_who(rig->sem, 1).id);
	ASSERT_EQ(0, child_close(&inside));
	ASSERT_EQ(minor(device_number(WITNESS_PLUG)), child_result(&first));
	ASSERT_TRUE(child_kill(&first));
	ASSERT_EQ(0, child_result(&second));
}

RIG_TEST(wait, waiters_follow_the_gate_to_another_semaphore)
{
	int other = raw_create(rig->spare, 0);
	struct child waiter;

	child_holding(rig->sem, 1);
	waiter = child_at_gate(rig, O_RDWR);
	ASSERT_EQ(0, gate_register(other, rig->name, WITNESS_PLUG));
	ASSERT_TRUE(wait_for_waiters(other, 1));
	ASSERT_EQ(0, raw_waiters(rig->sem));
	ASSERT_EQ(0, raw_resize(other, 1));
	ASSERT_EQ(0, child_result(&waiter));
	ASSERT_EQ(1, raw_held(other));
}

RIG_TEST(wait, a_granted_open_that_has_not_run_yet_follows_the_gate_too)
{
	int other = raw_create(rig->spare, 0);
	bool followed = false;
	struct child waiter;

	/* The waiter runs early only if this process happens to sleep, and is then inside. */
	stay_on(0);
	for (int round = 0; !followed; round++) {
		ASSERT_LT(round, 100);
		ASSERT_EQ(0, raw_resize(rig->sem, 0));
		ASSERT_EQ(0, gate_register(rig->sem, rig->name, WITNESS_PLUG));
		waiter = child_at_gate(rig, O_RDWR);
		become_fifo(10);
		ASSERT_EQ(0, raw_resize(rig->sem, 1));
		ASSERT_EQ(0, gate_register(other, rig->name, WITNESS_PLUG));
		become_normal();
		ASSERT_TRUE(WAIT_FOR((followed = raw_waiters(other)) || readable(waiter.socket)));
		EXPECT_EQ(!followed, raw_held(rig->sem));
		child_kill(&waiter);
	}
}

TEST_HARNESS_MAIN
