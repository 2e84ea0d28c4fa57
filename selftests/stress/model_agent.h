/* SPDX-License-Identifier: GPL-2.0-only */
/* A process that makes the calls it is told to, on either of two threads. */
#ifndef STRESS_MODEL_AGENT_H
#define STRESS_MODEL_AGENT_H

#include "model_reference.h"
#include "runner.h"

#define AGENTS 5
#define OWNER BOB	/* of the semaphore */

#define SIG_RESTART	SIGUSR1
#define SIG_INTERRUPT	SIGUSR2

/* One thread's mailbox. What its call points to must lie in here, where both sides see it. */
struct lane {
	atomic_uint busy;
	atomic_int tid;
	long (*function)(struct lane *lane);	/* or NULL for system call @number */
	long number, arguments[3], result;
	union {
		struct ksem_ioc_acquire_v3 acquire;
		struct ksem_ioc_release_v2 release;
		struct ksem_ioc_priority priority;
		struct ksem_ioc_keep keep;
		struct ksem_ioc_grant grant;
		struct pollfd poll;
		struct {
			unsigned int permits;
			uint64_t after;
			bool sufficed;
		} word;
	};
	char text, with, wants[2 * REF_SLOTS];
	struct ksem_ioc_slot slots[REF_SLOTS];
};

struct agent {
	pid_t pid;
	int user;		/* its uid less ALICE */
	bool privileged;	/* it is the owner, or has CAP_SYS_NICE */
	int realtime;		/* its own SCHED_FIFO priority, or 0 */
	atomic_uint restarts;	/* how often it has handled SIG_RESTART */
	struct lane patient;	/* for a call that may block; the main thread */
	struct lane prompt;	/* for calls that return by themselves */
};

/*
 * @agent is in shared memory. @index decides its user and rights, and with
 * @realtime its priority. It may signal anyone and take their descriptors, and
 * inherits only @sem.
 */
void agent_start(struct agent *agent, int index, bool realtime, int sem);

void lane_begin(struct lane *lane, long number, long first, long second, long third);
/* The call's result, or -errno */
long lane_finish(struct lane *lane);
long lane_run(struct lane *lane, long (*function)(struct lane *lane));
/* The real-time priority at which the thread runs now, or 0 */
int lane_priority(const struct lane *lane);

static inline long agent_call(struct agent *agent, long number, long first, long second, long third)
{
	lane_begin(&agent->prompt, number, first, second, third);
	return lane_finish(&agent->prompt);
}

#endif
