/* SPDX-License-Identifier: GPL-2.0-only */
/* A semaphore's holds, arranged by slot. */
#ifndef CMD_SEM_SLOT_MAP_H
#define CMD_SEM_SLOT_MAP_H

#include <stdbool.h>

#include <ksem.h>

/* What one hold has of one slot. */
struct slot_use {
	const struct ksem_entry *hold;
	unsigned int permits;
	uint64_t need;			/* the part that each is for, or 0 */
	struct slot_use *next;
};

struct slot {
	char *label;			/* "" for permits that are older than the slots */
	bool dropped;
	unsigned int held;
	struct ksem_slot_info state;	/* zero if it is not in the list; with the whole's drain if any */
	struct slot_use *uses, **last_use;
	struct slot *next;
};

struct slot_map {
	struct slot *slots, **last;	/* the semaphore's in their order, then the rest */
	void *by_label;			/* the same, for tsearch() */
	struct ksem_entry **holds;
	struct ksem_slot_info **states;	/* from ksem_list_slots() */
};

/* What one permit counts against --per-user, unless it is for a part. */
#define WHOLE_WEIGHT	65536

/* Returns 0, or -1 with errno set and nothing to free. */
int slot_map_take(struct slot_map *map, struct ksem *sem);
void slot_map_free(struct slot_map *map);
/* The slot with the first label of the list @labels, or NULL. */
const struct slot *slot_labelled(const struct slot_map *map, const char *labels);
uint64_t weight_of(const struct slot_map *map, const struct ksem_entry *hold);
/* How much of a slot's size can still be granted. */
uint64_t amount_free(const struct slot *slot, const struct ksem_info *info);

#endif
