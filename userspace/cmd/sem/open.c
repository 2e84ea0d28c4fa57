// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "output/say.h"
#include "output/users.h"
#include "sem/open.h"

#define SUFFIX_SIZE	sizeof("@4294967295")
/* The same for every user, so that a line that works for one works for all. */
#define NAME_MAX_BYTES	(KSEM_NAME_SIZE - SUFFIX_SIZE)

/* Names are shared by the whole machine, and every rootless container has a user 0. */
static uid_t uid_outside(void)
{
	FILE *map = fopen("/proc/self/uid_map", "re");
	uid_t uid = geteuid(), inside, outside, count;

	if (!map)
		return uid;
	while (fscanf(map, "%u %u %u", &inside, &outside, &count) == 3) {
		if (uid - inside < count) {
			uid += outside - inside;
			break;
		}
	}
	fclose(map);
	return uid;
}

static const char *suffix(void)
{
	static char text[SUFFIX_SIZE];

	if (!*text)
		snprintf(text, sizeof(text), "@%u", uid_outside());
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

bool is_private(const struct ksem_info *info)
{
	return has_private_name(info->name) && info->stat->owner == geteuid();
}
