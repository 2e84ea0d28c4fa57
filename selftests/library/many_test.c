// SPDX-License-Identifier: GPL-2.0-only
/* ksem_acquire_many() */
#include <limits.h>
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
	struct ksem_options options = { KSEM_TRY | KSEM_PIDFD, .pidfd = child_pidfd(&child) };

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

LIB_TEST(it_needs_no_read_permission)
{
	char name[KSEM_NAME_SIZE];
	struct child child;

	ASSERT_EQ(0, raw_set(self->raw_b, .set = KSEM_CONFIG_MODE, .mode = 0602));
	strcpy(name, ksem_name(self->b));
	CHILD(&child) {
		become_user(ALICE, NO_GROUP);
		self->b = ksem_open(name);
		child_report(&child, or_errno(ksem_acquire_many(B_AND_A(1, 1), 2, NULL, NULL)));
		/* "a" has too few free, so only the check beforehand can say this. */
		child_report(&child, or_errno(ksem_acquire_many(B_AND_A(3, 2), 2,
								OPTIONS(.flags = KSEM_TRY), NULL)));
	}
	EXPECT_EQ(0, child_result(&child));
	EXPECT_EQ(-ERANGE, child_result(&child));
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

static struct ksem *ranked(const char *suffix, int rank)
{
	return temporary(suffix, SETTINGS(.set = KSEM_CONFIG_LIMIT | KSEM_CONFIG_RANK, .limit = 0,
					  .rank = rank));
}

/* All four are paused, and each is awaited only once those before it have been resumed. */
LIB_TEST(rank_goes_before_name)
{
	struct ksem *order[] = {
		ranked("f", INT_MIN), ranked("d", 0), ranked("e", 0), ranked("c", INT_MAX),
	};
	struct ksem_claim claims[] = {
		CLAIM(order[2], 1), CLAIM(order[3], 1), CLAIM(order[1], 1), CLAIM(order[0], 1),
	};
	struct child child;

	CHILD(&child)
		child_report(&child, ksem_acquire_many(claims, 4, NULL, NULL));
	for (size_t i = 0; i < ARRAY_SIZE(order); i++) {
		int raw = raw_open(ksem_name(order[i]));

		ASSERT_TRUE(wait_for_waiters(raw, 1));
		ASSERT_EQ(0, raw_resize(raw, 1));
	}
	EXPECT_EQ(0, child_result(&child));
	EXPECT_EQ(0, child_wait(&child));
}

LIB_TEST(a_choice_of_labels_applies_where_there_are_labels)
{
	const struct ksem_options *options = OPTIONS(.flags = KSEM_WANTS, .wants = "y");

	EXPECT_FAILS(ENXIO, ksem_acquire_many(B_AND_A(1, 2), 2, options, NULL));
	ASSERT_EQ(0, ksem_set(self->b, SLOTS("x,y")));
	ASSERT_EQ(0, ksem_acquire_many(B_AND_A(1, 2), 2, options, NULL));
	EXPECT_STREQ("y", raw_who(self->raw_b, 0).slots);
	EXPECT_EQ(2, raw_held(self->raw_a));
}

/* The library finds these by itself, so each must be what the module says of the claim alone. */
LIB_TEST(an_impossible_claim_is_found_before_any_is_taken)
{
	const struct {
		int error;
		unsigned int permits, flags;
		const char *wants, *with;
		struct ksem_config config;
	} cases[] = {
		{ EINVAL, 1, .wants = "x,x" },
		{ EINVAL, 1, .wants = "x," },
		{ EINVAL, 1, .wants = "q,a b" },
		{ EINVAL, 1, .wants = "x", .with = "y" },
		{ EINVAL, 1, .with = "x,y" },
		{ ENXIO, 1, .wants = "x,q" },
		{ ENXIO, 1, .with = "q" },
		{ ERANGE, 3, .wants = "x" },
		{ ERANGE, 3, .flags = KSEM_DISTINCT },
		{ ERANGE, 4, .config = { KSEM_CONFIG_PER_USER, .per_user = 3 } },
		{ ERANGE, 3, .config = { KSEM_CONFIG_RATE, .rate = 2, .rate_period_ns = SEC } },
	};

	ASSERT_EQ(0, ksem_set(self->b, SETTINGS(.set = KSEM_CONFIG_SLOTS | KSEM_CONFIG_PER_SLOT,
						.slots = "x,y", .per_slot = 2)));
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct ksem_options options = {
			.flags = KSEM_TRY | KSEM_WANTS | cases[i].flags,
			.wants = cases[i].wants,
			.with = cases[i].with,
		};
		unsigned int permits = cases[i].permits;
		size_t failed = 7;

		ASSERT_EQ(0, ksem_set(self->b, &cases[i].config));
		EXPECT_FAILS(cases[i].error, ksem_acquire_with(self->b, permits, &options, NULL, 0));
		EXPECT_FAILS(cases[i].error,
			     ksem_acquire_many(B_AND_A(permits, 1), 2, &options, &failed));
		EXPECT_EQ(0U, failed);
	}
	EXPECT_EQ(0U, raw_info(self->raw_a).grants);
}

TEST_HARNESS_MAIN
