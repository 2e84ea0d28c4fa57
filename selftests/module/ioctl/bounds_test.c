// SPDX-License-Identifier: GPL-2.0-only
/* Each count, sum and list that an ordinary user can grow, at its bound. quota_test has the rest. */
#include <sys/resource.h>

#include "labels.h"

#define MAX_REFS 32

static int lower_max_refs(fixture_t *self)
{
	return override(self, "/sys/module/ksem/parameters/max_refs", "32");
}

/* Repeat @call until it fails, which must be with EUSERS and after about @expected turns. */
#define EXPECT_BOUND(expected, call) do {				\
	int turns_ = 0, result_;					\
									\
	while ((result_ = (call)) >= 0 && turns_ < 2 * MAX_REFS)	\
		turns_++;						\
	EXPECT_EQ(-EUSERS, result_);					\
	EXPECT_GE(expected, turns_);					\
	EXPECT_LE((expected) - 4, turns_);				\
} while (0)

CASE(permits_on_dropped_slots)
{
	AS_USER(ALICE, NO_GROUP) {
		int sem = create_slots(name, "0", KSEM_LIMIT_MAX), rounds = 0, err;
		char label[16];

		do {
			ASSERT_EQ(0, raw_try(sem, KSEM_LIMIT_MAX));
			sprintf(label, "%d", ++rounds);
			err = set_slots(sem, label);
		} while (!err && rounds < 4096);
		ASSERT_EQ(-EOVERFLOW, err);
		EXPECT_EQ(KSEM_HELD_MAX, raw_held(sem));
		EXPECT_EQ(-EAGAIN, raw_try(sem, 1));
		/* Nor is there a way round by having no slots in between. */
		ASSERT_EQ(0, raw_set(sem, .set = KSEM_CONFIG_SLOTS | KSEM_CONFIG_LIMIT, .limit = 1));
		EXPECT_EQ(-EOVERFLOW, set_slots(sem, label));
		EXPECT_EQ(KSEM_HELD_MAX, raw_release(sem, .flags = KSEM_RELEASE_ALL));
		EXPECT_EQ(0, set_slots(sem, label));
		EXPECT_STREQ(label, take(sem, 1));
	}
}

CASE(dropped_slots)
{
	AS_USER(ALICE, NO_GROUP) {
		int sem = create_slots(name, many_labels(KSEM_SLOTS_MAX, 3), 1);

		ASSERT_EQ(0, raw_try(sem, KSEM_SLOTS_MAX));
		ASSERT_EQ(0, set_slots(sem, "x"));
		ASSERT_STREQ("x", take(sem, 1));
		EXPECT_EQ(-EOVERFLOW, set_slots(sem, "y"));
		ASSERT_EQ(1, give(sem, 1, "000"));
		EXPECT_EQ(0, set_slots(sem, "y"));
	}
}

CASE(uncollected_grants_of_an_unowned_semaphore)
{
	int sem = raw_create_with(name, KSEM_OPEN_UNOWNED, LIMIT(KSEM_LIMIT_MAX));
	int last = -1;

	ASSERT_EQ(0, setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 4200, 4200 }));
	become_user(ALICE, NO_GROUP);
	for (int i = 0; i <= 4096; i++) {
		last = request(sem, KSEM_LIMIT_MAX);
		ASSERT_EQ(0, raw_up(sem, KSEM_LIMIT_MAX));
	}
	EXPECT_EQ(0, raw_collect(last));
	EXPECT_EQ(0, raw_held(sem));
}

CASE(handles_and_a_stranger_locks_nobody_out)
{
	struct child stranger;

	ASSERT_EQ(0, lower_max_refs(self));
	ASSERT_EQ(0, set_owner(raw_create_with(name, 0, LIMIT(1)), ALICE));
	CHILD(&stranger) {
		become_user(BOB, NO_GROUP);
		EXPECT_BOUND(MAX_REFS / 2, raw_open_with(name, 0, NULL));
		child_report(&stranger, 0);
		child_pause(&stranger);
	}
	ASSERT_EQ(0, child_result(&stranger));
	AS_USER(ALICE, NO_GROUP)
		EXPECT_BOUND(MAX_REFS / 2, raw_open(name));
}

