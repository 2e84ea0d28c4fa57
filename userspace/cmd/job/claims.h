/* SPDX-License-Identifier: GPL-2.0-only */
/* What "run", "acquire" and "reserve" ask for, and the semaphores that they open for it. */
#ifndef CMD_JOB_CLAIMS_H
#define CMD_JOB_CLAIMS_H

#include "command.h"
#include "parse/items.h"
#include "parse/request.h"

/* So many different slots, each from among the comma-joined @labels. */
struct kind {
	char *labels;
	unsigned int permits;
};

/* Which slots a claim takes, by their labels. */
struct choice {
	char *wants;			/* NULL for any; with kinds, those of them all */
	const char *with;		/* or NULL */
	bool distinct, in_service;
	uint64_t need;
	struct kind *kinds;		/* one for each term, if the request has patterns for it */
	size_t nr_kinds;
};

/* The hold that a claim has got, or runs under. */
struct grant {
	uint64_t id;			/* 0 if unknown, or an ancestor's */
	bool borrowed;			/* it is an ancestor's, or a reservation */
	bool limited;
	int reservation;		/* its keep descriptor, or -1 */
};

struct wait {
	bool nonblock, quiet, verbose, timed;
	uint64_t timeout_ns;		/* 0 for no end */
	unsigned int busy_status;
	const char *note;
	int priority;
	const char *wants, *with;	/* --slot and --with, or NULL */
	bool distinct;
	uint64_t need;			/* --need, or 0 */
	bool need_has_unit;
	pid_t pid;			/* who is to hold, if not this process */
	int pidfd;
	uint64_t max_hold_ns, grace_ns;	/* a time limit of its own, unless the first is 0 */
	struct detach *detach;		/* or NULL */
	struct ksem_claim *claims;	/* these three go together */
	struct choice *choices;
	struct grant *grants;
	size_t count;
	uint64_t waited_ns;		/* once the wait is over */
	int error;			/* likewise; 0 if it was granted */
};

#define WAIT_INIT	{ .busy_status = EXIT_BUSY, .grace_ns = KSEM_GRACE_DEFAULT_NS }

/* Creates temporary semaphores with @limit, unless it is NULL. */
int open_claims(struct wait *wait, const struct args *args, const struct request *request,
		const unsigned int *limit);
void close_claims(struct wait *wait);
/* False if the request would surely be granted now. */
bool may_have_to_wait(const struct wait *wait);
/* Reports a time limit, from the option @what, that a semaphore's own would cut short. */
int check_max_hold(const struct wait *wait, const char *what);
/* After the grant: fills in @wait->grants, and with --verbose says what they are. */
void find_grants(struct wait *wait);
/* Whether any claim has been granted, and not only borrowed. */
bool has_own_hold(const struct wait *wait);
/* By label, so that what the process held before stays as it was. */
void give_back_claim(const struct wait *wait, const struct ksem_claim *claim);
/* Prints a line with the granted labels, if there are any. Fails if that cannot be written. */
int print_labels(const struct wait *wait);

/* The holds of the caller's user, for ksem_free(); or NULL. Write permission will do. */
struct ksem_entry **own_holds(struct ksem *sem);
/* ksem_who(), or without read permission the user's own part of it. */
struct ksem_entry **visible_entries(struct ksem *sem);
/* The one of @entries, which may be NULL, that has @id; or NULL. */
struct ksem_entry *find_entry(struct ksem_entry **entries, uint64_t id);

/* The labels granted to @claims, each once, as a list to free(); NULL for none. */
char *join_labels(const struct ksem_claim *claims, size_t count);

#endif
