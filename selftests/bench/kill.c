// SPDX-License-Identifier: GPL-2.0-only
/* From SIGKILL for the holder to the return of the next one's acquire. */
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/wait.h>

#include "measure.h"
#include "peers.h"
#include "process.h"
#include "realtime.h"

#define KILLS 15

struct relay {
	atomic_bool holding, asking;
	uint64_t entered_ns;
};

static pid_t fork_user(const struct lock *lock, int priority)
{
	pid_t pid = fork_worker();

	if (!pid) {
		set_priority(priority);
		join(lock);
	}
	return pid;
}

/* If @busy, a real-time task below the holder and the waiter keeps all others off the CPU. */
static double time_one_kill(const struct lock *lock, bool busy)
{
	struct relay *relay = shared_memory(sizeof(*relay));
	pid_t holder, waiter, spinner = 0;
	uint64_t killed_ns;

	holder = fork_user(lock, busy ? 50 : 0);
	if (!holder) {
		acquire(lock, 1);
		relay->holding = true;
		pause();
		_exit(1);
	}
	if (!WAIT_FOR(relay->holding))
		errx(1, "%s: the holder did not get in", lock->peer->name);

	waiter = fork_user(lock, busy ? 50 : 0);
	if (!waiter) {
		/* Takes the clock's page faults beforehand. */
		relay->entered_ns = now_ns();
		relay->asking = true;
		acquire(lock, 1);
		relay->entered_ns = now_ns();
		release(lock, 1);
		_exit(0);
	}
	if (!WAIT_FOR(relay->asking && task_state(waiter) == 'S'))
		errx(1, "%s: the waiter did not wait", lock->peer->name);
	if (busy) {
		spinner = start_spinner();
		/* It starts at this process's priority, and gives the CPU back as it lowers it. */
		sched_yield();
	}

	killed_ns = now_ns();
	MUST(kill(holder, SIGKILL));
	/* The waiter first, so that reaping the holder does not get in its way. */
	reap(waiter);
	MUST(waitpid(holder, NULL, 0));
	if (busy)
		end_process(spinner);
	return relay->entered_ns - killed_ns;
}

MEASURE(kill)
{
	struct lock locks[] = {
		new_lock(&ksem_peer, 1), new_lock(&sysv_peer, 1), new_lock(&flock_peer, 1),
	};

	for (int busy = 0; busy <= 1; busy++) {
		if (busy)
			take_over_one_cpu();
		for_each_round(KILLS) {
			for (size_t i = 0; i < ARRAY_SIZE(locks); i++)
				report(busy ? "kill-busy" : "kill", locks[i].peer->name, "ns",
				       time_one_kill(&locks[i], busy));
		}
	}
}
