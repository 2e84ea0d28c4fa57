// SPDX-License-Identifier: GPL-2.0-only
/* The set of gates and their device nodes. */
#include <linux/file.h>
#include <linux/major.h>
#include <linux/module.h>
#include <linux/mount.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <linux/xarray.h>

#include "compat.h"
#include "core/lock.h"
#include "core/queue.h"
#include "core/sem.h"
#include "gate/gate.h"

#define KSEM_GATE_MINORS	(MINORMASK + 1)

/* Guards ksem_gates and where each gate leads. Taken before ksem_sem.lock. */
static DEFINE_MUTEX(ksem_gates_lock);
static DEFINE_XARRAY_ALLOC(ksem_gates);	/* by minor */
static unsigned int ksem_gate_major;

static struct class ksem_gate_class = {
	.name = "ksem-gate",
};

static char *ksem_gate_devnode(ksem_devnode_const struct device *dev, umode_t *mode, kuid_t *uid,
			       kgid_t *gid)
{
	const struct ksem_gate *gate = container_of(dev, struct ksem_gate, dev);

	/* devtmpfs would take a mode of plain 0 to mean 0600. */
	if (mode)
		*mode = S_IFCHR | gate->mode;
	if (uid)
		*uid = gate->uid;
	if (gid)
		*gid = gate->gid;
	/* The driver core ignores a failure, and would leave no node or a stale one. */
	return kasprintf(GFP_KERNEL | __GFP_NOFAIL, "ksem-gate/%s", gate->name);
}

static void ksem_gate_free(struct device *dev)
{
	kfree(container_of(dev, struct ksem_gate, dev));
}

static const struct device_type ksem_gate_type = {
	.devnode = ksem_gate_devnode,
	.release = ksem_gate_free,
};

/* For put_device(). NULL if there is no such gate. */
struct ksem_gate *ksem_gate_get(unsigned int minor)
{
	struct ksem_gate *gate;

	mutex_lock(&ksem_gates_lock);
	gate = xa_load(&ksem_gates, minor);
	if (gate)
		get_device(&gate->dev);
	mutex_unlock(&ksem_gates_lock);
	return gate;
}

/* Copy where @gate leads now, for ksem_route_put(). */
int ksem_gate_route(struct ksem_gate *gate, struct ksem_route *route)
{
	int err = -ENODEV;

	mutex_lock(&ksem_gates_lock);
	if (gate->route.sem && !ksem_target_unplugged(&gate->route.target)) {
		*route = gate->route;
		ksem_sem_get(route->sem);
		path_get(&route->target);
		err = 0;
	}
	mutex_unlock(&ksem_gates_lock);
	return err;
}

void ksem_route_put(struct ksem_route *route)
{
	path_put(&route->target);
	ksem_sem_put(route->sem);
}

static struct ksem_gate *ksem_gate_find(const char *name)
{
	struct ksem_gate *gate;
	unsigned long minor;

	lockdep_assert_held(&ksem_gates_lock);
	xa_for_each(&ksem_gates, minor, gate)
		if (!strcmp(gate->name, name))
			return gate;
	return NULL;
}

/* Make a node like @real. Opens of it wait for the lock, by when it leads somewhere. */
static struct ksem_gate *ksem_gate_new(const char *name, const struct inode *real)
{
	/* A bind mount can outlive its gate, and must not lead to the next one. */
	static u32 next_minor;
	struct ksem_gate *gate;
	u32 minor;
	int err;

	lockdep_assert_held(&ksem_gates_lock);
	gate = kzalloc(sizeof(*gate), GFP_KERNEL_ACCOUNT);
	if (!gate)
		return ERR_PTR(-ENOMEM);
	memcpy(gate->name, name, KSEM_NAME_SIZE);
	gate->uid = real->i_uid;
	gate->gid = real->i_gid;
	gate->mode = real->i_mode & 0777;
	device_initialize(&gate->dev);
	gate->dev.class = &ksem_gate_class;
	gate->dev.type = &ksem_gate_type;

	err = xa_alloc_cyclic(&ksem_gates, &minor, gate, XA_LIMIT(0, KSEM_GATE_MINORS - 1),
			      &next_minor, GFP_KERNEL);
	if (err < 0)
		goto put;
	gate->dev.devt = MKDEV(ksem_gate_major, minor);
	/* The prefix keeps udev's rules for, say, "ttyS1" off a gate of that name. */
	err = dev_set_name(&gate->dev, "gate-%s", name) ?: device_add(&gate->dev);
	if (!err)
		return gate;

	xa_erase(&ksem_gates, minor);
put:
	put_device(&gate->dev);
	return ERR_PTR(err);
}

/* Lead @gate to @sem, which counts it already, or to nothing. */
static void ksem_gate_switch(struct ksem_gate *gate, struct ksem_sem *sem)
{
	struct ksem_sem *old = gate->route.sem;

	lockdep_assert_held(&ksem_gates_lock);
	WRITE_ONCE(gate->route.sem, sem ? ksem_sem_get(sem) : NULL);
	if (!old)
		return;
	ksem_lock(old);
	old->claims--;
	if (old != sem)
		ksem_queue_restart_tag(old, gate);
	ksem_unlock(old);
	ksem_sem_put(old);
}

