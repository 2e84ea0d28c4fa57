/* SPDX-License-Identifier: GPL-2.0-only */
/* Scheduling policies, and tasks that keep every normal one off the CPUs. */
#ifndef SELFTESTS_REALTIME_H
#define SELFTESTS_REALTIME_H

#include <sched.h>

#include "child.h"

static inline void become_fifo(int priority)
{
	struct sched_param param = { .sched_priority = priority };

	if (sched_setscheduler(0, SCHED_FIFO, &param))
		die("sched_setscheduler");
}

static inline void become_normal(void)
{
	if (sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){ 0 }))
		die("sched_setscheduler");
}

static inline void stay_on(int cpu)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus))
		die("sched_setaffinity");
}

/* Start a child for each of @cpus that spins there until the caller, which must be higher, ends. */
static inline void spin_on(const cpu_set_t *cpus, int priority)
{
	struct child spinner;

	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (!CPU_ISSET(cpu, cpus))
			continue;
		CHILD(&spinner) {
			stay_on(cpu);
			become_fifo(priority);
			child_report(&spinner, 0);
			for (;;)
				;
		}
		if (child_result(&spinner))
			die("spinner");
	}
}

#endif
