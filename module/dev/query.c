// SPDX-License-Identifier: GPL-2.0-only
/* The ioctls that describe the module and its semaphores. */
#include "dev/dev.h"
#include "options/settings.h"

static u64 ksem_query_features(void)
{
	u64 features = KSEM_FEATURE_SLOTS | KSEM_FEATURE_POLL | KSEM_FEATURE_UNOWNED |
		       KSEM_FEATURE_PIDFD | KSEM_FEATURE_V2 | KSEM_FEATURE_KEPT_PLACE |
		       KSEM_FEATURE_ORDER | KSEM_FEATURE_WANTS | KSEM_FEATURE_KEEP |
		       KSEM_FEATURE_MAX_HOLD | KSEM_FEATURE_RATE | KSEM_FEATURE_ADOPT;

	if (IS_ENABLED(CONFIG_KSEM_GATES))
		features |= KSEM_FEATURE_GATES | KSEM_FEATURE_IN_PLACE | KSEM_FEATURE_GATE_OPTIONS;
	if (IS_ENABLED(CONFIG_KSEM_INHERIT) && KSEM_CAN_INHERIT)
		features |= KSEM_FEATURE_INHERIT;
	if (IS_ENABLED(CONFIG_KSEM_CACHE))
		features |= KSEM_FEATURE_CACHE;
	if (IS_ENABLED(CONFIG_KSEM_WATCH))
		features |= KSEM_FEATURE_WATCH;
	if (IS_ENABLED(CONFIG_KSEM_JOBSERVER))
		features |= KSEM_FEATURE_JOBSERVER;
	return features;
}

long ksem_ioctl_features(const struct ksem_call *call)
{
	struct ksem_ioc_features_v2 answer = {
		.base = {
			.features = ksem_query_features(),
			.limit_max = KSEM_LIMIT_MAX,
			.slots_max = KSEM_SLOTS_MAX,
			.user_semaphores = READ_ONCE(ksem_user_semaphores),
			.user_label_bytes = READ_ONCE(ksem_user_label_bytes),
		},
		.uid = from_kuid(&init_user_ns, current_fsuid()),
	};

	return ksem_args_write(call, &answer, sizeof(answer));
}

static struct ksem_ioc_stat ksem_query_stat(const struct ksem_sem *sem)
{
	lockdep_assert_held(&sem->lock);
	return (struct ksem_ioc_stat){
		.id = sem->id,
		.kind = (sem->temporary ? KSEM_KIND_TEMPORARY : 0) |
			(sem->unowned ? KSEM_KIND_UNOWNED : 0) |
			(sem->nr_gates ? KSEM_KIND_GATED : 0) |
			(sem->system ? KSEM_KIND_SYSTEM : 0) |
			(ksem_sem_slots(sem) && ksem_sem_slots(sem)->sized ? KSEM_KIND_SIZED : 0) |
			(sem->options && sem->options->policy.drain ? KSEM_KIND_DRAINED : 0) |
			(sem->removed ? KSEM_KIND_REMOVED : 0) |
			(sem->options && sem->options->time_limit ? KSEM_KIND_MAX_HOLD : 0),
		.mode = sem->mode,
		.owner = from_kuid_munged(current_user_ns(), sem->uid),
		.group = from_kgid_munged(current_user_ns(), sem->gid),
	};
}

long ksem_ioctl_stat(const struct ksem_call *call)
{
	struct ksem_ioc_stat_v2 stat = { .rank = call->sem->rank };

	ksem_lock(call->sem);
	stat.base = ksem_query_stat(call->sem);
	ksem_unlock(call->sem);
	return ksem_args_write(call, &stat, sizeof(stat));
}

/* The free permits that are in service. */
static u32 ksem_query_free(const struct ksem_sem *sem)
{
	const struct ksem_slots *slots = ksem_sem_slots(sem);

	if (sem->options && sem->options->policy.drain)
		return 0;
	return slots ? min(ksem_sem_free(sem), slots->room) : ksem_sem_free(sem);
}

static struct ksem_rec_info_v2 ksem_query_numbers(const struct ksem_sem *sem)
{
	const struct ksem_slots *slots = ksem_sem_slots(sem);
	struct ksem_ioc_config_v2 settings;

	ksem_settings_read(&settings, sem);
	return (struct ksem_rec_info_v2){
		.base = {
			.per_slot = settings.base.per_slot,
			.limit = sem->limit,
			.held = sem->held,
			.waiters = sem->nr_waiters,
			.max_waiters = sem->max_waiters,
			.nr_slots = slots ? slots->nr : 0,
			.stat = ksem_query_stat(sem),
			.grants = sem->stats.grants,
			.timeouts = sem->stats.timeouts,
			.refusals = sem->stats.refusals,
			.wait_total_ns = sem->stats.wait_total_ns,
			.wait_max_ns = sem->stats.wait_max_ns,
		},
		.free = ksem_query_free(sem),
		.order = settings.order,
		.per_user = settings.per_user,
		.rank = sem->rank,
		.max_hold_ns = settings.max_hold_ns,
		.grace_ns = settings.grace_ns,
		.rate_period_ns = settings.rate_period_ns,
		.rate = settings.rate,
		.burst = settings.burst,
		.inherit = settings.inherit,
		.rotate = slots && slots->rotate,
		.expiries = sem->options ? sem->options->nr_expiries : 0,
	};
}

