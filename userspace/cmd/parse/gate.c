// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "parse/gate.h"

enum { KEY_BLOCK = LONG_ONLY, KEY_IN_PLACE, KEY_SHARE, KEY_SLOT };

const char *const block_names[] = {
	[KSEM_GATE_BLOCK_AUTO] = "auto",
	[KSEM_GATE_BLOCK_ALWAYS] = "always",
	[KSEM_GATE_BLOCK_NEVER] = "never",
};

const char *share_name(unsigned int flags)
{
	return flags & KSEM_GATE_SHARE_SESSION ? "session" : "process";
}

static int parse_block(const char *text, unsigned int *block, struct problem *problem)
{
	for (*block = 0; *block < ARRAY_SIZE(block_names); ++*block)
		if (!strcmp(text, block_names[*block]))
			return 0;
	return refuse(problem, "--block must be auto, always or never, not " QUOTED, text);
}

static int parse_share(const char *text, unsigned int *flags, struct problem *problem)
{
	if (!strcmp(text, share_name(KSEM_GATE_SHARE_SESSION)))
		*flags |= KSEM_GATE_SHARE_SESSION;
	else if (!strcmp(text, share_name(0)))
		*flags &= ~KSEM_GATE_SHARE_SESSION;
	else
		return refuse(problem, "--share must be process or session, not " QUOTED, text);
	return 0;
}

static int parse_wait(const char *text, uint64_t *ns, struct problem *problem)
{
	if (parse_duration("--timeout", text, ns, problem))
		return -1;
	if (!*ns)
		return refuse(problem, "--timeout must be above 0; with --block never no open waits");
	if (*ns > KSEM_DURATION_MAX_NS)
		return refuse(problem, "--timeout must be at most 366d, not " QUOTED, text);
	return 0;
}

static int gate_option(int key, const char *value, void *result, struct problem *problem)
{
	struct ksem_gate_options *options = result;

	switch (key) {
	case KEY_BLOCK:
		return parse_block(value, &options->block, problem);
	case KEY_IN_PLACE:
		options->flags |= KSEM_GATE_IN_PLACE;
		return 0;
	case KEY_SHARE:
		return parse_share(value, &options->flags, problem);
	case KEY_SLOT:
		options->slot = value;
		if (strchr(value, ','))
			return refuse(problem, "--slot takes the device's one label, not " QUOTED,
				      value);
		return parse_choice("--slot", value, 1, problem);
	default:
		return parse_wait(value, &options->wait_ns, problem);
	}
}

int parse_gate_add(struct args *args, struct gate_spec *spec)
{
	static const struct option longs[] = {
		{ "block", required_argument, NULL, KEY_BLOCK },
		NEXT_RELEASE,
		{ "in-place", no_argument, NULL, KEY_IN_PLACE },
		{ "share", required_argument, NULL, KEY_SHARE },
		{ "slot", required_argument, NULL, KEY_SLOT },
		{ "timeout", required_argument, NULL, 'w' },
		{ }
	};
	static const struct syntax syntax = {
		.shorts = SHORTS("w:"),
		.longs = longs,
		.option = gate_option,
		.operands = { "GATE", "NAME", "DEVICE" },
	};

	*spec = (struct gate_spec){ };
	if (parse_args(args, &syntax, &spec->options))
		return -1;
	spec->name = args->words[0];
	spec->semaphore = args->words[1];
	spec->device = args->words[2];
	if (!*spec->device)
		return refuse(&args->problem, "DEVICE is empty; give the path of a device node");
	if (spec->options.wait_ns && spec->options.block == KSEM_GATE_BLOCK_NEVER)
		return refuse(&args->problem, "with --block never no open waits; drop it or --timeout");
	if (parse_name(spec->name, &args->problem))
		return -1;
	return parse_name(spec->semaphore, &args->problem);
}
