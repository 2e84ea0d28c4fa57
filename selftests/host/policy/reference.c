// SPDX-License-Identifier: GPL-2.0-only
/*
 * "Who is next", "Slots", "Sizes" and "Drained slots" of docs/abi.md, taken literally. Every
 * answer is worked out afresh from the list of requests, and labels are given one by one.
 */
#include <errno.h>
#include <stddef.h>

#include <linux/ksem.h>

#include "reference.h"

#define SEARCHES 16	/* in one choice, for a slot that lacks the least */

/* The first of @labels in the list from *@at on, which it moves past; or NONE */
static int next_label(const struct model *model, unsigned int labels, int *at)
{
	while (*at < model->nr_labels)
		if (labels & 1U << model->list[(*at)++])
			return model->list[*at - 1];
	return NONE;
}

#define for_each_label(label, model, labels) \
	for (int at_ = 0, label; (label = next_label(model, labels, &at_)) != NONE;)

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

/* With sizes, how much of a slot is not granted */
uint64_t reference_left(const struct model *model, int label)
{
	uint64_t taken = 0, size = model->size[label];

	for_each_request(hold, model, HOLDING)
		taken += hold->on[label] * (hold->need ?: size);
	return model->per_slot && taken < size ? size - taken : 0;
}

static bool has_room(const struct model *model, int label)
{
	return model->sized ? reference_left(model, label) :
			      reference_used(model, label) < model->per_slot;
}

int64_t reference_weight(const struct model *model, int user)
{
	int64_t weight = 0;

	for_each_request(hold, model, HOLDING) {
		if (hold->user != user)
			continue;
		weight += hold->permits * WHOLE;
		for (int label = 0; label < LABELS; label++)
			weight -= hold->on[label] * hold->discount[label];
	}
	return weight;
}

int reference_free(const struct model *model)
{
	int free = model->limit;

	for_each_request(hold, model, HOLDING)
		free -= hold->permits;
	for (int label = 0; model->nr_labels && label < LABELS; label++) {
		if (!(reference_listed(model) & 1U << label))
			free += reference_used(model, label);
		else if (model->sized)
			free += reference_used(model, label) - !has_room(model, label);
	}
	return free > 0 ? free : 0;
}

bool reference_before(const struct model *model, const struct request *a, const struct request *b)
{
	if (model->inherit && a->rt_priority != b->rt_priority)
		return a->rt_priority > b->rt_priority;
	if (a->priority != b->priority)
		return a->priority > b->priority;
	if (model->order == KSEM_ORDER_FAIR && a->user != b->user) {
		int64_t more = reference_weight(model, a->user) - reference_weight(model, b->user);

		if (more)
			return more < 0;
		if (model->last_grant[a->user] != model->last_grant[b->user])
			return model->last_grant[a->user] < model->last_grant[b->user];
	}
	return a->arrival < b->arrival;
}

static bool same_group(const struct request *a, const struct request *b)
{
	return a->wants == b->wants && a->with == b->with && a->distinct == b->distinct &&
	       a->repair == b->repair && a->need == b->need && (!a->need || a->user == b->user);
}

static int part_weight(const struct request *request, uint64_t size)
{
	return request->need && request->need < size ? request->need * WHOLE / size : WHOLE;
}

static int64_t weight_on_smallest(const struct model *model, const struct request *request)
{
	uint64_t smallest = UINT64_MAX;

	for_each_label(label, model, ~0U)
		smallest = model->size[label] < smallest ? model->size[label] : smallest;
	return request->permits * part_weight(request, smallest);
}

static int64_t cap_of(const struct model *model, int user)
{
	return (int64_t)(user == DRIVERS ? KSEM_UNLIMITED : model->per_user) * WHOLE;
}

/* The listed slots that @request wants, and that are large enough if it may weigh @allowance */
static unsigned int suitable(const struct model *model, const struct request *request,
			     int64_t allowance)
{
	unsigned int labels = 0;

	for_each_label(label, model, request->wants ?: ~0U) {
		uint64_t size = model->size[label];

		if (!request->need || (size >= request->need &&
				       (int64_t)request->permits * part_weight(request, size) <= allowance))
			labels |= 1U << label;
	}
	return labels;
}

