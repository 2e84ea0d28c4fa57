// SPDX-License-Identifier: GPL-2.0-only
/* /dev/ksem: binding a handle, managing through it, and routing every ioctl. */
#include <linux/fs.h>
#include <linux/module.h>
#include <linux/sched/signal.h>
#include <linux/seq_file.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "dev/device.h"
#include "gate/gate.h"

#define KSEM_OPEN_NEW	(KSEM_OPEN_EXCL | KSEM_OPEN_TEMPORARY | KSEM_OPEN_UNOWNED)
#define KSEM_OPEN_ALL	(KSEM_OPEN_LOOK | KSEM_OPEN_USE | KSEM_OPEN_CREATE | KSEM_OPEN_NEW)

/**
 * struct ksem_handle - an open file of /dev/ksem
 * @sem: a reference, or NULL until it is bound; set once, after @rights
 * @rights: KSEM_OPEN_LOOK and KSEM_OPEN_USE
 * @bind_lock: lets only one thread bind it
 */
struct ksem_handle {
	struct ksem_sem *sem;
	u32 rights;
	struct mutex bind_lock;
};

static struct ksem_sem *ksem_handle_sem(struct ksem_handle *handle)
{
	/* Pairs with the release in ksem_handle_bind(). */
	return smp_load_acquire(&handle->sem);
}

static int ksem_handle_bind(struct ksem_handle *handle, const struct ksem_ioc_open *args,
			    struct ksem_config *config)
{
	struct ksem_sem *sem;

	lockdep_assert_held(&handle->bind_lock);
	if (handle->sem)
		return -EISCONN;
	sem = ksem_registry_open(args->name, args->flags, config, &handle->rights);
	if (IS_ERR(sem))
		return PTR_ERR(sem);
	/* Publishes ->rights to ksem_handle_sem(). */
	smp_store_release(&handle->sem, sem);
	return !!(handle->rights & KSEM_OPEN_CREATE);
}

static long ksem_ioctl_open(struct ksem_handle *handle, const void __user *argp)
{
	struct ksem_config config = {};
	struct ksem_ioc_open args;
	int ret;

	if (copy_from_user(&args, argp, sizeof(args)))
		return -EFAULT;
	if (args.flags & ~KSEM_OPEN_ALL || args.reserved ||
	    (args.flags & KSEM_OPEN_TEMPORARY && !(args.flags & KSEM_OPEN_USE)))
		return -EINVAL;
	ret = ksem_name_check(args.name);
	if (ret)
		return ret;

	if (args.flags & KSEM_OPEN_CREATE)
		ret = ksem_args_config(&config, &args.config) ?:
		      ksem_config_check_new(&config, args.flags & KSEM_OPEN_UNOWNED);
	else if (args.flags & KSEM_OPEN_NEW || ksem_nonzero(args.config))
		ret = -EINVAL;
	if (!ret) {
		mutex_lock(&handle->bind_lock);
		ret = ksem_handle_bind(handle, &args, &config);
		mutex_unlock(&handle->bind_lock);
	}
	ksem_slots_free(config.slots);
	return ret;
}

static long ksem_ioctl_set(struct ksem_sem *sem, const void __user *argp)
{
	struct ksem_ioc_config args;
	struct ksem_config config;
	int err;

	if (copy_from_user(&args, argp, sizeof(args)))
		return -EFAULT;
	err = ksem_args_config(&config, &args);
	if (err)
		return err;
	err = ksem_lock_killable(sem);
	if (!err) {
		err = ksem_sem_set(sem, &config);
		ksem_unlock(sem);
	}
	ksem_slots_free(config.slots);
	return err;
}

static long ksem_ioctl_revoke(struct ksem_sem *sem, const void __user *argp)
{
	struct ksem_ioc_revoke args;
	int err;

	if (copy_from_user(&args, argp, sizeof(args)))
		return -EFAULT;
	if (args.flags || args.reserved)
		return -EINVAL;
	if (ksem_lock_killable(sem))
		return -EINTR;
	err = ksem_hold_revoke(sem, args.id);
	ksem_unlock(sem);
	return err;
}

static long ksem_ioctl_remove(struct ksem_sem *sem, unsigned long flags)
{
	int err;

	if (flags & ~(unsigned long)KSEM_REMOVE_FORCE)
		return -EINVAL;
	if (ksem_lock_killable(sem))
		return -EINTR;
	err = ksem_sem_remove(sem, flags);
	ksem_unlock(sem);
	return err;
}

/* Why @handle, bound to @sem or to NULL, may not make a call that needs @rights, or 0. */
static int ksem_handle_check(const struct ksem_handle *handle, const struct ksem_sem *sem,
			     u32 rights)
{
	if (!sem)
		return -EBADFD;
	return rights & ~handle->rights ? -EACCES : 0;
}

