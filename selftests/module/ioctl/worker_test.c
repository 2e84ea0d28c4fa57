// SPDX-License-Identifier: GPL-2.0-only
/*
 * No hand-off to a sleeping waiter depends on a worker being scheduled.
 *
 * The test, the holder and the waiter share one CPU, in rising order of
 * priority, and lower real-time tasks spin on every CPU. So when the test runs
 * again after the event, the waiter has had its turn, unless nothing woke it.
 */
#include <sys/epoll.h>

#include "fixture.h"
#include "realtime.h"

enum { SPINNER = 10, TEST = 20, HOLDER = 30, WAITER = 50 };
enum wait { BLOCKING, DEADLINE, POLL, EPOLL };

static cpu_set_t all_cpus;

static void take_one_cpu(void)
{
	if (sched_getaffinity(0, sizeof(all_cpus), &all_cpus))
		die("sched_getaffinity");
	stay_on(sched_getcpu());
	become_fifo(TEST);
}

static int wait_for_permit(int sem, enum wait how)
{
	struct epoll_event event = { .events = EPOLLIN | EPOLLET };
	int polled, epoll;

	if (how == BLOCKING)
		return raw_down(sem, 1);
	if (how == DEADLINE)
		return raw_down_until(sem, 1, now_ns() + TEST_SECONDS * SEC);
	polled = request(sem, 1);
	if (how == POLL) {
		readable_within(polled, -1);
	} else {
		epoll = epoll_create1(0);
		epoll_ctl(epoll, EPOLL_CTL_ADD, polled, &event);
		epoll_wait(epoll, &event, 1, -1);
	}
	return raw_collect(polled);
}

/* Its pages are locked, since one read from a file would let the test run too early. */
static struct child start_waiter(int sem, enum wait how)
{
	int before = raw_waiters(sem);
	struct child waiter;

	CHILD(&waiter) {
		become_fifo(WAITER);
		if (mlockall(MCL_CURRENT))
			die("mlockall");
		child_report(&waiter, wait_for_permit(sem, how));
		child_pause(&waiter);
	}
	if (!wait_for_waiters(sem, before + 1) || !WAIT_FOR(task_state(waiter.pid) == 'S'))
		die("the waiter never slept");
	return waiter;
}

static struct child start_holder(int sem, unsigned int permits)
{
	struct child holder;

	become_fifo(HOLDER);
	holder = child_holding(sem, permits);
	become_fifo(TEST);
	return holder;
}

static void check_death(struct __test_metadata *_metadata, const struct child *holder,
			const struct child *waiter)
{
	spin_on(&all_cpus, SPINNER);
	ASSERT_TRUE(child_kill(holder));
	ASSERT_TRUE(readable(waiter->socket));
	ASSERT_EQ(0, child_result(waiter));
}

static void check_only_waiter(struct __test_metadata *_metadata, enum wait how)
{
	int sem = raw_create(name, 1);
	struct child holder, waiter;

	take_one_cpu();
	holder = start_holder(sem, 1);
	waiter = start_waiter(sem, how);
	check_death(_metadata, &holder, &waiter);
}

CASE(dead_holders_permit_reaches_a_blocking_waiter)
{
	check_only_waiter(_metadata, BLOCKING);
}

CASE(dead_holders_permit_reaches_a_waiter_with_a_deadline)
{
	check_only_waiter(_metadata, DEADLINE);
}

CASE(dead_holders_permit_reaches_a_waiter_in_poll)
{
	check_only_waiter(_metadata, POLL);
}

CASE(dead_holders_permit_reaches_a_waiter_in_epoll)
{
	check_only_waiter(_metadata, EPOLL);
}

CASE(dead_holders_permits_reach_a_waiter_behind_a_request_that_nobody_polls)
{
	int sem = raw_create(name, 2);
	struct child holder, waiter;

	take_one_cpu();
	holder = start_holder(sem, 2);
	request(sem, 1);
	waiter = start_waiter(sem, BLOCKING);
	check_death(_metadata, &holder, &waiter);
}

