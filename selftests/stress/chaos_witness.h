/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Who believes that they hold what, kept without any help from ksem.
 *
 * A tally is one word of shared memory with four bits for each process: three
 * count its permits and one says "void". A process claims after a grant and
 * disclaims before a release, so a tally never shows more than is really held.
 * Whoever is about to take its permits away (a kill, an exit, a revoke) voids
 * it first. Every change is one atomic instruction that also reads all the
 * others' claims, so no SIGKILL can leave a tally half written.
 */
#ifndef STRESS_CHAOS_WITNESS_H
#define STRESS_CHAOS_WITNESS_H

#include "runner.h"

#define TALLY_SEATS	16
#define TALLY_COUNT	7ULL
#define TALLY_VOID	8ULL

struct tally {
	atomic_ullong word;
};

static inline uint64_t tally_field(unsigned int seat, uint64_t value)
{
	return value << 4 * seat;
}

/* Returns the permits now claimed by all that are not void. */
static inline unsigned int tally_claim(struct tally *tally, unsigned int seat, unsigned int permits)
{
	uint64_t word = atomic_fetch_add(&tally->word, tally_field(seat, permits));
	unsigned int sum = word & tally_field(seat, TALLY_VOID) ? 0 : permits;

	for (; word; word >>= 4)
		if (!(word & TALLY_VOID))
			sum += word & TALLY_COUNT;
	return sum;
}

static inline void tally_disclaim(struct tally *tally, unsigned int seat, unsigned int permits)
{
	tally->word -= tally_field(seat, permits);
}

static inline void tally_void(struct tally *tally, unsigned int seat)
{
	tally->word |= tally_field(seat, TALLY_VOID);
}

/* Once the seat's process has been reaped */
static inline void tally_clear(struct tally *tally, unsigned int seat)
{
	tally->word &= ~tally_field(seat, TALLY_COUNT | TALLY_VOID);
}

#endif
