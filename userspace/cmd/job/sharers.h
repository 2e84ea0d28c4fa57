/* SPDX-License-Identifier: GPL-2.0-only */
/* The caller's processes that use a reservation: jobs under it, and those with its devices open. */
#ifndef CMD_JOB_SHARERS_H
#define CMD_JOB_SHARERS_H

#include "job/claims.h"

/* In each, @wait has the one claim of the reservation. A job has its own warning. */
void warn_sharers(const struct wait *wait, uint64_t left_ns);
/* Returns when they have gone. */
void end_sharers(const struct wait *wait, uint64_t grace_ns);

#endif
