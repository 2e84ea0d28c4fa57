/* SPDX-License-Identifier: GPL-2.0-only */
/* The variables that tell a job what it holds. */
#ifndef CMD_JOB_ENVIRONMENT_H
#define CMD_JOB_ENVIRONMENT_H

#include "job/exports.h"

#define SLOTS_VARIABLE	"KSEM_SLOTS"

/* Its field is a struct exports. */
int take_export(const struct given *given);
/* Finds each NAME in @request. */
int match_exports(struct exports *exports, const struct request *request, struct problem *problem);
/*
 * Before the wait: gives each variable a semaphore that has slots, and narrows the choice among
 * those if it is set already; or reports why not.
 */
int check_exports(struct exports *exports, struct wait *wait, bool reentrant);
/* After the grant. Fails if a semaphore has lost its slots meanwhile. */
int export_grant(const struct exports *exports, const struct wait *wait);

#endif
