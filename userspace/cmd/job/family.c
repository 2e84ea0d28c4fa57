// SPDX-License-Identifier: GPL-2.0-only
#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "job/family.h"
#include "job/process.h"
#include "output/say.h"

#define FOR_ALL		0x6b73656d	/* "ksem" */

struct process {
	pid_t pid, parent;
	bool known;
};

struct census {
	struct process *processes;	/* by parent */
	size_t count;
};

void family_add(struct family *family, pid_t pid, int pidfd)
{
	size_t room = family->count + 1;

	family->pids = must(reallocarray(family->pids, room, sizeof(*family->pids)));
	family->pidfds = must(reallocarray(family->pidfds, room, sizeof(*family->pidfds)));
	family->pids[family->count] = pid;
	family->pidfds[family->count++] = (struct pollfd){ .fd = pidfd, .events = POLLIN };
}

void family_prune(struct family *family, int milliseconds)
{
	size_t kept = 0;

	if (poll(family->pidfds, family->count, milliseconds) <= 0)
		return;
	for (size_t i = 0; i < family->count; i++) {
		if (family->pidfds[i].revents) {
			close(family->pidfds[i].fd);
			continue;
		}
		family->pids[kept] = family->pids[i];
		family->pidfds[kept++] = family->pidfds[i];
	}
	family->count = kept;
}

static int compare_pids(const void *a, const void *b)
{
	return *(const pid_t *)a - *(const pid_t *)b;
}

static int compare_parents(const void *a, const void *b)
{
	return ((const struct process *)a)->parent - ((const struct process *)b)->parent;
}

static int take_census(struct census *census, const struct family *family)
{
	DIR *proc = proc_is_ours() ? opendir("/proc") : NULL;
	struct dirent *entry;
	pid_t *members;

	if (!proc)
		return -1;
	members = must(calloc(family->count + 1, sizeof(*members)));
	for (size_t i = 0; i < family->count; i++)
		members[i] = family->pids[i];
	qsort(members, family->count, sizeof(*members), compare_pids);
	while ((entry = readdir(proc))) {
		pid_t pid = strtol(entry->d_name, NULL, 10);

		if (pid <= 0 || pid == getpid())
			continue;
		census->processes = must(reallocarray(census->processes, census->count + 1,
						      sizeof(*census->processes)));
		census->processes[census->count++] = (struct process){
			.pid = pid,
			.parent = parent_of(pid),
			.known = bsearch(&pid, members, family->count, sizeof(pid), compare_pids),
		};
	}
	closedir(proc);
	free(members);
	if (census->count)
		qsort(census->processes, census->count, sizeof(struct process), compare_parents);
	return 0;
}

static int add_child(struct family *family, const struct process *child)
{
	struct pollfd pidfd = { .fd = syscall(SYS_pidfd_open, child->pid, 0), .events = POLLIN };

	if (pidfd.fd < 0)
		return errno == EMFILE || errno == ENFILE || errno == ENOMEM ? -1 : 0;
	/* The pid may have been used again since the census, or be a zombie's. */
	if (parent_of(child->pid) == child->parent && !poll(&pidfd, 1, 0))
		family_add(family, child->pid, pidfd.fd);
	else
		close(pidfd.fd);
	return 0;
}

static int add_children(struct family *family, const struct census *census, pid_t parent)
{
	struct process key = { .parent = parent }, *end = census->processes + census->count;
	struct process *child = bsearch(&key, census->processes, census->count, sizeof(key),
					compare_parents);

	while (child && child > census->processes && child[-1].parent == parent)
		child--;
	for (; child && child < end && child->parent == parent; child++) {
		if (!child->known && add_child(family, child))
			return -1;
		child->known = true;
	}
	return 0;
}

int family_grow(struct family *family)
{
	struct census census = { };
	int status;

	allow_many_files();
	status = take_census(&census, family);
	if (!status && !family->count)
		status = add_children(family, &census, getpid());
	for (size_t i = 0; !status && i < family->count; i++)
		status = add_children(family, &census, family->pids[i]);
	free(census.processes);
	return status;
}

int family_signal(const struct family *family, size_t member, int signo)
{
	siginfo_t info = { .si_signo = signo, .si_code = SI_QUEUE };

	info.si_pid = getpid();
	info.si_uid = getuid();
	info.si_value.sival_int = FOR_ALL;
	return syscall(SYS_pidfd_send_signal, family->pidfds[member].fd, signo, &info, 0);
}

bool is_for_all(const siginfo_t *info)
{
	return info->si_code == SI_QUEUE && info->si_value.sival_int == FOR_ALL;
}

void family_free(struct family *family)
{
	for (size_t i = 0; i < family->count; i++)
		close(family->pidfds[i].fd);
	free(family->pids);
	free(family->pidfds);
	*family = (struct family){ };
}
