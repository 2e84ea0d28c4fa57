// SPDX-License-Identifier: GPL-2.0-only
/* ksem set */
#include <errno.h>
#include <stdlib.h>

#include "explain.h"
#include "say.h"
#include "set.h"
#include "subcommands.h"
#include "users.h"

/* The settings are good by themselves, so EINVAL means that they do not suit this semaphore. */
static int explain_mismatch(struct ksem *sem, const struct sem_spec *spec)
{
	const struct ksem_config *config = &spec->config;
	unsigned int size = config->set & (KSEM_CONFIG_LIMIT | KSEM_CONFIG_SLOTS);
	bool per_slot = config->set & KSEM_CONFIG_PER_SLOT;
	struct ksem_info *info = ksem_get_info(sem);
	uint64_t nr_slots = info ? info->nr_slots : 0;
	uint64_t limit = (spec->nr_slots ? spec->nr_slots : nr_slots) *
			 (per_slot || !info ? config->per_slot : info->per_slot);

	ksem_free(info);
	if ((spec->nr_slots || per_slot) && (kind_of(sem) & KSEM_KIND_UNOWNED))
		return say("%s: an unowned semaphore has no slots; use --limit N", spec->name);
	if (size == KSEM_CONFIG_LIMIT && nr_slots)
		return say("%s: its slots fix its limit; change --slots or --per-slot (0 pauses), or drop the labels with --slots '' --limit N",
			   spec->name);
	if (per_slot && !size && !nr_slots)
		return say("%s: it has no slots; give --slots A,B,.. too, or use --limit N",
			   spec->name);
	if (limit > KSEM_LIMIT_MAX)
		return say("%s: labels times --per-slot would pass the largest limit, %d; lower either",
			   spec->name, KSEM_LIMIT_MAX);
	return explain_settings(spec, EINVAL);
}

/* EPERM is for the semaphore, or else for its new owner or group. */
int explain_denial(struct ksem *sem, const struct sem_spec *spec)
{
	static const struct ksem_config no_change;

	if (ksem_set(sem, &no_change) || !(spec->owner || spec->group))
		return explain_not_owner(sem, "change");
	return explain_settings(spec, EPERM);
}

static int set(struct args *args)
{
	struct sem_spec spec;
	struct ksem *sem;
	int status;

	if (parse_set(args, &spec))
		return misuse(args);
	if (resolve_owners(&spec))
		return EXIT_FAILURE;
	sem = open_or_explain(spec.name, 0);
	if (!sem)
		return EXIT_FAILURE;
	if (!ksem_set(sem, &spec.config))
		status = EXIT_SUCCESS;
	else if (errno == EINVAL)
		status = explain_mismatch(sem, &spec);
	else if (errno == EPERM)
		status = explain_denial(sem, &spec);
	else
		status = explain_settings(&spec, errno);
	ksem_close(sem);
	return status;
}

const struct command set_command = {
	.name = "set",
	.synopsis = "NAME OPTION..",
	.summary = "Change a semaphore, evicting nobody",
	.options = SETTINGS_HELP
		   "\nWhatever is omitted stays. With slots, --per-slot 0 pauses, and\n"
		   "--slots '' --limit N drops the labels.\n",
	.run = set,
};
