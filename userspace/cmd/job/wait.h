/* SPDX-License-Identifier: GPL-2.0-only */
/* Waiting for permits, as "run" and "acquire" do. */
#ifndef CMD_JOB_WAIT_H
#define CMD_JOB_WAIT_H

#include "job/claims.h"

#define REQUEST_HELP	\
	"REQUEST is NAME[:N][,NAME[:N]..]: N permits of each, or else 1.\n" DURATION_HELP

enum outcome { GRANTED, BUSY, FAILED };

/* Their result is a struct wait. */
extern const struct opt wait_options[];

/* After the last option. */
int wait_check(const struct wait *wait, struct problem *problem);
/* Reports every failure but a signal. */
enum outcome wait_acquire(struct wait *wait);

#endif
