// SPDX-License-Identifier: MIT
/*
 * When a handle asks the module to cache permits, and where its word is.
 *
 * All the words are in one mapping, which fork() gives to the child as zeros, so
 * the child has none of its parent's permits. The record of which words are taken
 * is ordinary memory, so the child's handles still have theirs. Nothing here takes a
 * lock, which a fork() or a signal handler could find held.
 */
#include <stdalign.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "internal.h"
#include "word.h"

/* Further handles work without a word, until one comes free. */
#define NR_WORDS 1024

/* Releases by KSEM_IOC_UP before a process may ask, and at most between two asks. */
#define FIRST_SKIP 2
#define LONGEST_SKIP 255

/* So that threads that use different handles do not contend for a cache line. */
struct line {
	alignas(64) atomic_ullong word;
};

const struct word_steps ksem__steps = {
	.take = WORD_TAKE,
	.give = -WORD_TAKE,
	.first_take = WORD_TAKE + WORD_GRANT,
	.guard = KSEM_CACHE_GUARD_BITS,
};

static struct line *_Atomic lines;
static atomic_bool taken[NR_WORDS];

/* Stays zero. Handles that have no word point here, which saves the fast path a test. */
static atomic_ullong no_word;

static struct line *map_lines(void)
{
	const size_t size = NR_WORDS * sizeof(struct line);
	struct line *mapped = lines, *ours;

	if (mapped)
		return mapped;
	ours = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (ours == MAP_FAILED)
		return NULL;
	if (!madvise(ours, size, MADV_WIPEONFORK) &&
	    atomic_compare_exchange_strong(&lines, &mapped, ours))
		return ours;
	munmap(ours, size);
	return mapped;
}

static atomic_ullong *alloc_word(void)
{
	struct line *mapped = map_lines();

	for (size_t i = 0; mapped && i < NR_WORDS; i++) {
		if (taken[i] || atomic_exchange(&taken[i], true))
			continue;
		/* A closed handle's word has another semaphore's permits until it is recalled. */
		if (!mapped[i].word)
			return &mapped[i].word;
		taken[i] = false;
	}
	return NULL;
}

static void free_word(atomic_ullong *word)
{
	taken[(struct line *)word - lines] = false;
}

/* A handle's word never changes once it has one, because a thread may be about to use it. */
static atomic_ullong *get_word(struct cache *cache)
{
	atomic_ullong *word = cache->word, *ours;

	if (word != &no_word)
		return word;
	ours = alloc_word();
	if (!ours || atomic_compare_exchange_strong(&cache->word, &word, ours))
		return ours;
	free_word(ours);
	return word;
}

static bool has_permits(struct ksem *sem)
{
	return CAN_CACHE && atomic_load_explicit(word_of(sem), memory_order_relaxed);
}

/* Threads may lose each other's updates of these counts, which only moves the next ask. */
static unsigned int get(atomic_uint *count)
{
	return atomic_load_explicit(count, memory_order_relaxed);
}

static void set(atomic_uint *count, unsigned int value)
{
	atomic_store_explicit(count, value, memory_order_relaxed);
}

static void plan_next_ask(struct cache *cache, bool worthwhile)
{
	unsigned int backoff = get(&cache->backoff);

	if (worthwhile)
		backoff /= 2;
	else if (backoff < LONGEST_SKIP)
		backoff = 2 * backoff + 1;
	set(&cache->backoff, backoff);
	set(&cache->skip, worthwhile ? 0 : backoff);
}

/* A forked child inherits the counts, but must not get a page for its parent's releases. */
static bool restart_in_new_process(struct cache *cache)
{
	unsigned int pid = getpid();

	if (get(&cache->pid) == pid)
		return false;
	if (get(&cache->pid))
		set(&cache->callers, 1);
	set(&cache->pid, pid);
	set(&cache->backoff, 0);
	set(&cache->skip, FIRST_SKIP);
	return true;
}

static int release(struct ksem *sem, unsigned int permits)
{
	return ioctl(sem->fd, KSEM_IOC_UP, (unsigned long)permits);
}

/* Returns as KSEM_IOC_CACHE does, but preserves errno. */
static int ask(struct ksem *sem, unsigned int permits)
{
	int error = errno, ret = -1;
	struct ksem_ioc_cache args = { .permits = permits, .word = to_u64(get_word(&sem->cache)) };

	if (args.word)
		ret = ioctl(sem->fd, KSEM_IOC_CACHE, &args);
	errno = error;
	return ret;
}

static int release_and_ask(struct ksem *sem, unsigned int permits)
{
	int ret = -1;

	if (has_permits(sem)) {
		/* This only enlarges the word, which has had no time to pay. */
		ret = ask(sem, permits);
	} else if (!restart_in_new_process(&sem->cache)) {
		ret = ask(sem, permits);
		/* Another thread's call will recall the word, which says nothing of its worth. */
		plan_next_ask(&sem->cache, ret > 0 || get(&sem->cache.callers) > 1);
	}
	/* An ask that failed changed nothing, and all fail on a module built without caching. */
	return ret < 0 ? release(sem, permits) : 0;
}

static __attribute__((noinline)) int release_as_caller(struct ksem *sem, unsigned int permits)
{
	int ret;

	sem->cache.callers++;
	ret = release_and_ask(sem, permits);
	sem->cache.callers--;
	return ret;
}

/*
 * A miss on a word that has permits is no other process's doing: the word is too
 * small for nested holds, several threads or a larger weight. The ioctl recalls
 * it, so the releases that follow ask again, until it is large enough.
 */
void ksem__missed(struct ksem *sem)
{
	if (has_permits(sem))
		set(&sem->cache.skip, 0);
}

int ksem__acquire_uncached(struct ksem *sem, unsigned int permits, unsigned long call)
{
	int ret;

	ksem__missed(sem);
	sem->cache.callers++;
	ret = ioctl(sem->fd, call, (unsigned long)permits);
	sem->cache.callers--;
	return ret;
}

int ksem__release_uncached(struct ksem *sem, unsigned int permits)
{
	unsigned int skip = get(&sem->cache.skip);

	if (CAN_CACHE && (!skip || has_permits(sem)))
		return release_as_caller(sem, permits);
	set(&sem->cache.skip, skip - 1);
	return release(sem, permits);
}

void ksem__cache_init(struct cache *cache)
{
	*cache = (struct cache){ .word = &no_word };
}

void ksem__cache_destroy(struct cache *cache)
{
	if (cache->word != &no_word)
		free_word(cache->word);
}
