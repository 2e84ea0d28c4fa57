// SPDX-License-Identifier: GPL-2.0-only
/* Admitting the current task's open: share a permit that it may use, or wait for a new one. */
#include <linux/fdtable.h>
#include <linux/file.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "gate/internal.h"
#include "options/place.h"
#include "options/share.h"

/* The files found are referenced: one that is open on @gate, and one on another gate of @sem. */
struct ksem_search {
	const struct ksem_gate *gate;
	const struct ksem_sem *sem;
	struct file *same, *other;
};

static const struct ksem_counted *ksem_counted_by(const struct file *file, const struct ksem_sem *sem)
{
	const struct ksem_counted *counted = ksem_hook_counted(file);

	return counted && counted->share->sem == sem ? counted : NULL;
}

static int ksem_search_file(const void *data, struct file *file, unsigned int fd)
{
	struct ksem_search *search = (struct ksem_search *)data;
	const struct ksem_counted *counted = ksem_counted_by(file, search->sem);

	if (counted && counted->gate == search->gate)
		search->same = get_file(file);
	else if (counted && !search->other)
		search->other = get_file(file);
	return !!search->same;
}

/* Become a sharer with a file that the process has. Its table can be long, so no lock is held. */
static struct ksem_share *ksem_admit_inherited(const struct ksem_gate *gate, struct ksem_sem *sem,
					       const struct file *file)
{
	/* An open through /proc/PID/fd keeps the file that it came from, and so cannot outwait it. */
	const struct ksem_counted *counted = ksem_counted_by(file, sem);
	struct ksem_search search = { .gate = gate, .sem = sem };
	struct ksem_share *share;

	/* With no permit out, none of its files has one. */
	if (!data_race(sem->held))
		return ksem_early_inherited(sem);
	if (!counted) {
		iterate_fd(current->files, 0, ksem_search_file, &search);
		file = search.same ?: search.other;
		if (!file)
			return ksem_early_inherited(sem);
		counted = ksem_hook_counted(file);
	}
	ksem_lock(sem);
	share = ksem_share_get(counted->share);
	ksem_unlock(sem);
	if (search.same)
		fput(search.same);
	if (search.other)
		fput(search.other);
	return share;
}

/*
 * Share what the opener has, or else ask for the slot @label. Returns NULL if that is granted,
 * and a share or an ERR_PTR() otherwise.
 */
static struct ksem_share *ksem_admit_ask(struct ksem_opener *opener, const char *label, bool may_wait)
{
	struct ksem_share *share;
	int err;

	do {
		err = ksem_opener_prepare(opener, label);
		if (err)
			return ERR_PTR(err);
		if (ksem_route_is_stale(opener->gate, opener->route))
			return ERR_PTR(KSEM_AGAIN);
		share = ksem_opener_join(opener);
		if (share) {
			ksem_place_drop(opener->request.hold.holder);
			return share;
		}
		if (opener->has_others && opener->route->terms.options & KSEM_GATE_ONE_SLOT)
			return ERR_PTR(-EPERM);
		/* Two that each have one device and try the other would wait for ever. */
		opener->ask.deadline = may_wait && !opener->has_others ? KSEM_FOREVER : KSEM_NO_WAIT;
		err = ksem_request_run(&opener->request, &opener->ask);
	} while (err == KSEM_AGAIN);

	return ERR_PTR(err == -ETIMEDOUT || (err == -EAGAIN && opener->has_others) ? -EBUSY : err);
}

/* A new permit belongs to the files that share it. */
static struct ksem_share *ksem_admit_file(struct ksem_opener *opener, bool may_wait)
{
	struct ksem_share *share = ksem_admit_ask(opener, opener->route->terms.slot, may_wait);

	/* Another process of the session may have been granted a permit at the same time. */
	if (!share && opener->session)
		share = ksem_opener_join(opener);
	return share ?: ksem_share_grant(&opener->request, &opener->spare);
}

/*
 * The process tries every node of the pool, perhaps closing each again, and must find the same one
 * device each time. So its first open acquires a slot for it to hold: this one if that is free,
 * and otherwise any. EPERM is the one error after which all such programs go on to the next node.
 */
