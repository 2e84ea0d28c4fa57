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
	rate->spent_ns = min(lacks_ns, burst * token_ns);
	rate->full_ns = now + rate->spent_ns;
	rate->last_ns = now;
	if (!lacks_ns)
		rate->start_ns = now;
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

	if (rate->full_ns <= now) {
		rate->full_ns = now;
		rate->start_ns = now;
		rate->spent_ns = 0;
	}
	rate->full_ns += cost_ns;
	rate->spent_ns += cost_ns;
	rate->last_ns = now;
	return (struct ksem_tokens){ permits, now };
}

/*
 * Undo a grant. Without it the bucket might have been full, and gaining nothing, from then until
 * the latest grant. But it never lacks more than the other grants have spent.
 */
void ksem_rate_refund(struct ksem_rate *rate, struct ksem_tokens tokens)
{
	u64 cost_ns = min(tokens.permits * rate->token_ns, rate->spent_ns);
	u64 since_ns = rate->last_ns - tokens.time_ns;

	if (tokens.time_ns < rate->start_ns)
		return;
	rate->spent_ns -= cost_ns;
	if (since_ns < cost_ns)
		rate->full_ns -= min(cost_ns - since_ns, rate->full_ns);
	rate->full_ns = min(rate->full_ns, rate->last_ns + rate->spent_ns);
}
