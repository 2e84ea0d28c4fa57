// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "job/need.h"
#include "job/nested.h"
#include "job/process.h"
#include "output/explain.h"
#include "output/say.h"

#define ANCESTORS_MAX	256

size_t select_enclosing(struct ksem_entry **holds)
{
	pid_t pid = getpid();
	size_t count = 0;

	for (int depth = 0; pid && holds[count] && depth < ANCESTORS_MAX; depth++) {
		for (size_t i = count; holds[i]; i++) {
			struct ksem_entry *hold = holds[i];

			if (hold->supervisor == pid ||
			    (hold->pid == pid && !(hold->flags & KSEM_WHO_RELEASED))) {
				holds[i] = holds[count];
				holds[count++] = hold;
			}
		}
		pid = parent_of(pid);
	}
	return count;
}

static bool must_wait(const struct ksem_claim *claim, const struct ksem_info *info, uint64_t need)
{
	return info && claim->permits <= info->limit &&
	       (info->waiters || info->free < claim->permits ||
		(*info->sizes && count_fitting(claim->sem, need) < claim->permits) ||
		(!need && info->held + claim->permits > info->per_user));
}

static bool warn_of_claim(const struct ksem_claim *claim, uint64_t need)
{
	struct ksem_info *info = ksem_get_info(claim->sem);
	struct ksem_entry **holds = must_wait(claim, info, need) ? ksem_holders(claim->sem) : NULL;
	size_t count = holds ? select_enclosing(holds) : 0;
	unsigned int held = 0;

	for (size_t i = 0; i < count; i++)
		held += holds[i]->permits;
	if (count)
		say("warning: %s: nested in a job (pid %d) that already holds %u of %u; waiting until that job%s releases or exits, which --reentrant avoids",
		    info->name, holds[0]->pid, held, info->limit,
		    held + claim->permits > info->limit ? "" : " or another");
	ksem_free(holds);
	ksem_free(info);
	return count;
}

void warn_if_nested(const struct wait *wait)
{
	if (wait->quiet && wait->timeout_ns)
		return;
	for (size_t i = 0; i < wait->count; i++)
		if (!wait->grants[i].borrowed && warn_of_claim(&wait->claims[i], wait->choices[i].need))
			return;
}

/* How many of the permits of @hold the request could have been granted. */
static unsigned int count_suitable(const struct choice *choice, const struct ksem_entry *hold)
{
	const char *permits = hold->slot_permits;
	unsigned int count = 0;

	if (!*hold->slots)
		return hold->permits;
	if (choice->with && !has_item(hold->slots, choice->with))
		return 0;
	for (const char *label = hold->slots; *label; label = next_item(label)) {
		if (!choice->wants || has_item(choice->wants, label))
			count += choice->distinct ? 1 : strtoul(permits, NULL, 10);
		permits = next_item(permits);
	}
	return count;
}

static void take_labels(struct ksem_claim *claim, const char *labels)
{
	for (; *labels; labels = next_item(labels)) {
		if (claim->nr_slots == claim->room) {
			claim->room *= 2;
			claim->slots = must(reallocarray(claim->slots, claim->room,
							 sizeof(*claim->slots)));
		}
		copy_item(claim->slots[claim->nr_slots++].label, labels);
	}
}

int reenter(const struct wait *wait, struct ksem_claim *claim)
{
	struct ksem_entry **holds = ksem_holders(claim->sem), *best = NULL;
	const char *name = ksem_name(claim->sem);
	unsigned int most = 0;
	size_t count;

	if (!holds)
		return -explain_open(name, KSEM_OPEN_LOOK, errno);
	count = select_enclosing(holds);
	for (size_t i = 0; i < count && most < claim->permits; i++) {
		unsigned int suitable = count_suitable(&wait->choices[claim - wait->claims], holds[i]);

		if (suitable > most) {
			most = suitable;
			best = holds[i];
		}
	}
	if (best && !take_part_of(&wait->choices[claim - wait->claims], best)) {
		say("%s: --need is more than the enclosing job (pid %d) has; ask for all in the outer run",
		    name, best->pid);
		ksem_free(holds);
		return -1;
	}
	/* To wait for the rest while holding a part is how two jobs deadlock. */
	if (best && most < claim->permits)
		say("%s: --reentrant asks for %u permits, but the enclosing job (pid %d) holds only %u%s; ask for all in the outer run",
		    name, claim->permits, best->pid, most, most < best->permits ? " that suit" : "");
	else if (best)
		take_labels(claim, best->slots);
	ksem_free(holds);
	return !most ? 0 : most < claim->permits ? -1 : 1;
}
