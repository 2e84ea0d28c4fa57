/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Opening a semaphore by the name that was typed. With --private, NAME stands for NAME@UID.
 * Each function that returns NULL has reported why.
 */
#ifndef CMD_SEM_OPEN_H
#define CMD_SEM_OPEN_H

#include "parse/args.h"

#define PRIVATE_MODE	0600
/* Others may acquire, and cannot read who else does, or their notes. */
#define SHARED_MODE	0622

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

/* Gives @config the mode that --private or --shared implies, unless it has one. */
void imply_mode(const struct args *args, struct ksem_config *config);
/* Whether root or a driver has set the semaphore up, whoever owns it. */
bool is_system(const struct ksem_stat *stat);
/* Reports a semaphore that --private names but that root has given to another user. */
int check_private(struct ksem *sem);
/* Whether @name is one that --private gives the caller. */
bool has_private_name(const char *name);

#endif
