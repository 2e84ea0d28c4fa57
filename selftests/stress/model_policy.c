// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdlib.h>

#include "model_labels.h"
#include "model_policy.h"

#define BIT_OF(label) (1U << ((label) - 'a'))
#define SEARCHES 16	/* in one choice, for a slot that lacks the least */

/* All that decides a request's rank */
struct standing {
	const struct ref_config *config;
	int64_t held[REF_USERS];	/* by weight */
	unsigned long last_grant[REF_USERS];
};

enum fit { FITS, LACKS_ITS_WITH, LACKS_SLOTS, LACKS_PERMITS };

static struct standing standing_of(struct ref *ref)
{
	struct standing standing = { .config = &ref->config };

	memcpy(standing.last_grant, ref->last_grant, sizeof(ref->last_grant));
	for_each_entry(entry, ref) {
		const struct ref_labels *labels = &entry->labels;

		if (!entry->waiting)
			standing.held[entry->wish.user] += (int64_t)entry->wish.permits * REF_WHOLE;
		for (int i = 0; labels->names[i]; i++)
			standing.held[entry->wish.user] -= labels->permits[i] * labels->discounts[i];
	}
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
		return standing->held[x] < standing->held[y] ? -1 : 1;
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
	return a->need == b->need && (a->need ? a->user == b->user : a->distinct == b->distinct) &&
	       a->repair == b->repair && a->with == b->with && !strcmp(a->wants, b->wants);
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

static unsigned int in_service(const struct ref *ref, const struct ref_wish *wish)
{
	unsigned int bits = 0;

	for (int i = 0; i < REF_SLOTS; i++)
		bits |= (wish->repair || !(ref->all_drained || ref->drained[i])) << i;
	return bits;
}

static int64_t part_weight(unsigned int need, uint64_t size)
{
	return need && need < size ? need * REF_WHOLE / size : REF_WHOLE;
}

static int64_t weight_on_smallest(const struct ref_config *config, const struct ref_wish *wish)
{
	uint64_t smallest = UINT64_MAX;

	for (const char *label = config->labels; *label; label++)
		smallest = MIN(smallest, config->sizes[*label - 'a']);
	return wish->permits * part_weight(wish->need, smallest);
}

static int64_t cap_of(const struct ref *ref)
{
	return (int64_t)ref->config.per_user * REF_WHOLE;
}

/* The slots that @wish wants, and that are large enough if it may weigh @allowance */
static unsigned int suitable(const struct ref *ref, const struct ref_wish *wish, int64_t allowance)
{
	unsigned int bits = wanted_bits(ref, wish);

	for (int i = 0; wish->need && i < REF_SLOTS; i++)
		if (ref->config.sizes[i] < wish->need ||
		    wish->permits * part_weight(wish->need, ref->config.sizes[i]) > allowance)
			bits &= ~(1U << i);
	return bits;
}

/* Would the slots in @bits do if they were idle? A pause is taken to end. */
static bool could_serve(const struct ref *ref, const struct ref_wish *wish, unsigned int bits)
{
	unsigned int count = __builtin_popcount(bits);

	if (wish->with && !(bits & BIT_OF(wish->with)))
		return false;
	if (wish->distinct || wish->need)
		return wish->permits <= count;
	return ref->config.per_slot ? wish->permits <= count * ref->config.per_slot : count;
}

static bool is_servable(const struct ref *ref, const struct ref_wish *wish)
{
	if (!*ref->config.labels)
		return !ref->all_drained;
	return could_serve(ref, wish, suitable(ref, wish, cap_of(ref)) & in_service(ref, wish));
}

/* A waiter that takes part, and the slots that it may have if they have room */
struct candidate {
	struct ref_entry *entry;
	const struct ref_wish *wish;
	unsigned int usable;
};

static bool takes_part(const struct ref *ref, const struct standing *standing,
		       struct ref_entry **ranked, int index, unsigned int *usable)
{
	const struct ref_config *config = standing->config;
	const struct ref_wish *wish = &ranked[index]->wish, *very_first = NULL;
	bool by_user = config->order == KSEM_ORDER_FAIR || config->per_user != KSEM_UNLIMITED;
	int64_t allowance = cap_of(ref) - standing->held[wish->user];

