// SPDX-License-Identifier: GPL-2.0-only
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "parse/settings.h"

#define SIZE_SETTINGS (KSEM_CONFIG_LIMIT | KSEM_CONFIG_SLOTS)
#define SAVING_MAX_NS (NS_PER_SECOND * 86400 * 365 * 100)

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
	OPT_WAIT,
	OPT_ORDER,
	OPT_PER_USER,
	OPT_RANK,
	OPT_MAX_HOLD,
	OPT_GRACE,
	OPT_RATE,
	OPT_BURST,
	OPT_INHERIT,
	OPT_NO_INHERIT,
};

const struct ksem_config default_config = {
	.slots = "",
	.per_slot = 1,
	.max_waiters = KSEM_UNLIMITED,
	.mode = 0664,
	.order = KSEM_ORDER_FIFO,
	.per_user = KSEM_UNLIMITED,
	.grace_ns = KSEM_GRACE_DEFAULT_NS,
};

static const char *const order_names[] = {
	[KSEM_ORDER_FIFO] = "fifo",
	[KSEM_ORDER_FAIR] = "fair",
	[KSEM_ORDER_ANY] = "any",
};

const char *order_name(unsigned int order)
{
	return order < ARRAY_SIZE(order_names) ? order_names[order] : "unknown";
}

static int parse_order(const char *text, unsigned int *order, struct problem *problem)
{
	for (*order = 0; *order < ARRAY_SIZE(order_names); ++*order)
		if (!strcmp(text, order_names[*order]))
			return 0;
	return refuse(problem, "--order must be fifo, fair or any, not " QUOTED, text);
}

static bool is_unlimited(const char *text)
{
	return !strcmp(text, "unlimited");
}

static int parse_bound(const char *what, const char *text, unsigned int min, unsigned int max,
		       unsigned int *count, struct problem *problem)
{
	*count = KSEM_UNLIMITED;
	return is_unlimited(text) ? 0 : parse_count(what, text, min, max, count, problem);
}

static int parse_span(const char *what, const char *text, bool zero_too, uint64_t *ns,
		      struct problem *problem)
{
	if (parse_duration(what, text, ns, problem))
		return -1;
	if ((*ns || zero_too) && *ns <= KSEM_DURATION_MAX_NS)
		return 0;
	return refuse(problem, "%s must be %sat most 366d, not " QUOTED, what,
		      zero_too ? "" : "above 0 and ", text);
}

static int parse_rate(const char *text, struct ksem_config *config, struct problem *problem)
{
	const char *slash = strchr(text, '/'), *period;
	char number[32], one_unit[8];

	config->rate = 0;
	config->rate_period_ns = 0;
	if (is_unlimited(text))
		return 0;
	if (!slash || slash - text >= (ssize_t)sizeof(number))
		return refuse(problem, "--rate must be N/DURATION, such as 10/1m, or %s, not " QUOTED,
			      "'unlimited'", text);
	snprintf(number, sizeof(number), "%.*s", (int)(slash - text), text);
	period = slash + 1;
	/* 10/s is 10/1s. */
	if (*period && strlen(period) <= 2 && !period[strspn(period, "smhd")]) {
		snprintf(one_unit, sizeof(one_unit), "1%.2s", period);
		period = one_unit;
	}
	if (parse_count("the N of --rate", number, 1, KSEM_LIMIT_MAX, &config->rate, problem))
		return -1;
	return parse_span("the DURATION of --rate", period, false, &config->rate_period_ns, problem);
}

static int queue_or_time_option(int key, const char *value, struct ksem_config *config,
				struct problem *problem)
{
	switch (key) {
	case OPT_ORDER:
		config->set |= KSEM_CONFIG_ORDER;
		return parse_order(value, &config->order, problem);
	case OPT_PER_USER:
		config->set |= KSEM_CONFIG_PER_USER;
		return parse_bound("--per-user, unless 'unlimited',", value, 1, KSEM_LIMIT_MAX,
				   &config->per_user, problem);
	case OPT_RANK:
		config->set |= KSEM_CONFIG_RANK;
		return parse_integer("--rank", value, INT_MIN, INT_MAX, &config->rank, problem);
	case OPT_MAX_HOLD:
		config->set |= KSEM_CONFIG_MAX_HOLD;
		config->max_hold_ns = 0;
		if (is_unlimited(value))
			return 0;
		return parse_span("--max-hold, unless 'unlimited',", value, false,
				  &config->max_hold_ns, problem);
	case OPT_GRACE:
		config->set |= KSEM_CONFIG_GRACE;
		return parse_span("--grace", value, true, &config->grace_ns, problem);
	case OPT_RATE:
		config->set |= KSEM_CONFIG_RATE;
		return parse_rate(value, config, problem);
	case OPT_BURST:
		config->set |= KSEM_CONFIG_BURST;
		return parse_count("--burst", value, 1, KSEM_LIMIT_MAX, &config->burst, problem);
	default:
		config->set |= KSEM_CONFIG_INHERIT;
		config->inherit = key == OPT_INHERIT;
		return 0;
	}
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
		break;
	case OPT_PER_SLOT:
		config->set |= KSEM_CONFIG_PER_SLOT;
		return parse_count("--per-slot", value, 0, KSEM_LIMIT_MAX, &config->per_slot,
				   problem);
	case OPT_MODE:
		config->set |= KSEM_CONFIG_MODE;
		return parse_mode(value, &config->mode, problem);
	case OPT_MAX_WAITERS:
		config->set |= KSEM_CONFIG_MAX_WAITERS;
		return parse_bound("--max-waiters, unless 'unlimited',", value, 0,
				   KSEM_UNLIMITED - 1, &config->max_waiters, problem);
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
	case OPT_WAIT:
		spec->wait = true;
		break;
	case 'w':
		spec->wait = true;
		return parse_duration("--timeout", value, &spec->timeout_ns, problem);
	default:
		return queue_or_time_option(key, value, config, problem);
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
	NEXT_RELEASE,
	{ "order", required_argument, NULL, OPT_ORDER },
	{ "per-user", required_argument, NULL, OPT_PER_USER },
	{ "rank", required_argument, NULL, OPT_RANK },
	{ "max-hold", required_argument, NULL, OPT_MAX_HOLD },
	{ "grace", required_argument, NULL, OPT_GRACE },
	{ "rate", required_argument, NULL, OPT_RATE },
	{ "burst", required_argument, NULL, OPT_BURST },
	{ "inherit", no_argument, NULL, OPT_INHERIT },
	{ "no-inherit", no_argument, NULL, OPT_NO_INHERIT },
	PRIVATE_OPTION,
	{ }
};

