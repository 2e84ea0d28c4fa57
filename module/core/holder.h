/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_HOLDER_H
#define _KSEM_HOLDER_H

#include <linux/sched.h>
#include <linux/wait.h>

#include "core/hold.h"

/**
 * struct ksem_holder - one process's, or one driver's, dealings with a semaphore
 * @node: a process: in ksem_sem.owners
 * @pid: the thread group, or NULL for a driver
 * @sem: the semaphore
 * @hold: what it acquired and has not released
 * @requests: its unfinished requests, but for those in @opens
 * @opens: the requests of its opens of gates
 * @spare_uses: an array for its next request's labels
 * @hold_pin: the opens that share @hold, or NULL
 * @gate_pin: the opens that share the permit that one of them acquired, or NULL
 * @pins: pins that point here, those two or older ones
 * @keep: do not free it when idle: the process has a handle, or the driver lives
 * @dead: the process's exit has been dealt with
 * @exit_wait: on @pid's wait_pidfd
 * @pending: in ksem_sem.pending, or empty
 * @outstanding: a driver: @hold's permits less those released; needs no lock
 * @uid: a process: its real uid when last seen
 * @comm: a process: its name when last seen
 * @driver: a driver: its name
 *
 * It pins the semaphore and the module.
 */
struct ksem_holder {
	struct rb_node node;
	struct pid *pid;
	struct ksem_sem *sem;
	struct ksem_hold hold;
	struct hlist_head requests, opens;
	struct ksem_uses spare_uses;
	struct ksem_share *hold_pin, *gate_pin;
	unsigned int pins;
	bool keep, dead;
	struct wait_queue_entry exit_wait;
	struct list_head pending;
	atomic_t outstanding;
	kuid_t uid;
	char comm[TASK_COMM_LEN];
	const char *driver;
};

bool ksem_process_exited(struct pid *pid);
struct ksem_holder *ksem_holder_new(struct ksem_sem *sem);
struct ksem_holder *ksem_holder_watch(struct ksem_sem *sem, struct pid *pid);
void ksem_holder_free(struct ksem_holder *owner);
void ksem_holder_refresh(struct ksem_holder *owner);
void ksem_holder_refresh_all(struct ksem_sem *sem);
void ksem_holder_dismiss(struct ksem_holder *owner);
void ksem_holder_dismiss_all(struct ksem_sem *sem);
void ksem_holder_notify(struct ksem_holder *owner);
void ksem_holder_reap(struct ksem_sem *sem);

static inline struct ksem_holder *ksem_holder_find(struct ksem_sem *sem, const struct pid *pid)
{
	struct rb_node *node = sem->owners.rb_node;

	lockdep_assert_held(&sem->lock);
	while (node) {
		struct ksem_holder *owner = rb_entry(node, struct ksem_holder, node);

		if (owner->pid == pid)
			return owner;
		node = pid < owner->pid ? node->rb_left : node->rb_right;
	}
	return NULL;
}

/* Find or make @pid's owner. Before unlocking, acquire for it or give it a request. */
static inline struct ksem_holder *ksem_holder_get(struct ksem_sem *sem, struct pid *pid)
{
	struct ksem_holder *owner = ksem_holder_find(sem, pid);

	if (!owner)
		return ksem_holder_watch(sem, pid);
	return owner->dead ? ERR_PTR(-ESRCH) : owner;
}

/* Keep the current process's @owner for its next acquire, if there can be one. */
static inline void ksem_holder_keep(struct ksem_holder *owner)
{
	owner->keep = !owner->sem->removed;
}

/* Free @owner if nothing needs it. */
static inline void ksem_holder_tidy(struct ksem_holder *owner)
{
	if (!owner->keep && !owner->hold.permits && !owner->pins &&
	    hlist_empty(&owner->requests) && hlist_empty(&owner->opens))
		ksem_holder_free(owner);
}

#endif /* _KSEM_HOLDER_H */
