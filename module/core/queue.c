// SPDX-License-Identifier: GPL-2.0-only
/*
 * Granting, queueing and refusing requests. Every decision is made under the semaphore's lock,
 * by the task whose call brought it on; policy.c says who is next.
 */
#include <linux/jiffies.h>
#include <linux/moduleparam.h>
#include <linux/poll.h>
#include <linux/slab.h>

#include "core/boost.h"
#include "core/event.h"
#include "core/hold.h"
#include "core/labels.h"
#include "core/queue.h"
#include "core/sem.h"
#include "core/time_limit.h"
#include "core/wake.h"

static unsigned int ksem_pass_ms = 10 * MSEC_PER_SEC;
module_param_named(pass_ms, ksem_pass_ms, uint, 0644);
MODULE_PARM_DESC(pass_ms, "Milliseconds for which a request may be passed under the order 'any'");

/* The uncontended acquire, which needs no request. False if it is not that simple. */
bool ksem_queue_take(struct ksem_holder *holder, u32 permits)
{
	struct ksem_hold *hold = &holder->hold;
	struct ksem_sem *sem = holder->sem;

	lockdep_assert_held(&sem->lock);
	if (!sem->plain || sem->nr_waiters || (u64)sem->held + permits > sem->limit ||
	    sem->nr_places || ksem_events_wanted_of(sem))
		return false;
	if (!hold->permits) {
		hold->id = ksem_sem_new_id(sem);
		ksem_hold_start(hold);
	}
	hold->permits += permits;
	holder->user->held += permits;
	sem->held += permits;
	sem->grants++;
	return true;
}

/* The queue itself */

static enum hrtimer_restart ksem_queue_ring(struct hrtimer *timer)
{
	struct ksem_sem *sem = container_of(timer, struct ksem_queue, timer)->sem;

	ksem_wake(sem, NULL);
	/* PREEMPT_RT cannot wake a poll from a hard interrupt, so there the worker must. */
	if (!IS_ENABLED(CONFIG_PREEMPT_RT))
		ksem_wake_poller(sem);
	return HRTIMER_NORESTART;
}

/* For ksem_queue_attach() or kfree(). Not under a lock. */
struct ksem_queue *ksem_queue_new(void)
{
	return kzalloc(sizeof(struct ksem_queue), GFP_KERNEL_ACCOUNT);
}

/* Give @sem the queue *@spare, unless it has one. */
void ksem_queue_attach(struct ksem_sem *sem, struct ksem_queue **spare)
{
	struct ksem_queue *queue = *spare;

	if (sem->queue)
		return;
	*spare = NULL;
	queue->sem = sem;
	ksem_policy_init(&queue->policy);
	spin_lock_init(&queue->pollers_lock);
	hrtimer_setup(&queue->timer, ksem_queue_ring, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_HARD);
	queue->timer_due = KSEM_FOREVER;
	queue->rate_due = KSEM_FOREVER;
	timerqueue_init_head(&queue->expiries);
	/* Pairs with the lockless readers in wake.c. */
	smp_store_release(&sem->queue, queue);
}

/* Must a request for @permits that asks nothing of its labels go through the policy? */
bool ksem_queue_is_needed(const struct ksem_sem *sem, u32 permits)
{
	const struct ksem_queue *queue = sem->queue;

	return sem->nr_waiters || permits > ksem_sem_free(sem) ||
	       (queue && (queue->rate || queue->policy.per_user != KSEM_UNLIMITED));
}

/* Why @waiter can never be granted, or 0. */
static int ksem_queue_refusal(struct ksem_sem *sem, const struct ksem_waiter *waiter)
{
	/* A limit of 0 is a pause, after which any limit may come. */
	u32 most = sem->limit ?: KSEM_LIMIT_MAX;
	const struct ksem_queue *queue = sem->queue;

	if (sem->removed)
		return -EIDRM;
	if (queue)
		most = min3(most, ksem_policy_most(&queue->policy, waiter),
			    queue->rate ? queue->rate->burst : most);
	if (!most || (!queue && waiter->group))
		return -ENXIO;
	if (waiter->permits <= most)
		return 0;
	sem->refusals++;
	return -ERANGE;
}

/* Leaving the queue */

