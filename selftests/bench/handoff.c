// SPDX-License-Identifier: GPL-2.0-only
/* Contests among a few processes, for ksem and each of its peers. */
#include "contest.h"
#include "measure.h"
#include "peers.h"
#include "pool.h"

#define WORKERS 8
#define GRANTS 800

/* In a contest nothing is cached, so the library's calls are the ioctls. */
static bool competes(const struct lock *lock)
{
	return lock->peer->excludes && lock->peer != &ioctl_peer;
}

/* Only those that are held to a target need many rounds, and each round takes long. */
static bool plays_this_round(const struct lock *lock)
{
	return this_round <= ROUNDS || lock->peer == &ksem_peer || lock->peer == &fair_peer ||
	       lock->peer == &sysv_peer;
}

MEASURE(handoff)
{
	struct lock locks[MAX_PEERS];
	size_t count = every_lock(locks);

	contest_prepare(WORKERS);
	for_each_round(MANY_ROUNDS) {
		for (const struct lock *lock = locks; lock < locks + count; lock++) {
			struct outcome outcome;

			if (!competes(lock) || !plays_this_round(lock))
				continue;
			outcome = hold_contest(lock, WORKERS, GRANTS, false);
			report("handoff", lock->peer->name, "ns", outcome.grant_ns);
			report("wake-ups", lock->peer->name, "count", outcome.wake_ups);
			report("new-holder", lock->peer->name, "percent", outcome.changes);
		}
	}
	pool_destroy();
}

MEASURE(fairness)
{
	struct lock locks[MAX_PEERS];
	size_t count = every_lock(locks);

	contest_prepare(WORKERS);
	for_each_round(ROUNDS) {
		for (const struct lock *lock = locks; lock < locks + count; lock++) {
			struct outcome outcome;

			if (!competes(lock))
				continue;
			outcome = hold_contest(lock, WORKERS, GRANTS, true);
			report("longest-wait", lock->peer->name, "ns", outcome.longest_wait_ns);
			report("least-share", lock->peer->name, "percent", outcome.least_share);
			report("greatest-share", lock->peer->name, "percent",
			       outcome.greatest_share);
		}
	}
	pool_destroy();
}
