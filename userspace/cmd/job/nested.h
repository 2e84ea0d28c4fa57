/* SPDX-License-Identifier: GPL-2.0-only */
/* A run inside a job that holds the same semaphore. */
#ifndef CMD_JOB_NESTED_H
#define CMD_JOB_NESTED_H

#include "job/claims.h"

/* Puts first in @holds those of this process and its ancestors, nearest first. Returns how many. */
size_t select_enclosing(struct ksem_entry **holds);
/* Just before the request: says which ancestor it will wait for, if any. */
void warn_if_nested(const struct wait *wait);
/*
 * 1 if @claim may run under an ancestor's hold, whose labels it then has, and 0 if no ancestor
 * holds what it asks for. -1 after reporting a failure, such as a hold that is too small.
 */
int reenter(const struct wait *wait, struct ksem_claim *claim);

#endif
