/* SPDX-License-Identifier: GPL-2.0-only */
/* The chaos test's semaphores: their settings, and what must hold of each. */
#ifndef STRESS_CHAOS_POOL_H
#define STRESS_CHAOS_POOL_H

#include "chaos.h"

void pools_create(void);
void pool_start_round(struct pool *pool);
/* Once every worker has finished the round */
void pool_audit(struct pool *pool);

/* Change settings in a way that the witness allows for. */
void pool_change(struct pool *pool, int fd);
/* Check one answer of WHO. */
void pool_look(const struct pool *pool, int fd);
/* The id of a hold or a request of the caller's process that has @flag, or 0 */
uint64_t find_own(int fd, unsigned int flag);
/* Check all the events that wait at @watcher, which sees @pool and no other. */
void pool_read_events(const struct pool *pool, int watcher);

/* Tell the witness of a grant, and fail if that passes the limit or the rate. */
void pool_claim(struct pool *pool, unsigned int seat, unsigned int permits);
void pool_change_tallies(struct pool *pool, void (*change)(struct tally *, unsigned int),
			 unsigned int seat);
void void_seat(unsigned int seat);

#endif
