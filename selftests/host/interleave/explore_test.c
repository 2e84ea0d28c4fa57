// SPDX-License-Identifier: GPL-2.0-only
/*
 * Usage: explore_test [PREEMPTIONS [PATTERN..]]
 *        explore_test replay SCENARIO SCHEDULE
 *
 * Search the scenarios whose names match a pattern. A name is WORKLOAD/EVENT/ROLE/KERNEL. With
 * no arguments, make the quick search. A failure prints a schedule to replay. rules.c has what
 * must hold, and planted_test.sh shows that planted races are found. Debian's packaged checkers
 * want a model or a bounded formula, rather than code that sleeps and allocates.
 *
 * Three tasks take permits and give them back, beside the worker and the timers. They may be
 * switched at every lock, mutex unlock, atomic, READ_ONCE, WRITE_ONCE, sleep and wake-up, and the
 * search tries every schedule with up to so many preemptions. Leaving a task that waits, has not
 * started or is using its permit costs none. Nor does the scenario's one event, which comes at
 * every point. With a deadline or with no event, the first timer rings at every point too. Any
 * other ring in the middle of a call costs a preemption, and none comes after 1.5 s. The time
 * limit is tried with no other event.
 *
 * States are told apart by a 61-bit hash, so two could be taken for one. The shim does not model:
 *
 * - weak memory ordering, or plain accesses that race between two points, which KCSAN looks for;
 * - scheduling priorities, interrupt masking or RCU grace periods;
 * - failing allocations, page faults, or memory that is not zeroed;
 * - gates, shares, watchers, listings, pidfds, permissions, unowned or several semaphores;
 * - a handle that is closed before its process exits, or a semaphore freed while tasks run.
 */
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "explore.h"
#include "scenario.h"

#define NAME_SIZE 64
#define PREEMPTIONS_MAX 7

static int nr_run, nr_failed;

static bool search(const struct scenario *scenario, int preemptions, const char *schedule)
{
	int status;

	if (fork() == 0) {
		scenario_set_up(scenario);
		if (schedule)
			explore_replay(schedule);
		else
			printf("# %lu states\n", explore(preemptions));
		exit(0);
	}
	return wait(&status) > 0 && !status;
}

static void run_if_named(const struct scenario *scenario, const char *pattern, int preemptions,
			 const char *schedule)
{
	char name[NAME_SIZE];
	bool ok;

	snprintf(name, sizeof(name), "%s/%s/%d/%s", workload_name(scenario->workload),
		 event_name(scenario->event), scenario->target + 1,
		 scenario->preempt_rt ? "rt" : "stock");
	if (!scenario_makes_sense(scenario) || fnmatch(pattern, name, FNM_EXTMATCH))
		return;
	ok = search(scenario, preemptions, schedule);
	nr_failed += !ok;
	printf("%sok %d %s", ok ? "" : "not ", ++nr_run, name);
	printf(schedule ? "\n" : " with %d preemptions\n", preemptions);
}

static void run(const char *pattern, int preemptions, const char *schedule)
{
	struct scenario each;

	for (each.workload = 0; workload_name(each.workload); each.workload++) {
		for (each.event = 0; event_name(each.event); each.event++) {
			for (int variant = 0; variant < 2 * ROLES; variant++) {
				each.target = variant / 2;
				each.preempt_rt = variant % 2;
				run_if_named(&each, pattern, preemptions, schedule);
			}
		}
	}
}

int main(int argc, char **argv)
{
	int preemptions = argc > 1 ? atoi(argv[1]) : 0;

	setvbuf(stdout, NULL, _IOLBF, 0);
	printf("TAP version 13\n");
	if (argc == 4 && !strcmp(argv[1], "replay")) {
		run(argv[2], 0, argv[3]);
	} else if (argc == 1) {
		run("mutex/*/1/stock", 2, NULL);
		run("!(mutex|max-hold|turns)/none/1/stock", 2, NULL);
		run("@(turns/none|abandon/kill)/1/stock", 1, NULL);
		run("@(cached/recall|exits/notify|@(weights|polled|driver|slots|sizes)/kill)/1/stock", 1, NULL);
		run("@(max-hold/none/1/stock|mutex/signal/1/rt)", 1, NULL);
	} else if (preemptions >= 0 && preemptions <= PREEMPTIONS_MAX) {
		for (int i = 2; i < argc || i == 2; i++)
			run(argv[i] ?: "*", preemptions, NULL);
	}
	printf("1..%d\n", nr_run);
	return nr_failed || !nr_run;
}
