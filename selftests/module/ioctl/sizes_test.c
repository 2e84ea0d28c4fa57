// SPDX-License-Identifier: GPL-2.0-only
/* Slots that have sizes, and requests for parts of them. */
#include "labels.h"

#define G (1ULL << 30)
#define SIZES(...) .sizes = (uintptr_t)(uint64_t[]){ __VA_ARGS__ }, \
	.nr_sizes = sizeof((uint64_t[]){ __VA_ARGS__ }) / sizeof(uint64_t)
#define set_sizes(sem, ...) raw_set_v3(sem, .base.base.set = KSEM_CONFIG_SIZES, SIZES(__VA_ARGS__))

static int create_cards(void)
{
	int sem = create_slots(name, "a,b,c,d", 1);

	return set_mode(sem, 0666) ?: set_sizes(sem, 80 * G, 80 * G, 24 * G, 24 * G) ?: sem;
}

static const char *take_part(int sem, unsigned int permits, uint64_t need)
{
	return describe(raw_acquire_v3(sem, .base.base.permits = permits, .need = need,
				       .base.base.flags = KSEM_ACQUIRE_TRY,
				       .base.base.grant = GRANT(permits)));
}

static int request_part(int sem, unsigned int permits, uint64_t need)
{
	return raw_request_v3(sem, .base.base.permits = permits, .need = need);
}

static int give_part(int sem, const char *label, uint64_t need)
{
	struct ksem_ioc_release_v2 arg = { { .permits = 1, LABEL(label) }, need };

	return raw_ioctl(sem, KSEM_IOC_RELEASE_V2, &arg);
}

CASE(a_part_takes_the_tightest_fit_and_a_plain_request_the_smallest_whole_slot)
{
	int sem = create_cards();

	EXPECT_STREQ("c", take_part(sem, 1, 20 * G));
	EXPECT_STREQ("c", take_part(sem, 1, 4 * G));
	EXPECT_STREQ("a", take_part(sem, 1, 30 * G));
	EXPECT_STREQ("a", take_part(sem, 1, 25 * G));
	EXPECT_STREQ("d", take(sem, 1));
	EXPECT_STREQ(BUSY, take(sem, 2));
	EXPECT_STREQ("a,b", take_part(sem, 2, 25 * G));
	EXPECT_STREQ(BUSY, take_part(sem, 1, 56 * G));
	EXPECT_STREQ(BUSY, take(sem, 1));
	EXPECT_EQ(80 * G, raw_slot(sem, 1).used);
	EXPECT_EQ(25 * G, raw_slot(sem, 2).used);
	EXPECT_EQ(24 * G, raw_slot(sem, 4).used);
	EXPECT_EQ(1, raw_info_v2(sem).free);
	EXPECT_EQ(7, raw_release(sem, .flags = KSEM_RELEASE_ALL));
	EXPECT_EQ(4, count_free(sem));
}

CASE(what_no_slots_could_meet_fails_at_once_or_when_they_shrink)
{
	int sem = create_cards(), waiter;

	EXPECT_EQ(-ERANGE, request_part(sem, 1, 80 * G + 1));
	EXPECT_EQ(-ERANGE, request_part(sem, 1, UINT64_MAX));
	EXPECT_EQ(-ERANGE, request_part(sem, 3, 40 * G));
	EXPECT_EQ(-ENXIO, request_part(create_slots(other, "a", 1), 1, 1));
	ASSERT_EQ(0, raw_down(sem, 4));
	waiter = request_part(sem, 1, 80 * G);
	ASSERT_EQ(0, set_sizes(sem, 40 * G));
	EXPECT_EQ(-ERANGE, raw_collect(waiter));
}

CASE(a_large_request_reserves_one_slot_and_small_ones_have_the_rest)
{
	int sem = create_cards(), large;

	ASSERT_STREQ("a,b", take_part(sem, 2, 30 * G));
	ASSERT_STREQ("a", take_part(sem, 1, 30 * G));
	large = request_part(sem, 1, 70 * G);
	EXPECT_STREQ("a", take_part(sem, 1, 20 * G));
	EXPECT_STREQ("c,d", take_part(sem, 2, 20 * G));
	EXPECT_STREQ(BUSY, take_part(sem, 1, 20 * G));
	ASSERT_EQ(1, give(sem, 1, "b"));
	EXPECT_STREQ("b", describe(collect_labels(large, 1)));
}

CASE(a_release_names_its_part_or_returns_the_smallest)
{
	int sem = create_cards();

	ASSERT_STREQ("c", take_part(sem, 1, 10 * G));
	ASSERT_STREQ("c", take_part(sem, 1, 2 * G));
	ASSERT_STREQ("c", take_part(sem, 1, 5 * G));
	EXPECT_EQ(-EPERM, give_part(sem, "c", 3 * G));
	EXPECT_EQ(1, give_part(sem, "c", 5 * G));
	EXPECT_EQ(12 * G, raw_slot(sem, 3).used);
	EXPECT_EQ(1, give(sem, 1, "c"));
	EXPECT_EQ(10 * G, raw_slot(sem, 3).used);
}

