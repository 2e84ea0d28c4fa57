// SPDX-License-Identifier: GPL-2.0-only
/*
 * Who is next, and with which labels: the rules of "Who is next" in docs/abi.md. There are
 * no locks, tasks or allocation here, and the tests compile this file on the host.
 *
 * Waiters that make the same choice of slots are a *group*. Under the order "any", if no
 * group's first fits, the best other waiter that fits is granted, from a group whose first
 * reserves nothing. Choosing costs a logarithm of the number of waiters. It grows in proportion
 * only with the groups that share a slot or that one user is in, and with sizes with all groups.
 *
 * A waiter that cannot be served stays out of the way of the choice. It is a *candidate*
 * of its group only if its user's cap and earlier requests allow, and a group is *ready*
 * only while it has a candidate and its labels are not all full. With no options there is
 * one group, every waiter is a candidate, and the next is the first of them.
 */
#include <linux/errno.h>
#include <linux/kernel.h>
#include <linux/rbtree_augmented.h>

#include "policy/policy.h"

#define ksem_candidate(node)	rb_entry_safe(node, struct ksem_waiter, by_rank)
#define ksem_user_waiter(node)	rb_entry_safe(node, struct ksem_waiter, by_user)
#define ksem_ready_group(node)	rb_entry_safe(node, struct ksem_group, ready)

#define ksem_for_each_ready(group, policy)					\
	for (group = ksem_ready_group(rb_first(&(policy)->ready)); group;	\
	     group = ksem_ready_group(rb_next(&group->ready)))

/* Groups and their candidates */

static s32 ksem_waiter_lightness(const struct ksem_waiter *waiter)
{
	return -(s32)waiter->permits;
}

RB_DECLARE_CALLBACKS_MAX(static, ksem_candidate_callbacks, struct ksem_waiter, by_rank, s32,
			 lightest, ksem_waiter_lightness)

static bool ksem_ready_less(struct rb_node *a, const struct rb_node *b)
{
	return ksem_rank_before(&rb_entry(a, struct ksem_group, ready)->first->rank,
				&rb_entry(b, struct ksem_group, ready)->first->rank);
}

/* @group has another first candidate, or one of its labels has filled or come free. */
static void ksem_group_changed(struct ksem_policy *policy, struct ksem_group *group)
{
	bool open = group->with.slot ? ksem_slot_room(policy->slots, group->with.slot) :
				       !group->nr || group->nr_open;

	if (group->is_ready)
		rb_erase(&group->ready, &policy->ready);
	group->is_ready = group->first && (open || group->repair);
	if (group->is_ready)
		rb_add(&group->ready, &policy->ready, ksem_ready_less);
}

/* Could the slots in service that have its least size serve @waiter, if they were idle? */
static bool ksem_waiter_servable(const struct ksem_policy *policy, const struct ksem_waiter *waiter)
{
	const struct ksem_group *group = waiter->group;
	const struct ksem_slots *slots = policy->slots;
	u32 count;

	if (policy->drain && !group->repair)
		return false;
	if (!slots || (!slots->nr_drained && !group->need))
		return true;
	count = ksem_sizes_count(slots, group, waiter->least_size, !group->repair);
	return waiter->permits <= (group->distinct ? count : count * slots->per_slot);
}

static void ksem_candidate_add(struct ksem_policy *policy, struct ksem_waiter *waiter)
{
	struct ksem_group *group = waiter->group;
	struct rb_node **link = &group->candidates.rb_node, *parent = NULL;
	bool first = true;

	waiter->lightest = ksem_waiter_lightness(waiter);
	while (*link) {
		struct ksem_waiter *other = rb_entry(*link, struct ksem_waiter, by_rank);

		parent = *link;
		other->lightest = max(other->lightest, waiter->lightest);
		if (ksem_rank_before(&waiter->rank, &other->rank)) {
			link = &parent->rb_left;
		} else {
			link = &parent->rb_right;
			first = false;
		}
	}
	rb_link_node(&waiter->by_rank, parent, link);
	rb_insert_augmented(&waiter->by_rank, &group->candidates, &ksem_candidate_callbacks);
	waiter->is_candidate = true;
	if (first) {
		group->first = waiter;
		ksem_group_changed(policy, group);
	}
}

