// SPDX-License-Identifier: GPL-2.0-only
/*
 * Who holds permits, and how they return when a process exits.
 *
 * A process's pid->wait_pidfd is woken after its descriptors are closed and
 * before wait() can report it, which is just when its permits should return.
 */
#include <linux/cred.h>
#include <linux/module.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "core/share.h"
#include "core/queue.h"

/* Has every thread exited? A leader that went first stays a zombie until then. */
bool ksem_process_exited(struct pid *pid)
{
	struct task_struct *leader;
	bool exited;

	rcu_read_lock();
	leader = pid_task(pid, PIDTYPE_TGID);
	exited = !leader || (READ_ONCE(leader->exit_state) && thread_group_empty(leader));
	rcu_read_unlock();
	return exited;
}

/* Leave news of @owner for the next holder of the lock. Any context. */
void ksem_holder_notify(struct ksem_holder *owner)
{
	struct ksem_sem *sem = owner->sem;
	unsigned long flags;

	raw_spin_lock_irqsave(&sem->pending_lock, flags);
	if (list_empty(&owner->pending))
		list_add_tail(&owner->pending, &sem->pending);
	raw_spin_unlock_irqrestore(&sem->pending_lock, flags);
	ksem_sem_defer(sem);
}

/* Runs under the wait queue's lock, which keeps ksem_holder_free() waiting. */
static int ksem_holder_exit_wake(struct wait_queue_entry *entry, unsigned int mode, int flags,
				void *key)
{
	struct ksem_holder *owner = container_of(entry, struct ksem_holder, exit_wait);

	if (ksem_process_exited(owner->pid))
		ksem_holder_notify(owner);
	return 0;
}

struct ksem_holder *ksem_holder_new(struct ksem_sem *sem)
{
	struct ksem_holder *owner = kzalloc(sizeof(*owner), GFP_KERNEL_ACCOUNT);

	if (!owner)
		return ERR_PTR(-ENOMEM);
	__module_get(THIS_MODULE);
	owner->sem = ksem_sem_get(sem);
	owner->hold.owner = owner;
	owner->hold.kind = KSEM_HOLD_HOLDER;
	INIT_LIST_HEAD(&owner->pending);
	return owner;
}

static bool ksem_holder_less(struct rb_node *a, const struct rb_node *b)
{
	return rb_entry(a, struct ksem_holder, node)->pid <
	       rb_entry(b, struct ksem_holder, node)->pid;
}

/* Make the owner for the process @pid, which has none. */
struct ksem_holder *ksem_holder_watch(struct ksem_sem *sem, struct pid *pid)
{
	struct ksem_holder *owner = ksem_holder_new(sem);

	lockdep_assert_held(&sem->lock);
	if (IS_ERR(owner))
		return owner;
	owner->pid = get_pid(pid);
	rb_add(&owner->node, &sem->owners, ksem_holder_less);
	init_waitqueue_func_entry(&owner->exit_wait, ksem_holder_exit_wake);
	add_wait_queue(&pid->wait_pidfd, &owner->exit_wait);
	ksem_holder_refresh(owner);

	/* The wait queue's lock orders this against the exit's wake-up. */
	if (ksem_process_exited(pid)) {
		ksem_holder_free(owner);
		return ERR_PTR(-ESRCH);
	}
	return owner;
}

void ksem_holder_free(struct ksem_holder *owner)
{
	struct ksem_sem *sem = owner->sem;

	lockdep_assert_held(&sem->lock);
	if (owner->pid) {
		remove_wait_queue(&owner->pid->wait_pidfd, &owner->exit_wait);
		rb_erase(&owner->node, &sem->owners);
		put_pid(owner->pid);
	}
	raw_spin_lock_irq(&sem->pending_lock);
	list_del(&owner->pending);
	raw_spin_unlock_irq(&sem->pending_lock);

	kvfree(owner->hold.uses.use);
	kvfree(owner->spare_uses.use);
	kfree(owner->driver);
	kfree(owner);
	/*
	 * The caller has its own reference to the semaphore. It also pins the
	 * module, or else it is the worker, which unloading waits for.
	 */
	refcount_dec(&sem->refs);
	module_put(THIS_MODULE);
}

/* Note the process's name and user, for listings that outlive it. */
void ksem_holder_refresh(struct ksem_holder *owner)
{
	struct task_struct *task;

	rcu_read_lock();
	task = pid_task(owner->pid, PIDTYPE_TGID);
	if (task) {
		owner->uid = task_uid(task);
		get_task_comm(owner->comm, task);
	}
	rcu_read_unlock();
}

void ksem_holder_refresh_all(struct ksem_sem *sem)
{
	struct ksem_holder *owner, *next;

	lockdep_assert_held(&sem->lock);
	rbtree_postorder_for_each_entry_safe(owner, next, &sem->owners, node)
		ksem_holder_refresh(owner);
}

/* Stop keeping a process's @owner once it is idle, which may be now. */
void ksem_holder_dismiss(struct ksem_holder *owner)
{
	owner->keep = false;
	ksem_holder_tidy(owner);
}

void ksem_holder_dismiss_all(struct ksem_sem *sem)
{
	struct rb_node *node, *next;

	for (node = rb_first(&sem->owners); node; node = next) {
		next = rb_next(node);
		ksem_holder_dismiss(rb_entry(node, struct ksem_holder, node));
		cond_resched();
	}
}

static void ksem_holder_exit(struct ksem_holder *owner)
{
	/* It has no threads left, so none of them is opening a gate. */
	owner->dead = true;
	ksem_request_end_all(&owner->requests, -ESRCH, KSEM_REASON_EXIT);
	if (owner->hold_pin)
		ksem_share_inherit(owner);
	ksem_hold_end(&owner->hold, KSEM_REASON_EXIT);
	ksem_holder_dismiss(owner);
}

static void ksem_holder_driver_released(struct ksem_holder *owner)
{
	u32 permits = owner->hold.permits - atomic_read(&owner->outstanding);

	if (permits)
		ksem_hold_return(&owner->hold, permits, KSEM_REASON_RELEASE);
}

/* Act on what ksem_holder_notify() has left. */
void ksem_holder_reap(struct ksem_sem *sem)
{
	struct ksem_holder *owner;

	lockdep_assert_held(&sem->lock);
	for (;;) {
		raw_spin_lock_irq(&sem->pending_lock);
		owner = list_first_entry_or_null(&sem->pending, struct ksem_holder, pending);
		if (owner)
			list_del_init(&owner->pending);
		raw_spin_unlock_irq(&sem->pending_lock);
		if (!owner)
			return;

		if (owner->pid)
			ksem_holder_exit(owner);
		else
			ksem_holder_driver_released(owner);
		cond_resched();
	}
}
