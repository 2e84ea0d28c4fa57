// SPDX-License-Identifier: GPL-2.0-only
/* Checking settings, and applying them to a new or a live semaphore, all or none. */
#include <linux/capability.h>
#include <linux/slab.h>

#include "core/core.h"
#include "options/labels.h"
#include "options/settings.h"
#include "options/time_limit.h"

#define KSEM_CONFIG_TERMS	(KSEM_CONFIG_MAX_HOLD | KSEM_CONFIG_GRACE)
#define KSEM_CONFIG_TOKENS	(KSEM_CONFIG_RATE | KSEM_CONFIG_BURST)
#define KSEM_CONFIG_POLICY	(KSEM_CONFIG_SLOTS | KSEM_CONFIG_PER_SLOT | KSEM_CONFIG_ORDER | \
				 KSEM_CONFIG_PER_USER | KSEM_CONFIG_INHERIT)

#define KSEM_FIELD(flag, field, least, most) {					\
	KSEM_CONFIG_##flag, offsetof(struct ksem_ioc_config_v2, field),		\
	sizeof_field(struct ksem_ioc_config_v2, field), least, most		\
}

/* Each field of the settings, in order: the flag that names it, and its range. */
static const struct ksem_field {
	u32 flag;
	u8 offset, size;
	u8 least;
	u64 most;
} ksem_fields[] = {
	KSEM_FIELD(LIMIT,	base.limit,		0, KSEM_LIMIT_MAX),
	KSEM_FIELD(PER_SLOT,	base.per_slot,		0, KSEM_LIMIT_MAX),
	KSEM_FIELD(MAX_WAITERS,	base.max_waiters,	0, U32_MAX),
	KSEM_FIELD(MODE,	base.mode,		0, 0777),
	KSEM_FIELD(OWNER,	base.owner,		0, U32_MAX),
	KSEM_FIELD(GROUP,	base.group,		0, U32_MAX),
	KSEM_FIELD(INITIAL,	base.initial,		0, KSEM_LIMIT_MAX),
	KSEM_FIELD(SLOTS,	base.slots,		0, U64_MAX),
	KSEM_FIELD(SLOTS,	base.slots_len,		0, U32_MAX),
	KSEM_FIELD(ORDER,	order,			0, KSEM_ORDER_ANY),
	KSEM_FIELD(PER_USER,	per_user,		1, KSEM_UNLIMITED),
	KSEM_FIELD(RANK,	rank,			0, U32_MAX),
	KSEM_FIELD(INHERIT,	inherit,		0, 1),
	KSEM_FIELD(MAX_HOLD,	max_hold_ns,		0, KSEM_DURATION_MAX_NS),
	KSEM_FIELD(GRACE,	grace_ns,		0, KSEM_DURATION_MAX_NS),
	KSEM_FIELD(RATE,	rate_period_ns,		0, KSEM_DURATION_MAX_NS),
	KSEM_FIELD(RATE,	rate,			0, KSEM_LIMIT_MAX),
	KSEM_FIELD(BURST,	burst,			1, KSEM_LIMIT_MAX),
};

/* Each loop over the table is unrolled, and so costs what its tests would if written out. */
#define ksem_for_each_field(field) \
	_Pragma("GCC unroll 32") \
	for (field = ksem_fields; field < ksem_fields + ARRAY_SIZE(ksem_fields); field++)

static u64 ksem_field_get(const struct ksem_field *field, const struct ksem_ioc_config_v2 *values)
{
	const void *at = (const void *)values + field->offset;

	return field->size == sizeof(u64) ? *(const u64 *)at : *(const u32 *)at;
}

/* The caller gave the first @size bytes of @values. Does it name just what it has filled in? */
int ksem_settings_check_form(const struct ksem_ioc_config_v2 *values, size_t size)
{
	u32 known = KSEM_CONFIG_PERMANENT, filled = 0;
	const struct ksem_field *field;

	size = size < sizeof(*values) ? sizeof(values->base) : size;
	ksem_for_each_field(field) {
		known |= field->offset < size ? field->flag : 0;
		filled |= ksem_field_get(field, values) ? field->flag : 0;
	}
	return values->base.set & ~known || filled & ~values->base.set ? -EINVAL : 0;
}

