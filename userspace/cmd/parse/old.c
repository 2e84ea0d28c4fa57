// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "parse/args.h"

/* What a word that starts with "--" could mean. */
struct match {
	const struct option *option;	/* or NULL */
	const struct option *rival;	/* another that fits as well, or NULL */
	int release;			/* of both; -1 if the name is spelled out */
};

static void match_table(struct match *match, const char *name, const struct option *table)
{
	size_t length = strcspn(name, "=");
	int marks = 0;

	for (const struct option *option = table; length && option && option->name; option++) {
		int release;

		marks += !*option->name;
		if (strncmp(option->name, name, length))
			continue;
		release = option->name[length] ? marks : -1;
		if (!match->option || release < match->release)
			*match = (struct match){ .option = option, .release = release };
		else if (release == match->release)
			match->rival = option;
	}
}

static struct match match_word(const char *word, const struct syntax *syntax)
{
	static const struct option help[] = { { "help", no_argument, NULL, 'h' }, { } };
	struct match match = { };

	if (word && word[0] == '-' && word[1] == '-') {
		match_table(&match, word + 2, help);
		match_table(&match, word + 2, syntax->longs);
		match_table(&match, word + 2, syntax->shared);
	}
	return match;
}

static int refuse_option(int key, const char *word, const struct match *match,
			 struct problem *problem)
{
	if (key == ':')
		return refuse(problem, "option " QUOTED " needs a value", word);
	if (word[1] != '-')
		return refuse(problem, "unknown option '-%c'", optopt);
	if (match->rival)
		return refuse(problem, "option " QUOTED " could be --%s or --%s", word,
			      match->option->name, match->rival->name);
	if (match->option)
		return refuse(problem, "option " QUOTED " takes no value", word);
	return refuse(problem, "unknown option " QUOTED, word);
}

int parse_old(struct args *args, const struct syntax *syntax, void *result)
{
	const char *shorts = syntax->shorts ? syntax->shorts : SHORTS("");
	int total = args->count, required = 0, count = 0, next = 1, status = 0;
	bool first_is_operand = true;
	char **words = args->words;

	while (syntax->operands[required])
		required++;

	/* Operands move to the front, over words already read. */
	optind = 0;
	while (!syntax->command || count < required) {
		const char *word = words[next];
		struct match match = match_word(word, syntax);
		struct option longs[2] = { };
		int key;

		if (match.option && !match.rival)
			longs[0] = *match.option;
		key = getopt_long(total, words, shorts, longs, NULL);
		next = optind;
		if (key == -1)
			break;
		/* What follows an unknown option may be its value. */
		if (key == '?' && !count)
			first_is_operand = false;

		if (key == 1)
			words[count++] = optarg;
		else if (key == 'h')
			args->help = true;
		else if (key == KEY_PRIVATE)
			args->private = true;
		else if (status)	/* Read on after an error, to learn the semaphore's name. */
			continue;
		else if (key == '?' || key == ':')
			status = refuse_option(key, word, &match, &args->problem);
		else
			status = syntax->option(key, optarg, result, &args->problem);
	}
	while (next < total)
		words[count++] = words[next++];
	words[count] = NULL;
	args->count = count;
	if (required && count && first_is_operand && could_be_names(words[0]))
		args->subject = words[0];

	if (status || args->help)
		return -1;
	if (count < required)
		return refuse(&args->problem, "%s is missing", syntax->operands[count]);
	if (count - required > syntax->optional)
		return refuse(&args->problem, "unexpected argument " QUOTED,
			      words[required + syntax->optional]);
	return 0;
}
