// SPDX-License-Identifier: GPL-2.0-only
/*
 * Cached permits: released, but still counted to a process, which takes and returns them with
 * a compare-and-swap on a word of its own memory. One exchange with zero ends that, and tells
 * how many were in use at that instant; the process's next step then fails, and it calls in.
 *
 * While anybody waits there are none, but for those of a turn (turn.c). Whatever the word says,
 * no more permits come out of it than went in, so a process that writes to it can only take or
 * release its own.
 */
#include <linux/highmem.h>
#include <linux/mm.h>

#include "core/core.h"
#include "options/turn.h"

/* Bounds the error in a hold's age, and how long a page and the module stay pinned. */
#define KSEM_CACHE_NS	(50 * NSEC_PER_MSEC)

u64 ksem_cache_exchange(const struct ksem_cache *cache, u64 word)
{
	void *page = kmap_local_page(cache->page);

	word = atomic64_xchg(page + cache->offset, word);
	kunmap_local(page);
	return word;
}

static bool ksem_cache_possible(const struct ksem_sem *sem)
{
	return sem->plain && !sem->nr_gates && (!sem->nr_waiters || sem->turns);
}

/* May @holder cache what it is about to release, and @idle permits more? */
static bool ksem_cache_allowed(const struct ksem_holder *holder, u32 idle)
{
	const struct ksem_sem *sem = holder->sem;

	return ksem_cache_possible(sem) && sem->held + idle <= sem->limit && holder->retained &&
	       !holder->opt.share && !holder->hold.opt.uses.nr && !holder->hold.opt.time_limit &&
	       !ksem_events_wanted_of(sem) && (!sem->nr_waiters || ksem_turn_allowed(holder));
}

/**
 * ksem_cache_fill() - release permits into a word
 * @holder: which has none cached, and whose semaphore has options
 * @permits: how many of its hold
 * @idle: how many free ones to add
 * @page: a pinned anonymous page, which passes to the cache
 * @offset: of the word in it
 */
static void ksem_cache_fill(struct ksem_holder *holder, u32 permits, u32 idle, struct page *page,
			    u32 offset)
{
	struct ksem_cache *cache = &holder->opt.cache;
	struct ksem_sem *sem = holder->sem;

	lockdep_assert_held(&sem->lock);
	holder->hold.permits -= permits;
	if (!holder->hold.permits)
		ksem_hold_forget(&holder->hold);
	sem->held += idle;
	holder->user->held += idle;

	if (hlist_empty(&sem->options->caches))
		sem->options->cache_due = ktime_get() + KSEM_CACHE_NS;
	hlist_add_head(&cache->node, &sem->options->caches);
	cache->page = page;
	cache->offset = offset;
	cache->permits = permits + idle;
	ksem_cache_exchange(cache, (u64)cache->permits << KSEM_CACHE_IDLE_SHIFT);
	if (sem->nr_waiters)
		ksem_turn_run(cache->turn);
}

/* Returns the idle permits, which are free again. */
static u32 ksem_cache_empty(struct ksem_holder *holder)
{
	struct ksem_cache *cache = &holder->opt.cache;
	struct ksem_hold *hold = &holder->hold;
	struct ksem_sem *sem = holder->sem;
	u32 used, idle;
	u64 word;

	lockdep_assert_held(&sem->lock);
	if (ksem_turn_running(cache->turn))
		word = ksem_turn_stop(cache->turn);
	else
		word = ksem_cache_exchange(cache, 0);
	used = ksem_cache_used(cache, word);
	idle = cache->permits - used;
	/* An anonymous page needs no lock for this, so nobody can make it slow. */
	set_page_dirty(cache->page);
	unpin_user_page(cache->page);
	hlist_del(&cache->node);
	cache->permits = 0;
	cache->grants = ksem_cache_grants(word);

	sem->stats.grants += cache->grants;
	sem->held -= idle;
	holder->user->held -= idle;
	if (used && !hold->permits) {
		hold->id = ksem_sem_new_id(sem);
		ksem_hold_start(hold);
	}
	hold->permits += used;
	return idle;
}

void __ksem_cache_recall(struct ksem_holder *holder)
{
	/* At once, or the caller would find requests waiting beside free permits. */
	if (ksem_cache_empty(holder))
		ksem_queue_advance(holder->sem);
}

