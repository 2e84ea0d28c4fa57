/* SPDX-License-Identifier: GPL-2.0-only */
/* The sizes of slots, and needs. */
#ifndef CMD_PARSE_SIZE_H
#define CMD_PARSE_SIZE_H

#include "parse/value.h"

#define SIZE_TEXT_SIZE	24

#define SIZE_HELP	"A SIZE is a number, perhaps with K, M, G or T, such as 20G or 1.5GiB.\n"

int parse_size(const char *what, const char *text, uint64_t *size, struct problem *problem);
/* A comma-joined list of them. */
int parse_sizes(const char *what, const char *text, struct problem *problem);
/* Takes the first of the list at *@sizes, which parse_sizes() or the module has made; else 0. */
uint64_t next_size(const char **sizes);
/* Whether the sizes of such a list are all the same. */
bool is_uniform(const char *sizes);

/* Exact, in the largest unit that needs no fraction. Returns @text. */
const char *size_text(uint64_t size, char text[SIZE_TEXT_SIZE]);
/* Rounded down to a tenth of its unit, so that a need of what it says does fit. Returns @text. */
const char *size_in_short(uint64_t size, char text[SIZE_TEXT_SIZE]);

#endif
