// SPDX-License-Identifier: GPL-2.0-only
/*
 * Choosing among slots that have sizes. Each permit is for another slot: for a part of it, the
 * group's need, or with no need for all of it.
 *
 * A request that does not fit reserves the slots that are nearest to fitting it, and later ones
 * may have the rest. A reserved slot only empties, and one that replaces it is nearer still, so
 * the request cannot starve. One choice makes at most 16 searches for slots that do not fit yet.
 *
 * Towards a user's share, a part counts in 65,536ths of its slot, rounded down. The user's first
 * waiting request counts as if it were on the smallest slot.
 */
#include <linux/kernel.h>
#include <linux/math64.h>
#include <linux/sort.h>

#include "policy/policy.h"

/* Each takes a pass over the slots. Later waiters get their turn as earlier ones are served. */
#define KSEM_RESERVATIONS_MAX	16

/* What a part of @size counts against its user. Rounded down, so that three thirds are one. */
static u32 ksem_part_weight(u64 need, u64 size)
{
	return need && need < size ? div64_u64(need * KSEM_WHOLE, size) : KSEM_WHOLE;
}

/* The most that the request for a part, @waiter, could count against its user. */
u64 ksem_sizes_weight(const struct ksem_slots *slots, const struct ksem_waiter *waiter)
{
	return (u64)waiter->permits *
	       ksem_part_weight(waiter->group->need, slots->smallest);
}

/* The smallest slot on which each permit of @waiter counts for at most its share of @weight. */
u64 ksem_sizes_least(const struct ksem_waiter *waiter, u64 weight)
{
	u64 each = div_u64(weight, waiter->permits), need = waiter->group->need;

	return each >= KSEM_WHOLE ? need : div64_u64(need * KSEM_WHOLE, each + 1) + 1;
}

/* The slots that @group may have, in any state. */
static u32 ksem_group_size(const struct ksem_slots *slots, const struct ksem_group *group)
{
	return group->nr ?: slots->nr;
}

static struct ksem_slot *ksem_group_slot(const struct ksem_slots *slots,
					 const struct ksem_group *group, u32 i)
{
	return group->nr ? group->want[i].slot : slots->slot[i];
}

static bool ksem_slot_counts(const struct ksem_slot *slot, u64 size, bool in_service)
{
	return !slot->dropped && slot->size >= size && !(in_service && slot->drain);
}

/* How many of the @nr @sizes, which are largest first, are at least @size. */
static u32 ksem_sizes_at_least(const u64 *sizes, u32 nr, u64 size)
{
	u32 middle, low = 0;

	if (!nr || sizes[nr - 1] >= size)
		return nr;
	while (low < nr) {
		middle = (low + nr) / 2;
		if (sizes[middle] >= size)
			low = middle + 1;
		else
			nr = middle;
	}
	return nr;
}

/* How many slots of at least @size @group may have; 0 if the one that it must have is not one. */
u32 ksem_sizes_count(const struct ksem_slots *slots, const struct ksem_group *group, u64 size,
		     bool in_service)
{
	u32 i, count = 0, serving = slots->nr - slots->nr_drained;

	if (group->with.slot && !ksem_slot_counts(group->with.slot, size, in_service))
		return 0;
	if (!group->nr)
		return ksem_sizes_at_least(slots->sizes, serving, size) +
		       ksem_sizes_at_least(slots->sizes + serving, in_service ? 0 : slots->nr_drained,
					   size);
	for (i = 0; i < group->nr; i++)
		count += ksem_slot_counts(group->want[i].slot, size, in_service);
	return count;
}

/* Could @waiter have @slot if that were empty? */
static bool ksem_sizes_may_have(const struct ksem_policy *policy, const struct ksem_waiter *waiter,
				const struct ksem_slot *slot)
{
	return slot->reserved != policy->round &&
	       ksem_slot_counts(slot, waiter->least_size, !waiter->group->repair);
}

/* By how much @slot falls short of what @waiter needs. */
static u64 ksem_sizes_lack(const struct ksem_slots *slots, const struct ksem_waiter *waiter,
			   const struct ksem_slot *slot)
{
	u64 need = waiter->group->need ?: slot->size, left = ksem_slot_left(slots, slot);

	return need > left ? need - left : 0;
}

static bool ksem_sizes_fits(const struct ksem_policy *policy, const struct ksem_waiter *waiter,
			    const struct ksem_slot *slot)
{
	return ksem_sizes_may_have(policy, waiter, slot) &&
	       !ksem_sizes_lack(policy->slots, waiter, slot);
}

/* The first slot in by_use that is @empty or not, and has @need left; or one after those. */
static __always_inline struct ksem_slot *ksem_sizes_seek(const struct ksem_slots *slots,
							 bool empty, u64 need)
{
	struct ksem_slot *slot = ksem_slot_of(slots->by_use.rb_node), *found = NULL;

	while (slot) {
		if (!slot->used != empty ? !slot->used : ksem_slot_left(slots, slot) >= need) {
			found = slot;
			slot = ksem_slot_of(slot->by_use.rb_left);
		} else {
			slot = ksem_slot_of(slot->by_use.rb_right);
		}
	}
	return found;
}

/**
 * struct ksem_fit - a walk over the slots that fit a waiter, but for its group's with
 * @policy: the policy
 * @waiter: the waiter
 * @next: if its group names slots, the next of them
 * @partial: else the next that is partly used, or NULL
 * @empty: and the next that is empty, or NULL. Of these the tighter comes first.
 */
struct ksem_fit {
	const struct ksem_policy *policy;
	const struct ksem_waiter *waiter;
	u32 next;
	struct ksem_slot *partial, *empty;
};

