// SPDX-License-Identifier: GPL-2.0-only
/* The sleep of a blocking request, and its deadline. */
#include <linux/sched/signal.h>

#include "core/lock.h"
#include "core/sleep.h"

/* Was the task woken only to take the lock? Then undo that, so that it can sleep again. */
static bool ksem_sleep_goes_on(struct ksem_request *request, ktime_t deadline)
{
	struct ksem_sem *sem = request->hold.holder->sem;
	bool signalled;

	/* Without the lock, fresh news or the alarm could pass for a signal. */
	raw_spin_lock_irq(&sem->wake_lock);
	ksem_sleeper_clear(&request->sleeper);
	signalled = signal_pending(current);
	raw_spin_unlock_irq(&sem->wake_lock);
	return !signalled && ktime_get() < deadline;
}

static void ksem_sleep_on_count(struct ksem_request *request, ktime_t deadline)
{
	struct ksem_sem *sem = request->hold.holder->sem;
	bool downed;

	do {
		ksem_count_join(&sem->count, &request->sleeper);
		ksem_unlock(sem);
		downed = ksem_count_sleep(&sem->count);
		mutex_lock(&sem->lock);
		ksem_count_leave(&sem->count, &request->sleeper, downed);
		ksem_catch_up(sem);
	} while (request->result == KSEM_WAITING && ksem_sleep_goes_on(request, deadline));
}

struct ksem_alarm {
	struct hrtimer timer;
	struct ksem_request *request;
};

static enum hrtimer_restart ksem_alarm_ring(struct hrtimer *timer)
{
	struct ksem_request *request = container_of(timer, struct ksem_alarm, timer)->request;
	struct ksem_sem *sem = request->hold.holder->sem;
	unsigned long flags;

	raw_spin_lock_irqsave(&sem->wake_lock, flags);
	ksem_sleeper_interrupt(&request->sleeper);
	raw_spin_unlock_irqrestore(&sem->wake_lock, flags);
	return HRTIMER_NORESTART;
}

/* down_timeout() would do, but no signal can end it. */
static void ksem_sleep_with_alarm(struct ksem_request *request, ktime_t deadline)
{
	struct ksem_alarm alarm = { .request = request };

	hrtimer_setup_on_stack(&alarm.timer, ksem_alarm_ring, CLOCK_MONOTONIC,
			       HRTIMER_MODE_ABS_HARD);
	hrtimer_start_range_ns(&alarm.timer, deadline, current->timer_slack_ns,
			       HRTIMER_MODE_ABS_HARD);
	ksem_sleep_on_count(request, deadline);
	hrtimer_cancel(&alarm.timer);
	destroy_hrtimer_on_stack(&alarm.timer);
}

/*
 * Sleep until the waiting @request is decided, @deadline has come or a signal is pending. Drops
 * the lock meanwhile. Once @request is out of the queue, call ksem_sleeper_clear().
 */
void ksem_sleep(struct ksem_request *request, ktime_t deadline)
{
	if (deadline == KSEM_FOREVER)
		ksem_sleep_on_count(request, deadline);
	else
		ksem_sleep_with_alarm(request, deadline);
}
