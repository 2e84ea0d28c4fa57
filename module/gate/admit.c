// SPDX-License-Identifier: GPL-2.0-only
/* Admitting an open: share a permit that the opener may use, or wait for a new one. */
#include <linux/cred.h>
#include <linux/device_cgroup.h>
#include <linux/fdtable.h>
#include <linux/file.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "core/core.h"
#include "gate/internal.h"
#include "options/labels.h"
#include "options/place.h"
#include "options/share.h"

/**
 * struct ksem_opener - what tells which permits the current task's open may share
 * @gate: the gate that it opens
 * @label: the label that those permits must carry, or "" for any
 * @inherited: the share of an open that it has inherited, of which it is a sharer; or NULL
 * @session: if the gate counts sessions, its session; a reference
 * @uid: its real uid
 * @has_others: it has permits, but not on @label
 */
struct ksem_opener {
	const struct ksem_gate *gate;
	const char *label;
	struct ksem_share *inherited;
	struct pid *session;
	kuid_t uid;
	bool has_others;
};

/* The files found are referenced: one that is open on @gate, and one on another gate of @sem. */
struct ksem_search {
	const struct ksem_gate *gate;
	const struct ksem_sem *sem;
	struct file *same, *other;
};

static int ksem_search_file(const void *data, struct file *file, unsigned int fd)
{
	struct ksem_search *search = (struct ksem_search *)data;
	const struct ksem_open *open = ksem_hook_open(file);

	if (!open || open->share->sem != search->sem)
		return 0;
	if (open->gate == search->gate)
		search->same = get_file(file);
	else if (!search->other)
		search->other = get_file(file);
	return !!search->same;
}

