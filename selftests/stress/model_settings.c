// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "model_settings.h"

static bool apply_size(struct ref_config *config, const struct ref_config *change)
{
	unsigned int set = change->set;

	if (set & KSEM_CONFIG_SLOTS) {
		if (!*config->labels || !*change->labels)
			config->per_slot = !!*change->labels;
		strcpy(config->labels, change->labels);
	}
	for (const char *name = config->labels; *name; name++)
		if (strchr(name + 1, *name))
			return false;
	if (set & KSEM_CONFIG_PER_SLOT)
		config->per_slot = change->per_slot;
	if (set & KSEM_CONFIG_LIMIT)
		config->limit = change->limit;
	if (*config->labels)
		config->limit = strlen(config->labels) * config->per_slot;
	if (config->limit > KSEM_LIMIT_MAX)
		return false;
	if (*config->labels)
		return !(set & KSEM_CONFIG_LIMIT);
	if (set & KSEM_CONFIG_PER_SLOT)
		return false;
	return !(set & KSEM_CONFIG_SLOTS) || set & KSEM_CONFIG_LIMIT;
}

/* @config has its new labels, and those of @before had its sizes. */
static bool apply_sizes(struct ref_config *config, const struct ref_config *before,
			const struct ref_config *change)
{
	unsigned int count = strlen(config->labels), given = change->nr_sizes;
	uint64_t common = ref_has_sizes(before) ? before->sizes[*before->labels - 'a'] : 0;

	for (const char *name = before->labels; *name; name++)
		common = before->sizes[*name - 'a'] == common ? common : 0;
	if ((given || change->rotate) && (!count || (given > 1 && given != count)))
		return false;
	config->rotate = change->set & KSEM_CONFIG_ROTATE ? change->rotate : count && config->rotate;
	memset(config->sizes, 0, sizeof(config->sizes));
	if (change->set & KSEM_CONFIG_SIZES ? !given : !ref_has_sizes(before))
		return true;
	for (unsigned int i = 0; i < count; i++) {
		int slot = config->labels[i] - 'a';

		if (given)
			config->sizes[slot] = change->sizes[given == 1 ? 0 : i];
		else
			config->sizes[slot] = before->sizes[slot] ?: common;
		if (!config->sizes[slot])
			return false;
	}
	return !count || config->per_slot <= 1;
}

static bool apply_times(struct ref_config *config, const struct ref_config *change)
{
	if (change->set & KSEM_CONFIG_MAX_HOLD)
		config->max_hold_days = change->max_hold_days;
	if (!config->max_hold_days)
		config->grace_days = 0;
	if (change->set & KSEM_CONFIG_GRACE) {
		if (!config->max_hold_days)
			return false;
		config->grace_days = change->grace_days;
	}
	if (change->set & KSEM_CONFIG_RATE) {
		config->rate = change->rate;
		config->burst = change->rate;
	}
	if (change->set & KSEM_CONFIG_BURST) {
		if (!config->rate || !change->burst)
			return false;
		config->burst = change->burst;
	}
	return true;
}

bool settings_apply(struct ref_config *config, const struct ref_config *change, bool unowned)
{
	const struct ref_config before = *config;

	if (!apply_size(config, change) || !apply_sizes(config, &before, change) ||
	    !apply_times(config, change))
		return false;
	if (change->set & KSEM_CONFIG_MAX_WAITERS)
		config->max_waiters = change->max_waiters;
	if (change->set & KSEM_CONFIG_ORDER)
		config->order = change->order;
	if (change->set & KSEM_CONFIG_PER_USER)
		config->per_user = change->per_user;
	if (change->set & KSEM_CONFIG_INHERIT)
		config->inherit = change->inherit;
	if (!config->per_user)
		return false;
	return !unowned || !(*config->labels || config->order == KSEM_ORDER_FAIR ||
			     config->per_user != KSEM_UNLIMITED || config->max_hold_days ||
			     config->inherit);
}
