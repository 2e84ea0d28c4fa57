// SPDX-License-Identifier: GPL-2.0-only
/*
 * Calls that race a deadline, a signal or a death. Where a release races the first waiter's,
 * a polled request stands second, and exactly one of the two must get the permit.
 */
#include "fixture.h"

#define ROUNDS 300
#define KILLS 100

/* Steers the release towards the moment at which either side may win, on any machine. */
struct aim {
	int64_t delay_ns;	/* of the release after the other event */
	int streak;		/* positive while the waiter keeps winning */
	int wins, losses;
};

static void adjust(struct aim *aim, bool waiter_won)
{
	int direction = waiter_won ? 1 : -1;

	aim->streak = aim->streak * direction > 0 ? aim->streak + direction : direction;
	aim->delay_ns += aim->streak * 3000LL;
	aim->wins += waiter_won;
	aim->losses += !waiter_won;
}

static bool more_rounds(const struct aim *aim, int rounds)
{
	return aim->wins + aim->losses < rounds || aim->wins < 5 || aim->losses < 5;
}

static void spin_until(uint64_t time)
{
	while (now_ns() < time)
		;
}

/* Reports each wait, then its release of what it may or may not have got. */
static struct child start_waiter(int sem)
{
	struct child waiter;

	CHILD(&waiter) {
		uint64_t deadline;

		while (TEMP_FAILURE_RETRY(read(waiter.socket, &deadline, sizeof(deadline))) > 0) {
			child_report(&waiter, deadline ? raw_down_until(sem, 1, deadline) :
							 raw_down(sem, 1));
			child_pause(&waiter);
			child_report(&waiter, raw_up(sem, 1));
		}
	}
	return waiter;
}

static void start_wait(int sem, const struct child *waiter, uint64_t deadline)
{
	if (write(waiter->socket, &deadline, sizeof(deadline)) < 0)
		die("start_wait");
	while (!raw_waiters(sem) && !readable(waiter->socket))
		sched_yield();
}

/* Leaves the caller holding the permit again. */
static void check_one_winner(struct __test_metadata *_metadata, int sem, struct aim *aim,
			     const struct child *waiter, int second, int error)
{
	long result = child_result(waiter);
	bool won = !result;

	ASSERT_EQ(won ? 0 : error, result);
	ASSERT_EQ(!won, readable(second));
	ASSERT_STREQ(won ? "1 w1" : "1", weights(sem));
	ASSERT_EQ(won ? 0 : -EPERM, child_release(waiter));
	ASSERT_EQ(0, raw_collect(second));
	ASSERT_EQ(-EAGAIN, raw_try(sem, 1));
	close(second);
	adjust(aim, won);
}

CASE(release_against_deadline)
{
	int sem = raw_create(name, 1), second;
	struct child waiter = start_waiter(sem);
	int64_t notice = MSEC;
	struct aim aim = {};

	ASSERT_EQ(0, raw_down(sem, 1));
	while (more_rounds(&aim, ROUNDS)) {
		uint64_t deadline = now_ns() + notice;

		start_wait(sem, &waiter, deadline);
		second = request(sem, 1);
		/* As little notice as gets both into the queue before the release is due */
		notice += now_ns() > deadline + aim.delay_ns ? notice / 8 : -notice / 32;
		spin_until(deadline + aim.delay_ns);
		ASSERT_EQ(0, raw_up(sem, 1));
		check_one_winner(_metadata, sem, &aim, &waiter, second, -ETIMEDOUT);
	}
	ASSERT_EQ(aim.losses, raw_info(sem).timeouts);
	TH_LOG("%d grants, %d time-outs", aim.wins, aim.losses);
}

static int signal_and_release(int sem, pid_t pid, int number, int64_t delay_ns)
{
	int result = delay_ns < 0 ? raw_up(sem, 1) : or_errno(kill(pid, number));

	spin_until(now_ns() + llabs(delay_ns));
	return result ?: delay_ns < 0 ? or_errno(kill(pid, number)) : raw_up(sem, 1);
}

