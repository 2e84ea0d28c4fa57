// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

#include "job/await-jobs.h"
#include "job/past.h"
#include "job/process.h"
#include "output/explain.h"
#include "output/say.h"
#include "output/times.h"
#include "sem/await.h"

#define NS_PER_MS	1000000
#define PAUSE_MIN_MS	20
#define PAUSE_MAX_MS	1000
/* With a pidfd to wait on, this is only for a hold that is revoked. */
#define PIDFD_PAUSE_MS	10000
/* How long an entry may take to show, when its job may have ended long ago or never have been. */
#define UNSEEN_SECONDS	3

struct target {
	uint64_t id;
	uid_t uid;			/* whose entry counts, if that is known; else NO_USER */
	uint64_t seen_ns;		/* if it was seen alive, a date before its start; else 0 */
	pid_t pid;			/* what was then to exit */
	bool found, failed, disputed;
	uid_t writer;
	struct ending ending;
};

struct targets {
	const char *name;
	struct target *list;
	size_t count;
};

/* 1 if the semaphore @name lists the job, 0 if not, or -1 with errno set. */
static int find_in(const char *name, struct target *target)
{
	struct ksem *sem = ksem_open_with(name, KSEM_OPEN_LOOK, NULL) ?:
			   ksem_open_with(name, KSEM_OPEN_USE, NULL);
	struct ksem_entry **entries = sem ? visible_entries(sem) : NULL;
	const struct ksem_entry *entry = find_entry(entries, target->id);
	int found = entries ? !!entry : errno == ENOENT ? 0 : -1;

	if (entry) {
		target->pid = entry->supervisor ?: entry->pid;
		/* A holder may have become root, but the entry comes from its supervisor. */
		target->uid = owner_of(target->pid, entry->uid);
		target->seen_ns = target->seen_ns ?: date_ns() - entry->age_ns - NS_PER_SECOND;
	}
	ksem_free(entries);
	ksem_close(sem);
	return found;
}

/* The id of a job with several semaphores may be another's than the one that was named. */
static int find_job(const char *name, struct target *target)
{
	int found = find_in(name, target);
	struct ksem_info **all = found ? NULL : ksem_list();

	for (size_t i = 0; all && all[i] && !found; i++)
		if ((all[i]->holders || all[i]->waiters) && strcmp(all[i]->name, name))
			found = find_in(all[i]->name, target) > 0;
	ksem_free(all);
	return found;
}

static int await_end(const char *name, struct target *target, uint64_t deadline_ns)
{
	int found, pause_ms = PAUSE_MIN_MS;
	pid_t exited = 0;

	while ((found = find_job(name, target)) > 0) {
		struct pollfd exit = { .events = POLLIN };
		uint64_t now = now_ns();

		if (now >= deadline_ns)
			return EXIT_BUSY;
		exit.fd = target->pid != exited ? try_open_process(target->pid) : -1;
		if (poll(&exit, 1, MIN((deadline_ns - now) / NS_PER_MS + 1,
				       (uint64_t)(exit.fd < 0 ? pause_ms : PIDFD_PAUSE_MS))) > 0)
			exited = target->pid;
		close(exit.fd);
		pause_ms = MIN(2 * pause_ms, PAUSE_MAX_MS);
	}
	return found ? explain_open(name, KSEM_OPEN_USE, errno) : EXIT_SUCCESS;
}

/* Anyone can write an entry with any id. The job's own user's counts, or else the caller's. */
static void take_entry(struct target *target, const struct past_job *job)
{
	if (target->uid == NO_USER && job->uid == getuid())
		target->uid = job->uid;
	if ((target->uid != NO_USER && job->uid != target->uid) || job->ended_ns < target->seen_ns)
		return;
	target->disputed = target->uid == NO_USER &&
			   (target->disputed || (target->found && job->uid != target->writer));
	target->found = true;
	target->writer = job->uid;
	target->failed = job->failed;
	target->ending = job->ending;
}

