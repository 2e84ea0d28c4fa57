// SPDX-License-Identifier: GPL-2.0-only
/* From the points of options.h to each option, and the timer that they share. */
#include <linux/moduleparam.h>
#include <linux/slab.h>

#include "core/core.h"
#include "options/labels.h"
#include "options/place.h"
#include "options/share.h"
#include "options/time_limit.h"

static unsigned int ksem_pass_ms = 10 * MSEC_PER_SEC;
module_param_named(pass_ms, ksem_pass_ms, uint, 0644);
MODULE_PARM_DESC(pass_ms, "Milliseconds for which a request may be passed under the order 'any'");

/* A semaphore */

/* From a timer's interrupt: have somebody take the lock. */
void ksem_options_alert(struct ksem_sem *sem)
{
	ksem_pending_add(sem, NULL);
	/* PREEMPT_RT cannot wake a poll from a hard interrupt, so there the worker must. */
	if (!IS_ENABLED(CONFIG_PREEMPT_RT))
		ksem_pending_wake_poller(sem);
}

static enum hrtimer_restart ksem_options_ring(struct hrtimer *timer)
{
	ksem_options_alert(container_of(timer, struct ksem_options, timer)->sem);
	return HRTIMER_NORESTART;
}

/* Give @sem the zeroed *@spare, which may be NULL, unless it has options already. */
int ksem_options_attach(struct ksem_sem *sem, struct ksem_options **spare)
{
	struct ksem_options *options = *spare;

	if (sem->options || !options)
		return sem->options ? 0 : -ENOMEM;
	*spare = NULL;
	options->sem = sem;
	ksem_policy_init(&options->policy);
	hrtimer_setup(&options->timer, ksem_options_ring, CLOCK_MONOTONIC, KSEM_TIMER_MODE);
	options->timer_due = KSEM_FOREVER;
	options->rate_due = KSEM_FOREVER;
	timerqueue_init_head(&options->expiries);
	sem->options = options;
	return 0;
}

/*
 * Give @sem its options, dropping the lock if it has none. They stay for as long as the lock is
 * held, and while it has a handle for acquiring, a holder, a gate or a watcher.
 */
int ksem_options_need(struct ksem_sem *sem)
{
	struct ksem_options *spare;
	int err;

	if (sem->options)
		return 0;
	ksem_unlock(sem);
	spare = kzalloc(sizeof(*spare), GFP_KERNEL_ACCOUNT);
	ksem_lock(sem);
	err = ksem_options_attach(sem, &spare);
	kfree(spare);
	return err;
}

static bool ksem_options_besides_slots(const struct ksem_options *options)
{
	return options->policy.inherit || ksem_policy_by_user(&options->policy) ||
	       options->policy.drain || options->rate || options->time_limit;
}

/* Does a setting need to see each grant? */
bool ksem_options_are_set(const struct ksem_sem *sem)
{
	const struct ksem_options *options = sem->options;

	return sem->unowned || (options && (options->policy.slots || ksem_options_besides_slots(options)));
}

/* After a change to the settings or to the saved places. */
void ksem_options_changed(struct ksem_sem *sem)
{
	struct ksem_options *options = sem->options;

	sem->plain = !sem->removed && !ksem_options_are_set(sem) && !(options && options->nr_places);
	if (!options)
		return;
	sem->turns = options->policy.order == KSEM_ORDER_ANY;
	options->plain_slots = options->policy.slots && !options->policy.slots->sized &&
			       !ksem_options_besides_slots(options) && !options->nr_places;
}

/* The timer is not running. */
void ksem_options_free(struct ksem_sem *sem)
{
	struct ksem_options *options = sem->options;

	if (!options)
		return;
	ksem_slots_replace(options, NULL);
	ksem_time_limit_put(options->time_limit);
	if (options->policy.inherit && !sem->removed)
		ksem_fork_probe_put();
	kfree(options->policy.drain);
	kfree(options->data);
	kfree(options->rate);
	kfree(options);
	sem->options = NULL;
}

