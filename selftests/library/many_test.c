// SPDX-License-Identifier: GPL-2.0-only
/* ksem_acquire_many() */
#include <sched.h>

#include "fixture.h"

#define CLAIM(handle, count) { .sem = (handle), .permits = (count) }
/* Against name order, so that an index and a position in the order differ. */
#define B_AND_A(for_b, for_a) \
	((struct ksem_claim[]){ CLAIM(self->b, for_b), CLAIM(self->a, for_a) })

LIB_TEST(each_claim_gets_its_own_permits_and_labels)
{
	struct ksem_claim *claims = B_AND_A(2, 1);
	struct ksem_slot slots[2];
	size_t failed = 7;
	struct who who;

	ASSERT_EQ(0, ksem_set(self->a, SLOTS("p,q")));
	ASSERT_EQ(0, ksem_set(self->b, SLOTS("x,y")));
	claims[0].slots = slots;
	claims[0].room = 2;
	claims[1].nr_slots = 9;
	ASSERT_EQ(0, ksem_acquire_many(claims, 2, OPTIONS(.note = "job"), &failed));

	EXPECT_EQ(7U, failed);
	EXPECT_EQ(2U, claims[0].nr_slots);
	EXPECT_STREQ("x", slots[0].label);
	EXPECT_STREQ("y", slots[1].label);
	EXPECT_EQ(0U, claims[1].nr_slots);
	EXPECT_EQ(2, raw_held(self->raw_b));
	who = raw_who(self->raw_a, 0);
	EXPECT_EQ(1, who.permits);
	EXPECT_STREQ("job", who.note);
}

/* Reports the result and the index at fault, and lives on, so that only a rollback can release. */
static struct child child_waiting_for_b(struct ksem_claim *claims, int raw_b)
{
	struct child child;
	size_t failed = 7;

	CHILD(&child) {
		catch_signal(ignore_signal, 0);
		child_report(&child, or_errno(ksem_acquire_many(claims, 2, NULL, &failed)));
		child_report(&child, failed);
		child_pause(&child);
	}
	if (!wait_for_waiters(raw_b, 1))
		die("child_waiting_for_b");
	return child;
}

LIB_TEST(earlier_names_stay_held_during_the_wait)
{
	struct child child;

	ASSERT_EQ(0, ksem_acquire(self->b, 1));
	child = child_waiting_for_b(B_AND_A(2, 1), self->raw_b);
	EXPECT_EQ(1, raw_held(self->raw_a));
	ASSERT_EQ(0, ksem_release(self->b, 1));
	EXPECT_EQ(0, child_result(&child));
	EXPECT_EQ(2, raw_held(self->raw_b));
	EXPECT_TRUE(child_kill(&child));
}

LIB_TEST(however_the_wait_ends_none_stay_held)
{
	const int errors[] = { EINTR, ECANCELED, ERANGE, EIDRM };

	ASSERT_EQ(0, ksem_acquire(self->b, 1));
	for (size_t i = 0; i < ARRAY_SIZE(errors); i++) {
		struct child child;

		ASSERT_EQ(0, raw_resize(self->raw_b, 2));
		child = child_waiting_for_b(B_AND_A(2, 1), self->raw_b);
		if (errors[i] == EINTR)
			kill(child.pid, SIGUSR1);
		else if (errors[i] == ECANCELED)
			raw_revoke(self->raw_b, raw_who(self->raw_b, 1).id);
		else if (errors[i] == ERANGE)
			raw_resize(self->raw_b, 1);
		else
			raw_remove(self->raw_b, KSEM_REMOVE_FORCE);
		EXPECT_EQ(-errors[i], child_result(&child));
		EXPECT_EQ(0, child_result(&child));
		EXPECT_EQ(0, raw_held(self->raw_a));
		EXPECT_TRUE(child_kill(&child));
	}
}

LIB_TEST(a_time_out_or_a_failed_try_leaves_none_held)
{
	struct timespec soon = to_timespec(now_ns() + 30 * MSEC);
	size_t failed = 7;

	ASSERT_EQ(0, ksem_acquire(self->b, 2));
	EXPECT_FAILS(ETIMEDOUT,
		     ksem_acquire_many(B_AND_A(1, 2), 2, OPTIONS(.deadline = &soon), &failed));
	EXPECT_EQ(0U, failed);
	EXPECT_FAILS(EAGAIN, ksem_acquire_many(B_AND_A(1, 2), 2, OPTIONS(.flags = KSEM_TRY), NULL));
	EXPECT_EQ(2U, raw_info(self->raw_a).grants);
	EXPECT_EQ(0, raw_held(self->raw_a));
	EXPECT_EQ(2, raw_held(self->raw_b));
}

