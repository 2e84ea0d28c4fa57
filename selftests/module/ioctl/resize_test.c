// SPDX-License-Identifier: GPL-2.0-only
/* Changing the limit under holders and waiters. */
#include "fixture.h"

CASE(shrink_evicts_nobody_and_admits_nobody_until_the_holders_fit)
{
	int sem = raw_create(name, 4);
	struct child holders[4], waiter;

	for (int i = 0; i < 4; i++)
		holders[i] = child_holding(sem, 1);
	waiter = child_waiting(sem, 1);
	ASSERT_EQ(0, raw_resize(sem, 2));
	ASSERT_EQ(2, raw_info(sem).limit);
	ASSERT_EQ(4, raw_held(sem));

	ASSERT_EQ(0, child_release(&holders[0]));
	ASSERT_STREQ("1 1 1 w1", weights(sem));
	ASSERT_TRUE(child_kill(&holders[1]));
	ASSERT_STREQ("1 1 w1", weights(sem));
	ASSERT_EQ(0, child_release(&holders[2]));
	ASSERT_EQ(0, child_result(&waiter));
	ASSERT_EQ(0, count_free(sem));

	ASSERT_EQ(0, child_release(&holders[3]));
	ASSERT_EQ(0, child_release(&waiter));
	ASSERT_EQ(2, count_free(sem));
}

CASE(growth_admits_at_once_those_that_fit)
{
	int sem = raw_create(name, 2), second;
	struct child first;

	ASSERT_EQ(0, raw_down(sem, 2));
	first = child_waiting(sem, 2);
	second = request(sem, 1);
	request(sem, 2);
	request(sem, 1);
	ASSERT_EQ(0, raw_resize(sem, 6));
	ASSERT_TRUE(readable(second));
	ASSERT_STREQ("2 2 1 w2 w1", weights(sem));
	ASSERT_EQ(0, child_result(&first));
}

CASE(shrink_takes_the_free_permits_first)
{
	int sem = raw_create(name, 10);

	ASSERT_EQ(0, raw_down(sem, 3));
	ASSERT_EQ(0, raw_resize(sem, 5));
	ASSERT_EQ(2, count_free(sem));
	ASSERT_EQ(0, raw_resize(sem, 3));
	ASSERT_EQ(0, count_free(sem));
}

CASE(growth_and_releases_pay_the_debt_first)
{
	int sem = raw_create(name, 8);

	ASSERT_EQ(0, raw_down(sem, 8));
	ASSERT_EQ(0, raw_resize(sem, 2));
	ASSERT_EQ(0, raw_resize(sem, 5));
	ASSERT_EQ(0, count_free(sem));
	ASSERT_EQ(0, raw_up(sem, 2));
	ASSERT_EQ(0, count_free(sem));
	ASSERT_EQ(0, raw_resize(sem, 7));
	ASSERT_EQ(1, count_free(sem));
	ASSERT_EQ(0, raw_resize(sem, 4));
	ASSERT_EQ(0, raw_up(sem, 3));
	ASSERT_EQ(1, count_free(sem));
	ASSERT_EQ(0, raw_up(sem, 3));
	ASSERT_EQ(4, count_free(sem));
}

CASE(shrink_reaches_the_permits_that_the_head_has_gathered)
{
	int sem = raw_create(name, 6);
	struct child head;

	ASSERT_EQ(0, raw_down(sem, 3));
	head = child_waiting(sem, 4);
	ASSERT_TRUE(WAIT_FOR(task_state(head.pid) == 'S'));
	ASSERT_EQ(0, raw_resize(sem, 4));
	ASSERT_EQ(0, raw_up(sem, 2));
	ASSERT_STREQ("1 w4", weights(sem));
	ASSERT_TRUE(child_kill(&head));
	ASSERT_EQ(3, count_free(sem));
}

CASE(shrink_ends_the_waits_that_it_makes_impossible)
{
	int sem = raw_create(name, 4), polled, small;
	struct child head, behind;

	ASSERT_EQ(0, raw_down(sem, 1));
	head = child_waiting(sem, 4);
	small = request(sem, 1);
	polled = request(sem, 3);
	child_waiting(sem, 2);
	behind = child_waiting(sem, 3);
	ASSERT_EQ(0, raw_resize(sem, 2));
	ASSERT_STREQ("1 1 w2", weights(sem));
	ASSERT_EQ(-ERANGE, child_result(&head));
	ASSERT_EQ(-ERANGE, child_result(&behind));
	ASSERT_TRUE(readable(polled));
	ASSERT_EQ(-ERANGE, raw_collect(polled));
	ASSERT_EQ(0, raw_collect(small));
}

