// SPDX-License-Identifier: MIT
/* What a semaphore's owner or the administrator does. */
#include <string.h>
#include <sys/ioctl.h>

#include "internal.h"

#define CONFIG_FIELDS (KSEM_CONFIG_DATA * 2 - 1)

/*
 * Only the fields that count are read: callers may leave anything in the others,
 * and an old program's structure ends after the group.
 */
static int pack_settings(struct ksem_ioc_config_v2 *packed, const struct ksem_config *config)
{
	unsigned int set = config->set;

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

int ksem__pack_config(struct ksem_ioc_config_v3 *packed, const struct ksem_config *config)
{
	unsigned int set = config->set;
	uint64_t *sizes;
	int count;

	if ((set & ~CONFIG_FIELDS) || ((set & KSEM_CONFIG_DATA) && !config->data) ||
	    ((set & KSEM_CONFIG_SIZES) && !config->sizes))
		return fail(EINVAL);

	*packed = (struct ksem_ioc_config_v3){
		.rotate = set & KSEM_CONFIG_ROTATE ? config->rotate : 0,
		.data_len = set & KSEM_CONFIG_DATA ? strnlen(config->data, KSEM_DATA_SIZE) : 0,
	};
	if (packed->data_len)
		packed->data = to_u64(config->data);
	if (pack_settings(&packed->base, config))
		return -1;
	if (!(set & KSEM_CONFIG_SIZES) || !*config->sizes)
		return 0;
	count = ksem__parse_sizes(config->sizes, &sizes);
	if (count < 0)
		return -1;
	packed->sizes = to_u64(sizes);
	packed->nr_sizes = count;
	return 0;
}

void ksem__free_config(struct ksem_ioc_config_v3 *packed)
{
	if (packed->sizes)
		ksem_free(from_u64(packed->sizes));
}

int ksem_set(struct ksem *sem, const struct ksem_config *config)
{
	struct ksem_ioc_config_v3 args;
	int ret;

	if (!config)
		return fail(EINVAL);
	if (ksem__pack_config(&args, config))
		return -1;
	ret = ioctl(sem->fd, KSEM_IOC_SET_V3, &args);
	ksem__free_config(&args);
	return ret;
}

static int drain(struct ksem *sem, const char *label, const char *note, unsigned int flags)
{
	struct ksem_ioc_drain args = {
		.label = to_u64(label),
		.label_len = label ? strnlen(label, KSEM_LABEL_SIZE) : 0,
		.note = note && *note ? to_u64(note) : 0,
		.note_len = note ? strnlen(note, KSEM_NOTE_SIZE) : 0,
		.flags = flags,
	};

	/* To the module an empty label means the whole semaphore. */
	return label && !*label ? fail(EINVAL) : ioctl(sem->fd, KSEM_IOC_DRAIN, &args);
}

int ksem_drain(struct ksem *sem, const char *label, const char *note)
{
	return drain(sem, label, note, 0);
}

int ksem_resume(struct ksem *sem, const char *label)
{
	return drain(sem, label, NULL, KSEM_DRAIN_RESUME);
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

int ksem_extend(struct ksem *sem, uint64_t id, uint64_t max_hold_ns)
{
	struct ksem_ioc_extend args = { .id = id, .max_hold_ns = max_hold_ns };

	return ioctl(sem->fd, KSEM_IOC_EXTEND, &args);
}
