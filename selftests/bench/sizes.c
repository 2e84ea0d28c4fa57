// SPDX-License-Identifier: GPL-2.0-only
/* What a part of a slot costs among few slots and among many. */
#include "measure.h"
#include "process.h"
#include "scratch.h"

#define G (1ULL << 30)

struct cards {
	struct ksem *sem;
	unsigned int count;
	char *expected;
	pid_t other;
};

static int take_parts(struct ksem *sem, unsigned int count, uint64_t need, struct ksem_slot *slot)
{
	struct ksem_options options = { .flags = KSEM_NEED, .need = need };

	return MUST(ksem_acquire_with(sem, count, &options, slot, 1));
}

/* Leaves too little on all but the last, each of which is then in the way of the search. */
static void crowd_all_but_last(void *arg)
{
	struct cards *cards = arg;

	take_parts(cards->sem, cards->count - 1, 70 * G, NULL);
}

static void take_a_part(void *arg)
{
	struct cards *cards = arg;
	struct ksem_slot slot;

	take_parts(cards->sem, 1, 20 * G, &slot);
	if (strcmp(slot.label, cards->expected))
		errx(1, "got label %s, not %s", slot.label, cards->expected);
	MUST(ksem_release(cards->sem, 1));
}

static struct cards make_cards(unsigned int count, bool crowded)
{
	char *labels = numbered_labels(0, count);
	struct ksem_config config = {
		.set = KSEM_CONFIG_SLOTS | KSEM_CONFIG_SIZES, .slots = labels, .sizes = "80G",
	};
	struct cards cards = {
		.sem = scratch_configured(&config),
		.count = count,
		.expected = numbered_labels(crowded ? count - 1 : 0, 1),
	};

	if (crowded)
		cards.other = start_bystander(crowd_all_but_last, &cards);
	free(labels);
	return cards;
}

static void compare_cards(const char *subject, bool crowded)
{
	struct cards few = make_cards(4, crowded), many = make_cards(KSEM_SLOTS_MAX, crowded);

	for_each_round(ROUNDS) {
		report("sizes-4", subject, "ns", time_calls(500, take_a_part, &few));
		report("sizes-4096", subject, "ns", time_calls(500, take_a_part, &many));
	}
	if (crowded) {
		end_process(few.other);
		end_process(many.other);
	}
}

MEASURE(sizes)
{
	compare_cards("all free", false);
	compare_cards("only the last fits", true);
}
