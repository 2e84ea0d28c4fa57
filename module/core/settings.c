// SPDX-License-Identifier: GPL-2.0-only
/* Applying settings to a new or a live semaphore, all or none. */
#include "core/queue.h"
#include "core/sem.h"
#include "core/slots.h"

struct ksem_size {
	const struct ksem_slots *slots;
	u32 per_slot, limit;
};

/* Turn @size from what a semaphore has into what @config would make of it. */
static int ksem_config_resize(const struct ksem_config *config, bool unowned,
			      struct ksem_size *size)
{
	u32 set = config->set;

	if (set & KSEM_CONFIG_SLOTS) {
		if (!config->slots && !(set & KSEM_CONFIG_LIMIT))
			return -EINVAL;
		if (!size->slots)
			size->per_slot = 1;
		size->slots = config->slots;
	}

	if (!size->slots) {
		if (set & KSEM_CONFIG_PER_SLOT)
			return -EINVAL;
		if (set & KSEM_CONFIG_LIMIT)
			size->limit = config->limit;
		size->per_slot = 0;
		return size->limit > KSEM_LIMIT_MAX ? -EINVAL : 0;
	}

	if (set & KSEM_CONFIG_PER_SLOT)
		size->per_slot = config->per_slot;
	if (unowned || set & KSEM_CONFIG_LIMIT || size->per_slot > KSEM_LIMIT_MAX / size->slots->nr)
		return -EINVAL;
	size->limit = size->slots->nr * size->per_slot;
	return 0;
}

/* Would @config do for a new semaphore? Asked even if the name turns out to exist. */
int ksem_config_check_new(const struct ksem_config *config, bool unowned)
{
	struct ksem_size size = {};
	int err;

	if (!(config->set & (KSEM_CONFIG_LIMIT | KSEM_CONFIG_SLOTS)) ||
	    config->set & KSEM_CONFIG_PERMANENT)
		return -EINVAL;
	err = ksem_config_resize(config, unowned, &size);
	if (err)
		return err;
	if (config->set & KSEM_CONFIG_INITIAL && (!unowned || config->initial > size.limit))
		return -EINVAL;
	return 0;
}

/* Leaves the count and the queue to the caller. */
int ksem_config_apply(struct ksem_sem *sem, struct ksem_config *config)
{
	struct ksem_size size = { sem->slots, sem->per_slot, sem->limit };
	kuid_t uid = config->set & KSEM_CONFIG_OWNER ? config->uid : sem->uid;
	kgid_t gid = config->set & KSEM_CONFIG_GROUP ? config->gid : sem->gid;
	unsigned int label_bytes = sem->charge.label_bytes;
	int err;

	err = ksem_config_resize(config, sem->unowned, &size);
	if (err)
		return err;
	err = ksem_access_chown(sem, uid, gid);
	if (err)
		return err;
	if (config->set & KSEM_CONFIG_SLOTS)
		label_bytes = ksem_slots_bytes_after(sem, config->slots);
	err = ksem_quota_charge(&sem->charge, uid, label_bytes);
	if (err)
		return err;

	if (config->set & KSEM_CONFIG_SLOTS) {
		ksem_slots_replace(sem, config->slots);
		config->slots = NULL;
	}
	sem->per_slot = size.per_slot;
	sem->limit = size.limit;
	sem->uid = uid;
	sem->gid = gid;
	if (config->set & KSEM_CONFIG_MODE)
		sem->mode = config->mode;
	if (config->set & KSEM_CONFIG_MAX_WAITERS)
		sem->max_waiters = config->max_waiters;
	if (config->set & KSEM_CONFIG_PERMANENT)
		sem->temporary = false;
	return 0;
}

int ksem_sem_set(struct ksem_sem *sem, struct ksem_config *config)
{
	u32 old_limit = sem->limit;
	int err;

	lockdep_assert_held(&sem->lock);
	if (config->set & KSEM_CONFIG_INITIAL)
		return -EINVAL;
	err = ksem_access_change(sem);
	if (err)
		return err;
	if (sem->removed)
		return -EIDRM;
	err = ksem_config_apply(sem, config);
	if (err || sem->limit == old_limit)
		return err;

	ksem_count_adjust(&sem->count, (int)sem->limit - (int)old_limit);
	ksem_queue_refuse_all(sem);
	return 0;
}
