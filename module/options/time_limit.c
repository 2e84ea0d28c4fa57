// SPDX-License-Identifier: GPL-2.0-only
/* Time limits: signalling the processes whose holds have lasted too long. */
#include <linux/jiffies.h>
#include <linux/pid_namespace.h>
#include <linux/slab.h>

#include "core/core.h"
#include "options/job.h"
#include "options/time_limit.h"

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

/* Make *@spare the terms of new holds, unless @max_hold_ns is 0. */
void ksem_time_limit_set(struct ksem_options *options, struct ksem_time_limit **spare,
			 u64 max_hold_ns, u64 grace_ns)
{
	ksem_time_limit_put(options->time_limit);
	options->time_limit = NULL;
	(*spare)->max_hold_ns = max_hold_ns;
	(*spare)->grace_ns = grace_ns;
	(*spare)->of_sem = true;
	if (max_hold_ns)
		swap(options->time_limit, *spare);
}

static void ksem_expiry_add(struct ksem_options *options, struct ksem_hold *hold, ktime_t when)
{
	timerqueue_init(&hold->opt.expiry);
	hold->opt.expiry.expires = when;
	timerqueue_add(&options->expiries, &hold->opt.expiry);
}

/* Give @hold, which has no terms, those of @limit. Its time does not run yet. */
void ksem_time_limit_ask(struct ksem_hold *hold, struct ksem_time_limit *limit)
{
	refcount_inc(&limit->refs);
	hold->opt.time_limit = limit;
	timerqueue_init(&hold->opt.expiry);
}

/*
 * @hold has just been granted, and it or its semaphore has terms. If both have, the request gives
 * only a shorter time: with its own rights it could escape the signals.
 */
void ksem_time_limit_start(struct ksem_options *options, struct ksem_hold *hold)
{
	u64 max_hold_ns = hold->opt.time_limit ? hold->opt.time_limit->max_hold_ns : U64_MAX;

	if (options->time_limit) {
		max_hold_ns = min(max_hold_ns, options->time_limit->max_hold_ns);
		ksem_time_limit_put(hold->opt.time_limit);
		ksem_time_limit_ask(hold, options->time_limit);
	}
	ksem_expiry_add(options, hold, ktime_get() + max_hold_ns);
}

void ksem_time_limit_stop(struct ksem_options *options, struct ksem_hold *hold)
{
	if (timerqueue_node_queued(&hold->opt.expiry))
		timerqueue_del(&options->expiries, &hold->opt.expiry);
	ksem_time_limit_put(hold->opt.time_limit);
	hold->opt.time_limit = NULL;
	hold->opt.expired = false;
}

/* Adding permits must neither put off the limit of @to, nor escape that of @from. */
static void ksem_time_limit_tighten(struct ksem_options *options, struct ksem_hold *to,
				    struct ksem_hold *from)
{
	ktime_t when = from->opt.expiry.expires;

	if (to->opt.expired && !from->opt.expired)
		when += from->opt.time_limit->grace_ns;
	if (timerqueue_node_queued(&to->opt.expiry)) {
		when = min(when, to->opt.expiry.expires);
		timerqueue_del(&options->expiries, &to->opt.expiry);
	}
	/* A hold's own grace and rights give way to the semaphore's, as they do at a grant. */
	if (from->opt.time_limit->of_sem && to->opt.time_limit != options->time_limit)
		swap(to->opt.time_limit, from->opt.time_limit);
	ksem_expiry_add(options, to, when);
}

/* @from, which has terms, is being emptied into @to. The caller stops it afterwards. */
void ksem_time_limit_merge(struct ksem_options *options, struct ksem_hold *to,
			   struct ksem_hold *from)
{
	bool runs = timerqueue_node_queued(&from->opt.expiry);

	if (!to->opt.time_limit) {
		ksem_time_limit_ask(to, from->opt.time_limit);
		to->opt.expired = from->opt.expired;
		if (runs)
			ksem_expiry_add(options, to, from->opt.expiry.expires);
	} else if (runs) {
		ksem_time_limit_tighten(options, to, from);
	}
}

u64 ksem_time_limit_left(const struct ksem_hold *hold)
{
	if (!hold->opt.time_limit || hold->opt.expired)
		return 0;
	if (RB_EMPTY_NODE(&hold->opt.expiry.node))
		return hold->opt.time_limit->max_hold_ns;
	return max_t(s64, hold->opt.expiry.expires - ktime_get(), 0);
}

