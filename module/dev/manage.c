// SPDX-License-Identifier: GPL-2.0-only
/* The ioctls that change a semaphore, or others' holds and requests. */
#include <linux/slab.h>

#include "dev/dev.h"
#include "options/labels.h"
#include "options/settings.h"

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

/* The caller passed @size bytes of @args. On success, free @config->slots. */
int ksem_config_read(struct ksem_config *config, const struct ksem_ioc_config_v2 *args, size_t size)
{
	const struct ksem_ioc_config *base = &args->base;

	if (ksem_nonzero(base->reserved) || ksem_settings_check_form(args, size))
		return -EINVAL;
	*config = (struct ksem_config){
		.values = *args,
		.uid = make_kuid(current_user_ns(), base->owner),
		.gid = make_kgid(current_user_ns(), base->group),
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
	      ksem_config_read(&config, &args, call->size);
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
	ksem_cache_recall_all(call->sem);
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
	ksem_cache_recall_all(call->sem);
	err = ksem_remove(call->sem, call->arg);
	ksem_unlock(call->sem);
	return err;
}
