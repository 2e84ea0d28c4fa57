// SPDX-License-Identifier: GPL-2.0-only
/* ksem gate add, remove and list */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "explain.h"
#include "gate.h"
#include "say.h"
#include "subcommands.h"
#include "table.h"

static const char *file_kind(mode_t mode)
{
	if (S_ISREG(mode))
		return "a regular file";
	if (S_ISBLK(mode))
		return "a block device";
	if (S_ISDIR(mode))
		return "a directory";
	return S_ISFIFO(mode) ? "a pipe" : "a socket";
}

int check_gate_device(const struct gate_spec *spec)
{
	struct stat st;

	if (stat(spec->device, &st) || S_ISCHR(st.st_mode))
		return EXIT_SUCCESS;
	return say("gate %s: %s is %s, not a character device; limit its users with 'ksem run %s'",
		   spec->name, spec->device, file_kind(st.st_mode), spec->semaphore);
}

int explain_unowned_gate(const struct gate_spec *spec)
{
	return say("gate %s: %s is unowned; a gate needs a semaphore made without --unowned",
		   spec->name, spec->semaphore);
}

static int explain_add(struct ksem *sem, const struct gate_spec *spec, int error)
{
	struct stat st;

	if (stat(spec->device, &st))
		return say("gate %s: %s: %s; give the path of a character device for %s to limit",
			   spec->name, spec->device, strerror(errno), spec->semaphore);
	if (error == EPERM)
		return say("gate %s: permission denied: only the host's root may add a gate to %s",
			   spec->name, spec->semaphore);
	if (kind_of(sem) & KSEM_KIND_UNOWNED)
		return explain_unowned_gate(spec);
	if (error == ELOOP)
		return say("gate %s: %s is one of ksem's own nodes; give the real device for %s to limit",
			   spec->name, spec->device, spec->semaphore);
	if (error == EACCES)
		return say("gate %s: %s is on a nodev mount; give its node in /dev", spec->name,
			   spec->device);
	if (check_gate_device(spec))
		return EXIT_FAILURE;
	if (error == EIDRM)
		return explain(spec->semaphore, error);
	return say("gate %s: cannot put %s behind %s: %s", spec->name, spec->device,
		   spec->semaphore, strerror(error));
}

int add_gate(const struct gate_spec *spec)
{
	struct ksem *sem = open_or_explain(spec->semaphore, 0);
	int status = EXIT_SUCCESS;

	if (!sem)
		return EXIT_FAILURE;
	if (ksem_gate_add(sem, spec->name, spec->device, spec->block))
		status = explain_add(sem, spec, errno);
	ksem_close(sem);
	return status;
}

static int gate_add(struct args *args)
{
	struct gate_spec spec;

	return parse_gate_add(args, &spec) ? misuse(args) : add_gate(&spec);
}

const struct command gate_add_command = {
	.name = "gate add",
	.synopsis = "GATE NAME DEVICE [--block auto|always|never]",
	.summary = "Make /dev/ksem-gate/GATE, which opens DEVICE as NAME allows",
	.options = "  --block auto    an open waits unless it has O_NONBLOCK (the default)\n"
		   "  --block always  every open waits; for serial ports\n"
		   "  --block never   no open waits\n",
	.run = gate_add,
};

static int gate_remove(struct args *args)
{
	static const struct syntax syntax = { .operands = { "GATE" } };
	const char *name;

	if (parse_args(args, &syntax, NULL) || parse_name(args->words[0], &args->problem))
		return misuse(args);
	name = args->words[0];
	if (!ksem_gate_remove(name))
		return EXIT_SUCCESS;
	if (errno == ENOENT)
		return say("gate %s: no such gate; see 'ksem gate list'", name);
	if (errno == EPERM)
		return say("gate %s: permission denied: only the host's root may remove a gate", name);
	return explain(name, errno);
}

const struct command gate_remove_command = {
	.name = "gate remove",
	.synopsis = "GATE",
	.summary = "Remove a gate; files open through it stay open",
	.run = gate_remove,
};

enum { GATE, NAME, DEVICE, BLOCK, OPENS, STATE, MAJOR, MINOR };

static const struct column columns[] = {
	[GATE] = { "GATE", COLUMN_TEXT, true, "the node in /dev/ksem-gate" },
	[NAME] = { "NAME", COLUMN_TEXT, true, "its semaphore" },
	[DEVICE] = { "DEVICE", COLUMN_TEXT, true, "the real node" },
	[BLOCK] = { "BLOCK", COLUMN_TEXT, true, "auto, always or never" },
	[OPENS] = { "OPENS", COLUMN_NUMBER, true, "files open through the gate" },
	[STATE] = { "STATE", COLUMN_TEXT, true, "present or unplugged" },
	[MAJOR] = { "MAJOR", COLUMN_NUMBER, false, "the real device's major number" },
	[MINOR] = { "MINOR", COLUMN_NUMBER, false, "its minor number" },
};

static const struct table_type type = { "gates", columns, ARRAY_SIZE(columns), false };

static void add_row(struct table *table, const struct ksem_gate *gate)
{
	table_add_row(table);
	table_text(table, GATE, gate->name);
	table_text(table, NAME, gate->semaphore);
	table_text(table, DEVICE, gate->device);
	if (gate->block < ARRAY_SIZE(block_names))
		table_text(table, BLOCK, block_names[gate->block]);
	table_number(table, OPENS, gate->opens);
	table_text(table, STATE, gate->flags & KSEM_GATE_UNPLUGGED ? "unplugged" : "present");
	table_number(table, MAJOR, gate->major);
	table_number(table, MINOR, gate->minor);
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
	.run = gate_list,
};
