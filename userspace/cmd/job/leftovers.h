/* SPDX-License-Identifier: GPL-2.0-only */
/* Whether what a command has left behind still needs the job's permits. */
#ifndef CMD_JOB_LEFTOVERS_H
#define CMD_JOB_LEFTOVERS_H

#include "job/job.h"
#include "job/tree.h"

enum leftovers {
	LEFTOVERS_NONE,		/* none counts */
	LEFTOVERS_ASLEEP,
	LEFTOVERS_ACTIVE,	/* one that counts is running */
};

/* @tree is the supervisor's, just updated. The job began in @session. */
enum leftovers weigh_leftovers(const struct job *job, struct tree *tree, pid_t session, pid_t witness);

#endif
