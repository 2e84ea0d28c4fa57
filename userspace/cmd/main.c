// SPDX-License-Identifier: GPL-2.0-only
/* Finding the subcommand that is meant. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "command.h"
#include "output/say.h"
#include "output/text.h"

#define GATE_PREFIX	"gate "

/* In the order of the help. */
static const struct command *const commands[] = {
	&run_command,
	&create_command,
	&set_command,
	&remove_command,
	&drain_command,
	&resume_command,
	&acquire_command,
	&reserve_command,
	&release_command,
	&extend_command,
	&kill_command,
	&revoke_command,
	&priority_command,
	&wait_command,
	&list_command,
	&who_command,
	&slots_command,
	&history_command,
	&usage_command,
	&watch_command,
	&metrics_command,
	&gate_add_command,
	&gate_remove_command,
	&gate_list_command,
	&gate_plug_command,
	&apply_command,
	NULL
};

static bool has_prefix(const struct command *command, const char *prefix)
{
	return !strncmp(command->name, prefix, strlen(prefix));
}

static int show_overview(const char *prefix)
{
	puts("Usage: ksem SUBCOMMAND [ARG..]\n");
	puts("Limit how many processes use something at once. Permits return when their\n"
	     "holder exits, however it does.\n");
	for (size_t i = 0; commands[i]; i++)
		if (has_prefix(commands[i], prefix))
			printf("  %-13s %s\n", commands[i]->name, commands[i]->summary);
	puts("\nBare 'ksem' is 'ksem list'. See 'ksem help SUBCOMMAND', 'ksem --version'\n"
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

/* Of the subcommands that start with @prefix, the one whose next word is most like @typed. */
static const char *guess(const char *prefix, const char *typed)
{
	const char *best = NULL;
	int least = TOO_FAR;

	for (size_t i = 0; commands[i]; i++) {
		const char *name = commands[i]->name;
		int far = has_prefix(commands[i], prefix) ? distance(typed, name + strlen(prefix)) :
							    TOO_FAR;

		if (far < least) {
			least = far;
			best = name + strlen(prefix);
		}
	}
	return best;
}

static int refuse_word(const char *prefix, const char *typed)
{
	const char *meant = guess(prefix, typed);

	if (odd_character(typed))
		say("unknown subcommand '%s%.80s'; it has %s", prefix, typed, odd_character(typed));
	else if (meant)
		say("unknown subcommand '%s%.80s'; did you mean '%s%.*s'?", prefix, typed, prefix,
		    (int)strcspn(meant, " "), meant);
	else
		say("unknown subcommand '%s%.80s'; 'ksem %s--help' lists them", prefix, typed,
		    prefix);
	return EXIT_USAGE;
}

static int dispatch(int argc, char **argv)
{
	bool help;
	char **words;

	if (argc < 2)
		return start_command(&list_command, argc, argv);
	help = is_help(argv[1]);
	words = argv + 1 + help;
	for (size_t i = 0; words[0] && commands[i]; i++) {
		int used = match(commands[i]->name, words);

		if (used && help)
			return start_command(commands[i], 2, (char *[]){ argv[0], "--help", NULL });
		if (used)
			return start_command(commands[i], argc - used, argv + used);
	}
	if (help && (!words[0] || strcmp(words[0], "gate")))
		return show_overview("");
	if (!strcmp(words[0], "--version") || !strcmp(words[0], "-V")) {
		puts("ksem " KSEM_VERSION);
		return EXIT_SUCCESS;
	}
	if (words[0][0] == '-')
		return start_command(&list_command, argc, argv);

	if (strcmp(words[0], "gate"))
		return refuse_word("", words[0]);
	if (help || is_help(words[1]))
		return show_overview(GATE_PREFIX);
	if (words[1])
		return refuse_word(GATE_PREFIX, words[1]);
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