static void ksem_candidate_remove(struct ksem_policy *policy, struct ksem_waiter *waiter)
{
	struct ksem_group *group = waiter->group;

	if (!waiter->is_candidate)
		return;
	waiter->is_candidate = false;
	if (group->first == waiter) {
		group->first = ksem_candidate(rb_next(&waiter->by_rank));
		ksem_group_changed(policy, group);
	}
	rb_erase_augmented(&waiter->by_rank, &group->candidates, &ksem_candidate_callbacks);
}

/* The best candidate of @group that asks for at most @permits, or NULL. */
static struct ksem_waiter *ksem_candidate_within(const struct ksem_group *group, u32 permits)
{
	struct ksem_waiter *waiter = ksem_candidate(group->candidates.rb_node), *left;

	while (waiter) {
		left = ksem_candidate(waiter->by_rank.rb_left);
		if (left && (u32)-left->lightest <= permits)
			waiter = left;
		else if (waiter->permits > permits)
			waiter = ksem_candidate(waiter->by_rank.rb_right);
		else
			break;
	}
	return waiter;
}

static int ksem_compare(u64 a, u64 b)
{
	return (a > b) - (a < b);
}

static int ksem_group_compare(struct rb_node *left, const struct rb_node *right)
{
	const struct ksem_group *a = rb_entry(left, struct ksem_group, node);
	const struct ksem_group *b = rb_entry(right, struct ksem_group, node);
	int order = ksem_compare(a->nr, b->nr) ?: ksem_compare(a->distinct, b->distinct) ?:
		    ksem_compare(a->repair, b->repair) ?: ksem_compare(a->need, b->need) ?:
		    ksem_compare((unsigned long)a->user, (unsigned long)b->user) ?:
		    ksem_compare((unsigned long)a->with.slot, (unsigned long)b->with.slot);
	u32 i;

	for (i = 0; !order && i < a->nr; i++)
		order = ksem_compare((unsigned long)a->want[i].slot, (unsigned long)b->want[i].slot);
	return order;
}

static void ksem_group_count_slots(const struct ksem_policy *policy, struct ksem_group *group)
{
	u32 i;

	group->nr_live = 0;
	group->nr_open = 0;
	for (i = 0; i < group->nr; i++) {
		group->nr_live += !group->want[i].slot->dropped;
		group->nr_open += !!ksem_slot_room(policy->slots, group->want[i].slot);
	}
}

static void ksem_want_link(struct ksem_group *group, struct ksem_want *want)
{
	want->group = group;
	list_add(&want->node, &want->slot->wanted);
}

/* The group that is like @group, which becomes that group if there is none yet. */
static struct ksem_group *ksem_group_join(struct ksem_policy *policy, struct ksem_group *group)
{
	struct rb_node *like = rb_find_add(&group->node, &policy->groups, ksem_group_compare);
	u32 i;

	if (like)
		return rb_entry(like, struct ksem_group, node);
	for (i = 0; i < group->nr; i++)
		ksem_want_link(group, &group->want[i]);
	if (group->with.slot)
		ksem_want_link(group, &group->with);
	ksem_group_count_slots(policy, group);
	return group;
}

static void ksem_group_dissolve(struct ksem_policy *policy, struct ksem_group *group)
{
	u32 i;

	rb_erase(&group->node, &policy->groups);
	for (i = 0; i < group->nr; i++)
		list_del(&group->want[i].node);
	if (group->with.slot)
		list_del(&group->with.node);
}

/* Users */

static bool ksem_user_less(struct rb_node *left, const struct rb_node *right)
{
	const struct ksem_waiter *a = rb_entry(left, struct ksem_waiter, by_user);
	const struct ksem_waiter *b = rb_entry(right, struct ksem_waiter, by_user);

	return a->group != b->group ? a->group < b->group : ksem_waiter_before(a, b);
}

