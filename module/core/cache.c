// SPDX-License-Identifier: GPL-2.0-only
/*
 * Cached permits: released, but still counted to a process, which takes and returns them with
 * a compare-and-swap on a word of its own memory. One exchange with zero ends that, and tells
 * how many were in use at that instant; the process's next step then fails, and it calls in.
 *
 * There are none while anybody waits. Whatever the word says, no more permits come out of it
 * than went in, so a process that writes to it can only take or release its own.
 */
#include <linux/highmem.h>
#include <linux/mm.h>

#include "core/cache.h"
#include "core/event.h"
#include "core/hold.h"
#include "core/sem.h"

/* Bounds the error in a hold's age, and how long a page and the module stay pinned. */
#define KSEM_CACHE_NS	(50 * NSEC_PER_MSEC)

static u64 ksem_cache_exchange(const struct ksem_cache *cache, u64 word)
{
	void *page = kmap_local_page(cache->page);

	word = atomic64_xchg(page + cache->offset, word);
	kunmap_local(page);
	return word;
}

/* May @holder cache what it is about to release, and @idle permits more? */
bool ksem_cache_allowed(const struct ksem_holder *holder, u32 idle)
{
	const struct ksem_sem *sem = holder->sem;

	return ksem_cache_possible(sem) && sem->held + idle <= sem->limit && holder->keep &&
	       !holder->share && !holder->hold.uses.nr && !holder->hold.time_limit &&
	       !ksem_events_wanted_of(sem);
}

/**
 * ksem_cache_fill() - release permits into a word
 * @holder: which has none cached, and whose semaphore has a queue
 * @permits: how many of its hold
 * @idle: how many free ones to add
 * @page: a pinned anonymous page, which passes to the cache
 * @offset: of the word in it
 *
 * Return: Whether the process made good use of its previous word.
 */
bool ksem_cache_fill(struct ksem_holder *holder, u32 permits, u32 idle, struct page *page,
		     u32 offset)
{
	struct ksem_cache *cache = &holder->cache;
	struct ksem_sem *sem = holder->sem;

	lockdep_assert_held(&sem->lock);
	holder->hold.permits -= permits;
	if (!holder->hold.permits)
		ksem_hold_forget(&holder->hold);
	sem->held += idle;
	holder->user->held += idle;

	if (hlist_empty(&sem->caches))
		sem->queue->cache_due = ktime_get() + KSEM_CACHE_NS;
	hlist_add_head(&cache->node, &sem->caches);
	cache->page = page;
	cache->offset = offset;
	cache->permits = permits + idle;
	ksem_cache_exchange(cache, (u64)cache->permits << KSEM_CACHE_IDLE_SHIFT);
	return cache->grants >= 2;
}

u32 __ksem_cache_recall(struct ksem_holder *holder)
{
	struct ksem_cache *cache = &holder->cache;
	u64 word = ksem_cache_exchange(cache, 0) & ~KSEM_CACHE_GUARD_BITS;
	u32 used = min_t(u32, word >> KSEM_CACHE_USED_SHIFT & KSEM_CACHE_PERMITS_MASK,
			 cache->permits);
	struct ksem_hold *hold = &holder->hold;
	struct ksem_sem *sem = holder->sem;
	u32 idle = cache->permits - used;

	lockdep_assert_held(&sem->lock);
	/* An anonymous page needs no lock for this, so nobody can make it slow. */
	set_page_dirty(cache->page);
	unpin_user_page(cache->page);
	hlist_del(&cache->node);
	cache->permits = 0;
	cache->grants = word >> KSEM_CACHE_GRANTS_SHIFT;

	sem->grants += cache->grants;
	sem->held -= idle;
	holder->user->held -= idle;
	if (used && !hold->permits) {
		hold->id = ksem_sem_new_id(sem);
		ksem_hold_start(hold);
	}
	hold->permits += used;
	return idle;
}

void ksem_cache_recall_all(struct ksem_sem *sem)
{
	while (!hlist_empty(&sem->caches))
		__ksem_cache_recall(hlist_entry(sem->caches.first, struct ksem_holder, cache.node));
}
