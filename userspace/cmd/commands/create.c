// SPDX-License-Identifier: GPL-2.0-only
/* ksem create */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "command.h"
#include "gpu/pool.h"
#include "output/explain.h"
#include "output/say.h"
#include "parse/size.h"
#include "sem/open.h"

static void note_differences(unsigned int bits, const struct ksem_config *has,
			     const struct ksem_config *wanted, FILE *out)
{
	for_each_setting(each) {
		char *is, *not;

		if (each->kind == SETTING_NONE || !(bits & each->option.bit))
			continue;
		is = setting_text(each, has);
		not = setting_text(each, wanted);
		fprintf(out, "%s %s %s, not %s; ", each->option.name,
			each->option.bit == KSEM_CONFIG_SLOTS ? "are" : "is", is, not);
		free(is);
		free(not);
	}
}

/* --initial is left out: it describes a moment, and an existing count is never reset. */
static int check_identical(struct ksem *sem, const struct sem_spec *spec)
{
	struct ksem_stat *stat = must(ksem_get_stat(sem));
	struct ksem_info *info = ksem_get_info(sem);
	unsigned int bits = compare_settings(stat, info, &spec->config);
	struct ksem_config has = config_of(stat, info);
	bool same_kind = !!(stat->kind & KSEM_KIND_UNOWNED) == spec->unowned;
	char *differences;
	size_t size;
	FILE *out = must(open_memstream(&differences, &size));

	if (!same_kind)
		fprintf(out, "it is %sunowned; ", spec->unowned ? "not " : "");
	if (!info)
		fputs("its mode hides its size; ", out);
	note_differences(bits, &has, &spec->config, out);
	if (bits & CONFIG_FIXED)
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

static int use_existing(struct ksem *sem, const struct sem_spec *spec)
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

static int create_named(const struct args *args, struct sem_spec *spec)
{
	struct gpu_pool pool;
	bool created;
	int status;

	spec->name = resolve_name(args, spec->name);
	if (!spec->name || resolve_owners(spec))
		return EXIT_FAILURE;
	status = resolve_gpus(spec, &pool, false) ?: create_or(spec, use_existing, &created);
	gpu_pool_free(&pool);
	return status;
}

static int create(struct args *args)
{
	struct sem_spec spec;
	int status = parse_create(args, &spec) ? misuse(args) : create_named(args, &spec);

	free(spec.expanded);
	return status;
}

const struct command create_command = {
	.name = "create",
	.synopsis = "NAME --limit N|--slots A,B,..|--gpus [OPTION..]",
	.summary = "Make a semaphore, unless an identical one exists",
	.syntax = &create_syntax,
	.notes = "Defaults are in brackets. The owner and group are the caller's.\n"
		 DURATION_HELP SIZE_HELP,
	.example = "ksem create gpu --slots 0-3 --mode 0666 --order fair --max-hold 12h\n"
		   "ksem create gpu --slots 0-3 --size 80G,80G,24G,24G\n",
	.run = create,
};
