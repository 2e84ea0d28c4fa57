// SPDX-License-Identifier: GPL-2.0-only
/* KSEM_IOC_WHO: a semaphore's holds and waiters. */
#include <linux/jiffies.h>

#include "dev/dev.h"
#include "options/job.h"
#include "options/time_limit.h"

/* The answer has at most this many bytes for each reference that a semaphore may have. */
#define KSEM_WHO_BYTES	512

/* By a signal or by a tracer. @pid may be NULL. */
static bool ksem_process_stopped(struct pid *pid)
{
	struct task_struct *leader;
	bool stopped;

	rcu_read_lock();
	leader = pid_task(pid, PIDTYPE_TGID);
	stopped = leader && task_is_stopped_or_traced(leader);
	rcu_read_unlock();
	return stopped;
}

/* Add the amounts of @uses to the record if @amounts, or else their permits. Returns where. */
static u32 ksem_who_write_numbers(struct ksem_records *records, const struct ksem_uses *uses,
				  bool amounts)
{
	u32 i, offset = uses->nr ? 0 : ksem_record_text(records, "");
	char number[sizeof("18446744073709551615")];

	for (i = 0; i < uses->nr; i++) {
		sprintf(number, "%llu", amounts ? uses->use[i].amount : uses->use[i].permits);
		if (i)
			ksem_record_join(records, number);
		else
			offset = ksem_record_text(records, number);
	}
	return offset;
}

static void ksem_who_write_uses(struct ksem_records *records, struct ksem_rec_who_v2 *who,
				const struct ksem_uses *uses)
{
	u32 i;

	who->base.slots = ksem_record_text(records, uses->nr ? uses->use[0].slot->label : "");
	for (i = 1; i < uses->nr; i++)
		ksem_record_join(records, uses->use[i].slot->label);
	who->slot_permits = ksem_who_write_numbers(records, uses, false);
	who->slot_needs = ksem_who_write_numbers(records, uses, true);
}

/* @waiter is NULL for a hold that has been granted. */
static void ksem_who_write_wants(struct ksem_records *records, struct ksem_rec_who_v2 *who,
				 const struct ksem_waiter *waiter)
{
	static const struct ksem_group nothing;
	const struct ksem_group *group = waiter && waiter->group ? waiter->group : &nothing;
	u32 i;

	if (waiter) {
		who->base.flags |= KSEM_WHO_WAITING |
				   (group->distinct && !group->need ? KSEM_WHO_DISTINCT : 0);
		who->priority = waiter->priority;
		who->need = group->need;
	}
	who->wants = ksem_record_text(records, group->nr ? group->want[0].label : "");
	for (i = 1; i < group->nr; i++)
		ksem_record_join(records, group->want[i].label);
	who->with = ksem_record_text(records, group->with.label ?: "");
}

static void ksem_who_write(struct ksem_records *records, const struct ksem_hold *hold,
			   const struct ksem_waiter *waiter)
{
	struct ksem_holder *holder = hold->holder;
	pid_t supervisor = pid_vnr(ksem_job_supervisor(hold));
	struct ksem_rec_who_v2 who = {
		.base = {
			.flags = hold->flags | (holder->driver ? KSEM_WHO_DRIVER : 0) |
				 (hold->opt.time_limit ? KSEM_WHO_MAX_HOLD : 0) |
				 (ksem_job_is_for_user(hold) ? KSEM_WHO_FOR_USER : 0) |
				 (ksem_process_stopped(holder->pid) ? KSEM_WHO_STOPPED : 0),
			.id = hold->id,
			.age_ns = jiffies64_to_nsecs(get_jiffies_64() - hold->since),
			.permits = hold->permits,
			.pid = holder->dead ? supervisor : pid_vnr(holder->pid),
		},
		.expires_ns = ksem_time_limit_left(hold),
		.supervisor = supervisor,
	};

	/* Any number of waiters can share one long list of labels, and the lock is held. */
	if (records->batch_size / KSEM_WHO_BYTES > READ_ONCE(ksem_max_refs)) {
		records->err = -EOVERFLOW;
		return;
	}
	ksem_holder_refresh(holder);
	who.base.uid = from_kuid_munged(current_user_ns(), holder->uid);
	ksem_record_begin(records, sizeof(who));
	who.base.command = ksem_record_text(records, holder->driver ?: holder->comm);
	who.base.note = ksem_record_text(records, hold->note ?: "");
	ksem_who_write_uses(records, &who, &hold->opt.uses);
	ksem_who_write_wants(records, &who, waiter);
	ksem_record_end(records, &who, sizeof(who));
	cond_resched();
}

static bool ksem_who_shows(const struct ksem_hold *hold, u32 only)
{
	return !(only & KSEM_ONLY_OWN) || ksem_user_is(hold->holder->user, current_uid());
}

static void ksem_who_write_all(struct ksem_records *records, struct ksem_sem *sem, u32 only)
{
	struct ksem_request *request, *next;
	struct ksem_hold *hold;

	ksem_cache_recall_all(sem);
	list_for_each_entry(hold, &sem->holds, node)
		if (ksem_who_shows(hold, only))
			ksem_who_write(records, hold, NULL);
	if (!sem->nr_waiters || only & KSEM_ONLY_HOLDERS)
		return;
	ksem_options_sort_waiters(sem);
	ksem_for_each_waiting(request, next, sem)
		if (ksem_who_shows(&request->hold, only))
			ksem_who_write(records, &request->hold, &request->opt.waiter);
}

long ksem_ioctl_who(const struct ksem_call *call)
{
	struct ksem_records records;
	u32 only;
	int err = ksem_records_begin(&records, call, &only);

	if (err)
		return err;
	if (!(call->rights & (KSEM_OPEN_LOOK | (only & KSEM_ONLY_OWN ? KSEM_OPEN_USE : 0)))) {
		records.err = -EACCES;
		return ksem_records_end(&records);
	}
	do {
		ksem_lock(call->sem);
		ksem_who_write_all(&records, call->sem, only);
		ksem_unlock(call->sem);
	} while (!ksem_records_flush(&records));
	return ksem_records_end(&records);
}
