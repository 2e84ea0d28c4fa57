// SPDX-License-Identifier: GPL-2.0-only
/* ksem list */
#include <stdio.h>
#include <stdlib.h>

#include "command.h"
#include "output/table.h"
#include "output/users.h"
#include "sem/compare.h"
#include "sem/survey.h"

enum {
	NAME, LIMIT, HELD, FREE, WAITERS, OWNER, GROUP, MODE, SLOTS, PER_SLOT, HOLDERS, MAX_WAITERS,
	TEMPORARY, UNOWNED, GATED, GRANTS, TIMEOUTS, REFUSALS, WAIT_TOTAL, WAIT_MAX, ORDER,
	PER_USER, RANK, MAX_HOLD, GRACE, RATE, RATE_PERIOD, BURST, INHERIT, EXPIRIES, OPTIONS,
};

static const struct column columns[] = {
	[NAME] = { "NAME", COLUMN_TEXT, USUAL, "the semaphore" },
	[LIMIT] = { "LIMIT", COLUMN_NUMBER, USUAL, "permits in all" },
	[HELD] = { "HELD", COLUMN_NUMBER, USUAL, "permits granted" },
	[FREE] = { "FREE", COLUMN_NUMBER, USUAL, "permits that can still be granted" },
	[WAITERS] = { "WAITERS", COLUMN_NUMBER, USUAL, "requests in the queue" },
	[OWNER] = { "OWNER", COLUMN_TEXT, USUAL, "its user" },
	[GROUP] = { "GROUP", COLUMN_TEXT, USUAL, "its group" },
	[MODE] = { "MODE", COLUMN_TEXT, USUAL, "permission bits, in octal" },
	[SLOTS] = { "SLOTS", COLUMN_TEXT, USUAL, "its labels" },
	[PER_SLOT] = { "PER_SLOT", COLUMN_NUMBER, ON_REQUEST, "permits for each label" },
	[HOLDERS] = { "HOLDERS", COLUMN_NUMBER, ON_REQUEST, "holds" },
	[MAX_WAITERS] = { "MAX_WAITERS", COLUMN_NUMBER, ON_REQUEST, "the longest queue, if bounded" },
	[TEMPORARY] = { "TEMPORARY", COLUMN_BOOLEAN, ON_REQUEST, "whether it goes when unused" },
	[UNOWNED] = { "UNOWNED", COLUMN_BOOLEAN, ON_REQUEST, "whether any process may release" },
	[GATED] = { "GATED", COLUMN_BOOLEAN, ON_REQUEST, "whether it has a gate" },
	[GRANTS] = { "GRANTS", COLUMN_NUMBER, ON_REQUEST, "requests granted" },
	[TIMEOUTS] = { "TIMEOUTS", COLUMN_NUMBER, ON_REQUEST, "requests that timed out" },
	[REFUSALS] = { "REFUSALS", COLUMN_NUMBER, ON_REQUEST, "refused as busy, full or too big" },
	[WAIT_TOTAL] = { "WAIT_TOTAL", COLUMN_NUMBER, ON_REQUEST, "seconds of all finished waits" },
	[WAIT_MAX] = { "WAIT_MAX", COLUMN_NUMBER, ON_REQUEST, "seconds of the longest of them" },
	[ORDER] = { "ORDER", COLUMN_TEXT, ON_REQUEST, "fifo, fair or any" },
	[PER_USER] = { "PER_USER", COLUMN_NUMBER, ON_REQUEST, "the most for one user, if bounded" },
	[RANK] = { "RANK", COLUMN_NUMBER, ON_REQUEST, "its turn among several names" },
	[MAX_HOLD] = { "MAX_HOLD", COLUMN_NUMBER, ON_REQUEST, "seconds that a hold may last" },
	[GRACE] = { "GRACE", COLUMN_NUMBER, ON_REQUEST, "seconds from TERM to KILL" },
	[RATE] = { "RATE", COLUMN_NUMBER, ON_REQUEST, "permits granted in each period" },
	[RATE_PERIOD] = { "RATE_PERIOD", COLUMN_NUMBER, ON_REQUEST, "seconds of that period" },
	[BURST] = { "BURST", COLUMN_NUMBER, ON_REQUEST, "the most permits at once under the rate" },
	[INHERIT] = { "INHERIT", COLUMN_BOOLEAN, ON_REQUEST, "whether holders inherit priority" },
	[EXPIRIES] = { "EXPIRIES", COLUMN_NUMBER, ON_REQUEST, "holds that reached MAX_HOLD" },
	[OPTIONS] = { "OPTIONS", COLUMN_TEXT, IF_USED, "those from ORDER to INHERIT that are set" },
};

_Static_assert(ARRAY_SIZE(columns) <= COLUMNS_MAX, "too many columns");

static const struct table_type type = { "semaphores", columns, ARRAY_SIZE(columns), true };

static void add_queue_and_time(struct table *table, const struct ksem_info *info)
{
	table_text(table, ORDER, order_name(info->order));
	if (info->per_user != KSEM_UNLIMITED)
		table_number(table, PER_USER, info->per_user);
	table_integer(table, RANK, info->stat->rank);
	if (info->max_hold_ns) {
		table_seconds(table, MAX_HOLD, info->max_hold_ns, 3);
		table_seconds(table, GRACE, info->grace_ns, 3);
	}
	if (info->rate) {
		table_number(table, RATE, info->rate);
		table_seconds(table, RATE_PERIOD, info->rate_period_ns, 3);
		table_number(table, BURST, info->burst);
	}
	table_boolean(table, INHERIT, info->inherit);
	table_number(table, EXPIRIES, info->expiries);
	if (table_shows(table, OPTIONS)) {
		char *options = describe_options(info);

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
	add_queue_and_time(table, info);
}

static int list(struct args *args)
{
	struct survey survey;
	struct table table;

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
