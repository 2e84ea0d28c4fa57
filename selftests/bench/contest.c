// SPDX-License-Identifier: GPL-2.0-only
/*
 * Processes that compete for one permit and yield the CPU while they hold it.
 * Whoever holds the permit keeps the books, so no observer runs meanwhile.
 */
#include <sched.h>
#include <stdatomic.h>
#include <sys/param.h>
#include <sys/resource.h>

#include "contest.h"
#include "measure.h"
#include "peers.h"
#include "pool.h"

static struct contest {
	struct lock lock;
	bool time_waits;
	atomic_uint ready;
	atomic_bool occupied;
	atomic_ulong sleeps;
	uint64_t warm_up, timed;	/* numbers of grants */

	/* Under the permit. The timed grants lie between start and end. */
	uint64_t grants, start, end;
	unsigned int last_holder;
	uint64_t changes, longest_wait;
	uint64_t shares[MAX_CONTESTANTS];
} *books;

/* Each sleep takes one wake-up to end. A yield counts as involuntary. */
static long sleeps_so_far(void)
{
	struct rusage usage;

	MUST(getrusage(RUSAGE_SELF, &usage));
	return usage.ru_nvcsw;
}

/* Only the part that lies among the timed grants counts. */
static void note_wait(struct contest *contest, uint64_t start)
{
	uint64_t end = contest->end ?: now_ns();

	if (start < contest->start)
		start = contest->start;
	if (end > start + contest->longest_wait)
		contest->longest_wait = end - start;
}

/* False once the timed grants are complete. */
static bool note_grant(struct contest *contest, unsigned int worker)
{
	contest->grants++;
	if (contest->end)
		return false;
	if (contest->start) {
		contest->shares[worker]++;
		contest->changes += contest->last_holder != worker;
	}
	contest->last_holder = worker;
	if (contest->grants == contest->warm_up)
		contest->start = now_ns();
	if (contest->grants == contest->warm_up + contest->timed)
		contest->end = now_ns();
	return true;
}

static void compete(void *shared, unsigned int worker)
{
	struct contest *contest = shared;
	long sleeps;
	bool go_on;

	join(&contest->lock);
	contest->ready++;
	sleeps = sleeps_so_far();
	do {
		uint64_t start = contest->time_waits ? now_ns() : 0;

		acquire(&contest->lock, 1);
		if (atomic_exchange(&contest->occupied, true))
			errx(1, "%s let two processes in", contest->lock.peer->name);
		if (contest->time_waits && contest->start)
			note_wait(contest, start);
		go_on = note_grant(contest, worker);
		sched_yield();
		contest->occupied = false;
		release(&contest->lock, 1);
	} while (go_on);
	contest->sleeps += sleeps_so_far() - sleeps;
}

void contest_prepare(unsigned int workers)
{
	books = pool_create(workers, workers, sizeof(*books));
}

static struct outcome sum_up(const struct contest *contest, unsigned int workers)
{
	struct outcome outcome = {
		.grant_ns = (double)(contest->end - contest->start) / contest->timed,
		.wake_ups = (double)contest->sleeps / contest->grants,
		.changes = 100.0 * contest->changes / contest->timed,
		.least_share = 100,
		.longest_wait_ns = contest->longest_wait,
	};

	for (unsigned int i = 0; i < workers; i++) {
		double share = 100.0 * contest->shares[i] / contest->timed;

		outcome.least_share = MIN(outcome.least_share, share);
		outcome.greatest_share = MAX(outcome.greatest_share, share);
	}
	return outcome;
}

/* The scheduler settles into a pattern for a whole contest, so each gives only one sample. */
struct outcome hold_contest(const struct lock *lock, unsigned int workers, unsigned int grants,
			    bool time_waits)
{
	*books = (struct contest){
		.lock = *lock,
		.time_waits = time_waits,
		.warm_up = workers + 100,
		.timed = (uint64_t)grants * scale,
	};
	acquire(lock, 1);
	pool_start(compete, 0, workers);
	if (!WAIT_FOR(books->ready == workers))
		errx(1, "the workers did not start");
	release(lock, 1);
	pool_wait();
	return sum_up(books, workers);
}
