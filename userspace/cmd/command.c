// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <string.h>

#include "command.h"
#include "output/say.h"
#include "output/table.h"

static const struct command *current;

static void show_example(const char *text)
{
	puts("\nExample:");
	while (*text) {
		int length = strcspn(text, "\n");

		printf("  %.*s\n", length, text);
		text += length + !!text[length];
	}
}

static int show_help(const struct command *command)
{
	printf("Usage: ksem %s%s%s\n\n%s.\n", command->name, *command->synopsis ? " " : "",
	       command->synopsis, command->summary);
	if (command->syntax || command->table)
		show_options(command->syntax ?: table_syntax(command->table));
	if (command->notes)
		printf("\n%s", command->notes);
	if (command->table)
		table_help(command->table);
	if (command->example)
		show_example(command->example);
	return EXIT_SUCCESS;
}

int misuse(struct args *args)
{
	if (args->help)
		return show_help(current);
	name_odd_character(args);
	say("%s: %s", args->subject ? args->subject : current->name, args->problem.text);
	fprintf(stderr, "Try 'ksem %s --help'.\n", current->name);
	return current->failure ? current->failure : EXIT_USAGE;
}

int start_command(const struct command *command, int count, char **words)
{
	struct args args = { .count = count, .words = words };

	current = command;
	if (command->failure)
		failure_status = command->failure;
	return command->run(&args);
}