/* Nobody uses the semaphore. Would new options be the same as these? */
static bool ksem_options_unused(const struct ksem_options *options)
{
	const struct ksem_sem *sem = options->sem;

	return RB_EMPTY_ROOT(&sem->holders) && !sem->nr_gates && !ksem_options_are_set(sem) &&
	       options->policy.order == KSEM_ORDER_FIFO && !options->nr_expiries && !options->data &&
	       hlist_empty(&options->watchers) && hlist_empty(&options->ended_boosts);
}

/* When the rate next needs the lock taken. */
static ktime_t ksem_options_rate_due(struct ksem_options *options)
{
	const struct ksem_sem *sem = options->sem;
	ktime_t due = options->rate_due;

	options->rate_due = KSEM_FOREVER;
	if (sem->nr_waiters)
		return due;
	/* If a temporary semaphore went sooner, its next user would start with a fresh rate. */
	due = ksem_rate_rested(options->rate);
	return sem->temporary && !sem->removed && !sem->handles && due > ktime_get() ? due :
										       KSEM_FOREVER;
}

/* The timer runs only while the semaphore has a name, a waiter, a hold or a cache. */
static void ksem_options_set_timer(struct ksem_options *options)
{
	ktime_t due = min(ksem_time_limit_due(options), ksem_cache_due(options));

	if (options->rate)
		due = min(due, ksem_options_rate_due(options));
	if (due == options->timer_due)
		return;
	options->timer_due = due;
	if (due == KSEM_FOREVER)
		hrtimer_cancel(&options->timer);
	else
		hrtimer_start(&options->timer, due, KSEM_TIMER_MODE);
}

static noinline void ksem_options_tend(struct ksem_options *options)
{
	if (options->policy.inherit || options->boost)
		ksem_inherit_update(options);
	ksem_options_set_timer(options);
	if (!options->sem->handles && ksem_options_unused(options))
		ksem_options_free(options->sem);
}

void __ksem_options_update(struct ksem_options *options)
{
	struct ksem_sem *sem = options->sem;

	if (!sem->held && !sem->nr_waiters)
		ksem_policy_forget(&options->policy);
	if (options->policy.inherit || options->boost || options->rate || !sem->handles ||
	    options->timer_due != KSEM_FOREVER || ksem_time_limit_due(options) != KSEM_FOREVER ||
	    ksem_cache_any(options))
		ksem_options_tend(options);
}

void ksem_options_work(struct ksem_sem *sem)
{
	if (sem->options)
		ksem_time_limit_enforce(sem->options);
}

void ksem_options_remove(struct ksem_sem *sem)
{
	struct ksem_options *options = sem->options;
	struct rb_node *node;

	if (!options)
		return;
	for (node = rb_first(&sem->holders); node && options->nr_places; node = rb_next(node))
		ksem_place_drop_all(ksem_holder_of(node));
	ksem_quota_refund(&sem->charge,
			  sem->charge.label_bytes - ksem_slots_bytes_after(options, NULL));
	ksem_slots_replace(options, NULL);
	if (options->policy.inherit)
		ksem_fork_probe_put();
}

/* The order of the waiters */

static void ksem_policy_enter(struct ksem_options *options, struct ksem_request *request)
{
	struct ksem_waiter *waiter = &request->opt.waiter;

	waiter->user = request->hold.holder->user;
	waiter->permits = request->hold.permits;
	waiter->ticket = request->hold.id;
	waiter->rt_priority = request->urgency;
	ksem_policy_add(&options->policy, waiter);
}

/* Have the policy choose among the waiters, until there are none. */
void ksem_options_use_policy(struct ksem_sem *sem)
{
	struct ksem_request *request, *next;

	if (sem->options->in_policy)
		return;
	sem->options->in_policy = true;
	ksem_for_each_waiting(request, next, sem) {
		ksem_policy_enter(sem->options, request);
		cond_resched();
	}
}

/* After a change to the order, the cap, the slots or what is drained. */
void ksem_options_reconfigure(struct ksem_sem *sem)
{
	struct ksem_policy *policy = &sem->options->policy;

	ksem_policy_reconfigure(policy);
	if (sem->nr_waiters &&
	    (ksem_policy_reorders(policy) || ksem_policy_delays(policy, KSEM_LIMIT_MAX)))
		ksem_options_use_policy(sem);
	ksem_options_changed(sem);
}

