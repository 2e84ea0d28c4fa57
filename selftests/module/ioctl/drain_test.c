// SPDX-License-Identifier: GPL-2.0-only
/* Slots that are out of service, and taking slots in rotation. */
#include "labels.h"

static int create_boards(void)
{
	int sem = create_slots(name, "a,b,c", 1);

	return set_mode(sem, 0666) ?: set_owner(sem, ALICE) ?: sem;
}

static const char *take_of(int sem, const char *labels, unsigned int want_flags)
{
	return describe(raw_acquire_v2(sem, .base.permits = 1, .base.flags = KSEM_ACQUIRE_TRY,
				       .base.grant = GRANT(1), WANTS(labels), .want_flags = want_flags));
}

CASE(requests_use_the_rest_and_one_that_needs_it_holds_up_nobody)
{
	int sem = create_boards(), all;

	ASSERT_EQ(0, raw_drain(sem, LABEL("a")));
	EXPECT_EQ(2, raw_info_v2(sem).free);
	all = request(sem, 3);
	EXPECT_STREQ("b", take(sem, 1));
	EXPECT_STREQ("c", take_of(sem, "a,c", 0));
	EXPECT_STREQ(BUSY, take(sem, 1));
	ASSERT_EQ(0, raw_up(sem, 2));
	EXPECT_FALSE(readable(all));
	ASSERT_EQ(0, raw_drain(sem, LABEL("a"), .flags = KSEM_DRAIN_RESUME));
	EXPECT_STREQ("a,b,c", describe(collect_labels(all, 3)));
}

CASE(only_the_owner_drains_and_takes_it_by_name)
{
	int sem = create_boards();

	AS_USER(BOB, NO_GROUP)
		EXPECT_EQ(-EPERM, raw_drain(sem, LABEL("a")));
	AS_USER(ALICE, NO_GROUP)
		ASSERT_EQ(0, raw_drain(sem, LABEL("a"), NOTE("SD card dead")));
	AS_USER(BOB, NO_GROUP)
		EXPECT_STREQ(BUSY, take_of(sem, "a", 0));
	/* Nor does a waiter for the others stand in her way. */
	ASSERT_EQ(0, raw_down(sem, 2));
	request(sem, 1);
	AS_USER(ALICE, NO_GROUP) {
		EXPECT_STREQ(BUSY, take_of(sem, "a", KSEM_WANT_IN_SERVICE));
		EXPECT_STREQ("a", take_of(sem, "a", 0));
	}
	EXPECT_EQ(-ENXIO, raw_drain(sem, LABEL("z")));
	EXPECT_EQ(-EINVAL, raw_drain(sem, NOTE("why"), .flags = KSEM_DRAIN_RESUME));
}

CASE(it_is_listed_and_outlasts_a_new_list_that_has_it)
{
	int sem = create_boards();

	AS_USER(ALICE, NO_GROUP)
		ASSERT_EQ(0, raw_drain(sem, LABEL("b"), NOTE("SD card dead")));
	ASSERT_EQ(0, set_slots(sem, "b,d"));
	EXPECT_EQ(KSEM_SLOT_DRAINED, raw_slot(sem, 1).flags);
	EXPECT_EQ(ALICE, raw_slot(sem, 1).uid);
	EXPECT_GE(600, labs(time(NULL) - (time_t)(raw_slot(sem, 1).since_ns / SEC)));
	EXPECT_EQ(1, count_free(sem));
	ASSERT_EQ(0, set_slots(sem, "d") ?: set_slots(sem, "b,d"));
	EXPECT_EQ(2, count_free(sem));
}

CASE(a_whole_semaphore_is_drained_with_its_limit_and_holders_intact)
{
	int sem = raw_create(name, 2);
	struct child waiter;

	ASSERT_EQ(0, raw_down(sem, 1) ?: raw_drain(sem));
	EXPECT_TRUE(stat_of(sem).kind & KSEM_KIND_DRAINED);
	EXPECT_EQ(-EAGAIN, raw_try(sem, 1));
	waiter = child_waiting(sem, 1);
	ASSERT_EQ(0, raw_resize(sem, 3) ?: raw_up(sem, 1));
	EXPECT_STREQ("w1", weights(sem));
	ASSERT_EQ(0, raw_drain(sem, .flags = KSEM_DRAIN_RESUME));
	EXPECT_EQ(0, child_result(&waiter));
}

CASE(rotation_takes_the_slot_that_has_been_idle_longest)
{
	int sem = create_boards();

	ASSERT_EQ(0, raw_set_v3(sem, .base.base.set = KSEM_CONFIG_ROTATE, .rotate = 1));
	for (const char *label = "abcab"; *label; label++) {
		EXPECT_EQ(*label, *take(sem, 1));
		ASSERT_EQ(0, raw_up(sem, 1));
	}
	EXPECT_STREQ("c", take_of(sem, "a,b,c", 0));
	ASSERT_EQ(0, raw_set_v3(sem, .base.base.set = KSEM_CONFIG_ROTATE));
	EXPECT_STREQ("a", take(sem, 1));
}

TEST_HARNESS_MAIN
