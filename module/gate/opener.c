// SPDX-License-Identifier: GPL-2.0-only
/* An opener: whether it needs a permit at all, and which of the granted ones it may share. */
#include <linux/cred.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "gate/internal.h"
#include "options/job.h"
#include "options/labels.h"
#include "options/share.h"

/* The parent of @task, or NULL. Needs RCU. A reaped task's ->real_parent is stale. */
static struct task_struct *ksem_parent(struct task_struct *task)
{
	if (task == &init_task || !pid_alive(task))
		return NULL;
	task = rcu_dereference(task->real_parent);
	return pid_alive(task) ? task : NULL;
}

/* A task keeps only the start of a long name. */
static bool ksem_is_named(const struct task_struct *task, const char *name, size_t len)
{
	const char *comm = task->group_leader->comm;

	len = min_t(size_t, len, TASK_COMM_LEN - 1);
	return !strncmp(comm, name, len) && !comm[len];
}

/* NAME is any process of that name; NAME/ is one of root's, and its descendants. Needs RCU. */
static bool ksem_is_listed(struct task_struct *task, const char *name, size_t len)
{
	if (!len || name[len - 1] != '/')
		return len && ksem_is_named(task, name, len);
	for (; task; task = ksem_parent(task))
		if (ksem_is_named(task, name, len - 1) && uid_eq(task_uid(task), GLOBAL_ROOT_UID))
			return true;
	return false;
}

/* Does @task's @file go uncounted? */
bool ksem_opener_passes(const struct ksem_route *route, struct task_struct *task,
			const struct file *file)
{
	const char *name, *end;
	bool passes = false;

	/* This is how blkid and udev probe a disk, and they must neither wait nor be refused. */
	if (S_ISBLK(file_inode(file)->i_mode) && !(file->f_mode & FMODE_WRITE) &&
	    file->f_flags & O_NONBLOCK)
		return true;

	rcu_read_lock();
	for (name = route->terms.pass; *name && !passes; name = end + !!*end) {
		end = strchrnul(name, ',');
		passes = pid_alive(task) && ksem_is_listed(task, name, end - name);
	}
	rcu_read_unlock();
	return passes;
}

/* @opener is zeroed, and the rest outlive it. Neither this nor the next is under a lock. */
int ksem_opener_init(struct ksem_opener *opener, struct ksem_gate *gate,
		     const struct ksem_route *route, struct task_struct *task)
{
	opener->spare = ksem_share_new();
	if (!opener->spare)
		return -ENOMEM;
	opener->task = task;
	opener->gate = gate;
	opener->route = route;
	opener->uid = task_uid(task);
	opener->ask.permits = 1;
	opener->ask.flags = KSEM_WHO_GATE;
	if (route->terms.options & KSEM_GATE_SHARE_SESSION)
		opener->session = get_task_pid(task, PIDTYPE_SID);
	return 0;
}

void ksem_opener_destroy(struct ksem_opener *opener)
{
	if (opener->inherited)
		ksem_share_put(opener->inherited);
	put_pid(opener->session);
	kvfree(opener->ask.opt.group);
	kfree(opener->spare);
}

/* Make the request, for ksem_request_finish(). From here on, all need the semaphore's lock. */
int ksem_opener_start(struct ksem_opener *opener)
{
	struct pid *process = get_task_pid(opener->task, PIDTYPE_TGID);
	struct ksem_holder *holder;

	if (!process)
		return -ESRCH;
	holder = ksem_holder_get(opener->route->sem, process);
	if (!IS_ERR(holder))
		ksem_request_init(&opener->request, holder, &opener->ask);
	put_pid(process);
	return PTR_ERR_OR_ZERO(holder);
}

/* Get ready to ask for the slot @label, or for any if that is "". May drop the lock for a time. */
int ksem_opener_prepare(struct ksem_opener *opener, const char *label)
{
	struct ksem_sem *sem = opener->route->sem;
	struct ksem_ask *ask = &opener->ask;
	struct ksem_group *group;
	int err;

	err = ksem_sem_check_refs(sem, true);
	if (err)
		return err;
	/* The queue takes the group of a request that joins it, so a second try needs another. */
	if (*label && !ask->opt.group) {
		ksem_unlock(sem);
		group = ksem_group_parse(label, "", false);
		ksem_lock(sem);
		if (IS_ERR(group))
			return PTR_ERR(group);
		ask->opt.group = group;
	}
	return ksem_options_prepare(&opener->request, ask);
}

