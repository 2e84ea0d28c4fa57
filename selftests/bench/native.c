// SPDX-License-Identifier: GPL-2.0-only
/*
 * The library's half of a cached pair on the real processor, where an atomic operation has its
 * true cost. No module is loaded there, so this writes a permit into a handle's word as
 * KSEM_IOC_CACHE would. The handle has no descriptor: a call that left the cached path would
 * fail, and end the measure.
 */
#include <stdalign.h>

#include "../../userspace/lib/internal.h"
#include "measure.h"
#include "pairs.h"
#include "peers.h"

/* Each process has its own, as with the module. */
static alignas(64) atomic_ullong word;

static bool create_handle(union handle *handle, UNUSED unsigned int limit)
{
	static struct ksem sem = { .cache.word = &word, .fd = -1 };

	handle->ksem = &sem;
	return true;
}

/* Also clears the word's count of grants, which the module does at each recall. */
static void cache_one_permit(UNUSED union handle handle)
{
	word = 1ULL << KSEM_CACHE_IDLE_SHIFT;
}

MEASURE(native, .without_module = true)
{
	struct peer primed = ksem_peer;
	struct lock locks[2];

	primed.create = create_handle;
	primed.prime = cache_one_permit;
	locks[0] = new_lock(&primed, LOOPERS);
	locks[1] = new_lock(&posix_peer, LOOPERS);
	for_each_round(MANY_ROUNDS) {
		for (size_t i = 0; i < ARRAY_SIZE(locks); i++)
			report_pairs("uncontended", &locks[i], 1);
	}
	report_parallel_pairs(locks, ARRAY_SIZE(locks), MANY_ROUNDS);
}
