/* SPDX-License-Identifier: GPL-2.0-only */
/* Holding the module's answers against the reference's. A difference fails the test. */
#ifndef STRESS_MODEL_COMPARE_H
#define STRESS_MODEL_COMPARE_H

#include "model.h"

/* Remember a step, to be printed if the sequence fails. */
PRINTF_LIKE void record_step(const char *format, ...);
void forget_steps(void);
NORETURN void differ(const char *what, const char *expected, const char *got);

void compare_result(long expected, long got);
void compare_grant(const struct ref_ticket *expected, const struct lane *lane, long got);
/* The result of a blocking call that the reference has decided */
long await_result(struct lane *lane);
/* WHO, INFO, events and boosts. Entries that are new to the reference learn their ids here. */
void compare_state(void);

bool id_was_seen(uint64_t id);
/* @names as KSEM_CONFIG_SLOTS wants them; valid until the next call */
const char *comma_joined(const char *names);

#endif