CASE(the_cap_counts_a_part_as_its_fraction_of_the_slot_that_it_gets)
{
	int sem = create_cards();

	ASSERT_EQ(0, set_per_user(sem, 1));
	ASSERT_STREQ("c", take_part(sem, 1, 12 * G));
	/* Half of the allowance is left: too little for most of a small card, enough for a large. */
	EXPECT_STREQ("a", take_part(sem, 1, 20 * G));
	EXPECT_STREQ("a", take_part(sem, 1, 20 * G));
	EXPECT_STREQ(BUSY, take_part(sem, 1, G));
	request_part(sem, 1, G);
	AS_USER(ALICE, NO_GROUP)
		EXPECT_STREQ("c", take_part(sem, 1, G));
	EXPECT_EQ(-ERANGE, request_part(sem, 2, 60 * G));
}

CASE(the_fair_order_puts_two_small_parts_before_one_whole_slot)
{
	int sem = create_cards();
	struct child alice;

	ASSERT_EQ(0, set_order(sem, KSEM_ORDER_FAIR));
	ASSERT_STREQ("c", take(sem, 1));
	CHILD(&alice) {
		become_user(ALICE, NO_GROUP);
		child_report(&alice, !strcmp("a,b", take_part(sem, 2, 25 * G)));
		child_pause(&alice);
		child_report(&alice, request_part(sem, 1, 80 * G));
		child_pause(&alice);
	}
	ASSERT_EQ(1, child_result(&alice));
	request_part(sem, 1, 80 * G);
	ASSERT_LE(0, child_release(&alice));
	EXPECT_EQ(ALICE, raw_who(sem, 2).uid);
}

CASE(a_slot_has_a_bound_on_its_parts)
{
	int sem = create_slots(name, "a", 1), parts = 0;

	ASSERT_EQ(0, set_sizes(sem, KSEM_SIZE_MAX));
	while (parts <= KSEM_PARTS_MAX && *take_part(sem, 1, 1 + parts) == 'a')
		parts++;
	EXPECT_EQ(KSEM_PARTS_MAX, parts);
	EXPECT_EQ(KSEM_PARTS_MAX, raw_release(sem, .flags = KSEM_RELEASE_ALL, LABEL("a")));
}

CASE(slots_keep_their_sizes_and_bad_sizes_change_nothing)
{
	int sem = create_cards();

	EXPECT_EQ(-EINVAL, set_sizes(sem, G, G));
	EXPECT_EQ(-EINVAL, set_sizes(sem, 0));
	EXPECT_EQ(-EINVAL, set_sizes(sem, KSEM_SIZE_MAX + 1));
	EXPECT_EQ(-EINVAL, set_per_slot(sem, 2));
	EXPECT_EQ(-EINVAL, set_slots(sem, "a,e"));
	EXPECT_EQ(-EINVAL, set_sizes(raw_create(other, 1), G));
	ASSERT_EQ(0, set_slots(sem, "d,c"));
	ASSERT_EQ(0, set_slots(sem, "d,e"));
	EXPECT_EQ(24 * G, raw_slot(sem, 2).capacity);
	ASSERT_EQ(0, raw_set_v3(sem, .base.base.set = KSEM_CONFIG_SIZES));
	EXPECT_FALSE(stat_of(sem).kind & KSEM_KIND_SIZED);
}

CASE(events_tell_what_is_used_of_the_slot)
{
	int sem = create_cards(), watcher = raw_watch(sem, 0, 0), i = 0;
	static const uint64_t used[] = { 10 * G, 14 * G, 4 * G };
	const struct ksem_rec_event *event;
	struct records events;

	take_part(sem, 1, 10 * G);
	take_part(sem, 1, 4 * G);
	give_part(sem, "c", 10 * G);
	events = raw_events(watcher);
	ASSERT_EQ(3, events.count);
	for_each_record(event, events) {
		const struct ksem_rec_part *part = (const void *)record_text(event, parts);

		EXPECT_EQ(i == 1 ? 4 * G : 10 * G, part->amount);
		EXPECT_EQ(24 * G, part->capacity);
		EXPECT_EQ(used[i++], part->used);
	}
}

CASE(without_sizes_a_request_waits_for_as_many_slots_as_it_could_have)
{
	int sem = create_slots(name, "a,b", 2), pair;

	for (int i = 0; i < 2; i++)
		ASSERT_LE(0, raw_acquire_v2(sem, .base.permits = 1, WANTS("a")));
	pair = request(sem, 2);
	EXPECT_FALSE(readable(pair));
	ASSERT_EQ(1, give(sem, 1, "a"));
	EXPECT_STREQ("a,b", describe(collect_labels(pair, 2)));
}

TEST_HARNESS_MAIN
