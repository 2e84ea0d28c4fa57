/* SPDX-License-Identifier: GPL-2.0-only */
/* A process's side of KSEM_IOC_CACHE, written from linux/ksem.h and not from libksem. */
#ifndef STRESS_CACHE_WORD_H
#define STRESS_CACHE_WORD_H

#include <sys/mman.h>

#include "runner.h"

#define WORD_PAGE 4096

/* A word on a page of its own, which a forked child finds zero */
static inline atomic_ullong *word_new(void)
{
	void *page = mmap(NULL, WORD_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			  -1, 0);

	CHECK(page != MAP_FAILED);
	SYS(madvise(page, WORD_PAGE, MADV_WIPEONFORK));
	return page;
}

static inline bool word_add(atomic_ullong *word, uint64_t step)
{
	unsigned long long old = *word;

	while (!((old + step) & KSEM_CACHE_GUARD_BITS))
		if (atomic_compare_exchange_weak(word, &old, old + step))
			return true;
	return false;
}

static inline uint64_t idle_to_used(uint64_t permits)
{
	return (permits << KSEM_CACHE_USED_SHIFT) - (permits << KSEM_CACHE_IDLE_SHIFT);
}

/* Both are false if the step needs the ioctl. */
static inline bool word_take(atomic_ullong *word, unsigned int permits)
{
	return word_add(word, idle_to_used(permits) + (1ULL << KSEM_CACHE_GRANTS_SHIFT));
}

static inline bool word_return(atomic_ullong *word, unsigned int permits)
{
	return word_add(word, -idle_to_used(permits));
}

#endif
