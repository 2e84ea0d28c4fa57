// SPDX-License-Identifier: GPL-2.0-only
/* Deadlines. Also built for 32 bits, once with each width of time_t. */
#include "fixture.h"

#ifdef TIME_T_BITS
_Static_assert(8 * sizeof(time_t) == TIME_T_BITS, "time_t is not as wide as this build means");
#endif

#define TIME_T_MAX ((time_t)(UINT64_MAX >> (65 - 8 * sizeof(time_t))))
#define AT(seconds, ns) (&(struct timespec){ .tv_sec = (seconds), .tv_nsec = (ns) })

enum call { UNTIL, WITH, MANY, CALLS };

static int acquire_by(enum call call, struct ksem *sem, const struct timespec *deadline)
{
	struct ksem_claim claim = { .sem = sem, .permits = 2 };

	if (call == UNTIL)
		return ksem_acquire_until(sem, 2, deadline);
	if (call == WITH)
		return ksem_acquire_with(sem, 2, OPTIONS(.deadline = deadline), NULL, 0);
	return ksem_acquire_many(&claim, 1, OPTIONS(.deadline = deadline), NULL);
}

#define for_each_call(call) for (enum call call = UNTIL; call < CALLS; call++)

LIB_TEST(the_wait_lasts_until_the_deadline)
{
	ASSERT_EQ(0, ksem_acquire(self->a, 2));
	for_each_call(call) {
		uint64_t end = now_ns() + 50 * MSEC;
		struct timespec deadline = to_timespec(end);

		EXPECT_FAILS(ETIMEDOUT, acquire_by(call, self->a, &deadline));
		EXPECT_LE(end, now_ns());
	}
}

LIB_TEST(a_past_deadline_takes_only_what_is_free)
{
	const struct timespec *past[] = { AT(0, 0), AT(-1, 0), AT(-TIME_T_MAX - 1, 999999999) };

	for_each_call(call) {
		for (size_t i = 0; i < ARRAY_SIZE(past); i++) {
			EXPECT_EQ(0, acquire_by(call, self->a, past[i]));
			EXPECT_FAILS(ETIMEDOUT, acquire_by(call, self->a, past[i]));
			ASSERT_EQ(0, ksem_release(self->a, 2));
		}
	}
}

/* With a 64-bit time_t, the last two would wrap to the past: in 32 bits, and in nanoseconds. */
LIB_TEST(a_far_deadline_waits)
{
	const struct timespec *far[] = {
		NULL,
		AT(TIME_T_MAX, 999999999),
		AT(sizeof(time_t) == 8 ? (time_t)(1ULL << 32) : TIME_T_MAX, 0),
		AT(sizeof(time_t) == 8 ? (time_t)(UINT64_MAX / SEC + 1) : TIME_T_MAX, 0),
	};
	struct child child;

	for (size_t i = 0; i < ARRAY_SIZE(far); i++) {
		ASSERT_EQ(0, ksem_acquire(self->a, 2));
		CHILD(&child)
			child_report(&child, or_errno(acquire_by(i % CALLS, self->a, far[i])));
		ASSERT_TRUE(WAIT_FOR(raw_waiters(self->raw_a) == 1 || readable(child.socket)));
		ASSERT_EQ(0, ksem_release(self->a, 2));
		EXPECT_EQ(0, child_result(&child));
		EXPECT_EQ(0, child_wait(&child));
	}
}

LIB_TEST(bad_nanoseconds_take_nothing)
{
	for_each_call(call) {
		EXPECT_FAILS(EINVAL, acquire_by(call, self->a, AT(1, -1)));
		EXPECT_FAILS(EINVAL, acquire_by(call, self->a, AT(1, 1000000000)));
	}
	EXPECT_EQ(0, raw_held(self->raw_a));
}

LIB_TEST(only_a_blocking_wait_takes_a_deadline)
{
	const struct ksem_options *try = OPTIONS(.flags = KSEM_TRY, .deadline = AT(1, 0));

	EXPECT_FAILS(EINVAL, ksem_acquire_with(self->a, 1, try, NULL, 0));
	EXPECT_FAILS(EINVAL, ksem_request(self->a, 1, OPTIONS(.deadline = AT(1, 0))));
	EXPECT_EQ(0, raw_held(self->raw_a));
}

TEST_HARNESS_MAIN
