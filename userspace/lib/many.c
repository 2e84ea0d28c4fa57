// SPDX-License-Identifier: MIT
/* Several semaphores in one request. Every caller takes them in one order, so none deadlock. */
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>

#include "internal.h"

struct step {
	struct ksem_claim *claim;
	struct ksem_ioc_acquire_v3 how;
	struct ksem_stat stat;
	struct ksem_slot *slots;	/* the claim's, or our own to roll back with */
	unsigned int nr_slots;
	int request;			/* granted and not collected, or -1 */
	bool held, own_choice;
};

static int by_name(const void *left, const void *right)
{
	const struct ksem_claim *a = ((const struct step *)left)->claim;
	const struct ksem_claim *b = ((const struct step *)right)->claim;
	int order = strcmp(a->sem->name, b->sem->name);

	return order ? order : (a > b) - (a < b);
}

static int by_rank(const void *left, const void *right)
{
	int a = ((const struct step *)left)->stat.rank;
	int b = ((const struct step *)right)->stat.rank;

	return a != b ? (a > b) - (a < b) : by_name(left, right);
}

static int check_claim(const struct ksem_claim *claim)
{
	if (!claim->sem)
		return fail(EINVAL);
	if (!(claim->sem->flags & KSEM_OPEN_USE))
		return fail(EACCES);
	if (!claim->permits || (claim->slots && claim->room < room_for(claim->permits)))
		return fail(EINVAL);
	return 0;
}

/* This and the other functions that return a step return the one at fault, or NULL. */
static struct step *put_in_order(struct step *steps, size_t count)
{
	qsort(steps, count, sizeof(*steps), by_name);
	for (size_t i = 0; i < count; i++) {
		struct ksem *sem = steps[i].claim->sem;

		if (i && !strcmp(steps[i - 1].claim->sem->name, sem->name)) {
			errno = EINVAL;
			return &steps[i];
		}
		if (ksem__stat(sem, &steps[i].stat))
			return &steps[i];
	}
	qsort(steps, count, sizeof(*steps), by_rank);
	return NULL;
}

static int narrow_step(struct step *step, bool *found_slots, bool *found_sizes)
{
	static const struct ksem_options any_slot;
	struct ksem_info *info = ksem_get_info(step->claim->sem);
	bool removed, slots, sizes;

	if (!info)
		return -1;
	/* A removed one has lost its slots, and its error is EIDRM. */
	removed = info->stat->kind & KSEM_KIND_REMOVED;
	slots = removed || info->nr_slots;
	sizes = removed || *info->sizes;
	ksem_free(info);

	*found_slots |= slots;
	*found_sizes |= sizes;
	if (!sizes)
		step->how.need = 0;
	return slots ? 0 : ksem__pack_choice(&step->how, &any_slot);
}

/* Takes the common choice, @how, away from the semaphores that have no slots or no sizes. */
static struct step *narrow_choice(struct step *steps, size_t count,
				  const struct ksem_ioc_acquire_v3 *how)
{
	bool slots = false, sizes = false;
	struct step *first = NULL;

	for (struct step *step = steps; step < steps + count; step++) {
		if (step->own_choice)
			continue;
		if (narrow_step(step, &slots, &sizes))
			return step;
		first = first ?: step;
	}
	if (!first || (how->need ? sizes : slots))
		return NULL;
	errno = ENXIO;
	return first;
}

/* Refuse now what the module would refuse only after the wait for the earlier names. */
static int check_step(const struct step *step)
{
	if ((step->stat.kind & KSEM_KIND_UNOWNED) &&
	    (step->how.base.base.flags & KSEM_ACQUIRE_PIDFD))
		return fail(EINVAL);
	if (step->stat.kind & KSEM_KIND_REMOVED)
		return fail(EIDRM);
	return ksem__check_possible(step->claim->sem, step->claim->permits, &step->how);
}

static struct step *prepare(struct step *steps, size_t count, const struct ksem_ioc_acquire_v3 *how)
{
	struct step *at_fault = put_in_order(steps, count);

	if (!at_fault && chooses_slots(how))
		at_fault = narrow_choice(steps, count, how);
	if (at_fault)
		return at_fault;

	for (size_t i = 0; i < count; i++) {
		struct step *step = &steps[i];

		if (i && check_step(step))
			return step;
		/* The last claim is never rolled back. */
		if (step->slots || i == count - 1)
			continue;
		step->slots = calloc(room_for(step->claim->permits), sizeof(*step->slots));
		if (!step->slots)
			return step;
	}
	return NULL;
}

/*
 * By label, because the process may have held others before. A release fails
 * only if the permits have already gone: revoked, or their process has exited.
 */
