// SPDX-License-Identifier: GPL-2.0-only
/* Seeing inside: records, statistics and fdinfo. */
#include <sys/resource.h>

#include <sys/epoll.h>

#include "fixture.h"

#define MANY 10000

/* Ages go by the clock tick, which is at most this long. */
#define TICK (10 * MSEC)

/* The time of the last tick, which a stalled virtual CPU leaves far behind now_ns() */
static uint64_t tick_time(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
	return time.tv_sec * SEC + time.tv_nsec;
}

CASE(who_describes_holders_then_waiters)
{
	static const char note[] = "line\n\"\033[0m\xff";
	int sem = raw_create(name, 3);
	struct child job;
	struct who who;

	CHILD(&job) {
		prctl(PR_SET_NAME, "odd\n\xfe name");
		ASSERT_EQ(0, setresuid(ALICE, BOB, BOB));
		die_with_parent();
		child_report(&job, raw_acquire(sem, .permits = 2, NOTE(note)));
		child_pause(&job);
	}
	ASSERT_EQ(0, child_result(&job));
	ASSERT_EQ(0, raw_down(sem, 1));
	ASSERT_LE(0, raw_request(sem, .permits = 3, NOTE("next")));
	child_waiting(sem, 1);

	who = raw_who(sem, 0);
	EXPECT_EQ(0, who.flags);
	EXPECT_EQ(job.pid, who.pid);
	EXPECT_EQ(ALICE, who.uid);
	EXPECT_STREQ("odd\n\xfe name", who.command);
	EXPECT_STREQ(note, who.note);
	EXPECT_STREQ("", raw_who(sem, 1).note);
	EXPECT_STREQ("next", raw_who(sem, 2).note);
	EXPECT_EQ(KSEM_WHO_WAITING, raw_who(sem, 3).flags);
	EXPECT_STREQ("2 1 w3 w1", weights(sem));
	EXPECT_EQ(3, raw_info(sem).held);
	EXPECT_EQ(2, raw_info(sem).holders);
	EXPECT_EQ(2, raw_info(sem).waiters);
}

CASE(note_stays_until_replaced_or_the_hold_ends)
{
	const char *longest = many_labels(1, KSEM_NOTE_SIZE - 1);
	int sem = raw_create(name, 3);

	ASSERT_EQ(0, raw_acquire(sem, .permits = 1, NOTE("first")));
	ASSERT_EQ(0, raw_down(sem, 1));
	ASSERT_STREQ("first", raw_who(sem, 0).note);
	ASSERT_EQ(0, raw_acquire(sem, .permits = 1, NOTE(longest)));
	ASSERT_STREQ(longest, raw_who(sem, 0).note);
	ASSERT_EQ(0, raw_up(sem, 3));
	ASSERT_EQ(0, raw_down(sem, 1));
	ASSERT_STREQ("", raw_who(sem, 0).note);
}

CASE(age_counts_the_wait_and_then_the_hold)
{
	int sem = raw_create(name, 0);
	uint64_t start = tick_time(), age;

	request(sem, 1);
	ASSERT_TRUE(WAIT_FOR((age = raw_who(sem, 0).age_ns) >= 10 * TICK));
	ASSERT_LE(age, now_ns() - start + TICK);

	start = tick_time();
	ASSERT_EQ(0, raw_resize(sem, 1));
	ASSERT_TRUE(WAIT_FOR((age = raw_who(sem, 0).age_ns) >= TICK));
	ASSERT_LE(age, now_ns() - start + TICK);
}

CASE(counters_count_requests)
{
	int sem = raw_create(name, 3), polled;
	struct ksem_rec_info info;

	ASSERT_EQ(0, raw_down(sem, 2));
	ASSERT_EQ(0, raw_try(sem, 1));
	ASSERT_EQ(-EAGAIN, raw_try(sem, 1));
	ASSERT_EQ(-ERANGE, raw_down(sem, 4));
	ASSERT_EQ(-EINVAL, raw_down(sem, 0));
	ASSERT_EQ(0, raw_info(sem).wait_total_ns + raw_info(sem).wait_max_ns);
	ASSERT_EQ(-ETIMEDOUT, raw_down_until(sem, 1, 0));
	ASSERT_EQ(-ETIMEDOUT, raw_down_until(sem, 1, now_ns() + 10 * MSEC));

	close(request(sem, 1));
	request(sem, 3);
	polled = request(sem, 1);
	ASSERT_EQ(0, set_max_waiters(sem, 2));
	ASSERT_EQ(-ENOBUFS, raw_down(sem, 1));
	ASSERT_EQ(0, raw_resize(sem, 2));
	ASSERT_EQ(0, raw_up(sem, 3));
	ASSERT_EQ(0, raw_collect(polled));

	info = raw_info(sem);
	EXPECT_EQ(3, info.grants);
	EXPECT_EQ(2, info.timeouts);
	EXPECT_EQ(4, info.refusals);
}

