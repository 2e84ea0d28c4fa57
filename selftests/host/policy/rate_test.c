// SPDX-License-Identifier: GPL-2.0-only
/* The module's rates against a bucket that is filled nanosecond by nanosecond, and a list of grants. */
#include <linux/ksem.h>

#include "kselftest_harness.h"

#include "policy/rate.h"
#include "seed.h"

#define STEPS 100

/* @credit_ns is the time saved up, of which each token takes @token_ns. */
struct bucket {
	u64 now, token_ns, burst, credit_ns;
	u64 rate, period_ns;
	int oldest, count;
	struct ksem_tokens grants[STEPS];
};

static void note_grant(struct bucket *bucket, u32 permits)
{
	while (bucket->oldest < bucket->count &&
	       bucket->grants[bucket->oldest].time_ns + bucket->period_ns <= bucket->now)
		bucket->oldest++;
	bucket->grants[bucket->count++] = (struct ksem_tokens){ permits, bucket->now };
}

/* The first time from now at which @permits have their tokens, and room in the last period */
static u64 first_time(const struct bucket *bucket, u32 permits)
{
	for (u64 time = bucket->now;; time++) {
		u64 sum = permits;

		for (int i = bucket->oldest; i < bucket->count; i++)
			if (bucket->grants[i].time_ns + bucket->period_ns > time)
				sum += bucket->grants[i].permits;
		if (bucket->credit_ns + time - bucket->now >= permits * bucket->token_ns &&
		    (bucket->burst > bucket->rate || sum <= bucket->rate))
			return time;
	}
}

static void tick(struct bucket *bucket)
{
	bucket->now++;
	if (bucket->credit_ns < bucket->burst * bucket->token_ns)
		bucket->credit_ns++;
}

static void pass_time(struct bucket *bucket)
{
	for (u64 ns = one_in(2) ? 0 : below(one_in(8) ? 100 : 8); ns; ns--)
		tick(bucket);
}

/* A token that is still on its way counts as lacking, unless tokens come as fast as before. */
static void set_random(struct ksem_rate *rate, struct bucket *bucket)
{
	u64 lacks_ns = bucket->burst * bucket->token_ns - bucket->credit_ns, token_ns = 0;
	u32 permits = 1 + below(4), period_ns = 1 + below(40);

	while (token_ns * permits < period_ns)
		token_ns++;
	if (lacks_ns && token_ns != bucket->token_ns)
		lacks_ns = (lacks_ns + bucket->token_ns - 1) / bucket->token_ns * token_ns;
	bucket->token_ns = token_ns;
	bucket->rate = permits;
	bucket->period_ns = period_ns;
	bucket->burst = 1 + below(6);
	bucket->credit_ns = bucket->burst * token_ns;
	bucket->credit_ns -= lacks_ns < bucket->credit_ns ? lacks_ns : bucket->credit_ns;
	ksem_rate_set(rate, permits, period_ns, bucket->burst, bucket->now);
}

static bool agree(const struct ksem_rate *rate, const struct bucket *bucket)
{
	for (u32 permits = 1; permits <= bucket->burst; permits++) {
		u64 due = ksem_rate_due(rate, permits);

		if ((due > bucket->now ? due : bucket->now) != first_time(bucket, permits))
			return false;
	}
	return true;
}

TEST(tokens_are_due_when_the_reference_has_them)
{
	for_each_history(2000) {
		struct bucket bucket = { .now = 1 };
		struct ksem_rate rate = {};

		set_random(&rate, &bucket);
		for (int i = 0; i < STEPS; i++) {
			u32 permits = 1 + below(bucket.burst);

			if (one_in(10)) {
				set_random(&rate, &bucket);
			} else if (one_in(40)) {
				rate = (struct ksem_rate){};
				bucket = (struct bucket){ .now = bucket.now };
				set_random(&rate, &bucket);
			} else if (first_time(&bucket, permits) == bucket.now) {
				struct ksem_tokens tokens = ksem_rate_spend(&rate, permits, bucket.now);

				note_grant(&bucket, permits);
				/* With no grant after it, a cancelled one leaves no trace. */
				if (one_in(3)) {
					bucket.count--;
					pass_time(&bucket);
					ksem_rate_refund(&rate, tokens);
				} else {
					bucket.credit_ns -= permits * bucket.token_ns;
				}
			}
			CHECK(agree(&rate, &bucket));
			pass_time(&bucket);
		}
	}
}

struct grant {
	u64 time;
	u32 permits;	/* 0 once it is cancelled */
	struct ksem_tokens tokens;
};

