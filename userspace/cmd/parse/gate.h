/* SPDX-License-Identifier: GPL-2.0-only */
/* The arguments of "gate add". */
#ifndef CMD_PARSE_GATE_H
#define CMD_PARSE_GATE_H

#include "parse/args.h"

/* What was not given is chosen from the device's class; see gate/class.h. */
#define BY_CLASS	-1

enum { SHARE_PROCESS, SHARE_SESSION };
enum { OTHER_SLOTS_TAKE, OTHER_SLOTS_DENY };

struct gate_spec {
	const char *name, *semaphore, *device;
	int block, share, other_slots;	/* each an index into its names, or BY_CLASS */
	uint64_t wait_ns;
	const char *slot;		/* or NULL */
	const char *pass;		/* or NULL */
};

extern const char *const block_names[3], *const share_names[2], *const other_slots_names[2];
extern const struct syntax gate_add_syntax;

int parse_gate_add(struct args *args, struct gate_spec *spec);

#endif
