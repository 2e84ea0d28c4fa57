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
#include <linux/rculist.h>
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
	INIT_LIST_HEAD(&count->sleepers);
	ksem_count_reset(count, value);
}

/* Say how many permits are free. There are no sleepers. */
void ksem_count_set(struct ksem_count *count, unsigned int value)
{
	unsigned int old = count->value;

	if (value == old)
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
void ksem_count_join(struct ksem_count *count, struct ksem_sleeper *sleeper,
		     raw_spinlock_t *wake_lock)
{
	if (!list_empty(&count->sleepers)) {
		/* Whoever misses it finds an earlier one, which will see what is pending. */
		list_add_tail_rcu(&sleeper->node, &count->sleepers);
		return;
	}
	/* A free permit left in the semaphore would pass for a hand-off. */
	ksem_count_set(count, 0);
	raw_spin_lock_irq(wake_lock);
	list_add_tail(&sleeper->node, &count->sleepers);
	raw_spin_unlock_irq(wake_lock);
}

/* Without the lock. True if a hand-off ended the sleep. */
bool ksem_count_sleep(struct ksem_count *count)
{
	return !down_interruptible(&count->sem);
}

/* The first thing to do with the lock after ksem_count_sleep() has returned @downed. */
void ksem_count_leave(struct ksem_count *count, struct ksem_sleeper *sleeper, bool downed,
		      raw_spinlock_t *wake_lock)
{
	struct ksem_sleeper *other;

	WARN_ON_ONCE(count->unsent || count->in_transit < downed);
	count->in_transit -= downed;
	raw_spin_lock_irq(wake_lock);
	list_del_init(&sleeper->node);
	raw_spin_unlock_irq(wake_lock);
	/* One of these now lacks its wake-up, and there is no telling which. */
	if (downed && !sleeper->owed) {
		list_for_each_entry(other, &count->sleepers, node) {
			if (!other->owed)
				break;
			other->owed = false;
			ksem_sleeper_interrupt(other);
		}
	}
	sleeper->owed = false;

	if (!list_empty(&count->sleepers))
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
	if (!list_is_first(&sleeper->node, &count->sleepers) &&
	    !list_prev_entry(sleeper, node)->owed) {
		ksem_sleeper_interrupt(sleeper);
		return;
	}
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
 * End a sleep as a signal would, without sending one. The caller holds the semaphore's lock or its
 * wake_lock, so the task cannot be undoing this.
 *
 * TIF_SIGPENDING serves because the kernel can work out afterwards whether it should be set.
 * TIF_NOTIFY_SIGNAL would not: to clear it may lose the notification of any of its other users.
 */
void ksem_sleeper_interrupt(struct ksem_sleeper *sleeper)
{
	set_tsk_thread_flag(sleeper->task, TIF_SIGPENDING);
	wake_up_process(sleeper->task);
}
