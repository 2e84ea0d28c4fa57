// SPDX-License-Identifier: GPL-2.0-only
/* The classic semaphore, with no holds. */
#include "fixture.h"

static int create_unowned(const char *sem_name, unsigned int limit, unsigned int initial)
{
	return raw_create_with(sem_name, KSEM_OPEN_UNOWNED,
			       CONFIG(.set = KSEM_CONFIG_LIMIT | KSEM_CONFIG_INITIAL,
				      .limit = limit, .initial = initial));
}

CASE(starts_full_or_at_the_initial_count)
{
	int full = raw_create_with(name, KSEM_OPEN_UNOWNED, LIMIT(3));
	int part = create_unowned(other, 5, 2);

	ASSERT_EQ(KSEM_KIND_SYSTEM | KSEM_KIND_UNOWNED, stat_of(full).kind);
	ASSERT_EQ(3, count_free(full));
	ASSERT_EQ(2, count_free(part));
	ASSERT_EQ(3, raw_held(part));
}

CASE(nothing_returns_at_exit_and_anyone_releases)
{
	int sem = create_unowned(name, 3, 3);
	struct child taker = child_holding(sem, 2);

	ASSERT_STREQ("", weights(sem));
	ASSERT_EQ(0, raw_info(sem).holders);
	ASSERT_TRUE(child_kill(&taker));
	ASSERT_EQ(1, count_free(sem));
	ASSERT_EQ(0, raw_up(sem, 1));
	ASSERT_EQ(1, raw_release(sem, .permits = 1));
	ASSERT_EQ(3, count_free(sem));
}

CASE(release_past_the_limit_changes_nothing)
{
	int sem = create_unowned(name, 3, 1);

	ASSERT_EQ(-EOVERFLOW, raw_up(sem, 3));
	ASSERT_EQ(-EOVERFLOW, raw_release(sem, .permits = UINT32_MAX));
	ASSERT_EQ(1, count_free(sem));
	ASSERT_EQ(0, raw_up(sem, 2));
	ASSERT_EQ(-EOVERFLOW, raw_up(sem, 1));
}

CASE(signals_reach_waiters_in_order)
{
	int sem = create_unowned(name, 3, 0), second;
	struct child first = child_waiting(sem, 2);

	second = request(sem, 1);
	ASSERT_EQ(0, raw_up(sem, 1));
	ASSERT_STREQ("w2 w1", weights(sem));
	ASSERT_EQ(-EAGAIN, raw_try(sem, 1));
	ASSERT_EQ(0, raw_up(sem, 1));
	ASSERT_EQ(0, child_result(&first));
	ASSERT_FALSE(readable(second));
	ASSERT_EQ(0, raw_up(sem, 1));
	ASSERT_EQ(0, raw_collect(second));
	ASSERT_STREQ("", weights(sem));
	ASSERT_EQ(3, raw_held(sem));
}

CASE(resize_moves_the_free_permits_by_as_much)
{
	int sem = create_unowned(name, 4, 1);

	ASSERT_EQ(0, raw_resize(sem, 6));
	ASSERT_EQ(3, count_free(sem));
	ASSERT_EQ(0, raw_resize(sem, 2));
	ASSERT_EQ(0, raw_up(sem, 1));
	ASSERT_EQ(0, count_free(sem));
	ASSERT_EQ(0, raw_up(sem, 2));
	ASSERT_EQ(2, count_free(sem));
}

CASE(cancelled_grant_goes_back_as_far_as_the_limit_allows)
{
	int sem = create_unowned(name, 3, 3), polled = request(sem, 2);

	ASSERT_EQ(1, count_free(sem));
	ASSERT_EQ(1, raw_info(sem).holders);
	close(polled);
	ASSERT_EQ(3, count_free(sem));

	polled = request(sem, 2);
	ASSERT_EQ(0, raw_up(sem, 1));
	close(polled);
	ASSERT_EQ(0, raw_held(sem));
	ASSERT_EQ(3, count_free(sem));
}

CASE(taken_permits_are_no_holders)
{
	int temporary = raw_create_with(other, KSEM_OPEN_UNOWNED | KSEM_OPEN_TEMPORARY, LIMIT(1));

	ASSERT_EQ(0, raw_remove(create_unowned(name, 3, 0), 0));
	ASSERT_EQ(0, raw_down(temporary, 1));
	close(temporary);
	ASSERT_FALSE(exists(other));
}

CASE(producer_and_consumer_lose_no_item)
{
	int room = create_unowned(name, 4, 4), items = create_unowned(other, 4, 0);
	int *ring = mmap(NULL, 4 * sizeof(int), PROT_READ | PROT_WRITE,
			 MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	struct child producer;

	CHILD(&producer) {
		for (int i = 0; i < 1000; i++) {
			ASSERT_EQ(0, raw_down(room, 1));
			ring[i % 4] = i;
			ASSERT_EQ(0, raw_up(items, 1));
		}
	}
	for (int i = 0; i < 1000; i++) {
		ASSERT_EQ(0, raw_down(items, 1));
		ASSERT_EQ(i, ring[i % 4]);
		ASSERT_EQ(0, raw_up(room, 1));
	}
	ASSERT_EQ(0, child_wait(&producer));
	ASSERT_EQ(0, count_free(items));
	ASSERT_EQ(4, count_free(room));
}

TEST_HARNESS_MAIN
