// SPDX-License-Identifier: GPL-2.0-only
/*
 * Who holds permits, and how they return when a process exits.
 *
 * A process's pid->wait_pidfd is woken after its descriptors are closed and
 * before wait() can report it, which is just when its permits should return.
 */
#include <linux/module.h>
#include <linux/slab.h>

#include "core/core.h"

static struct kmem_cache *ksem_holder_cache;

/* Processes */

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

/* Its real uid; INVALID_UID if it is gone or @pid is NULL. */
static kuid_t ksem_process_uid(struct pid *pid)
{
	struct task_struct *leader;
	kuid_t uid;

	if (likely(pid == task_tgid(current)))
		return current_uid();
	rcu_read_lock();
	leader = pid_task(pid, PIDTYPE_TGID);
	uid = leader ? task_uid(leader) : INVALID_UID;
	rcu_read_unlock();
	return uid;
}

/* Note the name and user of @holder's process, for listings and events that outlive it. */
void ksem_holder_refresh(struct ksem_holder *holder)
{
	struct task_struct *leader;

	rcu_read_lock();
	leader = pid_task(holder->pid, PIDTYPE_TGID);
	if (leader) {
		holder->uid = task_uid(leader);
		get_task_comm(holder->comm, leader);
	}
	rcu_read_unlock();
}

/* Users. All drivers count as the user INVALID_UID. */

static int ksem_user_compare(struct rb_node *left, const struct rb_node *right)
{
	u32 a = rb_entry(left, struct ksem_user, node)->uid;
	u32 b = rb_entry(right, struct ksem_user, node)->uid;

	return (a > b) - (a < b);
}

/* A reference to the record of @uid. Takes *@spare if there is none yet. */
static struct ksem_user *ksem_user_get(struct ksem_sem *sem, kuid_t uid, struct ksem_user **spare)
{
	struct ksem_user *user = *spare;
	struct rb_node *known;

	user->uid = __kuid_val(uid);
	user->uncapped = !uid_valid(uid);
	known = rb_find_add(&user->node, &sem->users, ksem_user_compare);
	if (known)
		user = rb_entry(known, struct ksem_user, node);
	else
		*spare = NULL;
	sem->nr_users += !known;
	user->refs++;
	return user;
}

static void ksem_user_tidy(struct ksem_sem *sem, struct ksem_user *user)
{
	if (user->refs)
		return;
	rb_erase(&user->node, &sem->users);
	sem->nr_users--;
	kfree(user);
}

/* An option may remember a user for as long as others use the semaphore, up to a bound. */
static void ksem_user_put(struct ksem_sem *sem, struct ksem_user *user)
{
	struct rb_node *node, *next;

	user->refs--;
	if (!RB_EMPTY_ROOT(&sem->holders)) {
		if (!ksem_options_remember(sem, user) || sem->nr_users > READ_ONCE(ksem_max_refs))
			ksem_user_tidy(sem, user);
		return;
	}
	for (node = rb_first(&sem->users); node; node = next) {
		next = rb_next(node);
		ksem_user_tidy(sem, rb_entry(node, struct ksem_user, node));
	}
}

/* Holders */

/* Runs under the wait queue's lock, which ksem_holder_free() must wait for. */
static int ksem_holder_exit_wake(struct wait_queue_entry *entry, unsigned int mode, int flags,
				 void *key)
{
	struct ksem_holder *holder = container_of(entry, struct ksem_holder, exit_wait);
	struct task_struct *leader;

	if (!ksem_process_exited(holder->pid))
		return 0;
	rcu_read_lock();
	leader = pid_task(holder->pid, PIDTYPE_TGID);
	/* Nothing can rename it any more, so this needs no lock. */
	if (leader && !holder->exit_comm[0])
		strscpy(holder->exit_comm, leader->comm, sizeof(holder->exit_comm));
	rcu_read_unlock();
	ksem_pending_add(holder->sem, holder);
	ksem_pending_wake_poller(holder->sem);
	return 0;
}

static bool ksem_holder_less(struct rb_node *a, const struct rb_node *b)
{
	return rb_entry(a, struct ksem_holder, node)->pid <
	       rb_entry(b, struct ksem_holder, node)->pid;
}

