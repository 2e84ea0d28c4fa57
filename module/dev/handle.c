// SPDX-License-Identifier: GPL-2.0-only
/* /dev/ksem: binding a handle, and routing every ioctl. */
#include <linux/fs.h>
#include <linux/module.h>
#include <linux/nospec.h>
#include <linux/slab.h>

#include "dev/dev.h"
#include "options/settings.h"

#define KSEM_OPEN_NEW	(KSEM_OPEN_EXCL | KSEM_OPEN_TEMPORARY | KSEM_OPEN_UNOWNED)
#define KSEM_OPEN_ALL	(KSEM_OPEN_LOOK | KSEM_OPEN_USE | KSEM_OPEN_CREATE | KSEM_OPEN_NEW)
#define KSEM_BOUND	BIT(30)

/**
 * struct ksem_handle - an open file of /dev/ksem
 * @sem: a reference once it is bound; set before @rights
 * @rights: 0 until it is bound; then KSEM_BOUND, and KSEM_OPEN_LOOK and KSEM_OPEN_USE as given
 * @bind_lock: lets only one thread bind it
 */
struct ksem_handle {
	struct ksem_sem *sem;
	u32 rights;
	struct mutex bind_lock;
};

static struct ksem_call ksem_handle_call(struct file *file)
{
	struct ksem_handle *handle = file->private_data;
	/* Pairs with the release in ksem_handle_bind(). */
	u32 rights = smp_load_acquire(&handle->rights);

	return (struct ksem_call){ .file = file, .sem = rights ? handle->sem : NULL, .rights = rights };
}

static int ksem_handle_bind(struct ksem_handle *handle, const struct ksem_ioc_open_v3 *args,
			    struct ksem_config *config)
{
	struct ksem_sem *sem;
	u32 rights;

	lockdep_assert_held(&handle->bind_lock);
	if (handle->rights)
		return -EISCONN;
	sem = ksem_names_open(args->name, args->flags, config, &rights);
	if (IS_ERR(sem))
		return PTR_ERR(sem);
	handle->sem = sem;
	/* Publishes ->sem to ksem_handle_call(). */
	smp_store_release(&handle->rights, rights | KSEM_BOUND);
	return !!(rights & KSEM_OPEN_CREATE);
}

static long ksem_ioctl_open(const struct ksem_call *call)
{
	struct ksem_handle *handle = call->file->private_data;
	struct ksem_config config = {};
	struct ksem_ioc_open_v3 args;
	int ret;

	ret = ksem_args_read(call, &args, sizeof(args));
	if (ret)
		return ret;
	if (args.flags & ~KSEM_OPEN_ALL || args.reserved ||
	    (args.flags & KSEM_OPEN_TEMPORARY && !(args.flags & KSEM_OPEN_USE)))
		return -EINVAL;
	ret = ksem_name_check(args.name);
	if (ret)
		return ret;

	if (args.flags & KSEM_OPEN_CREATE) {
		config.given = args.config;
		ret = ksem_config_read(&config, call->size - offsetof(typeof(args), config)) ?:
		      ksem_settings_check_new(&config, args.flags & KSEM_OPEN_UNOWNED);
	} else if (args.flags & KSEM_OPEN_NEW || ksem_nonzero(args.config)) {
		ret = -EINVAL;
	}
	if (!ret) {
		mutex_lock(&handle->bind_lock);
		ret = ksem_handle_bind(handle, &args, &config);
		mutex_unlock(&handle->bind_lock);
	}
	ksem_config_free(&config);
	return ret;
}

