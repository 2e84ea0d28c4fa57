// SPDX-License-Identifier: GPL-2.0-only
/* ksem who */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "command.h"
#include "output/say.h"
#include "output/table.h"
#include "output/users.h"
#include "parse/size.h"
#include "sem/survey.h"

enum {
	NAME, ID, STATE, PERMITS, PID, USER, SECONDS, SLOTS, AMOUNT, SIZE, USED, FREE, COMMAND,
	STOPPED, EXPIRES, PRIORITY, WANTS, NOTE, UID, VIA, RELEASED, WITH, DISTINCT,
};

static const struct column columns[] = {
	[NAME] = { "NAME", COLUMN_TEXT, USUAL, "the semaphore" },
	[ID] = { "ID", COLUMN_NUMBER, USUAL, "for 'ksem kill', 'revoke' and 'priority'" },
	[STATE] = { "STATE", COLUMN_TEXT, USUAL, "holding or waiting" },
	[PERMITS] = { "PERMITS", COLUMN_NUMBER, USUAL, "permits held or asked for" },
	[PID] = { "PID", COLUMN_NUMBER, USUAL, "the process, if it can be seen from here" },
	[USER] = { "USER", COLUMN_TEXT, USUAL, "its real user" },
	[SECONDS] = { "SECONDS", COLUMN_NUMBER, USUAL, "how long it has held or waited" },
	[SLOTS] = { "SLOTS", COLUMN_TEXT, USUAL, "the slots held" },
	[AMOUNT] = { "AMOUNT", COLUMN_TEXT, IF_USED, "how much of each it has, or a waiter's need" },
	[SIZE] = { "SIZE", COLUMN_TEXT, IF_USED, "the size of each" },
	[USED] = { "USED", COLUMN_TEXT, IF_USED, "how much of each is granted, to anyone" },
	[FREE] = { "FREE", COLUMN_TEXT, IF_USED, "how much of each can still be granted" },
	[COMMAND] = { "COMMAND", COLUMN_TEXT, USUAL, "the name of the process or driver" },
	[STOPPED] = { "STOPPED", COLUMN_BOOLEAN, IF_USED, "whether the process is stopped" },
	[EXPIRES] = { "EXPIRES", COLUMN_NUMBER, IF_USED, "seconds left under --max-hold" },
	[PRIORITY] = { "PRIORITY", COLUMN_NUMBER, IF_USED, "a waiter's priority" },
	[WANTS] = { "WANTS", COLUMN_TEXT, IF_USED, "the slots that a waiter takes, if not any" },
	[NOTE] = { "NOTE", COLUMN_TEXT, USUAL, "from --note" },
	[UID] = { "UID", COLUMN_NUMBER, ON_REQUEST, "the user's number" },
	[VIA] = { "VIA", COLUMN_TEXT, ON_REQUEST, "call, poll, gate, driver, jobserver or reserve" },
	[RELEASED] = { "RELEASED", COLUMN_BOOLEAN, ON_REQUEST, "whether only its sharers use it" },
	[WITH] = { "WITH", COLUMN_TEXT, ON_REQUEST, "the slot that a waiter must get" },
	[DISTINCT] = { "DISTINCT", COLUMN_BOOLEAN, ON_REQUEST, "whether it waits with --distinct" },
};

static const struct table_type type = { "requests", columns, ARRAY_SIZE(columns), true };

static const char *via(unsigned int flags)
{
	if (flags & KSEM_WHO_DRIVER)
		return "driver";
	if (flags & KSEM_WHO_FOR_USER)
		return "reserve";
	if (flags & KSEM_WHO_JOBSERVER)
		return "jobserver";
	if (flags & KSEM_WHO_GATE)
		return "gate";
	return flags & KSEM_WHO_POLLED ? "poll" : "call";
}

