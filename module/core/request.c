// SPDX-License-Identifier: GPL-2.0-only
/*
 * A request from its maker's side. It is made for a holder, prepared, run, collected and
 * finished. Whatever needs memory on the way drops the lock to get it.
 */
#include <linux/cred.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "core/cache.h"
#include "core/hold.h"
#include "core/holder.h"
#include "core/labels.h"
#include "core/lock.h"
#include "core/place.h"
#include "core/process.h"
#include "core/queue.h"
#include "core/request.h"
#include "core/sem.h"
#include "core/sleep.h"
#include "core/user.h"

/* Is @holder's user still right? One that has or awaits permits keeps the user that it has. */
static bool ksem_request_user_stands(const struct ksem_holder *holder, kuid_t uid)
{
	return ksem_user_is(holder->user, uid) || !ksem_holder_idle(holder);
}

static int ksem_request_set_user(struct ksem_holder *holder, struct ksem_user **spare)
{
	struct ksem_user *old = holder->user;
	kuid_t uid = ksem_process_uid(holder->pid);

	if (holder->dead || !uid_valid(uid))
		return -ESRCH;
	ksem_cache_recall(holder);
	if (!ksem_request_user_stands(holder, uid)) {
		holder->user = ksem_user_get(holder->sem, uid, spare);
		ksem_user_put(holder->sem, old);
	}
	return 0;
}

static noinline struct ksem_holder *ksem_request_make_holder(struct ksem_sem *sem, struct pid *pid)
{
	struct ksem_holder *holder, *fresh;
	struct ksem_user *user;
	int err;

	ksem_unlock(sem);
	fresh = ksem_holder_new();
	user = ksem_user_new();
	ksem_lock_keep_caches(sem);

	holder = ksem_holder_find(sem, pid);
	if (!fresh || !user) {
		err = -ENOMEM;
	} else if (holder) {
		err = ksem_request_set_user(holder, &user);
	} else if (ksem_sem_check_refs(sem, true)) {
		err = -EUSERS;
	} else {
		swap(holder, fresh);
		err = ksem_holder_attach(holder, sem, pid, &user);
	}
	ksem_holder_discard(fresh);
	kfree(user);
	return err ? ERR_PTR(err) : holder;
}

/* Find or make the holder of the process @pid. Before unlocking, keep it or give it a request. */
struct ksem_holder *ksem_request_holder(struct ksem_sem *sem, struct pid *pid)
{
	struct ksem_holder *holder = ksem_holder_find(sem, pid);

	if (unlikely(!holder || holder->dead))
		return ksem_request_make_holder(sem, pid);
	ksem_cache_recall(holder);
	if (unlikely(!ksem_request_user_stands(holder, ksem_process_uid(pid))))
		return ksem_request_make_holder(sem, pid);
	return holder;
}

/* @request is zeroed. From here until ksem_request_finish(), it keeps @holder from being freed. */
void ksem_request_init(struct ksem_request *request, struct ksem_holder *holder,
		       struct ksem_ask *ask)
{
	lockdep_assert_held(&holder->sem->lock);
	request->hold.holder = holder;
	request->hold.kind = KSEM_HOLD_REQUEST;
	request->hold.flags = ask->flags;
	request->hold.note = ask->note;
	request->waiter.user = holder->user;
	request->waiter.permits = ask->permits;
	request->waiter.priority = ask->priority;
	request->result = KSEM_FINISHED;
	request->sleeper.task = current;
	request->poll = ask->poll;
	request->tag = ask->tag;
	ask->note = NULL;
	INIT_LIST_HEAD(&request->sleeper.node);
	RB_CLEAR_NODE(&request->by_urgency);
	hlist_add_head(&request->node, ask->tag ? &holder->tagged : &holder->requests);
}

static int ksem_request_make_room(struct ksem_request *request, u32 room)
{
	struct ksem_holder *holder = request->hold.holder;
	struct ksem_uses *uses = &request->hold.uses;
	int err;

	ksem_uses_enlarge(uses, &holder->spare_uses);
	if (uses->room >= room)
		return 0;
	ksem_unlock(holder->sem);
	err = ksem_uses_alloc(uses, room);
	ksem_lock_keep_caches(holder->sem);
	return err;
}

/* Get all that ksem_request_run() needs. That must follow without an unlock. */
int ksem_request_prepare(struct ksem_request *request, const struct ksem_ask *ask)
{
	struct ksem_holder *holder = request->hold.holder;
	struct ksem_sem *sem = holder->sem;
	u32 room;
	int err;

	for (;;) {
		if (holder->dead)
			return -ESRCH;
		ksem_cache_recall(holder);
		if (!hlist_empty(&sem->caches) && ksem_queue_is_needed(sem, ask->permits))
			ksem_cache_recall_all(sem);
		room = ksem_uses_needed(ksem_sem_slots(sem), ask->group, ask->permits);
		if (!sem->queue && ksem_queue_is_needed(sem, ask->permits))
			err = ksem_make_queue(sem);
		else if (room > request->hold.uses.room)
			err = ksem_request_make_room(request, room);
		else
			return 0;
		if (err)
			return err;
	}
}

