/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The points at which the options meet the plain semaphore, and the only header of theirs that the
 * core includes. While ksem_sem.options is NULL, each does nothing or gives the plain answer.
 * options.c leads from them to the file of each option.
 */
#ifndef _KSEM_OPTIONS_H
#define _KSEM_OPTIONS_H

#include "core/types.h"
#include "options/cache.h"
#include "options/inherit.h"
#include "options/watch.h"

struct ksem_config;

/* For the options' own use, and for calls that need one */
int ksem_options_attach(struct ksem_sem *sem, struct ksem_options **spare);
int ksem_options_need(struct ksem_sem *sem);
bool ksem_options_are_set(const struct ksem_sem *sem);
void ksem_options_changed(struct ksem_sem *sem);
void ksem_options_reconfigure(struct ksem_sem *sem);
void ksem_options_alert(struct ksem_sem *sem);
void ksem_options_use_policy(struct ksem_sem *sem);
void ksem_options_sort_waiters(struct ksem_sem *sem);
int ksem_prioritize(struct ksem_sem *sem, u64 id, int priority);

void __ksem_options_update(struct ksem_options *options);
int __ksem_options_prepare(struct ksem_request *request, const struct ksem_ask *ask);
int __ksem_options_submit(struct ksem_request *request, struct ksem_ask *ask);
int __ksem_options_refusal(struct ksem_options *options, struct ksem_request *request, u32 permits);
void __ksem_options_enqueue(struct ksem_request *request, struct ksem_ask *ask);
void __ksem_options_dequeue(struct ksem_options *options, struct ksem_request *request);
struct ksem_request *__ksem_options_next(struct ksem_options *options, struct ksem_request *next,
					 u64 now);
void __ksem_options_grant(struct ksem_options *options, struct ksem_request *request, u64 now);
int __ksem_options_collect(struct ksem_request *request);
void __ksem_options_finish(struct ksem_request *request);
void __ksem_options_merge(struct ksem_hold *to, struct ksem_hold *from);
void __ksem_options_return(struct ksem_hold *hold, u32 permits, struct ksem_use *use);
void __ksem_options_clear(struct ksem_hold *hold);

static inline struct ksem_slots *ksem_sem_slots(const struct ksem_sem *sem)
{
	return sem->options ? sem->options->policy.slots : NULL;
}

/* A semaphore */

/* Give the new @sem, which nobody else can see yet, its settings. */
int ksem_settings_create(struct ksem_sem *sem, struct ksem_config *config);
/* The worker has the lock. */
void ksem_options_work(struct ksem_sem *sem);
/* It is being removed, and has no waiters. */
void ksem_options_remove(struct ksem_sem *sem);
void ksem_options_free(struct ksem_sem *sem);

/* Something was pending, which may have been an option's timer. */
static inline void ksem_options_catch_up(struct ksem_sem *sem)
{
	if (sem->options)
		ksem_cache_recall_due(sem);
}

/* Whatever was next has been granted, and the lock may be about to be dropped. */
static inline void ksem_options_update(struct ksem_sem *sem)
{
	if (sem->options)
		__ksem_options_update(sem->options);
}

/* True if an option has dropped the lock, as it has something to do afterwards. */
static inline bool ksem_options_unlock(struct ksem_sem *sem)
{
	return sem->options && ksem_inherit_unlock(sem->options);
}

/* Held permits that take nothing from the limit: those on dropped slots, and parts. */
static inline u32 ksem_options_exempt(const struct ksem_sem *sem)
{
	return ksem_sem_slots(sem) ? ksem_sem_slots(sem)->exempt : 0;
}

/* It must stay although nobody holds or waits: it has cached permits, or a rate to remember. */
static inline bool ksem_options_busy(const struct ksem_sem *sem)
{
	return sem->options && sem->options->timer_due != KSEM_FOREVER;
}

/* The fair order needs @user's last grant although it has no holder. */
static inline bool ksem_options_remember(const struct ksem_sem *sem, const struct ksem_user *user)
{
	return sem->options && ksem_user_served(&sem->options->policy, user);
}

/* A request, in the order of its life */

static inline bool ksem_options_asked(const struct ksem_ask *ask)
{
	return ask->opt.priority || ask->opt.group || ask->opt.tag || ask->opt.max_wait_ns ||
	       ask->opt.time_limit;
}

/* Get all that its grant will need. May drop the lock, and is followed by its submission. */
static inline int ksem_options_prepare(struct ksem_request *request, const struct ksem_ask *ask)
{
	if (!request->hold.holder->sem->options && !ksem_options_asked(ask))
		return 0;
	return __ksem_options_prepare(request, ask);
}

