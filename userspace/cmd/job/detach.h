/* SPDX-License-Identifier: GPL-2.0-only */
/* run --detach: the job leaves its caller once it has its place in the queue. */
#ifndef CMD_JOB_DETACH_H
#define CMD_JOB_DETACH_H

#include <stdbool.h>
#include <stdint.h>

struct detach {
	const char *output;		/* from --output, or NULL; once detached, the file */
	const char *request;
	bool verbose;
	int caller;			/* a socket, until it has been told the id; then -1 */
	uint64_t id;
};

/* Returns only in a child. The caller exits when that is queued, or as that does. */
void detach_begin(struct detach *detach);
/* The job is queued or granted as @id. The first call moves its output and lets the caller go. */
void detach_finish(struct detach *detach, uint64_t id);

#endif
