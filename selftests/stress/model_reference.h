/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One semaphore as docs/abi.md describes it. Written from that page, not from
 * the module: where they disagree, one of the two is wrong.
 *
 * Processes and users are small numbers, and labels and notes single letters.
 * No time passes: time limits and the periods of rates are days long. The calls
 * return what the ioctl should, with errors as -errno.
 */
#ifndef STRESS_MODEL_REFERENCE_H
#define STRESS_MODEL_REFERENCE_H

#include <stdbool.h>
#include <stdint.h>

#include <linux/ksem.h>

#define REF_SLOTS	5	/* 'a' to 'e' */
#define REF_USES	64	/* of one hold, which may have unequal parts of a slot */
#define REF_WHOLE	65536	/* what a permit weighs, unless it is for a part */
#define REF_ENTRIES	64
#define REF_USERS	3
#define REF_SHARERS	3
#define REF_PENDING	1000	/* no result yet */
#define REF_GONE	(-1)	/* a process that has exited */
#define REF_ADMIN	(-2)	/* the process that changes and removes */

/* Permits by label, in the order that the labels joined */
struct ref_labels {
	char names[REF_USES + 1];
	unsigned int permits[REF_USES];
	uint8_t needs[REF_USES];	/* the part that each of them is for, or 0 */
	uint16_t discounts[REF_USES];	/* how much less than REF_WHOLE each weighs */
};

/* What a request asks for, and for whom */
struct ref_wish {
	int process, user;
	int thread;			/* of @process; 0 is its main thread, and -1 another process */
	int realtime;			/* the caller's scheduling priority */
	bool privileged;		/* the caller is the owner or has CAP_SYS_NICE */
	bool owner;			/* the caller is */
	bool repair;			/* and asked for one slot while that was drained */
	unsigned int permits, need;
	int priority;
	bool distinct;
	char wants[REF_SLOTS + 1];	/* in byte order */
	char with, note;
};

/* The caller's side of a request. @result is the number of labels, or an error. */
struct ref_ticket {
	int result;
	struct ref_labels labels;
};

/* A hold, or a request that waits or has not been collected: one line of WHO */
struct ref_entry {
	uint64_t id;			/* 0 until the module has shown one */
	struct ref_ticket *ticket;	/* NULL for a hold */
	struct ref_wish wish;		/* a hold's permits and note are in here too */
	unsigned long arrival;
	bool waiting, polled, passed, released;
	unsigned int share;		/* what its sharers know it by, or 0 */
	unsigned int max_hold_days;
	int thread;			/* the one to boost, or -1 if that is unknown */
	unsigned int tokens;		/* that the grant took */
	unsigned int in_period;		/* its part of the semaphore's */
	struct ref_labels leaving;	/* released, but counted until their device is closed */
	struct ref_labels labels;
};

/* A keep descriptor, or an open of the device of the slot with @label */
struct ref_sharer {
	unsigned int share;		/* 0 if it is closed */
	char label;
};

struct ref_event {
	unsigned int event;
	struct ref_entry entry;		/* with the permits and labels concerned */
};

/* @set has KSEM_CONFIG_* flags. */
struct ref_config {
	unsigned int set, limit, per_slot, max_waiters;
	char labels[REF_SLOTS + 1];
	unsigned int order, per_user, max_hold_days, grace_days, rate, burst, inherit;
	unsigned int rotate, nr_sizes;
	uint64_t sizes[REF_SLOTS];	/* in a change as they are given; else by label, 0 for none */
};

enum ref_patience { REF_BLOCK, REF_POLL, REF_TRY, REF_EXPIRED };

struct ref {
	struct ref_config config;
	bool unowned, removed;
	bool pass_once;			/* pass_ms is 0; otherwise it never runs out */
	bool all_drained, drained[REF_SLOTS];
	unsigned long last_release[REF_SLOTS];	/* under rotation, since the slot was listed */
	unsigned int held;
	unsigned int tokens_lacking;
	unsigned int in_period;		/* permits granted since it has had a rate */
	unsigned long grants, timeouts, refusals;
	unsigned long clock;		/* orders arrivals and grants */
	unsigned long last_grant[REF_USERS];
	struct ref_sharer sharers[REF_SHARERS];
	int nr_holders, nr_entries;
	struct ref_entry entries[REF_ENTRIES];	/* holders, oldest first, then waiters */
	int nr_events;
	struct ref_event events[2 * REF_ENTRIES];
};

#define for_each_entry(entry, ref) \
	for (struct ref_entry *entry = (ref)->entries; \
	     entry < (ref)->entries + (ref)->nr_entries; entry++)

static inline int ref_waiters(const struct ref *ref)
{
	return ref->nr_entries - ref->nr_holders;
}

static inline bool ref_has_sizes(const struct ref_config *config)
{
	return *config->labels && config->sizes[*config->labels - 'a'];
}

struct ref ref_new(bool unowned, bool pass_once);
int ref_set(struct ref *ref, const struct ref_config *change);
/* @label 0 is the whole semaphore. */
int ref_drain(struct ref *ref, char label, bool drained);

/* Fails at once, or returns 0 and fills in @ticket whenever the request is decided. */
int ref_request(struct ref *ref, struct ref_ticket *ticket, const struct ref_wish *wish,
		enum ref_patience patience);
struct ref_entry *ref_entry_of(struct ref *ref, const struct ref_ticket *ticket);
int ref_collect(struct ref *ref, struct ref_ticket *ticket);
void ref_end(struct ref *ref, struct ref_ticket *ticket, int error);
/* The wait leaves the queue, and then returns to its place. */
void ref_restart(struct ref *ref, struct ref_ticket *ticket);
int ref_prioritize(struct ref *ref, uint64_t id, int priority, int user, bool privileged);

struct ref_entry *ref_hold_of(struct ref *ref, int process);
/* @permits 0 is "all", and a @label or @need of 0 is "any". */
int ref_release(struct ref *ref, int process, int user, unsigned int permits, char label,
		unsigned int need);
/* @id 0 is @process's own hold. */
int ref_keep(struct ref *ref, int sharer, uint64_t id, int process);
/* @process has that slot. */
void ref_open(struct ref *ref, int sharer, int process, char label);
int ref_adopt(struct ref *ref, int sharer, int process, int user);
void ref_close_sharer(struct ref *ref, int sharer);
int ref_revoke(struct ref *ref, uint64_t id);
int ref_remove(struct ref *ref, bool force);
void ref_exit(struct ref *ref, int process);

/* Whether the rules let permits be cached that @process has just released */
bool ref_may_cache(struct ref *ref, int process);
/* The priority that holders inherit, or 0 */
int ref_inherited(struct ref *ref);

#endif
