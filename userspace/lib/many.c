// SPDX-License-Identifier: MIT
/* Several semaphores in one request. Every caller takes them in name order, so none deadlock. */
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

#include "internal.h"

struct step {
	struct ksem_claim *claim;
	struct ksem_slot *slots;	/* the claim's, or our own to roll back with */
	unsigned int nr_slots;
};

static int by_name(const void *left, const void *right)
{
	const struct ksem_claim *a = ((const struct step *)left)->claim;
	const struct ksem_claim *b = ((const struct step *)right)->claim;
	int order = strcmp(a->sem->name, b->sem->name);

	return order ? order : (a > b) - (a < b);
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

/* Refuse now what the module would refuse only after the wait for the earlier names. */
static int check_possible(const struct ksem_claim *claim, const struct ksem_ioc_acquire *how)
{
	unsigned int most = KSEM_LIMIT_MAX;
	struct ksem_ioc_stat stat;
	struct ksem_info *info;

	if (ioctl(claim->sem->fd, KSEM_IOC_STAT, &stat))
		return -1;
	if ((stat.kind & KSEM_KIND_UNOWNED) && (how->flags & KSEM_ACQUIRE_PIDFD))
		return fail(EINVAL);
	if (stat.kind & KSEM_KIND_REMOVED)
		return fail(EIDRM);

	info = ksem_get_info(claim->sem);
	if (!info && errno != EACCES)
		return -1;
	if (info && info->limit)
		most = info->limit;
	ksem_free(info);
	return claim->permits > most ? fail(ERANGE) : 0;
}

static int prepare(struct step *step, bool first, bool last, const struct ksem_ioc_acquire *how)
{
	struct ksem_claim *claim = step->claim;

	if (!first && !strcmp(step[-1].claim->sem->name, claim->sem->name))
		return fail(EINVAL);
	if (!first && check_possible(claim, how))
		return -1;

	/* The last claim is never rolled back. */
	if (step->slots || last)
		return 0;
	step->slots = calloc(room_for(claim->permits), sizeof(*step->slots));
	return step->slots ? 0 : -1;
}

/*
 * By label, because the process may have held others before. A release fails
 * only if the permits have already gone: revoked, or their process has exited.
 */
static void give_back(const struct step *step, const struct ksem_ioc_acquire *how)
{
	struct ksem_options options = {
		.flags = how->flags & KSEM_ACQUIRE_PIDFD ? KSEM_PIDFD : 0,
		.pidfd = how->pidfd,
	};
	struct ksem *sem = step->claim->sem;
	int error = errno;

	if (!step->nr_slots)
		ksem_release_with(sem, step->claim->permits, NULL, &options);
	for (unsigned int i = 0; i < step->nr_slots; i++)
		ksem_release_with(sem, step->slots[i].permits, step->slots[i].label, &options);
	errno = error;
}

/* Returns the step that failed, with nothing held, or NULL. */
static struct step *take_all(struct step *steps, size_t count, struct ksem_ioc_acquire *how)
{
	for (size_t i = 0; i < count; i++) {
		if (prepare(&steps[i], i == 0, i == count - 1, how))
			return &steps[i];
	}
	for (size_t i = 0; i < count; i++) {
		struct ksem_claim *claim = steps[i].claim;
		int labels = ksem__acquire(claim->sem, claim->permits, how, steps[i].slots,
					   room_for(claim->permits));

		if (labels < 0) {
			for (size_t taken = i; taken--;)
				give_back(&steps[taken], how);
			return &steps[i];
		}
		steps[i].nr_slots = labels;
	}
	return NULL;
}

int ksem__acquire_many(struct ksem_claim *claims, size_t count, struct ksem_ioc_acquire *how,
		       size_t *failed)
{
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
		steps[i] = (struct step){ .claim = &claims[i], .slots = claims[i].slots };
	qsort(steps, count, sizeof(*steps), by_name);

	at_fault = take_all(steps, count, how);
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