/* Add the sizes of @slots, which may be NULL, to the record. Returns where. */
static u32 ksem_query_write_sizes(struct ksem_records *records, const struct ksem_slots *slots)
{
	char number[sizeof("18446744073709551615")];
	u32 i, offset;

	if (!slots || !slots->sized)
		return ksem_record_text(records, "");
	sprintf(number, "%llu", slots->slot[0]->size);
	offset = ksem_record_text(records, number);
	for (i = 1; i < slots->nr; i++) {
		sprintf(number, "%llu", slots->slot[i]->size);
		ksem_record_join(records, number);
	}
	return offset;
}

static void ksem_query_write(struct ksem_records *records, struct ksem_sem *sem)
{
	const struct ksem_slots *slots = ksem_sem_slots(sem);
	const struct list_head *node;
	struct ksem_rec_info_v2 info;
	u32 i;

	ksem_cache_recall_all(sem);
	info = ksem_query_numbers(sem);
	memcpy(info.waits, sem->stats.short_waits, sizeof(sem->stats.short_waits));
	for (i = 0; i < ARRAY_SIZE(sem->stats.long_waits); i++)
		info.waits[KSEM_SHORT_WAITS + i] = sem->stats.long_waits[i];
	list_for_each(node, &sem->holds)
		info.base.holders++;
	ksem_record_begin(records, sizeof(info));
	info.base.name = ksem_record_text(records, sem->name);
	info.base.slots = ksem_record_text(records, slots ? slots->slot[0]->label : "");
	for (i = 1; i < info.base.nr_slots; i++)
		ksem_record_join(records, slots->slot[i]->label);
	info.data = ksem_record_text(records, (sem->options ? sem->options->data : NULL) ?: "");
	info.sizes = ksem_query_write_sizes(records, slots);
	ksem_record_end(records, &info, sizeof(info));
}

static void ksem_query_write_slot(struct ksem_records *records, struct ksem_rec_slot *record,
				  const char *label, const struct ksem_drain *drain)
{
	if (drain) {
		record->flags = KSEM_SLOT_DRAINED;
		record->uid = from_kuid_munged(current_user_ns(), drain->uid);
		record->since_ns = drain->time_ns;
	}
	ksem_record_begin(records, sizeof(*record));
	record->label = ksem_record_text(records, label);
	record->note = ksem_record_text(records, drain ? drain->note : "");
	ksem_record_end(records, record, sizeof(*record));
}

static void ksem_query_write_slots(struct ksem_records *records, struct ksem_sem *sem)
{
	const struct ksem_slots *slots = ksem_sem_slots(sem);
	struct ksem_rec_slot record = {};
	u32 i;

	ksem_query_write_slot(records, &record, "", sem->options ? sem->options->policy.drain : NULL);
	for (i = 0; slots && i < slots->nr; i++) {
		const struct ksem_slot *slot = slots->slot[i];

		record = (struct ksem_rec_slot){
			.permits = slot->used,
			.capacity = slot->size,
			.used = slots->sized ? ksem_slot_taken(slot) : 0,
		};
		ksem_query_write_slot(records, &record, slot->label, slot->drain);
	}
}

/* Whoever may acquire needs to know on what terms, so these take either permission. */
static long ksem_query_terms(const struct ksem_call *call,
			     void (*write)(struct ksem_records *records, struct ksem_sem *sem))
{
	struct ksem_records records;
	int err;

	if (!(call->rights & (KSEM_OPEN_LOOK | KSEM_OPEN_USE)))
		return -EACCES;
	err = ksem_records_begin(&records, call, NULL);
	if (err)
		return err;
	do {
		ksem_lock(call->sem);
		write(&records, call->sem);
		ksem_unlock(call->sem);
	} while (!ksem_records_flush(&records));
	return ksem_records_end(&records);
}

long ksem_ioctl_info(const struct ksem_call *call)
{
	return ksem_query_terms(call, ksem_query_write);
}

long ksem_ioctl_slots(const struct ksem_call *call)
{
	return ksem_query_terms(call, ksem_query_write_slots);
}

static void ksem_query_list_one(struct ksem_records *records, struct ksem_sem *sem)
{
	/* Ask before locking too: the users of a private semaphore must delay nobody else. */
	if (!(data_race(ksem_access_rights(sem)) & KSEM_OPEN_LOOK))
		return;
	do {
		ksem_lock(sem);
		if (!sem->removed && ksem_access_rights(sem) & KSEM_OPEN_LOOK)
			ksem_query_write(records, sem);
		ksem_unlock(sem);
	} while (!ksem_records_flush(records));
}

long ksem_ioctl_list(const struct ksem_call *call)
{
	struct ksem_records records;
	int err = ksem_records_begin(&records, call, NULL);
	unsigned long index = 0;
	struct ksem_sem *sem;

	if (err)
		return err;
	while (!records.err && (sem = ksem_names_next(&index))) {
		ksem_query_list_one(&records, sem);
		ksem_sem_put(sem);
		cond_resched();
	}
	return ksem_records_end(&records);
}
