// SPDX-License-Identifier: GPL-2.0-only
/* ksem gate list */
#include <errno.h>
#include <stdlib.h>
#include <sys/sysmacros.h>

#include "command.h"
#include "gate/class.h"
#include "gate/survey.h"
#include "output/explain.h"
#include "output/table.h"

enum {
	GATE, NAME, DEVICE, BLOCK, OPENS, STATE, IN_FORCE, CLASS, SHARE, TIMEOUT, SLOT, OTHER_SLOTS, PASS,
	MAJOR, MINOR, IN_PLACE,
};

static const struct column columns[] = {
	[GATE] = { "GATE", COLUMN_TEXT, USUAL, "its name" },
	[NAME] = { "NAME", COLUMN_TEXT, USUAL, "its semaphore" },
	[DEVICE] = { "DEVICE", COLUMN_TEXT, USUAL, "its node" },
	[BLOCK] = { "BLOCK", COLUMN_TEXT, USUAL, "auto, always or never" },
	[OPENS] = { "OPENS", COLUMN_NUMBER, USUAL, "the open files that it counts" },
	[STATE] = { "STATE", COLUMN_TEXT, USUAL,
		    "present, unplugged, uncovered, absent, missing or changed" },
	[IN_FORCE] = { "IN_FORCE", COLUMN_BOOLEAN, USUAL, "opens take a permit, as configured" },
	[CLASS] = { "CLASS", COLUMN_TEXT, IF_USED, "the device's, from which options are chosen" },
	[SHARE] = { "SHARE", COLUMN_TEXT, IF_USED, "process or session" },
	[TIMEOUT] = { "TIMEOUT", COLUMN_NUMBER, IF_USED, "the most seconds that an open waits" },
	[SLOT] = { "SLOT", COLUMN_TEXT, IF_USED, "the label of the device's slot" },
	[OTHER_SLOTS] = { "OTHER_SLOTS", COLUMN_TEXT, IF_USED, "deny or take" },
	[PASS] = { "PASS", COLUMN_TEXT, ON_REQUEST, "the programs that it does not count" },
	[MAJOR] = { "MAJOR", COLUMN_NUMBER, ON_REQUEST, "the device's major number" },
	[MINOR] = { "MINOR", COLUMN_NUMBER, ON_REQUEST, "its minor number" },
	[IN_PLACE] = { "IN_PLACE", COLUMN_BOOLEAN, ON_REQUEST, "it covers its node now" },
};

static const struct table_type type = { "gates", columns, ARRAY_SIZE(columns), false };

static void add_gate_cells(struct table *table, const struct ksem_gate *gate)
{
	if (gate->block < ARRAY_SIZE(block_names))
		table_text(table, BLOCK, block_names[gate->block]);
	table_number(table, OPENS, gate->opens);
	table_text(table, CLASS, class_name(gate->flags & KSEM_GATE_BLOCK_DEVICE,
					    makedev(gate->major, gate->minor)));
	table_text(table, SHARE, share_name(gate->flags));
	if (gate->wait_ns)
		table_seconds(table, TIMEOUT, gate->wait_ns, 1);
	table_text(table, SLOT, gate->slot);
	if (*gate->slot)
		table_text(table, OTHER_SLOTS, other_slots_name(gate->flags));
	table_text(table, PASS, gate->pass);
	table_number(table, MAJOR, gate->major);
	table_number(table, MINOR, gate->minor);
}

static void add_row(struct table *table, const struct gate_row *row)
{
	table_add_row(table);
	table_text(table, GATE, row->name);
	table_text(table, NAME, row->semaphore);
	table_text(table, DEVICE, row->device);
	table_text(table, STATE, row->state);
	table_boolean(table, IN_FORCE, row->in_force);
	table_boolean(table, IN_PLACE, row->gate && (row->gate->flags & KSEM_GATE_COVERING));
	if (row->gate)
		add_gate_cells(table, row->gate);
}

static int gate_list(struct args *args)
{
	struct gate_survey survey;
	struct table table;

	if (table_parse(&table, &type, args))
		return misuse(args);
	if (gate_survey_take(&survey))
		return explain(NULL, errno);
	table_start(&table);
	for (size_t i = 0; i < survey.count; i++)
		add_row(&table, &survey.rows[i]);
	table_finish(&table);
	gate_survey_free(&survey);
	return EXIT_SUCCESS;
}

const struct command gate_list_command = {
	.name = "gate list",
	.synopsis = "[OPTION..]",
	.summary = "Show gates, and those of /etc/ksem.conf that are not in force",
	.table = &type,
	.example = "ksem gate list -o gate,device,in_force\n",
	.run = gate_list,
};
