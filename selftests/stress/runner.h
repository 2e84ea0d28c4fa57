/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the parts of the stress test share: a seed, a length and a verdict.
 *
 * A case is process 1 of its own PID namespace, so it inherits every orphan and
 * nothing outlives it. Any of its processes may fail() it. So does going
 * PATIENCE_SECONDS without progress(), which is how a stuck waiter shows. The
 * module's parameters and the limits on open files are put back after it.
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
#define OFFER_MS PARAMETERS "offer_ms"

struct stress_case {
	const char *name;
	void (*run)(void);
};

int run_cases(int argc, char **argv, const struct stress_case *cases, unsigned int count);

bool on_debug_kernel(void);
/* On neither the debug kernel nor KCSAN's */
bool on_stock_kernel(void);
/* In a long round, or a full one */
bool in_long_round(void);
/* The longest kind of round */
bool in_full_round(void);
/* How much to do in this round. KSEM_STRESS_PERCENT scales the long ones, down to @brief. */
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

static inline int raw_jobserver(int sem)
{
	return raw_ioctl(sem, KSEM_IOC_JOBSERVER, &(struct ksem_ioc_jobserver){});
}

static inline int raw_extend(int sem, uint64_t id, uint64_t max_hold_ns)
{
	return raw_ioctl(sem, KSEM_IOC_EXTEND, (&(struct ksem_ioc_extend){ id, max_hold_ns }));
}

/* Give the slots of @sem these @count sizes. */
static inline int raw_set_sizes(int sem, const uint64_t *sizes, unsigned int count)
{
	return raw_set_v3(sem, .base.base.set = KSEM_CONFIG_SIZES | KSEM_CONFIG_PER_SLOT,
			  .base.base.per_slot = 1, .sizes = (uintptr_t)sizes, .nr_sizes = count);
}

/* Another open file of what @fd is */
int reopen(int fd, int flags);

/* Take away the options that keep expect_all_free() from taking the whole limit. */
void drop_options(int sem);
/* Put the semaphore and all its slots back in service. */
void resume_all(int sem);
/* Nobody holds or waits, the whole limit can be taken, and not one permit more. */
void expect_all_free(int sem);

#endif
