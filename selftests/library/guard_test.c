// SPDX-License-Identifier: GPL-2.0-only
/* KSEM_GUARD() on every way out of a block. Built with -fexceptions, for threads that unwind. */
#include <pthread.h>

#include "fixture.h"

LIB_TEST(falling_off_the_end)
{
	{
		KSEM_GUARD(outer, self->a, 2);

		EXPECT_EQ(self->a, outer.sem);
		{
			KSEM_GUARD(inner, self->b, 1);

			EXPECT_EQ(1, raw_held(self->raw_b));
		}
		EXPECT_EQ(0, raw_held(self->raw_b));
		EXPECT_EQ(2, raw_held(self->raw_a));
	}
	EXPECT_EQ(0, raw_held(self->raw_a));
}

static int held_at_return(struct ksem *sem, int raw)
{
	KSEM_GUARD(guard, sem, 1);

	return raw_held(raw);
}

LIB_TEST(returning)
{
	EXPECT_EQ(1, held_at_return(self->a, self->raw_a));
	EXPECT_EQ(0, raw_held(self->raw_a));
}

LIB_TEST(continue_and_break)
{
	for (int i = 0;; i++) {
		KSEM_GUARD(guard, self->a, 1);

		ASSERT_EQ(1, raw_held(self->raw_a));
		if (i < 3)
			continue;
		break;
	}
	EXPECT_EQ(0, raw_held(self->raw_a));
}

LIB_TEST(jumping_out)
{
	{
		KSEM_GUARD(guard, self->a, 1);

		if (raw_held(self->raw_a) == 1)
			goto out;
	}
	ASSERT_TRUE(false);
out:
	EXPECT_EQ(0, raw_held(self->raw_a));
}

static void *exit_while_guarded(void *sem)
{
	KSEM_GUARD(guard, sem, 1);

	pthread_exit(guard.sem);
}

static void *pause_while_guarded(void *sem)
{
	KSEM_GUARD(guard, sem, 1);

	pause();
	return NULL;
}

LIB_TEST(thread_exit_and_cancellation)
{
	pthread_t thread;
	void *result;

	ASSERT_EQ(0, pthread_create(&thread, NULL, exit_while_guarded, self->a));
	pthread_join(thread, &result);
	EXPECT_EQ((void *)self->a, result);
	EXPECT_EQ(0, raw_held(self->raw_a));

	ASSERT_EQ(0, pthread_create(&thread, NULL, pause_while_guarded, self->a));
	ASSERT_TRUE(WAIT_FOR(raw_held(self->raw_a) == 1));
	pthread_cancel(thread);
	pthread_join(thread, NULL);
	EXPECT_EQ(0, raw_held(self->raw_a));
}

LIB_TEST(a_failed_guard_releases_nothing)
{
	ASSERT_EQ(0, ksem_acquire(self->a, 2));
	ASSERT_EQ(0, raw_resize(self->raw_a, 1));
	{
		KSEM_GUARD(guard, self->a, 2);

		EXPECT_EQ(ERANGE, errno);
		EXPECT_EQ(NULL, guard.sem);
	}
	EXPECT_EQ(2, raw_held(self->raw_a));
}

LIB_TEST(an_early_release_is_the_only_one)
{
	ASSERT_EQ(0, ksem_acquire(self->a, 1));
	{
		KSEM_GUARD(guard, self->a, 1);

		ksem_guard_release(&guard);
		EXPECT_EQ(1, raw_held(self->raw_a));
	}
	EXPECT_EQ(1, raw_held(self->raw_a));
}

LIB_TEST(errno_survives_a_release_that_fails)
{
	{
		KSEM_GUARD(guard, self->a, 1);

		ASSERT_EQ(0, raw_revoke(self->raw_a, raw_who(self->raw_a, 0).id));
		errno = EDOM;
	}
	EXPECT_EQ(EDOM, errno);
}

TEST_HARNESS_MAIN
