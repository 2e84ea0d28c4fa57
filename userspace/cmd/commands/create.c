// SPDX-License-Identifier: GPL-2.0-only
/* ksem create */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "command.h"
#include "commands/create.h"
#include "commands/set.h"
#include "output/explain.h"
#include "output/say.h"
#include "output/users.h"
#include "sem/compare.h"
#include "sem/open.h"

/* Others may remove the name, or take it, between any two calls. */
#define ATTEMPTS	100

int create_or(const struct sem_spec *spec,
	      int (*exists)(struct ksem *sem, const struct sem_spec *spec), bool *created)
{
	unsigned int flags = KSEM_OPEN_CREATE | (spec->unowned ? KSEM_OPEN_UNOWNED : 0);

	for (int i = 0; i < ATTEMPTS; i++) {
		struct ksem *sem = ksem_open_with(spec->name, flags, &spec->config);
		int status;

		if (!sem)
			return explain_settings(spec, errno);
		*created = ksem_created(sem);
		status = *created ? EXIT_SUCCESS : exists(sem, spec);
		ksem_close(sem);
		if (status != AGAIN)
			return status;
	}
	return say("%s: another process keeps making it anew; stop that process", spec->name);
}

static void note_difference(const struct difference *difference, void *out)
{
	fprintf(out, "%s %s %s, not %s; ", difference->option,
		difference->setting == KSEM_CONFIG_SLOTS ? "are" : "is", difference->has,
		difference->wanted);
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
	if (!info)
		fputs("its mode hides its size; ", out);
	if (compare_settings(stat, info, &spec->config, note_difference, out) & KSEM_CONFIG_RANK)
		same_kind = false;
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

	if ((spec->private && check_private(sem)) || check_identical(sem, spec))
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
	bool created;

	if (parse_create(args, &spec))
		return misuse(args);
	spec.name = resolve_name(args, spec.name);
	if (!spec.name || resolve_owners(&spec))
		return EXIT_FAILURE;
	if (spec.private && !(spec.config.set & KSEM_CONFIG_MODE)) {
		spec.config.set |= KSEM_CONFIG_MODE;
		spec.config.mode = PRIVATE_MODE;
	}
	if (create_or(&spec, adopt, &created))
		return EXIT_FAILURE;
	warn_of_labels(&spec);
	return EXIT_SUCCESS;
}

const struct command create_command = {
	.name = "create",
	.synopsis = "NAME --limit N|--slots A,B,.. [OPTION..]",
	.summary = "Make a semaphore, unless an identical one exists",
	.options = SETTINGS_HELP
		   "  --rank N                of several names, the lowest rank is taken first\n"
		   "  --unowned               any process may release, and nothing returns at exit\n"
		   "  --initial N             with --unowned, the permits free at the start\n"
		   "\nDefaults: --per-slot 1, --mode 0664, the caller's user and group, --order fifo,\n"
		   "--rank 0, --grace 10s, a burst of the rate's N, and all permits free.\n"
		   DURATION_HELP,
	.example = "ksem create gpu --slots 0,1,2,3 --mode 0666 --order fair --max-hold 12h\n",
	.run = create,
};
