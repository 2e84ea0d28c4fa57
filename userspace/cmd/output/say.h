/* SPDX-License-Identifier: GPL-2.0-only */
/* Messages on standard error. */
#ifndef CMD_OUTPUT_SAY_H
#define CMD_OUTPUT_SAY_H

#include "base.h"

/* One line on standard error, whatever the arguments hold. Returns EXIT_FAILURE. */
PRINTF(1, 2) int say(const char *format, ...);
/* Heads later messages with FILE:LINE, until called with NULL. */
void say_at(const char *file, unsigned int line);

/* The exit status for when ksem itself cannot go on. */
extern int failure_status;

/* Returns @pointer, or exits if it is NULL. */
void *must(void *pointer);
/* A string to free(). */
PRINTF(1, 2) char *format_text(const char *format, ...);

#endif
