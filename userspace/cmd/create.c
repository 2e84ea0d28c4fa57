// SPDX-License-Identifier: GPL-2.0-only
/* ksem create */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "create.h"
#include "explain.h"
#include "say.h"
#include "set.h"
#include "subcommands.h"
#include "users.h"

/* Others may remove the name, or take it, between any two calls. */
#define ATTEMPTS	100

int create_or(const struct sem_spec *spec,
	      int (*exists)(struct ksem *sem, const struct sem_spec *spec))
{
	unsigned int flags = KSEM_OPEN_CREATE | (spec->unowned ? KSEM_OPEN_UNOWNED : 0);

	for (int i = 0; i < ATTEMPTS; i++) {
		struct ksem *sem = ksem_open_with(spec->name, flags, &spec->config);
		int status;

		if (!sem)
			return explain_settings(spec, errno);
		status = ksem_created(sem) ? EXIT_SUCCESS : exists(sem, spec);
		ksem_close(sem);
		if (status != AGAIN)
			return status;
	}
	return say("%s: another process keeps making it anew; stop that process", spec->name);
}

static void compare_count(const char *what, unsigned int has, unsigned int wanted, FILE *out)
{
	if (has == wanted)
		return;
	if (has == KSEM_UNLIMITED)
		fprintf(out, "%s is unlimited, not %u; ", what, wanted);
	else if (wanted == KSEM_UNLIMITED)
		fprintf(out, "%s is %u, not unlimited; ", what, has);
	else
		fprintf(out, "%s is %u, not %u; ", what, has, wanted);
}

static void compare_size(const struct ksem_info *info, const struct sem_spec *spec, FILE *out)
{
	const struct ksem_config *config = &spec->config;

	if (strcmp(info->slots, config->slots))
		fprintf(out, "slots are '%s', not '%s'; ", info->slots, config->slots);
	if (info->nr_slots && spec->nr_slots)
		compare_count("per-slot", info->per_slot, config->per_slot, out);
	if (!spec->nr_slots)
		compare_count("limit", info->limit, config->limit, out);
	compare_count("max-waiters", info->max_waiters, config->max_waiters, out);
}

static void compare_access(const struct ksem_stat *stat, const struct ksem_config *config,
			   FILE *out)
{
	if (stat->mode != config->mode)
		fprintf(out, "mode is %04o, not %04o; ", stat->mode, config->mode);
	if (stat->owner != config->owner) {
		fprintf(out, "owner is %s, ", user_name(stat->owner));
		fprintf(out, "not %s; ", user_name(config->owner));
	}
	if (stat->group != config->group) {
		fprintf(out, "group is %s, ", group_name(stat->group));
		fprintf(out, "not %s; ", group_name(config->group));
	}
}

/* --initial is left out: it describes a moment, and an existing count is never reset. */
static int check_identical(struct ksem *sem, const struct sem_spec *spec)
{
	struct ksem_stat *stat = must(ksem_get_stat(sem));
	struct ksem_info *info = ksem_get_info(sem);
	bool same_kind = !!(stat->kind & KSEM_KIND_UNOWNED) == spec->unowned;
	char *differences;
	size_t size;
	FILE *out = must(open_memstream(&differences, &size));

	if (!same_kind)
		fprintf(out, "it is %sunowned; ", spec->unowned ? "not " : "");
	if (info)
		compare_size(info, spec, out);
	else
		fputs("its mode hides its size; ", out);
	compare_access(stat, &spec->config, out);
	fclose(out);
	if (size)
		say("%s: already exists and differs: %s%s, or choose another name", spec->name,
		    (char *)must(differences),
		    same_kind ? "change it with 'ksem set'" : "'ksem remove' it first");
	free(differences);
	ksem_free(info);
	ksem_free(stat);
	return size ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int adopt(struct ksem *sem, const struct sem_spec *spec)
{
	static const struct ksem_config permanent = { .set = KSEM_CONFIG_PERMANENT };

	if (check_identical(sem, spec))
		return EXIT_FAILURE;
	if (!(kind_of(sem) & KSEM_KIND_TEMPORARY) || !ksem_set(sem, &permanent))
		return EXIT_SUCCESS;
	if (errno == EIDRM)
		return AGAIN;
	return errno == EPERM ? explain_not_owner(sem, "change") : explain(spec->name, errno);
}

static int create(struct args *args)
{
	struct sem_spec spec;

	if (parse_create(args, &spec))
		return misuse(args);
	return resolve_owners(&spec) ? EXIT_FAILURE : create_or(&spec, adopt);
}

const struct command create_command = {
	.name = "create",
	.synopsis = "NAME --limit N|--slots A,B,.. [OPTION..]",
	.summary = "Make a semaphore, unless an identical one exists",
	.options = SETTINGS_HELP
		   "  --unowned         any process may release, and nothing returns at exit\n"
		   "  --initial N       with --unowned, the permits free at the start\n"
		   "\nDefaults: --per-slot 1, --mode 0664, the caller's user and group, no bound on\n"
		   "the queue, and all permits free.\n",
	.run = create,
};
