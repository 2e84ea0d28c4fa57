// SPDX-License-Identifier: GPL-2.0-only
/* The tracepoints, read through a trace instance of the test's own. */
#include <sys/mount.h>
#include <sys/stat.h>

#include "fixture.h"

#define TRACEFS "/sys/kernel/tracing"

/* The first line of the trace, at or after @from, that has this event; or NULL */
static const char *find(const char *from, const char *event, struct who who, const char *rest)
{
	char text[256];

	sprintf(text, "%s: name=%s id=%llu pid=%d permits=%d%s", event, name,
		(unsigned long long)who.id, who.pid, who.permits, rest);
	return strstr(from, text);
}

static void check_events(struct __test_metadata *_metadata)
{
	int sem = raw_create(name, 3), polled;
	struct who mine, killed, cancelled, revoked;
	const char *trace, *at;
	struct child job;

	ASSERT_EQ(0, raw_down(sem, 2));
	mine = raw_who(sem, 0);
	job = child_waiting(sem, 3);
	killed = raw_who(sem, 1);
	ASSERT_EQ(0, raw_up(sem, 2));
	ASSERT_EQ(0, child_result(&job));
	ASSERT_TRUE(child_kill(&job));
	polled = request(sem, 1);
	cancelled = raw_who(sem, 0);
	close(polled);
	ASSERT_EQ(0, raw_try(sem, 1));
	revoked = raw_who(sem, 0);
	ASSERT_EQ(0, raw_revoke(sem, revoked.id));

	trace = read_text("trace");
	ASSERT_EQ(NULL, find(trace, "ksem_wait", mine, ""));
	ASSERT_NE(NULL, at = find(trace, "ksem_grant", mine, " wait_ns=0\n"));
	ASSERT_NE(NULL, at = find(at, "ksem_wait", killed, "\n"));
	ASSERT_NE(NULL, at = find(at, "ksem_release", mine, " reason=release\n"));
	ASSERT_NE(NULL, at = find(at, "ksem_grant", killed, " wait_ns="));
	ASSERT_EQ(raw_info(sem).wait_max_ns, strtoull(strstr(at, "wait_ns=") + 8, NULL, 10));
	ASSERT_NE(NULL, at = find(at, "ksem_release", killed, " reason=exit\n"));
	ASSERT_NE(NULL, at = find(at, "ksem_release", cancelled, " reason=cancel\n"));
	ASSERT_NE(NULL, at = find(at, "ksem_release", revoked, " reason=revoke\n"));
}

static void check_user_and_labels(struct __test_metadata *_metadata)
{
	int sem = create_slots(name, "a,b", 1);
	const char *trace;
	struct child job;
	struct who who;

	CHILD(&job) {
		become_user(1234, NO_GROUP);
		child_report(&job, raw_down(sem, 2));
		child_pause(&job);
	}
	ASSERT_EQ(0, child_result(&job));
	who = raw_who(sem, 0);
	ASSERT_TRUE(child_kill(&job));
	/* The exit is traced by whoever next looks at the semaphore. */
	ASSERT_EQ(2, count_free(sem));

	trace = read_text("trace");
	ASSERT_NE(NULL, find(trace, "ksem_grant", who, " wait_ns=0 uid=1234 slots=a,b\n"));
	ASSERT_NE(NULL, find(trace, "ksem_release", who, " reason=exit uid=1234 slots=a,b\n"));
}

static void traced(struct __test_metadata *_metadata, void (*check)(struct __test_metadata *))
{
	char filter[2 * KSEM_NAME_SIZE];
	struct child child;

	ASSERT_EQ(0, unshare(CLONE_NEWNS));
	ASSERT_EQ(0, mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
	umount2(TRACEFS, MNT_DETACH);
	ASSERT_EQ(0, mount("none", TRACEFS, "tracefs", 0, NULL));
	ASSERT_EQ(0, chdir(TRACEFS "/instances"));
	ASSERT_EQ(0, mkdir(name, 0700));
	/* In a child, so that the instance goes even if an assertion fails */
	CHILD(&child) {
		ASSERT_EQ(0, chdir(name));
		/* The default clock does not order events across CPUs. */
		ASSERT_EQ(0, write_text("trace_clock", "mono"));
		sprintf(filter, "name == \"%s\"", name);
		ASSERT_EQ(0, write_text("events/ksem/filter", filter));
		ASSERT_EQ(0, write_text("events/ksem/enable", "1"));
		check(_metadata);
	}
	EXPECT_EQ(0, child_wait(&child));
	EXPECT_EQ(0, rmdir(name));
}

CASE(waits_grants_and_releases_are_traced_in_order)
{
	traced(_metadata, check_events);
}

CASE(a_line_ends_in_the_user_and_the_labels)
{
	traced(_metadata, check_user_and_labels);
}

TEST_HARNESS_MAIN
