// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <string.h>

#include "job/notice.h"
#include "job/refusal.h"
#include "job/wait.h"

const struct option wait_longs[] = {
	{ "nonblock", no_argument, NULL, 'n' },
	{ "timeout", required_argument, NULL, 'w' },
	{ "conflict-exit-code", required_argument, NULL, 'E' },
	{ "quiet", no_argument, NULL, 'q' },
	{ "note", required_argument, NULL, OPT_NOTE },
	NEXT_RELEASE,
	{ "priority", required_argument, NULL, OPT_PRIORITY },
	{ "slot", required_argument, NULL, OPT_SLOT },
	{ "with", required_argument, NULL, OPT_WITH },
	{ "distinct", no_argument, NULL, OPT_DISTINCT },
	PRIVATE_OPTION,
	{ }
};

int wait_option(int key, const char *value, struct wait *wait, struct problem *problem)
{
	switch (key) {
	case 'n':
		wait->nonblock = true;
		break;
	case 'q':
		wait->quiet = true;
		break;
	case 'w':
		wait->timed = true;
		return parse_duration("--timeout", value, &wait->timeout_ns, problem);
	case 'E':
		return parse_count("--conflict-exit-code", value, 0, 255, &wait->busy_status,
				   problem);
	case OPT_NOTE:
		wait->note = value;
		if (strlen(value) >= KSEM_NOTE_SIZE)
			return refuse(problem, "--note has %zu bytes; the most is %d", strlen(value),
				      KSEM_NOTE_SIZE - 1);
		break;
	case OPT_PRIORITY:
		return parse_integer("--priority", value, -KSEM_PRIORITY_MAX, KSEM_PRIORITY_MAX,
				     &wait->priority, problem);
	case OPT_SLOT:
		wait->wants = value;
		return parse_choice("--slot", value, KSEM_SLOTS_MAX, problem);
	case OPT_WITH:
		wait->with = value;
		if (strchr(value, ','))
			return refuse(problem, "--with takes one label, not " QUOTED, value);
		return parse_choice("--with", value, 1, problem);
	case OPT_DISTINCT:
		wait->distinct = true;
		break;
	}
	return 0;
}

int wait_check(const struct wait *wait, struct problem *problem)
{
	if (wait->with && wait->wants && !has_item(wait->wants, wait->with))
		return refuse(problem, "--with names " QUOTED ", which --slot leaves out", wait->with);
	return 0;
}

enum outcome wait_acquire(struct wait *wait, struct nesting *nesting)
{
	struct ksem_options options = {
		.flags = KSEM_PRIORITY | KSEM_WANTS | (wait->distinct ? KSEM_DISTINCT : 0),
		.note = wait->note,
		.priority = wait->priority,
		.wants = wait->wants,
		.with = wait->with,
	};
	struct timespec deadline;
	struct notice notice;
	size_t failed = 0;
	bool busy;
	int error;

	if (wait->pid) {
		options.flags |= KSEM_PIDFD | KSEM_TOGETHER;
		options.pidfd = wait->pidfd;
	}
	if (wait->nonblock) {
		options.flags |= KSEM_TRY;
	} else if (wait->timeout_ns) {
		uint64_t ns;

		clock_gettime(CLOCK_MONOTONIC, &deadline);
		ns = deadline.tv_nsec + wait->timeout_ns;
		deadline.tv_sec += ns / NS_PER_SECOND;
		deadline.tv_nsec = ns % NS_PER_SECOND;
		options.deadline = &deadline;
	}
	notice_start(&notice, wait, nesting);
	error = ksem_acquire_many(wait->claims, wait->count, &options, &failed) < 0 ? errno : 0;
	notice_stop(&notice);
	if (!error)
		return GRANTED;
	busy = error == EAGAIN || error == ETIMEDOUT || error == ENOBUFS;
	if (!busy || !wait->quiet)
		explain_refusal(wait, &wait->claims[failed], error);
	return busy ? BUSY : FAILED;
}