/* The settings that depend on each other. Those that do not apply are 0. */
void ksem_settings_read(struct ksem_ioc_config_v2 *values, const struct ksem_sem *sem)
{
	const struct ksem_options *options = sem->options;

	*values = (struct ksem_ioc_config_v2){ .base.limit = sem->limit, .per_user = KSEM_UNLIMITED };
	if (!options)
		return;
	values->base.per_slot = options->policy.slots ? options->policy.slots->per_slot : 0;
	values->order = options->policy.order;
	values->per_user = options->policy.per_user;
	values->inherit = options->policy.inherit;
	if (options->rate) {
		values->rate = options->rate->permits;
		values->burst = options->rate->burst;
		values->rate_period_ns = options->rate->period_ns;
	}
	if (options->time_limit) {
		values->max_hold_ns = options->time_limit->max_hold_ns;
		values->grace_ns = options->time_limit->grace_ns;
	}
}

/* Turn @values, of a semaphore that has @slots, into what @config would make of them. */
static int ksem_settings_merge(struct ksem_ioc_config_v2 *values, const struct ksem_slots *slots,
			       const struct ksem_config *config, bool unowned)
{
	const struct ksem_ioc_config_v2 *given = &config->values;
	const struct ksem_field *field;
	u32 set = given->base.set;

	/* The defaults of settings that come with another. */
	if (!slots)
		values->base.per_slot = 1;
	if (!values->max_hold_ns)
		values->grace_ns = KSEM_GRACE_DEFAULT_NS;
	if (set & KSEM_CONFIG_RATE)
		values->burst = given->rate;
	ksem_for_each_field(field) {
		if (!(set & field->flag))
			continue;
		if (ksem_field_get(field, given) < field->least ||
		    ksem_field_get(field, given) > field->most)
			return -EINVAL;
		memcpy((void *)values + field->offset, (void *)given + field->offset, field->size);
	}

	if (set & KSEM_CONFIG_SLOTS)
		slots = config->slots;
	if (slots) {
		if (set & KSEM_CONFIG_LIMIT || values->base.per_slot > KSEM_LIMIT_MAX / slots->nr)
			return -EINVAL;
		values->base.limit = slots->nr * values->base.per_slot;
	} else if (set & KSEM_CONFIG_PER_SLOT ||
		   (set & KSEM_CONFIG_SLOTS && !(set & KSEM_CONFIG_LIMIT))) {
		return -EINVAL;
	}
	if ((values->per_user > KSEM_LIMIT_MAX && values->per_user != KSEM_UNLIMITED) ||
	    (set & KSEM_CONFIG_GRACE && !values->max_hold_ns) ||
	    !ksem_rate_valid(values->rate, values->rate_period_ns, values->burst))
		return -EINVAL;
	/* These need to know who holds what. */
	return unowned && (slots || values->order == KSEM_ORDER_FAIR || values->inherit ||
			   values->per_user != KSEM_UNLIMITED || values->max_hold_ns) ? -EINVAL : 0;
}

/* Would @config do for a new semaphore? Asked even if the name turns out to exist. */
int ksem_settings_check_new(const struct ksem_config *config, bool unowned)
{
	struct ksem_ioc_config_v2 values = { .per_user = KSEM_UNLIMITED };
	u32 set = config->values.base.set;

	if (!(set & (KSEM_CONFIG_LIMIT | KSEM_CONFIG_SLOTS)) || set & KSEM_CONFIG_PERMANENT ||
	    ksem_settings_merge(&values, NULL, config, unowned))
		return -EINVAL;
	if (set & KSEM_CONFIG_INITIAL && (!unowned || values.base.initial > values.base.limit))
		return -EINVAL;
	return 0;
}

/* What a change may need, got before the lock is taken. Afterwards, what it has replaced. */
struct ksem_spares {
	struct ksem_options *options;
	struct ksem_quota *quota;
	struct ksem_time_limit *time_limit;
	struct ksem_rate *rate;
	bool fork_probe;
};

