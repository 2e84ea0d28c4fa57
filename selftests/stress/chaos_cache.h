/* SPDX-License-Identifier: GPL-2.0-only */
/* The chaos workers' steps with cached permits. */
#ifndef STRESS_CHAOS_CACHE_H
#define STRESS_CHAOS_CACHE_H

#include "chaos_job.h"

/* Once in each worker, before it has threads */
void cache_set_up(void);

/* Acquire and release many times over, with no system call if that can be. */
void step_cached(struct job *job);
/* Cache permits and write garbage into the word. For a worker with one thread. */
void step_scribble(struct job *job);

#endif
