// SPDX-License-Identifier: GPL-2.0-only
/*
 * "Who is next" and "Slots" of docs/abi.md, taken literally. Every answer is
 * worked out afresh from the list of requests, and labels are given one by one.
 */
#include <errno.h>
#include <stddef.h>

#include <linux/ksem.h>

#include "reference.h"

unsigned int reference_listed(const struct model *model)
{
	unsigned int labels = 0;

	for (int i = 0; i < model->nr_labels; i++)
		labels |= 1U << model->list[i];
	return labels;
}

int reference_used(const struct model *model, int label)
{
	int used = 0;

	for_each_request(hold, model, HOLDING)
		used += hold->on[label];
	return used;
}

int reference_held(const struct model *model, int user)
{
	int held = 0;

	for_each_request(hold, model, HOLDING)
		held += hold->user == user ? hold->permits : 0;
	return held;
}

int reference_free(const struct model *model)
{
	int free = model->limit;

	for_each_request(hold, model, HOLDING)
		free -= hold->permits;
	for (int label = 0; model->nr_labels && label < LABELS; label++)
		if (!(reference_listed(model) & 1U << label))
			free += reference_used(model, label);
	return free > 0 ? free : 0;
}

bool reference_before(const struct model *model, const struct request *a, const struct request *b)
{
	if (model->inherit && a->rt_priority != b->rt_priority)
		return a->rt_priority > b->rt_priority;
	if (a->priority != b->priority)
		return a->priority > b->priority;
	if (model->order == KSEM_ORDER_FAIR && a->user != b->user) {
		int more = reference_held(model, a->user) - reference_held(model, b->user);

		if (more)
			return more < 0;
		if (model->last_grant[a->user] != model->last_grant[b->user])
			return model->last_grant[a->user] < model->last_grant[b->user];
	}
	return a->arrival < b->arrival;
}

static bool same_group(const struct request *a, const struct request *b)
{
	return a->wants == b->wants && a->with == b->with && a->distinct == b->distinct;
}

static bool within_cap(const struct model *model, int user, int more)
{
	return user == DRIVERS || (unsigned int)(reference_held(model, user) + more) <= model->per_user;
}

bool reference_takes_part(const struct model *model, const struct request *request)
{
	const struct request *first = request;

	if (model->order != KSEM_ORDER_FAIR && model->per_user == KSEM_UNLIMITED)
		return true;
	for_each_request(other, model, WAITING) {
		if (other->user != request->user || !reference_before(model, other, request))
			continue;
		if (same_group(other, request))
			return false;
		if (reference_before(model, other, first))
			first = other;
	}
	return within_cap(model, request->user,
			  request->permits + (first == request ? 0 : first->permits));
}

/* Give @request one more permit's label, if any of @labels has room. */
static bool take_label(const struct model *model, struct request *request, unsigned int labels)
{
	int best = NONE, least = model->per_slot;
	unsigned int fresh = reference_listed(model) & (request->wants ?: ~0U);

	/* It gets a second permit on one only when it has one on each that it could have. */
	for (int label = 0; label < LABELS; label++)
		if (request->on[label])
			fresh &= ~(1U << label);
	if (fresh || request->distinct)
		labels &= fresh;

	for (int i = 0; i < model->nr_labels; i++) {
		int label = model->list[i], used = reference_used(model, label) + request->on[label];

		if (labels & 1U << label && used < least) {
			best = label;
			least = used;
		}
	}
	if (best != NONE)
		request->on[best]++;
	return best != NONE;
}

static bool take_labels(const struct model *model, struct request *request, unsigned int kept)
{
	for (int i = 0; model->nr_labels && i < request->permits; i++) {
		unsigned int labels = !i && request->with != NONE ? 1U << request->with :
								    request->wants ?: ~0U;

		if (!take_label(model, request, labels & ~kept))
			return false;
	}
	return true;
}

static bool finds_room(const struct model *model, struct request request, int permits,
		       unsigned int kept)
{
	request.permits = permits;
	return take_labels(model, &request, kept);
}

bool reference_fits(const struct model *model, const struct request *request, unsigned int kept)
{
	return request->permits <= reference_free(model) &&
	       finds_room(model, *request, request->permits, kept);
}

