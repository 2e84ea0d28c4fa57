// SPDX-License-Identifier: GPL-2.0-only
/* Several processes on one semaphore, none of which ever has to wait for it. */
#include <sched.h>
#include <stdatomic.h>

#include "measure.h"
#include "pairs.h"
#include "peers.h"
#include "pool.h"

#define TURNS 2000

MEASURE(parallel)
{
	struct lock locks[] = {
		new_lock(&ksem_peer, LOOPERS), new_lock(&posix_peer, LOOPERS),
		new_lock(&sysv_peer, LOOPERS),
	};

	report_parallel_pairs(locks, ARRAY_SIZE(locks), ROUNDS);
}

struct turns {
	struct lock lock;
	atomic_uint whose;
	int64_t spent;		/* by whoever's turn it is */
};

/* Passing the turn and reading the clock would hide a difference, so both are left out. */
static void take_turns(void *shared, unsigned int worker)
{
	struct turns *turns = shared;

	for (unsigned int i = 0; i < TURNS * scale; i++) {
		uint64_t before, start;

		while (turns->whose != worker)
			sched_yield();
		before = now_ns();
		start = now_ns();
		acquire(&turns->lock, 1);
		release(&turns->lock, 1);
		turns->spent += now_ns() - start - (start - before);
		turns->whose = !worker;
	}
}

MEASURE(alternate)
{
	struct lock locks[] = { new_lock(&ksem_peer, 1), new_lock(&ioctl_peer, 1) };
	struct turns *turns = pool_create(2, 0, sizeof(*turns));

	for_each_round(ROUNDS) {
		for (size_t i = 0; i < ARRAY_SIZE(locks); i++) {
			*turns = (struct turns){ .lock = locks[i] };
			pool_start(take_turns, 0, 2);
			pool_wait();
			report("alternate", locks[i].peer->name, "ns",
			       turns->spent / (2.0 * TURNS * scale));
		}
	}
	pool_destroy();
}
