// SPDX-License-Identifier: GPL-2.0-only
/* ksem list */
#include <stdio.h>
#include <stdlib.h>

#include "subcommands.h"
#include "survey.h"
#include "table.h"
#include "users.h"

enum {
	NAME, LIMIT, HELD, FREE, WAITERS, OWNER, GROUP, MODE, SLOTS, PER_SLOT, HOLDERS, MAX_WAITERS,
	TEMPORARY, UNOWNED, GATED, GRANTS, TIMEOUTS, REFUSALS, WAIT_TOTAL, WAIT_MAX,
};

static const struct column columns[] = {
	[NAME] = { "NAME", COLUMN_TEXT, true, "the semaphore" },
	[LIMIT] = { "LIMIT", COLUMN_NUMBER, true, "permits in all" },
	[HELD] = { "HELD", COLUMN_NUMBER, true, "permits granted" },
	[FREE] = { "FREE", COLUMN_NUMBER, true, "the limit less those held, never below 0" },
	[WAITERS] = { "WAITERS", COLUMN_NUMBER, true, "requests in the queue" },
	[OWNER] = { "OWNER", COLUMN_TEXT, true, "its user" },
	[GROUP] = { "GROUP", COLUMN_TEXT, true, "its group" },
	[MODE] = { "MODE", COLUMN_TEXT, true, "permission bits, in octal" },
	[SLOTS] = { "SLOTS", COLUMN_TEXT, true, "its labels" },
	[PER_SLOT] = { "PER_SLOT", COLUMN_NUMBER, false, "permits for each label" },
	[HOLDERS] = { "HOLDERS", COLUMN_NUMBER, false, "holds" },
	[MAX_WAITERS] = { "MAX_WAITERS", COLUMN_NUMBER, false, "the longest queue, if bounded" },
	[TEMPORARY] = { "TEMPORARY", COLUMN_BOOLEAN, false, "whether it goes when unused" },
	[UNOWNED] = { "UNOWNED", COLUMN_BOOLEAN, false, "whether any process may release" },
	[GATED] = { "GATED", COLUMN_BOOLEAN, false, "whether it has a gate" },
	[GRANTS] = { "GRANTS", COLUMN_NUMBER, false, "requests granted" },
	[TIMEOUTS] = { "TIMEOUTS", COLUMN_NUMBER, false, "requests that timed out" },
	[REFUSALS] = { "REFUSALS", COLUMN_NUMBER, false, "requests refused: busy, full or too big" },
	[WAIT_TOTAL] = { "WAIT_TOTAL", COLUMN_NUMBER, false, "seconds of all finished waits" },
	[WAIT_MAX] = { "WAIT_MAX", COLUMN_NUMBER, false, "seconds of the longest of them" },
};

_Static_assert(ARRAY_SIZE(columns) <= COLUMNS_MAX, "too many columns");

static const struct table_type type = { "semaphores", columns, ARRAY_SIZE(columns), true };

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
	if (info->nr_slots)
		table_number(table, PER_SLOT, info->per_slot);
	table_number(table, HOLDERS, info->holders);
	if (info->max_waiters != KSEM_UNLIMITED)
		table_number(table, MAX_WAITERS, info->max_waiters);
	table_boolean(table, TEMPORARY, info->stat->kind & KSEM_KIND_TEMPORARY);
	table_boolean(table, UNOWNED, info->stat->kind & KSEM_KIND_UNOWNED);
	table_boolean(table, GATED, info->stat->kind & KSEM_KIND_GATED);
	table_number(table, GRANTS, info->grants);
	table_number(table, TIMEOUTS, info->timeouts);
	table_number(table, REFUSALS, info->refusals);
	table_seconds(table, WAIT_TOTAL, info->wait_total_ns, 3);
	table_seconds(table, WAIT_MAX, info->wait_max_ns, 3);
}

static int list(struct args *args)
{
	struct survey survey;
	struct table table;

	if (table_parse(&table, &type, args))
		return misuse(args);
	if (survey_take(&survey, args->words, args->count))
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
	.run = list,
};
