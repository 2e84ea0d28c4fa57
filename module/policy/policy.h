/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_POLICY_H
#define _KSEM_POLICY_H

#include <uapi/linux/ksem.h>

#include "policy/slots.h"

/* What one permit counts against its user, unless it is for a part of a slot. */
#define KSEM_WHOLE	(1U << 16)

/* What ranks a waiter, in this order. */
struct ksem_rank {
	s32 priority;
	u64 held, served;
	u64 ticket;
};

/**
 * struct ksem_user - what one real uid has of a semaphore
 * @node: in ksem_sem.users
 * @uid: the kernel's number for it
 * @refs: the holders that count as this user
 * @held: its granted permits
 * @discount: the sum of ksem_use.discount over them
 * @uncapped: it stands for the drivers, to which per_user does not apply
 * @served: ksem_policy.grants at its last grant under the fair order
 * @waiters: while users matter, its waiters, by group and then by rank
 * @forecast: scratch for ksem_forecast_sort()
 * @forecast.node: among the users with waiters left
 * @forecast.waiters: those waiters
 * @forecast.rank: that of the first of them
 * @forecast.held: its weight once that one is granted
 * @forecast.over_cap: that would be more than per_user
 */
struct ksem_user {
	struct rb_node node;
	u32 uid, refs;
	bool uncapped;
	u64 held, discount, served;
	struct rb_root waiters;
	struct {
		struct rb_node node;
		struct list_head waiters;
		struct ksem_rank rank;
		u64 held;
		bool over_cap;
	} forecast;
};

/**
 * struct ksem_want - one label that a group names
 * @node: in ksem_slot.wanted while the group has members
 * @group: the group
 * @slot: the label, once it has been looked up
 * @label: its text
 */
struct ksem_want {
	struct list_head node;
	struct ksem_group *group;
	struct ksem_slot *slot;
	const char *label;
};

/**
 * struct ksem_group - the waiters that ask the same of their labels
 * @node: in ksem_policy.groups
 * @ready: in ksem_policy.ready, if @is_ready
 * @candidates: the members that take part in the choice, by rank
 * @first: the best of them, or NULL
 * @members: its waiters
 * @is_ready: it has candidates, and its labels are not all full
 * @distinct: each permit must be on another slot
 * @repair: it names one slot, and may have that although it is drained
 * @need: the part of a slot that each permit is for, or 0
 * @user: with a @need, whose requests they are, since the cap decides which slots will do
 * @nr: the length of @want; 0 if any label will do
 * @nr_live: those of them that are not dropped
 * @nr_open: those of them that have room
 * @with: the label that one permit must carry, if its slot is not NULL
 * @want: the labels that will do, in strcmp() order
 */
struct ksem_group {
	struct rb_node node, ready;
	struct rb_root candidates;
	struct ksem_waiter *first;
	u32 members;
	bool is_ready, distinct, repair;
	u64 need;
	const struct ksem_user *user;
	u32 nr, nr_live, nr_open;
	struct ksem_want with;
	struct ksem_want *want;
};

/**
 * struct ksem_waiter - a request as the policy sees it
 * @user: who asks
 * @group: what it asks of its labels
 * @permits: how many
 * @priority: as asked for
 * @rt_priority: its task's real-time priority, or 0
 * @ticket: grows with the time of arrival
 * @passed_ns: when it was first passed, or 0
 * @node: in ksem_policy.waiters
 * @by_user: in ksem_user.waiters
 * @by_rank: in ksem_group.candidates, if @is_candidate
 * @rank: as of the last change to it or its user
 * @least_size: the smallest slot that its need and its user's cap allow
 * @lightest: the negative of the fewest permits in its subtree of @by_rank
 * @is_candidate: it takes part in the choice
 * @is_servable: the slots in service could serve it; if not, it is in neither tree
 *
 * The caller sets the fields up to @passed_ns, and zeroes the rest.
 */
struct ksem_waiter {
	struct ksem_user *user;
	struct ksem_group *group;
	u32 permits;
	s16 priority;
	u16 rt_priority;
	u64 ticket, passed_ns;

	struct list_head node;
	struct rb_node by_user, by_rank;
	struct ksem_rank rank;
	u64 least_size;
	s32 lightest;
	bool is_candidate, is_servable;
};

/**
 * struct ksem_policy - all that decides who is next
 * @order: KSEM_ORDER_*
 * @per_user: the cap, or KSEM_UNLIMITED
 * @inherit: real-time priorities count
 * @slots: or NULL
 * @drain: who took the whole semaphore out of service and why, or NULL
 * @waiters: all of them, in no order
 * @groups: those with members, but for @any_slot
 * @ready: the groups that are worth trying, by their first candidates' rank
 * @any_slot: the group of the waiters that ask nothing of their labels
 * @grants: counts the grants under the fair order
 * @forgotten: those up to this one no longer count
 * @round: counts the choices, so that no ksem_slot.reserved needs clearing
 * @reserved_room: the room on the labels that are reserved in this round
 * @reserved_slots: how many of them have room
 * @reservations: the searches for a slot to reserve in this round
 *
 * Call ksem_policy_reconfigure() after changing one of the first five, or a slot.
 */
