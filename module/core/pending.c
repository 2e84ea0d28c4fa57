// SPDX-License-Identifier: GPL-2.0-only
/*
 * Exits, drivers' releases and timers happen where the semaphore's lock cannot be taken.
 *
 * They are left pending, and whoever next takes or drops the lock acts on them. So that this is
 * soon, the most urgent sleeping waiter and the most urgent polled one are woken to take the lock
 * at their own priority. A worker takes it too, for when nobody waits, but no sleeper depends on
 * that being scheduled.
 */
#include <linux/rculist.h>

#include "core/core.h"

#define ksem_urgent(node)	rb_entry_safe(node, struct ksem_request, by_urgency)

/* The most urgent sleeper comes first and the most urgent poller last, the earliest on a tie. */
static bool ksem_urgency_less(struct rb_node *new, const struct rb_node *old)
{
	const struct ksem_request *a = ksem_urgent(new), *b = ksem_urgent(old);

	return a->poll ? b->poll && a->urgency <= b->urgency : b->poll || a->urgency > b->urgency;
}

static struct ksem_request *ksem_urgent_sleeper(const struct ksem_sem *sem)
{
	struct ksem_request *first = ksem_urgent(rb_first(&sem->by_urgency));

	return first && !first->poll ? first : NULL;
}

static struct ksem_request *ksem_urgent_poller(const struct ksem_sem *sem)
{
	struct ksem_request *last = ksem_urgent(rb_last(&sem->by_urgency));

	return last && last->poll ? last : NULL;
}

/* @request has begun to wait, and is real-time or polled. The count knows the other waiters. */
void ksem_urgency_add(struct ksem_sem *sem, struct ksem_request *request)
{
	unsigned long flags;

	lockdep_assert_held(&sem->lock);
	spin_lock_irq(&sem->pollers_lock);
	raw_spin_lock_irqsave(&sem->wake_lock, flags);
	rb_add(&request->by_urgency, &sem->by_urgency, ksem_urgency_less);
	raw_spin_unlock_irqrestore(&sem->wake_lock, flags);
	spin_unlock_irq(&sem->pollers_lock);
}

void ksem_urgency_remove(struct ksem_sem *sem, struct ksem_request *request)
{
	unsigned long flags;

	lockdep_assert_held(&sem->lock);
	spin_lock_irq(&sem->pollers_lock);
	raw_spin_lock_irqsave(&sem->wake_lock, flags);
	rb_erase(&request->by_urgency, &sem->by_urgency);
	raw_spin_unlock_irqrestore(&sem->wake_lock, flags);
	spin_unlock_irq(&sem->pollers_lock);
	RB_CLEAR_NODE(&request->by_urgency);
}

/* The highest real-time priority among the waiters, or 0. */
u32 ksem_urgency_highest(const struct ksem_sem *sem)
{
	const struct ksem_request *sleeper = ksem_urgent_sleeper(sem);
	const struct ksem_request *poller = ksem_urgent_poller(sem);

	lockdep_assert_held(&sem->lock);
	return max(sleeper ? sleeper->urgency : 0, poller ? poller->urgency : 0);
}

/* Whom to wake, or NULL. One that has not gone to sleep yet will see for itself. */
static struct ksem_request *ksem_pending_sleeper(struct ksem_sem *sem)
{
	struct ksem_request *request = ksem_urgent_sleeper(sem);

	if (request)
		return request;
	list_for_each_entry_rcu(request, &sem->count.sleepers, sleeper.node,
				lockdep_is_held(&sem->wake_lock))
		if (READ_ONCE(request->result) == KSEM_WAITING)
			return request;
	return NULL;
}

/* Have a sleeper take the lock, and see to @holder unless that is NULL. False if none sleeps. */
bool ksem_pending_wake_sleeper(struct ksem_sem *sem, struct ksem_holder *holder)
{
	struct ksem_request *sleeper;
	unsigned long flags;

	raw_spin_lock_irqsave(&sem->wake_lock, flags);
	if (holder && hlist_unhashed(&holder->pending))
		hlist_add_head(&holder->pending, &sem->pending);
	WRITE_ONCE(sem->has_pending, true);
	sleeper = ksem_pending_sleeper(sem);
	if (sleeper)
		ksem_sleeper_interrupt(&sleeper->sleeper);
	raw_spin_unlock_irqrestore(&sem->wake_lock, flags);
	return sleeper;
}

/* The same, and the worker too. Both from any context. */
void ksem_pending_add(struct ksem_sem *sem, struct ksem_holder *holder)
{
	ksem_pending_wake_sleeper(sem, holder);
	ksem_sem_defer(sem);
}

/* After ksem_pending_add(), from where a spinlock_t may be taken. */
void ksem_pending_wake_poller(struct ksem_sem *sem)
{
	struct ksem_request *poller;
	unsigned long flags;

	spin_lock_irqsave(&sem->pollers_lock, flags);
	poller = ksem_urgent_poller(sem);
	/* With no events named, so that nobody takes it for readable without asking. */
	if (poller)
		wake_up_all(poller->poll);
	spin_unlock_irqrestore(&sem->pollers_lock, flags);
}

/* The next pending holder. NULL when nothing is pending any more. */
struct ksem_holder *ksem_pending_next(struct ksem_sem *sem)
{
	struct ksem_holder *holder;

	lockdep_assert_held(&sem->lock);
	raw_spin_lock_irq(&sem->wake_lock);
	holder = hlist_entry_safe(sem->pending.first, struct ksem_holder, pending);
	if (holder)
		hlist_del_init(&holder->pending);
	else
		WRITE_ONCE(sem->has_pending, false);
	raw_spin_unlock_irq(&sem->wake_lock);
	return holder;
}

/* @holder is being freed, and cannot become pending again. */
void ksem_pending_forget(struct ksem_holder *holder)
{
	raw_spin_lock_irq(&holder->sem->wake_lock);
	hlist_del_init(&holder->pending);
	raw_spin_unlock_irq(&holder->sem->wake_lock);
}