#define KSEM_IOCTL(name, rights, run) \
	[_IOC_NR(KSEM_IOC_##name)] = { KSEM_IOC_##name, rights, run }

/* Each call's first version, and the rights that its handle needs. */
static const struct ksem_ioctl {
	unsigned int cmd;
	u32 rights;
	long (*run)(const struct ksem_call *call);
} ksem_ioctls[] = {
	KSEM_IOCTL(FEATURES,	0,		ksem_ioctl_features),
	KSEM_IOCTL(OPEN,	0,		ksem_ioctl_open),
	KSEM_IOCTL(LIST,	0,		ksem_ioctl_list),
	KSEM_IOCTL(GATE_LIST,	0,		ksem_ioctl_gate_list),
	KSEM_IOCTL(GATE_REMOVE,	0,		ksem_ioctl_gate_remove),
	KSEM_IOCTL(WATCH,	0,		ksem_ioctl_watch),
	KSEM_IOCTL(ACQUIRE,	KSEM_OPEN_USE,	ksem_ioctl_acquire),
	KSEM_IOCTL(RELEASE,	KSEM_OPEN_USE,	ksem_ioctl_release),
	KSEM_IOCTL(REQUEST,	KSEM_OPEN_USE,	ksem_ioctl_request),
	KSEM_IOCTL(KEEP,	KSEM_OPEN_USE,	ksem_ioctl_keep),
	KSEM_IOCTL(CACHE,	KSEM_OPEN_USE,	ksem_ioctl_cache),
	KSEM_IOCTL(JOBSERVER,	KSEM_OPEN_USE,	ksem_ioctl_jobserver),
	KSEM_IOCTL(INFO,	KSEM_BOUND,	ksem_ioctl_info),
	KSEM_IOCTL(WHO,		KSEM_BOUND,	ksem_ioctl_who),
	KSEM_IOCTL(SLOTS,	KSEM_BOUND,	ksem_ioctl_slots),
	KSEM_IOCTL(STAT,	KSEM_BOUND,	ksem_ioctl_stat),
	KSEM_IOCTL(SET,		KSEM_BOUND,	ksem_ioctl_set),
	KSEM_IOCTL(DRAIN,	KSEM_BOUND,	ksem_ioctl_drain),
	KSEM_IOCTL(REVOKE,	KSEM_BOUND,	ksem_ioctl_revoke),
	KSEM_IOCTL(END_WAIT,	KSEM_BOUND,	ksem_ioctl_end_wait),
	KSEM_IOCTL(PRIORITY,	KSEM_BOUND,	ksem_ioctl_priority),
	KSEM_IOCTL(EXTEND,	KSEM_BOUND,	ksem_ioctl_extend),
	KSEM_IOCTL(REMOVE,	KSEM_BOUND,	ksem_ioctl_remove),
	KSEM_IOCTL(GATE_ADD,	KSEM_BOUND,	ksem_ioctl_gate_add),
};

static noinline long ksem_handle_route(struct file *file, unsigned int cmd, unsigned long arg)
{
	struct ksem_call call = ksem_handle_call(file);
	const struct ksem_ioctl *ioctl;
	unsigned int nr = _IOC_NR(cmd);
	int err;

	if (nr >= ARRAY_SIZE(ksem_ioctls))
		return -ENOTTY;
	ioctl = &ksem_ioctls[array_index_nospec(nr, ARRAY_SIZE(ksem_ioctls))];
	err = ioctl->run ? ksem_args_match(cmd, ioctl->cmd) : -ENOTTY;
	if (err)
		return err;
	if (ioctl->rights & ~call.rights)
		return call.sem ? -EACCES : -EBADFD;
	call.size = _IOC_SIZE(cmd);
	call.arg = arg;
	return ioctl->run(&call);
}

/* The calls that take a weight by value skip the table, which saves 4% of a pair. */
static long ksem_handle_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	struct ksem_call call = ksem_handle_call(file);
	/* Too many for any semaphore stays too many when it is cut to 32 bits. */
	u32 permits = min_t(unsigned long, arg, U32_MAX);

	if (cmd != KSEM_IOC_DOWN && cmd != KSEM_IOC_UP && cmd != KSEM_IOC_TRY_DOWN)
		return ksem_handle_route(file, cmd, arg);
	if (!(call.rights & KSEM_OPEN_USE))
		return call.sem ? -EACCES : -EBADFD;
	if (cmd == KSEM_IOC_UP)
		return ksem_up(call.sem, permits);
	return ksem_down(call.sem, permits, cmd == KSEM_IOC_DOWN ? KSEM_FOREVER : KSEM_NO_WAIT);
}

static int ksem_handle_open(struct inode *inode, struct file *file)
{
	/* Not charged, as every misc device's open waits for this one. The larger file is. */
	struct ksem_handle *handle = kzalloc(sizeof(*handle), GFP_KERNEL);

	if (!handle)
		return -ENOMEM;
	mutex_init(&handle->bind_lock);
	file->private_data = handle;
	return nonseekable_open(inode, file);
}

/* The closing process may have no handle left, so stop retaining its idle holder. */
static int ksem_handle_flush(struct file *file, fl_owner_t id)
{
	struct ksem_call call = ksem_handle_call(file);
	struct ksem_holder *holder;

	if (!(call.rights & KSEM_OPEN_USE))
		return 0;
	ksem_lock(call.sem);
	holder = ksem_holder_find(call.sem, task_tgid(current));
	if (holder)
		ksem_holder_dismiss(holder);
	ksem_unlock(call.sem);
	return 0;
}

static int ksem_handle_release(struct inode *inode, struct file *file)
{
	struct ksem_handle *handle = file->private_data;

	if (handle->sem)
		ksem_names_close(handle->sem, handle->rights);
	mutex_destroy(&handle->bind_lock);
	kfree(handle);
	return 0;
}

static void ksem_handle_show_fdinfo(struct seq_file *m, struct file *file)
{
	ksem_show_fdinfo(m, ksem_handle_call(file).sem);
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
