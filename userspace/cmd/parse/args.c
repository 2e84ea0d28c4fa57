// SPDX-License-Identifier: GPL-2.0-only
#include <assert.h>
#include <ctype.h>
#include <getopt.h>
#include <stdio.h>
#include <string.h>

#include "output/text.h"
#include "parse/args.h"

#define ROWS_MAX	40
#define FIRST_KEY	256	/* getopt_long() returns a letter, or this plus the row */
#define OPERAND		1

/* A syntax's tables as one, and the same as getopt_long() wants it. */
struct rows {
	struct opt rows[ROWS_MAX];
	struct option longs[ROWS_MAX + 1];
	char shorts[2 * ROWS_MAX + 4];
	int count;
};

int take_flag(const struct given *given)
{
	*(bool *)given->field = true;
	return 0;
}

int take_text(const struct given *given)
{
	*(const char **)given->field = given->text;
	return 0;
}

int take_note(const struct given *given)
{
	if (strlen(given->text) >= KSEM_NOTE_SIZE)
		return refuse(given->problem, "--note has %zu bytes; the most is %d",
			      strlen(given->text), KSEM_NOTE_SIZE - 1);
	return take_text(given);
}

int take_duration(const struct given *given)
{
	return parse_duration(given->what, given->text, given->field, given->problem);
}

int take_signal(const struct given *given)
{
	return parse_signal(given->text, given->field, given->problem);
}

int take_count(const struct given *given)
{
	return parse_count(given->what, given->text, given->option->min, given->option->max,
			   given->field, given->problem);
}

int take_integer(const struct given *given)
{
	return parse_integer(given->what, given->text, given->option->min, given->option->max,
			     given->field, given->problem);
}

int take_private(const struct given *given)
{
	given->args->private = true;
	return 0;
}

int take_shared(const struct given *given)
{
	given->args->shared = true;
	return 0;
}

static void add_rows(struct rows *all, const struct opt *row, size_t row_size, size_t offset)
{
	for (; row && (row->name || row->table); row = (const void *)((const char *)row + row_size)) {
		char *shorts = strchr(all->shorts, '\0');

		if (row->table) {
			add_rows(all, row->table, row->row_size ?: sizeof(*row), offset + row->offset);
			continue;
		}
		assert(all->count < ROWS_MAX);
		all->rows[all->count] = *row;
		all->rows[all->count].offset += offset;
		all->longs[all->count] = (struct option){
			.name = row->name,
			.has_arg = row->value ? required_argument : no_argument,
			.val = FIRST_KEY + all->count,
		};
		all->count++;
		if (row->letter) {
			shorts[0] = row->letter;
			shorts[1] = row->value ? ':' : '\0';
		}
	}
}

static void collect_rows(struct rows *all, const struct syntax *syntax)
{
	static const struct opt help[] = { { .name = "help", .letter = 'h' }, { } };

	/* Operands are returned in their turn, and getopt_long() prints nothing. */
	*all = (struct rows){ .shorts = "-:" };
	add_rows(all, help, sizeof(*help), 0);
	add_rows(all, syntax->options, sizeof(*help), 0);
}

void show_options(const struct syntax *syntax)
{
	char forms[ROWS_MAX][64];
	struct rows all;
	int width = 0;

	collect_rows(&all, syntax);
	for (int i = 0; i < all.count; i++) {
		struct opt *row = &all.rows[i];
		int length = snprintf(forms[i], sizeof(forms[i]), "--%s %s", row->name,
				      row->value ?: "");

		if (row->bit & syntax->unlisted)
			row->help = NULL;
		if (row->help && length > width)
			width = length;
	}
	if (width)
		putchar('\n');
	for (int i = 0; i < all.count; i++) {
		const struct opt *row = &all.rows[i];
		const char letter[] = { '-', row->letter, ',', '\0' };

		if (!row->help)
			continue;
		printf("  %3s %-*s %s", row->letter ? letter : "", width, forms[i], row->help);
		if (syntax->defaults && row->otherwise)
			printf(" (%s)", row->otherwise);
		putchar('\n');
	}
}

static const struct opt *row_of(const struct rows *all, int key)
{
	for (int i = 0; key && i < all->count; i++)
		if (key == FIRST_KEY + i || key == all->rows[i].letter)
			return &all->rows[i];
	return NULL;
}