static void ksem_spares_free(struct ksem_spares *spares)
{
	kfree(spares->options);
	kfree(spares->quota);
	kfree(spares->rate);
	ksem_time_limit_put(spares->time_limit);
	if (spares->fork_probe)
		ksem_fork_probe_put();
}

/* Call ksem_spares_free() whatever the result. */
static int ksem_spares_get(struct ksem_spares *spares, const struct ksem_sem *sem,
			   const struct ksem_config *config, bool creating)
{
	const struct ksem_ioc_config_v2 *given = &config->values;

	*spares = (struct ksem_spares){};
	if (config->slots || given->order || given->inherit || given->max_hold_ns || given->rate ||
	    (given->per_user && given->per_user != KSEM_UNLIMITED) || (creating && sem->unowned)) {
		spares->options = kzalloc(sizeof(*spares->options), GFP_KERNEL_ACCOUNT);
		if (!spares->options)
			return -ENOMEM;
	}
	if (creating || given->base.set & KSEM_CONFIG_OWNER) {
		spares->quota = ksem_quota_new();
		if (!spares->quota)
			return -ENOMEM;
	}
	if (given->rate) {
		spares->rate = kzalloc(sizeof(*spares->rate), GFP_KERNEL_ACCOUNT);
		if (!spares->rate)
			return -ENOMEM;
	}
	if (given->base.set & KSEM_CONFIG_TERMS) {
		spares->time_limit = ksem_time_limit_new();
		if (!spares->time_limit)
			return -ENOMEM;
	}
	return 0;
}

/* Only once the change is known to be allowed, since every fork on the machine pays for it. */
static int ksem_spares_get_fork_probe(struct ksem_spares *spares)
{
	int err = ksem_fork_probe_get();

	spares->fork_probe = !err;
	return err;
}

static void ksem_settings_store_options(struct ksem_options *options, struct ksem_config *config,
					const struct ksem_ioc_config_v2 *values,
					struct ksem_spares *spares)
{
	struct ksem_policy *policy = &options->policy;
	u32 set = config->values.base.set;

	if (set & KSEM_CONFIG_SLOTS) {
		ksem_slots_replace(options, config->slots);
		config->slots = NULL;
	}
	if (set & (KSEM_CONFIG_SLOTS | KSEM_CONFIG_PER_SLOT) && policy->slots)
		ksem_slots_index(policy->slots, values->base.per_slot);
	if (set & KSEM_CONFIG_POLICY) {
		/* The semaphore takes the spare reference to the probe, or leaves its own. */
		if (policy->inherit != values->inherit)
			spares->fork_probe = policy->inherit;
		policy->inherit = values->inherit;
		policy->order = values->order;
		policy->per_user = values->per_user;
		ksem_policy_reconfigure(policy);
		if (options->sem->nr_waiters && ksem_policy_reorders(policy))
			ksem_options_use_policy(options->sem);
	}
	if (!values->rate != !options->rate)
		swap(options->rate, spares->rate);
	if (set & KSEM_CONFIG_TOKENS && options->rate)
		ksem_rate_set(options->rate, values->rate, values->rate_period_ns, values->burst,
			      ktime_get_ns());
	if (set & KSEM_CONFIG_TERMS)
		ksem_time_limit_set(options, &spares->time_limit, values->max_hold_ns,
				    values->grace_ns);
}

static int ksem_settings_charge(struct ksem_sem *sem, const struct ksem_config *config, kuid_t uid,
				struct ksem_spares *spares)
{
	unsigned int label_bytes = sem->charge.label_bytes;

	if (config->values.base.set & KSEM_CONFIG_SLOTS && sem->options)
		label_bytes = ksem_slots_bytes_after(sem->options, config->slots);
	else if (!spares->quota)
		return 0;
	return ksem_quota_charge(&sem->charge, uid, label_bytes, &spares->quota);
}

