// SPDX-License-Identifier: GPL-2.0-only
/* ksem slots */
#include <errno.h>
#include <sys/param.h>

#include "command.h"
#include "output/explain.h"
#include "output/say.h"
#include "output/table.h"
#include "output/users.h"
#include "sem/slot-map.h"
#include "sem/survey.h"

enum { NAME, SLOT, STATE, FREE, ID, PERMITS, PID, USER, SECONDS, COMMAND, NOTE, HELD, UID };

static const struct column columns[] = {
	[NAME] = { "NAME", COLUMN_TEXT, USUAL, "the semaphore" },
	[SLOT] = { "SLOT", COLUMN_TEXT, USUAL, "its label; a slot has a row for each of its holders" },
	[STATE] = { "STATE", COLUMN_TEXT, USUAL, "free, held, draining or paused" },
	[FREE] = { "FREE", COLUMN_NUMBER, USUAL, "permits that the slot can still give" },
	[ID] = { "ID", COLUMN_NUMBER, USUAL, "the hold, as in 'ksem who'" },
	[PERMITS] = { "PERMITS", COLUMN_NUMBER, USUAL, "its permits on this slot" },
	[PID] = { "PID", COLUMN_NUMBER, USUAL, "the process, if it can be seen from here" },
	[USER] = { "USER", COLUMN_TEXT, USUAL, "its real user" },
	[SECONDS] = { "SECONDS", COLUMN_NUMBER, USUAL, "the age of the hold" },
	[COMMAND] = { "COMMAND", COLUMN_TEXT, USUAL, "the name of the process or driver" },
	[NOTE] = { "NOTE", COLUMN_TEXT, USUAL, "from --note" },
	[HELD] = { "HELD", COLUMN_NUMBER, ON_REQUEST, "the permits of all holders on this slot" },
	[UID] = { "UID", COLUMN_NUMBER, ON_REQUEST, "the user's number" },
};

static const struct table_type type = { "slots", columns, ARRAY_SIZE(columns), true };

static const char *state_of(const struct slot *slot, const struct ksem_info *info)
{
	if (slot->dropped)
		return "draining";
	if (slot->held)
		return "held";
	return info->per_slot ? "free" : "paused";
}

static void add_row(struct table *table, const struct ksem_info *info, const struct slot *slot)
{
	bool has_room = *slot->label && !slot->dropped && slot->held < info->per_slot;

	table_add_row(table);
	table_text(table, NAME, info->name);
	table_text(table, SLOT, slot->label);
	table_text(table, STATE, state_of(slot, info));
	table_number(table, FREE, has_room ? MIN(info->per_slot - slot->held, info->free) : 0);
	table_number(table, HELD, slot->held);
}

static void add_holder(struct table *table, const struct slot_use *use)
{
	const struct ksem_entry *hold = use->hold;

	table_number(table, ID, hold->id);
	table_number(table, PERMITS, use->permits);
	if (hold->pid)
		table_number(table, PID, hold->pid);
	table_text(table, USER, user_name(hold->uid));
	table_seconds(table, SECONDS, hold->age_ns, 1);
	table_text(table, COMMAND, hold->command);
	table_text(table, NOTE, hold->note);
	table_number(table, UID, hold->uid);
}

static void add_rows(struct table *table, struct survey *survey, const struct ksem_info *info)
{
	struct ksem *sem = ksem_open_with(info->name, KSEM_OPEN_LOOK, NULL);
	struct slot_map map;

	if (!sem || slot_map_take(&map, sem, info)) {
		survey_failed(survey, info, errno);
		ksem_close(sem);
		return;
	}
	if (!map.slots && survey->named)
		survey->status = say("%s: it has no slots; 'ksem who %s' shows its holders",
				     info->name, info->name);
	for (const struct slot *slot = map.slots; slot; slot = slot->next) {
		if (!slot->uses)
			add_row(table, info, slot);
		for (const struct slot_use *use = slot->uses; use; use = use->next) {
			add_row(table, info, slot);
			add_holder(table, use);
		}
	}
	slot_map_free(&map);
	ksem_close(sem);
}

static int slots(struct args *args)
{
	struct survey survey;
	struct table table;

	if (table_parse(&table, &type, args))
		return misuse(args);
	if (survey_take(&survey, args))
		return EXIT_FAILURE;
	table_start(&table);
	for (size_t i = 0; i < survey.count; i++)
		if (survey.named || survey.infos[i]->nr_slots || survey.infos[i]->held)
			add_rows(&table, &survey, survey.infos[i]);
	table_finish(&table);
	survey_free(&survey);
	return survey.status;
}

const struct command slots_command = {
	.name = "slots",
	.synopsis = "[OPTION..] [NAME..]",
	.summary = "Show each slot: free, held or draining",
	.table = &type,
	.example = "ksem slots gpu\n",
	.run = slots,
};
