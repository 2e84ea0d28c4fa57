// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdlib.h>

#include "job/stop.h"
#include "output/say.h"
#include "sem/await.h"

#define LOOK_AGAIN_MS	50

/* Stop all, so that none can start a process and then die, which would hide it. */
static int hold_still(struct family *family)
{
	size_t stopped = 0;

	family_prune(family, 0);
	while (stopped < family->count) {
		while (stopped < family->count)
			family_signal(family, stopped++, SIGSTOP);
		if (family_grow(family))
			return -1;
	}
	return 0;
}

static int signal_all(const char *name, struct family *family, int signo, bool *warned)
{
	sigset_t all, before;
	int status;

	/* Nobody must be left stopped. */
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &before);
	status = hold_still(family);
	for (size_t i = 0; i < family->count; i++) {
		if (family_signal(family, i, signo) && errno == EPERM && !*warned) {
			*warned = true;
			say("warning: %s: process %d of the job is another user's; waiting for it to end",
			    name, family->pids[i]);
		}
	}
	for (size_t i = family->count; i--;)
		family_signal(family, i, SIGCONT);
	sigprocmask(SIG_SETMASK, &before, NULL);
	return status;
}

int stop_family(const char *name, struct family *family, int signo, uint64_t grace_ns)
{
	bool warned = false, killed = signo == SIGKILL;
	int lost = signal_all(name, family, signo, &warned);
	uint64_t start = now_ns();

	while (family->count) {
		if (!killed && now_ns() - start >= grace_ns) {
			lost |= signal_all(name, family, SIGKILL, &warned);
			killed = true;
		}
		family_prune(family, LOOK_AGAIN_MS);
		if (family->count)
			lost |= family_grow(family);
	}
	if (lost)
		return say("%s: some of the job's processes may live on; finding them takes this PID namespace's /proc, and a descriptor for each",
			   name);
	return EXIT_SUCCESS;
}
