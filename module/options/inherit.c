// SPDX-License-Identifier: GPL-2.0-only
/*
 * Priority inheritance. A semaphore has many holders and no rt_mutex, so their scheduling
 * policy is changed by hand.
 *
 * A boost is given under the semaphore's lock, but taken away only after it is dropped: the
 * boosted thread is often the one that releases, and must first get its hand-off out.
 *
 * Anyone may set a thread's priority to what it has, and Linux checks that before it takes the
 * scheduler's lock. Such a call can land after the boost has ended, and give the thread for good
 * what it has no right to. So the thread is checked again once those calls must have finished.
 */
#include <linux/hashtable.h>
#include <linux/rcupdate.h>
#include <linux/rtmutex.h>
#include <linux/sched/rt.h>
#include <linux/sched/task.h>
#include <linux/slab.h>
#include <uapi/linux/sched/types.h>

#include "core/core.h"

/**
 * struct ksem_boosted - a thread that has boosts, from any semaphores
 * @node: in ksem_boosted_threads
 * @task: a reference
 * @boosts: its ksem_boosts
 * @lent: the SCHED_FIFO priority that it was given, or 0 if it runs as it would anyway
 * @highest: the highest that it has been given
 * @recheck: in a list of those to check again, or empty
 * @relapses: how many such checks in a row found it above its rights
 * @own: while @lent, its own settings, but for its nice value, which a boost leaves alone
 * @timer_slack_ns: while @lent, its own, which the scheduler resets
 */
struct ksem_boosted {
	struct hlist_node node;
	struct task_struct *task;
	struct hlist_head boosts;
	u32 lent, highest;
	struct list_head recheck;
	u32 relapses;
	struct sched_attr own;
	u64 timer_slack_ns;
};

/**
 * struct ksem_boost - one hold's claim on a thread's priority
 * @node: in ksem_boosted.boosts
 * @ended: in ksem_options.ended_boosts once the hold has let go of it
 * @thread: the thread
 * @priority: constant
 */
struct ksem_boost {
	struct hlist_node node, ended;
	struct ksem_boosted *thread;
	u32 priority;
};

/* Guards the table and all in it. An rt_mutex, as its holder may be lowering itself. */
static DEFINE_RT_MUTEX(ksem_boost_lock);
static DEFINE_HASHTABLE(ksem_boosted_threads, 8);
static LIST_HEAD(ksem_rechecks);

/* A thread that takes a priority back this often is doing so on purpose, and is killed. */
#define KSEM_RELAPSES_MAX	3

static bool ksem_task_may_choose(struct task_struct *task, u32 priority)
{
	const struct cred *cred = get_task_cred(task);
	bool any = cred->user_ns == &init_user_ns && cap_raised(cred->cap_effective, CAP_SYS_NICE);

	put_cred(cred);
	return any || priority <= task_rlimit(task, RLIMIT_RTPRIO);
}

/*
 * Other settings than those that were lent are the thread's own, perhaps new ones. But any
 * thread may lower its priority, and one that it could not have had without the boost is lent.
 */
static bool ksem_boosted_runs_as_lent(const struct ksem_boosted *thread)
{
	struct task_struct *task = thread->task;
	u32 priority = READ_ONCE(task->rt_priority);

	if (priority > thread->highest || priority <= thread->own.sched_priority)
		return false;
	return (priority == thread->lent && READ_ONCE(task->policy) == SCHED_FIFO) ||
	       !ksem_task_may_choose(task, priority);
}

static struct ksem_boosted *ksem_boosted_find(const struct task_struct *task)
{
	struct ksem_boosted *thread;

	hash_for_each_possible(ksem_boosted_threads, thread, node, (unsigned long)task)
		if (thread->task == task)
			return thread;
	return NULL;
}

/*
 * The current task's own real-time priority. If a lent one counted, a holder could make a request
 * with it, and so lend it to itself for ever.
 */
