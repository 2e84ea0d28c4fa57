// SPDX-License-Identifier: GPL-2.0-only
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "job/claims.h"
#include "output/say.h"
#include "sem/open.h"

int open_claims(struct wait *wait, const struct args *args, const struct request *request,
		const unsigned int *limit)
{
	wait->nonblock |= wait->timed && !wait->timeout_ns;
	wait->claims = must(calloc(request->count, sizeof(*wait->claims)));
	for (; wait->count < request->count; wait->count++) {
		const struct want *want = &request->wants[wait->count];
		struct ksem_claim *claim = &wait->claims[wait->count];

		claim->sem = open_for_use(args, want->name, limit);
		if (!claim->sem)
			return EXIT_FAILURE;
		claim->permits = want->permits ? want->permits : 1;
		claim->room = claim->permits < KSEM_SLOTS_MAX ? claim->permits : KSEM_SLOTS_MAX;
		claim->slots = must(calloc(claim->room, sizeof(*claim->slots)));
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

static void leave_label(UNUSED void *label)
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
	tdestroy(seen, leave_label);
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
