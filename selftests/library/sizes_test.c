// SPDX-License-Identifier: GPL-2.0-only
/* Sizes, needs, drains, and a choice of slots for each claim. */
#include "fixture.h"

#define G (1ULL << 30)
#define CARDS SETTINGS(.set = KSEM_CONFIG_SLOTS | KSEM_CONFIG_SIZES, .slots = "0,1,2,3", \
		       .sizes = "80G,80gb,24 GiB,25769803776")
#define NEED(amount) OPTIONS(.flags = KSEM_NEED | KSEM_TRY, .need = (amount))
#define CLAIM(from, count) { .sem = (from), .permits = (count) }

/* The label that one permit gets, or "". */
static const char *take(struct ksem *sem, const struct ksem_options *options)
{
	static struct ksem_slot slot;

	return ksem_acquire_with(sem, 1, options, &slot, 1) == 1 ? slot.label : "";
}

static uint64_t used_of(struct ksem *sem, int index)
{
	int raw = raw_open(ksem_name(sem));
	uint64_t used = raw_slot(raw, 1 + index).used;

	close(raw);
	return used;
}

TEST(sizes_are_read_as_people_write_them)
{
	static const struct {
		const char *text;
		uint64_t size;
	} good[] = {
		{ "7", 7 }, { "7B", 7 }, { "2k", 2048 }, { "81559MiB", 81559ULL << 20 },
		{ "288GB", 288 * G }, { " 20 gib\r\n", 20 * G }, { "1.5Gi", 3 * G / 2 },
		{ ".5T", 512 * G }, { "0.1G", G / 10 }, { "128T", KSEM_SIZE_MAX },
	};
	static const char *const bad[] = { "", "G", "-1", "0.5", "1,2", "1GG", "1P", "0x10", "1e3" };
	static const char *const out_of_range[] = { "0", "0G", "128.1T", "18446744073709551617" };
	uint64_t size;

	for (size_t i = 0; i < ARRAY_SIZE(good); i++) {
		EXPECT_EQ(0, ksem_parse_size(good[i].text, &size));
		EXPECT_EQ(good[i].size, size);
	}
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		EXPECT_FAILS(EINVAL, ksem_parse_size(bad[i], &size));
	for (size_t i = 0; i < ARRAY_SIZE(out_of_range); i++)
		EXPECT_FAILS(ERANGE, ksem_parse_size(out_of_range[i], &size));
}

LIB_TEST(settings_come_back_and_bad_ones_change_nothing)
{
	struct ksem *sem = temporary("cards", CARDS);
	unsigned int set = KSEM_CONFIG_SIZES | KSEM_CONFIG_ROTATE | KSEM_CONFIG_DATA;
	struct ksem_info *info;

	EXPECT_EQ(0, ksem_set(sem, SETTINGS(.set = set, .sizes = "1,2,3,4K", .rotate = 1, .data = "d")));
	EXPECT_FAILS(EINVAL, ksem_set(sem, SETTINGS(.set = set, .sizes = "1,2", .data = "")));
	EXPECT_FAILS(EINVAL, ksem_set(sem, SETTINGS(.set = set, .sizes = "1,2,3,", .data = "")));
	EXPECT_FAILS(EINVAL, ksem_set(sem, SETTINGS(.set = set, .sizes = "1")));
	EXPECT_FAILS(EINVAL, ksem_set(sem, SETTINGS(.set = set, .data = "")));
	info = ksem_get_info(sem);
	EXPECT_STREQ("1,2,3,4096", info->sizes);
	EXPECT_STREQ("d", info->data);
	EXPECT_EQ(1, info->rotate);
	EXPECT_EQ(0, ksem_set(sem, SETTINGS(.set = set, .sizes = "", .data = "")));
	EXPECT_STREQ("", ksem_get_info(sem)->sizes);
}

LIB_TEST(parts_are_listed_watched_and_released_by_their_need)
{
	struct ksem *sem = temporary("cards", CARDS);
	int watch = ksem_watch(sem, 0), request;
	struct ksem_entry **entries;
	struct ksem_event **events;

	EXPECT_STREQ("2", take(sem, NEED(20 * G)));
	EXPECT_STREQ("2", take(sem, NEED(3 * G)));
	EXPECT_STREQ("3", take(sem, OPTIONS(.need = G)));
	request = ksem_request(sem, 3, OPTIONS(.flags = KSEM_NEED, .need = 2 * G));
	entries = ksem_who(sem);
	EXPECT_STREQ("2,2,3", entries[0]->slots);
	EXPECT_STREQ("21474836480,3221225472,0", entries[0]->slot_needs);
	EXPECT_EQ(2 * G, entries[1]->need);
	EXPECT_EQ(23 * G, ksem_list_slots(sem)[3]->used);
	ksem_request_close(request);

	events = ksem_read_events(watch);
	EXPECT_EQ(3 * G, events[1]->parts->amount);
	EXPECT_EQ(23 * G, events[1]->parts->used);
	EXPECT_EQ(24 * G, events[1]->parts->size);
	EXPECT_EQ(2 * G, events[3]->need);
	EXPECT_EQ(NULL, events[3]->parts);

	EXPECT_FAILS(EPERM, ksem_release_with(sem, 1, "2", NEED(G)));
	EXPECT_EQ(1, ksem_release_with(sem, 1, "2", NEED(20 * G)));
	EXPECT_EQ(3 * G, used_of(sem, 2));
}

