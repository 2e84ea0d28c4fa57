// SPDX-License-Identifier: GPL-2.0-only
/* Workers that loop over an acquire, some work, a release and as much work again. */
#include <fnmatch.h>
#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "measure.h"
#include "peers.h"
#include "pool.h"

#define MAX_WORKERS 64
#define TARGET_ROUNDS 5
#define OTHER_ROUNDS 3
#define WARM_UP_NS (8 * MSEC)

static const unsigned int limits[] = { 1, 2, 4 }, crowds[] = { 2, 4, 8, MAX_WORKERS };
static const unsigned int works_ns[] = { 200, 5000, 100000 };

/* Each has locks of its own, so that none inherits what ksem has learnt from another. */
struct cell {
	char name[32];
	unsigned int workers, work_ns;
	struct subject {
		const char *name;
		struct lock lock;
		unsigned int rounds;
	} subjects[6];
};

/* Each worker writes its own, once. */
struct tally {
	uint64_t pairs, switches, longest_wait;
};

struct race {
	struct lock lock;
	unsigned long spins;
	atomic_uint ready, started;
	uint64_t start, end;
	struct tally tallies[MAX_WORKERS];
};

static double spin_ns, clock_ns;

/* A count and not a time, or whatever interrupts the work would pass for part of it. */
static __attribute__((noinline)) void spin(unsigned long spins)
{
	while (spins--)
		__asm__ volatile("");
}

static void spin_1000(UNUSED void *arg)
{
	spin(1000);
}

static void read_clock(UNUSED void *arg)
{
	now_ns();
}

static double least_time(void (*operation)(void *))
{
	double least = time_calls(200, operation, NULL);

	for (int i = 0; i < 50; i++) {
		double time = time_calls(200, operation, NULL);

		least = MIN(least, time);
	}
	return least;
}

/* Each piece of work includes one reading of the clock. */
static unsigned long spins_for(unsigned int work_ns)
{
	if (!spin_ns) {
		spin_ns = least_time(spin_1000) / 1000;
		clock_ns = least_time(read_clock);
	}
	return MAX(work_ns - clock_ns, 0) / spin_ns;
}

static uint64_t switches_so_far(void)
{
	struct rusage usage;

	MUST(getrusage(RUSAGE_THREAD, &usage));
	return usage.ru_nvcsw + usage.ru_nivcsw;
}

/* Only the grants between the start and the end count, and that part of each wait. */
static void run_race(void *shared, unsigned int worker)
{
	struct race *race = shared;
	const struct lock lock = race->lock;
	const unsigned long spins = race->spins;
	uint64_t start, end, asked, granted, switches = 0;
	struct tally tally = { 0 };

	join(&lock);
	race->ready++;
	while (!race->started)
		syscall(SYS_futex, &race->started, FUTEX_WAIT, 0, NULL);
	start = race->start;
	end = race->end;

	while ((asked = now_ns()) < end) {
		acquire(&lock, 1);
		granted = now_ns();
		spin(spins);
		release(&lock, 1);
		spin(spins);
		if (granted < start)
			continue;
		tally.longest_wait = MAX(tally.longest_wait, MIN(granted, end) - MAX(asked, start));
		if (granted < end && !tally.pairs++)
			switches = switches_so_far();
	}
	tally.switches = tally.pairs ? switches_so_far() - switches : 0;
	race->tallies[worker] = tally;
}

/* Long enough for the scheduler to give each worker a slice, if nothing blocks. */
static uint64_t sample_ns(unsigned int workers)
{
	return MAX(40, 3 * workers) * MSEC * scale;
}

static void hold_race(struct race *race, const struct lock *lock, unsigned int workers,
		      unsigned int work_ns)
{
	*race = (struct race){ .lock = *lock, .spins = spins_for(work_ns) };
	pool_start(run_race, 0, workers);
	if (!WAIT_FOR(race->ready == workers))
		errx(1, "the workers did not start");
	race->start = now_ns() + WARM_UP_NS;
	race->end = race->start + sample_ns(workers);
	race->started = true;
	MUST(syscall(SYS_futex, &race->started, FUTEX_WAKE, INT_MAX));
	pool_wait();
}

static void report_race(const struct race *race, const char *cell, const char *subject,
			unsigned int workers)
{
	double pairs = 0, least = UINT64_MAX, switches = 0, longest = 0;
	char name[64];

	for (const struct tally *tally = race->tallies; tally < race->tallies + workers; tally++) {
		pairs += tally->pairs;
		switches += tally->switches;
		least = MIN(least, tally->pairs);
		longest = MAX(longest, tally->longest_wait);
	}
	snprintf(name, sizeof(name), "rate-%s", cell);
	report(name, subject, "rate", pairs * SEC / (race->end - race->start));
	snprintf(name, sizeof(name), "switches-%s", cell);
	report(name, subject, "count", switches / MAX(pairs, 1));
	snprintf(name, sizeof(name), "share-%s", cell);
	report(name, subject, "percent", 100 * least * workers / MAX(pairs, 1));
	snprintf(name, sizeof(name), "wait-%s", cell);
	report(name, subject, "time", longest);
}

