// SPDX-License-Identifier: GPL-2.0-only
#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "output/say.h"
#include "output/users.h"
#include "parse/settings.h"
#include "parse/size.h"

#define UNLIMITED	"unlimited"
#define SAVING_MAX_NS	(100 * KSEM_DURATION_MAX_NS)

static const char *const order_names[] = {
	[KSEM_ORDER_FIFO] = "fifo",
	[KSEM_ORDER_FAIR] = "fair",
	[KSEM_ORDER_ANY] = "any",
};

/* A shell makes --slots={0..3} into four of them, and the last alone is never what was meant. */
static int take_slots(const struct given *given)
{
	struct sem_spec *spec = given->field;
	struct args *args = given->args;

	if (spec->typed_slots && !args->stored)
		return refuse(given->problem, "a second %s would replace the first; %s", given->what,
			      "give one list, as in --slots 0,1,2,3");
	if (spec->typed_slots)
		refuse(&args->warning, "only the last %s counts", given->what);
	spec->typed_slots = given->text;
	spec->after_slots = args->words[optind];
	spec->literal = !strcmp(given->what, "--labels");
	return 0;
}

static int take_mode(const struct given *given)
{
	return parse_mode(given->text, given->field, given->problem);
}

static int take_order(const struct given *given)
{
	unsigned int *order = given->field;

	for (*order = 0; *order < ARRAY_SIZE(order_names); ++*order)
		if (!strcasecmp(given->text, order_names[*order]))
			return 0;
	return refuse(given->problem, "--order must be fifo, fair or any, not " QUOTED, given->text);
}

static int take_bound(const struct given *given)
{
	struct given number = *given;
	char what[64];

	*(unsigned int *)given->field = KSEM_UNLIMITED;
	snprintf(what, sizeof(what), "%s, unless '" UNLIMITED "',", given->what);
	number.what = what;
	return strcasecmp(given->text, UNLIMITED) ? take_count(&number) : 0;
}

/* One that cannot be 0 has that value for 'unlimited'. */
static int take_span(const struct given *given)
{
	bool positive = given->option->min;
	char what[64];

	*(uint64_t *)given->field = 0;
	if (positive && !strcasecmp(given->text, UNLIMITED))
		return 0;
	snprintf(what, sizeof(what), positive ? "%s, unless '" UNLIMITED "'," : "%s", given->what);
	return parse_span(what, given->text, !positive, given->field, given->problem);
}

static int take_rate(const struct given *given)
{
	const char *text = given->text, *slash = strchr(text, '/'), *period;
	struct ksem_config *config = given->field;
	char number[32], one_unit[32];

	config->rate = 0;
	config->rate_period_ns = 0;
	if (!strcasecmp(text, UNLIMITED))
		return 0;
	if (!slash || slash - text >= (ssize_t)sizeof(number))
		return refuse(given->problem, "--rate must be N/DURATION, such as 10/min, or %s" QUOTED,
			      "'" UNLIMITED "', not ", text);
	snprintf(number, sizeof(number), "%.*s", (int)(slash - text), text);
	period = slash + 1;
	/* 10/min is 10/1min. */
	if (is_unit(period)) {
		snprintf(one_unit, sizeof(one_unit), "1%.16s", period);
		period = one_unit;
	}
	if (parse_count("the N of --rate", number, 1, KSEM_LIMIT_MAX, &config->rate, given->problem))
		return -1;
	return parse_span("the DURATION of --rate", period, false, &config->rate_period_ns,
			  given->problem);
}

static int take_switch(const struct given *given)
{
	*(unsigned int *)given->field = !!strncmp(given->what, "--no-", 5);
	return 0;
}

static int take_sizes(const struct given *given)
{
	bool none = !strcasecmp(given->text, "none");

	*(const char **)given->field = none ? "" : given->text;
	return none ? 0 : parse_sizes(given->what, given->text, given->problem);
}

static int take_gpus(const struct given *given)
{
	struct sem_spec *spec = given->field;

	spec->gpus = strncmp(given->what, "--no-", 5);
	if (!given->text)
		return 0;
	spec->vendor = given->text;
	if (!strcasecmp(given->text, "nvidia") || !strcasecmp(given->text, "amd"))
		return 0;
	return refuse(given->problem, "--vendor must be nvidia or amd, not " QUOTED, given->text);
}

