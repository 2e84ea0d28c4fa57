/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_CACHE_H
#define _KSEM_CACHE_H

#include "core/types.h"

#ifdef CONFIG_KSEM_CACHE

int ksem_cache_release(struct ksem_sem *sem, u32 permits, unsigned long word);
void __ksem_cache_recall(struct ksem_holder *holder);
void ksem_cache_recall_for(struct ksem_holder *holder, const struct ksem_ask *ask);
void ksem_cache_recall_all(struct ksem_sem *sem);
void ksem_cache_recall_due(struct ksem_sem *sem);
void ksem_cache_recall_everywhere(bool unreadable_too);
void __ksem_turn_earn(struct ksem_turn *turn, const struct ksem_request *request);

/* Make @holder's hold true. Its idle permits are free again, and go to whoever waits. */
static inline void ksem_cache_recall(struct ksem_holder *holder)
{
	if (unlikely(holder->opt.cache.permits))
		__ksem_cache_recall(holder);
}

/* @request is being collected. */
static inline void ksem_turn_earn(const struct ksem_request *request)
{
	struct ksem_turn *turn = request->hold.holder->opt.cache.turn;

	if (turn)
		__ksem_turn_earn(turn, request);
}

static inline bool ksem_cache_any(const struct ksem_options *options)
{
	return !hlist_empty(&options->caches);
}

#else

static inline int ksem_cache_release(struct ksem_sem *sem, u32 permits, unsigned long word)
{
	return KSEM_AGAIN;
}

static inline void ksem_cache_recall(struct ksem_holder *holder) { }
static inline void ksem_cache_recall_for(struct ksem_holder *holder, const struct ksem_ask *ask) { }
static inline void ksem_cache_recall_all(struct ksem_sem *sem) { }
static inline void ksem_cache_recall_due(struct ksem_sem *sem) { }
static inline void ksem_cache_recall_everywhere(bool unreadable_too) { }
static inline void ksem_turn_earn(const struct ksem_request *request) { }
static inline bool ksem_cache_any(const struct ksem_options *options) { return false; }

#endif /* CONFIG_KSEM_CACHE */

static inline ktime_t ksem_cache_due(const struct ksem_options *options)
{
	return ksem_cache_any(options) ? options->cache_due : KSEM_FOREVER;
}

#endif /* _KSEM_CACHE_H */
