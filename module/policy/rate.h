/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_RATE_H
#define _KSEM_RATE_H

#include <linux/types.h>

#define KSEM_RATE_LOG	64

/* What a grant spent, and when. */
struct ksem_tokens {
	u32 permits;
	u64 time_ns;
};

/**
 * struct ksem_rate - a token bucket, and the grants of the last period
 * @permits: tokens in each period
 * @burst: the most that are saved up
 * @period_ns: the period
 * @token_ns: the time that one token takes
 * @full_ns: when it will have @burst tokens
 * @last_ns: when tokens were last spent
 * @start_ns: when it was last known to be full
 * @spent_ns: the time of the tokens that were spent since then, and not given back
 * @forgotten_ns: the grants up to then have left @log
 * @nr: the entries of @log
 * @log: oldest first; an entry may stand for several grants, and then has the latest time
 */
struct ksem_rate {
	u32 permits, burst;
	u64 period_ns, token_ns;
	u64 full_ns, last_ns, start_ns, spent_ns;
	u64 forgotten_ns;
	u32 nr;
	struct ksem_tokens log[KSEM_RATE_LOG];
};

bool ksem_rate_valid(u32 permits, u64 period_ns, u32 burst);
void ksem_rate_set(struct ksem_rate *rate, u32 permits, u64 period_ns, u32 burst, u64 now);
u64 ksem_rate_due(const struct ksem_rate *rate, u32 permits);
u64 ksem_rate_rested(const struct ksem_rate *rate);
struct ksem_tokens ksem_rate_spend(struct ksem_rate *rate, u32 permits, u64 now);
void ksem_rate_refund(struct ksem_rate *rate, struct ksem_tokens tokens);

#endif /* _KSEM_RATE_H */
