/* SPDX-License-Identifier: GPL-2.0-only */
/* Options and operands, in any order. */
#ifndef CMD_PARSE_ARGS_H
#define CMD_PARSE_ARGS_H

#include <getopt.h>

#include "parse-value.h"

struct args {
	int count;			/* before parsing, all words; after, the operands */
	char **words;			/* before parsing, words[0] is skipped */
	const char *subject;		/* the first operand, if it is fit to head a message */
	bool help;
	bool private;			/* PRIVATE_OPTION was given */
	struct problem problem;
};

struct syntax {
	const char *shorts;		/* from SHORTS() */
	const struct option *longs;	/* --help is added */
	const struct option *shared;	/* more, that other subcommands have too */
	int (*option)(int key, const char *value, void *result, struct problem *problem);
	const char *operands[4];	/* those that are required */
	int optional;			/* how many more may follow */
	bool command;			/* the last required operand ends the options */
};

#define SHORTS(letters)		"-:h" letters
#define KEY_PRIVATE		255
#define LONG_ONLY		256	/* the first key that is free and not a letter */

/*
 * In a table of long options, this stands before those that a release adds. An
 * abbreviation is looked up among the oldest options that it fits, so it never
 * changes its meaning. The Nth mark means the same release in every table.
 */
#define NEXT_RELEASE		{ "", no_argument, NULL, 0 }

/* An entry that parse_args() handles itself. */
#define PRIVATE_OPTION		{ "private", no_argument, NULL, KEY_PRIVATE }

/* Fails with @args->help set if help was asked for. @words needs a NULL at its end. */
int parse_args(struct args *args, const struct syntax *syntax, void *result);

#endif
