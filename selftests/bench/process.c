// SPDX-License-Identifier: GPL-2.0-only
/* Worker processes. */
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "measure.h"
#include "process.h"

void *shared_memory(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

	if (memory == MAP_FAILED)
		err(1, "mmap");
	return memory;
}

pid_t fork_worker(void)
{
	pid_t pid = MUST(fork());

	if (!pid)
		MUST(prctl(PR_SET_PDEATHSIG, SIGKILL));
	return pid;
}

void reap(pid_t pid)
{
	int status;

	MUST(waitpid(pid, &status, 0));
	if (status)
		errx(1, "a worker failed");
}

void reap_workers(void)
{
	int status;

	while (wait(&status) > 0) {
		if (status)
			errx(1, "a worker failed");
	}
}

pid_t start_bystander(void (*prepare)(void *), void *arg)
{
	char byte = 0;
	int ready[2];
	pid_t pid;

	MUST(pipe(ready));
	pid = fork_worker();
	if (!pid) {
		prepare(arg);
		MUST(write(ready[1], &byte, 1));
		for (;;)
			pause();
	}
	close(ready[1]);
	if (read(ready[0], &byte, 1) != 1)
		errx(1, "a worker failed");
	close(ready[0]);
	return pid;
}

void end_process(pid_t pid)
{
	MUST(kill(pid, SIGKILL));
	MUST(waitpid(pid, NULL, 0));
}
