// SPDX-License-Identifier: GPL-2.0-only
/* ksem set */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "command.h"
#include "commands/fit.h"
#include "commands/set.h"
#include "output/explain.h"
#include "output/say.h"
#include "output/users.h"
#include "parse/labels.h"
#include "sem/await.h"
#include "sem/open.h"

/* The settings are good by themselves. Each find_*() looks for one that does not suit @info. */
static int find_bad_size(const struct sem_spec *spec, const struct ksem_info *info,
			 struct problem *problem)
{
	const struct ksem_config *config = &spec->config;
	unsigned int size = config->set & (KSEM_CONFIG_LIMIT | KSEM_CONFIG_SLOTS);
	bool per_slot = config->set & KSEM_CONFIG_PER_SLOT;
	uint64_t nr_slots = spec->nr_slots ? spec->nr_slots : info->nr_slots;

	if (size == KSEM_CONFIG_LIMIT && info->nr_slots)
		return refuse(problem, "its slots fix its limit; change --slots or --per-slot (0 pauses), or drop the labels with --slots '' --limit N");
	if (per_slot && !size && !info->nr_slots)
		return refuse(problem, "it has no slots; give --slots A,B,.. too, or use --limit N");
	if (nr_slots * (per_slot ? config->per_slot : info->per_slot) > KSEM_LIMIT_MAX)
		return refuse(problem, "labels times --per-slot would pass the largest limit, %d; lower either",
			      KSEM_LIMIT_MAX);
	return 0;
}

static int find_bad_time(const struct ksem_config *config, const struct ksem_info *info,
			 struct problem *problem)
{
	if ((config->set & KSEM_CONFIG_GRACE) && !config->max_hold_ns && !info->max_hold_ns)
		return refuse(problem, "it has no time limit; give --max-hold DURATION with --grace");
	if (!(config->set & KSEM_CONFIG_BURST) || config->rate)
		return 0;
	if (!info->rate)
		return refuse(problem, "it has no rate; give --rate N/DURATION with --burst");
	return check_burst(config->burst, info->rate, info->rate_period_ns, problem);
}

static int find_bad_kind(const struct sem_spec *spec, const struct ksem_stat *stat,
			 struct problem *problem)
{
	const struct ksem_config *config = &spec->config;

	if ((config->set & KSEM_CONFIG_RANK) && config->rank != stat->rank)
		return refuse(problem, "its rank, %d, is fixed; for another, remove it and create it anew",
			      stat->rank);
	if (!(stat->kind & KSEM_KIND_UNOWNED))
		return 0;
	if (spec->nr_slots || (config->set & KSEM_CONFIG_PER_SLOT))
		return refuse(problem, "an unowned semaphore has no slots; use --limit N");
	if (option_for_owned(config))
		return refuse(problem, "an unowned semaphore has no holders, so no %s",
			      option_for_owned(config));
	return 0;
}

static int explain_mismatch(struct ksem *sem, const struct sem_spec *spec)
{
	struct ksem_stat *stat = must(ksem_get_stat(sem));
	struct ksem_info *info = ksem_get_info(sem);
	struct problem problem;

	if (find_bad_kind(spec, stat, &problem) ||
	    (info && (find_bad_size(spec, info, &problem) ||
		      find_bad_time(&spec->config, info, &problem))))
		say("%s: %s", spec->name, problem.text);
	else if (info || spec->owner || spec->group)
		explain_settings(spec, EINVAL);
	else
		say("%s: that does not suit its other settings, which its mode hides; add r with --mode to see why",
		    spec->name);
	ksem_free(info);
	ksem_free(stat);
	return EXIT_FAILURE;
}

/* EPERM is for the semaphore, or else for --inherit or its new owner or group. */
int explain_denial(struct ksem *sem, const struct sem_spec *spec)
{
	static const struct ksem_config no_change;

	if (ksem_set(sem, &no_change) || !(spec->owner || spec->group || spec->config.inherit))
		return explain_not_owner(sem, "change");
	return explain_settings(spec, EPERM);
}

void warn_of_labels(const struct sem_spec *spec)
{
	struct problem doubt;

	if (doubt_labels(spec->config.slots, spec->nr_slots, &doubt))
		say("warning: %s: %s", spec->name, doubt.text);
}

/* Draining 0,1,2 down to 2 is no mistake. */
static bool keeps_one_label(struct ksem *sem, const struct sem_spec *spec)
{
	struct ksem_info *info = spec->nr_slots == 1 ? ksem_get_info(sem) : NULL;
	char *labels = format_text(",%s,", info ? info->slots : "");
	char *label = format_text(",%s,", spec->config.slots);
	bool keeps = info && strstr(labels, label);

	free(label);
	free(labels);
	ksem_free(info);
	return keeps;
}

static int change(struct ksem *sem, const struct sem_spec *spec)
{
	bool known = keeps_one_label(sem, spec);

	if (!spec->config.set || !ksem_set(sem, &spec->config)) {
		if (!known)
			warn_of_labels(spec);
		return EXIT_SUCCESS;
	}
	if (errno == EINVAL)
		return explain_mismatch(sem, spec);
	return errno == EPERM ? explain_denial(sem, spec) : explain_settings(spec, errno);
}

static int change_and_wait(struct ksem *sem, const struct sem_spec *spec)
{
	/* First, so that nothing changes if there can be no wait. */
	int watch = await_start(sem), status;

	if (watch < 0)
		return EXIT_FAILURE;
	status = change(sem, spec);
	if (!status)
		status = await_state(sem, watch, spec->timeout_ns, holders_fit);
	close(watch);
	if (status == EXIT_BUSY)
		say("%s: timed out before its holders fit; the settings stay; see 'ksem who %s'",
		    spec->name, spec->name);
	return status;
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
	sem = open_named(args, spec.name, spec.wait ? KSEM_OPEN_LOOK : 0);
	if (!sem)
		return EXIT_FAILURE;
	spec.name = ksem_name(sem);
	status = spec.wait ? change_and_wait(sem, &spec) : change(sem, &spec);
	ksem_close(sem);
	return status;
}

const struct command set_command = {
	.name = "set",
	.synopsis = "NAME OPTION..",
	.summary = "Change a semaphore, evicting nobody",
	.options = SETTINGS_HELP
		   "  --wait                  return once the holders fit and dropped labels are free\n"
		   "  -w, --timeout DURATION  as --wait, but give up with status 75 after this long\n"
		   "\nWhatever is omitted stays. With slots, --per-slot 0 pauses, and\n"
		   "--slots '' --limit N drops the labels.\n" DURATION_HELP,
	.example = "ksem set gpu --slots 0,1,3 --wait && echo 'GPU 2 is free'\n",
	.run = set,
};
