/* SPDX-License-Identifier: GPL-2.0-only */
/* Random histories that repeat. KSEM_SEED picks others, and KSEM_THOROUGH ten times as many. */
#ifndef SELFTESTS_POLICY_SEED_H
#define SELFTESTS_POLICY_SEED_H

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

/* That of the current history. With KSEM_SEED set to it, that history comes first. */
static long seed;

static inline bool start_history(int number, int count)
{
	seed = atol(getenv("KSEM_SEED") ?: "0") + number;
	srand48(seed);
	return number < count * (getenv("KSEM_THOROUGH") ? 10 : 1);
}

#define for_each_history(count) for (int number_ = 0; start_history(number_, count); number_++)

static inline uint64_t below(uint64_t bound)
{
	uint64_t high = lrand48();

	return (high << 31 | lrand48()) % bound;
}

static inline bool one_in(int count)
{
	return !below(count);
}

#define CHECK(condition) CHECK_EQ(true, !!(condition))
#define CHECK_EQ(expected, seen) \
	({ ASSERT_EQ(expected, seen) TH_LOG("with KSEM_SEED=%ld", seed); })

#endif