static void give_back(const struct step *step)
{
	struct ksem_options options = {
		.flags = KSEM_NEED | (step->how.base.base.flags & KSEM_ACQUIRE_PIDFD ? KSEM_PIDFD : 0),
		.pidfd = step->how.base.base.pidfd,
		.need = step->how.need,
	};
	struct ksem *sem = step->claim->sem;
	int error = errno;

	if (!step->nr_slots)
		ksem_release_with(sem, step->claim->permits, NULL, &options);
	for (unsigned int i = 0; i < step->nr_slots; i++)
		ksem_release_with(sem, step->slots[i].permits, step->slots[i].label, &options);
	errno = error;
}

static int taken(struct step *step, int nr_slots)
{
	step->held = nr_slots >= 0;
	step->nr_slots = step->held ? nr_slots : 0;
	return step->held ? 0 : -1;
}

static int take(struct step *step)
{
	unsigned int permits = step->claim->permits;

	return taken(step, ksem__acquire(step->claim->sem, permits, &step->how, step->slots,
					 room_for(permits)));
}

static int collect(struct step *step)
{
	return taken(step, ksem_collect(step->request, step->slots, room_for(step->claim->permits)));
}

/* For poll(): the time to the deadline, rounded up, or -1 for none. */
static int milliseconds_left(const struct ksem_ioc_acquire *how)
{
	struct timespec now;
	int64_t left;

	if (!(how->flags & KSEM_ACQUIRE_DEADLINE))
		return -1;
	clock_gettime(CLOCK_MONOTONIC, &now);
	left = (int64_t)how->deadline_ns - (now.tv_sec * 1000000000LL + now.tv_nsec);
	return left <= 0 ? 0 : left / 1000000 >= INT_MAX ? INT_MAX : left / 1000000 + 1;
}

/* Get a grant, but leave it with a polled request, which ends if this process does. */
static int take_polled(struct step *step)
{
	struct pollfd decided = { .events = POLLIN | POLLPRI };
	struct ksem_ioc_acquire_v3 how = step->how;
	int ready, left;

	how.base.base.flags &= ~KSEM_ACQUIRE_DEADLINE;
	how.base.base.deadline_ns = 0;
	step->request = ksem__request(step->claim->sem, step->claim->permits, &how);
	if (step->request < 0)
		return -1;
	decided.fd = step->request;
	do {
		left = milliseconds_left(&step->how.base.base);
		ready = poll(&decided, 1, left);
	} while (!ready && left);
	if (ready)
		return ready < 0 ? -1 : decided.revents & POLLPRI ? collect(step) : 0;

	/* Only a blocking call has a deadline, so that the module counts the time-out. */
	ksem_request_close(step->request);
	step->request = -1;
	return take(step);
}

/* Nothing is held after a failure. */
static struct step *take_all(struct step *steps, size_t count, bool together)
{
	struct step *step, *end = steps + count, *at_fault = NULL;

	for (step = steps; !at_fault && step < end; step++)
		if (together && step + 1 < end ? take_polled(step) : take(step))
			at_fault = step;
	for (step = steps; !at_fault && step < end; step++)
		if (!step->held && collect(step))
			at_fault = step;
	for (step = end; step-- > steps;) {
		ksem_request_close(step->request);
		if (at_fault && step->held)
			give_back(step);
	}
	return at_fault;
}

static struct step *choose_each(struct step *steps, size_t count,
				const struct ksem_options *const *each)
{
	for (size_t i = 0; each && i < count; i++) {
		steps[i].own_choice = each[i];
		if (each[i] && ksem__pack_choice(&steps[i].how, each[i]))
			return &steps[i];
	}
	return NULL;
}

int ksem__acquire_many(struct ksem_claim *claims, size_t count, const struct ksem_ioc_acquire_v3 *how,
		       const struct ksem_options *options, size_t *failed)
{
	unsigned int flags = options ? options->flags : 0;
	struct step *steps, *at_fault;
	int ret = 0;

	if (!claims || !count)
		return fail(EINVAL);
	for (size_t i = 0; i < count; i++)
		claims[i].nr_slots = 0;
	for (size_t i = 0; i < count; i++) {
		if (check_claim(&claims[i])) {
			*failed = i;
			return -1;
		}
	}

	steps = calloc(count, sizeof(*steps));
	if (!steps)
		return -1;
	for (size_t i = 0; i < count; i++)
		steps[i] = (struct step){ &claims[i], *how, .slots = claims[i].slots, .request = -1 };

	at_fault = choose_each(steps, count, flags & KSEM_EACH ? options->each : NULL);
	/* A single claim has no earlier name to wait for, so the module's own checks will do. */
	if (!at_fault && count > 1)
		at_fault = prepare(steps, count, how);
	if (!at_fault)
		at_fault = take_all(steps, count, (flags & KSEM_TOGETHER) && !(flags & KSEM_TRY));
	if (at_fault) {
		*failed = at_fault->claim - claims;
		ret = -1;
	}
	for (size_t i = 0; i < count; i++) {
		if (!steps[i].claim->slots)
			ksem_free(steps[i].slots);
		else if (!at_fault)
			steps[i].claim->nr_slots = steps[i].nr_slots;
	}
	ksem_free(steps);
	return ret;
}
