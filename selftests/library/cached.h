/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Bringing a handle's word into a known state. The module may recall a word at
 * any moment, and a test of a recalled word shows nothing, so these look at the
 * word itself and start again until it is as the test needs it.
 */
#ifndef LIBRARY_CACHED_H
#define LIBRARY_CACHED_H

#include "fixture.h"
#include "../../userspace/lib/internal.h"

/* Twice the most releases that the library makes without asking to cache */
#define ENOUGH_PAIRS 512

/* The calls of this process that took permits in pairs() or fill() */
static unsigned long grants;

static inline bool word_is(uint64_t word, unsigned int idle, unsigned int used)
{
	return (word >> KSEM_CACHE_IDLE_SHIFT & KSEM_CACHE_PERMITS_MASK) == idle &&
	       (word >> KSEM_CACHE_USED_SHIFT & KSEM_CACHE_PERMITS_MASK) == used;
}

static inline int pairs(struct ksem *sem, unsigned int permits, unsigned int count)
{
	for (; count; count--, grants++) {
		if (ksem_try_acquire(sem, permits) || ksem_release(sem, permits))
			return -errno;
	}
	return 0;
}

/* On success the process holds @used more permits than before, all through its word. */
static inline bool try_fill(struct ksem *sem, unsigned int idle, unsigned int used)
{
	for (int i = 0; i < ENOUGH_PAIRS && !word_is(*word_of(sem), idle + used, 0); i++) {
		if (pairs(sem, idle + used, 1))
			die("pairs");
	}
	if (used && ksem_try_acquire(sem, used))
		die("ksem_try_acquire");
	grants += !!used;
	if (word_is(*word_of(sem), idle, used))
		return true;
	if (used && ksem_release(sem, used))
		die("ksem_release");
	return false;
}

static inline void fill(struct ksem *sem, unsigned int idle, unsigned int used)
{
	if (!WAIT_FOR(try_fill(sem, idle, used)))
		die("nothing was cached");
}

#endif