LIB_TEST(a_need_is_for_the_claims_that_have_sizes_and_is_checked_first)
{
	struct ksem *cards = temporary("cards", CARDS), *ports = temporary("ports", SLOTS("p,q"));
	struct ksem_claim claims[] = { CLAIM(self->a, 1), CLAIM(cards, 2), CLAIM(ports, 1) };
	size_t failed;

	EXPECT_EQ(0, ksem_acquire_many(claims, 3, NEED(40 * G), NULL));
	EXPECT_EQ(40 * G, used_of(cards, 1));
	claims[0].permits = 2;
	EXPECT_FAILS(ERANGE, ksem_acquire_many(claims, 3, NEED(81 * G), &failed));
	EXPECT_EQ(1, failed);
	claims[1].sem = self->b;
	EXPECT_FAILS(ENXIO, ksem_acquire_many(claims, 3, NEED(G), NULL));
}

LIB_TEST(a_failed_claim_gives_back_just_the_part_that_was_taken)
{
	struct ksem *cards = temporary("cards", CARDS), *busy = temporary("z", LIMIT(0));
	struct ksem_claim claims[] = { CLAIM(cards, 1), CLAIM(busy, 1) };

	EXPECT_STREQ("2", take(cards, NEED(G)));
	EXPECT_FAILS(EAGAIN, ksem_acquire_many(claims, 2, NEED(20 * G), NULL));
	EXPECT_EQ(G, used_of(cards, 2));
}

LIB_TEST(each_claim_may_have_its_own_choice)
{
	struct ksem *cards = temporary("cards", CARDS), *ports = temporary("ports", SLOTS("p,q"));
	const struct ksem_options *each[] = {
		NULL, OPTIONS(.flags = KSEM_WANTS | KSEM_NEED, .wants = "1", .need = G),
	};
	struct ksem_slot port, card;
	struct ksem_claim claims[] = { { ports, 1, 0, &port, 1 }, { cards, 1, 0, &card, 1 } };

	EXPECT_EQ(0, ksem_acquire_many(claims, 2, OPTIONS(.flags = KSEM_EACH | KSEM_WANTS,
							  .wants = "q", .each = each), NULL));
	EXPECT_STREQ("q", port.label);
	EXPECT_STREQ("1", card.label);
	EXPECT_EQ(G, used_of(cards, 1));
}

LIB_TEST(a_drained_slot_is_listed_and_given_only_for_repair)
{
	struct ksem *sem = temporary("ports", SLOTS("p,q"));
	unsigned int flags = KSEM_TRY | KSEM_WANTS;
	struct ksem_slot_info **slots;

	EXPECT_FAILS(ENXIO, ksem_drain(sem, "r", NULL));
	EXPECT_FAILS(EINVAL, ksem_drain(sem, "", NULL));
	EXPECT_EQ(0, ksem_drain(sem, "p", "dead"));
	slots = ksem_list_slots(sem);
	EXPECT_EQ(0, slots[0]->flags);
	EXPECT_EQ(KSEM_SLOT_DRAINED, slots[1]->flags);
	EXPECT_STREQ("dead", slots[1]->note);
	EXPECT_STREQ("q", slots[2]->label);
	EXPECT_EQ(NULL, slots[3]);
	EXPECT_STREQ("", take(sem, OPTIONS(.flags = flags | KSEM_IN_SERVICE, .wants = "p")));
	EXPECT_STREQ("p", take(sem, OPTIONS(.flags = flags, .wants = "p")));

	EXPECT_EQ(0, ksem_drain(sem, NULL, ""));
	EXPECT_FAILS(EAGAIN, ksem_try_acquire(sem, 1));
	EXPECT_EQ(0, ksem_resume(sem, NULL));
	EXPECT_STREQ("q", take(sem, OPTIONS(.flags = KSEM_TRY)));
}

TEST_HARNESS_MAIN
