// SPDX-License-Identifier: GPL-2.0-only
/* Whole commands, from their spawn. */
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "measure.h"
#include "process.h"
#include "scratch.h"

/* No locale: flock(1) would spend time loading it. */
static char * const environment[] = { "PATH=/usr/bin:/bin", NULL };

struct command {
	char *path;
	char *argv[7];
};

/* Once, so that a command late in PATH pays no more than one early in it. */
static char *find_in_path(const char *name)
{
	char *dirs = strdupa(getenv("PATH") ?: ""), *dir, *path;

	while ((dir = strsep(&dirs, ":"))) {
		MUST(asprintf(&path, "%s/%s", dir, name));
		if (!access(path, X_OK))
			return path;
		free(path);
	}
	errx(1, "%s is not on PATH", name);
}

static struct command ksem_run(const char *names)
{
	return (struct command){ find_in_path("ksem"), { "ksem", "run", strdup(names), "true" } };
}

static pid_t spawn(const struct command *command)
{
	pid_t pid;

	errno = posix_spawn(&pid, command->path, NULL, NULL, command->argv, environment);
	if (errno)
		err(1, "%s", command->path);
	return pid;
}

static void spawn_and_wait(void *command)
{
	reap(spawn(command));
}

MEASURE(run)
{
	struct command flock = { find_in_path("flock"), { "flock", lock_path, "true" } };
	struct ksem *sem = scratch_semaphore("run", 0, 1);
	struct command ksem = ksem_run(ksem_name(sem));

	ksem_close(sem);
	for_each_round(MANY_ROUNDS) {
		report("run", "ksem", "ns", time_calls(3, spawn_and_wait, &ksem));
		report("run", "flock", "ns", time_calls(3, spawn_and_wait, &flock));
	}
}

#define CROWD_STACK	1024

static int stand_by(UNUSED void *arg)
{
	syscall(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0);
	return syscall(SYS_ppoll, NULL, 0, NULL, NULL, 0);
}

/* Processes that share this one's memory, so that a small guest has room for them. */
static void gather_crowd(void *arg)
{
	unsigned int count = *(unsigned int *)arg;
	char *stack = shared_memory(count * CROWD_STACK);
	pid_t last = 0;

	while (count--) {
		stack += CROWD_STACK;
		last = MUST(clone(stand_by, stack, CLONE_VM | CLONE_FILES | CLONE_FS | SIGCHLD, NULL));
	}
	if (!WAIT_FOR(task_state(last) == 'S'))
		errx(1, "the crowd did not settle");
}

static void end_crowd(pid_t crowd)
{
	MUST(prctl(PR_SET_CHILD_SUBREAPER, 1));
	end_process(crowd);
	while (wait(NULL) > 0)
		;
}

static double cpu_ns(const struct rusage *usage)
{
	return (usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) * SEC +
	       (usage->ru_utime.tv_usec + usage->ru_stime.tv_usec) * 1000;
}

/* Starts a job whose worker has a session of its own. Returns its ksem once the worker runs. */
static pid_t start_job(struct ksem *sem)
{
	struct command job = ksem_run(ksem_name(sem));
	sigset_t ready;
	pid_t pid;

	sigemptyset(&ready);
	sigaddset(&ready, SIGURG);
	MUST(sigprocmask(SIG_BLOCK, &ready, NULL));
	job.argv[3] = "sh";
	job.argv[4] = "-c";
	MUST(asprintf(&job.argv[5], "setsid sh -c 'kill -URG %d; exec sleep 1000' & wait", getpid()));
	pid = spawn(&job);
	MUST(sigwaitinfo(&ready, NULL));
	free(job.argv[5]);
	return pid;
}

static void end_job(struct ksem *sem, bool by_kill)
{
	struct command killer = { find_in_path("ksem"), { "ksem", "kill", "--user=0" } };
	pid_t job = start_job(sem);

	killer.argv[3] = (char *)ksem_name(sem);
	if (by_kill)
		reap(spawn(&killer));
	else
		MUST(kill(job, SIGTERM));
	MUST(waitpid(job, NULL, 0));
}

