// SPDX-License-Identifier: GPL-2.0-only
/* The descriptor of KSEM_IOC_KEEP, which shares a hold. */
#include <linux/anon_inodes.h>
#include <linux/fs.h>
#include <linux/module.h>
#include <linux/slab.h>

#include "dev/dev.h"
#include "options/job.h"
#include "options/orphans.h"

static void ksem_keep_show_fdinfo(struct seq_file *m, struct file *file)
{
	struct ksem_share *share = file->private_data;

	ksem_show_fdinfo(m, share->sem);
	ksem_lock(share->sem);
	seq_printf(m, "ksem-id:\t%llu\n", ksem_share_counted(share)->id);
	ksem_unlock(share->sem);
}

static long ksem_keep_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	switch (cmd) {
	case KSEM_IOC_ADOPT:
		return arg ? -EINVAL : ksem_share_adopt(file->private_data);
	case KSEM_IOC_SUPERVISE:
		return arg ? -EINVAL : ksem_job_supervise(file->private_data, false);
	case KSEM_IOC_SUPERVISE_USER:
		return arg ? -EINVAL : ksem_job_supervise(file->private_data, true);
	default:
		return -ENOTTY;
	}
}

static int ksem_keep_flush(struct file *file, fl_owner_t owner)
{
	ksem_orphans_check(file->private_data);
	return 0;
}

static int ksem_keep_release(struct inode *inode, struct file *file)
{
	ksem_share_put(file->private_data);
	return 0;
}

static const struct file_operations ksem_keep_fops = {
	.owner = THIS_MODULE,
	.unlocked_ioctl = ksem_keep_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
	.show_fdinfo = ksem_keep_show_fdinfo,
	.flush = ksem_keep_flush,
	.release = ksem_keep_release,
};

long ksem_ioctl_keep(const struct ksem_call *call)
{
	struct ksem_share *share, *spare;
	struct ksem_ioc_keep args;
	int ret;

	ret = ksem_args_read(call, &args, sizeof(args));
	if (ret)
		return ret;
	if (args.flags || args.reserved)
		return -EINVAL;
	spare = ksem_share_new();
	if (!spare)
		return -ENOMEM;
	ksem_lock(call->sem);
	share = ksem_share_by_id(call->sem, args.id, &spare);
	ksem_unlock(call->sem);
	kfree(spare);
	if (IS_ERR(share))
		return PTR_ERR(share);

	ret = anon_inode_getfd("[ksem-keep]", &ksem_keep_fops, share, O_RDONLY | O_CLOEXEC);
	if (ret < 0)
		ksem_share_put(share);
	return ret;
}
