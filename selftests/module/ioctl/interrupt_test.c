// SPDX-License-Identifier: GPL-2.0-only
/* Waits that a deadline, a signal or job control cuts short. */
#include "fixture.h"

CASE(deadline_ends_the_wait_and_never_early)
{
	int sem = raw_create(name, 2);
	uint64_t deadline = now_ns() + 50 * MSEC;

	ASSERT_EQ(0, raw_down(sem, 1));
	ASSERT_EQ(-ETIMEDOUT, raw_down_until(sem, 2, deadline));
	ASSERT_LE(deadline, now_ns());
	ASSERT_STREQ("1", weights(sem));
	ASSERT_EQ(1, count_free(sem));
}

CASE(past_deadline_still_takes_free_permits)
{
	int sem = raw_create(name, 2);

	ASSERT_EQ(0, raw_down_until(sem, 1, 0));
	ASSERT_EQ(0, raw_down_until(sem, 1, now_ns() - 1));
	ASSERT_EQ(-ETIMEDOUT, raw_down_until(sem, 1, 0));
}

CASE(farthest_deadlines_wait)
{
	static const uint64_t deadlines[] = { INT64_MAX, INT64_MAX + 1ULL, UINT64_MAX };
	int sem = raw_create(name, 0);
	struct child waiters[3];

	for (int i = 0; i < 3; i++) {
		CHILD(&waiters[i]) {
			_exit(-raw_down_until(sem, 1, deadlines[i]));
		}
	}
	ASSERT_TRUE(wait_for_waiters(sem, 3));
	ASSERT_EQ(0, raw_resize(sem, 3));
	for (int i = 0; i < 3; i++)
		ASSERT_EQ(0, child_wait(&waiters[i]));
}

CASE(deadline_is_met_behind_the_head_too)
{
	int sem = raw_create(name, 0);

	child_waiting(sem, 1);
	ASSERT_EQ(-ETIMEDOUT, raw_down_until(sem, 2, now_ns() + 20 * MSEC));
	ASSERT_STREQ("w1", weights(sem));
}

CASE(timed_out_head_makes_way)
{
	int sem = raw_create(name, 2), next;
	uint64_t wait = 20 * MSEC;
	struct child head;
	bool behind;

	ASSERT_EQ(0, raw_down(sem, 1));
	/* Until the head has waited long enough for a request to get in behind it */
	do {
		CHILD(&head) {
			child_report(&head, raw_down_until(sem, 2, now_ns() + wait));
			child_pause(&head);
		}
		ASSERT_TRUE(WAIT_FOR(raw_waiters(sem) || readable(head.socket)));
		next = request(sem, 1);
		behind = !readable(next);
		ASSERT_EQ(-ETIMEDOUT, child_result(&head));
		ASSERT_TRUE(readable(next));
		ASSERT_EQ(0, raw_cancel(next));
		wait *= 2;
	} while (!behind);
}

CASE(time_out_leaves_no_signal_behind)
{
	int sem = raw_create(name, 0);

	for (int round = 0; round < 10; round++) {
		ASSERT_EQ(-ETIMEDOUT, raw_down_until(sem, 1, now_ns() + 2 * MSEC));
		ASSERT_EQ(0, or_errno(poll(NULL, 0, 1)));
	}
}

CASE(signal_ends_every_kind_of_blocking_wait)
{
	int sem = raw_create(name, 3);
	struct child waiter;

	on_signal(SIGUSR1, do_nothing, 0);
	ASSERT_EQ(0, raw_down(sem, 1));
	CHILD(&waiter) {
		child_report(&waiter, raw_down(sem, 3));
		child_report(&waiter, raw_acquire(sem, .permits = 3));
		child_report(&waiter, raw_down_until(sem, 3, now_ns() + TEST_SECONDS * SEC));
		child_pause(&waiter);
	}
	for (int i = 0; i < 3; i++) {
		ASSERT_TRUE(wait_for_waiters(sem, 1));
		kill(waiter.pid, SIGUSR1);
		ASSERT_EQ(-EINTR, child_result(&waiter));
	}
	ASSERT_STREQ("1", weights(sem));
	ASSERT_EQ(2, count_free(sem));
}

CASE(signal_ends_a_wait_behind_the_head)
{
	int sem = raw_create(name, 0);
	struct child waiter;

	on_signal(SIGUSR1, do_nothing, 0);
	child_waiting(sem, 1);
	waiter = child_waiting(sem, 2);
	kill(waiter.pid, SIGUSR1);
	ASSERT_EQ(-EINTR, child_result(&waiter));
	ASSERT_STREQ("w1", weights(sem));
}

CASE(restarts_do_not_put_off_the_deadline)
{
	int sem = raw_create(name, 0);
	struct child waiter;

	on_signal(SIGUSR1, do_nothing, SA_RESTART);
	CHILD(&waiter) {
		uint64_t deadline = now_ns() + 200 * MSEC;

		EXPECT_EQ(-ETIMEDOUT, raw_down_until(sem, 1, deadline));
		child_report(&waiter, now_ns() >= deadline);
	}
	ASSERT_TRUE(WAIT_FOR(!kill(waiter.pid, SIGUSR1) && readable_within(waiter.socket, 10)));
	ASSERT_EQ(true, child_result(&waiter));
}

CASE(ignored_and_blocked_signals_keep_the_place)
{
	int sem = raw_create(name, 0);
	struct child first;
	sigset_t blocked;

	sigemptyset(&blocked);
	sigaddset(&blocked, SIGUSR2);
	sigprocmask(SIG_BLOCK, &blocked, NULL);
	on_signal(SIGUSR1, SIG_IGN, 0);
	first = child_waiting(sem, 1);
	child_waiting(sem, 1);
	kill(first.pid, SIGUSR1);
	kill(first.pid, SIGUSR2);
	ASSERT_TRUE(WAIT_FOR(task_state(first.pid) == 'S'));
	ASSERT_EQ(0, raw_resize(sem, 1));
	ASSERT_EQ(0, child_result(&first));
}

CASE(stopped_holder_keeps_its_permits)
{
	int sem = raw_create(name, 1);
	struct child holder = child_holding(sem, 1);

	kill(holder.pid, SIGSTOP);
	ASSERT_EQ(holder.pid, waitpid(holder.pid, NULL, WUNTRACED));
	ASSERT_EQ(-EAGAIN, raw_try(sem, 1));
	kill(holder.pid, SIGCONT);
	ASSERT_EQ(0, child_release(&holder));
}

TEST_HARNESS_MAIN
