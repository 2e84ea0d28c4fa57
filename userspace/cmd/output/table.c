// SPDX-License-Identifier: GPL-2.0-only
#include <dlfcn.h>
#include <inttypes.h>
#include <limits.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include <libsmartcols/libsmartcols.h>

#include "output/say.h"
#include "output/table.h"
#include "output/text.h"

#ifdef KSEM_STATIC
#define SCOLS(name) scols_##name
#else
/* libsmartcols is loaded when a table needs it. Linking it would add 15% to every "ksem run". */
static void *find_in_smartcols(const char *name)
{
	void *library = dlopen("libsmartcols.so.1", RTLD_LAZY);
	void *function = library ? dlsym(library, name) : NULL;

	if (!function)
		exit(say("cannot print a table: %s", dlerror()));
	return function;
}

#define SCOLS(name) ({						\
	static __typeof__(scols_##name) *function;		\
								\
	if (!function)						\
		function = find_in_smartcols("scols_" #name);	\
	function;						\
})
#endif

void table_help(const struct table_type *type)
{
	puts("\n  -J, --json            JSON, with every column\n"
	     "  -r, --raw             one space between columns\n"
	     "  -n, --noheadings      no headings\n"
	     "  -o, --output COLUMNS  these columns, comma-joined; +COLUMNS adds to the usual");
	if (type->takes_names)
		puts("      --private         each NAME is the caller's own; with none, all of those");
	puts("\nColumns:");
	for (size_t i = 0; i < type->nr_columns; i++)
		printf("  %-12s %s\n", type->columns[i].name, type->columns[i].help);
}

static int table_option(int key, const char *value, void *result, struct problem *problem)
{
	struct table *table = result;

	table->json |= key == 'J';
	table->raw |= key == 'r';
	table->no_headings |= key == 'n';
	if (key == 'o')
		table->output = value;
	if (key == LONG_ONLY)
		table->user = value;
	if (table->json && table->raw)
		return refuse(problem, "give --json or --raw, not both");
	return 0;
}

static void show(struct table *table, size_t column)
{
	if (!table->place[column])
		table->place[column] = ++table->nr_shown;
}

static void show_usual(struct table *table)
{
	for (size_t i = 0; i < table->type->nr_columns; i++) {
		enum column_use use = table->type->columns[i].use;

		/* Scripts read raw output by position, so its columns never vary. */
		table->unused[i] = use == IF_USED && !table->json && !table->raw;
		if (table->json || use == USUAL || table->unused[i])
			show(table, i);
	}
}

static int show_named(struct table *table, const char *name, size_t length, struct problem *problem)
{
	for (size_t i = 0; i < table->type->nr_columns; i++) {
		const char *known = table->type->columns[i].name;

		if (!strncasecmp(name, known, length) && !known[length]) {
			show(table, i);
			table->unused[i] = false;
			return 0;
		}
	}
	return refuse(problem, "unknown column '%.*s'", (int)length, name);
}

static int choose_columns(struct table *table, struct problem *problem)
{
	const char *names = table->output;

	if (!names || *names == '+') {
		show_usual(table);
		if (!names)
			return 0;
		names++;
	}
	do {
		size_t length = strcspn(names, ",");

		if (show_named(table, names, length, problem))
			return -1;
		names += length;
	} while (*names++);
	return 0;
}

int table_parse_with(struct table *table, const struct table_type *type, struct args *args,
		     const struct option *more)
{
	static const struct option longs[] = {
		{ "json", no_argument, NULL, 'J' },
		{ "raw", no_argument, NULL, 'r' },
		{ "noheadings", no_argument, NULL, 'n' },
		{ "output", required_argument, NULL, 'o' },
		{ }
	};
	const struct syntax syntax = {
		.shorts = SHORTS("Jrno:"),
		.longs = longs,
		.shared = more,
		.option = table_option,
		.optional = type->takes_names ? INT_MAX : 0,
	};

	*table = (struct table){ .type = type };
	if (parse_args(args, &syntax, table))
		return -1;
	for (int i = 0; i < args->count; i++)
		if (parse_name(args->words[i], &args->problem))
			return -1;
	return choose_columns(table, &args->problem);
}

int table_parse(struct table *table, const struct table_type *type, struct args *args)
{
	static const struct option for_names[] = { NEXT_RELEASE, PRIVATE_OPTION, { } };

	return table_parse_with(table, type, args, type->takes_names ? for_names : NULL);
}