/* @user's first waiter in the group after @group, or in its first group if that is NULL. */
static struct ksem_waiter *ksem_user_next(const struct ksem_user *user,
					  const struct ksem_group *group)
{
	struct ksem_waiter *waiter = ksem_user_waiter(user->waiters.rb_node), *next = NULL;

	while (waiter) {
		if ((unsigned long)waiter->group > (unsigned long)group) {
			next = waiter;
			waiter = ksem_user_waiter(waiter->by_user.rb_left);
		} else {
			waiter = ksem_user_waiter(waiter->by_user.rb_right);
		}
	}
	return next;
}

#define ksem_for_each_group_of(waiter, user) \
	for (waiter = ksem_user_next(user, NULL); waiter; waiter = ksem_user_next(user, waiter->group))

/* The most that a grant to @waiter could add to its user's weight. */
u64 ksem_policy_weight(const struct ksem_policy *policy, const struct ksem_waiter *waiter)
{
	if (waiter->group->need && policy->slots)
		return ksem_sizes_weight(policy->slots, waiter);
	return (u64)waiter->permits * KSEM_WHOLE;
}

/* May @waiter add at most @weight? A request for a part can, on slots that are large enough. */
static bool ksem_waiter_limit(const struct ksem_policy *policy, struct ksem_waiter *waiter,
			      u64 weight)
{
	if (!waiter->group->need)
		return (u64)waiter->permits * KSEM_WHOLE <= weight;
	waiter->least_size = ksem_sizes_least(waiter, weight);
	return ksem_waiter_servable(policy, waiter);
}

/* Decide again which waiters of @user are candidates, and with what rank. */
void ksem_policy_user_changed(struct ksem_policy *policy, struct ksem_user *user)
{
	u64 weight = ksem_user_weight(user), cap = ksem_user_cap(policy, user);
	struct ksem_waiter *waiter, *first = NULL;

	ksem_for_each_group_of(waiter, user)
		if (!first || ksem_waiter_before(waiter, first))
			first = waiter;

	ksem_for_each_group_of(waiter, user) {
		/* Room is left for the user's first request, or its others could starve it. */
		u64 taken = weight + (waiter == first ? 0 : ksem_policy_weight(policy, first));

		ksem_candidate_remove(policy, waiter);
		if (policy->order == KSEM_ORDER_FAIR) {
			waiter->rank.held = weight;
			waiter->rank.served = ksem_user_served(policy, user);
		}
		if (taken < cap && ksem_waiter_limit(policy, waiter, cap - taken))
			ksem_candidate_add(policy, waiter);
	}
}

/* Waiters */

/* True if ksem_policy_user_changed() must follow. */
static bool ksem_waiter_place(struct ksem_policy *policy, struct ksem_waiter *waiter)
{
	struct ksem_waiter *next;

	waiter->rank = (struct ksem_rank){ .priority = waiter->priority, .ticket = waiter->ticket };
	if (policy->inherit)
		waiter->rank.priority += waiter->rt_priority * (2 * KSEM_PRIORITY_MAX + 1);
	if (waiter->group->need)
		waiter->least_size = ksem_sizes_least(waiter, ksem_user_cap(policy, waiter->user));
	/* One that waits for a drain to end holds up nobody, not even its own user. */
	waiter->is_servable = ksem_waiter_servable(policy, waiter);
	if (!waiter->is_servable)
		return false;
	if (!ksem_policy_by_user(policy)) {
		ksem_candidate_add(policy, waiter);
		return false;
	}

	rb_add(&waiter->by_user, &waiter->user->waiters, ksem_user_less);
	next = ksem_user_waiter(rb_next(&waiter->by_user));
	if (next && next->group == waiter->group)
		ksem_candidate_remove(policy, next);
	return true;
}

static void ksem_waiter_enter(struct ksem_policy *policy, struct ksem_waiter *waiter)
{
	if (ksem_waiter_place(policy, waiter))
		ksem_policy_user_changed(policy, waiter->user);
}

static void ksem_waiter_leave(struct ksem_policy *policy, struct ksem_waiter *waiter)
{
	ksem_candidate_remove(policy, waiter);
	if (ksem_policy_by_user(policy) && waiter->is_servable) {
		rb_erase(&waiter->by_user, &waiter->user->waiters);
		ksem_policy_user_changed(policy, waiter->user);
	}
}

static void ksem_policy_new_round(struct ksem_policy *policy)
{
	policy->round++;
	policy->reserved_room = 0;
	policy->reserved_slots = 0;
	policy->reservations = 0;
}

