/* SPDX-License-Identifier: MIT */
/*
 * libksem: named semaphores whose permits return when their holder dies.
 *
 * A call that fails returns -1 or NULL and sets errno. All calls are safe from
 * several threads on one handle, and a handle works across fork().
 *
 * Structures that the library returns may grow at the end. Those that it reads
 * may too: a new field is read only when a new flag asks for it.
 */
#ifndef KSEM_H
#define KSEM_H

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>
#include <time.h>

/* KSEM_OPEN_*, KSEM_CONFIG_*, KSEM_KIND_*, KSEM_WHO_*, KSEM_GATE_* and the limits */
#include <linux/ksem.h>

#ifdef __cplusplus
extern "C" {
#endif

struct ksem;
struct timespec;

/* Handles */

struct ksem_config {
	unsigned int set;		/* KSEM_CONFIG_*: the fields that count */
	unsigned int limit;
	const char *slots;		/* comma-joined labels; "" for none */
	unsigned int per_slot;
	unsigned int max_waiters;	/* or KSEM_UNLIMITED */
	unsigned int initial;
	mode_t mode;
	uid_t owner;
	gid_t group;
};

/* Open for acquiring. ENOENT: no such name. ENODEV: the module is not loaded. */
struct ksem *ksem_open(const char *name);
/* @flags: KSEM_OPEN_*. @config is for KSEM_OPEN_CREATE, else NULL. */
struct ksem *ksem_open_with(const char *name, unsigned int flags, const struct ksem_config *config);
/* 1 if opening this handle created the semaphore, else 0. */
int ksem_created(const struct ksem *sem);
const char *ksem_name(const struct ksem *sem);
/* Releases nothing. Keeps errno. NULL is allowed. */
void ksem_close(struct ksem *sem);

/* Acquiring and releasing */

int ksem_acquire(struct ksem *sem, unsigned int permits);
int ksem_try_acquire(struct ksem *sem, unsigned int permits);
int ksem_acquire_until(struct ksem *sem, unsigned int permits, const struct timespec *deadline);
int ksem_release(struct ksem *sem, unsigned int permits);

#define KSEM_TRY	(1U << 0)	/* acquiring: EAGAIN instead of waiting */
#define KSEM_PIDFD	(1U << 1)	/* act for the process in pidfd */
#define KSEM_ALL	(1U << 2)	/* releasing: all that is held; permits is 0 */

struct ksem_options {
	unsigned int flags;
	int pidfd;
	const struct timespec *deadline;	/* CLOCK_MONOTONIC, or NULL */
	const char *note;			/* or NULL */
};

struct ksem_slot {
	unsigned int permits;
	char label[KSEM_LABEL_SIZE];
};

/*
 * Returns the number of labels stored in @slots, which is NULL or has @room
 * for the lesser of @permits and KSEM_SLOTS_MAX. @options may be NULL.
 */
int ksem_acquire_with(struct ksem *sem, unsigned int permits, const struct ksem_options *options,
		      struct ksem_slot *slots, size_t room);
/* Returns the number of permits released. @label and @options may be NULL. */
int ksem_release_with(struct ksem *sem, unsigned int permits, const char *label,
		      const struct ksem_options *options);

struct ksem_claim {
	struct ksem *sem;
	unsigned int permits;
	unsigned int nr_slots;		/* out: labels stored in slots */
	struct ksem_slot *slots;	/* as for ksem_acquire_with() */
	size_t room;
};

/*
 * Acquire every claim, in name order, or none. On failure *@failed, unless
 * NULL, is the index of the claim at fault. A name given twice is EINVAL.
 */
int ksem_acquire_many(struct ksem_claim *claims, size_t count, const struct ksem_options *options,
		      size_t *failed);

/* Polled requests */

/* Join the queue. Returns a descriptor that becomes readable once decided. */
int ksem_request(struct ksem *sem, unsigned int permits, const struct ksem_options *options);
/* The result, as from ksem_acquire_with(); EAGAIN while undecided. Does not close. */
int ksem_collect(int request, struct ksem_slot *slots, size_t room);
/* Cancel the request unless it is collected, and close it. Keeps errno. */
void ksem_request_close(int request);

/* Scope guard */

struct ksem_guard {
	struct ksem *sem;	/* NULL, with errno set, if the acquire failed */
	unsigned int permits;
};

struct ksem_guard ksem_guard_acquire(struct ksem *sem, unsigned int permits);
/* Keeps errno. A second call does nothing. */
void ksem_guard_release(struct ksem_guard *guard);

/* Declare @name, which holds @permits of @sem until it goes out of scope. */
#define KSEM_GUARD(name, sem, permits)						\
	struct ksem_guard name __attribute__((cleanup(ksem_guard_release))) =	\
		ksem_guard_acquire(sem, permits)

/* Managing */

int ksem_set(struct ksem *sem, const struct ksem_config *config);
/* @flags: 0 or KSEM_REMOVE_FORCE */
int ksem_remove(struct ksem *sem, unsigned int flags);
int ksem_revoke(struct ksem *sem, uint64_t id);
/* @block: KSEM_GATE_BLOCK_* */
int ksem_gate_add(struct ksem *sem, const char *gate, const char *device, unsigned int block);
int ksem_gate_remove(const char *gate);

/* Looking. Each result is one block, for ksem_free(); an array ends in NULL. */

struct ksem_stat {
	uint64_t id;
	unsigned int kind;	/* KSEM_KIND_* */
	mode_t mode;
	uid_t owner;
	gid_t group;
};

struct ksem_info {
	const char *name;
	const char *slots;	/* comma-joined; "" for none */
	const struct ksem_stat *stat;
	unsigned int nr_slots, per_slot;
	unsigned int limit, held, free;
	unsigned int holders, waiters, max_waiters;
	uint64_t grants, timeouts, refusals;
	uint64_t wait_total_ns, wait_max_ns;
};

struct ksem_entry {
	uint64_t id;
	uint64_t age_ns;
	unsigned int flags;	/* KSEM_WHO_* */
	unsigned int permits;
	pid_t pid;		/* 0 if out of sight, gone or a driver */
	uid_t uid;
	const char *command, *note, *slots;	/* any bytes; "" for none */
};

struct ksem_gate {
	const char *name, *semaphore, *device;
	unsigned int flags;	/* KSEM_GATE_UNPLUGGED */
	unsigned int block;
	unsigned int major, minor;
	unsigned int opens;
};

struct ksem_features {
	uint64_t features;	/* KSEM_FEATURE_* */
	unsigned int limit_max, slots_max;
	unsigned int user_semaphores, user_label_bytes;
};

/* Needs no permission. */
struct ksem_stat *ksem_get_stat(struct ksem *sem);
struct ksem_info *ksem_get_info(struct ksem *sem);
struct ksem_features *ksem_get_features(void);
/* Every semaphore that the caller may look at, in no particular order. */
struct ksem_info **ksem_list(void);
/* Holders, then waiters in order. */
struct ksem_entry **ksem_who(struct ksem *sem);
struct ksem_gate **ksem_gate_list(void);
/* Keeps errno. NULL is allowed. */
void ksem_free(void *result);

const char *ksem_version(void);

#ifdef __cplusplus
}
#endif

#endif /* KSEM_H */
