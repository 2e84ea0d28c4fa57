// SPDX-License-Identifier: GPL-2.0-only
/*
 * The count: everything that touches the struct semaphore.
 *
 * With no sleepers it holds the free permits. An acquire ends in down_trylock() and a release
 * in up(). The holder of the lock is then the semaphore's only user, so sema_init() can cover
 * the rest of a weight in one step.
 *
 * Every blocking waiter sleeps in down_interruptible(), and the semaphore then holds nothing
 * but hand-offs. A grant is made under the lock, and one up() wakes its task. Each hand-off
 * is in exactly one place: unsent, about to be sent by a task that has just unlocked, in the
 * semaphore, or with a task that has woken and not yet left. @in_transit counts them all, so
 * the last sleeper to leave can wait for the others' and leave the semaphore empty and unused.
 *
 * up() wakes whoever went to sleep first. A grant to any other task interrupts that task
 * instead. A hand-off can still reach the wrong task, if the right one has just been
 * interrupted or was overtaken on its way to sleep. No grant depends on that: a task that
 * wakes with a hand-off that it is not owed interrupts those who are owed one.
 */
#include <linux/kthread.h>
#include <linux/sched/signal.h>

#include "core/count.h"

/* The only sema_init(), so that lockdep sees one class. */
static void ksem_count_reset(struct ksem_count *count, unsigned int value)
{
	sema_init(&count->sem, value);
}

void ksem_count_init(struct ksem_count *count, unsigned int value)
{
	*count = (struct ksem_count){ .value = value };
	INIT_LIST_HEAD(&count->asleep);
	INIT_LIST_HEAD(&count->owed);
	ksem_count_reset(count, value);
}

/* Say how many permits are free. It takes effect only while there are no sleepers. */
void ksem_count_set(struct ksem_count *count, unsigned int value)
{
	unsigned int old = count->value;

	if (count->sleepers || value == old)
		return;
	count->value = value;
	if (value > old) {
		if (value - 1 != old)
			ksem_count_reset(count, value - 1);
		up(&count->sem);
	} else {
		if (value + 1 != old)
			ksem_count_reset(count, value + 1);
		WARN_ON_ONCE(down_trylock(&count->sem));
	}
}

/* The caller is about to unlock and call ksem_count_sleep(). */
void ksem_count_join(struct ksem_count *count, struct ksem_sleeper *sleeper)
{
	/* A free permit left in the semaphore would pass for a hand-off. */
	ksem_count_set(count, 0);
	count->sleepers++;
	list_add_tail(&sleeper->node, &count->asleep);
}

/* Without the lock. True if a hand-off ended the sleep. */
bool ksem_count_sleep(struct ksem_count *count)
{
	return !down_interruptible(&count->sem);
}

/* The first thing to do with the lock after ksem_count_sleep() has returned @downed. */
void ksem_count_leave(struct ksem_count *count, struct ksem_sleeper *sleeper, bool downed)
{
	struct ksem_sleeper *other;

	WARN_ON_ONCE(count->unsent || count->in_transit < downed);
	count->in_transit -= downed;
	list_del_init(&sleeper->node);
	/* One of these now lacks its wake-up, and there is no telling which. */
	while (downed && !sleeper->owed && !list_empty(&count->owed)) {
		other = list_first_entry(&count->owed, struct ksem_sleeper, node);
		list_del_init(&other->node);
		other->owed = false;
		ksem_sleeper_interrupt(other);
	}
	sleeper->owed = false;

	if (--count->sleepers)
		return;
	/* If one is not there yet, its sender has unlocked and is about to call up(). */
	for (; count->in_transit; count->in_transit--)
		down(&count->sem);
	if (IS_ENABLED(CONFIG_PROVE_LOCKING))
		WARN_ON_ONCE(!down_trylock(&count->sem));
}

/* Wake @sleeper, which has joined and whose request has been granted. */
void ksem_count_hand_off(struct ksem_count *count, struct ksem_sleeper *sleeper)
{
	if (!list_is_first(&sleeper->node, &count->asleep)) {
		ksem_sleeper_interrupt(sleeper);
		return;
	}
	list_move(&sleeper->node, &count->owed);
	sleeper->owed = true;
	count->in_transit++;
	if (count->unsent || IS_ENABLED(CONFIG_PREEMPT_RT))
		up(&count->sem);
	else
		count->unsent = true;
}

/*
 * Drop @lock, and only then send the last hand-off, because the task that it wakes needs the
 * lock at once. Nothing may preempt the sender meanwhile, as ksem_count_leave() could be
 * waiting for it. PREEMPT_RT cannot unlock like that, and has sent it already.
 */
void ksem_count_unlock(struct ksem_count *count, struct mutex *lock)
{
	if (!count->unsent) {
		mutex_unlock(lock);
		return;
	}
	count->unsent = false;
	preempt_disable();
	mutex_unlock(lock);
	up(&count->sem);
	preempt_enable();
}

/*
 * End a sleep as a signal would, without sending one. This is set_notify_signal(), which does
 * not link in a module. The caller holds the semaphore's lock or its wake_lock.
 */
void ksem_sleeper_interrupt(struct ksem_sleeper *sleeper)
{
	if (!test_and_set_tsk_thread_flag(sleeper->task, TIF_NOTIFY_SIGNAL))
		WRITE_ONCE(sleeper->flagged, true);
	wake_up_process(sleeper->task);
}

/*
 * Only io_uring announces its task work with the flag. Other work, such as the scheduler's
 * housekeeping, can wait for the end of the call, and must not take a waiter out of the queue.
 */
static bool ksem_task_needs_flag(void)
{
#ifdef CONFIG_IO_URING
	if (current->io_uring && READ_ONCE(current->task_works))
		return true;
#endif
	return current->flags & PF_KTHREAD && kthread_should_stop();
}

/*
 * Undo ksem_sleeper_interrupt() for the current task, while nothing can interrupt it. It may sleep
 * again or go on into a driver, which must not see a signal; but others may have come to rely on
 * the flag.
 */
void ksem_sleeper_clear(struct ksem_sleeper *sleeper)
{
	if (likely(!sleeper->flagged))
		return;
	sleeper->flagged = false;
	clear_thread_flag(TIF_NOTIFY_SIGNAL);
	/* Work that is added from here on either is seen, or sets the flag again. */
	smp_mb__after_atomic();
	if (ksem_task_needs_flag())
		set_thread_flag(TIF_NOTIFY_SIGNAL);
}
