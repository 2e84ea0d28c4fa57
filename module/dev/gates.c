// SPDX-License-Identifier: GPL-2.0-only
/* The ioctls that add, remove and list gates. */
#include <linux/capability.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/slab.h>

#include "dev/dev.h"
#include "gate/gate.h"

#define KSEM_GATE_OPTIONS \
	(KSEM_GATE_IN_PLACE | KSEM_GATE_SHARE_SESSION | KSEM_GATE_ONE_SLOT | KSEM_GATE_PASS)

/* @size is that of the structure that starts with @args. */
static int ksem_gates_read(struct ksem_ioc_gate *args, size_t size, const struct ksem_call *call)
{
	int err = capable(CAP_SYS_ADMIN) ? ksem_args_read(call, args, size) : -EPERM;

	if (err)
		return err;
	return args->flags || args->reserved ? -EINVAL : ksem_name_check(args->name);
}

static int ksem_gates_read_terms(struct ksem_gate_terms *terms, const struct ksem_ioc_gate_v3 *all)
{
	const struct ksem_ioc_gate_v2 *args = &all->base;
	int err;

	if (args->base.block > KSEM_GATE_BLOCK_NEVER || args->wait_ns > KSEM_DURATION_MAX_NS ||
	    args->options & ~KSEM_GATE_OPTIONS || all->reserved ||
	    (args->options & KSEM_GATE_ONE_SLOT && !args->slot_len) ||
	    !(args->options & KSEM_GATE_PASS) != !all->pass_len)
		return -EINVAL;
	if (!(args->options & KSEM_GATE_IN_PLACE)) {
		pr_notice_once("ksem: %s asked for a gate with a node of its own; there are only gates with KSEM_GATE_IN_PLACE\n",
			       current->comm);
		return -EOPNOTSUPP;
	}
	terms->block = args->base.block;
	terms->options = args->options;
	terms->wait_ns = args->wait_ns;
	err = ksem_args_text(terms->slot, sizeof(terms->slot), args->slot, args->slot_len) ?:
	      ksem_args_text(terms->pass, sizeof(terms->pass), all->pass, all->pass_len);
	return err ?: strchr(terms->slot, ',') ? -EINVAL : 0;
}

static int ksem_gates_add(const struct ksem_call *call, const struct ksem_ioc_gate *args,
			  const struct ksem_gate_terms *terms)
{
	struct ksem_gate_config config = { .name = args->name, .terms = terms };
	struct file *device;
	int err;

	if (call->sem->unowned)
		return -EINVAL;
	device = fget_raw(args->device_fd);
	if (!device)
		return -EBADF;
	config.target = &device->f_path;
	if (S_ISCHR(file_inode(device)->i_mode) &&
	    file_inode(device)->i_rdev == file_inode(call->file)->i_rdev)
		err = -ELOOP;
	else
		err = ksem_gate_add(call->sem, &config);
	fput(device);
	return err;
}

long ksem_ioctl_gate_add(const struct ksem_call *call)
{
	struct ksem_gate_terms *terms;
	struct ksem_ioc_gate_v3 args;
	int err;

	err = ksem_gates_read((struct ksem_ioc_gate *)&args, sizeof(args), call);
	if (err)
		return err;
	terms = kzalloc(sizeof(*terms), GFP_KERNEL);
	if (!terms)
		return -ENOMEM;
	err = ksem_gates_read_terms(terms, &args) ?: ksem_gates_add(call, &args.base.base, terms);
	kfree(terms);
	return err;
}

long ksem_ioctl_gate_remove(const struct ksem_call *call)
{
	struct ksem_ioc_gate args;
	int err = ksem_gates_read(&args, sizeof(args), call);

	if (err)
		return err;
	return args.device_fd || args.block ? -EINVAL : ksem_gate_remove(args.name);
}

static void ksem_gates_write(const struct ksem_gate_info *info, void *data)
{
	struct ksem_records *records = data;
	struct ksem_rec_gate_v3 record = {
		.base.base = {
			.flags = info->state | info->terms->options,
			.block = info->terms->block,
			.major = MAJOR(info->rdev),
			.minor = MINOR(info->rdev),
			.opens = info->opens,
		},
		.base.wait_ns = info->terms->wait_ns,
	};

	ksem_record_begin(records, sizeof(record));
	record.base.base.name = ksem_record_text(records, info->name);
	record.base.base.semaphore = ksem_record_text(records, info->semaphore);
	record.base.base.device = ksem_record_text(records, info->device);
	record.base.slot = ksem_record_text(records, info->terms->slot);
	record.pass = ksem_record_text(records, info->terms->pass);
	ksem_record_end(records, &record, sizeof(record));
}

long ksem_ioctl_gate_list(const struct ksem_call *call)
{
	struct ksem_records records;
	int err = ksem_records_begin(&records, call, NULL);

	if (err)
		return err;
	do
		ksem_gate_list(ksem_gates_write, &records);
	while (!ksem_records_flush(&records));
	return ksem_records_end(&records);
}
