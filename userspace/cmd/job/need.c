// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "job/need.h"
#include "job/process.h"
#include "output/explain.h"
#include "output/say.h"
#include "parse/size.h"

#define MILLION	1000000

int take_need(const struct given *given)
{
	struct wait *wait = given->field;

	wait->need_has_unit = strpbrk(given->text, "bBkKmMgGtT");
	return parse_size(given->what, given->text, &wait->need, given->problem);
}

/* The slots that a choice takes: the largest size, and how many have @need. */
struct reach {
	uint64_t largest;
	unsigned int count;
};

static struct reach reach_of(const char *wants, const struct ksem_info *info, uint64_t need)
{
	const char *sizes = info->sizes;
	struct reach reach = { };

	for (const char *label = info->slots; *label; label = next_item(label)) {
		uint64_t size = next_size(&sizes);

		if (wants && !has_item(wants, label))
			continue;
		reach.largest = MAX(reach.largest, size);
		reach.count += size >= need;
	}
	return reach;
}

/* Whoever writes 20 or 20000 for a card means GB or MB, and would be booked a few bytes. */
static int check_unit(const struct wait *wait, struct ksem *sem)
{
	struct ksem_info *info;
	bool in_bytes;

	if (wait->need_has_unit || wait->need >= 1 << 20)
		return EXIT_SUCCESS;
	info = ksem_get_info(sem);
	in_bytes = info && reach_of(NULL, info, 0).largest >= 1 << 30;
	ksem_free(info);
	if (!in_bytes)
		return EXIT_SUCCESS;
	return say("%s: --need %" PRIu64 " would be that many bytes; add G or M, or B if that is meant",
		   ksem_name(sem), wait->need);
}

int choose_needs(struct wait *wait)
{
	bool used = !wait->need;

	for (size_t i = 0; wait->need && i < wait->count; i++) {
		if (!(kind_of(wait->claims[i].sem) & KSEM_KIND_SIZED))
			continue;
		if (check_unit(wait, wait->claims[i].sem))
			return EXIT_FAILURE;
		wait->choices[i].need = wait->need;
		used = true;
	}
	if (used)
		return EXIT_SUCCESS;
	return say("%s: it has no sizes, so nothing to --need a part of; give it slots and --size with 'ksem set'",
		   ksem_name(wait->claims->sem));
}

static void explain_size(const char *name, const char *need, const char *which, uint64_t size)
{
	char exact[SIZE_TEXT_SIZE], brief[SIZE_TEXT_SIZE];
	bool same = !strcmp(size_text(size, exact), size_in_short(size, brief));

	say("%s: --need %s is more than %s, %s%s%s%s; a need never spans slots, but %s:N asks for it on each of N",
	    name, need, which, brief, same ? "" : " (", same ? "" : exact, same ? "" : ")", name);
}

bool explain_need(const struct choice *choice, const struct ksem_claim *claim,
		  const struct ksem_info *info)
{
	char need[SIZE_TEXT_SIZE];
	struct reach all, with;

	if (!choice->need || !info || !*info->sizes)
		return false;
	size_text(choice->need, need);
	all = reach_of(choice->wants, info, choice->need);
	with = reach_of(choice->with, info, choice->need);
	if (!all.count)
		explain_size(info->name, need, choice->wants ? "the largest slot that it may have" :
							       "the largest slot", all.largest);
	else if (!with.count)
		explain_size(info->name, need, "the slot of --with", with.largest);
	else if (all.count < claim->permits)
		say("%s: it asks for %s on each of %u slots, but only %u that it may have %s that large",
		    info->name, need, claim->permits, all.count, all.count > 1 ? "are" : "is");
	else
		return false;
	return true;
}

unsigned int count_fitting(struct ksem *sem, uint64_t need)
{
	struct ksem_slot_info **slots = ksem_list_slots(sem);
	unsigned int count = 0;

	for (size_t i = 1; slots && slots[i]; i++)
		count += !slots[i]->flags && slots[i]->used + (need ?: slots[i]->size) <= slots[i]->size;
	ksem_free(slots);
	return count;
}

bool take_part_of(struct choice *choice, const struct ksem_entry *hold)
{
	uint64_t least = UINT64_MAX;

	for (const char *needs = hold->slot_needs; *needs;) {
		uint64_t part = next_size(&needs) ?: UINT64_MAX;

		least = MIN(least, part);
	}
	if (!choice->need && least != UINT64_MAX)
		choice->need = least;
	return choice->need <= least;
}

/* Programs take one figure for all their cards, so each is the one that oversteps on none. */
static bool export_share_of(const struct ksem_claim *claim, uint64_t need)
{
	struct ksem_slot_info **slots = ksem_list_slots(claim->sem);
	uint64_t least = UINT64_MAX, most = 0, millionths;
	char text[32];

	for (size_t i = 1; slots && slots[i] && slots[i]->size; i++) {
		for (unsigned int j = 0; j < claim->nr_slots; j++) {
			if (strcmp(slots[i]->label, claim->slots[j].label))
				continue;
			least = MIN(least, slots[i]->size);
			most = MAX(most, slots[i]->size);
		}
	}
	ksem_free(slots);
	if (!most)
		return false;
	snprintf(text, sizeof(text), "%" PRIu64, need ?: least);
	set_variable("KSEM_AMOUNT", text);
	/* In two steps, or the largest sizes would overflow. */
	millionths = !need || need >= most ? MILLION :
		     need * 1000 / most * 1000 + need * 1000 % most * 1000 / most;
	snprintf(text, sizeof(text), "%" PRIu64 ".%06" PRIu64, millionths / MILLION,
		 millionths % MILLION);
	set_variable("KSEM_FRACTION", text);
	return true;
}

void export_share(const struct wait *wait)
{
	for (size_t i = 0; i < wait->count; i++)
		if (wait->claims[i].nr_slots && export_share_of(&wait->claims[i], wait->choices[i].need))
			break;
}
