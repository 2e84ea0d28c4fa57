/* SPDX-License-Identifier: MIT */
#ifndef KSEM_INTERNAL_H
#define KSEM_INTERNAL_H

#include <errno.h>
#include <ksem.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/ioctl.h>

/* One byte more than the longest valid list, so that the module still refuses a longer one. */
#define LABELS_TOO_LONG (KSEM_SLOTS_MAX * KSEM_LABEL_SIZE + 1)

struct cache {
	_Atomic(atomic_ullong *) word;
	atomic_uint skip;	/* releases to make before the next KSEM_IOC_CACHE */
	atomic_uint backoff;	/* grows with each one that was not worthwhile */
	atomic_uint pid;	/* the process whose releases these count, or 0 */
	atomic_uint callers;	/* threads in an ioctl that acquires, or that asks to cache */
};

/* Only @cache changes after ksem_open_with(), so threads and forked children need no lock. */
struct ksem {
	struct cache cache;
	int fd;
	int created;
	unsigned int flags;	/* KSEM_OPEN_* */
	char name[KSEM_NAME_SIZE];
};

static inline atomic_ullong *word_of(struct ksem *sem)
{
	return atomic_load_explicit(&sem->cache.word, memory_order_relaxed);
}

static inline int fail(int error)
{
	errno = error;
	return -1;
}

static inline uint64_t to_u64(const void *pointer)
{
	return (uintptr_t)pointer;
}

static inline void *from_u64(uint64_t pointer)
{
	return (void *)(uintptr_t)pointer;
}

/* The most slots that a grant of @permits can have. */
static inline size_t room_for(size_t permits)
{
	return permits < KSEM_SLOTS_MAX ? permits : KSEM_SLOTS_MAX;
}

static inline bool chooses_slots(const struct ksem_ioc_acquire_v3 *how)
{
	return how->base.wants_len || how->base.with_len ||
	       (how->base.want_flags & KSEM_WANT_DISTINCT) || how->need;
}

#pragma GCC visibility push(hidden)

int ksem__above_stdio(int fd);
int ksem__open_device(void);
void ksem__close(int fd);
int ksem__call_unbound(unsigned long call, void *arg);
int ksem__pack_name(char packed[KSEM_NAME_SIZE], const char *name);
/* After a success, call ksem__free_config(). */
int ksem__pack_config(struct ksem_ioc_config_v3 *packed, const struct ksem_config *config);
void ksem__free_config(struct ksem_ioc_config_v3 *packed);
/* Returns the length of the comma-joined list @text, and in *@sizes an array to free(); or -1. */
int ksem__parse_sizes(const char *text, uint64_t **sizes);
int ksem__stat(struct ksem *sem, struct ksem_stat *stat);

void ksem__cache_init(struct cache *cache);
void ksem__cache_destroy(struct cache *cache);
void ksem__missed(struct ksem *sem);
int ksem__acquire_uncached(struct ksem *sem, unsigned int permits, unsigned long call);
int ksem__release_uncached(struct ksem *sem, unsigned int permits);

/* Leaves out the deadline, whose layout only deadline.c knows. */
int ksem__pack_acquire(struct ksem_ioc_acquire_v3 *packed, const struct ksem_options *options);
int ksem__pack_choice(struct ksem_ioc_acquire_v3 *packed, const struct ksem_options *options);
int ksem__acquire(struct ksem *sem, unsigned int permits, struct ksem_ioc_acquire_v3 *how,
		  struct ksem_slot *slots, size_t room);
int ksem__request(struct ksem *sem, unsigned int permits, struct ksem_ioc_acquire_v3 *how);
int ksem__acquire_many(struct ksem_claim *claims, size_t count, const struct ksem_ioc_acquire_v3 *how,
		       const struct ksem_options *options, size_t *failed);
int ksem__check_possible(struct ksem *sem, unsigned int permits,
			 const struct ksem_ioc_acquire_v3 *how);

#pragma GCC visibility pop

#endif /* KSEM_INTERNAL_H */
