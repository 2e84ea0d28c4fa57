// SPDX-License-Identifier: GPL-2.0-only
/*
 * The line that tells a terminal why nothing happens. A thread prints it: a
 * timer signal would send the waiter to the back of the queue, and a polled
 * request has no deadline, so its time-out would not be counted as one.
 */
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "explain.h"
#include "say.h"
#include "wait.h"

static bool awaits(struct ksem *sem, pid_t pid)
{
	struct ksem_entry **entries = ksem_who(sem);
	bool found = false;

	for (size_t i = 0; entries && entries[i]; i++)
		found |= entries[i]->pid == pid && (entries[i]->flags & KSEM_WHO_WAITING);
	ksem_free(entries);
	return found;
}

/* If no queue shows the wait, it is in one that the caller may not look at, or it is over. */
static struct ksem *find_awaited(const struct wait *wait)
{
	struct ksem *hidden = NULL;

	for (size_t i = 0; i < wait->count; i++) {
		struct ksem *sem = wait->claims[i].sem;
		struct ksem_info *info = ksem_get_info(sem);

		if (!info)
			hidden = sem;
		ksem_free(info);
		if (awaits(sem, wait->pid ? wait->pid : getpid()))
			return sem;
	}
	return hidden;
}

static void *watch(void *data)
{
	struct notice *notice = data;
	struct timespec when;
	struct ksem *sem;
	char *holders;

	clock_gettime(CLOCK_MONOTONIC, &when);
	do {
		when.tv_sec++;
		if (!sem_clockwait(&notice->over, CLOCK_MONOTONIC, &when))
			return NULL;
		sem = find_awaited(notice->wait);
	} while (!sem);

	holders = describe_holders(sem);
	say("%s: waiting: %s", ksem_name(sem), holders);
	free(holders);
	return NULL;
}

void notice_start(struct notice *notice, const struct wait *wait)
{
	sigset_t all, before;

	*notice = (struct notice){ .wait = wait };
	if (wait->quiet || wait->nonblock || !isatty(STDERR_FILENO))
		return;
	if (wait->timeout_ns && wait->timeout_ns <= NS_PER_SECOND)
		return;
	sem_init(&notice->over, 0, 0);
	/* Signals are for the thread that waits. With no thread to spare, wait in silence. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	notice->started = !pthread_create(&notice->thread, NULL, watch, notice);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void notice_stop(struct notice *notice)
{
	if (!notice->started)
		return;
	sem_post(&notice->over);
	pthread_join(notice->thread, NULL);
}
