/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Two temporary semaphores of limit 2, "a" and "b" in name order. A test acts
 * through libksem and checks through the raw ioctls, which share no code with it.
 */
#ifndef LIBRARY_FIXTURE_H
#define LIBRARY_FIXTURE_H

#include <kselftest_harness.h>
#include <ksem.h>

#include "child.h"

#define LIB_TEST(name) TEST_F_TIMEOUT(lib, name, TEST_SECONDS)

#define SETTINGS(...) (&(struct ksem_config){ __VA_ARGS__ })
#define LIMIT(permits) SETTINGS(.set = KSEM_CONFIG_LIMIT, .limit = (permits))
#define SLOTS(labels) SETTINGS(.set = KSEM_CONFIG_SLOTS, .slots = (labels))
#define OPTIONS(...) (&(struct ksem_options){ __VA_ARGS__ })

#define CREATE_TEMPORARY (KSEM_OPEN_USE | KSEM_OPEN_CREATE | KSEM_OPEN_EXCL | KSEM_OPEN_TEMPORARY)

/* A failure is exactly -1, or NULL, with the error in errno. */
#define EXPECT_FAILS_WITH(error, failure, call) do {	\
	bool failed_;					\
	int errno_;					\
							\
	errno = 0;					\
	failed_ = (call) == (failure);			\
	errno_ = errno;					\
	EXPECT_TRUE(failed_);				\
	EXPECT_EQ(error, errno_);			\
} while (0)
#define EXPECT_FAILS(error, call) EXPECT_FAILS_WITH(error, -1, call)
#define EXPECT_NULL_WITH(error, call) EXPECT_FAILS_WITH(error, NULL, call)

static inline struct ksem *temporary(const char *suffix, const struct ksem_config *config)
{
	char name[KSEM_NAME_SIZE];
	struct ksem *sem = ksem_open_with(unique_name(name, suffix), CREATE_TEMPORARY, config);

	if (!sem)
		die(name);
	return sem;
}

static inline struct timespec to_timespec(uint64_t ns)
{
	return (struct timespec){ .tv_sec = ns / SEC, .tv_nsec = ns % SEC };
}

static inline void ignore_signal(__attribute__((unused)) int number)
{
}

/* Catch SIGUSR1 with @flags, such as SA_RESTART. */
static inline void catch_signal(void (*handler)(int), int flags)
{
	struct sigaction action = { .sa_handler = handler, .sa_flags = flags };

	if (sigaction(SIGUSR1, &action, NULL))
		die("sigaction");
}

FIXTURE(lib) {
	struct ksem *a, *b;
	int raw_a, raw_b;
};

FIXTURE_SETUP(lib)
{
	self->a = temporary("a", LIMIT(2));
	self->b = temporary("b", LIMIT(2));
	self->raw_a = raw_open(ksem_name(self->a));
	self->raw_b = raw_open(ksem_name(self->b));
	ASSERT_LE(0, self->raw_a);
	ASSERT_LE(0, self->raw_b);
}

/* For a test that made them permanent; the rest go when its process exits. */
FIXTURE_TEARDOWN(lib)
{
	raw_remove(self->raw_a, KSEM_REMOVE_FORCE);
	raw_remove(self->raw_b, KSEM_REMOVE_FORCE);
}

#endif