/* The owner may give anyone more time, but may take it only from those whom it could kill. */
static int ksem_time_limit_may_extend(const struct ksem_hold *hold, u64 max_hold_ns, ktime_t when)
{
	const struct ksem_sem *sem = hold->holder->sem;
	const struct ksem_time_limit *most = sem->options->time_limit;
	bool earlier = hold->opt.time_limit && when <= hold->opt.expiry.expires;

	if (ksem_job_access(hold))
		return hold->opt.time_limit && !earlier ? ksem_access_manage(sem) : -EPERM;
	if (earlier || !most || max_hold_ns <= most->max_hold_ns)
		return 0;
	return ksem_access_manage(sem) ? -ERANGE : 0;
}

/**
 * ksem_time_limit_extend() - move the time limit of a hold, if the caller may
 * @sem: the semaphore, locked; the lock may be dropped for a time
 * @id: the hold
 * @limit: the age at which it is to end; also its terms, if it has none
 *
 * Return: 0 or an error.
 */
int ksem_time_limit_extend(struct ksem_sem *sem, u64 id, struct ksem_time_limit *limit)
{
	struct ksem_hold *hold;
	ktime_t when;
	int err = ksem_options_need(sem);

	if (err)
		return err;
	ksem_cache_recall_all(sem);
	hold = ksem_hold_find(sem, id);
	if (!hold || hold->kind == KSEM_HOLD_REQUEST || !hold->holder->pid)
		return -ENOENT;
	when = ktime_get() + limit->max_hold_ns - jiffies64_to_nsecs(get_jiffies_64() - hold->since);
	err = hold->opt.expired ? -ETIME : ksem_time_limit_may_extend(hold, limit->max_hold_ns, when);
	if (err)
		return err;
	if (hold->opt.time_limit)
		timerqueue_del(&sem->options->expiries, &hold->opt.expiry);
	else
		ksem_time_limit_ask(hold, limit);
	ksem_expiry_add(sem->options, hold, when);
	return 0;
}

/* When the timer must next ring. An expiry that is due needs the worker instead. */
ktime_t __ksem_time_limit_due(struct ksem_options *options)
{
	ktime_t due = timerqueue_getnext(&options->expiries)->expires;

	if (due > ktime_get())
		return due;
	ksem_sem_defer(options->sem);
	return KSEM_FOREVER;
}

/* As kill(2) by whoever set the terms of @hold, which may well be refused. False if so. */
bool ksem_time_limit_signal(const struct ksem_hold *hold, struct pid *pid, int signal)
{
	const struct ksem_time_limit *limit = hold->opt.time_limit;

	return pid_nr_ns(pid, limit->pid_ns) && ksem_signal_as(limit->cred, pid, signal);
}

static void ksem_time_limit_expire(struct ksem_options *options, struct ksem_hold *hold, ktime_t now)
{
	if (ksem_job_supervisor(hold))
		ksem_job_expire(hold, SIGTERM);
	else
		ksem_time_limit_signal(hold, hold->holder->pid, SIGTERM);
	hold->opt.expired = true;
	options->nr_expiries++;
	if (ksem_events_wanted())
		ksem_event_expire(hold);
	ksem_expiry_add(options, hold, now + hold->opt.time_limit->grace_ns);
}

static void ksem_time_limit_kill(struct ksem_options *options, struct ksem_hold *hold, ktime_t now)
{
	/* A process of a job may fork just before it is killed. */
	if (ksem_job_supervisor(hold) && ksem_job_expire(hold, SIGKILL))
		ksem_expiry_add(options, hold, now + NSEC_PER_SEC);
	ksem_time_limit_signal(hold, hold->holder->pid, SIGKILL);
}

/* Only the worker may call this: a task can signal its own process whatever its credentials. */
void ksem_time_limit_enforce(struct ksem_options *options)
{
	struct timerqueue_node *next;
	ktime_t now = ktime_get();
	struct ksem_hold *hold;

	lockdep_assert_held(&options->sem->lock);
	while ((next = timerqueue_getnext(&options->expiries)) && next->expires <= now) {
		hold = container_of(next, struct ksem_hold, opt.expiry);
		timerqueue_del(&options->expiries, next);
		if (hold->opt.expired)
			ksem_time_limit_kill(options, hold, now);
		else
			ksem_time_limit_expire(options, hold, now);
		cond_resched();
	}
}
