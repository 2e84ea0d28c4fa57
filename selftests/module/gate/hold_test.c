// SPDX-License-Identifier: GPL-2.0-only
/* Whose permit an open uses, and how long it keeps it. */
#include <pthread.h>
#include <sys/mman.h>

#include "rig.h"
#include "signals.h"

FIXTURE(hold) {
	struct rig rig;
};

FIXTURE_SETUP(hold)
{
	rig_setup(_metadata, &self->rig, WITNESS_DEVICE);
}

FIXTURE_TEARDOWN_PARENT(hold)
{
	rig_teardown(_metadata, &self->rig);
}

RIG_TEST(hold, an_open_acquires_a_permit_that_no_release_returns)
{
	int fd = open_path(rig->path, O_RDWR);
	struct who who = raw_who(rig->sem, 0);

	ASSERT_LE(0, fd);
	ASSERT_EQ(KSEM_WHO_GATE, who.flags);
	ASSERT_EQ(1, who.permits);
	ASSERT_EQ(getpid(), who.pid);
	ASSERT_EQ(-EPERM, raw_up(rig->sem, 1));
	ASSERT_EQ(-EPERM, raw_release(rig->sem, .flags = KSEM_RELEASE_ALL));
	ASSERT_EQ(-EAGAIN, raw_try(rig->sem, 1));
	close(fd);
	ASSERT_EQ(0, raw_held(rig->sem));
}

RIG_TEST(hold, opens_of_one_process_share_a_permit_across_gates)
{
	int fds[3];

	ASSERT_EQ(0, witness_reset(3));
	ASSERT_EQ(0, add_with(rig->name, rig->spare, WITNESS_OTHER, OPTIONS()));
	for (int i = 0; i < 3; i++) {
		fds[i] = open_path(i < 2 ? rig->path : WITNESS_OTHER, O_RDWR | O_NONBLOCK);
		ASSERT_LE(0, fds[i]);
	}
	for (int i = 0; i < 3; i++) {
		ASSERT_EQ(1, raw_held(rig->sem));
		close(fds[i]);
	}
	ASSERT_EQ(0, raw_held(rig->sem));
}

RIG_TEST(hold, an_open_joins_its_own_hold_ahead_of_waiters)
{
	struct child waiter;

	ASSERT_EQ(0, raw_down(rig->sem, 1));
	waiter = child_waiting(rig->sem, 1);
	ASSERT_EQ(0, visit(rig->path, O_RDWR | O_NONBLOCK));
	ASSERT_EQ(0, raw_who(rig->sem, 0).flags);
	ASSERT_EQ(1, raw_waiters(rig->sem));
	ASSERT_EQ(0, raw_up(rig->sem, 1));
	ASSERT_EQ(0, child_result(&waiter));
}

RIG_TEST(hold, a_grandchild_joins_an_explicit_hold)
{
	struct child child;

	ASSERT_EQ(0, raw_down(rig->sem, 1));
	CHILD(&child)
		child_report(&child, visit_as(0, NO_GROUP, rig->path, O_RDWR | O_NONBLOCK));
	ASSERT_EQ(0, child_result(&child));
	ASSERT_EQ(1, raw_info(rig->sem).grants);
}

RIG_TEST(hold, the_nearest_ancestor_is_joined)
{
	struct child middle;

	ASSERT_EQ(0, raw_resize(rig->sem, 2));
	ASSERT_EQ(0, raw_down(rig->sem, 1));
	CHILD(&middle) {
		child_report(&middle, raw_down(rig->sem, 1));
		child_inside(rig->path);
		child_report(&middle, raw_up(rig->sem, 1));
		child_pause(&middle);
	}
	ASSERT_EQ(0, child_result(&middle));
	ASSERT_EQ(0, child_result(&middle));
	ASSERT_EQ(0, raw_up(rig->sem, 1));
	ASSERT_EQ(1, raw_held(rig->sem));
	ASSERT_EQ(KSEM_WHO_RELEASED, raw_who(rig->sem, 0).flags);
	ASSERT_EQ(middle.pid, raw_who(rig->sem, 0).pid);
}

