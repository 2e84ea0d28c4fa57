/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef INTERLEAVE_RULES_H
#define INTERLEAVE_RULES_H

#include <stdbool.h>

/* Once the semaphore exists. With @in_order, no request may pass an earlier one of its rank. */
void rules_start(bool in_order);

/* What the current task does, as a workload sees it. @label is a letter, or 0. */
void rules_ask(int priority);
void rules_may_pass(void);
void rules_enter(unsigned int permits, char label, unsigned int parts);
void rules_leave(void);
/* Before a call that may raise the limit, and after one that has lowered it. */
void rules_limit(unsigned int limit);

void rules_check_end(void);

#endif
