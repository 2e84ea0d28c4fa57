// SPDX-License-Identifier: GPL-2.0-only
/* Ending a hold or a request by its id. */
#include "fixture.h"

CASE(repeat_and_late_release_do_not_touch_the_next_holder)
{
	int sem = raw_create(name, 2);
	struct child stuck = child_holding(sem, 2), next = child_waiting(sem, 2);
	uint64_t id = raw_who(sem, 0).id;

	ASSERT_EQ(0, raw_revoke(sem, id));
	ASSERT_EQ(next.pid, raw_who(sem, 0).pid);
	ASSERT_EQ(0, child_result(&next));

	ASSERT_EQ(-ENOENT, raw_revoke(sem, id));
	ASSERT_EQ(-EPERM, child_release(&stuck));
	ASSERT_TRUE(child_kill(&stuck));
	ASSERT_EQ(0, count_free(sem));
	ASSERT_EQ(0, child_release(&next));
	ASSERT_EQ(2, count_free(sem));
}

CASE(old_id_misses_a_later_hold_of_the_same_process)
{
	int sem = raw_create(name, 1);
	uint64_t released, revoked;

	ASSERT_EQ(0, raw_down(sem, 1));
	released = raw_who(sem, 0).id;
	ASSERT_EQ(0, raw_up(sem, 1));
	ASSERT_EQ(-ENOENT, raw_revoke(sem, released));
	ASSERT_EQ(0, raw_down(sem, 1));
	revoked = raw_who(sem, 0).id;
	ASSERT_EQ(0, raw_revoke(sem, revoked));
	ASSERT_EQ(0, raw_try(sem, 1));

	ASSERT_EQ(-ENOENT, raw_revoke(sem, released));
	ASSERT_EQ(-ENOENT, raw_revoke(sem, revoked));
	ASSERT_EQ(0, raw_up(sem, 1));
}

CASE(only_that_hold_of_that_semaphore)
{
	int sem = raw_create(name, 6), second = raw_create(other, 1);

	child_holding(sem, 1);
	ASSERT_EQ(0, raw_down(sem, 2));
	child_holding(sem, 3);
	ASSERT_EQ(0, raw_down(second, 1));
	ASSERT_EQ(-ENOENT, raw_revoke(sem, raw_who(second, 0).id));
	ASSERT_EQ(0, raw_revoke(sem, raw_who(sem, 1).id));
	ASSERT_STREQ("1 3", weights(sem));
	ASSERT_STREQ("1", weights(second));
}

CASE(requests_end_with_ecanceled)
{
	int sem = raw_create(name, 3), granted, waiting;
	struct child blocked;

	granted = request(sem, 2);
	blocked = child_waiting(sem, 3);
	waiting = request(sem, 2);
	request(sem, 1);

	ASSERT_EQ(0, raw_revoke(sem, raw_who(sem, 2).id));
	ASSERT_TRUE(readable(waiting));
	ASSERT_EQ(-ECANCELED, raw_collect(waiting));
	ASSERT_EQ(0, raw_revoke(sem, raw_who(sem, 1).id));
	ASSERT_STREQ("2 1", weights(sem));
	ASSERT_EQ(-ECANCELED, child_result(&blocked));
	ASSERT_EQ(0, raw_revoke(sem, raw_who(sem, 0).id));
	ASSERT_EQ(-ECANCELED, raw_collect(granted));
	ASSERT_EQ(2, count_free(sem));
}

CASE(revoking_a_hold_spares_its_process_s_request)
{
	int sem = raw_create(name, 1), polled;

	ASSERT_EQ(0, raw_down(sem, 1));
	polled = request(sem, 1);
	ASSERT_EQ(0, raw_revoke(sem, raw_who(sem, 0).id));
	ASSERT_EQ(0, raw_collect(polled));
	ASSERT_STREQ("1", weights(sem));
}

TEST_HARNESS_MAIN
