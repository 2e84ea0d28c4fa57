// SPDX-License-Identifier: GPL-2.0-only
/* Polled requests. */
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/timerfd.h>

#include "fixture.h"

CASE(readable_once_decided_and_held_once_collected)
{
	int sem = raw_create(name, 0), polled = request(sem, 2);
	uint64_t id = raw_who(sem, 0).id;

	ASSERT_EQ(FD_CLOEXEC, fcntl(polled, F_GETFD));
	ASSERT_FALSE(readable(polled));
	ASSERT_EQ(-EAGAIN, raw_collect(polled));
	ASSERT_EQ(KSEM_WHO_WAITING | KSEM_WHO_POLLED, raw_who(sem, 0).flags);
	ASSERT_EQ(getpid(), raw_who(sem, 0).pid);

	ASSERT_EQ(0, raw_resize(sem, 2));
	ASSERT_TRUE(readable(polled));
	ASSERT_TRUE(readable(polled));
	ASSERT_EQ(2, raw_held(sem));
	ASSERT_EQ(id, raw_who(sem, 0).id);
	ASSERT_EQ(KSEM_WHO_POLLED, raw_who(sem, 0).flags);
	ASSERT_EQ(-EPERM, raw_up(sem, 1));

	ASSERT_EQ(0, raw_collect(polled));
	ASSERT_EQ(0, raw_who(sem, 0).flags);
	ASSERT_EQ(-EALREADY, raw_collect(polled));
	ASSERT_EQ(-EALREADY, raw_cancel(polled));
	ASSERT_TRUE(readable(polled));
	close(polled);
	ASSERT_STREQ("2", weights(sem));
	ASSERT_EQ(0, raw_up(sem, 2));
}

CASE(collected_grant_joins_the_existing_hold)
{
	int sem = raw_create(name, 3), polled;
	uint64_t id;

	ASSERT_EQ(0, raw_down(sem, 1));
	id = raw_who(sem, 0).id;
	polled = request(sem, 2);
	ASSERT_STREQ("1 2", weights(sem));
	ASSERT_EQ(1, raw_release(sem, .flags = KSEM_RELEASE_ALL));
	ASSERT_EQ(0, raw_down(sem, 1));
	ASSERT_NE(id, raw_who(sem, 1).id);
	id = raw_who(sem, 1).id;
	ASSERT_EQ(0, raw_collect(polled));
	ASSERT_STREQ("3", weights(sem));
	ASSERT_EQ(id, raw_who(sem, 0).id);
}

CASE(grant_outlasts_a_forced_removal_and_keeps_its_id_and_place)
{
	int sem = raw_create(name, 3), polled = request(sem, 2);
	uint64_t id = raw_who(sem, 0).id;

	child_holding(sem, 1);
	ASSERT_EQ(2, raw_info(sem).holders);
	ASSERT_EQ(0, raw_remove(sem, KSEM_REMOVE_FORCE));
	ASSERT_EQ(0, raw_collect(polled));
	ASSERT_STREQ("2 1", weights(sem));
	ASSERT_EQ(id, raw_who(sem, 0).id);
	ASSERT_EQ(0, raw_up(sem, 2));
}

CASE(failure_is_collected_once)
{
	int sem = raw_create(name, 0), polled = request(sem, 2);

	ASSERT_EQ(0, raw_resize(sem, 1));
	ASSERT_EQ(-ERANGE, raw_collect(polled));
	ASSERT_EQ(-EALREADY, raw_collect(polled));
}

static void check_ending(struct __test_metadata *_metadata, int (*end)(int))
{
	int sem = raw_create(name, 3), head, granted, last;

	ASSERT_EQ(0, raw_down(sem, 1));
	head = request(sem, 3);
	granted = request(sem, 2);
	last = request(sem, 1);
	ASSERT_EQ(0, end(head));
	ASSERT_STREQ("1 2 w1", weights(sem));
	ASSERT_EQ(0, end(granted));
	ASSERT_TRUE(readable(last));
	ASSERT_STREQ("1 1", weights(sem));
	ASSERT_EQ(1, count_free(sem));
}

CASE(close_leaves_the_queue_or_returns_the_grant)
{
	check_ending(_metadata, close);
}

CASE(cancel_leaves_the_queue_or_returns_the_grant)
{
	check_ending(_metadata, raw_cancel);
}

CASE(cancelled_request_is_over)
{
	int sem = raw_create(name, 0), polled = request(sem, 1);

	ASSERT_EQ(0, raw_cancel(polled));
	ASSERT_EQ(0, raw_resize(sem, 1));
	ASSERT_EQ(-EALREADY, raw_collect(polled));
	ASSERT_EQ(-EALREADY, raw_cancel(polled));
	ASSERT_TRUE(readable(polled));
	close(polled);
	ASSERT_EQ(1, count_free(sem));
}

CASE(only_the_last_close_cancels)
{
	int sem = raw_create(name, 0), handle = raw_open(name);
	int polled = request(handle, 1), copy = dup(polled);

	close(handle);
	close(polled);
	ASSERT_STREQ("w1", weights(sem));
	close(copy);
	ASSERT_STREQ("", weights(sem));
}

