// SPDX-License-Identifier: GPL-2.0-only
/* The ioctls that describe the module and its semaphores. */
#include <linux/cred.h>

#include "core/access.h"
#include "core/cache.h"
#include "core/lock.h"
#include "core/names.h"
#include "core/sem.h"
#include "core/time_limit.h"
#include "dev/query.h"
#include "dev/records.h"

long ksem_ioctl_features(const struct ksem_call *call)
{
	struct ksem_ioc_features features = {
		.features = KSEM_FEATURE_SLOTS | KSEM_FEATURE_POLL | KSEM_FEATURE_UNOWNED |
			    KSEM_FEATURE_PIDFD | KSEM_FEATURE_GATES | KSEM_FEATURE_V2 |
			    KSEM_FEATURE_KEPT_PLACE | KSEM_FEATURE_ORDER | KSEM_FEATURE_WANTS |
			    KSEM_FEATURE_KEEP | KSEM_FEATURE_MAX_HOLD | KSEM_FEATURE_RATE |
			    KSEM_FEATURE_WATCH | KSEM_FEATURE_IN_PLACE | KSEM_FEATURE_GATE_OPTIONS |
			    KSEM_FEATURE_ADOPT |
			    (KSEM_CAN_INHERIT ? KSEM_FEATURE_INHERIT : 0) |
			    (KSEM_CAN_CACHE ? KSEM_FEATURE_CACHE : 0),
		.limit_max = KSEM_LIMIT_MAX,
		.slots_max = KSEM_SLOTS_MAX,
		.user_semaphores = READ_ONCE(ksem_user_semaphores),
		.user_label_bytes = READ_ONCE(ksem_user_label_bytes),
	};
	struct ksem_ioc_features_v2 answer = { features, from_kuid(&init_user_ns, current_fsuid()) };

	return ksem_args_write(call, &answer, sizeof(answer));
}

static struct ksem_ioc_stat ksem_query_stat(const struct ksem_sem *sem)
{
	lockdep_assert_held(&sem->lock);
	return (struct ksem_ioc_stat){
		.id = sem->id,
		.kind = (sem->temporary ? KSEM_KIND_TEMPORARY : 0) |
			(sem->unowned ? KSEM_KIND_UNOWNED : 0) |
			(sem->claims ? KSEM_KIND_GATED : 0) |
			(sem->system ? KSEM_KIND_SYSTEM : 0) |
			(sem->removed ? KSEM_KIND_REMOVED : 0) |
			(sem->queue && sem->queue->time_limit ? KSEM_KIND_MAX_HOLD : 0),
		.mode = sem->mode,
		.owner = from_kuid_munged(current_user_ns(), sem->uid),
		.group = from_kgid_munged(current_user_ns(), sem->gid),
	};
}

long ksem_ioctl_stat(const struct ksem_call *call)
{
	struct ksem_ioc_stat_v2 stat = { .rank = call->sem->rank };

	ksem_lock_keep_caches(call->sem);
	stat.base = ksem_query_stat(call->sem);
	ksem_unlock(call->sem);
	return ksem_args_write(call, &stat, sizeof(stat));
}

static void ksem_query_options(struct ksem_rec_info_v2 *info, const struct ksem_queue *queue)
{
	info->base.wait_total_ns = queue->wait_total_ns;
	info->base.wait_max_ns = queue->wait_max_ns;
	info->order = queue->policy.order;
	info->per_user = queue->policy.per_user;
	info->inherit = queue->policy.inherit;
	info->expiries = queue->nr_expiries;
	memcpy(info->waits, queue->waits, sizeof(info->waits));
	if (queue->rate) {
		info->rate = queue->rate->permits;
		info->rate_period_ns = queue->rate->period_ns;
		info->burst = queue->rate->burst;
	}
	if (queue->time_limit) {
		info->max_hold_ns = queue->time_limit->max_hold_ns;
		info->grace_ns = queue->time_limit->grace_ns;
	}
}

static void ksem_query_write(struct ksem_records *records, const struct ksem_sem *sem)
{
	const struct ksem_slots *slots = ksem_sem_slots(sem);
	struct ksem_rec_info_v2 info = {
		.base = {
			.per_slot = slots ? slots->per_slot : 0,
			.limit = sem->limit,
			.held = sem->held,
			.waiters = sem->nr_waiters,
			.max_waiters = sem->max_waiters,
			.nr_slots = slots ? slots->nr : 0,
			.stat = ksem_query_stat(sem),
			.grants = sem->grants,
			.timeouts = sem->timeouts,
			.refusals = sem->refusals,
		},
		.free = ksem_sem_free(sem),
		.per_user = KSEM_UNLIMITED,
		.rank = sem->rank,
	};
	const struct list_head *node;
	u32 i;

	if (sem->queue)
		ksem_query_options(&info, sem->queue);
	list_for_each(node, &sem->holds)
		info.base.holders++;
	ksem_record_begin(records, sizeof(info));
	info.base.name = ksem_record_text(records, sem->name);
	info.base.slots = ksem_record_text(records, slots ? slots->slot[0]->label : "");
	for (i = 1; i < info.base.nr_slots; i++)
		ksem_record_join(records, slots->slot[i]->label);
	ksem_record_end(records, &info, sizeof(info));
}

long ksem_ioctl_info(const struct ksem_call *call)
{
	struct ksem_records records;
	int err;

	/* Whoever may acquire needs to know on what terms. */
	if (!(call->rights & (KSEM_OPEN_LOOK | KSEM_OPEN_USE)))
		return -EACCES;
	err = ksem_records_begin(&records, call, NULL);
	if (err)
		return err;
	do {
		ksem_lock(call->sem);
		ksem_query_write(&records, call->sem);
		ksem_unlock(call->sem);
	} while (!ksem_records_flush(&records));
	return ksem_records_end(&records);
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
