/* SPDX-License-Identifier: GPL-2.0-only */
/* What a subcommand is, how it is run, and its help. */
#ifndef CMD_COMMAND_H
#define CMD_COMMAND_H

#include <stdlib.h>

#include "parse/args.h"

/* Beside EXIT_SUCCESS and EXIT_FAILURE. */
enum {
	EXIT_USAGE = 2,
	EXIT_BUSY = 75,
	EXIT_RUN_FAILED = 125,
	EXIT_CANNOT_EXECUTE = 126,
	EXIT_NOT_FOUND = 127,
};

struct command {
	const char *name;
	const char *synopsis;
	const char *summary;
	const struct syntax *syntax;	/* these three for --help; each may be NULL */
	const char *notes;
	const struct table_type *table;
	const char *example;		/* command lines, each ending in a newline */
	int (*run)(struct args *args);
	int failure;			/* if set, replaces the status of misuse and of no memory */
};

/* Each is defined in commands/. */
extern const struct command create_command, set_command, remove_command, run_command,
	acquire_command, release_command, list_command, who_command, metrics_command,
	revoke_command, gate_add_command, gate_remove_command, gate_list_command, apply_command,
	priority_command, wait_command, slots_command, watch_command, gate_plug_command,
	drain_command, resume_command, reserve_command, extend_command, history_command,
	usage_command, kill_command;

int start_command(const struct command *command, int count, char **words);
/* After a parser has failed: shows the help or the problem, and returns the exit status. */
int misuse(struct args *args);

#endif
