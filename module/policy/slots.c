// SPDX-License-Identifier: GPL-2.0-only
/* How much each label is used, and by which hold. No locks, tasks or allocation. */
#include <linux/kernel.h>
#include <linux/sort.h>
#include <linux/string.h>

#include "policy/slots.h"

static bool ksem_slot_before(const struct ksem_slot *a, const struct ksem_slot *b)
{
	return a->used != b->used ? a->used < b->used : a->index < b->index;
}

static bool ksem_slot_less(struct rb_node *a, const struct rb_node *b)
{
	return ksem_slot_before(rb_entry(a, struct ksem_slot, by_use),
				rb_entry(b, struct ksem_slot, by_use));
}

static void ksem_slot_insert(struct ksem_slots *slots, struct ksem_slot *slot)
{
	u32 room = ksem_slot_room(slots, slot);

	slots->room += room;
	slots->nr_open += !!room;
	rb_add(&slot->by_use, &slots->by_use, ksem_slot_less);
}

/* Derive all but @slots->draining from the list, which is new or has another @per_slot. */
void ksem_slots_index(struct ksem_slots *slots, u32 per_slot)
{
	u32 i;

	slots->per_slot = per_slot;
	slots->room = 0;
	slots->nr_open = 0;
	slots->by_use = RB_ROOT;
	for (i = 0; i < slots->nr; i++) {
		slots->slot[i]->index = i;
		ksem_slot_insert(slots, slots->slot[i]);
	}
}

/* Add @permits, which may be negative, to @slot. @slots may be NULL if it is dropped. */
void ksem_slot_use(struct ksem_slots *slots, struct ksem_slot *slot, int permits)
{
	u32 room = ksem_slot_room(slots, slot);

	slot->used += permits;
	if (slot->dropped) {
		if (slots)
			slots->draining += permits;
		return;
	}
	slots->room -= room;
	slots->nr_open -= !!room;
	rb_erase(&slot->by_use, &slots->by_use);
	ksem_slot_insert(slots, slot);
}

static int ksem_use_compare_use(const void *a, const void *b)
{
	const struct ksem_use *x = a, *y = b;

	return ksem_slot_before(y->slot, x->slot) - ksem_slot_before(x->slot, y->slot);
}

static int ksem_use_compare_index(const void *a, const void *b)
{
	const struct ksem_use *x = a, *y = b;

	return (int)x->slot->index - (int)y->slot->index;
}

void ksem_uses_sort_by_use(struct ksem_uses *uses)
{
	if (uses->nr > 1)
		sort(uses->use, uses->nr, sizeof(*uses->use), ksem_use_compare_use, NULL);
}

void ksem_uses_sort_by_index(struct ksem_uses *uses)
{
	u32 i;

	for (i = 1; i < uses->nr; i++) {
		if (uses->use[i - 1].slot->index > uses->use[i].slot->index) {
			sort(uses->use, uses->nr, sizeof(*uses->use), ksem_use_compare_index, NULL);
			return;
		}
	}
}

/*
 * Share out @permits as if each in turn took the least used label, without a step for
 * each. @uses has some labels, least used first, and is left with those that get any,
 * in list order. The labels' own counts do not change.
 */
void ksem_uses_spread(struct ksem_uses *uses, u32 permits)
{
	u32 level = uses->use[0].slot->used, nr, i;

	/* Raise the first @nr labels to the level of the next, while the permits last. */
	for (nr = 1; nr < uses->nr; nr++) {
		u64 cost = (u64)nr * (uses->use[nr].slot->used - level);

		if (cost > permits)
			break;
		permits -= cost;
		level = uses->use[nr].slot->used;
	}
	level += permits / nr;
	permits %= nr;

	uses->nr = nr;
	ksem_uses_sort_by_index(uses);
	for (uses->nr = 0, i = 0; i < nr; i++) {
		struct ksem_slot *slot = uses->use[i].slot;
		u32 share = level - slot->used + (i < permits);

		if (share)
			uses->use[uses->nr++] = (struct ksem_use){ .slot = slot, .permits = share };
	}
}

/* Empty @from into @to, which has room for both. */
void ksem_uses_merge(struct ksem_uses *to, struct ksem_uses *from)
{
	u32 i, at;

	for (i = 0; i < to->nr; i++)
		to->use[i].slot->mark = i;
	for (i = 0; i < from->nr; i++) {
		at = from->use[i].slot->mark;
		if (at < to->nr && to->use[at].slot == from->use[i].slot)
			to->use[at].permits += from->use[i].permits;
		else
			to->use[to->nr++] = from->use[i];
	}
	from->nr = 0;
}

struct ksem_use *ksem_uses_find(const struct ksem_uses *uses, const char *label)
{
	u32 i;

	for (i = 0; i < uses->nr; i++)
		if (!strcmp(uses->use[i].slot->label, label))
			return &uses->use[i];
	return NULL;
}
