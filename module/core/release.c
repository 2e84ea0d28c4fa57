// SPDX-License-Identifier: GPL-2.0-only
/* A process gives permits back. */
#include <linux/mm.h>
#include <linux/sched/signal.h>

#include "core/cache.h"
#include "core/event.h"
#include "core/hold.h"
#include "core/holder.h"
#include "core/lock.h"
#include "core/release.h"
#include "core/share.h"

static int ksem_release_unowned(struct ksem_sem *sem, u32 permits)
{
	if (permits > sem->held)
		return -EOVERFLOW;
	sem->held -= permits;
	if (ksem_events_wanted())
		ksem_event_call(sem, KSEM_EVENT_RELEASE, permits);
	return permits;
}

static int ksem_release_held(struct ksem_holder *holder, u32 permits, const char *label)
{
	struct ksem_hold *hold = &holder->hold;
	struct ksem_use *use = NULL;
	u32 held;

	ksem_cache_recall(holder);
	held = unlikely(holder->share) ? ksem_share_releasable(hold) : hold->permits;
	if (label) {
		use = ksem_uses_find(&hold->uses, label);
		held = use ? use->permits - use->released : 0;
	}
	if (!held || permits > held)
		return -EPERM;
	permits = permits ?: held;

	if (unlikely(holder->share))
		ksem_share_release(holder, permits, use);
	else
		ksem_hold_return(hold, permits, use, KSEM_REASON_RELEASE);
	ksem_holder_tidy(holder);
	return permits;
}

/**
 * ksem_release() - release permits of a process
 * @sem: the semaphore, not locked
 * @pid: the process
 * @permits: how many; 0 for all, unless @sem is unowned
 * @label: the label that they carry, or NULL for any
 *
 * Return: How many were released, or an error.
 */
int ksem_release(struct ksem_sem *sem, struct pid *pid, u32 permits, const char *label)
{
	struct ksem_holder *holder;
	int ret;

	ksem_lock_keep_caches(sem);
	if (sem->unowned) {
		ret = ksem_release_unowned(sem, permits);
	} else {
		holder = ksem_holder_find(sem, pid);
		ret = holder ? ksem_release_held(holder, permits, label) : -EPERM;
	}
	ksem_unlock(sem);
	return ret;
}

/**
 * ksem_release_to_cache() - release the current process's permits, into a word if possible
 * @sem: a semaphore that is neither locked nor unowned
 * @permits: how many; not 0
 * @page: the pinned anonymous page with the word; this unpins it, now or later
 * @offset: of the word
 *
 * Return: As for KSEM_IOC_CACHE.
 */
int ksem_release_to_cache(struct ksem_sem *sem, u32 permits, struct page *page, u32 offset)
{
	struct ksem_holder *holder;
	u32 idle;
	int ret;

	ksem_lock_keep_caches(sem);
	/* A release must not fail for want of memory, so it may go on without. */
	if (!sem->queue)
		ksem_make_queue(sem);
	holder = ksem_holder_find(sem, task_tgid(current));
	idle = holder ? ksem_cache_recall(holder) : 0;
	if (!holder || permits > holder->hold.permits) {
		ret = -EPERM;
	} else if (sem->queue && ksem_cache_allowed(holder, idle)) {
		ret = ksem_cache_fill(holder, permits, idle, page, offset);
		page = NULL;
	} else {
		ret = min(ksem_release_held(holder, permits, NULL), 0);
	}
	ksem_unlock(sem);
	if (page)
		unpin_user_page(page);
	return ret;
}
