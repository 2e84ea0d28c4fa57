/* SPDX-License-Identifier: GPL-2.0-only */
/* --private: NAME stands for NAME@UID, which must belong to the caller. */
#ifndef CMD_SEM_OPEN_H
#define CMD_SEM_OPEN_H

#include "parse/args.h"

/* Others may look, as they may with ps, but not use. */
#define PRIVATE_MODE	0644

/*
 * The semaphore that the valid @name stands for: itself, without --private. The
 * result lasts. NULL after reporting a name that is too long or another user's.
 */
const char *resolve_name(const struct args *args, const char *name);
/* Repeats the check of the owner where a semaphore was to be created, but was there. */
int check_private(struct ksem *sem);
/* Whether @name is one that --private gives the caller, whoever owns it. */
bool has_private_name(const char *name);
/* Whether @info is one of the caller's private semaphores. */
bool is_private(const struct ksem_info *info);

#endif
