/* SPDX-License-Identifier: GPL-2.0-only */
/* A run inside a job that holds the same semaphore. */
#ifndef CMD_JOB_NESTED_H
#define CMD_JOB_NESTED_H

#include "job/claims.h"

struct nesting {
	const struct wait *wait;
	bool waiting;			/* the request has been made */
	bool warned;
	unsigned int own[REQUEST_MAX];	/* what this process held of each claim before that */
};

/* Whether an enclosing run names one of the claims in KSEM_HELD. */
bool is_nested(const struct wait *wait);
/*
 * Says once which ancestor the request waits for, and fails if that is certainly a deadlock.
 * Call it first just before the request, and then as often as is useful during the wait.
 */
int check_nesting(struct nesting *nesting);
/* 1 if @claim may run under an ancestor's hold, whose labels it then has; else 0, or -1. */
int reenter(const struct wait *wait, struct ksem_claim *claim);
/* Tells runs nested in the command what this job holds. */
void export_held(const struct wait *wait);

#endif
