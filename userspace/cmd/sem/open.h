/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Opening a semaphore by the name that was typed. With --private, NAME stands for NAME@UID.
 * Each function that returns NULL has reported why.
 */
#ifndef CMD_SEM_OPEN_H
#define CMD_SEM_OPEN_H

#include "parse/spec.h"

#define AGAIN	(-1)

/* The semaphore that the valid @name stands for. The result lasts. */
const char *resolve_name(const struct args *args, const char *name);
/* ksem_open_with(), for a name that is resolved already. */
struct ksem *open_or_explain(const char *name, unsigned int flags);
/* The same for a @name as it was typed. */
struct ksem *open_named(const struct args *args, const char *name, unsigned int flags);
/*
 * Opens @name, as it was typed, to acquire from it. Another ordinary user's semaphore takes
 * --shared. Unless @limit is NULL, it makes a temporary one of that limit if there is none,
 * and refuses one that has another.
 */
struct ksem *open_for_use(const struct args *args, const char *name, const unsigned int *limit);
/* Creates the semaphore, or else calls @exists, which returns the exit status or AGAIN. */
int create_or(const struct sem_spec *spec,
	      int (*exists)(struct ksem *sem, const struct sem_spec *spec), bool *created);

/* Permits need a @pid unless @sem is unowned. Returns 0, or the status of misuse(). */
int check_pid_option(struct args *args, struct ksem *sem, pid_t pid);
/* Whether root or a driver has set the semaphore up, whoever owns it. */
bool is_system(const struct ksem_stat *stat);
/* Reports a semaphore that --private names but that root has given to another user. */
int check_private(struct ksem *sem);
/* Whether @name is one that --private gives the caller. */
bool has_private_name(const char *name);

#endif