/* The help of the nearest shows whether it is what was meant: Slurm's --time is not --timeout. */
static int refuse_name(const struct rows *all, const char *word, struct problem *problem)
{
	const struct opt *best = NULL;
	int least = TOO_FAR;
	char typed[81];

	snprintf(typed, sizeof(typed), "%.*s", (int)strcspn(word + 2, "="), word + 2);
	for (const struct opt *row = all->rows; row < all->rows + all->count; row++) {
		int far = distance(typed, row->name);

		if (far < least) {
			least = far;
			best = row;
		}
	}
	if (!best)
		return refuse(problem, "unknown option '--%s'", typed);
	if (!best->help)
		return refuse(problem, "unknown option '--%s'; did you mean --%s?", typed, best->name);
	return refuse(problem, "unknown option '--%s'; did you mean --%s (%s)?", typed, best->name,
		      best->help);
}

/* Fills @only with the first option that the stored @word fits, as a table. */
static void find_stored(const struct rows *all, const char *word, struct option only[2],
			struct problem *warning)
{
	int length = strcspn(word + 2, "=");

	for (const struct option *each = all->longs; length && each->name; each++) {
		if (strncmp(each->name, word + 2, length))
			continue;
		if (!only->name || !each->name[length])
			*only = *each;
		else if (!*warning->text)
			refuse(warning, "--%.*s is read as --%s, not --%s; write its whole name",
			       length, word + 2, only->name, each->name);
		if (!each->name[length])
			break;
	}
}

/* @key is what getopt_long() made of @word. */
static int take_option(struct args *args, const struct rows *all, int key, const char *word,
		       void *result)
{
	const struct opt *row = row_of(all, key == '?' || key == ':' ? optopt : key);
	struct problem *problem = &args->problem;
	char what[32];

	if (word[1] != '-' && !row)
		return refuse(problem, "unknown option '-%c'", optopt);
	if (word[1] == '-' &&
	    (!row || (!args->stored && strcspn(word + 2, "=") != strlen(row->name))))
		return refuse_name(all, word, problem);
	if (key == ':' || key == '?')
		return refuse(problem, "option " QUOTED " %s value", word,
			      key == ':' ? "needs a" : "takes no");
	if (!row->take) {
		args->help = true;
		return 0;
	}
	snprintf(what, sizeof(what), "--%s", row->name);
	args->given |= row->bit;
	return row->take(&(struct given){ row, what, row->value ? optarg : NULL,
					  (char *)result + row->offset, args, problem });
}

static int check_operands(struct args *args, const struct syntax *syntax, int required)
{
	if (args->private && args->shared)
		return refuse(&args->problem, "give --private or --shared, not both");
	if (args->count < required)
		return refuse(&args->problem, "%s is missing", syntax->operands[args->count]);
	if (args->count - required > syntax->optional)
		return refuse(&args->problem, "unexpected argument " QUOTED,
			      args->words[required + syntax->optional]);
	return 0;
}

int parse_args(struct args *args, const struct syntax *syntax, void *result)
{
	int total = args->count, required = 0, next = 1, status = 0;
	bool first_is_operand = true;
	char **words = args->words;
	struct rows all;

	collect_rows(&all, syntax);
	while (syntax->operands[required])
		required++;

	/* Operands move to the front, over words already read. */
	args->count = 0;
	optind = 0;
	while (next < total && (!syntax->command || args->count < required)) {
		char *word = words[next];
		struct option stored[2] = { };
		int key;

		if (args->stored && !strncmp(word, "--", 2))
			find_stored(&all, word, stored, &args->warning);
		/* Without its sign, getopt_long() takes a negative number for an operand. */
		if (syntax->negatives && word[0] == '-' && isdigit((unsigned char)word[1]))
			words[next]++;
		key = getopt_long(total, words, all.shorts, args->stored ? stored : all.longs, NULL);
		next = optind;
		if (key == -1)
			break;
		/* What follows an unknown option may be its value. */
		if (key == '?' && !args->count)
			first_is_operand = false;

		/* It reads on after an error, to learn the semaphore's name and to find --help. */
		if (key == OPERAND)
			words[args->count++] = word;
		else if (!status || key == 'h' || !strcmp(word, "--help"))
			status |= take_option(args, &all, key, word, result);
	}
	while (next < total)
		words[args->count++] = words[next++];
	words[args->count] = NULL;
	if (required && args->count && first_is_operand && could_be_names(words[0]))
		args->subject = words[0];
	return status || args->help ? -1 : check_operands(args, syntax, required);
}

void name_odd_character(struct args *args)
{
	struct problem before = args->problem;
	/* A no-break space after the name joins the next word to it, and what is left is refused. */
	const char *odd = odd_character(before.text) ?:
			  odd_character(args->count ? args->words[0] : "");

	if (odd && !strstr(before.text, odd))
		refuse(&args->problem, "%s; the line has %s", before.text, odd);
}
