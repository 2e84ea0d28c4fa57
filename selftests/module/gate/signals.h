/* SPDX-License-Identifier: GPL-2.0-only */
/* A signal that only interrupts. */
#ifndef GATE_SIGNALS_H
#define GATE_SIGNALS_H

#include <signal.h>

#include "wait_for.h"

static inline void do_nothing(int signal)
{
	(void)signal;
}

/* @flags: 0 or SA_RESTART */
static inline void catch_sigusr1(int flags)
{
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = do_nothing, .sa_flags = flags }, NULL);
}

/* The signal wakes @pid before kill() returns, so its next sleep is that of the restarted call. */
static inline bool interrupt_and_await_sleep(pid_t pid)
{
	return WAIT_FOR(task_state(pid) == 'S') && !kill(pid, SIGUSR1) &&
	       WAIT_FOR(task_state(pid) == 'S');
}

#endif