static unsigned int in_service(const struct model *model, const struct request *request)
{
	return request->repair ? ~0U : model->all_drained ? 0 : ~model->drained;
}

/* Would @labels do for @request if they were idle? A pause is taken to end. */
static bool could_serve(const struct model *model, const struct request *request, unsigned int labels)
{
	int count = __builtin_popcount(labels);

	if (request->with != NONE && !(labels & 1U << request->with))
		return false;
	if (request->distinct)
		return request->permits <= count;
	return model->per_slot ? request->permits <= count * model->per_slot : count;
}

/* Could what is in service ever serve it? */
bool reference_servable(const struct model *model, const struct request *request)
{
	unsigned int labels = suitable(model, request, cap_of(model, request->user));

	if (!model->nr_labels)
		return !model->all_drained;
	return could_serve(model, request, labels & in_service(model, request));
}

/* What the cap leaves for @request; -1 if it is not its user's first in its group. */
static int64_t allowance_of(const struct model *model, const struct request *request)
{
	const struct request *first = request;

	if (model->order != KSEM_ORDER_FAIR && model->per_user == KSEM_UNLIMITED)
		return INT64_MAX;
	for_each_request(other, model, WAITING) {
		if (other->user != request->user || !reference_before(model, other, request) ||
		    !reference_servable(model, other))
			continue;
		if (same_group(other, request))
			return -1;
		if (reference_before(model, other, first))
			first = other;
	}
	return cap_of(model, request->user) - reference_weight(model, request->user) -
	       (first == request ? 0 : weight_on_smallest(model, first));
}

/* The slots that the waiting @request may have now, if they have room */
unsigned int reference_usable(const struct model *model, const struct request *request)
{
	return in_service(model, request) &
	       suitable(model, request, request->need ? allowance_of(model, request) : 0);
}

bool reference_takes_part(const struct model *model, const struct request *request)
{
	if (!reference_servable(model, request))
		return false;
	if (request->need)
		return could_serve(model, request, reference_usable(model, request));
	return request->permits * WHOLE <= allowance_of(model, request);
}

/* With sizes, by how much a slot falls short of one permit of @request */
static uint64_t lack_of(const struct model *model, const struct request *request, int label)
{
	uint64_t need = request->need ?: model->size[label], left = reference_left(model, label);

	return need > left ? need - left : 0;
}

/* Is the slot @a better for one more permit of @request than @b, which is earlier in the list? */
static bool is_better(const struct model *model, const struct request *request, int a, int b)
{
	int used_a = reference_used(model, a) + request->on[a];
	int used_b = reference_used(model, b) + request->on[b];

	if (model->sized && reference_left(model, a) != reference_left(model, b))
		return reference_left(model, a) < reference_left(model, b);
	if (model->sized ? !used_a != !used_b : used_a != used_b)
		return model->sized ? used_a : used_a < used_b;
	return model->rotate && !request->on[a] && model->last_release[a] < model->last_release[b];
}

/* Give @request one more permit, on one of @labels. It could have those in @usable. */
static bool take_label(const struct model *model, struct request *request, unsigned int usable,
		       unsigned int labels)
{
	unsigned int fresh = usable;
	int best = NONE;

	/* It gets a second permit on one only when it has one on each that it could have. */
	for (int label = 0; label < LABELS; label++)
		if (request->on[label])
			fresh &= ~(1U << label);
	labels &= fresh || request->distinct || model->sized ? fresh : usable;

	for_each_label(label, model, labels) {
		if (model->sized ? lack_of(model, request, label) :
				   reference_used(model, label) + request->on[label] >= model->per_slot)
			continue;
		if (best == NONE || is_better(model, request, label, best))
			best = label;
	}
	if (best == NONE)
		return false;
	request->on[best]++;
	request->discount[best] = WHOLE - part_weight(request, model->size[best]);
	return true;
}

/* Put the first @permits of @request on slots in @result, which may be @request. */
static bool take_labels(const struct model *model, const struct request *request, int permits,
			unsigned int kept, struct request *result)
{
	unsigned int usable = reference_usable(model, request);

	*result = *request;
	for (int i = 0; model->nr_labels && i < permits; i++)
		if (!take_label(model, result, usable,
				~kept & (!i && request->with != NONE ? 1U << request->with : ~0U)))
			return false;
	return true;
}

