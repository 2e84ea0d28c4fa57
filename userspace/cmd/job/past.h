/* SPDX-License-Identifier: GPL-2.0-only */
/* Reading past jobs back from the journal. All but the user and the end is that user's own word. */
#ifndef CMD_JOB_PAST_H
#define CMD_JOB_PAST_H

#include "job/journal.h"

/* What a job had of one semaphore. */
struct past_hold {
	const char *name, *slots;
	unsigned int permits;
	double devices;
};

/* Its text is "" if it is missing, and lasts only during the call that gets it. */
struct past_job {
	uid_t uid;
	uint64_t ended_ns;		/* by CLOCK_REALTIME */
	uint64_t id;			/* or 0 */
	uint64_t ids[REQUEST_MAX];	/* of each of its holds */
	size_t nr_ids;
	uint64_t wait_ns, run_ns;
	struct ending ending;
	bool failed;
	const char *command, *directory, *note, *output;
	struct past_hold holds[REQUEST_MAX];
	size_t nr_holds;
};

struct past_query {
	uint64_t since_ns;		/* by CLOCK_REALTIME; or 0 */
	const char *user;		/* or NULL */
	unsigned int last;		/* or 0 for all */
	char **matches;
	size_t nr_matches;
};

/* --since, --user and --private. Their result is a struct past_query. */
extern const struct opt past_options[];

/* Adds FIELD=VALUE. An entry must have one of the values given for each field. */
PRINTF(2, 3) void past_match(struct past_query *query, const char *format, ...);
/* Adds the user, and the names that are @args' operands. Reports its failure. */
int past_select(struct past_query *query, const struct args *args);
/* Calls @each, oldest first. Fails, and says why, if the caller's jobs cannot be there. */
int read_past(const struct past_query *query, void (*each)(const struct past_job *job, void *data),
	      void *data);
void past_query_free(struct past_query *query);

#endif
