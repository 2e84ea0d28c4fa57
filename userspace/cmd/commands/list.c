// SPDX-License-Identifier: GPL-2.0-only
/* ksem list */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "command.h"
#include "output/say.h"
#include "output/table.h"
#include "output/users.h"
#include "parse/settings.h"
#include "sem/survey.h"

enum {
	NAME, LIMIT, HELD, FREE, WAITERS, OWNER, GROUP, MODE, SLOTS, OPTIONS, HOLDERS, TEMPORARY,
	UNOWNED, GATED, DRAINED, GRANTS, TIMEOUTS, REFUSALS, EXPIRIES, WAIT_TOTAL, WAIT_MAX,
	RATE_PERIOD, FIRST_SETTING,
};

/* The rest come from the table of settings. */
static struct column columns[COLUMNS_MAX] = {
	[NAME] = { "NAME", COLUMN_TEXT, USUAL, "the semaphore" },
	[LIMIT] = { "LIMIT", COLUMN_NUMBER, USUAL, "permits in all" },
	[HELD] = { "HELD", COLUMN_NUMBER, USUAL, "permits granted" },
	[FREE] = { "FREE", COLUMN_NUMBER, USUAL, "permits that can still be granted" },
	[WAITERS] = { "WAITERS", COLUMN_NUMBER, USUAL, "requests in the queue" },
	[OWNER] = { "OWNER", COLUMN_TEXT, USUAL, "its user" },
	[GROUP] = { "GROUP", COLUMN_TEXT, USUAL, "its group" },
	[MODE] = { "MODE", COLUMN_TEXT, USUAL, "permission bits, in octal" },
	[SLOTS] = { "SLOTS", COLUMN_TEXT, USUAL, "the labels of its slots" },
	[OPTIONS] = { "OPTIONS", COLUMN_TEXT, IF_USED, "those from ORDER to INHERIT, and ROTATE, that are set" },
	[HOLDERS] = { "HOLDERS", COLUMN_NUMBER, ON_REQUEST, "holds" },
	[TEMPORARY] = { "TEMPORARY", COLUMN_BOOLEAN, ON_REQUEST, "whether it goes when unused" },
	[UNOWNED] = { "UNOWNED", COLUMN_BOOLEAN, ON_REQUEST, "whether any process may release" },
	[GATED] = { "GATED", COLUMN_BOOLEAN, ON_REQUEST, "whether it has a gate" },
	[DRAINED] = { "DRAINED", COLUMN_BOOLEAN, IF_USED, "whether all of it is out of service" },
	[GRANTS] = { "GRANTS", COLUMN_NUMBER, ON_REQUEST, "requests granted" },
	[TIMEOUTS] = { "TIMEOUTS", COLUMN_NUMBER, ON_REQUEST, "requests that timed out" },
	[REFUSALS] = { "REFUSALS", COLUMN_NUMBER, ON_REQUEST, "refused as busy, full or too big" },
	[EXPIRIES] = { "EXPIRIES", COLUMN_NUMBER, ON_REQUEST, "holds that reached MAX_HOLD" },
	[WAIT_TOTAL] = { "WAIT_TOTAL", COLUMN_NUMBER, ON_REQUEST, "seconds of all finished waits" },
	[WAIT_MAX] = { "WAIT_MAX", COLUMN_NUMBER, ON_REQUEST, "seconds of the longest of them" },
	[RATE_PERIOD] = { "RATE_PERIOD", COLUMN_NUMBER, ON_REQUEST, "seconds that RATE is counted in" },
};

static struct table_type type = { "semaphores", columns, FIRST_SETTING, true };

static void add_setting_columns(void)
{
	for_each_setting(each) {
		enum column_kind kind = each->kind == SETTING_BOOLEAN ? COLUMN_BOOLEAN :
					each->kind == SETTING_TEXT ? COLUMN_TEXT : COLUMN_NUMBER;
		char *name;

		if (!each->column)
			continue;
		name = must(strdup(each->option.name));
		for (char *byte = name; *byte; byte++)
			*byte = *byte == '-' ? '_' : toupper(*byte);
		columns[type.nr_columns++] = (struct column){ name, kind, ON_REQUEST, each->column };
	}
}

/* A setting that is unlimited or none has an empty cell. */
static void add_setting(struct table *table, size_t column, const struct setting *setting,
			const struct ksem_config *config)
{
	const void *field = (const char *)config + setting->offset;
	char *text = setting_text(setting, config);

	if (!strcmp(text, "unlimited") || !strcmp(text, "none"))
		table_text(table, column, "");
	else if (setting->kind == SETTING_SPAN)
		table_seconds(table, column, *(const uint64_t *)field, 3);
	else if (setting->kind == SETTING_COUNT)
		table_number(table, column, *(const unsigned int *)field);
	else
		table_text(table, column, text);
	free(text);
}

static void add_settings(struct table *table, const struct ksem_info *info)
{
	struct ksem_config config = config_of(info->stat, info);
	size_t column = FIRST_SETTING;

	for_each_setting(each) {
		if (each->column && table_shows(table, column) && setting_applies(each, &config))
			add_setting(table, column, each, &config);
		column += !!each->column;
	}
	if (info->rate)
		table_seconds(table, RATE_PERIOD, info->rate_period_ns, 3);
	if (table_shows(table, OPTIONS)) {
		char *options = describe_options(&config);

		table_text(table, OPTIONS, options);
		free(options);
	}
}

static void add_row(struct table *table, const struct ksem_info *info)
{
	char mode[16];

	snprintf(mode, sizeof(mode), "%04o", info->stat->mode);
	table_add_row(table);
	table_text(table, NAME, info->name);
	table_number(table, LIMIT, info->limit);
	table_number(table, HELD, info->held);
	table_number(table, FREE, info->free);
	table_number(table, WAITERS, info->waiters);
	table_text(table, OWNER, user_name(info->stat->owner));
	table_text(table, GROUP, group_name(info->stat->group));
	table_text(table, MODE, mode);
	table_text(table, SLOTS, info->slots);
	table_number(table, HOLDERS, info->holders);
	table_boolean(table, TEMPORARY, info->stat->kind & KSEM_KIND_TEMPORARY);
	table_boolean(table, UNOWNED, info->stat->kind & KSEM_KIND_UNOWNED);
	table_boolean(table, GATED, info->stat->kind & KSEM_KIND_GATED);
	table_boolean(table, DRAINED, info->stat->kind & KSEM_KIND_DRAINED);
	table_number(table, GRANTS, info->grants);
	table_number(table, TIMEOUTS, info->timeouts);
	table_number(table, REFUSALS, info->refusals);
	table_number(table, EXPIRIES, info->expiries);
	table_seconds(table, WAIT_TOTAL, info->wait_total_ns, 3);
	table_seconds(table, WAIT_MAX, info->wait_max_ns, 3);
	add_settings(table, info);
}

static int list(struct args *args)
{
	struct survey survey;
	struct table table;

	add_setting_columns();
	if (table_parse(&table, &type, args))
		return misuse(args);
	if (survey_take(&survey, args))
		return EXIT_FAILURE;
	table_start(&table);
	for (size_t i = 0; i < survey.count; i++)
		add_row(&table, survey.infos[i]);
	table_finish(&table);
	survey_free(&survey);
	return survey.status;
}

const struct command list_command = {
	.name = "list",
	.synopsis = "[OPTION..] [NAME..]",
	.summary = "Show semaphores",
	.table = &type,
	.example = "ksem list -o +order,per_user\n"
		   "ksem list -rno free gpu\n",
	.run = list,
};