static char *show_sizes(const struct ksem_config *config)
{
	char *list = must(calloc(count_labels(config->sizes) + 1, SIZE_TEXT_SIZE)), *end = list;
	bool uniform = is_uniform(config->sizes);
	char text[SIZE_TEXT_SIZE];

	for (const char *rest = config->sizes; *rest && !(uniform && *list);)
		end += sprintf(end, "%s%s", *list ? "," : "", size_text(next_size(&rest), text));
	if (!*list)
		strcpy(list, "none");
	return list;
}

static char *show_data(const struct ksem_config *config)
{
	return format_text("'%s'", config->data);
}

static char *show_slots(const struct ksem_config *config)
{
	return format_text("'%s'", config->slots);
}

static char *show_mode(const struct ksem_config *config)
{
	return format_text("%04o", config->mode);
}

static char *show_owner(const struct ksem_config *config)
{
	return format_text("%s", user_name(config->owner));
}

static char *show_group(const struct ksem_config *config)
{
	return format_text("%s", group_name(config->group));
}

static char *show_order(const struct ksem_config *config)
{
	return format_text("%s", config->order < ARRAY_SIZE(order_names) ?
				 order_names[config->order] : "unknown");
}

static char *show_rate(const struct ksem_config *config)
{
	char period[DURATION_SIZE];

	if (!config->rate)
		return format_text(UNLIMITED);
	return format_text("%u/%s", config->rate, duration_text(config->rate_period_ns, period));
}

static char *show_burst(const struct ksem_config *config)
{
	return config->burst == config->rate ? format_text("the rate's N") :
					       format_text("%u", config->burst);
}

/* Where an option's value goes, and where a semaphore's own is read from. */
#define INTO(bit_name, member, function) \
	.bit = KSEM_CONFIG_##bit_name, .take = (function), .offset = offsetof(struct sem_spec, member)
#define READ(kind_name, type, member)							\
	.kind = SETTING_##kind_name, .offset = offsetof(struct ksem_config, member),	\
	.size = sizeof(((type *)0)->member), .source = offsetof(type, member)
#define INFO(kind_name, member)	READ(kind_name, struct ksem_info, member)
#define STAT(kind_name, member)	READ(kind_name, struct ksem_stat, member), .in_stat = true