struct ksem_policy {
	u32 order, per_user;
	bool inherit;
	struct ksem_slots *slots;
	struct ksem_drain *drain;

	struct list_head waiters;
	struct rb_root groups, ready;
	struct ksem_group any_slot;
	u64 grants, forgotten;
	u64 round;
	u32 reserved_room, reserved_slots, reservations;
};

static inline bool ksem_policy_by_user(const struct ksem_policy *policy)
{
	return policy->order == KSEM_ORDER_FAIR || policy->per_user != KSEM_UNLIMITED;
}

/* Can a later waiter go first, although none has a priority or names a slot? */
static inline bool ksem_policy_reorders(const struct ksem_policy *policy)
{
	return ksem_policy_by_user(policy) || policy->order == KSEM_ORDER_ANY || policy->inherit;
}

/* Might a request for @permits that names no slot have to wait, although that many are free? */
static inline bool ksem_policy_delays(const struct ksem_policy *policy, u32 permits)
{
	const struct ksem_slots *slots = policy->slots;

	return policy->per_user != KSEM_UNLIMITED || policy->drain ||
	       (slots && (slots->sized || slots->nr_drained || (permits > 1 && slots->per_slot > 1)));
}

static inline bool ksem_rank_before(const struct ksem_rank *a, const struct ksem_rank *b)
{
	if (a->priority != b->priority)
		return a->priority > b->priority;
	if (a->held != b->held)
		return a->held < b->held;
	if (a->served != b->served)
		return a->served < b->served;
	return a->ticket < b->ticket;
}

/* The order of one user's waiters, which grants do not change. */
static inline bool ksem_waiter_before(const struct ksem_waiter *a, const struct ksem_waiter *b)
{
	if (a->rank.priority != b->rank.priority)
		return a->rank.priority > b->rank.priority;
	return a->ticket < b->ticket;
}

static inline u64 ksem_user_served(const struct ksem_policy *policy, const struct ksem_user *user)
{
	return user->served > policy->forgotten ? user->served : 0;
}

/* What the fair order and the cap go by. */
static inline u64 ksem_user_weight(const struct ksem_user *user)
{
	return user->held * KSEM_WHOLE - user->discount;
}

/* The weight that @user may have. */
static inline u64 ksem_user_cap(const struct ksem_policy *policy, const struct ksem_user *user)
{
	return (u64)(user->uncapped ? KSEM_UNLIMITED : policy->per_user) * KSEM_WHOLE;
}

/* Nobody holds or waits, so past grants no longer matter. */
static inline void ksem_policy_forget(struct ksem_policy *policy)
{
	policy->forgotten = policy->grants;
}

void ksem_policy_init(struct ksem_policy *policy);
void ksem_policy_reconfigure(struct ksem_policy *policy);
int ksem_policy_refusal(const struct ksem_policy *policy, const struct ksem_waiter *waiter);
u64 ksem_policy_weight(const struct ksem_policy *policy, const struct ksem_waiter *waiter);
void ksem_policy_add(struct ksem_policy *policy, struct ksem_waiter *waiter);
struct ksem_group *ksem_policy_remove(struct ksem_policy *policy, struct ksem_waiter *waiter);
void ksem_policy_set_priority(struct ksem_policy *policy, struct ksem_waiter *waiter, int priority);
struct ksem_waiter *ksem_policy_next(struct ksem_policy *policy, u32 free, u64 now, u64 pass_ns);
void ksem_policy_grant(struct ksem_policy *policy, struct ksem_waiter *waiter,
		       struct ksem_uses *uses, u64 now);
void ksem_policy_use(struct ksem_policy *policy, struct ksem_user *user, const struct ksem_use *use,
		     int permits);
void ksem_policy_user_changed(struct ksem_policy *policy, struct ksem_user *user);
void ksem_policy_reserve(struct ksem_policy *policy, struct ksem_slot *slot);

void ksem_forecast_sort(struct ksem_policy *policy);

u64 ksem_sizes_weight(const struct ksem_slots *slots, const struct ksem_waiter *waiter);
u64 ksem_sizes_least(const struct ksem_waiter *waiter, u64 weight);
u32 ksem_sizes_count(const struct ksem_slots *slots, const struct ksem_group *group, u64 size,
		     bool in_service);
u32 ksem_sizes_room(const struct ksem_policy *policy, const struct ksem_waiter *waiter);
void ksem_sizes_reserve(struct ksem_policy *policy, const struct ksem_waiter *waiter);
void ksem_sizes_choose(const struct ksem_policy *policy, const struct ksem_waiter *waiter,
		       struct ksem_uses *uses);

#endif /* _KSEM_POLICY_H */
