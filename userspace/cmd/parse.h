/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The parsers. None prints, exits or asks the system anything, so that "apply"
 * can check a whole file with them and a fuzzer can run them. Each returns 0,
 * or -1 with the cause in a struct problem.
 */
#ifndef CMD_PARSE_H
#define CMD_PARSE_H

#include <getopt.h>
#include <stdbool.h>

#include <ksem.h>

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof((array)[0]))
#define UNUSED			__attribute__((unused))
#define PRINTF(text, first)	__attribute__((format(printf, text, first)))

#define NS_PER_SECOND		1000000000ULL
#define DEFAULT_MODE		0664

/* Quotes input in a problem, cut so that the cause still fits after it. */
#define QUOTED			"'%.80s'"

struct problem {
	char text[400];
};

/* parse-value.c */

/* Longer waits are cut to this, so that a deadline fits a 32-bit time_t. */
#define SECONDS_MAX		1000000000ULL

/* Returns -1. */
PRINTF(2, 3) int refuse(struct problem *problem, const char *format, ...);
int parse_number(const char *what, const char *text, uint64_t min, uint64_t max, uint64_t *number,
		 struct problem *problem);
int parse_count(const char *what, const char *text, unsigned int min, unsigned int max,
		unsigned int *count, struct problem *problem);
int parse_duration(const char *text, uint64_t *ns, struct problem *problem);
int parse_mode(const char *text, mode_t *mode, struct problem *problem);
int parse_signal(const char *text, int *signo, struct problem *problem);
int parse_name(const char *text, struct problem *problem);
/* Whether @text is short and has only the bytes of names and requests. */
bool could_be_names(const char *text);
int parse_labels(const char *text, unsigned int *count, struct problem *problem);

/* parse-request.c */

#define REQUEST_MAX		256

struct want {
	char name[KSEM_NAME_SIZE];
	unsigned int permits;		/* 0 if no :N was given */
};

struct request {
	size_t count;
	struct want wants[REQUEST_MAX];
};

int parse_request(const char *text, struct request *request, struct problem *problem);

/* parse-args.c */

struct args {
	int count;			/* before parsing, all words; after, the operands */
	char **words;			/* before parsing, words[0] is skipped */
	const char *subject;		/* the first operand, if it is fit to head a message */
	bool help;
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
#define LONGS_MAX		16
#define LONG_ONLY		256	/* the first key that is not a letter */

/* Fails with @args->help set if help was asked for. @words needs a NULL at its end. */
int parse_args(struct args *args, const struct syntax *syntax, void *result);

/* parse-spec.c */

struct sem_spec {
	const char *name;
	struct ksem_config config;	/* all but owner and group */
	const char *owner, *group;	/* as typed, or NULL */
	unsigned int nr_slots;
	bool unowned;
};

struct gate_spec {
	const char *name, *semaphore, *device;
	unsigned int block;
};

extern const char *const block_names[3];

int parse_create(struct args *args, struct sem_spec *spec);
int parse_set(struct args *args, struct sem_spec *spec);
int parse_gate_add(struct args *args, struct gate_spec *spec);

/* parse-conf.c */

struct conf_entry {
	unsigned int line;
	bool is_gate;
	union {
		struct sem_spec sem;
		struct gate_spec gate;
	};
};

struct conf_reader {
	char *next, *end;
	unsigned int line;
};

/* @text has a spare byte after its @size. It is cut up, and entries point into it. */
void conf_start(struct conf_reader *reader, char *text, size_t size);
/* Returns 1 for an entry, 0 at the end, or -1 for a bad line, which it passes. */
int conf_next(struct conf_reader *reader, struct conf_entry *entry, struct problem *problem);

#endif
