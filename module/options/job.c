// SPDX-License-Identifier: GPL-2.0-only
/* Supervised holds, which are for a whole job: all the descendants of one process. */
#include <linux/cred.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>

#include "options/job.h"
#include "options/time_limit.h"

/* An expiry walks up from every process. Deeper ones come nearer as their ancestors are killed. */
#define KSEM_JOB_DEPTH_MAX	1024

static struct pid *ksem_share_supervisor(const struct ksem_share *share)
{
	if (!share || !share->supervisor || ksem_process_exited(share->supervisor))
		return NULL;
	return share->supervisor;
}

/* Have the opens of @user that wait at gates start again. */
static void ksem_job_restart_opens(struct ksem_sem *sem, const struct ksem_user *user)
{
	struct ksem_request *request, *next;

	ksem_for_each_waiting(request, next, sem) {
		if (request->opt.tag && request->hold.holder->user == user)
			ksem_queue_suspend(request, KSEM_AGAIN);
		cond_resched();
	}
}

/* Make the current process the supervisor of the hold of @share. Takes the lock. */
int ksem_job_supervise(struct ksem_share *share, bool for_user)
{
	int err = 0;

	ksem_lock(share->sem);
	if (!ksem_share_counted(share)->permits) {
		err = -ENOENT;
	} else if (ksem_share_supervisor(share) || share->orphaned) {
		err = -EBUSY;
	} else {
		put_pid(share->supervisor);
		share->supervisor = get_pid(task_tgid(current));
		put_cred(share->cred);
		share->cred = get_current_cred();
		share->for_user = for_user;
		if (for_user)
			ksem_job_restart_opens(share->sem, share->hold.holder->user);
	}
	ksem_unlock(share->sem);
	return err;
}

/* The supervisor of the listed @hold while that lives, or NULL. Needs the lock. */
struct pid *ksem_job_supervisor(const struct ksem_hold *hold)
{
	return ksem_share_supervisor(ksem_share_of((struct ksem_hold *)hold));
}

/* Is the listed @hold for all the processes of its user? Needs the lock. */
bool ksem_job_is_for_user(const struct ksem_hold *hold)
{
	const struct ksem_share *share = ksem_share_of((struct ksem_hold *)hold);

	return share && share->for_user && ksem_share_supervisor(share);
}

/* May the current task act for the listed @hold, which is a process's? Needs the lock. */
int ksem_job_access(const struct ksem_hold *hold)
{
	struct pid *supervisor = ksem_job_supervisor(hold);

	if (ksem_job_is_for_user(hold) && ksem_user_is(hold->holder->user, current_uid()))
		return 0;
	if (supervisor && !ksem_access_process(supervisor))
		return 0;
	return hold->holder->dead ? -ESRCH : ksem_access_process(hold->holder->pid);
}

/* Under RCU. A reaped task's ->real_parent is stale, but by then its children have another. */
static bool ksem_task_descends(struct task_struct *task, struct pid *ancestor)
{
	unsigned int depth = KSEM_JOB_DEPTH_MAX;

	while (depth-- && task != &init_task && pid_alive(task)) {
		task = rcu_dereference(task->real_parent);
		if (task_tgid(task) == ancestor)
			return true;
	}
	return false;
}

/* Under RCU. What a user runs as root, as through sudo, is that user's too. */
static bool ksem_task_works_for(struct task_struct *task, const struct ksem_user *user)
{
	while (!ksem_user_is(user, task_uid(task))) {
		if (!uid_eq(task_uid(task), GLOBAL_ROOT_UID) || task == &init_task || !pid_alive(task))
			return false;
		task = rcu_dereference(task->real_parent);
	}
	return true;
}

/* Is @task in the job of the listed @hold? Needs the lock. */
bool ksem_job_has(const struct ksem_hold *hold, struct task_struct *task)
{
	struct pid *supervisor = ksem_job_supervisor(hold);
	bool has;

	rcu_read_lock();
	has = (supervisor && ksem_task_descends(task, supervisor)) ||
	      (ksem_job_is_for_user(hold) && ksem_task_works_for(task, hold->holder->user));
	rcu_read_unlock();
	return has;
}

static bool ksem_may_signal(const struct cred *cred, struct task_struct *task)
{
	return ksem_signal_as(cred, task_tgid(task), 0);
}

/*
 * SIGTERM is left to the supervisor where it has the right, so that nobody gets two. So is
 * SIGKILL for a subreaper, which may be keeping a nested job's permits until that job has gone.
 */
static bool ksem_job_leaves_to(const struct cred *supervisor, struct task_struct *task, int signal)
{
	/* The flag shares its word with another that the task may be changing. */
	if (signal == SIGKILL && data_race(!task->signal->is_child_subreaper))
		return false;
	return ksem_may_signal(supervisor, task);
}

/**
 * ksem_job_expire() - tell a job's supervisor of its time limit, and help it
 * @hold: a supervised hold whose time, or grace, has run out
 * @signal: SIGTERM or SIGKILL, whichever is due
 *
 * The supervisor has asked to be told, so that takes only the rights that it had then; it may
 * have become a setuid program since. A module cannot lock the lists of children, so it finds the
 * job among all processes.
 *
 * Return: whether it signalled a descendant.
 */
bool ksem_job_expire(const struct ksem_hold *hold, int signal)
{
	struct pid *supervisor = ksem_job_supervisor(hold);
	struct task_struct *task = get_pid_task(supervisor, PIDTYPE_TGID);
	const struct cred *cred;
	bool sent = false;

	if (!task)
		return false;
	cred = get_task_cred(task);
	if (ksem_may_signal(ksem_share_of((struct ksem_hold *)hold)->cred, task)) {
		kill_pid(supervisor, signal == SIGTERM ? SIGTERM : SIGALRM, 1);
		kill_pid(supervisor, SIGCONT, 1);
	}
	put_task_struct(task);

	rcu_read_lock();
	for_each_process(task)
		if (ksem_task_descends(task, supervisor) && !ksem_process_exited(task_tgid(task)) &&
		    !ksem_job_leaves_to(cred, task, signal))
			sent |= ksem_time_limit_signal(hold, task_tgid(task), signal);
	rcu_read_unlock();
	put_cred(cred);
	return sent;
}