/* Will @hold, which the opener may share, do for this gate? */
static bool ksem_opener_can_use(struct ksem_opener *opener, const struct ksem_hold *hold)
{
	const char *label = opener->route->terms.slot;

	if (!hold->permits)
		return false;
	if (!*label || ksem_uses_find(&hold->opt.uses, label))
		return true;
	opener->has_others = true;
	return false;
}

/* A job is a command and its descendants, whichever user they have become, as through sudo. */
static struct ksem_share *ksem_opener_join_ancestor(struct ksem_opener *opener)
{
	struct task_struct *task = opener->task;
	struct ksem_holder *holder = NULL;

	rcu_read_lock();
	while (!holder && (task = ksem_parent(task))) {
		holder = ksem_holder_find(opener->route->sem, task_tgid(task));
		if (holder && !ksem_opener_can_use(opener, &holder->hold))
			holder = NULL;
	}
	rcu_read_unlock();
	return holder ? ksem_share_hold(holder, &opener->spare) : NULL;
}

/* Is the opener in the job or the session of @hold? A job's orphans descend from its supervisor. */
static bool ksem_opener_belongs(const struct ksem_opener *opener, const struct ksem_hold *hold,
				const struct ksem_share *share)
{
	return ksem_job_has(hold, opener->task) ||
	       (opener->session && share->session == opener->session &&
		ksem_user_is(hold->holder->user, opener->uid));
}

static struct ksem_share *ksem_opener_join_others(struct ksem_opener *opener)
{
	struct ksem_share *share;
	struct ksem_hold *hold;

	list_for_each_entry(hold, &opener->route->sem->holds, node) {
		share = ksem_share_of(hold);
		if (share && ksem_opener_belongs(opener, hold, share) && ksem_opener_can_use(opener, hold))
			return ksem_share_get(share);
	}
	return NULL;
}

/* Become a sharer of the first permits that the opener may use, or return NULL. */
struct ksem_share *ksem_opener_join(struct ksem_opener *opener)
{
	struct ksem_holder *own = opener->request.hold.holder;
	struct ksem_share *share;

	lockdep_assert_held(&own->sem->lock);
	opener->has_others = false;
	if (!own->sem->held)
		return NULL;
	if (ksem_opener_can_use(opener, &own->hold))
		return ksem_share_hold(own, &opener->spare);
	hlist_for_each_entry(share, &own->opt.shares, node)
		if (share->hold.flags & KSEM_WHO_GATE && ksem_opener_can_use(opener, &share->hold))
			return ksem_share_get(share);
	if (opener->inherited && ksem_opener_can_use(opener, ksem_share_counted(opener->inherited)))
		return ksem_share_get(opener->inherited);
	return ksem_opener_join_ancestor(opener) ?: ksem_opener_join_others(opener);
}

static bool ksem_opener_in_session(const void *tag, const void *data)
{
	const struct ksem_opener *waiting = tag, *opener = data;

	return waiting->session == opener->session && uid_eq(waiting->uid, opener->uid);
}

/* Hand the opener's part in @share to its file, and let in the rest of its session. */
void ksem_opener_count(struct ksem_opener *opener, struct ksem_share *share,
		       struct ksem_counted *counted)
{
	refcount_inc(&opener->gate->refs);
	atomic_inc(&opener->gate->opens);
	counted->gate = opener->gate;
	counted->share = share;
	counted->slot = ksem_share_open(share, opener->route->terms.slot);

	if (!opener->session || share->session || !ksem_user_is(share->hold.holder->user, opener->uid))
		return;
	share->session = get_pid(opener->session);
	ksem_restart_if(opener->route->sem, ksem_opener_in_session, opener);
}

static bool ksem_opener_at_gate(const void *tag, const void *gate)
{
	const struct ksem_opener *waiting = tag;

	return waiting->gate == gate;
}

/* Have the opens of @gate that wait for @sem look at its route again. */
void ksem_opener_restart_all(struct ksem_sem *sem, const struct ksem_gate *gate)
{
	ksem_restart_if(sem, ksem_opener_at_gate, gate);
}

/* Undo ksem_opener_count(), if it was done. Takes the lock. */
void ksem_uncount(struct ksem_counted *counted)
{
	if (!counted->share)
		return;
	atomic_dec(&counted->gate->opens);
	ksem_share_close(counted->share, counted->slot);
	ksem_gate_put(counted->gate);
	*counted = (struct ksem_counted){};
}
