// SPDX-License-Identifier: GPL-2.0-only
/*
 * A run inside a job can wait for permits that only the job's end would free.
 *
 * An ancestor that holds through "ksem acquire" or the library may well release
 * while its child waits, so that is worth only a warning. One that holds through
 * "ksem run" will not; KSEM_HELD tells the two apart.
 */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "process.h"
#include "say.h"
#include "wait.h"

#define HELD_VARIABLE	"KSEM_HELD"
#define ANCESTORS_MAX	256

struct obstacle {
	pid_t pid;		/* the nearest holder among this process and its ancestors */
	unsigned int held;	/* by all of them */
	unsigned int limit;
	bool behind;		/* the request would fit, but one ahead of it does not */
};

static void weigh_ancestors(struct ksem_entry **entries, struct obstacle *obstacle)
{
	pid_t pid = getpid();

	for (int depth = 0; pid && depth < ANCESTORS_MAX; depth++, pid = parent_of(pid)) {
		for (struct ksem_entry **entry = entries; *entry; entry++) {
			if ((*entry)->pid != pid || ((*entry)->flags & KSEM_WHO_WAITING))
				continue;
			obstacle->held += (*entry)->permits;
			if (!obstacle->pid)
				obstacle->pid = pid;
		}
	}
}

static bool find_obstacle(const struct ksem_claim *claim, struct obstacle *obstacle)
{
	struct ksem_info *info = ksem_get_info(claim->sem);
	struct ksem_entry **entries = NULL;
	bool blocked;

	*obstacle = (struct obstacle){ .limit = info ? info->limit : 0 };
	/* A request that need not wait pays for no listing. */
	if (info && claim->permits <= info->limit && (info->waiters || info->free < claim->permits))
		entries = ksem_who(claim->sem);
	ksem_free(info);
	if (!entries)
		return false;

	weigh_ancestors(entries, obstacle);
	blocked = obstacle->held + claim->permits > obstacle->limit;
	for (size_t i = 0; !blocked && entries[i]; i++)
		obstacle->behind |= (entries[i]->flags & KSEM_WHO_WAITING) &&
				    obstacle->held + entries[i]->permits > obstacle->limit;
	ksem_free(entries);
	return obstacle->held && (blocked || obstacle->behind);
}

static bool job_holds(const char *name)
{
	const char *list = getenv(HELD_VARIABLE);
	size_t length = strlen(name);

	while (list && *list) {
		size_t item = strcspn(list, ",");

		if (item == length && !memcmp(list, name, length))
			return true;
		list += item + (list[item] == ',');
	}
	return false;
}

static int check_claim(const struct wait *wait, const struct ksem_claim *claim)
{
	const char *name = ksem_name(claim->sem);
	struct obstacle obstacle;
	bool hopeless;

	if (!find_obstacle(claim, &obstacle))
		return 0;
	hopeless = !wait->timeout_ns && (obstacle.pid == getpid() || job_holds(name));
	if (hopeless && obstacle.pid != getpid()) {
		/* A job may start its successor in the background as its last act. */
		sleep(1);
		if (!find_obstacle(claim, &obstacle))
			return 0;
	}
	if (wait->quiet && wait->timeout_ns)
		return 0;
	say("%s%s: nested in a job (pid %d) that already holds %u of %u, so %s; %s",
	    hopeless ? "" : "warning: ", name, obstacle.pid, obstacle.held, obstacle.limit,
	    obstacle.behind ? "the queue ahead cannot move" : "the request cannot fit",
	    hopeless ? "waiting would deadlock; ask for all in the outer run, or raise the limit" :
	    "waiting until that job releases or exits");
	return hopeless ? EXIT_FAILURE : 0;
}

int check_nesting(const struct wait *wait)
{
	for (size_t i = 0; !wait->nonblock && i < wait->count; i++)
		if (check_claim(wait, &wait->claims[i]))
			return EXIT_FAILURE;
	return 0;
}

void export_held(const struct wait *wait)
{
	for (size_t i = 0; i < wait->count; i++) {
		const char *name = ksem_name(wait->claims[i].sem), *outer = getenv(HELD_VARIABLE);
		char *list;

		if (job_holds(name))
			continue;
		list = must(malloc((outer ? strlen(outer) : 0) + strlen(name) + 2));
		stpcpy(outer ? stpcpy(stpcpy(list, outer), ",") : list, name);
		set_variable(HELD_VARIABLE, list);
		free(list);
	}
}
