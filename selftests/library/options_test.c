// SPDX-License-Identifier: GPL-2.0-only
/* The settings and request options of the longer structures: each field arrives, both ways. */
#include <sys/mman.h>

#include "fixture.h"
#include "parameter.h"

#define WANTS(...) OPTIONS(.flags = KSEM_TRY | KSEM_WANTS, __VA_ARGS__)
#define PRIORITY(value) OPTIONS(.flags = KSEM_PRIORITY, .priority = (value))

/* No two values are the same, and the durations need more than 32 bits. */
static struct ksem_config everything = {
	.set = KSEM_CONFIG_LIMIT | KSEM_CONFIG_ORDER | KSEM_CONFIG_PER_USER | KSEM_CONFIG_RANK |
	       KSEM_CONFIG_INHERIT | KSEM_CONFIG_MAX_HOLD | KSEM_CONFIG_GRACE | KSEM_CONFIG_RATE |
	       KSEM_CONFIG_BURST,
	.limit = 9, .order = KSEM_ORDER_ANY, .per_user = 3, .rank = -4,
	.max_hold_ns = 5000 * SEC, .grace_ns = 60 * SEC, .rate_period_ns = 70 * SEC, .rate = 8,
	.burst = 6,
};

static __attribute__((constructor)) void choose_inherit(void)
{
	everything.inherit = can_inherit();
}

LIB_TEST(each_setting_reaches_the_module_and_comes_back)
{
	struct ksem *sem = temporary("c", &everything);
	struct ksem_rec_info_v2 raw = raw_info_v2(raw_open(ksem_name(sem)));
	struct ksem_info *info = ksem_get_info(sem);
	struct ksem_stat *stat = ksem_get_stat(sem);

#define EXPECT_SETTING(field) do {			\
	EXPECT_EQ(everything.field, raw.field);		\
	EXPECT_EQ(everything.field, info->field);	\
} while (0)
	ASSERT_NE(NULL, info);
	ASSERT_NE(NULL, stat);
	EXPECT_SETTING(order);
	EXPECT_SETTING(per_user);
	EXPECT_SETTING(inherit);
	EXPECT_SETTING(max_hold_ns);
	EXPECT_SETTING(grace_ns);
	EXPECT_SETTING(rate_period_ns);
	EXPECT_SETTING(rate);
	EXPECT_SETTING(burst);
	EXPECT_EQ(-4, raw.rank);
	EXPECT_EQ(-4, info->stat->rank);
	EXPECT_EQ(-4, stat->rank);
	EXPECT_TRUE(stat->kind & KSEM_KIND_MAX_HOLD);
	ksem_free(info);
	ksem_free(stat);
}

LIB_TEST(a_change_reads_only_the_settings_that_it_names)
{
	struct ksem_config config = everything;
	struct ksem_rec_info_v2 raw;

	config.set = KSEM_CONFIG_PER_USER;
	ASSERT_EQ(0, ksem_set(self->a, &config));
	config.set = KSEM_CONFIG_RANK | KSEM_CONFIG_ORDER;
	EXPECT_FAILS(EINVAL, ksem_set(self->a, &config));
	config.set = 2 * KSEM_CONFIG_DATA;
	EXPECT_FAILS(EINVAL, ksem_set(self->a, &config));
	raw = raw_info_v2(self->raw_a);
	EXPECT_EQ(3U, raw.per_user);
	EXPECT_EQ(0U, raw.order | raw.inherit | raw.rate | raw.max_hold_ns);
}

/* A copy of @size bytes, after which nothing can be read. */
static void *before_a_hole(const void *data, size_t size)
{
	size_t page = getpagesize();
	char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
			   0);

	if (pages == MAP_FAILED || mprotect(pages + page, page, PROT_NONE))
		die("before_a_hole");
	return memcpy(pages + page - size, data, size);
}

LIB_TEST(the_shorter_structures_of_old_programs_are_not_overrun)
{
	struct ksem_config *config = before_a_hole(LIMIT(4), offsetof(struct ksem_config, order));
	struct ksem_options *options = before_a_hole(OPTIONS(.note = "old"),
						     offsetof(struct ksem_options, priority));
	struct ksem_claim claims[] = {
		{ .sem = self->a, .permits = 1 },
		{ .sem = temporary("c", config), .permits = 4 },
	};

	EXPECT_EQ(0, ksem_set(self->a, config));
	EXPECT_EQ(0, ksem_acquire_with(self->a, 1, options, NULL, 0));
	EXPECT_EQ(0, ksem_acquire_many(claims, 2, options, NULL));
	EXPECT_LE(0, ksem_request(self->a, 2, options));
	EXPECT_EQ(1, ksem_release_with(self->a, 1, NULL, options));
	EXPECT_EQ(3, raw_held(self->raw_a));
}

