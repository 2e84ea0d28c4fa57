// SPDX-License-Identifier: MIT
/* What a semaphore's owner or the administrator does. */
#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>

#include "internal.h"

/* One byte more than the longest valid list, so that the module still refuses a longer one. */
#define SLOTS_TOO_LONG (KSEM_SLOTS_MAX * KSEM_LABEL_SIZE + 1)

/* The module wants zero in the fields that do not count; callers may leave anything there. */
int ksem__pack_config(struct ksem_ioc_config *packed, const struct ksem_config *config)
{
	unsigned int set = config->set;

	*packed = (struct ksem_ioc_config){
		.set = set,
		.limit = set & KSEM_CONFIG_LIMIT ? config->limit : 0,
		.per_slot = set & KSEM_CONFIG_PER_SLOT ? config->per_slot : 0,
		.max_waiters = set & KSEM_CONFIG_MAX_WAITERS ? config->max_waiters : 0,
		.initial = set & KSEM_CONFIG_INITIAL ? config->initial : 0,
		.mode = set & KSEM_CONFIG_MODE ? config->mode : 0,
		.owner = set & KSEM_CONFIG_OWNER ? config->owner : 0,
		.group = set & KSEM_CONFIG_GROUP ? config->group : 0,
	};
	if (!(set & KSEM_CONFIG_SLOTS))
		return 0;
	if (!config->slots)
		return fail(EINVAL);
	packed->slots_len = strnlen(config->slots, SLOTS_TOO_LONG);
	if (packed->slots_len)
		packed->slots = to_u64(config->slots);
	return 0;
}

int ksem_set(struct ksem *sem, const struct ksem_config *config)
{
	struct ksem_ioc_config args;

	if (!config)
		return fail(EINVAL);
	if (ksem__pack_config(&args, config))
		return -1;
	return ioctl(sem->fd, KSEM_IOC_SET, &args);
}

int ksem_remove(struct ksem *sem, unsigned int flags)
{
	return ioctl(sem->fd, KSEM_IOC_REMOVE, (unsigned long)flags);
}

int ksem_revoke(struct ksem *sem, uint64_t id)
{
	struct ksem_ioc_revoke args = { .id = id };

	return ioctl(sem->fd, KSEM_IOC_REVOKE, &args);
}

int ksem_gate_add(struct ksem *sem, const char *gate, const char *device, unsigned int block)
{
	struct ksem_ioc_gate args = { .block = block };
	int ret;

	if (!device)
		return fail(EINVAL);
	if (ksem__pack_name(args.name, gate))
		return -1;

	/* A real open could reset the device, or wait for it. */
	args.device_fd = open(device, O_PATH | O_CLOEXEC);
	if (args.device_fd < 0)
		return -1;
	ret = ioctl(sem->fd, KSEM_IOC_GATE_ADD, &args);
	ksem__close(args.device_fd);
	return ret;
}

int ksem_gate_remove(const char *gate)
{
	struct ksem_ioc_gate args = { 0 };

	if (ksem__pack_name(args.name, gate))
		return -1;
	return ksem__call_unbound(KSEM_IOC_GATE_REMOVE, &args);
}
