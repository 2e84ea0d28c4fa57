// SPDX-License-Identifier: GPL-2.0-only
/*
 * Turns. Under the order "any", a process that has slept for its permits may cache them once,
 * briefly, although others wait. To everyone else that is a hold which ends a little later.
 *
 * A timer stops the turn by emptying the word. The process's next step then enters the module
 * and makes the hand-off. If idle permits were in the word and that step does not come, the timer
 * rings again and has a waiter recall them.
 *
 * A turn leaves permits idle between two holds, and a hand-off leaves them idle until the waiter
 * runs. A process for which the first takes longer gets turns ever more rarely.
 */
#include <linux/random.h>
#include <linux/slab.h>

#include "core/core.h"
#include "options/turn.h"

/* Together they leave 100 us of a millisecond in which to wake the waiter. */
#define KSEM_TURN_NS		(780 * NSEC_PER_USEC)
#define KSEM_TURN_GRACE_NS	(120 * NSEC_PER_USEC)
/* Up to this much shorter, so that a regular loop is not always stopped at the same point. */
#define KSEM_TURN_SPREAD_NS	(1U << 17)

static enum hrtimer_restart ksem_turn_ring(struct hrtimer *timer)
{
	struct ksem_turn *turn = container_of(timer, struct ksem_turn, timer);
	const struct ksem_cache *cache = &turn->holder->opt.cache;

	if (turn->stopped) {
		ksem_options_alert(turn->holder->sem);
		return HRTIMER_NORESTART;
	}
	turn->word = ksem_cache_exchange(cache, 0);
	turn->ends = ktime_get();
	WRITE_ONCE(turn->stopped, true);
	if (ksem_cache_used(cache, turn->word) == cache->permits)
		return HRTIMER_NORESTART;
	hrtimer_set_expires(timer, turn->ends + KSEM_TURN_GRACE_NS);
	return HRTIMER_RESTART;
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
	holder->opt.cache.turn = turn;
}

/* The task of @request has woken with its grant. */
void __ksem_turn_earn(struct ksem_turn *turn, const struct ksem_request *request)
{
	turn->wake_ns = ktime_get_ns() - request->opt.granted_ns;
	turn->earned = !turn->skip;
	if (turn->skip)
		turn->skip--;
}

/* Requests wait under the order "any". May @holder, which has nothing cached, cache? */
bool ksem_turn_allowed(const struct ksem_holder *holder)
{
	const struct ksem_waiter *first = holder->sem->options->policy.any_slot.first;
	const struct ksem_turn *turn = holder->opt.cache.turn;

	/* Taking a cached permit is a request of priority 0. */
	return turn && (!first || first->priority <= 0) && (turn->earned || ktime_get() < turn->ends);
}

/* The word has been filled. Start a turn, or go on with one that a recall has interrupted. */
void ksem_turn_run(struct ksem_turn *turn)
{
	ktime_t now = ktime_get();

	if (turn->earned && now >= turn->ends)
		turn->ends = now + KSEM_TURN_NS - get_random_u32() % KSEM_TURN_SPREAD_NS;
	turn->earned = false;
	hrtimer_start(&turn->timer, turn->ends, KSEM_TIMER_MODE);
}

/* The first turn that does not pay is forgiven, since its process may have been preempted. */
static void ksem_turn_judge(struct ksem_turn *turn, const struct ksem_cache *cache)
{
	bool idle = ksem_cache_used(cache, turn->word) < cache->permits;
	u64 away_ns = ktime_get() - turn->ends;

	if (turn->word >> KSEM_CACHE_GRANTS_SHIFT < 2 ||
	    (idle && away_ns >= min_t(u64, turn->wake_ns, KSEM_TURN_GRACE_NS))) {
		turn->skip = turn->backoff;
		turn->backoff = turn->backoff << 1 | 1;
	} else if (idle) {
		turn->backoff /= 2;
	}
}

/* The cached permits are being recalled. True if the word is empty already, having had *@word. */
bool ksem_turn_interrupt(struct ksem_turn *turn, u64 *word)
{
	hrtimer_cancel(&turn->timer);
	if (!turn->stopped)
		return false;
	turn->stopped = false;
	*word = turn->word;
	ksem_turn_judge(turn, &turn->holder->opt.cache);
	return true;
}
