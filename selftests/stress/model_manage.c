// SPDX-License-Identifier: GPL-2.0-only
/* The model test's steps that root takes: creating, changing, revoking, removing and watching. */
#include "model_compare.h"

#define NAME PREFIX "model"

static unsigned int pick_settings(void)
{
	static const struct {
		unsigned int needs, set;
	} choices[] = {
		{ 0, KSEM_CONFIG_LIMIT },
		{ 0, KSEM_CONFIG_LIMIT },
		{ 0, KSEM_CONFIG_MAX_WAITERS },
		{ SLOTS, KSEM_CONFIG_SLOTS },
		{ SLOTS, KSEM_CONFIG_SLOTS },
		{ SLOTS, KSEM_CONFIG_PER_SLOT },
		{ SLOTS, KSEM_CONFIG_SLOTS | KSEM_CONFIG_PER_SLOT },
		{ SLOTS, KSEM_CONFIG_SLOTS | KSEM_CONFIG_LIMIT },
		{ SIZES, KSEM_CONFIG_SIZES },
		{ SIZES, KSEM_CONFIG_SIZES | KSEM_CONFIG_SLOTS | KSEM_CONFIG_PER_SLOT },
		{ ROTATE, KSEM_CONFIG_ROTATE },
		{ ORDERS, KSEM_CONFIG_ORDER },
		{ PER_USER, KSEM_CONFIG_PER_USER },
		{ RATE, KSEM_CONFIG_RATE },
		{ RATE, KSEM_CONFIG_RATE | KSEM_CONFIG_BURST },
		{ RATE, KSEM_CONFIG_BURST },
		{ MAX_HOLD, KSEM_CONFIG_MAX_HOLD },
		{ MAX_HOLD, KSEM_CONFIG_MAX_HOLD },
		{ MAX_HOLD, KSEM_CONFIG_GRACE },
		{ INHERIT, KSEM_CONFIG_INHERIT },
	};
	unsigned int i;

	do
		i = below(ARRAY_SIZE(choices));
	while (choices[i].needs & ~now.options);
	return choices[i].set;
}

static struct ref_config random_config(unsigned int set)
{
	struct ref_config config = { .set = set };

	if (set & KSEM_CONFIG_LIMIT)
		config.limit = sized(below(9) + (now.options & CACHE ? below(8) : 0));
	if (set & KSEM_CONFIG_PER_SLOT)
		config.per_slot = one_in(8) ? 0 : sized(1 + below(set & KSEM_CONFIG_SIZES ? 1 : 3));
	if (set & KSEM_CONFIG_MAX_WAITERS)
		config.max_waiters = one_in(3) ? below(8) : KSEM_UNLIMITED;
	if (set & KSEM_CONFIG_ORDER)
		config.order = one_in(2) ? below(3) : 1 + below(2);
	if (set & KSEM_CONFIG_PER_USER)
		config.per_user = one_in(6) ? KSEM_UNLIMITED : sized(below(6));
	if (set & KSEM_CONFIG_RATE)
		config.rate = one_in(3) ? 0 : 1 + below(20);
	if (set & KSEM_CONFIG_BURST)
		config.burst = below(30);
	if (set & KSEM_CONFIG_MAX_HOLD)
		config.max_hold_days = below(4);
	if (set & KSEM_CONFIG_GRACE)
		config.grace_days = 1 + below(2);
	if (set & KSEM_CONFIG_INHERIT)
		config.inherit = can_inherit() && !one_in(4);
	for (int left = set & KSEM_CONFIG_SLOTS ? below(REF_SLOTS + 1) : 0; left; left--) {
		char name = 'a' + below(REF_SLOTS);

		if (!strchr(config.labels, name) || one_in(20))
			config.labels[strlen(config.labels)] = name;
	}
	if (set & KSEM_CONFIG_ROTATE)
		config.rotate = !one_in(4);
	if (set & KSEM_CONFIG_SIZES && !one_in(10))
		config.nr_sizes = one_in(4) ? 1U + one_in(4) :
				  strlen(set & KSEM_CONFIG_SLOTS ? config.labels : now.ref.config.labels);
	for (unsigned int i = 0; i < config.nr_sizes; i++)
		config.sizes[i] = 3 * (1 + below(3));
	return config;
}

static struct ksem_ioc_config_v2 real_config(const struct ref_config *config, const char *verb)
{
	const char *labels = comma_joined(config->labels);

	record_step("%s %#x: limit %u, '%s' x %u, max_waiters %d, order %u, per_user %d", verb,
		    config->set, config->limit, labels, config->per_slot, config->max_waiters,
		    config->order, config->per_user);
	if (config->set >= KSEM_CONFIG_MAX_HOLD)
		record_step("  and max_hold %u, grace %u, rate %u, burst %u, inherit %u",
			    config->max_hold_days, config->grace_days, config->rate, config->burst,
			    config->inherit);
	return (struct ksem_ioc_config_v2){
		.base = {
			.set = config->set, .limit = config->limit, .per_slot = config->per_slot,
			.max_waiters = config->max_waiters,
			.slots = *labels ? (uintptr_t)labels : 0, .slots_len = strlen(labels),
		},
		.order = config->order, .per_user = config->per_user, .inherit = config->inherit,
		.max_hold_ns = config->max_hold_days * DAY, .grace_ns = config->grace_days * DAY,
		.rate = config->rate, .rate_period_ns = config->rate ? RATE_PERIOD : 0,
		.burst = config->burst,
	};
}