CASE(pause_keeps_holders_and_makes_every_weight_wait)
{
	int sem = raw_create(name, 2), largest;
	struct child waiter;

	ASSERT_EQ(0, raw_down(sem, 1));
	waiter = child_waiting(sem, 2);
	ASSERT_EQ(0, raw_resize(sem, 0));
	ASSERT_EQ(0, raw_up(sem, 1));
	ASSERT_EQ(-EAGAIN, raw_try(sem, 9));
	ASSERT_EQ(-ERANGE, raw_down(sem, KSEM_LIMIT_MAX + 1));
	largest = request(sem, KSEM_LIMIT_MAX);
	ASSERT_STREQ("w2 w1048576", weights(sem));

	ASSERT_EQ(0, raw_resize(sem, 2));
	ASSERT_EQ(0, child_result(&waiter));
	ASSERT_EQ(-ERANGE, raw_collect(largest));
}

/* Exactly @permits can be taken in one request. */
static bool has_free(int sem, unsigned int permits)
{
	return raw_try(sem, permits + 1) && !raw_try(sem, permits) && raw_try(sem, 1) == -EAGAIN &&
	       !raw_up(sem, permits);
}

CASE(every_size_of_weight_and_resize_keeps_the_count)
{
	int sem = raw_create(name, 1);

	for (unsigned int size = 2; size < KSEM_LIMIT_MAX; size = size * 3 / 2) {
		ASSERT_EQ(0, raw_resize(sem, KSEM_LIMIT_MAX));
		ASSERT_EQ(0, raw_down(sem, size));
		ASSERT_TRUE(has_free(sem, KSEM_LIMIT_MAX - size));
		ASSERT_EQ(0, raw_resize(sem, size - 1));
		ASSERT_EQ(-EAGAIN, raw_try(sem, 1));
		ASSERT_EQ(0, raw_up(sem, size));
		ASSERT_TRUE(has_free(sem, size - 1));
	}
}

CASE(largest_resizes_under_sleeping_waiters)
{
	int sem = raw_create(name, 0);
	struct child half = child_waiting(sem, KSEM_LIMIT_MAX / 2), one = child_waiting(sem, 1);
	struct child all = child_waiting(sem, KSEM_LIMIT_MAX), last = child_waiting(sem, 1);

	ASSERT_EQ(0, raw_resize(sem, KSEM_LIMIT_MAX));
	ASSERT_EQ(0, child_result(&half) ?: child_result(&one));
	ASSERT_EQ(0, raw_resize(sem, 0));
	ASSERT_EQ(0, child_release(&half));
	ASSERT_EQ(0, raw_resize(sem, KSEM_LIMIT_MAX));
	ASSERT_STREQ("1 w1048576 w1", weights(sem));
	ASSERT_TRUE(child_kill(&one));
	ASSERT_EQ(0, child_result(&all));
	ASSERT_EQ(0, child_release(&all));
	ASSERT_EQ(0, child_result(&last));
	ASSERT_TRUE(has_free(sem, KSEM_LIMIT_MAX - 1));
}

/* The count is set in one step here, while wake-ups are on their way. */
CASE(resizes_race_heavy_and_light_hand_offs)
{
	static const unsigned int permits[] = { 1, 3, KSEM_LIMIT_MAX / 2, KSEM_LIMIT_MAX };
	int sem = raw_create(name, KSEM_LIMIT_MAX);
	struct child jobs[ARRAY_SIZE(permits)];

	for (size_t i = 0; i < ARRAY_SIZE(permits); i++) {
		CHILD(&jobs[i]) {
			for (int round = 0; round < 300; round++)
				ASSERT_EQ(0, raw_down(sem, permits[i]) ?: raw_up(sem, permits[i]));
			child_report(&jobs[i], 0);
		}
	}
	for (size_t i = 0; i < ARRAY_SIZE(permits); i++) {
		ASSERT_TRUE(WAIT_FOR(!raw_resize(sem, 0) && !raw_resize(sem, KSEM_LIMIT_MAX) &&
				     readable(jobs[i].socket)));
		ASSERT_EQ(0, child_wait(&jobs[i]));
	}
	ASSERT_TRUE(has_free(sem, KSEM_LIMIT_MAX));
}

CASE(set_keeps_what_it_does_not_name)
{
	int sem = raw_create_with(name, 0, CONFIG(.set = KSEM_CONFIG_LIMIT | KSEM_CONFIG_MODE |
				  KSEM_CONFIG_MAX_WAITERS | KSEM_CONFIG_OWNER | KSEM_CONFIG_GROUP,
				  .limit = 3, .mode = 0640, .max_waiters = 7, .owner = ALICE,
				  .group = STAFF));
	struct ksem_rec_info expected = raw_info(sem), seen;

	ASSERT_EQ(7, expected.max_waiters);
	ASSERT_EQ(0, raw_set(sem, .set = 0));
	ASSERT_EQ(0, raw_resize(sem, 5));
	expected.limit = 5;
	ASSERT_EQ(0, set_mode(sem, 0777));
	expected.stat.mode = 0777;
	seen = raw_info(sem);
	ASSERT_EQ(0, memcmp(&expected, &seen, sizeof(seen)));
}

TEST_HARNESS_MAIN
