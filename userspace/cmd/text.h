/* SPDX-License-Identifier: GPL-2.0-only */
/* Output of text that others wrote: notes, labels, command names and arguments. */
#ifndef CMD_TEXT_H
#define CMD_TEXT_H

#include <stdio.h>

/* Writes what the locale cannot print as \xNN. */
void put_printable(const char *text, FILE *out);
/* Makes JSON text valid UTF-8 with no raw control code in its strings. */
void put_json(const char *json, FILE *out);

#endif
