// SPDX-License-Identifier: GPL-2.0-only
/* Rates. The bucket is one timestamp, so it neither drifts nor ticks while idle. */
#include <linux/math64.h>
#include <linux/minmax.h>
#include <uapi/linux/ksem.h>

#include "core/rate.h"

/* Keeps every sum of times here far below 2^63. */
#define KSEM_RATE_FILL_MAX_NS	(100 * KSEM_DURATION_MAX_NS)

bool ksem_rate_valid(u32 permits, u64 period_ns, u32 burst)
{
	if (!permits)
		return !period_ns && !burst;
	return permits <= KSEM_LIMIT_MAX && burst && burst <= KSEM_LIMIT_MAX &&
	       period_ns && period_ns <= KSEM_DURATION_MAX_NS &&
	       DIV64_U64_ROUND_UP(period_ns, permits) <= div_u64(KSEM_RATE_FILL_MAX_NS, burst);
}

/* The bucket lacks as many tokens as before, so that setting a rate again refills nothing. */
void ksem_rate_set(struct ksem_rate *rate, u32 permits, u64 period_ns, u32 burst, u64 now)
{
	u64 token_ns, lacks_ns = rate->full_ns > now ? rate->full_ns - now : 0;

	if (!permits) {
		*rate = (struct ksem_rate){};
		return;
	}
	token_ns = DIV64_U64_ROUND_UP(period_ns, permits);
	if (lacks_ns && token_ns != rate->token_ns)
		lacks_ns = min_t(u64, DIV64_U64_ROUND_UP(lacks_ns, rate->token_ns), burst) * token_ns;
	rate->permits = permits;
	rate->burst = burst;
	rate->period_ns = period_ns;
	rate->token_ns = token_ns;
	rate->full_ns = now + min(lacks_ns, burst * token_ns);
}

/* The time from which there are tokens for @permits, which is at most the burst. */
u64 ksem_rate_due(const struct ksem_rate *rate, u32 permits)
{
	u64 spare_ns = (rate->burst - permits) * rate->token_ns;

	return rate->full_ns > spare_ns ? rate->full_ns - spare_ns : 0;
}

struct ksem_tokens ksem_rate_spend(struct ksem_rate *rate, u32 permits, u64 now)
{
	u64 cost_ns = permits * rate->token_ns;

	rate->full_ns = max(rate->full_ns, now) + cost_ns;
	rate->last_ns = now;
	rate->spent_ns += cost_ns;
	return (struct ksem_tokens){ cost_ns, rate->spent_ns };
}

/*
 * Undo a grant. Without it the bucket might have been full, and gaining nothing, when the later
 * grants came, so it must go on lacking what those spent.
 */
void ksem_rate_refund(struct ksem_rate *rate, struct ksem_tokens tokens)
{
	u64 later_ns = rate->spent_ns - tokens.spent_ns;

	if (rate->full_ns <= rate->last_ns || later_ns >= rate->full_ns - rate->last_ns)
		return;
	rate->full_ns -= min(tokens.cost_ns, rate->full_ns - rate->last_ns - later_ns);
	if (!later_ns)
		rate->spent_ns -= tokens.cost_ns;
}
