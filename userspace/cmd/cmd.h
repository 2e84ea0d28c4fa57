/* SPDX-License-Identifier: GPL-2.0-only */
/* What the subcommands share. */
#ifndef CMD_CMD_H
#define CMD_CMD_H

#include <stdio.h>

#include "parse.h"

/* Beside EXIT_SUCCESS and EXIT_FAILURE. */
enum {
	EXIT_USAGE = 2,
	EXIT_BUSY = 75,
	EXIT_RUN_FAILED = 125,
	EXIT_CANNOT_EXECUTE = 126,
	EXIT_NOT_FOUND = 127,
};

/* main.c */

struct command {
	const char *name;
	const char *synopsis;
	const char *summary;
	const char *options;		/* for --help, or NULL */
	const struct table_type *table;	/* for --help, or NULL */
	int (*run)(struct args *args);
	int failure;			/* if set, replaces the status of misuse and of no memory */
};

extern const struct command create_command, set_command, remove_command, run_command,
	acquire_command, release_command, list_command, who_command, metrics_command,
	revoke_command, gate_add_command, gate_remove_command, gate_list_command, apply_command;

#define SETTINGS_HELP									\
	"  --limit N         permits in all; 0 pauses\n"				\
	"  --slots A,B,..    labels that the permits stand for, instead of a limit\n"	\
	"  --per-slot N      permits for each label\n"					\
	"  --mode OCTAL      r lets a user look, w acquire and release\n"		\
	"  --owner USER      who may change, revoke and remove\n"			\
	"  --group GROUP     the group that the mode refers to\n"			\
	"  --max-waiters N   the longest queue, or 'unlimited'\n"

/* After a parser has failed: shows the help or the problem, and returns the exit status. */
int misuse(const struct args *args);
/* Returns @pointer, or exits if it is NULL. */
void *must(void *pointer);

/* text.c */

/* One line on standard error, whatever the arguments hold. Returns EXIT_FAILURE. */
PRINTF(1, 2) int say(const char *format, ...);
/* Heads later messages with FILE:LINE, until called with NULL. */
void say_at(const char *file, unsigned int line);
/* Writes what the locale cannot print as \xNN. */
void put_printable(const char *text, FILE *out);
/* Makes JSON text valid UTF-8 with no raw control code in its strings. */
void put_json(const char *json, FILE *out);

/* users.c */

/* The name, or else the number. It lasts until the next call. */
const char *user_name(uid_t uid);
const char *group_name(gid_t gid);
/* Fills in config.owner and config.group, by default with the caller's. */
int resolve_owners(struct sem_spec *spec);

/* explain.c: each reports @error for the semaphore @name, and returns EXIT_FAILURE. */

/* @name may be NULL. */
int explain(const char *name, int error);
int explain_open(const char *name, unsigned int flags, int error);
int explain_settings(const struct sem_spec *spec, int error);
/* EPERM from @verb, which is for the owner. */
int explain_not_owner(struct ksem *sem, const char *verb);
/* ksem_open_with() that reports its failure. */
struct ksem *open_or_explain(const char *name, unsigned int flags);
/* Who has @sem, as a phrase to free(). */
char *describe_holders(struct ksem *sem);
/* KSEM_KIND_* */
unsigned int kind_of(struct ksem *sem);

/* survey.c */

struct survey {
	struct ksem_info **infos;	/* in name order */
	size_t count;
	bool named;
	int status;			/* EXIT_FAILURE if a name could not be looked at */
};

/* Looks at the semaphores in @names, or with none at all. -1 if there is nothing to print. */
int survey_take(struct survey *survey, char **names, size_t count);
void survey_free(struct survey *survey);

/* process.c */

/* Reports its failure under @name. */
int open_process(const char *name, pid_t pid);
/* ESRCH or EPERM from acting for @pid. */
int explain_process(const char *name, pid_t pid, int error);
int signal_process(int pidfd, int signo);
/* 0 if unknown. */
pid_t parent_of(pid_t pid);
/* A NULL @value unsets. */
void set_variable(const char *name, const char *value);
/* End as if @signo had never been caught. */
__attribute__((noreturn)) void die_by_signal(int signo);

/* create.c */

#define AGAIN	(-1)

/* Creates the semaphore, or else calls @exists, which returns the exit status or AGAIN. */
int create_or(const struct sem_spec *spec,
	      int (*exists)(struct ksem *sem, const struct sem_spec *spec));

/* set.c and remove.c */

/* EPERM from ksem_set() */
int explain_denial(struct ksem *sem, const struct sem_spec *spec);
int explain_removal(struct ksem *sem, int error);

/* gate.c */

/* Reports a @spec->device that is there but cannot be gated. */
int check_gate_device(const struct gate_spec *spec);
int explain_unowned_gate(const struct gate_spec *spec);
int add_gate(const struct gate_spec *spec);

#endif
