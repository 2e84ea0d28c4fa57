// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "command.h"
#include "output/explain.h"
#include "output/say.h"
#include "output/users.h"
#include "sem/open.h"

/* Others may remove a name, or take it, between any two calls. */
#define ATTEMPTS	100
#define SUFFIX_SIZE	sizeof("@4294967295")
/* The same for every user, so that a line that works for one works for all. */
#define NAME_MAX_BYTES	(KSEM_NAME_SIZE - SUFFIX_SIZE)

/* The uid is the host's: names are the whole machine's, and every container has a user 0. */
static const char *suffix(void)
{
	static char text[SUFFIX_SIZE];

	if (!*text) {
		struct ksem_features *module = ksem_get_features();

		/* Without the module, the open that follows says why. */
		snprintf(text, sizeof(text), "@%u", module ? module->uid : geteuid());
		ksem_free(module);
	}
	return text;
}

int check_private(struct ksem *sem)
{
	struct ksem_stat *stat = must(ksem_get_stat(sem));
	int status = 0;

	if (stat->owner != geteuid())
		status = say("%s: it belongs to %s, so it is not private; choose another name, or have that user or root remove it",
			     ksem_name(sem), user_name(stat->owner));
	ksem_free(stat);
	return status;
}

const char *resolve_name(const struct args *args, const char *name)
{
	struct ksem *sem;
	char *own;

	if (!args->private)
		return name;
	if (strlen(name) > NAME_MAX_BYTES) {
		say("%s: with --private a name has up to %zu bytes; choose a shorter one", name,
		    NAME_MAX_BYTES);
		return NULL;
	}
	own = must(malloc(KSEM_NAME_SIZE));
	stpcpy(stpcpy(own, name), suffix());
	sem = ksem_open_with(own, 0, NULL);
	if (sem && check_private(sem)) {
		free(own);
		own = NULL;
	}
	ksem_close(sem);
	return own;
}

bool has_private_name(const char *name)
{
	const char *last = strrchr(name, '@');

	return last && !strcmp(last, suffix());
}

struct ksem *open_or_explain(const char *name, unsigned int flags)
{
	struct ksem *sem = ksem_open_with(name, flags, NULL);

	if (!sem)
		explain_open(name, flags, errno);
	return sem;
}

struct ksem *open_named(const struct args *args, const char *name, unsigned int flags)
{
	name = resolve_name(args, name);
	return name ? open_or_explain(name, flags) : NULL;
}

int check_pid_option(struct args *args, struct ksem *sem, pid_t pid)
{
	bool unowned = kind_of(sem) & KSEM_KIND_UNOWNED;

	if (unowned != !!pid)
		return 0;
	args->subject = ksem_name(sem);
	refuse(&args->problem, unowned ? "it is unowned, so leave out --pid" :
	       "its permits belong to a process; give --pid PID, in a shell --pid $$");
	return misuse(args);
}

bool is_system(const struct ksem_stat *stat)
{
	return !stat->owner || (stat->kind & KSEM_KIND_SYSTEM);
}

/* Its owner chooses the labels that a job is handed, and can keep it waiting for ever. */
static int check_owner(const struct args *args, struct ksem *sem)
{
	struct ksem_stat *stat = must(ksem_get_stat(sem));
	int status = EXIT_SUCCESS;

	if (!args->shared && stat->owner != geteuid() && !is_system(stat))
		status = say("%s: it belongs to %s, who controls its limit and labels; add --shared to use it all the same, or --private for one of your own",
			     ksem_name(sem), user_name(stat->owner));
	ksem_free(stat);
	return status;
}

static int check_limit(struct ksem *sem, unsigned int limit)
{
	struct ksem_info *info = ksem_get_info(sem);
	int status = info ? EXIT_SUCCESS : explain(ksem_name(sem), errno);

	if (info && info->limit != limit)
		status = say("%s: it exists with limit %u, not %u; leave out --limit to use it as it is, change it with 'ksem set', or choose another name",
			     info->name, info->limit, limit);
	ksem_free(info);
	return status;
}

/* A temporary semaphore is another user's run, whose mode nobody will come to change. */
static void explain_unusable(const struct args *args, const char *name, bool creating)
{
	struct ksem *sem = ksem_open_with(name, 0, NULL);
	struct ksem_stat *stat = sem ? ksem_get_stat(sem) : NULL;

	if (stat && stat->owner != geteuid() &&
	    ((stat->kind & KSEM_KIND_TEMPORARY) || (creating && !is_system(stat))))
		say("%s: permission denied: it belongs to %s, who made it without --shared; to wait for each other, %s --shared; for one of your own, add --private",
		    name, user_name(stat->owner), args->shared ? "that user too adds" : "both add");
	else
		explain_open(name, KSEM_OPEN_USE, EACCES);
	ksem_free(stat);
	ksem_close(sem);
}

struct ksem *open_for_use(const struct args *args, const char *name, const unsigned int *limit)
{
	struct ksem_config config = { .set = KSEM_CONFIG_LIMIT, .limit = limit ? *limit : 0 };
	unsigned int flags = KSEM_OPEN_USE | (limit ? KSEM_OPEN_CREATE | KSEM_OPEN_TEMPORARY : 0);
	struct ksem *sem;

	name = resolve_name(args, name);
	if (!name)
		return NULL;
	imply_mode(args, &config);
	sem = ksem_open_with(name, flags, limit ? &config : NULL);
	if (!sem && errno == EACCES)
		explain_unusable(args, name, limit);
	else if (!sem)
		explain_open(name, flags, errno);
	if (!sem || ksem_created(sem))
		return sem;
	if (!(args->private ? check_private(sem) : check_owner(args, sem)) &&
	    !(limit && check_limit(sem, *limit)))
		return sem;
	ksem_close(sem);
	return NULL;
}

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
