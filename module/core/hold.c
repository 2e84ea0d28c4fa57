// SPDX-License-Identifier: GPL-2.0-only
/* Granted permits: moving them between holds, and giving them back. */
#include "core/core.h"

/* Empty @from into @to. */
void ksem_hold_merge(struct ksem_hold *to, struct ksem_hold *from)
{
	ksem_options_merge(to, from);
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

/* Return some of @hold's permits. @use is for the options, and may be NULL. */
void ksem_hold_return(struct ksem_hold *hold, u32 permits, struct ksem_use *use,
		      enum ksem_reason reason)
{
	struct ksem_sem *sem = hold->holder->sem;

	lockdep_assert_held(&sem->lock);
	/* Only of an unowned semaphore can it be less: others may have released since the grant. */
	sem->held -= min(permits, sem->held);
	hold->holder->user->held -= permits;
	if (ksem_events_wanted())
		ksem_event_return(hold, permits, use, reason);
	ksem_options_return(hold, permits, use);
	hold->permits -= permits;
	if (!hold->permits)
		ksem_hold_forget(hold);
}

/**
 * ksem_release() - release permits of a process
 * @sem: the semaphore
 * @pid: the process
 * @permits: how many; 0 for all
 * @which: for the options, or NULL
 *
 * Return: How many were released, or an error.
 */
int ksem_release(struct ksem_sem *sem, struct pid *pid, u32 permits, const struct ksem_which *which)
{
	struct ksem_hold *oldest = list_first_entry_or_null(&sem->holds, struct ksem_hold, node);
	/* That is the likeliest to end, and spares a search among all who wait. */
	struct ksem_holder *holder = oldest && oldest->holder->pid == pid ? oldest->holder :
				     ksem_holder_find(sem, pid);

	if (unlikely(ksem_options_want_release(sem, holder, which)))
		return ksem_options_release(sem, holder, permits, which);
	if (!holder)
		return -EPERM;
	ksem_options_settle(holder);
	permits = permits ?: holder->hold.permits;
	if (!permits || permits > holder->hold.permits)
		return -EPERM;
	ksem_hold_return(&holder->hold, permits, NULL, KSEM_REASON_RELEASE);
	ksem_holder_tidy(holder);
	return permits;
}

struct ksem_hold *ksem_hold_find(struct ksem_sem *sem, u64 id)
{
	struct ksem_hold *hold;

	lockdep_assert_held(&sem->lock);
	list_for_each_entry(hold, &sem->holds, node)
		if (hold->id == id)
			return hold;
	return NULL;
}