LIB_TEST(a_priority_counts_only_with_its_flag)
{
	int unflagged, high;
	struct child child;

	ASSERT_EQ(0, ksem_acquire(self->a, 2));
	CHILD(&child)
		ksem_acquire_with(self->a, 1, PRIORITY(-7), NULL, 0);
	ASSERT_TRUE(wait_for_waiters(self->raw_a, 1));
	unflagged = ksem_request(self->a, 1, OPTIONS(.priority = 9, .wants = "x"));
	high = ksem_request(self->a, 1, PRIORITY(5));
	EXPECT_EQ(5, raw_who(self->raw_a, 1).priority);
	EXPECT_EQ(0, raw_who(self->raw_a, 2).priority);
	EXPECT_EQ(-7, raw_who(self->raw_a, 3).priority);

	ASSERT_EQ(0, ksem_release(self->a, 1));
	EXPECT_EQ(0, ksem_collect(high, NULL, 0));
	EXPECT_FAILS(EAGAIN, ksem_collect(unflagged, NULL, 0));
	EXPECT_FAILS(EINVAL, ksem_request(self->a, 1, PRIORITY(KSEM_PRIORITY_MAX + 1)));
	EXPECT_TRUE(child_kill(&child));
}

LIB_TEST(set_priority_moves_a_waiter)
{
	uint64_t id;
	int second;

	ASSERT_EQ(0, ksem_acquire(self->a, 2));
	ASSERT_LE(0, ksem_request(self->a, 1, NULL));
	second = ksem_request(self->a, 1, NULL);
	id = raw_who(self->raw_a, 2).id;
	EXPECT_FAILS(EINVAL, ksem_set_priority(self->a, id, -KSEM_PRIORITY_MAX - 1));
	EXPECT_FAILS(ENOENT, ksem_set_priority(self->a, id + (1ULL << 32), 1));
	EXPECT_EQ(0, ksem_set_priority(self->a, id, 1));
	ASSERT_EQ(0, ksem_release(self->a, 1));
	EXPECT_EQ(0, ksem_collect(second, NULL, 0));
	EXPECT_FAILS(ENOENT, ksem_set_priority(self->a, id, 1));
}

LIB_TEST(a_user_may_lower_a_priority_but_not_raise_it)
{
	uint64_t id;

	ASSERT_EQ(0, raw_resize(self->raw_a, 0));
	become_user(ALICE, NO_GROUP);
	EXPECT_FAILS(EPERM, ksem_request(self->a, 1, PRIORITY(1)));
	ASSERT_LE(0, ksem_request(self->a, 1, NULL));
	id = raw_who(self->raw_a, 0).id;
	EXPECT_FAILS(EPERM, ksem_set_priority(self->a, id, 1));
	EXPECT_EQ(0, ksem_set_priority(self->a, id, -1));
	EXPECT_EQ(-1, raw_who(self->raw_a, 0).priority);
}

static struct ksem *two_on_each_of(const char *labels)
{
	return temporary("c", SETTINGS(.set = KSEM_CONFIG_SLOTS | KSEM_CONFIG_PER_SLOT,
				       .slots = labels, .per_slot = 2));
}

LIB_TEST(a_request_chooses_its_labels)
{
	const struct ksem_options distinct = { KSEM_TRY | KSEM_WANTS | KSEM_DISTINCT, .wants = "w,z" };
	struct ksem *sem = two_on_each_of("w,x,y,z");
	struct ksem_slot slots[2];

	ASSERT_EQ(1, ksem_acquire_with(sem, 2, WANTS(.wants = "z"), slots, 2));
	EXPECT_STREQ("z", slots[0].label);
	EXPECT_EQ(2U, slots[0].permits);
	EXPECT_FAILS(EAGAIN, ksem_acquire_with(sem, 2, &distinct, slots, 2));
	ASSERT_EQ(2, ksem_acquire_with(sem, 2, WANTS(.with = "y"), slots, 2));
	EXPECT_STREQ("w", slots[0].label);
	EXPECT_STREQ("y", slots[1].label);

	/* One structure serves both calls. */
	EXPECT_EQ(1, ksem_release_with(sem, 1, "z", &distinct));
	ASSERT_EQ(2, ksem_acquire_with(sem, 2, &distinct, slots, 2));
	EXPECT_STREQ("z", slots[1].label);
}