const char *option_for_owned(const struct ksem_config *config)
{
	if (config->order == KSEM_ORDER_FAIR)
		return "--order fair";
	if (config->per_user != KSEM_UNLIMITED)
		return "--per-user";
	if (config->max_hold_ns)
		return "--max-hold";
	return config->inherit ? "--inherit" : NULL;
}

int check_burst(unsigned int burst, unsigned int rate, uint64_t period_ns, struct problem *problem)
{
	if ((period_ns + rate - 1) / rate <= SAVING_MAX_NS / burst)
		return 0;
	return refuse(problem, "--burst %u takes over 100 years to save up at its --rate", burst);
}

/* @known: the settings that this command decides, by giving them or by their defaults. */
static int check_time(struct ksem_config *config, unsigned int known, struct problem *problem)
{
	if ((config->set & KSEM_CONFIG_GRACE) && (known & KSEM_CONFIG_MAX_HOLD) &&
	    !config->max_hold_ns)
		return refuse(problem, "--grace needs --max-hold DURATION");
	if (!(config->set & KSEM_CONFIG_BURST)) {
		config->burst = config->rate;
		return 0;
	}
	if (config->rate)
		return check_burst(config->burst, config->rate, config->rate_period_ns, problem);
	return known & KSEM_CONFIG_RATE ? refuse(problem, "--burst needs --rate N/DURATION") : 0;
}

/* A list with spaces in it, or a shell's {0..3}, arrives as several words. */
static int refuse_extra_word(struct args *args, const struct sem_spec *spec)
{
	if (!(spec->config.set & KSEM_CONFIG_SLOTS))
		return refuse(&args->problem, "unexpected argument " QUOTED, args->words[1]);
	/* The first operand may be a label too. */
	args->subject = NULL;
	return refuse(&args->problem,
		      "--slots ends at the space after " QUOTED ", which leaves %d words for NAME; %s",
		      spec->config.slots, args->count,
		      "write the labels as one word, as in --slots 0,1,2");
}

static int parse_sem(struct args *args, const char *shorts, const struct option *more,
		     struct sem_spec *spec)
{
	const struct syntax syntax = {
		.shorts = shorts,
		.longs = sem_longs,
		.shared = more,
		.option = sem_option,
		.operands = { "NAME" },
		.optional = INT_MAX,
	};
	struct ksem_config *config = &spec->config;
	struct problem *problem = &args->problem;

	*spec = (struct sem_spec){ .config = default_config, .timeout_ns = NO_TIMEOUT };
	if (parse_args(args, &syntax, spec))
		return -1;
	if (args->count > 1)
		return refuse_extra_word(args, spec);
	if (parse_name(args->words[0], problem) ||
	    parse_labels(config->slots, &spec->nr_slots, problem))
		return -1;
	spec->name = args->words[0];
	spec->private = args->private;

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

	if (parse_sem(args, NULL, NULL, spec) || check_time(config, ~0U, problem))
		return -1;
	if (!(config->set & SIZE_SETTINGS))
		return refuse(problem, "the size is missing; give --limit N or --slots A,B,..");
	if (spec->private && spec->owner)
		return refuse(problem, "a --private semaphore is the caller's; leave out --owner");
	if (spec->unowned && spec->nr_slots)
		return refuse(problem, "an --unowned semaphore has no --slots; give --limit N");
	if (spec->unowned && option_for_owned(config))
		return refuse(problem, "an --unowned semaphore has no holders, so no %s",
			      option_for_owned(config));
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
	static const struct option longs[] = {
		NEXT_RELEASE,
		{ "wait", no_argument, NULL, OPT_WAIT },
		{ "timeout", required_argument, NULL, 'w' },
		{ }
	};

	if (parse_sem(args, SHORTS("w:"), longs, spec) ||
	    check_time(&spec->config, spec->config.set, &args->problem))
		return -1;
	if (spec->unowned || (spec->config.set & KSEM_CONFIG_INITIAL))
		return refuse(&args->problem, "only 'ksem create' takes --unowned and --initial");
	if (!spec->config.set && !spec->owner && !spec->group && !spec->wait)
		return refuse(&args->problem, "nothing to change; give a setting such as --limit N");
	return 0;
}