static void note_entry(const struct past_job *job, void *data)
{
	struct targets *targets = data;

	for (size_t i = 0; i < job->nr_ids; i++)
		for (struct target *each = targets->list; each < targets->list + targets->count; each++)
			if (each->id == job->ids[i])
				take_entry(each, job);
}

/* Ids start again at each boot. */
static void match_boot(struct past_query *query)
{
	FILE *in = fopen("/proc/sys/kernel/random/boot_id", "re");
	char parts[5][13];

	if (in && fscanf(in, "%8s-%4s-%4s-%4s-%12s", parts[0], parts[1], parts[2], parts[3], parts[4]) == 5)
		past_match(query, "_BOOT_ID=%s%s%s%s%s", parts[0], parts[1], parts[2], parts[3], parts[4]);
	if (in)
		fclose(in);
}

/* How many seconds more the journal deserves for the entries that are missing. */
static unsigned int patience_for(const struct targets *targets)
{
	unsigned int seconds = 0;

	for (size_t i = 0; i < targets->count; i++)
		if (!targets->list[i].found)
			seconds = MAX(seconds, targets->list[i].seen_ns ? JOURNAL_PATIENCE + 2U : UNSEEN_SECONDS);
	return seconds;
}

static int read_entries(struct targets *targets)
{
	struct past_query query = { };
	uint64_t start = now_ns();
	int status;

	match_boot(&query);
	past_match(&query, "KSEM_NAME=%s", targets->name);
	for (size_t i = 0; i < targets->count; i++)
		past_match(&query, "KSEM_ID=%" PRIu64, targets->list[i].id);
	for (int pause_ms = PAUSE_MIN_MS;; pause_ms = MIN(2 * pause_ms, PAUSE_MAX_MS)) {
		uint64_t spent_ns = now_ns() - start;

		status = read_past(&query, note_entry, targets);
		if (status || spent_ns >= patience_for(targets) * NS_PER_SECOND)
			break;
		poll(NULL, 0, pause_ms);
	}
	past_query_free(&query);
	return status;
}

static int report(const char *name, const struct target *target, bool quiet)
{
	int status = target->ending.status;
	char *result;

	if (!target->found)
		return say("%s: the journal shows no job %" PRIu64 "; it is another user's, was killed as it waited, or was not started by 'ksem run' since the last boot",
			   name, target->id);
	if (target->disputed)
		return say("%s: several users have recorded a job %" PRIu64 "; see 'ksem history %s'",
			   name, target->id, name);
	if (!target->failed)
		return EXIT_SUCCESS;
	result = describe_ending(&target->ending);
	if (!quiet)
		say("%s: job %" PRIu64 " failed: %s", name, target->id, result);
	free(result);
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status) ?: EXIT_FAILURE;
}

int await_jobs(const char *name, const uint64_t *ids, size_t count, uint64_t timeout_ns, bool quiet)
{
	struct targets targets = { name, must(calloc(count, sizeof(struct target))), count };
	uint64_t deadline_ns = timeout_ns == NO_TIMEOUT ? NO_TIMEOUT : now_ns() + timeout_ns;
	int status = EXIT_SUCCESS, first = EXIT_SUCCESS;

	for (size_t i = 0; i < count && !status; i++) {
		targets.list[i] = (struct target){ .id = ids[i], .uid = NO_USER };
		status = await_end(name, &targets.list[i], deadline_ns);
		if (status == EXIT_BUSY && !quiet)
			say("%s: timed out; job %" PRIu64 " has not ended", name, ids[i]);
	}
	if (!status && read_entries(&targets))
		status = say("%s: the jobs have ended, but how is not known", name);
	for (size_t i = 0; i < count && !status; i++) {
		int own = report(name, &targets.list[i], quiet);

		first = first ?: own;
	}
	free(targets.list);
	return status ?: first;
}