/* It may get a saved place or another deadline, or be refused for the slots that it names. */
static inline int ksem_options_submit(struct ksem_sem *sem, struct ksem_request *request,
				      struct ksem_ask *ask)
{
	return sem->options ? __ksem_options_submit(request, ask) : 0;
}

/* Why it can never be granted @permits, although the limit may allow that; or 0. */
static inline int ksem_options_refusal(struct ksem_sem *sem, struct ksem_request *request,
				       u32 permits)
{
	return sem->options ? __ksem_options_refusal(sem->options, request, permits) : 0;
}

/* Might it have to wait, although its permits are free and nobody waits? */
static inline bool ksem_options_may_delay(const struct ksem_sem *sem, const struct ksem_ask *ask)
{
	return sem->options && (ask->opt.group || sem->options->rate ||
				ksem_policy_delays(&sem->options->policy, ask->permits));
}

/* It is about to join the waiters. */
static inline void ksem_options_enqueue(struct ksem_sem *sem, struct ksem_request *request,
					struct ksem_ask *ask)
{
	if (sem->options)
		__ksem_options_enqueue(request, ask);
}

/* The waiter to grant now, or NULL. Without options that would be @next. */
static inline struct ksem_request *ksem_options_next(struct ksem_sem *sem,
						     struct ksem_request *next, u64 now)
{
	if (!sem->options || (!sem->options->in_policy && !sem->options->rate))
		return next;
	return __ksem_options_next(sem->options, next, now);
}

/* Its permits have been counted. It gets its slots, its tokens and its time limit. */
static inline void ksem_options_grant(struct ksem_sem *sem, struct ksem_request *request, u64 now)
{
	if (sem->options)
		__ksem_options_grant(sem->options, request, now);
}

/* It has left the waiters, granted or not. */
static inline void ksem_options_dequeue(struct ksem_sem *sem, struct ksem_request *request)
{
	if (sem->options && sem->options->in_policy)
		__ksem_options_dequeue(sem->options, request);
}

/* Its task has a signal. True if that has been dealt with by saving its place. */
bool ksem_options_interrupt(struct ksem_request *request, const struct ksem_ask *ask);

/* Its grant is undone before it was collected. */
static inline void ksem_options_cancel(struct ksem_sem *sem, struct ksem_request *request)
{
	if (request->opt.tokens.permits && sem->options->rate)
		ksem_rate_refund(sem->options->rate, request->opt.tokens);
}

/* Its permits are about to join its holder's, unless this takes them. May drop the lock. */
static inline int ksem_options_collect(struct ksem_sem *sem, struct ksem_request *request)
{
	return sem->options ? __ksem_options_collect(request) : 0;
}

static inline void ksem_options_finish(struct ksem_request *request)
{
	if (request->hold.opt.uses.room || request->opt.tag)
		__ksem_options_finish(request);
}

/* A hold */

/* @from is about to be emptied into @to, which has no slots or room for both. */
static inline void ksem_options_merge(struct ksem_hold *to, struct ksem_hold *from)
{
	if (from->opt.uses.nr || from->opt.time_limit || from->opt.thread || from->opt.boost)
		__ksem_options_merge(to, from);
}

/* It is losing @permits: those of @use, or if that is NULL the next to go. */
static inline void ksem_options_return(struct ksem_hold *hold, u32 permits, struct ksem_use *use)
{
	if (hold->opt.uses.nr || !RB_EMPTY_ROOT(&hold->holder->user->waiters))
		__ksem_options_return(hold, permits, use);
}

/* It has been emptied. */
static inline void ksem_options_clear(struct ksem_hold *hold)
{
	if (unlikely(hold->opt.time_limit || hold->opt.thread || hold->opt.boost))
		__ksem_options_clear(hold);
}

/* Is this a release by label, of a shared hold, or to an unowned semaphore? Then the next does it. */
static inline bool ksem_options_want_release(const struct ksem_sem *sem,
					     const struct ksem_holder *holder,
					     const struct ksem_which *which)
{
	return sem->unowned || which || (holder && holder->opt.share);
}

int ksem_options_release(struct ksem_sem *sem, struct ksem_holder *holder, u32 permits,
			 const struct ksem_which *which);

/* A holder */

/* Make its hold say what it really has, by recalling its cached permits. */
static inline void ksem_options_settle(struct ksem_holder *holder)
{
	ksem_cache_recall(holder);
}

/* Its hold is being revoked, so whatever shares that carries on uncounted. */
static inline void ksem_options_revoke(struct ksem_holder *holder)
{
	holder->opt.share = NULL;
}

/* Its process has exited. Sharers take over its hold. */
void ksem_options_exit(struct ksem_holder *holder);
void ksem_options_free_holder(struct ksem_holder *holder);

#endif /* _KSEM_OPTIONS_H */
