// SPDX-License-Identifier: GPL-2.0-only
/*
 * A leftover counts if it is still in the job's session, or with --tree wherever it is. But a
 * successor that the job has queued would then wait for itself. So those are excused that wait for
 * one of the job's semaphores, that wait for such a process, or that are a job of their own on
 * one. Their mark in the tree says so.
 */
#include <dirent.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "job/leftovers.h"
#include "job/witness.h"

#define NO_CALL		(-1)

/* The system call in which @process sleeps, and its first argument. */
static long sleeping_call(const struct process *process, int *fd)
{
	char text[64], *end;
	long call;

	if (process->state != 'S')
		return NO_CALL;
	call = strtol(read_proc(process->pid, "syscall", text, sizeof(text)), &end, 10);
	*fd = strtol(end, NULL, 16);
	if (end != text)
		return call;
	/* Yama may keep the call from us. */
	return strcmp(read_proc(process->pid, "wchan", text, sizeof(text)), "do_wait") ? NO_CALL :
											 SYS_wait4;
}

static bool is_of_the_job(const struct job *job, pid_t pid, int fd)
{
	static const char field[] = "\nksem-name:\t";
	char file[32], text[256], *name;

	snprintf(file, sizeof(file), "fdinfo/%d", fd);
	name = strstr(read_proc(pid, file, text, sizeof(text)), field);
	if (!name)
		return false;
	name += strlen(field);
	*strchrnul(name, '\n') = '\0';
	for (size_t i = 0; i < job->wait->count; i++)
		if (!strcmp(name, ksem_name(job->wait->claims[i].sem)))
			return true;
	return false;
}

static bool stat_proc(pid_t pid, const char *file, struct stat *result)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, file);
	return !stat(path, result);
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* Whether @pid is ksem itself, at work on one of the job's semaphores. */
static bool is_ksem_on(const struct job *job, pid_t pid)
{
	struct stat ours, its;
	struct dirent *entry;
	bool found = false;
	char path[32];
	DIR *fds;

	if (!stat_proc(pid, "exe", &its) || !stat_proc(getpid(), "exe", &ours) ||
	    !is_same_file(&its, &ours))
		return false;
	snprintf(path, sizeof(path), "/proc/%d/fdinfo", pid);
	fds = opendir(path);
	while (fds && !found && (entry = readdir(fds)))
		found = entry->d_name[0] != '.' && is_of_the_job(job, pid, atoi(entry->d_name));
	if (fds)
		closedir(fds);
	return found;
}

/* /proc tells of the waiters in a queue that the user may not read. */
static void excuse_by_proc(const struct job *job, struct tree *tree)
{
	for_each_member(member, tree) {
		const struct process *process = &member->process;
		int fd;

		member->marked = process->state == 'S' &&
				 (is_ksem_on(job, process->pid) ||
				  (sleeping_call(process, &fd) == SYS_ioctl &&
				   is_of_the_job(job, process->pid, fd)));
	}
}

/* The queue tells of polled requests, and of processes that /proc hides. */
static void excuse_by_queue(const char *name, struct tree *tree)
{
	struct ksem *sem = ksem_open_with(name, KSEM_OPEN_LOOK, NULL);
	struct ksem_entry **entries = sem ? ksem_who(sem) : NULL;

	for (size_t i = 0; entries && entries[i]; i++) {
		struct member *member = tree_find(tree, entries[i]->pid);

		if (member && entries[i]->flags & KSEM_WHO_WAITING)
			member->marked = true;
	}
	ksem_free(entries);
	ksem_close(sem);
}

static bool writes_to(pid_t pid, const struct stat *pipe)
{
	struct stat output;

	return (stat_proc(pid, "fd/1", &output) && is_same_file(&output, pipe)) ||
	       (stat_proc(pid, "fd/2", &output) && is_same_file(&output, pipe));
}

/* Whether @process only waits for an excused one: for its exit, or for its output in a pipe. */
static bool waits_for_excused(const struct tree *tree, const struct process *process)
{
	bool for_child, for_pipe;
	struct stat input;
	char file[32];
	int fd = -1;
	long call = process->threads == 1 ? sleeping_call(process, &fd) : NO_CALL;

	snprintf(file, sizeof(file), "fd/%d", fd);
	for_child = call == SYS_wait4 || call == SYS_waitid || call == SYS_rt_sigsuspend;
	for_pipe = (call == SYS_read || call == SYS_splice) && stat_proc(process->pid, file, &input) &&
		   S_ISFIFO(input.st_mode);
	if (!for_child && !for_pipe)
		return false;
	for_each_member(other, tree)
		if (other->marked && (for_child ? other->process.parent == process->pid :
						  writes_to(other->process.pid, &input)))
			return true;
	return false;
}

static bool is_in_excused_job(const struct tree *tree, const struct member *member)
{
	for (size_t depth = 0; member && depth < tree->count; depth++) {
		member = tree_find(tree, member->process.parent);
		if (member && member->marked && is_supervisor(member))
			return true;
	}
	return false;
}

static void excuse(const struct job *job, struct tree *tree)
{
	bool more = false;

	excuse_by_proc(job, tree);
	for (size_t i = 0; i < job->wait->count; i++)
		excuse_by_queue(ksem_name(job->wait->claims[i].sem), tree);
	for_each_member(member, tree)
		more |= member->marked;
	while (more) {
		more = false;
		for_each_member(member, tree) {
			if (!member->marked && (is_in_excused_job(tree, member) ||
						waits_for_excused(tree, &member->process))) {
				member->marked = true;
				more = true;
			}
		}
	}
}

enum leftovers weigh_leftovers(const struct job *job, struct tree *tree, pid_t session, pid_t witness)
{
	enum leftovers result = LEFTOVERS_NONE;

	if (!job->nr_keeps && !job->tree)
		return LEFTOVERS_NONE;
	excuse(job, tree);
	for_each_member(member, tree) {
		const struct process *process = &member->process;

		if (process->pid == witness || !strcmp(process->name, WITNESS_NAME))
			continue;
		/* A child that has exited may have left an orphan that the update missed. */
		if (process->exited && process->parent == tree->root)
			return LEFTOVERS_ACTIVE;
		if (process->exited || member->marked || (!job->tree && getsid(process->pid) != session))
			continue;
		if (is_active(process))
			return LEFTOVERS_ACTIVE;
		result = LEFTOVERS_ASLEEP;
	}
	return result;
}
