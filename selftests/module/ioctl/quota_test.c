// SPDX-License-Identifier: GPL-2.0-only
/* Each owner's quotas, at the values that the module runs with. */
#include "fixture.h"

#define PARAMETERS "/sys/module/ksem/parameters/"

static struct ksem_ioc_features features(void)
{
	struct ksem_ioc_features answer;

	memset(&answer, 0xff, sizeof(answer));
	if (ioctl(raw_device(), KSEM_IOC_FEATURES, &answer))
		die("KSEM_IOC_FEATURES");
	return answer;
}

static const char *numbered(int number)
{
	static char text[2 * KSEM_NAME_SIZE];

	sprintf(text, "%s.%d", name, number);
	return text;
}

CASE(features_report_the_limits_and_the_parameters)
{
	struct ksem_ioc_features answer = features();

	EXPECT_EQ(2 * KSEM_FEATURE_ADOPT - 1 - (can_inherit() ? 0 : KSEM_FEATURE_INHERIT) +
		  KSEM_FEATURE_JOBSERVER, answer.features);
	EXPECT_EQ(KSEM_LIMIT_MAX, answer.limit_max);
	EXPECT_EQ(KSEM_SLOTS_MAX, answer.slots_max);
	EXPECT_EQ(read_number(PARAMETERS "user_semaphores"), answer.user_semaphores);
	EXPECT_EQ(read_number(PARAMETERS "user_label_bytes"), answer.user_label_bytes);
	EXPECT_EQ(0, answer.reserved[0] | answer.reserved[1] | answer.reserved[2]);
}

CASE(semaphores)
{
	int quota = features().user_semaphores, gift;

	AS_USER(ALICE, NO_GROUP) {
		int temporary = raw_create_with(other, KSEM_OPEN_TEMPORARY, LIMIT(1));

		for (int i = 1; i < quota; i++)
			ASSERT_EQ(0, close(raw_create(numbered(i), 1)));
		ASSERT_EQ(-EDQUOT, raw_create(name, 1));
		ASSERT_EQ(-EDQUOT, raw_create_with(name, KSEM_OPEN_TEMPORARY, LIMIT(1)));
		ASSERT_FALSE(exists(name));
		ASSERT_LE(0, raw_open_with(numbered(1), KSEM_OPEN_CREATE, LIMIT(1)));

		close(temporary);
		ASSERT_LE(0, raw_create(name, 1));
		ASSERT_EQ(-EDQUOT, raw_create(other, 1));
		ASSERT_EQ(0, raw_destroy(numbered(2)));
		ASSERT_LE(0, raw_create(numbered(2), 1));
	}
	AS_USER(BOB, NO_GROUP) {
		ASSERT_LE(0, raw_create(other, 1));
	}

	/* The charge follows the owner, and an administrator may overdraw it. */
	gift = raw_open(other);
	ASSERT_EQ(0, set_owner(gift, ALICE));
	ASSERT_EQ(0, raw_destroy(name));
	AS_USER(ALICE, NO_GROUP) {
		ASSERT_EQ(-EDQUOT, raw_create(name, 1));
	}
	ASSERT_EQ(0, set_owner(gift, BOB));
	AS_USER(ALICE, NO_GROUP) {
		ASSERT_LE(0, raw_create(name, 1));
	}
}

/* Use up exactly @bytes of the caller's quota, which must be a multiple of 4. */
static void spend_label_bytes(struct __test_metadata *_metadata, int bytes)
{
	for (int i = 0; bytes; i++) {
		int each = bytes < KSEM_LABEL_SIZE ? 4 : KSEM_LABEL_SIZE;
		int count = bytes / each < KSEM_SLOTS_MAX ? bytes / each : KSEM_SLOTS_MAX;

		ASSERT_EQ(0, close(create_slots(numbered(i), many_labels(count, each - 1), 1)));
		bytes -= count * each;
	}
}

CASE(label_bytes)
{
	int quota = features().user_label_bytes;

	AS_USER(ALICE, NO_GROUP) {
		int sem;

		spend_label_bytes(_metadata, quota - 8);
		ASSERT_EQ(-EDQUOT, create_slots(name, "abc,defg", 1));
		ASSERT_FALSE(exists(name));
		sem = create_slots(name, "abc,def", 1);
		ASSERT_LE(0, sem);
		ASSERT_EQ(-EDQUOT, set_slots(sem, "abc,def,g"));
		ASSERT_EQ(2, raw_info(sem).limit);

		/* A new list is charged in place of the old one. */
		ASSERT_EQ(0, set_slots(sem, "a,b,c,d"));
		ASSERT_EQ(-EDQUOT, create_slots(other, "x", 1));
		ASSERT_EQ(0, set_slots(sem, "a,b,c"));
		ASSERT_EQ(0, close(create_slots(other, "x", 1)));
		ASSERT_EQ(0, raw_destroy(other));
		ASSERT_EQ(0, set_slots(sem, "a,b,c,d"));
	}
	AS_USER(BOB, NO_GROUP) {
		ASSERT_LE(0, create_slots(other, "x", 1));
	}
	ASSERT_EQ(0, set_slots(raw_open(name), "a,b,c,d,e"));
}

CASE(removed_semaphore_is_charged_until_its_last_hold_ends)
{
	int quota = features().user_semaphores, sem;

	become_user(ALICE, NO_GROUP);
	for (int i = 1; i < quota; i++)
		ASSERT_EQ(0, close(raw_create(numbered(i), 1)));
	sem = raw_create(name, 1);
	ASSERT_EQ(0, raw_down(sem, 1));
	ASSERT_EQ(0, raw_remove(sem, KSEM_REMOVE_FORCE));
	ASSERT_EQ(-EDQUOT, raw_create(name, 1));
	ASSERT_EQ(0, raw_up(sem, 1));
	ASSERT_LE(0, raw_create(name, 1));
}

CASE(removed_semaphore_is_charged_for_the_labels_still_held)
{
	int quota = features().user_label_bytes, sem;

	become_user(ALICE, NO_GROUP);
	spend_label_bytes(_metadata, quota - 8);
	sem = create_slots(name, "abc,def", 1);
	ASSERT_EQ(0, raw_down(sem, 1));
	ASSERT_EQ(0, raw_remove(sem, KSEM_REMOVE_FORCE));
	ASSERT_EQ(-EDQUOT, create_slots(name, "abcd", 1));
	ASSERT_EQ(0, raw_up(sem, 1));
	ASSERT_LE(0, create_slots(name, "abc,def", 1));
}

TEST_HARNESS_MAIN
