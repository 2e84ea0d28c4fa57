// SPDX-License-Identifier: GPL-2.0-only
/* ksem slots */
#include <sys/param.h>
#include <time.h>

#include "command.h"
#include "gpu/cards.h"
#include "output/say.h"
#include "output/table.h"
#include "output/users.h"
#include "sem/slot-map.h"
#include "sem/survey.h"

enum {
	NAME, SLOT, STATE, SIZE, USED, FREE, ID, PERMITS, AMOUNT, PID, USER, SECONDS, COMMAND, NOTE,
	DRAINED_BY, DRAINED_AT, REASON, HELD, UID, GPU,
};

static const struct column columns[] = {
	[NAME] = { "NAME", COLUMN_TEXT, USUAL, "the semaphore" },
	[SLOT] = { "SLOT", COLUMN_TEXT, USUAL, "its label; a slot has a row for each of its holders" },
	[STATE] = { "STATE", COLUMN_TEXT, USUAL, "free, held, drained, draining or paused" },
	[SIZE] = { "SIZE", COLUMN_NUMBER, IF_USED, "the slot's size" },
	[USED] = { "USED", COLUMN_NUMBER, IF_USED, "how much of that is granted" },
	[FREE] = { "FREE", COLUMN_NUMBER, USUAL, "permits, or how much of its size, it can still give" },
	[ID] = { "ID", COLUMN_NUMBER, USUAL, "the hold, as in 'ksem who'" },
	[PERMITS] = { "PERMITS", COLUMN_NUMBER, USUAL, "its permits on this slot" },
	[AMOUNT] = { "AMOUNT", COLUMN_NUMBER, IF_USED, "how much of the slot's size it has" },
	[PID] = { "PID", COLUMN_NUMBER, USUAL, "the process, if it can be seen from here" },
	[USER] = { "USER", COLUMN_TEXT, USUAL, "its real user" },
	[SECONDS] = { "SECONDS", COLUMN_NUMBER, USUAL, "the age of the hold" },
	[COMMAND] = { "COMMAND", COLUMN_TEXT, USUAL, "the name of the process or driver" },
	[NOTE] = { "NOTE", COLUMN_TEXT, USUAL, "from --note" },
	[DRAINED_BY] = { "DRAINED_BY", COLUMN_TEXT, IF_USED, "who took the slot out of service" },
	[DRAINED_AT] = { "DRAINED_AT", COLUMN_TEXT, IF_USED, "when" },
	[REASON] = { "REASON", COLUMN_TEXT, IF_USED, "why" },
	[HELD] = { "HELD", COLUMN_NUMBER, ON_REQUEST, "the permits of all holders on this slot" },
	[UID] = { "UID", COLUMN_NUMBER, ON_REQUEST, "the user's number" },
	[GPU] = { "GPU", COLUMN_TEXT, ON_REQUEST, "under --gpus, the card's UUID" },
};

static const struct table_type type = { "slots", columns, ARRAY_SIZE(columns), true };

static const char *state_of(const struct slot *slot, const struct ksem_info *info)
{
	if (slot->dropped)
		return "draining";
	if (slot->state.flags & KSEM_SLOT_DRAINED)
		return "drained";
	if (slot->held)
		return "held";
	return info->per_slot ? "free" : "paused";
}

static void add_drain(struct table *table, const struct ksem_slot_info *state)
{
	time_t seconds = state->since_ns / NS_PER_SECOND;
	char when[32];

	strftime(when, sizeof(when), table->json || table->raw ? "%FT%T%z" : "%F %R",
		 localtime(&seconds));
	table_text(table, DRAINED_BY, user_name(state->uid));
	table_text(table, DRAINED_AT, when);
	table_text(table, REASON, state->note);
}

static void add_row(struct table *table, const struct ksem_info *info, const struct cards *cards,
		    const struct slot *slot)
{
	bool drained = slot->state.flags & KSEM_SLOT_DRAINED;
	bool has_room = *slot->label && !slot->dropped && !drained && slot->held < info->per_slot;
	const struct card *card = card_labelled(cards, slot->label);

	table_add_row(table);
	table_text(table, NAME, info->name);
	table_text(table, SLOT, slot->label);
	table_text(table, STATE, state_of(slot, info));
	table_number(table, FREE, has_room ? MIN(info->per_slot - slot->held, info->free) : 0);
	table_number(table, HELD, slot->held);
	table_text(table, GPU, card ? card->id : "");
	if (slot->state.size) {
		table_size(table, SIZE, slot->state.size);
		table_size(table, USED, slot->state.used);
		table_size(table, FREE, amount_free(slot, info));
	}
	if (drained)
		add_drain(table, &slot->state);
}

static void add_holder(struct table *table, const struct slot *slot, const struct slot_use *use)
{
	const struct ksem_entry *hold = use->hold;

	if (use->need || slot->state.size)
		table_size(table, AMOUNT, use->permits * (use->need ?: slot->state.size));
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
	struct slot_map map;
	struct cards cards;

	if (survey_slots(survey, info, &map))
		return;
	read_cards(&cards, info->data);
	if (!map.slots && (map.states[0]->flags & KSEM_SLOT_DRAINED))
		add_row(table, info, &cards, &(struct slot){ .label = "", .state = *map.states[0] });
	else if (!map.slots && survey->named)
		survey->status = say("%s: it has no slots; 'ksem who %s' shows its holders",
				     info->name, info->name);
	for (const struct slot *slot = map.slots; slot; slot = slot->next) {
		if (!slot->uses)
			add_row(table, info, &cards, slot);
		for (const struct slot_use *use = slot->uses; use; use = use->next) {
			add_row(table, info, &cards, slot);
			add_holder(table, slot, use);
		}
	}
	slot_map_free(&map);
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
		if (survey.named || survey.infos[i]->nr_slots || survey.infos[i]->held ||
		    (survey.infos[i]->stat->kind & KSEM_KIND_DRAINED))
			add_rows(&table, &survey, survey.infos[i]);
	table_finish(&table);
	survey_free(&survey);
	return survey.status;
}

const struct command slots_command = {
	.name = "slots",
	.synopsis = "[OPTION..] [NAME..]",
	.summary = "Show each slot: free, held or out of service",
	.table = &type,
	.example = "ksem slots gpu\n",
	.run = slots,
};
