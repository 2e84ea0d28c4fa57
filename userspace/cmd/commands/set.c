// SPDX-License-Identifier: GPL-2.0-only
/* ksem set */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "command.h"
#include "gpu/pool.h"
#include "output/explain.h"
#include "output/say.h"
#include "output/users.h"
#include "parse/size.h"
#include "sem/await.h"
#include "sem/open.h"
#include "sem/slot-map.h"

struct change {
	struct sem_spec spec;
	bool wait;
	uint64_t timeout_ns;
};

static const struct opt options[] = {
	OPTIONS_OF(settings, struct change, spec),
	PRIVATE_ROW("NAME is the caller's own"),
	{ "wait", 0, NULL, "return once the holders fit and dropped slots are free",
	  FLAG(struct change, wait) },
	{ "timeout", 'w', "DURATION", "as --wait, but give up with status 75 after this long",
	  DURATION(struct change, timeout_ns) },
	{ }
};

static const struct syntax syntax = {
	.options = options,
	.unlisted = CONFIG_FIXED,
	.operands = { "NAME" },
	.optional = INT_MAX,
};

static int parse_set(struct args *args, struct change *change)
{
	const struct ksem_config *config = &change->spec.config;

	if (parse_spec(args, &syntax, change, &change->spec))
		return -1;
	change->wait |= change->timeout_ns != NO_TIMEOUT;
	if (args->given & (CONFIG_UNOWNED | KSEM_CONFIG_INITIAL))
		return refuse(&args->problem, "only 'ksem create' takes --unowned and --initial");
	if (!config->set && !change->wait)
		return refuse(&args->problem, "nothing to change; give a setting such as --limit N");
	/* A limit is only for a semaphore that has no slots. */
	return check_settings(config, config->set |
			      (config->set & KSEM_CONFIG_LIMIT ? KSEM_CONFIG_SLOTS : 0), false,
			      &args->problem);
}

/* The settings are good by themselves, but do not suit those that the semaphore has. */
static int explain_mismatch(struct ksem *sem, const struct sem_spec *spec)
{
	struct ksem_stat *stat = must(ksem_get_stat(sem));
	struct ksem_info *info = ksem_get_info(sem);
	struct ksem_config after = config_after(config_of(stat, info), &spec->config);
	struct problem problem;

	if (after.rank != stat->rank)
		say("%s: its rank, %d, is fixed; for another, remove it and create it anew",
		    spec->name, stat->rank);
	else if (check_settings(&after, info ? ~0U : 0, stat->kind & KSEM_KIND_UNOWNED, &problem))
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

static int change_now(struct ksem *sem, const struct sem_spec *spec)
{
	if (!spec->config.set || !ksem_set(sem, &spec->config))
		return EXIT_SUCCESS;
	if (errno == EINVAL)
		return explain_mismatch(sem, spec);
	return errno == EPERM ? explain_denial(sem, spec) : explain_settings(spec, errno);
}

static bool slots_fit(const struct slot_map *map, unsigned int per_slot)
{
	for (const struct slot *slot = map->slots; slot; slot = slot->next)
		if (slot->dropped || slot->state.used > slot->state.size ||
		    (*slot->label && slot->held > per_slot && !slot->state.size))
			return false;
	return true;
}

static bool users_fit(const struct slot_map *map, unsigned int per_user)
{
	struct ksem_entry **holds = map->holds;
	uint64_t held = 0;

	sort_by_user(holds);
	for (; *holds; holds++) {
		/* Drivers have no cap. */
		held += (*holds)->flags & KSEM_WHO_DRIVER ? 0 : weight_of(map, *holds);
		if (held > (uint64_t)per_user * WHOLE_WEIGHT)
			return false;
		if (holds[1] && holds[1]->uid != (*holds)->uid)
			held = 0;
	}
	return true;
}

/*
 * 1 if no dropped slot is held, and the holds are within the limit and the bounds for each
 * slot and each user; else 0, or -1 with errno set.
 */
static int holders_fit(struct ksem *sem)
{
	struct ksem_info *info = ksem_get_info(sem);
	struct slot_map map;
	int fit = -1;

	if (!info)
		return -1;
	if (info->stat->kind & KSEM_KIND_REMOVED) {
		errno = EIDRM;
	} else if (info->held > info->limit && !(*info->sizes && info->limit)) {
		fit = 0;
	} else if (!slot_map_take(&map, sem)) {
		fit = slots_fit(&map, info->per_slot) && users_fit(&map, info->per_user);
		slot_map_free(&map);
	}
	ksem_free(info);
	return fit;
}

static int change_and_wait(struct ksem *sem, const struct change *change)
{
	/* First, so that nothing changes if there can be no wait. */
	int watch = await_start(sem), status;

	if (watch < 0)
		return EXIT_FAILURE;
	status = change_now(sem, &change->spec);
	if (!status)
		status = await_state(sem, watch, change->timeout_ns, holders_fit);
	close(watch);
	if (status == EXIT_BUSY)
		say("%s: timed out before its holders fit; the settings stay; see 'ksem who %s'",
		    ksem_name(sem), ksem_name(sem));
	return status;
}

static int change_named(const struct args *args, struct change *change)
{
	struct gpu_pool pool;
	struct ksem *sem;
	int status;

	if (resolve_owners(&change->spec))
		return EXIT_FAILURE;
	sem = open_named(args, change->spec.name, change->wait ? KSEM_OPEN_LOOK : 0);
	if (!sem)
		return EXIT_FAILURE;
	change->spec.name = ksem_name(sem);
	status = resolve_gpus(&change->spec, &pool, false);
	if (!status)
		status = change->wait ? change_and_wait(sem, change) : change_now(sem, &change->spec);
	gpu_pool_free(&pool);
	ksem_close(sem);
	return status;
}

static int set(struct args *args)
{
	struct change change = { .timeout_ns = NO_TIMEOUT };
	int status = parse_set(args, &change) ? misuse(args) : change_named(args, &change);

	free(change.spec.expanded);
	return status;
}

const struct command set_command = {
	.name = "set",
	.synopsis = "NAME OPTION..",
	.summary = "Change a semaphore, evicting nobody",
	.syntax = &syntax,
	.notes = "Whatever is omitted stays. With slots, --per-slot 0 pauses, and\n"
		 "--slots '' --limit N drops them.\n" DURATION_HELP SIZE_HELP,
	.example = "ksem set gpu --slots 0,1,3 --wait && echo 'GPU 2 is free'\n",
	.run = set,
};
