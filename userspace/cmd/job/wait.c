// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <string.h>

#include "job/choice.h"
#include "job/kinds.h"
#include "job/need.h"
#include "job/notice.h"
#include "job/refusal.h"
#include "job/wait.h"
#include "output/say.h"
#include "output/times.h"
#include "sem/await.h"
#include "sem/pattern.h"

static int take_timeout(const struct given *given)
{
	struct wait *wait = given->field;

	wait->timed = true;
	return parse_duration(given->what, given->text, &wait->timeout_ns, given->problem);
}

int take_max_hold(const struct given *given)
{
	return parse_span(given->what, given->text, false, given->field, given->problem);
}

static int take_choice(const struct given *given, unsigned int most)
{
	if (*(const char **)given->field)
		return refuse(given->problem, "%s is given twice; %s", given->what,
			      "give each slot that is needed its own term, as in NAME=a,NAME=b or NAME=a,OTHER=b");
	return parse_choice(given->what, given->text, most, given->problem) ?: take_text(given);
}

static int take_wants(const struct given *given)
{
	return take_choice(given, KSEM_SLOTS_MAX);
}

static int take_with(const struct given *given)
{
	if (strchr(given->text, ','))
		return refuse(given->problem, "--with takes one label, not " QUOTED, given->text);
	return take_choice(given, 1);
}

const struct opt wait_options[] = {
	{ "nonblock", 'n', NULL, "give up rather than wait", FLAG(struct wait, nonblock) },
	{ "timeout", 'w', "DURATION", "give up waiting after this long", .take = take_timeout },
	{ "conflict-exit-code", 'E', "N", "the exit status for giving up, instead of 75",
	  COUNT(struct wait, busy_status, 0, 255) },
	{ "quiet", 'q', NULL, "say nothing of waiting or giving up", FLAG(struct wait, quiet) },
	{ "verbose", 'v', NULL, "say when the wait begins and ends, and what is granted",
	  FLAG(struct wait, verbose) },
	{ "note", 0, "TEXT", "text for 'ksem who' to show",
	  .take = take_note, FIELD(struct wait, note, const char *) },
	{ "priority", 0, "N", "from -100 to 100; higher goes first",
	  INTEGER(struct wait, priority, -KSEM_PRIORITY_MAX, KSEM_PRIORITY_MAX) },
	{ "slot", 0, "LABEL[,LABEL..]", "take permits only from these slots, such as 'rpi-*'",
	  .take = take_wants, FIELD(struct wait, wants, const char *) },
	{ "with", 0, "LABEL", "one of the permits must be from this slot",
	  .take = take_with, FIELD(struct wait, with, const char *) },
	{ "need", 0, "SIZE", "only this much of each slot, such as 20G", .take = take_need },
	{ "distinct", 0, NULL, "each permit from a different slot", FLAG(struct wait, distinct) },
	PRIVATE_ROW("each NAME is the caller's own"),
	SHARED_ROW("NAME may be another user's, or be used by others"),
	{ }
};

int wait_check(const struct wait *wait, struct problem *problem)
{
	char *named = wait->with && wait->wants ? match_labels(wait->with, wait->wants) : NULL;
	bool left_out = named && !*named;

	free(named);
	if (left_out)
		return refuse(problem, "--with names " QUOTED ", which --slot leaves out", wait->with);
	if (wait->quiet && wait->verbose)
		return refuse(problem, "give --quiet or --verbose, not both");
	return 0;
}

static int acquire_all(struct wait *wait, struct ksem_options *options, size_t *failed)
{
	struct ksem_options *own = must(calloc(wait->count, sizeof(*own)));
	const struct ksem_options *each[REQUEST_MAX];
	int result;

	for (size_t i = 0; i < wait->count; i++) {
		own[i] = choice_options(wait, i);
		each[i] = &own[i];
	}
	options->flags |= KSEM_EACH;
	options->each = each;
	result = ksem_acquire_many(wait->claims, wait->count, options, failed);
	options->each = NULL;
	ksem_free(own);
	return result;
}

static void tell_start(const struct wait *wait)
{
	char date[TIME_SIZE];

	for (size_t i = 0; wait->verbose && i < wait->count; i++)
		say("%s: wait began at %s", ksem_name(wait->claims[i].sem), date_text(date_ns(), false, date));
}

/* Returns 0 or an error. */
static int await_grant(struct wait *wait, size_t *failed)
{
	struct ksem_options options = {
		.flags = KSEM_PRIORITY | KSEM_MAX_HOLD | (wait->nonblock ? KSEM_TRY : 0) |
			 (wait->pid ? KSEM_PIDFD | KSEM_TOGETHER : 0),
		.pidfd = wait->pidfd,
		.note = wait->note,
		.priority = wait->priority,
		.max_hold_ns = wait->max_hold_ns,
		.grace_ns = wait->grace_ns < KSEM_DURATION_MAX_NS ? wait->grace_ns : KSEM_DURATION_MAX_NS,
	};
	uint64_t end_ns = now_ns() + wait->timeout_ns;
	struct timespec deadline = { end_ns / NS_PER_SECOND, end_ns % NS_PER_SECOND };
	struct notice notice;
	int error;

	if (wait->timeout_ns && !wait->nonblock)
		options.deadline = &deadline;
	tell_start(wait);
	notice_start(&notice, wait);
	error = (has_kinds(wait) ? acquire_kinds(wait, &options, failed) :
				   acquire_all(wait, &options, failed)) < 0 ? errno : 0;
	notice_stop(&notice);
	return error;
}

enum outcome wait_acquire(struct wait *wait)
{
	struct ksem_claim claims[REQUEST_MAX];
	size_t origins[REQUEST_MAX], failed = 0;
	uint64_t start_ns = now_ns();
	struct wait rest = *wait;
	char date[TIME_SIZE];
	bool busy;

	rest.claims = claims;
	rest.choices = must(calloc(wait->count, sizeof(*rest.choices)));
	rest.count = 0;
	for (size_t i = 0; i < wait->count; i++) {
		if (wait->grants[i].borrowed)
			continue;
		origins[rest.count] = i;
		rest.choices[rest.count] = wait->choices[i];
		claims[rest.count++] = wait->claims[i];
	}
	wait->error = rest.count ? await_grant(&rest, &failed) : 0;
	wait->waited_ns = now_ns() - start_ns;
	for (size_t i = 0; i < rest.count; i++)
		wait->claims[origins[i]] = claims[i];
	free(rest.choices);
	if (!wait->error)
		return GRANTED;
	busy = wait->error == EAGAIN || wait->error == ETIMEDOUT || wait->error == ENOBUFS;
	if (wait->verbose)
		say("%s: wait ended at %s; nothing was granted", ksem_name(claims[failed].sem),
		    date_text(date_ns(), false, date));
	if (!busy || !wait->quiet)
		explain_refusal(wait, &wait->claims[origins[failed]], wait->error);
	return busy ? BUSY : FAILED;
}
