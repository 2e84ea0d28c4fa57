// SPDX-License-Identifier: GPL-2.0-only
/* ksem apply */
#include <errno.h>
#include <search.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "command.h"
#include "commands/gate.h"
#include "gate/apply.h"
#include "gpu/pool.h"
#include "job/claims.h"
#include "output/explain.h"
#include "output/say.h"
#include "parse/conf.h"
#include "sem/apply.h"
#include "sem/drain.h"
#include "sem/open.h"
#include "sem/pattern.h"

#define BAD_LINES_MAX	20

struct item {
	struct conf_entry entry;
	bool failed;
	struct item *next;
};

struct plan {
	const char *file;
	bool dry_run, gpus;
	struct item *items;	/* in the file's order */
	void *by_name;		/* the same, for tsearch() */
};

static const char *name_of(const struct conf_entry *entry)
{
	if (entry->kind == ENTRY_DRAIN)
		return entry->drain.name;
	return entry->kind == ENTRY_GATE ? entry->gate.name : entry->sem.name;
}

static int compare_items(const void *left, const void *right)
{
	const struct item *a = left, *b = right;

	if (a->entry.kind != b->entry.kind)
		return (int)a->entry.kind - (int)b->entry.kind;
	/* A semaphore may have many drains. */
	if (a->entry.kind == ENTRY_DRAIN)
		return (int)a->entry.line - (int)b->entry.line;
	return strcmp(name_of(&a->entry), name_of(&b->entry));
}

static void free_item(void *item)
{
	free(((struct item *)item)->entry.owned);
	free(item);
}

static int add_item(struct plan *plan, struct item ***tail, const struct conf_entry *entry)
{
	struct item *item = must(calloc(1, sizeof(*item))), **first;

	item->entry = *entry;
	first = must(tsearch(item, &plan->by_name, compare_items));
	if (*first != item) {
		free_item(item);
		return say("%s: already on line %u; delete one of the two", name_of(entry),
			   (*first)->entry.line);
	}
	if (*entry->warning.text)
		say("warning: %s: %s", name_of(entry), entry->warning.text);
	**tail = item;
	*tail = &item->next;
	return EXIT_SUCCESS;
}

static int read_plan(struct plan *plan, char *text, size_t size)
{
	struct item **tail = &plan->items;
	struct conf_reader reader;
	struct conf_entry entry;
	struct problem problem;
	int found, bad = 0;

	conf_start(&reader, text, size);
	while (bad < BAD_LINES_MAX && (found = conf_next(&reader, &entry, &problem))) {
		say_at(plan->file, entry.line);
		if (found < 0 ? say("%s", problem.text) : add_item(plan, &tail, &entry))
			bad++;
	}
	say_at(NULL, 0);
	return bad ? EXIT_FAILURE : EXIT_SUCCESS;
}

/* The entry that creates @name, or NULL if the file has none. */
static struct item *semaphore_of(const struct plan *plan, const char *name)
{
	struct item key = { .entry.sem.name = name };
	struct item **item = tfind(&key, &plan->by_name, compare_items);

	return item ? *item : NULL;
}

static bool has_unknown_slots(const struct item *item)
{
	return item->entry.sem.gpus && !item->entry.sem.typed_slots;
}

static int check_gate_entry(const struct plan *plan, struct conf_entry *entry)
{
	struct item *item = semaphore_of(plan, entry->gate.semaphore);
	struct sem_spec *sem = item ? &item->entry.sem : NULL;
	const char *label = entry->gate.slot;

	if (sem && sem->unowned)
		return explain_unowned_gate(&entry->gate);
	/* The gate shows that what looks like a range, such as 0-3, is one slot's label. */
	if (sem && label && has_item(sem->typed_slots, label) && !has_item(sem->config.slots, label))
		sem->config.slots = sem->typed_slots;
	return EXIT_SUCCESS;
}

/* Once the gates have settled what each list of slots means. */
static int check_gate_slot(const struct plan *plan, struct conf_entry *entry)
{
	const struct gate_spec *gate = &entry->gate;
	const struct item *item = semaphore_of(plan, gate->semaphore);
	const char *labels = item ? item->entry.sem.config.slots : NULL;

	if (!item || !gate->slot || has_unknown_slots(item) || has_item(labels, gate->slot))
		return EXIT_SUCCESS;
	return say("gate %s: line %u gives %s no slot %s%s%.400s", gate->name, item->entry.line,
		   gate->semaphore, gate->slot, *labels ? ", only " : "", labels);
}

/* A stored file may give a device several gates. It can have only one, which limits every open. */
static bool is_second_gate(const struct plan *plan, const struct conf_entry *entry)
{
	for (const struct item *item = plan->items; &item->entry != entry; item = item->next) {
		if (item->entry.kind != ENTRY_GATE || strcmp(item->entry.gate.device, entry->gate.device))
			continue;
		say("warning: gate %s: skipped, since line %u gives %s a gate already; delete one of the two",
		    entry->gate.name, item->entry.line, entry->gate.device);
		return true;
	}
	return false;
}

static int check_drain_entry(const struct plan *plan, struct conf_entry *entry)
{
	const struct item *item = semaphore_of(plan, entry->drain.name);
	const char *labels = item ? item->entry.sem.config.slots : NULL;
	const char *missing = item && !has_unknown_slots(item) ?
			      first_unmatched(labels, entry->drain.patterns ?: "") : NULL;

	return missing ? explain_unmatched(entry->drain.name, labels, missing) : EXIT_SUCCESS;
}

