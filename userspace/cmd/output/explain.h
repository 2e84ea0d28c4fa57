/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Turns an errno into the cause and the way out. Each explain*() reports @error for the
 * semaphore @name, and returns EXIT_FAILURE.
 */
#ifndef CMD_OUTPUT_EXPLAIN_H
#define CMD_OUTPUT_EXPLAIN_H

#include "parse/settings.h"

/* @name may be NULL. */
int explain(const char *name, int error);
int explain_open(const char *name, unsigned int flags, int error);
/* EOPNOTSUPP, for a @part that the module lacks. */
int explain_left_out(const char *name, const char *part);
/* From ksem_watch(); @name may be NULL. */
int explain_watch(const char *name, int error);
int explain_settings(const struct sem_spec *spec, int error);
/* EPERM from @verb, which is for the owner. */
int explain_not_owner(struct ksem *sem, const char *verb);
/* EPERM from ksem_set(). */
int explain_denial(struct ksem *sem, const struct sem_spec *spec);
int explain_removal(struct ksem *sem, int error);
/* Who has @sem, as a phrase to free(). */
char *describe_holders(struct ksem *sem);
/* KSEM_KIND_* */
unsigned int kind_of(struct ksem *sem);

#endif
