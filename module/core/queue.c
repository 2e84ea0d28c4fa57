// SPDX-License-Identifier: GPL-2.0-only
/*
 * The line: who is granted, who waits and who is refused. Every decision is
 * made here, under the semaphore's lock, by the task whose call brought it on.
 */
#include <linux/jiffies.h>
#include <linux/poll.h>
#include <linux/slab.h>

#include "core/queue.h"
#include "trace.h"

static bool ksem_queue_fits(const struct ksem_sem *sem, u32 permits)
{
	return (u64)sem->held + permits <= sem->limit;
}

/* Why a request for @permits can never be granted, or 0. */
static int ksem_queue_refusal(struct ksem_sem *sem, u32 permits)
{
	if (sem->removed)
		return -EIDRM;
	/* A limit of 0 is a pause, after which any limit may come. */
	if (permits <= (sem->limit ?: KSEM_LIMIT_MAX))
		return 0;
	sem->stats.refusals++;
	return -ERANGE;
}

/* Take @permits from the count for a newcomer, unless that would overtake. */
static inline bool ksem_queue_admit(struct ksem_sem *sem, u32 permits)
{
	lockdep_assert_held(&sem->lock);
	return !sem->nr_waiters && ksem_queue_fits(sem, permits) &&
	       ksem_count_take(&sem->count, permits);
}

static inline void ksem_queue_count_grant(struct ksem_sem *sem, const struct ksem_hold *hold,
					  u32 permits, u64 wait_ns)
{
	sem->held += permits;
	sem->stats.grants++;
	trace_ksem_grant(sem, hold->id, hold->owner->pid, permits, wait_ns);
}

static void ksem_queue_list_hold(struct ksem_sem *sem, struct ksem_hold *hold)
{
	hold->since = get_jiffies_64();
	list_add_tail(&hold->node, &sem->holds);
}

/* The uncontended acquire, which needs no request. False if it is not that simple. */
bool ksem_queue_take(struct ksem_holder *owner, u32 permits)
{
	struct ksem_hold *hold = &owner->hold;
	struct ksem_sem *sem = owner->sem;

	if (sem->slots || sem->unowned || sem->removed || !ksem_queue_admit(sem, permits))
		return false;
	if (!hold->permits) {
		hold->id = ksem_sem_new_id(sem);
		ksem_queue_list_hold(sem, hold);
	}
	hold->permits += permits;
	ksem_queue_count_grant(sem, hold, permits, 0);
	return true;
}

static inline int ksem_request_reserve(struct ksem_request *request, u32 permits)
{
	struct ksem_holder *owner = request->hold.owner;
	struct ksem_uses *uses = &request->hold.uses;
	struct ksem_slots *slots = owner->sem->slots;

	if (!slots)
		return 0;
	if (!uses->room)
		swap(*uses, owner->spare_uses);
	return ksem_uses_reserve(uses, min(permits, slots->nr));
}

/* Its permits have been taken from the count, and there is room for its labels. */
static inline void ksem_request_grant(struct ksem_request *request, u64 wait_ns)
{
	struct ksem_hold *hold = &request->hold;
	struct ksem_sem *sem = hold->owner->sem;

	if (sem->slots)
		ksem_uses_pick(&hold->uses, sem->slots, hold->permits);
	ksem_queue_list_hold(sem, hold);
	ksem_queue_count_grant(sem, hold, hold->permits, wait_ns);
	WRITE_ONCE(request->result, 0);
}

/* Why a request that cannot be granted now may not wait either, or 0. */
static int ksem_queue_no_wait(struct ksem_sem *sem, ktime_t deadline, u64 now)
{
	if (deadline != KSEM_NO_WAIT && deadline <= (ktime_t)now) {
		sem->stats.timeouts++;
		return -ETIMEDOUT;
	}
	if (deadline != KSEM_NO_WAIT && sem->nr_waiters < sem->max_waiters)
		return 0;
	sem->stats.refusals++;
	return deadline == KSEM_NO_WAIT ? -EAGAIN : -ENOBUFS;
}

