// SPDX-License-Identifier: GPL-2.0-only
/* ksem_watch() and ksem_read_events() */
#include "fixture.h"

LIB_TEST(each_field_of_an_event_arrives)
{
	const struct ksem_rec_event *raw;
	struct ksem_event **events, **event;
	int watch, raw_watcher, request;
	struct records expected;

	ASSERT_EQ(0, ksem_set(self->a, SLOTS("x,y,z")));
	become_user(ALICE, NO_GROUP);
	watch = ksem_watch(self->a, 0);
	raw_watcher = raw_watch(self->raw_a, 0, 0);
	ASSERT_LE(0, watch);
	EXPECT_EQ(FD_CLOEXEC, fcntl(watch, F_GETFD));
	EXPECT_FALSE(readable(watch));
	EXPECT_NULL_WITH(EAGAIN, ksem_read_events(watch));

	ASSERT_EQ(0, ksem_acquire(self->b, 1));
	ASSERT_EQ(0, ksem_acquire_with(self->a, 2, OPTIONS(.note = "two\nlines"), NULL, 0));
	request = ksem_request(self->a, 3, NULL);
	ASSERT_TRUE(WAIT_FOR(raw_who(self->raw_a, 1).age_ns > 0));
	ksem_request_close(request);
	ASSERT_EQ(0, ksem_release(self->a, 2));
	EXPECT_TRUE(readable(watch));

	expected = raw_events(raw_watcher);
	ASSERT_EQ(4, expected.count);
	events = ksem_read_events(watch);
	ASSERT_NE(NULL, events);
	event = events;
	for_each_record(raw, expected) {
		const struct ksem_event *got = *event++;

		ASSERT_NE(NULL, got);
		EXPECT_EQ(raw->event, got->event);
		EXPECT_EQ(raw->flags, got->flags);
		EXPECT_EQ(raw->time_ns, got->time_ns);
		EXPECT_EQ(raw->id, got->id);
		EXPECT_EQ(raw->duration_ns, got->duration_ns);
		EXPECT_EQ(raw->permits, got->permits);
		EXPECT_EQ(raw->held, got->held);
		EXPECT_EQ(raw->waiters, got->waiters);
		EXPECT_EQ(getpid(), got->pid);
		EXPECT_EQ((uid_t)ALICE, got->uid);
		EXPECT_STREQ(ksem_name(self->a), got->name);
		EXPECT_STREQ("watch_test", got->command);
	}
	EXPECT_EQ(NULL, *event);
	EXPECT_STREQ("two\nlines", events[0]->note);
	EXPECT_STREQ("x,y", events[0]->slots);
	EXPECT_FALSE(readable(watch));
	ksem_free(events);
}

LIB_TEST(without_a_handle_it_watches_all_that_the_user_may_read)
{
	struct ksem_event **events;
	int watch, of_a = 0;

	ASSERT_EQ(0, raw_set(self->raw_a, .set = KSEM_CONFIG_MODE, .mode = 0604));
	become_user(ALICE, NO_GROUP);
	EXPECT_FAILS(EACCES, ksem_watch(ksem_open_with(ksem_name(self->b), 0, NULL), 0));
	watch = ksem_watch(NULL, 0);
	ASSERT_EQ(0, ksem_acquire(self->b, 1));
	ASSERT_EQ(0, ksem_acquire(self->a, 1));

	events = ksem_read_events(watch);
	ASSERT_NE(NULL, events);
	for (struct ksem_event **event = events; *event; event++) {
		EXPECT_STRNE(ksem_name(self->b), (*event)->name);
		of_a += !strcmp(ksem_name(self->a), (*event)->name);
	}
	EXPECT_EQ(1, of_a);
	ksem_free(events);
}

#define PAIRS 400

/* The larger buffer takes them all, and several reads to empty. */
LIB_TEST(every_event_is_read_or_counted_as_lost)
{
	const int watches[] = { ksem_watch(self->a, KSEM_WATCH_SIZE_MIN), ksem_watch(self->a, 0) };

	for (int i = 0; i < PAIRS; i++)
		ASSERT_EQ(0, ksem_acquire(self->a, 1) || ksem_release(self->a, 1));

	for (size_t i = 0; i < ARRAY_SIZE(watches); i++) {
		struct ksem_event **events;
		uint64_t seen = 0, lost = 0;

		while ((events = ksem_read_events(watches[i]))) {
			for (struct ksem_event **event = events; *event; event++) {
				seen += (*event)->event != KSEM_EVENT_LOST;
				lost += (*event)->lost;
			}
			ksem_free(events);
		}
		EXPECT_EQ(2U * PAIRS, seen + lost);
		EXPECT_EQ(i == 0, lost > 0);
	}
}

LIB_TEST(an_event_with_the_most_and_longest_labels_is_whole)
{
	char *labels = malloc(KSEM_SLOTS_MAX * KSEM_LABEL_SIZE), *end = labels;
	struct ksem_event **events;
	int watch;

	for (int i = 0; i < KSEM_SLOTS_MAX; i++)
		end += sprintf(end, "%s%0*d", i ? "," : "", KSEM_LABEL_SIZE - 1, i);
	ASSERT_EQ(0, ksem_set(self->a, SLOTS(labels)));
	watch = ksem_watch(self->a, KSEM_WATCH_SIZE_MAX);
	ASSERT_EQ(0, ksem_acquire(self->a, KSEM_SLOTS_MAX));
	events = ksem_read_events(watch);
	ASSERT_NE(NULL, events);
	EXPECT_EQ(0, strcmp(labels, events[0]->slots));
	ksem_free(events);
	free(labels);
}

LIB_TEST(bad_sizes_and_descriptors)
{
	EXPECT_FAILS(EINVAL, ksem_watch(self->a, KSEM_WATCH_SIZE_MIN - 1));
	EXPECT_FAILS(EINVAL, ksem_watch(NULL, KSEM_WATCH_SIZE_MAX + 1));
	EXPECT_FAILS(EINVAL, ksem_watch(self->a, SIZE_MAX / 2 + 1 + KSEM_WATCH_SIZE_MIN));
	EXPECT_NULL_WITH(EBADF, ksem_read_events(-1));
	EXPECT_NULL_WITH(EINVAL, ksem_read_events(open("/dev/null", O_RDONLY)));
	EXPECT_NULL_WITH(EINVAL, ksem_read_events(open("/dev/zero", O_RDONLY)));
}

TEST_HARNESS_MAIN
