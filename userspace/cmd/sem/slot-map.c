// SPDX-License-Identifier: GPL-2.0-only
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "output/say.h"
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

static void add_use(struct slot *slot, const struct ksem_entry *hold, unsigned int permits)
{
	struct slot_use *use = must(malloc(sizeof(*use)));

	*use = (struct slot_use){ .hold = hold, .permits = permits };
	*slot->last_use = use;
	slot->last_use = &use->next;
	slot->held += permits;
}

static void add_hold(struct slot_map *map, const struct ksem_entry *hold, bool has_labels)
{
	const char *labels = hold->slots, *counts = hold->slot_permits;
	unsigned int left = hold->permits;

	while (*labels) {
		char *end;
		unsigned int permits = strtoul(counts, &end, 10);

		add_use(next_slot(map, &labels), hold, permits);
		left -= permits;
		counts = end + !!*end;
	}
	if (left && has_labels)
		add_use(next_slot(map, &labels), hold, left);
}

int slot_map_take(struct slot_map *map, struct ksem *sem, const struct ksem_info *info)
{
	*map = (struct slot_map){ .last = &map->slots, .holds = ksem_holders(sem) };
	if (!map->holds)
		return -1;
	for (const char *labels = info->slots; *labels;)
		next_slot(map, &labels)->dropped = false;
	for (struct ksem_entry **hold = map->holds; *hold; hold++)
		add_hold(map, *hold, info->nr_slots);
	return 0;
}

void slot_map_free(struct slot_map *map)
{
	tdestroy(map->by_label, free_slot);
	ksem_free(map->holds);
}
