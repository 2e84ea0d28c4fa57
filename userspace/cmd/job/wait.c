// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <string.h>

#include "job/notice.h"
#include "job/refusal.h"
#include "job/wait.h"

static int take_timeout(const struct given *given)
{
	struct wait *wait = given->field;

	wait->timed = true;
	return parse_duration(given->what, given->text, &wait->timeout_ns, given->problem);
}

static int take_note(const struct given *given)
{
	if (strlen(given->text) >= KSEM_NOTE_SIZE)
		return refuse(given->problem, "--note has %zu bytes; the most is %d",
			      strlen(given->text), KSEM_NOTE_SIZE - 1);
	return take_text(given);
}

static int take_wants(const struct given *given)
{
	return parse_choice(given->what, given->text, KSEM_SLOTS_MAX, given->problem) ?:
	       take_text(given);
}

static int take_with(const struct given *given)
{
	if (strchr(given->text, ','))
		return refuse(given->problem, "--with takes one label, not " QUOTED, given->text);
	return parse_choice(given->what, given->text, 1, given->problem) ?: take_text(given);
}

const struct opt wait_options[] = {
	{ "nonblock", 'n', NULL, "give up rather than wait", FLAG(struct wait, nonblock) },
	{ "timeout", 'w', "DURATION", "give up waiting after this long", .take = take_timeout },
	{ "conflict-exit-code", 'E', "N", "the exit status for giving up, instead of 75",
	  COUNT(struct wait, busy_status, 0, 255) },
	{ "quiet", 'q', NULL, "say nothing of waiting or giving up", FLAG(struct wait, quiet) },
	{ "note", 0, "TEXT", "text for 'ksem who' to show",
	  .take = take_note, FIELD(struct wait, note, const char *) },
	{ "priority", 0, "N", "from -100 to 100; higher goes first",
	  INTEGER(struct wait, priority, -KSEM_PRIORITY_MAX, KSEM_PRIORITY_MAX) },
	{ "slot", 0, "LABEL[,LABEL..]", "take permits only from these slots",
	  .take = take_wants, FIELD(struct wait, wants, const char *) },
	{ "with", 0, "LABEL", "one of the permits must be from this slot",
	  .take = take_with, FIELD(struct wait, with, const char *) },
	{ "distinct", 0, NULL, "each permit from a different slot", FLAG(struct wait, distinct) },
	PRIVATE_ROW("each NAME is the caller's own"),
	SHARED_ROW("NAME may be another user's, or be used by others"),
	{ }
};

int wait_check(const struct wait *wait, struct problem *problem)
{
	if (wait->with && wait->wants && !has_item(wait->wants, wait->with))
		return refuse(problem, "--with names " QUOTED ", which --slot leaves out", wait->with);
	return 0;
}

enum outcome wait_acquire(struct wait *wait)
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
	notice_start(&notice, wait);
	error = ksem_acquire_many(wait->claims, wait->count, &options, &failed) < 0 ? errno : 0;
	notice_stop(&notice);
	if (!error)
		return GRANTED;
	busy = error == EAGAIN || error == ETIMEDOUT || error == ENOBUFS;
	if (!busy || !wait->quiet)
		explain_refusal(wait, &wait->claims[failed], error);
	return busy ? BUSY : FAILED;
}
