// SPDX-License-Identifier: MIT
/*
 * Fan-out with bounded concurrency: start every worker at once and let the
 * semaphore admit a few. No worker releases; exiting does that, crash or not.
 */
#include <err.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <ksem.h>

enum { WORKERS = 12, AT_ONCE = 3 };

static void run_worker(struct ksem *sem, int number, atomic_int *running)
{
	if (ksem_acquire(sem, 1))
		err(1, "ksem_acquire");

	if (++*running > AT_ONCE)
		errx(1, "too many workers are running");
	usleep(20000);		/* the work */
	--*running;

	if (number % 4 == 0)
		raise(SIGKILL);
}

int main(void)
{
	struct ksem_config config = { .set = KSEM_CONFIG_LIMIT, .limit = AT_ONCE };
	int finished = 0, killed = 0, status;
	char name[KSEM_NAME_SIZE];
	atomic_int *running;
	struct ksem *sem;

	running = mmap(NULL, sizeof(*running), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
		       -1, 0);
	if (running == MAP_FAILED)
		err(1, "mmap");

	snprintf(name, sizeof(name), "fanout.%d", getpid());
	sem = ksem_open_with(name, KSEM_OPEN_USE | KSEM_OPEN_CREATE | KSEM_OPEN_EXCL |
			     KSEM_OPEN_TEMPORARY, &config);
	if (!sem)
		err(1, "%s", name);

	for (int number = 0; number < WORKERS; number++) {
		pid_t pid = fork();

		if (pid < 0)
			err(1, "fork");
		if (pid == 0) {
			run_worker(sem, number, running);
			return 0;
		}
	}
	while (wait(&status) > 0) {
		finished += status == 0;
		killed += WIFSIGNALED(status);
	}

	if (ksem_try_acquire(sem, AT_ONCE))
		err(1, "a permit was lost");
	printf("%d workers finished and %d were killed, at most %d at a time\n", finished, killed,
	       AT_ONCE);
	ksem_close(sem);
	return finished + killed != WORKERS;
}