/* Account for a wait that is over. Returns how long it was. */
static u64 ksem_queue_count_wait(struct ksem_queue *queue, const struct ksem_request *request,
				 u64 now)
{
	u64 waited_ns = now - request->queued_ns, bound_ns = NSEC_PER_MSEC;
	unsigned int bucket;

	for (bucket = 0; bucket < KSEM_WAIT_BUCKETS - 1 && waited_ns > bound_ns; bucket++)
		bound_ns *= 10;
	queue->waits[bucket]++;
	queue->wait_total_ns += waited_ns;
	queue->wait_max_ns = max(queue->wait_max_ns, waited_ns);
	return waited_ns;
}

static void ksem_queue_remove(struct ksem_queue *queue, struct ksem_request *request)
{
	struct ksem_group *group = ksem_policy_remove(&queue->policy, &request->waiter);

	if (group)
		ksem_group_free(queue->sem, group);
	if (!RB_EMPTY_NODE(&request->by_urgency))
		ksem_wake_remove(queue, request);
	queue->sem->nr_waiters--;
}

static void ksem_queue_decide(struct ksem_request *request, int result)
{
	WRITE_ONCE(request->result, result);
	if (request->poll)
		wake_up_poll(request->poll, EPOLLIN | EPOLLRDNORM | EPOLLPRI);
	else if (!ksem_sleeper_joined(&request->sleeper))
		return;
	else if (result)
		ksem_sleeper_interrupt(&request->sleeper);
	else
		ksem_count_hand_off(&request->hold.holder->sem->count, &request->sleeper);
}

/* @request is next, or nobody waits and it fits. @now is needed only if it is or was queued. */
static void ksem_queue_grant(struct ksem_sem *sem, struct ksem_request *request, u64 now)
{
	struct ksem_hold *hold = &request->hold;
	struct ksem_queue *queue = sem->queue;
	u64 waited_ns = 0;

	sem->held += hold->permits;
	sem->grants++;
	ksem_hold_start(hold);
	if (!queue) {
		request->waiter.user->held += hold->permits;
	} else {
		ksem_policy_grant(&queue->policy, &request->waiter, &hold->uses, now);
		if (request->result == KSEM_WAITING)
			ksem_queue_remove(queue, request);
		if (request->queued_ns)
			waited_ns = ksem_queue_count_wait(queue, request, now);
		if (queue->rate)
			request->tokens = ksem_rate_spend(queue->rate, hold->permits, now);
		if (queue->time_limit && hold->holder->pid)
			ksem_time_limit_start(queue, hold);
		queue->boosts_stale = true;
	}
	if (ksem_events_wanted())
		ksem_event_grant(hold, waited_ns);
	ksem_queue_decide(request, 0);
}

static void ksem_queue_leave(struct ksem_request *request, u64 now, enum ksem_reason reason)
{
	ksem_queue_remove(request->hold.holder->sem->queue, request);
	if (ksem_events_wanted())
		ksem_event_wait_ended(&request->hold, now - request->queued_ns, reason);
	ksem_hold_clear(&request->hold);
}

/* Fail @request with @err if it waits, or if it is granted and not collected. */
void ksem_queue_end(struct ksem_request *request, int err, enum ksem_reason reason)
{
	struct ksem_sem *sem = request->hold.holder->sem;
	u64 now;

	lockdep_assert_held(&sem->lock);
	if (request->result == KSEM_WAITING) {
		now = ktime_get_ns();
		ksem_queue_count_wait(sem->queue, request, now);
		ksem_queue_leave(request, now, reason);
	} else if (!request->result) {
		if (request->tokens.permits && sem->queue->rate)
			ksem_rate_refund(sem->queue->rate, request->tokens);
		ksem_hold_end(&request->hold, reason);
	} else {
		return;
	}
	ksem_queue_decide(request, err);
}

/* Fail the waiting @request with @err. Its thread will ask again, so its wait is not over. */
void ksem_queue_suspend(struct ksem_request *request, int err)
{
	ksem_queue_leave(request, ktime_get_ns(), KSEM_REASON_CANCEL);
	ksem_queue_decide(request, err);
}

void ksem_queue_end_all(struct hlist_head *requests, int err, enum ksem_reason reason)
{
	struct ksem_request *request;

	hlist_for_each_entry(request, requests, node) {
		ksem_queue_end(request, err, reason);
		cond_resched();
	}
}

