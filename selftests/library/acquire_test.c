// SPDX-License-Identifier: GPL-2.0-only
/* Acquiring from and releasing to one semaphore. */
#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "fixture.h"

LIB_TEST(weights_add_up)
{
	EXPECT_EQ(0, ksem_acquire(self->a, 1));
	EXPECT_EQ(0, ksem_try_acquire(self->a, 1));
	EXPECT_EQ(2, raw_held(self->raw_a));
	EXPECT_FAILS(EAGAIN, ksem_try_acquire(self->a, 1));
	EXPECT_EQ(0, ksem_release(self->a, 2));
	EXPECT_EQ(0, raw_held(self->raw_a));
}

LIB_TEST(bad_counts_change_nothing)
{
	ASSERT_EQ(0, ksem_acquire(self->a, 1));
	EXPECT_FAILS(EINVAL, ksem_acquire(self->a, 0));
	EXPECT_FAILS(EINVAL, ksem_try_acquire(self->a, 0));
	EXPECT_FAILS(EINVAL, ksem_release(self->a, 0));
	EXPECT_FAILS(ERANGE, ksem_acquire(self->a, 3));
	EXPECT_FAILS(ERANGE, ksem_try_acquire(self->a, UINT_MAX));
	EXPECT_FAILS(EPERM, ksem_release(self->a, 2));
	EXPECT_EQ(1, raw_held(self->raw_a));
}

LIB_TEST(a_forked_child_has_the_handle_but_not_the_hold)
{
	struct child child;

	ASSERT_EQ(0, ksem_acquire(self->a, 2));
	CHILD(&child) {
		child_report(&child, or_errno(ksem_release(self->a, 1)));
		child_report(&child, or_errno(ksem_acquire(self->a, 1)));
	}
	EXPECT_EQ(-EPERM, child_result(&child));
	ASSERT_TRUE(wait_for_waiters(self->raw_a, 1));
	EXPECT_EQ(0, ksem_release(self->a, 1));
	EXPECT_EQ(0, child_result(&child));
	EXPECT_EQ(0, child_wait(&child));
	EXPECT_EQ(1, raw_held(self->raw_a));
}

static struct child signalled;

static void report_signal(int number)
{
	child_report(&signalled, number);
}

/* The child reports the signal, and then the result of its wait. */
static void signal_a_waiter(struct ksem *sem, int raw, int flags, const struct timespec *deadline)
{
	CHILD(&signalled) {
		catch_signal(report_signal, flags);
		child_report(&signalled, or_errno(deadline ? ksem_acquire_until(sem, 1, deadline) :
							     ksem_acquire(sem, 1)));
	}
	if (!wait_for_waiters(raw, 1) || kill(signalled.pid, SIGUSR1) ||
	    child_result(&signalled) != SIGUSR1)
		die("signal_a_waiter");
}

LIB_TEST(a_handler_interrupts_the_wait)
{
	struct timespec later = to_timespec(now_ns() + TEST_SECONDS * SEC);

	ASSERT_EQ(0, ksem_acquire(self->a, 2));
	for (int timed = 0; timed < 2; timed++) {
		signal_a_waiter(self->a, self->raw_a, 0, timed ? &later : NULL);
		EXPECT_EQ(-EINTR, child_result(&signalled));
		EXPECT_EQ(0, child_wait(&signalled));
	}
}

LIB_TEST(sa_restart_resumes_the_wait)
{
	struct timespec later = to_timespec(now_ns() + TEST_SECONDS * SEC);

	for (int timed = 0; timed < 2; timed++) {
		ASSERT_EQ(0, ksem_acquire(self->a, 2));
		signal_a_waiter(self->a, self->raw_a, SA_RESTART, timed ? &later : NULL);
		ASSERT_TRUE(wait_for_waiters(self->raw_a, 1));
		ASSERT_EQ(0, ksem_release(self->a, 2));
		EXPECT_EQ(0, child_result(&signalled));
		EXPECT_EQ(0, child_wait(&signalled));
	}
}

enum { THREADS = 6, ROUNDS = 200 };

static atomic_int inside, faults;

static void *take_turns(void *sem)
{
	for (int i = 0; i < ROUNDS; i++) {
		int weight = 1 + i % 2;

		faults += ksem_acquire(sem, weight) != 0;
		faults += (inside += weight) > 2;
		sched_yield();
		inside -= weight;
		faults += ksem_release(sem, weight) != 0;
	}
	return NULL;
}

LIB_TEST(threads_share_a_handle)
{
	pthread_t threads[THREADS];

	for (int i = 0; i < THREADS; i++)
		ASSERT_EQ(0, pthread_create(&threads[i], NULL, take_turns, self->a));
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	EXPECT_EQ(0, (int)faults);
	EXPECT_EQ(0, raw_held(self->raw_a));
	EXPECT_EQ(THREADS * ROUNDS, (int)raw_info(self->raw_a).grants);
}

static void *acquire_one(void *sem)
{
	return ksem_acquire(sem, 1) ? NULL : sem;
}

LIB_TEST(a_hold_outlives_its_thread)
{
	pthread_t thread;
	void *result;

	ASSERT_EQ(0, pthread_create(&thread, NULL, acquire_one, self->a));
	pthread_join(thread, &result);
	ASSERT_NE(NULL, result);
	EXPECT_EQ(1, raw_held(self->raw_a));
	EXPECT_EQ(0, ksem_release(self->a, 1));
}