CASE(release_against_signal)
{
	int sem = raw_create(name, 1), second;
	struct aim aim = {};
	struct child waiter;

	on_signal(SIGUSR1, do_nothing, 0);
	waiter = start_waiter(sem);
	ASSERT_EQ(0, raw_down(sem, 1));
	while (more_rounds(&aim, ROUNDS)) {
		start_wait(sem, &waiter, 0);
		second = request(sem, 1);
		ASSERT_EQ(0, signal_and_release(sem, waiter.pid, SIGUSR1, aim.delay_ns));
		check_one_winner(_metadata, sem, &aim, &waiter, second, -EINTR);
	}
	TH_LOG("%d grants, %d interruptions", aim.wins, aim.losses);
}

CASE(release_against_death)
{
	int sem = raw_create(name, 1);
	struct aim aim = {};

	ASSERT_EQ(0, raw_down(sem, 1));
	while (more_rounds(&aim, KILLS)) {
		struct child waiter = child_waiting(sem, 1);
		uint64_t grants = raw_info(sem).grants;
		int second = request(sem, 1);

		ASSERT_EQ(0, signal_and_release(sem, waiter.pid, SIGKILL, aim.delay_ns));
		ASSERT_EQ(128 + SIGKILL, child_wait(&waiter));
		ASSERT_TRUE(becomes_readable(second));
		ASSERT_EQ(0, raw_collect(second));
		ASSERT_STREQ("1", weights(sem));
		ASSERT_EQ(-EAGAIN, raw_try(sem, 1));
		close(second);
		adjust(&aim, raw_info(sem).grants == grants + 2);
	}
	TH_LOG("%d died holding, %d died waiting", aim.wins, aim.losses);
}

/* A large weight is gathered in steps, so its waiter can die with only a part of it. */
CASE(heavy_waiter_killed_on_arrival_leaves_the_next_its_permits)
{
	enum { HEAVY = 1026 };
	int sem = raw_create(name, HEAVY);
	struct child victim, next;

	for (int round = 0; round < KILLS; round++) {
		ASSERT_EQ(0, raw_try(sem, 1));
		CHILD(&victim) {
			child_report(&victim, 0);
			raw_down(sem, HEAVY);
		}
		while (!readable(victim.socket))
			;
		spin_until(now_ns() + round * round * 100);
		ASSERT_TRUE(child_kill(&victim));
		next = child_waiting(sem, HEAVY);
		ASSERT_EQ(0, raw_up(sem, 1));
		ASSERT_EQ(0, child_result(&next));
		ASSERT_TRUE(child_kill(&next));
	}
}

CASE(acquiring_for_a_process_as_it_exits_leaves_it_nothing)
{
	int sem = raw_create(name, 1), pidfd, result;
	struct child shell;

	for (int round = 0; round < KILLS; round++) {
		shell = child_idle();
		pidfd = child_pidfd(&shell);
		kill(shell.pid, SIGKILL);
		do
			result = acquire_for(sem, 1, pidfd) ?: release_for(sem, 1, pidfd);
		while (result >= 0);
		ASSERT_TRUE(result == -ESRCH || result == -EPERM);
		ASSERT_EQ(128 + SIGKILL, child_wait(&shell));
		ASSERT_STREQ("", weights(sem));
		ASSERT_EQ(1, count_free(sem));
		close(pidfd);
	}
}

/* The waiter is saving its place for the restart, which nothing may keep after the removal. */
CASE(removal_against_a_restarting_signal)
{
	on_signal(SIGUSR1, do_nothing, SA_RESTART);
	for (int round = 0; round < KILLS; round++) {
		int sem = raw_create(name, 0);
		struct child waiter = child_waiting(sem, 1);

		kill(waiter.pid, SIGUSR1);
		spin_until(now_ns() + round * round * 100);
		ASSERT_EQ(0, raw_remove(sem, KSEM_REMOVE_FORCE));
		ASSERT_EQ(-EIDRM, child_result(&waiter));
		ASSERT_TRUE(child_kill(&waiter));
		close(sem);
	}
}

TEST_HARNESS_MAIN
