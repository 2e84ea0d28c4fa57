// SPDX-License-Identifier: GPL-2.0-only
/*
 * The job of a supervisor that is killed. Nobody may be left to end it, so the module does, and
 * shares its holds until its processes have gone.
 *
 * An exiting process closes its descriptors before its children get another parent, so that is
 * when they are noted. They are stopped first and killed later: one that died at once would take
 * the trail to its children with it. A module cannot lock the lists of children, so it finds them
 * among all processes, a few times for each job.
 */
#include <linux/cred.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/xarray.h>

#include "options/orphans.h"

#define KSEM_ORPHANS_MAX	16384

/**
 * struct ksem_orphans - what is left of a job
 * @node: in ksem_orphans_list
 * @supervisor: a reference
 * @shares: its holds, of which this is a sharer; they pin the module
 * @cred: the supervisor's when it became that; a reference
 * @pids: its processes and the supervisor, by their numbers; references
 * @noted: how many have been put in @pids
 * @killing: they have all stopped, or have had time to
 * @pause: the jiffies before the next poll
 * @work: polls
 *
 * ksem_orphans_lock guards @node and @shares. The rest is the work's, once that is queued.
 */
struct ksem_orphans {
	struct list_head node;
	struct pid *supervisor;
	struct hlist_head shares;
	const struct cred *cred;
	struct xarray pids;
	unsigned int noted;
	bool killing;
	unsigned long pause;
	struct delayed_work work;
};

static LIST_HEAD(ksem_orphans_list);
static DEFINE_SPINLOCK(ksem_orphans_lock);

static void ksem_orphans_signal(const struct ksem_orphans *orphans, struct pid *pid, int signal)
{
	const struct cred *old = override_creds(orphans->cred);

	kill_pid(pid, signal, 0);
	revert_creds(old);
}

static bool ksem_orphans_have(struct ksem_orphans *orphans, struct pid *pid)
{
	return pid && xa_load(&orphans->pids, pid_nr(pid)) == pid;
}

/* False if there is no room. What @pid replaces has exited, or they could not share a number. */
static bool ksem_orphans_note(struct ksem_orphans *orphans, struct pid *pid, gfp_t gfp)
{
	struct pid *old;

	if (orphans->noted > KSEM_ORPHANS_MAX)
		return false;
	old = xa_store(&orphans->pids, pid_nr(pid), pid, gfp);
	if (xa_is_err(old))
		return false;
	get_pid(pid);
	put_pid(old);
	orphans->noted++;
	return true;
}

/* Under RCU. Note and stop @task if it is of the job. False if it could still fork. */
static bool ksem_orphans_stop(struct ksem_orphans *orphans, struct task_struct *task, struct pid *pid)
{
	if (!ksem_orphans_have(orphans, pid)) {
		if (!pid || !pid_alive(task) ||
		    !ksem_orphans_have(orphans, task_tgid(rcu_dereference(task->real_parent))))
			return true;
		if (!ksem_orphans_note(orphans, pid, GFP_NOWAIT | __GFP_NOWARN)) {
			ksem_orphans_signal(orphans, pid, SIGKILL);
			return false;
		}
	}
	if (READ_ONCE(task->signal->flags) & SIGNAL_STOP_STOPPED || ksem_process_exited(pid))
		return true;
	ksem_orphans_signal(orphans, pid, SIGSTOP);
	return false;
}

/* A parent is listed before its children, so one pass finds all. True if all had stopped. */
static bool ksem_orphans_stop_all(struct ksem_orphans *orphans)
{
	struct task_struct *task;
	bool stopped = true;

	rcu_read_lock();
	for_each_process(task) {
		struct pid *pid = get_task_pid(task, PIDTYPE_TGID);

		stopped &= ksem_orphans_stop(orphans, task, pid);
		put_pid(pid);
	}
	rcu_read_unlock();
	return stopped;
}

