// SPDX-License-Identifier: GPL-2.0-only
/*
 * A semaphore's memory and its lock.
 *
 * Taking the lock first deals with pending exits, so that whoever has seen one happen finds its
 * permits returned. Dropping it grants whatever is next, so that no path can forget a waiter.
 *
 * Nothing that a caller can make slow happens under it: no charged allocation, which the
 * caller's cgroup may throttle, and no page fault.
 */
#include <linux/moduleparam.h>
#include <linux/slab.h>

#include "core/core.h"

unsigned int ksem_max_refs = 1 << 20;
module_param_named(max_refs, ksem_max_refs, uint, 0644);
MODULE_PARM_DESC(max_refs, "Descriptors, gate opens and holders that one semaphore may have");

static struct kmem_cache *ksem_sem_cache;
struct workqueue_struct *ksem_workqueue;

/* Free the name and end every wait. Holders still have what they hold. */
void ksem_unlink(struct ksem_sem *sem)
{
	struct rb_node *node, *next;

	lockdep_assert_held(&sem->lock);
	sem->removed = true;
	sem->plain = false;
	ksem_queue_refuse_all(sem);
	ksem_options_remove(sem);
	for (node = rb_first(&sem->holders); node; node = next) {
		next = rb_next(node);
		ksem_holder_dismiss(ksem_holder_of(node));
		cond_resched();
	}
	ksem_names_delete(sem);
	ksem_event_call(sem, KSEM_EVENT_REMOVE, 0);
}

/* Remove a temporary semaphore, and stop charging for a removed one, once it is idle. */
static noinline void ksem_retire(struct ksem_sem *sem)
{
	if (ksem_sem_busy(sem) || ksem_options_busy(sem))
		return;
	if (!sem->removed && !sem->handles && !sem->nr_gates)
		ksem_unlink(sem);
	/* Not sooner, or holding and removing by force would get round the quota. */
	if (sem->removed && sem->charge.user)
		ksem_quota_drop(&sem->charge);
}

static noinline void ksem_run_pending(struct ksem_sem *sem)
{
	struct ksem_holder *holder;

	while ((holder = ksem_pending_next(sem))) {
		ksem_holder_catch_up(holder);
		cond_resched();
	}
	ksem_options_catch_up(sem);
}

static __always_inline void ksem_update(struct ksem_sem *sem)
{
	lockdep_assert_held(&sem->lock);
	if (unlikely(READ_ONCE(sem->has_pending)))
		ksem_run_pending(sem);
	ksem_queue_advance(sem);
	ksem_options_update(sem);
	if (list_empty(&sem->count.sleepers))
		ksem_count_set(&sem->count, ksem_sem_free(sem));
	if (unlikely(sem->temporary || sem->removed))
		ksem_retire(sem);
}

void __ksem_catch_up(struct ksem_sem *sem)
{
	ksem_update(sem);
}

void ksem_unlock(struct ksem_sem *sem)
{
	ksem_update(sem);
	if (!ksem_options_unlock(sem))
		ksem_count_unlock(&sem->count, &sem->lock);
}

static void ksem_work(struct work_struct *work)
{
	struct ksem_sem *sem = container_of(work, struct ksem_sem, work);

	ksem_lock(sem);
	ksem_options_work(sem);
	ksem_unlock(sem);
	ksem_sem_put(sem);
}

/* Have the worker take the lock. From any context that has a reference. */
void ksem_sem_defer(struct ksem_sem *sem)
{
	ksem_sem_get(sem);
	if (!queue_work(ksem_workqueue, &sem->work))
		refcount_dec(&sem->refs);
}

/*
 * May the caller add a descriptor, a gate's open or a holder? Each has a reference, so this
 * bounds them all. Those who may not acquire get half, and so cannot lock out those who may.
 */
int ksem_sem_check_refs(const struct ksem_sem *sem, bool may_acquire)
{
	unsigned int most = READ_ONCE(ksem_max_refs) >> !may_acquire;

	return refcount_read(&sem->refs) <= most || ksem_access_is_admin() ? 0 : -EUSERS;
}

u64 ksem_id_block(void)
{
	static atomic64_t last = ATOMIC64_INIT(0);

	return atomic64_add_return(KSEM_ID_BLOCK, &last);
}

/* A semaphore with no permits and no settings, or NULL. */
struct ksem_sem *ksem_sem_new(const char *name)
{
	struct ksem_sem *sem = kmem_cache_zalloc(ksem_sem_cache, GFP_KERNEL);

	if (!sem)
		return NULL;
	memcpy(sem->name, name, KSEM_NAME_SIZE);
	sem->id = ksem_id_block();
	sem->last_id = sem->id;
	refcount_set(&sem->refs, 1);
	raw_spin_lock_init(&sem->wake_lock);
	spin_lock_init(&sem->pollers_lock);
	INIT_WORK(&sem->work, ksem_work);
	mutex_init(&sem->lock);
	ksem_count_init(&sem->count, 0);
	INIT_LIST_HEAD(&sem->waiters);
	INIT_LIST_HEAD(&sem->holds);
	sem->max_waiters = KSEM_UNLIMITED;
	return sem;
}

/* Without the lock. */
void ksem_sem_put(struct ksem_sem *sem)
{
	if (!refcount_dec_and_test(&sem->refs))
		return;
	ksem_options_free(sem);
	ksem_quota_drop(&sem->charge);
	mutex_destroy(&sem->lock);
	kmem_cache_free(ksem_sem_cache, sem);
}

int __init ksem_sem_init(void)
{
	ksem_sem_cache = KMEM_CACHE(ksem_sem, SLAB_ACCOUNT);
	if (!ksem_sem_cache)
		return -ENOMEM;
	ksem_workqueue = alloc_workqueue("ksem", WQ_UNBOUND, 0);
	if (ksem_workqueue)
		return 0;
	kmem_cache_destroy(ksem_sem_cache);
	return -ENOMEM;
}

/* Waits for the worker that may have dropped the module's last reference. */
void ksem_sem_exit(void)
{
	/* Until that worker is done, its semaphore's timer may queue it again. */
	flush_workqueue(ksem_workqueue);
	destroy_workqueue(ksem_workqueue);
	kmem_cache_destroy(ksem_sem_cache);
}
