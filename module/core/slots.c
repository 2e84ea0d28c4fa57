// SPDX-License-Identifier: GPL-2.0-only
/* A semaphore's list of labels. */
#include <linux/bsearch.h>
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/sort.h>
#include <linux/string.h>

#include "core/slots.h"

static int ksem_slot_compare(const void *a, const void *b)
{
	const struct ksem_slot *const *x = a, *const *y = b;

	return strcmp((*x)->label, (*y)->label);
}

static struct ksem_slot *ksem_slot_new(const char *label)
{
	struct ksem_slot *slot;
	size_t len;

	for (len = 0; label[len]; len++)
		if ((u8)label[len] <= ' ' || label[len] == 0x7f)
			return ERR_PTR(-EINVAL);
	if (!len || len >= KSEM_LABEL_SIZE)
		return ERR_PTR(-EINVAL);

	slot = kzalloc(struct_size(slot, label, len + 1), GFP_KERNEL_ACCOUNT);
	if (!slot)
		return ERR_PTR(-ENOMEM);
	slot->size = len + 1;
	memcpy(slot->label, label, len);
	return slot;
}

/* Free a list that no semaphore has taken. */
void ksem_slots_free(struct ksem_slots *slots)
{
	u32 i;

	if (!slots)
		return;
	for (i = 0; i < slots->nr; i++)
		kfree(slots->slot[i]);
	kvfree(slots);
}

static bool ksem_slots_sort_distinct(struct ksem_slots *slots)
{
	struct ksem_slot **sorted = slots->slot + slots->nr;
	u32 i;

	memcpy(sorted, slots->slot, slots->nr * sizeof(*sorted));
	sort(sorted, slots->nr, sizeof(*sorted), ksem_slot_compare, NULL);
	for (i = 1; i < slots->nr; i++)
		if (!ksem_slot_compare(&sorted[i - 1], &sorted[i]))
			return false;
	return true;
}

/* Make a list from comma-joined @text, which this overwrites. */
struct ksem_slots *ksem_slots_parse(char *text)
{
	struct ksem_slots *slots;
	struct ksem_slot *slot;
	const char *comma;
	u32 nr = 1;

	for (comma = strchr(text, ','); comma; comma = strchr(comma + 1, ','))
		if (++nr > KSEM_SLOTS_MAX)
			return ERR_PTR(-E2BIG);

	slots = kvzalloc(struct_size(slots, slot, 2 * nr), GFP_KERNEL_ACCOUNT);
	if (!slots)
		return ERR_PTR(-ENOMEM);
	while (text) {
		slot = ksem_slot_new(strsep(&text, ","));
		if (IS_ERR(slot)) {
			ksem_slots_free(slots);
			return ERR_CAST(slot);
		}
		slots->slot[slots->nr++] = slot;
	}
	if (!ksem_slots_sort_distinct(slots)) {
		ksem_slots_free(slots);
		return ERR_PTR(-EINVAL);
	}
	return slots;
}

/* Where @slots, which may be NULL, has @slot's label in its sorted half. */
static struct ksem_slot **ksem_slots_match(const struct ksem_slots *slots,
					   const struct ksem_slot *slot)
{
	if (!slots)
		return NULL;
	return bsearch(&slot, slots->slot + slots->nr, slots->nr, sizeof(slot), ksem_slot_compare);
}

/* The label bytes that @sem would have with @slots, dropped labels that are held included. */
unsigned int ksem_slots_bytes_after(struct ksem_sem *sem, const struct ksem_slots *slots)
{
	unsigned int bytes = 0;
	struct ksem_slot *slot;
	u32 i;

	for (i = 0; slots && i < slots->nr; i++)
		bytes += slots->slot[i]->size;
	list_for_each_entry(slot, &sem->all_slots, node) {
		if (slot->used && !ksem_slots_match(slots, slot))
			bytes += slot->size;
		cond_resched();
	}
	return bytes;
}

/* Give @sem a new list, or none. The caller has charged ksem_slots_bytes_after(). */
void ksem_slots_replace(struct ksem_sem *sem, struct ksem_slots *slots)
{
	struct ksem_slot *old, *next, **match;
	u32 i;

	for (i = 0; slots && i < slots->nr; i++)
		slots->slot[i]->mark = i;

	/* Holds point at the labels that are in use, so those take the new ones' places. */
	list_for_each_entry_safe(old, next, &sem->all_slots, node) {
		cond_resched();
		if (!old->used) {
			list_del(&old->node);
			kfree(old);
			continue;
		}
		match = ksem_slots_match(slots, old);
		old->dropped = !match;
		if (match) {
			slots->slot[(*match)->mark] = old;
			kfree(*match);
			*match = old;
		}
	}

	for (i = 0; slots && i < slots->nr; i++)
		if (!slots->slot[i]->used)
			list_add_tail(&slots->slot[i]->node, &sem->all_slots);
	kvfree(sem->slots);
	sem->slots = slots;
}

void ksem_slot_put(struct ksem_sem *sem, struct ksem_slot *slot, u32 permits)
{
	lockdep_assert_held(&sem->lock);
	slot->used -= permits;
	if (slot->used || !slot->dropped)
		return;
	ksem_quota_refund(&sem->charge, slot->size);
	list_del(&slot->node);
	kfree(slot);
}
