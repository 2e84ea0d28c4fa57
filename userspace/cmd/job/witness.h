/* SPDX-License-Identifier: GPL-2.0-only */
/* Telling a signal that was sent to ksem alone from one that has reached the command too. */
#ifndef CMD_JOB_WITNESS_H
#define CMD_JOB_WITNESS_H

#include <sys/types.h>

#include "job/channel.h"

#define WITNESS_NAME	"(witness)"

enum reach {
	REACHED_KSEM,	/* and no further */
	REACHED_GROUP,	/* the job's process group */
	REACHED_ALL,	/* each process of the job */
	REACHED_BEFORE,	/* it is a copy of one that has been judged */
};

struct witness {
	pid_t pid;		/* 0 if there is none */
	pid_t supervisor;
	char **command;
	int separate;		/* a futex: it has, or is to get, memory of its own */
	pid_t early[NSIG];	/* who sent each signal before that */
	struct sighting {
		pid_t sender;
		uint64_t until_ns;	/* until when another copy of it may come */
	} last[NSIG];
};

/*
 * Starts a child that wait() does not report, and that for now shares this process's
 * memory and title. All signals must be blocked. Returns 0 or -1.
 */
int witness_start(struct witness *witness, char **command);
/* Replaces it with one that has a title of its own. That takes a fork, which a brief job is spared. */
void witness_separate(struct witness *witness);
void witness_stop(struct witness *witness);
/* Judges a @signal that the supervisor got, or that the front did if @from_front. */
enum reach witness_judge(struct witness *witness, const struct message *signal, bool from_front);
/* Whether @signo has reached the witness, and has not been judged. */
bool witness_has(struct witness *witness, int signo);

#endif