u32 __ksem_own_rt_priority(void)
{
	struct ksem_boosted *thread;
	u32 priority;

	rt_mutex_lock(&ksem_boost_lock);
	thread = ksem_boosted_find(current);
	priority = thread && ksem_boosted_runs_as_lent(thread) ? thread->own.sched_priority :
								 ksem_task_priority(current);
	rt_mutex_unlock(&ksem_boost_lock);
	return priority;
}

/* Run @thread at the highest of its boosts, or as it would without them. True if that is lower. */
static bool ksem_boosted_apply(struct ksem_boosted *thread)
{
	struct sched_attr attr = {
		.size = sizeof(attr),
		.sched_policy = SCHED_FIFO,
		.sched_flags = SCHED_FLAG_RESET_ON_FORK,
	};
	struct task_struct *task = thread->task;
	struct ksem_boost *boost;
	u32 had = 0;

	hlist_for_each_entry(boost, &thread->boosts, node)
		attr.sched_priority = max(attr.sched_priority, boost->priority);

	if (ksem_boosted_runs_as_lent(thread)) {
		had = READ_ONCE(task->rt_priority);
	} else {
		thread->lent = 0;
		thread->timer_slack_ns = READ_ONCE(task->timer_slack_ns) ?: thread->timer_slack_ns;
		thread->own = (struct sched_attr){
			.size = sizeof(attr),
			.sched_policy = READ_ONCE(task->policy),
			/* The scheduler keeps changing other bits of this word. */
			.sched_flags = data_race(task->sched_reset_on_fork ?
						 SCHED_FLAG_RESET_ON_FORK : 0),
			.sched_priority = ksem_task_priority(task),
		};
	}

	ksem_fork_probe_mark(task);
	if (attr.sched_priority > thread->own.sched_priority) {
		if ((attr.sched_priority != thread->lent || attr.sched_priority < had) &&
		    !sched_setattr_nocheck(task, &attr))
			thread->lent = attr.sched_priority;
		thread->highest = max(thread->highest, thread->lent);
	} else if (had) {
		thread->lent = 0;
		/* It may be reniced meanwhile. */
		thread->own.sched_nice = data_race(task_nice(task));
		if (!sched_setattr_nocheck(task, &thread->own) && !thread->own.sched_priority)
			WRITE_ONCE(task->timer_slack_ns, thread->timer_slack_ns);
	}
	return had > attr.sched_priority;
}

static void ksem_boosted_tidy(struct ksem_boosted *thread)
{
	if (!hlist_empty(&thread->boosts) || !list_empty(&thread->recheck))
		return;
	hash_del(&thread->node);
	put_task_struct(thread->task);
	kfree(thread);
}

static void ksem_boosted_recheck(struct ksem_boosted *thread)
{
	list_del_init(&thread->recheck);
	thread->relapses = ksem_boosted_apply(thread) ? thread->relapses + 1 : 0;
	if (thread->relapses >= KSEM_RELAPSES_MAX)
		send_sig(SIGKILL, thread->task, 1);
	else if (thread->relapses)
		list_add(&thread->recheck, &ksem_rechecks);
	ksem_boosted_tidy(thread);
}

static void ksem_recheck_all(struct work_struct *work)
{
	LIST_HEAD(due);

	rt_mutex_lock(&ksem_boost_lock);
	while (!list_empty(&ksem_rechecks)) {
		list_splice_init(&ksem_rechecks, &due);
		rt_mutex_unlock(&ksem_boost_lock);
		/* A call may be preempted between its check and its change, but does not sleep. */
		synchronize_rcu_tasks();
		rt_mutex_lock(&ksem_boost_lock);
		while (!list_empty(&due))
			ksem_boosted_recheck(list_first_entry(&due, struct ksem_boosted, recheck));
	}
	rt_mutex_unlock(&ksem_boost_lock);
}

static DECLARE_WORK(ksem_rechecker, ksem_recheck_all);

static struct ksem_boosted *ksem_boosted_get(struct task_struct *task)
{
	struct ksem_boosted *thread = ksem_boosted_find(task);

