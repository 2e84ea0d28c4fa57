/* SPDX-License-Identifier: GPL-2.0-only */
/* Following the time limits of a job's holds, which "ksem extend" can move at any time. */
#ifndef CMD_JOB_LIMIT_H
#define CMD_JOB_LIMIT_H

#include "job/claims.h"

/* Has a supervisor read its limits again. Any other process can take it unharmed. */
#define SIGNAL_LIMIT_MOVED	SIGCONT

enum limit_state {
	LIMIT_FAR,
	LIMIT_NEAR,	/* it is time for the warning */
	LIMIT_COME,	/* another will see to the job's end */
	LIMIT_OVER,	/* the caller must */
};

struct limit {
	uint64_t check_ns;		/* when to call limit_check(); UINT64_MAX for never */
	uint64_t left_ns;		/* as of the last check */
	uint64_t own_end_ns;		/* of a --max-hold that no hold carries, or 0 */
	uint64_t warning_ns;		/* how long before the limit the warning comes */
	bool warned;
};

/* Whether the granted @wait has any limit. */
bool has_limit(const struct wait *wait);
void limit_start(struct limit *limit, const struct wait *wait);
/* Needs no descriptor of @wait to be open still. */
enum limit_state limit_check(struct limit *limit, const struct wait *wait);
/* Writes the warning for @name to @fd, unless that would block. */
void warn_of_limit(int fd, const char *name, uint64_t left_ns);

#endif