CASE(waits_are_summed_granted_or_not)
{
	int sem = raw_create(name, 0), polled;
	uint64_t start = now_ns(), first, second;

	polled = request(sem, 1);
	usleep(50 * 1000);
	ASSERT_EQ(0, raw_info(sem).wait_total_ns);
	close(polled);
	first = raw_info(sem).wait_total_ns;
	EXPECT_LE(50 * MSEC, first);
	EXPECT_EQ(first, raw_info(sem).wait_max_ns);

	request(sem, 1);
	usleep(20 * 1000);
	ASSERT_EQ(0, raw_resize(sem, 1));
	second = raw_info(sem).wait_total_ns - first;
	EXPECT_LE(20 * MSEC, second);
	EXPECT_LE(first + second, now_ns() - start);
	EXPECT_EQ(first > second ? first : second, raw_info(sem).wait_max_ns);
}

CASE(short_buffer_is_told_the_size_and_not_overrun)
{
	static const unsigned long calls[] = { KSEM_IOC_INFO, KSEM_IOC_WHO, KSEM_IOC_LIST };
	int sem = create_slots(name, "a,bc", 1);

	ASSERT_EQ(0, raw_acquire(sem, .permits = 1, NOTE("odd")));
	request(sem, 2);
	for (size_t i = 0; i < ARRAY_SIZE(calls); i++) {
		struct ksem_ioc_query query = {};
		struct records answer;
		const struct ksem_rec_who *record;
		int count = 0;

		ASSERT_EQ(-ENOSPC, raw_ioctl(sem, calls[i], &query));
		answer = (struct records){ .size = query.size, .data = malloc(query.size + 1) };
		memset(answer.data, '!', answer.size + 1);
		query.buffer = (uintptr_t)answer.data;
		query.size--;
		ASSERT_EQ(-ENOSPC, raw_ioctl(sem, calls[i], &query));
		ASSERT_EQ(answer.size, query.size);
		ASSERT_EQ('!', answer.data[answer.size - 1]);

		answer.count = raw_ioctl(sem, calls[i], &query);
		ASSERT_EQ(answer.size, query.size);
		ASSERT_EQ('!', answer.data[answer.size]);
		/* Every kind of record starts with its size. */
		for_each_record(record, answer) {
			ASSERT_LE(sizeof(*record), record->size);
			ASSERT_EQ(0, record->size % 8);
			count++;
		}
		ASSERT_EQ(answer.count, count);
		ASSERT_EQ(answer.data + answer.size, (char *)record);
	}
}

CASE(empty_answer_needs_no_buffer)
{
	struct ksem_ioc_query query = {};

	ASSERT_EQ(0, raw_ioctl(raw_create(name, 1), KSEM_IOC_WHO, &query));
	ASSERT_EQ(0, query.size);
}

/* How many of the semaphores NAME.0 to NAME.count-1 are listed exactly once */
static int listed_once(int count)
{
	struct records list = query_device(KSEM_IOC_LIST);
	int *seen = calloc(count, sizeof(*seen)), once = 0;
	const struct ksem_rec_info *info;

	for_each_record(info, list)
		if (starts_with(record_text(info, name), name))
			seen[atoi(record_text(info, name) + strlen(name) + 1)]++;
	for (int i = 0; i < count; i++)
		once += seen[i] == 1;
	free(list.data);
	free(seen);
	return once;
}

static int create_numbered(const char *stem, int number, unsigned int flags)
{
	char text[2 * KSEM_NAME_SIZE];

	sprintf(text, "%s.%d", stem, number);
	return raw_create_with(text, flags, LIMIT(1));
}

CASE(ten_thousand_semaphores)
{
	static char buffer[65536];
	struct ksem_ioc_query query = { .buffer = (uintptr_t)buffer, .size = sizeof(buffer) };

	for (int i = 0; i < MANY; i++)
		ASSERT_EQ(0, close(create_numbered(name, i, 0)));
	ASSERT_EQ(-ENOSPC, raw_ioctl(raw_device(), KSEM_IOC_LIST, &query));
	ASSERT_LT(MANY * sizeof(struct ksem_rec_info), query.size);
	ASSERT_EQ(MANY, listed_once(MANY));
}

