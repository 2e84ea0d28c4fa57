/* SPDX-License-Identifier: GPL-2.0-only */
/* Ending processes with all their descendants. */
#ifndef CMD_JOB_STOP_H
#define CMD_JOB_STOP_H

#include <stdint.h>

#include "job/family.h"

/*
 * Sends @signo to @family and its descendants, and KILL after @grace_ns. Returns when the last
 * has gone, or after reporting under @name that it cannot find them all.
 */
int stop_family(const char *name, struct family *family, int signo, uint64_t grace_ns);

#endif
