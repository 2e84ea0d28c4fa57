// SPDX-License-Identifier: GPL-2.0-only
/* How much each slot is used, and by which hold. No locks, tasks or allocation. */
#include <linux/kernel.h>
#include <linux/sort.h>
#include <linux/string.h>

#include "policy/slots.h"

/* Without sizes, the least used is chosen first. */
static bool ksem_slot_before(const struct ksem_slot *a, const struct ksem_slot *b)
{
	return a->used != b->used ? a->used < b->used : ksem_slot_earlier(a, b);
}

/* With sizes, those in use come before the empty ones, and each kind by what is left. */
static bool ksem_slot_tighter(const struct ksem_slots *slots, const struct ksem_slot *a,
			      const struct ksem_slot *b)
{
	u64 left_a = ksem_slot_left(slots, a), left_b = ksem_slot_left(slots, b);

	if (!a->used != !b->used)
		return a->used;
	return left_a != left_b ? left_a < left_b : ksem_slot_earlier(a, b);
}

/* Add the listed @slot to the sums of @slots, or with a @sign of -1 take it out. */
static inline void ksem_slot_count(struct ksem_slots *slots, const struct ksem_slot *slot, int sign)
{
	u32 room = ksem_slot_room(slots, slot);

	slots->room += sign * room;
	slots->nr_open += sign * !!room;
	if (slots->sized && slot->used)
		slots->exempt += sign * (slot->used - !ksem_slot_left(slots, slot));
}

/* Is the listed @slot in @slots->by_use? */
static bool ksem_slot_is_choice(const struct ksem_slots *slots, const struct ksem_slot *slot)
{
	return !slot->drain && (slots->sized || slot->used < slots->per_slot);
}

/* Not rb_add(), whose comparison could not see @slots. */
static void ksem_slot_insert(struct ksem_slots *slots, struct ksem_slot *slot)
{
	struct rb_node **link = &slots->by_use.rb_node, *parent = NULL;

	ksem_slot_count(slots, slot, 1);
	if (!ksem_slot_is_choice(slots, slot))
		return;
	while (*link) {
		const struct ksem_slot *other = rb_entry(*link, struct ksem_slot, by_use);

		parent = *link;
		if (slots->sized ? ksem_slot_tighter(slots, slot, other) : ksem_slot_before(slot, other))
			link = &parent->rb_left;
		else
			link = &parent->rb_right;
	}
	rb_link_node(&slot->by_use, parent, link);
	rb_insert_color(&slot->by_use, &slots->by_use);
}

static int ksem_size_compare(const void *a, const void *b)
{
	return (*(const u64 *)a < *(const u64 *)b) - (*(const u64 *)a > *(const u64 *)b);
}

/* Derive the rest of @slots, after a change to its list, its settings or a slot's size or drain. */
void ksem_slots_index(struct ksem_slots *slots)
{
	u32 i, in_service = 0;

	slots->smallest = KSEM_SIZE_MAX;
	slots->largest = 0;
	slots->room = 0;
	slots->nr_open = 0;
	slots->nr_drained = 0;
	slots->exempt = slots->on_dropped;
	slots->by_use = RB_ROOT;
	for (i = 0; i < slots->nr; i++) {
		struct ksem_slot *slot = slots->slot[i];

		slot->index = i;
		slot->returned = slots->rotate ? slot->returned : 0;
		slots->returns = max(slots->returns, slot->returned);
		slots->sizes[slot->drain ? slots->nr - ++slots->nr_drained : in_service++] = slot->size;
		slots->smallest = min(slots->smallest, slot->size);
		slots->largest = max(slots->largest, slot->size);
		ksem_slot_insert(slots, slot);
	}
	if (!slots->sized)
		return;
	sort(slots->sizes, in_service, sizeof(u64), ksem_size_compare, NULL);
	sort(slots->sizes + in_service, slots->nr_drained, sizeof(u64), ksem_size_compare, NULL);
}

/* Does @slot, which has a size and is in @slots->by_use, still lie between its neighbours? */
static bool ksem_slot_in_place(const struct ksem_slots *slots, const struct ksem_slot *slot)
{
	const struct ksem_slot *prev = ksem_slot_of(rb_prev(&slot->by_use));
	const struct ksem_slot *next = ksem_slot_of(rb_next(&slot->by_use));

	return (!prev || ksem_slot_tighter(slots, prev, slot)) &&
	       (!next || ksem_slot_tighter(slots, slot, next));
}

/* Add @permits like those of @use, or return them. @slots may be NULL if its slot is dropped. */
void ksem_slot_use(struct ksem_slots *slots, const struct ksem_use *use, int permits)
{
	struct ksem_slot *slot = use->slot;
	bool was_choice = !slot->dropped && ksem_slot_is_choice(slots, slot);

	if (!slot->dropped)
		ksem_slot_count(slots, slot, -1);
	slot->used += permits;
	if (use->amount) {
		slot->parts += permits;
		slot->amount += permits * use->amount;
	}
	if (slot->dropped) {
		if (slots) {
			slots->on_dropped += permits;
			slots->exempt += permits;
		}
		return;
	}
	if (slots->rotate && permits < 0)
		slot->returned = ++slots->returns;
	if (was_choice && slots->sized && ksem_slot_in_place(slots, slot)) {
		ksem_slot_count(slots, slot, 1);
		return;
	}
	if (was_choice)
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
 * Share out @permits more as if each in turn took the least used slot, without a step for each.
 * @uses has one permit on each of its slots, whose own counts do not include that yet.
 */
void ksem_uses_spread(struct ksem_uses *uses, u32 permits)
{
	struct ksem_uses lowest = *uses;
	u32 level, i;

	ksem_uses_sort_by_use(uses);
	level = uses->use[0].slot->used;
	/* Raise the lowest slots to the level of the next, while the permits last. */
	for (lowest.nr = 1; lowest.nr < uses->nr; lowest.nr++) {
		u64 cost = (u64)lowest.nr * (uses->use[lowest.nr].slot->used - level);

		if (cost > permits)
			break;
		permits -= cost;
		level = uses->use[lowest.nr].slot->used;
	}
	level += permits / lowest.nr;
	permits %= lowest.nr;

	ksem_uses_sort_by_index(&lowest);
	for (i = 0; i < lowest.nr; i++)
		uses->use[i].permits += level - uses->use[i].slot->used + (i < permits);
}

/* Empty @from into @to, which has room for both. */
void ksem_uses_merge(struct ksem_uses *to, struct ksem_uses *from)
{
	struct ksem_use *use;
	u32 i, at;

	for (i = 0; i < to->nr; i++)
		to->use[i].slot->mark = i;
	for (use = from->use; use < from->use + from->nr; use++) {
		at = use->slot->mark;
		if (at < to->nr && to->use[at].slot == use->slot &&
		    to->use[at].amount == use->amount && to->use[at].discount == use->discount)
			to->use[at].permits += use->permits;
		else
			to->use[to->nr++] = *use;
	}
	from->nr = 0;
}

/* The first use of the slot with @label, or NULL. */
struct ksem_use *ksem_uses_find(const struct ksem_uses *uses, const char *label)
{
	u32 i;

	for (i = 0; i < uses->nr; i++)
		if (!strcmp(uses->use[i].slot->label, label))
			return &uses->use[i];
	return NULL;
}
