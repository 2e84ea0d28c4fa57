// SPDX-License-Identifier: GPL-2.0-only
/* The life of a semaphore: creation, upkeep around its lock, removal. */
#include <linux/cred.h>
#include <linux/slab.h>

#include "core/holder.h"
#include "core/queue.h"
#include "core/sem.h"
#include "core/slots.h"

/* kmalloc() would round a semaphore up to 512 bytes. */
static struct kmem_cache *ksem_sem_cache;
static struct workqueue_struct *ksem_workqueue;

u64 ksem_id_block(void)
{
	static atomic64_t last = ATOMIC64_INIT(0);

	return atomic64_add_return(KSEM_ID_BLOCK, &last);
}

static void ksem_sem_work(struct work_struct *work)
{
	struct ksem_sem *sem = container_of(work, struct ksem_sem, work);

	/* A large weight goes in batches, each of which queues up behind others' work. */
	mutex_lock(&sem->lock);
	sem->count.hurry = true;
	ksem_sem_catch_up(sem);
	sem->count.hurry = false;
	ksem_count_unlock(&sem->count, &sem->lock);
	ksem_sem_put(sem);
}

/* Have a worker bring @sem up to date. Any context that has a reference. */
void ksem_sem_defer(struct ksem_sem *sem)
{
	ksem_sem_get(sem);
	if (!queue_work(ksem_workqueue, &sem->work))
		refcount_dec(&sem->refs);
}

/* A semaphore that nobody else can see yet, so its lock is not needed. */
struct ksem_sem *ksem_sem_new(const char *name, u32 flags, struct ksem_config *config)
{
	struct ksem_sem *sem;
	int err;

	sem = kmem_cache_zalloc(ksem_sem_cache, GFP_KERNEL);
	if (!sem)
		return ERR_PTR(-ENOMEM);

	memcpy(sem->name, name, KSEM_NAME_SIZE);
	sem->id = ksem_id_block();
	sem->last_id = sem->id;
	sem->unowned = flags & KSEM_OPEN_UNOWNED;
	refcount_set(&sem->refs, 1);
	raw_spin_lock_init(&sem->pending_lock);
	INIT_LIST_HEAD(&sem->pending);
	INIT_WORK(&sem->work, ksem_sem_work);
	mutex_init(&sem->lock);
	INIT_LIST_HEAD(&sem->holds);
	INIT_LIST_HEAD(&sem->line);
	INIT_LIST_HEAD(&sem->all_slots);
	sem->max_waiters = KSEM_UNLIMITED;
	sem->users = !!(flags & KSEM_OPEN_USE);
	sem->uid = flags & KSEM_OPEN_DRIVER ? GLOBAL_ROOT_UID : current_fsuid();
	sem->gid = flags & KSEM_OPEN_DRIVER ? GLOBAL_ROOT_GID : current_fsgid();
	sem->mode = 0664;
	sem->temporary = flags & KSEM_OPEN_TEMPORARY;

	err = ksem_config_apply(sem, config);
	if (err) {
		ksem_sem_put(sem);
		return ERR_PTR(err);
	}
	if (config->set & KSEM_CONFIG_INITIAL)
		sem->held = sem->limit - config->initial;
	ksem_count_init(&sem->count, sem->limit - sem->held);
	return sem;
}

void ksem_sem_put(struct ksem_sem *sem)
{
	if (!refcount_dec_and_test(&sem->refs))
		return;
	if (!sem->removed) {	/* never published */
		ksem_slots_replace(sem, NULL);
		ksem_quota_drop(&sem->charge);
	}
	mutex_destroy(&sem->lock);
	kmem_cache_free(ksem_sem_cache, sem);
}

/* Free the name and end every wait. Holders keep what they have. */
void ksem_sem_unlink(struct ksem_sem *sem)
{
	lockdep_assert_held(&sem->lock);
	sem->removed = true;
	ksem_queue_refuse_all(sem);
	ksem_holder_dismiss_all(sem);
	ksem_quota_refund(&sem->charge,
			  sem->charge.label_bytes - ksem_slots_bytes_after(sem, NULL));
	ksem_slots_replace(sem, NULL);
	sem->per_slot = 0;
	ksem_registry_delete(sem);
}

static bool ksem_sem_busy(const struct ksem_sem *sem)
{
	return sem->nr_waiters || !list_empty(&sem->holds);
}

/* Remove a temporary semaphore, and stop charging for a removed one, once it is idle. */
void ksem_sem_retire(struct ksem_sem *sem)
{
	if (ksem_sem_busy(sem))
		return;
	if (!sem->removed && !sem->users)
		ksem_sem_unlink(sem);
	/* Not sooner, or holding and removing by force would get round the quota. */
	if (sem->removed && sem->charge.user)
		ksem_quota_drop(&sem->charge);
}

void ksem_sem_catch_up(struct ksem_sem *sem)
{
	ksem_holder_reap(sem);
	ksem_sem_update(sem);
}

/* Undo an open with KSEM_OPEN_USE, but for its reference. */
void ksem_sem_stop_using(struct ksem_sem *sem)
{
	ksem_lock(sem);
	sem->users--;
	ksem_unlock(sem);
}

int ksem_sem_remove(struct ksem_sem *sem, bool force)
{
	int err;

	lockdep_assert_held(&sem->lock);
	err = ksem_access_manage(sem);
	if (err)
		return err;
	if (sem->removed)
		return -EIDRM;
	if (sem->gates || (!force && ksem_sem_busy(sem)))
		return -EBUSY;
	ksem_sem_unlink(sem);
	return 0;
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
	destroy_workqueue(ksem_workqueue);
	kmem_cache_destroy(ksem_sem_cache);
}
