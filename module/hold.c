// SPDX-License-Identifier: GPL-2.0-only
/* Granted permits: moving them between holds, and returning them. */
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "pin.h"
#include "queue.h"
#include "trace.h"

/* Take @hold off the list, leaving the count as it is. */
void ksem_hold_forget(struct ksem_hold *hold)
{
	lockdep_assert_held(&hold->owner->sem->lock);
	list_del(&hold->node);
	hold->permits = 0;
	if (likely(!hold->note))
		return;
	kfree(hold->note);
	hold->note = NULL;
}

static void ksem_hold_take_over(struct ksem_hold *to, struct ksem_hold *from)
{
	if (!to->permits) {
		list_add(&to->node, &from->node);
		to->id = from->id;
		to->since = from->since;
	}
	to->permits += from->permits;
	if (from->note)
		swap(to->note, from->note);
	ksem_hold_forget(from);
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
void ksem_hold_return(struct ksem_hold *hold, u32 permits, struct ksem_use *use,
		      enum ksem_reason reason)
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
	case KSEM_HOLD_OWNER:
		ksem_owner_revoke(hold->owner);
		break;
	case KSEM_HOLD_REQUEST:
		ksem_request_end(ksem_request_of(hold), -ECANCELED, KSEM_REASON_REVOKE);
		break;
	case KSEM_HOLD_PIN:
		ksem_pin_end(container_of(hold, struct ksem_pin, hold), KSEM_REASON_REVOKE);
		break;
	}
	return 0;
}
