/* SPDX-License-Identifier: GPL-2.0-only */
/* The plain semaphore's calls, file by file. Unless a comment says otherwise, they need its lock. */
#ifndef _KSEM_CORE_H
#define _KSEM_CORE_H

#include <linux/cred.h>
#include <linux/jiffies.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "core/types.h"
#include "options/options.h"

/* sem.c: a semaphore's memory and lock */

#define KSEM_ID_BLOCK	64

extern unsigned int ksem_max_refs;

int ksem_sem_init(void);
void ksem_sem_exit(void);
extern struct workqueue_struct *ksem_workqueue;

struct ksem_sem *ksem_sem_new(const char *name);
void ksem_sem_put(struct ksem_sem *sem);
int ksem_sem_check_refs(const struct ksem_sem *sem, bool may_acquire);
void ksem_sem_defer(struct ksem_sem *sem);
u64 ksem_id_block(void);
void __ksem_catch_up(struct ksem_sem *sem);
void ksem_unlock(struct ksem_sem *sem);
void ksem_unlink(struct ksem_sem *sem);

/* The first thing to do with the lock, but for ksem_count_leave(). */
static inline void ksem_catch_up(struct ksem_sem *sem)
{
	if (unlikely(READ_ONCE(sem->has_pending)))
		__ksem_catch_up(sem);
}

/* The caller has a reference to @sem. */
static inline void ksem_lock(struct ksem_sem *sem)
{
	mutex_lock(&sem->lock);
	ksem_catch_up(sem);
}

static inline struct ksem_sem *ksem_sem_get(struct ksem_sem *sem)
{
	refcount_inc(&sem->refs);
	return sem;
}

/* Ids come in blocks, so that semaphores rarely share a cache line over them. */
static inline u64 ksem_sem_new_id(struct ksem_sem *sem)
{
	if (unlikely(!(++sem->last_id % KSEM_ID_BLOCK)))
		sem->last_id = ksem_id_block();
	return sem->last_id;
}

/* The permits that the limit allows. After a shrink, more than the limit may be held. */
static inline u32 ksem_sem_free(const struct ksem_sem *sem)
{
	u32 held = sem->held - ksem_options_exempt(sem);

	return held < sem->limit ? sem->limit - held : 0;
}

static inline bool ksem_sem_busy(const struct ksem_sem *sem)
{
	return sem->nr_waiters || !list_empty(&sem->holds);
}

/* request.c: acquiring. All but the last two may drop the lock for a time. */

int ksem_request_acquire(struct ksem_holder *holder, u32 permits, ktime_t deadline);
int ksem_request_run(struct ksem_request *request, struct ksem_ask *ask);
int ksem_request_collect(struct ksem_request *request);
void ksem_request_init(struct ksem_request *request, struct ksem_holder *holder,
		       struct ksem_ask *ask);
void ksem_request_finish(struct ksem_request *request);

static inline struct ksem_request *ksem_request_of(struct ksem_hold *hold)
{
	return container_of(hold, struct ksem_request, hold);
}

/* queue.c: granting and refusing */

#define ksem_for_each_waiting(request, next, sem) \
	list_for_each_entry_safe(request, next, &(sem)->waiters, hold.node)

bool ksem_queue_take(struct ksem_holder *holder, u32 permits);
int ksem_queue_submit(struct ksem_request *request, struct ksem_ask *ask);
void __ksem_queue_advance(struct ksem_sem *sem, u32 free);
void ksem_queue_end(struct ksem_request *request, int err, enum ksem_reason reason);
void ksem_queue_suspend(struct ksem_request *request, int err);
void ksem_queue_refuse_all(struct ksem_sem *sem);
struct ksem_request *ksem_queue_find(struct ksem_sem *sem, u64 id);

static inline void ksem_queue_advance(struct ksem_sem *sem)
{
	u32 free = sem->nr_waiters ? ksem_sem_free(sem) : 0;

	if (free)
		__ksem_queue_advance(sem, free);
}

/* hold.c: granted permits, and releasing */

void ksem_hold_merge(struct ksem_hold *to, struct ksem_hold *from);
void ksem_hold_return(struct ksem_hold *hold, u32 permits, struct ksem_use *use,
		      enum ksem_reason reason);
struct ksem_hold *ksem_hold_find(struct ksem_sem *sem, u64 id);
int ksem_release(struct ksem_sem *sem, struct pid *pid, u32 permits, const struct ksem_which *which);

/* List @hold, which has its id and is getting its first permits. */
static inline void ksem_hold_start(struct ksem_hold *hold)
{
	hold->since = get_jiffies_64();
	list_add_tail(&hold->node, &hold->holder->sem->holds);
}

/* Grant @permits straight to @holder. They are free, and nobody waits. */
static inline void ksem_hold_add(struct ksem_holder *holder, u32 permits)
{
	struct ksem_hold *hold = &holder->hold;
	struct ksem_sem *sem = holder->sem;

	if (!hold->permits) {
		hold->id = ksem_sem_new_id(sem);
		ksem_hold_start(hold);
	}
	hold->permits += permits;
	holder->user->held += permits;
	sem->held += permits;
	sem->stats.grants++;
}

