// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "parse-spec.h"

#define SIZE_SETTINGS (KSEM_CONFIG_LIMIT | KSEM_CONFIG_SLOTS)

enum {
	OPT_LIMIT = LONG_ONLY,
	OPT_SLOTS,
	OPT_PER_SLOT,
	OPT_MODE,
	OPT_OWNER,
	OPT_GROUP,
	OPT_MAX_WAITERS,
	OPT_UNOWNED,
	OPT_INITIAL,
};

static int parse_max_waiters(const char *text, unsigned int *count, struct problem *problem)
{
	*count = KSEM_UNLIMITED;
	if (!strcmp(text, "unlimited"))
		return 0;
	return parse_count("--max-waiters, unless 'unlimited',", text, 0, KSEM_UNLIMITED - 1, count,
			   problem);
}

static int sem_option(int key, const char *value, void *result, struct problem *problem)
{
	struct sem_spec *spec = result;
	struct ksem_config *config = &spec->config;

	switch (key) {
	case OPT_LIMIT:
		config->set |= KSEM_CONFIG_LIMIT;
		return parse_count("--limit", value, 0, KSEM_LIMIT_MAX, &config->limit, problem);
	case OPT_SLOTS:
		config->set |= KSEM_CONFIG_SLOTS;
		config->slots = value;
		return parse_labels(value, &spec->nr_slots, problem);
	case OPT_PER_SLOT:
		config->set |= KSEM_CONFIG_PER_SLOT;
		return parse_count("--per-slot", value, 0, KSEM_LIMIT_MAX, &config->per_slot,
				   problem);
	case OPT_MODE:
		config->set |= KSEM_CONFIG_MODE;
		return parse_mode(value, &config->mode, problem);
	case OPT_MAX_WAITERS:
		config->set |= KSEM_CONFIG_MAX_WAITERS;
		return parse_max_waiters(value, &config->max_waiters, problem);
	case OPT_INITIAL:
		config->set |= KSEM_CONFIG_INITIAL;
		return parse_count("--initial", value, 0, KSEM_LIMIT_MAX, &config->initial, problem);
	case OPT_OWNER:
		spec->owner = value;
		break;
	case OPT_GROUP:
		spec->group = value;
		break;
	case OPT_UNOWNED:
		spec->unowned = true;
		break;
	}
	return 0;
}

static const struct option sem_longs[] = {
	{ "limit", required_argument, NULL, OPT_LIMIT },
	{ "slots", required_argument, NULL, OPT_SLOTS },
	{ "per-slot", required_argument, NULL, OPT_PER_SLOT },
	{ "mode", required_argument, NULL, OPT_MODE },
	{ "owner", required_argument, NULL, OPT_OWNER },
	{ "group", required_argument, NULL, OPT_GROUP },
	{ "max-waiters", required_argument, NULL, OPT_MAX_WAITERS },
	{ "unowned", no_argument, NULL, OPT_UNOWNED },
	{ "initial", required_argument, NULL, OPT_INITIAL },
	{ }
};

/* Settings that were not given are left at their defaults, and out of config.set. */
static int parse_sem(struct args *args, struct sem_spec *spec)
{
	static const struct syntax syntax = {
		.longs = sem_longs,
		.option = sem_option,
		.operands = { "NAME" },
	};
	struct ksem_config *config = &spec->config;
	struct problem *problem = &args->problem;

	*spec = (struct sem_spec){ .config = {
		.slots = "",
		.per_slot = 1,
		.max_waiters = KSEM_UNLIMITED,
		.mode = DEFAULT_MODE,
	} };
	if (parse_args(args, &syntax, spec) || parse_name(args->words[0], problem))
		return -1;
	spec->name = args->words[0];

	if (config->set & KSEM_CONFIG_LIMIT) {
		if (spec->nr_slots)
			return refuse(problem, "--slots fixes the limit; leave out --limit");
		if (config->set & KSEM_CONFIG_PER_SLOT)
			return refuse(problem, "--per-slot goes with --slots, not with --limit");
	} else if ((config->set & KSEM_CONFIG_SLOTS) && !spec->nr_slots) {
		return refuse(problem, "--slots is empty; give labels, or add --limit N");
	}
	if ((uint64_t)spec->nr_slots * config->per_slot > KSEM_LIMIT_MAX)
		return refuse(problem, "%u labels of %u permits each pass the largest limit, %d",
			      spec->nr_slots, config->per_slot, KSEM_LIMIT_MAX);
	return 0;
}

int parse_create(struct args *args, struct sem_spec *spec)
{
	struct ksem_config *config = &spec->config;
	struct problem *problem = &args->problem;

	if (parse_sem(args, spec))
		return -1;
	if (!(config->set & SIZE_SETTINGS))
		return refuse(problem, "the size is missing; give --limit N or --slots A,B,..");
	if (spec->unowned && spec->nr_slots)
		return refuse(problem, "an --unowned semaphore has no --slots; give --limit N");
	if ((config->set & KSEM_CONFIG_INITIAL) && !spec->unowned)
		return refuse(problem, "--initial needs --unowned");
	if (config->initial > config->limit)
		return refuse(problem, "--initial %u is more than --limit %u", config->initial,
			      config->limit);
	if (!spec->nr_slots)
		config->set &= ~KSEM_CONFIG_SLOTS;
	return 0;
}

int parse_set(struct args *args, struct sem_spec *spec)
{
	if (parse_sem(args, spec))
		return -1;
	if (spec->unowned || (spec->config.set & KSEM_CONFIG_INITIAL))
		return refuse(&args->problem, "only 'ksem create' takes --unowned and --initial");
	if (!spec->config.set && !spec->owner && !spec->group)
		return refuse(&args->problem, "nothing to change; give a setting such as --limit N");
	return 0;
}