CASE(dead_holders_permits_reach_a_waiter_behind_one_that_gets_no_cpu)
{
	int sem = raw_create(name, 2);
	struct child holder, normal, waiter;

	take_one_cpu();
	holder = start_holder(sem, 2);
	normal = child_waiting(sem, 1);
	ASSERT_EQ(0, sched_setscheduler(normal.pid, SCHED_OTHER, &(struct sched_param){}));
	waiter = start_waiter(sem, BLOCKING);
	check_death(_metadata, &holder, &waiter);
}

CASE(dead_process_with_a_polled_request_makes_way)
{
	int sem = raw_create(name, 2);
	struct child head, waiter;

	take_one_cpu();
	ASSERT_EQ(0, raw_down(sem, 1));
	CHILD(&head) {
		become_fifo(HOLDER);
		child_report(&head, request(sem, 2));
		child_pause(&head);
	}
	ASSERT_LE(0, child_result(&head));
	waiter = start_waiter(sem, BLOCKING);
	check_death(_metadata, &head, &waiter);
}

CASE(dead_keepers_permit_reaches_a_waiter)
{
	int sem = raw_create(name, 1);
	struct child keeper, waiter;

	take_one_cpu();
	CHILD(&keeper) {
		become_fifo(HOLDER);
		child_report(&keeper, raw_down(sem, 1) ?: raw_keep(sem, 0));
		child_pause(&keeper);
	}
	ASSERT_LE(0, child_result(&keeper));
	waiter = start_waiter(sem, BLOCKING);
	check_death(_metadata, &keeper, &waiter);
}

/* Timers on one CPU fire in order, and the token's is due before the test's. */
static void check_token(struct __test_metadata *_metadata, enum wait how)
{
	int sem = create_with_options(name, 2, KSEM_CONFIG_RATE, .rate = 1,
				      .rate_period_ns = 3600 * SEC);
	struct child waiter;

	take_one_cpu();
	ASSERT_EQ(0, raw_down(sem, 1));
	waiter = start_waiter(sem, how);
	spin_on(&all_cpus, SPINNER);
	ASSERT_EQ(0, set_options(sem, KSEM_CONFIG_RATE, .rate = 1, .rate_period_ns = 20 * MSEC));
	usleep(60000);
	ASSERT_TRUE(readable(waiter.socket));
	ASSERT_EQ(0, child_result(&waiter));
}

CASE(token_reaches_a_blocking_waiter)
{
	check_token(_metadata, BLOCKING);
}

CASE(token_reaches_a_waiter_in_poll)
{
	if (read_text("/sys/kernel/realtime")[0] == '1')
		SKIP(return, "PREEMPT_RT wakes no poll from a timer's interrupt");
	check_token(_metadata, POLL);
}

/* The first token's hold expires before the second token is due. */
CASE(token_reaches_a_waiter_while_an_expiry_awaits_the_worker)
{
	int sem = create_with_options(name, 3, KSEM_CONFIG_RATE, .rate = 1,
				      .rate_period_ns = 3600 * SEC);
	struct child waiter;

	signal(SIGTERM, SIG_IGN);
	take_one_cpu();
	ASSERT_EQ(0, raw_down(sem, 1));
	ASSERT_LE(0, request(sem, 1));
	waiter = start_waiter(sem, BLOCKING);
	spin_on(&all_cpus, SPINNER);
	ASSERT_EQ(0, set_options(sem, KSEM_CONFIG_RATE | KSEM_CONFIG_MAX_HOLD | KSEM_CONFIG_GRACE,
				 .rate = 1, .rate_period_ns = 20 * MSEC, .max_hold_ns = MSEC,
				 .grace_ns = 3600 * SEC));
	/* A late timer puts the next token off, so sleep once for each. */
	for (int i = 0; i < 3; i++)
		usleep(30000);
	ASSERT_TRUE(readable(waiter.socket));
	ASSERT_EQ(0, child_result(&waiter));
}

TEST_HARNESS_MAIN
