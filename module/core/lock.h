/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_LOCK_H
#define _KSEM_LOCK_H

#include "core/types.h"

void ksem_lock(struct ksem_sem *sem);
void ksem_lock_keep_caches(struct ksem_sem *sem);
void ksem_catch_up(struct ksem_sem *sem);
void ksem_unlock(struct ksem_sem *sem);
int ksem_make_queue(struct ksem_sem *sem);
void ksem_unlink(struct ksem_sem *sem);
void ksem_work(struct work_struct *work);

static inline bool ksem_busy(const struct ksem_sem *sem)
{
	return sem->nr_waiters || !list_empty(&sem->holds) || !hlist_empty(&sem->caches);
}

#endif /* _KSEM_LOCK_H */
