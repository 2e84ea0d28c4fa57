/* SPDX-License-Identifier: GPL-2.0-only */
/* The arguments of "drain" and "resume". */
#ifndef CMD_PARSE_DRAIN_H
#define CMD_PARSE_DRAIN_H

#include "parse/args.h"

struct drain_spec {
	const char *name;
	char *patterns;			/* comma-joined, to free(); NULL for the whole semaphore */
	const char *note;		/* or NULL */
	bool wait;
	uint64_t timeout_ns;
};

extern const struct syntax drain_syntax, resume_syntax;

int parse_drain(struct args *args, const struct syntax *syntax, struct drain_spec *spec);

#endif