/* New ones go at the end; see parse_args(). */
const struct setting settings[] = {
	{ { "limit", 0, "N", "permits in all; 0 pauses",
	    INTO(LIMIT, config.limit, take_count), .max = KSEM_LIMIT_MAX },
	  INFO(COUNT, limit), .excludes = KSEM_CONFIG_SLOTS },
	{ { "slots", 0, "A,B,..", "all the devices of a pool, instead of a limit; 0-3 is four",
	    .bit = KSEM_CONFIG_SLOTS, .take = take_slots },
	  INFO(TEXT, slots), .show = show_slots, .for_holders = true },
	{ { "labels", 0, "A,B,..", "as --slots, but each label exactly as it is written",
	    .bit = KSEM_CONFIG_SLOTS, .take = take_slots },
	  .kind = SETTING_NONE },
	{ { "per-slot", 0, "N", "permits for each slot", .otherwise = "1",
	    INTO(PER_SLOT, config.per_slot, take_count), .max = KSEM_LIMIT_MAX },
	  INFO(COUNT, per_slot), .needs = KSEM_CONFIG_SLOTS, .column = "permits for each slot" },
	{ { "mode", 0, "OCTAL", "r lets a user see who holds, w acquire", .otherwise = "0660",
	    INTO(MODE, config.mode, take_mode) },
	  STAT(TEXT, mode), .show = show_mode },
	{ { "owner", 0, "USER", "who may change, revoke and remove", INTO(OWNER, owner, take_text) },
	  STAT(TEXT, owner), .show = show_owner },
	{ { "group", 0, "GROUP", "the group that the mode refers to", INTO(GROUP, group, take_text) },
	  STAT(TEXT, group), .show = show_group },
	{ { "max-waiters", 0, "N", "the longest queue, or 'unlimited'", .otherwise = UNLIMITED,
	    INTO(MAX_WAITERS, config.max_waiters, take_bound), .max = KSEM_UNLIMITED - 1 },
	  INFO(COUNT, max_waiters), .column = "the longest queue, if bounded" },
	{ { "unowned", 0, NULL, "any process may release, and nothing returns at exit",
	    .bit = CONFIG_UNOWNED, FLAG(struct sem_spec, unowned) },
	  .kind = SETTING_NONE },
	{ { "initial", 0, "N", "with --unowned, the permits free at the start, if not all",
	    INTO(INITIAL, config.initial, take_count), .max = KSEM_LIMIT_MAX },
	  .kind = SETTING_NONE },
	{ { "order", 0, "fifo|fair|any", "next is the first, who holds least, or what fits",
	    .otherwise = "fifo", INTO(ORDER, config.order, take_order) },
	  INFO(TEXT, order), .show = show_order, .special = true, .column = "fifo, fair or any" },
	{ { "per-user", 0, "N", "the most for one user, or 'unlimited'", .otherwise = UNLIMITED,
	    INTO(PER_USER, config.per_user, take_bound), .min = 1, .max = KSEM_LIMIT_MAX },
	  INFO(COUNT, per_user), .for_holders = true, .special = true,
	  .column = "the most for one user, if bounded" },
	{ { "rank", 0, "N", "of several names, the lowest is taken first", .otherwise = "0",
	    INTO(RANK, config.rank, take_integer), .min = INT_MIN, .max = INT_MAX },
	  STAT(INTEGER, rank), .special = true, .column = "its turn among several names" },
	{ { "max-hold", 0, "DURATION", "send TERM after this long, or 'unlimited'",
	    .otherwise = UNLIMITED, INTO(MAX_HOLD, config.max_hold_ns, take_span), .min = 1 },
	  INFO(SPAN, max_hold_ns), .for_holders = true, .special = true,
	  .column = "seconds that a hold may last" },
	{ { "grace", 0, "DURATION", "then send KILL after this long", .otherwise = "10s",
	    INTO(GRACE, config.grace_ns, take_span) },
	  INFO(SPAN, grace_ns), .needs = KSEM_CONFIG_MAX_HOLD, .special = true,
	  .column = "seconds from TERM to KILL" },
	{ { "rate", 0, "N/DURATION", "at most N in any such time, or 'unlimited'",
	    .otherwise = UNLIMITED, INTO(RATE, config, take_rate) },
	  INFO(COUNT, rate), .show = show_rate, .special = true,
	  .column = "the most permits in any RATE_PERIOD" },
	{ { "burst", 0, "N", "the most that the rate grants at once, if not its N",
	    INTO(BURST, config.burst, take_count), .min = 1, .max = KSEM_LIMIT_MAX },
	  INFO(COUNT, burst), .show = show_burst, .needs = KSEM_CONFIG_RATE, .special = true,
	  .column = "the most permits at once under the rate" },
	{ { "inherit", 0, NULL, "holders run at a real-time waiter's priority",
	    INTO(INHERIT, config.inherit, take_switch) },
	  INFO(BOOLEAN, inherit), .for_holders = true, .special = true,
	  .column = "whether holders inherit priority" },
	{ { "no-inherit", 0, NULL, "they do not", INTO(INHERIT, config.inherit, take_switch) },
	  .kind = SETTING_NONE },
	{ { "size", 0, "SIZE,..", "of every slot or of each, for jobs with a --need; or 'none'",
	    INTO(SIZES, config.sizes, take_sizes) },
	  INFO(TEXT, sizes), .show = show_sizes, .needs = KSEM_CONFIG_SLOTS,
	  .column = "of every slot, or of each" },
	{ { "rotate", 0, NULL, "among equal slots, take the one that has been idle longest",
	    INTO(ROTATE, config.rotate, take_switch) },
	  INFO(BOOLEAN, rotate), .needs = KSEM_CONFIG_SLOTS, .special = true,
	  .column = "whether the slot idle longest is taken" },
	{ { "no-rotate", 0, NULL, "take the first", INTO(ROTATE, config.rotate, take_switch) },
	  .kind = SETTING_NONE },
	{ { "gpus", 0, NULL, "the slots are this machine's GPUs, or those of them in --slots",
	    .bit = KSEM_CONFIG_DATA, .take = take_gpus },
	  INFO(TEXT, data), .show = show_data },
	{ { "vendor", 0, "nvidia|amd", "as --gpus, on a machine that has the drivers of both",
	    .bit = KSEM_CONFIG_DATA, .take = take_gpus },
	  .kind = SETTING_NONE },
	{ { "no-gpus", 0, NULL, "the slots are only labels", .bit = KSEM_CONFIG_DATA, .take = take_gpus },
	  .kind = SETTING_NONE },
	{ }
};

