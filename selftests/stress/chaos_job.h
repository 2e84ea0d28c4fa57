/* SPDX-License-Identifier: GPL-2.0-only */
/* A chaos worker's permits: asking for them, showing them to the witness, and returning them. */
#ifndef STRESS_CHAOS_JOB_H
#define STRESS_CHAOS_JOB_H

#include "chaos_pool.h"

/* Every call that reaches ksem counts as an operation. */
#define OP(call) ({ arena->operations++; call; })

/* A worker's exit status after an exec, if its hold was gone */
#define LOST_IN_EXEC 3

/* One step's permits */
struct job {
	struct pool *pool;
	struct seat *seat;
	bool first_thread, by_driver;
	int fd;
	unsigned int permits;
	unsigned int need;	/* the part of a slot that each is for, or 0 */
	bool distinct;
	char with, wants[2 * LABELS];
	int nr_labels;
	struct ksem_ioc_slot labels[LABELS];
};

/* True for a grant; false for a refusal that this pool and this round can explain. */
bool job_granted(const struct job *job, int result, bool try, uint64_t deadline);
/* In any of the ways that the pool allows */
bool job_acquire(struct job *job);
bool job_acquire_for(struct job *job, int pidfd);

/* The witness counts the permits from the one to the other. */
void job_enter(const struct job *job);
void job_leave(const struct job *job);

void job_release(const struct job *job);
void job_check_release(const struct job *job, int result, int expected);

/* The most that a thread of the job's worker may claim at once */
unsigned int job_most(const struct job *job);

/* Things to do while holding. Only a worker's first thread forks and quits. */
void job_linger(const struct job *job);
/* The child has no part in the hold, so that @release must give it EPERM. */
void job_fork(const struct job *job, int (*release)(const struct job *job));
int job_up(const struct job *job);
void job_maybe_quit(const struct job *job, bool may_exec);
int job_after_exec(char **argv);

#endif