RIG_TEST(hold, a_descendant_joins_as_whichever_user)
{
	ASSERT_EQ(0, raw_down(rig->sem, 1));
	ASSERT_EQ(0, visit_as(ALICE, NO_GROUP, rig->path, O_RDWR | O_NONBLOCK));
	ASSERT_EQ(1, raw_info(rig->sem).grants);
}

RIG_TEST(hold, a_siblings_hold_is_not_joined)
{
	child_holding(rig->sem, 1);
	ASSERT_EQ(-EAGAIN, visit_as(0, NO_GROUP, rig->path, O_RDWR | O_NONBLOCK));
	ASSERT_EQ(-EAGAIN, visit(rig->path, O_RDWR | O_NONBLOCK));
}

static void *open_in_thread(void *path)
{
	return (void *)(long)open_path(path, O_RDWR);
}

RIG_TEST(hold, waiting_threads_end_up_sharing_a_permit)
{
	struct child holder = child_holding(rig->sem, 1);
	pthread_t threads[2];
	void *fd;

	ASSERT_EQ(0, witness_reset(2) ?: witness_set("signalled", 0));
	for (int i = 0; i < 2; i++)
		ASSERT_EQ(0, pthread_create(&threads[i], NULL, open_in_thread, rig->path));
	ASSERT_TRUE(wait_for_waiters(rig->sem, 2));
	ASSERT_EQ(0, child_release(&holder));
	ASSERT_TRUE(WAIT_FOR(witness_get("users") == 2));
	for (int i = 0; i < 2; i++) {
		ASSERT_EQ(0, pthread_join(threads[i], &fd));
		ASSERT_EQ(1, raw_held(rig->sem));
		ASSERT_EQ(0, close((long)fd));
	}
	ASSERT_EQ(0, raw_held(rig->sem));
	ASSERT_EQ(0, witness_get("signalled"));
}

RIG_TEST(hold, an_opens_permit_carries_a_label)
{
	ASSERT_EQ(0, raw_set(rig->sem, .set = KSEM_CONFIG_SLOTS, .slots = (uintptr_t)"a,b",
			     .slots_len = 3));
	child_holding(rig->sem, 1);
	child_inside(rig->path);
	ASSERT_EQ(0, strcmp("b", raw_who(rig->sem, 1).slots));
}

/* Wait for a stalled release to begin in the driver: the permit must still be out. */
static void expect_held_while_closing(struct __test_metadata *_metadata, struct rig *rig)
{
	ASSERT_TRUE(WAIT_FOR(witness_get("closing") == 1));
	ASSERT_EQ(-EAGAIN, raw_try(rig->sem, 1));
	ASSERT_EQ(1, raw_held(rig->sem));
}

RIG_TEST(hold, close_ends_after_the_drivers_release)
{
	struct child child = child_inside(rig->path);

	ASSERT_EQ(0, witness_set("stall", 1));
	child_resume(&child);
	expect_held_while_closing(_metadata, rig);
	ASSERT_FALSE(readable(child.socket));
	ASSERT_EQ(0, witness_set("stall", 0));
	ASSERT_EQ(0, child_result(&child));
	ASSERT_EQ(0, raw_try(rig->sem, 1));
}

RIG_TEST(hold, exit_ends_after_the_drivers_release)
{
	struct child child = child_inside(rig->path);

	ASSERT_EQ(0, witness_set("stall", 1));
	kill(child.pid, SIGKILL);
	expect_held_while_closing(_metadata, rig);
	ASSERT_EQ(0, waitpid(child.pid, NULL, WNOHANG));
	ASSERT_EQ(0, witness_set("stall", 0));
	ASSERT_EQ(128 + SIGKILL, child_wait(&child));
	ASSERT_EQ(0, raw_try(rig->sem, 1));
}

RIG_TEST(hold, the_next_opener_never_meets_a_killed_one)
{
	struct child inside = child_inside(rig->path);

	ASSERT_EQ(0, witness_set("close_ms", 20));
	for (int i = 0; i < 10; i++) {
		struct child next = child_at_gate(rig, O_RDWR);

		kill(inside.pid, SIGKILL);
		ASSERT_EQ(0, child_result(&next));
		child_wait(&inside);
		inside = next;
	}
}

