/* SPDX-License-Identifier: MIT */
/*
 * Taking and returning cached permits; linux/ksem.h has the word's layout. The
 * module may exchange the word for zero at any moment, so each step is one
 * compare-and-swap, and a step that fails leaves the work to an ioctl.
 */
#ifndef KSEM_WORD_H
#define KSEM_WORD_H

#include <stdatomic.h>
#include <stdbool.h>

#include <linux/ksem.h>

/* The module would not take the lock with which a library emulates the atomics. */
#define CAN_CACHE (ATOMIC_LLONG_LOCK_FREE == 2)

#define WORD_TAKE ((1ULL << KSEM_CACHE_USED_SHIFT) - (1ULL << KSEM_CACHE_IDLE_SHIFT))
#define WORD_GRANT (1ULL << KSEM_CACHE_GRANTS_SHIFT)
#define WORD_USED_GUARD ((KSEM_CACHE_PERMITS_MASK + 1) << KSEM_CACHE_USED_SHIFT)

/*
 * These constants are in memory because x86 arithmetic takes no 64-bit immediate,
 * and gcc turns a product with a known one into shifts. This, and word_add()'s
 * separate first sum, bring a take and a return from 37 instructions to 27;
 * glibc's sem_wait() and sem_post() have 29.
 */
extern const struct word_steps {
	unsigned long long take, give, first_take, guard;
} ksem__steps __attribute__((visibility("hidden")));

/* Adds @first for one permit and @each for every other, unless that sets a bit of @guard. */
static inline bool word_add(atomic_ullong *word, unsigned int permits, unsigned long long first,
			    unsigned long long each, unsigned long long guard, memory_order order)
{
	unsigned long long others = permits - 1, old, sum;

	/* No permits would always succeed, and too many could borrow past a guard bit. */
	if (!CAN_CACHE || others >= KSEM_LIMIT_MAX)
		return false;

	old = atomic_load_explicit(word, memory_order_relaxed);
	for (sum = others * each + first + old; !(sum & guard);
	     sum = old + permits * each + (first - each)) {
		bool done = atomic_compare_exchange_weak_explicit(word, &old, sum, order,
								  memory_order_relaxed);

		if (__builtin_expect(done, true))
			return true;
	}
	return false;
}

static inline bool word_take(atomic_ullong *word, unsigned int permits)
{
	return word_add(word, permits, ksem__steps.first_take, ksem__steps.take,
			ksem__steps.guard, memory_order_acquire);
}

/* The idle permits cannot overflow: with those in use they are at most the limit. */
static inline bool word_return(atomic_ullong *word, unsigned int permits)
{
	return word_add(word, permits, -WORD_TAKE, ksem__steps.give, WORD_USED_GUARD,
			memory_order_release);
}

#endif /* KSEM_WORD_H */