/* Make all of @sem's counts and holds true. */
void ksem_cache_recall_all(struct ksem_sem *sem)
{
	while (sem->options && !hlist_empty(&sem->options->caches))
		__ksem_cache_recall(hlist_entry(sem->options->caches.first, struct ksem_holder,
						opt.cache.node));
}

/* Recall what the request @ask of @holder needs. */
void ksem_cache_recall_for(struct ksem_holder *holder, const struct ksem_ask *ask)
{
	struct ksem_sem *sem = holder->sem;

	ksem_cache_recall(holder);
	/* If others wait already, whatever is cached is in a turn, which only the urgent cut short. */
	if (sem->nr_waiters ? ask->opt.priority > 0 || ksem_own_rt_priority() :
			      ask->permits > ksem_sem_free(sem))
		ksem_cache_recall_all(sem);
}

/* A timer may have rung. */
void ksem_cache_recall_due(struct ksem_sem *sem)
{
	const ktime_t now = ktime_get(), due = ksem_cache_due(sem->options);
	struct ksem_holder *holder;
	struct hlist_node *next;

	hlist_for_each_entry_safe(holder, next, &sem->options->caches, opt.cache.node) {
		const struct ksem_turn *turn = holder->opt.cache.turn;

		if (now >= due || (ksem_turn_running(turn) && now >= turn->ends))
			__ksem_cache_recall(holder);
	}
}

/* Recall from each semaphore that the caller may read, or from all. None is locked. */
void ksem_cache_recall_everywhere(bool unreadable_too)
{
	unsigned long index = 0;
	struct ksem_sem *sem;

	while ((sem = ksem_names_next(&index))) {
		/* A change of the mode recalls them too. */
		if (unreadable_too || data_race(ksem_access_rights(sem)) & KSEM_OPEN_LOOK) {
			ksem_lock(sem);
			ksem_cache_recall_all(sem);
			ksem_unlock(sem);
		}
		ksem_sem_put(sem);
		cond_resched();
	}
}

/* A file's page would have to be locked to be written to, which its users could make slow. */
static struct page *ksem_pin_anonymous(unsigned long address)
{
	struct page *page;

	if (pin_user_pages_fast(address, 1, FOLL_WRITE, &page) != 1)
		return NULL;
	if (PageAnon(page))
		return page;
	unpin_user_page(page);
	return NULL;
}

/**
 * ksem_cache_release() - release the current process's permits, into a word if possible
 * @sem: the semaphore, not locked
 * @permits: how many; not 0
 * @word: the word's address
 *
 * Return: As for KSEM_IOC_CACHE; or KSEM_AGAIN if the caller is to release them as usual.
 */
int ksem_cache_release(struct ksem_sem *sem, u32 permits, unsigned long word)
{
	struct ksem_holder *holder;
	struct page *page;
	bool contended;
	u32 idle;
	int ret;

	/* Only to save pinning a page in vain; it is asked again under the lock. */
	page = data_race(ksem_cache_possible(sem)) ? ksem_pin_anonymous(word) : NULL;
	if (!page)
		return KSEM_AGAIN;
	ksem_lock(sem);
	/* A release must not fail for want of memory, so it may go on without. */
	ksem_options_need(sem);
	contended = sem->nr_waiters && sem->turns;
	if (contended)
		ksem_turn_need(sem);
	holder = ksem_holder_find(sem, task_tgid(current));
	idle = holder && holder->opt.cache.permits ? ksem_cache_empty(holder) : 0;
	if (holder && permits <= holder->hold.permits && sem->options &&
	    ksem_cache_allowed(holder, idle)) {
		ksem_cache_fill(holder, permits, idle, page, offset_in_page(word));
		ret = sem->nr_waiters ? holder->opt.cache.turn->paid : holder->opt.cache.grants >= 2;
		page = NULL;
	} else {
		/* The release that ends a turn says nothing against the next. */
		ret = min(ksem_release(sem, task_tgid(current), permits, NULL), 0) ?: contended;
	}
	ksem_unlock(sem);
	if (page)
		unpin_user_page(page);
	return ret;
}
