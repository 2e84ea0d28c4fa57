// SPDX-License-Identifier: GPL-2.0-only
/*
 * The module's policy, called as its queue calls it. Groups, lists and arrays of
 * labels are allocated at their exact size, so the sanitizer sees every misuse.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "policy/policy.h"
#include "subject.h"

static struct ksem_policy policy;
static struct ksem_user users[USERS];
static struct ksem_waiter waiters[REQUESTS];
static struct ksem_slot *labels[LABELS];
static struct ksem_use granted[REQUESTS][LABELS];
static u64 sizes[LABELS];

/* The policy only asks whether there is one. */
static struct ksem_drain *const a_drain = (void *)&policy;

/* Nothing may be waiting. */
void subject_start(void)
{
	free(policy.slots);
	ksem_policy_init(&policy);
	for (int i = 0; i < USERS; i++)
		users[i] = (struct ksem_user){ .uncapped = i == DRIVERS };
	for (int i = 0; i < LABELS; i++) {
		free(labels[i]);
		labels[i] = calloc(1, sizeof(*labels[i]) + 2);
		labels[i]->label[0] = 'a' + i;
		INIT_LIST_HEAD(&labels[i]->wanted);
	}
}

static struct ksem_slots *new_slots(const struct model *settings)
{
	struct ksem_slots *slots;

	slots = calloc(1, sizeof(*slots) + settings->nr_labels * sizeof(slots->slot[0]));
	slots->nr = settings->nr_labels;
	slots->per_slot = settings->per_slot;
	slots->sizes = sizes;
	slots->sized = settings->sized;
	slots->rotate = settings->rotate;
	for (u32 i = 0; i < slots->nr; i++) {
		slots->slot[i] = labels[settings->list[i]];
		slots->slot[i]->dropped = false;
		slots->slot[i]->size = settings->sized ? settings->size[settings->list[i]] : 0;
	}
	for (int i = 0; i < LABELS; i++)
		slots->on_dropped += labels[i]->dropped ? labels[i]->used : 0;
	ksem_slots_index(slots);
	return slots;
}

void subject_configure(const struct model *settings)
{
	for (int i = 0; i < LABELS; i++) {
		labels[i]->returned = labels[i]->dropped ? 0 : labels[i]->returned;
		labels[i]->dropped = true;
		labels[i]->drain = settings->drained & 1U << i ? a_drain : NULL;
	}
	policy.drain = settings->all_drained ? a_drain : NULL;
	free(policy.slots);
	policy.slots = settings->nr_labels ? new_slots(settings) : NULL;
	policy.order = settings->order;
	policy.per_user = settings->per_user;
	policy.inherit = settings->inherit;
	ksem_policy_reconfigure(&policy);
}

static struct ksem_group *new_group(const struct request *request)
{
	struct ksem_group *group;

	if (!request->wants && request->with == NONE && !request->distinct)
		return NULL;
	group = calloc(1, sizeof(*group) +
			  __builtin_popcount(request->wants) * sizeof(*group->want));
	group->want = (struct ksem_want *)(group + 1);
	group->distinct = request->distinct;
	group->repair = request->repair;
	group->need = request->need;
	group->user = request->need ? &users[request->user] : NULL;
	group->with.slot = request->with == NONE ? NULL : labels[request->with];
	for (int i = 0; i < LABELS; i++)
		if (request->wants & 1U << i)
			group->want[group->nr++].slot = labels[i];
	return group;
}

void subject_add(int number, const struct request *request)
{
	struct ksem_group *group = new_group(request);

	waiters[number] = (struct ksem_waiter){
		.user = &users[request->user],
		.group = group,
		.permits = request->permits,
		.priority = request->priority,
		.rt_priority = request->rt_priority,
		.ticket = request->arrival,
		.passed_ns = request->passed_ns,
	};
	ksem_policy_add(&policy, &waiters[number]);
	if (waiters[number].group != group)
		free(group);
}

void subject_remove(int number)
{
	free(ksem_policy_remove(&policy, &waiters[number]));
}

void subject_set_priority(int number, int priority)
{
	ksem_policy_set_priority(&policy, &waiters[number], priority);
}

int subject_refusal(int number, int limit)
{
	return ksem_policy_refusal(&policy, &waiters[number]) ?:
	       (limit && waiters[number].permits > (u32)limit ? -ERANGE : 0);
}

int subject_free(int limit)
{
	int left = limit + (policy.slots ? policy.slots->exempt : 0);

	for (int i = 0; i < USERS; i++)
		left -= users[i].held;
	return max(left, 0);
}

/* Returns the number of the request that it has granted, or NONE. */
int subject_grant_next(int limit, uint64_t now_ns, int on[LABELS])
{
	struct ksem_waiter *next = ksem_policy_next(&policy, subject_free(limit), now_ns, PASS_NS);
	struct ksem_uses uses = {};

	if (!next)
		return NONE;
	if (policy.slots)
		uses.room = next->group->nr ?: min(next->permits, policy.slots->nr);
	uses.use = malloc(uses.room * sizeof(*uses.use));
	next->user->held += next->permits;
	ksem_policy_grant(&policy, next, &uses, now_ns);
	subject_remove(next - waiters);

	memset(on, 0, LABELS * sizeof(*on));
	for (u32 i = 0; i < uses.nr; i++) {
		int label = uses.use[i].slot->label[0] - 'a';

		assert(uses.use[i].permits);
		assert(!i || uses.use[i - 1].slot->index < uses.use[i].slot->index);
		on[label] = uses.use[i].permits;
		granted[next - waiters][label] = uses.use[i];
	}
	free(uses.use);
	return next - waiters;
}

/* @label is NONE for permits that carry none. */
void subject_release(int number, int label, int permits)
{
	struct ksem_user *user = waiters[number].user;

	user->held -= permits;
	if (label != NONE)
		ksem_policy_use(&policy, user, &granted[number][label], -permits);
	ksem_policy_user_changed(&policy, user);
}

void subject_forget(void)
{
	ksem_policy_forget(&policy);
}

int subject_draining(void)
{
	return policy.slots ? policy.slots->on_dropped : 0;
}

int subject_forecast(int order[REQUESTS])
{
	struct ksem_waiter *waiter;
	int count = 0;

	ksem_forecast_sort(&policy);
	list_for_each_entry(waiter, &policy.waiters, node)
		order[count++] = waiter - waiters;
	return count;
}
