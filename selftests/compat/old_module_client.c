// SPDX-License-Identifier: GPL-2.0-only
/* Today's shared library on the module of 1.0.0: what that can do works, and the rest says so. */
#include "../library/fixture.h"

LIB_TEST(the_module_is_the_old_one)
{
	struct ksem_features *features = ksem_get_features();

	ASSERT_NE(NULL, features);
	EXPECT_EQ(0U, features->features & KSEM_FEATURE_V2);
	ksem_free(features);
}

/* Enough of them for the library to ask for a cache several times. */
LIB_TEST(pairs_reach_the_module)
{
	errno = EDOM;
	for (int i = 0; i < 100; i++) {
		ASSERT_EQ(0, ksem_acquire(self->a, 2));
		ASSERT_EQ(0, ksem_release(self->a, 2));
	}
	EXPECT_EQ(EDOM, errno);
	EXPECT_FAILS(EPERM, ksem_release(self->a, 1));
	EXPECT_EQ(100U, raw_info(self->raw_a).grants);
	EXPECT_EQ(0, raw_held(self->raw_a));
}

LIB_TEST(added_fields_have_their_defaults)
{
	struct ksem_entry **entries;
	struct ksem_info *info;

	ASSERT_EQ(0, ksem_acquire(self->a, 1));
	ASSERT_LE(0, ksem_request(self->a, 2, NULL));
	info = ksem_get_info(self->a);
	ASSERT_NE(NULL, info);
	EXPECT_EQ(1U, info->free);
	EXPECT_EQ(KSEM_ORDER_FIFO, info->order);
	EXPECT_EQ(KSEM_UNLIMITED, info->per_user);
	EXPECT_EQ(0, info->stat->rank);
	ksem_free(info);

	entries = ksem_holders(self->a);
	ASSERT_NE(NULL, entries);
	ASSERT_NE(NULL, entries[0]);
	EXPECT_STREQ("", entries[0]->wants);
	EXPECT_EQ(NULL, entries[1]);
	ksem_free(entries);
}

LIB_TEST(added_calls_are_not_supported)
{
	EXPECT_FAILS(EOPNOTSUPP, ksem_set(self->a, SETTINGS(.set = KSEM_CONFIG_ORDER,
							    .order = KSEM_ORDER_FAIR)));
	EXPECT_FAILS(EOPNOTSUPP, ksem_acquire_with(self->a, 1, OPTIONS(.flags = KSEM_PRIORITY,
								       .priority = 1), NULL, 0));
	EXPECT_FAILS(EOPNOTSUPP, ksem_set_priority(self->a, 1, 1));
	EXPECT_FAILS(EOPNOTSUPP, ksem_keep(self->a, 0));
	EXPECT_FAILS(EOPNOTSUPP, ksem_watch(self->a, 0));
	EXPECT_EQ(0, raw_held(self->raw_a));
}

TEST_HARNESS_MAIN
