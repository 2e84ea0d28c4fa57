/* SPDX-License-Identifier: GPL-2.0-only */
/* Tables, raw columns and JSON, with the options that choose among them. */
#ifndef CMD_TABLE_H
#define CMD_TABLE_H

#include "parse-args.h"

#define COLUMNS_MAX	32

enum column_kind { COLUMN_TEXT, COLUMN_NUMBER, COLUMN_BOOLEAN };

struct column {
	const char *name;
	enum column_kind kind;
	bool usual;		/* shown without -o; JSON has every column */
	const char *help;
};

struct table_type {
	const char *name;	/* of the JSON array */
	const struct column *columns;
	size_t nr_columns;
	bool takes_names;
};

struct table {
	const struct table_type *type;
	bool json, raw, no_headings;
	const char *output;
	size_t nr_shown;
	size_t place[COLUMNS_MAX];	/* of each column, from 1; 0 if not shown */
	struct libscols_table *scols;
	struct libscols_line *row;
};

void table_help(const struct table_type *type);
int table_parse(struct table *table, const struct table_type *type, struct args *args);

void table_start(struct table *table);
void table_add_row(struct table *table);
/* Cells of the last row. One that is empty or never set is null in JSON. */
void table_text(struct table *table, size_t column, const char *text);
void table_number(struct table *table, size_t column, uint64_t number);
void table_seconds(struct table *table, size_t column, uint64_t ns, int places);
void table_boolean(struct table *table, size_t column, bool value);
/* Prints the table and frees it. */
void table_finish(struct table *table);

#endif
