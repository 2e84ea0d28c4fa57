// SPDX-License-Identifier: GPL-2.0-only
/* The ioctls that add, remove and list gates. */
#include <linux/capability.h>
#include <linux/file.h>
#include <linux/fs.h>

#include "core/names.h"
#include "dev/gates.h"
#include "dev/records.h"

const struct ksem_gate_ops *ksem_dev_gate_ops __ro_after_init;

static int ksem_gates_read(struct ksem_ioc_gate *args, const struct ksem_call *call)
{
	int err = capable(CAP_SYS_ADMIN) ? ksem_args_read(call, args, sizeof(*args)) : -EPERM;

	if (err)
		return err;
	return args->flags || args->reserved ? -EINVAL : ksem_name_check(args->name);
}

long ksem_ioctl_gate_add(const struct ksem_call *call)
{
	struct ksem_gate_config config;
	struct ksem_ioc_gate args;
	struct file *device;
	int err;

	err = ksem_gates_read(&args, call);
	if (err)
		return err;
	if (args.block > KSEM_GATE_BLOCK_NEVER || call->sem->unowned)
		return -EINVAL;
	device = fget_raw(args.device_fd);
	if (!device)
		return -EBADF;
	config = (struct ksem_gate_config){
		.name = args.name,
		.target = &device->f_path,
		.block = args.block,
	};
	if (S_ISCHR(file_inode(device)->i_mode) &&
	    file_inode(device)->i_rdev == file_inode(call->file)->i_rdev)
		err = -ELOOP;
	else
		err = ksem_dev_gate_ops->add(call->sem, &config);
	fput(device);
	return err;
}

long ksem_ioctl_gate_remove(const struct ksem_call *call)
{
	struct ksem_ioc_gate args;
	int err = ksem_gates_read(&args, call);

	if (err)
		return err;
	return args.device_fd || args.block ? -EINVAL : ksem_dev_gate_ops->remove(args.name);
}

static void ksem_gates_write(const struct ksem_gate_info *info, void *data)
{
	struct ksem_records *records = data;
	struct ksem_rec_gate_v2 record = {
		.base = {
			.flags = info->flags,
			.block = info->block,
			.major = MAJOR(info->rdev),
			.minor = MINOR(info->rdev),
			.opens = info->opens,
		},
	};

	ksem_record_begin(records, sizeof(record));
	record.base.name = ksem_record_text(records, info->name);
	record.base.semaphore = ksem_record_text(records, info->semaphore);
	record.base.device = ksem_record_text(records, info->device);
	record.slot = ksem_record_text(records, "");
	ksem_record_end(records, &record, sizeof(record));
}

long ksem_ioctl_gate_list(const struct ksem_call *call)
{
	struct ksem_records records;
	int err = ksem_records_begin(&records, call, NULL);

	if (err)
		return err;
	do
		ksem_dev_gate_ops->list(ksem_gates_write, &records);
	while (!ksem_records_flush(&records));
	return ksem_records_end(&records);
}
