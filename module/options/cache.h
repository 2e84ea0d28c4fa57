/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_CACHE_H
#define _KSEM_CACHE_H

#include "core/types.h"

#ifdef CONFIG_KSEM_CACHE

int ksem_cache_release(struct ksem_sem *sem, u32 permits, unsigned long word);
u32 __ksem_cache_recall(struct ksem_holder *holder);
void ksem_cache_recall_all(struct ksem_sem *sem);
void ksem_cache_recall_everywhere(bool unreadable_too);

/* Make @holder's hold true. Returns its idle permits, which are free again. */
static inline u32 ksem_cache_recall(struct ksem_holder *holder)
{
	return unlikely(holder->opt.cache.permits) ? __ksem_cache_recall(holder) : 0;
}

static inline ktime_t ksem_cache_due(const struct ksem_options *options)
{
	return hlist_empty(&options->caches) ? KSEM_FOREVER : options->cache_due;
}

#else

static inline int ksem_cache_release(struct ksem_sem *sem, u32 permits, unsigned long word)
{
	return KSEM_AGAIN;
}

static inline u32 ksem_cache_recall(struct ksem_holder *holder) { return 0; }
static inline void ksem_cache_recall_all(struct ksem_sem *sem) { }
static inline void ksem_cache_recall_everywhere(bool unreadable_too) { }
static inline ktime_t ksem_cache_due(const struct ksem_options *options) { return KSEM_FOREVER; }

#endif /* CONFIG_KSEM_CACHE */
#endif /* _KSEM_CACHE_H */
