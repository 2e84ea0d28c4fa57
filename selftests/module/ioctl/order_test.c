// SPDX-License-Identifier: GPL-2.0-only
/* Who is next: priorities, orders, the cap per user and the choice of labels. */
#include "labels.h"

#define PASS_MS "/sys/module/ksem/parameters/pass_ms"

/* A polled request that counts as @uid's. A process's user is fixed while it holds or waits. */
static struct child ask_as(int sem, uid_t uid, unsigned int permits)
{
	struct child child;

	CHILD(&child) {
		become_user(uid, NO_GROUP);
		child_report(&child, MIN(request(sem, permits), 0));
		child_pause(&child);
	}
	if (child_result(&child))
		die("request");
	return child;
}

/* "Ab" is a hold of Alice's and a waiting request of Bob's. */
static const char *users(int sem)
{
	static char text[64];
	struct who who;
	int i;

	for (i = 0; (who = raw_who(sem, i)).id; i++)
		text[i] = (who.flags & KSEM_WHO_WAITING ? 'a' : 'A') + who.uid - ALICE;
	text[i] = '\0';
	return text;
}

#define ask(sem, count, ...) raw_request_v2(sem, .base.permits = count, __VA_ARGS__)

CASE(higher_priorities_go_first_and_equal_ones_in_order)
{
	int sem = raw_create(name, 0);

	ASSERT_LE(0, ask(sem, 1, .priority = -1));
	ASSERT_LE(0, ask(sem, 2, .priority = 0));
	ASSERT_LE(0, ask(sem, 3, .priority = KSEM_PRIORITY_MAX));
	ASSERT_LE(0, ask(sem, 4, .priority = 0));
	EXPECT_STREQ("w3 w2 w4 w1", weights(sem));
	EXPECT_EQ(0, raw_priority(sem, raw_who(sem, 3).id, 0));
	EXPECT_STREQ("w3 w1 w2 w4", weights(sem));
	ASSERT_EQ(0, raw_resize(sem, 4));
	ASSERT_LE(0, ask(sem, 2, .priority = KSEM_PRIORITY_MAX));
	EXPECT_STREQ("3 1 w2 w2 w4", weights(sem));
	EXPECT_EQ(-EINVAL, ask(sem, 1, .priority = KSEM_PRIORITY_MAX + 1));
	EXPECT_EQ(-ENOENT, raw_priority(sem, raw_who(sem, 0).id, 1));
}

CASE(a_raised_priority_takes_the_owner_or_cap_sys_nice)
{
	int sem = raw_create(name, 0);
	struct child nice;

	ASSERT_EQ(0, set_owner(sem, CAROL));
	ASSERT_LE(0, ask(sem, 1, .priority = 0));
	AS_USER(ALICE, NO_GROUP) {
		EXPECT_EQ(-EPERM, ask(sem, 1, .priority = 1));
		EXPECT_EQ(-EPERM, raw_priority(sem, raw_who(sem, 0).id, -1));
	}
	AS_USER(CAROL, NO_GROUP)
		EXPECT_LE(0, ask(sem, 1, .priority = 1));
	CHILD(&nice) {
		become_bob_with(CAP_SYS_NICE);
		child_report(&nice, ask(sem, 1, .priority = 1));
	}
	EXPECT_LE(0, child_result(&nice));
}

CASE(fair_serves_the_user_who_holds_least_then_the_one_served_longest_ago)
{
	int sem = create_with_options(name, 2, KSEM_CONFIG_ORDER, .order = KSEM_ORDER_FAIR);
	struct child alice[5], bob;

	for (int i = 0; i < 5; i++)
		alice[i] = ask_as(sem, ALICE, 1);
	bob = ask_as(sem, BOB, 1);
	ask_as(sem, BOB, 1);
	ask_as(sem, CAROL, 1);
	EXPECT_STREQ("AAbcbaaa", users(sem));
	child_kill(&alice[0]);
	EXPECT_STREQ("ABcabaa", users(sem));
	child_kill(&bob);
	EXPECT_STREQ("ACbaaa", users(sem));
	ASSERT_EQ(0, set_order(sem, KSEM_ORDER_FIFO));
	EXPECT_STREQ("ACaaab", users(sem));
}

