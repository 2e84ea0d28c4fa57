// SPDX-License-Identifier: GPL-2.0-only
/* The ioctls that change a semaphore, or others' holds and requests. */
#include <linux/cred.h>
#include <linux/slab.h>

#include "core/labels.h"
#include "core/lock.h"
#include "core/manage.h"
#include "dev/manage.h"

#define KSEM_CONFIG_V1	(2 * KSEM_CONFIG_INITIAL - 1)
#define KSEM_CONFIG_V2	(2 * KSEM_CONFIG_INHERIT - 1)

/* The settings whose fields are not zero. */
static u32 ksem_config_filled(const struct ksem_ioc_config_v2 *args)
{
	const struct ksem_ioc_config *base = &args->base;

	return (base->limit ? KSEM_CONFIG_LIMIT : 0) |
	       (base->slots || base->slots_len ? KSEM_CONFIG_SLOTS : 0) |
	       (base->per_slot ? KSEM_CONFIG_PER_SLOT : 0) |
	       (base->max_waiters ? KSEM_CONFIG_MAX_WAITERS : 0) |
	       (base->mode ? KSEM_CONFIG_MODE : 0) |
	       (base->owner ? KSEM_CONFIG_OWNER : 0) |
	       (base->group ? KSEM_CONFIG_GROUP : 0) |
	       (base->initial ? KSEM_CONFIG_INITIAL : 0) |
	       (args->order ? KSEM_CONFIG_ORDER : 0) |
	       (args->per_user ? KSEM_CONFIG_PER_USER : 0) |
	       (args->rank ? KSEM_CONFIG_RANK : 0) |
	       (args->inherit ? KSEM_CONFIG_INHERIT : 0) |
	       (args->max_hold_ns ? KSEM_CONFIG_MAX_HOLD : 0) |
	       (args->grace_ns ? KSEM_CONFIG_GRACE : 0) |
	       (args->rate || args->rate_period_ns ? KSEM_CONFIG_RATE : 0) |
	       (args->burst ? KSEM_CONFIG_BURST : 0);
}

static int ksem_config_read_slots(struct ksem_config *config, const struct ksem_ioc_config *args)
{
	char *text = ksem_args_labels(args->slots, args->slots_len);
	struct ksem_slots *slots;

	if (IS_ERR_OR_NULL(text))
		return PTR_ERR_OR_ZERO(text);
	slots = ksem_slots_parse(text);
	kvfree(text);
	if (IS_ERR(slots))
		return PTR_ERR(slots);
	config->slots = slots;
	return 0;
}

/* @v2 says whether the caller passed all of @args. On success, free @config->slots. */
int ksem_config_read(struct ksem_config *config, const struct ksem_ioc_config_v2 *args, bool v2)
{
	const struct ksem_ioc_config *base = &args->base;

	if (base->set & ~(v2 ? KSEM_CONFIG_V2 : KSEM_CONFIG_V1) ||
	    ksem_config_filled(args) & ~base->set || ksem_nonzero(base->reserved) ||
	    base->mode & ~0777)
		return -EINVAL;

	*config = (struct ksem_config){
		.set = base->set,
		.limit = base->limit,
		.per_slot = base->per_slot,
		.max_waiters = base->max_waiters,
		.initial = base->initial,
		.mode = base->mode,
		.uid = make_kuid(current_user_ns(), base->owner),
		.gid = make_kgid(current_user_ns(), base->group),
		.order = args->order,
		.per_user = args->per_user,
		.rank = args->rank,
		.inherit = args->inherit,
		.max_hold_ns = args->max_hold_ns,
		.grace_ns = args->grace_ns,
		.rate_period_ns = args->rate_period_ns,
		.rate = args->rate,
		.burst = args->burst,
	};
	if ((base->set & KSEM_CONFIG_OWNER && !uid_valid(config->uid)) ||
	    (base->set & KSEM_CONFIG_GROUP && !gid_valid(config->gid)))
		return -EINVAL;
	return ksem_config_read_slots(config, base);
}

long ksem_ioctl_set(const struct ksem_call *call)
{
	struct ksem_ioc_config_v2 args;
	struct ksem_config config;
	int err;

	err = ksem_args_read(call, &args, sizeof(args)) ?:
	      ksem_config_read(&config, &args, call->size >= sizeof(args));
	if (err)
		return err;
	err = ksem_settings_change(call->sem, &config);
	ksem_slots_free(config.slots);
	return err;
}

static long ksem_end_by_id(const struct ksem_call *call, int (*end)(struct ksem_sem *sem, u64 id))
{
	struct ksem_ioc_revoke args;
	int err = ksem_args_read(call, &args, sizeof(args));

	if (err)
		return err;
	if (args.flags || args.reserved)
		return -EINVAL;
	ksem_lock(call->sem);
	err = end(call->sem, args.id);
	ksem_unlock(call->sem);
	return err;
}

long ksem_ioctl_revoke(const struct ksem_call *call)
{
	return ksem_end_by_id(call, ksem_revoke);
}

long ksem_ioctl_end_wait(const struct ksem_call *call)
{
	return ksem_end_by_id(call, ksem_end_wait);
}

long ksem_ioctl_priority(const struct ksem_call *call)
{
	struct ksem_ioc_priority args;
	int err = ksem_args_read(call, &args, sizeof(args));

	if (err)
		return err;
	if (args.priority < -KSEM_PRIORITY_MAX || args.priority > KSEM_PRIORITY_MAX || args.reserved)
		return -EINVAL;
	ksem_lock(call->sem);
	err = ksem_prioritize(call->sem, args.id, args.priority);
	ksem_unlock(call->sem);
	return err;
}

long ksem_ioctl_remove(const struct ksem_call *call)
{
	int err;

	if (call->arg & ~(unsigned long)KSEM_REMOVE_FORCE)
		return -EINVAL;
	ksem_lock(call->sem);
	err = ksem_remove(call->sem, call->arg);
	ksem_unlock(call->sem);
	return err;
}
