// SPDX-License-Identifier: GPL-2.0-only
/* Slots by their labels, and their memory: a semaphore's list, a request's choice, a hold's uses. */
#include <linux/bsearch.h>
#include <linux/log2.h>
#include <linux/slab.h>
#include <linux/sort.h>
#include <linux/string.h>

#include "core/core.h"
#include "options/labels.h"

static bool ksem_label_valid(const char *label)
{
	size_t len;

	for (len = 0; label[len]; len++)
		if ((u8)label[len] <= ' ' || label[len] == 0x7f || label[len] == ',')
			return false;
	return len && len < KSEM_LABEL_SIZE;
}

/* The length of the comma-joined list @text, or -E2BIG. */
static int ksem_labels_count(const char *text)
{
	int nr = 1;

	for (text = strchr(text, ','); text; text = strchr(text + 1, ','))
		if (++nr > KSEM_SLOTS_MAX)
			return -E2BIG;
	return nr;
}

/* A semaphore's list */

static int ksem_slot_match(const void *label, const void *slot)
{
	return strcmp(label, (*(const struct ksem_slot *const *)slot)->label);
}

static int ksem_slot_compare(const void *a, const void *b)
{
	return ksem_slot_match((*(const struct ksem_slot *const *)a)->label, b);
}

static struct ksem_slot *ksem_slot_new(const char *label, u32 index)
{
	size_t size = strlen(label) + 1;
	struct ksem_slot *slot;

	if (!ksem_label_valid(label))
		return ERR_PTR(-EINVAL);
	slot = kzalloc(struct_size(slot, label, size), GFP_KERNEL_ACCOUNT);
	if (!slot)
		return ERR_PTR(-ENOMEM);
	INIT_LIST_HEAD(&slot->wanted);
	slot->index = index;
	slot->label_size = size;
	memcpy(slot->label, label, size);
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
	int nr = ksem_labels_count(text);
	struct ksem_slots *slots;
	struct ksem_slot *slot;

