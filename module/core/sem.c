// SPDX-License-Identifier: GPL-2.0-only
/* A semaphore's memory, references and worker. */
#include <linux/moduleparam.h>
#include <linux/slab.h>

#include "core/access.h"
#include "core/boost_fork.h"
#include "core/labels.h"
#include "core/sem.h"
#include "core/time_limit.h"

/* kmalloc() would round a semaphore up to 512 bytes. */
static struct kmem_cache *ksem_sem_cache;
static struct workqueue_struct *ksem_workqueue;

unsigned int ksem_max_refs = 1 << 20;
module_param_named(max_refs, ksem_max_refs, uint, 0644);
MODULE_PARM_DESC(max_refs, "Descriptors, gate opens and holders that one semaphore may have");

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

/* Have ksem_sem.work run, with a reference. Any context that has one itself. */
void ksem_sem_defer(struct ksem_sem *sem)
{
	ksem_sem_get(sem);
	if (!queue_work(ksem_workqueue, &sem->work))
		refcount_dec(&sem->refs);
}

/* A semaphore with no permits and no settings, or NULL. */
struct ksem_sem *ksem_sem_new(const char *name, work_func_t work)
{
	struct ksem_sem *sem = kmem_cache_zalloc(ksem_sem_cache, GFP_KERNEL);

	if (!sem)
		return NULL;
	memcpy(sem->name, name, KSEM_NAME_SIZE);
	sem->id = ksem_id_block();
	sem->last_id = sem->id;
	refcount_set(&sem->refs, 1);
	raw_spin_lock_init(&sem->wake_lock);
	INIT_WORK(&sem->work, work);
	mutex_init(&sem->lock);
	ksem_count_init(&sem->count, 0);
	INIT_LIST_HEAD(&sem->holds);
	sem->max_waiters = KSEM_UNLIMITED;
	return sem;
}

void ksem_sem_put(struct ksem_sem *sem)
{
	if (!refcount_dec_and_test(&sem->refs))
		return;
	/* Its timer runs only while it has a name or a holder. */
	if (sem->queue) {
		ksem_slots_replace(sem->queue, NULL);
		ksem_time_limit_put(sem->queue->time_limit);
		if (sem->queue->policy.inherit && !sem->removed)
			ksem_boost_fork_put();
		kfree(sem->queue->rate);
		kfree(sem->queue);
	}
	ksem_quota_drop(&sem->charge);
	mutex_destroy(&sem->lock);
	kmem_cache_free(ksem_sem_cache, sem);
}

int __init ksem_sem_init(void)
{
	ksem_sem_cache = KMEM_CACHE(ksem_sem, SLAB_ACCOUNT | SLAB_HWCACHE_ALIGN);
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
