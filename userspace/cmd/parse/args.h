/* SPDX-License-Identifier: GPL-2.0-only */
/* Options and operands, in any order. One table of options drives both parsing and help. */
#ifndef CMD_PARSE_ARGS_H
#define CMD_PARSE_ARGS_H

#include <stddef.h>

#include "parse/value.h"

struct args {
	int count;			/* before parsing, all words; after, the operands */
	char **words;			/* before parsing, words[0] is skipped */
	bool stored;			/* the words are a line of ksem.conf */
	const char *subject;		/* the first operand, if it is fit to head a message */
	unsigned int given;		/* the .bit of each option that was given */
	bool help, private, shared;
	struct problem problem;
	struct problem warning;		/* of a stored line that a command line could not have */
};

/* One use of an option. */
struct given {
	const struct opt *option;
	const char *what;		/* its name, with the dashes */
	const char *text;		/* its value, or NULL if it takes none */
	void *field;			/* where the result goes */
	struct args *args;		/* .count is the number of operands so far */
	struct problem *problem;
};

/*
 * A row of a table that ends in { }, such as
 *
 *	{ "timeout", 'w', "DURATION", "give up after this long", DURATION(struct wait, ns) }
 */
struct opt {
	const char *name;
	char letter;			/* or 0 */
	const char *value;		/* as the help shows it; NULL if it takes none */
	const char *help;		/* NULL leaves it out of the help */
	int (*take)(const struct given *given);
	size_t offset;			/* of the field in the result */
	int64_t min, max;
	unsigned int bit;
	const char *otherwise;		/* its default, as it would be typed; or NULL */
	const void *table;		/* from OPTIONS_OF() */
	size_t row_size;		/* of that table; 0 for a struct opt */
};

/* The offset of @member, which must be a @kind. */
#define FIELD(type, member, kind) \
	.offset = _Generic(((type *)0)->member, kind : offsetof(type, member))

/* Each of these ends a row, and says where its value goes. */
#define FLAG(type, member)	.take = take_flag, FIELD(type, member, bool)
#define TEXT(type, member)	.take = take_text, FIELD(type, member, const char *)
#define DURATION(type, member)	.take = take_duration, FIELD(type, member, uint64_t)
#define SIGNAL(type, member)	.take = take_signal, FIELD(type, member, int)
#define COUNT(type, member, least, most) \
	.take = take_count, FIELD(type, member, unsigned int), .min = (least), .max = (most)
#define INTEGER(type, member, least, most) \
	.take = take_integer, FIELD(type, member, int), .min = (least), .max = (most)

/* A whole row: the options of another table, whose result is @member. */
#define OPTIONS_OF(rows, type, member)	OPTIONS_IN(rows, offsetof(type, member))
/* Each of @rows starts with a struct opt. */
#define OPTIONS_IN(rows, at)	{ .table = (rows), .row_size = sizeof(*(rows)), .offset = (at) }
/* Whole rows that set .private and .shared in struct args. */
#define PRIVATE_ROW(text)	{ "private", 0, NULL, (text), .take = take_private }
#define SHARED_ROW(text)	{ "shared", 0, NULL, (text), .take = take_shared }

int take_flag(const struct given *given);
int take_text(const struct given *given);
int take_note(const struct given *given);
int take_duration(const struct given *given);
int take_signal(const struct given *given);
int take_count(const struct given *given);
int take_integer(const struct given *given);
int take_private(const struct given *given);
int take_shared(const struct given *given);

struct syntax {
	const struct opt *options;	/* or NULL; --help is added */
	unsigned int unlisted;		/* the .bit of those that the help leaves out */
	const char *operands[4];	/* those that are required */
	int optional;			/* how many more may follow */
	bool command;			/* the last required operand ends the options */
	bool defaults;			/* the help shows each .otherwise */
	bool negatives;			/* a word such as -10 is an operand */
};

/*
 * Fails with @args->help set if help was asked for. @args->words needs a NULL at its end.
 * A command line has only whole names. On a stored line a shortened name means the first
 * row that it fits, so a new option of ksem.conf goes after the old ones.
 */
int parse_args(struct args *args, const struct syntax *syntax, void *result);
/* After a failure: adds to the problem any character in it that only looks like a plain one. */
void name_odd_character(struct args *args);
/* Prints a line for each option, after an empty one. */
void show_options(const struct syntax *syntax);

#endif