/*
 * Let @waiter wait. Its group is NULL, or a new one whose labels have been looked up; that
 * passes to the policy unless @waiter is moved to an equal one.
 */
void ksem_policy_add(struct ksem_policy *policy, struct ksem_waiter *waiter)
{
	waiter->group = waiter->group ? ksem_group_join(policy, waiter->group) : &policy->any_slot;
	waiter->group->members++;
	list_add_tail(&waiter->node, &policy->waiters);
	ksem_waiter_enter(policy, waiter);
}

/* Returns @waiter's group if that is now the caller's to free, or else NULL. */
struct ksem_group *ksem_policy_remove(struct ksem_policy *policy, struct ksem_waiter *waiter)
{
	struct ksem_group *group = waiter->group;

	ksem_waiter_leave(policy, waiter);
	list_del(&waiter->node);
	waiter->group = NULL;
	ksem_policy_new_round(policy);
	if (--group->members || group == &policy->any_slot)
		return NULL;
	ksem_group_dissolve(policy, group);
	return group;
}

void ksem_policy_set_priority(struct ksem_policy *policy, struct ksem_waiter *waiter, int priority)
{
	ksem_waiter_leave(policy, waiter);
	waiter->priority = priority;
	ksem_waiter_enter(policy, waiter);
}

void ksem_policy_init(struct ksem_policy *policy)
{
	*policy = (struct ksem_policy){ .per_user = KSEM_UNLIMITED, .round = 1 };
	INIT_LIST_HEAD(&policy->waiters);
}

void ksem_policy_reconfigure(struct ksem_policy *policy)
{
	struct ksem_waiter *waiter;
	struct rb_node *node;

	if (policy->order != KSEM_ORDER_FAIR)
		ksem_policy_forget(policy);
	for (node = rb_first(&policy->groups); node; node = rb_next(node))
		ksem_group_count_slots(policy, rb_entry(node, struct ksem_group, node));

	policy->ready = RB_ROOT;
	list_for_each_entry(waiter, &policy->waiters, node) {
		waiter->is_candidate = false;
		waiter->user->waiters = RB_ROOT;
		waiter->group->candidates = RB_ROOT;
		waiter->group->first = NULL;
		waiter->group->is_ready = false;
	}
	list_for_each_entry(waiter, &policy->waiters, node)
		ksem_waiter_place(policy, waiter);
	/* Once for each user: at the root of its waiters. */
	list_for_each_entry(waiter, &policy->waiters, node)
		if (waiter->user->waiters.rb_node == &waiter->by_user)
			ksem_policy_user_changed(policy, waiter->user);
}

/* Why @waiter's user or slots rule it out for good: -ENXIO or -ERANGE. Or 0. */
int ksem_policy_refusal(const struct ksem_policy *policy, const struct ksem_waiter *waiter)
{
	const struct ksem_group *group = waiter->group ?: &policy->any_slot;
	u64 cap = ksem_user_cap(policy, waiter->user);
	const struct ksem_slots *slots = policy->slots;
	u32 most = KSEM_UNLIMITED;

	if (group != &policy->any_slot) {
		if (!slots || (group->with.slot && group->with.slot->dropped) ||
		    (group->nr && !group->nr_live) || (group->need && !slots->sized))
			return -ENXIO;
		if (group->need)
			most = ksem_sizes_count(slots, group, ksem_sizes_least(waiter, cap), false);
		else if (group->distinct)
			most = group->nr_live ?: slots->nr;
		else if (slots->per_slot)
			most = (group->nr_live ?: slots->nr) * slots->per_slot;
	}
	if (!group->need && (u64)waiter->permits * KSEM_WHOLE > cap)
		return -ERANGE;
	return waiter->permits > most ? -ERANGE : 0;
}

/* The choice */

/* The room on @slot that @group may have, and no earlier waiter has reserved. */
static u32 ksem_policy_room(const struct ksem_policy *policy, const struct ksem_group *group,
			    const struct ksem_slot *slot)
{
	if (slot->reserved == policy->round || (slot->drain && !group->repair))
		return 0;
	return ksem_slot_spare(policy->slots, slot);
}