static void add_row(struct table *table, const char *name, const struct ksem_entry *entry)
{
	table_add_row(table);
	table_text(table, NAME, name);
	table_number(table, ID, entry->id);
	table_text(table, STATE, entry->flags & KSEM_WHO_WAITING ? "waiting" : "holding");
	table_number(table, PERMITS, entry->permits);
	if (entry->pid)
		table_number(table, PID, entry->pid);
	table_text(table, USER, user_name(entry->uid));
	table_seconds(table, SECONDS, entry->age_ns, 1);
	table_text(table, SLOTS, entry->slots);
	table_text(table, COMMAND, entry->command);
	table_text(table, NOTE, entry->note);
	table_number(table, UID, entry->uid);
	table_text(table, VIA, via(entry->flags));
	table_boolean(table, RELEASED, entry->flags & KSEM_WHO_RELEASED);
	table_boolean(table, STOPPED, entry->flags & KSEM_WHO_STOPPED);
	if (entry->flags & KSEM_WHO_MAX_HOLD)
		table_seconds(table, EXPIRES, entry->expires_ns, 1);
	if (entry->flags & KSEM_WHO_WAITING)
		table_integer(table, PRIORITY, entry->priority);
	table_text(table, WANTS, entry->wants);
	table_text(table, WITH, entry->with);
	table_boolean(table, DISTINCT, entry->flags & KSEM_WHO_DISTINCT);
}

/* One figure for each of the entry's slots, in the columns from AMOUNT to FREE. */
static void add_sizes(struct table *table, const struct ksem_info *info, const struct slot_map *map,
		      const struct ksem_entry *entry)
{
	const char *label = entry->slots, *counts = entry->slot_permits, *needs = entry->slot_needs;
	size_t count = count_labels(label);
	uint64_t *figures = must(calloc(4 * count + 1, sizeof(*figures)));

	for (size_t i = 0; i < count; i++, label += strcspn(label, ",") + 1) {
		const struct slot *slot = slot_labelled(map, label) ?: &(struct slot){ };

		figures[i] = next_size(&counts) * (next_size(&needs) ?: slot->state.size);
		figures[count + i] = slot->state.size;
		figures[2 * count + i] = slot->state.used;
		figures[3 * count + i] = amount_free(slot, info);
	}
	for (size_t i = 0; i < 4; i++)
		table_sizes(table, AMOUNT + i, figures + i * count, count);
	free(figures);
}

struct query {
	struct survey survey;
	struct table table;
	const char *user;	/* or NULL */
	uid_t uid;
};

static void add_rows(struct query *query, const struct ksem_info *info, struct ksem_entry **entries,
		     unsigned int waiting)
{
	struct slot_map map;
	bool sized = entries && !waiting && *info->sizes && !survey_slots(&query->survey, info, &map);

	for (; entries && *entries; entries++) {
		if (((*entries)->flags & KSEM_WHO_WAITING) != waiting ||
		    (query->user && (*entries)->uid != query->uid))
			continue;
		add_row(&query->table, info->name, *entries);
		if (sized)
			add_sizes(&query->table, info, &map, *entries);
		else if ((*entries)->need)
			table_size(&query->table, AMOUNT, (*entries)->need);
	}
	if (sized)
		slot_map_free(&map);
}

static const struct opt options[] = {
	OPTIONS_OF(named_table_options, struct query, table),
	{ "user", 0, "USER", "only this user's; a name or a number", TEXT(struct query, user) },
	{ }
};

static const struct syntax syntax = { .options = options, .optional = INT_MAX };

static int who(struct args *args)
{
	struct ksem_entry ***entries;
	struct query query = { };
	struct survey *survey = &query.survey;

	if (parse_args(args, &syntax, &query) || table_check(&query.table, &type, args))
		return misuse(args);
	if (query.user && resolve_user("who", query.user, &query.uid))
		return EXIT_FAILURE;
	if (survey_take(survey, args))
		return EXIT_FAILURE;
	entries = must(calloc(survey->count + 1, sizeof(*entries)));
	for (size_t i = 0; i < survey->count; i++)
		entries[i] = survey_entries(survey, survey->infos[i], ksem_who);

	table_start(&query.table);
	for (size_t i = 0; i < survey->count; i++)
		add_rows(&query, survey->infos[i], entries[i], 0);
	for (size_t i = 0; i < survey->count; i++) {
		add_rows(&query, survey->infos[i], entries[i], KSEM_WHO_WAITING);
		ksem_free(entries[i]);
	}
	table_finish(&query.table);
	free(entries);
	survey_free(survey);
	return survey->status;
}

const struct command who_command = {
	.name = "who",
	.synopsis = "[OPTION..] [NAME..]",
	.summary = "Show holders, then waiters in order",
	.syntax = &syntax,
	.table = &type,
	.example = "ksem who --user \"$USER\" gpu\n",
	.run = who,
};
