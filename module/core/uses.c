// SPDX-License-Identifier: GPL-2.0-only
/* Which labels a hold's permits carry. Callers hold the semaphore's lock. */
#include <linux/log2.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "core/slots.h"

int ksem_uses_reserve(struct ksem_uses *uses, u32 nr)
{
	struct ksem_use *use;

	if (nr <= uses->room)
		return 0;
	nr = roundup_pow_of_two(nr);
	use = kvmalloc_array(nr, sizeof(*use), GFP_KERNEL_ACCOUNT);
	if (!use)
		return -ENOMEM;
	if (uses->nr)
		memcpy(use, uses->use, uses->nr * sizeof(*use));
	kvfree(uses->use);
	uses->use = use;
	uses->room = nr;
	return 0;
}

static u32 ksem_slot_short_of(const struct ksem_slot *slot, u32 level)
{
	return level > slot->used ? level - slot->used : 0;
}

/* The permits that it takes to raise every label to @level. */
static u64 ksem_slots_short_of(const struct ksem_slots *slots, u32 level)
{
	u64 permits = 0;
	u32 i;

	for (i = 0; i < slots->nr; i++)
		permits += ksem_slot_short_of(slots->slot[i], level);
	return permits;
}

/* The highest level to which @permits raise every label; *@left are left over. */
static u32 ksem_slots_level(const struct ksem_slots *slots, u32 permits, u32 *left)
{
	u32 low = U32_MAX, high, level, i;
	u64 cost;

	for (i = 0; i < slots->nr; i++)
		low = min(low, slots->slot[i]->used);
	high = low + permits;
	*left = permits;
	while (low < high) {
		level = low + (high - low + 1) / 2;
		cost = ksem_slots_short_of(slots, level);
		if (cost > permits) {
			high = level - 1;
		} else {
			low = level;
			*left = permits - cost;
		}
	}
	return low;
}

/*
 * Label @permits as if each in turn took the least used label, without a step
 * for each. @uses is empty, with room for the lesser of @permits and the labels.
 */
void ksem_uses_pick(struct ksem_uses *uses, const struct ksem_slots *slots, u32 permits)
{
	u32 left, level = ksem_slots_level(slots, permits, &left);
	u32 i;

	for (i = 0; i < slots->nr; i++) {
		struct ksem_slot *slot = slots->slot[i];
		u32 share = ksem_slot_short_of(slot, level);

		if (left && slot->used <= level) {
			share++;
			left--;
		}
		if (share) {
			slot->used += share;
			uses->use[uses->nr++] = (struct ksem_use){ slot, share };
		}
	}
}

/* Empty @from into @to, or change neither. */
int ksem_uses_merge(struct ksem_uses *to, struct ksem_uses *from)
{
	u32 i, at;
	int err;

	err = ksem_uses_reserve(to, to->nr + from->nr);
	if (err)
		return err;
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
	return 0;
}

struct ksem_use *ksem_uses_find(const struct ksem_uses *uses, const char *label)
{
	u32 i;

	for (i = 0; i < uses->nr; i++)
		if (!strcmp(uses->use[i].slot->label, label))
			return &uses->use[i];
	return NULL;
}

/* Take @permits off @use, which has that many, or if it is NULL off the latest labels. */
void ksem_uses_drop(struct ksem_sem *sem, struct ksem_uses *uses, struct ksem_use *use,
		    u32 permits)
{
	while (permits && uses->nr) {
		struct ksem_use *last = &uses->use[uses->nr - 1];
		struct ksem_use *from = use ?: last;
		u32 share = min(permits, from->permits);

		ksem_slot_put(sem, from->slot, share);
		permits -= share;
		from->permits -= share;
		if (!from->permits) {
			memmove(from, from + 1, (last - from) * sizeof(*from));
			uses->nr--;
		}
	}
}
