/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_SEM_H
#define _KSEM_SEM_H

#include <linux/mutex.h>
#include <linux/rbtree.h>
#include <linux/refcount.h>
#include <linux/rhashtable-types.h>
#include <linux/spinlock.h>
#include <linux/workqueue.h>
#include <uapi/linux/ksem.h>

#include "core/count.h"
#include "core/quota.h"

/* Counters, as struct ksem_rec_info describes them. */
struct ksem_stats {
	u64 grants, timeouts, refusals;
	u64 wait_total_ns, wait_max_ns;
};

/**
 * struct ksem_sem - a named semaphore
 * @name: zero-padded; constant
 * @id: constant
 * @unowned: constant
 * @refs: the registry, handles, owners, polled requests, gates and @work
 * @by_name: under the registry's lock
 * @index: its place in listings; constant once published
 * @pending_lock: guards @pending; taken in any context
 * @pending: owners that have exited or released without @lock
 * @work: deals with @pending, and with what a dying task left undone
 * @lock: guards all that follows, and every owner, hold, request, pin and slot
 * @count: the free permits
 * @limit: permits in all
 * @held: permits granted
 * @holds: every ksem_hold that has permits, oldest first
 * @line: the holds of waiting requests, in order
 * @nr_waiters: the length of @line
 * @max_waiters: its bound
 * @owners: the ksem_holders of processes, by struct pid
 * @last_id: the latest id given to a hold
 * @slots: the labels that are granted, or NULL
 * @all_slots: those, and dropped ones that are still held
 * @per_slot: permits for each of @slots
 * @users: handles for acquiring, and drivers
 * @gates: gates that lead here
 * @uid: the owner
 * @gid: the group
 * @mode: permission bits
 * @temporary: remove it when it falls idle
 * @removed: out of the registry
 * @charge: against @uid's quota, until it is removed and nobody holds it
 * @stats: counters
 */
struct ksem_sem {
	char name[KSEM_NAME_SIZE];
	u64 id;
	bool unowned;
	refcount_t refs;
	struct rhash_head by_name;
	u32 index;

	raw_spinlock_t pending_lock;
	struct list_head pending;
	struct work_struct work;

	struct mutex lock;
	struct ksem_count count;
	u32 limit, held;
	struct list_head holds, line;
	u32 nr_waiters, max_waiters;
	struct rb_root owners;
	u64 last_id;
	struct ksem_slots *slots;
	struct list_head all_slots;
	u32 per_slot;
	unsigned int users, gates;
	kuid_t uid;
	kgid_t gid;
	umode_t mode;
	bool temporary, removed;
	struct ksem_charge charge;
	struct ksem_stats stats;
};

/**
 * struct ksem_config - settings whose form and ranges have been checked
 * @set: KSEM_CONFIG_*: the fields that count
 * @limit: permits in all
 * @per_slot: permits for each label
 * @max_waiters: the longest queue
 * @initial: free permits of a new unowned semaphore
 * @mode: permission bits
 * @uid: the owner
 * @gid: the group
 * @slots: the labels, or NULL for none; set to NULL when a semaphore takes them
 */
struct ksem_config {
	u32 set;
	u32 limit, per_slot, max_waiters, initial;
	umode_t mode;
	kuid_t uid;
	kgid_t gid;
	struct ksem_slots *slots;
};

/* sem.c */
int ksem_sem_init(void);
void ksem_sem_exit(void);
struct ksem_sem *ksem_sem_new(const char *name, u32 flags, struct ksem_config *config);
void ksem_sem_put(struct ksem_sem *sem);
void ksem_sem_defer(struct ksem_sem *sem);
void ksem_sem_catch_up(struct ksem_sem *sem);
void ksem_sem_retire(struct ksem_sem *sem);
void ksem_sem_stop_using(struct ksem_sem *sem);
void ksem_sem_unlink(struct ksem_sem *sem);
int ksem_sem_remove(struct ksem_sem *sem, bool force);
u64 ksem_id_block(void);

/* config.c */
int ksem_config_check_new(const struct ksem_config *config, bool unowned);
int ksem_config_apply(struct ksem_sem *sem, struct ksem_config *config);
int ksem_sem_set(struct ksem_sem *sem, struct ksem_config *config);

/* access.c */
u32 ksem_access_rights(const struct ksem_sem *sem);
int ksem_access_manage(const struct ksem_sem *sem);
int ksem_access_change(const struct ksem_sem *sem);
int ksem_access_chown(const struct ksem_sem *sem, kuid_t uid, kgid_t gid);

/* queue.c */
bool ksem_queue_advance(struct ksem_sem *sem);

/* registry.c */
#define KSEM_OPEN_DRIVER	BIT(31)	/* check no credentials; create for root */

int ksem_registry_init(void);
void ksem_registry_exit(void);
int ksem_name_check(const char *name);
struct ksem_sem *ksem_registry_open(const char *name, u32 flags, struct ksem_config *config,
				    u32 *rights);
struct ksem_sem *ksem_registry_next(unsigned long *index);
void ksem_registry_delete(struct ksem_sem *sem);

static inline struct ksem_sem *ksem_sem_get(struct ksem_sem *sem)
{
	refcount_inc(&sem->refs);
	return sem;
}

/*
 * Lock @sem, to which the caller has a reference, and deal with exits and driver
 * releases first: whoever has seen one happen must find its permits returned.
 */
static inline void ksem_lock(struct ksem_sem *sem)
{
	mutex_lock(&sem->lock);
	if (unlikely(!list_empty(&sem->pending)))
		ksem_sem_catch_up(sem);
}

/* For calls that may simply fail: a large weight can keep the lock for a while. */
static inline int __must_check ksem_lock_killable(struct ksem_sem *sem)
{
	if (mutex_lock_killable(&sem->lock))
		return -EINTR;
	if (unlikely(!list_empty(&sem->pending)))
		ksem_sem_catch_up(sem);
	return 0;
}

/* Grant what now fits, bring the count up to date, and let an idle semaphore go. */
static inline void ksem_sem_update(struct ksem_sem *sem)
{
	bool done = true;

	lockdep_assert_held(&sem->lock);
	if (sem->nr_waiters && sem->held < sem->limit)
		done = ksem_queue_advance(sem);
	if (!sem->nr_waiters && sem->count.spare)
		done = ksem_count_settle(&sem->count);
	if (unlikely(!done))
		ksem_sem_defer(sem);
	if (unlikely(sem->temporary || sem->removed))
		ksem_sem_retire(sem);
}

/* Act on whatever has changed, and unlock. No path can forget a waiter. */
static inline void ksem_unlock(struct ksem_sem *sem)
{
	ksem_sem_update(sem);
	if (sem->count.unsent)
		ksem_count_unlock(&sem->count, &sem->lock);
	else
		mutex_unlock(&sem->lock);
}

#define KSEM_ID_BLOCK	64

/* Ids come in blocks so that semaphores rarely share a cache line over them. */
static inline u64 ksem_sem_new_id(struct ksem_sem *sem)
{
	if (unlikely(!(++sem->last_id % KSEM_ID_BLOCK)))
		sem->last_id = ksem_id_block();
	return sem->last_id;
}

#endif /* _KSEM_SEM_H */
