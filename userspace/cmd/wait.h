/* SPDX-License-Identifier: GPL-2.0-only */
/* Waiting for permits, as "run" and "acquire" do. */
#ifndef CMD_WAIT_H
#define CMD_WAIT_H

#include <pthread.h>
#include <semaphore.h>

#include "command.h"
#include "parse-request.h"

enum { OPT_NOTE = LONG_ONLY, OPT_AFTER_WAIT };

#define WAIT_SHORTS	"nw:E:q"

#define WAIT_HELP									\
	"  -n, --nonblock              give up rather than wait\n"			\
	"  -w, --timeout SECONDS       give up after this long; takes fractions\n"	\
	"  -E, --conflict-exit-code N  the exit status for giving up, instead of 75\n"	\
	"  -q, --quiet                 say nothing of waiting or giving up\n"		\
	"      --note TEXT             text for 'ksem who' to show\n"

#define REQUEST_HELP	"\nREQUEST is NAME[:N][,NAME[:N]..]: N permits of each, or else 1.\n"

struct wait {
	bool nonblock, quiet, timed;
	uint64_t timeout_ns;		/* 0 for no end */
	unsigned int busy_status;
	const char *note;
	pid_t pid;			/* who is to hold, if not this process */
	int pidfd;
	struct ksem_claim *claims;
	size_t count;
};

#define WAIT_INIT	{ .busy_status = EXIT_BUSY }

enum outcome { GRANTED, BUSY, FAILED };

/* wait.c */

extern const struct option wait_longs[];

int wait_option(int key, const char *value, struct wait *wait, struct problem *problem);
/* Opens the claims, creating temporary semaphores from @config unless it is NULL. */
int wait_open(struct wait *wait, const struct request *request, const struct ksem_config *config);
/* Reports every failure but a signal. */
enum outcome wait_acquire(struct wait *wait);
void wait_close(struct wait *wait);
/* The labels granted to @claims, each once, as a list to free(); NULL for none. */
char *join_labels(const struct ksem_claim *claims, size_t count);

/* notice.c */

struct notice {
	const struct wait *wait;
	bool started;
	pthread_t thread;
	sem_t over;
};

void notice_start(struct notice *notice, const struct wait *wait);
void notice_stop(struct notice *notice);

/* nested.c */

/* Reports a request that the caller's own job stands in the way of. Fails if it must not wait. */
int check_nesting(const struct wait *wait);
/* Tells runs nested in the command what this job holds. */
void export_held(const struct wait *wait);

/* tree.c */

/* Returns 0 in a child that is to run the command, or -1. The parent stays until it exits. */
int supervise_tree(void);

#endif
