// SPDX-License-Identifier: GPL-2.0-only
/*
 * Half of the workers use libksem, as programs do. The others have a word of
 * their own and ask for it to be filled at every release, which meets more recalls.
 */
#include <ksem.h>

#include "cache_word.h"
#include "chaos_cache.h"

static struct ksem *library;
static atomic_ullong *own_word;
static __thread unsigned long ioctls;

/* The linker sends every ioctl() here, the library's too, so none can go unnoticed. */
int __real_ioctl(int fd, unsigned long call, void *argument);

int __wrap_ioctl(int fd, unsigned long call, void *argument)
{
	ioctls++;
	return __real_ioctl(fd, call, argument);
}

void cache_set_up(void)
{
	if (one_in(2))
		library = ksem_open(arena->pools[CACHED].name);
	else
		own_word = word_new();
	CHECK(library || own_word);
}

static int take(const struct job *job, bool try)
{
	if (library)
		return or_errno((try ? ksem_try_acquire : ksem_acquire)(library, job->permits));
	if (word_take(own_word, job->permits))
		return 0;
	return (try ? raw_try : raw_down)(job->fd, job->permits);
}

static int give(const struct job *job)
{
	int result;

	if (library)
		return or_errno(ksem_release(library, job->permits));
	if (word_return(own_word, job->permits))
		return 0;
	result = raw_cache(job->fd, job->permits, own_word);
	return result == 1 ? 0 : result;
}

static void take_and_give(struct job *job)
{
	unsigned long before = ioctls;
	bool try = one_in(4), taken_cached;

	if (!job_granted(job, take(job, try), try, 0))
		return;
	taken_cached = ioctls == before;
	job_enter(job);
	if (one_in(64)) {
		job_linger(job);
		if (job->first_thread && one_in(200))
			job_fork(job, give);
		job_maybe_quit(job, true);
	}
	job_leave(job);
	job_check_release(job, give(job), 0);

	if (ioctls == before) {
		arena->counts[library ? LIBRARY_PAIRS : WORD_PAIRS]++;
		return;
	}
	arena->counts[SLOW_PAIRS]++;
	arena->counts[RECALLS_IN_USE] += taken_cached;
}

void step_cached(struct job *job)
{
	unsigned long before = ioctls;

	for (int left = 1 + below(one_in(4) ? 4 : 200); left && ioctls - before < 8; left--)
		take_and_give(job);
	arena->operations += ioctls - before;
}

static uint64_t garbage(void)
{
	const uint64_t kinds[] = {
		random_bits(), random_bits() & ~KSEM_CACHE_GUARD_BITS, 0, ~0ULL,
		KSEM_CACHE_PERMITS_MASK << KSEM_CACHE_USED_SHIFT,
		(uint64_t)below(8) << KSEM_CACHE_USED_SHIFT | below(8) << KSEM_CACHE_IDLE_SHIFT,
	};

	return ANY_OF(kinds);
}

static void scribble(const struct job *job, atomic_ullong *word)
{
	int result;

	arena->counts[SCRIBBLES] += !!atomic_exchange(word, garbage());
	job_linger(job);
	job_maybe_quit(job, false);
	switch (below(4)) {
	case 0:
		SYS(madvise(word, WORD_PAGE, MADV_DONTNEED));
		break;
	case 1:
		result = OP(raw_cache(job->fd, 1, word));
		CHECK(result >= 0 || result == -EPERM);
		break;
	case 2:
		EXPECT(-EPERM, OP(raw_up(job->fd, job->permits + 1)));
	}
}

/* Whatever it writes, it can end up with no more than it had; the others check the limit. */
void step_scribble(struct job *job)
{
	atomic_ullong *word;
	int released;

	if (!job_granted(job, OP(raw_down(job->fd, job->permits)), false, 0))
		return;
	word = word_new();
	released = OP(raw_cache(job->fd, job->permits, word));
	job_check_release(job, MIN(released, 0), 0);
	for (int left = 1 + below(3); left; left--)
		scribble(job, word);
	SYS(munmap(word, WORD_PAGE));
	released = OP(raw_release(job->fd, .flags = KSEM_RELEASE_ALL));
	if (released != -EPERM && (released < 1 || released > (int)job->permits))
		fail("garbage turned %u cached permits into %d", job->permits, released);
}