CASE(list_misses_and_repeats_none_while_others_come_and_go)
{
	struct child churn;

	for (int i = 0; i < 100; i++)
		ASSERT_EQ(0, close(create_numbered(name, i, 0)));
	CHILD(&churn) {
		int sems[400];

		for (int round = 0; round < 3; round++) {
			for (int i = 0; i < 400; i++)
				sems[i] = create_numbered(other, i, KSEM_OPEN_TEMPORARY);
			for (int i = 0; i < 400; i++)
				ASSERT_EQ(0, close(sems[i]));
		}
		child_report(&churn, 0);
	}
	do {
		ASSERT_EQ(100, listed_once(100));
	} while (!readable(churn.socket));
	ASSERT_EQ(0, child_result(&churn));
}

/* Both the size of the answer and its text depend on the command's name. */
CASE(who_is_well_formed_while_a_process_renames_itself)
{
	static const char longest[] = "fifteen-letters";
	int sem = raw_create(name, 0), shorts = 0, longs = 0;
	const struct ksem_rec_who *who;
	struct child job;

	CHILD(&job) {
		for (int i = 0; i < 200; i++)
			request(sem, 1);
		prctl(PR_SET_NAME, "x");
		child_report(&job, 0);
		for (;;) {
			prctl(PR_SET_NAME, longest);
			prctl(PR_SET_NAME, "x");
		}
	}
	ASSERT_EQ(0, child_result(&job));
	for (int round = 0; round < 200 || !shorts || !longs; round++) {
		struct records answer = raw_query(sem, KSEM_IOC_WHO);
		int count = 0;

		ASSERT_EQ(200, answer.count);
		for_each_record(who, answer) {
			size_t length;

			ASSERT_LE((char *)who + who->size, answer.data + answer.size);
			ASSERT_LT(who->command, who->size);
			length = strnlen(record_text(who, command), who->size - who->command);
			ASSERT_LT(who->command + length, who->size);
			ASSERT_LE(length, strlen(longest));
			ASSERT_EQ(job.pid, who->pid);
			shorts += length == 1;
			longs += length == strlen(longest);
			count++;
		}
		ASSERT_EQ(200, count);
		free(answer.data);
	}
}

CASE(ten_thousand_waiters)
{
	struct rlimit files = { MANY + 100, MANY + 100 };
	int sem = raw_create(name, 0), position = 0;
	const struct ksem_rec_who *who;
	struct records answer;

	ASSERT_EQ(0, setrlimit(RLIMIT_NOFILE, &files));
	for (int i = 0; i < MANY; i++)
		ASSERT_LE(0, request(sem, 1 + i % 3));
	ASSERT_EQ(MANY, raw_waiters(sem));
	answer = raw_query(sem, KSEM_IOC_WHO);
	ASSERT_EQ(MANY, answer.count);
	for_each_record(who, answer)
		ASSERT_EQ(1 + position++ % 3, who->permits);
	ASSERT_EQ(MANY, position);

	/* The weights add up to 1 less than twice their number. */
	ASSERT_EQ(0, raw_resize(sem, 2 * MANY - 2));
	ASSERT_EQ(1, raw_waiters(sem));
}

static const char *about(int fd)
{
	char path[64];

	sprintf(path, "/proc/self/fdinfo/%d", fd);
	return read_text(path);
}

CASE(fdinfo_names_the_semaphore)
{
	int sem = raw_create(name, 0), unbound = raw_device();
	char line[2 * KSEM_NAME_SIZE];

	sprintf(line, "\nksem-name:\t%s\n", name);
	EXPECT_NE(NULL, strstr(about(sem), line));
	EXPECT_NE(NULL, strstr(about(request(sem, 1)), line));
	EXPECT_NE(NULL, strstr(about(raw_watch(sem, 0, 0)), line));
	ASSERT_EQ(0, raw_resize(sem, 2) ?: raw_try(sem, 1));
	EXPECT_NE(NULL, strstr(about(raw_keep(sem, 0)), line));
	EXPECT_NE(NULL, strstr(about(unbound), "flags:"));
	EXPECT_EQ(NULL, strstr(about(unbound), "ksem-name:"));
}

CASE(an_event_wakes_a_watcher)
{
	int sem = raw_create(name, 1), watcher = raw_watch(sem, 0, 0), epoll = epoll_create1(0);
	struct epoll_event event = { .events = EPOLLIN };

	/* Unlike poll(), this asks again only after a wake-up. */
	ASSERT_EQ(0, epoll_ctl(epoll, EPOLL_CTL_ADD, watcher, &event));
	ASSERT_EQ(0, epoll_wait(epoll, &event, 1, 0));
	ASSERT_EQ(0, raw_try(sem, 1));
	ASSERT_TRUE(WAIT_FOR(epoll_wait(epoll, &event, 1, 0) == 1));
	ASSERT_EQ(1, raw_events(watcher).count);
}

TEST_HARNESS_MAIN
