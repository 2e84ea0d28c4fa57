/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BENCH_POOL_H
#define BENCH_POOL_H

#include <stddef.h>

typedef void pool_job(void *shared, unsigned int worker);

/*
 * The workers get @users real uids between them, or none. They have only the locks that were
 * made before them. Returns @size bytes for the jobs.
 */
void *pool_create(unsigned int workers, unsigned int users, size_t size);
void *pool_create_threads(unsigned int workers, size_t size);
void pool_start(pool_job *job, unsigned int first, unsigned int count);
void pool_wait(void);
void pool_destroy(void);

#endif
