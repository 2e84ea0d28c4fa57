// SPDX-License-Identifier: GPL-2.0-only
/* What a module's build can leave out. This passes on every build, and checks each against its bits. */
#include "fixture.h"

static int expected(uint64_t feature)
{
	struct ksem_ioc_features module;

	if (raw_ioctl(raw_device(), KSEM_IOC_FEATURES, &module))
		die("KSEM_IOC_FEATURES");
	return module.features & feature ? 0 : -EOPNOTSUPP;
}

static int error_of(int result)
{
	return result < 0 ? -errno : 0;
}

LIB_TEST(watching)
{
	int want = expected(KSEM_FEATURE_WATCH);

	EXPECT_EQ(want, error_of(ksem_watch(self->a, 0)));
	EXPECT_EQ(want, error_of(ksem_watch(NULL, 0)));
}

LIB_TEST(inheritance)
{
	int want = expected(KSEM_FEATURE_INHERIT);

	EXPECT_EQ(want, error_of(ksem_set(self->a, SETTINGS(
		.set = KSEM_CONFIG_INHERIT | KSEM_CONFIG_LIMIT, .inherit = 1, .limit = 3))));
	EXPECT_EQ(want ? 2U : 3U, raw_info(self->raw_a).limit);
	EXPECT_EQ(0, ksem_set(self->a, SETTINGS(.set = KSEM_CONFIG_INHERIT, .inherit = 0)));
}

LIB_TEST(jobserver)
{
	EXPECT_EQ(expected(KSEM_FEATURE_JOBSERVER), error_of(ksem_jobserver(self->a, 0, NULL)));
}

LIB_TEST(gates)
{
	int want = expected(KSEM_FEATURE_GATES);

	EXPECT_EQ(want ?: -ENOENT, error_of(ksem_gate_remove(ksem_name(self->a))));
}

/* More pairs than the library ever makes without asking to cache. */
LIB_TEST(pairs_work_with_or_without_cached_permits)
{
	errno = EDOM;
	for (int i = 0; i < 1000; i++) {
		ASSERT_EQ(0, ksem_acquire(self->a, 1 + i % 2));
		ASSERT_EQ(0, ksem_release(self->a, 1 + i % 2));
	}
	EXPECT_EQ(EDOM, errno);
	EXPECT_FAILS(EPERM, ksem_release(self->a, 1));
	EXPECT_EQ(1000U, raw_info(self->raw_a).grants);
	EXPECT_EQ(0, raw_held(self->raw_a));
}

TEST_HARNESS_MAIN
