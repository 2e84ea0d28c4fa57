/* SPDX-License-Identifier: GPL-2.0-only */
/* Between the chaos test's supervisor and its workers. */
#ifndef STRESS_CHAOS_H
#define STRESS_CHAOS_H

#include "chaos_witness.h"

#define WORKERS		12
#define SUPERVISOR	WORKERS		/* its seat in a tally */
#define THREADS		3
#define LABELS		4		/* "a" to "d" */

/*
 * A revoked worker can believe in more than the limit, so this is what keeps
 * its count from spilling into the void bit.
 */
#define THREAD_PERMITS	(TALLY_COUNT / THREADS)

#define SIG_RESTART	SIGUSR1
#define SIG_INTERRUPT	SIGUSR2

/* A worker's exit status after an exec, if its hold was gone */
#define LOST_IN_EXEC	3

enum pool_kind { MUTEX, WEIGHTED, SLOTTED, RESIZED, RELABELLED, GATED, UNOWNED, FLEETING, POOLS };

/* A semaphore, and what the witness knows of it */
struct pool {
	const char *name;
	int fd;
	unsigned int limit;	/* for RESIZED and RELABELLED, the most it can be in this round */
	unsigned int per_slot;
	struct tally total;
	struct tally labels[LABELS];
};

struct thread {
	atomic_uint steps;	/* left in this round */
	atomic_bool stepping;
	atomic_int tid;
};

struct seat {
	atomic_int pid;		/* 0 while empty */
	atomic_bool revoked;
	unsigned int nr_threads;
	struct thread threads[THREADS];
};

struct arena {
	struct pool pools[POOLS];
	struct seat seats[WORKERS];
	enum pool_kind focus;	/* the only pool in use in this round, or POOLS */
	bool noisy;		/* this round has signals and kills */
	atomic_ulong operations;
	atomic_ulong grants, timeouts, interruptions, gate_opens, driver_grants, execs;
};

extern struct arena *arena;
extern int own_program;

static inline struct pool *pool_in_use(void)
{
	return &arena->pools[arena->focus == POOLS ? below(POOLS) : arena->focus];
}

static inline enum pool_kind kind_of(const struct pool *pool)
{
	return pool - arena->pools;
}

static inline void change_tallies(struct pool *pool, void (*change)(struct tally *, unsigned int),
				  unsigned int seat)
{
	change(&pool->total, seat);
	for (int i = 0; i < LABELS; i++)
		change(&pool->labels[i], seat);
}

static inline void void_seat(unsigned int seat)
{
	for (int i = 0; i < POOLS; i++)
		change_tallies(&arena->pools[i], tally_void, seat);
}

void claim(struct pool *pool, unsigned int seat, unsigned int permits);
/* A worker in the middle of a step, or -1 */
int pick_victim(void);
void signal_thread(const struct seat *seat);
NORETURN void worker_main(unsigned int seat, uint64_t generation);
int worker_after_exec(char **argv);

#endif