static bool ksem_group_lacks_with(const struct ksem_policy *policy, const struct ksem_group *group)
{
	return group->with.slot && !ksem_policy_room(policy, group, group->with.slot);
}

/*
 * The most permits that the slots can give to one member of @group. A request is spread over as
 * many slots as it could have, so it gets a second permit on one only if all have room.
 */
static u32 ksem_group_room(const struct ksem_policy *policy, const struct ksem_group *group)
{
	const struct ksem_slots *slots = policy->slots;
	u32 i, room = 0, open = 0, all = 0;

	if (!slots)
		return KSEM_UNLIMITED;
	if (slots->sized)
		return ksem_sizes_room(policy, group->first);
	if (ksem_group_lacks_with(policy, group))
		return 0;
	if (!group->nr) {
		room = slots->room - policy->reserved_room;
		open = slots->nr_open - policy->reserved_slots;
		all = slots->nr - slots->nr_drained;
	}
	for (i = 0; i < group->nr; i++) {
		const struct ksem_slot *slot = group->want[i].slot;

		room += ksem_policy_room(policy, group, slot);
		open += !!ksem_policy_room(policy, group, slot);
		all += !slot->dropped && (!slot->drain || group->repair);
	}
	return open == all && !group->distinct ? room : open;
}

/* Let no later waiter of this round have @slot. */
void ksem_policy_reserve(struct ksem_policy *policy, struct ksem_slot *slot)
{
	u32 room = ksem_policy_room(policy, &policy->any_slot, slot);

	policy->reserved_room += room;
	policy->reserved_slots += !!room;
	slot->reserved = policy->round;
}

/* The first of @group does not find room. False if no later waiter may have anything. */
static bool ksem_group_reserve(struct ksem_policy *policy, const struct ksem_group *group)
{
	u32 i;

	if (policy->slots->sized) {
		ksem_sizes_reserve(policy, group->first);
		return true;
	}
	/* It gets that slot when it comes free, and needs nothing until then. */
	if (ksem_group_lacks_with(policy, group))
		return true;
	for (i = 0; i < group->nr; i++)
		if (!group->want[i].slot->drain || group->repair)
			ksem_policy_reserve(policy, group->want[i].slot);
	/* Drained slots are not among those that it waits for. */
	if (!group->nr && policy->slots->nr_drained)
		for (i = 0; i < policy->slots->nr; i++)
			if (!policy->slots->slot[i]->drain)
				ksem_policy_reserve(policy, policy->slots->slot[i]);
	return group->nr || policy->slots->nr_drained;
}

static bool ksem_may_be_passed(const struct ksem_policy *policy, const struct ksem_waiter *waiter,
			       u64 now, u64 pass_ns)
{
	return policy->order == KSEM_ORDER_ANY &&
	       (!waiter->passed_ns || now - waiter->passed_ns < pass_ns);
}

/**
 * ksem_policy_next() - choose the waiter that may be granted now
 * @policy: the policy
 * @free: the permits that the limit allows
 * @now: the time in nanoseconds, not 0
 * @pass_ns: for how long a waiter may be passed under KSEM_ORDER_ANY
 *
 * Return: The waiter, or NULL. To grant it, call ksem_policy_grant() before anything
 * changes, and then ksem_policy_remove().
 */
struct ksem_waiter *ksem_policy_next(struct ksem_policy *policy, u32 free, u64 now, u64 pass_ns)
{
	struct ksem_waiter *waiter, *best = NULL;
	struct ksem_group *group;
	u32 room;

	ksem_policy_new_round(policy);
	ksem_for_each_ready(group, policy) {
		waiter = group->first;
		room = ksem_group_room(policy, group);
		if (waiter->permits <= min(room, free))
			return waiter;
		if (ksem_may_be_passed(policy, waiter, now, pass_ns))
			continue;
		if (waiter->permits <= room || !ksem_group_reserve(policy, group))
			return NULL;
	}
	if (policy->order != KSEM_ORDER_ANY)
		return NULL;

