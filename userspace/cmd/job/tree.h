/* SPDX-License-Identifier: GPL-2.0-only */
/* Some processes and all their descendants: finding them, and signalling them. */
#ifndef CMD_JOB_TREE_H
#define CMD_JOB_TREE_H

#include <signal.h>
#include <stdint.h>

#include "job/process.h"

#define SUPERVISOR_NAME		"(supervisor)"
/*
 * Tells a supervisor that all its job is being signalled. The value is the grace in ms, and the uid
 * is NO_USER if that is because an enclosing job is ending.
 */
#define SIGNAL_ENDING		(SIGRTMAX - 1)

struct member {
	struct process process;		/* as of the last update */
	bool signalled;			/* it has been asked to end */
	bool marked;			/* for use within one pass over the members */
};

struct tree {
	pid_t root;			/* its descendants are members, but it is none; or 0 */
	struct member **members;	/* each comes after its ancestors */
	size_t count, room;
	void *by_pid;
	bool has_caller;		/* this process descends from a member, and is left out */
};

#define for_each_member(each, tree)					\
	for (struct member **at_ = (tree)->members, *each;		\
	     at_ != (tree)->members + (tree)->count && (each = *at_); at_++)

/* Does nothing if it is a member already. */
void tree_add(struct tree *tree, const struct process *process);
/* The member with @pid, or NULL. */
struct member *tree_find(const struct tree *tree, pid_t pid);
/* Drops the members that have been reaped, and adds new descendants. -1 if some may be missing. */
int tree_update(struct tree *tree);
void tree_free(struct tree *tree);

bool is_supervisor(const struct member *member);
/* Fails as kill(2) does, but never reaches a later process that has the member's pid. */
int signal_member(const struct member *member, int signo);
/*
 * Sends @signo as one of a whole tree that gets it, and KILL after @grace_ns. A stopped
 * member is continued. A nested job's supervisor is told so, and stays until its job has gone.
 */
int end_member(const struct tree *tree, struct member *member, int signo, uint64_t grace_ns);

#endif