LIB_TEST(labels_are_granted_and_released_by_name)
{
	struct ksem_slot slots[3];

	ASSERT_EQ(0, ksem_set(self->a, SETTINGS(.set = KSEM_CONFIG_SLOTS | KSEM_CONFIG_PER_SLOT,
						.slots = "left,right", .per_slot = 2)));
	EXPECT_FAILS(EINVAL, ksem_acquire_with(self->a, 3, NULL, slots, 2));
	ASSERT_EQ(2, ksem_acquire_with(self->a, 3, NULL, slots, 3));
	EXPECT_STREQ("left", slots[0].label);
	EXPECT_EQ(2U, slots[0].permits);
	EXPECT_STREQ("right", slots[1].label);
	EXPECT_EQ(1U, slots[1].permits);

	EXPECT_FAILS(EPERM, ksem_release_with(self->a, 2, "right", NULL));
	EXPECT_FAILS(EINVAL, ksem_release_with(self->a, 1, "", NULL));
	EXPECT_EQ(2, ksem_release_with(self->a, 0, "left", OPTIONS(.flags = KSEM_ALL)));
	EXPECT_EQ(1, ksem_release_with(self->a, 1, "right", NULL));
	EXPECT_EQ(0, raw_held(self->raw_a));
}

LIB_TEST(room_counts_only_with_an_array)
{
	struct ksem_slot slot;

	ASSERT_EQ(0, ksem_set(self->a, SLOTS("x,y")));
	EXPECT_EQ(0, ksem_acquire_with(self->a, 1, NULL, NULL, 7));
	/* A size_t cut down to 32 bits would be 0. */
	EXPECT_EQ(1, ksem_acquire_with(self->a, 1, NULL, &slot, SIZE_MAX / 2 + 1));
	EXPECT_STREQ("y", slot.label);
}

LIB_TEST(text_is_never_cut_short)
{
	char text[KSEM_NOTE_SIZE + 1] = {};
	struct who who;

	memset(text, 'n', KSEM_NOTE_SIZE - 1);
	ASSERT_EQ(0, ksem_set(self->a, SLOTS(text)));
	ASSERT_EQ(0, ksem_acquire_with(self->a, 1, OPTIONS(.note = text), NULL, 0));
	who = raw_who(self->raw_a, 0);
	EXPECT_STREQ(text, who.note);

	text[KSEM_NOTE_SIZE - 1] = 'n';
	EXPECT_FAILS(EINVAL, ksem_acquire_with(self->b, 1, OPTIONS(.note = text), NULL, 0));
	EXPECT_FAILS(EINVAL, ksem_release_with(self->a, 1, text, NULL));
	EXPECT_EQ(0, ksem_acquire_with(self->b, 1, OPTIONS(.note = ""), NULL, 0));
}

LIB_TEST(options_are_checked)
{
	const struct ksem_options *try = OPTIONS(.flags = KSEM_TRY, .pidfd = -1, .note = "both");

	EXPECT_FAILS(EINVAL, ksem_acquire_with(self->a, 1, OPTIONS(.flags = KSEM_ALL), NULL, 0));
	EXPECT_FAILS(EINVAL, ksem_acquire_with(self->a, 1, OPTIONS(.flags = 1U << 31), NULL, 0));
	ASSERT_EQ(0, ksem_acquire_with(self->a, 2, try, NULL, 0));
	EXPECT_FAILS(EAGAIN, ksem_acquire_with(self->a, 1, try, NULL, 0));
	EXPECT_FAILS(EINVAL, ksem_release_with(self->a, 1, NULL, OPTIONS(.flags = 1U << 31)));
	EXPECT_FAILS(EINVAL, ksem_release_with(self->a, 1, NULL, OPTIONS(.flags = KSEM_ALL)));
	EXPECT_EQ(2, ksem_release_with(self->a, 2, NULL, try));
}

LIB_TEST(acting_for_another_process)
{
	struct ksem_options options = { .flags = KSEM_PIDFD };
	struct child child;

	CHILD(&child)
		child_pause(&child);
	options.pidfd = child_pidfd(&child);

	ASSERT_EQ(0, ksem_acquire_with(self->a, 2, &options, NULL, 0));
	EXPECT_EQ(child.pid, raw_who(self->raw_a, 0).pid);
	EXPECT_FAILS(EPERM, ksem_release(self->a, 1));
	EXPECT_EQ(1, ksem_release_with(self->a, 1, NULL, &options));
	ASSERT_TRUE(child_kill(&child));
	EXPECT_EQ(0, raw_held(self->raw_a));
	EXPECT_FAILS(ESRCH, ksem_acquire_with(self->a, 1, &options, NULL, 0));
}

/* Some of these ask to cache, which a module without KSEM_FEATURE_CACHE refuses. */
LIB_TEST(pairs_in_a_loop_are_all_counted_and_keep_errno)
{
	errno = EDOM;
	for (int i = 0; i < 600; i++) {
		ASSERT_EQ(0, ksem_acquire(self->a, 2));
		ASSERT_EQ(0, ksem_release(self->a, 2));
	}
	EXPECT_EQ(EDOM, errno);
	EXPECT_FAILS(EPERM, ksem_release(self->a, 1));
	EXPECT_EQ(600U, raw_info(self->raw_a).grants);
	EXPECT_EQ(0, raw_held(self->raw_a));
}

TEST_HARNESS_MAIN