/* Its user holds nothing and has no other request, so no grant or release changes its rank. */
static bool ksem_rank_is_fixed(const struct ksem_holder *holder)
{
	return holder->pins == 1 && holder->user->refs == 1 && !holder->user->held;
}

/* The waiters are to be served in order of arrival. Is that still so with the ordinary @request? */
static bool ksem_belongs_last(const struct ksem_sem *sem, const struct ksem_request *request)
{
	const struct ksem_policy *policy = &sem->options->policy;
	const struct ksem_hold *new = &request->hold, *last;

	if (policy->inherit)
		return false;
	if (policy->order == KSEM_ORDER_FIFO || !sem->nr_waiters)
		return true;
	last = list_last_entry(&sem->waiters, struct ksem_hold, node);
	/* It could pass only one that asks for more. */
	if (policy->order == KSEM_ORDER_ANY)
		return new->permits >= last->permits;
	return sem->nr_users == 1 ||
	       (ksem_rank_is_fixed(new->holder) && ksem_rank_is_fixed(last->holder) &&
		ksem_user_served(policy, new->holder->user) >=
		ksem_user_served(policy, last->holder->user));
}

void __ksem_options_enqueue(struct ksem_request *request, struct ksem_ask *ask)
{
	struct ksem_waiter *waiter = &request->opt.waiter;
	struct ksem_sem *sem = request->hold.holder->sem;
	struct ksem_options *options = sem->options;

	/* One that has waited before does not belong at the back. */
	if (!options->in_policy && !waiter->group && !waiter->priority && !request->queued_ns &&
	    !ksem_policy_delays(&options->policy, ask->permits) && ksem_belongs_last(sem, request))
		return;
	ksem_options_use_policy(sem);
	ksem_policy_enter(options, request);
	if (waiter->group == ask->opt.group)
		ask->opt.group = NULL;
}

void __ksem_options_dequeue(struct ksem_options *options, struct ksem_request *request)
{
	struct ksem_group *group = ksem_policy_remove(&options->policy, &request->opt.waiter);

	if (group)
		ksem_group_free(options->sem, group);
	options->in_policy = options->sem->nr_waiters;
}

struct ksem_request *__ksem_options_next(struct ksem_options *options, struct ksem_request *next,
					 u64 now)
{
	u64 due, pass_ns = (u64)READ_ONCE(ksem_pass_ms) * NSEC_PER_MSEC;
	struct ksem_waiter *waiter;

	if (options->in_policy) {
		waiter = ksem_policy_next(&options->policy, ksem_sem_free(options->sem), now, pass_ns);
		next = waiter ? container_of(waiter, struct ksem_request, opt.waiter) : NULL;
	}
	due = next && options->rate ? ksem_rate_due(options->rate, next->hold.permits) : 0;
	options->rate_due = due > now ? due : KSEM_FOREVER;
	return due > now ? NULL : next;
}

/* Put @sem->waiters in the order in which they would be granted, for a listing. */
void ksem_options_sort_waiters(struct ksem_sem *sem)
{
	struct ksem_request *request;

	if (!sem->options || !sem->options->in_policy)
		return;
	ksem_forecast_sort(&sem->options->policy);
	list_for_each_entry(request, &sem->options->policy.waiters, opt.waiter.node)
		list_move_tail(&request->hold.node, &sem->waiters);
}

/* Give the waiting request with @id another priority, if the caller may. May drop the lock. */
int ksem_prioritize(struct ksem_sem *sem, u64 id, int priority)
{
	struct ksem_request *request;
	int err = sem->nr_waiters ? ksem_options_need(sem) : -ENOENT;

	if (err)
		return err;
	/* No turn goes on beside a waiter of a higher priority. */
	ksem_cache_recall_all(sem);
	request = ksem_queue_find(sem, id);
	if (!request)
		return -ENOENT;
	if ((priority > request->opt.waiter.priority ||
	     !ksem_user_is(request->hold.holder->user, current_uid())) && ksem_access_prioritize(sem))
		return -EPERM;
	ksem_options_use_policy(sem);
	ksem_policy_set_priority(&sem->options->policy, &request->opt.waiter, priority);
	return 0;
}

