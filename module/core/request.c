// SPDX-License-Identifier: GPL-2.0-only
/* A request from its maker's side: waiting for the decision and collecting it. */
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "compat.h"
#include "core/queue.h"

void ksem_request_init(struct ksem_request *request, struct ksem_holder *owner,
		       struct ksem_sem *const *door)
{
	lockdep_assert_held(&owner->sem->lock);
	*request = (struct ksem_request){
		.hold.owner = owner,
		.hold.kind = KSEM_HOLD_REQUEST,
		.hold.flags = door ? KSEM_WHO_GATE : 0,
		.result = KSEM_FINISHED,
		.door = door,
	};
	hlist_add_head(&request->node, door ? &owner->opens : &owner->requests);
}

/* Sleep until @request is decided or the task is interrupted. Drops the lock meanwhile. */
static inline void ksem_request_sleep(struct ksem_request *request)
{
	struct ksem_sem *sem = request->hold.owner->sem;
	bool downed;

	ksem_unlock(sem);
	downed = !down_interruptible(&sem->count.sem);
	ksem_lock(sem);
	ksem_count_leave(&sem->count, &request->sleeper, downed);

	/*
	 * It was woken in another's stead. Going back to the semaphore would put
	 * it behind later waiters there, so that every wake-up after went astray.
	 */
	while (unlikely(request->result == KSEM_WAITING) && !signal_pending(current)) {
		ksem_unlock(sem);
		schedule_timeout_interruptible(MAX_SCHEDULE_TIMEOUT);
		ksem_lock(sem);
	}
}

struct ksem_alarm {
	struct hrtimer timer;
	struct ksem_sleeper *sleeper;
};

static enum hrtimer_restart ksem_alarm_ring(struct hrtimer *timer)
{
	ksem_sleeper_interrupt(container_of(timer, struct ksem_alarm, timer)->sleeper);
	return HRTIMER_NORESTART;
}

/* down_timeout() would do, but no signal can end it. */
static noinline void ksem_request_sleep_until(struct ksem_request *request, ktime_t deadline)
{
	struct ksem_alarm alarm = { .sleeper = &request->sleeper };

	hrtimer_setup_on_stack(&alarm.timer, ksem_alarm_ring, CLOCK_MONOTONIC, HRTIMER_MODE_ABS);
	hrtimer_start_range_ns(&alarm.timer, deadline, current->timer_slack_ns, HRTIMER_MODE_ABS);
	ksem_request_sleep(request);
	hrtimer_cancel(&alarm.timer);
	destroy_hrtimer_on_stack(&alarm.timer);
}

/* Submit @request and wait for its result. May drop the lock meanwhile. */
int ksem_request_run(struct ksem_request *request, u32 permits, ktime_t deadline)
{
	struct ksem_sem *sem = request->hold.owner->sem;
	int err = ksem_request_submit(request, permits, deadline);

	if (err != KSEM_WAITING)
		return err;

	if (ksem_count_join(&sem->count, &request->sleeper)) {
		/* The semaphore has been emptied, so the two books can be compared. */
		WARN_ON_ONCE(sem->count.spare != (int)sem->limit - (int)sem->held);
		if (deadline == KSEM_FOREVER)
			ksem_request_sleep(request);
		else
			ksem_request_sleep_until(request, deadline);
		ksem_sleeper_finish(&request->sleeper);
	}

	if (request->result == KSEM_WAITING && ktime_get() >= deadline) {
		sem->stats.timeouts++;
		ksem_request_end(request, -ETIMEDOUT, KSEM_REASON_CANCEL);
	} else if (request->result == KSEM_WAITING || fatal_signal_pending(current)) {
		/* A killed task could tell nobody of a grant, so it takes none. */
		ksem_request_end(request, -ERESTARTSYS, KSEM_REASON_CANCEL);
	}
	return request->result;
}

/* Hand a granted request's permits to its owner. Otherwise, return its result. */
int ksem_request_collect(struct ksem_request *request)
{
	struct ksem_holder *owner = request->hold.owner;
	int err = request->result;

	lockdep_assert_held(&owner->sem->lock);
	if (err)
		return err;
	if (owner->sem->unowned)
		ksem_hold_forget(&request->hold);
	else
		err = ksem_hold_merge(&owner->hold, &request->hold);
	if (err)
		return err;
	WRITE_ONCE(request->result, KSEM_FINISHED);
	ksem_queue_recall_opens(owner);
	return 0;
}

/* Give up whatever @request still has or awaits. May free its owner. */
void ksem_request_finish(struct ksem_request *request)
{
	struct ksem_hold *hold = &request->hold;
	struct ksem_holder *owner = hold->owner;

	if (request->result != KSEM_FINISHED) {
		ksem_request_end(request, KSEM_FINISHED, KSEM_REASON_CANCEL);
		WRITE_ONCE(request->result, KSEM_FINISHED);
	}
	if (hold->uses.room) {
		kvfree(owner->spare_uses.use);
		owner->spare_uses = hold->uses;
	}
	ksem_hold_clear(hold);
	hlist_del(&request->node);
	hold->owner = NULL;
	ksem_holder_tidy(owner);
}

/* A whole blocking request, for callers that want no labels. */
int ksem_holder_wait(struct ksem_holder *owner, u32 permits, ktime_t deadline)
{
	struct ksem_request request;
	int err;

	ksem_request_init(&request, owner, NULL);
	err = ksem_request_run(&request, permits, deadline) ?: ksem_request_collect(&request);
	ksem_request_finish(&request);
	return err;
}
