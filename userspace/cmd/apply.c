// SPDX-License-Identifier: GPL-2.0-only
/* ksem apply */
#include <errno.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "apply-gate.h"
#include "create.h"
#include "explain.h"
#include "gate.h"
#include "parse-conf.h"
#include "remove.h"
#include "say.h"
#include "set.h"
#include "subcommands.h"
#include "users.h"

#define DEFAULT_FILE	"/etc/ksem.conf"
#define FILE_MIB_MAX	16
#define FILE_SIZE_MAX	(FILE_MIB_MAX << 20)
#define BAD_LINES_MAX	20

struct item {
	struct conf_entry entry;
	struct item *next;
};

struct plan {
	const char *file;
	struct item *items;	/* in the file's order */
	void *by_name;		/* the same, for tsearch() */
};

/* Only the pages that the file fills are ever touched. */
static char *read_file(const char *file, size_t *size)
{
	FILE *in = strcmp(file, "-") ? fopen(file, "re") : stdin;
	char *text = must(malloc(FILE_SIZE_MAX + 1));
	bool good = false;

	*size = in ? fread(text, 1, FILE_SIZE_MAX + 1, in) : 0;
	if (!in || ferror(in))
		say("cannot read %s: %s; see ksem.conf(5)", file, strerror(errno));
	else if (*size > FILE_SIZE_MAX)
		say("%s: larger than %d MiB; split it, and apply each part", file, FILE_MIB_MAX);
	else
		good = true;
	if (in)
		fclose(in);
	if (good)
		return text;
	free(text);
	return NULL;
}

static const char *name_of(const struct conf_entry *entry)
{
	return entry->is_gate ? entry->gate.name : entry->sem.name;
}

static int compare_items(const void *left, const void *right)
{
	const struct item *a = left, *b = right;

	if (a->entry.is_gate != b->entry.is_gate)
		return a->entry.is_gate - b->entry.is_gate;
	return strcmp(name_of(&a->entry), name_of(&b->entry));
}

static int add_item(struct plan *plan, struct item ***tail, const struct conf_entry *entry)
{
	struct item *item = must(calloc(1, sizeof(*item))), **first;

	item->entry = *entry;
	first = must(tsearch(item, &plan->by_name, compare_items));
	if (*first != item) {
		free(item);
		return say("%s: already on line %u; keep one of the two", name_of(entry),
			   (*first)->entry.line);
	}
	**tail = item;
	*tail = &item->next;
	return entry->is_gate ? check_gate_device(&entry->gate) : resolve_owners(&item->entry.sem);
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
	return bad ? EXIT_FAILURE : EXIT_SUCCESS;
}

/* A gate's semaphore is anywhere in the file, or exists already. */
static int check_gate(const struct plan *plan, struct conf_entry *entry)
{
	const struct gate_spec *gate = &entry->gate;
	struct item key = { .entry.sem.name = gate->semaphore };
	struct item **item = tfind(&key, &plan->by_name, compare_items);
	bool unowned = item && (*item)->entry.sem.unowned;

	if (!item) {
		struct ksem *sem = open_or_explain(gate->semaphore, 0);

		if (!sem)
			return EXIT_FAILURE;
		unowned = kind_of(sem) & KSEM_KIND_UNOWNED;
		ksem_close(sem);
	}
	return unowned ? explain_unowned_gate(gate) : EXIT_SUCCESS;
}

/* Sets what the line omits too, so that the file says what is. */
static int update(struct ksem *sem, const struct sem_spec *spec)
{
	struct ksem_config config = spec->config;

	config.set = KSEM_CONFIG_MAX_WAITERS | KSEM_CONFIG_MODE | KSEM_CONFIG_OWNER |
		     KSEM_CONFIG_GROUP | KSEM_CONFIG_PERMANENT;
	config.set |= spec->nr_slots ? KSEM_CONFIG_PER_SLOT : KSEM_CONFIG_LIMIT;
	if (!spec->unowned)
		config.set |= KSEM_CONFIG_SLOTS;
	if (!ksem_set(sem, &config))
		return EXIT_SUCCESS;
	if (errno == EIDRM)
		return AGAIN;
	return errno == EPERM ? explain_denial(sem, spec) : explain_settings(spec, errno);
}

static int evict(struct ksem *sem, uid_t squatter)
{
	if (!ksem_remove(sem, KSEM_REMOVE_FORCE))
		say("warning: %s: %s had taken the name; removed by force, to be made anew",
		    ksem_name(sem), user_name(squatter));
	else if (errno != EIDRM)
		return explain_removal(sem, errno);
	return AGAIN;
}

static int change_kind(struct ksem *sem)
{
	if (!ksem_remove(sem, 0) || errno == EIDRM)
		return AGAIN;
	if (errno != EBUSY)
		return explain_removal(sem, errno);
	return say("%s: a change of --unowned means making it anew, but it is in use; 'ksem remove --force' it, and apply again",
		   ksem_name(sem));
}

static int reconcile(struct ksem *sem, const struct sem_spec *spec)
{
	struct ksem_stat *stat = must(ksem_get_stat(sem));
	unsigned int kind = stat->kind;
	uid_t owner = stat->owner;

	ksem_free(stat);
	/* Only root can have gated it, so a gated one is no squatter's. */
	if (owner && owner != spec->config.owner && !(kind & KSEM_KIND_GATED))
		return evict(sem, owner);
	if (!!(kind & KSEM_KIND_UNOWNED) != spec->unowned)
		return change_kind(sem);
	return update(sem, spec);
}

static int apply_semaphore(UNUSED const struct plan *plan, struct conf_entry *entry)
{
	return create_or(&entry->sem, reconcile);
}

static int apply_gate_entry(UNUSED const struct plan *plan, struct conf_entry *entry)
{
	return apply_gate(&entry->gate, false);
}

/* One entry's failure does not keep the others from their turn. */
static int for_each(const struct plan *plan, bool gates,
		    int (*step)(const struct plan *plan, struct conf_entry *entry))
{
	int status = EXIT_SUCCESS;

	for (struct item *item = plan->items; item; item = item->next) {
		say_at(plan->file, item->entry.line);
		if (item->entry.is_gate == gates)
			status |= step(plan, &item->entry);
	}
	return status;
}

static int check_module(void)
{
	struct ksem_features *features = ksem_get_features();

	say_at(NULL, 0);
	ksem_free(features);
	return features ? EXIT_SUCCESS : explain(NULL, errno);
}

static int apply(struct args *args)
{
	static const struct syntax syntax = { .optional = 1 };
	struct plan plan = { };
	size_t size;
	char *text;
	int status;

	if (parse_args(args, &syntax, NULL))
		return misuse(args);
	plan.file = args->count ? args->words[0] : DEFAULT_FILE;
	text = read_file(plan.file, &size);
	if (!text)
		return EXIT_FAILURE;

	if (read_plan(&plan, text, size) || check_module() || for_each(&plan, true, check_gate)) {
		say_at(NULL, 0);
		status = say("%s: nothing was applied", plan.file);
	} else {
		status = for_each(&plan, false, apply_semaphore);
		status |= for_each(&plan, true, apply_gate_entry);
	}
	say_at(NULL, 0);
	tdestroy(plan.by_name, free);
	free(text);
	return status;
}

const struct command apply_command = {
	.name = "apply",
	.synopsis = "[FILE]",
	.summary = "Create or update what " DEFAULT_FILE " or FILE describes",
	.options = "Each line is a 'create' or 'gate add' command, as typed after 'ksem'. A bad line\n"
		   "stops the whole file. FILE - is standard input. See ksem.conf(5).\n",
	.run = apply,
};
