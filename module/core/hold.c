// SPDX-License-Identifier: GPL-2.0-only
/* Granted permits: moving them between holds, and returning them. */
#include <linux/jiffies.h>
#include <linux/slab.h>

#include "core/boost.h"
#include "core/event.h"
#include "core/hold.h"
#include "core/labels.h"
#include "core/time_limit.h"

/* List @hold, which has its id and is getting its first permits. */
void ksem_hold_start(struct ksem_hold *hold)
{
	hold->since = get_jiffies_64();
	list_add_tail(&hold->node, &hold->holder->sem->holds);
}

static noinline void ksem_hold_clear_options(struct ksem_hold *hold)
{
	struct ksem_queue *queue = hold->holder->sem->queue;

	kfree(hold->note);
	hold->note = NULL;
	put_pid(hold->thread);
	hold->thread = NULL;
	if (hold->time_limit)
		ksem_time_limit_stop(queue, hold);
	if (hold->boost)
		ksem_boost_end(queue, hold);
}

/* Empty a hold that is on no list. It keeps its array of labels for next time. */
void ksem_hold_clear(struct ksem_hold *hold)
{
	hold->permits = 0;
	if (unlikely(hold->note || hold->thread || hold->time_limit || hold->boost))
		ksem_hold_clear_options(hold);
}

/* Add @from to @to, which belongs to the same holder and has no labels or room for both. */
void ksem_hold_merge(struct ksem_hold *to, struct ksem_hold *from)
{
	/* A thread that is known stays, until a later one is. */
	if (from->thread || !to->permits) {
		swap(to->thread, from->thread);
		swap(to->boost, from->boost);
	}
	if (to->permits) {
		list_del(&from->node);
	} else {
		list_replace(&from->node, &to->node);
		to->id = from->id;
		to->since = from->since;
	}
	to->permits += from->permits;
	if (from->uses.nr && to->uses.nr)
		ksem_uses_merge(&to->uses, &from->uses);
	else if (from->uses.nr)
		swap(to->uses, from->uses);

	if (from->note)
		swap(to->note, from->note);
	if (from->time_limit && !to->time_limit)
		ksem_time_limit_move(to->holder->sem->queue, to, from);
	ksem_hold_clear(from);
}

/* Take @permits off @use, which has that many, or if it is NULL off the latest labels. */
static noinline void ksem_hold_drop_labels(struct ksem_hold *hold, struct ksem_use *use, u32 permits)
{
	struct ksem_sem *sem = hold->holder->sem;
	struct ksem_uses *uses = &hold->uses;

	while (permits && uses->nr) {
		struct ksem_use *last = &uses->use[uses->nr - 1];
		struct ksem_use *from = use ?: last;
		u32 share = min(permits, from->permits);

		ksem_policy_use(&sem->queue->policy, from->slot, -share);
		ksem_slot_tidy(sem, from->slot);
		permits -= share;
		from->permits -= share;
		if (!from->permits) {
			memmove(from, from + 1, (last - from) * sizeof(*from));
			uses->nr--;
		}
	}
}

/* Return some of @hold's permits: those of @use, if it is not NULL. */
void ksem_hold_return(struct ksem_hold *hold, u32 permits, struct ksem_use *use,
		      enum ksem_reason reason)
{
	struct ksem_user *user = hold->holder->user;
	struct ksem_sem *sem = hold->holder->sem;

	lockdep_assert_held(&sem->lock);
	/* Others may have filled an unowned semaphore since the grant. */
	sem->held -= min(permits, sem->held);
	user->held -= permits;
	if (ksem_events_wanted())
		ksem_event_return(hold, permits, use, reason);
	if (hold->uses.nr)
		ksem_hold_drop_labels(hold, use, permits);
	if (!RB_EMPTY_ROOT(&user->waiters))
		ksem_policy_user_changed(&sem->queue->policy, user);
	hold->permits -= permits;
	if (!hold->permits)
		ksem_hold_forget(hold);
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