	if (thread)
		return thread;
	thread = kzalloc(sizeof(*thread), GFP_KERNEL);
	if (thread) {
		thread->task = get_task_struct(task);
		INIT_LIST_HEAD(&thread->recheck);
		hash_add(ksem_boosted_threads, &thread->node, (unsigned long)task);
	}
	return thread;
}

/*
 * Not charged, since a caller's cgroup could make that slow under the lock. There is at most
 * one for each hold, and only where an administrator has allowed it. With no memory, or no
 * thread, the hold goes without.
 */
static struct ksem_boost *ksem_boost_new(const struct ksem_hold *hold, u32 priority)
{
	struct task_struct *task = get_pid_task(hold->opt.thread, PIDTYPE_PID) ?:
				   get_pid_task(hold->holder->pid, PIDTYPE_TGID);
	struct ksem_boost *boost;

	if (!task)
		return NULL;
	boost = kzalloc(sizeof(*boost), GFP_KERNEL);
	rt_mutex_lock(&ksem_boost_lock);
	if (boost)
		boost->thread = ksem_boosted_get(task);
	if (boost && boost->thread) {
		boost->priority = priority;
		hlist_add_head(&boost->node, &boost->thread->boosts);
		ksem_boosted_apply(boost->thread);
	} else {
		kfree(boost);
		boost = NULL;
	}
	rt_mutex_unlock(&ksem_boost_lock);
	put_task_struct(task);
	return boost;
}

/* Let go of @hold's boost, which lasts until the lock is dropped. */
static void ksem_boost_end(struct ksem_options *options, struct ksem_hold *hold)
{
	hlist_add_head(&hold->opt.boost->ended, &options->ended_boosts);
	hold->opt.boost = NULL;
}

/* @hold has been emptied, or is passing to another process. */
void ksem_inherit_end(struct ksem_options *options, struct ksem_hold *hold)
{
	put_pid(hold->opt.thread);
	hold->opt.thread = NULL;
	if (hold->opt.boost)
		ksem_boost_end(options, hold);
}

/* Lend the holders the priority of the most urgent waiter, and no more. */
void ksem_inherit_update(struct ksem_options *options)
{
	u32 priority = options->policy.inherit ? ksem_urgency_highest(options->sem) : 0;
	struct ksem_hold *hold;

	lockdep_assert_held(&options->sem->lock);
	if (priority == options->boost && !(priority && options->boosts_stale))
		return;
	options->boost = priority;
	options->boosts_stale = false;
	list_for_each_entry(hold, &options->sem->holds, node) {
		if (hold->opt.boost && hold->opt.boost->priority != priority)
			ksem_boost_end(options, hold);
		if (priority && !hold->opt.boost)
			hold->opt.boost = ksem_boost_new(hold, priority);
		cond_resched();
	}
}

static void ksem_boost_free(struct ksem_boost *boost)
{
	struct ksem_boosted *thread = boost->thread;

	rt_mutex_lock(&ksem_boost_lock);
	hlist_del(&boost->node);
	ksem_boosted_apply(thread);
	if (!ksem_task_may_choose(thread->task, thread->highest)) {
		list_move(&thread->recheck, &ksem_rechecks);
		queue_work(system_long_wq, &ksem_rechecker);
	}
	ksem_boosted_tidy(thread);
	rt_mutex_unlock(&ksem_boost_lock);
	kfree(boost);
}

/* The caller's own boosts go last, as it may not run for long after. */
void __ksem_inherit_unlock(struct ksem_options *options)
{
	struct ksem_boost *boost;
	struct hlist_node *next;
	HLIST_HEAD(ended);

	hlist_move_list(&options->ended_boosts, &ended);
	ksem_count_unlock(&options->sem->count, &options->sem->lock);
	hlist_for_each_entry_safe(boost, next, &ended, ended) {
		if (boost->thread->task != current) {
			hlist_del(&boost->ended);
			ksem_boost_free(boost);
		}
	}
	hlist_for_each_entry_safe(boost, next, &ended, ended)
		ksem_boost_free(boost);
}

/* Every semaphore has been freed. */
void ksem_inherit_exit(void)
{
	flush_work(&ksem_rechecker);
	ksem_fork_probe_exit();
}
