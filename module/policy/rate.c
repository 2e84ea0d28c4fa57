// SPDX-License-Identifier: GPL-2.0-only
/*
 * Rates. A token bucket bounds what is granted at once. It is one timestamp, so it neither drifts
 * nor ticks while idle. But a bucket that is emptied refills within the same period, and would
 * let nearly twice the rate through; so unless the burst is above the rate, a log of the last
 * period's grants holds back the rest.
 */
#include <linux/math64.h>
#include <linux/minmax.h>
#include <linux/string.h>
#include <uapi/linux/ksem.h>

#include "policy/rate.h"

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

/* @rate is zeroed, or lacks as many tokens as before: setting a rate again refills nothing. */
void ksem_rate_set(struct ksem_rate *rate, u32 permits, u64 period_ns, u32 burst, u64 now)
{
	u64 token_ns, lacks_ns = rate->full_ns > now ? rate->full_ns - now : 0;

	if (!rate->permits)
		rate->forgotten_ns = now - 1;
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

/* The time from which the last period has room for @permits more. */
static u64 ksem_rate_log_due(const struct ksem_rate *rate, u64 permits)
{
	u32 i = rate->burst <= rate->permits ? rate->nr : 0;

	while (i--) {
		permits += rate->log[i].permits;
		if (permits > rate->permits)
			return rate->log[i].time_ns + rate->period_ns;
	}
	return 0;
}

/* With a high rate, grants that are close share an entry. That costs at most 1/63 of the rate. */
static bool ksem_rate_shares_entry(const struct ksem_rate *rate, u64 now)
{
	u64 step_ns = DIV64_U64_ROUND_UP(rate->period_ns, KSEM_RATE_LOG - 1);

	if (rate->nr == KSEM_RATE_LOG)
		return true;
	return rate->nr && rate->permits > KSEM_RATE_LOG &&
	       div64_u64(rate->log[rate->nr - 1].time_ns, step_ns) == div64_u64(now, step_ns);
}

static void ksem_rate_log_add(struct ksem_rate *rate, u32 permits, u64 now)
{
	struct ksem_tokens *entry;
	u32 old;

	for (old = 0; old < rate->nr && rate->log[old].time_ns + rate->period_ns <= now; old++)
		rate->forgotten_ns = rate->log[old].time_ns;
	rate->nr -= old;
	if (old)
		memmove(rate->log, rate->log + old, rate->nr * sizeof(*rate->log));
	if (!ksem_rate_shares_entry(rate, now))
		rate->log[rate->nr++].permits = 0;
	entry = &rate->log[rate->nr - 1];
	/* Only a burst above the rate could take it this far, and then the log is not read. */
	entry->permits = min_t(u32, entry->permits + permits, KSEM_HELD_MAX);
	entry->time_ns = now;
}

static void ksem_rate_log_remove(struct ksem_rate *rate, struct ksem_tokens tokens)
{
	u32 i, part;

	if (tokens.time_ns <= rate->forgotten_ns)
		return;
	for (i = 0; i < rate->nr && tokens.permits; i++) {
		if (rate->log[i].time_ns < tokens.time_ns)
			continue;
		part = min(tokens.permits, rate->log[i].permits);
		rate->log[i].permits -= part;
		tokens.permits -= part;
	}
	while (rate->nr && !rate->log[rate->nr - 1].permits)
		rate->nr--;
}

/* The time from which @permits, which is at most the burst, may be granted. */
u64 ksem_rate_due(const struct ksem_rate *rate, u32 permits)
{
	u64 spare_ns = (rate->burst - permits) * rate->token_ns;

	return max(rate->full_ns > spare_ns ? rate->full_ns - spare_ns : 0,
		   ksem_rate_log_due(rate, permits));
}

/* The time from which past grants no longer matter. */
u64 ksem_rate_rested(const struct ksem_rate *rate)
{
	return max(rate->full_ns, ksem_rate_log_due(rate, rate->permits));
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
	ksem_rate_log_add(rate, permits, now);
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

	ksem_rate_log_remove(rate, tokens);
	if (tokens.time_ns < rate->start_ns)
		return;
	rate->spent_ns -= cost_ns;
	if (since_ns < cost_ns)
		rate->full_ns -= min(cost_ns - since_ns, rate->full_ns);
	rate->full_ns = min(rate->full_ns, rate->last_ns + rate->spent_ns);
}
