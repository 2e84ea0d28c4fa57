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
#define GRANTS_PER_SAMPLE 1000

struct contest {
	const struct peer *peer;
	bool time_waits;
	uint64_t per_sample;
	atomic_uint ready;
	atomic_bool occupied;
	atomic_ulong sleeps;

	/* Under the permit. Sample i runs from stamps[i] to stamps[i + 1]. */
	uint64_t grants, next_stamp;
	uint64_t stamps[SAMPLES + 1];
	unsigned int nr_stamps;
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

/* Only the part that lies within the samples counts. */
static void note_wait(struct contest *contest, uint64_t start)
{
	uint64_t end = contest->nr_stamps > SAMPLES ? contest->stamps[SAMPLES] : now_ns();

	if (start < contest->stamps[0])
		start = contest->stamps[0];
	if (end > start + contest->longest_wait)
		contest->longest_wait = end - start;
}

/* False once the last sample is complete. */
static bool note_grant(struct contest *contest, unsigned int worker)
{
	contest->grants++;
	if (contest->nr_stamps > SAMPLES)
		return false;
	if (contest->nr_stamps) {
		contest->shares[worker]++;
		contest->changes += contest->last_holder != worker;
	}
	contest->last_holder = worker;
	if (contest->grants == contest->next_stamp) {
		contest->stamps[contest->nr_stamps++] = now_ns();
		contest->next_stamp += contest->per_sample;
	}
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
		if (contest->time_waits && contest->nr_stamps)
			note_wait(contest, start);
		go_on = note_grant(contest, worker);
		sched_yield();
		contest->occupied = false;
		MUST(contest->peer->release(1));
	} while (go_on);
	contest->sleeps += sleeps_so_far() - sleeps;
}

/* NULL if @peer cannot take part. */
static struct contest *hold_contest(const struct peer *peer, unsigned int workers, bool time_waits)
{
	struct contest *contest;

	if (!peer->excludes || !peer->create(1))
		return NULL;
	contest = shared_memory(sizeof(*contest) + workers * sizeof(contest->shares[0]));
	contest->peer = peer;
	contest->time_waits = time_waits;
	contest->per_sample = GRANTS_PER_SAMPLE * scale;
	/* The warm-up takes everyone through its first page faults. */
	contest->next_stamp = 2 * workers + GRANTS_PER_SAMPLE / 2;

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

static void report_times(const char *measure, const struct contest *contest)
{
	double samples[SAMPLES];

	for (int i = 0; i < SAMPLES; i++)
		samples[i] = (double)(contest->stamps[i + 1] - contest->stamps[i]) /
			     contest->per_sample;
	report(measure, contest->peer->name, "ns", samples, SAMPLES);
}

static double percent_of_grants(const struct contest *contest, uint64_t count)
{
	return 100.0 * count / (SAMPLES * contest->per_sample);
}

void measure_handoff(void)
{
	for_each_peer(peer) {
		struct contest *contest = hold_contest(peer, WORKERS, false);

		if (!contest)
			continue;
		report_times("handoff", contest);
		report("wake-ups", peer->name, "count",
		       &(double){ (double)contest->sleeps / contest->grants }, 1);
		report("new-holder", peer->name, "percent",
		       &(double){ percent_of_grants(contest, contest->changes) }, 1);
	}
}

void measure_waiters(void)
{
	const struct peer *both[] = { &ksem_peer, &sysv_peer };

	for (size_t i = 0; i < ARRAY_SIZE(both); i++) {
		report_times("waiters-10", hold_contest(both[i], 1 + 10, false));
		report_times("waiters-1000", hold_contest(both[i], 1 + 1000, false));
	}
}

void measure_fairness(void)
{
	for_each_peer(peer) {
		struct contest *contest = hold_contest(peer, WORKERS, true);
		double shares[WORKERS];

		if (!contest)
			continue;
		for (int i = 0; i < WORKERS; i++)
			shares[i] = percent_of_grants(contest, contest->shares[i]);
		report("share", peer->name, "percent", shares, WORKERS);
		report("longest-wait", peer->name, "ns", &(double){ contest->longest_wait }, 1);
	}
}
