// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <poll.h>

#include "command.h"
#include "output/explain.h"
#include "sem/await.h"

int await_start(struct ksem *sem)
{
	/* An event only says that it is time to ask again, so lost ones do no harm. */
	int watch = ksem_watch(sem, KSEM_WATCH_SIZE_MIN);

	if (watch < 0)
		explain_watch(ksem_name(sem), errno);
	return watch;
}

uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

static int sleep_for_events(int watch, uint64_t most_ns)
{
	struct timespec most = { most_ns / NS_PER_SECOND, most_ns % NS_PER_SECOND };
	struct pollfd ready = { .fd = watch, .events = POLLIN };
	struct ksem_event **events;

	if (ppoll(&ready, 1, most_ns == NO_TIMEOUT ? NULL : &most, NULL) < 0)
		return -1;
	events = ksem_read_events(watch);
	ksem_free(events);
	return events || errno == EAGAIN ? 0 : -1;
}

int await_state(struct ksem *sem, int watch, uint64_t timeout_ns, int (*reached)(struct ksem *sem))
{
	uint64_t start = now_ns();
	int answer;

	/* The watch is older than each answer, so any change after an answer ends the sleep. */
	while (!(answer = reached(sem))) {
		uint64_t spent = timeout_ns == NO_TIMEOUT ? 0 : now_ns() - start;

		if (spent >= timeout_ns)
			return EXIT_BUSY;
		if (sleep_for_events(watch, timeout_ns - spent))
			break;
	}
	return answer > 0 ? EXIT_SUCCESS : explain(ksem_name(sem), errno);
}
