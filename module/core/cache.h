/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_CACHE_H
#define _KSEM_CACHE_H

#include "core/types.h"

/* Where a 64-bit exchange takes a lock, it cannot be shared with a process. */
#define KSEM_CAN_CACHE	(!IS_ENABLED(CONFIG_GENERIC_ATOMIC64))

static inline bool ksem_cache_possible(const struct ksem_sem *sem)
{
	return KSEM_CAN_CACHE && sem->plain && !sem->claims && !sem->nr_waiters;
}

bool ksem_cache_allowed(const struct ksem_holder *holder, u32 idle);
bool ksem_cache_fill(struct ksem_holder *holder, u32 permits, u32 idle, struct page *page,
		     u32 offset);
u32 __ksem_cache_recall(struct ksem_holder *holder);
void ksem_cache_recall_all(struct ksem_sem *sem);

/* Make the books true for @holder. Returns the idle permits, which are free again. */
static inline u32 ksem_cache_recall(struct ksem_holder *holder)
{
	return unlikely(holder->cache.permits) ? __ksem_cache_recall(holder) : 0;
}

#endif /* _KSEM_CACHE_H */