static void *field_of(const struct setting *setting, const struct ksem_config *config)
{
	return (char *)config + setting->offset;
}

static const struct setting *setting_of(unsigned int bit)
{
	const struct setting *setting = settings;

	while (setting->option.bit != bit)
		setting++;
	return setting;
}

const struct ksem_config *default_config(void)
{
	static struct sem_spec spec;

	if (spec.config.slots)
		return &spec.config;
	spec.config.slots = "";
	spec.config.sizes = "";
	spec.config.data = "";
	for_each_setting(each) {
		const struct opt *option = &each->option;

		if (option->otherwise)
			option->take(&(struct given){ option, option->name, option->otherwise,
						      (char *)&spec + option->offset, NULL, NULL });
	}
	return &spec.config;
}

static bool in_use(const struct setting *setting, const struct ksem_config *config)
{
	if (setting->option.bit == KSEM_CONFIG_SLOTS)
		return *config->slots;
	return memcmp(field_of(setting, config), field_of(setting, default_config()), setting->size);
}

bool setting_applies(const struct setting *setting, const struct ksem_config *config)
{
	if (setting->excludes)
		return !in_use(setting_of(setting->excludes), config);
	return !setting->needs || in_use(setting_of(setting->needs), config);
}

struct ksem_config config_of(const struct ksem_stat *stat, const struct ksem_info *info)
{
	struct ksem_config config = *default_config();

	/* A setting comes after the one that it needs. */
	for_each_setting(each) {
		const char *source = each->in_stat ? (const char *)stat : (const char *)info;

		if (source && setting_applies(each, &config))
			memcpy(field_of(each, &config), source + each->source, each->size);
	}
	config.rate_period_ns = info ? info->rate_period_ns : 0;
	return config;
}

struct ksem_config config_after(struct ksem_config config, const struct ksem_config *change)
{
	config.set = change->set;
	if (change->set & KSEM_CONFIG_RATE) {
		config.rate_period_ns = change->rate_period_ns;
		config.burst = change->rate;
	}
	for_each_setting(each)
		if (change->set & each->option.bit)
			memcpy(field_of(each, &config), field_of(each, change), each->size);
	return config;
}

int resolve_owners(struct sem_spec *spec)
{
	spec->config.owner = geteuid();
	spec->config.group = getegid();
	if (spec->owner && resolve_user(spec->name, spec->owner, &spec->config.owner))
		return EXIT_FAILURE;
	return spec->group ? resolve_group(spec->name, spec->group, &spec->config.group) : 0;
}

char *setting_text(const struct setting *setting, const struct ksem_config *config)
{
	const void *field = field_of(setting, config);
	char span[DURATION_SIZE];

	if (setting->show)
		return setting->show(config);
	switch (setting->kind) {
	case SETTING_INTEGER:
		return format_text("%d", *(const int *)field);
	case SETTING_BOOLEAN:
		return format_text("%s", *(const unsigned int *)field ? "yes" : "no");
	case SETTING_SPAN:
		if (!*(const uint64_t *)field && setting->option.min)
			return format_text(UNLIMITED);
		return format_text("%s", duration_text(*(const uint64_t *)field, span));
	default:
		if (*(const unsigned int *)field == KSEM_UNLIMITED)
			return format_text(UNLIMITED);
		return format_text("%u", *(const unsigned int *)field);
	}
}

