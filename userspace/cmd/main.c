// SPDX-License-Identifier: GPL-2.0-only
/* The table of subcommands, and help. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "table.h"

static const struct command *const commands[] = {
	&run_command, &create_command, &set_command, &remove_command, &acquire_command,
	&release_command, &list_command, &who_command, &metrics_command, &revoke_command,
	&gate_add_command, &gate_remove_command, &gate_list_command, &apply_command,
};

static const struct command *current = &list_command;

void *must(void *pointer)
{
	if (!pointer) {
		fputs("ksem: out of memory\n", stderr);
		exit(current->failure ? current->failure : EXIT_FAILURE);
	}
	return pointer;
}

static int show_overview(const char *prefix)
{
	puts("Usage: ksem SUBCOMMAND [ARG..]\n");
	puts("Limit how many processes use something at once. Permits return when their\n"
	     "holder exits, however it does.\n");
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (!strncmp(commands[i]->name, prefix, strlen(prefix)))
			printf("  %-13s %s\n", commands[i]->name, commands[i]->summary);
	puts("\nBare 'ksem' is 'ksem list'. See 'ksem SUBCOMMAND --help', 'ksem --version'\n"
	     "and ksem(1).");
	return EXIT_SUCCESS;
}

static int show_help(const struct command *command)
{
	printf("Usage: ksem %s%s%s\n\n%s.\n", command->name, *command->synopsis ? " " : "",
	       command->synopsis, command->summary);
	if (command->options)
		printf("\n%s", command->options);
	if (command->table)
		table_help(command->table);
	return EXIT_SUCCESS;
}

int misuse(const struct args *args)
{
	if (args->help)
		return show_help(current);
	say("%s: %s", args->subject ? args->subject : current->name, args->problem.text);
	fprintf(stderr, "Try 'ksem %s --help'.\n", current->name);
	return current->failure ? current->failure : EXIT_USAGE;
}

/* How many of @words spell @name, which has one or two; 0 if they do not. */
static int match(const char *name, char **words)
{
	size_t length = strcspn(name, " ");

	if (strncmp(words[0], name, length) || words[0][length])
		return 0;
	if (!name[length])
		return 1;
	return words[1] && !strcmp(words[1], name + length + 1) ? 2 : 0;
}

static bool is_help(const char *word)
{
	return word && (!strcmp(word, "--help") || !strcmp(word, "-h") || !strcmp(word, "help"));
}

static int start(int count, char **words)
{
	struct args args = { .count = count, .words = words };

	return current->run(&args);
}

static int dispatch(int argc, char **argv)
{
	if (argc < 2)
		return start(argc, argv);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		int used = match(commands[i]->name, argv + 1);

		if (used) {
			current = commands[i];
			return start(argc - used, argv + used);
		}
	}
	if (is_help(argv[1]))
		return show_overview("");
	if (!strcmp(argv[1], "--version") || !strcmp(argv[1], "-V")) {
		puts("ksem " KSEM_VERSION);
		return EXIT_SUCCESS;
	}
	if (argv[1][0] == '-')
		return start(argc, argv);

	if (strcmp(argv[1], "gate")) {
		say("unknown subcommand " QUOTED "; 'ksem --help' lists them", argv[1]);
		return EXIT_USAGE;
	}
	if (is_help(argv[2]))
		return show_overview("gate ");
	say("gate: add, remove or list must follow; see 'ksem gate --help'");
	return EXIT_USAGE;
}

int main(int argc, char **argv)
{
	int status = dispatch(argc, argv);

	if (fflush(stdout) || ferror(stdout)) {
		say("cannot write to standard output: %s", strerror(errno));
		return current->failure ? current->failure : EXIT_FAILURE;
	}
	return status;
}
