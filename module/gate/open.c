// SPDX-License-Identifier: GPL-2.0-only
/* Opening a gate: get admitted, then open the real device. */
#include <linux/device_cgroup.h>
#include <linux/file.h>
#include <linux/slab.h>

#include "compat.h"
#include "core/sem.h"
#include "core/holder.h"
#include "core/lock.h"
#include "core/request.h"
#include "gate/gate.h"

/* ksem_gate_route(), if the opener's cgroup may use the device: ksem_open_as() never asks. */
static int ksem_open_route(struct ksem_gate *gate, const struct file *file,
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

static struct ksem_share *ksem_open_request(struct ksem_request *request, struct ksem_ask *ask,
					    struct ksem_share **spare)
{
	struct ksem_holder *holder = request->hold.holder;
	const struct ksem_gate *gate = ask->tag;
	struct ksem_share *share;
	int err;

	do {
		err = ksem_request_prepare(request, ask);
		if (err)
			break;
		if (READ_ONCE(gate->route.sem) != holder->sem)
			return ERR_PTR(-ESTALE);
		if (holder->hold.permits)
			return ksem_share_hold(holder, spare);
		hlist_for_each_entry(share, &holder->shares, node)
			if (share->hold.permits && share->hold.flags & KSEM_WHO_GATE)
				return ksem_share_get(share);
		err = ksem_request_run(request, ask);
	} while (err == KSEM_AGAIN);
	return err ? ERR_PTR(err == -EAGAIN ? -EBUSY : err) : ksem_share_grant(request, spare);
}

static struct ksem_share *ksem_open_share(struct ksem_gate *gate, struct ksem_sem *sem, bool wait)
{
	struct ksem_ask ask = {
		.permits = 1,
		.flags = KSEM_WHO_GATE,
		.deadline = wait ? KSEM_FOREVER : KSEM_NO_WAIT,
		.tag = gate,
	};
	struct ksem_share *share, *spare = ksem_share_new();
	struct ksem_request request;
	struct ksem_holder *holder;

	if (!spare)
		return ERR_PTR(-ENOMEM);
	ksem_lock(sem);
	holder = ksem_request_holder(sem, task_tgid(current));
	if (IS_ERR(holder)) {
		share = ERR_CAST(holder);
	} else {
		ksem_request_init(&request, holder, &ask);
		share = ksem_open_request(&request, &ask, &spare);
		ksem_request_finish(&request);
	}
	ksem_unlock(sem);
	kfree(spare);
	return share;
}

/* Get a pin, and the route as it is by then. -ESTALE to start again. */
static struct ksem_share *ksem_open_admit(struct ksem_gate *gate, const struct file *file,
					struct ksem_route *route)
{
	struct ksem_share *pin;
	bool wait;
	int err;

	err = ksem_open_route(gate, file, route);
	if (err)
		return ERR_PTR(err);
	wait = route->block == KSEM_GATE_BLOCK_ALWAYS ||
	       (route->block == KSEM_GATE_BLOCK_AUTO && !(file->f_flags & O_NONBLOCK));
	pin = ksem_open_share(gate, route->sem, wait);
	ksem_route_put(route);
	if (IS_ERR(pin))
		return pin;

	err = ksem_open_route(gate, file, route);
	if (!err && route->sem != ksem_share_sem(pin)) {
		ksem_route_put(route);
		err = -ESTALE;
	}
	if (err) {
		ksem_share_put(pin);
		return ERR_PTR(err);
	}
	return pin;
}

void ksem_open_free(struct ksem_open *pass)
{
	atomic_dec(&pass->gate->opens);
	ksem_share_put(pass->pin);
	path_put(&pass->target);
	put_device(&pass->gate->dev);
	kfree(pass);
}

/* From here on @pass belongs to its token, and goes with the real file. */
static int ksem_open_real(struct ksem_open *pass, struct file *file, const struct path *target)
{
	/*
	 * As a controlling terminal, the port could be reopened as /dev/tty, past the
	 * gate. The VFS refuses O_DIRECT only after the driver's open, when on 6.1 the
	 * real file has no token yet; so let it refuse the gate's file instead.
	 */
	int flags = (file->f_flags & ~(O_CREAT | O_TRUNC | O_DIRECT)) | O_NOCTTY;
	struct file *real, *token = ksem_hook_new(pass);

	if (IS_ERR(token)) {
		ksem_open_free(pass);
		return PTR_ERR(token);
	}
	real = ksem_open_as(token, flags, target);
	fput(token);

	/* If it went meanwhile, this may be another device with the same number. */
	if (ksem_target_unplugged(target)) {
		if (!IS_ERR(real))
			fput(real);
		return -ENODEV;
	}
	if (IS_ERR(real))
		return PTR_ERR(real);
	pass->real = real;
	ksem_forward_start(file, pass);
	return 0;
}

int ksem_gate_open(struct inode *inode, struct file *file)
{
	struct ksem_gate *gate = ksem_gate_get(iminor(inode));
	struct ksem_route route;
	struct ksem_open *pass;
	int err = -ENOMEM;

	if (!gate)
		return -ENODEV;
	pass = kzalloc(sizeof(*pass), GFP_KERNEL_ACCOUNT);
	if (!pass)
		goto put_gate;
	do {
		pass->pin = ksem_open_admit(gate, file, &route);
		err = PTR_ERR_OR_ZERO(pass->pin);
	} while (err == -ESTALE);
	if (err)
		goto free_pass;

	pass->gate = gate;
	pass->target = route.target;
	path_get(&pass->target);
	atomic_inc(&gate->opens);
	err = ksem_open_real(pass, file, &route.target);
	ksem_route_put(&route);
	return err;

free_pass:
	kfree(pass);
put_gate:
	put_device(&gate->dev);
	return err;
}
