// SPDX-License-Identifier: GPL-2.0-only
#include <poll.h>
#include <stdio.h>
#include <sys/param.h>
#include <unistd.h>

#include "job/limit.h"
#include "output/times.h"
#include "sem/await.h"

#define NEVER		UINT64_MAX
#define WARNING_MAX_NS	(300 * NS_PER_SECOND)
#define WARNING_PART	4
/* Nobody tells a job that its reservation's limit has been brought forward. */
#define CHECK_AGAIN_NS	(60 * NS_PER_SECOND)

bool has_limit(const struct wait *wait)
{
	bool has = wait->max_hold_ns;

	for (size_t i = 0; i < wait->count; i++)
		has |= wait->grants[i].limited;
	return has;
}

void limit_start(struct limit *limit, const struct wait *wait)
{
	*limit = (struct limit){ .check_ns = has_limit(wait) ? 0 : NEVER };
	if (wait->max_hold_ns && !has_own_hold(wait))
		limit->own_end_ns = now_ns() + wait->max_hold_ns;
}

static void note_limit(struct limit *limit, uint64_t left_ns, uint64_t whole_ns)
{
	limit->left_ns = MIN(limit->left_ns, left_ns);
	limit->warning_ns = MAX(limit->warning_ns, MIN(whole_ns / WARNING_PART, WARNING_MAX_NS));
}

/* Returns true if the hold has run out, and is a reservation that has been released. */
static bool read_hold(struct limit *limit, const char *name, uint64_t id)
{
	struct ksem *sem = id ? ksem_open_with(name, KSEM_OPEN_USE, NULL) : NULL;
	struct ksem_entry **holds = sem ? own_holds(sem) : NULL;
	const struct ksem_entry *hold = find_entry(holds, id);
	bool over = false;

	if (hold && hold->flags & KSEM_WHO_MAX_HOLD) {
		note_limit(limit, hold->expires_ns, hold->age_ns + hold->expires_ns);
		over = !hold->expires_ns && !hold->supervisor && !(hold->flags & KSEM_WHO_FOR_USER);
	}
	ksem_free(holds);
	ksem_close(sem);
	return over;
}

enum limit_state limit_check(struct limit *limit, const struct wait *wait)
{
	uint64_t now = now_ns(), pause_ns = NEVER;
	bool over = false, was_warned = limit->warned;

	limit->left_ns = NEVER;
	if (limit->own_end_ns) {
		over = now >= limit->own_end_ns;
		note_limit(limit, over ? 0 : limit->own_end_ns - now, wait->max_hold_ns);
	}
	for (size_t i = 0; i < wait->count; i++) {
		over |= read_hold(limit, ksem_name(wait->claims[i].sem), wait->grants[i].id);
		if (wait->grants[i].reservation >= 0)
			pause_ns = CHECK_AGAIN_NS;
	}
	limit->warned = limit->left_ns <= limit->warning_ns;
	if (limit->left_ns && limit->left_ns != NEVER)
		pause_ns = MIN(pause_ns, limit->left_ns - (limit->warned ? 0 : limit->warning_ns));
	limit->check_ns = pause_ns == NEVER ? NEVER : now_ns() + pause_ns;
	if (!limit->left_ns)
		return over ? LIMIT_OVER : LIMIT_COME;
	return limit->warned && !was_warned ? LIMIT_NEAR : LIMIT_FAR;
}

void warn_of_limit(int fd, const char *name, uint64_t left_ns)
{
	struct pollfd room = { .fd = fd, .events = POLLOUT };
	/* A terminal may be in raw mode, and in the middle of a line. */
	bool terminal = isatty(fd);
	char left[TIME_SIZE];

	if (poll(&room, 1, 0) > 0 && room.revents == POLLOUT)
		dprintf(fd, "%sksem: warning: %s: the time limit is in %s; 'ksem extend %s DURATION' puts it off%s\n",
			terminal ? "\a\r\n" : "", name, span_text(left_ns, left), name,
			terminal ? "\r" : "");
}
