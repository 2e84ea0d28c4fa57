// SPDX-License-Identifier: GPL-2.0-only
/* Order of arrival decides, whatever the weight or the kind of request; and the queue's bound. */
#include "fixture.h"

CASE(blocking_waiters_enter_in_order)
{
	int sem = raw_create(name, 1);
	struct child waiters[6];

	ASSERT_EQ(0, raw_down(sem, 1));
	for (int i = 0; i < 6; i++)
		waiters[i] = child_waiting(sem, 1);
	ASSERT_EQ(0, raw_up(sem, 1));
	for (int i = 0; i < 6; i++) {
		ASSERT_EQ(waiters[i].pid, raw_who(sem, 0).pid);
		ASSERT_EQ(5 - i, raw_waiters(sem));
		ASSERT_EQ(0, child_result(&waiters[i]));
		ASSERT_EQ(0, child_release(&waiters[i]));
	}
	ASSERT_EQ(1, count_free(sem));
}

CASE(one_order_for_all_weights_blocking_and_polled)
{
	int sem = raw_create(name, 4), second, fourth;
	struct child first, third, fifth;

	ASSERT_EQ(0, raw_down(sem, 4));
	first = child_waiting(sem, 3);
	second = request(sem, 1);
	third = child_waiting(sem, 2);
	fourth = request(sem, 4);
	fifth = child_waiting(sem, 1);

	ASSERT_EQ(0, raw_up(sem, 2));
	ASSERT_STREQ("2 w3 w1 w2 w4 w1", weights(sem));
	ASSERT_EQ(2, raw_held(sem));
	ASSERT_EQ(0, raw_up(sem, 2));
	ASSERT_STREQ("3 1 w2 w4 w1", weights(sem));
	ASSERT_EQ(0, child_result(&first));
	ASSERT_EQ(0, raw_collect(second));

	ASSERT_EQ(0, child_release(&first));
	ASSERT_STREQ("1 2 w4 w1", weights(sem));
	ASSERT_EQ(0, child_result(&third));
	ASSERT_EQ(0, child_release(&third));
	ASSERT_STREQ("1 w4 w1", weights(sem));
	ASSERT_EQ(0, raw_up(sem, 1));
	ASSERT_EQ(0, raw_collect(fourth));
	ASSERT_STREQ("4 w1", weights(sem));
	ASSERT_EQ(0, raw_up(sem, 4));
	ASSERT_EQ(0, child_result(&fifth));
	ASSERT_EQ(3, count_free(sem));
}

CASE(nothing_overtakes_a_waiter)
{
	int sem = raw_create(name, 4);

	ASSERT_EQ(0, raw_down(sem, 1));
	child_waiting(sem, 4);
	ASSERT_EQ(-EAGAIN, raw_try(sem, 1));
	ASSERT_EQ(-EAGAIN, raw_acquire(sem, .permits = 1, .flags = KSEM_ACQUIRE_TRY));
	ASSERT_EQ(-ETIMEDOUT, raw_down_until(sem, 1, 0));
	ASSERT_EQ(-EAGAIN, raw_collect(request(sem, 1)));
	child_waiting(sem, 1);
	ASSERT_STREQ("1 w4 w1 w1", weights(sem));
}

CASE(releaser_cannot_take_the_permit_back)
{
	int sem = raw_create(name, 1);
	struct child waiter;

	CHILD(&waiter) {
		for (;;) {
			child_pause(&waiter);
			child_report(&waiter, raw_down(sem, 1));
			child_pause(&waiter);
			child_report(&waiter, raw_up(sem, 1));
		}
	}
	for (int round = 0; round < 200; round++) {
		ASSERT_EQ(0, raw_try(sem, 1));
		child_resume(&waiter);
		/* No sleep here: the waiter is to be caught before it has gone to sleep, too. */
		while (!raw_waiters(sem))
			sched_yield();
		ASSERT_EQ(0, raw_up(sem, 1));
		ASSERT_EQ(-EAGAIN, raw_try(sem, 1));
		ASSERT_EQ(0, child_result(&waiter));
		ASSERT_EQ(0, child_release(&waiter));
	}
}

CASE(large_request_is_not_starved_by_steady_traffic)
{
	int sem = raw_create(name, 4), large;
	struct child traffic[4];
	uint64_t grants;

	for (int i = 0; i < 4; i++) {
		CHILD(&traffic[i]) {
			while (!raw_down(sem, 1) && !usleep(2000) && !raw_up(sem, 1))
				;
		}
	}
	ASSERT_TRUE(WAIT_FOR(raw_info(sem).grants > 20));
	ASSERT_EQ(-ERANGE, raw_down(sem, 5));

	large = request(sem, 4);
	grants = raw_info(sem).grants;
	ASSERT_TRUE(becomes_readable(large));
	ASSERT_EQ(0, raw_collect(large));
	ASSERT_LE(raw_info(sem).grants, grants + 1);
	ASSERT_TRUE(wait_for_waiters(sem, 4));

	/* Behind all four this time, and blocking */
	ASSERT_EQ(0, raw_up(sem, 4));
	ASSERT_EQ(0, raw_down_until(sem, 4, now_ns() + PATIENCE_SECONDS * SEC));
	ASSERT_TRUE(wait_for_waiters(sem, 4));
	ASSERT_STREQ("4 w1 w1 w1 w1", weights(sem));
}

