/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BENCH_H
#define BENCH_H

#include <err.h>
#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>

#include <ksem.h>

#include "wait_for.h"

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

/* Odd, so that the median is one of them. */
#define SAMPLES 9

/* A measure that cannot run ends the benchmark; it never leaves a made-up figure. */
#define MUST(call) ({					\
	long result_ = (call);				\
							\
	if (result_ < 0)				\
		err(1, "%s: %s", __func__, #call);	\
	result_;					\
})

/*
 * One way to admit a limited number of processes. A measure's process has at
 * most one instance of each, which its children share.
 */
struct peer {
	const char *name;
	bool excludes;		/* false for the floor, which only makes the calls */
	bool survives_kill;
	bool has_weights;
	/* False if this kernel lacks it. Only ksem and System V take a limit above 1. */
	bool (*create)(unsigned int limit);
	/* What a forked child must do before it takes part; may be NULL. */
	void (*join)(void);
	int (*acquire)(unsigned int permits);
	int (*release)(unsigned int permits);
};

extern const struct peer ksem_peer, sysv_peer;
extern const struct peer *const peers[];

#define for_each_peer(peer) \
	for (const struct peer *const *next_ = peers, *peer; (peer = *next_); next_++)

/* bench.c */
extern unsigned int scale;	/* multiplies the operations in a sample */
void report(const char *measure, const char *subject, const char *unit, const double *samples,
	    size_t count);
/* Report the time of one call of @operation, in samples of @calls after one to warm up. */
void time_calls(const char *measure, const char *subject, unsigned int calls,
		void (*operation)(void *), void *arg);

/* scratch.c: all that outlives a measure's process, so that it can be swept up */
extern char lock_path[];
extern int sysv_set;
void scratch_init(void);
void scratch_sweep(void);
void scratch_exit(void);
char *scratch_name(char name[KSEM_NAME_SIZE], const char *kind, unsigned int number);
struct ksem *scratch_semaphore(const char *kind, unsigned int number, unsigned int limit);

/* process.c */
void *shared_memory(size_t size);
/* fork(), with a child that dies with its parent and has joined @peer, unless NULL. */
pid_t fork_worker(const struct peer *peer);
void reap_workers(void);

void measure_memory(void);
void measure_uncontended(void);
void measure_weights(void);
void measure_gate(void);
void measure_run(void);
void measure_handoff(void);
void measure_waiters(void);
void measure_fairness(void);
void measure_kill(void);
void measure_open(void);
void measure_list(void);

#endif /* BENCH_H */
