/* SPDX-License-Identifier: GPL-2.0-only */
/* Sleeping until a semaphore is in some state. */
#ifndef CMD_SEM_AWAIT_H
#define CMD_SEM_AWAIT_H

#include <ksem.h>

/* By CLOCK_MONOTONIC. */
uint64_t now_ns(void);

/* A descriptor for await_state(), or -1 after reporting why there is none. */
int await_start(struct ksem *sem);

/*
 * Asks @reached at once, and again after each event; it answers 1, 0, or -1 with errno
 * set. Returns EXIT_SUCCESS, EXIT_BUSY at the time-out, or EXIT_FAILURE after a report.
 * @timeout_ns may be NO_TIMEOUT.
 */
int await_state(struct ksem *sem, int watch, uint64_t timeout_ns, int (*reached)(struct ksem *sem));

#endif