CASE(more_than_the_limit_fails_at_once)
{
	int sem = raw_create(name, 4);

	ASSERT_EQ(0, raw_down(sem, 4));
	ASSERT_EQ(-ERANGE, raw_down(sem, 5));
	ASSERT_EQ(-ERANGE, raw_try(sem, 5));
	ASSERT_EQ(-ERANGE, raw_down_until(sem, 5, 0));
	ASSERT_EQ(-ERANGE, request(sem, 5));
	ASSERT_STREQ("4", weights(sem));
}

CASE(failed_try_takes_nothing)
{
	int sem = raw_create(name, 4);

	ASSERT_EQ(0, raw_down(sem, 1));
	ASSERT_EQ(-EAGAIN, raw_try(sem, 4));
	ASSERT_EQ(3, count_free(sem));
}

CASE(killed_head_makes_way)
{
	int sem = raw_create(name, 4), polled;
	struct child head, next;

	ASSERT_EQ(0, raw_down(sem, 1));
	head = child_waiting(sem, 4);
	next = child_waiting(sem, 2);
	polled = request(sem, 1);
	ASSERT_TRUE(child_kill(&head));
	ASSERT_EQ(0, child_result(&next));
	ASSERT_TRUE(readable(polled));
	ASSERT_STREQ("1 2 1", weights(sem));
}

CASE(leaving_from_the_middle_keeps_the_order)
{
	int sem = raw_create(name, 0);
	struct child middle;

	child_waiting(sem, 1);
	middle = child_waiting(sem, 2);
	child_waiting(sem, 3);
	ASSERT_TRUE(child_kill(&middle));
	ASSERT_STREQ("w1 w3", weights(sem));
	ASSERT_EQ(0, raw_resize(sem, 3));
	ASSERT_STREQ("1 w3", weights(sem));
}

CASE(largest_weight)
{
	int sem = raw_create(name, KSEM_LIMIT_MAX);

	ASSERT_EQ(0, raw_down(sem, KSEM_LIMIT_MAX));
	ASSERT_EQ(KSEM_LIMIT_MAX, raw_held(sem));
	ASSERT_EQ(-EAGAIN, raw_try(sem, 1));
	ASSERT_EQ(0, raw_up(sem, 2));
	ASSERT_EQ(2, count_free(sem));
}

CASE(full_queue_refuses_at_once)
{
	int sem = raw_create(name, 1), polled;

	ASSERT_EQ(KSEM_UNLIMITED, raw_info(sem).max_waiters);
	ASSERT_EQ(0, set_max_waiters(sem, 2));
	ASSERT_EQ(2, raw_info(sem).max_waiters);
	ASSERT_EQ(0, raw_down(sem, 1));
	child_waiting(sem, 1);
	polled = request(sem, 1);
	ASSERT_LE(0, polled);

	ASSERT_EQ(-ENOBUFS, raw_down(sem, 1));
	ASSERT_EQ(-ENOBUFS, raw_down_until(sem, 1, now_ns() + TEST_SECONDS * SEC));
	ASSERT_EQ(-ENOBUFS, request(sem, 1));
	/* These would not have waited. */
	ASSERT_EQ(-EAGAIN, raw_try(sem, 1));
	ASSERT_EQ(-ETIMEDOUT, raw_down_until(sem, 1, 0));
	ASSERT_EQ(-ERANGE, raw_down(sem, 2));

	close(polled);
	ASSERT_LE(0, request(sem, 1));
	ASSERT_STREQ("1 w1 w1", weights(sem));
}

CASE(bound_of_zero_admits_only_what_need_not_wait)
{
	int sem = raw_create_with(name, 0, CONFIG(.set = KSEM_CONFIG_LIMIT |
						  KSEM_CONFIG_MAX_WAITERS, .limit = 2));

	ASSERT_EQ(0, raw_down(sem, 1));
	ASSERT_EQ(0, raw_collect(request(sem, 1)));
	ASSERT_EQ(-ENOBUFS, raw_down(sem, 1));
}

CASE(lowering_the_bound_ends_no_wait)
{
	int sem = raw_create(name, 0);

	child_waiting(sem, 1);
	request(sem, 2);
	ASSERT_EQ(0, set_max_waiters(sem, 1));
	ASSERT_STREQ("w1 w2", weights(sem));
	ASSERT_EQ(-ENOBUFS, request(sem, 3));
	ASSERT_EQ(0, set_max_waiters(sem, KSEM_UNLIMITED));
	ASSERT_LE(0, request(sem, 3));
}

TEST_HARNESS_MAIN
