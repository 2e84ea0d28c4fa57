/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BENCH_CONTEST_H
#define BENCH_CONTEST_H

#include "peers.h"

#define MAX_CONTESTANTS 1001

struct outcome {
	double grant_ns;
	double wake_ups;	/* for each grant */
	double changes;		/* the percentage of grants that went to another process */
	double least_share, greatest_share;
	double longest_wait_ns;	/* if waits were timed */
};

/* Makes the pool, with a user for each worker. */
void contest_prepare(unsigned int workers);
struct outcome hold_contest(const struct lock *lock, unsigned int workers, unsigned int grants,
			    bool time_waits);

#endif
