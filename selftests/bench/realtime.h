/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BENCH_REALTIME_H
#define BENCH_REALTIME_H

#include <sys/types.h>

/* SCHED_FIFO at @priority, or SCHED_OTHER for 0. */
void set_priority(int priority);
/* Confine this process and its later children to one CPU, on which it outranks them all. */
void take_over_one_cpu(void);
/* A process that spins for a second at SCHED_FIFO 10. */
pid_t start_spinner(void);

#endif
