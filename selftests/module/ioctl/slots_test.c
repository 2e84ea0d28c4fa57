// SPDX-License-Identifier: GPL-2.0-only
/* Permits that carry labels. */
#include "labels.h"

static const char *labels_of(int sem)
{
	const struct ksem_rec_info *info = (void *)raw_query(sem, KSEM_IOC_INFO).data;

	return record_text(info, slots);
}

CASE(labels_fix_the_limit)
{
	int sem = raw_create_with(name, 0, CONFIG(.set = KSEM_CONFIG_SLOTS, SLOTS("z,y,x")));

	EXPECT_STREQ("z,y,x", labels_of(sem));
	EXPECT_EQ(3, raw_info(sem).nr_slots);
	EXPECT_EQ(1, raw_info(sem).per_slot);
	EXPECT_EQ(3, raw_info(sem).limit);
	ASSERT_EQ(0, set_per_slot(sem, 2));
	EXPECT_EQ(6, count_free(sem));
	ASSERT_EQ(0, set_slots(sem, "z,y"));
	EXPECT_EQ(2, raw_info(sem).per_slot);
	EXPECT_EQ(4, count_free(sem));
}

CASE(jobs_spread_out_and_the_next_gets_a_killed_ones_label)
{
	int sem = create_slots(name, "0,1,2,3", 2), next;
	struct child jobs[8];

	for (int i = 0; i < 8; i++) {
		jobs[i] = child_holding(sem, 1);
		ASSERT_STREQ(((char []){ '0' + i % 4, 0 }), raw_who(sem, i).slots);
	}
	next = request(sem, 1);
	ASSERT_TRUE(child_kill(&jobs[6]));
	ASSERT_STREQ("2", describe(collect_labels(next, 1)));
}

CASE(blocking_waiter_is_told_its_label)
{
	int sem = create_slots(name, "a,b,c", 1);
	struct child waiter;

	ASSERT_STREQ("a,b,c", take(sem, 3));
	CHILD(&waiter) {
		EXPECT_STREQ("a,c", describe(raw_acquire(sem, .permits = 2, .grant = GRANT(2))));
	}
	ASSERT_TRUE(wait_for_waiters(sem, 1));
	ASSERT_EQ(1, give(sem, 1, "c"));
	ASSERT_EQ(1, give(sem, 1, "a"));
	ASSERT_EQ(0, child_wait(&waiter));
}

CASE(least_used_label_first_and_reported_in_list_order)
{
	int sem = create_slots(name, "c,b,a", 3);

	ASSERT_STREQ("c", take(sem, 1));
	ASSERT_STREQ("b", take(sem, 1));
	ASSERT_STREQ("c,a", take(sem, 2));
	ASSERT_STREQ("c,b*2,a*2", take(sem, 5));
	ASSERT_STREQ(BUSY, take(sem, 1));
	ASSERT_EQ(1, give(sem, 1, "c"));
	ASSERT_EQ(3, give(sem, 3, "a"));
	ASSERT_STREQ("a", take(sem, 1));
	ASSERT_STREQ("c,a", take(sem, 2));
}

CASE(release_by_label)
{
	int sem = create_slots(name, "a,ab,c", 2);

	ASSERT_STREQ("a*2,ab*2,c", take(sem, 5));
	child_holding(sem, 1);
	ASSERT_EQ(-EPERM, give(sem, 2, "c"));
	ASSERT_EQ(-EPERM, give(sem, 1, "abc"));
	ASSERT_STREQ("5 1", weights(sem));
	ASSERT_EQ(2, raw_release(sem, .flags = KSEM_RELEASE_ALL, LABEL("ab")));
	ASSERT_EQ(-EPERM, raw_release(sem, .flags = KSEM_RELEASE_ALL, LABEL("ab")));
	ASSERT_STREQ("a,c", raw_who(sem, 0).slots);
	ASSERT_STREQ("ab*2", describe(raw_acquire_v2(sem, .base.permits = 2, .base.grant = GRANT(2),
						     .base.flags = KSEM_ACQUIRE_TRY, WANTS("ab"))));
}