static struct ksem_share *ksem_admit_prober(struct ksem_opener *opener, bool may_wait)
{
	struct ksem_share *share = ksem_admit_ask(opener, opener->route->terms.slot, false);
	int err = PTR_ERR_OR_ZERO(share);

	if (err == -EAGAIN || err == -ENXIO) {
		kvfree(opener->ask.opt.group);
		opener->ask.opt.group = NULL;
		share = ksem_admit_ask(opener, "", may_wait);
		err = PTR_ERR_OR_ZERO(share);
	}
	if (err == -EAGAIN || err == -EBUSY || err == -ENOBUFS)
		return ERR_PTR(-EPERM);
	if (share)
		return share;

	ksem_place_drop(opener->request.hold.holder);
	/* Collecting restarts the process's tagged requests, and must spare this one. */
	hlist_del(&opener->request.opt.tagged);
	opener->request.opt.tag = NULL;
	err = ksem_request_collect(&opener->request);
	return err ? ERR_PTR(err) : ksem_opener_join(opener) ?: ERR_PTR(-EPERM);
}

/* Returns KSEM_AGAIN if @route is stale. */
static int ksem_admit_by(struct ksem_gate *gate, const struct ksem_route *route,
			 const struct file *file, struct ksem_counted *counted)
{
	const struct ksem_gate_terms *terms = &route->terms;
	bool may_wait = terms->block == KSEM_GATE_BLOCK_ALWAYS ||
			(terms->block == KSEM_GATE_BLOCK_AUTO && !(file->f_flags & O_NONBLOCK));
	struct ksem_opener opener = { .ask.opt.max_wait_ns = terms->wait_ns, .ask.opt.tag = &opener };
	struct ksem_share *share;
	int err;

	ksem_early_settle(gate);
	err = ksem_opener_init(&opener, gate, route, current);
	if (err)
		return err;
	share = ksem_admit_inherited(gate, route->sem, file);
	if (IS_ERR(share)) {
		/* It has the device already, and behind that file it would wait for itself. */
		ksem_opener_destroy(&opener);
		return 0;
	}
	opener.inherited = share;

	ksem_lock(route->sem);
	err = ksem_opener_start(&opener);
	if (!err) {
		share = terms->options & KSEM_GATE_ONE_SLOT ? ksem_admit_prober(&opener, may_wait) :
							      ksem_admit_file(&opener, may_wait);
		ksem_request_finish(&opener.request);
		err = PTR_ERR_OR_ZERO(share);
		if (!err)
			ksem_opener_count(&opener, share, counted);
	}
	ksem_unlock(route->sem);
	ksem_opener_destroy(&opener);

	/* A change restarts only those that still wait. */
	if (err || !ksem_route_is_stale(gate, route))
		return err;
	ksem_uncount(counted);
	return KSEM_AGAIN;
}

/*
 * Programs take a disk that they cannot read for an empty one, and go on to format it. So a reader
 * that the gate would turn away goes uncounted, and a writer hears what a disk in use would say.
 */
static int ksem_admit_disk_error(const struct file *file, int err)
{
	if (!err || err == -ERESTARTSYS || err == -ENOMEM)
		return err;
	if (!(file->f_mode & FMODE_WRITE))
		return 0;
	return err == -ECANCELED ? err : -EBUSY;
}

/* Admit @file, which is being opened on a cover of @real. Fills in @counted if it counts. */
int ksem_admit(const struct path *real, const struct file *file, struct ksem_counted *counted)
{
	struct ksem_route *route;
	struct ksem_gate *gate;
	int err = 0;

	/* The number of an unplugged device may be another's by now. */
	if (ksem_node_unplugged(real))
		return -ENODEV;
	gate = ksem_gate_find(d_inode(real->dentry), &route);
	if (!gate)
		return 0;
	do {
		err = ksem_opener_passes(route, current, file) ? 0 :
		      ksem_admit_by(gate, route, file, counted);
		ksem_route_put(route);
	} while (err == KSEM_AGAIN && (route = ksem_gate_route(gate)));
	ksem_gate_put(gate);

	if (ksem_node_unplugged(real)) {
		ksem_uncount(counted);
		return -ENODEV;
	}
	if (err == KSEM_AGAIN)
		err = -ENODEV;
	return S_ISBLK(file_inode(file)->i_mode) ? ksem_admit_disk_error(file, err) : err;
}