static struct ksem_ioc_config_v3 real_config_v3(const struct ref_config *config, const char *verb)
{
	struct ksem_ioc_config_v3 real = {
		.base = real_config(config, verb),
		.sizes = config->nr_sizes ? (uintptr_t)config->sizes : 0,
		.nr_sizes = config->nr_sizes, .rotate = config->rotate,
	};
	char sizes[REF_SLOTS + 1] = {};

	for (unsigned int i = 0; i < config->nr_sizes; i++)
		sizes[i] = '0' + config->sizes[i];
	if (config->set >= KSEM_CONFIG_SIZES)
		record_step("  and sizes '%s', rotate %u", sizes, config->rotate);
	return real;
}

bool step_set(int agent)
{
	unsigned int set = pick_settings() | (one_in(8) ? pick_settings() : 0);
	struct ref_config config = random_config(set);
	struct ksem_ioc_config_v3 real = real_config_v3(&config, "set");
	unsigned long call = set >= KSEM_CONFIG_SIZES ? KSEM_IOC_SET_V3 :
			     set >= KSEM_CONFIG_ORDER || one_in(2) ? KSEM_IOC_SET_V2 : KSEM_IOC_SET;
	int expected = ref_set(&now.ref, &config), got = raw_ioctl(now.sem, call, &real);

	(void)agent;
	/* The page does not say which of the two comes first. */
	if (expected != -EINVAL || !now.ref.removed || got != -EIDRM)
		compare_result(expected, got);
	return true;
}

bool step_drain(int agent)
{
	char label = one_in(now.ref.all_drained ? 2 : 10) ? 0 : 'a' + below(REF_SLOTS);
	bool drain = !(label ? now.ref.drained[label - 'a'] : now.ref.all_drained) && !one_in(3);

	(void)agent;
	record_step("%s '%c'", drain ? "drain" : "resume", label ?: ' ');
	compare_result(ref_drain(&now.ref, label, drain),
		       raw_drain(now.sem, .label = label ? (uintptr_t)&label : 0, .label_len = !!label,
				 .flags = drain ? 0 : KSEM_DRAIN_RESUME));
	counts.drains += drain;
	return true;
}

uint64_t pick_id(int first)
{
	static uint64_t id = 1;

	if (first < now.ref.nr_entries && !one_in(4))
		id = now.ref.entries[first + below(now.ref.nr_entries - first)].id ?: id;
	return id;
}

bool step_revoke(int agent)
{
	uint64_t id = pick_id(0);

	(void)agent;
	record_step("revoke %llu", (unsigned long long)id);
	compare_result(ref_revoke(&now.ref, id), raw_revoke(now.sem, id));
	return true;
}

bool step_remove(int agent)
{
	bool force = one_in(3);

	(void)agent;
	record_step("remove%s", force ? " by force" : "");
	compare_result(ref_remove(&now.ref, force),
		       raw_remove(now.sem, force ? KSEM_REMOVE_FORCE : 0));
	return true;
}

bool step_watch(int agent)
{
	bool all = one_in(3);

	(void)agent;
	if (now.watch && !(now.options & CACHE) && !one_in(4))
		return false;
	record_step(now.watch ? "stop watching" : all ? "watch all" : "watch");
	if (now.watch)
		close(now.watch);
	now.watch = now.watch ? 0 : MUST(raw_watch(now.sem, all ? KSEM_WATCH_ALL : 0, 16384));
	now.totals = (struct totals){ .known = true, now.ref.held, ref_waiters(&now.ref) };
	return true;
}

static unsigned int first_settings(void)
{
	bool labels = now.options & (WANTS | GATES | SIZES) || (now.options & SLOTS && one_in(2));
	unsigned int set = labels ? KSEM_CONFIG_SLOTS : KSEM_CONFIG_LIMIT;

	for (int i = 0; i < 6; i++)
		set |= pick_settings() & ~(KSEM_CONFIG_LIMIT | KSEM_CONFIG_SLOTS);
	return set | (now.options & SIZES ? KSEM_CONFIG_SIZES : 0);
}

void new_semaphore(void)
{
	struct ksem_ioc_open_v3 open = {
		.name = NAME, .flags = RAW_LOOK_USE | KSEM_OPEN_CREATE | KSEM_OPEN_EXCL,
	};
	bool unowned = !(now.options & (SLOTS | PER_USER | INHERIT | CACHE)) && one_in(4);
	struct ksem_ioc_config *base = &open.config.base.base;
	bool pass_once = one_in(2);
	struct ref_config config;

	do {
		now.ref = ref_new(unowned, pass_once);
		config = random_config(first_settings());
	} while (ref_set(&now.ref, &config));
	now.ref.nr_events = 0;
	MUST(write_number(PASS_MS, pass_once ? 0 : DAY / MSEC));

	forget_steps();
	open.config = real_config_v3(&config, unowned ? "create unowned" : "create");
	open.flags |= unowned ? KSEM_OPEN_UNOWNED : 0;
	base->set |= KSEM_CONFIG_OWNER;
	base->owner = OWNER;
	if (unowned && one_in(2)) {
		base->set |= KSEM_CONFIG_INITIAL;
		base->initial = below(config.limit + 1);
		now.ref.held = config.limit - base->initial;
	}
	now.sem = MUST(raw_device());
	compare_result(1, raw_ioctl(now.sem, KSEM_IOC_OPEN_V3, &open));
}
