// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "job/gpus.h"
#include "output/say.h"

#define PAUSE_US	200000

static bool awaits_cards(struct ksem *sem)
{
	struct ksem_info *info = ksem_get_info(sem);
	bool awaits = info && !strcmp(info->data, AWAITS_CARDS) && !info->limit &&
		      !(info->stat->kind & KSEM_KIND_REMOVED);

	ksem_free(info);
	return awaits;
}

/* Until there are slots, neither a need nor a choice can be put to the module. */
void await_cards(struct wait *wait)
{
	for (size_t i = 0; i < wait->count; i++) {
		struct ksem *sem = wait->claims[i].sem;

		for (bool first = true; awaits_cards(sem); first = false) {
			bool over = wait->nonblock || (wait->timed && wait->timeout_ns <= PAUSE_US * 1000);

			if (!wait->quiet && (first || over))
				say("%s: %s: its cards have not been found yet; see 'ksem apply --gpus'",
				    ksem_name(sem), over ? "busy" : "waiting");
			if (over)
				exit(wait->busy_status);
			usleep(PAUSE_US);
			wait->timeout_ns -= wait->timed ? PAUSE_US * 1000 : 0;
		}
	}
}

/* Asking takes time, and the pool knows enough where there is no container or cgroup in the way. */
static void ask_vendor(struct gpus *gpus)
{
	struct problem problem;

	if (!gpus->asked && find_cards(&gpus->seen, gpus->pool.vendor, &problem))
		gpus->seen = gpus->pool;
	gpus->asked = true;
}

struct gpus *gpus_of(const char *data)
{
	struct gpus *gpus = *data ? must(calloc(1, sizeof(*gpus))) : NULL;

	if (gpus && read_cards(&gpus->pool, data)) {
		gpus->seen = gpus->pool;
		return gpus;
	}
	free(gpus);
	return NULL;
}

bool is_vendors(const struct gpus *gpus, const char *variable)
{
	for (const char *const *each = gpus->pool.vendor->variables; *each; each++)
		if (!strcmp(*each, variable))
			return true;
	return false;
}

char *visible_labels(struct gpus *gpus)
{
	const struct vendor *vendor = gpus->pool.vendor;
	char labels[CARDS_MAX * CARD_LABEL_SIZE + 1] = "", *end = labels;
	bool all = true;

	if (!vendor->sees_all || !vendor->sees_all(gpus->pool.count))
		ask_vendor(gpus);
	for_each_card(card, &gpus->pool) {
		if (card_with_id(&gpus->seen, card->id))
			end = stpcpy(stpcpy(end, *labels ? "," : ""), card->label);
		else
			all = false;
	}
	return all ? NULL : must(strdup(labels));
}

const char *label_of_card(struct gpus *gpus, const char *word)
{
	const struct card *found = NULL;
	size_t length = strlen(word);

	if (length && length < CARD_LABEL_SIZE && strspn(word, "0123456789") == length) {
		unsigned int number = atoi(word);

		ask_vendor(gpus);
		if (number < gpus->seen.count)
			found = card_with_id(&gpus->pool, gpus->seen.list[number].id);
		return found ? found->label : NULL;
	}
	/* The start of a UUID will do, if only one card has it. */
	for_each_card(card, &gpus->pool) {
		if (length <= strlen(UUID_START) || strncasecmp(card->id, word, length))
			continue;
		if (found)
			return NULL;
		found = card;
	}
	return found ? found->label : NULL;
}

char *word_for_card(struct gpus *gpus, const char *label, bool number)
{
	const struct card *card = card_labelled(&gpus->pool, label);

	if (card && !number && !strncmp(card->id, UUID_START, strlen(UUID_START)))
		return must(strdup(card->id));
	ask_vendor(gpus);
	card = card ? card_with_id(&gpus->seen, card->id) : NULL;
	return card ? format_text("%td", card - gpus->seen.list) : NULL;
}
