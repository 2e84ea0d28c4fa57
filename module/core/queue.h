/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_QUEUE_H
#define _KSEM_QUEUE_H

#include <linux/ktime.h>

#include "core/holder.h"

/* Deadlines are CLOCK_MONOTONIC in the initial time namespace, or one of these. */
#define KSEM_FOREVER	KTIME_MAX
#define KSEM_NO_WAIT	KTIME_MIN

/* ksem_request.result, besides 0 for granted and the errors */
#define KSEM_WAITING	(-EINPROGRESS)
#define KSEM_FINISHED	(-EALREADY)

/**
 * struct ksem_request - one call's, or one polled descriptor's, wish for permits
 * @hold: its place in the line, then what it was granted until that is collected
 * @node: in ksem_holder.requests or .opens
 * @result: also read without the lock, by poll
 * @queued_ns: when it joined the line
 * @sleeper: the task that waits for it
 * @poll: woken when it is decided, or NULL
 * @door: a gate's pointer to this semaphore, if opening that gate made it
 *
 * Its steps, all under the semaphore's lock: ksem_request_init(), _submit() or
 * _run(), perhaps _collect(), and always _finish(), which clears @hold.owner.
 */
struct ksem_request {
	struct ksem_hold hold;
	struct hlist_node node;
	int result;
	u64 queued_ns;
	struct ksem_sleeper sleeper;
	struct wait_queue_head *poll;
	struct ksem_sem *const *door;
};

static inline struct ksem_request *ksem_request_of(struct ksem_hold *hold)
{
	return container_of(hold, struct ksem_request, hold);
}

/* queue.c */
int ksem_request_submit(struct ksem_request *request, u32 permits, ktime_t deadline);
void ksem_request_end(struct ksem_request *request, int err, enum ksem_reason reason);
void ksem_request_end_all(struct hlist_head *requests, int err, enum ksem_reason reason);
bool ksem_queue_take(struct ksem_holder *owner, u32 permits);
void ksem_queue_refuse_all(struct ksem_sem *sem);
void ksem_queue_recall_door(struct ksem_sem *sem, struct ksem_sem *const *door);

/* request.c */
void ksem_request_init(struct ksem_request *request, struct ksem_holder *owner,
		       struct ksem_sem *const *door);
int ksem_request_run(struct ksem_request *request, u32 permits, ktime_t deadline);
int ksem_request_collect(struct ksem_request *request);
void ksem_request_finish(struct ksem_request *request);
int ksem_holder_wait(struct ksem_holder *owner, u32 permits, ktime_t deadline);

/* @owner now has a hold: have its other threads' opens start again, and join it. */
static inline void ksem_queue_recall_opens(struct ksem_holder *owner)
{
	if (!hlist_empty(&owner->opens))
		ksem_request_end_all(&owner->opens, -ESTALE, KSEM_REASON_CANCEL);
}

/* Add @permits, which is not 0, to @owner's hold. May free an owner that is not kept. */
static inline int ksem_holder_acquire(struct ksem_holder *owner, u32 permits, ktime_t deadline)
{
	return ksem_queue_take(owner, permits) ? 0 : ksem_holder_wait(owner, permits, deadline);
}

#endif /* _KSEM_QUEUE_H */
