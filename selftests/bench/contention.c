// SPDX-License-Identifier: GPL-2.0-only
/*
 * Processes that compete for one permit and yield the CPU while they hold it.
 * Whoever holds the permit keeps the books, so no observer runs meanwhile.
 */
#include <sched.h>
#include <stdatomic.h>
#include <sys/resource.h>

#include "bench.h"

#define WORKERS 8
#define GRANTS 1000
/* The scheduler settles into a pattern for a whole contest, so each gives one sample. */
#define CONTESTS 31

struct contest {
	const struct peer *peer;
	bool time_waits;
	atomic_uint ready;
	atomic_bool occupied;
	atomic_ulong sleeps;
	uint64_t warm_up, timed;	/* numbers of grants */

	/* Under the permit. The timed grants lie between start and end. */
	uint64_t grants, start, end;
	unsigned int last_holder;
	uint64_t changes, longest_wait;
	uint64_t shares[];
};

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

static void compete(struct contest *contest, unsigned int worker)
{
	long sleeps;
	bool go_on;

	contest->ready++;
	sleeps = sleeps_so_far();
	do {
		uint64_t start = contest->time_waits ? now_ns() : 0;

		MUST(contest->peer->acquire(1));
		if (atomic_exchange(&contest->occupied, true))
			errx(1, "%s let two processes in", contest->peer->name);
		if (contest->time_waits && contest->start)
			note_wait(contest, start);
		go_on = note_grant(contest, worker);
		sched_yield();
		contest->occupied = false;
		MUST(contest->peer->release(1));
	} while (go_on);
	contest->sleeps += sleeps_so_far() - sleeps;
}

/* NULL if @peer cannot take part. */
static struct contest *hold_contest(const struct peer *peer, unsigned int workers,
				    unsigned int grants, bool time_waits)
{
	struct contest *contest;

	if (!peer->excludes || !peer->create(1))
		return NULL;
	contest = shared_memory(sizeof(*contest) + workers * sizeof(contest->shares[0]));
	contest->peer = peer;
	contest->time_waits = time_waits;
	contest->timed = (uint64_t)grants * scale;
	/* The warm-up takes everyone through its first page faults. */
	contest->warm_up = 2 * workers + GRANTS / 2;

	MUST(peer->acquire(1));
	for (unsigned int i = 0; i < workers; i++) {
		if (!fork_worker(peer)) {
			compete(contest, i);
			_exit(0);
		}
	}
	if (!WAIT_FOR(contest->ready == workers))
		errx(1, "the workers did not start");
	MUST(peer->release(1));
	reap_workers();
	return contest;
}

static double time_per_grant(const struct contest *contest)
{
	return (double)(contest->end - contest->start) / contest->timed;
}

static double percent_of_grants(const struct contest *contest, uint64_t count)
{
	return 100.0 * count / contest->timed;
}

static void report_handoff(const struct peer *peer)
{
	double times[CONTESTS], wake_ups[CONTESTS], changes[CONTESTS];

	for (int i = 0; i < CONTESTS; i++) {
		struct contest *contest = hold_contest(peer, WORKERS, GRANTS, false);

		if (!contest)
			return;
		times[i] = time_per_grant(contest);
		wake_ups[i] = (double)contest->sleeps / contest->grants;
		changes[i] = percent_of_grants(contest, contest->changes);
	}
	report("handoff", peer->name, "ns", times, CONTESTS);
	report("wake-ups", peer->name, "count", wake_ups, CONTESTS);
	report("new-holder", peer->name, "percent", changes, CONTESTS);
}

void measure_handoff(void)
{
	for_each_peer(peer)
		report_handoff(peer);
}

static void report_waiters(const char *measure, const struct peer *peer, unsigned int waiters)
{
	double times[SAMPLES];

	for (int i = 0; i < SAMPLES; i++)
		times[i] = time_per_grant(hold_contest(peer, 1 + waiters, 2 * GRANTS, false));
	report(measure, peer->name, "ns", times, SAMPLES);
}

void measure_waiters(void)
{
	const struct peer *both[] = { &ksem_peer, &sysv_peer };

	for (size_t i = 0; i < ARRAY_SIZE(both); i++) {
		report_waiters("waiters-10", both[i], 10);
		report_waiters("waiters-1000", both[i], 1000);
	}
}

void measure_fairness(void)
{
	for_each_peer(peer) {
		struct contest *contest = hold_contest(peer, WORKERS, SAMPLES * GRANTS, true);
		double shares[WORKERS];

		if (!contest)
			continue;
		for (int i = 0; i < WORKERS; i++)
			shares[i] = percent_of_grants(contest, contest->shares[i]);
		report("share", peer->name, "percent", shares, WORKERS);
		report("longest-wait", peer->name, "ns", &(double){ contest->longest_wait }, 1);
	}
}
