/* SPDX-License-Identifier: GPL-2.0-only */
/* What the options add to the core's objects. The semaphore's lock guards all of it. */
#ifndef _KSEM_OPTIONS_TYPES_H
#define _KSEM_OPTIONS_TYPES_H

#include <linux/hrtimer.h>
#include <linux/timerqueue.h>
#include <linux/uidgid.h>

#include "policy/policy.h"
#include "policy/rate.h"

/* In the hard interrupt either way, but only PREEMPT_RT's must do without a spinlock_t. */
#define KSEM_TIMER_MODE	(IS_ENABLED(CONFIG_PREEMPT_RT) ? HRTIMER_MODE_ABS_HARD : HRTIMER_MODE_ABS)

/**
 * struct ksem_drain - why a slot or a semaphore is out of service
 * @uid: who drained it
 * @time_ns: when, by CLOCK_REALTIME
 * @note: the reason given
 */
struct ksem_drain {
	kuid_t uid;
	u64 time_ns;
	char note[];
};

/**
 * struct ksem_options - what a semaphore needs once any option is used
 * @sem: the semaphore
 * @policy: the order and the slots
 * @in_policy: the waiters are in @policy, which chooses among them. Until one needs that, they
 *	are served in order of arrival without it.
 * @plain_slots: it has slots without sizes, and nothing else needs to see each grant
 * @all_slots: the slots, and dropped ones that are still used or wanted
 * @data: text that is stored for user space, or NULL
 * @rate: or NULL
 * @timer: rings at @timer_due
 * @timer_due: the earliest of @rate_due, @cache_due and @expiries, or KSEM_FOREVER
 * @rate_due: when the next request has its tokens, if ksem_options_next() has just found that
 * @cache_due: while there are cached permits, when to recall them
 * @caches: the holders that have cached permits
 * @nr_places: the places that its holders have saved
 * @time_limit: the terms for new holds, or NULL
 * @expiries: the holds that have a signal to come
 * @nr_expiries: counts as struct ksem_rec_info_v2 describes
 * @boost: the real-time priority that holders have been lent, or 0
 * @boosts_stale: some holder may lack it
 * @ended_boosts: boosts to take away once the lock is dropped
 * @watchers: the ksem_watchers of this semaphore alone
 */
struct ksem_options {
	struct ksem_sem *sem;
	struct ksem_policy policy;
	bool in_policy, plain_slots;
	struct hlist_head all_slots;
	char *data;
	struct ksem_rate *rate;

	struct hrtimer timer;
	ktime_t timer_due, rate_due, cache_due;
	struct hlist_head caches;
	u32 nr_places;

	struct ksem_time_limit *time_limit;
	struct timerqueue_head expiries;
	u64 nr_expiries;

	u32 boost;
	bool boosts_stale;
	struct hlist_head ended_boosts;
	struct hlist_head watchers;
};

/**
 * struct ksem_hold_options - of a hold
 * @uses: its slots; the array stays when it is emptied
 * @time_limit: its terms, or NULL
 * @expiry: in ksem_options.expiries while it is granted and has a signal to come
 * @expired: it has had its SIGTERM
 * @thread: under priority inheritance, the thread that acquired; or NULL
 * @boost: the priority that it lends to that thread, or NULL
 */
struct ksem_hold_options {
	struct ksem_uses uses;
	struct ksem_time_limit *time_limit;
	struct timerqueue_node expiry;
	bool expired;
	struct pid *thread;
	struct ksem_boost *boost;
};

/**
 * struct ksem_cache - permits that a process takes and returns by itself
 * @node: in ksem_options.caches, if it has @permits
 * @page: the pinned page with the process's word
 * @turn: once the process has asked to cache while others waited; or NULL
 * @offset: of the word
 * @permits: how many
 * @grants: how often the process took some from its previous word
 */
struct ksem_cache {
	struct hlist_node node;
	struct page *page;
	struct ksem_turn *turn;
	u32 offset, permits, grants;
};

/**
 * struct ksem_holder_options - of a holder
 * @cache: its cached permits; only a retained holder has any
 * @places: the places that its interrupted threads have saved, by struct pid; each pins it
 * @nr_places: how many
 * @shares: the ksem_shares that point here; each pins it
 * @share: the one of them that shares its own hold, or NULL
 * @tagged: its requests that have a tag
 * @spare_uses: an array for its next request's slots
 */
struct ksem_holder_options {
	struct ksem_cache cache;
	struct rb_root places;
	u32 nr_places;
	struct hlist_head shares;
	struct ksem_share *share;
	struct hlist_head tagged;
	struct ksem_uses spare_uses;
};

/**
 * struct ksem_ask_options - what a request asks for besides permits
 * @priority: within KSEM_PRIORITY_MAX of 0
 * @in_service: it takes no drained slot, even if it may
 * @max_wait_ns: if not 0, the deadline becomes this long after it first arrived
 * @time_limit: terms of its own, or NULL
 * @group: from ksem_group_parse(); the queue may take it, and then leaves NULL
 * @tag: if not NULL, the request ends with KSEM_AGAIN when its process gains a hold, and at
 *	ksem_restart_if(). It may then be run again, and has its old place.
 *	Only for a blocking request of the current process.
 */
struct ksem_ask_options {
	s16 priority;
	bool in_service;
	u64 max_wait_ns;
	struct ksem_time_limit *time_limit;
	struct ksem_group *group;
	const void *tag;
};

/**
 * struct ksem_which - the permits that a release names
 * @label: their slot
 * @need: the part of it that each is for; 0 for any
 */
struct ksem_which {
	char label[KSEM_LABEL_SIZE];
	u64 need;
};

/**
 * struct ksem_request_options - of a request
 * @waiter: what the policy knows of it
 * @need: that of its group, which it leaves before its last event
 * @tokens: what its grant took of the rate
 * @woken_ns: where there are turns, when its task was woken for that grant; or 0
 * @tag: as it was asked
 * @tagged: in ksem_holder_options.tagged, if it has a @tag
 */
struct ksem_request_options {
	struct ksem_waiter waiter;
	u64 need;
	struct ksem_tokens tokens;
	u64 woken_ns;
	const void *tag;
	struct hlist_node tagged;
};

#endif /* _KSEM_OPTIONS_TYPES_H */