/* Whichever grants are cancelled, and whenever, those that stand keep to the rate. */
TEST(refunds_never_let_more_through)
{
	for_each_history(4000) {
		struct bucket bucket = { .now = 1 }, replay;
		struct ksem_rate rate = {};
		struct grant grants[STEPS];
		int count = 0;

		set_random(&rate, &bucket);
		replay = bucket;
		for (int i = 0; i < STEPS; i++) {
			u32 permits = 1 + below(one_in(2) ? 1 : bucket.burst);

			if (count && one_in(3)) {
				struct grant *grant = &grants[count - 1 - below(count < 4 ? count : 4)];

				if (grant->permits)
					ksem_rate_refund(&rate, grant->tokens);
				grant->permits = 0;
			} else if (ksem_rate_due(&rate, permits) <= bucket.now) {
				grants[count++] = (struct grant){
					bucket.now, permits, ksem_rate_spend(&rate, permits, bucket.now)
				};
			}
			pass_time(&bucket);
		}
		for (int i = 0; i < count; i++) {
			while (replay.now < grants[i].time)
				tick(&replay);
			CHECK(first_time(&replay, grants[i].permits) == replay.now);
			note_grant(&replay, grants[i].permits);
			replay.credit_ns -= grants[i].permits * replay.token_ns;
		}
	}
}

/* Also where there are more grants in a period than the log has entries. */
TEST(by_default_no_period_has_more_than_the_rate_and_little_is_lost)
{
	for_each_history(40) {
		static u64 times[4000];
		u32 permits = 1 + below(one_in(2) ? 10 : 400), count = 10 * permits;
		u64 now = 1, period_ns = 1000000 + below(1000000), gap_ns = below(period_ns / permits);
		struct ksem_rate rate = {};

		ksem_rate_set(&rate, permits, period_ns, permits, now);
		for (u32 i = 0; i < count; i++, now += gap_ns) {
			if (ksem_rate_due(&rate, 1) > now)
				now = ksem_rate_due(&rate, 1);
			times[i] = ksem_rate_spend(&rate, 1, now).time_ns;
			CHECK(i < permits || now - times[i - permits] >= period_ns);
		}
		CHECK(times[count - 1] <= 10 * period_ns * 64 / 63);
	}
}

TEST(grants_of_one_instant_can_all_be_cancelled_in_any_order)
{
	for_each_history(100) {
		struct ksem_tokens tokens[6];
		struct ksem_rate rate = {};

		ksem_rate_set(&rate, 6, 6000, 6, 1);
		for (int i = 0; i < 6; i++) {
			int at = below(i + 1);

			tokens[i] = tokens[at];
			tokens[at] = ksem_rate_spend(&rate, 1, 1);
		}
		for (int i = 0; i < 6; i++) {
			ksem_rate_refund(&rate, tokens[i]);
			CHECK(ksem_rate_due(&rate, i + 1) <= 1);
			CHECK(i == 5 || ksem_rate_due(&rate, i + 2) > 1);
		}
	}
}

TEST(refund_after_a_change_gives_no_more_than_was_spent)
{
	struct ksem_tokens tokens;
	struct ksem_rate rate = {};

	ksem_rate_set(&rate, 3, 3000000, 3, 1);
	ksem_rate_spend(&rate, 2, 1);
	tokens = ksem_rate_spend(&rate, 1, 1);
	ksem_rate_set(&rate, 3, 3000, 3, 1);
	ksem_rate_refund(&rate, tokens);
	ASSERT_LT(1, ksem_rate_due(&rate, 2));
}

TEST(extremes_are_valid_and_do_not_overflow)
{
	const u64 year = KSEM_DURATION_MAX_NS, now = 100 * year;
	struct ksem_rate rate = {};

	ASSERT_TRUE(ksem_rate_valid(0, 0, 0));
	ASSERT_TRUE(ksem_rate_valid(KSEM_LIMIT_MAX, 1, KSEM_LIMIT_MAX));
	ASSERT_TRUE(ksem_rate_valid(KSEM_LIMIT_MAX, year, KSEM_LIMIT_MAX));
	ASSERT_TRUE(ksem_rate_valid(1, year, 100));
	ASSERT_FALSE(ksem_rate_valid(1, year, 101));
	ASSERT_FALSE(ksem_rate_valid(1, 1ULL << 44, KSEM_LIMIT_MAX));
	ASSERT_FALSE(ksem_rate_valid(1, year + 1, 1));

	ksem_rate_set(&rate, KSEM_LIMIT_MAX, 1, KSEM_LIMIT_MAX, now);
	ksem_rate_spend(&rate, KSEM_LIMIT_MAX, now);
	ksem_rate_set(&rate, 1, year, 100, now);
	ASSERT_EQ(now + year, ksem_rate_due(&rate, 1));
	ASSERT_EQ(now + 100 * year, ksem_rate_due(&rate, 100));
}

TEST_HARNESS_MAIN