CASE(forked_child_can_neither_collect_nor_cancel)
{
	int sem = raw_create(name, 1), polled = request(sem, 1);
	struct child child;

	CHILD(&child) {
		EXPECT_EQ(-EPERM, raw_collect(polled));
		EXPECT_EQ(-EPERM, raw_cancel(polled));
	}
	ASSERT_EQ(0, child_wait(&child));
	ASSERT_EQ(0, raw_collect(polled));
	ASSERT_EQ(0, raw_up(sem, 1));
}

static void *collect(void *polled)
{
	return (void *)(long)(becomes_readable(*(int *)polled) ? raw_collect(*(int *)polled) : 1);
}

CASE(any_thread_polls_and_collects)
{
	int sem = raw_create(name, 0), polled = request(sem, 1);
	pthread_t thread = start_thread(collect, &polled);

	ASSERT_EQ(0, raw_resize(sem, 1));
	ASSERT_EQ(0, join_thread(thread));
	ASSERT_EQ(0, raw_up(sem, 1));
}

CASE(exit_ends_requests_whose_descriptors_live_on)
{
	int sem = raw_create(name, 2);
	struct child job;

	CHILD(&job) {
		int granted = request(sem, 1);

		request(sem, 2);
		EXPECT_STREQ("1 w2", weights(sem));
		if (!fork()) {
			child_pause(&job);
			child_report(&job, raw_collect(granted));
		}
	}
	ASSERT_EQ(job.pid, waitpid(job.pid, NULL, 0));
	ASSERT_STREQ("", weights(sem));
	ASSERT_EQ(2, count_free(sem));
	ASSERT_EQ(-EPERM, child_release(&job));
}

CASE(place_is_kept_through_signals_and_stops)
{
	int sem = raw_create(name, 0);
	struct child job;

	on_signal(SIGUSR1, do_nothing, 0);
	CHILD(&job) {
		struct pollfd entry = { .fd = request(sem, 1), .events = POLLIN };

		child_report(&job, or_errno(poll(&entry, 1, -1)));
		raise(SIGSTOP);
		child_report(&job, raw_collect(entry.fd));
	}
	ASSERT_TRUE(wait_for_waiters(sem, 1));
	request(sem, 2);
	ASSERT_TRUE(WAIT_FOR(!kill(job.pid, SIGUSR1) && readable(job.socket)));
	ASSERT_EQ(-EINTR, child_result(&job));
	ASSERT_EQ(job.pid, waitpid(job.pid, NULL, WUNTRACED));

	/* The grant needs no running thread behind it. */
	ASSERT_EQ(0, raw_resize(sem, 2));
	ASSERT_STREQ("1 w2", weights(sem));
	kill(job.pid, SIGCONT);
	ASSERT_EQ(0, child_result(&job));
}

static int watch(int epoll, int fd)
{
	struct epoll_event event = { .events = EPOLLIN | EPOLLET, .data.fd = fd };

	return epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &event);
}

CASE(epoll_takes_the_first_and_cancels_the_rest_losing_nothing)
{
	int sems[2] = { raw_create(name, 1), raw_create(other, 1) }, polled[2];
	int epoll = epoll_create1(0), timer = timerfd_create(CLOCK_MONOTONIC, 0);
	struct itimerspec soon = { .it_value.tv_nsec = MSEC };
	struct epoll_event events[4];
	struct child holders[2];

	for (int i = 0; i < 2; i++)
		holders[i] = child_holding(sems[i], 1);
	for (int i = 0; i < 2; i++) {
		polled[i] = request(sems[i], 1);
		ASSERT_EQ(0, watch(epoll, polled[i]));
	}
	ASSERT_EQ(0, watch(epoll, timer));
	ASSERT_EQ(0, watch(epoll, holders[0].socket));

	ASSERT_EQ(0, timerfd_settime(timer, 0, &soon, NULL));
	ASSERT_EQ(1, epoll_wait(epoll, events, 4, PATIENCE_SECONDS * 1000));
	ASSERT_EQ(timer, events[0].data.fd);

	kill(holders[1].pid, SIGKILL);
	ASSERT_EQ(1, epoll_wait(epoll, events, 4, PATIENCE_SECONDS * 1000));
	ASSERT_EQ(polled[1], events[0].data.fd);
	ASSERT_EQ(0, raw_collect(polled[1]));

	/* The loser is granted just before it is dropped. */
	ASSERT_EQ(0, child_release(&holders[0]));
	close(polled[0]);
	close(polled[1]);
	ASSERT_EQ(1, count_free(sems[0]));
	ASSERT_EQ(0, count_free(sems[1]));
}

CASE(no_descriptor_no_request)
{
	int sem = raw_create(name, 1);
	struct rlimit none = {};

	ASSERT_EQ(0, setrlimit(RLIMIT_NOFILE, &none));
	ASSERT_EQ(-EMFILE, request(sem, 1));
	ASSERT_STREQ("", weights(sem));
	ASSERT_EQ(0, raw_info(sem).grants);
	ASSERT_EQ(1, count_free(sem));
}

TEST_HARNESS_MAIN
