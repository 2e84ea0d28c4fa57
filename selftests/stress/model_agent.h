/* SPDX-License-Identifier: GPL-2.0-only */
/* A process that makes the system calls it is told to, on either of two threads. */
#ifndef STRESS_MODEL_AGENT_H
#define STRESS_MODEL_AGENT_H

#include "model_reference.h"
#include "runner.h"

#define AGENTS 4

#define SIG_RESTART	SIGUSR1
#define SIG_INTERRUPT	SIGUSR2

/* One thread's mailbox. What its call points to must lie in here, where both sides see it. */
struct lane {
	atomic_uint busy;
	long number, arguments[3], result;
	union {
		struct ksem_ioc_acquire acquire;
		struct ksem_ioc_release release;
		struct ksem_ioc_grant grant;
		struct pollfd poll;
	};
	char text;
	struct ksem_ioc_slot slots[4 * REF_LABELS];
};

struct agent {
	pid_t pid;
	struct lane prompt;	/* for calls that return by themselves */
	struct lane patient;	/* for one that may block; the main thread */
};

/* @agent is in shared memory. The process inherits the caller's descriptors. */
void agent_start(struct agent *agent);

void lane_begin(struct lane *lane, long number, long first, long second, long third);
/* The call's result, or -errno */
long lane_finish(struct lane *lane);

static inline long agent_call(struct agent *agent, long number, long first, long second, long third)
{
	lane_begin(&agent->prompt, number, first, second, third);
	return lane_finish(&agent->prompt);
}

#endif
