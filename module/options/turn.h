/* SPDX-License-Identifier: GPL-2.0-only */
/* What cache.c and turn.c need of each other. */
#ifndef _KSEM_TURN_H
#define _KSEM_TURN_H

#include "core/types.h"

/**
 * struct ksem_turn - the turns of one process
 * @timer: runs while the process has permits cached for a turn
 * @holder: the process
 * @ends: when its latest turn is to stop, or did
 * @word: what the word had then
 * @wake_ns: how long its latest hand-off took
 * @stopped: the timer has set @word, and the word itself is the process's again
 * @earned: it has had a hand-off since it last cached permits
 * @skip: the hand-offs to come that earn no turn
 * @backoff: what @skip will be after a turn that does not pay
 *
 * While @timer runs, @ends, @word and @stopped are its own. The semaphore's lock guards the rest.
 */
struct ksem_turn {
	struct hrtimer timer;
	struct ksem_holder *holder;
	ktime_t ends;
	u64 word, wake_ns;
	bool stopped, earned;
	u8 skip, backoff;
};

u64 ksem_cache_exchange(const struct ksem_cache *cache, u64 word);

/* The permits that @word has in use. It may be garbage. */
static inline u32 ksem_cache_used(const struct ksem_cache *cache, u64 word)
{
	return min_t(u32, word >> KSEM_CACHE_USED_SHIFT & KSEM_CACHE_PERMITS_MASK, cache->permits);
}

void ksem_turn_need(struct ksem_sem *sem);
bool ksem_turn_allowed(const struct ksem_holder *holder);
void ksem_turn_run(struct ksem_turn *turn);
bool ksem_turn_interrupt(struct ksem_turn *turn, u64 *word);

#endif /* _KSEM_TURN_H */
