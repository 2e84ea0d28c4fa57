/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_SLOTS_H
#define _KSEM_SLOTS_H

#include "core/sem.h"

/**
 * struct ksem_slot - one label of a semaphore
 * @node: in ksem_sem.all_slots
 * @used: granted permits that carry it
 * @mark: scratch for ksem_uses_merge()
 * @size: of @label, with its NUL
 * @dropped: out of the list; freed when @used falls to 0
 * @label: the text
 */
struct ksem_slot {
	struct list_head node;
	u32 used, mark;
	u16 size;
	bool dropped;
	char label[];
};

/**
 * struct ksem_slots - a list of labels
 * @nr: its length
 * @slot: @nr labels in the user's order, then the same in strcmp() order
 */
struct ksem_slots {
	u32 nr;
	struct ksem_slot *slot[];
};

struct ksem_use {
	struct ksem_slot *slot;
	u32 permits;
};

/* The labels of one hold, in the order in which they joined it. */
struct ksem_uses {
	u32 nr, room;
	struct ksem_use *use;
};

/* slots.c */
struct ksem_slots *ksem_slots_parse(char *text);
void ksem_slots_free(struct ksem_slots *slots);
unsigned int ksem_slots_bytes_after(struct ksem_sem *sem, const struct ksem_slots *slots);
void ksem_slots_replace(struct ksem_sem *sem, struct ksem_slots *slots);
void ksem_slot_put(struct ksem_sem *sem, struct ksem_slot *slot, u32 permits);

/* uses.c */
int ksem_uses_reserve(struct ksem_uses *uses, u32 nr);
void ksem_uses_pick(struct ksem_uses *uses, const struct ksem_slots *slots, u32 permits);
int ksem_uses_merge(struct ksem_uses *to, struct ksem_uses *from);
struct ksem_use *ksem_uses_find(const struct ksem_uses *uses, const char *label);
void ksem_uses_drop(struct ksem_sem *sem, struct ksem_uses *uses, struct ksem_use *use,
		    u32 permits);

#endif /* _KSEM_SLOTS_H */
