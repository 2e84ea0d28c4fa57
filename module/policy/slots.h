/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_SLOTS_H
#define _KSEM_SLOTS_H

#include <linux/list.h>
#include <linux/types.h>
#include <uapi/linux/ksem.h>

#include "compat/rbtree.h"

/**
 * struct ksem_slot - one device of a pool
 * @node: in ksem_options.all_slots
 * @by_use: in ksem_slots.by_use, unless it is dropped, drained, or has no size and is full
 * @wanted: the ksem_wants of waiting groups that name it
 * @reserved: the last ksem_policy.round in which a waiter reserved it against later ones
 * @size: what its parts may add up to, if the slots have sizes
 * @amount: what they do add up to
 * @returned: under rotation, ksem_slots.returns when a permit last returned to it; else 0
 * @drain: who took it out of service and why, or NULL
 * @used: granted permits that are on it
 * @parts: those of them that are for a part of it
 * @index: its place in the user's list
 * @mark: scratch for ksem_uses_merge()
 * @label_size: of @label, with its NUL
 * @dropped: out of the list; it lives on while it is used or wanted
 * @label: its name
 */
struct ksem_slot {
	struct hlist_node node;
	struct rb_node by_use;
	struct list_head wanted;
	u64 reserved;
	u64 size, amount, returned;
	struct ksem_drain *drain;
	u32 used, parts, index, mark;
	u16 label_size;
	bool dropped;
	char label[];
};

#define ksem_slot_of(node)	rb_entry_safe(node, struct ksem_slot, by_use)

/**
 * struct ksem_slots - a list of slots
 * @nr: its length
 * @per_slot: permits for each slot; with sizes 1, or 0 for a pause
 * @sized: the slots have sizes
 * @rotate: among equals, the slot that has been idle longest is chosen
 * @room: permits that the slots in service can still take; with sizes, @nr_open
 * @nr_open: slots in service that can take any
 * @nr_drained: slots out of service
 * @on_dropped: granted permits on dropped slots
 * @exempt: granted permits that take nothing from the limit: those, and with sizes all but one
 *	for each slot that is full
 * @returns: the latest ksem_slot.returned
 * @by_use: the slots in service, in the order in which they are chosen
 * @smallest: of the sizes
 * @largest: likewise
 * @sizes: those of the slots in service, largest first; then likewise of the drained ones
 * @slot: @nr slots in the user's order, then the same in the strcmp() order of their labels
 */
struct ksem_slots {
	u32 nr, per_slot;
	bool sized, rotate;
	u32 room, nr_open, nr_drained, on_dropped, exempt;
	u64 returns;
	struct rb_root by_use;
	u64 smallest, largest;
	u64 *sizes;
	struct ksem_slot *slot[];
};

/**
 * struct ksem_use - what one hold has of one slot
 * @slot: the slot
 * @amount: the part of it that each permit is for, or 0 for none or all
 * @discount: by how much less than KSEM_WHOLE each permit counts against its user
 * @permits: how many
 * @opens: the opens of the slot's gates that rely on the last of those permits
 * @released: the process has released that one, so it returns when they are closed
 */
struct ksem_use {
	struct ksem_slot *slot;
	u64 amount;
	u32 discount;
	u32 permits;
	u32 opens : 31;
	u32 released : 1;
};

/* The slots of one hold, in the order in which they joined it. Unequal parts of one are apart. */
struct ksem_uses {
	u32 nr, room;
	struct ksem_use *use;
};

/* How much of a slot that has a size is granted. */
static inline u64 ksem_slot_taken(const struct ksem_slot *slot)
{
	return slot->amount + (slot->used > slot->parts ? slot->size : 0);
}

/* What is left of a slot that has a size, whether or not it is in service. */
static inline u64 ksem_slot_left(const struct ksem_slots *slots, const struct ksem_slot *slot)
{
	if (!slots->per_slot || slot->used > slot->parts || slot->parts >= KSEM_PARTS_MAX)
		return 0;
	return slot->amount < slot->size ? slot->size - slot->amount : 0;
}

/* The permits that @slot could still take if in service. @slots may be NULL if it is dropped. */
static inline u32 ksem_slot_spare(const struct ksem_slots *slots, const struct ksem_slot *slot)
{
	if (slot->dropped)
		return 0;
	if (slots->sized)
		return !!ksem_slot_left(slots, slot);
	return slot->used < slots->per_slot ? slots->per_slot - slot->used : 0;
}

static inline u32 ksem_slot_room(const struct ksem_slots *slots, const struct ksem_slot *slot)
{
	return slot->drain ? 0 : ksem_slot_spare(slots, slot);
}

/* Of two slots that are otherwise equal, is @a chosen first? */
static inline bool ksem_slot_earlier(const struct ksem_slot *a, const struct ksem_slot *b)
{
	return a->returned != b->returned ? a->returned < b->returned : a->index < b->index;
}

void ksem_slots_index(struct ksem_slots *slots);
void ksem_slot_use(struct ksem_slots *slots, const struct ksem_use *use, int permits);
void ksem_uses_sort_by_use(struct ksem_uses *uses);
void ksem_uses_sort_by_index(struct ksem_uses *uses);
void ksem_uses_spread(struct ksem_uses *uses, u32 permits);
void ksem_uses_merge(struct ksem_uses *to, struct ksem_uses *from);
struct ksem_use *ksem_uses_find(const struct ksem_uses *uses, const char *label);

#endif /* _KSEM_SLOTS_H */
