// SPDX-License-Identifier: GPL-2.0-only
/* From SIGKILL for the holder to the return of the next one's acquire. */
#include <signal.h>
#include <stdatomic.h>
#include <sys/wait.h>

#include "bench.h"

#define KILLS 15

struct relay {
	atomic_bool holding, asking;
	uint64_t entered_ns;
};

static double time_one_kill(const struct peer *peer)
{
	struct relay *relay = shared_memory(sizeof(*relay));
	pid_t holder, waiter;
	uint64_t killed_ns;

	holder = fork_worker(peer);
	if (!holder) {
		MUST(peer->acquire(1));
		relay->holding = true;
		pause();
		_exit(1);
	}
	if (!WAIT_FOR(relay->holding))
		errx(1, "%s: the holder did not get in", peer->name);

	waiter = fork_worker(peer);
	if (!waiter) {
		/* Takes the clock's page faults beforehand. */
		relay->entered_ns = now_ns();
		relay->asking = true;
		MUST(peer->acquire(1));
		relay->entered_ns = now_ns();
		MUST(peer->release(1));
		_exit(0);
	}
	if (!WAIT_FOR(relay->asking && task_state(waiter) == 'S'))
		errx(1, "%s: the waiter did not wait", peer->name);

	killed_ns = now_ns();
	MUST(kill(holder, SIGKILL));
	/* The waiter first, so that reaping the holder does not get in its way. */
	MUST(waitid(P_PID, waiter, &(siginfo_t){}, WEXITED | WNOWAIT));
	MUST(waitpid(holder, NULL, 0));
	reap_workers();
	return relay->entered_ns - killed_ns;
}

void measure_kill(void)
{
	for_each_peer(peer) {
		double samples[KILLS];

		if (!peer->survives_kill || !peer->create(1))
			continue;
		for (int i = 0; i < KILLS; i++)
			samples[i] = time_one_kill(peer);
		report("kill", peer->name, "ns", samples, KILLS);
	}
}
