/* SPDX-License-Identifier: GPL-2.0-only */
/* Lists of labels that are legal, but unlikely to be what was meant. */
#ifndef CMD_PARSE_LABELS_H
#define CMD_PARSE_LABELS_H

#include "parse/value.h"

/* For @count labels that parse_labels() accepted. The problem is the text of a warning. */
int doubt_labels(const char *labels, unsigned int count, struct problem *problem);

#endif