static bool finds_room(const struct model *model, const struct request *request, int permits,
		       unsigned int kept)
{
	return take_labels(model, request, permits, kept, &(struct request){});
}

bool reference_fits(const struct model *model, const struct request *request, unsigned int kept)
{
	return request->permits <= reference_free(model) &&
	       finds_room(model, request, request->permits, kept);
}

/* Why @request can never be granted, or 0. */
int reference_refusal(const struct model *model, const struct request *request)
{
	unsigned int listed = reference_listed(model), labels = listed & (request->wants ?: ~0U);
	int64_t cap = cap_of(model, request->user);

	if ((request->with != NONE && !(listed & 1U << request->with)) ||
	    ((request->wants || request->distinct) && !labels) || (request->need && !model->sized))
		return -ENXIO;
	if ((model->limit && request->permits > model->limit) ||
	    (!request->need && request->permits * WHOLE > cap) ||
	    (labels && !could_serve(model, request, suitable(model, request, cap))))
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

/* Is its "with" slot full, or every slot that it names? A repair never counts as stuck. */
static bool is_stuck(const struct model *model, const struct request *request)
{
	unsigned int named = request->with != NONE ? 1U << request->with : request->wants;

	for_each_label(label, model, named & ~model->drained)
		if (has_room(model, label))
			return false;
	return named && !request->repair;
}

static bool keeps_nothing(const struct model *model, const struct request *request,
			  unsigned int kept)
{
	if (is_stuck(model, request) ||
	    (!model->sized && request->with != NONE && !finds_room(model, request, 1, kept)))
		return true;
	return model->order == KSEM_ORDER_ANY &&
	       (!request->passed_ns || model->now_ns < request->passed_ns + PASS_NS);
}

/* With sizes, add to @kept the slots that @request reserves. */
static void reserve(const struct model *model, const struct request *request, unsigned int *kept,
		    int *searches)
{
	unsigned int usable = reference_usable(model, request);

	if (request->with != NONE)
		*kept |= 1U << request->with;
	for (int i = request->with != NONE; i < request->permits; i++) {
		struct request fitting = {};
		int best = NONE;

		fitting.need = request->need;
		take_label(model, &fitting, usable, ~*kept);
		for_each_label(label, model, usable & ~*kept)
			if (best == NONE || fitting.on[label] ||
			    lack_of(model, request, label) < lack_of(model, request, best))
				best = label;
		if (best == NONE || lack_of(model, request, best))
			if (++*searches > SEARCHES || best == NONE)
				return;
		*kept |= 1U << best;
	}
}

/* Where in @ranking the next request is, or NONE. It may not have the labels in @kept. */
static int choose(const struct model *model, const struct ranking *ranking, unsigned int *kept)
{
	bool keeps[REQUESTS] = {};
	int searches = 0;

	for (int i = 0; i < ranking->count; i++) {
		const struct request *request = ranking->request[i];

		if (request != ranking->first[i])
			continue;
		if (reference_fits(model, request, *kept))
			return i;
		if (keeps_nothing(model, request, *kept))
			continue;
		if (finds_room(model, request, request->permits, *kept))
			return NONE;
		if (model->sized)
			reserve(model, request, kept, &searches);
		else
			*kept |= reference_usable(model, request);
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
	struct request *request;
	unsigned int kept = 0;
	int chosen;

	rank(model, &ranking);
	chosen = choose(model, &ranking, &kept);
	if (chosen == NONE)
		return NONE;
	for (int i = 0; model->order == KSEM_ORDER_ANY && i < chosen; i++) {
		struct request *passed = ranking.request[i];

		if (passed == ranking.first[i] && !passed->passed_ns && !is_stuck(model, passed))
			passed->passed_ns = model->now_ns;
	}
	request = ranking.request[chosen];
	take_labels(model, request, request->permits, kept, request);
	count_grant(model, request);
	return request - model->requests;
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
		if (!first || (capped && reference_weight(model, user) +
					 weight_on_smallest(model, first) > cap_of(model, user)))
			continue;
		if (!best || reference_before(model, first, best))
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
		next->on[0] = next->permits;
		next->discount[0] = WHOLE - weight_on_smallest(model, next) / next->permits;
		count_grant(&future, next);
	}
	return count;
}
