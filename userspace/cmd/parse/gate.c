// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>
#include <strings.h>

#include "parse/gate.h"

/* The rest of KSEM_GATE_PASS_SIZE is for the names that a class brings. */
#define PASS_MAX	255

const char *const block_names[] = {
	[KSEM_GATE_BLOCK_AUTO] = "auto",
	[KSEM_GATE_BLOCK_ALWAYS] = "always",
	[KSEM_GATE_BLOCK_NEVER] = "never",
};

const char *const share_names[] = { [SHARE_PROCESS] = "process", [SHARE_SESSION] = "session" };
const char *const other_slots_names[] = { [OTHER_SLOTS_TAKE] = "take", [OTHER_SLOTS_DENY] = "deny" };

static int take_word(const struct given *given, const char *const *names, int count,
		     const char *choices)
{
	for (int i = 0; i < count; i++) {
		if (!strcasecmp(given->text, names[i])) {
			*(int *)given->field = i;
			return 0;
		}
	}
	return refuse(given->problem, "%s must be %s, not " QUOTED, given->what, choices, given->text);
}

static int take_block(const struct given *given)
{
	return take_word(given, block_names, ARRAY_SIZE(block_names), "auto, always or never");
}

static int take_share(const struct given *given)
{
	return take_word(given, share_names, ARRAY_SIZE(share_names), "process or session");
}

static int take_other_slots(const struct given *given)
{
	return take_word(given, other_slots_names, ARRAY_SIZE(other_slots_names), "deny or take");
}

/* Every gate is in place, and stored lines still say so. */
static int take_in_place(UNUSED const struct given *given)
{
	return 0;
}

static int take_wait(const struct given *given)
{
	uint64_t *ns = given->field;

	if (take_duration(given))
		return -1;
	if (!*ns)
		return refuse(given->problem, "--timeout must be above 0; with --block never no open waits");
	if (*ns > KSEM_DURATION_MAX_NS)
		return refuse(given->problem, "--timeout must be at most 366d, not " QUOTED, given->text);
	return 0;
}

static int take_slot(const struct given *given)
{
	*(const char **)given->field = given->text;
	if (strchr(given->text, ','))
		return refuse(given->problem, "--slot takes the device's one label, not " QUOTED,
			      given->text);
	return parse_choice("--slot", given->text, 1, given->problem);
}

static int take_pass(const struct given *given)
{
	const char **pass = given->field, *name = given->text;

	if (*pass)
		return refuse(given->problem, "--pass is given twice; join the names with commas");
	if (strlen(name) > PASS_MAX)
		return refuse(given->problem, "--pass takes at most %d bytes of names", PASS_MAX);
	do {
		size_t length = strcspn(name, ",/");

		if (!length || *name == ' ' || name[length - 1] == ' ')
			return refuse(given->problem, "--pass takes names as 'ps -e' shows them, %s" QUOTED,
				      "with no directory and only a comma between, not ", given->text);
		name += length + (name[length] == '/');
		if (*name && *name != ',')
			return refuse(given->problem, "--pass takes a name without its directory, not " QUOTED,
				      given->text);
	} while (*name++);
	*pass = given->text;
	return 0;
}

#define SPEC(member, kind)	FIELD(struct gate_spec, member, kind)

static const struct opt options[] = {
	{ "block", 0, "auto|always|never", "whether an open waits; auto: unless it has O_NONBLOCK",
	  .take = take_block, SPEC(block, int) },
	{ "in-place", 0, NULL, NULL, .take = take_in_place },
	{ "share", 0, "process|session", "whose opens share one permit", .take = take_share,
	  SPEC(share, int) },
	{ "slot", 0, "LABEL", "the slot of NAME that DEVICE is", .take = take_slot,
	  SPEC(slot, const char *) },
	{ "timeout", 'w', "DURATION", "fail an open once it has waited so long", .take = take_wait,
	  SPEC(wait_ns, uint64_t) },
	{ "other-slots", 0, "deny|take", "whether a program with one slot may take this one too",
	  .take = take_other_slots, SPEC(other_slots, int) },
	{ "pass", 0, "PROGRAM,..", "do not count these, such as monitors", .take = take_pass,
	  SPEC(pass, const char *) },
	{ }
};

const struct syntax gate_add_syntax = { .options = options, .operands = { "GATE", "NAME", "DEVICE" } };

int parse_gate_add(struct args *args, struct gate_spec *spec)
{
	*spec = (struct gate_spec){ .block = BY_CLASS, .share = BY_CLASS, .other_slots = BY_CLASS };
	if (parse_args(args, &gate_add_syntax, spec))
		return -1;
	spec->name = args->words[0];
	spec->semaphore = args->words[1];
	spec->device = args->words[2];
	if (!*spec->device)
		return refuse(&args->problem, "DEVICE is empty; give the path of a device node");
	if (spec->wait_ns && spec->block == KSEM_GATE_BLOCK_NEVER)
		return refuse(&args->problem, "with --block never no open waits; drop it or --timeout");
	if (spec->other_slots != BY_CLASS && !spec->slot)
		return refuse(&args->problem, "--other-slots needs the device's --slot");
	if (parse_name(spec->name, &args->problem))
		return -1;
	return parse_name(spec->semaphore, &args->problem);
}
