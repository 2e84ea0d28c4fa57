/* SPDX-License-Identifier: GPL-2.0-only */
/* The memory that the chaos test's supervisor and its workers share. */
#ifndef STRESS_CHAOS_H
#define STRESS_CHAOS_H

#include "chaos_witness.h"

#define WORKERS		12
#define SUPERVISOR	WORKERS		/* its seat in a tally */
#define THREADS		3
#define USERS		3		/* from ALICE on */
#define LABELS		4		/* "a" to "d" */

#define SIG_RESTART	SIGUSR1
#define SIG_INTERRUPT	SIGUSR2

enum pool_kind {
	MUTEX, WEIGHTED, SLOTTED, RESIZED, RELABELLED, GATED, UNOWNED, FLEETING,
	HEAVY, ORDERED, CHOSEN, TIMED, RATED, INHERITED, CACHED, SIZED, TOKENS, POOLS
};

/* A semaphore, and what the witness knows of it */
struct pool {
	const char *name;
	const char *slots;
	unsigned int limit;	/* for RESIZED and RELABELLED, the most it can be in this round */
	unsigned int per_slot;
	uint64_t sizes[LABELS];	/* or 0; with them, @limit is their sum */
	unsigned int per_user;	/* or 0 */
	unsigned int shift;	/* weights and tallies are in units of 1 << @shift permits */
	bool priorities, wants;	/* whether requests use them */
	int fd, watcher;
	struct tally total, labels[LABELS], users[USERS];
	/* In this round */
	uint64_t start_ns, grants_at_start;
	atomic_ulong grants, permits_granted;
	atomic_bool orphans;	/* a killed supervisor's hold may outlast its job for a moment */
	atomic_uint drains;	/* odd while any of it may be drained */
};

struct thread {
	atomic_uint steps;	/* left in this round */
	atomic_bool stepping;
	atomic_int tid;
};

struct seat {
	atomic_int pid;		/* 0 while empty */
	atomic_bool revoked;
	int realtime, nice;	/* of all its threads; @realtime is 0 for SCHED_OTHER */
	unsigned int nr_threads;
	struct thread threads[THREADS];
};

/* What a run counts, to show what it has reached */
enum count {
	GRANTS, TIMEOUTS, INTERRUPTIONS, STOPS, REVOKES, EXECS, DRIVER_GRANTS, GATE_OPENS,
	KEEPERS, CHOICES, NEW_PRIORITIES, EXPIRIES, BOOSTS, EVENTS,
	PARTS, DRAINS, ADOPTIONS, RESERVATIONS, ORPHANS, EXTENSIONS, TOKENS_READ,
	POOL_OPENS, EARLY_FILES,
	WORD_PAIRS, LIBRARY_PAIRS, SLOW_PAIRS, RECALLS_IN_USE, SCRIBBLES,
	OOM_KILLS, SUSPENDS, CPU_UNPLUGS, DEVICE_UNPLUGS, PLUG_OPENS, COUNTS
};

struct arena {
	struct pool pools[POOLS];
	struct seat seats[WORKERS];
	int jobserver;		/* of TOKENS, for all the workers */
	enum pool_kind focus;	/* the only pool in use in this round, or POOLS */
	bool noisy;		/* this round has signals and kills */
	bool upheaval;		/* and such rounds have what chaos_machine.c does */
	atomic_ulong operations, counts[COUNTS];
};

extern struct arena *arena;
extern int own_program;

static inline bool in_round(enum pool_kind kind)
{
	return arena->focus == POOLS || arena->focus == kind;
}

static inline struct pool *pool_in_use(void)
{
	return &arena->pools[arena->focus == POOLS ? below(POOLS) : arena->focus];
}

static inline enum pool_kind kind_of(const struct pool *pool)
{
	return pool - arena->pools;
}

static inline bool has_gates(const struct pool *pool)
{
	return kind_of(pool) == GATED || kind_of(pool) == CHOSEN || kind_of(pool) == SIZED;
}

static inline unsigned int user_of(unsigned int seat)
{
	return seat % USERS;
}

/* A worker in the middle of a step, or -1 */
static inline int pick_victim(void)
{
	unsigned int first = below(WORKERS);

	for (int i = 0; i < WORKERS; i++)
		for (int j = 0; j < THREADS; j++)
			if (arena->seats[(first + i) % WORKERS].threads[j].stepping)
				return (first + i) % WORKERS;
	return -1;
}

static inline void signal_thread(const struct seat *target)
{
	pid_t pid = target->pid, tid = target->threads[below(target->nr_threads ?: 1)].tid;

	if (pid && tid)
		tgkill(pid, tid, one_in(2) ? SIG_RESTART : SIG_INTERRUPT);
}

#endif
