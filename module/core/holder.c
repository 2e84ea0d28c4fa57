// SPDX-License-Identifier: GPL-2.0-only
/*
 * Who holds permits, and how they return when a process exits.
 *
 * A process's pid->wait_pidfd is woken after its descriptors are closed and
 * before wait() can report it, which is just when its permits should return.
 */
#include <linux/module.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "core/cache.h"
#include "core/hold.h"
#include "core/holder.h"
#include "core/place.h"
#include "core/process.h"
#include "core/queue.h"
#include "core/sem.h"
#include "core/user.h"
#include "core/wake.h"

static struct kmem_cache *ksem_holder_cache;

/* Runs under the wait queue's lock, which keeps ksem_holder_free() waiting. */
static int ksem_holder_exit_wake(struct wait_queue_entry *entry, unsigned int mode, int flags,
				 void *key)
{
	struct ksem_holder *holder = container_of(entry, struct ksem_holder, exit_wait);

	if (!ksem_process_exited(holder->pid))
		return 0;
	if (!holder->exit_comm[0])
		ksem_process_last_name(holder->pid, holder->exit_comm);
	ksem_wake(holder->sem, holder);
	ksem_wake_poller(holder->sem);
	return 0;
}

/* For ksem_holder_attach() or ksem_holder_discard(); or NULL. Not under a lock. */
struct ksem_holder *ksem_holder_new(void)
{
	return kmem_cache_zalloc(ksem_holder_cache, GFP_KERNEL);
}

void ksem_holder_discard(struct ksem_holder *holder)
{
	if (holder)
		kmem_cache_free(ksem_holder_cache, holder);
}

static bool ksem_holder_less(struct rb_node *a, const struct rb_node *b)
{
	return rb_entry(a, struct ksem_holder, node)->pid <
	       rb_entry(b, struct ksem_holder, node)->pid;
}

/**
 * ksem_holder_attach() - put a new holder to use
 * @holder: from ksem_holder_new()
 * @sem: the semaphore, locked
 * @pid: a process that has no holder there, or NULL for a driver
 * @spare: for ksem_user_get()
 *
 * Return: 0, or -ESRCH with @holder freed.
 */
int ksem_holder_attach(struct ksem_holder *holder, struct ksem_sem *sem, struct pid *pid,
		       struct ksem_user **spare)
{
	lockdep_assert_held(&sem->lock);
	__module_get(THIS_MODULE);
	holder->sem = ksem_sem_get(sem);
	holder->hold.holder = holder;
	holder->hold.kind = KSEM_HOLD_HOLDER;
	holder->user = ksem_user_get(sem, ksem_process_uid(pid), spare);
	if (!pid)
		return 0;

	holder->pid = get_pid(pid);
	rb_add(&holder->node, &sem->holders, ksem_holder_less);
	init_waitqueue_func_entry(&holder->exit_wait, ksem_holder_exit_wake);
	add_wait_queue(&pid->wait_pidfd, &holder->exit_wait);
	ksem_process_refresh(holder);

	/* The wait queue's lock orders this against the exit's wake-up. */
	if (!ksem_process_exited(pid))
		return 0;
	ksem_holder_free(holder);
	return -ESRCH;
}

void ksem_holder_free(struct ksem_holder *holder)
{
	struct ksem_sem *sem = holder->sem;

	lockdep_assert_held(&sem->lock);
	if (holder->pid) {
		remove_wait_queue(&holder->pid->wait_pidfd, &holder->exit_wait);
		rb_erase(&holder->node, &sem->holders);
		put_pid(holder->pid);
	}
	ksem_wake_forget(holder);
	ksem_place_drop_all(holder);
	ksem_user_put(sem, holder->user);
	kvfree(holder->hold.uses.use);
	kvfree(holder->spare_uses.use);
	kfree(holder->driver);
	ksem_holder_discard(holder);
	/*
	 * The caller has its own reference to the semaphore. It also pins the
	 * module, or else it is the worker, which unloading waits for.
	 */
	refcount_dec(&sem->refs);
	module_put(THIS_MODULE);
}

/* End @holder's hold. If others share it, it stays counted for them and takes no more. */
void ksem_holder_let_go(struct ksem_holder *holder, enum ksem_reason reason)
{
	struct ksem_share *share = holder->share;

	if (!share) {
		ksem_hold_end(&holder->hold, reason);
		return;
	}
	share->hold.flags = KSEM_WHO_RELEASED;
	ksem_hold_merge(&share->hold, &holder->hold);
	holder->share = NULL;
}

/* Stop keeping a process's @holder once it is idle, which may be now. */
void ksem_holder_dismiss(struct ksem_holder *holder)
{
	ksem_cache_recall(holder);
	holder->keep = false;
	ksem_holder_tidy(holder);
}

void ksem_holder_dismiss_all(struct ksem_sem *sem)
{
	struct ksem_holder *holder;
	struct rb_node *node, *next;

	for (node = rb_first(&sem->holders); node; node = next) {
		next = rb_next(node);
		holder = rb_entry(node, struct ksem_holder, node);
		ksem_place_drop_all(holder);
		ksem_holder_dismiss(holder);
		cond_resched();
	}
}

static void ksem_holder_process_exited(struct ksem_holder *holder)
{
	holder->dead = true;
	if (holder->exit_comm[0])
		memcpy(holder->comm, holder->exit_comm, sizeof(holder->comm));
	ksem_cache_recall(holder);
	ksem_place_drop_all(holder);
	/* Tagged requests are a process's own, and it has no threads left to make any. */
	ksem_queue_end_all(&holder->requests, -ESRCH, KSEM_REASON_EXIT);
	ksem_holder_let_go(holder, KSEM_REASON_EXIT);
	ksem_holder_dismiss(holder);
}

static void ksem_holder_driver_released(struct ksem_holder *holder)
{
	u32 permits = holder->hold.permits - atomic_read(&holder->outstanding);

	if (permits)
		ksem_hold_return(&holder->hold, permits, NULL, KSEM_REASON_RELEASE);
}

/* Act on what ksem_wake() was told of @holder. May free it. */
void ksem_holder_read_news(struct ksem_holder *holder)
{
	if (holder->pid)
		ksem_holder_process_exited(holder);
	else
		ksem_holder_driver_released(holder);
}

int __init ksem_holder_init(void)
{
	ksem_holder_cache = KMEM_CACHE(ksem_holder, SLAB_ACCOUNT);
	return ksem_holder_cache ? 0 : -ENOMEM;
}

/* After ksem_sem_exit(), which waits for the worker. */
void ksem_holder_exit(void)
{
	kmem_cache_destroy(ksem_holder_cache);
}