	if (nr < 0)
		return ERR_PTR(nr);
	slots = kvzalloc(struct_size(slots, slot, 2 * nr) + nr * sizeof(*slots->sizes),
			 GFP_KERNEL_ACCOUNT);
	if (!slots)
		return ERR_PTR(-ENOMEM);
	slots->sizes = (u64 *)(slots->slot + 2 * nr);
	while (text) {
		slot = ksem_slot_new(strsep(&text, ","), slots->nr);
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

/* Where @slots, which may be NULL, has @label in its sorted half. */
static struct ksem_slot **ksem_slots_find(const struct ksem_slots *slots, const char *label)
{
	if (!slots)
		return NULL;
	return bsearch(label, slots->slot + slots->nr, slots->nr, sizeof(slots->slot[0]),
		       ksem_slot_match);
}

/* The slot with @label, or NULL. @slots may be NULL. */
struct ksem_slot *ksem_slot_find(const struct ksem_slots *slots, const char *label)
{
	struct ksem_slot **match = ksem_slots_find(slots, label);

	return match ? *match : NULL;
}

static bool ksem_slot_needed(const struct ksem_slot *slot)
{
	return slot->used || !list_empty(&slot->wanted);
}

/*
 * May @slots replace those of @sem? Permits on dropped slots take nothing from the limit, so
 * each change lets up to KSEM_LIMIT_MAX more be held, and KSEM_SLOTS_MAX more slots live on.
 */
int ksem_slots_check_change(const struct ksem_sem *sem, const struct ksem_slots *slots)
{
	unsigned int dropped = 0;
	struct ksem_slot *slot;

	if (sem->held > KSEM_HELD_MAX - KSEM_LIMIT_MAX)
		return -EOVERFLOW;
	hlist_for_each_entry(slot, &sem->options->all_slots, node)
		dropped += ksem_slot_needed(slot) && !ksem_slots_find(slots, slot->label);
	return dropped > KSEM_SLOTS_MAX ? -EOVERFLOW : 0;
}

/* The label bytes that @options would have with @slots, with the dropped labels that live on. */
unsigned int ksem_slots_bytes_after(const struct ksem_options *options,
				    const struct ksem_slots *slots)
{
	unsigned int bytes = 0;
	struct ksem_slot *slot;
	u32 i;

	for (i = 0; slots && i < slots->nr; i++)
		bytes += slots->slot[i]->label_size;
	hlist_for_each_entry(slot, &options->all_slots, node) {
		if (ksem_slot_needed(slot) && !ksem_slots_find(slots, slot->label))
			bytes += slot->label_size;
		cond_resched();
	}
	return bytes;
}

/*
 * Give @options a new list, or none. The caller has charged ksem_slots_bytes_after(), and calls
 * ksem_slots_index() and ksem_policy_reconfigure() next.
 */
void ksem_slots_replace(struct ksem_options *options, struct ksem_slots *slots)
{
	struct ksem_slot *old, **match;
	struct hlist_node *next;
	u32 i;

	/* A slot that stays has holds, groups and a state, so it takes the new one's place. */
	hlist_for_each_entry_safe(old, next, &options->all_slots, node) {
		cond_resched();
		match = ksem_slots_find(slots, old->label);
		old->dropped = !match;
		if (match) {
			old->size = (*match)->size;
			slots->slot[(*match)->index] = old;
			kfree(*match);
			*match = old;
			continue;
		}
		kfree(old->drain);
		old->drain = NULL;
		old->returned = 0;
		if (slots)
			slots->on_dropped += old->used;
		if (!ksem_slot_needed(old)) {
			hlist_del(&old->node);
			kfree(old);
		}
	}

	for (i = 0; slots && i < slots->nr; i++)
		if (hlist_unhashed(&slots->slot[i]->node))
			hlist_add_head(&slots->slot[i]->node, &options->all_slots);
	kvfree(options->policy.slots);
	options->policy.slots = slots;
}

/*
 * Which size does @slot, of a list that is to replace @old, get if none is given? Its own if it
 * stays, or else the one that all have. 0 if there is no telling.
 */
u64 ksem_slot_size_from(const struct ksem_slots *old, const struct ksem_slot *slot)
{
	const struct ksem_slot *same = ksem_slot_find(old, slot->label);

	if (same)
		return same->size;
	return old->smallest == old->largest ? old->largest : 0;
}

/* Free @slot if it is dropped and nothing needs it any more. */
static void ksem_slot_tidy(struct ksem_sem *sem, struct ksem_slot *slot)
{
	lockdep_assert_held(&sem->lock);
	if (!slot->dropped || ksem_slot_needed(slot))
		return;
	ksem_quota_refund(&sem->charge, slot->label_size);
	hlist_del(&slot->node);
	kfree(slot);
}

/* What a request asks of its labels */

static int ksem_want_compare(const void *a, const void *b)
{
	return strcmp(((const struct ksem_want *)a)->label, ((const struct ksem_want *)b)->label);
}

static bool ksem_group_valid(const struct ksem_group *group)
{
	u32 i;

	for (i = 0; i < group->nr; i++)
		if (!ksem_label_valid(group->want[i].label) ||
		    (i && !ksem_want_compare(&group->want[i - 1], &group->want[i])))
			return false;
	if (!*group->with.label)
		return true;
	if (!group->nr)
		return ksem_label_valid(group->with.label);
	return bsearch(&group->with, group->want, group->nr, sizeof(*group->want), ksem_want_compare);
}

/**
 * ksem_group_parse() - make a group for one request
 * @wants: the comma-joined labels that will do, or "" for any
 * @with: the label that one permit must carry, or ""
 * @distinct: whether each permit must be on another slot, as it is for parts
 *
 * Return: The group, for kvfree(); NULL if nothing is asked; or an ERR_PTR().
 */
struct ksem_group *ksem_group_parse(const char *wants, const char *with, bool distinct)
{
	size_t wants_size = strlen(wants) + 1, with_size = strlen(with) + 1;
	int i, nr = *wants ? ksem_labels_count(wants) : 0;
	struct ksem_group *group;
	char *text;

	if (nr < 0)
		return ERR_PTR(nr);
	if (!nr && !*with && !distinct)
		return NULL;
	group = kvzalloc(sizeof(*group) + nr * sizeof(*group->want) + with_size + wants_size,
			 GFP_KERNEL_ACCOUNT);
	if (!group)
		return ERR_PTR(-ENOMEM);
	group->distinct = distinct;
	group->nr = nr;
	group->want = (struct ksem_want *)(group + 1);
	text = (char *)(group->want + nr);
	group->with.label = memcpy(text, with, with_size);
	text = memcpy(text + with_size, wants, wants_size);
	for (i = 0; i < nr; i++)
		group->want[i].label = strsep(&text, ",");
	sort(group->want, nr, sizeof(*group->want), ksem_want_compare, NULL);

	if (ksem_group_valid(group))
		return group;
	kvfree(group);
	return ERR_PTR(-EINVAL);
}

static int ksem_want_look_up(struct ksem_want *want, const struct ksem_slots *slots)
{
	want->slot = ksem_slot_find(slots, want->label);
	return want->slot ? 0 : -ENXIO;
}

/* A request that returns to its place does without the labels that were dropped meanwhile. */
void ksem_group_prune(struct ksem_group *group, const struct ksem_slots *slots)
{
	u32 i, left = 0;

	for (i = 0; i < group->nr; i++)
		if (ksem_slots_find(slots, group->want[i].label))
			group->want[left++] = group->want[i];
	/* With none left it must fail, not take any. */
	group->nr = left ?: group->nr;
}

/* Point a new @group at its labels in @slots, which may be NULL. Valid until the unlock. */
int ksem_group_look_up(struct ksem_group *group, const struct ksem_slots *slots)
{
	int err = *group->with.label ? ksem_want_look_up(&group->with, slots) : 0;
	u32 i;

	for (i = 0; !err && i < group->nr; i++)
		err = ksem_want_look_up(&group->want[i], slots);
	group->nr_live = group->nr;
	return err;
}

/* Free what ksem_policy_remove() has returned, and the dropped labels that only it needed. */
void ksem_group_free(struct ksem_sem *sem, struct ksem_group *group)
{
	u32 i;

	for (i = 0; i < group->nr; i++)
		ksem_slot_tidy(sem, group->want[i].slot);
	if (!group->nr && group->with.slot)
		ksem_slot_tidy(sem, group->with.slot);
	kvfree(group);
}

/* A hold's array of slots. A grant cannot allocate, so the room is made beforehand. */

/* The room that a grant of @permits needs. @slots and @group may be NULL. */
static u32 ksem_uses_needed(const struct ksem_slots *slots, const struct ksem_group *group,
			    u32 permits)
{
	if (!slots)
		return 0;
	return group && group->nr ? group->nr : min(permits, slots->nr);
}

/* Replace the array of the empty @uses, dropping the lock of @sem meanwhile. */
static int ksem_uses_alloc(struct ksem_sem *sem, struct ksem_uses *uses, u32 room)
{
	room = roundup_pow_of_two(room);
	ksem_unlock(sem);
	kvfree(uses->use);
	uses->use = kvmalloc_array(room, sizeof(*uses->use), GFP_KERNEL_ACCOUNT);
	uses->room = uses->use ? room : 0;
	ksem_lock(sem);
	return uses->use ? 0 : -ENOMEM;
}

/* Have @uses and the empty @spare exchange arrays, if that gives @uses more room. */
void ksem_uses_enlarge(struct ksem_uses *uses, struct ksem_uses *spare)
{
	if (spare->room <= uses->room)
		return;
	if (uses->nr)
		memcpy(spare->use, uses->use, uses->nr * sizeof(*uses->use));
	swap(uses->use, spare->use);
	swap(uses->room, spare->room);
}

/* Give @request, which is in no queue, room for its grant. May drop the lock. */
int ksem_uses_prepare(struct ksem_request *request, const struct ksem_ask *ask)
{
	struct ksem_holder *holder = request->hold.holder;
	struct ksem_uses *uses = &request->hold.opt.uses;
	int err = 0;
	u32 room;

	while (!err) {
		room = ksem_uses_needed(ksem_sem_slots(holder->sem), ask->opt.group, ask->permits);
		if (room > uses->room)
			ksem_uses_enlarge(uses, &holder->opt.spare_uses);
		if (room <= uses->room)
			break;
		err = ksem_uses_alloc(holder->sem, uses, room);
	}
	return err;
}

/* Give the hold that a granted @request will join room for the slots of both. May drop the lock. */
int ksem_uses_prepare_merge(struct ksem_request *request)
{
	struct ksem_sem *sem = request->hold.holder->sem;
	struct ksem_uses spare = {}, *uses;
	int err = 0;
	u32 room;

	/* While the lock is dropped, another thread may finish a polled request. */
	while (!err && !request->result) {
		uses = &request->hold.holder->hold.opt.uses;
		room = uses->nr + request->hold.opt.uses.nr;
		ksem_uses_enlarge(uses, &spare);
		if (uses->room >= room)
			break;
		err = ksem_uses_alloc(sem, &spare, room);
	}
	kvfree(spare.use);
	return request->result ?: err;
}

/* Give @spare to a waiter that lacks room for @slots. Returns what the next such needs, or 0. */
static u32 ksem_uses_give_out(struct ksem_sem *sem, const struct ksem_slots *slots,
			      struct ksem_uses *spare)
{
	struct ksem_request *request, *next;
	u32 room;

	ksem_for_each_waiting(request, next, sem) {
		room = ksem_uses_needed(slots, request->opt.waiter.group, request->hold.permits);
		if (room > request->hold.opt.uses.room)
			ksem_uses_enlarge(&request->hold.opt.uses, spare);
		if (room > request->hold.opt.uses.room) {
			/* The next search starts here. The policy has the order of arrival. */
			list_rotate_to_front(&request->hold.node, &sem->waiters);
			return room;
		}
	}
	return 0;
}

/* Give every waiter room for a grant from @slots, which are to be the new ones. May drop the lock. */
int ksem_uses_prepare_waiters(struct ksem_sem *sem, const struct ksem_slots *slots)
{
	struct ksem_uses spare = {};
	int err = 0;
	u32 room;

	while (!err && sem->nr_waiters) {
		err = ksem_options_need(sem);
		if (err || !sem->nr_waiters)
			break;
		ksem_options_use_policy(sem);
		room = ksem_uses_give_out(sem, slots, &spare);
		if (!room)
			break;
		err = fatal_signal_pending(current) ? -EINTR : ksem_uses_alloc(sem, &spare, room);
	}
	kvfree(spare.use);
	return err;
}

static bool ksem_use_is(const struct ksem_use *use, const struct ksem_which *which)
{
	return use->permits > use->released && (!which->need || use->amount == which->need) &&
	       !strcmp(use->slot->label, which->label);
}

u32 ksem_uses_releasable(const struct ksem_uses *uses, const struct ksem_which *which)
{
	u32 i, permits = 0;

	for (i = 0; i < uses->nr; i++)
		if (ksem_use_is(&uses->use[i], which))
			permits += uses->use[i].permits - uses->use[i].released;
	return permits;
}

/* The smallest part goes first: if another was meant, no slot is promised more than it has. */
struct ksem_use *ksem_uses_next_to_release(const struct ksem_uses *uses,
					   const struct ksem_which *which)
{
	struct ksem_use *use, *least = NULL;

	for (use = uses->use; use < uses->use + uses->nr; use++)
		if (ksem_use_is(use, which) && (!least || use->amount < least->amount))
			least = use;
	return least;
}

/*
 * How many of @permits, released from @hold with no slot named, have no slot? Those go first,
 * since another thread may be using any slot.
 */
u32 ksem_uses_slotless(const struct ksem_hold *hold, u32 permits)
{
	const struct ksem_uses *uses = &hold->opt.uses;
	u32 i, slotless = hold->permits;

	/* The usual case: each use has at least one permit, so these are all. */
	if (slotless == uses->nr)
		return 0;
	for (i = 0; i < uses->nr; i++)
		slotless -= uses->use[i].permits;
	return min(permits, slotless);
}

/* Take @permits off @use, which has that many, or else those with no slot and then the latest. */
void ksem_uses_return(struct ksem_hold *hold, u32 permits, struct ksem_use *use)
{
	struct ksem_sem *sem = hold->holder->sem;
	struct ksem_uses *uses = &hold->opt.uses;

	if (!use)
		permits -= ksem_uses_slotless(hold, permits);
	while (permits && uses->nr) {
		struct ksem_use *last = &uses->use[uses->nr - 1];
		struct ksem_use *from = use ?: last;
		u32 part = min(permits, from->permits);

		ksem_policy_use(&sem->options->policy, hold->holder->user, from, -part);
		ksem_slot_tidy(sem, from->slot);
		permits -= part;
		from->permits -= part;
		if (!from->permits) {
			if (from != last)
				memmove(from, from + 1, (last - from) * sizeof(*from));
			uses->nr--;
		}
	}
}

/* The uncontended acquire of one slot, which needs no request */

/* The slot that @holder would get for one permit; NULL if it is not that simple. */
struct ksem_slot *ksem_slot_peek(const struct ksem_holder *holder)
{
	const struct ksem_sem *sem = holder->sem;

	if (!ksem_sem_slots(sem) || !sem->options->plain_slots || sem->nr_waiters ||
	    !ksem_sem_free(sem) || holder->hold.permits || !holder->hold.opt.uses.room ||
	    ksem_events_wanted_of(sem))
		return NULL;
	return ksem_slot_of(rb_first(&ksem_sem_slots(sem)->by_use));
}

void ksem_slot_take(struct ksem_holder *holder, struct ksem_slot *slot)
{
	struct ksem_uses *uses = &holder->hold.opt.uses;

	ksem_hold_add(holder, 1);
	uses->nr = 1;
	uses->use[0] = (struct ksem_use){ .slot = slot, .permits = 1 };
	ksem_slot_use(ksem_sem_slots(holder->sem), uses->use, 1);
}
