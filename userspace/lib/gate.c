// SPDX-License-Identifier: MIT
/* Adding and removing gates. */
#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>

#include "internal.h"

static int pack_options(struct ksem_ioc_gate_v2 *packed, const struct ksem_gate_options *options)
{
	/* To the module an empty label is any label. */
	if ((options->flags & ~(KSEM_GATE_IN_PLACE | KSEM_GATE_SHARE_SESSION)) ||
	    (options->slot && !options->slot[0]))
		return fail(EINVAL);

	packed->base.block = options->block;
	packed->options = options->flags;
	packed->wait_ns = options->wait_ns;
	packed->slot = to_u64(options->slot);
	packed->slot_len = options->slot ? strnlen(options->slot, KSEM_LABEL_SIZE) : 0;
	return 0;
}

int ksem_gate_add_with(struct ksem *sem, const char *gate, const char *device,
		       const struct ksem_gate_options *options)
{
	struct ksem_ioc_gate_v2 args = { 0 };
	int ret;

	if (!device)
		return fail(EINVAL);
	if (ksem__pack_name(args.base.name, gate) || (options && pack_options(&args, options)))
		return -1;

	/* A real open could reset the device, or wait for it. */
	args.base.device_fd = open(device, O_PATH | O_CLOEXEC);
	if (args.base.device_fd < 0)
		return -1;
	if (args.options || args.wait_ns || args.slot_len)
		ret = ioctl_v2(sem->fd, KSEM_IOC_GATE_ADD_V2, &args);
	else
		ret = ioctl(sem->fd, KSEM_IOC_GATE_ADD, &args);
	ksem__close(args.base.device_fd);
	return ret;
}

int ksem_gate_add(struct ksem *sem, const char *gate, const char *device, unsigned int block)
{
	struct ksem_gate_options options = { .block = block };

	return ksem_gate_add_with(sem, gate, device, &options);
}

int ksem_gate_remove(const char *gate)
{
	struct ksem_ioc_gate args = { 0 };

	if (ksem__pack_name(args.name, gate))
		return -1;
	return ksem__call_unbound(KSEM_IOC_GATE_REMOVE, &args);
}
