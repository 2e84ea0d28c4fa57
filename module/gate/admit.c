// SPDX-License-Identifier: GPL-2.0-only
/* Admitting an open of either kind of gate: share the job's permit, or wait for a new one. */
#include <linux/device_cgroup.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "core/labels.h"
#include "core/lock.h"
#include "core/place.h"
#include "core/request.h"
#include "core/share.h"
#include "gate/admit.h"
#include "gate/job.h"
#include "gate/open.h"
#include "gate/table.h"

/* One open on its way through one route. */
struct ksem_admission {
	const struct ksem_route *route;
	struct ksem_job job;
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

	if (!*admission->job.label || admission->ask.group)
		return 0;
	ksem_unlock(sem);
	group = ksem_group_parse(admission->job.label, "", false);
	ksem_lock(sem);
	if (IS_ERR(group))
		return PTR_ERR(group);
	admission->ask.group = group;
	return 0;
}

static struct ksem_share *ksem_admit_request(struct ksem_admission *admission)
{
	struct ksem_request *request = &admission->request;
	struct ksem_holder *holder = request->hold.holder;
	struct ksem_job *job = &admission->job;
	struct ksem_ask *ask = &admission->ask;
	struct ksem_share *share;
	int err;

	do {
		err = ksem_sem_check_refs(holder->sem, true) ?: ksem_admit_make_group(admission) ?:
		      ksem_request_prepare(request, ask);
		if (err)
			return ERR_PTR(err);
		/* Whoever changes the route takes this lock next, to restart those who wait. */
		if (READ_ONCE(job->gate->route.version) != admission->route->version)
			return ERR_PTR(KSEM_AGAIN);
		share = ksem_job_join(job, holder, &admission->spare);
		if (share) {
			ksem_place_drop(holder);
			return share;
		}
		/* Two jobs that each have one device and try the other would wait for ever. */
		ask->deadline = admission->may_wait && !job->has_others ? KSEM_FOREVER : KSEM_NO_WAIT;
		err = ksem_request_run(request, ask);
	} while (err == KSEM_AGAIN);

	if (err)
		return ERR_PTR(err == -ETIMEDOUT || (err == -EAGAIN && job->has_others) ? -EBUSY : err);
	/* Another process of the session may have been granted a permit at the same time. */
	share = job->session ? ksem_job_join(job, holder, &admission->spare) : NULL;
	return share ?: ksem_share_grant(request, &admission->spare);
}

static struct ksem_share *ksem_admit_locked(struct ksem_admission *admission)
{
	struct ksem_holder *holder = ksem_request_holder(admission->route->sem, task_tgid(current));
	struct ksem_share *share;

	if (IS_ERR(holder))
		return ERR_CAST(holder);
	ksem_request_init(&admission->request, holder, &admission->ask);
	share = ksem_admit_request(admission);
	ksem_request_finish(&admission->request);
	if (!IS_ERR(share))
		ksem_job_admitted(&admission->job, share);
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
		.ask.max_wait_ns = terms->wait_ns,
		.ask.tag = &admission.job,
		.spare = ksem_share_new(),
		.may_wait = terms->block == KSEM_GATE_BLOCK_ALWAYS ||
			    (terms->block == KSEM_GATE_BLOCK_AUTO && !(file->f_flags & O_NONBLOCK)),
	};
	struct ksem_share *share;

	if (!admission.spare)
		return ERR_PTR(-ENOMEM);
	ksem_job_begin(&admission.job, gate, route, file);
	ksem_lock(route->sem);
	share = ksem_admit_locked(&admission);
	if (!IS_ERR(share))
		*slot = ksem_share_open(share, terms->slot);
	ksem_unlock(route->sem);
	ksem_job_end(&admission.job);
	kvfree(admission.ask.group);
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