enum legacy { DESCRIPTOR, MAPPING };

/* An opener leaves @legacy to its child and exits; a third process waits at the gate. */
static void outlive(struct __test_metadata *_metadata, struct rig *rig, enum legacy legacy,
		    bool explicit)
{
	struct child heir, next;

	CHILD(&heir) {
		int fd = (explicit ? raw_down(rig->sem, 1) : 0) ?: open_path(rig->path, O_RDWR);
		char *map = NULL;

		if (legacy == MAPPING) {
			map = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
			close(fd);
		}
		if (fork())
			_exit(0);
		child_pause(&heir);
		child_report(&heir, map ? (*map = 1) : write(fd, "x", 1));
		child_pause(&heir);
		child_report(&heir, map ? munmap(map, 1) : close(fd));
		child_pause(&heir);
	}
	ASSERT_EQ(heir.pid, waitpid(heir.pid, NULL, 0));
	ASSERT_EQ(1, raw_held(rig->sem));
	if (explicit)
		ASSERT_EQ(KSEM_WHO_RELEASED, raw_who(rig->sem, 0).flags);
	next = child_at_gate(rig, O_RDWR);
	child_resume(&heir);
	ASSERT_EQ(1, child_result(&heir));

	ASSERT_EQ(0, witness_set("stall", 1));
	child_resume(&heir);
	expect_held_while_closing(_metadata, rig);
	ASSERT_EQ(1, raw_waiters(rig->sem));
	ASSERT_EQ(0, witness_set("stall", 0));
	ASSERT_EQ(0, child_result(&heir));
	ASSERT_EQ(0, child_result(&next));
}

RIG_TEST(hold, a_descriptor_outlives_its_opener)
{
	outlive(_metadata, rig, DESCRIPTOR, false);
}

RIG_TEST(hold, a_mapping_outlives_its_opener)
{
	outlive(_metadata, rig, MAPPING, false);
}

RIG_TEST(hold, a_descriptor_outlives_an_explicit_holder)
{
	outlive(_metadata, rig, DESCRIPTOR, true);
}

RIG_TEST(hold, a_mapping_outlives_an_explicit_holder)
{
	outlive(_metadata, rig, MAPPING, true);
}

