// SPDX-License-Identifier: MIT
/* What a semaphore's owner or the administrator does. */
#include <string.h>
#include <sys/ioctl.h>

#include "internal.h"

#define CONFIG_FIELDS (KSEM_CONFIG_INHERIT * 2 - 1)

/*
 * Only the fields that count are read: callers may leave anything in the others,
 * and an old program's structure ends after the group.
 */
int ksem__pack_config(struct ksem_ioc_config_v2 *packed, const struct ksem_config *config)
{
	unsigned int set = config->set;

	if (set & ~CONFIG_FIELDS)
		return fail(EINVAL);

	*packed = (struct ksem_ioc_config_v2){
		.base = {
			.set = set,
			.limit = set & KSEM_CONFIG_LIMIT ? config->limit : 0,
			.per_slot = set & KSEM_CONFIG_PER_SLOT ? config->per_slot : 0,
			.max_waiters = set & KSEM_CONFIG_MAX_WAITERS ? config->max_waiters : 0,
			.initial = set & KSEM_CONFIG_INITIAL ? config->initial : 0,
			.mode = set & KSEM_CONFIG_MODE ? config->mode : 0,
			.owner = set & KSEM_CONFIG_OWNER ? config->owner : 0,
			.group = set & KSEM_CONFIG_GROUP ? config->group : 0,
		},
		.order = set & KSEM_CONFIG_ORDER ? config->order : 0,
		.per_user = set & KSEM_CONFIG_PER_USER ? config->per_user : 0,
		.rank = set & KSEM_CONFIG_RANK ? config->rank : 0,
		.inherit = set & KSEM_CONFIG_INHERIT ? config->inherit : 0,
		.max_hold_ns = set & KSEM_CONFIG_MAX_HOLD ? config->max_hold_ns : 0,
		.grace_ns = set & KSEM_CONFIG_GRACE ? config->grace_ns : 0,
		.rate_period_ns = set & KSEM_CONFIG_RATE ? config->rate_period_ns : 0,
		.rate = set & KSEM_CONFIG_RATE ? config->rate : 0,
		.burst = set & KSEM_CONFIG_BURST ? config->burst : 0,
	};
	if (!(set & KSEM_CONFIG_SLOTS))
		return 0;
	if (!config->slots)
		return fail(EINVAL);
	packed->base.slots_len = strnlen(config->slots, LABELS_TOO_LONG);
	if (packed->base.slots_len)
		packed->base.slots = to_u64(config->slots);
	return 0;
}

int ksem_set(struct ksem *sem, const struct ksem_config *config)
{
	struct ksem_ioc_config_v2 args;

	if (!config)
		return fail(EINVAL);
	if (ksem__pack_config(&args, config))
		return -1;
	return ioctl(sem->fd, KSEM_IOC_SET_V2, &args);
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

int ksem_end_wait(struct ksem *sem, uint64_t id)
{
	struct ksem_ioc_revoke args = { .id = id };

	return ioctl(sem->fd, KSEM_IOC_END_WAIT, &args);
}

int ksem_set_priority(struct ksem *sem, uint64_t id, int priority)
{
	struct ksem_ioc_priority args = { .id = id, .priority = priority };

	return ioctl(sem->fd, KSEM_IOC_PRIORITY, &args);
}