/* Empty a hold that is on no list. */
static inline void ksem_hold_clear(struct ksem_hold *hold)
{
	hold->permits = 0;
	if (unlikely(hold->note)) {
		kfree(hold->note);
		hold->note = NULL;
	}
	ksem_options_clear(hold);
}

/* Take @hold off the list of holds, leaving the count as it is. */
static inline void ksem_hold_forget(struct ksem_hold *hold)
{
	list_del(&hold->node);
	ksem_hold_clear(hold);
}

static inline void ksem_hold_end(struct ksem_hold *hold, enum ksem_reason reason)
{
	if (hold->permits)
		ksem_hold_return(hold, hold->permits, NULL, reason);
}

/* holder.c: processes, drivers and users, and what happens at an exit */

int ksem_holder_init(void);
void ksem_holder_exit(void);
struct ksem_holder *ksem_holder_get(struct ksem_sem *sem, struct pid *pid);
struct ksem_holder *ksem_holder_add(struct ksem_sem *sem, struct pid *pid);
void ksem_holder_free(struct ksem_holder *holder);
void ksem_holder_dismiss(struct ksem_holder *holder);
void ksem_holder_catch_up(struct ksem_holder *holder);
void ksem_holder_refresh(struct ksem_holder *holder);
bool ksem_process_exited(struct pid *pid);

#define ksem_holder_of(rb)	rb_entry_safe(rb, struct ksem_holder, node)

/* Not rb_find(): every acquire and release comes here. */
static inline struct ksem_holder *ksem_holder_find(struct ksem_sem *sem, const struct pid *pid)
{
	struct rb_node *node = sem->holders.rb_node;

	lockdep_assert_held(&sem->lock);
	while (node) {
		struct ksem_holder *holder = rb_entry(node, struct ksem_holder, node);

		if (holder->pid == pid)
			return holder;
		node = pid < holder->pid ? node->rb_left : node->rb_right;
	}
	return NULL;
}

static inline bool ksem_holder_idle(const struct ksem_holder *holder)
{
	return !holder->hold.permits && !holder->pins;
}

/* Retain the current process's @holder for its next acquire, if there can be one. */
static inline void ksem_holder_retain(struct ksem_holder *holder)
{
	holder->retained = !holder->sem->removed;
}

/* Free @holder if nothing needs it. */
static inline void ksem_holder_tidy(struct ksem_holder *holder)
{
	if (!holder->retained && ksem_holder_idle(holder))
		ksem_holder_free(holder);
}

static inline bool ksem_user_is(const struct ksem_user *user, kuid_t uid)
{
	return user->uid == __kuid_val(uid);
}

/* pending.c: getting the lock taken from where it cannot be */

bool ksem_pending_wake_sleeper(struct ksem_sem *sem, struct ksem_holder *holder);
void ksem_pending_add(struct ksem_sem *sem, struct ksem_holder *holder);
void ksem_pending_wake_poller(struct ksem_sem *sem);
struct ksem_holder *ksem_pending_next(struct ksem_sem *sem);
void ksem_pending_forget(struct ksem_holder *holder);
void ksem_urgency_add(struct ksem_sem *sem, struct ksem_request *request);
void ksem_urgency_remove(struct ksem_sem *sem, struct ksem_request *request);
u32 ksem_urgency_highest(const struct ksem_sem *sem);

/* names.c: finding and creating by name. No semaphore is locked, but to delete its name. */

/* Besides KSEM_OPEN_*: check no credentials, and create for root. */
#define KSEM_OPEN_DRIVER	BIT(31)

int ksem_names_init(void);
void ksem_names_exit(void);
int ksem_name_check(const char *name);
struct ksem_sem *ksem_names_open(const char *name, u32 flags, struct ksem_config *config,
				 u32 *rights);
void ksem_names_close(struct ksem_sem *sem, u32 rights);
void ksem_names_delete(struct ksem_sem *sem);
struct ksem_sem *ksem_names_next(unsigned long *index);
void ksem_names_empty(void);

/* access.c: the current task's rights and quotas */

extern unsigned int ksem_user_semaphores, ksem_user_label_bytes;

u32 ksem_access_mode(const struct ksem_sem *sem);
bool ksem_access_is_admin(void);
u32 ksem_access_rights(const struct ksem_sem *sem);
int ksem_access_manage(const struct ksem_sem *sem);
int ksem_access_change(const struct ksem_sem *sem);
int ksem_access_prioritize(const struct ksem_sem *sem);
int ksem_access_chown(const struct ksem_sem *sem, kuid_t uid, kgid_t gid);
int ksem_access_process(struct pid *pid);
bool ksem_signal_as(const struct cred *cred, struct pid *pid, int signal);
struct ksem_quota *ksem_quota_new(void);
int ksem_quota_charge(struct ksem_charge *charge, kuid_t uid, unsigned int label_bytes,
		      struct ksem_quota **spare);
void ksem_quota_refund(struct ksem_charge *charge, unsigned int label_bytes);
void ksem_quota_drop(struct ksem_charge *charge);

/* manage.c: acting on others' holds and requests */

int ksem_revoke(struct ksem_sem *sem, u64 id);
int ksem_end_wait(struct ksem_sem *sem, u64 id);
int ksem_remove(struct ksem_sem *sem, bool force);

#endif /* _KSEM_CORE_H */