/* @holder has gained a hold, which its waiting tagged requests may be able to share. */
void ksem_queue_restart_tagged(struct ksem_holder *holder)
{
	struct ksem_request *request;

	hlist_for_each_entry(request, &holder->tagged, node) {
		if (request->result == KSEM_WAITING)
			ksem_queue_suspend(request, KSEM_AGAIN);
		else
			ksem_queue_end(request, KSEM_AGAIN, KSEM_REASON_CANCEL);
		cond_resched();
	}
}

/* Have the waiting requests whose tags @match start again. */
void ksem_queue_restart_if(struct ksem_sem *sem, bool (*match)(const void *tag, const void *data),
			   const void *data)
{
	struct ksem_request *request, *next;

	lockdep_assert_held(&sem->lock);
	if (!sem->nr_waiters)
		return;
	ksem_for_each_waiting(request, next, sem) {
		if (request->tag && match(request->tag, data))
			ksem_queue_suspend(request, KSEM_AGAIN);
		cond_resched();
	}
}

/* After a change or a removal, end the waits that can no longer succeed. */
void ksem_queue_refuse_all(struct ksem_sem *sem)
{
	struct ksem_request *request, *next;
	int err;

	if (!sem->nr_waiters)
		return;
	ksem_for_each_waiting(request, next, sem) {
		err = ksem_queue_refusal(sem, &request->waiter);
		if (err)
			ksem_queue_end(request, err, KSEM_REASON_CANCEL);
		cond_resched();
	}
}

/* The waiting request with @id, or NULL. */
struct ksem_request *ksem_queue_find(struct ksem_sem *sem, u64 id)
{
	struct ksem_request *request, *next;

	lockdep_assert_held(&sem->lock);
	if (!sem->nr_waiters)
		return NULL;
	ksem_for_each_waiting(request, next, sem)
		if (request->hold.id == id)
			return request;
	return NULL;
}

/* Granting */

/* The request that may be granted at @now, or NULL. Notes when one that lacks tokens has them. */
static struct ksem_request *ksem_queue_next(struct ksem_queue *queue, u64 now)
{
	u64 pass_ns = (u64)READ_ONCE(ksem_pass_ms) * NSEC_PER_MSEC;
	struct ksem_waiter *next;

	next = ksem_policy_next(&queue->policy, ksem_sem_free(queue->sem), now, pass_ns);
	if (next && queue->rate && ksem_rate_due(queue->rate, next->permits) > now) {
		queue->rate_due = ksem_rate_due(queue->rate, next->permits);
		return NULL;
	}
	return next ? container_of(next, struct ksem_request, waiter) : NULL;
}

static noinline void ksem_queue_advance(struct ksem_queue *queue)
{
	struct ksem_sem *sem = queue->sem;
	struct ksem_request *next;
	u64 now;

	for (;;) {
		now = ktime_get_ns();
		next = ksem_queue_next(queue, now);
		if (!next)
			return;
		ksem_queue_grant(sem, next, now);
		if (!sem->nr_waiters || !ksem_sem_free(sem))
			return;
		cond_resched();
	}
}

/* Why a request that cannot be granted now may not wait either, or 0. */
static int ksem_queue_no_wait(struct ksem_sem *sem, const struct ksem_request *request,
			      ktime_t deadline, u64 now)
{
	if (deadline != KSEM_NO_WAIT && deadline <= (ktime_t)now) {
		sem->timeouts++;
		return -ETIMEDOUT;
	}
	/* It is among the waiters already. One that returns to its place was admitted before. */
	if (deadline != KSEM_NO_WAIT && (sem->nr_waiters <= sem->max_waiters || request->queued_ns))
		return 0;
	sem->refusals++;
	return deadline == KSEM_NO_WAIT ? -EAGAIN : -ENOBUFS;
}

/* A newcomer is ranked with the waiters, and so is granted exactly if it is next. */
static int ksem_queue_join(struct ksem_queue *queue, struct ksem_request *request,
			   struct ksem_group **group, ktime_t deadline)
{
	struct ksem_sem *sem = queue->sem;
	u64 now = ktime_get_ns();
	int err;

