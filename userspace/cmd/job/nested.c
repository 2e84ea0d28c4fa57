// SPDX-License-Identifier: GPL-2.0-only
/*
 * An ancestor that holds through "ksem acquire" or the library may well release while its child
 * waits. One that holds through "ksem run" will not, and KSEM_HELD tells the two apart. But even
 * that one may exit first, unless it is waiting for this process and nothing else.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "job/nested.h"
#include "job/process.h"
#include "output/explain.h"
#include "output/say.h"

#define HELD_VARIABLE	"KSEM_HELD"
#define ANCESTORS_MAX	256

struct obstacle {
	pid_t pid;		/* the nearest holder among this process and its ancestors */
	unsigned int held;	/* by all of them */
	unsigned int stuck;	/* by those that cannot end before this process does */
};

static bool job_holds(const char *name)
{
	return has_item(getenv(HELD_VARIABLE), name);
}

bool is_nested(const struct wait *wait)
{
	for (size_t i = 0; i < wait->count; i++)
		if (job_holds(ksem_name(wait->claims[i].sem)))
			return true;
	return false;
}

static unsigned int held_by(struct ksem_entry **holds, pid_t pid)
{
	unsigned int held = 0;

	for (; *holds; holds++)
		if ((*holds)->pid == pid && !((*holds)->flags & KSEM_WHO_RELEASED))
			held += (*holds)->permits;
	return held;
}

static struct obstacle weigh(struct ksem_entry **holds, unsigned int own, bool through_run)
{
	struct obstacle obstacle = { .pid = own ? getpid() : 0, .held = own, .stuck = own };
	pid_t child = getpid(), pid = getppid();
	bool stuck = through_run;

	for (int depth = 0; pid && depth < ANCESTORS_MAX; depth++) {
		unsigned int held = held_by(holds, pid);

		/* Under --tree, ksem stays until all its descendants have gone. */
		if (through_run)
			stuck = runs_this_program(pid) || (stuck && waits_only_for(pid, child));
		obstacle.held += held;
		obstacle.stuck += stuck ? held : 0;
		if (held && !obstacle.pid)
			obstacle.pid = pid;
		child = pid;
		pid = parent_of(pid);
	}
	return obstacle;
}

static int report(struct nesting *nesting, const struct ksem_claim *claim,
		  const struct ksem_info *info, struct obstacle obstacle)
{
	const struct wait *wait = nesting->wait;

	if (obstacle.stuck && !wait->timeout_ns && obstacle.stuck + claim->permits > info->limit)
		return say("%s: nested in a job (pid %d) that already holds %u of %u, so waiting would deadlock; use --reentrant, ask for all in the outer run, or raise the limit",
			   info->name, obstacle.pid, obstacle.held, info->limit);
	if (!obstacle.held || nesting->warned || (wait->quiet && wait->timeout_ns))
		return 0;
	nesting->warned = true;
	say("warning: %s: nested in a job (pid %d) that already holds %u of %u; waiting until that job%s releases or exits, which --reentrant avoids",
	    info->name, obstacle.pid, obstacle.held, info->limit,
	    obstacle.held + claim->permits > info->limit ? "" : " or another");
	return 0;
}

static bool is_in_the_way(const struct nesting *nesting, const struct ksem_claim *claim,
			  const struct ksem_info *info)
{
	if (!info || claim->permits > info->limit)
		return false;
	return info->waiters || (!nesting->waiting && (info->free < claim->permits ||
						       info->held + claim->permits > info->per_user));
}

static int check_claim(struct nesting *nesting, size_t index)
{
	const struct ksem_claim *claim = &nesting->wait->claims[index];
	struct ksem_info *info = ksem_get_info(claim->sem);
	struct ksem_entry **holds = is_in_the_way(nesting, claim, info) ? ksem_holders(claim->sem) :
									  NULL;
	int status = 0;

	/* Later, the process's hold may be the very one that it asked for. */
	if (holds && !nesting->waiting)
		nesting->own[index] = held_by(holds, getpid());
	if (holds)
		status = report(nesting, claim, info,
				weigh(holds, nesting->own[index], job_holds(info->name)));
	ksem_free(holds);
	ksem_free(info);
	return status;
}

int check_nesting(struct nesting *nesting)
{
	int status = 0;

	for (size_t i = 0; !status && i < nesting->wait->count; i++)
		status = check_claim(nesting, i);
	nesting->waiting = true;
	return status;
}

static bool suits(const struct wait *wait, const struct ksem_entry *hold)
{
	const char *label = hold->slots;

	if (hold->flags & KSEM_WHO_RELEASED)
		return false;
	if (!*label)
		return true;
	while (wait->wants && *label && !has_item(wait->wants, label))
		label = next_item(label);
	return *label && (!wait->with || has_item(hold->slots, wait->with));
}

static void take_labels(struct ksem_claim *claim, const char *labels)
{
	for (; *labels; labels = next_item(labels)) {
		if (claim->nr_slots == claim->room) {
			claim->room *= 2;
			claim->slots = must(reallocarray(claim->slots, claim->room,
							 sizeof(*claim->slots)));
		}
		*(char *)mempcpy(claim->slots[claim->nr_slots++].label, labels,
				 strcspn(labels, ",")) = '\0';
	}
}

int reenter(const struct wait *wait, struct ksem_claim *claim)
{
	struct ksem_entry **holds = ksem_holders(claim->sem), *found = NULL;
	pid_t pid = getpid();

	if (!holds) {
		explain_open(ksem_name(claim->sem), KSEM_OPEN_LOOK, errno);
		return -1;
	}
	for (int depth = 0; *holds && pid && !found && depth < ANCESTORS_MAX; depth++) {
		for (size_t i = 0; holds[i] && !found; i++)
			if (holds[i]->pid == pid && suits(wait, holds[i]))
				found = holds[i];
		pid = parent_of(pid);
	}
	if (found)
		take_labels(claim, found->slots);
	ksem_free(holds);
	return !!found;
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
