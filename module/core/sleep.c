// SPDX-License-Identifier: GPL-2.0-only
/* The sleep of a blocking request, and its deadline. */
#include <linux/sched/signal.h>

#include "core/lock.h"
#include "core/sleep.h"

/*
 * Undo ksem_sleeper_interrupt() for the current task, which has @sem locked. It may sleep again or
 * go on into a driver, which must not see a signal. Returns whether it really has one. If so, and
 * it is to return -ERESTARTSYS, do not ask again: another thread may have taken the signal.
 */
bool ksem_sleep_signalled(struct ksem_sem *sem)
{
	/* Only the current task could replace it. */
	struct sighand_struct *sighand = rcu_dereference_protected(current->sighand, true);
	unsigned long flags;
	bool signalled;

	if (likely(!signal_pending(current)))
		return false;
	spin_lock_irq(&sighand->siglock);
	/* Without this lock, a fresh exit or the alarm could pass for a signal. */
	raw_spin_lock_irqsave(&sem->wake_lock, flags);
	recalc_sigpending();
	signalled = signal_pending(current);
	raw_spin_unlock_irqrestore(&sem->wake_lock, flags);
	spin_unlock_irq(&sighand->siglock);
	return signalled;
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
	} while (request->result == KSEM_WAITING && !ksem_sleep_signalled(sem) &&
		 ktime_get() < deadline);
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
 * the lock meanwhile. Once @request is out of the queue, call ksem_sleep_signalled().
 */
void ksem_sleep(struct ksem_request *request, ktime_t deadline)
{
	if (deadline == KSEM_FOREVER)
		ksem_sleep_on_count(request, deadline);
	else
		ksem_sleep_with_alarm(request, deadline);
}
