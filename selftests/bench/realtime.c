// SPDX-License-Identifier: GPL-2.0-only
/* Real-time tasks on one CPU, and the priority inversion among them. */
#include <sched.h>

#include "measure.h"
#include "peers.h"
#include "process.h"
#include "realtime.h"

#define WORK_NS (10 * MSEC)
/* Few, since an inversion lasts a second and repeats exactly. */
#define INVERSIONS 5

void set_priority(int priority)
{
	struct sched_param param = { .sched_priority = priority };

	MUST(sched_setscheduler(0, priority ? SCHED_FIFO : SCHED_OTHER, &param));
}

void take_over_one_cpu(void)
{
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(MUST(sched_getcpu()), &one);
	MUST(sched_setaffinity(0, sizeof(one), &one));
	set_priority(90);
}

static void spin_for(clockid_t clock, uint64_t ns)
{
	uint64_t start = 0, now;

	do {
		struct timespec time;

		/* An emulator reads the clock slowly. */
		for (int i = 0; i < 2000; i++)
			__asm__ volatile("");
		MUST(clock_gettime(clock, &time));
		now = time.tv_sec * SEC + time.tv_nsec;
		start = start ?: now;
	} while (now - start < ns);
}

pid_t start_spinner(void)
{
	pid_t pid = fork_worker();

	if (!pid) {
		set_priority(10);
		spin_for(CLOCK_MONOTONIC, SEC);
		_exit(0);
	}
	return pid;
}

struct inversion {
	sem_t held, go;
	uint64_t waited;
};

static void hold_and_work(const struct lock *lock, struct inversion *inversion)
{
	set_priority(0);
	acquire(lock, 1);
	MUST(sem_post(&inversion->held));
	MUST(sem_wait(&inversion->go));
	spin_for(CLOCK_THREAD_CPUTIME_ID, WORK_NS);
	release(lock, 1);
}

static void wait_for_holder(const struct lock *lock, struct inversion *inversion)
{
	uint64_t start;

	set_priority(50);
	start = now_ns();
	acquire(lock, 1);
	inversion->waited = now_ns() - start;
	release(lock, 1);
}

static double time_inversion(const struct lock *lock)
{
	struct inversion *inversion = shared_memory(sizeof(*inversion));
	pid_t holder, spinner, waiter;

	/* The kernel lends a starved normal task some time each second: start a fresh second. */
	sleep(2);
	MUST(sem_init(&inversion->held, 1, 0));
	MUST(sem_init(&inversion->go, 1, 0));
	holder = fork_worker();
	if (!holder) {
		hold_and_work(lock, inversion);
		_exit(0);
	}
	if (!WAIT_FOR(!sem_trywait(&inversion->held)))
		errx(1, "%s: the holder did not get in", lock->peer->name);

	/* None of the three runs before this process sleeps. */
	spinner = start_spinner();
	waiter = fork_worker();
	if (!waiter) {
		wait_for_holder(lock, inversion);
		_exit(0);
	}
	MUST(sem_post(&inversion->go));
	reap(waiter);
	end_process(spinner);
	reap(holder);
	return inversion->waited;
}

MEASURE(inversion)
{
	struct ksem_config config = {
		.set = KSEM_CONFIG_LIMIT | KSEM_CONFIG_INHERIT, .limit = 1, .inherit = 1,
	};
	struct lock plain = new_lock(&ksem_peer, 1), inheriting = ksem_lock(&config);
	struct lock mutex = new_lock(&mutex_peer, 1);

	take_over_one_cpu();
	for_each_round(INVERSIONS) {
		report("inversion", "ksem", "time", time_inversion(&plain));
		report("inversion", "ksem --inherit", "time", time_inversion(&inheriting));
		report("inversion", mutex_peer.name, "time", time_inversion(&mutex));
	}
}