	request->waiter.ticket = request->hold.id;
	request->waiter.rt_priority = ksem_boost_current_priority();
	ksem_policy_add(&queue->policy, &request->waiter);
	if (request->waiter.group == *group)
		*group = NULL;
	sem->nr_waiters++;
	WRITE_ONCE(request->result, KSEM_WAITING);
	/* No other is granted on its account until it is known to stay. */
	if (ksem_sem_free(sem) && ksem_queue_next(queue, now) == request) {
		ksem_queue_grant(sem, request, now);
		return 0;
	}

	err = ksem_queue_no_wait(sem, request, deadline, now);
	if (err) {
		ksem_queue_remove(queue, request);
		WRITE_ONCE(request->result, KSEM_FINISHED);
		return err;
	}
	if (!request->queued_ns) {
		request->queued_ns = now;
		request->hold.since = get_jiffies_64();
	}
	ksem_wake_add(queue, request);
	if (ksem_events_wanted())
		ksem_event_wait(&request->hold, now - request->queued_ns);
	return KSEM_WAITING;
}

/**
 * ksem_queue_submit() - grant a request, refuse it or let it wait
 * @request: with room for its labels, on a semaphore that has a queue if it needs one
 * @group: what it asks of its labels, or NULL; set to NULL if the queue takes it
 * @deadline: only to decide whether it may start to wait
 *
 * Return: 0, an error or KSEM_WAITING.
 */
int ksem_queue_submit(struct ksem_request *request, struct ksem_group **group, ktime_t deadline)
{
	struct ksem_waiter *waiter = &request->waiter;
	struct ksem_hold *hold = &request->hold;
	struct ksem_sem *sem = hold->holder->sem;
	int err = 0;

	lockdep_assert_held(&sem->lock);
	waiter->group = *group;
	if (*group && request->queued_ns)
		ksem_group_prune(*group, ksem_sem_slots(sem));
	if (*group && !sem->removed)
		err = ksem_group_look_up(*group, ksem_sem_slots(sem));
	err = err ?: ksem_queue_refusal(sem, waiter);
	if (err)
		return err;

	hold->id = hold->id ?: ksem_sem_new_id(sem);
	hold->permits = waiter->permits;
	if (*group || ksem_queue_is_needed(sem, waiter->permits))
		return ksem_queue_join(sem->queue, request, group, deadline);
	ksem_queue_grant(sem, request, request->queued_ns ? ktime_get_ns() : 0);
	return 0;
}

/* The timer runs only while the semaphore has a name, a waiter, a hold or a cache. */
static void ksem_queue_set_timer(struct ksem_queue *queue)
{
	const struct timerqueue_node *expiry = timerqueue_getnext(&queue->expiries);
	ktime_t due = queue->rate_due;

	/* An expiry stays until the worker has run, and must not keep the timer meanwhile. */
	if (expiry && expiry->expires <= ktime_get())
		ksem_sem_defer(queue->sem);
	else if (expiry)
		due = min(due, expiry->expires);
	if (!hlist_empty(&queue->sem->caches))
		due = min(due, queue->cache_due);
	if (due == queue->timer_due)
		return;
	queue->timer_due = due;
	if (due == KSEM_FOREVER)
		hrtimer_cancel(&queue->timer);
	else
		hrtimer_start(&queue->timer, due, HRTIMER_MODE_ABS_HARD);
}

/* Act on whatever has changed: grant what is next, lend priorities and set the timer. */
void ksem_queue_update(struct ksem_queue *queue)
{
	struct ksem_sem *sem = queue->sem;

	lockdep_assert_held(&sem->lock);
	queue->rate_due = KSEM_FOREVER;
	if (sem->nr_waiters && ksem_sem_free(sem))
		ksem_queue_advance(queue);
	else if (!sem->nr_waiters && !sem->held)
		ksem_policy_forget(&queue->policy);
	/* If a temporary semaphore went now, its next user would start with a fresh rate. */
	if (unlikely(queue->rate) && sem->temporary && !sem->removed && !sem->handles &&
	    !sem->nr_waiters && ksem_rate_rested(queue->rate) > ktime_get_ns())
		queue->rate_due = ksem_rate_rested(queue->rate);
	if (unlikely(queue->policy.inherit || queue->boost))
		ksem_boost_update(queue, queue->policy.inherit ? ksem_wake_rt_priority(queue) : 0);
	ksem_queue_set_timer(queue);
}
