// SPDX-License-Identifier: GPL-2.0-only
/*
 * The count: everything that touches the struct semaphore.
 *
 * With nobody asleep, free permits are in the semaphore: an acquire takes them
 * with down_trylock() and a release calls up().
 *
 * Every blocking waiter, whatever its weight, sleeps in down_interruptible().
 * Released permits then collect in ->spare until they cover the first request,
 * and the last of them goes to it through up(): one wake-up for each grant.
 *
 * up() wakes whoever went to sleep first, which is nearly always the right task.
 * It is not if the right one has just been signalled, or was overtaken on its
 * way to sleep. Order does not depend on it, because the grant is made under the
 * lock: a task that wakes with someone else's permit wakes those who are owed.
 */
#include <linux/kthread.h>
#include <linux/sched/signal.h>
#include <linux/task_work.h>

#include "core/count.h"

#define KSEM_COUNT_BATCH	1024

/* A pause in a loop that grows with a weight. False if the caller should stop. */
static bool ksem_count_breathe(const struct ksem_count *count, unsigned int done)
{
	if (likely(done % KSEM_COUNT_BATCH))
		return true;
	cond_resched();
	return !count->hurry && !fatal_signal_pending(current) && !(current->flags & PF_EXITING);
}

/* Move permits out of the semaphore until ->spare is @goal. False if cut short. */
static bool ksem_count_gather(struct ksem_count *count, int goal)
{
	unsigned int done = 0;

	while (count->spare < goal && !down_trylock(&count->sem)) {
		count->spare++;
		if (!ksem_count_breathe(count, ++done))
			return false;
	}
	return true;
}

void ksem_count_init(struct ksem_count *count, unsigned int permits)
{
	*count = (struct ksem_count){};
	sema_init(&count->sem, permits);
}

/* Take all of @permits or none. A dying task may get none of a large number. */
bool ksem_count_take(struct ksem_count *count, unsigned int permits)
{
	if (!count->sleepers)
		ksem_count_gather(count, permits);
	if (count->spare < (int)permits)
		return false;
	count->spare -= permits;
	return true;
}

/* Pay a debt from the semaphore, or put spare permits in. False if cut short. */
bool ksem_count_settle(struct ksem_count *count)
{
	unsigned int done = 0;

	if (count->sleepers)
		return true;
	while (count->spare > 0) {
		up(&count->sem);
		count->spare--;
		if (!ksem_count_breathe(count, ++done))
			return false;
	}
	return !count->spare || ksem_count_gather(count, 0);
}

/*
 * The caller, whose @sleeper is zeroed, is about to unlock and call
 * down_interruptible(). False if it is dying and may not: a free permit left in
 * the semaphore would pass for a hand-off.
 */
bool ksem_count_join(struct ksem_count *count, struct ksem_sleeper *sleeper)
{
	if (!count->sleepers && !ksem_count_gather(count, INT_MAX))
		return false;
	count->sleepers++;
	sleeper->task = current;
	sleeper->on_count = true;
	return true;
}

/* Have @sleeper woken with the last of the permits that were just taken for it. */
void ksem_count_hand_off(struct ksem_count *count, struct ksem_sleeper *sleeper)
{
	if (unlikely(!sleeper->on_count)) {
		ksem_sleeper_interrupt(sleeper);
		return;
	}
	hlist_add_head(&sleeper->owed, &count->owed);
	count->in_transit++;
	count->unsent++;
}

/*
 * Drop @lock and send the hand-offs. The last, usually the only one, goes after
 * the unlock, because the task that it wakes needs the lock at once. Nothing may
 * preempt it then, as ksem_count_recall() could be waiting; PREEMPT_RT cannot
 * unlock like that, and sends it under the lock.
 */
void ksem_count_unlock(struct ksem_count *count, struct mutex *lock)
{
	for (; count->unsent > !IS_ENABLED(CONFIG_PREEMPT_RT); count->unsent--)
		up(&count->sem);
	if (!count->unsent) {
		mutex_unlock(lock);
		return;
	}
	count->unsent = 0;
	preempt_disable();
	mutex_unlock(lock);
	up(&count->sem);
	preempt_enable();
}

/* Take back hand-offs that no sleeper is left to pick up, lest they pass for free permits. */
static void ksem_count_recall(struct ksem_count *count)
{
	count->in_transit -= count->unsent;
	count->unsent = 0;
	/* If one is not there yet, its sender has unlocked and is about to call up(). */
	for (; count->in_transit; count->in_transit--)
		down(&count->sem);
}

/* down_interruptible() has returned, with a permit if @downed. */
void ksem_count_leave(struct ksem_count *count, struct ksem_sleeper *sleeper, bool downed)
{
	struct ksem_sleeper *other;
	struct hlist_node *next;

	count->in_transit -= downed;
	sleeper->on_count = false;
	if (!hlist_unhashed(&sleeper->owed)) {
		hlist_del(&sleeper->owed);
	} else if (downed) {
		/* One of these now lacks its wake-up, and there is no telling which. */
		hlist_for_each_entry_safe(other, next, &count->owed, owed) {
			hlist_del_init(&other->owed);
			ksem_sleeper_interrupt(other);
		}
	}

	if (!--count->sleepers)
		ksem_count_recall(count);
}

/*
 * End a sleep as a signal would, without sending one. This is
 * set_notify_signal(), which does not link in a module. Any context.
 */
void ksem_sleeper_interrupt(struct ksem_sleeper *sleeper)
{
	if (!test_and_set_tsk_thread_flag(sleeper->task, TIF_NOTIFY_SIGNAL))
		WRITE_ONCE(sleeper->flagged, true);
	wake_up_process(sleeper->task);
}

/*
 * Nothing can interrupt @sleeper any more. The task may go on into a driver,
 * which must not see a signal; but task work, or kthread_stop(), may have come to
 * rely on the flag.
 */
void ksem_sleeper_finish(struct ksem_sleeper *sleeper)
{
	sleeper->task = NULL;
	if (likely(!sleeper->flagged))
		return;
	clear_notify_signal();
	if (task_work_pending(current) || (current->flags & PF_KTHREAD && kthread_should_stop()))
		set_thread_flag(TIF_NOTIFY_SIGNAL);
}
