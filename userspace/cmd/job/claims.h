/* SPDX-License-Identifier: GPL-2.0-only */
/* What "run" and "acquire" ask for, and the semaphores that they open for it. */
#ifndef CMD_JOB_CLAIMS_H
#define CMD_JOB_CLAIMS_H

#include "command.h"
#include "parse/request.h"

struct wait {
	bool nonblock, quiet, timed;
	uint64_t timeout_ns;		/* 0 for no end */
	unsigned int busy_status;
	const char *note;
	int priority;
	const char *wants, *with;	/* --slot and --with, or NULL */
	bool distinct;
	pid_t pid;			/* who is to hold, if not this process */
	int pidfd;
	struct ksem_claim *claims;
	size_t count;
};

#define WAIT_INIT	{ .busy_status = EXIT_BUSY }

/* Creates temporary semaphores with @limit, unless it is NULL. */
int open_claims(struct wait *wait, const struct args *args, const struct request *request,
		const unsigned int *limit);
void close_claims(struct wait *wait);
/* False if the request would surely be granted now. */
bool may_have_to_wait(const struct wait *wait);
/* The labels granted to @claims, each once, as a list to free(); NULL for none. */
char *join_labels(const struct ksem_claim *claims, size_t count);
/* Whether the comma-joined @list, which may be NULL, has the first item of the list @item. */
bool has_item(const char *list, const char *item);
/* What follows the first item of @list. */
const char *next_item(const char *list);

#endif
