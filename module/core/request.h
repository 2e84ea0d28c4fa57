/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_REQUEST_H
#define _KSEM_REQUEST_H

#include "core/types.h"

/**
 * struct ksem_ask - what a request asks for
 * @permits: how many; not 0
 * @priority: within KSEM_PRIORITY_MAX of 0
 * @flags: KSEM_WHO_* to list it with
 * @deadline: when to give up
 * @max_wait_ns: if not 0, give up this long after first arriving instead, restarts included
 * @note: or NULL; the request takes it, and leaves NULL
 * @group: from ksem_group_parse(); the queue may take it, and then leaves NULL
 * @tag: if not NULL, the request ends with KSEM_AGAIN when its process gains a hold, and at
 *	ksem_queue_restart_if(). It may then be prepared and run again, and keeps its place.
 *	Only for a blocking request of the current process.
 * @poll: for a request that no task waits for, what to wake when it is decided
 */
struct ksem_ask {
	u32 permits;
	s16 priority;
	u16 flags;
	ktime_t deadline;
	u64 max_wait_ns;
	char *note;
	struct ksem_group *group;
	const void *tag;
	struct wait_queue_head *poll;
};

/* All of these need the semaphore's lock, and all but the last two may drop it for a time. */
struct ksem_holder *ksem_request_holder(struct ksem_sem *sem, struct pid *pid);
int ksem_request_prepare(struct ksem_request *request, const struct ksem_ask *ask);
int ksem_request_run(struct ksem_request *request, struct ksem_ask *ask);
int ksem_request_collect(struct ksem_request *request);
int ksem_request_acquire(struct ksem_holder *holder, u32 permits, ktime_t deadline);
void ksem_request_init(struct ksem_request *request, struct ksem_holder *holder,
		       struct ksem_ask *ask);
void ksem_request_finish(struct ksem_request *request);

#endif /* _KSEM_REQUEST_H */
