/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the parts of the stress test share: a seed, a length and a verdict.
 *
 * A case is process 1 of its own PID namespace, so it inherits every orphan and
 * nothing outlives it. Any of its processes may fail() it. So does going
 * PATIENCE_SECONDS without progress(), which is how a stuck waiter shows.
 */
#ifndef STRESS_RUNNER_H
#define STRESS_RUNNER_H

#include <stdatomic.h>

#include "child.h"
#include "parameter.h"

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE __attribute__((format(printf, 1, 2)))
#define NORETURN __attribute__((noreturn))

/* Semaphores named so, or owned by ALICE or BOB, are removed after each case, as are gates. */
#define PREFIX "stress."
#define DAY (86400 * SEC)

#define PARAMETERS "/sys/module/ksem/parameters/"
#define PASS_MS PARAMETERS "pass_ms"

struct stress_case {
	const char *name;
	void (*run)(void);
};

int run_cases(int argc, char **argv, const struct stress_case *cases, unsigned int count);

bool on_debug_kernel(void);
/* The longest kind of round */
bool in_full_round(void);
/* How much to do in this round */
unsigned long amount(unsigned long brief, unsigned long long_debug, unsigned long long_stock);

void progress(void);
PRINTF_LIKE void summary(const char *format, ...);
PRINTF_LIKE NORETURN void fail(const char *format, ...);

#define CHECK(condition) \
	((condition) ? (void)0 : fail("%s:%d: not true: %s", __FILE__, __LINE__, #condition))

#define EXPECT(expected, call) ({							\
	long want_ = (expected), got_ = (call);						\
											\
	if (got_ != want_)								\
		fail("%s:%d: %s gave %ld, not %ld", __FILE__, __LINE__, #call, got_, want_); \
})

/* The result of a @call that returns -errno and has to succeed */
#define MUST(call) ({									\
	long result_ = (call);								\
											\
	if (result_ < 0)								\
		fail("%s:%d: %s: %s", __FILE__, __LINE__, #call, strerror(-result_));	\
	result_;									\
})

/* The same for a call that sets errno */
#define SYS(call) MUST(or_errno(call))

/* Each thread draws from its own stream, which the seed and @stream decide. */
void random_stream(uint64_t stream);
uint64_t random_bits(void);

static inline unsigned int below(unsigned int bound)
{
	return random_bits() % bound;
}

static inline bool one_in(unsigned int chances)
{
	return !below(chances);
}

#define ANY_OF(array) ((array)[below(ARRAY_SIZE(array))])

/* Zeroed memory that forked children share */
void *shared_memory(size_t size);
void sleep_while(atomic_uint *word, unsigned int value);
void wake_all(atomic_uint *word);

/* Make @signal interrupt calls and do nothing else. */
void catch_signal(int signal, int flags);
void start_thread(void *(*run)(void *), void *argument);
int kill_and_reap(pid_t pid);

static inline int raw_open_temporary(const char *name, unsigned int limit)
{
	return raw_open_with(name, RAW_LOOK_USE | KSEM_OPEN_CREATE | KSEM_OPEN_TEMPORARY,
			     CONFIG(.set = KSEM_CONFIG_LIMIT, .limit = limit));
}

/* Take away the options that keep expect_all_free() from taking the whole limit. */
void drop_options(int sem);
/* Nobody holds or waits, the whole limit can be taken, and not one permit more. */
void expect_all_free(int sem);

#endif
