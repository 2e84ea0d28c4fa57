/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Single values. No parser, here or in another parse-*.c, prints, exits or asks the
 * system anything, so that "apply" can check a whole file with them and a fuzzer can
 * run them. Each returns 0, or -1 with the cause in a struct problem.
 */
#ifndef CMD_PARSE_VALUE_H
#define CMD_PARSE_VALUE_H

#include <stdbool.h>

#include <ksem.h>

#include "base.h"

/* Longer durations are cut to this, so that a deadline fits a 32-bit time_t. */
#define SECONDS_MAX		1000000000ULL

#define DURATION_HELP		"A DURATION is a number with ms, s, m, h or d; seconds by default.\n"

#define TOO_FAR			4

struct problem {
	char text[400];
};

/* Returns -1. */
PRINTF(2, 3) int refuse(struct problem *problem, const char *format, ...);

/* @what names the value in a problem, as in "--limit". */
int parse_number(const char *what, const char *text, uint64_t min, uint64_t max, uint64_t *number,
		 struct problem *problem);
int parse_count(const char *what, const char *text, unsigned int min, unsigned int max,
		unsigned int *count, struct problem *problem);
int parse_integer(const char *what, const char *text, int min, int max, int *integer,
		  struct problem *problem);
int parse_duration(const char *what, const char *text, uint64_t *ns, struct problem *problem);
int parse_mode(const char *text, mode_t *mode, struct problem *problem);
int parse_signal(const char *text, int *signo, struct problem *problem);
int parse_name(const char *text, struct problem *problem);
/* Whether @text is short and has only the bytes of names and requests. */
bool could_be_names(const char *text);
/* How unlike @typed is to the word @name, which a space may end: from 0 to TOO_FAR. */
int distance(const char *typed, const char *name);
/* The labels of a semaphore, perhaps none. */
int parse_labels(const char *text, unsigned int *count, struct problem *problem);
/* From one to @max of the labels that a semaphore may have. */
int parse_choice(const char *what, const char *text, unsigned int max, struct problem *problem);

#endif
