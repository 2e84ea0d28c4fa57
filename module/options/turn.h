/* SPDX-License-Identifier: GPL-2.0-only */
/* What cache.c and turn.c need of each other. */
#ifndef _KSEM_TURN_H
#define _KSEM_TURN_H

#include "core/types.h"

/**
 * struct ksem_turn - the turns of one process
 * @timer: runs while the process has permits cached for a turn
 * @holder: the process
 * @ends: when its turn ends, or did; 0 if it has had none since its latest grant
 * @word: what @timer found in the word
 * @wake_ns: how long the process took to wake for its latest hand-off; at first a long time
 * @running: @timer has been started, and not yet cancelled
 * @over: @timer has emptied the word
 * @paid: its latest whole turn was better than hand-offs
 *
 * The semaphore's lock guards all, but @word and @over are the timer's while it is running.
 */
struct ksem_turn {
	struct hrtimer timer;
	struct ksem_holder *holder;
	ktime_t ends;
	u64 word;
	u32 wake_ns;
	bool running, over, paid;
};

u64 ksem_cache_exchange(const struct ksem_cache *cache, u64 word);

/* The permits that @word has in use. It may be garbage. */
static inline u32 ksem_cache_used(const struct ksem_cache *cache, u64 word)
{
	return min_t(u32, word >> KSEM_CACHE_USED_SHIFT & KSEM_CACHE_PERMITS_MASK, cache->permits);
}

/* How often the process took permits from @word. */
static inline u32 ksem_cache_grants(u64 word)
{
	return (word & ~KSEM_CACHE_GUARD_BITS) >> KSEM_CACHE_GRANTS_SHIFT;
}

static inline bool ksem_turn_running(const struct ksem_turn *turn)
{
	return turn && turn->running;
}

void ksem_turn_need(struct ksem_sem *sem);
bool ksem_turn_allowed(const struct ksem_holder *holder);
void ksem_turn_run(struct ksem_turn *turn);
u64 ksem_turn_stop(struct ksem_turn *turn);

#endif /* _KSEM_TURN_H */
