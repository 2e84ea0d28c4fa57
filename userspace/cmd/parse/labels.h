/* SPDX-License-Identifier: GPL-2.0-only */
/* The value of --slots as people type it: ranges, and what they cannot have meant. */
#ifndef CMD_PARSE_LABELS_H
#define CMD_PARSE_LABELS_H

#include "parse/value.h"

/*
 * @text, which parse_labels() has accepted, with its ranges written out, to free(). NULL if
 * an item could be read in two ways or is surely a mistake.
 */
char *expand_slots(const char *text, struct problem *problem);
/* Whether @word is @before with one number in it raised by one, as in a shell's {0..3}. */
bool counts_on(const char *before, const char *word);

#endif
