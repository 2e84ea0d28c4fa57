/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Single values. No parser, here or elsewhere in parse/, prints or needs the module, so
 * that "apply" can check a whole file with them and a fuzzer can run them. Each returns 0,
 * or -1 with the cause in a struct problem.
 */
#ifndef CMD_PARSE_VALUE_H
#define CMD_PARSE_VALUE_H

#include <stdbool.h>

#include <ksem.h>

#include "base.h"

/* Longer durations are cut to this, so that a deadline fits a 32-bit time_t. */
#define SECONDS_MAX		1000000000ULL

#define NO_TIMEOUT		UINT64_MAX
#define DURATION_SIZE		48

#define DURATION_HELP		"A DURATION is seconds, or such as 500ms, 90min, 1h30m or 2d.\n"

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
/* A duration that the module is to store, which is at most 366 days. */
int parse_span(const char *what, const char *text, bool zero_too, uint64_t *ns,
	       struct problem *problem);
/* Whether @text is a unit of time, such as "min". */
bool is_unit(const char *text);
/* Exact, in the largest unit that needs no fraction. Returns @text. */
const char *duration_text(uint64_t ns, char text[DURATION_SIZE]);
int parse_mode(const char *text, mode_t *mode, struct problem *problem);
int parse_signal(const char *text, int *signo, struct problem *problem);
/* Without SIG, or NULL. @signo is below NSIG. */
const char *signal_name(int signo);
int parse_name(const char *text, struct problem *problem);
/* Whether @text is short and has only the bytes of names and requests. */
bool could_be_names(const char *text);
/* How unlike @typed is to the word @name, which a space may end: from 0 to TOO_FAR. */
int distance(const char *typed, const char *name);
/* The labels of a semaphore, perhaps none. */
int parse_labels(const char *text, struct problem *problem);
unsigned int count_labels(const char *list);
/* From one to @max of the labels that a semaphore may have. */
int parse_choice(const char *what, const char *text, unsigned int max, struct problem *problem);

#endif
