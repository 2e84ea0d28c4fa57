// SPDX-License-Identifier: GPL-2.0-only
/*
 * To take one kind and then wait for the other could deadlock, and the module knows no kinds. So
 * each way to serve the claim is one request, granted whole. All the ways wait side by side, and
 * the first to be granted ends the rest. Of two kinds, one can be left to the module: a way is
 * then any of that kind, with one particular slot of the other.
 */
#include <errno.h>
#include <poll.h>
#include <string.h>

#include "job/choice.h"
#include "job/kinds.h"
#include "output/say.h"
#include "sem/await.h"

#define WAYS_MAX	32
#define PICKS_MAX	100000

struct way {
	char *wants;			/* in the order of the kinds */
	const char *with;
};

struct step {
	struct ksem_claim *claim;
	const struct choice *choice;
	struct ksem_options options;
	int rank;
	struct ksem_slot_info **slots;	/* the likeliest to be granted first */
	const char **picked;
	size_t nr_picked, picks;
	struct way ways[WAYS_MAX];
	size_t nr_ways, most_ways;
	int request;			/* granted and not collected, or -1 */
	const char *order;		/* the wants of that way */
};

static int busyness(const struct ksem_slot_info *slot)
{
	return slot->flags & KSEM_SLOT_DRAINED ? KSEM_HELD_MAX + 1 : slot->permits;
}

/* The labels lie in the order of the slots. */
static int by_busyness(const void *left, const void *right)
{
	const struct ksem_slot_info *a = *(struct ksem_slot_info *const *)left;
	const struct ksem_slot_info *b = *(struct ksem_slot_info *const *)right;

	return busyness(a) - busyness(b) ?: (a->label > b->label) - (a->label < b->label);
}

static void add_picked_way(struct step *step)
{
	char *wants = must(calloc(step->nr_picked, KSEM_LABEL_SIZE)), *end = wants;

	for (size_t i = 0; i < step->nr_picked; i++)
		end = stpcpy(stpcpy(end, i ? "," : ""), step->picked[i]);
	step->ways[step->nr_ways++].wants = wants;
}

static bool is_picked(const struct step *step, const char *label)
{
	for (size_t i = 0; i < step->nr_picked; i++)
		if (step->picked[i] == label)
			return true;
	return false;
}

/* Adds the ways that take @left more of @kind, from @slot on, and all of the later kinds. */
static void pick(struct step *step, const struct kind *kind, struct ksem_slot_info **slot,
		 unsigned int left)
{
	if (!left && kind + 1 == step->choice->kinds + step->choice->nr_kinds)
		add_picked_way(step);
	else if (!left)
		pick(step, kind + 1, step->slots + 1, kind[1].permits);
	for (; left && *slot && step->nr_ways < step->most_ways && step->picks++ < PICKS_MAX; slot++) {
		if (!has_item(kind->labels, (*slot)->label) || is_picked(step, (*slot)->label))
			continue;
		step->picked[step->nr_picked++] = (*slot)->label;
		pick(step, kind, slot + 1, left - 1);
		step->nr_picked--;
	}
}

/* Lower is better: few ways to cover it, or if there can be only one, a slot that is free. */
static unsigned int cost_of_naming(const struct step *step, const struct kind *kind)
{
	struct ksem_slot_info **slot = step->slots + 1;

	while (*slot && !has_item(kind->labels, (*slot)->label))
		slot++;
	return count_labels(kind->labels) +
	       (step->most_ways == 1 && *slot && busyness(*slot) ? KSEM_SLOTS_MAX : 0);
}

/* The one of two kinds whose slot each way is to name, or NULL. */
static const struct kind *kind_to_name(const struct step *step)
{
	const struct kind *a = step->choice->kinds, *b = a + 1;

	if (step->choice->nr_kinds != 2 || (a->permits > 1 && b->permits > 1))
		return NULL;
	if (a->permits > 1 || b->permits > 1)
		return a->permits > 1 ? b : a;
	return cost_of_naming(step, a) <= cost_of_naming(step, b) ? a : b;
}

static void add_way_with(struct step *step, const struct kind *named, const char *with)
{
	bool first = named == step->choice->kinds;
	const char *others = step->choice->kinds[first].labels;
	char *wants = must(calloc(1, strlen(others) + 2 * KSEM_LABEL_SIZE)), *end = wants;

	if (first)
		end = stpcpy(stpcpy(end, with), ",");
	for (; *others; others = next_item(others))
		if (!has_item(with, others))
			end = stpcpy(mempcpy(end, others, strcspn(others, ",")), ",");
	if (first)
		end[-1] = '\0';
	else
		stpcpy(end, with);
	step->ways[step->nr_ways++] = (struct way){ wants, with };
}

static int find_ways(struct step *step)
{
	const struct choice *choice = step->choice;
	const struct kind *named;
	size_t count = 0;

	if (choice->nr_kinds < 2) {
		step->ways[step->nr_ways++] =
			(struct way){ choice->wants ? must(strdup(choice->wants)) : NULL, choice->with };
		return 0;
	}
	step->slots = ksem_list_slots(step->claim->sem);
	if (!step->slots)
		return errno;
	while (step->slots[count + 1])
		count++;
	qsort(step->slots + 1, count, sizeof(*step->slots), by_busyness);
	step->picked = must(calloc(count + 1, sizeof(*step->picked)));
	named = kind_to_name(step);
	if (!named)
		pick(step, choice->kinds, step->slots + 1, choice->kinds->permits);
	for (size_t i = 1; named && i <= count && step->nr_ways < step->most_ways; i++)
		if (has_item(named->labels, step->slots[i]->label))
			add_way_with(step, named, step->slots[i]->label);
	return step->nr_ways ? 0 : ERANGE;
}

