// SPDX-License-Identifier: GPL-2.0-only
/* What must be true after every step. The tasks' own account of what they use is the witness. */
#include "shim.h"

#include <linux/ksem.h>

#include "core/core.h"
#include "options/turn.h"
#include "rules.h"
#include "system.h"

#define SLOT_WHOLE 60

#define for_each_task(task) for (int task = 0; task < TASKS_MAX && all_tasks[task]; task++)

static struct user {
	u32 permits;	/* in use */
	u32 limit;	/* the highest since it asked */
	u32 ahead;	/* tasks that have waited without a break since before it asked */
	int priority;
	char label;
	u32 parts;	/* so many like its own fill the slot */
} users[TASKS_MAX];

static struct ksem_sem *sem;
static u32 limit, waiting;
static bool ordered, sized;

void rules_start(bool in_order)
{
	/* The reference stays to the end, so that removing the semaphore does not free it. */
	sem = ksem_names_next(&(unsigned long){ 0 });
	limit = sem->limit;
	ordered = in_order;
	sized = ksem_sem_slots(sem) && ksem_sem_slots(sem)->sized;
}

static u32 in_use(void)
{
	u32 permits = 0;

	for_each_task(task)
		permits += users[task].permits;
	return permits;
}

static u32 word_field(const struct ksem_cache *cache, int shift)
{
	u64 word = *(u64 *)((char *)cache->page + cache->offset);
	const struct ksem_turn *turn = cache->turn;

	if (ksem_turn_running(turn) && turn->over && !word)
		word = turn->word;
	return word >> shift & KSEM_CACHE_PERMITS_MASK;
}

/* Will somebody take the lock within a millisecond? */
static bool ends_soon(const struct ksem_turn *turn)
{
	return sem->has_pending || turn->timer.ringing ||
	       (turn->timer.node.queued && turn->timer.node.expires < clock_ns + NSEC_PER_MSEC);
}

static void check_turn(const struct ksem_cache *cache, u32 idle)
{
	CHECK(sem->options->policy.order == KSEM_ORDER_ANY && ksem_turn_running(cache->turn),
	      "permits are cached while a request waits");
	CHECK(ends_soon(cache->turn) || (!cache->turn->timer.node.queued && !idle), "a turn has no end");
}

/* Returns the permits that the module takes to be in use. */
static u32 check_accounts(void)
{
	u32 used = 0, idle = 0, by_users = 0;
	static const struct hlist_head no_caches;
	struct ksem_cache *cache;
	struct ksem_hold *hold;

	list_for_each_entry(hold, &sem->holds, node)
		used += hold->permits;
	hlist_for_each_entry(cache, sem->options ? &sem->options->caches : &no_caches, node) {
		u32 its_used = word_field(cache, KSEM_CACHE_USED_SHIFT);
		u32 its_idle = word_field(cache, KSEM_CACHE_IDLE_SHIFT);

		CHECK(its_used + its_idle == cache->permits, "a word has lost or gained a permit");
		if (sem->nr_waiters)
			check_turn(cache, its_idle);
		used += its_used;
		idle += its_idle;
	}
	for (struct rb_node *node = rb_first(&sem->users); node; node = rb_next(node))
		by_users += rb_entry(node, struct ksem_user, node)->held;
	CHECK(used + idle == sem->held && by_users == sem->held, "the accounts do not add up");
	CHECK(in_use() <= used, "a permit is in use that the module does not count");
	CHECK(!list_empty(&sem->count.sleepers) || sem->count.sem.count == ksem_sem_free(sem),
	      "the struct semaphore has %u permits, not %u", sem->count.sem.count,
	      ksem_sem_free(sem));
	return used;
}

static int rank_of(const struct ksem_request *request)
{
	return request->opt.waiter.priority + request->urgency;
}

/* Notes who waits, and returns the request that is first, or NULL. */
static struct ksem_request *read_queue(void)
{
	struct ksem_request *request, *next, *first = NULL;

	waiting = 0;
	ksem_for_each_waiting(request, next, sem) {
		for_each_task(task)
			waiting |= (all_tasks[task] == request->sleeper.task) << task;
		if (!first || rank_of(request) > rank_of(first) ||
		    (rank_of(request) == rank_of(first) && request->hold.id < first->hold.id))
			first = request;
	}
	CHECK(__builtin_popcount(waiting) == (int)sem->nr_waiters, "the waiters are miscounted");
	for_each_task(task)
		users[task].ahead &= waiting;
	return first;
}