/* Become a sharer of an open that the process has. Its table can be long, so no lock is held. */
static struct ksem_share *ksem_opener_inherited(const struct ksem_gate *gate, struct ksem_sem *sem,
					     const struct file *file)
{
	/* An open through /proc/PID/fd keeps the open that it came from, and so cannot outwait it. */
	const struct ksem_open *open = ksem_hook_open(file);
	struct ksem_search search = { .gate = gate, .sem = sem };
	struct ksem_share *share = NULL;

	if (!open || open->share->sem != sem) {
		iterate_fd(current->files, 0, ksem_search_file, &search);
		file = search.same ?: search.other;
		open = file ? ksem_hook_open(file) : NULL;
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
static void ksem_opener_begin(struct ksem_opener *opener, const struct ksem_gate *gate,
		    const struct ksem_route *route, const struct file *file)
{
	*opener = (struct ksem_opener){
		.gate = gate,
		.label = route->terms.slot,
		.inherited = ksem_opener_inherited(gate, route->sem, file),
		.uid = current_uid(),
	};
	if (route->terms.options & KSEM_GATE_SHARE_SESSION)
		opener->session = get_task_pid(current, PIDTYPE_SID);
}

static void ksem_opener_end(struct ksem_opener *opener)
{
	if (opener->inherited)
		ksem_share_put(opener->inherited);
	put_pid(opener->session);
}

/* Will @hold, which is the opener's, do for its open? */
static bool ksem_opener_may_use(struct ksem_opener *opener, const struct ksem_hold *hold)
{
	if (!hold->permits)
		return false;
	if (!*opener->label || ksem_uses_find(&hold->opt.uses, opener->label))
		return true;
	opener->has_others = true;
	return false;
}

/* The nearest ancestor with the opener's real uid that has acquired permits which will do. */
static struct ksem_holder *ksem_opener_ancestor(struct ksem_opener *opener, struct ksem_sem *sem)
{
	struct task_struct *task = current;
	struct ksem_holder *holder = NULL;

	rcu_read_lock();
	/* A reaped task's ->real_parent is stale; our own ancestry has changed by then. */
	while (!holder && task != &init_task && pid_alive(task)) {
		task = rcu_dereference(task->real_parent);
		if (!pid_alive(task) || !uid_eq(task_uid(task), opener->uid))
			continue;
		holder = ksem_holder_find(sem, task_tgid(task));
		if (holder && !ksem_opener_may_use(opener, &holder->hold))
			holder = NULL;
	}
	rcu_read_unlock();
	return holder;
}

static struct ksem_share *ksem_opener_of_session(struct ksem_opener *opener, struct ksem_sem *sem)
{
	struct ksem_share *share;
	struct ksem_hold *hold;

	list_for_each_entry(hold, &sem->holds, node) {
		share = ksem_share_of(hold);
		if (share && share->session == opener->session &&
		    ksem_user_is(hold->holder->user, opener->uid) && ksem_opener_may_use(opener, hold))
			return ksem_share_get(share);
	}
	return NULL;
}

/* Become a sharer of permits that the opener has, or return NULL. @own is the process's holder. */
static struct ksem_share *ksem_opener_join(struct ksem_opener *opener, struct ksem_holder *own,
					   struct ksem_share **spare)
{
	struct ksem_holder *ancestor;
	struct ksem_share *share;

	lockdep_assert_held(&own->sem->lock);
	opener->has_others = false;
	if (ksem_opener_may_use(opener, &own->hold))
		return ksem_share_hold(own, spare);
	hlist_for_each_entry(share, &own->opt.shares, node)
		if (share->hold.flags & KSEM_WHO_GATE && ksem_opener_may_use(opener, &share->hold))
			return ksem_share_get(share);
	if (opener->inherited && ksem_opener_may_use(opener, ksem_share_counted(opener->inherited)))
		return ksem_share_get(opener->inherited);
	ancestor = ksem_opener_ancestor(opener, own->sem);
	if (ancestor)
		return ksem_share_hold(ancestor, spare);
	return opener->session ? ksem_opener_of_session(opener, own->sem) : NULL;
}

static bool ksem_opener_in_session(const void *tag, const void *data)
{
	const struct ksem_opener *waiting = tag, *opener = data;

	return waiting->session == opener->session && uid_eq(waiting->uid, opener->uid);
}

/* The opener's open is counted by @share. Let the rest of its session in, those that wait too. */
static void ksem_opener_admitted(const struct ksem_opener *opener, struct ksem_share *share)
{
	if (!opener->session || share->session || !ksem_user_is(share->hold.holder->user, opener->uid))
		return;
	share->session = get_pid(opener->session);
	ksem_restart_if(share->sem, ksem_opener_in_session, opener);
}

static bool ksem_opener_at_gate(const void *tag, const void *gate)
{
	const struct ksem_opener *waiting = tag;

	return waiting->gate == gate;
}

/* Have the opens of @gate that wait for the locked @sem look at its route again. */
void ksem_admit_restart(struct ksem_sem *sem, const struct ksem_gate *gate)
{
	ksem_restart_if(sem, ksem_opener_at_gate, gate);
}

/* One open on its way through one route. */
struct ksem_admission {
	const struct ksem_route *route;
	struct ksem_opener opener;
	struct ksem_ask ask;
	struct ksem_request request;
	struct ksem_share *spare;
	bool may_wait;
};

/* The queue keeps the group of a request that has waited, so a second try needs another. */
static int ksem_admit_make_group(struct ksem_admission *admission)
{
	struct ksem_sem *sem = admission->route->sem;
	struct ksem_group *group;

	if (!*admission->opener.label || admission->ask.opt.group)
		return 0;
	ksem_unlock(sem);
	group = ksem_group_parse(admission->opener.label, "", false);
	ksem_lock(sem);
	if (IS_ERR(group))
		return PTR_ERR(group);
	admission->ask.opt.group = group;
	return 0;
}

static struct ksem_share *ksem_admit_request(struct ksem_admission *admission)
{
	struct ksem_request *request = &admission->request;
	struct ksem_holder *holder = request->hold.holder;
	struct ksem_opener *opener = &admission->opener;
	struct ksem_ask *ask = &admission->ask;
	struct ksem_share *share;
	int err;

	do {
		err = ksem_sem_check_refs(holder->sem, true) ?: ksem_admit_make_group(admission) ?:
		      ksem_options_prepare(request, ask);
		if (err)
			return ERR_PTR(err);
		/* Whoever changes the route takes this lock next, to restart those who wait. */
		if (READ_ONCE(opener->gate->route.version) != admission->route->version)
			return ERR_PTR(KSEM_AGAIN);
		share = ksem_opener_join(opener, holder, &admission->spare);
		if (share) {
			ksem_place_drop(holder);
			return share;
		}
		/* Two openers that each have one device and try the other would wait for ever. */
		ask->deadline = admission->may_wait && !opener->has_others ? KSEM_FOREVER : KSEM_NO_WAIT;
		err = ksem_request_run(request, ask);
	} while (err == KSEM_AGAIN);

	if (err)
		return ERR_PTR(err == -ETIMEDOUT || (err == -EAGAIN && opener->has_others) ? -EBUSY : err);
	/* Another process of the session may have been granted a permit at the same time. */
	share = opener->session ? ksem_opener_join(opener, holder, &admission->spare) : NULL;
	return share ?: ksem_share_grant(request, &admission->spare);
}

static struct ksem_share *ksem_admit_locked(struct ksem_admission *admission)
{
	struct ksem_holder *holder = ksem_holder_get(admission->route->sem, task_tgid(current));
	struct ksem_share *share;

	if (IS_ERR(holder))
		return ERR_CAST(holder);
	ksem_request_init(&admission->request, holder, &admission->ask);
	share = ksem_admit_request(admission);
	ksem_request_finish(&admission->request);
	if (!IS_ERR(share))
		ksem_opener_admitted(&admission->opener, share);
	return share;
}

static struct ksem_share *ksem_admit_by(const struct ksem_gate *gate, const struct ksem_route *route,
					const struct file *file, const struct ksem_slot **slot)
{
	const struct ksem_gate_terms *terms = &route->terms;
	struct ksem_admission admission = {
		.route = route,
		.ask.permits = 1,
		.ask.flags = KSEM_WHO_GATE,
		.ask.opt.max_wait_ns = terms->wait_ns,
		.ask.opt.tag = &admission.opener,
		.spare = ksem_share_new(),
		.may_wait = terms->block == KSEM_GATE_BLOCK_ALWAYS ||
			    (terms->block == KSEM_GATE_BLOCK_AUTO && !(file->f_flags & O_NONBLOCK)),
	};
	struct ksem_share *share;

	if (!admission.spare)
		return ERR_PTR(-ENOMEM);
	ksem_opener_begin(&admission.opener, gate, route, file);
	ksem_lock(route->sem);
	share = ksem_admit_locked(&admission);
	if (!IS_ERR(share))
		*slot = ksem_share_open(share, terms->slot);
	ksem_unlock(route->sem);
	ksem_opener_end(&admission.opener);
	kvfree(admission.ask.opt.group);
	kfree(admission.spare);
	return share;
}

/* ksem_gate_route(), if the opener's cgroup may use the device, which nothing else would ask. */
static int ksem_admit_route(struct ksem_gate *gate, const struct file *file,
			    struct ksem_route *route)
{
	int mask = (file->f_mode & FMODE_READ ? MAY_READ : 0) |
		   (file->f_mode & FMODE_WRITE ? MAY_WRITE : 0);
	int err = ksem_gate_route(gate, route);

	if (err)
		return err;
	/* Access mode 3, for ioctls only, has neither bit and needs both rights. */
	err = devcgroup_inode_permission(d_inode(route->target.dentry),
					 mask ?: MAY_READ | MAY_WRITE);
	if (err)
		ksem_route_put(route);
	return err;
}

/* The gate may change during the wait: its device is that of afterwards. Or KSEM_AGAIN. */
static struct ksem_open *ksem_admit_once(struct ksem_gate *gate, const struct file *file)
{
	const struct ksem_slot *slot;
	struct ksem_share *share;
	struct ksem_route route;
	struct ksem_open *open;
	unsigned int version;
	int err;

	err = ksem_admit_route(gate, file, &route);
	if (err)
		return ERR_PTR(err);
	version = route.version;
	share = ksem_admit_by(gate, &route, file, &slot);
	ksem_route_put(&route);
	if (IS_ERR(share))
		return ERR_CAST(share);

	err = ksem_admit_route(gate, file, &route);
	if (!err && route.version != version) {
		ksem_route_put(&route);
		err = KSEM_AGAIN;
	}
	if (err) {
		ksem_share_close(share, slot);
		return ERR_PTR(err);
	}
	open = ksem_open_new(gate, share, slot, &route.target);
	ksem_route_put(&route);
	return open ?: ERR_PTR(-ENOMEM);
}

/* Admit the opening of @file through @gate. The result is for ksem_open_free(), or an ERR_PTR(). */
struct ksem_open *ksem_admit(struct ksem_gate *gate, const struct file *file)
{
	struct ksem_open *open;

	do
		open = ksem_admit_once(gate, file);
	while (open == ERR_PTR(KSEM_AGAIN));
	return open;
}
