// SPDX-License-Identifier: GPL-2.0-only
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "output/say.h"
#include "parse/size.h"
#include "sem/slot-map.h"

static int compare_slots(const void *a, const void *b)
{
	return strcmp(((const struct slot *)a)->label, ((const struct slot *)b)->label);
}

static void free_slot(void *node)
{
	struct slot *slot = node;

	while (slot->uses) {
		struct slot_use *use = slot->uses;

		slot->uses = use->next;
		free(use);
	}
	free(slot->label);
	free(slot);
}

/* Finds or adds the first label of the list at *@labels, and moves past it. */
static struct slot *next_slot(struct slot_map *map, const char **labels)
{
	struct slot *slot = must(calloc(1, sizeof(*slot))), **known;
	size_t length = strcspn(*labels, ",");

	slot->label = must(strndup(*labels, length));
	*labels += length + !!(*labels)[length];
	known = must(tsearch(slot, &map->by_label, compare_slots));
	if (*known != slot) {
		free_slot(slot);
		return *known;
	}
	slot->dropped = length;
	slot->last_use = &slot->uses;
	*map->last = slot;
	map->last = &slot->next;
	return slot;
}

static void add_use(struct slot *slot, const struct ksem_entry *hold, unsigned int permits,
		    uint64_t need)
{
	struct slot_use *use = must(malloc(sizeof(*use)));

	*use = (struct slot_use){ .hold = hold, .permits = permits, .need = need };
	*slot->last_use = use;
	slot->last_use = &use->next;
	slot->held += permits;
}

static void add_hold(struct slot_map *map, const struct ksem_entry *hold, bool has_labels)
{
	const char *labels = hold->slots, *counts = hold->slot_permits, *needs = hold->slot_needs;
	unsigned int left = hold->permits;

	while (*labels) {
		char *end;
		unsigned int permits = strtoul(counts, &end, 10);

		add_use(next_slot(map, &labels), hold, permits, next_size(&needs));
		left -= permits;
		counts = end + !!*end;
	}
	if (left && has_labels)
		add_use(next_slot(map, &labels), hold, left, 0);
}

static void add_slot(struct slot_map *map, const struct ksem_slot_info *state)
{
	const struct ksem_slot_info *whole = map->states[0];
	const char *label = state->label;
	struct slot *slot = next_slot(map, &label);

	slot->dropped = false;
	slot->state = *(state->flags & KSEM_SLOT_DRAINED ? state : whole);
	slot->state.size = state->size;
	slot->state.used = state->used;
}

int slot_map_take(struct slot_map *map, struct ksem *sem)
{
	*map = (struct slot_map){ .last = &map->slots, .states = ksem_list_slots(sem) };
	map->holds = map->states ? ksem_holders(sem) : NULL;
	if (!map->holds) {
		ksem_free(map->states);
		return -1;
	}
	for (struct ksem_slot_info **state = map->states + 1; *state; state++)
		add_slot(map, *state);
	for (struct ksem_entry **hold = map->holds; *hold; hold++)
		add_hold(map, *hold, map->states[1]);
	return 0;
}

void slot_map_free(struct slot_map *map)
{
	tdestroy(map->by_label, free_slot);
	ksem_free(map->holds);
	ksem_free(map->states);
}

const struct slot *slot_labelled(const struct slot_map *map, const char *labels)
{
	struct slot key = { .label = must(strndup(labels, strcspn(labels, ","))) };
	struct slot **found = tfind(&key, &map->by_label, compare_slots);

	free(key.label);
	return found ? *found : NULL;
}

uint64_t weight_of(const struct slot_map *map, const struct ksem_entry *hold)
{
	const char *labels = hold->slots, *counts = hold->slot_permits, *needs = hold->slot_needs;
	uint64_t weight = (uint64_t)hold->permits * WHOLE_WEIGHT;

	while (*labels) {
		uint64_t size = slot_labelled(map, labels)->state.size;
		uint64_t permits = next_size(&counts), need = next_size(&needs);

		if (need && need < size)
			weight -= permits * (WHOLE_WEIGHT - need * WHOLE_WEIGHT / size);
		labels = strchrnul(labels, ',');
		labels += !!*labels;
	}
	return weight;
}

uint64_t amount_free(const struct slot *slot, const struct ksem_info *info)
{
	const struct ksem_slot_info *state = &slot->state;

	if (!info->per_slot || (state->flags & KSEM_SLOT_DRAINED) || slot->held >= KSEM_PARTS_MAX)
		return 0;
	return state->used < state->size ? state->size - state->used : 0;
}