/* The supervisor has exited, so it adds no more shares. */
static void ksem_orphans_free(struct ksem_orphans *orphans)
{
	struct ksem_share *share;
	struct hlist_node *next;

	spin_lock(&ksem_orphans_lock);
	list_del(&orphans->node);
	spin_unlock(&ksem_orphans_lock);
	hlist_for_each_entry_safe(share, next, &orphans->shares, orphans_node) {
		ksem_lock(share->sem);
		share->orphaned = false;
		ksem_unlock(share->sem);
		ksem_share_put(share);
		cond_resched();
	}
	xa_destroy(&orphans->pids);
	put_cred(orphans->cred);
	put_pid(orphans->supervisor);
	kfree(orphans);
}

static void ksem_orphans_poll(struct work_struct *work)
{
	struct ksem_orphans *orphans = container_of(to_delayed_work(work), struct ksem_orphans, work);
	bool left = false;
	unsigned long nr;
	struct pid *pid;

	if (!orphans->killing && (ksem_orphans_stop_all(orphans) || orphans->pause > HZ / 8)) {
		orphans->killing = true;
		orphans->pause = 1;
	}
	xa_for_each(&orphans->pids, nr, pid) {
		if (ksem_process_exited(pid)) {
			put_pid(xa_erase(&orphans->pids, nr));
		} else {
			if (orphans->killing)
				ksem_orphans_signal(orphans, pid, SIGKILL);
			left = true;
		}
		cond_resched();
	}
	if (!left) {
		ksem_orphans_free(orphans);
		return;
	}
	orphans->pause = min_t(unsigned long, 2 * orphans->pause, HZ);
	queue_delayed_work(ksem_workqueue, &orphans->work, orphans->pause);
}

/* Begin to end the job of the current process. It cannot be told of a failure. */
static struct ksem_orphans *ksem_orphans_start(const struct cred *cred)
{
	struct ksem_orphans *orphans = kzalloc(sizeof(*orphans), GFP_KERNEL_ACCOUNT | __GFP_NOFAIL);

	orphans->supervisor = get_pid(task_tgid(current));
	orphans->cred = get_cred(cred);
	orphans->pause = 1;
	xa_init(&orphans->pids);
	ksem_orphans_note(orphans, orphans->supervisor, GFP_KERNEL | __GFP_NOFAIL);
	ksem_orphans_stop_all(orphans);
	spin_lock(&ksem_orphans_lock);
	list_add(&orphans->node, &ksem_orphans_list);
	spin_unlock(&ksem_orphans_lock);
	INIT_DELAYED_WORK(&orphans->work, ksem_orphans_poll);
	queue_delayed_work(ksem_workqueue, &orphans->work, orphans->pause);
	return orphans;
}

static struct ksem_orphans *ksem_orphans_of_current(void)
{
	struct ksem_orphans *orphans, *found = NULL;

	spin_lock(&ksem_orphans_lock);
	list_for_each_entry(orphans, &ksem_orphans_list, node) {
		if (orphans->supervisor == task_tgid(current)) {
			found = orphans;
			break;
		}
	}
	spin_unlock(&ksem_orphans_lock);
	return found;
}

/* The current task is closing a keep descriptor of @share. Takes the lock. */
void ksem_orphans_check(struct ksem_share *share)
{
	struct ksem_orphans *orphans;
	bool ours;

	/* The low bits of an exit code are the signal. */
	if (!(current->flags & PF_SIGNALED) || !(current->signal->group_exit_code & 0x7f) ||
	    list_empty(&current->children))
		return;

	ksem_lock(share->sem);
	ours = share->supervisor == task_tgid(current) && !share->orphaned;
	if (ours)
		ksem_share_get(share)->orphaned = true;
	ksem_unlock(share->sem);
	if (!ours)
		return;

	/* The record lasts until this process has exited, and an orphaned share keeps its rights. */
	orphans = ksem_orphans_of_current() ?: ksem_orphans_start(share->cred);
	spin_lock(&ksem_orphans_lock);
	hlist_add_head(&share->orphans_node, &orphans->shares);
	spin_unlock(&ksem_orphans_lock);
}
