// SPDX-License-Identifier: GPL-2.0-only
/* The order in which waiters would be served, for listings. Like policy.c, it needs no kernel. */
#include <linux/kernel.h>
#include <linux/list_sort.h>

#include "policy/policy.h"

static int ksem_forecast_compare(void *unused, const struct list_head *a,
				 const struct list_head *b)
{
	return ksem_waiter_before(list_entry(b, struct ksem_waiter, node),
				  list_entry(a, struct ksem_waiter, node));
}

static bool ksem_forecast_less(struct rb_node *left, const struct rb_node *right)
{
	const struct ksem_user *a = rb_entry(left, struct ksem_user, forecast.node);
	const struct ksem_user *b = rb_entry(right, struct ksem_user, forecast.node);

	if (a->forecast.over_cap != b->forecast.over_cap)
		return b->forecast.over_cap;
	return ksem_rank_before(&a->forecast.rank, &b->forecast.rank);
}

/* Rank @user among @users by its next waiter, if it has one. */
static void ksem_forecast_add(const struct ksem_policy *policy, struct rb_root *users,
			      struct ksem_user *user, u64 served)
{
	const struct ksem_waiter *next;
	bool fair = policy->order == KSEM_ORDER_FAIR;

	next = list_first_entry_or_null(&user->forecast.waiters, struct ksem_waiter, node);
	if (!next)
		return;
	user->forecast.rank = (struct ksem_rank){
		.priority = next->rank.priority,
		.held = fair ? user->forecast.held : 0,
		.served = fair ? served : 0,
		.ticket = next->ticket,
	};
	user->forecast.held += ksem_policy_weight(policy, next);
	user->forecast.over_cap = user->forecast.held > ksem_user_cap(policy, user);
	rb_add(&user->forecast.node, users, ksem_forecast_less);
}

/* Sort @policy->waiters as if all were granted in turn, whatever their labels. */
void ksem_forecast_sort(struct ksem_policy *policy)
{
	struct ksem_waiter *waiter, *next;
	struct rb_root users = RB_ROOT;
	u64 grants = policy->grants;
	struct ksem_user *user;
	struct rb_node *node;
	bool first;

	list_sort(NULL, &policy->waiters, ksem_forecast_compare);
	if (!ksem_policy_by_user(policy))
		return;

	list_for_each_entry(waiter, &policy->waiters, node) {
		INIT_LIST_HEAD(&waiter->user->forecast.waiters);
		waiter->user->forecast.held = ksem_user_weight(waiter->user);
	}
	list_for_each_entry_safe(waiter, next, &policy->waiters, node) {
		user = waiter->user;
		first = list_empty(&user->forecast.waiters);
		list_move_tail(&waiter->node, &user->forecast.waiters);
		if (first)
			ksem_forecast_add(policy, &users, user, ksem_user_served(policy, user));
	}
	while ((node = rb_first(&users))) {
		user = rb_entry(node, struct ksem_user, forecast.node);
		rb_erase(node, &users);
		list_move_tail(user->forecast.waiters.next, &policy->waiters);
		ksem_forecast_add(policy, &users, user, ++grants);
	}
}
