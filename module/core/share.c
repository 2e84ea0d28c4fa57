// SPDX-License-Identifier: GPL-2.0-only
/* How opens of a gate are counted: by job, and for as long as the device is open. */
#include <linux/cred.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "core/share.h"
#include "core/queue.h"

/* The nearest ancestor with our real uid that holds permits which it asked for. */
static struct ksem_holder *ksem_share_ancestor(struct ksem_sem *sem)
{
	struct task_struct *task = current;
	struct ksem_holder *owner = NULL;

	rcu_read_lock();
	/* A reaped task's ->real_parent is stale; our own ancestry has changed by then. */
	while (!owner && task != &init_task && pid_alive(task)) {
		task = rcu_dereference(task->real_parent);
		if (!pid_alive(task) || !uid_eq(task_uid(task), current_uid()))
			continue;
		owner = ksem_holder_find(sem, task_tgid(task));
		if (owner && !owner->hold.permits)
			owner = NULL;
	}
	rcu_read_unlock();
	return owner;
}

static struct ksem_share *ksem_share_attach(struct ksem_holder *owner, struct ksem_share **fresh)
{
	struct ksem_share *pin = *fresh;

	*fresh = NULL;
	pin->hold.owner = owner;
	pin->hold.kind = KSEM_HOLD_SHARE;
	owner->pins++;
	return pin;
}

/* The pin of the job that the current task belongs to, or NULL if that holds nothing. */
static struct ksem_share *ksem_share_find(struct ksem_sem *sem, struct ksem_share **fresh)
{
	struct ksem_holder *owner = ksem_holder_find(sem, task_tgid(current));

	if (!owner || !owner->hold.permits) {
		if (owner && owner->gate_pin)
			return owner->gate_pin;
		owner = ksem_share_ancestor(sem);
		if (!owner)
			return NULL;
	}
	if (!owner->hold_pin)
		owner->hold_pin = ksem_share_attach(owner, fresh);
	return owner->hold_pin;
}

static struct ksem_share *ksem_share_acquire(struct ksem_sem *sem, struct ksem_sem *const *door,
					 bool wait, struct ksem_share **fresh)
{
	struct ksem_holder *owner = ksem_holder_get(sem, task_tgid(current));
	struct ksem_request request;
	struct ksem_share *pin;
	int err;

	if (IS_ERR(owner))
		return ERR_CAST(owner);
	ksem_request_init(&request, owner, door);
	err = ksem_request_run(&request, 1, wait ? KSEM_FOREVER : KSEM_NO_WAIT);
	if (err) {
		pin = ERR_PTR(err);
	} else {
		pin = ksem_share_attach(owner, fresh);
		pin->hold.flags = KSEM_WHO_GATE;
		ksem_hold_move(&pin->hold, &request.hold);
		request.result = KSEM_FINISHED;
		owner->gate_pin = pin;
		ksem_queue_recall_opens(owner);
	}
	ksem_request_finish(&request);
	return pin;
}

/**
 * ksem_share_get() - admit one open of a gate
 * @sem: the semaphore, to which the caller has a reference
 * @door: the gate's pointer to its semaphore
 * @wait: whether to wait for a permit
 *
 * Return: A pin for ksem_share_put(), or an ERR_PTR(); -ESTALE to start again.
 */
struct ksem_share *ksem_share_get(struct ksem_sem *sem, struct ksem_sem *const *door, bool wait)
{
	struct ksem_share *pin, *fresh = kzalloc(sizeof(*fresh), GFP_KERNEL_ACCOUNT);

	if (!fresh)
		return ERR_PTR(-ENOMEM);
	ksem_lock(sem);
	/* Whoever changes the door takes this lock next, to recall those who wait. */
	if (READ_ONCE(*door) != sem)
		pin = ERR_PTR(-ESTALE);
	else
		pin = ksem_share_find(sem, &fresh) ?: ksem_share_acquire(sem, door, wait, &fresh);
	if (!IS_ERR(pin)) {
		pin->opens++;
		ksem_holder_refresh(pin->hold.owner);
	}
	ksem_unlock(sem);
	kfree(fresh);
	return pin;
}

/* @owner lets go of a hold that opens still share. It stays counted, and takes no more. */
void ksem_share_inherit(struct ksem_holder *owner)
{
	struct ksem_share *pin = owner->hold_pin;

	pin->hold.flags = KSEM_WHO_RELEASED;
	ksem_hold_move(&pin->hold, &owner->hold);
	owner->hold_pin = NULL;
}

/* Return the permits that @pin keeps, and let no more opens join it. */
void ksem_share_end(struct ksem_share *pin, enum ksem_reason reason)
{
	struct ksem_holder *owner = pin->hold.owner;

	lockdep_assert_held(&owner->sem->lock);
	if (owner->hold_pin == pin)
		owner->hold_pin = NULL;
	if (owner->gate_pin == pin)
		owner->gate_pin = NULL;
	ksem_hold_end(&pin->hold, reason);
}

void ksem_share_put(struct ksem_share *pin)
{
	struct ksem_holder *owner = pin->hold.owner;
	struct ksem_sem *sem = ksem_sem_get(owner->sem);

	ksem_lock(sem);
	if (!--pin->opens) {
		ksem_share_end(pin, KSEM_REASON_CLOSE);
		kvfree(pin->hold.uses.use);
		kfree(pin);
		owner->pins--;
		ksem_holder_tidy(owner);
	}
	ksem_unlock(sem);
	ksem_sem_put(sem);
}