/* KSEM_AGAIN asks for ksem_spares_get_fork_probe() first. */
static int ksem_settings_apply(struct ksem_sem *sem, struct ksem_config *config,
			       struct ksem_spares *spares)
{
	u32 set = config->values.base.set;
	kuid_t uid = set & KSEM_CONFIG_OWNER ? config->uid : sem->uid;
	kgid_t gid = set & KSEM_CONFIG_GROUP ? config->gid : sem->gid;
	struct ksem_ioc_config_v2 values;
	bool inherited;
	int err;

	ksem_settings_read(&values, sem);
	inherited = values.inherit;
	err = ksem_settings_merge(&values, ksem_sem_slots(sem), config, sem->unowned) ?:
	      ksem_access_chown(sem, uid, gid);
	if (err)
		return err;
	if (values.inherit && !(IS_ENABLED(CONFIG_KSEM_INHERIT) && KSEM_CAN_INHERIT))
		return -EOPNOTSUPP;
	if (values.inherit && !inherited && !spares->fork_probe)
		return capable(CAP_SYS_NICE) ? KSEM_AGAIN : -EPERM;
	if (spares->options)
		ksem_options_attach(sem, &spares->options);
	if (config->slots)
		err = ksem_slots_check_change(sem, config->slots);
	err = err ?: ksem_settings_charge(sem, config, uid, spares);
	if (err)
		return err;

	if (sem->options)
		ksem_settings_store_options(sem->options, config, &values, spares);
	ksem_options_changed(sem);
	sem->limit = values.base.limit;
	if (set & KSEM_CONFIG_OWNER)
		sem->system = ksem_access_is_admin() || (sem->system && uid_eq(uid, sem->uid));
	sem->uid = uid;
	sem->gid = gid;
	if (set & KSEM_CONFIG_MODE)
		sem->mode = values.base.mode;
	if (set & KSEM_CONFIG_MAX_WAITERS)
		sem->max_waiters = values.base.max_waiters;
	if (set & KSEM_CONFIG_PERMANENT)
		sem->temporary = false;
	return 0;
}

/* @config has passed ksem_settings_check_new(). */
int ksem_settings_create(struct ksem_sem *sem, struct ksem_config *config)
{
	struct ksem_spares spares;
	int err;

	err = ksem_spares_get(&spares, sem, config, true) ?:
	      ksem_settings_apply(sem, config, &spares);
	if (err == KSEM_AGAIN)
		err = ksem_spares_get_fork_probe(&spares) ?: ksem_settings_apply(sem, config, &spares);
	ksem_spares_free(&spares);
	if (err)
		return err;
	sem->rank = config->values.rank;
	if (config->values.base.set & KSEM_CONFIG_INITIAL)
		sem->held = sem->limit - config->values.base.initial;
	ksem_count_set(&sem->count, ksem_sem_free(sem));
	return 0;
}

static int ksem_settings_change_locked(struct ksem_sem *sem, struct ksem_config *config,
				       struct ksem_spares *spares)
{
	int err = 0;

	/* The rights are checked again, as they may change while the lock is dropped. */
	if (config->slots)
		err = ksem_access_change(sem) ?: ksem_uses_prepare_waiters(sem, config->slots);
	err = err ?: ksem_access_change(sem);
	if (err)
		return err;
	if (sem->removed)
		return -EIDRM;
	if (config->values.base.set & KSEM_CONFIG_RANK && config->values.rank != sem->rank)
		return -EINVAL;
	ksem_cache_recall_all(sem);
	err = ksem_settings_apply(sem, config, spares);
	if (err)
		return err;
	ksem_event_call(sem, KSEM_EVENT_SET, sem->limit);
	ksem_queue_refuse_all(sem);
	return 0;
}

/* Takes the lock. */
int ksem_settings_change(struct ksem_sem *sem, struct ksem_config *config)
{
	struct ksem_spares spares;
	int err;

	if (config->values.base.set & KSEM_CONFIG_INITIAL)
		return -EINVAL;
	err = ksem_spares_get(&spares, sem, config, false);
	while (!err) {
		ksem_lock(sem);
		err = ksem_settings_change_locked(sem, config, &spares);
		ksem_unlock(sem);
		if (err != KSEM_AGAIN)
			break;
		err = ksem_spares_get_fork_probe(&spares);
	}
	ksem_spares_free(&spares);
	return err;
}
