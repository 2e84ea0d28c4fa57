// SPDX-License-Identifier: GPL-2.0-only
/* The jobserver: one token's round trip, and three users' builds at once. */
#include <fcntl.h>
#include <grp.h>
#include <limits.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "measure.h"
#include "process.h"
#include "scratch.h"
#include "step/step.h"

#define PROCESSORS	6
#define FIRST_USER	62001

static void take_and_return(void *fifo)
{
	char token;

	if (read(*(int *)fifo, &token, 1) != 1 || write(*(int *)fifo, &token, 1) != 1)
		err(1, "a token's round trip");
}

/* As make does it. */
static void await_take_and_return(void *fifo)
{
	fd_set readable;

	FD_ZERO(&readable);
	FD_SET(*(int *)fifo, &readable);
	MUST(pselect(*(int *)fifo + 1, &readable, NULL, NULL, NULL, NULL));
	take_and_return(fifo);
}

static struct ksem *new_pool(unsigned int order)
{
	return scratch_configured(&(struct ksem_config){
		.set = KSEM_CONFIG_LIMIT | KSEM_CONFIG_MODE | KSEM_CONFIG_ORDER,
		.limit = PROCESSORS,
		.mode = 0666,
		.order = order,
	});
}

static int new_jobserver(unsigned int order)
{
	struct ksem *sem = new_pool(order);
	int fifo = MUST(ksem_jobserver(sem, 0, NULL));

	MUST(ksem_acquire(sem, 1));
	MUST(fcntl(fifo, F_SETFL, O_NONBLOCK));
	return fifo;
}

static int new_fifo(void)
{
	char path[PATH_MAX];
	int fifo;

	snprintf(path, sizeof(path), "%s.fifo", lock_path);
	MUST(mkfifo(path, 0600));
	fifo = MUST(open(path, O_RDWR | O_NONBLOCK));
	MUST(unlink(path));
	for (int i = 1; i < PROCESSORS; i++)
		MUST(write(fifo, "+", 1));
	return fifo;
}

MEASURE(token)
{
	static const char *const subjects[] = { "ksem", "ksem, fair", "FIFO" };
	int fifos[] = { new_jobserver(KSEM_ORDER_FIFO), new_jobserver(KSEM_ORDER_FAIR), new_fifo() };

	for_each_round(ROUNDS) {
		for (size_t i = 0; i < ARRAY_SIZE(fifos); i++) {
			report("token", subjects[i], "ns", time_calls(2000, take_and_return, &fifos[i]));
			report("token-polled", subjects[i], "ns",
			       time_calls(2000, await_take_and_return, &fifos[i]));
		}
	}
}

static const struct build {
	const char *name;
	unsigned int steps;
} builds[] = { { "builds-small", 6 }, { "builds-medium", 18 }, { "builds-large", 48 } };

/* The descriptor of build-step, which other users may be unable to reach by its path. */
static int open_step(void)
{
	char path[PATH_MAX + sizeof("build-step")] = "";

	MUST(readlink("/proc/self/exe", path, PATH_MAX));
	strcpy(strrchr(path, '/') + 1, "build-step");
	return MUST(open(path, O_RDONLY));
}

/* @command ends with a make, which gets its rules on its standard input. */
static pid_t start_build(unsigned int number, char *const *command, int step, int machine)
{
	pid_t pid = fork_worker();
	int rules;

	if (pid)
		return pid;
	MUST(setgroups(0, NULL) ?: setgid(FIRST_USER + number) ?: setuid(FIRST_USER + number));
	rules = MUST(memfd_create("Makefile", 0));
	dprintf(rules, "all:");
	for (unsigned int i = 0; i < builds[number].steps; i++)
		dprintf(rules, " %u.step", i);
	dprintf(rules, "\n%%.step:\n\t@/proc/self/fd/%d %d\n", step, machine);
	MUST(dup2(rules, STDIN_FILENO));
	MUST(chdir("/"));
	execvp(command[0], command);
	err(1, "%s", command[0]);
}

static void report_builds(const char *subject, char *const *command, int step)
{
	int fd = MUST(memfd_create("machine", 0));
	pid_t pids[ARRAY_SIZE(builds)], pid;
	struct machine *machine;
	uint64_t start;
	int status;

	MUST(ftruncate(fd, sizeof(*machine)));
	machine = mmap(NULL, sizeof(*machine), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (machine == MAP_FAILED)
		err(1, "mmap");
	MUST(sem_init(&machine->processors, true, PROCESSORS) ?: sem_init(&machine->lock, true, 1));

	start = now_ns();
	for (unsigned int i = 0; i < ARRAY_SIZE(builds); i++)
		pids[i] = start_build(i, command, step, fd);
	while ((pid = wait(&status)) > 0) {
		if (status)
			errx(1, "a build failed");
		for (unsigned int i = 0; i < ARRAY_SIZE(builds); i++)
			if (pid == pids[i])
				report(builds[i].name, subject, "time", now_ns() - start);
	}
	report("builds-peak", subject, "count", machine->peak);
	MUST(munmap(machine, sizeof(*machine)) ?: close(fd));
}

#define MAKE	"make", "-r", "-f", "/proc/self/fd/0"

MEASURE(builds)
{
	char *name = (char *)ksem_name(new_pool(KSEM_ORDER_FAIR));
	int step = open_step();

	MUST(unsetenv("MAKEFLAGS"));
	for_each_round(3) {
		report_builds("`--jobserver`", (char *[]){ "ksem", "run", "--jobserver", name, MAKE, NULL },
			      step);
		report_builds("`-j6` each", (char *[]){ MAKE, "-j6", NULL }, step);
		report_builds("`-j2` each", (char *[]){ MAKE, "-j2", NULL }, step);
	}
}