static int apply_drain_entry(const struct plan *plan, struct conf_entry *entry)
{
	const struct item *item = semaphore_of(plan, entry->drain.name);

	/* The drain comes with the cards. */
	if (item && item->entry.sem.gpus && entry->drain.patterns && !has_cards(entry->drain.name))
		return EXIT_SUCCESS;
	return apply_drain(&entry->drain, plan->dry_run,
			   item && !has_unknown_slots(item) ? item->entry.sem.config.slots : NULL);
}

/* For a gate whose semaphore this file has not just set up. */
static int check_existing(const struct gate_spec *gate, const struct item *failed)
{
	struct ksem *sem = open_or_explain(gate->semaphore, 0);
	struct ksem_stat *stat = sem ? must(ksem_get_stat(sem)) : NULL;
	int status = sem ? EXIT_SUCCESS : EXIT_FAILURE;

	if (stat && (stat->kind & KSEM_KIND_UNOWNED))
		status = explain_unowned_gate(gate);
	/* Any user may have taken the name, and a gate would stop apply from taking it back. */
	else if (stat && failed && !is_system(stat) && !(stat->kind & KSEM_KIND_GATED))
		status = say("gate %s: not added, since line %u did not set up %s", gate->name,
			     failed->entry.line, gate->semaphore);
	ksem_free(stat);
	ksem_close(sem);
	return status;
}

static int apply_gate_entry(const struct plan *plan, struct conf_entry *entry)
{
	const struct gate_spec *gate = &entry->gate;
	const struct item *item = semaphore_of(plan, gate->semaphore);

	if (is_second_gate(plan, entry))
		return EXIT_SUCCESS;
	if (check_gate_device(gate) || ((!item || item->failed) && check_existing(gate, item)))
		return EXIT_FAILURE;
	return apply_gate(gate, plan->dry_run);
}

static int apply_semaphore_entry(const struct plan *plan, struct conf_entry *entry)
{
	if (plan->gpus)
		await_driver(&entry->sem);
	return apply_semaphore(&entry->sem, plan->dry_run);
}

/* With --gpus, only the pools of cards count, with their gates and drains. */
static bool is_chosen(const struct plan *plan, const struct conf_entry *entry)
{
	const struct item *item;

	if (!plan->gpus)
		return true;
	item = semaphore_of(plan, entry->kind == ENTRY_GATE ? entry->gate.semaphore : name_of(entry));
	return item && item->entry.sem.gpus;
}

/* One entry's failure does not stop the others. Returns how many failed. */
static unsigned int for_each(const struct plan *plan, enum entry_kind kind,
			     int (*step)(const struct plan *plan, struct conf_entry *entry))
{
	unsigned int failures = 0;

	for (struct item *item = plan->items; item; item = item->next) {
		if (item->entry.kind != kind || !is_chosen(plan, &item->entry))
			continue;
		say_at(plan->file, item->entry.line);
		item->failed = step(plan, &item->entry);
		failures += item->failed;
	}
	say_at(NULL, 0);
	return failures;
}

/* Whatever the file alone shows to be wrong. */
static unsigned int check_plan(const struct plan *plan)
{
	unsigned int failures = for_each(plan, ENTRY_GATE, check_gate_entry);

	failures = failures ?: for_each(plan, ENTRY_GATE, check_gate_slot);
	return failures + for_each(plan, ENTRY_DRAIN, check_drain_entry);
}

static int apply_plan(const struct plan *plan)
{
	unsigned int failures;

	/* Changes and messages stay in order, and a reader that leaves stops neither. */
	setlinebuf(stdout);
	signal(SIGPIPE, SIG_IGN);
	failures = for_each(plan, ENTRY_CREATE, apply_semaphore_entry);
	failures += for_each(plan, ENTRY_DRAIN, apply_drain_entry);
	failures += for_each(plan, ENTRY_GATE, apply_gate_entry);
	if (!failures)
		return EXIT_SUCCESS;
	return say("%s: %u of its entries %s; the others %s applied", plan->file, failures,
		   plan->dry_run ? "would fail" : "failed", plan->dry_run ? "would be" : "were");
}

/* So that a module that is missing or too old is one message, and not one for each line. */
static int check_module(void)
{
	struct ksem_features *features = ksem_get_features();

	ksem_free(features);
	return features ? EXIT_SUCCESS : explain(NULL, errno);
}

static const struct opt options[] = {
	{ "dry-run", 'n', NULL, "print the changes, but make none", FLAG(struct plan, dry_run) },
	{ "gpus", 0, NULL, "only the pools with --gpus; wait up to a minute for their driver",
	  FLAG(struct plan, gpus) },
	{ }
};

static const struct syntax syntax = { .options = options, .optional = 1 };

static int apply(struct args *args)
{
	struct plan plan = { };
	size_t size;
	char *text;
	int status;

	if (parse_args(args, &syntax, &plan))
		return misuse(args);
	plan.file = args->count ? args->words[0] : DEFAULT_FILE;
	text = conf_read(plan.file, &size);
	if (!text)
		return EXIT_FAILURE;

	if (read_plan(&plan, text, size) || check_plan(&plan) || check_module())
		status = say("%s: nothing was applied", plan.file);
	else
		status = apply_plan(&plan);
	tdestroy(plan.by_name, free_item);
	free(text);
	return status;
}

const struct command apply_command = {
	.name = "apply",
	.synopsis = "[--dry-run] [--gpus] [FILE]",
	.summary = "Create or update what " DEFAULT_FILE " or FILE describes",
	.syntax = &syntax,
	.notes = "Each line is a 'create', 'gate add' or 'drain' command, as typed after 'ksem'. A\n"
		 "mistake in it stops the whole file. FILE - is standard input. See ksem.conf(5).\n",
	.example = "ksem apply --dry-run\n",
	.run = apply,
};