/* A reader of /proc can be the last user of a killed process's memory, and so of its mappings. */
RIG_TEST(hold, a_monitor_that_reads_a_killed_holders_memory_map_keeps_the_permit)
{
	ASSERT_EQ(0, witness_set("close_ms", 5));
	for (int round = 0; round < 10; round++) {
		struct child holder, monitor, next;
		char path[64], text[4096];

		CHILD(&holder) {
			int fd = raw_down(rig->sem, 1) ?: open_path(rig->path, O_RDWR);

			mmap(NULL, 32 << 20, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
			child_report(&holder, mmap(NULL, 1, PROT_READ, MAP_SHARED, fd, 0) == MAP_FAILED);
			child_pause(&holder);
		}
		ASSERT_EQ(0, child_result(&holder));
		next = child_at_gate(rig, O_RDWR);
		sprintf(path, "/proc/%d/smaps_rollup", holder.pid);
		CHILD(&monitor) {
			int fd = open_path(path, O_RDONLY);

			child_report(&monitor, pread(fd, text, sizeof(text), 0));
			while (pread(fd, text, sizeof(text), 0) > 0)
				;
		}
		ASSERT_LT(0, child_result(&monitor));
		child_kill(&holder);
		ASSERT_EQ(0, child_result(&next));
		child_kill(&next);
		child_kill(&monitor);
	}
}

static _Atomic pid_t poller;

static void *poll_in_thread(void *fd)
{
	poller = gettid();
	readable_within((long)fd, -1);
	return NULL;
}

RIG_TEST(hold, a_poll_outlives_the_descriptor)
{
	pthread_t thread;
	long fd;

	ASSERT_EQ(0, rig_point(rig, WITNESS_STREAM, KSEM_GATE_BLOCK_AUTO));
	fd = open_path(rig->path, O_RDWR);
	catch_sigusr1(0);
	ASSERT_EQ(0, pthread_create(&thread, NULL, poll_in_thread, (void *)fd));
	ASSERT_TRUE(WAIT_FOR(poller && task_state(poller) == 'S'));
	ASSERT_EQ(0, close(fd));
	ASSERT_EQ(1, witness_get("users"));
	ASSERT_EQ(1, raw_held(rig->sem));
	pthread_kill(thread, SIGUSR1);
	ASSERT_EQ(0, pthread_join(thread, NULL));
	ASSERT_TRUE(WAIT_FOR(raw_held(rig->sem) == 0));
	ASSERT_EQ(0, witness_get("users"));
}

RIG_TEST(hold, a_released_hold_stays_counted_and_admits_only_those_who_have_it_open)
{
	struct child child;
	int fd;

	ASSERT_EQ(0, raw_resize(rig->sem, 3) ?: raw_down(rig->sem, 3));
	fd = open_path(rig->path, O_RDWR);
	ASSERT_LE(0, fd);
	ASSERT_EQ(0, raw_up(rig->sem, 1));
	ASSERT_EQ(2, raw_held(rig->sem));
	ASSERT_EQ(0, raw_resize(rig->sem, 2));

	ASSERT_EQ(0, raw_up(rig->sem, 2));
	ASSERT_EQ(2, raw_held(rig->sem));
	ASSERT_EQ(KSEM_WHO_RELEASED, raw_who(rig->sem, 0).flags);
	ASSERT_EQ(-EPERM, raw_up(rig->sem, 1));
	ASSERT_EQ(0, witness_reset(2) ?: visit(rig->path, O_RDWR | O_NONBLOCK));
	CHILD(&child) {
		close(fd);
		child_report(&child, visit(rig->path, O_RDWR | O_NONBLOCK));
	}
	ASSERT_EQ(-EAGAIN, child_result(&child));
	close(fd);
	ASSERT_EQ(0, raw_held(rig->sem));
}

RIG_TEST(hold, revoke_frees_at_once_and_closes_nothing)
{
	ASSERT_EQ(0, witness_reset(2));
	for (int explicit = 0; explicit < 2; explicit++) {
		struct child next;
		int fd;

		if (explicit)
			ASSERT_EQ(0, raw_down(rig->sem, 1));
		fd = open_path(rig->path, O_RDWR);
		ASSERT_EQ(0, raw_revoke(rig->sem, raw_who(rig->sem, 0).id));
		ASSERT_EQ(0, raw_held(rig->sem));
		ASSERT_EQ(1, or_errno(write(fd, "x", 1)));

		CHILD(&next) {
			close(fd);
			be_opener(&next, rig->path, O_RDWR | O_NONBLOCK);
		}
		ASSERT_EQ(0, child_result(&next));
		ASSERT_EQ(-EAGAIN, visit(rig->path, O_RDWR | O_NONBLOCK));
		close(fd);
		ASSERT_EQ(1, witness_get("users"));
		ASSERT_EQ(1, raw_held(rig->sem));
		ASSERT_TRUE(child_kill(&next));
	}
}

RIG_TEST(hold, an_open_that_the_driver_refuses_keeps_nothing)
{
	ASSERT_EQ(0, witness_set("capacity", 0));
	ASSERT_EQ(-EBUSY, visit(rig->path, O_RDWR));
	ASSERT_EQ(0, raw_held(rig->sem));

	ASSERT_EQ(0, raw_down(rig->sem, 1));
	ASSERT_EQ(-EBUSY, visit(rig->path, O_RDWR));
	ASSERT_EQ(0, raw_up(rig->sem, 1));
	ASSERT_EQ(0, raw_held(rig->sem));
	ASSERT_EQ(0, gate_listed(rig->name).record.opens);
	ASSERT_EQ(0, witness_reset(1));
}

TEST_HARNESS_MAIN