/* End the wait of the current task, which has a signal or other work to see to. */
static void ksem_request_interrupt(struct ksem_request *request, const struct ksem_ask *ask)
{
	struct ksem_sem *sem = request->hold.holder->sem;
	struct ksem_holder *own;
	struct ksem_place *place;

	if (!ksem_place_wanted()) {
		ksem_queue_end(request, -ERESTARTSYS, KSEM_REASON_CANCEL);
		return;
	}
	ksem_queue_suspend(request, -ERESTARTSYS);
	ksem_unlock(sem);
	place = ksem_place_new(request, ask->permits, ask->priority);
	ksem_lock_keep_caches(sem);
	own = place ? ksem_request_holder(sem, task_tgid(current)) : NULL;
	/* With no memory for it, the restarted call starts at the back. */
	if (IS_ERR_OR_NULL(own)) {
		kfree(place);
		return;
	}
	ksem_place_keep(own, place);
	ksem_holder_tidy(own);
}

static int ksem_request_wait(struct ksem_request *request, const struct ksem_ask *ask,
			     ktime_t deadline)
{
	ksem_sleep(request, deadline);
	if (unlikely(fatal_signal_pending(current))) {
		/* A killed task could tell nobody of a grant, so it takes none. */
		ksem_queue_end(request, -ERESTARTSYS, KSEM_REASON_EXIT);
	} else if (request->result == KSEM_WAITING && ktime_get() >= deadline) {
		request->hold.holder->sem->timeouts++;
		ksem_queue_end(request, -ETIMEDOUT, KSEM_REASON_TIMEOUT);
	} else if (request->result == KSEM_WAITING) {
		ksem_request_interrupt(request, ask);
	}
	/* Out of the queue, nothing can interrupt it any more. */
	if (request->result != -ERESTARTSYS)
		ksem_sleep_signalled(request->hold.holder->sem);
	return request->result;
}

/* Submit a prepared request. Returns its result, which only for a polled one is KSEM_WAITING. */
int ksem_request_run(struct ksem_request *request, struct ksem_ask *ask)
{
	struct ksem_holder *holder = request->hold.holder;
	const struct ksem_queue *queue = holder->sem->queue;
	ktime_t deadline = ask->deadline;
	int err;

	if (unlikely(holder->sem->nr_places) && deadline != KSEM_NO_WAIT && !ask->poll)
		ksem_place_resume(request);
	if (ask->max_wait_ns && deadline != KSEM_NO_WAIT)
		deadline = (request->queued_ns ?: ktime_get_ns()) + ask->max_wait_ns;
	if (queue && queue->policy.inherit && holder->pid == task_tgid(current))
		request->hold.thread = get_pid(task_pid(current));

	err = ksem_queue_submit(request, &ask->group, deadline);
	return err != KSEM_WAITING || ask->poll ? err : ksem_request_wait(request, ask, deadline);
}

/* Give the hold that a granted @request will join room for the labels of both. */
static int ksem_request_make_room_in_hold(struct ksem_request *request)
{
	struct ksem_sem *sem = request->hold.holder->sem;
	struct ksem_uses spare = {}, *uses;
	int err = 0;
	u32 room;

	/* While the lock is dropped, another thread may finish a polled request. */
	while (!err && !request->result) {
		uses = &request->hold.holder->hold.uses;
		room = uses->nr + request->hold.uses.nr;
		ksem_uses_enlarge(uses, &spare);
		if (uses->room >= room)
			break;
		ksem_unlock(sem);
		err = ksem_uses_alloc(&spare, room);
		ksem_lock_keep_caches(sem);
	}
	kvfree(spare.use);
	return request->result ?: err;
}

/* Hand a granted request's permits to its holder. */
int ksem_request_collect(struct ksem_request *request)
{
	struct ksem_holder *holder = request->hold.holder;
	int err;

	lockdep_assert_held(&holder->sem->lock);
	if (request->hold.uses.nr && holder->hold.uses.nr) {
		err = ksem_request_make_room_in_hold(request);
		if (err)
			return err;
	}
	if (holder->sem->unowned) {
		holder->user->held -= request->hold.permits;
		ksem_hold_forget(&request->hold);
	} else {
		/* Permits in use from the process's word are a hold that this must join. */
		ksem_cache_recall(holder);
		ksem_hold_merge(&holder->hold, &request->hold);
	}
	WRITE_ONCE(request->result, KSEM_FINISHED);
	if (!hlist_empty(&holder->tagged))
		ksem_queue_restart_tagged(holder);
	return 0;
}

/* Give up whatever @request still has or awaits. May free its holder. */
void ksem_request_finish(struct ksem_request *request)
{
	struct ksem_hold *hold = &request->hold;
	struct ksem_holder *holder = hold->holder;

	if (request->result != KSEM_FINISHED) {
		ksem_queue_end(request, KSEM_FINISHED, KSEM_REASON_CANCEL);
		WRITE_ONCE(request->result, KSEM_FINISHED);
	}
	if (hold->uses.room) {
		ksem_uses_enlarge(&holder->spare_uses, &hold->uses);
		kvfree(hold->uses.use);
	}
	ksem_hold_clear(hold);
	hlist_del(&request->node);
	hold->holder = NULL;
	ksem_holder_tidy(holder);
}

/* A whole blocking request with no options. May free a holder that is not kept. */
int ksem_request_acquire(struct ksem_holder *holder, u32 permits, ktime_t deadline)
{
	struct ksem_ask ask = { .permits = permits, .deadline = deadline };
	struct ksem_request request = {};
	int err;

	ksem_request_init(&request, holder, &ask);
	err = ksem_request_prepare(&request, &ask) ?: ksem_request_run(&request, &ask) ?:
	      ksem_request_collect(&request);
	ksem_request_finish(&request);
	return err;
}
