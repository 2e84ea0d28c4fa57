// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "output/say.h"
#include "output/users.h"
#include "sem/compare.h"

/* Those that anyone may know. */
#define STAT_SETTINGS	(KSEM_CONFIG_MODE | KSEM_CONFIG_OWNER | KSEM_CONFIG_GROUP | KSEM_CONFIG_RANK)

static const struct setting {
	unsigned int bit;
	const char *option;
} settings[] = {
	{ KSEM_CONFIG_SLOTS, "slots" },
	{ KSEM_CONFIG_PER_SLOT, "per-slot" },
	{ KSEM_CONFIG_LIMIT, "limit" },
	{ KSEM_CONFIG_MAX_WAITERS, "max-waiters" },
	{ KSEM_CONFIG_MODE, "mode" },
	{ KSEM_CONFIG_OWNER, "owner" },
	{ KSEM_CONFIG_GROUP, "group" },
	{ KSEM_CONFIG_ORDER, "order" },
	{ KSEM_CONFIG_PER_USER, "per-user" },
	{ KSEM_CONFIG_RANK, "rank" },
	{ KSEM_CONFIG_MAX_HOLD, "max-hold" },
	{ KSEM_CONFIG_GRACE, "grace" },
	{ KSEM_CONFIG_RATE, "rate" },
	{ KSEM_CONFIG_BURST, "burst" },
	{ KSEM_CONFIG_INHERIT, "inherit" },
};

static struct ksem_config config_of(const struct ksem_stat *stat, const struct ksem_info *info)
{
	struct ksem_config config = default_config;

	config.mode = stat->mode;
	config.owner = stat->owner;
	config.group = stat->group;
	config.rank = stat->rank;
	if (!info)
		return config;
	config.limit = info->limit;
	config.slots = info->slots;
	if (info->nr_slots)
		config.per_slot = info->per_slot;
	config.max_waiters = info->max_waiters;
	config.order = info->order;
	config.per_user = info->per_user;
	config.inherit = info->inherit;
	config.max_hold_ns = info->max_hold_ns;
	if (info->max_hold_ns)
		config.grace_ns = info->grace_ns;
	config.rate = info->rate;
	config.rate_period_ns = info->rate_period_ns;
	config.burst = info->burst;
	return config;
}

static char *bound_text(unsigned int bound)
{
	return bound == KSEM_UNLIMITED ? format_text("unlimited") : format_text("%u", bound);
}

/* Exact, in the largest unit that needs no fraction. */
static char *duration_text(const char *before, uint64_t ns)
{
	static const struct {
		const char *name;
		uint64_t ms;
	} units[] = { { "d", 86400000 }, { "h", 3600000 }, { "m", 60000 }, { "s", 1000 }, { "ms", 1 } };
	const uint64_t ms = NS_PER_SECOND / 1000;

	if (!ns)
		return format_text("%s0s", before);
	for (size_t i = 0; i < ARRAY_SIZE(units); i++)
		if (!(ns % (units[i].ms * ms)))
			return format_text("%s%" PRIu64 "%s", before, ns / (units[i].ms * ms),
					   units[i].name);
	return format_text("%s%" PRIu64 ".%06" PRIu64 "ms", before, ns / ms, ns % ms);
}

static char *setting_text(unsigned int setting, const struct ksem_config *config)
{
	char rate[16];

	switch (setting) {
	case KSEM_CONFIG_SLOTS:
		return format_text("'%s'", config->slots);
	case KSEM_CONFIG_PER_SLOT:
		return bound_text(config->per_slot);
	case KSEM_CONFIG_LIMIT:
		return bound_text(config->limit);
	case KSEM_CONFIG_MAX_WAITERS:
		return bound_text(config->max_waiters);
	case KSEM_CONFIG_MODE:
		return format_text("%04o", config->mode);
	case KSEM_CONFIG_OWNER:
		return format_text("%s", user_name(config->owner));
	case KSEM_CONFIG_GROUP:
		return format_text("%s", group_name(config->group));
	case KSEM_CONFIG_ORDER:
		return format_text("%s", order_name(config->order));
	case KSEM_CONFIG_PER_USER:
		return bound_text(config->per_user);
	case KSEM_CONFIG_RANK:
		return format_text("%d", config->rank);
	case KSEM_CONFIG_MAX_HOLD:
		return config->max_hold_ns ? duration_text("", config->max_hold_ns) :
					     bound_text(KSEM_UNLIMITED);
	case KSEM_CONFIG_GRACE:
		return duration_text("", config->grace_ns);
	case KSEM_CONFIG_RATE:
		snprintf(rate, sizeof(rate), "%u/", config->rate);
		return config->rate ? duration_text(rate, config->rate_period_ns) :
				      bound_text(KSEM_UNLIMITED);
	case KSEM_CONFIG_BURST:
		return config->burst == config->rate ? format_text("the rate's N") :
						       bound_text(config->burst);
	default:
		return format_text("%s", config->inherit ? "yes" : "no");
	}
}

/* Whether @setting means anything beside the rest of @config. */
static bool applies(unsigned int setting, const struct ksem_config *config)
{
	switch (setting) {
	case KSEM_CONFIG_PER_SLOT:
		return *config->slots;
	case KSEM_CONFIG_LIMIT:
		return !*config->slots;
	case KSEM_CONFIG_GRACE:
		return config->max_hold_ns;
	case KSEM_CONFIG_BURST:
		return config->rate;
	}
	return true;
}

static unsigned int compare(const struct ksem_config *has, const struct ksem_config *wanted,
			    unsigned int among,
			    void (*found)(const struct difference *difference, void *context),
			    void *context)
{
	unsigned int differing = 0;

	for (const struct setting *each = settings; each < settings + ARRAY_SIZE(settings); each++) {
		struct difference difference = { .setting = each->bit, .option = each->option };

		if (!(among & each->bit) || !applies(each->bit, wanted))
			continue;
		difference.has = setting_text(each->bit, has);
		difference.wanted = setting_text(each->bit, wanted);
		if (strcmp(difference.has, difference.wanted)) {
			differing |= each->bit;
			if (found)
				found(&difference, context);
		}
		free(difference.has);
		free(difference.wanted);
	}
	return differing;
}

unsigned int compare_settings(const struct ksem_stat *stat, const struct ksem_info *info,
			      const struct ksem_config *wanted,
			      void (*found)(const struct difference *difference, void *context),
			      void *context)
{
	struct ksem_config has = config_of(stat, info);

	return compare(&has, wanted, info ? ~0U : STAT_SETTINGS, found, context);
}

static void add_option(const struct difference *difference, void *context)
{
	char **text = context, *before = *text;

	*text = format_text("%s%s%s=%s", before, *before ? "," : "", difference->option,
			    difference->wanted);
	free(before);
}

char *describe_options(const struct ksem_info *info)
{
	struct ksem_config config = config_of(info->stat, info);
	char *text = must(strdup(""));

	compare(&default_config, &config, QUEUE_AND_TIME, add_option, &text);
	return text;
}
