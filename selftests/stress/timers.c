// SPDX-License-Identifier: GPL-2.0-only
/*
 * Timers: time limits and tokens that come due every few milliseconds, against releases, exits,
 * changes of the settings and removal. Only a process that has held for its time may be signalled,
 * and the witness driver must never see more users than the limit.
 */
#include <sched.h>

#include "../lib/driver/witness.h"
#include "runner.h"

#define NAME		PREFIX "timers"
#define WORKERS		6
#define LIMIT		2
#define SHORTEST_NS	(2 * MSEC)

static struct {
	atomic_ulong holds, terms, kills;
} *counts;

static volatile uint64_t first_asked_ns;

static void on_term(int signal __attribute__((unused)))
{
	if (!first_asked_ns || now_ns() - first_asked_ns < SHORTEST_NS)
		fail("SIGTERM before any hold could have expired");
	counts->terms++;
}

static struct ksem_ioc_config_v2 random_terms(void)
{
	struct ksem_ioc_config_v2 config = {
		.base.set = KSEM_CONFIG_MAX_HOLD | KSEM_CONFIG_RATE | KSEM_CONFIG_INHERIT,
		.inherit = can_inherit() && one_in(2),
	};

	if (!one_in(6)) {
		config.base.set |= KSEM_CONFIG_GRACE;
		config.max_hold_ns = SHORTEST_NS + below(20 * MSEC);
		config.grace_ns = one_in(3) ? below(10 * MSEC) : DAY;
	}
	if (one_in(2)) {
		config.rate = 1 + below(2);
		config.rate_period_ns = MSEC + below(8 * MSEC);
	}
	return config;
}

static int take(int sem)
{
	int polled, result;

	if (!one_in(3))
		return one_in(2) ? raw_down(sem, 1) : raw_down_until(sem, 1, now_ns() + below(9 * MSEC));
	polled = raw_request(sem, .permits = 1);
	if (polled < 0)
		return polled;
	readable_within(polled, below(10));
	result = raw_collect(polled);
	close(polled);
	return result;
}

static NORETURN void work(int sem)
{
	signal(SIGTERM, on_term);
	if (one_in(3))
		sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 + below(5) });
	while (!one_in(20)) {
		int result, device;

		first_asked_ns = first_asked_ns ?: now_ns();
		result = take(sem);
		if (result == -EIDRM)
			break;
		if (result == -ETIMEDOUT || result == -EAGAIN)
			continue;
		MUST(result);
		device = SYS(open(WITNESS_DEVICE, O_RDWR));
		counts->holds++;
		usleep(below(15000));
		if (one_in(10))
			break;
		close(device);
		EXPECT(0, raw_up(sem, 1));
	}
	_exit(0);
}

static void start_worker(int sem)
{
	uint64_t stream = random_bits();

	if (SYS(fork()))
		return;
	random_stream(stream);
	work(sem);
}

static bool reap(int flags)
{
	int status;

	if (waitpid(-1, &status, flags) <= 0)
		return false;
	if (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL)
		counts->kills++;
	else
		EXPECT(0, status);
	return true;
}

/* One semaphore's life, which ends in a removal under its users or in an audit. */
static void live(unsigned long holds)
{
	int sem = MUST(raw_create(NAME, LIMIT));
	bool remove = !one_in(3);

	for (int i = 0; i < WORKERS; i++)
		start_worker(sem);
	for (holds += counts->holds; counts->holds < holds; usleep(below(20000))) {
		unsigned long before = counts->holds;
		struct ksem_ioc_config_v2 config = random_terms();

		MUST(raw_ioctl(sem, KSEM_IOC_SET_V2, &config));
		while (reap(WNOHANG))
			start_worker(sem);
		if (WAIT_FOR(counts->holds != before || (reap(WNOHANG) && (start_worker(sem), false))))
			progress();
	}
	if (remove)
		EXPECT(0, raw_remove(sem, KSEM_REMOVE_FORCE));
	while (reap(0))
		progress();
	EXPECT(0, raw_held(sem));
	if (!remove) {
		drop_options(sem);
		expect_all_free(sem);
		EXPECT(0, raw_remove(sem, 0));
	}
	close(sem);
}

static void timers(void)
{
	long close_ms = MUST(witness_get("close_ms"));

	counts = shared_memory(sizeof(*counts));
	MUST(witness_reset(LIMIT) ?: witness_set("close_ms", 1));
	while (counts->holds < amount(500, 3000, 20000) || !counts->terms || !counts->kills)
		live(20 + below(100));
	MUST(witness_set("close_ms", close_ms));
	summary("%lu holds, %lu of them signalled, %lu killed", counts->holds, counts->terms,
		counts->kills);
}

int main(int argc, char **argv)
{
	static const struct stress_case cases[] = { { "timers", timers } };

	return run_cases(argc, argv, cases, ARRAY_SIZE(cases));
}
