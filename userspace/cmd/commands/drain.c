// SPDX-License-Identifier: GPL-2.0-only
/* ksem drain and ksem resume */
#include <string.h>
#include <unistd.h>

#include "gate/survey.h"
#include "job/claims.h"
#include "job/position.h"
#include "output/explain.h"
#include "output/say.h"
#include "sem/await.h"
#include "sem/drain.h"
#include "sem/open.h"
#include "sem/pattern.h"

static const char *awaited_patterns;

static int is_idle(struct ksem *sem)
{
	struct ksem_info *info = ksem_get_info(sem);
	struct ksem_slot_info **slots = info ? ksem_list_slots(sem) : NULL;
	char *named = slots && awaited_patterns ? match_labels(info->slots, awaited_patterns) : NULL;
	int idle = slots ? named || !info->held : -1;

	for (size_t i = 1; named && slots[i]; i++)
		idle &= !slots[i]->permits || !has_item(named, slots[i]->label);
	free(named);
	ksem_free(slots);
	ksem_free(info);
	return idle;
}

static int drain_and_wait(struct ksem *sem, const struct drain_spec *spec)
{
	int watch = await_start(sem), status;

	if (watch < 0)
		return EXIT_FAILURE;
	awaited_patterns = spec->patterns;
	status = drain_slots(sem, spec, DRAIN) ?: await_state(sem, watch, spec->timeout_ns, is_idle);
	close(watch);
	if (status == EXIT_BUSY) {
		char *holders = describe_holders(sem);

		say("%s: timed out, drained but still in use: %s", ksem_name(sem), holders);
		free(holders);
	}
	return status;
}

static int drain(struct args *args)
{
	struct drain_spec spec;
	int status = EXIT_FAILURE;
	struct ksem *sem;

	if (parse_drain(args, &drain_syntax, &spec))
		return misuse(args);
	sem = open_named(args, spec.name, spec.wait ? KSEM_OPEN_LOOK : 0);
	if (sem)
		status = spec.wait ? drain_and_wait(sem, &spec) : drain_slots(sem, &spec, DRAIN);
	ksem_close(sem);
	free(spec.patterns);
	return status;
}

/* Whether the stored @line would drain what is in service now. */
static bool would_drain(const struct drain_spec *line, const struct ksem_info *info,
			struct ksem_slot_info **slots)
{
	char *named = match_labels(info->slots, line->patterns ?: "");
	bool would = !line->patterns && !(slots[0]->flags & KSEM_SLOT_DRAINED);

	for (size_t i = 1; slots[i]; i++)
		would |= !(slots[i]->flags & KSEM_SLOT_DRAINED) && has_item(named, slots[i]->label);
	free(named);
	return would;
}

static void warn_of_file(struct ksem *sem)
{
	struct ksem_slot_info **slots = ksem_list_slots(sem);
	struct ksem_info *info = ksem_get_info(sem);
	struct conf conf = { };

	if (slots && info && !access(DEFAULT_FILE, R_OK))
		conf_load(&conf, DEFAULT_FILE);
	for (const struct conf_entry *entry = conf.entries; entry != conf.entries + conf.count; entry++)
		if (entry->kind == ENTRY_DRAIN && !strcmp(entry->drain.name, info->name) &&
		    would_drain(&entry->drain, info, slots))
			say("warning: %s: line %u of " DEFAULT_FILE " will drain it again; delete that line",
			    info->name, entry->line);
	conf_free(&conf);
	ksem_free(info);
	ksem_free(slots);
}

/* A slot's drain and the whole semaphore's are separate, so either may remain. */
static void warn_of_rest(struct ksem *sem, const struct drain_spec *spec)
{
	char *rest = describe_drains(sem, spec->patterns ? "" : NULL);

	if (*rest)
		say("%s: resumed%s", ksem_name(sem), rest);
	free(rest);
}

static int resume(struct args *args)
{
	struct drain_spec spec;
	struct ksem *sem;
	int status;

	if (parse_drain(args, &resume_syntax, &spec))
		return misuse(args);
	sem = open_named(args, spec.name, 0);
	status = sem ? drain_slots(sem, &spec, RESUME) : EXIT_FAILURE;
	if (!status) {
		warn_of_rest(sem, &spec);
		warn_of_file(sem);
	}
	ksem_close(sem);
	free(spec.patterns);
	return status;
}

const struct command drain_command = {
	.name = "drain",
	.synopsis = "[OPTION..] NAME [LABEL..]",
	.summary = "Take slots, or a whole semaphore, out of service",
	.syntax = &drain_syntax,
	.notes = "Holders stay, and requests use the rest. The owner can still take a drained slot\n"
		 "by its label, or open its device. A LABEL may be a pattern, such as 'rpi-*'.\n",
	.example = "ksem drain boards rpi-2 --note 'SD card dead' --wait\n",
	.run = drain,
};

const struct command resume_command = {
	.name = "resume",
	.synopsis = "[OPTION..] NAME [LABEL..]",
	.summary = "Put what was drained back in service",
	.syntax = &resume_syntax,
	.example = "ksem resume boards rpi-2\n",
	.run = resume,
};
