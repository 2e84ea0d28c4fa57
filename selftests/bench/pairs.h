/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BENCH_PAIRS_H
#define BENCH_PAIRS_H

#include "peers.h"

#define LOOPERS 4

/* One sample of what an acquire and a release cost in a loop. */
double pair_ns(const struct lock *lock, unsigned int permits);
void report_pairs(const char *name, const struct lock *lock, unsigned int permits);
/* The same for LOOPERS processes at once on each of @locks, in each of @rounds. */
void report_parallel_pairs(const struct lock *locks, size_t count, unsigned int rounds);

#endif