/* A release without a label would return y, the last label to join the hold. */
LIB_TEST(the_rollback_returns_the_labels_that_it_got)
{
	struct ksem_claim *claims = B_AND_A(1, 1);
	struct ksem_slot slot;

	ASSERT_EQ(0, ksem_set(self->a, SETTINGS(.set = KSEM_CONFIG_SLOTS | KSEM_CONFIG_PER_SLOT,
						.slots = "x,y", .per_slot = 2)));
	ASSERT_EQ(0, ksem_acquire(self->a, 1));
	ASSERT_EQ(0, ksem_acquire(self->a, 1));
	ASSERT_EQ(0, ksem_acquire(self->b, 2));

	EXPECT_FAILS(EAGAIN, ksem_acquire_many(claims, 2, OPTIONS(.flags = KSEM_TRY), NULL));
	claims[1].slots = &slot;
	claims[1].room = 1;
	EXPECT_FAILS(EAGAIN, ksem_acquire_many(claims, 2, OPTIONS(.flags = KSEM_TRY), NULL));
	EXPECT_EQ(0U, claims[1].nr_slots);

	EXPECT_EQ(1, ksem_release_with(self->a, 0, "x", OPTIONS(.flags = KSEM_ALL)));
	EXPECT_EQ(1, ksem_release_with(self->a, 0, "y", OPTIONS(.flags = KSEM_ALL)));
}

LIB_TEST(the_rollback_acts_for_the_named_process)
{
	struct child child = child_holding(self->raw_b, 2);
	struct ksem_options options = { KSEM_TRY | KSEM_PIDFD, child_pidfd(&child), NULL, NULL };

	ASSERT_EQ(0, ksem_acquire(self->a, 1));
	EXPECT_FAILS(EAGAIN, ksem_acquire_many(B_AND_A(1, 1), 2, &options, NULL));
	EXPECT_EQ(1, raw_held(self->raw_a));
	EXPECT_EQ(getpid(), raw_who(self->raw_a, 0).pid);
	EXPECT_TRUE(child_kill(&child));
}

LIB_TEST(a_bad_claim_is_found_before_any_is_taken)
{
	struct ksem *removed = temporary("c", LIMIT(1)), *paused = temporary("d", LIMIT(0));
	struct ksem_slot slot;
	const struct {
		int error;
		struct ksem_claim claim;
	} cases[] = {
		{ EINVAL, CLAIM(NULL, 1) },
		{ EINVAL, CLAIM(self->b, 0) },
		{ EINVAL, CLAIM(ksem_open(ksem_name(self->a)), 1) },
		{ EINVAL, { .sem = self->b, .permits = 2, .slots = &slot, .room = 1 } },
		{ EACCES, CLAIM(ksem_open_with(ksem_name(self->b), KSEM_OPEN_LOOK, NULL), 1) },
		{ ERANGE, CLAIM(self->b, 3) },
		{ ERANGE, CLAIM(paused, KSEM_LIMIT_MAX + 1) },
		{ EIDRM, CLAIM(removed, 1) },
	};

	ASSERT_EQ(0, ksem_remove(removed, 0));
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct ksem_claim claims[] = { CLAIM(self->a, 1), cases[i].claim };
		size_t failed = 7;

		EXPECT_FAILS(cases[i].error, ksem_acquire_many(claims, 2, NULL, &failed));
		EXPECT_EQ(1U, failed);
	}
	EXPECT_FAILS(EINVAL, ksem_acquire_many(B_AND_A(1, 1), 0, NULL, NULL));
	EXPECT_FAILS(EINVAL, ksem_acquire_many(B_AND_A(1, 1), 2, OPTIONS(.flags = KSEM_ALL), NULL));
	EXPECT_EQ(0U, raw_info(self->raw_a).grants);
}

LIB_TEST(it_needs_no_right_to_look)
{
	char name[KSEM_NAME_SIZE];
	struct child child;

	ASSERT_EQ(0, raw_set(self->raw_b, .set = KSEM_CONFIG_MODE, .mode = 0602));
	strcpy(name, ksem_name(self->b));
	CHILD(&child) {
		become_user(ALICE, NO_GROUP);
		self->b = ksem_open(name);
		child_report(&child, or_errno(ksem_acquire_many(B_AND_A(1, 1), 2, NULL, NULL)));
	}
	EXPECT_EQ(0, child_result(&child));
	EXPECT_EQ(0, child_wait(&child));
}

static int take_both_often(struct ksem *first, struct ksem *second)
{
	struct ksem_claim claims[] = { CLAIM(first, 2), CLAIM(second, 2) };

	for (int i = 0; i < 100; i++) {
		if (ksem_acquire_many(claims, 2, NULL, NULL) || sched_yield() ||
		    ksem_release(first, 2) || ksem_release(second, 2))
			return -errno;
	}
	return 0;
}

/* Both start out waiting: taken in the order given, each would get one and want the other. */
LIB_TEST(opposite_orders_do_not_deadlock)
{
	struct child forwards, backwards;

	ASSERT_EQ(0, ksem_acquire_many(B_AND_A(2, 2), 2, NULL, NULL));
	CHILD(&forwards)
		child_report(&forwards, take_both_often(self->a, self->b));
	CHILD(&backwards)
		child_report(&backwards, take_both_often(self->b, self->a));
	ASSERT_TRUE(WAIT_FOR(raw_waiters(self->raw_a) + raw_waiters(self->raw_b) == 2));
	ASSERT_EQ(0, raw_waiters(self->raw_b));
	ASSERT_EQ(0, ksem_release(self->b, 2));
	ASSERT_EQ(0, ksem_release(self->a, 2));

	ASSERT_EQ(0, child_result(&forwards));
	ASSERT_EQ(0, child_result(&backwards));
	EXPECT_EQ(0, child_wait(&forwards));
	EXPECT_EQ(0, child_wait(&backwards));
}

TEST_HARNESS_MAIN
