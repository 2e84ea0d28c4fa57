// SPDX-License-Identifier: GPL-2.0-only
/*
 * Granting, queueing and refusing requests, in order of arrival. Every decision is made under the
 * semaphore's lock, by the task whose call brought it on.
 */
#include <linux/jiffies.h>
#include <linux/poll.h>

#include "core/core.h"

/* The uncontended acquire, which needs no request. False if it is not that simple. */
bool ksem_queue_take(struct ksem_holder *holder, u32 permits)
{
	struct ksem_sem *sem = holder->sem;

	lockdep_assert_held(&sem->lock);
	if (!sem->plain || sem->nr_waiters || (u64)sem->held + permits > sem->limit ||
	    ksem_events_wanted_of(sem))
		return false;
	ksem_hold_add(holder, permits);
	return true;
}

/* Why @request can never be granted @permits, or 0. */
static int ksem_queue_refusal(struct ksem_sem *sem, struct ksem_request *request, u32 permits)
{
	int err = sem->removed ? -EIDRM : ksem_options_refusal(sem, request, permits);

	/* A limit of 0 is a pause, after which any limit may come. */
	if (!err && permits > (sem->limit ?: KSEM_LIMIT_MAX))
		err = -ERANGE;
	if (err == -ERANGE)
		sem->stats.refusals++;
	return err;
}

/* Account for a wait that is over. Returns how long it was. */
static u64 ksem_queue_count_wait(struct ksem_stats *stats, const struct ksem_request *request,
				 u64 now)
{
	u64 waited_ns = now - request->queued_ns, bound_ns = NSEC_PER_MSEC;
	unsigned int bucket;

	for (bucket = 0; bucket < KSEM_WAIT_BUCKETS - 1 && waited_ns > bound_ns; bucket++)
		bound_ns *= 10;
	if (bucket < KSEM_SHORT_WAITS)
		stats->short_waits[bucket]++;
	else
		stats->long_waits[bucket - KSEM_SHORT_WAITS]++;
	stats->wait_total_ns += waited_ns;
	stats->wait_max_ns = max(stats->wait_max_ns, waited_ns);
	return waited_ns;
}

static inline void ksem_queue_remove(struct ksem_sem *sem, struct ksem_request *request)
{
	list_del(&request->hold.node);
	sem->nr_waiters--;
	if (!RB_EMPTY_NODE(&request->by_urgency))
		ksem_urgency_remove(sem, request);
	ksem_options_dequeue(sem, request);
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
	u64 waited_ns = 0;

	sem->held += hold->permits;
	hold->holder->user->held += hold->permits;
	sem->stats.grants++;
	ksem_options_grant(sem, request, now);
	if (request->result == KSEM_WAITING)
		ksem_queue_remove(sem, request);
	ksem_hold_start(hold);
	if (request->queued_ns)
		waited_ns = ksem_queue_count_wait(&sem->stats, request, now);
	if (ksem_events_wanted())
		ksem_event_grant(hold, waited_ns);
	ksem_queue_decide(request, 0);
}

/* The waiter that may be granted at @now, or NULL. @free permits are, and that is not 0. */
static struct ksem_request *ksem_queue_next(struct ksem_sem *sem, u32 free, u64 now)
{
	struct ksem_request *first = list_first_entry(&sem->waiters, struct ksem_request, hold.node);

	return ksem_options_next(sem, first->hold.permits <= free ? first : NULL, now);
}

/* Grant whatever is next. Requests wait, and @free permits are. */
void __ksem_queue_advance(struct ksem_sem *sem, u32 free)
{
	struct ksem_request *next;
	u64 now;

	do {
		now = ktime_get_ns();
		next = ksem_queue_next(sem, free, now);
		if (!next)
			return;
		ksem_queue_grant(sem, next, now);
		if (next->hold.permits < free)
			cond_resched();
		free = ksem_sem_free(sem);
	} while (free && sem->nr_waiters);
}

/* Why a request that cannot be granted now may not wait either, or 0. */
static int ksem_queue_no_wait(struct ksem_sem *sem, const struct ksem_request *request,
			      ktime_t deadline, u64 now)
{
	if (deadline != KSEM_NO_WAIT && deadline <= (ktime_t)now) {
		sem->stats.timeouts++;
		return -ETIMEDOUT;
	}
	/* It is among the waiters already. One that has waited before was admitted then. */
	if (deadline != KSEM_NO_WAIT && (sem->nr_waiters <= sem->max_waiters || request->queued_ns))
		return 0;
	sem->stats.refusals++;
	return deadline == KSEM_NO_WAIT ? -EAGAIN : -ENOBUFS;
}

/* A newcomer becomes a waiter, and so is granted exactly if it is next. */
static int ksem_queue_join(struct ksem_sem *sem, struct ksem_request *request, struct ksem_ask *ask,
			   u32 free)
{
	u64 now = ktime_get_ns();
	int err;

	request->urgency = ksem_own_rt_priority();
	ksem_options_enqueue(sem, request, ask);
	list_add_tail(&request->hold.node, &sem->waiters);
	sem->nr_waiters++;
	WRITE_ONCE(request->result, KSEM_WAITING);
	/* No other is granted on its account until it is known to stay. */
	if (free && ksem_queue_next(sem, free, now) == request) {
		ksem_queue_grant(sem, request, now);
		return 0;
	}

	err = ksem_queue_no_wait(sem, request, ask->deadline, now);
	if (err) {
		ksem_queue_remove(sem, request);
		WRITE_ONCE(request->result, KSEM_FINISHED);
		return err;
	}
	if (!request->queued_ns) {
		request->queued_ns = now;
		request->hold.since = get_jiffies_64();
	}
	if (request->urgency || request->poll)
		ksem_urgency_add(sem, request);
	if (ksem_events_wanted())
		ksem_event_wait(&request->hold, now - request->queued_ns);
	return KSEM_WAITING;
}

/* Grant @request, refuse it or let it wait. Returns 0, an error or KSEM_WAITING. */
int ksem_queue_submit(struct ksem_request *request, struct ksem_ask *ask)
{
	struct ksem_hold *hold = &request->hold;
	struct ksem_sem *sem = hold->holder->sem;
	u32 free;
	int err;

	lockdep_assert_held(&sem->lock);
	err = ksem_options_submit(sem, request, ask) ?: ksem_queue_refusal(sem, request, ask->permits);
	if (err)
		return err;

	hold->id = hold->id ?: ksem_sem_new_id(sem);
	hold->permits = ask->permits;
	free = ksem_sem_free(sem);
	if (sem->nr_waiters || hold->permits > free || ksem_options_may_delay(sem, ask))
		return ksem_queue_join(sem, request, ask, free);
	ksem_queue_grant(sem, request, request->queued_ns ? ktime_get_ns() : 0);
	return 0;
}

static void ksem_queue_leave(struct ksem_request *request, u64 now, enum ksem_reason reason)
{
	ksem_queue_remove(request->hold.holder->sem, request);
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
		ksem_queue_count_wait(&sem->stats, request, now);
		ksem_queue_leave(request, now, reason);
	} else if (!request->result) {
		ksem_options_cancel(sem, request);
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

/* After a change or a removal, end the waits that can no longer succeed. */
void ksem_queue_refuse_all(struct ksem_sem *sem)
{
	struct ksem_request *request, *next;
	int err;

	ksem_for_each_waiting(request, next, sem) {
		err = ksem_queue_refusal(sem, request, request->hold.permits);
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
	ksem_for_each_waiting(request, next, sem)
		if (request->hold.id == id)
			return request;
	return NULL;
}
