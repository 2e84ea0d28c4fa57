// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "job/need.h"
#include "job/position.h"
#include "job/process.h"
#include "job/refusal.h"
#include "output/explain.h"
#include "output/say.h"
#include "output/users.h"
#include "sem/pattern.h"

static void explain_busy(struct ksem *sem, const struct choice *choice, int error)
{
	const char *name = ksem_name(sem);
	char *holders = describe_holders(sem), *drains = describe_drains(sem, choice->wants);

	if (error == ENOBUFS)
		say("%s: the queue is full: %s; try again later, or raise --max-waiters with 'ksem set %s'",
		    name, holders, name);
	else
		say("%s: %s: %s%s; wait longer with -w DURATION, or see 'ksem who %s'", name,
		    error == EAGAIN ? "busy" : "timed out", holders, drains, name);
	free(drains);
	free(holders);
}

/* How many of the semaphore's labels the request takes. */
static unsigned int count_choice(const struct choice *choice, const struct ksem_info *info)
{
	unsigned int count = 0;

	if (!choice->wants)
		return info->nr_slots;
	for (const char *label = choice->wants; *label; label = next_item(label))
		count += has_item(info->slots, label);
	return count;
}

static void explain_too_many(const struct choice *choice, const struct ksem_claim *claim,
			     const struct ksem_info *info)
{
	const char *name = ksem_name(claim->sem);
	unsigned int permits = claim->permits, labels;
	char *bound;

	if (!info) {
		say("%s: %u permits are more than its limit, or than it gives to one request; ask for fewer",
		    name, permits);
		return;
	}
	if (explain_need(choice, claim, info))
		return;
	labels = count_choice(choice, info);
	if (info->limit && permits > info->limit)
		bound = format_text("its limit of %u", info->limit);
	else if (permits > info->per_user)
		bound = format_text("its --per-user of %u", info->per_user);
	else if (info->burst && permits > info->burst)
		bound = format_text("its --burst of %u", info->burst);
	else if (choice->nr_kinds > 1)
		bound = format_text("the slots of each kind allow");
	else if (choice->distinct)
		bound = format_text("the %u that --distinct can put on different slots", labels);
	else
		bound = format_text("the %u that the chosen slots hold", labels * info->per_slot);
	say("%s: %u permits are more than %s; ask for fewer, or raise it with 'ksem set %s'", name,
	    permits, bound, name);
	free(bound);
}

/* The slots have changed since they were chosen. */
static void explain_labels(const struct choice *choice, const char *name, const struct ksem_info *info)
{
	const char *labels = info ? info->slots : "";
	const char *missing = first_unmatched(labels, choice->with ?: "") ?:
			      first_unmatched(labels, choice->wants ?: "");

	if (missing)
		explain_unmatched(name, labels, missing);
	else
		say("%s: it has lost the slots that the request needs", name);
}

static void explain_priority(struct ksem *sem)
{
	struct ksem_stat *stat = must(ksem_get_stat(sem));

	say("%s: permission denied: a --priority above 0 is for its owner, %s, or needs CAP_SYS_NICE",
	    ksem_name(sem), user_name(stat->owner));
	ksem_free(stat);
}

void explain_refusal(const struct wait *wait, const struct ksem_claim *claim, int error)
{
	struct ksem_info *info = ksem_get_info(claim->sem);
	const struct choice *choice = &wait->choices[claim - wait->claims];
	const char *name = ksem_name(claim->sem);

	if (error == EAGAIN || error == ETIMEDOUT || error == ENOBUFS)
		explain_busy(claim->sem, choice, error);
	else if (error == ERANGE)
		explain_too_many(choice, claim, info);
	else if (error == ENXIO)
		explain_labels(choice, name, info);
	else if (error == ECANCELED)
		say("%s: the request was revoked, with 'ksem kill' or 'ksem revoke'", name);
	else if (error == EPERM && (!wait->pid || !signal_process(wait->pidfd, 0)))
		explain_priority(claim->sem);
	else if (error == ESRCH || error == EPERM)
		explain_process(name, wait->pid, error);
	else if (error != EINTR)
		explain(name, error);
	ksem_free(info);
}
