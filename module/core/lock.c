// SPDX-License-Identifier: GPL-2.0-only
/*
 * A semaphore's lock, and the upkeep that goes with it. Taking it first deals with exits and
 * drivers' releases, so that whoever has seen one happen finds its permits returned. Dropping
 * it grants whatever is next, so that no path can forget a waiter.
 *
 * Nothing that a caller can make slow happens under it: no charged allocation, which the
 * caller's cgroup may throttle, and no access to user memory.
 */
#include <linux/slab.h>

#include "core/boost.h"
#include "core/boost_fork.h"
#include "core/cache.h"
#include "core/event.h"
#include "core/holder.h"
#include "core/labels.h"
#include "core/lock.h"
#include "core/names.h"
#include "core/queue.h"
#include "core/sem.h"
#include "core/time_limit.h"
#include "core/wake.h"

/* Free the name and end every wait. Holders keep what they have. */
void ksem_unlink(struct ksem_sem *sem)
{
	lockdep_assert_held(&sem->lock);
	sem->removed = true;
	sem->plain = false;
	ksem_queue_refuse_all(sem);
	ksem_holder_dismiss_all(sem);
	if (sem->queue) {
		ksem_quota_refund(&sem->charge, sem->charge.label_bytes -
						ksem_slots_bytes_after(sem->queue, NULL));
		ksem_slots_replace(sem->queue, NULL);
		if (sem->queue->policy.inherit)
			ksem_boost_fork_put();
	}
	ksem_names_delete(sem);
	ksem_event_call(sem, KSEM_EVENT_REMOVE, 0);
}

/* Remove a temporary semaphore, and stop charging for a removed one, once it is idle. */
static noinline void ksem_retire(struct ksem_sem *sem)
{
	if (ksem_busy(sem))
		return;
	if (!sem->removed && !sem->handles && !sem->claims &&
	    !(sem->queue && sem->queue->rate_due != KSEM_FOREVER))
		ksem_unlink(sem);
	/* Not sooner, or holding and removing by force would get round the quota. */
	if (sem->removed && sem->charge.user)
		ksem_quota_drop(&sem->charge);
}

static noinline void ksem_read_news(struct ksem_sem *sem)
{
	struct ksem_holder *holder;

	while ((holder = ksem_wake_next(sem))) {
		ksem_holder_read_news(holder);
		cond_resched();
	}
}

static inline void ksem_update(struct ksem_sem *sem)
{
	lockdep_assert_held(&sem->lock);
	if (unlikely(READ_ONCE(sem->behind)))
		ksem_read_news(sem);
	if (sem->queue)
		ksem_queue_update(sem->queue);
	ksem_count_set(&sem->count, ksem_sem_free(sem));
	if (unlikely(sem->temporary || sem->removed))
		ksem_retire(sem);
}

/* Act on any news. The first thing to do with the lock, but for ksem_count_leave(). */
void ksem_catch_up(struct ksem_sem *sem)
{
	if (unlikely(READ_ONCE(sem->behind)))
		ksem_update(sem);
}

/* For acquiring and releasing, which recall only the cached permits that are in their way. */
void ksem_lock_keep_caches(struct ksem_sem *sem)
{
	mutex_lock(&sem->lock);
	ksem_catch_up(sem);
}

/* Lock @sem, to which the caller has a reference, and make all its books true. */
void ksem_lock(struct ksem_sem *sem)
{
	mutex_lock(&sem->lock);
	ksem_cache_recall_all(sem);
	ksem_catch_up(sem);
}

static noinline void ksem_unlock_and_end_boosts(struct ksem_sem *sem)
{
	HLIST_HEAD(ended);

	hlist_move_list(&sem->queue->ended_boosts, &ended);
	ksem_count_unlock(&sem->count, &sem->lock);
	ksem_boost_take_away(&ended);
}

void ksem_unlock(struct ksem_sem *sem)
{
	ksem_update(sem);
	if (unlikely(sem->queue && !hlist_empty(&sem->queue->ended_boosts)))
		ksem_unlock_and_end_boosts(sem);
	else
		ksem_count_unlock(&sem->count, &sem->lock);
}

/* Give @sem its queue. Drops the lock meanwhile, and leaves the caches as they then are. */
int ksem_make_queue(struct ksem_sem *sem)
{
	struct ksem_queue *queue;

	ksem_unlock(sem);
	queue = ksem_queue_new();
	ksem_lock_keep_caches(sem);
	if (queue)
		ksem_queue_attach(sem, &queue);
	kfree(queue);
	return sem->queue ? 0 : -ENOMEM;
}

/* What ksem_sem_defer() brings about. */
void ksem_work(struct work_struct *work)
{
	struct ksem_sem *sem = container_of(work, struct ksem_sem, work);

	ksem_lock(sem);
	if (sem->queue)
		ksem_time_limit_enforce(sem->queue);
	ksem_unlock(sem);
	ksem_sem_put(sem);
}
