// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "job/claims.h"
#include "output/explain.h"
#include "output/say.h"
#include "sem/open.h"

/* With --limit, a semaphore that may not be used is most likely another user's run. */
static int explain_claim(const char *name, unsigned int flags, int error)
{
	struct ksem *sem = error == EACCES && (flags & KSEM_OPEN_CREATE) ?
			   ksem_open_with(name, 0, NULL) : NULL;
	struct ksem_stat *stat = sem ? ksem_get_stat(sem) : NULL;

	if (stat && stat->owner != geteuid())
		explain_not_own(name, stat->owner, "permission denied: ");
	else
		explain_open(name, flags, error);
	ksem_free(stat);
	ksem_close(sem);
	return EXIT_FAILURE;
}

int open_claims(struct wait *wait, const struct args *args, const struct request *request,
		const struct ksem_config *config)
{
	unsigned int flags = KSEM_OPEN_USE | (config ? KSEM_OPEN_CREATE | KSEM_OPEN_TEMPORARY : 0);

	wait->nonblock |= wait->timed && !wait->timeout_ns;
	wait->claims = must(calloc(request->count, sizeof(*wait->claims)));
	while (wait->count < request->count) {
		const struct want *want = &request->wants[wait->count];
		struct ksem_claim *claim = &wait->claims[wait->count];
		const char *name = resolve_name(args, want->name);

		if (!name)
			return EXIT_FAILURE;
		claim->sem = ksem_open_with(name, flags, config);
		if (!claim->sem)
			return explain_claim(name, flags, errno);
		claim->permits = want->permits ? want->permits : 1;
		claim->room = claim->permits < KSEM_SLOTS_MAX ? claim->permits : KSEM_SLOTS_MAX;
		claim->slots = must(calloc(claim->room, sizeof(*claim->slots)));
		wait->count++;
		if (args->private && check_private(claim->sem))
			return EXIT_FAILURE;
	}
	return 0;
}

void close_claims(struct wait *wait)
{
	for (size_t i = 0; i < wait->count; i++) {
		ksem_close(wait->claims[i].sem);
		free(wait->claims[i].slots);
	}
	free(wait->claims);
}

bool may_have_to_wait(const struct wait *wait)
{
	bool may = wait->wants || wait->with || wait->distinct;

	for (size_t i = 0; !may && i < wait->count; i++) {
		struct ksem_info *info = ksem_get_info(wait->claims[i].sem);

		may = !info || info->waiters || info->free < wait->claims[i].permits || info->rate ||
		      (info->held && info->per_user != KSEM_UNLIMITED);
		ksem_free(info);
	}
	return may && !wait->nonblock;
}

static int compare_labels(const void *a, const void *b)
{
	return strcmp(a, b);
}

static void keep_label(UNUSED void *label)
{
}

char *join_labels(const struct ksem_claim *claims, size_t count)
{
	size_t labels = 0;
	char *list, *end;
	void *seen = NULL;

	for (size_t i = 0; i < count; i++)
		labels += claims[i].nr_slots;
	if (!labels)
		return NULL;
	list = must(calloc(labels, KSEM_LABEL_SIZE));
	end = list;
	for (size_t i = 0; i < count; i++) {
		for (unsigned int j = 0; j < claims[i].nr_slots; j++) {
			const char *label = claims[i].slots[j].label;
			const char **first = must(tsearch(label, &seen, compare_labels));

			if (*first != label)
				continue;
			if (end > list)
				*end++ = ',';
			end = stpcpy(end, label);
		}
	}
	tdestroy(seen, keep_label);
	return list;
}

const char *next_item(const char *list)
{
	list = strchrnul(list, ',');
	return list + !!*list;
}

bool has_item(const char *list, const char *item)
{
	size_t length = strcspn(item, ",");

	for (; list && *list; list = next_item(list))
		if (!strncmp(list, item, length) && (!list[length] || list[length] == ','))
			return true;
	return false;
}
