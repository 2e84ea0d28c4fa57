// SPDX-License-Identifier: GPL-2.0-only
#include <grp.h>
#include <pwd.h>
#include <stdlib.h>

#include "output/say.h"
#include "output/text.h"
#include "output/users.h"
#include "parse/value.h"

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
	cached->name = name ? format_text("%s", name) : format_text("%u", id);
	return cached->name;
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
	if (odd_character(text))
		return say("%s: no such %s " QUOTED "; it has %s", name, kind, text, odd_character(text));
	return say("%s: no such %s " QUOTED "; give a known name or a number", name, kind, text);
}

int resolve_user(const char *subject, const char *text, uid_t *uid)
{
	struct passwd *user = getpwnam(text);

	if (!user)
		return numeric_id(subject, "user", text, uid);
	*uid = user->pw_uid;
	return 0;
}

int resolve_group(const char *subject, const char *text, gid_t *gid)
{
	struct group *group = getgrnam(text);

	if (!group)
		return numeric_id(subject, "group", text, gid);
	*gid = group->gr_gid;
	return 0;
}

static int compare_users(const void *left, const void *right)
{
	const struct ksem_entry *const *a = left, *const *b = right;

	return ((*a)->uid > (*b)->uid) - ((*a)->uid < (*b)->uid);
}

void sort_by_user(struct ksem_entry **entries)
{
	size_t count = 0;

	while (entries[count])
		count++;
	qsort(entries, count, sizeof(*entries), compare_users);
}
