// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdlib.h>

#include "model_labels.h"
#include "model_policy.h"

#define BIT_OF(label) (1U << ((label) - 'a'))

/* All that decides a request's rank */
struct standing {
	const struct ref_config *config;
	unsigned int held[REF_USERS];
	unsigned long last_grant[REF_USERS];
};

enum fit { FITS, LACKS_ITS_WITH, LACKS_SLOTS, LACKS_PERMITS };

static struct standing standing_of(struct ref *ref)
{
	struct standing standing = { .config = &ref->config };

	memcpy(standing.last_grant, ref->last_grant, sizeof(ref->last_grant));
	for_each_entry(entry, ref)
		if (!entry->waiting)
			standing.held[entry->wish.user] += entry->wish.permits;
	return standing;
}

static int by_rank(const void *first, const void *second, void *context)
{
	const struct ref_entry *a = *(void * const *)first, *b = *(void * const *)second;
	const struct standing *standing = context;
	bool fair = standing->config->order == KSEM_ORDER_FAIR;
	int x = a->wish.user, y = b->wish.user;

	if (standing->config->inherit && a->wish.realtime != b->wish.realtime)
		return b->wish.realtime - a->wish.realtime;
	if (a->wish.priority != b->wish.priority)
		return b->wish.priority - a->wish.priority;
	if (fair && standing->held[x] != standing->held[y])
		return standing->held[x] - standing->held[y];
	if (fair && standing->last_grant[x] != standing->last_grant[y])
		return standing->last_grant[x] - standing->last_grant[y];
	return a->arrival - b->arrival;
}

static int rank_waiters(struct ref *ref, struct standing *standing, struct ref_entry **ranked)
{
	int count = ref_waiters(ref);

	for (int i = 0; i < count; i++)
		ranked[i] = &ref->entries[ref->nr_holders + i];
	qsort_r(ranked, count, sizeof(*ranked), by_rank, standing);
	return count;
}

static bool same_group(const struct ref_wish *a, const struct ref_wish *b)
{
	return a->distinct == b->distinct && a->with == b->with && !strcmp(a->wants, b->wants);
}

static bool takes_part(const struct standing *standing, struct ref_entry **ranked, int index)
{
	const struct ref_config *config = standing->config;
	const struct ref_wish *wish = &ranked[index]->wish;
	unsigned int very_first = 0;

	if (config->order != KSEM_ORDER_FAIR && config->per_user == KSEM_UNLIMITED)
		return true;
	for (int i = 0; i < index; i++) {
		if (ranked[i]->wish.user != wish->user)
			continue;
		if (same_group(&ranked[i]->wish, wish))
			return false;
		very_first = very_first ?: ranked[i]->wish.permits;
	}
	return standing->held[wish->user] + wish->permits + very_first <= config->per_user;
}

/* The waiters that take part, by rank */
static int candidates(struct ref *ref, struct ref_entry **found)
{
	struct standing standing = standing_of(ref);
	struct ref_entry *ranked[REF_ENTRIES];
	int waiters = rank_waiters(ref, &standing, ranked), count = 0;

	for (int i = 0; i < waiters; i++)
		if (takes_part(&standing, ranked, i))
			found[count++] = ranked[i];
	return count;
}

static unsigned int use_of(struct ref *ref, char label)
{
	unsigned int use = 0;

	for_each_entry(entry, ref)
		use += labelled(&entry->labels, label);
	return use;
}

unsigned int policy_free(struct ref *ref)
{
	const char *labels = ref->config.labels;
	unsigned int counted = ref->held;

	for (char label = 'a'; *labels && label < 'a' + REF_SLOTS; label++)
		if (!strchr(labels, label))
			counted -= use_of(ref, label);
	return ref->config.limit - MIN(counted, ref->config.limit);
}

static unsigned int bits_of(const char *labels)
{
	unsigned int bits = 0;

	for (; *labels; labels++)
		bits |= BIT_OF(*labels);
	return bits;
}

static unsigned int wanted_bits(const struct ref *ref, const struct ref_wish *wish)
{
	return bits_of(ref->config.labels) & (*wish->wants ? bits_of(wish->wants) : ~0U);
}

/*
 * Whole rounds of one permit for each least used of the @allowed slots, up to @most permits
 * and until another slot is as little used. Only a shortcut, for large weights.
 */
static unsigned int deal_rounds(const struct ref_config *config, unsigned int allowed,
				unsigned int most, unsigned int *use, unsigned int *chosen)
{
	unsigned int least = config->per_slot, next = config->per_slot, tied = 0, rounds;

	for (int i = 0; config->labels[i]; i++)
		if (allowed & BIT_OF(config->labels[i]))
			least = MIN(least, use[i]);
	for (int i = 0; config->labels[i]; i++) {
		if (!(allowed & BIT_OF(config->labels[i])))
			continue;
		tied += use[i] == least;
		next = use[i] > least ? MIN(next, use[i]) : next;
	}
	rounds = tied ? MIN(next - least, most / tied) : 0;
	for (int i = 0; config->labels[i]; i++) {
		if (allowed & BIT_OF(config->labels[i]) && use[i] == least) {
			use[i] += rounds;
			chosen[i] += rounds;
		}
	}
	return rounds * tied;
}

/* Hand out slots one permit at a time, leaving alone those in @reserved. */
static enum fit choose_slots(struct ref *ref, const struct ref_wish *wish, unsigned int reserved,
			     struct ref_labels *labels)
{
	unsigned int use[REF_SLOTS], chosen[REF_SLOTS] = {};
	unsigned int allowed = wanted_bits(ref, wish) & ~reserved;
	const char *list = ref->config.labels;

