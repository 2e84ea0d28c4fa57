// SPDX-License-Identifier: GPL-2.0-only
/*
 * The job of a supervisor that is killed. Nobody may be left to end it, so the module does, and
 * shares its holds until its processes have gone.
 *
 * An exiting process closes its descriptors before its children get another parent, so that is
 * when they are noted. They are stopped first and killed later: one that died at once would take
 * the trail to its children with it. A module cannot lock the lists of children, so it finds them
 * among all processes.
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
 * @pause: the jiffies between polls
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
	unsigned long pause;
	struct delayed_work work;
};

static LIST_HEAD(ksem_orphans_list);
static unsigned long ksem_orphans_count;
static DEFINE_SPINLOCK(ksem_orphans_lock);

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
		if (!ksem_orphans_note(orphans, pid, GFP_ATOMIC | __GFP_NOWARN)) {
			ksem_signal_as(orphans->cred, pid, SIGKILL);
			return false;
		}
	}
	if (READ_ONCE(task->signal->flags) & (SIGNAL_STOP_STOPPED | SIGNAL_GROUP_EXIT) ||
	    ksem_process_exited(pid))
		return true;
	ksem_signal_as(orphans->cred, pid, SIGSTOP);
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
	WRITE_ONCE(ksem_orphans_count, ksem_orphans_count - 1);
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

	/* One that may not be signalled can start others. */
	ksem_orphans_stop_all(orphans);
	xa_for_each(&orphans->pids, nr, pid) {
		if (ksem_process_exited(pid)) {
			put_pid(xa_erase(&orphans->pids, nr));
		} else {
			ksem_signal_as(orphans->cred, pid, SIGKILL);
			left = true;
		}
		cond_resched();
	}
	if (!left) {
		ksem_orphans_free(orphans);
		return;
	}
	/* Jobs that last make about one pass a second between them. */
	orphans->pause = min(2 * orphans->pause, HZ * READ_ONCE(ksem_orphans_count));
	queue_delayed_work(ksem_workqueue, &orphans->work, orphans->pause);
}

/* Begin to end the job of the current process. It cannot be told of a failure. */
static struct ksem_orphans *ksem_orphans_start(const struct cred *cred)
{
	struct ksem_orphans *orphans = kzalloc(sizeof(*orphans), GFP_KERNEL_ACCOUNT | __GFP_NOFAIL);
	unsigned long pause;

	orphans->supervisor = get_pid(task_tgid(current));
	orphans->cred = get_cred(cred);
	orphans->pause = 1;
	xa_init(&orphans->pids);
	ksem_orphans_note(orphans, orphans->supervisor, GFP_KERNEL | __GFP_NOFAIL);
	/* Forks that are under way must finish first, but a process may be unable to stop. */
	for (pause = 1; !ksem_orphans_stop_all(orphans) && pause <= HZ / 4; pause *= 2)
		schedule_timeout_uninterruptible(pause);
	spin_lock(&ksem_orphans_lock);
	list_add(&orphans->node, &ksem_orphans_list);
	WRITE_ONCE(ksem_orphans_count, ksem_orphans_count + 1);
	spin_unlock(&ksem_orphans_lock);
	INIT_DELAYED_WORK(&orphans->work, ksem_orphans_poll);
	queue_delayed_work(ksem_workqueue, &orphans->work, 0);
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
	    (thread_group_empty(current) && list_empty(&current->children)))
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