	for (int i = 0; by_user && i < index; i++) {
		if (ranked[i]->wish.user != wish->user || !is_servable(ref, &ranked[i]->wish))
			continue;
		if (same_group(&ranked[i]->wish, wish))
			return false;
		very_first = very_first ?: &ranked[i]->wish;
	}
	allowance -= very_first ? weight_on_smallest(config, very_first) : 0;
	*usable = suitable(ref, wish, allowance) & in_service(ref, wish);
	if (wish->need)
		return could_serve(ref, wish, *usable);
	return is_servable(ref, wish) && (int64_t)wish->permits * REF_WHOLE <= allowance;
}

/* The waiters that take part, by rank */
static int candidates(struct ref *ref, struct candidate *found)
{
	struct standing standing = standing_of(ref);
	struct ref_entry *ranked[REF_ENTRIES];
	int waiters = rank_waiters(ref, &standing, ranked), count = 0;
	unsigned int usable;

	for (int i = 0; i < waiters; i++)
		if (takes_part(ref, &standing, ranked, i, &usable))
			found[count++] = (struct candidate){ ranked[i], &ranked[i]->wish, usable };
	return count;
}

static unsigned int use_of(struct ref *ref, char label)
{
	unsigned int use = 0;

	for_each_entry(entry, ref)
		use += labelled(&entry->labels, label);
	return use;
}

uint64_t policy_taken(struct ref *ref, char label)
{
	uint64_t size = ref->config.sizes[label - 'a'], parts = 0;
	bool whole = false;

	for_each_entry(entry, ref) {
		for (int i = 0; size && entry->labels.names[i]; i++) {
			if (entry->labels.names[i] != label)
				continue;
			parts += entry->labels.permits[i] * entry->labels.needs[i];
			whole |= !entry->labels.needs[i];
		}
	}
	return parts + whole * size;
}

/* What a listed slot has left: of its size, or without sizes in permits */
static uint64_t left_of(struct ref *ref, char label)
{
	uint64_t size = ref->config.sizes[label - 'a'], all = size ?: ref->config.per_slot;

	return ref->config.per_slot ? all - MIN(all, size ? policy_taken(ref, label) : use_of(ref, label)) : 0;
}

unsigned int policy_free(struct ref *ref)
{
	const char *labels = ref->config.labels;
	unsigned int counted = ref->held;

	for (char label = 'a'; *labels && label < 'a' + REF_SLOTS; label++) {
		if (!strchr(labels, label))
			counted -= use_of(ref, label);
		else if (ref_has_sizes(&ref->config))
			counted -= use_of(ref, label) - !left_of(ref, label);
	}
	return ref->config.limit - MIN(counted, ref->config.limit);
}

unsigned int policy_free_in_service(struct ref *ref)
{
	unsigned int room = *ref->config.labels ? 0 : KSEM_UNLIMITED;

	for (const char *label = ref->config.labels; *label; label++)
		if (!ref->drained[*label - 'a'])
			room += ref_has_sizes(&ref->config) ? !!left_of(ref, *label) : left_of(ref, *label);
	return ref->all_drained ? 0 : MIN(room, policy_free(ref));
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

/* With sizes, by how much a slot falls short of one permit of @wish */
static uint64_t lack_of(struct ref *ref, const struct ref_wish *wish, char label)
{
	uint64_t need = wish->need ?: ref->config.sizes[label - 'a'];

	return need - MIN(need, left_of(ref, label));
}

/* Is the slot at @a in the list better than the earlier one at @b? */
static bool is_better(struct ref *ref, const unsigned int *use, int a, int b, bool first_permit)
{
	char x = ref->config.labels[a], y = ref->config.labels[b];

	if (ref_has_sizes(&ref->config)) {
		if (left_of(ref, x) != left_of(ref, y))
			return left_of(ref, x) < left_of(ref, y);
		if (!use[a] != !use[b])
			return use[a];
	} else if (use[a] != use[b]) {
		return use[a] < use[b];
	}
	return first_permit && ref->last_release[x - 'a'] < ref->last_release[y - 'a'];
}

/* Where in the list the best of the @allowed slots for one more permit is, or -1 */
static int best_slot(struct ref *ref, const struct ref_wish *wish, unsigned int allowed,
		     const unsigned int *use, bool first_permit)
{
	const char *list = ref->config.labels;
	int best = -1;

	for (int i = 0; list[i]; i++) {
		if (!(allowed & BIT_OF(list[i])) ||
		    (ref_has_sizes(&ref->config) ? lack_of(ref, wish, list[i]) :
						   use[i] >= ref->config.per_slot))
			continue;
		if (best < 0 || is_better(ref, use, i, best, first_permit))
			best = i;
	}
	return best;
}

static void count_uses(struct ref *ref, unsigned int *use)
{
	for (int i = 0; ref->config.labels[i]; i++)
		use[i] = use_of(ref, ref->config.labels[i]);
}

/* Hand out slots one permit at a time, leaving alone those in @reserved. */
static enum fit choose_slots(struct ref *ref, const struct candidate *candidate,
			     unsigned int reserved, struct ref_labels *labels)
{
	const struct ref_wish *wish = candidate->wish;
	bool apart = wish->distinct || ref_has_sizes(&ref->config);
	unsigned int use[REF_SLOTS], chosen[REF_SLOTS] = {}, fresh = candidate->usable;
	const char *list = ref->config.labels;

	count_uses(ref, use);
	for (unsigned int permit = 0; permit < wish->permits; permit++) {
		/* It gets a second permit on one only when it has one on each that it could have. */
		unsigned int allowed = (fresh || apart ? fresh : candidate->usable) & ~reserved;
		unsigned int left = wish->permits - permit;
		char only = permit ? 0 : wish->with;
		int best;

		if (left > 100 && !fresh)
			permit += deal_rounds(&ref->config, allowed, left - 1, use, chosen);
		best = best_slot(ref, wish, allowed & (only ? BIT_OF(only) : ~0U), use, fresh);
		if (best < 0)
			return only && !ref_has_sizes(&ref->config) ? LACKS_ITS_WITH : LACKS_SLOTS;
		use[best]++;
		chosen[best]++;
		fresh &= ~BIT_OF(list[best]);
	}
	for (int i = 0; list[i]; i++)
		if (chosen[i])
			add_part(labels, list[i], chosen[i], wish->need,
				 REF_WHOLE - part_weight(wish->need, ref->config.sizes[list[i] - 'a']));
	return FITS;
}

static enum fit fit_of(struct ref *ref, const struct candidate *candidate, unsigned int reserved,
		       struct ref_labels *labels)
{
	enum fit fit = FITS;

	*labels = (struct ref_labels){};
	if (*ref->config.labels)
		fit = choose_slots(ref, candidate, reserved, labels);
	return fit == FITS && candidate->wish->permits > policy_free(ref) ? LACKS_PERMITS : fit;
}

/* With sizes: @reserved, and as many more as @candidate has permits */
static unsigned int reserve_nearest(struct ref *ref, const struct candidate *candidate,
				    unsigned int reserved, int *searches)
{
	const struct ref_wish *wish = candidate->wish;
	const char *list = ref->config.labels;
	unsigned int use[REF_SLOTS];

	count_uses(ref, use);
	reserved |= wish->with ? BIT_OF(wish->with) : 0;
	for (unsigned int permit = !!wish->with; permit < wish->permits; permit++) {
		unsigned int allowed = candidate->usable & ~reserved;
		int fitting = best_slot(ref, wish, allowed, use, true), best = fitting;

		if (fitting < 0 && ++*searches > SEARCHES)
			break;
		for (int i = 0; fitting < 0 && list[i]; i++)
			if (allowed & BIT_OF(list[i]) &&
			    (best < 0 || lack_of(ref, wish, list[i]) < lack_of(ref, wish, list[best])))
				best = i;
		if (best < 0)
			break;
		reserved |= BIT_OF(list[best]);
	}
	return reserved;
}

static int first_of_group(const struct candidate *ranked, int index)
{
	int first = 0;

	while (!same_group(ranked[first].wish, ranked[index].wish))
		first++;
	return first;
}

static bool a_slot_has_room(struct ref *ref, const struct ref_wish *wish)
{
	const char with[] = { wish->with, '\0' }, *label = wish->with ? with : wish->wants;

	if (!*label || wish->repair)
		return true;
	for (; *label; label++)
		if (strchr(ref->config.labels, *label) && !ref->drained[*label - 'a'] &&
		    left_of(ref, *label))
			return true;
	return false;
}

/* The index in @ranked of the request that is next, or -1 */
static int find_next(struct ref *ref, const struct candidate *ranked, int count,
		     struct ref_labels *labels)
{
	bool reserves_nothing[REF_ENTRIES] = {};
	unsigned int reserved = 0;
	int searches = 0;

	for (int i = 0; i < count; i++) {
		bool lets_pass = ref->config.order == KSEM_ORDER_ANY &&
				 !(ranked[i].entry->passed && ref->pass_once);
		enum fit fit;

		if (first_of_group(ranked, i) != i)
			continue;
		fit = fit_of(ref, &ranked[i], reserved, labels);
		if (fit == FITS)
			return i;
		if (lets_pass || fit == LACKS_ITS_WITH || !a_slot_has_room(ref, ranked[i].wish))
			reserves_nothing[i] = true;
		else if (fit == LACKS_PERMITS)
			return -1;
		else if (ref_has_sizes(&ref->config))
			reserved = reserve_nearest(ref, &ranked[i], reserved, &searches);
		else
			reserved |= ranked[i].usable;
	}
	for (int i = 0; i < count; i++)
		if (reserves_nothing[first_of_group(ranked, i)] &&
		    fit_of(ref, &ranked[i], reserved, labels) == FITS)
			return i;
	return -1;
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
	struct candidate ranked[REF_ENTRIES];
	struct policy_choice choice = {};
	int count = candidates(ref, ranked);
	int next = find_next(ref, ranked, count, &choice.labels);

	if (next < 0 || !rate_allows(ref, ranked[next].wish->permits))
		return choice;
	choice.next = ranked[next].entry;
	for (int i = 0; ref->config.order == KSEM_ORDER_ANY && i < next; i++)
		if (first_of_group(ranked, i) == i && a_slot_has_room(ref, ranked[i].wish))
			choice.passed[choice.nr_passed++] = ranked[i].entry;
	return choice;
}

int policy_impossible(const struct ref *ref, const struct ref_wish *wish, bool waiting)
{
	const struct ref_config *config = &ref->config;
	unsigned int labels = __builtin_popcount(wanted_bits(ref, wish));

	if ((wish->with && !strchr(config->labels, wish->with)) ||
	    (!labels && (*wish->wants || wish->distinct)) ||
	    (wish->need && !ref_has_sizes(config)) ||
	    (!waiting && labels < strlen(wish->wants)))
		return -ENXIO;
	if ((!wish->need && wish->permits > config->per_user) ||
	    (config->rate && wish->permits > config->burst) ||
	    (config->limit && wish->permits > config->limit) ||
	    (labels && !could_serve(ref, wish, suitable(ref, wish, cap_of(ref)))))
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
		int64_t weight = weight_on_smallest(&ref->config, &first->wish);
		int user = first->wish.user;

		at_cap[user] |= standing.held[user] + weight > cap_of(ref);
		if (at_cap[user]) {
			order[within] = order[--end];
			order[end] = first;
		} else {
			standing.held[user] += weight;
			standing.last_grant[user] = ref->clock + ++within;
		}
		qsort_r(order + within, end - within, sizeof(*order), by_rank, &standing);
	}
	return within;
}
