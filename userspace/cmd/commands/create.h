/* SPDX-License-Identifier: GPL-2.0-only */
/* What "apply" shares with "create". */
#ifndef CMD_COMMANDS_CREATE_H
#define CMD_COMMANDS_CREATE_H

#include "parse/settings.h"

#define AGAIN	(-1)

/* Creates the semaphore, or else calls @exists, which returns the exit status or AGAIN. */
int create_or(const struct sem_spec *spec,
	      int (*exists)(struct ksem *sem, const struct sem_spec *spec), bool *created);

#endif
