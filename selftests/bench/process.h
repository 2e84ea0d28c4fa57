/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BENCH_PROCESS_H
#define BENCH_PROCESS_H

#include <sys/types.h>

void *shared_memory(size_t size);
/* fork(), with a child that dies with its parent. */
pid_t fork_worker(void);
void reap(pid_t pid);
void reap_workers(void);
/* A process that has called @prepare and then sleeps, keeping what it took, until it is ended. */
pid_t start_bystander(void (*prepare)(void *), void *arg);
void end_process(pid_t pid);

#endif
