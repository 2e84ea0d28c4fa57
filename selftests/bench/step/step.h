/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BENCH_STEP_H
#define BENCH_STEP_H

#include <semaphore.h>

/* What the steps of all builds share, in the file whose descriptor is their argument. */
struct machine {
	sem_t processors;
	sem_t lock;
	unsigned int steps, peak;	/* under @lock */
};

#endif
