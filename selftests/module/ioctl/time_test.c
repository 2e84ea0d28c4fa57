// SPDX-License-Identifier: GPL-2.0-only
/* Time limits and rates. Each check bounds a time from below only, as a guest may stall. */
#include "fixture.h"

#define DAY (86400 * SEC)

static int set_time_limit(int sem, uint64_t max_hold_ns, uint64_t grace_ns)
{
	return set_options(sem, KSEM_CONFIG_MAX_HOLD | KSEM_CONFIG_GRACE, .max_hold_ns = max_hold_ns,
			   .grace_ns = grace_ns);
}

static int set_rate(int sem, unsigned int permits, uint64_t period_ns, unsigned int burst)
{
	return set_options(sem, KSEM_CONFIG_RATE | KSEM_CONFIG_BURST, .rate = permits,
			   .rate_period_ns = period_ns, .burst = burst);
}

/* Reports its acquire, then each SIGTERM, which it survives. */
static struct child stubborn_holder(int sem, uid_t uid)
{
	struct child child;
	sigset_t term;

	CHILD(&child) {
		become_user(uid, NO_GROUP);
		sigemptyset(&term);
		sigaddset(&term, SIGTERM);
		sigprocmask(SIG_BLOCK, &term, NULL);
		child_report(&child, raw_down(sem, 1));
		for (;;)
			child_report(&child, sigwaitinfo(&term, NULL));
	}
	return child;
}

CASE(term_at_the_limit_and_kill_after_the_grace)
{
	int sem = raw_create(name, 1);
	uint64_t start = now_ns();
	struct child holder;

	ASSERT_EQ(0, set_time_limit(sem, 100 * MSEC, 2 * SEC));
	holder = stubborn_holder(sem, ALICE);
	ASSERT_EQ(0, child_result(&holder));
	ASSERT_TRUE(WAIT_FOR(raw_info_v2(sem).expiries == 1));
	EXPECT_LE(100 * MSEC, now_ns() - start);
	EXPECT_EQ(128 + SIGKILL, child_wait(&holder));
	EXPECT_LE(2100 * MSEC, now_ns() - start);
	EXPECT_EQ(1ULL, raw_info_v2(sem).expiries);
	EXPECT_EQ(0, raw_held(sem));
}

CASE(an_expired_hold_keeps_its_permit)
{
	int sem = raw_create(name, 1);
	struct child holder;

	ASSERT_EQ(0, set_time_limit(sem, MSEC, DAY));
	holder = stubborn_holder(sem, ALICE);
	ASSERT_EQ(0, child_result(&holder));
	EXPECT_EQ(SIGTERM, child_result(&holder));
	EXPECT_EQ(-EAGAIN, raw_try(sem, 1));
	EXPECT_EQ(KSEM_WHO_MAX_HOLD, raw_who(sem, 0).flags);
	EXPECT_EQ(0UL, raw_who(sem, 0).expires_ns);
}

CASE(a_hold_keeps_the_terms_of_its_grant)
{
	int sem = raw_create(name, 3);
	struct child last;

	child_holding(sem, 1);
	ASSERT_EQ(0, set_time_limit(sem, DAY, 0));
	child_holding(sem, 1);
	ASSERT_EQ(0, set_time_limit(sem, MSEC, DAY));
	last = stubborn_holder(sem, ALICE);
	ASSERT_EQ(0, child_result(&last));
	ASSERT_EQ(SIGTERM, child_result(&last));
	EXPECT_EQ(1ULL, raw_info_v2(sem).expiries);
	EXPECT_EQ(0U, raw_who(sem, 0).flags);
	EXPECT_LT(DAY / 2, raw_who(sem, 1).expires_ns);
}

CASE(nobody_signals_through_it_whom_they_could_not_kill)
{
	int sem = raw_create(name, 2);
	struct child bob, alice;

	ASSERT_EQ(0, set_owner(sem, ALICE));
	AS_USER(ALICE, NO_GROUP)
		ASSERT_EQ(0, set_time_limit(sem, MSEC, 0));
	bob = stubborn_holder(sem, BOB);
	ASSERT_EQ(0, child_result(&bob));
	/* Her turn comes after his. */
	alice = stubborn_holder(sem, ALICE);
	EXPECT_EQ(128 + SIGKILL, child_wait(&alice));
	EXPECT_EQ(2ULL, raw_info_v2(sem).expiries);
	EXPECT_FALSE(readable(bob.socket));
	EXPECT_EQ(bob.pid, raw_who(sem, 0).pid);
}