CASE(polled_requests)
{
	int sem = raw_create(name, 0);

	ASSERT_EQ(0, lower_max_refs(self));
	AS_USER(ALICE, NO_GROUP)
		EXPECT_BOUND(MAX_REFS, request(sem, 1));
	EXPECT_EQ(0, raw_waiters(sem));
}

CASE(keep_descriptors)
{
	int sem = raw_create(name, 1);

	ASSERT_EQ(0, lower_max_refs(self));
	AS_USER(ALICE, NO_GROUP) {
		ASSERT_EQ(0, raw_down(sem, 1));
		EXPECT_BOUND(MAX_REFS, raw_keep(sem, 0));
	}
	EXPECT_EQ(0, raw_held(sem));
}

static int acquire_for_a_new_child(int sem)
{
	struct child child = child_idle();

	return acquire_for(sem, 1, child_pidfd(&child));
}

CASE(holders_but_an_administrator_always_gets_in)
{
	int sem = raw_create(name, 100);
	struct child alice;

	ASSERT_EQ(0, lower_max_refs(self));
	CHILD(&alice) {
		become_user(ALICE, NO_GROUP);
		EXPECT_BOUND(MAX_REFS, acquire_for_a_new_child(sem));
		child_report(&alice, 0);
		child_pause(&alice);
	}
	ASSERT_EQ(0, child_result(&alice));
	EXPECT_EQ(0, raw_try(raw_open(name), 1));
}

/* A child that waits with the real uid @uid */
static struct child waiting_as(int sem, uid_t uid)
{
	int before = raw_waiters(sem);
	struct child child;

	CHILD(&child) {
		/* It stays an administrator, so that only the users are at their bound. */
		if (setresuid(uid, 0, 0))
			die("setresuid");
		raw_down(sem, 1);
		child_pause(&child);
	}
	wait_for_waiters(sem, before + 1);
	return child;
}

CASE(users_that_the_fair_order_remembers)
{
	int sem = create_with_options(name, 2, KSEM_CONFIG_ORDER, .order = KSEM_ORDER_FAIR);
	const uid_t first = 70000, last = first + MAX_REFS + 8;

	ASSERT_EQ(0, lower_max_refs(self));
	child_holding(sem, 1);
	for (uid_t uid = first; uid <= last + 1; uid++) {
		ASSERT_EQ(0, setresuid(uid, 0, 0));
		ASSERT_EQ(0, raw_down(sem, 1) ?: raw_up(sem, 1));
	}
	ASSERT_EQ(0, setresuid(0, 0, 0));
	ASSERT_EQ(0, raw_down(sem, 1));
	waiting_as(sem, first);
	waiting_as(sem, last);
	/* The one that was served later goes first only if that is forgotten. */
	EXPECT_EQ(last, raw_who(sem, 2).uid);
}

CASE(the_answer_of_who)
{
	char *labels = many_labels(32, KSEM_LABEL_SIZE - 1);
	int sem = create_slots(name, labels, 0), last = -1;

	ASSERT_EQ(0, lower_max_refs(self));
	become_user(ALICE, NO_GROUP);
	for (int i = 0; i < 4; i++)
		last = raw_request_v2(sem, .base.permits = 1, WANTS(labels));
	EXPECT_EQ(-EOVERFLOW, raw_query(sem, KSEM_IOC_WHO).count);
	close(last);
	EXPECT_EQ(3, raw_query(sem, KSEM_IOC_WHO).count);
}

CASE(watchers_of_all_users_together)
{
	int sem = raw_create(name, 1), count = 0, fd = 0;

	ASSERT_EQ(0, setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 2048, 2048 }));
	while (fd >= 0 && count <= 1024) {
		ASSERT_EQ(0, setresuid(0, 0, 0) ?: setresuid(70000 + count / 64, ALICE, 0));
		fd = raw_watch(sem, 0, KSEM_WATCH_SIZE_MIN);
		count += fd >= 0;
	}
	EXPECT_EQ(-EDQUOT, fd);
	EXPECT_EQ(1024, count);
}

TEST_HARNESS_MAIN
