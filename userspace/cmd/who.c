// SPDX-License-Identifier: GPL-2.0-only
/* ksem who */
#include <errno.h>
#include <stdlib.h>

#include "explain.h"
#include "say.h"
#include "subcommands.h"
#include "survey.h"
#include "table.h"
#include "users.h"

enum { NAME, ID, STATE, PERMITS, PID, USER, SECONDS, SLOTS, COMMAND, NOTE, UID, VIA, RELEASED };

static const struct column columns[] = {
	[NAME] = { "NAME", COLUMN_TEXT, true, "the semaphore" },
	[ID] = { "ID", COLUMN_NUMBER, true, "for 'ksem revoke'" },
	[STATE] = { "STATE", COLUMN_TEXT, true, "holding or waiting" },
	[PERMITS] = { "PERMITS", COLUMN_NUMBER, true, "permits held or asked for" },
	[PID] = { "PID", COLUMN_NUMBER, true, "the process, if it can be seen from here" },
	[USER] = { "USER", COLUMN_TEXT, true, "its real user" },
	[SECONDS] = { "SECONDS", COLUMN_NUMBER, true, "how long it has held or waited" },
	[SLOTS] = { "SLOTS", COLUMN_TEXT, true, "the labels held" },
	[COMMAND] = { "COMMAND", COLUMN_TEXT, true, "the name of the process or driver" },
	[NOTE] = { "NOTE", COLUMN_TEXT, true, "from --note" },
	[UID] = { "UID", COLUMN_NUMBER, false, "the user's number" },
	[VIA] = { "VIA", COLUMN_TEXT, false, "how it asked: call, poll, gate or driver" },
	[RELEASED] = { "RELEASED", COLUMN_BOOLEAN, false, "whether only an open gate keeps it" },
};

static const struct table_type type = { "requests", columns, ARRAY_SIZE(columns), true };

static const char *via(unsigned int flags)
{
	if (flags & KSEM_WHO_DRIVER)
		return "driver";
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
}

static struct ksem_entry **entries_of(struct survey *survey, const struct ksem_info *info)
{
	struct ksem_entry **entries;
	struct ksem *sem;

	if (!info->held && !info->waiters)
		return NULL;
	sem = ksem_open_with(info->name, KSEM_OPEN_LOOK, NULL);
	entries = sem ? ksem_who(sem) : NULL;
	/* It may have gone, or been closed to the caller, since the survey. */
	if (!entries && errno != ENOENT && errno != EACCES)
		survey->status = explain(info->name, errno);
	ksem_close(sem);
	return entries;
}

static void add_rows(struct table *table, const char *name, struct ksem_entry **entries,
		     unsigned int waiting)
{
	for (; entries && *entries; entries++)
		if (((*entries)->flags & KSEM_WHO_WAITING) == waiting)
			add_row(table, name, *entries);
}

static int who(struct args *args)
{
	struct ksem_entry ***entries;
	struct survey survey;
	struct table table;

	if (table_parse(&table, &type, args))
		return misuse(args);
	if (survey_take(&survey, args->words, args->count))
		return EXIT_FAILURE;
	entries = must(calloc(survey.count + 1, sizeof(*entries)));
	for (size_t i = 0; i < survey.count; i++)
		entries[i] = entries_of(&survey, survey.infos[i]);

	table_start(&table);
	for (size_t i = 0; i < survey.count; i++)
		add_rows(&table, survey.infos[i]->name, entries[i], 0);
	for (size_t i = 0; i < survey.count; i++) {
		add_rows(&table, survey.infos[i]->name, entries[i], KSEM_WHO_WAITING);
		ksem_free(entries[i]);
	}
	table_finish(&table);
	free(entries);
	survey_free(&survey);
	return survey.status;
}

const struct command who_command = {
	.name = "who",
	.synopsis = "[OPTION..] [NAME..]",
	.summary = "Show holders, then waiters in order",
	.table = &type,
	.run = who,
};
