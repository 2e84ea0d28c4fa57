/* SPDX-License-Identifier: GPL-2.0-only */
/* The semaphores of a ksem.conf. */
#ifndef CMD_SEM_APPLY_H
#define CMD_SEM_APPLY_H

#include "parse/settings.h"

/*
 * Makes the semaphore as @spec says, or reports why not and returns EXIT_FAILURE. Each
 * change is one line on standard output. With @dry_run it only prints.
 */
int apply_semaphore(struct sem_spec *spec, bool dry_run);

#endif
