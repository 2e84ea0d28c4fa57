// SPDX-License-Identifier: GPL-2.0-only
/* The ioctls that look at semaphores. */
#include <linux/cred.h>
#include <linux/jiffies.h>
#include <linux/sched/signal.h>
#include <linux/uaccess.h>

#include "dev/device.h"
#include "dev/records.h"

long ksem_ioctl_features(void __user *argp)
{
	struct ksem_ioc_features features = {
		.features = KSEM_FEATURE_SLOTS | KSEM_FEATURE_POLL | KSEM_FEATURE_UNOWNED |
			    KSEM_FEATURE_PIDFD | KSEM_FEATURE_GATES,
		.limit_max = KSEM_LIMIT_MAX,
		.slots_max = KSEM_SLOTS_MAX,
		.user_semaphores = READ_ONCE(ksem_user_semaphores),
		.user_label_bytes = READ_ONCE(ksem_user_label_bytes),
	};

	return copy_to_user(argp, &features, sizeof(features)) ? -EFAULT : 0;
}

static struct ksem_ioc_stat ksem_query_stat(const struct ksem_sem *sem)
{
	lockdep_assert_held(&sem->lock);
	return (struct ksem_ioc_stat){
		.id = sem->id,
		.kind = (sem->temporary ? KSEM_KIND_TEMPORARY : 0) |
			(sem->unowned ? KSEM_KIND_UNOWNED : 0) |
			(sem->gates ? KSEM_KIND_GATED : 0) |
			(sem->removed ? KSEM_KIND_REMOVED : 0),
		.mode = sem->mode,
		.owner = from_kuid_munged(current_user_ns(), sem->uid),
		.group = from_kgid_munged(current_user_ns(), sem->gid),
	};
}

long ksem_ioctl_stat(struct ksem_sem *sem, void __user *argp)
{
	struct ksem_ioc_stat stat;

	if (ksem_lock_killable(sem))
		return -EINTR;
	stat = ksem_query_stat(sem);
	ksem_unlock(sem);
	return copy_to_user(argp, &stat, sizeof(stat)) ? -EFAULT : 0;
}

static void ksem_write_info(struct ksem_records *report, void *subject)
{
	const struct ksem_sem *sem = subject;
	struct ksem_rec_info info = {
		.per_slot = sem->per_slot,
		.limit = sem->limit,
		.held = sem->held,
		.waiters = sem->nr_waiters,
		.max_waiters = sem->max_waiters,
		.nr_slots = sem->slots ? sem->slots->nr : 0,
		.stat = ksem_query_stat(sem),
		.grants = sem->stats.grants,
		.timeouts = sem->stats.timeouts,
		.refusals = sem->stats.refusals,
		.wait_total_ns = sem->stats.wait_total_ns,
		.wait_max_ns = sem->stats.wait_max_ns,
	};
	const struct list_head *node;
	u32 i;

	list_for_each(node, &sem->holds)
		info.holders++;
	ksem_record_begin(report, sizeof(info));
	info.name = ksem_record_text(report, sem->name);
	info.slots = ksem_record_text(report, sem->slots ? sem->slots->slot[0]->label : "");
	for (i = 1; i < info.nr_slots; i++)
		ksem_record_join(report, sem->slots->slot[i]->label);
	ksem_record_end(report, &info, sizeof(info));
}

static void ksem_write_hold(struct ksem_records *report, const struct ksem_hold *hold, u32 flags)
{
	const struct ksem_uses *uses = &hold->uses;
	const struct ksem_holder *owner = hold->owner;
	struct ksem_rec_who who = {
		.flags = flags | hold->flags | (owner->driver ? KSEM_WHO_DRIVER : 0),
		.id = hold->id,
		.age_ns = jiffies64_to_nsecs(get_jiffies_64() - hold->since),
		.permits = hold->permits,
		.pid = owner->dead ? 0 : pid_vnr(owner->pid),
		.uid = from_kuid_munged(current_user_ns(), owner->uid),
	};
	u32 i;

	ksem_record_begin(report, sizeof(who));
	who.command = ksem_record_text(report, owner->driver ?: owner->comm);
	who.note = ksem_record_text(report, hold->note ?: "");
	who.slots = ksem_record_text(report, uses->nr ? uses->use[0].slot->label : "");
	for (i = 1; i < uses->nr; i++)
		ksem_record_join(report, uses->use[i].slot->label);
	ksem_record_end(report, &who, sizeof(who));
	cond_resched();
}

static void ksem_write_who(struct ksem_records *report, void *subject)
{
	struct ksem_sem *sem = subject;
	struct ksem_hold *hold;

	/* Once, before measuring: no name may change until the last record is written. */
	if (!report->batch)
		ksem_holder_refresh_all(sem);
	list_for_each_entry(hold, &sem->holds, node)
		ksem_write_hold(report, hold, 0);
	list_for_each_entry(hold, &sem->line, node)
		ksem_write_hold(report, hold, KSEM_WHO_WAITING);
}

static long ksem_query_one(struct ksem_sem *sem, void __user *argp, ksem_records_fn *write)
{
	struct ksem_records report;
	int err = ksem_records_begin(&report, argp, GFP_KERNEL_ACCOUNT) ?: ksem_lock_killable(sem);

	if (err)
		return err;
	ksem_records_batch(&report, write, sem);
	ksem_unlock(sem);
	ksem_records_flush(&report);
	return ksem_records_end(&report);
}

long ksem_ioctl_info(struct ksem_sem *sem, void __user *argp)
{
	return ksem_query_one(sem, argp, ksem_write_info);
}

long ksem_ioctl_who(struct ksem_sem *sem, void __user *argp)
{
	return ksem_query_one(sem, argp, ksem_write_who);
}

static void ksem_list_one(struct ksem_records *report, struct ksem_sem *sem)
{
	/* Ask before locking too: the users of a private semaphore must delay nobody else. */
	if (!(data_race(ksem_access_rights(sem)) & KSEM_OPEN_LOOK))
		return;
	report->err = ksem_lock_killable(sem);
	if (report->err)
		return;
	if (!sem->removed && ksem_access_rights(sem) & KSEM_OPEN_LOOK)
		ksem_records_batch(report, ksem_write_info, sem);
	ksem_unlock(sem);
	ksem_records_flush(report);
}

long ksem_ioctl_list(void __user *argp)
{
	struct ksem_records report;
	int err = ksem_records_begin(&report, argp, GFP_KERNEL_ACCOUNT);
	unsigned long index = 0;
	struct ksem_sem *sem;

	if (err)
		return err;
	while (!report.err && (sem = ksem_registry_next(&index))) {
		ksem_list_one(&report, sem);
		ksem_sem_put(sem);
		if (fatal_signal_pending(current))
			return -EINTR;
		cond_resched();
	}
	return ksem_records_end(&report);
}