/* Given good arguments, libsmartcols fails only for lack of memory. */
static void check(int result)
{
	if (result)
		must(NULL);
}

static void add_column(struct table *table, const struct column *column)
{
	static const int json_types[] = {
		[COLUMN_TEXT] = SCOLS_JSON_STRING,
		[COLUMN_NUMBER] = SCOLS_JSON_NUMBER,
		[COLUMN_BOOLEAN] = SCOLS_JSON_BOOLEAN,
	};
	int flags = column->kind == COLUMN_NUMBER ? SCOLS_FL_RIGHT : 0;
	struct libscols_column *added;

	added = must(SCOLS(table_new_column)(table->scols, column->name, 0, flags));
	SCOLS(column_set_json_type)(added, json_types[column->kind]);
}

void table_start(struct table *table)
{
	table->scols = must(SCOLS(new_table)());
	check(SCOLS(table_set_name)(table->scols, table->type->name));
	SCOLS(table_enable_raw)(table->scols, table->raw);
	SCOLS(table_enable_json)(table->scols, table->json);
	SCOLS(table_enable_noheadings)(table->scols, table->no_headings);
	/* Its own escaping of aligned cells lets format characters through. */
	SCOLS(table_enable_noencoding)(table->scols, !table->raw && !table->json);
	/* The same layout on a terminal as in a pipe, however long a note is. */
	SCOLS(table_set_termforce)(table->scols, SCOLS_TERMFORCE_NEVER);
	for (size_t place = 1; place <= table->nr_shown; place++)
		for (size_t i = 0; i < table->type->nr_columns; i++)
			if (table->place[i] == place)
				add_column(table, &table->type->columns[i]);
}

void table_add_row(struct table *table)
{
	table->row = must(SCOLS(table_new_line)(table->scols, NULL));
}

bool table_shows(const struct table *table, size_t column)
{
	return table->place[column];
}

static void set_cell(struct table *table, size_t column, const char *text, bool used)
{
	if (!table_shows(table, column))
		return;
	check(SCOLS(line_set_data)(table->row, table->place[column] - 1, text));
	if (used)
		table->unused[column] = false;
}

void table_text(struct table *table, size_t column, const char *text)
{
	char *escaped;
	size_t size;
	FILE *out;

	if (table->json || table->raw || !table_shows(table, column) || is_plain(text)) {
		set_cell(table, column, text, *text);
		return;
	}
	out = must(open_memstream(&escaped, &size));
	put_printable(text, out);
	check(fclose(out));
	set_cell(table, column, must(escaped), true);
	free(escaped);
}

void table_number(struct table *table, size_t column, uint64_t number)
{
	char text[24];

	if (!table_shows(table, column))
		return;
	snprintf(text, sizeof(text), "%" PRIu64, number);
	set_cell(table, column, text, number);
}

void table_integer(struct table *table, size_t column, int integer)
{
	char text[16];

	snprintf(text, sizeof(text), "%d", integer);
	set_cell(table, column, text, integer);
}

void table_seconds(struct table *table, size_t column, uint64_t ns, int places)
{
	char text[32];

	if (!table_shows(table, column))
		return;
	snprintf(text, sizeof(text), "%.*f", table->json ? 6 : places, (double)ns / NS_PER_SECOND);
	set_cell(table, column, text, true);
}

void table_boolean(struct table *table, size_t column, bool value)
{
	/* libsmartcols makes false of "no", and true of "yes". */
	set_cell(table, column, value ? "yes" : "no", value);
}

void table_finish(struct table *table)
{
	for (size_t i = 0; i < table->type->nr_columns; i++) {
		if (table->unused[i]) {
			size_t index = table->place[i] - 1;

			SCOLS(column_set_flags)(SCOLS(table_get_column)(table->scols, index),
					       SCOLS_FL_HIDDEN);
		}
	}
	/* JSON is the same in every locale, down to the lower case of its keys. */
	setlocale(LC_CTYPE, table->json ? "C" : "");
	if (table->json) {
		char *json;
		size_t size;
		FILE *out = must(open_memstream(&json, &size));

		SCOLS(table_set_stream)(table->scols, out);
		check(SCOLS(print_table)(table->scols));
		check(fclose(out));
		put_json(must(json), stdout);
		free(json);
	} else {
		check(SCOLS(print_table)(table->scols));
	}
	SCOLS(unref_table)(table->scols);
}
