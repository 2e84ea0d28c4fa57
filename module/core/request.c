// SPDX-License-Identifier: GPL-2.0-only
/* A request from its maker's side. It is made for a holder, run, collected and finished. */
#include "core/core.h"

/* The sleep */

/*
 * Undo ksem_sleeper_interrupt() for the current task, which has @sem locked. It may sleep again or
 * go on into a driver, which must not see a signal. Returns whether it really has one. If so, and
 * it is to return -ERESTARTSYS, do not ask again: another thread may have taken the signal.
 */
static noinline bool ksem_sleep_signalled(struct ksem_sem *sem)
{
	/* Only the current task could replace it. */
	struct sighand_struct *sighand = rcu_dereference_protected(current->sighand, true);
	unsigned long flags;
	bool signalled;

	spin_lock_irq(&sighand->siglock);
	/* Without this lock, a fresh exit or the alarm could pass for a signal. */
	raw_spin_lock_irqsave(&sem->wake_lock, flags);
	recalc_sigpending();
	signalled = signal_pending(current);
	raw_spin_unlock_irqrestore(&sem->wake_lock, flags);
	spin_unlock_irq(&sighand->siglock);
	return signalled;
}

/* Sleep until @request is decided, @deadline has come or a signal is pending. */
static void ksem_sleep(struct ksem_sem *sem, struct ksem_request *request, ktime_t deadline)
{
	bool downed;

	do {
		ksem_count_join(&sem->count, &request->sleeper, &sem->wake_lock);
		ksem_unlock(sem);
		downed = ksem_count_sleep(&sem->count);
		mutex_lock(&sem->lock);
		ksem_count_leave(&sem->count, &request->sleeper, downed, &sem->wake_lock);
		ksem_catch_up(sem);
	} while (request->result == KSEM_WAITING &&
		 !(signal_pending(current) && ksem_sleep_signalled(sem)) && ktime_get() < deadline);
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
static noinline void ksem_sleep_with_alarm(struct ksem_request *request, ktime_t deadline)
{
	struct ksem_alarm alarm = { .request = request };

	hrtimer_setup_on_stack(&alarm.timer, ksem_alarm_ring, CLOCK_MONOTONIC,
			       HRTIMER_MODE_ABS_HARD);
	hrtimer_start_range_ns(&alarm.timer, deadline, current->timer_slack_ns,
			       HRTIMER_MODE_ABS_HARD);
	ksem_sleep(request->hold.holder->sem, request, deadline);
	hrtimer_cancel(&alarm.timer);
	destroy_hrtimer_on_stack(&alarm.timer);
}

static int ksem_request_wait(struct ksem_request *request, const struct ksem_ask *ask)
{
	struct ksem_sem *sem = request->hold.holder->sem;

	if (ask->deadline == KSEM_FOREVER)
		ksem_sleep(sem, request, KSEM_FOREVER);
	else
		ksem_sleep_with_alarm(request, ask->deadline);

	if (request->result != KSEM_WAITING && !signal_pending(current))
		return request->result;
	if (unlikely(fatal_signal_pending(current))) {
		/* A killed task could tell nobody of a grant, so it takes none. */
		ksem_queue_end(request, -ERESTARTSYS, KSEM_REASON_EXIT);
	} else if (request->result == KSEM_WAITING && ktime_get() >= ask->deadline) {
		sem->stats.timeouts++;
		ksem_queue_end(request, -ETIMEDOUT, KSEM_REASON_TIMEOUT);
	} else if (request->result == KSEM_WAITING && !ksem_options_interrupt(request, ask)) {
		ksem_queue_end(request, -ERESTARTSYS, KSEM_REASON_CANCEL);
	}
	/* Out of the queue, nothing can interrupt it any more. */
	if (signal_pending(current) && request->result != -ERESTARTSYS)
		ksem_sleep_signalled(sem);
	return request->result;
}

/* The steps of a request */

/* @request is zeroed. It pins @holder until ksem_request_finish(). */
void ksem_request_init(struct ksem_request *request, struct ksem_holder *holder,
		       struct ksem_ask *ask)
{
	lockdep_assert_held(&holder->sem->lock);
	request->hold.holder = holder;
	request->hold.kind = KSEM_HOLD_REQUEST;
	request->hold.flags = ask->flags;
	request->hold.note = ask->note;
	request->result = KSEM_FINISHED;
	request->sleeper.task = current;
	request->poll = ask->poll;
	ask->note = NULL;
	INIT_LIST_HEAD(&request->sleeper.node);
	RB_CLEAR_NODE(&request->by_urgency);
	hlist_add_head(&request->node, &holder->requests);
	holder->pins++;
}

/* Returns the request's result, which only for a polled one can be KSEM_WAITING. */
int ksem_request_run(struct ksem_request *request, struct ksem_ask *ask)
{
	int err = ksem_options_prepare(request, ask) ?: ksem_queue_submit(request, ask);

	return err != KSEM_WAITING || ask->poll ? err : ksem_request_wait(request, ask);
}

/* Hand a granted request's permits to its holder. */
int ksem_request_collect(struct ksem_request *request)
{
	struct ksem_holder *holder = request->hold.holder;
	int err;

	lockdep_assert_held(&holder->sem->lock);
	err = ksem_options_collect(holder->sem, request);
	if (err)
		return err;
	if (request->hold.permits)
		ksem_hold_merge(&holder->hold, &request->hold);
	WRITE_ONCE(request->result, KSEM_FINISHED);
	return 0;
}

/* Give up whatever @request still has or awaits. May free its holder. */
void ksem_request_finish(struct ksem_request *request)
{
	struct ksem_holder *holder = request->hold.holder;

	if (request->result != KSEM_FINISHED) {
		ksem_queue_end(request, KSEM_FINISHED, KSEM_REASON_CANCEL);
		WRITE_ONCE(request->result, KSEM_FINISHED);
	}
	ksem_options_finish(request);
	ksem_hold_clear(&request->hold);
	hlist_del(&request->node);
	request->hold.holder = NULL;
	holder->pins--;
	ksem_holder_tidy(holder);
}

/* A whole blocking request that asks for nothing but permits. */
int ksem_request_acquire(struct ksem_holder *holder, u32 permits, ktime_t deadline)
{
	struct ksem_ask ask = { .permits = permits, .deadline = deadline };
	struct ksem_request request = {};
	int err;

	ksem_request_init(&request, holder, &ask);
	err = ksem_request_run(&request, &ask) ?: ksem_request_collect(&request);
	ksem_request_finish(&request);
	return err;
}
