// SPDX-License-Identifier: GPL-2.0-only
/* ksem gate plug: what udev runs for a new device node. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "command.h"
#include "commands/gate.h"
#include "gate/apply.h"
#include "output/explain.h"
#include "output/say.h"
#include "output/users.h"
#include "parse/conf.h"
#include "sem/open.h"

#define DEFAULT_FILE	"/etc/ksem.conf"

struct conf {
	const char *file;
	char *text;
	struct conf_entry *entries;
	size_t count;
};

/* Reporting bad lines is for "apply". One of them must not leave a device without its gate. */
static int read_conf(struct conf *conf)
{
	FILE *in = fopen(conf->file, "re");
	struct conf_reader reader;
	struct conf_entry entry;
	struct problem problem;
	size_t room = 0;
	ssize_t size;
	int found;

	size = in ? getdelim(&conf->text, &room, '\0', in) : -1;
	if (!in || ferror(in))
		say("cannot read %s: %s; see ksem.conf(5)", conf->file, strerror(errno));
	if (!in)
		return EXIT_FAILURE;
	if (size > 0)
		conf_start(&reader, conf->text, size);
	while (size > 0 && (found = conf_next(&reader, &entry, &problem))) {
		if (found < 0)
			continue;
		conf->entries = must(reallocarray(conf->entries, conf->count + 1, sizeof(entry)));
		conf->entries[conf->count++] = entry;
	}
	found = ferror(in);
	fclose(in);
	return found ? EXIT_FAILURE : EXIT_SUCCESS;
}

static struct sem_spec *semaphore_of(const struct conf *conf, const struct gate_spec *gate)
{
	for (struct conf_entry *entry = conf->entries; entry < conf->entries + conf->count; entry++)
		if (!entry->is_gate && !strcmp(entry->sem.name, gate->semaphore))
			return &entry->sem;
	return NULL;
}

/* Any user may have taken the name, and a gate would keep "apply" from taking it back. */
static int check_owner(const struct conf *conf, const struct gate_spec *gate)
{
	struct sem_spec *spec = semaphore_of(conf, gate);
	struct ksem *sem = open_or_explain(gate->semaphore, 0);
	struct ksem_stat *stat = sem ? must(ksem_get_stat(sem)) : NULL;
	int status = sem ? EXIT_SUCCESS : EXIT_FAILURE;

	if (stat && spec && stat->owner && !(stat->kind & KSEM_KIND_GATED) &&
	    (resolve_owners(spec) || stat->owner != spec->config.owner))
		status = say("gate %s: not added, since %s belongs to %s; run 'ksem apply'",
			     gate->name, gate->semaphore, user_name(stat->owner));
	ksem_free(stat);
	ksem_close(sem);
	return status;
}

static int plug(const struct conf *conf, const struct stat *device, bool test)
{
	int status = EXIT_SUCCESS;

	for (struct conf_entry *entry = conf->entries; entry < conf->entries + conf->count; entry++) {
		if (!entry->is_gate || !is_node(entry->gate.device, device))
			continue;
		if (test)
			return EXIT_SUCCESS;
		say_at(conf->file, entry->line);
		status |= check_owner(conf, &entry->gate) || apply_gate(&entry->gate, false);
		say_at(NULL, 0);
	}
	return test ? EXIT_FAILURE : status;
}

static int plug_option(UNUSED int key, UNUSED const char *value, void *test,
		       UNUSED struct problem *problem)
{
	*(bool *)test = true;
	return 0;
}

static int gate_plug(struct args *args)
{
	static const struct option longs[] = {
		NEXT_RELEASE,
		{ "test", no_argument, NULL, LONG_ONLY },
		{ }
	};
	static const struct syntax syntax = {
		.longs = longs,
		.option = plug_option,
		.operands = { "DEVICE" },
		.optional = 1,
	};
	struct conf conf = { };
	struct stat device;
	bool test = false;
	int status;

	if (parse_args(args, &syntax, &test))
		return misuse(args);
	if (stat(args->words[0], &device))
		return say("%s: %s; give the path of a device node", args->words[0], strerror(errno));
	conf.file = args->count > 1 ? args->words[1] : DEFAULT_FILE;
	status = read_conf(&conf) ?: plug(&conf, &device, test);
	free(conf.entries);
	free(conf.text);
	return status;
}

const struct command gate_plug_command = {
	.name = "gate plug",
	.synopsis = "[--test] DEVICE [FILE]",
	.summary = "Add the gates that " DEFAULT_FILE " or FILE has for DEVICE",
	.options = "  --test  add nothing; exit with 0 if there is such a gate, else with 1\n",
	.example = "ksem gate plug /dev/ttyUSB0\n",
	.run = gate_plug,
};
