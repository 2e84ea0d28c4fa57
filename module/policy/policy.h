/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_POLICY_H
#define _KSEM_POLICY_H

#include <uapi/linux/ksem.h>

#include "policy/slots.h"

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
 * @uncapped: it stands for the drivers, to which per_user does not apply
 * @served: ksem_policy.grants at its last grant under the fair order
 * @waiters: while users matter, its waiters, by group and then by rank
 * @forecast: scratch for ksem_forecast_sort()
 * @forecast.node: among the users with waiters left
 * @forecast.waiters: those waiters
 * @forecast.rank: that of the first of them
 * @forecast.held: @held once that one is granted
 * @forecast.over_cap: that would be more than per_user
 */
struct ksem_user {
	struct rb_node node;
	u32 uid, refs;
	bool uncapped;
	u64 held, served;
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
 * @distinct: each permit must carry another label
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
	bool is_ready, distinct;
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
 * @lightest: the negative of the fewest permits in its subtree of @by_rank
 * @is_candidate: it takes part in the choice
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
	s32 lightest;
	bool is_candidate;
};

/**
 * struct ksem_policy - all that decides who is next
 * @order: KSEM_ORDER_*
 * @per_user: the cap, or KSEM_UNLIMITED
 * @inherit: real-time priorities count
 * @slots: the labels, or NULL
 * @waiters: all of them, in no order
 * @groups: those with members, but for @any_slot
 * @ready: the groups that are worth trying, by their first candidates' rank
 * @any_slot: the group of the waiters that ask nothing of their labels
 * @grants: counts the grants under the fair order
 * @forgotten: those up to this one no longer count
 * @round: counts the choices, so that no ksem_slot.reserved needs clearing
 * @reserved_room: the room on the labels that are reserved in this round
 * @reserved_slots: how many of them have room
 *
 * Call ksem_policy_reconfigure() after changing one of the first four, or the labels.
 */
struct ksem_policy {
	u32 order, per_user;
	bool inherit;
	struct ksem_slots *slots;

	struct list_head waiters;
	struct rb_root groups, ready;
	struct ksem_group any_slot;
	u64 grants, forgotten;
	u64 round;
	u32 reserved_room, reserved_slots;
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

static inline bool ksem_user_may_hold(const struct ksem_policy *policy,
				      const struct ksem_user *user, u64 permits)
{
	return user->uncapped || policy->per_user == KSEM_UNLIMITED || permits <= policy->per_user;
}

/* Nobody holds or waits, so past grants no longer matter. */
static inline void ksem_policy_forget(struct ksem_policy *policy)
{
	policy->forgotten = policy->grants;
}

void ksem_policy_init(struct ksem_policy *policy);
void ksem_policy_reconfigure(struct ksem_policy *policy);
u32 ksem_policy_most(const struct ksem_policy *policy, const struct ksem_waiter *waiter);
void ksem_policy_add(struct ksem_policy *policy, struct ksem_waiter *waiter);
struct ksem_group *ksem_policy_remove(struct ksem_policy *policy, struct ksem_waiter *waiter);
void ksem_policy_set_priority(struct ksem_policy *policy, struct ksem_waiter *waiter, int priority);
struct ksem_waiter *ksem_policy_next(struct ksem_policy *policy, u32 free, u64 now, u64 pass_ns);
void ksem_policy_grant(struct ksem_policy *policy, struct ksem_waiter *waiter,
		       struct ksem_uses *uses, u64 now);
void ksem_policy_use(struct ksem_policy *policy, struct ksem_slot *slot, int permits);
void ksem_policy_user_changed(struct ksem_policy *policy, struct ksem_user *user);
void ksem_forecast_sort(struct ksem_policy *policy);

#endif /* _KSEM_POLICY_H */
