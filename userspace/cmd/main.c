// SPDX-License-Identifier: GPL-2.0-only
/* The table of subcommands. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "say.h"
#include "subcommands.h"

static const struct command *const commands[] = {
	&run_command, &create_command, &set_command, &remove_command, &acquire_command,
	&release_command, &list_command, &who_command, &metrics_command, &revoke_command,
	&gate_add_command, &gate_remove_command, &gate_list_command, &apply_command,
};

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

static int dispatch(int argc, char **argv)
{
	if (argc < 2)
		return start_command(&list_command, argc, argv);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		int used = match(commands[i]->name, argv + 1);

		if (used)
			return start_command(commands[i], argc - used, argv + used);
	}
	if (is_help(argv[1]))
		return show_overview("");
	if (!strcmp(argv[1], "--version") || !strcmp(argv[1], "-V")) {
		puts("ksem " KSEM_VERSION);
		return EXIT_SUCCESS;
	}
	if (argv[1][0] == '-')
		return start_command(&list_command, argc, argv);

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
		return failure_status;
	}
	return status;
}