CASE(release_without_a_label_returns_the_last_to_join)
{
	int sem = create_slots(name, "a,b,c", 1);

	ASSERT_STREQ("a,b", take(sem, 2));
	ASSERT_STREQ("c", take(sem, 1));
	ASSERT_EQ(1, give(sem, 1, "a"));
	ASSERT_STREQ("a", take(sem, 1));
	ASSERT_STREQ("b,c,a", raw_who(sem, 0).slots);
	ASSERT_EQ(0, raw_up(sem, 2));
	ASSERT_STREQ("b", raw_who(sem, 0).slots);
}

CASE(dropped_label_drains)
{
	int sem = create_slots(name, "a,b,c", 1);

	ASSERT_STREQ("a", take(sem, 1));
	ASSERT_EQ(0, set_slots(sem, "b,c"));
	ASSERT_STREQ("b,c", labels_of(sem));
	ASSERT_STREQ("a", raw_who(sem, 0).slots);
	ASSERT_STREQ("b", take(sem, 1));
	ASSERT_STREQ("c", take(sem, 1));
	ASSERT_EQ(3, raw_held(sem));
	ASSERT_EQ(2, raw_info(sem).limit);
	ASSERT_EQ(1, give(sem, 1, "a"));
	ASSERT_STREQ(BUSY, take(sem, 1));
}

CASE(draining_a_busy_label_idles_no_free_one)
{
	int sem = create_slots(name, "0,1,2,3", 1);
	struct child jobs[3], waiter;

	for (int i = 0; i < 3; i++)
		jobs[i] = child_holding(sem, 1);
	ASSERT_EQ(0, set_slots(sem, "0,1,3"));
	ASSERT_STREQ("3", take(sem, 1));
	waiter = child_waiting(sem, 1);
	ASSERT_TRUE(child_kill(&jobs[2]));
	ASSERT_STREQ("1 1 1 w1", weights(sem));
	ASSERT_EQ(0, child_release(&jobs[1]));
	ASSERT_EQ(0, child_result(&waiter));
	ASSERT_STREQ("1", raw_who(sem, 2).slots);
}

CASE(replacing_every_label_admits_waiters_at_once)
{
	int sem = create_slots(name, "a,b", 2), waiting;

	ASSERT_STREQ("a*2,b*2", take(sem, 4));
	waiting = request(sem, 3);
	ASSERT_EQ(0, set_slots(sem, "x,y"));
	ASSERT_STREQ("x*2,y", describe(collect_labels(waiting, 3)));
	ASSERT_EQ(7, raw_held(sem));
	ASSERT_EQ(1, raw_info_v2(sem).free);
	ASSERT_EQ(1, count_free(sem));
	ASSERT_EQ(2, give(sem, 2, "a"));
	ASSERT_EQ(1, raw_info_v2(sem).free);
	ASSERT_EQ(1, count_free(sem));
}

CASE(draining_holders_count_again_when_the_labels_go)
{
	int sem = create_slots(name, "a,b", 1);
	struct child on_a = child_holding(sem, 1);

	ASSERT_EQ(0, set_slots(sem, "b"));
	ASSERT_EQ(0, raw_set(sem, .set = KSEM_CONFIG_SLOTS | KSEM_CONFIG_LIMIT, .limit = 2));
	ASSERT_EQ(1, count_free(sem));
	ASSERT_EQ(0, set_slots(sem, "x,y"));
	ASSERT_EQ(2, count_free(sem));
	ASSERT_EQ(0, set_slots(sem, "x,a"));
	ASSERT_EQ(1, count_free(sem));
	ASSERT_EQ(0, child_release(&on_a));
	ASSERT_EQ(2, count_free(sem));
}

CASE(who_gives_the_permits_on_each_label)
{
	int sem = create_slots(name, "a,b,c", 12);

	ASSERT_STREQ("a*11,b*10,c*10", take(sem, 31));
	ASSERT_EQ(9, give(sem, 9, "b"));
	ASSERT_STREQ("a,b,c", raw_who(sem, 0).slots);
	ASSERT_STREQ("11,1,10", raw_who(sem, 0).slot_permits);
}

CASE(largest_weight_on_the_most_labels)
{
	int per_slot = KSEM_LIMIT_MAX / KSEM_SLOTS_MAX;
	int sem = create_slots(name, many_labels(KSEM_SLOTS_MAX, 3), per_slot);

	ASSERT_STREQ("000", take(sem, 1));
	ASSERT_EQ(KSEM_SLOTS_MAX, raw_acquire(sem, .permits = KSEM_LIMIT_MAX - 2,
					      .grant = GRANT(KSEM_SLOTS_MAX)));
	for (int i = 0; i < KSEM_SLOTS_MAX; i++)
		ASSERT_EQ(per_slot - (i == 0 || i == KSEM_SLOTS_MAX - 1), granted[i].permits);
	ASSERT_STREQ("fff", take(sem, 1));
	ASSERT_EQ(0, raw_up(sem, KSEM_LIMIT_MAX));
	ASSERT_STREQ("000,001", take(sem, 2));
}

