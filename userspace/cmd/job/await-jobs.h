/* SPDX-License-Identifier: GPL-2.0-only */
/* "ksem wait NAME ID..": waiting for particular jobs, and learning how they ended. */
#ifndef CMD_JOB_AWAIT_JOBS_H
#define CMD_JOB_AWAIT_JOBS_H

#include "job/claims.h"

/* Returns the status of the first of @ids that failed, EXIT_BUSY at the time-out, or else 0. */
int await_jobs(const char *name, const uint64_t *ids, size_t count, uint64_t timeout_ns, bool quiet);

#endif
