/* SPDX-License-Identifier: GPL-2.0-only */
/* Ending holders with all their descendants, from outside. */
#ifndef CMD_JOB_STOP_H
#define CMD_JOB_STOP_H

#include "job/tree.h"

struct stop {
	const char *name;		/* for messages */
	int signo;
	uint64_t grace_ns;
	struct tree supervised;		/* from the supervisors of jobs */
	struct tree loose;		/* from holders that have none */
	bool warned, incomplete;
};

/*
 * Sends the signal to both trees, and KILL after the grace. Returns when the last process has
 * gone, or after reporting that it cannot find them all.
 */
int stop_processes(struct stop *stop);

#endif
