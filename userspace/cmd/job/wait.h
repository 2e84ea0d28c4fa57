/* SPDX-License-Identifier: GPL-2.0-only */
/* Waiting for permits, as "run" and "acquire" do. */
#ifndef CMD_JOB_WAIT_H
#define CMD_JOB_WAIT_H

#include "job/claims.h"

enum { OPT_NOTE = LONG_ONLY, OPT_PRIORITY, OPT_SLOT, OPT_WITH, OPT_DISTINCT, OPT_AFTER_WAIT };

#define WAIT_SHORTS	"nw:E:q"

#define WAIT_HELP									\
	"  -n, --nonblock              give up rather than wait\n"			\
	"  -w, --timeout DURATION      give up after this long\n"			\
	"  -E, --conflict-exit-code N  the exit status for giving up, instead of 75\n"	\
	"  -q, --quiet                 say nothing of waiting or giving up\n"		\
	"      --note TEXT             text for 'ksem who' to show\n"			\
	"      --priority N            from -100 to 100; higher goes first\n"		\
	"      --slot LABEL[,LABEL..]  take permits only from these slots\n"		\
	"      --with LABEL            one of the permits must be from this slot\n"	\
	"      --distinct              each permit from a different slot\n"		\
	"      --private               each NAME is the caller's own\n"

#define REQUEST_HELP	\
	"\nREQUEST is NAME[:N][,NAME[:N]..]: N permits of each, or else 1.\n" DURATION_HELP

enum outcome { GRANTED, BUSY, FAILED };

struct nesting;

extern const struct option wait_longs[];

int wait_option(int key, const char *value, struct wait *wait, struct problem *problem);
/* After the last option. */
int wait_check(const struct wait *wait, struct problem *problem);
/* Reports every failure but a signal. @nesting, unless NULL, is looked at again meanwhile. */
enum outcome wait_acquire(struct wait *wait, struct nesting *nesting);

#endif
