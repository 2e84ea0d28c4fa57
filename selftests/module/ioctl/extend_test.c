// SPDX-License-Identifier: GPL-2.0-only
/* A request's own time limit, moving a hold's, and listing one's own. */
#include "fixture.h"

#define HOUR (3600 * SEC)

static int extend(int sem, uint64_t id, uint64_t max_hold_ns)
{
	return raw_ioctl(sem, KSEM_IOC_EXTEND, (&(struct ksem_ioc_extend){ id, max_hold_ns }));
}

/* Of entry number @index, rounded up. */
static int hours_left(int sem, int index)
{
	return (raw_who(sem, index).expires_ns + HOUR - SEC) / HOUR;
}

/* Reports its acquire. */
static struct child holder_for(int sem, uid_t uid, uint64_t max_hold_ns)
{
	struct child child;

	CHILD(&child) {
		become_user(uid, NO_GROUP);
		signal(SIGTERM, SIG_IGN);
		child_report(&child, raw_acquire_v3(sem, .base.base.permits = 1,
						    .max_hold_ns = max_hold_ns));
		child_pause(&child);
	}
	return child;
}

CASE(an_own_limit_runs_from_the_grant)
{
	int sem = raw_create(name, 0);
	struct child child = holder_for(sem, ALICE, 50 * MSEC);

	ASSERT_TRUE(wait_for_waiters(sem, 1));
	EXPECT_EQ(KSEM_WHO_WAITING | KSEM_WHO_MAX_HOLD, raw_who(sem, 0).flags);
	ASSERT_TRUE(WAIT_FOR(raw_who(sem, 0).age_ns > 100 * MSEC));
	EXPECT_EQ(50 * MSEC, raw_who(sem, 0).expires_ns);
	ASSERT_EQ(0, raw_resize(sem, 1));
	EXPECT_EQ(128 + SIGKILL, child_wait(&child));
	EXPECT_EQ(1ULL, raw_info_v2(sem).expiries);
}

CASE(a_refused_request_leaves_no_limit)
{
	int sem = raw_create(name, 1);

	EXPECT_EQ(-EINVAL, raw_acquire_v3(sem, .base.base.permits = 1, .grace_ns = 1));
	EXPECT_EQ(-EINVAL, raw_acquire_v3(sem, .base.base.permits = 1,
					  .max_hold_ns = KSEM_DURATION_MAX_NS + 1));
	EXPECT_EQ(-ERANGE, raw_acquire_v3(sem, .base.base.permits = 2, .max_hold_ns = 1));
	ASSERT_EQ(0, raw_down(sem, 1));
	EXPECT_EQ(0, close(raw_request_v3(sem, .base.base.permits = 1, .max_hold_ns = 1)));
	EXPECT_EQ(0U, raw_who(sem, 0).flags);
}

CASE(the_semaphores_limit_binds_all_but_its_owner)
{
	int sem = raw_create(name, 2);
	struct child brief, greedy;
	uint64_t id;

	ASSERT_EQ(0, set_options(sem, KSEM_CONFIG_MAX_HOLD | KSEM_CONFIG_OWNER,
				 .max_hold_ns = 3 * HOUR, .base.owner = BOB));
	brief = holder_for(sem, ALICE, HOUR);
	ASSERT_EQ(0, child_result(&brief));
	greedy = holder_for(sem, ALICE, 9 * HOUR);
	ASSERT_EQ(0, child_result(&greedy));
	EXPECT_EQ(1, hours_left(sem, 0));
	EXPECT_EQ(3, hours_left(sem, 1));
	id = raw_who(sem, 0).id;

	AS_USER(ALICE, NO_GROUP) {
		ASSERT_EQ(0, extend(sem, id, 3 * HOUR));
		ASSERT_EQ(-ERANGE, extend(sem, id, 4 * HOUR));
	}
	EXPECT_EQ(3, hours_left(sem, 0));
	AS_USER(BOB + 1, NO_GROUP)
		ASSERT_EQ(-EPERM, extend(sem, id, 4 * HOUR));
	AS_USER(BOB, NO_GROUP) {
		ASSERT_EQ(0, extend(sem, id, 8 * HOUR));
		ASSERT_EQ(-EPERM, extend(sem, id, HOUR));
	}
	EXPECT_EQ(8, hours_left(sem, 0));
	AS_USER(ALICE, NO_GROUP)
		ASSERT_EQ(0, extend(sem, id, 6 * HOUR));
	EXPECT_EQ(6, hours_left(sem, 0));
}

