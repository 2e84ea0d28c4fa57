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
	const char *user;		/* from USER_OPTION, or NULL */
	size_t nr_shown;
	size_t place[COLUMNS_MAX];	/* of each column, from 1; 0 if not shown */
	bool unused[COLUMNS_MAX];	/* has a place, but is hidden so far */
	struct libscols_table *scols;
	struct libscols_line *row;
};

void table_help(const struct table_type *type);
int table_parse(struct table *table, const struct table_type *type, struct args *args);
/* The same with @more options, from among PRIVATE_OPTION and USER_OPTION. */
int table_parse_with(struct table *table, const struct table_type *type, struct args *args,
		     const struct option *more);

#define USER_OPTION	{ "user", required_argument, NULL, LONG_ONLY }

void table_start(struct table *table);
void table_add_row(struct table *table);
/* Whether a cell is worth working out. */
bool table_shows(const struct table *table, size_t column);
/* Cells of the last row. One that is empty or never set is null in JSON. */
void table_text(struct table *table, size_t column, const char *text);
void table_number(struct table *table, size_t column, uint64_t number);
void table_integer(struct table *table, size_t column, int integer);
void table_seconds(struct table *table, size_t column, uint64_t ns, int places);
void table_boolean(struct table *table, size_t column, bool value);
/* Prints the table and frees it. */
void table_finish(struct table *table);

#endif
