// SPDX-License-Identifier: GPL-2.0-only
/*
 * The job of a supervisor that is killed. Nobody may be left to end it, so the module does, and
 * shares the hold until its processes have gone.
 *
 * An exiting process closes its descriptors before its children get another parent. That is the
 * last moment at which they can be found, so they are noted then, and polled afterwards.
 */
#include <linux/cred.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/xarray.h>

#include "options/job.h"
#include "options/orphans.h"

/**
 * struct ksem_orphans - what is left of a job
 * @share: its hold, of which this is a sharer; that pins the module
 * @cred: the supervisor's; a reference
 * @pids: its processes, by their numbers; references
 * @pause: the jiffies before the latest poll
 * @work: polls
 */
struct ksem_orphans {
	struct ksem_share *share;
	const struct cred *cred;
	struct xarray pids;
	unsigned long pause;
	struct delayed_work work;
};

static void ksem_orphans_kill(const struct ksem_orphans *orphans, struct pid *pid)
{
	const struct cred *old = override_creds(orphans->cred);

	kill_pid(pid, SIGKILL, 0);
	revert_creds(old);
}

static bool ksem_orphans_have(struct ksem_orphans *orphans, struct pid *pid)
{
	return pid && xa_load(&orphans->pids, pid_nr(pid)) == pid;
}

/* Under RCU. Without the memory to note @task, it can still be killed. */
static void ksem_orphans_add(struct ksem_orphans *orphans, struct task_struct *task)
{
	struct pid *pid = get_task_pid(task, PIDTYPE_TGID);

	if (pid && !ksem_orphans_have(orphans, pid)) {
		if (!xa_insert(&orphans->pids, pid_nr(pid), pid, GFP_NOWAIT | __GFP_NOWARN))
			return;
		ksem_orphans_kill(orphans, pid);
	}
	put_pid(pid);
}

/* A parent is listed before its children, so one pass finds all that they have started since. */
static void ksem_orphans_update(struct ksem_orphans *orphans)
{
	struct task_struct *task;
	unsigned long nr;
	struct pid *pid;

	rcu_read_lock();
	for_each_process(task)
		if (pid_alive(task) &&
		    ksem_orphans_have(orphans, task_tgid(rcu_dereference(task->real_parent))))
			ksem_orphans_add(orphans, task);
	rcu_read_unlock();

	xa_for_each(&orphans->pids, nr, pid) {
		if (ksem_process_exited(pid))
			put_pid(xa_erase(&orphans->pids, nr));
		else
			ksem_orphans_kill(orphans, pid);
		cond_resched();
	}
}

/* Poll again later, or finish if none is left. */
static void ksem_orphans_wait(struct ksem_orphans *orphans)
{
	if (!xa_empty(&orphans->pids)) {
		orphans->pause = min_t(unsigned long, 2 * orphans->pause, HZ);
		queue_delayed_work(ksem_workqueue, &orphans->work, orphans->pause);
		return;
	}
	put_cred(orphans->cred);
	ksem_share_put(orphans->share);
	kfree(orphans);
}

static void ksem_orphans_poll(struct work_struct *work)
{
	struct ksem_orphans *orphans = container_of(to_delayed_work(work), struct ksem_orphans, work);

	ksem_orphans_update(orphans);
	ksem_orphans_wait(orphans);
}

/* Become a sharer if the current process is the supervisor, but only for its first descriptor. */
static bool ksem_orphans_take_over(struct ksem_share *share)
{
	bool ours;

	ksem_lock(share->sem);
	ours = share->supervisor == task_tgid(current) && !share->orphaned;
	if (ours) {
		share->orphaned = true;
		ksem_share_get(share);
	}
	ksem_unlock(share->sem);
	return ours;
}

/* The current task is closing a keep descriptor of @share. Takes the lock. */
void ksem_orphans_check(struct ksem_share *share)
{
	struct ksem_orphans *orphans;
	struct task_struct *task;

	/* The low bits of an exit code are the signal. */
	if (!(current->flags & PF_EXITING) || !(current->signal->group_exit_code & 0x7f) ||
	    !ksem_orphans_take_over(share))
		return;
	/* Not charged, since it may be the cgroup's limit that killed the supervisor. */
	orphans = kzalloc(sizeof(*orphans), GFP_KERNEL);
	if (!orphans) {
		ksem_share_put(share);
		return;
	}
	orphans->share = share;
	orphans->cred = get_current_cred();
	orphans->pause = 1;
	xa_init_flags(&orphans->pids, XA_FLAGS_ACCOUNT);
	INIT_DELAYED_WORK(&orphans->work, ksem_orphans_poll);

	rcu_read_lock();
	for_each_process(task)
		if (ksem_task_descends(task, task_tgid(current)))
			ksem_orphans_add(orphans, task);
	rcu_read_unlock();
	/* Killing them now would hide them from the job's other holds, which close next. */
	ksem_orphans_wait(orphans);
}