CASE(label_added_again_remembers_its_holders)
{
	int sem = create_slots(name, "a,b", 1);

	ASSERT_STREQ("a", take(sem, 1));
	ASSERT_EQ(0, set_slots(sem, "b"));
	ASSERT_EQ(0, set_slots(sem, "a,b,c"));
	ASSERT_STREQ("b,c", take(sem, 2));
	ASSERT_EQ(1, give(sem, 1, "a"));
	ASSERT_STREQ("a", take(sem, 1));
}

CASE(new_list_is_matched_by_label_and_admits_waiters)
{
	int sem = create_slots(name, "a,b", 1), waiting;

	ASSERT_STREQ("a,b", take(sem, 2));
	waiting = request(sem, 2);
	ASSERT_EQ(0, set_slots(sem, "b,y,a,x"));
	ASSERT_STREQ("y,x", describe(collect_labels(waiting, 2)));
}

CASE(per_slot_shrinks_and_pauses)
{
	int sem = create_slots(name, "a,b", 2), waiting;

	ASSERT_STREQ("a*2,b", take(sem, 3));
	ASSERT_EQ(0, set_per_slot(sem, 1));
	ASSERT_EQ(1, give(sem, 1, "b"));
	ASSERT_STREQ(BUSY, take(sem, 1));
	ASSERT_EQ(0, set_per_slot(sem, 0));
	ASSERT_EQ(1, give(sem, 1, "a"));
	waiting = request(sem, 3);
	ASSERT_EQ(-EAGAIN, raw_collect(waiting));
	ASSERT_EQ(0, set_per_slot(sem, 2));
	ASSERT_STREQ("a,b*2", describe(collect_labels(waiting, 3)));
}

CASE(plain_semaphore_gains_labels)
{
	int sem = raw_create(name, 2);

	ASSERT_STREQ("", take(sem, 1));
	ASSERT_EQ(0, set_slots(sem, "a,b,c"));
	ASSERT_EQ(3, raw_info(sem).limit);
	ASSERT_STREQ("", raw_who(sem, 0).slots);
	ASSERT_STREQ("a,b", take(sem, 2));
	ASSERT_STREQ(BUSY, take(sem, 1));
	/* The permit without a label goes first, and then the latest. */
	ASSERT_EQ(0, raw_up(sem, 2));
	ASSERT_STREQ("a", raw_who(sem, 0).slots);
	ASSERT_STREQ("1", weights(sem));
}

CASE(semaphore_loses_its_labels)
{
	int sem = create_slots(name, "a,b", 1);

	ASSERT_STREQ("a", take(sem, 1));
	ASSERT_EQ(0, raw_set(sem, .set = KSEM_CONFIG_SLOTS | KSEM_CONFIG_LIMIT, .limit = 3));
	ASSERT_STREQ("", labels_of(sem));
	ASSERT_EQ(0, raw_info(sem).nr_slots + raw_info(sem).per_slot);
	ASSERT_STREQ("", take(sem, 2));
	ASSERT_STREQ("a", raw_who(sem, 0).slots);
	ASSERT_EQ(1, give(sem, 1, "a"));
	ASSERT_EQ(1, count_free(sem));
}

CASE(cancel_and_revoke_free_the_label)
{
	int sem = create_slots(name, "a,b", 1), polled = request(sem, 1);

	ASSERT_STREQ("b", take(sem, 1));
	close(polled);
	ASSERT_STREQ("a", take(sem, 1));
	ASSERT_EQ(0, raw_revoke(sem, raw_who(sem, 0).id));
	ASSERT_STREQ("a,b", take(sem, 2));
}

CASE(too_little_room_leaves_the_request_standing)
{
	int sem = create_slots(name, "a,b", 1), polled = request(sem, 2);

	ASSERT_EQ(-EINVAL, collect_labels(polled, 1));
	ASSERT_STREQ("a,b", describe(collect_labels(polled, 2)));
}

