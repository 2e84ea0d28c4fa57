/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_TIME_LIMIT_H
#define _KSEM_TIME_LIMIT_H

#include "core/types.h"

/**
 * struct ksem_time_limit - the terms on which holds expire; constant once they are in use
 * @refs: the semaphore or the request, and the holds
 * @max_hold_ns: the time until SIGTERM
 * @grace_ns: the time from then until SIGKILL
 * @cred: of whoever set them
 * @pid_ns: of whoever set them
 * @of_sem: they are or were a semaphore's, and no request's own
 */
struct ksem_time_limit {
	refcount_t refs;
	u64 max_hold_ns, grace_ns;
	const struct cred *cred;
	struct pid_namespace *pid_ns;
	bool of_sem;
};

struct ksem_time_limit *ksem_time_limit_new(void);
void ksem_time_limit_put(struct ksem_time_limit *limit);
void ksem_time_limit_set(struct ksem_options *options, struct ksem_time_limit **spare,
			 u64 max_hold_ns, u64 grace_ns);
void ksem_time_limit_ask(struct ksem_hold *hold, struct ksem_time_limit *limit);
int ksem_time_limit_extend(struct ksem_sem *sem, u64 id, struct ksem_time_limit *limit);
void ksem_time_limit_start(struct ksem_options *options, struct ksem_hold *hold);
void ksem_time_limit_stop(struct ksem_options *options, struct ksem_hold *hold);
void ksem_time_limit_merge(struct ksem_options *options, struct ksem_hold *to,
			   struct ksem_hold *from);
bool ksem_time_limit_signal(const struct ksem_hold *hold, struct pid *pid, int signal);
u64 ksem_time_limit_left(const struct ksem_hold *hold);
void ksem_time_limit_enforce(struct ksem_options *options);
ktime_t __ksem_time_limit_due(struct ksem_options *options);

static inline ktime_t ksem_time_limit_due(struct ksem_options *options)
{
	return timerqueue_getnext(&options->expiries) ? __ksem_time_limit_due(options) : KSEM_FOREVER;
}

#endif /* _KSEM_TIME_LIMIT_H */
