// SPDX-License-Identifier: GPL-2.0-only
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "job/notice.h"
#include "output/explain.h"
#include "output/say.h"

static bool awaits(struct ksem *sem, pid_t pid)
{
	struct ksem_entry **entries = ksem_who(sem);
	bool found = false;

	for (size_t i = 0; entries && entries[i]; i++)
		found |= entries[i]->pid == pid && (entries[i]->flags & KSEM_WHO_WAITING);
	ksem_free(entries);
	return found;
}

/* If no queue shows the wait, it is in one that the caller may not read, or it is over. */
static struct ksem *find_awaited(const struct wait *wait)
{
	struct ksem *hidden = NULL;

	for (size_t i = 0; i < wait->count; i++) {
		struct ksem *sem = wait->claims[i].sem;
		struct ksem_info *info = ksem_get_info(sem);
		bool queue = info && info->waiters;

		if (!info)
			hidden = sem;
		ksem_free(info);
		if (queue && (wait->count == 1 || awaits(sem, wait->pid ? wait->pid : getpid())))
			return sem;
	}
	return hidden;
}

/* A script has no job control. Its "&" makes a job ignore Ctrl-C and read /dev/null. */
static bool in_foreground(void)
{
	struct sigaction interrupt;

	sigaction(SIGINT, NULL, &interrupt);
	return tcgetpgrp(STDERR_FILENO) == getpgrp() &&
	       (interrupt.sa_handler != SIG_IGN || isatty(STDIN_FILENO));
}

/* False if it is too early to say. */
static bool tell_terminal(const struct wait *wait)
{
	struct ksem *sem;
	char *holders;

	if (!in_foreground())
		return true;
	sem = find_awaited(wait);
	if (!sem)
		return false;
	holders = describe_holders(sem);
	say("%s: waiting: %s", ksem_name(sem), holders);
	free(holders);
	return true;
}

static void *watch(void *data)
{
	struct notice *notice = data;
	struct pollfd over = { .fd = notice->over, .events = POLLIN };

	while (poll(&over, 1, 1000) <= 0 && !tell_terminal(notice->wait))
		;
	return NULL;
}

void notice_start(struct notice *notice, const struct wait *wait)
{
	bool brief = wait->nonblock || (wait->timeout_ns && wait->timeout_ns <= NS_PER_SECOND);
	sigset_t all, before;

	*notice = (struct notice){ .wait = wait };
	if (brief || wait->quiet || !isatty(STDERR_FILENO))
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