CASE(any_lets_a_request_be_passed_for_a_bounded_time)
{
	int sem = create_with_options(name, 3, KSEM_CONFIG_ORDER, .order = KSEM_ORDER_ANY);

	ASSERT_EQ(0, override(self, PASS_MS, "3600000"));
	ASSERT_EQ(0, raw_down(sem, 1));
	request(sem, 3);
	EXPECT_EQ(0, raw_try(sem, 1));
	EXPECT_EQ(0, raw_up(sem, 1));
	ASSERT_EQ(0, write_text(PASS_MS, "1"));
	usleep(2000);
	EXPECT_EQ(-EAGAIN, raw_try(sem, 1));
	EXPECT_EQ(0, raw_up(sem, 1));
	EXPECT_STREQ("3", weights(sem));
}

CASE(a_user_at_the_cap_holds_up_nobody_else)
{
	int sem = create_with_options(name, 4, KSEM_CONFIG_PER_USER, .per_user = 2);
	struct child first = ask_as(sem, ALICE, 2);

	ask_as(sem, ALICE, 1);
	ask_as(sem, BOB, 1);
	EXPECT_STREQ("ABa", users(sem));
	EXPECT_EQ(-ERANGE, raw_down(sem, 3));
	child_kill(&first);
	EXPECT_STREQ("BA", users(sem));
}

CASE(a_busy_label_holds_up_only_those_who_want_it)
{
	int sem = create_slots(name, "a,b,c", 1), on_a;

	ASSERT_STREQ("a", take(sem, 1));
	on_a = ask(sem, 1, WANTS("a"));
	EXPECT_STREQ("b", take(sem, 1));
	EXPECT_EQ(1, give(sem, 1, "a"));
	EXPECT_STREQ("c", take(sem, 1));
	EXPECT_STREQ("a", describe(collect_labels(on_a, 1)));
}

CASE(later_requests_cannot_starve_one_that_needs_two_labels)
{
	int sem = create_slots(name, "a,b,c", 1), both;

	ASSERT_STREQ("a", take(sem, 1));
	both = ask(sem, 2, WANTS("a,b"));
	EXPECT_STREQ("c", take(sem, 1));
	EXPECT_STREQ(BUSY, take(sem, 1));
	EXPECT_EQ(1, give(sem, 1, "a"));
	EXPECT_STREQ("a,b", describe(collect_labels(both, 2)));
}

CASE(distinct_and_with)
{
	int sem = create_slots(name, "a,b,c", 2), two;

	ASSERT_STREQ("b*2,c*2", describe(collect_labels(ask(sem, 4, WANTS("c,b")), 4)));
	two = ask(sem, 2, .want_flags = KSEM_WANT_DISTINCT, WITH("c"));
	EXPECT_EQ(1, give(sem, 1, "b"));
	EXPECT_FALSE(readable(two));
	EXPECT_EQ(1, give(sem, 1, "c"));
	EXPECT_STREQ("a,c", describe(collect_labels(two, 2)));
	EXPECT_EQ(-ERANGE, ask(sem, 4, .want_flags = KSEM_WANT_DISTINCT));
	EXPECT_EQ(-EINVAL, ask(sem, 2, WANTS("a,b"), WITH("c")));
	EXPECT_EQ(-E2BIG, ask(sem, 1, WANTS(many_labels(KSEM_SLOTS_MAX + 1, 5))));
}

CASE(a_missing_label_is_refused_at_once_or_when_it_is_dropped)
{
	int sem = create_slots(name, "a,b", 0), waiting = ask(sem, 1, WANTS("a,b"));
	struct pollfd failed = { .fd = waiting, .events = POLLPRI };

	EXPECT_EQ(-ENXIO, ask(sem, 1, WANTS("a,x")));
	ASSERT_EQ(0, set_slots(sem, "b,c"));
	EXPECT_EQ(0, poll(&failed, 1, 0));
	ASSERT_EQ(0, set_slots(sem, "c"));
	EXPECT_EQ(1, poll(&failed, 1, 0));
	EXPECT_EQ(-ENXIO, raw_collect(waiting));
}

CASE(whoever_may_signal_a_waiter_may_end_its_wait_but_no_hold)
{
	int sem = raw_create(name, 1);

	ask_as(sem, ALICE, 1);
	ask_as(sem, ALICE, 1);
	ask_as(sem, BOB, 1);
	AS_USER(ALICE, NO_GROUP) {
		EXPECT_EQ(-ENOENT, raw_end_wait(sem, raw_who(sem, 0).id));
		EXPECT_EQ(-EPERM, raw_end_wait(sem, raw_who(sem, 2).id));
		EXPECT_EQ(0, raw_end_wait(sem, raw_who(sem, 1).id));
	}
	EXPECT_STREQ("Ab", users(sem));
	EXPECT_EQ(-ENOENT, raw_end_wait(sem, raw_who(sem, 0).id));
}

TEST_HARNESS_MAIN
