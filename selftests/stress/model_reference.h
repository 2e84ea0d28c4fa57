/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One semaphore as docs/abi.md describes it. Written from that page, not from
 * the module: where they disagree, one of the two is wrong.
 *
 * Processes are small numbers, and labels and notes single letters. The calls
 * return what the ioctl should, with errors as -errno.
 */
#ifndef STRESS_MODEL_REFERENCE_H
#define STRESS_MODEL_REFERENCE_H

#include <stdbool.h>
#include <stdint.h>

#define REF_LABELS	5	/* 'a' to 'e' */
#define REF_ENTRIES	64
#define REF_PENDING	1000	/* no result yet */

/* Permits by label, in the order that the labels joined */
struct ref_labels {
	char names[REF_LABELS + 1];
	unsigned int permits[REF_LABELS];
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
	int process;
	bool waiting, polled;
	unsigned int permits;
	char note;
	struct ref_labels labels;
};

enum ref_patience { REF_BLOCK, REF_POLL, REF_TRY, REF_EXPIRED };

struct ref {
	bool unowned, removed;
	unsigned int limit, held, per_slot, max_waiters;
	char labels[REF_LABELS + 1];
	unsigned long grants, timeouts, refusals;
	int nr_holders, nr_entries;
	struct ref_entry entries[REF_ENTRIES];	/* holders, then waiters */
};

/* @set has KSEM_CONFIG_* flags. */
struct ref_config {
	unsigned int set, limit, per_slot, max_waiters;
	char labels[REF_LABELS + 1];
};

int ref_set(struct ref *ref, const struct ref_config *config);

/* Fails at once, or returns 0 and fills in @ticket whenever the request is decided. */
int ref_request(struct ref *ref, struct ref_ticket *ticket, int process, unsigned int permits,
		enum ref_patience patience, char note);
struct ref_entry *ref_entry_of(struct ref *ref, const struct ref_ticket *ticket);
int ref_collect(struct ref *ref, struct ref_ticket *ticket);
void ref_end(struct ref *ref, struct ref_ticket *ticket, int error);

/* @permits 0 is "all", @label 0 is "any". */
int ref_release(struct ref *ref, int process, unsigned int permits, char label);
int ref_revoke(struct ref *ref, uint64_t id);
int ref_remove(struct ref *ref, bool force);
void ref_exit(struct ref *ref, int process);

#endif
