/* SPDX-License-Identifier: GPL-2.0-only */
/* Output of text that others wrote: notes, labels, command names and arguments. */
#ifndef CMD_OUTPUT_TEXT_H
#define CMD_OUTPUT_TEXT_H

#include <stdbool.h>
#include <stdio.h>

/* Whether put_printable() would write @text as it is in every locale. */
bool is_plain(const char *text);
/* Writes as \xNN what the locale cannot print, format characters, and the \ of a literal \x. */
void put_printable(const char *text, FILE *out);
/*
 * Names the first character that cannot be seen or only looks like a plain one, as in "a
 * no-break space (U+00A0)"; or NULL. The name lasts until the next call.
 */
const char *odd_character(const char *text);

/* The rest write valid UTF-8, the same in every locale. */

/* JSON text, leaving no raw control code or format character in its strings. */
void put_json(const char *json, FILE *out);
/* Any bytes as the value of a Prometheus label, without its quotes. */
void put_metric_label(const char *text, FILE *out);

#endif