void rules_ask(int priority)
{
	struct user *user = &users[this_task];

	if (!sem->lock.locked)
		read_queue();
	*user = (struct user){ .limit = limit, .priority = priority + current->rt_priority };
	for_each_task(task)
		user->ahead |= (ordered && users[task].priority >= user->priority) << task & waiting;
}

void rules_may_pass(void)
{
	users[this_task].ahead = 0;
}

void rules_enter(unsigned int permits, char label, unsigned int parts)
{
	struct user *user = &users[this_task];
	u32 filled = SLOT_WHOLE / parts;

	if (!sem->lock.locked)
		read_queue();
	CHECK(!user->ahead, "a request has passed an earlier one");
	for_each_task(task)
		filled += label && users[task].label == label ? SLOT_WHOLE / users[task].parts : 0;
	CHECK(filled <= SLOT_WHOLE, "more of a slot is in use than it has");
	user->permits = permits;
	user->label = label;
	user->parts = parts;
	CHECK(sized || in_use() <= user->limit, "%u permits are in use, of %u", in_use(),
	      user->limit);
}

void rules_leave(void)
{
	users[this_task] = (struct user){};
}

void at_death(void)
{
	rules_leave();
}

void rules_limit(unsigned int new_limit)
{
	limit = new_limit;
	for_each_task(task)
		users[task].limit = max(users[task].limit, limit);
}

/* With sizes, each request is for one permit. */
static bool fits_a_slot(const struct ksem_group *group)
{
	const struct ksem_slots *slots = ksem_sem_slots(sem);

	for (u32 i = 0; i < (group->nr ?: slots->nr); i++) {
		const struct ksem_slot *slot = group->nr ? group->want[i].slot : slots->slot[i];

		if (!slot->dropped && ksem_slot_left(slots, slot) >= (group->need ?: slot->size))
			return true;
	}
	return false;
}

static bool could_have(const struct ksem_request *request)
{
	static const struct ksem_group any_slot;
	const struct ksem_group *group = request->opt.waiter.group ?: &any_slot;
	const struct ksem_rate *rate = sem->options ? sem->options->rate : NULL;
	u32 permits = request->hold.permits, room = 0;

	if (sized)
		return fits_a_slot(group);
	for (u32 i = 0; i < group->nr; i++)
		room += ksem_slot_room(ksem_sem_slots(sem), group->want[i].slot);
	return permits <= ksem_sem_free(sem) && (!group->nr || permits <= room) &&
	       (!rate || ksem_rate_due(rate, permits) <= ktime_get_ns());
}

/* Nothing is on its way. The worker does not count, because no sleeper may depend on it. */
static bool at_rest(void)
{
	for_each_task(task) {
		if (task_is_busy(task))
			return false;
	}
	return !shim_timer_is_due();
}

static void check_rest(const struct ksem_request *first, u32 used)
{
	for_each_task(task) {
		CHECK(!all_tasks[task]->asleep || waiting & BIT(task),
		      "a task sleeps though its request is decided");
		CHECK(!first || !users[task].permits || !sem->options ||
		      !sem->options->policy.inherit ||
		      all_tasks[task]->rt_priority >= first->urgency,
		      "a holder lacks a waiter's priority");
	}
	CHECK(!first || (!sem->has_pending && !could_have(first)),
	      "a task sleeps beside a permit that it may have");
	/* Where there is no order, each waits for one permit, and only a part of a slot stays reserved. */
	if (first && !ordered && !sized) {
		struct ksem_request *request, *next;

		ksem_for_each_waiting(request, next, sem)
			CHECK(!could_have(request), "a task sleeps beside a label that it may have");
	}
	/* A thread's permits outlive it, until its process exits. */
	for_each_task(task) {
		if (all_tasks[task]->exit_state && all_tasks[task]->group_leader->pid->task)
			return;
	}
	CHECK(sem->has_pending || used == in_use(), "a permit is lost");
}

void after_step(void)
{
	struct ksem_request *first;
	u32 used;

	if (sem->lock.locked)
		return;
	used = check_accounts();
	first = read_queue();
	if (at_rest())
		check_rest(first, used);
}

void rules_check_end(void)
{
	CHECK(!sem->lock.locked && !sem->held && !sem->nr_waiters && list_empty(&sem->count.sleepers),
	      "something is left at the end");
	ksem_sem_put(sem);
}