/* Apart, so that its stack frame and its switch cost the by-value calls nothing. */
static noinline long ksem_handle_call(struct ksem_handle *handle, unsigned int cmd,
				      unsigned long arg)
{
	struct ksem_sem *sem = ksem_handle_sem(handle);
	void __user *argp = (void __user *)arg;
	int look = ksem_handle_check(handle, sem, KSEM_OPEN_LOOK);
	int use = ksem_handle_check(handle, sem, KSEM_OPEN_USE);
	int bound = ksem_handle_check(handle, sem, 0);

	switch (cmd) {
	case KSEM_IOC_FEATURES:
		return ksem_ioctl_features(argp);
	case KSEM_IOC_OPEN:
		return ksem_ioctl_open(handle, argp);
	case KSEM_IOC_LIST:
		return ksem_ioctl_list(argp);
	case KSEM_IOC_GATE_LIST:
		return ksem_ioctl_gate_list(argp);
	case KSEM_IOC_GATE_REMOVE:
		return ksem_ioctl_gate_remove(argp);
	case KSEM_IOC_TRY_DOWN:
		return use ?: ksem_ioctl_down(sem, arg, KSEM_NO_WAIT);
	case KSEM_IOC_ACQUIRE:
		return use ?: ksem_ioctl_acquire(sem, argp);
	case KSEM_IOC_RELEASE:
		return use ?: ksem_ioctl_release(sem, argp);
	case KSEM_IOC_REQUEST:
		return use ?: ksem_ioctl_request(sem, argp);
	case KSEM_IOC_STAT:
		return bound ?: ksem_ioctl_stat(sem, argp);
	case KSEM_IOC_INFO:
		return look ?: ksem_ioctl_info(sem, argp);
	case KSEM_IOC_WHO:
		return look ?: ksem_ioctl_who(sem, argp);
	case KSEM_IOC_SET:
		return bound ?: ksem_ioctl_set(sem, argp);
	case KSEM_IOC_REVOKE:
		return bound ?: ksem_ioctl_revoke(sem, argp);
	case KSEM_IOC_REMOVE:
		return bound ?: ksem_ioctl_remove(sem, arg);
	case KSEM_IOC_GATE_ADD:
		return bound ?: ksem_ioctl_gate_add(sem, argp);
	}
	return -ENOTTY;
}

static long ksem_handle_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	struct ksem_handle *handle = file->private_data;
	struct ksem_sem *sem = ksem_handle_sem(handle);

	if (cmd == KSEM_IOC_DOWN)
		return ksem_handle_check(handle, sem, KSEM_OPEN_USE) ?:
		       ksem_ioctl_down(sem, arg, KSEM_FOREVER);
	if (cmd == KSEM_IOC_UP)
		return ksem_handle_check(handle, sem, KSEM_OPEN_USE) ?: ksem_ioctl_up(sem, arg);
	return ksem_handle_call(handle, cmd, arg);
}

static int ksem_handle_open(struct inode *inode, struct file *file)
{
	struct ksem_handle *handle = kzalloc(sizeof(*handle), GFP_KERNEL_ACCOUNT);

	if (!handle)
		return -ENOMEM;
	mutex_init(&handle->bind_lock);
	file->private_data = handle;
	return nonseekable_open(inode, file);
}

/* The closing process may have no handle left, so stop keeping its idle owner. */
static int ksem_handle_flush(struct file *file, fl_owner_t id)
{
	struct ksem_handle *handle = file->private_data;
	struct ksem_sem *sem = ksem_handle_sem(handle);
	struct ksem_holder *owner;

	if (ksem_handle_check(handle, sem, KSEM_OPEN_USE))
		return 0;
	ksem_lock(sem);
	owner = ksem_holder_find(sem, task_tgid(current));
	if (owner)
		ksem_holder_dismiss(owner);
	ksem_unlock(sem);
	return 0;
}

static int ksem_handle_release(struct inode *inode, struct file *file)
{
	struct ksem_handle *handle = file->private_data;

	if (handle->sem) {
		if (handle->rights & KSEM_OPEN_USE)
			ksem_sem_stop_using(handle->sem);
		ksem_sem_put(handle->sem);
	}
	mutex_destroy(&handle->bind_lock);
	kfree(handle);
	return 0;
}

void ksem_show_fdinfo(struct seq_file *m, const struct ksem_sem *sem)
{
	if (sem)
		seq_printf(m, "ksem-name:\t%s\n", sem->name);
}

static void ksem_handle_show_fdinfo(struct seq_file *m, struct file *file)
{
	ksem_show_fdinfo(m, ksem_handle_sem(file->private_data));
}

static const struct file_operations ksem_handle_fops = {
	.owner = THIS_MODULE,
	.open = ksem_handle_open,
	.flush = ksem_handle_flush,
	.release = ksem_handle_release,
	.unlocked_ioctl = ksem_handle_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
	.show_fdinfo = ksem_handle_show_fdinfo,
};

struct miscdevice ksem_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "ksem",
	.fops = &ksem_handle_fops,
	.mode = 0666,
};
