/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef INTERLEAVE_SCENARIO_H
#define INTERLEAVE_SCENARIO_H

#include <stdbool.h>

#define ROLES 3

/* A workload of three tasks, and an event that may come at any point. */
struct scenario {
	int workload, event;
	int target;	/* the role that the event happens to */
	bool preempt_rt;
};

/* NULL past the last. */
const char *workload_name(int workload);
const char *event_name(int event);
bool scenario_makes_sense(const struct scenario *scenario);
void scenario_set_up(const struct scenario *scenario);

#endif