static int ksem_gate_check_target(const struct path *target)
{
	const struct inode *inode = d_inode(target->dentry);

	if (!S_ISCHR(inode->i_mode) || ksem_target_unplugged(target))
		return -ENODEV;
	if (imajor(inode) == ksem_gate_major)
		return -ELOOP;
	return target->mnt->mnt_flags & MNT_NODEV ? -EACCES : 0;
}

static char *ksem_gate_target_name(const struct path *target)
{
	char *name, *buffer = kmalloc(PATH_MAX, GFP_KERNEL);

	if (!buffer)
		return ERR_PTR(-ENOMEM);
	name = d_path(target, buffer, PATH_MAX);
	if (!IS_ERR(name))
		name = kstrdup(name, GFP_KERNEL_ACCOUNT) ?: ERR_PTR(-ENOMEM);
	kfree(buffer);
	return name;
}

/* Make sure that the gate exists, and count it against @sem, or do neither. */
static struct ksem_gate *ksem_gate_claim(struct ksem_sem *sem, struct ksem_gate *gate,
					 const char *name, const struct inode *real)
{
	ksem_lock(sem);
	if (sem->removed)
		gate = ERR_PTR(-EIDRM);
	else if (!gate)
		gate = ksem_gate_new(name, real);
	if (!IS_ERR(gate)) {
		sem->claims++;
		sem->temporary = false;
	}
	ksem_unlock(sem);
	return gate;
}

static int ksem_gate_add_locked(struct ksem_sem *sem, const struct ksem_gate_config *args)
{
	const struct path *target = args->target;
	const struct inode *real = d_inode(target->dentry);
	struct ksem_gate *gate = ksem_gate_find(args->name);
	char *target_name = NULL;
	int err;

	/* With a gate mounted over the real node, the real node's path names the gate. */
	if (!gate || !S_ISCHR(real->i_mode) || real->i_rdev != gate->dev.devt) {
		err = ksem_gate_check_target(target);
		if (err)
			return err;
		target_name = ksem_gate_target_name(target);
		if (IS_ERR(target_name))
			return PTR_ERR(target_name);
	}

	gate = ksem_gate_claim(sem, gate, args->name, real);
	if (!IS_ERR(gate)) {
		if (target_name) {
			path_put(&gate->route.target);
			gate->route.target = *target;
			path_get(target);
			swap(gate->target_name, target_name);
		}
		gate->route.block = args->block;
		ksem_gate_switch(gate, sem);
	}
	kfree(target_name);
	return PTR_ERR_OR_ZERO(gate);
}

static void ksem_gate_remove(struct ksem_gate *gate)
{
	ksem_gate_switch(gate, NULL);
	path_put(&gate->route.target);
	kfree(gate->target_name);
	xa_erase(&ksem_gates, MINOR(gate->dev.devt));
	device_unregister(&gate->dev);
}

static int ksem_gate_add(struct ksem_sem *sem, const struct ksem_gate_config *config)
{
	int err;

	mutex_lock(&ksem_gates_lock);
	err = ksem_gate_add_locked(sem, config);
	mutex_unlock(&ksem_gates_lock);
	return err;
}

static int ksem_gate_remove_named(const char *name)
{
	struct ksem_gate *gate;

	mutex_lock(&ksem_gates_lock);
	gate = ksem_gate_find(name);
	if (gate)
		ksem_gate_remove(gate);
	mutex_unlock(&ksem_gates_lock);
	return gate ? 0 : -ENOENT;
}

static void ksem_gate_list(void (*each)(const struct ksem_gate_info *info, void *data), void *data)
{
	struct ksem_gate *gate;
	unsigned long minor;

	mutex_lock(&ksem_gates_lock);
	xa_for_each(&ksem_gates, minor, gate) {
		const struct ksem_route *route = &gate->route;
		struct ksem_gate_info info = {
			.name = gate->name,
			.semaphore = route->sem->name,
			.device = gate->target_name,
			.flags = ksem_target_unplugged(&route->target) ? KSEM_GATE_UNPLUGGED : 0,
			.block = route->block,
			.rdev = d_inode(route->target.dentry)->i_rdev,
			.opens = atomic_read(&gate->opens),
		};

		each(&info, data);
	}
	mutex_unlock(&ksem_gates_lock);
}

const struct ksem_gate_ops ksem_gate_ops = {
	.add = ksem_gate_add,
	.remove = ksem_gate_remove_named,
	.list = ksem_gate_list,
};

/* Not a misc device: misc_open() holds a global mutex, and these opens wait. */
static const struct file_operations ksem_gate_fops = {
	.owner = THIS_MODULE,
	.open = ksem_gate_open,
};

int __init ksem_gate_init(void)
{
	int ret;

	ret = __register_chrdev(0, 0, KSEM_GATE_MINORS, "ksem-gate", &ksem_gate_fops);
	if (ret < 0)
		return ret;
	ksem_gate_major = ret;
	ret = class_register(&ksem_gate_class);
	if (ret)
		__unregister_chrdev(ksem_gate_major, 0, KSEM_GATE_MINORS, "ksem-gate");
	return ret;
}

void ksem_gate_exit(void)
{
	struct ksem_gate *gate;
	unsigned long minor;

	mutex_lock(&ksem_gates_lock);
	xa_for_each(&ksem_gates, minor, gate)
		ksem_gate_remove(gate);
	mutex_unlock(&ksem_gates_lock);
	xa_destroy(&ksem_gates);
	class_unregister(&ksem_gate_class);
	__unregister_chrdev(ksem_gate_major, 0, KSEM_GATE_MINORS, "ksem-gate");
}
