// SPDX-License-Identifier: GPL-2.0-only
#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "job/ending.h"
#include "job/tree.h"
#include "output/say.h"

#define PID_MAX_LIMIT	(1 << 22)
#define PASSES_MAX	3

static int compare_members(const void *a, const void *b)
{
	return ((const struct member *)a)->process.pid - ((const struct member *)b)->process.pid;
}

struct member *tree_find(const struct tree *tree, pid_t pid)
{
	struct member key = { .process.pid = pid };
	struct member **found = tfind(&key, &tree->by_pid, compare_members);

	return found ? *found : NULL;
}

void tree_add(struct tree *tree, const struct process *process)
{
	struct member *member;

	if (process->pid == getpid()) {
		tree->has_caller = true;
		return;
	}
	if (tree_find(tree, process->pid))
		return;
	if (tree->count == tree->room) {
		tree->room = 2 * tree->room + 16;
		tree->members = must(reallocarray(tree->members, tree->room, sizeof(member)));
	}
	member = must(calloc(1, sizeof(*member)));
	member->process = *process;
	tree->members[tree->count++] = member;
	must(tsearch(member, &tree->by_pid, compare_members));
}

/* Reads the process of @member into @now. False if it has been reaped. */
static bool read_again(const struct member *member, struct process *now)
{
	const struct process *then = &member->process;

	return read_process(then->pid, now) && (now->start == then->start || !now->state || !then->state);
}

static void refresh_members(struct tree *tree)
{
	size_t count = 0;

	for_each_member(member, tree) {
		struct process now;

		if (read_again(member, &now)) {
			member->process = now;
			tree->members[count++] = member;
		} else {
			tdelete(member, &tree->by_pid, compare_members);
			free(member);
		}
	}
	tree->count = count;
}

static bool is_within(const struct tree *tree, pid_t pid)
{
	return pid && (pid == tree->root || tree_find(tree, pid));
}

static void add_child(struct tree *tree, pid_t parent, pid_t pid)
{
	struct member *member = tree_find(tree, pid);
	struct process child;

	if (member) {
		member->process.parent = parent;
	} else if (read_process(pid, &child)) {
		child.parent = child.state ? child.parent : parent;
		/* Since it was listed, it may have been orphaned, or its pid used again. */
		if (is_within(tree, child.parent))
			tree_add(tree, &child);
	}
}

/* Each thread has its own children. */
static void add_children(struct tree *tree, pid_t parent)
{
	struct dirent *thread;
	char path[64];
	DIR *threads;

	snprintf(path, sizeof(path), "/proc/%d/task", parent);
	threads = opendir(path);
	if (!threads)
		return;
	while ((thread = readdir(threads))) {
		FILE *children;
		pid_t pid;

		snprintf(path, sizeof(path), "/proc/%d/task/%d/children", parent, atoi(thread->d_name));
		children = thread->d_name[0] == '.' ? NULL : fopen(path, "re");
		if (!children)
			continue;
		while (fscanf(children, "%d", &pid) == 1)
			add_child(tree, parent, pid);
		fclose(children);
	}
	closedir(threads);
}

/* A kernel without CONFIG_PROC_CHILDREN leaves no way but to ask every process. */
static int add_from_all(struct tree *tree)
{
	DIR *proc = opendir("/proc");
	struct dirent *entry;
	size_t before;

	if (!proc)
		return -1;
	do {
		before = tree->count;
		rewinddir(proc);
		while ((entry = readdir(proc))) {
			pid_t pid = atoi(entry->d_name), parent = pid > 0 ? parent_of(pid) : 0;

			if (is_within(tree, parent))
				add_child(tree, parent, pid);
		}
	} while (tree->count != before);
	closedir(proc);
	return 0;
}

static bool add_own_children_among(struct tree *tree, pid_t first, pid_t last)
{
	bool found = false;
	siginfo_t info;

	for (pid_t pid = first; pid <= last; pid++) {
		if (!waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT)) {
			add_child(tree, tree->root, pid);
			found = true;
		}
	}
	return found;
}

/*
 * Without /proc, a process can still ask of each pid whether it is its child. For a subreaper
 * that will do, since the other descendants become its children as their parents end.
 */
static void add_own_children(struct tree *tree)
{
	siginfo_t info;
	pid_t newest;

	if (waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT))
		return;
	newest = fork();
	if (!newest)
		_exit(0);
	if (newest > 0)
		waitpid(newest, NULL, 0);
	if (!add_own_children_among(tree, tree->root + 1, newest))
		add_own_children_among(tree, 1, PID_MAX_LIMIT);
}

int tree_update(struct tree *tree)
{
	refresh_members(tree);
	if (!proc_is_ours()) {
		if (tree->root == getpid())
			add_own_children(tree);
		return -1;
	}
	if (access("/proc/thread-self/children", F_OK))
		return add_from_all(tree);
	/* When a parent exits during a pass, its children move to a list that has been read. */
	for (size_t pass = 0, before = SIZE_MAX; pass < PASSES_MAX && tree->count != before; pass++) {
		before = tree->count;
		if (tree->root)
			add_children(tree, tree->root);
		for (size_t i = 0; i < tree->count; i++)
			add_children(tree, tree->members[i]->process.pid);
	}
	return 0;
}

void tree_free(struct tree *tree)
{
	tdestroy(tree->by_pid, free);
	free(tree->members);
	*tree = (struct tree){ };
}

bool is_supervisor(const struct member *member)
{
	return !strcmp(member->process.name, SUPERVISOR_NAME);
}

static int send_to(const struct member *member, int signo, siginfo_t *info)
{
	int pidfd = try_open_process(member->process.pid), error = ESRCH;
	struct process now;

	if (read_again(member, &now)) {
		if (pidfd >= 0)
			error = syscall(SYS_pidfd_send_signal, pidfd, signo, info, 0) ? errno : 0;
		else	/* A seccomp filter may refuse pidfds. */
			error = kill(now.pid, signo) ? errno : 0;
	}
	close(pidfd);
	errno = error;
	return error ? -1 : 0;
}

int signal_member(const struct member *member, int signo)
{
	return send_to(member, signo, NULL);
}

/* Whom the job's record is to name. Through sudo, that is the user who typed the command. */
static uid_t who_ends(const struct tree *tree)
{
	const char *user = getuid() ? NULL : getenv("SUDO_UID");

	if (tree->root == getpid())
		return NO_USER;
	return user ? strtoul(user, NULL, 10) : getuid();
}

static void tell_supervisor(const struct member *member, uid_t uid, uint64_t grace_ns)
{
	siginfo_t info = { .si_signo = SIGNAL_ENDING, .si_code = SI_QUEUE };
	uint64_t ms = grace_ns / (NS_PER_SECOND / 1000);

	info.si_uid = uid;
	info.si_value.sival_int = ms < INT_MAX ? ms : INT_MAX;
	send_to(member, SIGNAL_ENDING, &info);
}

static bool has_children(const struct tree *tree, const struct member *parent)
{
	for_each_member(member, tree)
		if (member->process.parent == parent->process.pid)
			return true;
	return false;
}

int end_member(const struct tree *tree, struct member *member, int signo, uint64_t grace_ns)
{
	bool stays = is_supervisor(member) && has_children(tree, member);

	member->signalled = true;
	if (stays)
		tell_supervisor(member, who_ends(tree), signo == SIGKILL ? 0 : grace_ns);
	if (!(stays && (signo == SIGKILL || signo == SIGSTOP)) && signal_member(member, signo))
		return -1;
	if (member->process.state == 'T')
		signal_member(member, SIGCONT);
	return 0;
}
