// SPDX-License-Identifier: GPL-2.0-only
#include "parse-args.h"

static int take_option(int key, const char *word, const struct syntax *syntax, void *result,
		       struct problem *problem)
{
	if (key == ':')
		return refuse(problem, "option " QUOTED " needs a value", word);
	if (key != '?')
		return syntax->option(key, optarg, result, problem);
	if (word[1] != '-')
		return refuse(problem, "unknown option '-%c'", optopt);
	if (optopt)
		return refuse(problem, "option " QUOTED " takes no value", word);
	return refuse(problem, "unknown option " QUOTED, word);
}

static void add_longs(struct option *longs, const struct option *more)
{
	for (size_t i = 0; i < LONGS_MAX && more && more->name; i++)
		if (!longs[i].name)
			longs[i] = *more++;
}

int parse_args(struct args *args, const struct syntax *syntax, void *result)
{
	struct option longs[LONGS_MAX + 1] = { { "help", no_argument, NULL, 'h' } };
	const char *shorts = syntax->shorts ? syntax->shorts : SHORTS("");
	int total = args->count, required = 0, count = 0, next = 1, status = 0;
	char **words = args->words;

	add_longs(longs, syntax->longs);
	add_longs(longs, syntax->shared);
	while (syntax->operands[required])
		required++;

	/* Operands move to the front, over words already read. */
	optind = 0;
	while (!syntax->command || count < required) {
		const char *word = words[next];
		int key = getopt_long(total, words, shorts, longs, NULL);

		next = optind;
		if (key == -1)
			break;
		if (key == 1)
			words[count++] = optarg;
		else if (key == 'h')
			args->help = true;
		else if (!status)	/* Read on after an error, to learn the semaphore's name. */
			status = take_option(key, word, syntax, result, &args->problem);
	}
	while (next < total)
		words[count++] = words[next++];
	words[count] = NULL;
	args->count = count;
	if (required && count && could_be_names(words[0]))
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
