/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_MANAGE_H
#define _KSEM_MANAGE_H

#include "core/types.h"

/* All need the semaphore's lock, and check the current task's rights. */
int ksem_revoke(struct ksem_sem *sem, u64 id);
int ksem_end_wait(struct ksem_sem *sem, u64 id);
int ksem_prioritize(struct ksem_sem *sem, u64 id, int priority);
int ksem_remove(struct ksem_sem *sem, bool force);

#endif /* _KSEM_MANAGE_H */
