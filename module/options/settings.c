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
#define KSEM_CONFIG_POOL	(KSEM_CONFIG_SLOTS | KSEM_CONFIG_PER_SLOT | KSEM_CONFIG_SIZES | \
				 KSEM_CONFIG_ROTATE)
#define KSEM_CONFIG_POLICY	(KSEM_CONFIG_POOL | KSEM_CONFIG_ORDER | KSEM_CONFIG_PER_USER | \
				 KSEM_CONFIG_INHERIT)

#define KSEM_FIELD(flag, field, least, most) {					\
	KSEM_CONFIG_##flag, offsetof(struct ksem_ioc_config_v3, field),		\
	sizeof_field(struct ksem_ioc_config_v3, field), least, most		\
}

/* Each field of the settings, in order: the flag that names it, and its range. */
static const struct ksem_field {
	u32 flag;
	u8 offset, size;
	u8 least;
	u64 most;
} ksem_fields[] = {
	KSEM_FIELD(LIMIT,	base.base.limit,	0, KSEM_LIMIT_MAX),
	KSEM_FIELD(PER_SLOT,	base.base.per_slot,	0, KSEM_LIMIT_MAX),
	KSEM_FIELD(MAX_WAITERS,	base.base.max_waiters,	0, U32_MAX),
	KSEM_FIELD(MODE,	base.base.mode,		0, 0777),
	KSEM_FIELD(OWNER,	base.base.owner,	0, U32_MAX),
	KSEM_FIELD(GROUP,	base.base.group,	0, U32_MAX),
	KSEM_FIELD(INITIAL,	base.base.initial,	0, KSEM_LIMIT_MAX),
	KSEM_FIELD(SLOTS,	base.base.slots,	0, U64_MAX),
	KSEM_FIELD(SLOTS,	base.base.slots_len,	0, U32_MAX),
	KSEM_FIELD(ORDER,	base.order,		0, KSEM_ORDER_ANY),
	KSEM_FIELD(PER_USER,	base.per_user,		1, KSEM_UNLIMITED),
	KSEM_FIELD(RANK,	base.rank,		0, U32_MAX),
	KSEM_FIELD(INHERIT,	base.inherit,		0, 1),
	KSEM_FIELD(MAX_HOLD,	base.max_hold_ns,	0, KSEM_DURATION_MAX_NS),
	KSEM_FIELD(GRACE,	base.grace_ns,		0, KSEM_DURATION_MAX_NS),
	KSEM_FIELD(RATE,	base.rate_period_ns,	0, KSEM_DURATION_MAX_NS),
	KSEM_FIELD(RATE,	base.rate,		0, KSEM_LIMIT_MAX),
	KSEM_FIELD(BURST,	base.burst,		1, KSEM_LIMIT_MAX),
	KSEM_FIELD(SIZES,	sizes,			0, U64_MAX),
	KSEM_FIELD(DATA,	data,			0, U64_MAX),
	KSEM_FIELD(SIZES,	nr_sizes,		0, KSEM_SLOTS_MAX),
	KSEM_FIELD(DATA,	data_len,		0, KSEM_DATA_SIZE - 1),
	KSEM_FIELD(ROTATE,	rotate,			0, 1),
};

/* Each such loop is unrolled, and so costs what its tests would if written out. */
#define ksem_for_each_field(field) \
	for (field = ksem_fields; field < ksem_fields + ARRAY_SIZE(ksem_fields); field++)

static u64 ksem_field_get(const struct ksem_field *field, const struct ksem_ioc_config_v3 *given)
{
	const void *at = (const void *)given + field->offset;

	return field->size == sizeof(u64) ? *(const u64 *)at : *(const u32 *)at;
}

void ksem_config_free(struct ksem_config *config)
{
	ksem_slots_free(config->slots);
	if (config->sizes || config->data) {
		kvfree(config->sizes);
		kfree(config->data);
	}
}

