/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A job is a command and its descendants. Three processes of ksem stay with it:
 *
 *	front			the one that waited, which its caller takes for the command
 *	`- supervisor		the parent of the command, and of every orphan
 *	   |- command		the holder
 *	   `- witness		shows which signals the command has had already
 *
 * The front and the supervisor both have the keep descriptors, so that if either is killed the
 * other can end the job before the permits return. If both are, the module ends it. All but the
 * supervisor stay in the caller's process group, so the terminal and the shell reach the job as
 * they would without ksem.
 */
#ifndef CMD_JOB_JOB_H
#define CMD_JOB_JOB_H

#include <signal.h>

#include "job/claims.h"
#include "job/jobserver.h"
#include "job/journal.h"

struct job {
	const char *request;		/* as it was typed */
	char **command;
	const struct wait *wait;	/* its claims, all granted */
	struct jobserver *jobserver;	/* or NULL */
	bool tree, background;
	uint64_t grace_ns;
	struct record record;

	/* The front sets the rest. */
	pid_t front;
	int keeps[REQUEST_MAX];
	size_t nr_keeps, nr_own;	/* those after its own are of reservations */
	bool front_holds;		/* the command is not to become the holder */
	sigset_t mask;			/* the command's */
	sighandler_t on_child;		/* the command's disposition of SIGCHLD */
};

/* Starts the job, and ends this process as the command ends. Returns only after a failure. */
void run_job(struct job *job);

#endif
