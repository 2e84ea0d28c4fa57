// SPDX-License-Identifier: GPL-2.0-only
/* A gate's limit counts jobs, not opens: finding the permit that an opener's job already has. */
#include <linux/cred.h>
#include <linux/fdtable.h>
#include <linux/file.h>
#include <linux/sched/signal.h>

#include "core/holder.h"
#include "core/lock.h"
#include "core/queue.h"
#include "core/share.h"
#include "core/user.h"
#include "gate/forward.h"
#include "gate/job.h"
#include "gate/release_hook.h"

/* The files found are referenced: one that is open on @gate, and one on another gate of @sem. */
struct ksem_search {
	const struct ksem_gate *gate;
	const struct ksem_sem *sem;
	struct file *same, *other;
};

static struct ksem_open *ksem_open_of(const struct file *file)
{
	return ksem_hook_in_place_open(file) ?: ksem_forward_open(file);
}

static int ksem_search_file(const void *data, struct file *file, unsigned int fd)
{
	struct ksem_search *search = (struct ksem_search *)data;
	const struct ksem_open *open = ksem_open_of(file);

	if (!open || ksem_share_sem(open->share) != search->sem)
		return 0;
	if (open->gate == search->gate)
		search->same = get_file(file);
	else if (!search->other)
		search->other = get_file(file);
	return !!search->same;
}

/* Become a sharer of an open that the process has. Its table can be long, so no lock is held. */
static struct ksem_share *ksem_job_inherited(const struct ksem_gate *gate, struct ksem_sem *sem,
					     const struct file *file)
{
	/* An open through /proc/PID/fd keeps the open that it came from, and so cannot outwait it. */
	const struct ksem_open *open = ksem_hook_in_place_open(file);
	struct ksem_search search = { .gate = gate, .sem = sem };
	struct ksem_share *share = NULL;

	if (!open || ksem_share_sem(open->share) != sem) {
		iterate_fd(current->files, 0, ksem_search_file, &search);
		file = search.same ?: search.other;
		open = file ? ksem_open_of(file) : NULL;
	}
	if (open) {
		ksem_lock(sem);
		share = ksem_share_get(open->share);
		ksem_unlock(sem);
	}
	if (search.same)
		fput(search.same);
	if (search.other)
		fput(search.other);
	return share;
}

/* The current task is opening @file through @gate. Neither this nor the next is under a lock. */
void ksem_job_begin(struct ksem_job *job, const struct ksem_gate *gate,
		    const struct ksem_route *route, const struct file *file)
{
	*job = (struct ksem_job){
		.gate = gate,
		.label = route->terms.slot,
		.inherited = ksem_job_inherited(gate, route->sem, file),
		.uid = current_uid(),
	};
	if (route->terms.options & KSEM_GATE_SHARE_SESSION)
		job->session = get_task_pid(current, PIDTYPE_SID);
}

void ksem_job_end(struct ksem_job *job)
{
	if (job->inherited)
		ksem_share_put(job->inherited);
	put_pid(job->session);
}

/* Will @hold, which is the job's, do for its open? */
static bool ksem_job_may_use(struct ksem_job *job, const struct ksem_hold *hold)
{
	if (!hold->permits)
		return false;
	if (!*job->label || ksem_uses_find(&hold->uses, job->label))
		return true;
	job->has_others = true;
	return false;
}

/* The nearest ancestor with the job's real uid that has acquired permits which will do. */
static struct ksem_holder *ksem_job_ancestor(struct ksem_job *job, struct ksem_sem *sem)
{
	struct task_struct *task = current;
	struct ksem_holder *holder = NULL;

	rcu_read_lock();
	/* A reaped task's ->real_parent is stale; our own ancestry has changed by then. */
	while (!holder && task != &init_task && pid_alive(task)) {
		task = rcu_dereference(task->real_parent);
		if (!pid_alive(task) || !uid_eq(task_uid(task), job->uid))
			continue;
		holder = ksem_holder_find(sem, task_tgid(task));
		if (holder && !ksem_job_may_use(job, &holder->hold))
			holder = NULL;
	}
	rcu_read_unlock();
	return holder;
}

static struct ksem_share *ksem_job_of_session(struct ksem_job *job, struct ksem_sem *sem)
{
	struct ksem_share *share;
	struct ksem_hold *hold;

	list_for_each_entry(hold, &sem->holds, node) {
		share = ksem_share_of(hold);
		if (share && share->session == job->session &&
		    ksem_user_is(hold->holder->user, job->uid) && ksem_job_may_use(job, hold))
			return ksem_share_get(share);
	}
	return NULL;
}

/* Become a sharer of permits that the job has, or return NULL. @own is the process's holder. */
struct ksem_share *ksem_job_join(struct ksem_job *job, struct ksem_holder *own,
				 struct ksem_share **spare)
{
	struct ksem_holder *ancestor;
	struct ksem_share *share;

	lockdep_assert_held(&own->sem->lock);
	job->has_others = false;
	if (ksem_job_may_use(job, &own->hold))
		return ksem_share_hold(own, spare);
	hlist_for_each_entry(share, &own->shares, node)
		if (share->hold.flags & KSEM_WHO_GATE && ksem_job_may_use(job, &share->hold))
			return ksem_share_get(share);
	if (job->inherited && ksem_job_may_use(job, ksem_share_counted(job->inherited)))
		return ksem_share_get(job->inherited);
	ancestor = ksem_job_ancestor(job, own->sem);
	if (ancestor)
		return ksem_share_hold(ancestor, spare);
	return job->session ? ksem_job_of_session(job, own->sem) : NULL;
}

static bool ksem_job_in_session(const void *tag, const void *data)
{
	const struct ksem_job *waiting = tag, *job = data;

	return waiting->session == job->session && uid_eq(waiting->uid, job->uid);
}

/* The job's open is counted by @share. Let the rest of its session in, those that wait too. */
void ksem_job_admitted(const struct ksem_job *job, struct ksem_share *share)
{
	if (!job->session || share->session || !ksem_user_is(share->hold.holder->user, job->uid))
		return;
	share->session = get_pid(job->session);
	ksem_queue_restart_if(ksem_share_sem(share), ksem_job_in_session, job);
}

static bool ksem_job_at_gate(const void *tag, const void *gate)
{
	const struct ksem_job *waiting = tag;

	return waiting->gate == gate;
}

/* Have the opens of @gate that wait for the locked @sem look at its route again. */
void ksem_job_restart_all(struct ksem_sem *sem, const struct ksem_gate *gate)
{
	ksem_queue_restart_if(sem, ksem_job_at_gate, gate);
}
