// SPDX-License-Identifier: GPL-2.0-only
#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "job/limit.h"
#include "job/sharers.h"
#include "job/stop.h"
#include "output/say.h"

#define ANCESTORS_MAX	256
#define ROUNDS_MAX	3

struct search {
	const char *name;
	const struct ksem_entry *hold;
	struct ksem_entry **holds;	/* all of the user's */
	struct ksem_gate **gates;	/* or NULL */
	struct stop *stop;
};

static bool serves(const struct ksem_entry *hold, const struct ksem_gate *gate)
{
	return !*gate->slot || has_item(hold->slots, gate->slot);
}

/* Whether another hold, of @pid or an ancestor, has let it through @gate. */
static bool has_other_hold(const struct search *search, pid_t pid, const struct ksem_gate *gate)
{
	for (int depth = 0; pid && depth < ANCESTORS_MAX; depth++, pid = parent_of(pid))
		for (struct ksem_entry **other = search->holds; *other; other++)
			if (*other != search->hold && serves(*other, gate) &&
			    ((*other)->pid == pid || (*other)->supervisor == pid))
				return true;
	return false;
}

static bool is_its_device(const struct search *search, const struct process *process,
			  const struct stat *file)
{
	for (struct ksem_gate **each = search->gates; each && *each; each++) {
		const struct ksem_gate *gate = *each;
		bool block = gate->flags & KSEM_GATE_BLOCK_DEVICE;

		if (!strcmp(gate->semaphore, search->name) && serves(search->hold, gate) &&
		    (block ? S_ISBLK(file->st_mode) : S_ISCHR(file->st_mode)) &&
		    file->st_rdev == makedev(gate->major, gate->minor))
			return !has_item(gate->pass, process->name) &&
			       !has_other_hold(search, process->pid, gate);
	}
	return false;
}

static bool keeps_it(const struct search *search, pid_t pid, const char *fd)
{
	char file[32], text[256], line[40];

	snprintf(file, sizeof(file), "fdinfo/%d", atoi(fd));
	snprintf(line, sizeof(line), "\nksem-id:\t%" PRIu64 "\n", search->hold->id);
	return strstr(read_proc(pid, file, text, sizeof(text)), line);
}

/* Only files in /dev are asked what they are, since any other may be on a server that hangs. */
static bool uses_it(const struct search *search, const struct process *process)
{
	struct dirent *entry;
	bool uses = false;
	char path[32];
	DIR *fds;

	snprintf(path, sizeof(path), "/proc/%d/fd", process->pid);
	fds = opendir(path);
	while (fds && !uses && (entry = readdir(fds))) {
		char target[32] = "";
		struct stat file;

		if (readlinkat(dirfd(fds), entry->d_name, target, sizeof(target) - 1) < 0)
			continue;
		if (!strcmp(target, "anon_inode:[ksem-keep]"))
			uses = keeps_it(search, process->pid, entry->d_name);
		else if (!strncmp(target, "/dev/", 5) && !fstatat(dirfd(fds), entry->d_name, &file, 0))
			uses = is_its_device(search, process, &file);
	}
	if (fds)
		closedir(fds);
	return uses;
}

/* A job's front, its witness and "ksem kill" keep the hold too, and go by themselves. */
static void add_sharers(const struct search *search, bool supervisors)
{
	struct stop *stop = search->stop;
	DIR *proc = opendir("/proc");
	struct process process;
	struct dirent *entry;

	while (proc && (entry = readdir(proc))) {
		pid_t pid = atoi(entry->d_name);

		if (pid > 0 && owner_of(pid, -1) == getuid() && read_process(pid, &process) &&
		    supervisors == !strcmp(process.name, SUPERVISOR_NAME) && strcmp(process.name, "ksem") &&
		    !tree_find(&stop->supervised, pid) && uses_it(search, &process))
			tree_add(supervisors ? &stop->supervised : &stop->loose, &process);
	}
	if (proc)
		closedir(proc);
}

static void find_sharers(const struct wait *wait, struct stop *stop)
{
	struct search search = {
		.name = ksem_name(wait->claims->sem),
		.holds = own_holds(wait->claims->sem),
		.gates = ksem_gate_list(),
		.stop = stop,
	};

	search.hold = find_entry(search.holds, wait->grants->id);
	if (search.hold) {
		add_sharers(&search, true);
		tree_update(&stop->supervised);
		add_sharers(&search, false);
	}
	ksem_free(search.gates);
	ksem_free(search.holds);
}

/* Not to a serial line, which may be the very device. */
static void warn_terminal(pid_t pid, const char *name, uint64_t left_ns, char last[32])
{
	char path[32], target[32] = "";
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/fd/%d", pid, STDERR_FILENO);
	if (readlink(path, target, sizeof(target) - 1) < 0 || strncmp(target, "/dev/pts/", 9) ||
	    !strcmp(target, last))
		return;
	memcpy(last, target, sizeof(target));
	fd = open(path, O_WRONLY | O_NOCTTY | O_NONBLOCK);
	warn_of_limit(fd, name, left_ns);
	close(fd);
}

void warn_sharers(const struct wait *wait, uint64_t left_ns)
{
	struct stop stop = { };
	char last[32] = "";

	find_sharers(wait, &stop);
	for_each_member(member, &stop.loose)
		warn_terminal(member->process.pid, ksem_name(wait->claims->sem), left_ns, last);
	tree_free(&stop.supervised);
	tree_free(&stop.loose);
}

/* Gates admit more until this process has gone. */
void end_sharers(const struct wait *wait, uint64_t grace_ns)
{
	bool found = true;

	for (int round = 0; found && round < ROUNDS_MAX; round++) {
		struct stop stop = {
			.name = ksem_name(wait->claims->sem),
			.signo = SIGTERM,
			.grace_ns = round ? 0 : grace_ns,
		};

		find_sharers(wait, &stop);
		found = stop.supervised.count || stop.loose.count;
		stop_processes(&stop);
		tree_free(&stop.supervised);
		tree_free(&stop.loose);
	}
}
