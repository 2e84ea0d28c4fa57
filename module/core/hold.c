// SPDX-License-Identifier: GPL-2.0-only
/* Granted permits: moving them between holds, and returning them. */
#include <linux/sched/signal.h>

#include "core/share.h"
#include "core/queue.h"
#include "trace.h"

static void ksem_hold_take_over(struct ksem_hold *to, struct ksem_hold *from)
{
	if (to->permits) {
		list_del(&from->node);
	} else {
		list_replace(&from->node, &to->node);
		to->id = from->id;
		to->since = from->since;
	}
	to->permits += from->permits;
	if (from->note)
		swap(to->note, from->note);
	ksem_hold_clear(from);
}

/* Make @to, which has no permits, what @from was. */
void ksem_hold_move(struct ksem_hold *to, struct ksem_hold *from)
{
	swap(to->uses, from->uses);
	ksem_hold_take_over(to, from);
}

/* Add @from to @to, or change neither. Both keep their arrays for next time. */
int ksem_hold_merge(struct ksem_hold *to, struct ksem_hold *from)
{
	int err = from->uses.nr ? ksem_uses_merge(&to->uses, &from->uses) : 0;

	if (!err)
		ksem_hold_take_over(to, from);
	return err;
}

static void ksem_sem_return(struct ksem_sem *sem, u32 permits)
{
	lockdep_assert_held(&sem->lock);
	sem->held -= permits;
	ksem_count_adjust(&sem->count, permits);
}

/* Return some of @hold's permits: those of @use, if it is not NULL. */
static __always_inline void __ksem_hold_return(struct ksem_hold *hold, u32 permits,
					       struct ksem_use *use, enum ksem_reason reason)
{
	struct ksem_sem *sem = hold->owner->sem;

	trace_ksem_release(sem, hold->id, hold->owner->pid, permits, reason);
	if (hold->uses.nr)
		ksem_uses_drop(sem, &hold->uses, use, permits);
	/* Others may have filled an unowned semaphore since the grant. */
	ksem_sem_return(sem, min(permits, sem->held));
	hold->permits -= permits;
	if (!hold->permits)
		ksem_hold_forget(hold);
}

void ksem_hold_return(struct ksem_hold *hold, u32 permits, enum ksem_reason reason)
{
	__ksem_hold_return(hold, permits, NULL, reason);
}

/*
 * Release @permits, or all if 0, of those that carry @label, or any if NULL.
 * Returns how many. May free @owner.
 */
int ksem_holder_release(struct ksem_holder *owner, u32 permits, const char *label)
{
	struct ksem_hold *hold = &owner->hold;
	struct ksem_use *use = NULL;
	u32 held = hold->permits;

	if (label) {
		use = ksem_uses_find(&hold->uses, label);
		held = use ? use->permits : 0;
	}
	if (!held || permits > held)
		return -EPERM;
	permits = permits ?: held;

	if (unlikely(owner->hold_pin) && permits == hold->permits)
		ksem_share_inherit(owner);
	else
		__ksem_hold_return(hold, permits, use, KSEM_REASON_RELEASE);
	ksem_holder_tidy(owner);
	return permits;
}

/* End @owner's hold. Opens that shared it carry on uncounted. May free @owner. */
static void ksem_holder_revoke(struct ksem_holder *owner)
{
	owner->hold_pin = NULL;
	atomic_set(&owner->outstanding, 0);
	ksem_hold_end(&owner->hold, KSEM_REASON_REVOKE);
	ksem_holder_tidy(owner);
}

int ksem_unowned_release(struct ksem_sem *sem, u32 permits)
{
	if (permits > sem->held)
		return -EOVERFLOW;
	trace_ksem_release(sem, 0, task_tgid(current), permits, KSEM_REASON_RELEASE);
	ksem_sem_return(sem, permits);
	return permits;
}

static struct ksem_hold *ksem_hold_find(struct list_head *list, u64 id)
{
	struct ksem_hold *hold;

	list_for_each_entry(hold, list, node)
		if (hold->id == id)
			return hold;
	return NULL;
}

int ksem_hold_revoke(struct ksem_sem *sem, u64 id)
{
	struct ksem_hold *hold;
	int err;

	lockdep_assert_held(&sem->lock);
	err = ksem_access_change(sem);
	if (err)
		return err;
	hold = ksem_hold_find(&sem->holds, id) ?: ksem_hold_find(&sem->line, id);
	if (!hold)
		return -ENOENT;

	switch (hold->kind) {
	case KSEM_HOLD_HOLDER:
		ksem_holder_revoke(hold->owner);
		break;
	case KSEM_HOLD_REQUEST:
		ksem_request_end(ksem_request_of(hold), -ECANCELED, KSEM_REASON_REVOKE);
		break;
	case KSEM_HOLD_SHARE:
		ksem_share_end(container_of(hold, struct ksem_share, hold), KSEM_REASON_REVOKE);
		break;
	}
	return 0;
}
