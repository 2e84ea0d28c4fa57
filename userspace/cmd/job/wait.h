/* SPDX-License-Identifier: GPL-2.0-only */
/* Waiting for permits, as "run" and "acquire" do. */
#ifndef CMD_JOB_WAIT_H
#define CMD_JOB_WAIT_H

#include "job/claims.h"

#define REQUEST_HELP	\
	"REQUEST is NAME[:N][=PATTERN[|..]], joined by commas: N permits of each, or else\n" \
	"1, from the slots that match, as in 'boards=rpi-*,boards=bbb-*,gpu:2'.\n" DURATION_HELP

enum outcome { GRANTED, BUSY, FAILED };

/* Their result is a struct wait. */
extern const struct opt wait_options[];

/* Its field is a uint64_t. */
int take_max_hold(const struct given *given);
/* After the last option. */
int wait_check(const struct wait *wait, struct problem *problem);
/* Acquires the claims that are not borrowed. Reports every failure but a signal. */
enum outcome wait_acquire(struct wait *wait);

#endif
