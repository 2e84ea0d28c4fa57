// SPDX-License-Identifier: GPL-2.0-only
/* The ioctls that change a semaphore, or others' holds and requests. */
#include <linux/slab.h>

#include "dev/dev.h"
#include "options/labels.h"
#include "options/settings.h"
#include "options/time_limit.h"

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

static int ksem_config_read_sizes(struct ksem_config *config, const struct ksem_ioc_config_v3 *args)
{
	if (!args->nr_sizes)
		return 0;
	if (args->nr_sizes > KSEM_SLOTS_MAX)
		return -E2BIG;
	config->sizes = kvmalloc_array(args->nr_sizes, sizeof(u64), GFP_KERNEL_ACCOUNT);
	if (!config->sizes)
		return -ENOMEM;
	return copy_from_user(config->sizes, u64_to_user_ptr(args->sizes),
			      args->nr_sizes * sizeof(u64)) ? -EFAULT : 0;
}

static int ksem_config_read_data(struct ksem_config *config, const struct ksem_ioc_config_v3 *args)
{
	if (!args->data_len)
		return 0;
	if (args->data_len >= KSEM_DATA_SIZE)
		return -E2BIG;
	config->data = kmalloc(args->data_len + 1, GFP_KERNEL_ACCOUNT);
	if (!config->data)
		return -ENOMEM;
	return ksem_args_text(config->data, args->data_len + 1, args->data, args->data_len);
}

/* The caller passed @size bytes of @config->given; the rest is zeroed. Call ksem_config_free(). */
int ksem_config_read(struct ksem_config *config, size_t size)
{
	const struct ksem_ioc_config_v3 *args = &config->given;
	const struct ksem_ioc_config *base = &args->base.base;

	if (ksem_nonzero(base->reserved) || args->reserved || ksem_settings_check_form(args, size))
		return -EINVAL;
	if (base->set & KSEM_CONFIG_OWNER)
		config->uid = make_kuid(current_user_ns(), base->owner);
	if (base->set & KSEM_CONFIG_GROUP)
		config->gid = make_kgid(current_user_ns(), base->group);
	if (!uid_valid(config->uid) || !gid_valid(config->gid))
		return -EINVAL;
	return ksem_config_read_slots(config, base) ?: ksem_config_read_sizes(config, args) ?:
	       ksem_config_read_data(config, args);
}

long ksem_ioctl_set(const struct ksem_call *call)
{
	struct ksem_config config = {};
	int err;

	err = ksem_args_read(call, &config.given, sizeof(config.given)) ?:
	      ksem_config_read(&config, call->size) ?: ksem_settings_change(call->sem, &config);
	ksem_config_free(&config);
	return err;
}

long ksem_ioctl_drain(const struct ksem_call *call)
{
	char label[KSEM_LABEL_SIZE], note[KSEM_NOTE_SIZE];
	struct ksem_drain *drain = NULL;
	struct ksem_ioc_drain args;
	int err;

	err = ksem_args_read(call, &args, sizeof(args)) ?:
	      ksem_args_text(label, sizeof(label), args.label, args.label_len) ?:
	      ksem_args_text(note, sizeof(note), args.note, args.note_len);
	if (err)
		return err;
	if (args.flags & ~KSEM_DRAIN_RESUME || args.reserved || (args.flags && args.note_len))
		return -EINVAL;
	if (!args.flags) {
		drain = ksem_drain_new(note);
		if (!drain)
			return -ENOMEM;
	}
	ksem_lock(call->sem);
	err = ksem_drain(call->sem, label, &drain);
	ksem_unlock(call->sem);
	kfree(drain);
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

long ksem_ioctl_extend(const struct ksem_call *call)
{
	struct ksem_time_limit *limit;
	struct ksem_ioc_extend args;
	int err = ksem_args_read(call, &args, sizeof(args));

	if (err)
		return err;
	if (!args.max_hold_ns || args.max_hold_ns > KSEM_DURATION_MAX_NS)
		return -EINVAL;
	limit = ksem_time_limit_new();
	if (!limit)
		return -ENOMEM;
	limit->max_hold_ns = args.max_hold_ns;
	limit->grace_ns = KSEM_GRACE_DEFAULT_NS;
	ksem_lock(call->sem);
	err = ksem_time_limit_extend(call->sem, args.id, limit);
	ksem_unlock(call->sem);
	ksem_time_limit_put(limit);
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
