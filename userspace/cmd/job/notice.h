/* SPDX-License-Identifier: GPL-2.0-only */
/* A thread that finds a request in its queue: to say why nothing happens, and to detach. */
#ifndef CMD_JOB_NOTICE_H
#define CMD_JOB_NOTICE_H

#include <pthread.h>

#include "job/claims.h"

struct notice {
	const struct wait *wait;
	bool started;
	pthread_t thread;
	int over;			/* an eventfd */
};

void notice_start(struct notice *notice, const struct wait *wait);
void notice_stop(struct notice *notice);

#endif