/* Sleeps until one of @requests is decided. Returns 0 or an error. */
static int sleep_on(struct pollfd *requests, size_t count, const struct timespec *deadline)
{
	uint64_t end = deadline ? deadline->tv_sec * NS_PER_SECOND + deadline->tv_nsec : 0;
	uint64_t now = now_ns(), ns = end > now ? end - now : 0;
	struct timespec left = { ns / NS_PER_SECOND, ns % NS_PER_SECOND };
	int ready = ppoll(requests, count, deadline ? &left : NULL, NULL);

	return ready > 0 ? 0 : ready ? errno : ETIMEDOUT;
}

/* A way can become impossible and leave the others. Returns an error that ends them all, or 0. */
static int settle(struct step *step, struct pollfd *requests, size_t *waiting)
{
	for (size_t i = 0; i < step->nr_ways && step->request < 0; i++) {
		if (requests[i].revents & POLLPRI) {
			ksem_collect(requests[i].fd, NULL, 0);
			ksem_request_close(requests[i].fd);
			requests[i].fd = -1;
			if (!--*waiting || (errno != ENXIO && errno != ERANGE))
				return errno;
		} else if (requests[i].revents) {
			step->request = requests[i].fd;
			step->order = step->ways[i].wants;
			requests[i].fd = -1;
		}
	}
	return 0;
}

static int take(struct step *step, bool try, const struct timespec *deadline)
{
	struct pollfd requests[WAYS_MAX];
	int error = find_ways(step), refusal = EAGAIN;
	size_t waiting = 0;

	for (size_t i = 0; i < WAYS_MAX; i++)
		requests[i] = (struct pollfd){ .fd = -1, .events = POLLIN | POLLPRI };
	for (size_t i = 0; !error && i < step->nr_ways && step->request < 0; i++) {
		step->options.wants = step->ways[i].wants;
		step->options.with = step->ways[i].with;
		requests[i].fd = ksem_request(step->claim->sem, step->claim->permits, &step->options);
		if (requests[i].fd < 0) {
			refusal = errno;
			continue;
		}
		waiting++;
		if (poll(requests, i + 1, 0) > 0)
			error = settle(step, requests, &waiting);
	}
	while (!error && step->request < 0)
		error = !waiting ? refusal : try ? EAGAIN :
			sleep_on(requests, step->nr_ways, deadline) ?: settle(step, requests, &waiting);
	for (size_t i = WAYS_MAX; i--;)
		ksem_request_close(requests[i].fd);
	return error;
}

static void put_in_order(struct ksem_claim *claim, const char *order)
{
	for (unsigned int done = 0; *order; order = next_item(order)) {
		for (unsigned int i = done; i < claim->nr_slots; i++) {
			struct ksem_slot slot = claim->slots[i];

			if (has_item(slot.label, order)) {
				claim->slots[i] = claim->slots[done];
				claim->slots[done++] = slot;
				break;
			}
		}
	}
}

static int collect(struct step *step)
{
	struct ksem_claim *claim = step->claim;
	int count = ksem_collect(step->request, claim->slots, claim->room);

	if (count < 0)
		return errno;
	claim->nr_slots = count;
	if (step->choice->nr_kinds > 1)
		put_in_order(claim, step->order);
	return 0;
}

static int by_rank(const void *left, const void *right)
{
	const struct step *a = left, *b = right;

	return (a->rank > b->rank) - (a->rank < b->rank) ?:
	       strcmp(ksem_name(a->claim->sem), ksem_name(b->claim->sem));
}

static void init_step(struct step *step, struct wait *wait, size_t index,
		      const struct ksem_options *common)
{
	struct ksem_stat *stat = must(ksem_get_stat(wait->claims[index].sem));
	struct ksem_options own = choice_options(wait, index);

	*step = (struct step){
		.claim = &wait->claims[index],
		.choice = &wait->choices[index],
		.options = *common,
		.rank = stat->rank,
		/* A detached job is known by the id of its request, so it can have only one. */
		.most_ways = wait->detach ? 1 : WAYS_MAX,
		.request = -1,
	};
	step->options.flags = own.flags | (common->flags & (KSEM_PIDFD | KSEM_PRIORITY | KSEM_MAX_HOLD));
	step->options.need = own.need;
	step->options.deadline = NULL;
	ksem_free(stat);
}

static void free_step(struct step *step)
{
	ksem_request_close(step->request);
	for (size_t i = 0; i < step->nr_ways; i++)
		free(step->ways[i].wants);
	free(step->picked);
	ksem_free(step->slots);
}

bool has_kinds(const struct wait *wait)
{
	for (size_t i = 0; i < wait->count; i++)
		if (wait->choices[i].nr_kinds > 1)
			return true;
	return false;
}

int acquire_kinds(struct wait *wait, const struct ksem_options *common, size_t *failed)
{
	struct step *steps = must(calloc(wait->count, sizeof(*steps)));
	size_t taken = 0, collected = 0;
	int error = 0;

	for (size_t i = 0; i < wait->count; i++)
		init_step(&steps[i], wait, i, common);
	qsort(steps, wait->count, sizeof(*steps), by_rank);
	while (!error && taken < wait->count)
		error = take(&steps[taken++], common->flags & KSEM_TRY, common->deadline);
	while (!error && collected < wait->count)
		error = collect(&steps[collected++]);
	if (error)
		*failed = steps[(collected ?: taken) - 1].claim - wait->claims;
	for (size_t i = 0; i < wait->count; i++) {
		if (error && i + 1 < collected)
			give_back_claim(wait, steps[i].claim);
		free_step(&steps[i]);
	}
	free(steps);
	errno = error;
	return error ? -1 : 0;
}