CASE(a_rate_allows_the_burst_and_then_one_at_a_time)
{
	int sem = raw_create(name, 10);
	uint64_t start = now_ns();

	ASSERT_EQ(0, set_rate(sem, 10, SEC, 3));
	EXPECT_EQ(-ERANGE, raw_down(sem, 4));
	for (int i = 0; i < 8; i++)
		ASSERT_EQ(0, raw_down(sem, 1));
	EXPECT_LE(500 * MSEC, now_ns() - start);
}

CASE(by_default_no_period_has_more_than_the_rate)
{
	int sem = create_with_options(name, 99, KSEM_CONFIG_RATE, .rate = 10, .rate_period_ns = SEC);
	uint64_t start = now_ns();

	for (int i = 0; i < 11; i++)
		ASSERT_EQ(0, raw_down(sem, 1));
	EXPECT_LE(SEC, now_ns() - start);
}

static int use_temporary(uint64_t period_ns)
{
	int sem = raw_device(), result;

	raw_bind_v2(sem, name, RAW_LOOK_USE | KSEM_OPEN_CREATE | KSEM_OPEN_TEMPORARY,
		    CONFIG_V2(.base.set = KSEM_CONFIG_LIMIT | KSEM_CONFIG_RATE, .base.limit = 1,
			      .rate = 1, .rate_period_ns = period_ns));
	result = raw_try(sem, 1) ?: raw_up(sem, 1);
	close(sem);
	return result;
}

CASE(a_temporary_semaphore_stays_for_as_long_as_its_last_grant_counts)
{
	EXPECT_EQ(0, use_temporary(DAY));
	EXPECT_EQ(-EAGAIN, use_temporary(DAY));
	ASSERT_EQ(0, raw_destroy(name));
	EXPECT_EQ(0, use_temporary(100 * MSEC));
	EXPECT_TRUE(WAIT_FOR(!exists(name)));
}

CASE(waiters_for_tokens_keep_their_order_and_sleep)
{
	int sem = raw_create(name, 10);
	struct child heavy;
	long sleeps;

	ASSERT_EQ(0, set_rate(sem, 1, DAY, 3));
	ASSERT_EQ(0, raw_try(sem, 2));
	heavy = child_waiting(sem, 2);
	request(sem, 1);
	EXPECT_EQ(-EAGAIN, raw_try(sem, 1));
	ASSERT_TRUE(WAIT_FOR(task_state(heavy.pid) == 'S'));
	sleeps = count_sleeps(heavy.pid);
	usleep(200000);
	EXPECT_EQ(sleeps, count_sleeps(heavy.pid));
	EXPECT_STREQ("2 w2 w1", weights(sem));
	/* It has spent nothing. */
	child_kill(&heavy);
	EXPECT_STREQ("2 1", weights(sem));
}

CASE(a_cancelled_grant_gives_its_tokens_back_and_a_release_does_not)
{
	int sem = raw_create(name, 1);

	ASSERT_EQ(0, set_rate(sem, 1, DAY, 1));
	ASSERT_EQ(0, raw_cancel(request(sem, 1)));
	EXPECT_EQ(0, raw_try(sem, 1));
	EXPECT_EQ(0, raw_up(sem, 1));
	ASSERT_EQ(0, set_rate(sem, 1, DAY, 1));
	EXPECT_EQ(-EAGAIN, raw_try(sem, 1));
	ASSERT_EQ(0, set_options(sem, KSEM_CONFIG_RATE, .rate = 0));
	EXPECT_EQ(0, raw_try(sem, 1));
}

CASE(bad_values_change_nothing)
{
	int sem = raw_create(name, 1);

	EXPECT_EQ(-EINVAL, set_time_limit(sem, KSEM_DURATION_MAX_NS + 1, 0));
	EXPECT_EQ(-EINVAL, set_time_limit(sem, 0, SEC));
	EXPECT_EQ(-EINVAL, set_rate(sem, 1, 0, 1));
	EXPECT_EQ(-EINVAL, set_rate(sem, 0, SEC, 1));
	EXPECT_EQ(-EINVAL, set_rate(sem, 1, SEC, 0));
	EXPECT_EQ(-EINVAL, set_rate(sem, 1, KSEM_DURATION_MAX_NS, KSEM_LIMIT_MAX));
	EXPECT_EQ(0ULL, raw_info_v2(sem).max_hold_ns + raw_info_v2(sem).rate);
}

TEST_HARNESS_MAIN
