// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "explain.h"
#include "process.h"
#include "say.h"
#include "wait.h"

const struct option wait_longs[] = {
	{ "nonblock", no_argument, NULL, 'n' },
	{ "timeout", required_argument, NULL, 'w' },
	{ "conflict-exit-code", required_argument, NULL, 'E' },
	{ "quiet", no_argument, NULL, 'q' },
	{ "note", required_argument, NULL, OPT_NOTE },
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
	}
	return 0;
}

int wait_open(struct wait *wait, const struct request *request, const struct ksem_config *config)
{
	unsigned int flags = KSEM_OPEN_USE | (config ? KSEM_OPEN_CREATE | KSEM_OPEN_TEMPORARY : 0);

	wait->nonblock |= wait->timed && !wait->timeout_ns;
	wait->claims = must(calloc(request->count, sizeof(*wait->claims)));
	for (; wait->count < request->count; wait->count++) {
		const struct want *want = &request->wants[wait->count];
		struct ksem_claim *claim = &wait->claims[wait->count];

		claim->sem = ksem_open_with(want->name, flags, config);
		if (!claim->sem)
			return explain_open(want->name, flags, errno);
		claim->permits = want->permits ? want->permits : 1;
		claim->room = claim->permits < KSEM_SLOTS_MAX ? claim->permits : KSEM_SLOTS_MAX;
		claim->slots = must(calloc(claim->room, sizeof(*claim->slots)));
	}
	return 0;
}

void wait_close(struct wait *wait)
{
	for (size_t i = 0; i < wait->count; i++) {
		ksem_close(wait->claims[i].sem);
		free(wait->claims[i].slots);
	}
	free(wait->claims);
}

static void explain_busy(struct ksem *sem, int error)
{
	const char *name = ksem_name(sem);
	char *holders = describe_holders(sem);

	if (error == ENOBUFS)
		say("%s: the queue is full: %s; try again later, or raise --max-waiters with 'ksem set %s'",
		    name, holders, name);
	else
		say("%s: %s: %s; wait longer with -w SECONDS, or see 'ksem who %s'", name,
		    error == EAGAIN ? "busy" : "timed out", holders, name);
	free(holders);
}

static void explain_too_many(const struct ksem_claim *claim)
{
	struct ksem_info *info = ksem_get_info(claim->sem);
	const char *name = ksem_name(claim->sem);
	char limit[24] = "";

	if (info)
		snprintf(limit, sizeof(limit), " of %u", info->limit);
	say("%s: %u permits are more than its limit%s; ask for fewer, or raise it with 'ksem set %s'",
	    name, claim->permits, limit, name);
	ksem_free(info);
}

static enum outcome explain_failure(const struct wait *wait, const struct ksem_claim *claim,
				    int error)
{
	const char *name = ksem_name(claim->sem);

	switch (error) {
	case EAGAIN:
	case ETIMEDOUT:
	case ENOBUFS:
		if (!wait->quiet)
			explain_busy(claim->sem, error);
		return BUSY;
	case ERANGE:
		explain_too_many(claim);
		break;
	case ECANCELED:
		say("%s: the request was revoked by the semaphore's owner or root", name);
		break;
	case ESRCH:
	case EPERM:
		explain_process(name, wait->pid, error);
		break;
	case EINTR:
		break;
	default:
		explain(name, error);
	}
	return FAILED;
}

enum outcome wait_acquire(struct wait *wait)
{
	struct ksem_options options = { .note = wait->note };
	struct timespec deadline;
	struct notice notice;
	size_t failed = 0;
	int error;

	if (wait->pid) {
		options.flags |= KSEM_PIDFD;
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
	return error ? explain_failure(wait, &wait->claims[failed], error) : GRANTED;
}

static bool has_label(const struct ksem_claim *claims, size_t count, const char *label)
{
	for (size_t i = 0; i < count; i++)
		for (unsigned int j = 0; j < claims[i].nr_slots; j++)
			if (!strcmp(claims[i].slots[j].label, label))
				return true;
	return false;
}

char *join_labels(const struct ksem_claim *claims, size_t count)
{
	size_t labels = 0;
	char *list, *end;

	for (size_t i = 0; i < count; i++)
		labels += claims[i].nr_slots;
	if (!labels)
		return NULL;
	list = must(calloc(labels, KSEM_LABEL_SIZE));
	end = list;
	for (size_t i = 0; i < count; i++) {
		for (unsigned int j = 0; j < claims[i].nr_slots; j++) {
			const char *label = claims[i].slots[j].label;

			if (has_label(claims, i, label))
				continue;
			if (end > list)
				*end++ = ',';
			end = stpcpy(end, label);
		}
	}
	return list;
}
