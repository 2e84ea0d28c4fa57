/* SPDX-License-Identifier: GPL-2.0-only */
/* ksem.conf: lines, and words quoted as for a shell. */
#ifndef CMD_PARSE_CONF_H
#define CMD_PARSE_CONF_H

#include "parse/drain.h"
#include "parse/gate.h"
#include "parse/spec.h"

#define DEFAULT_FILE	"/etc/ksem.conf"

/* In the order in which they are applied. */
enum entry_kind { ENTRY_CREATE, ENTRY_DRAIN, ENTRY_GATE };

struct conf_entry {
	unsigned int line;
	enum entry_kind kind;
	struct problem warning;		/* its text is "" if there is none */
	char *owned;			/* text that it points to outside the file, to free() */
	union {
		struct sem_spec sem;
		struct drain_spec drain;
		struct gate_spec gate;
	};
};

struct conf_reader {
	char *next, *end;
	unsigned int line;
};

/* Text for conf_start(), to free(); or NULL after a report. The @file "-" is standard input. */
char *conf_read(const char *file, size_t *size);
/* @text has a spare byte after its @size. It is cut up, and entries point into it. */
void conf_start(struct conf_reader *reader, char *text, size_t size);
/* Returns 1 for an entry, 0 at the end, or -1 for a bad line, which it passes. */
int conf_next(struct conf_reader *reader, struct conf_entry *entry, struct problem *problem);

#endif
