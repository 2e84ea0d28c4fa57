/* SPDX-License-Identifier: GPL-2.0-only */
/* How a job ended. */
#ifndef CMD_JOB_ENDING_H
#define CMD_JOB_ENDING_H

#include <sys/types.h>
#include <sys/wait.h>

/* musl lacks it. */
#ifndef W_EXITCODE
#define W_EXITCODE(status, signo)	((status) << 8 | (signo))
#endif

#define NO_USER		((uid_t)-1)

/* Why a job ended, if not by itself. */
enum cause {
	CAUSE_NONE,
	CAUSE_SIGNAL,		/* one that ksem passed on */
	CAUSE_KILL,		/* "ksem kill" */
	CAUSE_LIMIT,
	CAUSE_ENCLOSING,	/* the job around it was ended */
	CAUSE_KSEM_KILLED,
	/* With these it never started. */
	CAUSE_TIMEOUT,
	CAUSE_CANCELLED,
	CAUSE_REFUSED,
	NR_CAUSES
};

struct ending {
	int status;			/* as from wait() */
	enum cause cause;
	uid_t uid;			/* who sent the signal, or NO_USER */
};

#endif
