// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "job/stop.h"
#include "output/say.h"
#include "sem/await.h"

#define LOOK_AGAIN_MS	50

static void update(struct stop *stop, struct tree *tree)
{
	if (tree->count && tree_update(tree))
		stop->incomplete = true;
}

static void signal_tree(struct stop *stop, struct tree *tree, int signo)
{
	for_each_member(member, tree) {
		if (!member->process.exited && end_member(tree, member, signo, stop->grace_ns) &&
		    errno == EPERM && !stop->warned) {
			stop->warned = true;
			say("warning: %s: process %d of the job is another user's; waiting for it to end",
			    stop->name, member->process.pid);
		}
	}
}

/* With no supervisor to take in orphans, one that forked and then died would hide its child. */
static void hold_still(struct stop *stop, struct tree *tree)
{
	for_each_member(member, tree)
		member->marked = false;
	for (bool more = true; more; update(stop, tree)) {
		more = false;
		for_each_member(member, tree) {
			if (!member->marked && !signal_member(member, SIGSTOP))
				more = true;
			member->marked = true;
		}
	}
}

static void signal_all(struct stop *stop, int signo)
{
	struct tree *loose = &stop->loose;
	sigset_t all, before;

	/* Nobody must be left stopped. */
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &before);
	hold_still(stop, loose);
	signal_tree(stop, loose, signo);
	for (size_t i = loose->count; i--;)
		signal_member(loose->members[i], SIGCONT);
	update(stop, &stop->supervised);
	signal_tree(stop, &stop->supervised, signo);
	sigprocmask(SIG_SETMASK, &before, NULL);
}

/* The pid of a member that has not exited, or 0. */
static pid_t find_survivor(const struct tree *tree)
{
	for_each_member(member, tree)
		if (!member->process.exited)
			return member->process.pid;
	return 0;
}

int stop_processes(struct stop *stop)
{
	uint64_t kill_ns = now_ns() + (stop->signo == SIGKILL ? 0 : stop->grace_ns);
	pid_t survivor;

	signal_all(stop, stop->signo);
	/* A supervisor would wait for this process too. It sees to the grace itself. */
	if (stop->supervised.has_caller)
		tree_free(&stop->supervised);
	while ((survivor = find_survivor(&stop->supervised) ?: find_survivor(&stop->loose))) {
		struct pollfd exit = { .fd = try_open_process(survivor), .events = POLLIN };

		poll(&exit, 1, LOOK_AGAIN_MS);
		close(exit.fd);
		if (now_ns() >= kill_ns)
			signal_all(stop, SIGKILL);
		update(stop, &stop->supervised);
		update(stop, &stop->loose);
	}
	if (stop->incomplete)
		return say("%s: some of the job's processes may live on; finding them takes this PID namespace's /proc",
			   stop->name);
	return EXIT_SUCCESS;
}
