// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "parse-gate.h"

const char *const block_names[] = {
	[KSEM_GATE_BLOCK_AUTO] = "auto",
	[KSEM_GATE_BLOCK_ALWAYS] = "always",
	[KSEM_GATE_BLOCK_NEVER] = "never",
};

static int gate_option(UNUSED int key, const char *value, void *result, struct problem *problem)
{
	struct gate_spec *spec = result;

	for (spec->block = 0; spec->block < ARRAY_SIZE(block_names); spec->block++)
		if (!strcmp(value, block_names[spec->block]))
			return 0;
	return refuse(problem, "--block must be auto, always or never, not " QUOTED, value);
}

int parse_gate_add(struct args *args, struct gate_spec *spec)
{
	static const struct option longs[] = {
		{ "block", required_argument, NULL, LONG_ONLY },
		{ }
	};
	static const struct syntax syntax = {
		.longs = longs,
		.option = gate_option,
		.operands = { "GATE", "NAME", "DEVICE" },
	};

	spec->block = KSEM_GATE_BLOCK_AUTO;
	if (parse_args(args, &syntax, spec))
		return -1;
	spec->name = args->words[0];
	spec->semaphore = args->words[1];
	spec->device = args->words[2];
	if (!*spec->device)
		return refuse(&args->problem, "DEVICE is empty; give the path of a device node");
	if (parse_name(spec->name, &args->problem))
		return -1;
	return parse_name(spec->semaphore, &args->problem);
}
