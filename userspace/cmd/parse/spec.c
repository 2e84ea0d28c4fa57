// SPDX-License-Identifier: GPL-2.0-only
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "output/say.h"
#include "parse/labels.h"
#include "parse/spec.h"

#define PRIVATE_MODE	0600
/* Others may acquire, and cannot read who else does, or their notes. */
#define SHARED_MODE	0622

/* Where the word after the value of --slots is among the operands; their count if it is not. */
static int find_after_slots(const struct args *args, const struct sem_spec *spec)
{
	int i = 0;

	while (i < args->count && args->words[i] != spec->after_slots)
		i++;
	return i;
}

/* A shell has made --slots {0..3} into --slots 0 1 2 3. */
static void gather_slots(struct args *args, struct sem_spec *spec)
{
	int first = find_after_slots(args, spec), end = first;
	const char *last = spec->typed_slots;
	size_t size = strlen(last) + 1;
	char *out;

	for (; end < args->count && counts_on(last, args->words[end]); end++) {
		last = args->words[end];
		size += strlen(last) + 1;
	}
	if (end == first)
		return;
	spec->expanded = must(malloc(size));
	out = stpcpy(spec->expanded, spec->typed_slots);
	for (int i = first; i < end; i++)
		out = stpcpy(stpcpy(out, ","), args->words[i]);
	memmove(args->words + first, args->words + end, (args->count - end + 1) * sizeof(char *));
	args->count -= end - first;
	args->subject = args->count && could_be_names(args->words[0]) ? args->words[0] : NULL;
}

static int check_operands(struct args *args, const struct sem_spec *spec)
{
	int after = find_after_slots(args, spec);

	if (!args->count)
		return refuse(&args->problem, "NAME is missing");
	if (args->count == 1)
		return parse_name(args->words[0], &args->problem);
	if (after > 1)
		return refuse(&args->problem, "unexpected argument " QUOTED, args->words[1]);
	/* The first operand may be a label. */
	if (!after)
		args->subject = NULL;
	return refuse(&args->problem, "unexpected argument " QUOTED "; if " QUOTED " is a label, %s",
		      args->words[1], args->words[after],
		      "join the labels with commas and no space, as in --slots 0,1,2");
}

/* A stored list that would be refused has the meaning that it always had: each item is a label. */
static int read_slots(struct args *args, struct sem_spec *spec)
{
	struct ksem_config *config = &spec->config;
	struct problem cause;

	config->slots = spec->expanded ?: spec->typed_slots;
	if (parse_labels(config->slots, &args->problem))
		return -1;
	if (spec->literal || spec->expanded)
		return 0;
	spec->expanded = expand_slots(spec->typed_slots, &cause);
	if (!spec->expanded && args->stored)
		refuse(&args->warning, "the labels are taken as they are written: %s", cause.text);
	else if (!spec->expanded)
		return refuse(&args->problem, "%s; --labels takes labels as they are written",
			      cause.text);
	else if (args->stored &&
		 (uint64_t)count_labels(spec->expanded) * config->per_slot > KSEM_LIMIT_MAX)
		refuse(&args->warning, "the labels are taken as they are written: %s",
		       "as ranges they would pass the largest limit");
	else
		config->slots = spec->expanded;
	return 0;
}

int parse_spec(struct args *args, const struct syntax *syntax, void *result, struct sem_spec *spec)
{
	struct ksem_config *config = &spec->config;

	*spec = (struct sem_spec){ .config = *default_config() };
	if (parse_args(args, syntax, result))
		return -1;
	if (spec->typed_slots && !args->stored)
		gather_slots(args, spec);
	if (check_operands(args, spec) || (spec->typed_slots && read_slots(args, spec)))
		return -1;
	spec->name = args->words[0];
	config->set = args->given & ~CONFIG_UNOWNED;
	if (!(config->set & KSEM_CONFIG_BURST))
		config->burst = config->rate;
	if (spec->gpus && ((config->set & KSEM_CONFIG_LIMIT) || spec->unowned))
		return refuse(&args->problem, "--gpus makes slots, so leave out %s",
			      spec->unowned ? "--unowned" : "--limit");
	if (spec->typed_slots && !*config->slots && !(config->set & KSEM_CONFIG_LIMIT))
		return refuse(&args->problem, "--slots is empty; give labels, or add --limit N");
	return 0;
}

void imply_mode(const struct args *args, struct ksem_config *config)
{
	if ((config->set & KSEM_CONFIG_MODE) || !(args->private || args->shared))
		return;
	config->set |= KSEM_CONFIG_MODE;
	config->mode = args->private ? PRIVATE_MODE : SHARED_MODE;
}

static const struct opt create_options[] = {
	OPTIONS_IN(settings, 0),
	PRIVATE_ROW("NAME is the caller's own, with mode 0600"),
	SHARED_ROW("mode 0622: others may use it, by saying --shared too"),
	{ }
};

const struct syntax create_syntax = {
	.options = create_options,
	.operands = { "NAME" },
	.optional = INT_MAX,
	.defaults = true,
};

int parse_create(struct args *args, struct sem_spec *spec)
{
	struct ksem_config *config = &spec->config;
	struct problem *problem = &args->problem;

	if (parse_spec(args, &create_syntax, spec, spec))
		return -1;
	if (!(config->set & (KSEM_CONFIG_LIMIT | KSEM_CONFIG_SLOTS)) && !spec->gpus)
		return refuse(problem, "%s; give --limit N, --slots A,B,.. or --gpus",
			      *config->sizes ? "--size is that of each slot" : "the size is missing");
	if (check_settings(config, spec->gpus ? ~KSEM_CONFIG_SLOTS : ~0U, spec->unowned, problem))
		return -1;
	if (args->private && spec->owner)
		return refuse(problem, "a --private semaphore is the caller's; leave out --owner");
	if ((config->set & KSEM_CONFIG_INITIAL) && !spec->unowned)
		return refuse(problem, "--initial needs --unowned");
	if (config->initial > config->limit)
		return refuse(problem, "--initial %u is more than --limit %u", config->initial,
			      config->limit);
	if (!*config->slots)
		config->set &= ~KSEM_CONFIG_SLOTS;
	imply_mode(args, config);
	return 0;
}
