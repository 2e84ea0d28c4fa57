// SPDX-License-Identifier: GPL-2.0-only
/* Time limits: signalling the processes whose holds have lasted too long. */
#include <linux/cred.h>
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "core/event.h"
#include "core/time_limit.h"

/* Terms with the current task's rights and no times yet, or NULL. */
struct ksem_time_limit *ksem_time_limit_new(void)
{
	struct ksem_time_limit *limit = kzalloc(sizeof(*limit), GFP_KERNEL_ACCOUNT);

	if (!limit)
		return NULL;
	refcount_set(&limit->refs, 1);
	limit->cred = get_current_cred();
	limit->pid_ns = get_pid_ns(task_active_pid_ns(current));
	return limit;
}

void ksem_time_limit_put(struct ksem_time_limit *limit)
{
	if (!limit || !refcount_dec_and_test(&limit->refs))
		return;
	put_pid_ns(limit->pid_ns);
	put_cred(limit->cred);
	kfree(limit);
}

static void ksem_expiry_add(struct ksem_queue *queue, struct ksem_hold *hold, ktime_t when)
{
	timerqueue_init(&hold->expiry);
	hold->expiry.expires = when;
	timerqueue_add(&queue->expiries, &hold->expiry);
}

/* @hold has just been granted, on a semaphore that has terms. */
void ksem_time_limit_start(struct ksem_queue *queue, struct ksem_hold *hold)
{
	hold->time_limit = queue->time_limit;
	refcount_inc(&hold->time_limit->refs);
	ksem_expiry_add(queue, hold, ktime_get() + hold->time_limit->max_hold_ns);
}

void ksem_time_limit_stop(struct ksem_queue *queue, struct ksem_hold *hold)
{
	if (timerqueue_node_queued(&hold->expiry))
		timerqueue_del(&queue->expiries, &hold->expiry);
	ksem_time_limit_put(hold->time_limit);
	hold->time_limit = NULL;
	hold->expired = false;
}

/* Give @to, which has no terms, those of @from and its time. Then stop @from. */
void ksem_time_limit_move(struct ksem_queue *queue, struct ksem_hold *to, struct ksem_hold *from)
{
	to->time_limit = from->time_limit;
	refcount_inc(&to->time_limit->refs);
	to->expired = from->expired;
	timerqueue_init(&to->expiry);
	if (timerqueue_node_queued(&from->expiry))
		ksem_expiry_add(queue, to, from->expiry.expires);
}

u64 ksem_time_limit_left(const struct ksem_hold *hold)
{
	if (!hold->time_limit || hold->expired)
		return 0;
	return max_t(s64, hold->expiry.expires - ktime_get(), 0);
}

/* As kill(2) by whoever set the terms, which may well be refused. */
static void ksem_time_limit_signal(const struct ksem_hold *hold, int signal)
{
	const struct ksem_time_limit *limit = hold->time_limit;
	struct pid *pid = hold->holder->pid;
	const struct cred *old;

	if (!pid_nr_ns(pid, limit->pid_ns))
		return;
	old = override_creds(limit->cred);
	kill_pid(pid, signal, 0);
	revert_creds(old);
}

/* Only the worker may call this: a task can signal its own process whatever its credentials. */
void ksem_time_limit_enforce(struct ksem_queue *queue)
{
	struct timerqueue_node *next;
	ktime_t now = ktime_get();
	struct ksem_hold *hold;

	lockdep_assert_held(&queue->sem->lock);
	while ((next = timerqueue_getnext(&queue->expiries)) && next->expires <= now) {
		hold = container_of(next, struct ksem_hold, expiry);
		timerqueue_del(&queue->expiries, next);
		ksem_time_limit_signal(hold, hold->expired ? SIGKILL : SIGTERM);
		if (!hold->expired) {
			hold->expired = true;
			queue->nr_expiries++;
			ksem_event_expire(hold);
			ksem_expiry_add(queue, hold, now + hold->time_limit->grace_ns);
		}
		cond_resched();
	}
}
