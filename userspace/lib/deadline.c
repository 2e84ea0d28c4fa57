// SPDX-License-Identifier: MIT
/*
 * The calls that read a struct timespec. On its own this file has the C
 * library's original time_t, whatever the compiler's default; time64.c builds
 * it again for the wider one.
 */
#ifndef KSEM_BUILDING_TIME64
#undef _TIME_BITS
#endif

#include "internal.h"
#include "word.h"

#define NS_PER_SECOND 1000000000

static int64_t saturated_ns(int64_t seconds, int64_t ns)
{
	if (seconds < 0)
		return 0;
	if (seconds >= INT64_MAX / NS_PER_SECOND)
		return INT64_MAX;
	return seconds * NS_PER_SECOND + ns;
}

static bool is_valid(const struct timespec *deadline)
{
	return !deadline || (deadline->tv_nsec >= 0 && deadline->tv_nsec < NS_PER_SECOND);
}

static int pack_options(struct ksem_ioc_acquire_v3 *packed, const struct ksem_options *options)
{
	const struct timespec *deadline = options ? options->deadline : NULL;

	if (ksem__pack_acquire(packed, options))
		return -1;
	if (!deadline)
		return 0;
	if (!is_valid(deadline))
		return fail(EINVAL);
	packed->base.base.flags |= KSEM_ACQUIRE_DEADLINE;
	packed->base.base.deadline_ns = saturated_ns(deadline->tv_sec, deadline->tv_nsec);
	return 0;
}

int ksem_acquire_with(struct ksem *sem, unsigned int permits, const struct ksem_options *options,
		      struct ksem_slot *slots, size_t room)
{
	struct ksem_ioc_acquire_v3 how;

	if (pack_options(&how, options))
		return -1;
	return ksem__acquire(sem, permits, &how, slots, room);
}

/* Out of line, because its stack frame would add a fifth to a cached pair. */
static __attribute__((noinline)) int until_uncached(struct ksem *sem, unsigned int permits,
						    const struct timespec *deadline)
{
	struct ksem_options options = { .deadline = deadline };

	ksem__missed(sem);
	return ksem_acquire_with(sem, permits, &options, NULL, 0);
}

int ksem_acquire_until(struct ksem *sem, unsigned int permits, const struct timespec *deadline)
{
	if (is_valid(deadline) && word_take(word_of(sem), permits))
		return 0;
	return until_uncached(sem, permits, deadline);
}

int ksem_acquire_many(struct ksem_claim *claims, size_t count, const struct ksem_options *options,
		      size_t *failed)
{
	struct ksem_ioc_acquire_v3 how;
	size_t at_fault = 0;

	if (!pack_options(&how, options) &&
	    !ksem__acquire_many(claims, count, &how, options, &at_fault))
		return 0;
	if (failed)
		*failed = at_fault;
	return -1;
}