LIB_TEST(a_bad_choice_takes_nothing)
{
	size_t size = 2 * KSEM_SLOTS_MAX * KSEM_LABEL_SIZE;
	char *endless = memset(calloc(size + 1, 1), 'x', size);

	ASSERT_EQ(0, ksem_set(self->a, SLOTS("x,y")));
	EXPECT_FAILS(EINVAL, ksem_acquire_with(self->a, 1, WANTS(.wants = ""), NULL, 0));
	EXPECT_FAILS(EINVAL, ksem_acquire_with(self->a, 1, WANTS(.with = ""), NULL, 0));
	EXPECT_FAILS(E2BIG, ksem_acquire_with(self->a, 1, WANTS(.wants = endless), NULL, 0));
	EXPECT_FAILS(EINVAL, ksem_acquire_with(self->a, 1, WANTS(.with = endless), NULL, 0));
	EXPECT_FAILS(ENXIO, ksem_acquire_with(self->a, 1, WANTS(.wants = "q"), NULL, 0));
	EXPECT_FAILS(ERANGE, ksem_acquire_with(self->a, 2, WANTS(.wants = "x"), NULL, 0));
	EXPECT_FAILS(EINVAL, ksem_request(self->a, 1, OPTIONS(.flags = 2 * KSEM_MAX_HOLD)));
	EXPECT_EQ(0U, raw_info(self->raw_a).grants);
	free(endless);
}

LIB_TEST(who_has_the_choices_and_holders_leaves_out_the_waiters)
{
	const struct ksem_options options = {
		.flags = KSEM_PRIORITY | KSEM_WANTS | KSEM_DISTINCT,
		.priority = -3, .wants = "y,x", .with = "y",
	};
	struct ksem *sem = two_on_each_of("x,y");
	struct ksem_entry **entries;

	ASSERT_EQ(0, ksem_set(sem, SETTINGS(.set = KSEM_CONFIG_MAX_HOLD,
					    .max_hold_ns = 5000 * SEC)));
	ASSERT_EQ(0, ksem_acquire(sem, 3));
	ASSERT_LE(0, ksem_request(sem, 2, &options));

	entries = ksem_who(sem);
	ASSERT_NE(NULL, entries);
	EXPECT_STREQ("2,1", entries[0]->slot_permits);
	EXPECT_STREQ("", entries[0]->wants);
	EXPECT_EQ(KSEM_WHO_MAX_HOLD, entries[0]->flags);
	EXPECT_GE(5000 * SEC, entries[0]->expires_ns);
	EXPECT_LT((5000 - TEST_SECONDS) * SEC, entries[0]->expires_ns);
	EXPECT_STREQ("x,y", entries[1]->wants);
	EXPECT_STREQ("y", entries[1]->with);
	EXPECT_EQ(-3, entries[1]->priority);
	EXPECT_TRUE(entries[1]->flags & KSEM_WHO_DISTINCT);
	ksem_free(entries);

	entries = ksem_holders(sem);
	ASSERT_NE(NULL, entries);
	EXPECT_EQ(3U, entries[0]->permits);
	EXPECT_EQ(NULL, entries[1]);
	ksem_free(entries);
}

LIB_TEST(a_dropped_label_takes_nothing_from_the_free_permits)
{
	struct ksem_info *info;

	ASSERT_EQ(0, ksem_set(self->a, SLOTS("x,y")));
	ASSERT_EQ(0, ksem_acquire(self->a, 1));
	ASSERT_EQ(0, ksem_set(self->a, SLOTS("y")));
	info = ksem_get_info(self->a);
	ASSERT_NE(NULL, info);
	EXPECT_EQ(1U, info->held);
	EXPECT_EQ(1U, info->free);
	ksem_free(info);
}

LIB_TEST(info_counts_expiries_and_waits)
{
	struct ksem_rec_info_v2 raw;
	struct ksem_info *info;
	struct child child;
	uint64_t waits = 0;

	ASSERT_EQ(0, ksem_set(self->a, SETTINGS(.set = KSEM_CONFIG_LIMIT | KSEM_CONFIG_MAX_HOLD,
						.limit = 0, .max_hold_ns = MSEC)));
	child = child_waiting(self->raw_a, 1);
	ASSERT_EQ(0, raw_resize(self->raw_a, 1));
	ASSERT_EQ(128 + SIGTERM, child_wait(&child));

	raw = raw_info_v2(self->raw_a);
	info = ksem_get_info(self->a);
	ASSERT_NE(NULL, info);
	EXPECT_EQ(1U, info->expiries);
	for (int i = 0; i < KSEM_WAIT_BUCKETS; i++) {
		EXPECT_EQ(raw.waits[i], info->waits[i]);
		waits += info->waits[i];
	}
	EXPECT_EQ(1U, waits);
	ksem_free(info);
}

TEST_HARNESS_MAIN
