/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_SLOTS_H
#define _KSEM_SLOTS_H

#include <linux/list.h>
#include <linux/types.h>

#include "compat/rbtree.h"

/**
 * struct ksem_slot - one label of a semaphore
 * @node: in ksem_options.all_slots
 * @by_use: in ksem_slots.by_use, unless it is dropped
 * @wanted: the ksem_wants of waiting groups that name it
 * @reserved: the last ksem_policy.round in which a waiter reserved it against later ones
 * @used: granted permits that carry it
 * @index: its place in the user's list
 * @mark: scratch for ksem_uses_merge()
 * @size: of @label, with its NUL
 * @dropped: out of the list; it lives on while it is used or wanted
 * @label: the text
 */
struct ksem_slot {
	struct hlist_node node;
	struct rb_node by_use;
	struct list_head wanted;
	u64 reserved;
	u32 used, index, mark;
	u16 size;
	bool dropped;
	char label[];
};

/**
 * struct ksem_slots - a list of labels
 * @nr: its length
 * @per_slot: permits for each label
 * @room: permits that the labels can still take
 * @nr_open: labels that can take any
 * @draining: granted permits that carry dropped labels
 * @by_use: the labels, least used first, and then in list order
 * @slot: @nr labels in the user's order, then the same in strcmp() order
 */
struct ksem_slots {
	u32 nr, per_slot;
	u32 room, nr_open, draining;
	struct rb_root by_use;
	struct ksem_slot *slot[];
};

/**
 * struct ksem_use - what one hold has of one slot
 * @slot: the slot
 * @permits: how many
 * @opens: the opens of the slot's gates that rely on the last of those permits
 * @released: the process has released that one, so it returns when they are closed
 */
struct ksem_use {
	struct ksem_slot *slot;
	u32 permits;
	u32 opens : 31;
	u32 released : 1;
};

/* The labels of one hold, in the order in which they joined it. */
struct ksem_uses {
	u32 nr, room;
	struct ksem_use *use;
};

/* The permits that @slot can still take. @slots may be NULL if it is dropped. */
static inline u32 ksem_slot_room(const struct ksem_slots *slots, const struct ksem_slot *slot)
{
	return slot->dropped || slot->used >= slots->per_slot ? 0 : slots->per_slot - slot->used;
}

void ksem_slots_index(struct ksem_slots *slots, u32 per_slot);
void ksem_slot_use(struct ksem_slots *slots, struct ksem_slot *slot, int permits);
void ksem_uses_sort_by_use(struct ksem_uses *uses);
void ksem_uses_sort_by_index(struct ksem_uses *uses);
void ksem_uses_spread(struct ksem_uses *uses, u32 permits);
void ksem_uses_merge(struct ksem_uses *to, struct ksem_uses *from);
struct ksem_use *ksem_uses_find(const struct ksem_uses *uses, const char *label);

#endif /* _KSEM_SLOTS_H */
