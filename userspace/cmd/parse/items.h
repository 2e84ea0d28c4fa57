/* SPDX-License-Identifier: GPL-2.0-only */
/* Comma-joined lists, such as those of labels. */
#ifndef CMD_PARSE_ITEMS_H
#define CMD_PARSE_ITEMS_H

#include <stdbool.h>

#include <ksem.h>

/* Whether the comma-joined @list, which may be NULL, has the first item of the list @item. */
bool has_item(const char *list, const char *item);
/* What follows the first item of @list. */
const char *next_item(const char *list);
/* The first item of @list. */
void copy_item(char label[KSEM_LABEL_SIZE], const char *list);

#endif