/* A request */

int __ksem_options_prepare(struct ksem_request *request, const struct ksem_ask *ask)
{
	struct ksem_holder *holder = request->hold.holder;
	struct ksem_sem *sem = holder->sem;
	int err;

	/* A request that is run again has the priority that it was given meanwhile. */
	if (!request->queued_ns)
		request->opt.waiter.priority = ask->opt.priority;
	if (ask->opt.tag && !request->opt.tag) {
		request->opt.tag = ask->opt.tag;
		hlist_add_head(&request->opt.tagged, &holder->opt.tagged);
	}
	err = sem->options ? 0 : ksem_options_need(sem);
	if (!err && ksem_sem_slots(sem))
		err = ksem_uses_prepare(request, ask);
	if (holder->dead)
		return -ESRCH;
	if (!err && ksem_cache_any(sem->options))
		ksem_cache_recall_for(holder, ask);
	return err;
}

int __ksem_options_submit(struct ksem_request *request, struct ksem_ask *ask)
{
	struct ksem_holder *holder = request->hold.holder;
	struct ksem_group *group = ask->opt.group;
	struct ksem_sem *sem = holder->sem;
	int err;

	if (unlikely(sem->options->nr_places) && ask->deadline != KSEM_NO_WAIT && !ask->poll)
		ksem_place_resume(request, ask);
	if (ask->opt.max_wait_ns && ask->deadline != KSEM_NO_WAIT)
		ask->deadline = (request->queued_ns ?: ktime_get_ns()) + ask->opt.max_wait_ns;
	if (ask->opt.time_limit && !request->hold.opt.time_limit)
		ksem_time_limit_ask(&request->hold, ask->opt.time_limit);
	if (sem->options->policy.inherit && holder->pid == task_tgid(current) &&
	    !request->hold.opt.thread)
		request->hold.opt.thread = get_pid(task_pid(current));

	request->opt.waiter.group = group;
	if (!group || sem->removed)
		return 0;
	request->opt.need = group->need;
	group->user = group->need ? holder->user : NULL;
	if (request->queued_ns)
		ksem_group_prune(group, ksem_sem_slots(sem));
	err = ksem_group_look_up(group, ksem_sem_slots(sem));
	group->repair = !err && !ask->opt.in_service && ksem_drain_is_repair(sem, group);
	return err;
}

int __ksem_options_refusal(struct ksem_options *options, struct ksem_request *request, u32 permits)
{
	request->opt.waiter.user = request->hold.holder->user;
	request->opt.waiter.permits = permits;
	return ksem_policy_refusal(&options->policy, &request->opt.waiter) ?:
	       (options->rate && permits > options->rate->burst ? -ERANGE : 0);
}

void __ksem_options_grant(struct ksem_options *options, struct ksem_request *request, u64 now)
{
	struct ksem_waiter *waiter = &request->opt.waiter;
	struct ksem_hold *hold = &request->hold;

	waiter->user = hold->holder->user;
	waiter->permits = hold->permits;
	ksem_policy_grant(&options->policy, waiter, &hold->opt.uses, now);
	if (options->rate)
		request->opt.tokens = ksem_rate_spend(options->rate, hold->permits, now);
	if ((options->time_limit || hold->opt.time_limit) && hold->holder->pid)
		ksem_time_limit_start(options, hold);
	options->boosts_stale = true;
	if (options->sem->turns && ksem_sleeper_joined(&request->sleeper))
		request->opt.woken_ns = now;
}

int __ksem_options_collect(struct ksem_request *request)
{
	struct ksem_holder *holder = request->hold.holder;
	int err;

	if (holder->sem->unowned) {
		holder->user->held -= request->hold.permits;
		ksem_hold_forget(&request->hold);
		return 0;
	}
	if (request->hold.opt.uses.nr && holder->hold.opt.uses.nr) {
		err = ksem_uses_prepare_merge(request);
		if (err)
			return err;
	}
	/* Permits in use from the process's word are a hold that this must join. */
	ksem_cache_recall(holder);
	ksem_turn_earn(request);
	if (!hlist_empty(&holder->opt.tagged))
		ksem_restart_tagged(holder);
	return 0;
}

