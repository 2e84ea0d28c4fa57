// SPDX-License-Identifier: GPL-2.0-only
/* Acquiring and releasing in a loop, with no need to wait. */
#include <stdatomic.h>

#include "measure.h"
#include "pairs.h"
#include "peers.h"
#include "pool.h"

#define BATCH 2500
/* Longer than a permit stays cached, so that every sample pays for a recall. */
#define SAMPLE_NS (60 * MSEC)

static void make_batch(const struct lock *lock, unsigned int permits)
{
	const struct peer peer = *lock->peer;
	const union handle handle = lock->handle;

	if (peer.prime)
		peer.prime(handle);
	for (unsigned int left = BATCH; left; left--) {
		MUST(peer.acquire(handle, permits));
		MUST(peer.release(handle, permits));
	}
}

/* Returns how many it made. */
static uint64_t make_pairs(const struct lock *lock, unsigned int permits, uint64_t until)
{
	uint64_t pairs = 0;

	do {
		make_batch(lock, permits);
		pairs += BATCH;
	} while (now_ns() < until);
	return pairs;
}

double pair_ns(const struct lock *lock, unsigned int permits)
{
	uint64_t length = lock->peer->in_user_space ? SAMPLE_NS : SAMPLE_NS / 6;
	uint64_t start = now_ns(), pairs = make_pairs(lock, permits, start + length * scale);

	return (double)(now_ns() - start) / pairs;
}

void report_pairs(const char *name, const struct lock *lock, unsigned int permits)
{
	report(name, lock->peer->name, "ns", pair_ns(lock, permits));
}

struct loops {
	struct lock lock;
	uint64_t until;
	atomic_ullong pairs;
};

static void loop(void *shared, UNUSED unsigned int worker)
{
	struct loops *loops = shared;

	loops->pairs += make_pairs(&loops->lock, 1, loops->until);
}

static double time_loops(struct loops *loops, const struct lock *lock)
{
	uint64_t start = now_ns();

	*loops = (struct loops){ .lock = *lock, .until = start + SAMPLE_NS * scale };
	pool_start(loop, 0, LOOPERS);
	pool_wait();
	return (double)(now_ns() - start) / loops->pairs;
}

void report_parallel_pairs(const struct lock *locks, size_t count, unsigned int rounds)
{
	struct loops *loops = pool_create(LOOPERS, 0, sizeof(*loops));

	for_each_round(rounds) {
		for (size_t i = 0; i < count; i++)
			report("parallel", locks[i].peer->name, "ns", time_loops(loops, &locks[i]));
	}
	pool_destroy();
}
