/* SPDX-License-Identifier: GPL-2.0-only */
/* --jobserver: the job's build tools take further permits as GNU make's tokens. */
#ifndef CMD_JOB_JOBSERVER_H
#define CMD_JOB_JOBSERVER_H

#include "job/claims.h"

struct jobserver {
	int fifo;
	unsigned int limit;
	bool old_make;		/* a make that knows only descriptors may be run */
};

/* Before the wait, for its first claim. Warns if @command will ignore it. NULL after reporting a failure. */
struct jobserver *open_jobserver(const struct wait *wait, char **command);
/*
 * Puts it in this process's environment, and in descriptors that its command inherits. Returns the
 * one that this process must leave open for as long as the job runs, or -1 after reporting a failure.
 */
int export_jobserver(const struct jobserver *server, const char *request);

#endif