static struct ksem_fit ksem_fit_start(const struct ksem_policy *policy,
				      const struct ksem_waiter *waiter)
{
	struct ksem_fit fit = { .policy = policy, .waiter = waiter };
	u64 least = waiter->least_size ?: 1;

	if (waiter->group->nr)
		return fit;
	if (waiter->group->need)
		fit.partial = ksem_sizes_seek(policy->slots, false, waiter->group->need);
	/* If no slot in use fits, that search ended at the smallest empty one. */
	if (fit.partial && !fit.partial->used && ksem_slot_left(policy->slots, fit.partial) >= least)
		fit.empty = fit.partial;
	else
		fit.empty = ksem_sizes_seek(policy->slots, true, least);
	return fit;
}

static struct ksem_slot *ksem_fit_step(struct ksem_fit *fit)
{
	const struct ksem_group *group = fit->waiter->group;
	const struct ksem_slots *slots = fit->policy->slots;
	struct ksem_slot **from = &fit->empty, *slot;

	if (group->nr)
		return fit->next < group->nr ? group->want[fit->next++].slot : NULL;
	if (fit->partial && fit->partial->used &&
	    (!fit->empty || ksem_slot_left(slots, fit->partial) <= fit->empty->size))
		from = &fit->partial;
	slot = *from;
	if (slot)
		*from = ksem_slot_of(rb_next(&slot->by_use));
	return slot;
}

static struct ksem_slot *ksem_fit_next(struct ksem_fit *fit)
{
	struct ksem_slot *slot;

	while ((slot = ksem_fit_step(fit)))
		if (slot != fit->waiter->group->with.slot &&
		    ksem_sizes_fits(fit->policy, fit->waiter, slot))
			break;
	return slot;
}

/* How many of @waiter's permits find a slot now. */
u32 ksem_sizes_room(const struct ksem_policy *policy, const struct ksem_waiter *waiter)
{
	const struct ksem_slot *with = waiter->group->with.slot;
	struct ksem_fit fit = ksem_fit_start(policy, waiter);
	u32 room = !!with;

	if (with && !ksem_sizes_fits(policy, waiter, with))
		return 0;
	while (room < waiter->permits && ksem_fit_next(&fit))
		room++;
	return room;
}

/* The slot that @waiter may have and that lacks the least, or NULL. */
static struct ksem_slot *ksem_sizes_nearest(const struct ksem_policy *policy,
					    const struct ksem_waiter *waiter)
{
	const struct ksem_slots *slots = policy->slots;
	struct ksem_slot *slot, *best = NULL;
	u64 lack, least = 0;
	u32 i;

	for (i = 0; i < ksem_group_size(slots, waiter->group); i++) {
		slot = ksem_group_slot(slots, waiter->group, i);
		if (!ksem_sizes_may_have(policy, waiter, slot))
			continue;
		lack = ksem_sizes_lack(slots, waiter, slot);
		if (!best || lack < least || (lack == least && slot->index < best->index)) {
			best = slot;
			least = lack;
		}
	}
	return best;
}

/* @waiter does not fit. Reserve as many slots as it asks for, those that fit it first. */
void ksem_sizes_reserve(struct ksem_policy *policy, const struct ksem_waiter *waiter)
{
	struct ksem_slot *slot = waiter->group->with.slot;
	struct ksem_fit fit = ksem_fit_start(policy, waiter);
	u32 missing = waiter->permits - !!slot;

	if (slot)
		ksem_policy_reserve(policy, slot);
	for (; missing && (slot = ksem_fit_next(&fit)); missing--)
		ksem_policy_reserve(policy, slot);
	for (; missing && policy->reservations < KSEM_RESERVATIONS_MAX; missing--) {
		policy->reservations++;
		slot = ksem_sizes_nearest(policy, waiter);
		if (!slot)
			break;
		ksem_policy_reserve(policy, slot);
	}
}

/* Both slots fit, so what is left of each is its size less its parts. */
static int ksem_use_compare_fit(const void *left, const void *right)
{
	const struct ksem_slot *a = ((const struct ksem_use *)left)->slot;
	const struct ksem_slot *b = ((const struct ksem_use *)right)->slot;

	if (a->size - a->amount != b->size - b->amount)
		return a->size - a->amount < b->size - b->amount ? -1 : 1;
	if (!a->used != !b->used)
		return a->used ? -1 : 1;
	return ksem_slot_earlier(b, a) - ksem_slot_earlier(a, b);
}

/* Put in the empty @uses the slots that fit @waiter most tightly. It fits. */
void ksem_sizes_choose(const struct ksem_policy *policy, const struct ksem_waiter *waiter,
		       struct ksem_uses *uses)
{
	const struct ksem_group *group = waiter->group;
	struct ksem_fit fit = ksem_fit_start(policy, waiter);
	u32 i, others = waiter->permits - !!group->with.slot;
	struct ksem_slot *slot;

	while ((group->nr || uses->nr < others) && (slot = ksem_fit_next(&fit)))
		uses->use[uses->nr++].slot = slot;
	if (uses->nr > others)
		sort(uses->use, uses->nr, sizeof(*uses->use), ksem_use_compare_fit, NULL);
	uses->nr = others;
	if (group->with.slot)
		uses->use[uses->nr++].slot = group->with.slot;

	for (i = 0; i < uses->nr; i++) {
		slot = uses->use[i].slot;
		uses->use[i] = (struct ksem_use){
			.slot = slot,
			.amount = group->need,
			.discount = KSEM_WHOLE - ksem_part_weight(group->need, slot->size),
			.permits = 1,
		};
	}
}
