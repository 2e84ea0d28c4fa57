/* SPDX-License-Identifier: GPL-2.0-only */
/* The arguments of "gate add". */
#ifndef CMD_PARSE_GATE_H
#define CMD_PARSE_GATE_H

#include "parse/args.h"

struct gate_spec {
	const char *name, *semaphore, *device;
	struct ksem_gate_options options;
};

extern const char *const block_names[3];

const char *share_name(unsigned int flags);
int parse_gate_add(struct args *args, struct gate_spec *spec);

#endif
