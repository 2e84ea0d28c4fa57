/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_ACQUIRE_H
#define _KSEM_ACQUIRE_H

#include "dev/ask.h"

int ksem_acquire_start(struct ksem_sem *sem, struct ksem_user_ask *user_ask,
		       struct ksem_request *request);
int ksem_acquire_deliver(struct ksem_sem *sem, struct ksem_request *request,
			 const struct ksem_ioc_grant *grant);
long ksem_down(struct ksem_sem *sem, u32 permits, ktime_t deadline);
long ksem_up(struct ksem_sem *sem, u32 permits);
long ksem_ioctl_acquire(const struct ksem_call *call);
long ksem_ioctl_release(const struct ksem_call *call);
long ksem_ioctl_cache(const struct ksem_call *call);

#endif /* _KSEM_ACQUIRE_H */
