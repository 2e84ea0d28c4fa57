// SPDX-License-Identifier: GPL-2.0-only
#include <grp.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "say.h"
#include "users.h"

/* A long listing repeats a few ids, and each look-up may go over the network. */
#define CACHE_SIZE	61

struct cached {
	id_t id;
	char *name;
};

static const char *remember(struct cached *cached, id_t id, const char *name)
{
	free(cached->name);
	cached->id = id;
	if ((name ? asprintf(&cached->name, "%s", name) : asprintf(&cached->name, "%u", id)) < 0)
		cached->name = NULL;
	return must(cached->name);
}

const char *user_name(uid_t uid)
{
	static struct cached cache[CACHE_SIZE];
	struct cached *cached = &cache[uid % CACHE_SIZE];
	struct passwd *user;

	if (cached->name && cached->id == uid)
		return cached->name;
	user = getpwuid(uid);
	return remember(cached, uid, user ? user->pw_name : NULL);
}

const char *group_name(gid_t gid)
{
	static struct cached cache[CACHE_SIZE];
	struct cached *cached = &cache[gid % CACHE_SIZE];
	struct group *group;

	if (cached->name && cached->id == gid)
		return cached->name;
	group = getgrgid(gid);
	return remember(cached, gid, group ? group->gr_name : NULL);
}

static int numeric_id(const char *name, const char *kind, const char *text, id_t *id)
{
	struct problem problem;

	if (!parse_count(kind, text, 0, (id_t)-2, id, &problem))
		return 0;
	return say("%s: no such %s " QUOTED "; give a known name or a number", name, kind, text);
}

int resolve_owners(struct sem_spec *spec)
{
	struct ksem_config *config = &spec->config;

	config->owner = geteuid();
	config->group = getegid();
	if (spec->owner) {
		struct passwd *user = getpwnam(spec->owner);

		config->set |= KSEM_CONFIG_OWNER;
		if (user)
			config->owner = user->pw_uid;
		else if (numeric_id(spec->name, "user", spec->owner, &config->owner))
			return EXIT_FAILURE;
	}
	if (spec->group) {
		struct group *group = getgrnam(spec->group);

		config->set |= KSEM_CONFIG_GROUP;
		if (group)
			config->group = group->gr_gid;
		else if (numeric_id(spec->name, "group", spec->group, &config->group))
			return EXIT_FAILURE;
	}
	return 0;
}