/* Why @request can never be granted, or 0. */
int reference_refusal(const struct model *model, const struct request *request)
{
	unsigned int listed = reference_listed(model), labels = listed & (request->wants ?: ~0U);
	int count = __builtin_popcount(labels);

	if ((request->with != NONE && !(listed & 1U << request->with)) ||
	    ((request->wants || request->distinct) && !labels))
		return -ENXIO;
	if ((model->limit && request->permits > model->limit) ||
	    (request->user != DRIVERS && (unsigned int)request->permits > model->per_user) ||
	    (request->distinct && request->permits > count) ||
	    (labels && model->per_slot && request->permits > count * model->per_slot))
		return -ERANGE;
	return 0;
}

/* The requests that take part, by rank, and for each the first of its group */
struct ranking {
	int count;
	struct request *request[REQUESTS], *first[REQUESTS];
};

static void rank(struct model *model, struct ranking *ranking)
{
	int at;

	ranking->count = 0;
	for_each_request(request, model, WAITING) {
		if (!reference_takes_part(model, request))
			continue;
		at = ranking->count++;
		for (; at && reference_before(model, request, ranking->request[at - 1]); at--)
			ranking->request[at] = ranking->request[at - 1];
		ranking->request[at] = request;
	}
	for (int i = 0; i < ranking->count; i++) {
		for (at = 0; !same_group(ranking->request[at], ranking->request[i]); at++)
			;
		ranking->first[i] = ranking->request[at];
	}
}

static bool keeps_nothing(const struct model *model, const struct request *request,
			  unsigned int kept)
{
	if (request->with != NONE && !finds_room(model, *request, 1, kept))
		return true;
	return model->order == KSEM_ORDER_ANY &&
	       (!request->passed_ns || model->now_ns < request->passed_ns + PASS_NS);
}

/* Where in @ranking the next request is, or NONE. It may not have the labels in @kept. */
static int choose(const struct model *model, const struct ranking *ranking, unsigned int *kept)
{
	bool keeps[REQUESTS] = {};

	for (int i = 0; i < ranking->count; i++) {
		const struct request *request = ranking->request[i];

		if (request != ranking->first[i])
			continue;
		if (reference_fits(model, request, *kept))
			return i;
		if (keeps_nothing(model, request, *kept))
			continue;
		if (!request->wants || finds_room(model, *request, request->permits, *kept))
			return NONE;
		*kept |= request->wants;
		keeps[request - model->requests] = true;
	}
	for (int i = 0; model->order == KSEM_ORDER_ANY && i < ranking->count; i++)
		if (!keeps[ranking->first[i] - model->requests] &&
		    reference_fits(model, ranking->request[i], *kept))
			return i;
	return NONE;
}

static void count_grant(struct model *model, struct request *request)
{
	request->state = HOLDING;
	if (model->order == KSEM_ORDER_FAIR)
		model->last_grant[request->user] = ++model->grants;
}

/* Returns the number of the request that it has granted, or NONE. */
int reference_grant_next(struct model *model)
{
	struct ranking ranking;
	unsigned int kept = 0;
	int chosen;

	rank(model, &ranking);
	chosen = choose(model, &ranking, &kept);
	if (chosen == NONE)
		return NONE;
	for (int i = 0; model->order == KSEM_ORDER_ANY && i < chosen; i++) {
		struct request *passed = ranking.request[i];

		if (passed == ranking.first[i] && !passed->passed_ns &&
		    finds_room(model, *passed, 1, 0))
			passed->passed_ns = model->now_ns;
	}
	take_labels(model, ranking.request[chosen], kept);
	count_grant(model, ranking.request[chosen]);
	return ranking.request[chosen] - model->requests;
}

static struct request *first_of_user(struct model *model, int user)
{
	struct request *first = NULL;

	for_each_request(request, model, WAITING)
		if (request->user == user && (!first || reference_before(model, request, first)))
			first = request;
	return first;
}

static struct request *best_of_users(struct model *model, bool capped)
{
	struct request *best = NULL, *first;

	for (int user = 0; user < USERS; user++) {
		first = first_of_user(model, user);
		if (first && (!capped || within_cap(model, user, first->permits)) &&
		    (!best || reference_before(model, first, best)))
			best = first;
	}
	return best;
}

/* The waiters in the order of KSEM_IOC_WHO. Returns how many there are. */
int reference_forecast(const struct model *model, int order[REQUESTS])
{
	struct model future = *model;
	struct request *next;
	int count = 0;

	while ((next = best_of_users(&future, true) ?: best_of_users(&future, false))) {
		order[count++] = next - future.requests;
		count_grant(&future, next);
	}
	return count;
}
