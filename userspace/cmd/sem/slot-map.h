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
	struct slot_use *next;
};

struct slot {
	char *label;			/* "" for permits that are older than the slots */
	bool dropped;
	unsigned int held;
	struct slot_use *uses, **last_use;
	struct slot *next;
};

struct slot_map {
	struct slot *slots, **last;	/* the semaphore's in their order, then the rest */
	void *by_label;			/* the same, for tsearch() */
	struct ksem_entry **holds;
};

/* @info is of @sem. Returns 0, or -1 with errno set and nothing to free. */
int slot_map_take(struct slot_map *map, struct ksem *sem, const struct ksem_info *info);
void slot_map_free(struct slot_map *map);

#endif