static int check_setting(const struct setting *setting, const struct ksem_config *config,
			 unsigned int known, bool unowned, struct problem *problem)
{
	if (unowned && setting->for_holders && in_use(setting, config))
		return refuse(problem, "an unowned semaphore has no holders, so no --%s",
			      setting->option.name);
	if (!(known & (setting->needs | setting->excludes)) || setting_applies(setting, config))
		return 0;
	if (setting->excludes)
		return refuse(problem, "slots fix the limit, so leave out --limit; %s",
			      "--per-slot 0 pauses, and --slots '' --limit N drops the slots");
	return refuse(problem, "--%s needs --%s %s", setting->option.name,
		      setting_of(setting->needs)->option.name, setting_of(setting->needs)->option.value);
}

static int check_sizes(const struct ksem_config *config, unsigned int known, struct problem *problem)
{
	unsigned int slots = count_labels(config->slots), sizes = count_labels(config->sizes);

	if (sizes && config->per_slot > 1)
		return refuse(problem, "slots are shared by --size or by --per-slot, not both; %s",
			      config->set & KSEM_CONFIG_SIZES ? "use --per-slot 1" : "add --size none");
	if (sizes < 2 || !slots || !(known & KSEM_CONFIG_SLOTS))
		return 0;
	if (!(config->set & KSEM_CONFIG_SIZES))
		return is_uniform(config->sizes) || !(config->set & KSEM_CONFIG_SLOTS) ? 0 :
		       refuse(problem, "its slots differ in size, so a new one needs --size or --gpus");
	if (sizes != slots)
		return refuse(problem, "--size has %u sizes for %u slots; give one for all, or one for each",
			      sizes, slots);
	return 0;
}

int check_settings(const struct ksem_config *config, unsigned int known, bool unowned,
		   struct problem *problem)
{
	unsigned int slots = count_labels(config->slots);

	for_each_setting(each)
		if ((config->set & each->option.bit) &&
		    check_setting(each, config, known, unowned, problem))
			return -1;
	if (unowned && config->order == KSEM_ORDER_FAIR)
		return refuse(problem, "an unowned semaphore has no holders, so no --order fair");
	if ((uint64_t)slots * config->per_slot > KSEM_LIMIT_MAX)
		return refuse(problem, "%u slots of %u permits each pass the largest limit, %d", slots,
			      config->per_slot, KSEM_LIMIT_MAX);
	if (config->rate &&
	    (config->rate_period_ns + config->rate - 1) / config->rate > SAVING_MAX_NS / config->burst)
		return refuse(problem, "--burst %u takes over 100 years to save up at its --rate",
			      config->burst);
	return check_sizes(config, known, problem);
}

static bool differs(const struct setting *setting, const struct ksem_config *has,
		    const struct ksem_config *wanted)
{
	char *a, *b;
	bool result;

	if (setting->kind == SETTING_NONE || !setting_applies(setting, wanted))
		return false;
	/* Two users may have one name. */
	if (setting->in_stat || !setting->show)
		return memcmp(field_of(setting, has), field_of(setting, wanted), setting->size);
	a = setting->show(has);
	b = setting->show(wanted);
	result = strcmp(a, b);
	free(a);
	free(b);
	return result;
}

unsigned int compare_settings(const struct ksem_stat *stat, const struct ksem_info *info,
			      const struct ksem_config *wanted)
{
	struct ksem_config has = config_of(stat, info);
	unsigned int bits = 0;

	for_each_setting(each)
		if ((info || each->in_stat) && differs(each, &has, wanted))
			bits |= each->option.bit;
	return bits;
}

char *describe_options(const struct ksem_config *config)
{
	char *text = must(strdup(""));

	for_each_setting(each) {
		char *before = text, *value;

		if (!each->special || !differs(each, default_config(), config))
			continue;
		value = setting_text(each, config);
		text = format_text("%s%s%s=%s", before, *before ? "," : "", each->option.name, value);
		free(value);
		free(before);
	}
	return text;
}
