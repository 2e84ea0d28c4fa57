// SPDX-License-Identifier: GPL-2.0-only
/* run --tree: stay behind as the holder until the command's last descendant has exited. */
#include <dirent.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "process.h"
#include "wait.h"

static void pass_on(const siginfo_t *info, pid_t child)
{
	bool typed = info->si_code == SI_KERNEL &&
		     (info->si_signo == SIGINT || info->si_signo == SIGQUIT);

	/* The terminal has signalled the whole process group already. */
	if (!typed || getpgid(child) != getpgrp())
		kill(child, info->si_signo);
}

static void pass_on_to_orphans(const siginfo_t *info)
{
	DIR *proc = opendir("/proc");
	struct dirent *entry;

	if (!proc)
		return;
	while ((entry = readdir(proc))) {
		pid_t pid = strtol(entry->d_name, NULL, 10);
		siginfo_t unused;

		/* Only a child can be waited for, and its pid stays its own until it is. */
		if (pid > 0 && !waitid(P_PID, pid, &unused, WEXITED | WNOHANG | WNOWAIT))
			pass_on(info, pid);
	}
	closedir(proc);
}

/* Returns the wait status of @command once no child is left. */
static int reap_all(pid_t command, const sigset_t *signals)
{
	int result = 0;

	for (;;) {
		siginfo_t info;
		int status;
		pid_t pid = waitpid(-1, &status, WNOHANG);

		if (pid < 0)
			return result;
		if (pid && pid == command) {
			result = status;
			command = 0;
		}
		if (pid || sigwaitinfo(signals, &info) < 0 || info.si_signo == SIGCHLD)
			continue;
		if (command)
			pass_on(&info, command);
		else if (info.si_signo != SIGHUP)	/* which detached workers expect to miss */
			pass_on_to_orphans(&info);
	}
}

int supervise_tree(void)
{
	static const int caught[] = { SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2 };
	pid_t supervisor = getpid(), command;
	sighandler_t on_child;
	sigset_t signals, mask;
	int status;

	sigemptyset(&signals);
	for (size_t i = 0; i < ARRAY_SIZE(caught); i++)
		sigaddset(&signals, caught[i]);
	sigprocmask(SIG_BLOCK, &signals, &mask);
	on_child = signal(SIGCHLD, SIG_DFL);
	if (prctl(PR_SET_CHILD_SUBREAPER, 1))
		return -1;
	command = fork();
	if (command < 0)
		return -1;
	if (!command) {
		/* As without --tree, the command does not outlive its permits. */
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		if (getppid() != supervisor)
			raise(SIGKILL);
		signal(SIGCHLD, on_child);
		sigprocmask(SIG_SETMASK, &mask, NULL);
		return 0;
	}

	/* Keep no pipe or device open that the command has closed. */
	closefrom(STDIN_FILENO);
	status = reap_all(command, &signals);
	if (WIFSIGNALED(status))
		die_by_signal(WTERMSIG(status));
	_exit(WEXITSTATUS(status));
}
