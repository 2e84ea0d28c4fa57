/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Naming slots by patterns, such as rpi-*. All lists are comma-joined. An item that is one of
 * the labels means only that label, whatever bytes it has.
 */
#ifndef CMD_SEM_PATTERN_H
#define CMD_SEM_PATTERN_H

#include <stdbool.h>

/* Those of @labels that some of @patterns name, in their own order, to free(). */
char *match_labels(const char *labels, const char *patterns);
/* Whether the first item of @patterns names any of @labels. */
bool names_some(const char *labels, const char *patterns);
/* @patterns from its first item that names none of @labels, or NULL. */
const char *first_unmatched(const char *labels, const char *patterns);
/* Reports that the semaphore @name, with @labels, has nothing for the first item of @patterns. */
int explain_unmatched(const char *name, const char *labels, const char *patterns);

#endif
