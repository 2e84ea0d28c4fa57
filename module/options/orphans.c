// SPDX-License-Identifier: GPL-2.0-only
/*
 * The job of a supervisor that is killed. Nobody may be left to end it, so the module does, and
 * shares its holds until its processes have gone.
 *
 * An exiting process closes its descriptors before its children get another parent, so that is
 * when they are noted. They are stopped first and killed later: one that died at once would take
 * the trail to its children with it. A module cannot lock the lists of children, so it finds them
 * among all processes, twice for each job.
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
 * @pause: the jiffies before the latest poll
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
static DEFINE_MUTEX(ksem_orphans_lock);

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

/* A parent is listed before its children, so one pass finds all descendants. */
static void ksem_orphans_find(struct ksem_orphans *orphans)
{
	struct task_struct *task;
	struct pid *pid;

	rcu_read_lock();
	for_each_process(task) {
		pid = get_task_pid(task, PIDTYPE_TGID);
		if (pid && !ksem_orphans_have(orphans, pid) && pid_alive(task) &&
		    ksem_orphans_have(orphans, task_tgid(rcu_dereference(task->real_parent)))) {
			bool noted = ksem_orphans_note(orphans, pid, GFP_NOWAIT | __GFP_NOWARN);

			ksem_orphans_signal(orphans, pid, noted ? SIGSTOP : SIGKILL);
		}
		put_pid(pid);
	}
	rcu_read_unlock();
}

/* The supervisor has exited, so it adds no more shares. */
static void ksem_orphans_free(struct ksem_orphans *orphans)
{
	struct ksem_share *share;
	struct hlist_node *next;

	mutex_lock(&ksem_orphans_lock);
	list_del(&orphans->node);
	mutex_unlock(&ksem_orphans_lock);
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

static void ksem_orphans_wait(struct ksem_orphans *orphans)
{
	orphans->pause = min_t(unsigned long, 2 * orphans->pause, HZ);
	queue_delayed_work(ksem_workqueue, &orphans->work, orphans->pause);
}

static void ksem_orphans_poll(struct work_struct *work)
{
	struct ksem_orphans *orphans = container_of(to_delayed_work(work), struct ksem_orphans, work);
	bool left = false;
	unsigned long nr;
	struct pid *pid;

	xa_for_each(&orphans->pids, nr, pid) {
		if (ksem_process_exited(pid))
			put_pid(xa_erase(&orphans->pids, nr));
		else
			left = true;
		cond_resched();
	}
	if (left)
		ksem_orphans_wait(orphans);
	else
		ksem_orphans_free(orphans);
}

/* The second pass finds the children of forks that were under way during the first. */
static void ksem_orphans_kill(struct work_struct *work)
{
	struct ksem_orphans *orphans = container_of(to_delayed_work(work), struct ksem_orphans, work);
	unsigned long nr;
	struct pid *pid;

	ksem_orphans_find(orphans);
	xa_for_each(&orphans->pids, nr, pid) {
		ksem_orphans_signal(orphans, pid, SIGKILL);
		cond_resched();
	}
	INIT_DELAYED_WORK(&orphans->work, ksem_orphans_poll);
	ksem_orphans_wait(orphans);
}
