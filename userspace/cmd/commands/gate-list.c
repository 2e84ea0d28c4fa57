// SPDX-License-Identifier: GPL-2.0-only
/* ksem gate list */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "command.h"
#include "output/explain.h"
#include "output/table.h"
#include "parse/gate.h"

enum { GATE, NAME, DEVICE, BLOCK, OPENS, STATE, MAJOR, MINOR, IN_PLACE, SHARE, TIMEOUT, SLOT };

static const struct column columns[] = {
	[GATE] = { "GATE", COLUMN_TEXT, USUAL, "its name" },
	[NAME] = { "NAME", COLUMN_TEXT, USUAL, "its semaphore" },
	[DEVICE] = { "DEVICE", COLUMN_TEXT, USUAL, "the real node" },
	[BLOCK] = { "BLOCK", COLUMN_TEXT, USUAL, "auto, always or never" },
	[OPENS] = { "OPENS", COLUMN_NUMBER, USUAL, "files open through the gate" },
	[STATE] = { "STATE", COLUMN_TEXT, USUAL, "present, unplugged or uncovered" },
	[MAJOR] = { "MAJOR", COLUMN_NUMBER, ON_REQUEST, "the real device's major number" },
	[MINOR] = { "MINOR", COLUMN_NUMBER, ON_REQUEST, "its minor number" },
	[IN_PLACE] = { "IN_PLACE", COLUMN_BOOLEAN, IF_USED, "it covers the real node now" },
	[SHARE] = { "SHARE", COLUMN_TEXT, ON_REQUEST, "process or session" },
	[TIMEOUT] = { "TIMEOUT", COLUMN_NUMBER, IF_USED, "the most seconds that an open waits" },
	[SLOT] = { "SLOT", COLUMN_TEXT, IF_USED, "the device's label" },
};

static const struct table_type type = { "gates", columns, ARRAY_SIZE(columns), false };

static const char *state_of(unsigned int flags)
{
	if (flags & KSEM_GATE_UNPLUGGED)
		return "unplugged";
	return flags & KSEM_GATE_COVERING ? "present" : "uncovered";
}

static void add_row(struct table *table, const struct ksem_gate *gate)
{
	table_add_row(table);
	table_text(table, GATE, gate->name);
	table_text(table, NAME, gate->semaphore);
	table_text(table, DEVICE, gate->device);
	if (gate->block < ARRAY_SIZE(block_names))
		table_text(table, BLOCK, block_names[gate->block]);
	table_number(table, OPENS, gate->opens);
	table_text(table, STATE, state_of(gate->flags));
	table_number(table, MAJOR, gate->major);
	table_number(table, MINOR, gate->minor);
	table_boolean(table, IN_PLACE, gate->flags & KSEM_GATE_COVERING);
	table_text(table, SHARE, share_name(gate->flags));
	if (gate->wait_ns)
		table_seconds(table, TIMEOUT, gate->wait_ns, 1);
	table_text(table, SLOT, gate->slot);
}

static int compare_gates(const void *a, const void *b)
{
	return strcmp((*(struct ksem_gate *const *)a)->name, (*(struct ksem_gate *const *)b)->name);
}

static int gate_list(struct args *args)
{
	struct ksem_gate **gates;
	struct table table;
	size_t count = 0;

	if (table_parse(&table, &type, args))
		return misuse(args);
	gates = ksem_gate_list();
	if (!gates)
		return explain(NULL, errno);
	while (gates[count])
		count++;
	qsort(gates, count, sizeof(*gates), compare_gates);
	table_start(&table);
	for (size_t i = 0; i < count; i++)
		add_row(&table, gates[i]);
	table_finish(&table);
	ksem_free(gates);
	return EXIT_SUCCESS;
}

const struct command gate_list_command = {
	.name = "gate list",
	.synopsis = "[OPTION..]",
	.summary = "Show gates",
	.table = &type,
	.example = "ksem gate list -o gate,device,in_place\n",
	.run = gate_list,
};
