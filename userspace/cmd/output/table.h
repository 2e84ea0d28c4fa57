/* SPDX-License-Identifier: GPL-2.0-only */
/* Tables, raw columns and JSON, with the options that choose among them. */
#ifndef CMD_OUTPUT_TABLE_H
#define CMD_OUTPUT_TABLE_H

#include "parse/args.h"

#define COLUMNS_MAX	48

enum column_kind { COLUMN_TEXT, COLUMN_NUMBER, COLUMN_BOOLEAN };

/* When a column is shown without -o. JSON has every column. */
enum column_use {
	ON_REQUEST,
	USUAL,
	IF_USED,	/* aligned, once a row has more in it than nothing, 0 or no */
};

struct column {
	const char *name;
	enum column_kind kind;
	enum column_use use;
	const char *help;
};

struct table_type {
	const char *name;	/* of the JSON array */
	const struct column *columns;
	size_t nr_columns;
	bool takes_names;	/* and --private */
};

struct table {
	const struct table_type *type;
	bool json, raw, no_headings;
	const char *output;
	bool one_line;			/* from table_start_line() */
	size_t nr_shown;
	size_t place[COLUMNS_MAX];	/* of each column, from 1; 0 if not shown */
	bool unused[COLUMNS_MAX];	/* has a place, but is hidden so far */
	struct libscols_table *scols;
	struct libscols_line *row;
};

/* Their result is a struct table. The second has --private too. */
extern const struct opt table_options[], named_table_options[];

const struct syntax *table_syntax(const struct table_type *type);
void table_help(const struct table_type *type);
/* After parse_args(): checks the options and the names, and chooses the columns. */
int table_check(struct table *table, const struct table_type *type, struct args *args);
/* Both steps, for a subcommand with no options of its own. */
int table_parse(struct table *table, const struct table_type *type, struct args *args);

void table_start(struct table *table);
void table_add_row(struct table *table);
/* Instead of all the above: one row, to be printed as a JSON object on one line. */
void table_start_line(struct table *table, const struct table_type *type);
/* Whether a cell is worth working out. */
bool table_shows(const struct table *table, size_t column);
/* Cells of the last row. One that is empty or never set is null in JSON. */
void table_text(struct table *table, size_t column, const char *text);
void table_number(struct table *table, size_t column, uint64_t number);
void table_integer(struct table *table, size_t column, int integer);
void table_seconds(struct table *table, size_t column, uint64_t ns, int places);
/* Short for people, and the whole number in raw output and JSON. Several are comma-joined. */
void table_sizes(struct table *table, size_t column, const uint64_t *sizes, size_t count);
void table_size(struct table *table, size_t column, uint64_t size);
void table_boolean(struct table *table, size_t column, bool value);
/* Prints the table and frees it. */
void table_finish(struct table *table);

#endif
