// SPDX-License-Identifier: GPL-2.0-only
/* Polled requests. */
#include "fixture.h"

LIB_TEST(request_poll_collect)
{
	struct ksem_slot slot;
	struct who waiter;
	int request;

	ASSERT_EQ(0, ksem_set(self->a, SLOTS("x,y")));
	ASSERT_EQ(0, ksem_acquire(self->a, 2));
	request = ksem_request(self->a, 1, OPTIONS(.note = "polled"));
	ASSERT_LE(0, request);
	EXPECT_EQ(FD_CLOEXEC, fcntl(request, F_GETFD));
	waiter = raw_who(self->raw_a, 1);
	EXPECT_STREQ("polled", waiter.note);
	EXPECT_FALSE(readable(request));
	EXPECT_FAILS(EAGAIN, ksem_collect(request, &slot, 1));

	ASSERT_EQ(1, ksem_release_with(self->a, 1, "y", NULL));
	EXPECT_TRUE(readable(request));
	EXPECT_FAILS(EINVAL, ksem_collect(request, &slot, 0));
	ASSERT_EQ(1, ksem_collect(request, &slot, 1));
	EXPECT_STREQ("y", slot.label);
	EXPECT_FAILS(EALREADY, ksem_collect(request, &slot, 1));

	errno = EDOM;
	ksem_request_close(request);
	EXPECT_EQ(EDOM, errno);
	EXPECT_FAILS(EBADF, fcntl(request, F_GETFD));
	EXPECT_EQ(0, ksem_release(self->a, 2));
}

LIB_TEST(close_cancels_though_a_child_has_the_descriptor)
{
	int granted = ksem_request(self->a, 2, NULL), waiting = ksem_request(self->a, 1, NULL);
	struct child child;

	CHILD(&child)
		child_pause(&child);
	ASSERT_EQ(1, raw_waiters(self->raw_a));
	ksem_request_close(waiting);
	EXPECT_EQ(0, raw_waiters(self->raw_a));
	ASSERT_EQ(2, raw_held(self->raw_a));
	ksem_request_close(granted);
	EXPECT_EQ(0, raw_held(self->raw_a));
	EXPECT_TRUE(child_kill(&child));
}

LIB_TEST(a_child_that_closes_cancels_nothing)
{
	int request = ksem_request(self->a, 1, NULL);
	struct child child;

	CHILD(&child)
		ksem_request_close(request);
	ASSERT_EQ(0, child_wait(&child));
	EXPECT_EQ(0, ksem_collect(request, NULL, 0));
	EXPECT_EQ(1, raw_held(self->raw_a));
}

LIB_TEST(refusals_come_at_once_or_from_collect)
{
	int request;

	EXPECT_FAILS(EINVAL, ksem_request(self->a, 0, NULL));
	EXPECT_FAILS(EINVAL, ksem_request(self->a, 1, OPTIONS(.flags = KSEM_TRY)));
	EXPECT_FAILS(ERANGE, ksem_request(self->a, 3, NULL));
	EXPECT_FAILS(EBADF, ksem_collect(-1, NULL, 0));

	ASSERT_EQ(0, ksem_set(self->a, SETTINGS(.set = KSEM_CONFIG_LIMIT | KSEM_CONFIG_MAX_WAITERS,
						.limit = 0, .max_waiters = 1)));
	request = ksem_request(self->a, 1, NULL);
	EXPECT_FAILS(ENOBUFS, ksem_request(self->a, 1, NULL));
	ASSERT_EQ(0, ksem_remove(self->a, KSEM_REMOVE_FORCE));
	EXPECT_TRUE(readable(request));
	EXPECT_FAILS(EIDRM, ksem_collect(request, NULL, 0));
}

TEST_HARNESS_MAIN