/* The caller gave the first @size bytes of @given. Does it name just what it has filled in? */
int ksem_settings_check_form(const struct ksem_ioc_config_v3 *given, size_t size)
{
	u32 known = KSEM_CONFIG_PERMANENT, filled = 0, set = given->base.base.set;
	const struct ksem_field *field;

	if (size < sizeof(*given))
		size = size < sizeof(given->base) ? sizeof(given->base.base) : sizeof(given->base);
#pragma GCC unroll 32
	ksem_for_each_field(field) {
		known |= field->offset < size ? field->flag : 0;
		filled |= ksem_field_get(field, given) ? field->flag : 0;
	}
	return set & ~known || filled & ~set ? -EINVAL : 0;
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

/* Would the sizes do for @slots, which are @old or new ones? @old may be NULL. */
static bool ksem_settings_sizes_valid(const struct ksem_config *config, u32 per_slot,
				      const struct ksem_slots *slots, const struct ksem_slots *old)
{
	u32 i, nr = config->given.nr_sizes;

	if (config->given.base.base.set & KSEM_CONFIG_SIZES) {
		for (i = 0; i < nr; i++)
			if (!config->sizes[i] || config->sizes[i] > KSEM_SIZE_MAX)
				return false;
		return !nr || (per_slot <= 1 && (nr == 1 || nr == slots->nr));
	}
	if (!old || !old->sized)
		return true;
	for (i = 0; slots != old && i < slots->nr; i++)
		if (!ksem_slot_size_from(old, slots->slot[i]))
			return false;
	return per_slot <= 1;
}

/* Turn @values, of a semaphore whose slots are @old, into what @config would make of them. */
static int ksem_settings_merge(struct ksem_ioc_config_v2 *values, const struct ksem_slots *old,
			       const struct ksem_config *config, bool unowned)
{
	const struct ksem_ioc_config_v3 *given = &config->given;
	u32 set = given->base.base.set;
	const struct ksem_slots *slots = set & KSEM_CONFIG_SLOTS ? config->slots : old;
	const struct ksem_field *field;

	/* The defaults of settings that come with another. */
	if (!old)
		values->base.per_slot = 1;
	if (!values->max_hold_ns)
		values->grace_ns = KSEM_GRACE_DEFAULT_NS;
	if (set & KSEM_CONFIG_RATE)
		values->burst = given->base.rate;
#pragma GCC unroll 32
	ksem_for_each_field(field) {
		if (!(set & field->flag))
			continue;
		if (ksem_field_get(field, given) < field->least ||
		    ksem_field_get(field, given) > field->most)
			return -EINVAL;
		if (field->offset < sizeof(*values))
			memcpy((void *)values + field->offset, (void *)given + field->offset,
			       field->size);
	}

	if (slots) {
		if (set & KSEM_CONFIG_LIMIT || values->base.per_slot > KSEM_LIMIT_MAX / slots->nr ||
		    !ksem_settings_sizes_valid(config, values->base.per_slot, slots, old))
			return -EINVAL;
		values->base.limit = slots->nr * values->base.per_slot;
	} else if (set & KSEM_CONFIG_PER_SLOT || given->nr_sizes || given->rotate ||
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
	u32 set = config->given.base.base.set;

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
	const struct ksem_ioc_config_v2 *given = &config->given.base;

	*spares = (struct ksem_spares){};
	if (config->slots || given->order || given->inherit || given->max_hold_ns || given->rate ||
	    (given->per_user && given->per_user != KSEM_UNLIMITED) || config->data ||
	    (creating && sem->unowned)) {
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

static void ksem_settings_store_slots(struct ksem_options *options, struct ksem_config *config,
				      u32 per_slot)
{
	u32 i, set = config->given.base.base.set, nr = config->given.nr_sizes;
	const struct ksem_slots *old = options->policy.slots;
	struct ksem_slots *slots = set & KSEM_CONFIG_SLOTS ? config->slots : options->policy.slots;

	if (slots) {
		slots->per_slot = per_slot;
		slots->sized = set & KSEM_CONFIG_SIZES ? nr : old && old->sized;
		slots->rotate = set & KSEM_CONFIG_ROTATE ? config->given.rotate : old && old->rotate;
	}
	for (i = 0; slots && i < slots->nr; i++) {
		if (set & KSEM_CONFIG_SIZES)
			slots->slot[i]->size = nr ? config->sizes[nr == 1 ? 0 : i] : 0;
		else if (slots->sized)
			slots->slot[i]->size = ksem_slot_size_from(old, slots->slot[i]);
	}
	if (set & KSEM_CONFIG_SLOTS) {
		ksem_slots_replace(options, slots);
		config->slots = NULL;
	}
	if (slots)
		ksem_slots_index(slots);
}

static void ksem_settings_store_options(struct ksem_options *options, struct ksem_config *config,
					const struct ksem_ioc_config_v2 *values,
					struct ksem_spares *spares)
{
	struct ksem_policy *policy = &options->policy;
	u32 set = config->given.base.base.set;

	if (set & KSEM_CONFIG_POOL)
		ksem_settings_store_slots(options, config, values->base.per_slot);
	if (set & KSEM_CONFIG_DATA)
		swap(options->data, config->data);
	if (set & KSEM_CONFIG_POLICY) {
		/* The semaphore takes the spare reference to the probe, or leaves its own. */
		if (policy->inherit != values->inherit)
			spares->fork_probe = policy->inherit;
		policy->inherit = values->inherit;
		policy->order = values->order;
		policy->per_user = values->per_user;
		ksem_options_reconfigure(options->sem);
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

	if (config->given.base.base.set & KSEM_CONFIG_SLOTS && sem->options)
		label_bytes = ksem_slots_bytes_after(sem->options, config->slots);
	else if (!spares->quota)
		return 0;
	return ksem_quota_charge(&sem->charge, uid, label_bytes, &spares->quota);
}

/* KSEM_AGAIN asks for ksem_spares_get_fork_probe() first. */
static int ksem_settings_apply(struct ksem_sem *sem, struct ksem_config *config,
			       struct ksem_spares *spares)
{
	u32 set = config->given.base.base.set;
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
	sem->rank = config->given.base.rank;
	if (config->given.base.base.set & KSEM_CONFIG_INITIAL)
		sem->held = sem->limit - config->given.base.base.initial;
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
	if (config->given.base.base.set & KSEM_CONFIG_RANK && config->given.base.rank != sem->rank)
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

	if (config->given.base.base.set & KSEM_CONFIG_INITIAL)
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