static struct cell make_cell(unsigned int limit, unsigned int workers, unsigned int work_ns)
{
	struct cell cell = {
		.workers = workers,
		.work_ns = work_ns,
		.subjects = {
			{ "ksem any", ordered_lock(KSEM_ORDER_ANY, limit), TARGET_ROUNDS },
			{ "POSIX", new_lock(&posix_peer, limit), TARGET_ROUNDS },
			{ "ksem fifo", ordered_lock(KSEM_ORDER_FIFO, limit), OTHER_ROUNDS },
			{ "System V", new_lock(&sysv_peer, limit), OTHER_ROUNDS },
			{ "flock", new_lock(&flock_peer, 1), limit == 1 ? OTHER_ROUNDS : 0 },
			{ "robust mutex", new_lock(&robust_peer, 1), limit == 1 ? OTHER_ROUNDS : 0 },
		},
	};

	snprintf(cell.name, sizeof(cell.name), "%u-%u-%u", limit, workers, work_ns);
	return cell;
}

static bool chosen(const char *pattern, const char *name)
{
	return !pattern || !fnmatch(pattern, name, FNM_EXTMATCH);
}

static void compare(struct race *race, const struct cell *cell)
{
	for (size_t i = 0; i < ARRAY_SIZE(cell->subjects); i++) {
		const struct subject *subject = &cell->subjects[i];

		if (this_round > subject->rounds || !chosen(only_case, cell->name) ||
		    !chosen(only_peer, subject->name))
			continue;
		hold_race(race, &subject->lock, cell->workers, cell->work_ns);
		report_race(race, cell->name, subject->name, cell->workers);
	}
}

static void compare_at_limit(unsigned int limit, bool threads)
{
	struct cell cells[ARRAY_SIZE(crowds) * ARRAY_SIZE(works_ns)];
	struct race *race;

	for (size_t i = 0; i < ARRAY_SIZE(cells); i++)
		cells[i] = make_cell(limit, crowds[i / ARRAY_SIZE(works_ns)],
				     works_ns[i % ARRAY_SIZE(works_ns)]);
	race = threads ? pool_create_threads(MAX_WORKERS, sizeof(*race)) :
			 pool_create(MAX_WORKERS, 0, sizeof(*race));
	/* Each sample has its own warm-up, so there is no round for that. */
	for (this_round = 1; this_round <= TARGET_ROUNDS; this_round++) {
		for (size_t i = 0; i < ARRAY_SIZE(cells); i++)
			compare(race, &cells[i]);
	}
	pool_destroy();
}

MEASURE(contention)
{
	for (size_t i = 0; i < ARRAY_SIZE(limits); i++)
		compare_at_limit(limits[i], false);
}

MEASURE(threads)
{
	for (size_t i = 0; i < ARRAY_SIZE(limits); i++)
		compare_at_limit(limits[i], true);
}

/* Two workers take turns, until one does not come back after the first release of a turn. */
struct desertion {
	struct lock lock;
	unsigned int last_holder, changes;
	atomic_ullong left;
	uint64_t delay;
};

static void loop_and_desert(void *shared, unsigned int worker)
{
	struct desertion *it = shared;
	bool last = false;

	while (!last) {
		acquire(&it->lock, 1);
		last = it->left;
		if (last)
			it->delay = now_ns() - it->left;
		else if (it->last_holder != worker && ++it->changes == 40)
			last = true;
		it->last_holder = worker;
		/* So that on one CPU too the other gets to ask. */
		sched_yield();
		if (last && !it->left)
			it->left = now_ns();
		release(&it->lock, 1);
	}
}

static void report_desertions(void)
{
	struct lock lock = ordered_lock(KSEM_ORDER_ANY, 1);

	/* New workers each time, since one that has deserted asks for fewer turns. */
	for_each_round(ROUNDS) {
		struct desertion *it = pool_create(2, 0, sizeof(*it));

		it->lock = lock;
		pool_start(loop_and_desert, 0, 2);
		pool_wait();
		report("deserted", "ksem any", "time", it->delay);
		pool_destroy();
	}
}

MEASURE(turns)
{
	const unsigned int workers = 8;
	struct lock lock = ordered_lock(KSEM_ORDER_ANY, 1);
	struct race *race = pool_create(workers, 0, sizeof(*race));

	for_each_round(ROUNDS) {
		uint64_t longest = 0;

		hold_race(race, &lock, workers, 5000);
		for (unsigned int i = 0; i < workers; i++)
			longest = MAX(longest, race->tallies[i].longest_wait);
		report("turn-wait", "ksem any", "time", (double)longest / (workers - 1));
	}
	pool_destroy();
	report_desertions();
}