/* Put the new @holder to use. Returns 0, or -ESRCH with @holder freed. */
static int ksem_holder_attach(struct ksem_holder *holder, struct ksem_sem *sem, struct pid *pid,
			      struct ksem_user **spare)
{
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
	ksem_holder_refresh(holder);

	/* The wait queue's lock orders this against the exit's wake-up. */
	if (!ksem_process_exited(pid))
		return 0;
	ksem_holder_free(holder);
	return -ESRCH;
}

/* Is @holder's user still right? One that has or awaits permits stays with the user that it has. */
static bool ksem_holder_user_stands(struct ksem_holder *holder, kuid_t uid)
{
	ksem_options_settle(holder);
	return ksem_user_is(holder->user, uid) || !ksem_holder_idle(holder);
}

static int ksem_holder_set_user(struct ksem_holder *holder, struct ksem_user **spare)
{
	struct ksem_user *old = holder->user;
	kuid_t uid = ksem_process_uid(holder->pid);

	if (holder->dead || !uid_valid(uid))
		return -ESRCH;
	if (!ksem_holder_user_stands(holder, uid)) {
		holder->user = ksem_user_get(holder->sem, uid, spare);
		ksem_user_put(holder->sem, old);
	}
	return 0;
}

/* The slow half of ksem_holder_get(), which drops the lock. A NULL @pid makes a driver's holder. */
struct ksem_holder *ksem_holder_add(struct ksem_sem *sem, struct pid *pid)
{
	struct ksem_holder *holder, *fresh;
	struct ksem_user *user;
	int err;

	ksem_unlock(sem);
	fresh = kmem_cache_zalloc(ksem_holder_cache, GFP_KERNEL);
	user = kzalloc(sizeof(*user), GFP_KERNEL_ACCOUNT);
	ksem_lock(sem);

	holder = ksem_holder_find(sem, pid);
	if (!fresh || !user) {
		err = -ENOMEM;
	} else if (holder) {
		err = ksem_holder_set_user(holder, &user);
	} else if (pid && ksem_sem_check_refs(sem, true)) {
		err = -EUSERS;
	} else {
		swap(holder, fresh);
		err = ksem_holder_attach(holder, sem, pid, &user);
	}
	if (fresh)
		kmem_cache_free(ksem_holder_cache, fresh);
	kfree(user);
	return err ? ERR_PTR(err) : holder;
}

/* Find or make the holder of the process @pid. Before unlocking, retain, pin or tidy it. */
struct ksem_holder *ksem_holder_get(struct ksem_sem *sem, struct pid *pid)
{
	struct ksem_holder *holder = ksem_holder_find(sem, pid);

	if (likely(holder && !holder->dead && ksem_holder_user_stands(holder, ksem_process_uid(pid))))
		return holder;
	return ksem_holder_add(sem, pid);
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
	ksem_pending_forget(holder);
	ksem_user_put(sem, holder->user);
	ksem_options_free_holder(holder);
	kfree(holder->driver);
	kmem_cache_free(ksem_holder_cache, holder);
	/*
	 * The caller has its own reference to the semaphore. It also pins the
	 * module, or else it is the worker, which unloading waits for.
	 */
	refcount_dec(&sem->refs);
	module_put(THIS_MODULE);
}

/* Free a process's @holder once it is idle, which may be now. */
void ksem_holder_dismiss(struct ksem_holder *holder)
{
	ksem_options_settle(holder);
	holder->retained = false;
	ksem_holder_tidy(holder);
}

static void ksem_holder_process_exited(struct ksem_holder *holder)
{
	struct ksem_request *request;

	holder->dead = true;
	if (holder->exit_comm[0])
		memcpy(holder->comm, holder->exit_comm, sizeof(holder->comm));
	ksem_options_exit(holder);
	hlist_for_each_entry(request, &holder->requests, node) {
		ksem_queue_end(request, -ESRCH, KSEM_REASON_EXIT);
		cond_resched();
	}
	ksem_hold_end(&holder->hold, KSEM_REASON_EXIT);
	ksem_holder_dismiss(holder);
}

static void ksem_holder_driver_released(struct ksem_holder *holder)
{
	u32 permits = holder->hold.permits - atomic_read(&holder->outstanding);

	if (permits)
		ksem_hold_return(&holder->hold, permits, NULL, KSEM_REASON_RELEASE);
}

/* Act on what made @holder pending. May free it. */
void ksem_holder_catch_up(struct ksem_holder *holder)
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
