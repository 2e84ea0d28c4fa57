// SPDX-License-Identifier: GPL-2.0-only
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
#include "parse/size.h"

const struct opt table_options[] = {
	{ "json", 'J', NULL, "JSON, with every column", FLAG(struct table, json) },
	{ "raw", 'r', NULL, "one space between columns", FLAG(struct table, raw) },
	{ "noheadings", 'n', NULL, "no headings", FLAG(struct table, no_headings) },
	{ "output", 'o', "COLUMNS", "these columns, comma-joined; +COLUMNS adds to the usual",
	  TEXT(struct table, output) },
	{ }
};

const struct opt named_table_options[] = {
	OPTIONS_IN(table_options, 0),
	PRIVATE_ROW("each NAME is the caller's own; with none, all of those"),
	{ }
};

const struct syntax *table_syntax(const struct table_type *type)
{
	static const struct syntax bare = { .options = table_options };
	static const struct syntax named = { .options = named_table_options, .optional = INT_MAX };

	return type->takes_names ? &named : &bare;
}

void table_help(const struct table_type *type)
{
	puts("\nColumns:");
	for (size_t i = 0; i < type->nr_columns; i++)
		printf("  %-12s %s\n", type->columns[i].name, type->columns[i].help);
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

int table_check(struct table *table, const struct table_type *type, struct args *args)
{
	table->type = type;
	if (table->json && table->raw)
		return refuse(&args->problem, "give --json or --raw, not both");
	for (int i = 0; i < args->count; i++)
		if (parse_name(args->words[i], &args->problem))
			return -1;
	return choose_columns(table, &args->problem);
}

int table_parse(struct table *table, const struct table_type *type, struct args *args)
{
	*table = (struct table){ };
	return parse_args(args, table_syntax(type), table) ?: table_check(table, type, args);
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

	added = must(scols_table_new_column(table->scols, column->name, 0, flags));
	scols_column_set_json_type(added, json_types[column->kind]);
}

void table_start(struct table *table)
{
	table->scols = must(scols_new_table());
	check(scols_table_set_name(table->scols, table->type->name));
	scols_table_enable_raw(table->scols, table->raw);
	scols_table_enable_json(table->scols, table->json);
	scols_table_enable_noheadings(table->scols, table->no_headings);
	/* Its own escaping of aligned cells lets format characters through. */
	scols_table_enable_noencoding(table->scols, !table->raw && !table->json);
	/* The same layout on a terminal as in a pipe, however long a note is. */
	scols_table_set_termforce(table->scols, SCOLS_TERMFORCE_NEVER);
	for (size_t place = 1; place <= table->nr_shown; place++)
		for (size_t i = 0; i < table->type->nr_columns; i++)
			if (table->place[i] == place)
				add_column(table, &table->type->columns[i]);
}

void table_add_row(struct table *table)
{
	table->row = must(scols_table_new_line(table->scols, NULL));
}

void table_start_line(struct table *table, const struct table_type *type)
{
	*table = (struct table){ .type = type, .json = true, .one_line = true };
	show_usual(table);
	table_start(table);
	table_add_row(table);
}

bool table_shows(const struct table *table, size_t column)
{
	return table->place[column];
}

static void set_cell(struct table *table, size_t column, const char *text, bool used)
{
	if (!table_shows(table, column))
		return;
	check(scols_line_set_data(table->row, table->place[column] - 1, text));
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

void table_sizes(struct table *table, size_t column, const uint64_t *sizes, size_t count)
{
	char *list = must(calloc(count + 1, SIZE_TEXT_SIZE)), *end = list;

	for (size_t i = 0; i < count; i++) {
		if (i)
			*end++ = ',';
		if (table->json || table->raw)
			sprintf(end, "%" PRIu64, sizes[i]);
		else
			size_in_short(sizes[i], end);
		end += strlen(end);
	}
	set_cell(table, column, list, count);
	free(list);
}

void table_size(struct table *table, size_t column, uint64_t size)
{
	table_sizes(table, column, &size, 1);
}

void table_boolean(struct table *table, size_t column, bool value)
{
	/* libsmartcols makes false of "no", and true of "yes". */
	set_cell(table, column, value ? "yes" : "no", value);
}

/* The one row's object, without the white space that stands outside its strings. */
static char *cut_object(char *json)
{
	char *object = strchr(json, '[') + 1, *end = strrchr(json, ']'), *out = object;
	bool in_string = false;

	for (const char *in = object; in < end; in++) {
		in_string ^= *in == '"';
		if (*in == '\\')
			*out++ = *in++;
		if (in_string || !strchr("\n ", *in))
			*out++ = *in;
	}
	strcpy(out, "\n");
	return object;
}

static void print_json(const struct table *table)
{
	char *json;
	size_t size;
	FILE *out;

	/* Some releases of libsmartcols 2.36 print nothing for a table with no rows. */
	if (!table->row) {
		printf("{\n   \"%s\": [\n\n   ]\n}\n", table->type->name);
		return;
	}
	out = must(open_memstream(&json, &size));
	scols_table_set_stream(table->scols, out);
	check(scols_print_table(table->scols));
	check(fclose(out));
	must(json);
	put_json(table->one_line ? cut_object(json) : json, stdout);
	free(json);
}

void table_finish(struct table *table)
{
	for (size_t i = 0; i < table->type->nr_columns; i++)
		if (table->unused[i])
			scols_column_set_flags(scols_table_get_column(table->scols, table->place[i] - 1),
					       SCOLS_FL_HIDDEN);
	/* JSON is the same in every locale, down to the lower case of its keys. */
	setlocale(LC_CTYPE, table->json ? "C" : "");
	if (table->json)
		print_json(table);
	else
		check(scols_print_table(table->scols));
	scols_unref_table(table->scols);
}