/* A job sleeps now and then while it ends, so this is the CPU time of all its processes. */
static double time_job(struct ksem *sem, bool by_kill)
{
	struct rusage before, after;

	MUST(getrusage(RUSAGE_CHILDREN, &before));
	end_job(sem, by_kill);
	MUST(getrusage(RUSAGE_CHILDREN, &after));
	return cpu_ns(&after) - cpu_ns(&before);
}

static void time_jobs(struct ksem *sem, const char *name)
{
	struct command trivial = ksem_run(ksem_name(sem));

	for_each_round(ROUNDS) {
		report(name, "true", "ns", time_calls(3, spawn_and_wait, &trivial));
		report(name, "ended by TERM", "ns", time_job(sem, false));
		report(name, "ended by ksem kill", "ns", time_job(sem, true));
	}
}

MEASURE(crowd)
{
	struct ksem *sem = scratch_semaphore("crowd", 0, 1);
	pid_t crowd = start_bystander(gather_crowd, &(unsigned int){ 10 });

	time_jobs(sem, "crowd-10");
	end_crowd(crowd);
	crowd = start_bystander(gather_crowd, &(unsigned int){ 10000 });
	time_jobs(sem, "crowd-10000");
	end_crowd(crowd);
	ksem_close(sem);
}

/* For all the permits of two semaphores that have no label in common. */
static struct command run_on_labels(unsigned int count)
{
	char names[2 * (KSEM_NAME_SIZE + 8)], *end = names;

	for (unsigned int i = 0; i < 2; i++) {
		char *labels = numbered_labels(i * KSEM_SLOTS_MAX, count);
		struct ksem_config config = { .set = KSEM_CONFIG_SLOTS, .slots = labels };
		struct ksem *sem = scratch_configured(&config);

		end += sprintf(end, "%s%s:%u", i ? "," : "", ksem_name(sem), count);
		ksem_close(sem);
		free(labels);
	}
	return ksem_run(names);
}

MEASURE(labels)
{
	struct command few = run_on_labels(512), many = run_on_labels(4096);

	for_each_round(ROUNDS) {
		report("labels-512", "ksem", "ns", time_calls(1, spawn_and_wait, &few));
		report("labels-4096", "ksem", "ns", time_calls(1, spawn_and_wait, &many));
	}
}

struct queue {
	const char *name;
	unsigned int length;
	struct ksem *sem;
	pid_t filler;
};

/* Not in the measure's own process: `ksem run` treats a holder that is its ancestor apart. */
static void fill_queue(void *arg)
{
	struct queue *queue = arg;
	rlim_t files = queue->length + 100;

	MUST(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files, files }));
	MUST(ksem_acquire(queue->sem, 1));
	for (unsigned int i = 0; i < queue->length; i++)
		MUST(ksem_request(queue->sem, 1, NULL));
}

/* By the command's own CPU time, which leaves out what it costs to watch for that moment. */
static double time_until_queued(const struct queue *queue)
{
	struct command command = ksem_run(ksem_name(queue->sem));
	pid_t pid = spawn(&command);
	struct timespec used;
	clockid_t clock;

	if (!WAIT_FOR(task_state(pid) == 'S' && count_waiters(queue->sem) > queue->length &&
		      task_state(pid) == 'S'))
		errx(1, "ksem run did not wait");
	errno = clock_getcpuclockid(pid, &clock);
	if (errno)
		err(1, "clock_getcpuclockid");
	MUST(clock_gettime(clock, &used));
	end_process(pid);
	return used.tv_sec * SEC + used.tv_nsec;
}

MEASURE(queueing)
{
	struct queue queues[] = {
		{ .name = "behind-10", .length = 10 },
		{ .name = "behind-1000", .length = 1000 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(queues); i++) {
		queues[i].sem = scratch_semaphore("queue", i, 1);
		queues[i].filler = start_bystander(fill_queue, &queues[i]);
	}
	for_each_round(ROUNDS) {
		for (size_t i = 0; i < ARRAY_SIZE(queues); i++)
			report(queues[i].name, "ksem", "ns", time_until_queued(&queues[i]));
	}
	for (size_t i = 0; i < ARRAY_SIZE(queues); i++)
		end_process(queues[i].filler);
}