CASE(a_hold_gets_a_limit_and_none_moves_once_it_has_come)
{
	int sem = raw_create(name, 1);
	struct child child = holder_for(sem, ALICE, 0);
	uint64_t id;

	ASSERT_EQ(0, child_result(&child));
	id = raw_who(sem, 0).id;
	EXPECT_EQ(-EINVAL, extend(sem, id, 0));
	EXPECT_EQ(-ENOENT, extend(sem, id + 1, HOUR));
	ASSERT_EQ(0, set_owner(sem, BOB));
	AS_USER(BOB, NO_GROUP)
		ASSERT_EQ(-EPERM, extend(sem, id, HOUR));
	ASSERT_EQ(0, extend(sem, id, 1));
	ASSERT_TRUE(WAIT_FOR(raw_info_v2(sem).expiries == 1));
	EXPECT_EQ(-ETIME, extend(sem, id, HOUR));
}

CASE(added_permits_bring_their_limit_but_put_none_off)
{
	int sem = raw_create(name, 4);

	ASSERT_EQ(0, raw_acquire_v3(sem, .base.base.permits = 1, .max_hold_ns = 9 * HOUR));
	ASSERT_EQ(0, set_options(sem, KSEM_CONFIG_MAX_HOLD, .max_hold_ns = 3 * HOUR));
	EXPECT_EQ(9, hours_left(sem, 0));
	ASSERT_EQ(0, raw_down(sem, 1));
	EXPECT_EQ(3, hours_left(sem, 0));
	ASSERT_EQ(0, raw_acquire_v3(sem, .base.base.permits = 1, .max_hold_ns = HOUR));
	EXPECT_EQ(1, hours_left(sem, 0));
	ASSERT_EQ(0, raw_down(sem, 1));
	EXPECT_EQ(1, hours_left(sem, 0));
}

CASE(an_own_grace_does_not_outlast_the_limit_of_added_permits)
{
	int sem = raw_create(name, 2);
	struct child child;

	CHILD(&child) {
		signal(SIGTERM, SIG_IGN);
		child_report(&child, raw_acquire_v3(sem, .base.base.permits = 1, .max_hold_ns = 1,
						    .grace_ns = 9 * HOUR));
		child_pause(&child);
		raw_down(sem, 1);
		child_pause(&child);
	}
	ASSERT_EQ(0, child_result(&child));
	ASSERT_TRUE(WAIT_FOR(raw_info_v2(sem).expiries == 1));
	ASSERT_EQ(0, set_options(sem, KSEM_CONFIG_MAX_HOLD | KSEM_CONFIG_GRACE,
				 .max_hold_ns = MSEC, .grace_ns = MSEC));
	child_resume(&child);
	ASSERT_TRUE(WAIT_FOR(!raw_held(sem)));
	EXPECT_EQ(128 + SIGKILL, child_wait(&child));
}

static int count_entries(int sem, uint32_t only)
{
	static char buffer[4096];
	struct ksem_ioc_query_v2 query = {
		.base = { .buffer = (uintptr_t)buffer, .size = sizeof(buffer) },
		.only = only,
	};

	return raw_ioctl(sem, KSEM_IOC_WHO_V2, &query);
}

CASE(write_permission_lists_only_ones_own)
{
	int sem = raw_create(name, 1);

	ASSERT_EQ(0, set_mode(sem, 0622));
	child_holding(sem, 1);
	holder_for(sem, ALICE, 0);
	ASSERT_TRUE(wait_for_waiters(sem, 1));
	AS_USER(ALICE, NO_GROUP) {
		int own = raw_open_with(name, KSEM_OPEN_USE, NULL);

		ASSERT_EQ(-EACCES, count_entries(own, 0));
		ASSERT_EQ(1, count_entries(own, KSEM_ONLY_OWN));
		ASSERT_EQ(0, count_entries(own, KSEM_ONLY_OWN | KSEM_ONLY_HOLDERS));
		ASSERT_EQ(-EACCES, count_entries(raw_open_with(name, 0, NULL), KSEM_ONLY_OWN));
	}
}

TEST_HARNESS_MAIN
