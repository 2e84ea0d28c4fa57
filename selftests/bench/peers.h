/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BENCH_PEERS_H
#define BENCH_PEERS_H

#include <pthread.h>
#include <semaphore.h>

#include <ksem.h>

#include "measure.h"

union handle {
	struct ksem *ksem;
	sem_t *posix;
	pthread_mutex_t *mutex;
	long fd;
};

/* One way to admit a limited number of processes. */
struct peer {
	const char *name;
	bool excludes;		/* false for the floor, which only makes the calls */
	bool in_user_space;	/* so cheap that a sample needs many more pairs */
	/* False if this kernel lacks it. A process can have only one System V or flock lock. */
	bool (*create)(union handle *handle, unsigned int limit);
	/* What a forked child or a thread must do before it takes part; may be NULL. */
	void (*join)(void);
	/* What must be done before each batch of pairs; may be NULL. */
	void (*prime)(union handle handle);
	int (*acquire)(union handle handle, unsigned int permits);
	int (*release)(union handle handle, unsigned int permits);
};

/* An instance of a peer, which forked children share. */
struct lock {
	const struct peer *peer;
	union handle handle;
};

#define MAX_PEERS 9

extern const struct peer ksem_peer, ioctl_peer, fair_peer, sysv_peer, flock_peer, posix_peer;
extern const struct peer mutex_peer, robust_peer;
/* If not NULL, the name of the one peer that every_lock() is to give. */
extern const char *only_peer;

struct lock new_lock(const struct peer *peer, unsigned int limit);
struct lock ksem_lock(const struct ksem_config *config);
struct lock ordered_lock(unsigned int order, unsigned int limit);
struct lock by_ioctls(struct ksem *sem);
/* A lock of limit 1 for each peer that this kernel has. Returns how many. */
size_t every_lock(struct lock locks[MAX_PEERS]);
void join(const struct lock *lock);

static inline void acquire(const struct lock *lock, unsigned int permits)
{
	MUST(lock->peer->acquire(lock->handle, permits));
}

static inline void release(const struct lock *lock, unsigned int permits)
{
	MUST(lock->peer->release(lock->handle, permits));
}

#endif
