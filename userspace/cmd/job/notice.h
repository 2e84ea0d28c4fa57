/* SPDX-License-Identifier: GPL-2.0-only */
/* A thread that says, during a wait, why nothing happens. */
#ifndef CMD_JOB_NOTICE_H
#define CMD_JOB_NOTICE_H

#include <pthread.h>

#include "job/nested.h"

struct notice {
	const struct wait *wait;
	struct nesting *nesting;	/* or NULL */
	bool for_terminal, started;
	pthread_t thread;
	int over;			/* an eventfd */
};

/* Ends the process, as a failed run, if @nesting becomes a deadlock. */
void notice_start(struct notice *notice, const struct wait *wait, struct nesting *nesting);
void notice_stop(struct notice *notice);

#endif
