// SPDX-License-Identifier: GPL-2.0-only
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <unistd.h>

#include "job/detach.h"
#include "job/notice.h"
#include "job/position.h"
#include "output/explain.h"
#include "output/say.h"

#define PAUSE_MAX_MS	1000

/* The id under which @pid waits for @sem, or 0. */
static uint64_t waiting_id(struct ksem *sem, pid_t pid)
{
	struct ksem_entry **entries = pid ? visible_entries(sem) : ksem_who_with(sem, KSEM_ONLY_OWN);
	uint64_t id = 0;

	pid = pid ?: getpid();
	for (size_t i = 0; entries && entries[i] && !id; i++)
		if (entries[i]->pid == pid && entries[i]->flags & KSEM_WHO_WAITING)
			id = entries[i]->id;
	ksem_free(entries);
	return id;
}

/* A script has no job control. Its "&" makes a job ignore Ctrl-C and read /dev/null. */
static bool in_foreground(void)
{
	struct sigaction interrupt;

	sigaction(SIGINT, NULL, &interrupt);
	return tcgetpgrp(STDERR_FILENO) == getpgrp() &&
	       (interrupt.sa_handler != SIG_IGN || isatty(STDIN_FILENO));
}

static void tell_position(struct ksem *sem, const struct choice *choice, uint64_t id)
{
	char *holders = describe_holders(sem), *drains = describe_drains(sem, choice->wants);
	char *position = describe_position(sem, id);

	say("%s: waiting: %s%s%s", ksem_name(sem), holders, drains, position);
	free(position);
	free(drains);
	free(holders);
}

/* False if it is too early. */
static bool report(const struct wait *wait)
{
	for (size_t i = 0; i < wait->count; i++) {
		uint64_t id = waiting_id(wait->claims[i].sem, wait->pid);

		if (!id)
			continue;
		if (wait->verbose || (!wait->detach && in_foreground()))
			tell_position(wait->claims[i].sem, &wait->choices[i], id);
		if (wait->detach)
			detach_finish(wait->detach, id);
		return true;
	}
	return false;
}

static void *watch(void *data)
{
	struct notice *notice = data;
	struct pollfd over = { .fd = notice->over, .events = POLLIN };
	int pause_ms = notice->wait->verbose || notice->wait->detach ? 1 : PAUSE_MAX_MS;

	while (poll(&over, 1, pause_ms) <= 0 && !report(notice->wait))
		pause_ms = MIN(2 * pause_ms, PAUSE_MAX_MS);
	return NULL;
}

void notice_start(struct notice *notice, const struct wait *wait)
{
	bool brief = wait->timeout_ns && wait->timeout_ns <= NS_PER_SECOND;
	sigset_t all, before;

	*notice = (struct notice){ .wait = wait };
	if (wait->nonblock ||
	    (!wait->verbose && !wait->detach && (brief || wait->quiet || !isatty(STDERR_FILENO))))
		return;
	/* With no descriptor or thread to spare, wait in silence. */
	notice->over = eventfd(0, EFD_CLOEXEC);
	if (notice->over < 0)
		return;
	/* Signals are for the thread that waits. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	notice->started = !pthread_create(&notice->thread, NULL, watch, notice);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (!notice->started)
		close(notice->over);
}

void notice_stop(struct notice *notice)
{
	if (!notice->started)
		return;
	eventfd_write(notice->over, 1);
	pthread_join(notice->thread, NULL);
	close(notice->over);
}