void __ksem_options_finish(struct ksem_request *request)
{
	struct ksem_uses *uses = &request->hold.opt.uses;

	if (request->opt.tag)
		hlist_del(&request->opt.tagged);
	ksem_uses_enlarge(&request->hold.holder->opt.spare_uses, uses);
	if (uses->use)
		kvfree(uses->use);
}

/* A hold */

void __ksem_options_merge(struct ksem_hold *to, struct ksem_hold *from)
{
	/* A thread that is known stays, until a later one is. */
	if (from->opt.thread || !to->permits) {
		swap(to->opt.thread, from->opt.thread);
		swap(to->opt.boost, from->opt.boost);
	}
	if (from->opt.uses.nr && to->opt.uses.nr)
		ksem_uses_merge(&to->opt.uses, &from->opt.uses);
	else if (from->opt.uses.nr)
		swap(to->opt.uses, from->opt.uses);
	if (from->opt.time_limit)
		ksem_time_limit_merge(to->holder->sem->options, to, from);
}

void __ksem_options_return(struct ksem_hold *hold, u32 permits, struct ksem_use *use)
{
	struct ksem_user *user = hold->holder->user;

	ksem_uses_return(hold, permits, use);
	if (!RB_EMPTY_ROOT(&user->waiters))
		ksem_policy_user_changed(&hold->holder->sem->options->policy, user);
}

void __ksem_options_clear(struct ksem_hold *hold)
{
	struct ksem_options *options = hold->holder->sem->options;

	if (hold->opt.time_limit)
		ksem_time_limit_stop(options, hold);
	ksem_inherit_end(options, hold);
}

/* An unowned semaphore has no holds, so anyone may release to it. */
static int ksem_release_unowned(struct ksem_sem *sem, u32 permits)
{
	if (permits > sem->held)
		return -EOVERFLOW;
	sem->held -= permits;
	ksem_event_call(sem, KSEM_EVENT_RELEASE, permits);
	return permits;
}

/* Release @permits, or all if that is 0, of the parts that ksem_uses_next_to_release() names. */
static int ksem_release_slot(struct ksem_holder *holder, u32 permits,
			     const struct ksem_which *which)
{
	struct ksem_uses *uses = &holder->hold.opt.uses;
	u32 part, left, held = ksem_uses_releasable(uses, which);
	struct ksem_use *use;

	permits = permits ?: held;
	if (!permits || permits > held)
		return -EPERM;
	for (left = permits; left; left -= part) {
		use = ksem_uses_next_to_release(uses, which);
		part = min(left, use->permits - use->released);
		if (holder->opt.share)
			ksem_share_release(holder, part, use);
		else
			ksem_hold_return(&holder->hold, part, use, KSEM_REASON_RELEASE);
		cond_resched();
	}
	return permits;
}

static int ksem_release_shared(struct ksem_holder *holder, u32 permits)
{
	u32 held = ksem_share_releasable(&holder->hold);

	permits = permits ?: held;
	if (!permits || permits > held)
		return -EPERM;
	ksem_share_release(holder, permits, NULL);
	return permits;
}

int ksem_options_release(struct ksem_sem *sem, struct ksem_holder *holder, u32 permits,
			 const struct ksem_which *which)
{
	int ret;

	if (sem->unowned)
		return ksem_release_unowned(sem, permits);
	if (!holder)
		return -EPERM;
	ksem_cache_recall(holder);
	ret = which ? ksem_release_slot(holder, permits, which) : ksem_release_shared(holder, permits);
	ksem_holder_tidy(holder);
	return ret;
}

/* A holder */

void ksem_options_exit(struct ksem_holder *holder)
{
	ksem_cache_recall(holder);
	ksem_place_drop_all(holder);
	if (holder->opt.share)
		ksem_share_take_over(holder);
}

void ksem_options_free_holder(struct ksem_holder *holder)
{
	kvfree(holder->hold.opt.uses.use);
	kvfree(holder->opt.spare_uses.use);
	kfree(holder->opt.cache.turn);
}
