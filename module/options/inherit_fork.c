// SPDX-License-Identifier: GPL-2.0-only
/*
 * The children of a boosted thread must not get its boost.
 *
 * SCHED_FLAG_RESET_ON_FORK does that, unless the boost begins or ends during the fork. A fork
 * copies the flag, the policy and the priority at different times and under no lock, so the child
 * may get the lent priority without the flag, and be real-time for good. A probe at the end of
 * each fork, before the child first runs, corrects that.
 */
#include <linux/hash.h>
#include <linux/mutex.h>
#include <linux/sched/rt.h>
#include <linux/tracepoint.h>
#include <linux/workqueue.h>
#include <trace/events/task.h>
#include <uapi/linux/sched/types.h>

#include "core/core.h"

static DEFINE_MUTEX(ksem_fork_lock);
static struct tracepoint *ksem_fork_probed;
/* The semaphores that have inherit, or are being given it. Grows only under the lock. */
static atomic_t ksem_fork_users;

/*
 * The threads that have ever had a boost, by a hash of their ids. The probe leaves the children
 * of others alone, since an administrator may have just changed one.
 */
#define KSEM_MARK_BITS 15
static DECLARE_BITMAP(ksem_fork_probe_marks, BIT(KSEM_MARK_BITS));

/* Call before each change to @task's policy. An exec can change its id. */
void ksem_fork_probe_mark(const struct task_struct *task)
{
	set_bit(hash_32(task->pid, KSEM_MARK_BITS), ksem_fork_probe_marks);
}

/* What a child would get from the current task, if its fork began now. Never SCHED_DEADLINE. */
static struct sched_attr ksem_fork_due(const struct task_struct *child)
{
	struct sched_attr due = { .size = sizeof(due), .sched_nice = task_nice(child) };

	raw_spin_lock_irq(&current->pi_lock);
	if (current->policy != SCHED_DEADLINE &&
	    !(current->rt_priority && current->sched_reset_on_fork)) {
		due.sched_policy = current->policy;
		due.sched_priority = current->rt_priority;
	}
	raw_spin_unlock_irq(&current->pi_lock);
	return due;
}

/* Runs for every fork on the machine, and may not sleep. */
static void ksem_fork_probe(void *data, struct task_struct *child, ksem_clone_flags_t flags)
{
	struct sched_attr due, other;

	if (likely(!child->rt_priority && !rt_prio(child->prio) && !rt_prio(child->normal_prio) &&
		   child->policy != SCHED_FIFO && child->policy != SCHED_RR))
		return;
	/* First, as its lock makes the mark of any change so far visible. */
	due = ksem_fork_due(child);
	if (!test_bit(hash_32(current->pid, KSEM_MARK_BITS), ksem_fork_probe_marks) ||
	    child->policy == SCHED_DEADLINE)
		return;
	if (child->policy == due.sched_policy && child->rt_priority == due.sched_priority &&
	    child->prio == MAX_RT_PRIO - 1 - due.sched_priority && child->normal_prio == child->prio)
		return;

	/* The scheduler ignores a change to the policy that a task seems to have already. */
	other = due;
	other.sched_policy = child->policy == SCHED_NORMAL ? SCHED_BATCH : SCHED_NORMAL;
	other.sched_priority = 0;
	sched_setattr_nocheck(child, &other);
	sched_setattr_nocheck(child, &due);
}

/* The tracepoint is not exported. */
static void ksem_fork_find(struct tracepoint *tracepoint, void *found)
{
	if (!strcmp(tracepoint->name, "task_newtask"))
		*(struct tracepoint **)found = tracepoint;
}

static void ksem_fork_stop(struct work_struct *work)
{
	mutex_lock(&ksem_fork_lock);
	if (ksem_fork_probed && !atomic_read(&ksem_fork_users)) {
		tracepoint_probe_unregister(ksem_fork_probed, ksem_fork_probe, NULL);
		tracepoint_synchronize_unregister();
		ksem_fork_probed = NULL;
		bitmap_zero(ksem_fork_probe_marks, BIT(KSEM_MARK_BITS));
	}
	mutex_unlock(&ksem_fork_lock);
}

static DECLARE_DELAYED_WORK(ksem_fork_stopper, ksem_fork_stop);

/*
 * Have the probe until ksem_fork_probe_put(). No semaphore may be locked, since enabling the
 * module's own tracepoints locks each of them under the tracepoints' mutex.
 */
int ksem_fork_probe_get(void)
{
	struct tracepoint *found = NULL;
	int err = 0;

	check_trace_callback_type_task_newtask(ksem_fork_probe);
	mutex_lock(&ksem_fork_lock);
	if (!ksem_fork_probed) {
		for_each_kernel_tracepoint(ksem_fork_find, &found);
		err = found ? tracepoint_probe_register(found, ksem_fork_probe, NULL) :
			      -EOPNOTSUPP;
		if (!err)
			ksem_fork_probed = found;
	}
	if (!err)
		atomic_inc(&ksem_fork_users);
	mutex_unlock(&ksem_fork_lock);
	return err;
}

/* Under any lock. The probe stays a second longer, for forks that began under the last boost. */
void ksem_fork_probe_put(void)
{
	if (atomic_dec_and_test(&ksem_fork_users))
		mod_delayed_work(system_long_wq, &ksem_fork_stopper, HZ);
}

/* Every semaphore has been freed. */
void ksem_fork_probe_exit(void)
{
	flush_delayed_work(&ksem_fork_stopper);
}
