// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdlib.h>

#include "gpu/pool.h"
#include "output/explain.h"
#include "output/say.h"
#include "output/text.h"
#include "output/users.h"
#include "sem/apply.h"
#include "sem/open.h"

/* A semaphore that was there already. */
struct found {
	struct ksem *sem;
	struct ksem_stat *stat;
	struct ksem_info *info;		/* NULL if its mode hides it */
	const struct sem_spec *spec;
	bool dry_run;
};

static void print_changes(const struct found *found, unsigned int bits)
{
	struct ksem_config has = config_of(found->stat, found->info);

	for_each_setting(each) {
		char *from, *to;

		if (each->kind == SETTING_NONE || !(bits & each->option.bit))
			continue;
		from = setting_text(each, &has);
		to = setting_text(each, &found->spec->config);
		printf("%s: %s ", found->spec->name, each->option.name);
		put_printable(from, stdout);
		fputs(" -> ", stdout);
		put_printable(to, stdout);
		putchar('\n');
		free(from);
		free(to);
	}
}

/*
 * What the line omits is set too, so that the file says what is. A special setting that is
 * neither in use nor wanted is left out, since the module may have been built without it.
 */
static unsigned int settings_to_send(const struct found *found, unsigned int differing)
{
	const struct ksem_config *config = &found->spec->config;
	unsigned int set = KSEM_CONFIG_PERMANENT, named = config->set | differing;

	for_each_setting(each)
		if (setting_applies(each, config) && each->kind != SETTING_NONE &&
		    (!each->special || each->needs || (named & each->option.bit) || !found->info))
			set |= each->option.bit;
	return set & ~CONFIG_FIXED & ~(found->spec->unowned ? KSEM_CONFIG_SLOTS : 0);
}

static int update(const struct found *found)
{
	const struct sem_spec *spec = found->spec;
	struct ksem_config config = spec->config;
	unsigned int differing = compare_settings(found->stat, found->info, &config);

	config.set = settings_to_send(found, differing);
	if (!found->dry_run && ksem_set(found->sem, &config)) {
		if (errno == EIDRM)
			return AGAIN;
		return errno == EPERM ? explain_denial(found->sem, spec) :
					explain_settings(spec, errno);
	}
	if (found->stat->kind & KSEM_KIND_TEMPORARY)
		printf("%s: temporary -> permanent\n", spec->name);
	print_changes(found, differing & ~CONFIG_FIXED);
	if (!found->info)
		printf("%s: set what its mode hides\n", spec->name);
	return EXIT_SUCCESS;
}

/* ksem_remove(), or in a dry run what can be known of its result. */
static int remove_found(const struct found *found, unsigned int flags)
{
	const struct ksem_info *info = found->info;

	if (!found->dry_run)
		return ksem_remove(found->sem, flags);
	errno = EBUSY;
	if (found->stat->kind & KSEM_KIND_GATED)
		return -1;
	return !flags && info && (info->holders || info->waiters) ? -1 : 0;
}

static int evict(const struct found *found)
{
	const char *name = found->spec->name;

	if (remove_found(found, KSEM_REMOVE_FORCE))
		return errno == EIDRM ? AGAIN : explain_removal(found->sem, errno);
	say("warning: %s: %s had taken the name; %s by force, to be made anew", name,
	    user_name(found->stat->owner), found->dry_run ? "it would be removed" : "removed");
	printf("%s: remove by force\n", name);
	return AGAIN;
}

/* For a setting that is fixed at creation. With @rest, the others can be changed meanwhile. */
static int remake(const struct found *found, const char *option, bool rest)
{
	const char *name = found->spec->name;

	if (!remove_found(found, 0)) {
		printf("%s: remove, for a change of %s\n", name, option);
		return AGAIN;
	}
	if (errno != EBUSY)
		return errno == EIDRM ? AGAIN : explain_removal(found->sem, errno);
	if (rest && update(found) == AGAIN)
		return AGAIN;
	return say("%s: a change of %s means making it anew, but %s", name, option,
		   found->stat->kind & KSEM_KIND_GATED ?
		   "it has a gate; 'ksem gate remove' that, and apply again" :
		   "it is in use; apply again once it is idle, or after 'ksem remove --force'");
}

static int reconcile(struct ksem *sem, const struct sem_spec *spec, bool dry_run)
{
	struct found found = { sem, must(ksem_get_stat(sem)), ksem_get_info(sem), spec, dry_run };
	const struct ksem_stat *stat = found.stat;
	int status;

	/* One that root has set up or gated is no squatter's, whoever owns it now. */
	if (!is_system(stat) && stat->owner != spec->config.owner && !(stat->kind & KSEM_KIND_GATED))
		status = evict(&found);
	else if (!!(stat->kind & KSEM_KIND_UNOWNED) != spec->unowned)
		status = remake(&found, "--unowned", false);
	else if (stat->rank != spec->config.rank)
		status = remake(&found, "--rank", true);
	else
		status = update(&found);
	ksem_free(found.info);
	ksem_free(found.stat);
	return status;
}

static int reconcile_now(struct ksem *sem, const struct sem_spec *spec)
{
	return reconcile(sem, spec, false);
}

static int rehearse(const struct sem_spec *spec, bool *created)
{
	struct ksem *sem = ksem_open_with(spec->name, 0, NULL);
	int status;

	if (!sem && errno != ENOENT)
		return explain_open(spec->name, 0, errno);
	status = sem ? reconcile(sem, spec, true) : AGAIN;
	ksem_close(sem);
	*created = status == AGAIN;
	return *created ? EXIT_SUCCESS : status;
}

int apply_semaphore(struct sem_spec *line, bool dry_run)
{
	struct sem_spec spec = *line;
	struct gpu_pool pool;
	bool created = false;
	int status;

	if (resolve_owners(&spec))
		return EXIT_FAILURE;
	status = resolve_gpus(&spec, &pool, true);
	if (!status)
		status = dry_run ? rehearse(&spec, &created) : create_or(&spec, reconcile_now, &created);
	if (created)
		printf("%s: create\n", spec.name);
	gpu_pool_free(&pool);
	return status;
}
