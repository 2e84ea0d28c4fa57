// SPDX-License-Identifier: GPL-2.0-only
/* Worker processes. */
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "bench.h"

void *shared_memory(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

	if (memory == MAP_FAILED)
		err(1, "mmap");
	return memory;
}

pid_t fork_worker(const struct peer *peer)
{
	pid_t pid = MUST(fork());

	if (pid)
		return pid;
	MUST(prctl(PR_SET_PDEATHSIG, SIGKILL));
	if (peer && peer->join)
		peer->join();
	return 0;
}

void reap_workers(void)
{
	int status;

	while (wait(&status) > 0) {
		if (status)
			errx(1, "a worker failed");
	}
}
