// SPDX-License-Identifier: GPL-2.0-only
/* Workers that run one job after another, since forking 1,000 takes longer than measuring them. */
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>

#include "measure.h"
#include "pool.h"
#include "process.h"

#define FIRST_UID 60000

static struct pool {
	pool_job *job;		/* NULL tells a worker to exit */
	void *shared;
	sem_t done;
	sem_t start[];
} *pool;

static unsigned int pool_size, running;
static pthread_t *threads;	/* NULL if the workers are processes */

/* Others may be waiting for the dead worker, so the job would never end. */
static void worker_died(UNUSED int signal)
{
	static const char message[] = "bench: a worker failed\n";

	_exit(write(STDERR_FILENO, message, sizeof(message) - 1) < 0 ? 2 : 1);
}

static void *work(void *start)
{
	unsigned int worker = (sem_t *)start - pool->start;

	for (;;) {
		MUST(sem_wait(start));
		if (!pool->job)
			return NULL;
		pool->job(pool->shared, worker);
		MUST(sem_post(&pool->done));
	}
}

static void pool_init(unsigned int workers, size_t size)
{
	pool = shared_memory(sizeof(*pool) + workers * sizeof(pool->start[0]));
	pool->shared = shared_memory(size);
	pool_size = workers;
	MUST(sem_init(&pool->done, 1, 0));
	for (unsigned int i = 0; i < workers; i++)
		MUST(sem_init(&pool->start[i], 1, 0));
}

void *pool_create(unsigned int workers, unsigned int users, size_t size)
{
	pool_init(workers, size);
	MUST(sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = worker_died,
						     .sa_flags = SA_NOCLDSTOP }, NULL));
	for (unsigned int i = 0; i < workers; i++) {
		if (fork_worker())
			continue;
		/* The real uid is what ksem counts by; the effective one keeps its rights. */
		MUST(setresuid(users ? FIRST_UID + i % users : getuid(), -1, -1));
		work(&pool->start[i]);
		_exit(0);
	}
	return pool->shared;
}

void *pool_create_threads(unsigned int workers, size_t size)
{
	pool_init(workers, size);
	threads = calloc(workers, sizeof(*threads));
	for (unsigned int i = 0; i < workers; i++) {
		if (!threads || pthread_create(&threads[i], NULL, work, &pool->start[i]))
			errx(1, "cannot start a thread");
	}
	return pool->shared;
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
	for (unsigned int i = 0; threads && i < pool_size; i++)
		pthread_join(threads[i], NULL);
	free(threads);
	threads = NULL;
	reap_workers();
}