	for (int i = 0; list[i]; i++)
		use[i] = use_of(ref, list[i]);
	for (unsigned int permit = 0; permit < wish->permits; permit++) {
		char only = permit ? 0 : wish->with;
		unsigned int left = wish->permits - permit;
		int best = -1;

		if (left > 100 && !only && !wish->distinct)
			permit += deal_rounds(&ref->config, allowed, left - 1, use, chosen);
		for (int i = 0; list[i]; i++) {
			if (!(allowed & BIT_OF(list[i])) || use[i] >= ref->config.per_slot ||
			    (only && list[i] != only) || (wish->distinct && chosen[i]))
				continue;
			if (best < 0 || use[i] < use[best])
				best = i;
		}
		if (best < 0)
			return only ? LACKS_ITS_WITH : *wish->wants ? LACKS_SLOTS : LACKS_PERMITS;
		use[best]++;
		chosen[best]++;
	}
	for (int i = 0; list[i]; i++)
		if (chosen[i])
			add_label(labels, list[i], chosen[i]);
	return FITS;
}

static enum fit fit_of(struct ref *ref, const struct ref_wish *wish, unsigned int reserved,
		       struct ref_labels *labels)
{
	enum fit fit = FITS;

	*labels = (struct ref_labels){};
	if (*ref->config.labels)
		fit = choose_slots(ref, wish, reserved, labels);
	return fit == FITS && wish->permits > policy_free(ref) ? LACKS_PERMITS : fit;
}

static int first_of_group(struct ref_entry **ranked, int index)
{
	int first = 0;

	while (!same_group(&ranked[first]->wish, &ranked[index]->wish))
		first++;
	return first;
}

/* The index in @ranked of the request that is next, or -1 */
static int find_next(struct ref *ref, struct ref_entry **ranked, int count,
		     struct ref_labels *labels)
{
	bool reserves_nothing[REF_ENTRIES] = {};
	unsigned int reserved = 0;

	for (int i = 0; i < count; i++) {
		bool lets_pass = ref->config.order == KSEM_ORDER_ANY &&
				 !(ranked[i]->passed && ref->pass_once);
		enum fit fit;

		if (first_of_group(ranked, i) != i)
			continue;
		fit = fit_of(ref, &ranked[i]->wish, reserved, labels);
		if (fit == FITS)
			return i;
		if (lets_pass || fit == LACKS_ITS_WITH)
			reserves_nothing[i] = true;
		else if (fit == LACKS_SLOTS)
			reserved |= wanted_bits(ref, &ranked[i]->wish);
		else
			return -1;
	}
	for (int i = 0; i < count; i++)
		if (reserves_nothing[first_of_group(ranked, i)] &&
		    fit_of(ref, &ranked[i]->wish, reserved, labels) == FITS)
			return i;
	return -1;
}

static bool a_slot_has_room(struct ref *ref, const struct ref_wish *wish)
{
	const char with[] = { wish->with, '\0' }, *label = wish->with ? with : wish->wants;

	if (!*label)
		return true;
	for (; *label; label++)
		if (strchr(ref->config.labels, *label) && use_of(ref, *label) < ref->config.per_slot)
			return true;
	return false;
}

static bool rate_allows(const struct ref *ref, unsigned int permits)
{
	const struct ref_config *config = &ref->config;

	return !config->rate ||
	       (ref->tokens_lacking + permits <= config->burst &&
		(config->burst > config->rate || ref->in_period + permits <= config->rate));
}

struct policy_choice policy_choose(struct ref *ref)
{
	struct ref_entry *ranked[REF_ENTRIES];
	struct policy_choice choice = {};
	int count = candidates(ref, ranked);
	int next = find_next(ref, ranked, count, &choice.labels);

	if (next < 0 || !rate_allows(ref, ranked[next]->wish.permits))
		return choice;
	choice.next = ranked[next];
	for (int i = 0; ref->config.order == KSEM_ORDER_ANY && i < next; i++)
		if (first_of_group(ranked, i) == i && a_slot_has_room(ref, &ranked[i]->wish))
			choice.passed[choice.nr_passed++] = ranked[i];
	return choice;
}

int policy_impossible(const struct ref *ref, const struct ref_wish *wish, bool waiting)
{
	const struct ref_config *config = &ref->config;
	unsigned int labels = __builtin_popcount(wanted_bits(ref, wish));
	unsigned int most = *config->labels ? labels * config->per_slot : config->limit;

	if ((wish->with && !strchr(config->labels, wish->with)) ||
	    (!labels && (*wish->wants || wish->distinct)) ||
	    (!waiting && labels < strlen(wish->wants)))
		return -ENXIO;
	if (wish->permits > config->per_user || (config->rate && wish->permits > config->burst) ||
	    (wish->distinct && wish->permits > labels) || (most && wish->permits > most))
		return -ERANGE;
	return 0;
}

int policy_listing(struct ref *ref, struct ref_entry **order)
{
	struct standing standing = standing_of(ref);
	int count = rank_waiters(ref, &standing, order), within = 0, end = count;
	bool at_cap[REF_USERS] = {};

	while (within < end) {
		struct ref_entry *first = order[within];
		int user = first->wish.user;

		at_cap[user] |= standing.held[user] + first->wish.permits > ref->config.per_user;
		if (at_cap[user]) {
			order[within] = order[--end];
			order[end] = first;
		} else {
			standing.held[user] += first->wish.permits;
			standing.last_grant[user] = ref->clock + ++within;
		}
		qsort_r(order + within, end - within, sizeof(*order), by_rank, &standing);
	}
	return within;
}