/* Grant @request, refuse it, or put it in the line and return KSEM_WAITING. */
int ksem_request_submit(struct ksem_request *request, u32 permits, ktime_t deadline)
{
	struct ksem_hold *hold = &request->hold;
	struct ksem_sem *sem = hold->owner->sem;
	int err;

	err = ksem_queue_refusal(sem, permits) ?: ksem_request_reserve(request, permits);
	if (err)
		return err;

	hold->id = ksem_sem_new_id(sem);
	if (ksem_queue_admit(sem, permits)) {
		hold->permits = permits;
		ksem_request_grant(request, 0);
		return 0;
	}

	request->queued_ns = ktime_get_ns();
	err = ksem_queue_no_wait(sem, deadline, request->queued_ns);
	if (err)
		return err;
	hold->permits = permits;
	hold->since = get_jiffies_64();
	list_add_tail(&hold->node, &sem->line);
	sem->nr_waiters++;
	trace_ksem_wait(sem, hold->id, hold->owner->pid, permits);
	WRITE_ONCE(request->result, KSEM_WAITING);
	return KSEM_WAITING;
}

/* Account for @request leaving the line. Returns how long it stood there. */
static u64 ksem_queue_count_wait(struct ksem_sem *sem, const struct ksem_request *request)
{
	u64 wait_ns = ktime_get_ns() - request->queued_ns;

	sem->nr_waiters--;
	sem->stats.wait_total_ns += wait_ns;
	sem->stats.wait_max_ns = max(sem->stats.wait_max_ns, wait_ns);
	return wait_ns;
}

static void ksem_request_wake_poll(struct ksem_request *request)
{
	if (request->poll)
		wake_up_poll(request->poll, EPOLLIN | EPOLLRDNORM);
}

/* Fail @request with @err if it waits, or if it is granted and not collected. */
void ksem_request_end(struct ksem_request *request, int err, enum ksem_reason reason)
{
	struct ksem_sem *sem = request->hold.owner->sem;

	lockdep_assert_held(&sem->lock);
	if (request->result == KSEM_WAITING) {
		ksem_queue_count_wait(sem, request);
		ksem_hold_forget(&request->hold);
	} else if (!request->result) {
		ksem_hold_end(&request->hold, reason);
	} else {
		return;
	}
	WRITE_ONCE(request->result, err);
	if (request->sleeper.task)
		ksem_sleeper_interrupt(&request->sleeper);
	ksem_request_wake_poll(request);
}

void ksem_request_end_all(struct hlist_head *requests, int err, enum ksem_reason reason)
{
	struct ksem_request *request;

	hlist_for_each_entry(request, requests, node) {
		ksem_request_end(request, err, reason);
		cond_resched();
	}
}

/* Grant from the front for as long as requests fit. False if that was cut short. */
bool ksem_queue_advance(struct ksem_sem *sem)
{
	struct ksem_request *request;
	u32 permits;

	lockdep_assert_held(&sem->lock);
	while (sem->nr_waiters) {
		request = list_first_entry(&sem->line, struct ksem_request, hold.node);
		permits = request->hold.permits;
		if (!ksem_queue_fits(sem, permits))
			break;
		/* Allocates only if the labels have changed since it arrived. */
		if (ksem_request_reserve(request, permits)) {
			ksem_request_end(request, -ENOMEM, KSEM_REASON_CANCEL);
			continue;
		}
		/* With sleepers, every free permit is spare and there is nothing to cut short. */
		if (!ksem_count_take(&sem->count, permits))
			return WARN_ON_ONCE(sem->count.sleepers);

		list_del(&request->hold.node);
		ksem_request_grant(request, ksem_queue_count_wait(sem, request));
		if (request->sleeper.task)
			ksem_count_hand_off(&sem->count, &request->sleeper);
		ksem_request_wake_poll(request);
		if (sem->held == sem->limit)
			break;
		cond_resched();
	}
	return true;
}

/* After a resize or a removal, end the waits that can no longer succeed. */
void ksem_queue_refuse_all(struct ksem_sem *sem)
{
	struct ksem_request *request, *next;
	int err;

	list_for_each_entry_safe(request, next, &sem->line, hold.node) {
		err = ksem_queue_refusal(sem, request->hold.permits);
		if (err)
			ksem_request_end(request, err, KSEM_REASON_CANCEL);
		cond_resched();
	}
}

/* @door no longer leads to @sem: have the opens that came through it start again. */
void ksem_queue_recall_door(struct ksem_sem *sem, struct ksem_sem *const *door)
{
	struct ksem_request *request, *next;

	list_for_each_entry_safe(request, next, &sem->line, hold.node) {
		if (request->door == door)
			ksem_request_end(request, -ESTALE, KSEM_REASON_CANCEL);
		cond_resched();
	}
}
