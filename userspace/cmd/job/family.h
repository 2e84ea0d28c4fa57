/* SPDX-License-Identifier: GPL-2.0-only */
/* Some processes and all their descendants, each by a pidfd. */
#ifndef CMD_JOB_FAMILY_H
#define CMD_JOB_FAMILY_H

#include <poll.h>
#include <signal.h>
#include <stdbool.h>

struct family {
	pid_t *pids;
	struct pollfd *pidfds;
	size_t count;
};

/* Takes @pidfd. */
void family_add(struct family *family, pid_t pid, int pidfd);
/* Waits up to @milliseconds for a member to exit, and drops all that have. */
void family_prune(struct family *family, int milliseconds);
/* Adds, at the end, the descendants of the members, or if there are none of this process. */
int family_grow(struct family *family);
/* Marks the signal as one that the whole family gets, which is_for_all() recognises. */
int family_signal(const struct family *family, size_t member, int signo);
bool is_for_all(const siginfo_t *info);
void family_free(struct family *family);

#endif
