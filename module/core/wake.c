// SPDX-License-Identifier: GPL-2.0-only
/*
 * News from where the semaphore's lock cannot be taken: exits, drivers' releases and the timer.
 *
 * Whoever next takes or drops the lock acts on it. So that this is soon, the most urgent sleeping
 * waiter and the most urgent polled one are woken to take the lock at their own priority. A
 * worker takes it too, for when nobody waits, but no sleeper depends on that being scheduled.
 */
#include "core/sem.h"
#include "core/wake.h"

static struct ksem_request *ksem_wake_first(const struct rb_root *requests)
{
	return rb_entry_safe(rb_first(requests), struct ksem_request, by_urgency);
}

static bool ksem_wake_less(struct rb_node *a, const struct rb_node *b)
{
	return rb_entry(a, struct ksem_request, by_urgency)->waiter.rt_priority >
	       rb_entry(b, struct ksem_request, by_urgency)->waiter.rt_priority;
}

/* @request has begun to wait. */
void ksem_wake_add(struct ksem_queue *queue, struct ksem_request *request)
{
	struct ksem_sem *sem = queue->sem;

	lockdep_assert_held(&sem->lock);
	if (request->poll) {
		spin_lock_irq(&queue->pollers_lock);
		rb_add(&request->by_urgency, &queue->pollers, ksem_wake_less);
		spin_unlock_irq(&queue->pollers_lock);
		return;
	}
	raw_spin_lock_irq(&sem->wake_lock);
	rb_add(&request->by_urgency, &queue->sleepers, ksem_wake_less);
	raw_spin_unlock_irq(&sem->wake_lock);
}

void ksem_wake_remove(struct ksem_queue *queue, struct ksem_request *request)
{
	lockdep_assert_held(&queue->sem->lock);
	if (request->poll) {
		spin_lock_irq(&queue->pollers_lock);
		rb_erase(&request->by_urgency, &queue->pollers);
		spin_unlock_irq(&queue->pollers_lock);
	} else {
		raw_spin_lock_irq(&queue->sem->wake_lock);
		rb_erase(&request->by_urgency, &queue->sleepers);
		raw_spin_unlock_irq(&queue->sem->wake_lock);
	}
	RB_CLEAR_NODE(&request->by_urgency);
}

/* The highest real-time priority among the waiters, or 0. */
u32 ksem_wake_rt_priority(const struct ksem_queue *queue)
{
	const struct ksem_request *sleeper = ksem_wake_first(&queue->sleepers);
	const struct ksem_request *poller = ksem_wake_first(&queue->pollers);

	lockdep_assert_held(&queue->sem->lock);
	return max(sleeper ? sleeper->waiter.rt_priority : 0,
		   poller ? poller->waiter.rt_priority : 0);
}

/* There is news, of @holder unless that is NULL. Any context. */
void ksem_wake(struct ksem_sem *sem, struct ksem_holder *holder)
{
	struct ksem_request *sleeper = NULL;
	struct ksem_queue *queue;
	unsigned long flags;

	raw_spin_lock_irqsave(&sem->wake_lock, flags);
	if (holder && hlist_unhashed(&holder->pending))
		hlist_add_head(&holder->pending, &sem->pending);
	WRITE_ONCE(sem->behind, true);
	/* Pairs with ksem_queue_attach(). */
	queue = smp_load_acquire(&sem->queue);
	if (queue)
		sleeper = ksem_wake_first(&queue->sleepers);
	if (sleeper)
		ksem_sleeper_interrupt(&sleeper->sleeper);
	raw_spin_unlock_irqrestore(&sem->wake_lock, flags);
	ksem_sem_defer(sem);
}

/* After ksem_wake(), from where a spinlock_t may be taken. */
void ksem_wake_poller(struct ksem_sem *sem)
{
	/* Pairs with ksem_queue_attach(). */
	struct ksem_queue *queue = smp_load_acquire(&sem->queue);
	struct ksem_request *poller;
	unsigned long flags;

	if (!queue)
		return;
	spin_lock_irqsave(&queue->pollers_lock, flags);
	poller = ksem_wake_first(&queue->pollers);
	/* With no events named, so that nobody takes it for readable without asking. */
	if (poller)
		wake_up_all(poller->poll);
	spin_unlock_irqrestore(&queue->pollers_lock, flags);
}

/* The next holder of which there is news. NULL when the caller has had all the news. */
struct ksem_holder *ksem_wake_next(struct ksem_sem *sem)
{
	struct ksem_holder *holder;

	lockdep_assert_held(&sem->lock);
	raw_spin_lock_irq(&sem->wake_lock);
	holder = hlist_entry_safe(sem->pending.first, struct ksem_holder, pending);
	if (holder)
		hlist_del_init(&holder->pending);
	else
		WRITE_ONCE(sem->behind, false);
	raw_spin_unlock_irq(&sem->wake_lock);
	return holder;
}

/* @holder is being freed, and can make no more news. */
void ksem_wake_forget(struct ksem_holder *holder)
{
	raw_spin_lock_irq(&holder->sem->wake_lock);
	hlist_del_init(&holder->pending);
	raw_spin_unlock_irq(&holder->sem->wake_lock);
}