CASE(removed_semaphore_has_no_labels_left)
{
	int sem = create_slots(name, "a,b", 1);

	ASSERT_STREQ("a", take(sem, 1));
	ASSERT_EQ(0, raw_remove(sem, KSEM_REMOVE_FORCE));
	ASSERT_STREQ("", labels_of(sem));
	ASSERT_EQ(2, raw_info(sem).limit);
	ASSERT_EQ(1, give(sem, 1, "a"));
}

CASE(labels_are_any_other_bytes)
{
	static const char list[] = "/dev/dri/card0,\"'\\$=;,\xc3\xa9\xff,-";
	int sem = create_slots(name, list, 1);

	ASSERT_STREQ(list, labels_of(sem));
	ASSERT_STREQ(list, take(sem, 4));
}

CASE(longest_list_of_longest_labels)
{
	const char *list = many_labels(KSEM_SLOTS_MAX, KSEM_LABEL_SIZE - 1);
	int sem = create_slots(name, list, 2);
	const struct ksem_rec_who *who;

	ASSERT_EQ(0, strcmp(list, labels_of(sem)));
	ASSERT_EQ(KSEM_SLOTS_MAX, raw_acquire(sem, .permits = KSEM_SLOTS_MAX + 1,
					      .grant = GRANT(KSEM_SLOTS_MAX)));
	for (int i = 0; i < KSEM_SLOTS_MAX; i++) {
		ASSERT_EQ(i ? 1 : 2, granted[i].permits);
		ASSERT_EQ(KSEM_LABEL_SIZE - 1, strlen(granted[i].label));
		ASSERT_EQ(i, strtol(granted[i].label, NULL, 16));
	}
	who = (void *)raw_query(sem, KSEM_IOC_WHO).data;
	ASSERT_EQ(strlen(list), strlen(record_text(who, slots)));
	ASSERT_EQ(1, give(sem, 1, granted[KSEM_SLOTS_MAX - 1].label));
}

/* Room for @count labels, of which only the first can be written */
static struct ksem_ioc_grant faulting_grant(unsigned int count)
{
	char *pages = mmap(NULL, 2 * getpagesize(), PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	mprotect(pages, getpagesize(), PROT_READ | PROT_WRITE);
	return (struct ksem_ioc_grant){
		.slots = (uintptr_t)pages + getpagesize() - sizeof(struct ksem_ioc_slot),
		.room = count,
	};
}

CASE(fault_on_storing_labels_leaves_the_earlier_hold_as_it_was)
{
	int sem = create_slots(name, "a,b,c", 1);
	struct ksem_ioc_grant grant = faulting_grant(2);

	ASSERT_EQ(-EFAULT, raw_acquire(sem, .permits = 2, .grant = grant));
	ASSERT_STREQ("", weights(sem));
	ASSERT_STREQ("a", take(sem, 1));
	ASSERT_EQ(-EFAULT, raw_acquire(sem, .permits = 2, .grant = grant));
	ASSERT_STREQ("1", weights(sem));
	ASSERT_STREQ("a", raw_who(sem, 0).slots);
	ASSERT_STREQ("b,c", take(sem, 2));
}

CASE(fault_after_a_wait_passes_the_permits_on)
{
	int sem = create_slots(name, "a,b", 0), next;
	struct child waiter;

	CHILD(&waiter) {
		child_report(&waiter, raw_acquire(sem, .permits = 2, .grant = faulting_grant(2)));
		child_pause(&waiter);
	}
	ASSERT_TRUE(wait_for_waiters(sem, 1));
	next = request(sem, 2);
	ASSERT_EQ(0, set_per_slot(sem, 1));
	ASSERT_EQ(-EFAULT, child_result(&waiter));
	ASSERT_STREQ("a,b", describe(collect_labels(next, 2)));
}

CASE(fault_on_collecting_leaves_nothing_held)
{
	int sem = create_slots(name, "a,b", 1), polled = request(sem, 2);
	struct ksem_ioc_grant grant = faulting_grant(2);

	ASSERT_EQ(-EFAULT, raw_ioctl(polled, KSEM_IOC_COLLECT, &grant));
	ASSERT_STREQ("", weights(sem));
	ASSERT_EQ(-EALREADY, raw_collect(polled));
	ASSERT_STREQ("a,b", take(sem, 2));
}

TEST_HARNESS_MAIN
