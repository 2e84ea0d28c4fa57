// SPDX-License-Identifier: GPL-2.0-only
/* Workers that run one job after another, since forking 1,000 takes longer than measuring them. */
#include <semaphore.h>
#include <signal.h>

#include "measure.h"
#include "pool.h"
#include "process.h"

#define FIRST_UID 60000

static struct pool {
	pool_job *job;		/* NULL tells a worker to exit */
	sem_t done;
	sem_t start[];
} *pool;

static unsigned int pool_size, running;

/* Others may be waiting for the dead worker, so the job would never end. */
static void worker_died(UNUSED int signal)
{
	static const char message[] = "bench: a worker failed\n";

	_exit(write(STDERR_FILENO, message, sizeof(message) - 1) < 0 ? 2 : 1);
}

static void __attribute__((noreturn)) work(void *shared, unsigned int worker, uid_t uid)
{
	/* The real uid is what ksem counts by; the effective one keeps its rights. */
	MUST(setresuid(uid, -1, -1));
	for (;;) {
		MUST(sem_wait(&pool->start[worker]));
		if (!pool->job)
			_exit(0);
		pool->job(shared, worker);
		MUST(sem_post(&pool->done));
	}
}

void *pool_create(unsigned int workers, unsigned int users, size_t size)
{
	void *shared = shared_memory(size);

	pool = shared_memory(sizeof(*pool) + workers * sizeof(pool->start[0]));
	pool_size = workers;
	MUST(sem_init(&pool->done, 1, 0));
	MUST(sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = worker_died,
						     .sa_flags = SA_NOCLDSTOP }, NULL));
	for (unsigned int i = 0; i < workers; i++) {
		MUST(sem_init(&pool->start[i], 1, 0));
		if (!fork_worker())
			work(shared, i, users ? FIRST_UID + i % users : getuid());
	}
	return shared;
}

void pool_start(pool_job *job, unsigned int first, unsigned int count)
{
	pool->job = job;
	running = count;
	for (unsigned int i = first; i < first + count; i++)
		MUST(sem_post(&pool->start[i]));
}

void pool_wait(void)
{
	for (; running; running--)
		MUST(sem_wait(&pool->done));
}

void pool_destroy(void)
{
	signal(SIGCHLD, SIG_DFL);
	pool_start(NULL, 0, pool_size);
	reap_workers();
}
