// SPDX-License-Identifier: GPL-2.0-only
/*
 * What the orders do for jobs that sleep while they hold their permits. A round draws its jobs
 * from its own number, so both orders get the same ones.
 */
#include <sys/param.h>

#include "measure.h"
#include "peers.h"
#include "pool.h"
#include "scratch.h"

#define MIX_LIMIT 8
#define MIX_WORKERS 16
#define MIX_JOBS 25

#define BATCH_LIMIT 4
#define BATCH_JOBS 50

struct jobs {
	struct lock lock;
	unsigned int round;
	uint64_t longest_wait[MIX_WORKERS];
};

/* Holds the permits for 5 to 15 ms. Returns how long it waited for them. */
static uint64_t run_job(const struct lock *lock, unsigned int permits)
{
	uint64_t start = now_ns(), waited;

	acquire(lock, permits);
	waited = now_ns() - start;
	MUST(usleep(5000 + random() % 10000));
	release(lock, permits);
	return waited;
}

static void seed(const struct jobs *jobs, unsigned int worker)
{
	srandom(1 + jobs->round * BATCH_JOBS + worker);
}

static void run_mixed_jobs(void *shared, unsigned int worker)
{
	static const unsigned int weights[] = { 1, 1, 1, 1, 2, 2, 4, 8 };
	struct jobs *jobs = shared;

	seed(jobs, worker);
	for (int i = 0; i < MIX_JOBS; i++) {
		uint64_t waited = run_job(&jobs->lock, weights[random() % ARRAY_SIZE(weights)]);

		jobs->longest_wait[worker] = MAX(jobs->longest_wait[worker], waited);
	}
}

static void report_mix(const char *subject, struct jobs *jobs, const struct lock *lock)
{
	uint64_t start = now_ns(), longest = 0;

	*jobs = (struct jobs){ .lock = *lock, .round = this_round };
	pool_start(run_mixed_jobs, 0, MIX_WORKERS);
	pool_wait();
	report("mix-rate", subject, "rate", 1.0 * MIX_WORKERS * MIX_JOBS * SEC / (now_ns() - start));
	for (int i = 0; i < MIX_WORKERS; i++)
		longest = MAX(longest, jobs->longest_wait[i]);
	report("mix-wait", subject, "time", longest);
}

MEASURE(mix)
{
	struct lock fifo = ordered_lock(KSEM_ORDER_FIFO, MIX_LIMIT);
	struct lock any = ordered_lock(KSEM_ORDER_ANY, MIX_LIMIT);
	struct jobs *jobs = pool_create(MIX_WORKERS, 0, sizeof(*jobs));

	for_each_round(ROUNDS) {
		report_mix("fifo", jobs, &fifo);
		report_mix("any", jobs, &any);
	}
	pool_destroy();
}

static void run_batch_job(void *shared, unsigned int worker)
{
	struct jobs *jobs = shared;

	seed(jobs, worker);
	run_job(&jobs->lock, 1);
}

static void set_limit(const struct lock *lock, unsigned int limit)
{
	struct ksem_config config = { .set = KSEM_CONFIG_LIMIT, .limit = limit };

	MUST(ksem_set(lock->handle.ksem, &config));
}

/* The workers are one user, and this process is the other. */
static void report_light_user(const char *subject, struct jobs *jobs, const struct lock *lock)
{
	*jobs = (struct jobs){ .lock = *lock, .round = this_round };
	set_limit(lock, 0);
	pool_start(run_batch_job, 0, BATCH_JOBS);
	if (!WAIT_FOR(count_waiters(lock->handle.ksem) == BATCH_JOBS))
		errx(1, "the jobs did not queue");
	set_limit(lock, BATCH_LIMIT);
	report("light-user", subject, "time", run_job(lock, 1));
	pool_wait();
}

MEASURE(light_user)
{
	struct lock fifo = ordered_lock(KSEM_ORDER_FIFO, 0);
	struct lock fair = ordered_lock(KSEM_ORDER_FAIR, 0);
	struct jobs *jobs = pool_create(BATCH_JOBS, 1, sizeof(*jobs));

	for_each_round(ROUNDS) {
		report_light_user("fifo", jobs, &fifo);
		report_light_user("fair", jobs, &fair);
	}
	pool_destroy();
}