	ksem_for_each_ready(group, policy) {
		if (!ksem_may_be_passed(policy, group->first, now, pass_ns))
			continue;
		waiter = ksem_candidate_within(group, min(ksem_group_room(policy, group), free));
		if (waiter && (!best || ksem_rank_before(&waiter->rank, &best->rank)))
			best = waiter;
	}
	return best;
}

/* Grants */

/* Add @permits like those of @use to its slot and to @user's discount. Negative to return them. */
void ksem_policy_use(struct ksem_policy *policy, struct ksem_user *user, const struct ksem_use *use,
		     int permits)
{
	struct ksem_slot *slot = use->slot;
	bool wanted = !list_empty(&slot->wanted);
	bool was_open = wanted && ksem_slot_room(policy->slots, slot);
	struct ksem_want *want;

	user->discount += (s64)permits * use->discount;
	ksem_slot_use(policy->slots, use, permits);
	if (!wanted || was_open == !!ksem_slot_room(policy->slots, slot))
		return;
	list_for_each_entry(want, &slot->wanted, node) {
		if (want != &want->group->with)
			want->group->nr_open += was_open ? -1 : 1;
		ksem_group_changed(policy, want->group);
	}
}

static void ksem_uses_add(struct ksem_uses *uses, struct ksem_slot *slot)
{
	uses->use[uses->nr++] = (struct ksem_use){ .slot = slot, .permits = 1 };
}

/* Put in the empty @uses the least used slots that @group may have, and share out @permits. */
static void ksem_policy_choose(const struct ksem_policy *policy, const struct ksem_group *group,
			       u32 permits, struct ksem_uses *uses)
{
	struct ksem_slot *slot, *with = group->with.slot;
	u32 i, others = permits - !!with;
	struct rb_node *node;

	for (i = 0; i < group->nr; i++) {
		slot = group->want[i].slot;
		if (slot != with && ksem_policy_room(policy, group, slot))
			ksem_uses_add(uses, slot);
	}
	if (uses->nr > others) {
		ksem_uses_sort_by_use(uses);
		uses->nr = others;
	}
	node = group->nr ? NULL : rb_first(&policy->slots->by_use);
	for (; node && uses->nr < others; node = rb_next(node)) {
		slot = rb_entry(node, struct ksem_slot, by_use);
		if (slot != with && ksem_policy_room(policy, group, slot))
			ksem_uses_add(uses, slot);
	}
	if (with)
		ksem_uses_add(uses, with);
	if (permits > uses->nr)
		ksem_uses_spread(uses, permits - uses->nr);
}

static noinline void ksem_policy_assign(struct ksem_policy *policy,
					const struct ksem_waiter *waiter, struct ksem_uses *uses)
{
	u32 i;

	if (policy->slots->sized)
		ksem_sizes_choose(policy, waiter, uses);
	else
		ksem_policy_choose(policy, waiter->group ?: &policy->any_slot, waiter->permits, uses);
	for (i = 0; i < uses->nr; i++)
		ksem_policy_use(policy, waiter->user, &uses->use[i], uses->use[i].permits);
	ksem_uses_sort_by_index(uses);
}

static void ksem_policy_mark_passed(struct ksem_policy *policy, const struct ksem_waiter *waiter,
				    u64 now)
{
	struct ksem_group *group;

	ksem_for_each_ready(group, policy) {
		if (!ksem_rank_before(&group->first->rank, &waiter->rank))
			break;
		if (!group->first->passed_ns)
			group->first->passed_ns = now;
	}
}

/**
 * ksem_policy_grant() - give a waiter its slots; the caller has added its permits to its user's
 * @policy: the policy
 * @waiter: the one just chosen; or, while none waits, one that fits and has no group
 * @uses: empty, with room for the labels that its group names, or if that names none for
 *	the lesser of its permits and the labels
 * @now: as for ksem_policy_next(); not read while none waits
 */
void ksem_policy_grant(struct ksem_policy *policy, struct ksem_waiter *waiter,
		       struct ksem_uses *uses, u64 now)
{
	if (policy->order == KSEM_ORDER_ANY)
		ksem_policy_mark_passed(policy, waiter, now);
	if (policy->order == KSEM_ORDER_FAIR)
		waiter->user->served = ++policy->grants;
	if (policy->slots)
		ksem_policy_assign(policy, waiter, uses);
}
