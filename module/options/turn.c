// SPDX-License-Identifier: GPL-2.0-only
/*
 * Turns. Under the order "any", each grant lets a process cache permits once, briefly, although
 * others wait. To them that is a hold which ends a little later.
 *
 * A timer ends the turn by emptying the word, so the process's next call must enter the module, and
 * hands the permits on. If some were idle and that call does not come, the timer wakes a waiter.
 */
#include <linux/slab.h>

#include "core/core.h"
#include "options/turn.h"

/* These leave the rest of a millisecond in which to wake the waiter. */
#define KSEM_TURN_NS		(900 * NSEC_PER_USEC)
#define KSEM_TURN_CALL_NS	(50 * NSEC_PER_USEC)

static enum hrtimer_restart ksem_turn_ring(struct hrtimer *timer)
{
	struct ksem_turn *turn = container_of(timer, struct ksem_turn, timer);
	const struct ksem_cache *cache = &turn->holder->opt.cache;
	struct ksem_sem *sem = turn->holder->sem;

	if (!turn->over) {
		turn->over = true;
		turn->word = ksem_cache_exchange(cache, 0);
		if (ksem_cache_used(cache, turn->word) == cache->permits)
			return HRTIMER_NORESTART;
		/* A waiter that woke now could preempt the process, and so keep it out of the queue. */
		hrtimer_add_expires_ns(timer, KSEM_TURN_CALL_NS);
		return HRTIMER_RESTART;
	}
	/* A sleeper is sure to take the lock, and a worker would only compete with it for a CPU. */
	if (!IS_ENABLED(CONFIG_PREEMPT_RT) && ksem_pending_wake_sleeper(sem, NULL))
		ksem_pending_wake_poller(sem);
	else
		ksem_options_alert(sem);
	return HRTIMER_NORESTART;
}

/* Let the current process have turns from now on, if there is memory. May drop the lock. */
void ksem_turn_need(struct ksem_sem *sem)
{
	struct ksem_holder *holder = ksem_holder_find(sem, task_tgid(current));
	struct ksem_turn *turn;

	if (!holder || holder->opt.cache.turn)
		return;
	ksem_unlock(sem);
	turn = kzalloc(sizeof(*turn), GFP_KERNEL_ACCOUNT);
	ksem_lock(sem);
	holder = ksem_holder_find(sem, task_tgid(current));
	if (!turn || !holder || holder->opt.cache.turn) {
		kfree(turn);
		return;
	}
	hrtimer_setup(&turn->timer, ksem_turn_ring, CLOCK_MONOTONIC, KSEM_TIMER_MODE);
	turn->holder = holder;
	turn->paid = true;
	turn->wake_ns = KSEM_TURN_NS / 4;
	holder->opt.cache.turn = turn;
}

/* The process has collected @request, and has nothing cached. */
void __ksem_turn_earn(struct ksem_turn *turn, const struct ksem_request *request)
{
	turn->ends = 0;
	if (request->opt.woken_ns)
		turn->wake_ns = min_t(u64, ktime_get_ns() - request->opt.woken_ns, KSEM_TURN_NS);
}

/* Requests wait under the order "any". May @holder, which has nothing cached, cache? */
bool ksem_turn_allowed(const struct ksem_holder *holder)
{
	const struct ksem_waiter *first = holder->sem->options->policy.any_slot.first;
	const struct ksem_turn *turn = holder->opt.cache.turn;

	/* Taking a cached permit is a request of priority 0, and passes no real-time waiter. */
	return turn && (!first || first->priority <= 0) && !ksem_urgency_highest(holder->sem) &&
	       (!turn->ends || ktime_get() < turn->ends);
}

/* The word has been filled. Start a turn, or go on with one that a recall has interrupted. */
void ksem_turn_run(struct ksem_turn *turn)
{
	turn->ends = turn->ends ?: ktime_get() + KSEM_TURN_NS;
	turn->running = true;
	turn->over = false;
	hrtimer_start(&turn->timer, turn->ends, KSEM_TIMER_MODE);
}

/*
 * Stop a running turn, and return what its word had.
 *
 * A turn leaves permits idle between two holds, and a hand-off does so for about twice the time
 * that a waiter takes to wake. So a whole turn has paid if it had a hold for every four such times.
 */
u64 ksem_turn_stop(struct ksem_turn *turn)
{
	turn->running = false;
	hrtimer_cancel(&turn->timer);
	if (!turn->over)
		return ksem_cache_exchange(&turn->holder->opt.cache, 0);
	turn->paid = 4ULL * ksem_cache_grants(turn->word) * turn->wake_ns >= KSEM_TURN_NS;
	return turn->word;
}
