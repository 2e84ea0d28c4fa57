/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_RATE_H
#define _KSEM_RATE_H

#include <linux/types.h>

/**
 * struct ksem_rate - a token bucket, kept as the time at which it is full again
 * @permits: tokens in each period; 0 for no rate, when all else is 0 too
 * @burst: the most that are saved up
 * @period_ns: the period
 * @token_ns: the time that one token takes
 * @full_ns: when it will have @burst tokens
 * @last_ns: when tokens were last spent
 * @start_ns: when it was last known to be full
 * @spent_ns: the time of the tokens that were spent since then, and not given back
 */
struct ksem_rate {
	u32 permits, burst;
	u64 period_ns, token_ns;
	u64 full_ns, last_ns, start_ns, spent_ns;
};

/* What a grant spent, and when. */
struct ksem_tokens {
	u32 permits;
	u64 time_ns;
};

bool ksem_rate_valid(u32 permits, u64 period_ns, u32 burst);
void ksem_rate_set(struct ksem_rate *rate, u32 permits, u64 period_ns, u32 burst, u64 now);
u64 ksem_rate_due(const struct ksem_rate *rate, u32 permits);
struct ksem_tokens ksem_rate_spend(struct ksem_rate *rate, u32 permits, u64 now);
void ksem_rate_refund(struct ksem_rate *rate, struct ksem_tokens tokens);

#endif /* _KSEM_RATE_H */
