// SPDX-License-Identifier: GPL-2.0-only
/* Creating, opening and removing, and how long a temporary semaphore lasts. */
#include "fixture.h"

#define CREATE (RAW_LOOK_USE | KSEM_OPEN_CREATE)

CASE(new_semaphore_has_the_defaults)
{
	int sem = raw_device();
	struct ksem_rec_info info;

	ASSERT_EQ(-ENOENT, raw_bind(sem, name, RAW_LOOK_USE, NULL));
	ASSERT_EQ(1, raw_bind(sem, name, CREATE, LIMIT(3)));
	info = raw_info(sem);
	EXPECT_EQ(3, info.limit);
	EXPECT_EQ(0, info.held + info.holders + info.waiters + info.nr_slots + info.per_slot);
	EXPECT_EQ(KSEM_UNLIMITED, info.max_waiters);
	EXPECT_EQ(0660, info.stat.mode);
	EXPECT_EQ(KSEM_KIND_SYSTEM, info.stat.kind);
	EXPECT_EQ(info.stat.id, stat_of(sem).id);
	close(sem);
	ASSERT_EQ(3, count_free(raw_open(name)));
}

CASE(names_use_every_allowed_byte_up_to_the_longest)
{
	static const char allowed[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789._@+-";
	size_t length = strlen(name);

	/* All are new, so the last byte counts and so does case. */
	memset(name + length, 'x', KSEM_NAME_SIZE - 1 - length);
	for (const char *byte = allowed; *byte; byte++) {
		name[KSEM_NAME_SIZE - 2] = *byte;
		ASSERT_LE(0, raw_create(name, 1));
	}
}

CASE(create_or_open_never_resets)
{
	int sem = raw_create(name, 2), again = raw_device();

	ASSERT_EQ(0, raw_down(sem, 1));
	ASSERT_EQ(-EEXIST, raw_create(name, 2));
	ASSERT_EQ(0, raw_bind(again, name, CREATE | KSEM_OPEN_TEMPORARY, LIMIT(9)));
	ASSERT_EQ(stat_of(sem).id, stat_of(again).id);
	ASSERT_EQ(KSEM_KIND_SYSTEM, stat_of(again).kind);
	ASSERT_EQ(2, raw_info(again).limit);
	ASSERT_EQ(1, count_free(again));
}

static pthread_barrier_t start;

static void *create_and_try(void *sem)
{
	int created;

	pthread_barrier_wait(&start);
	created = raw_bind(*(int *)sem, name, CREATE, LIMIT(1));
	return (void *)(100L * created + !raw_try(*(int *)sem, 1));
}

CASE(create_or_open_is_atomic)
{
	pthread_barrier_init(&start, NULL, 2);
	for (int round = 0; round < 50; round++) {
		int sems[2] = { raw_device(), raw_device() };
		pthread_t thread = start_thread(create_and_try, &sems[0]);
		long mine = (long)create_and_try(&sems[1]);

		/* One creator and one holder */
		ASSERT_EQ(101, mine + join_thread(thread));
		ASSERT_EQ(0, raw_destroy(name));
		close(sems[0]);
		close(sems[1]);
	}
}

CASE(remove_is_refused_while_held_or_awaited)
{
	int sem = raw_create(name, 1), polled;
	struct child waiter;

	ASSERT_EQ(0, raw_down(sem, 1));
	ASSERT_EQ(-EBUSY, raw_remove(sem, 0));
	ASSERT_EQ(0, raw_up(sem, 1));

	polled = request(sem, 1);
	ASSERT_EQ(-EBUSY, raw_remove(sem, 0));
	close(polled);

	ASSERT_EQ(0, raw_resize(sem, 0));
	waiter = child_waiting(sem, 1);
	ASSERT_EQ(-EBUSY, raw_remove(sem, 0));
	ASSERT_TRUE(child_kill(&waiter));

	ASSERT_EQ(0, raw_remove(sem, 0));
	ASSERT_FALSE(exists(name));
	ASSERT_EQ(KSEM_KIND_SYSTEM | KSEM_KIND_REMOVED, stat_of(sem).kind);
}

CASE(forced_remove_ends_waits_and_lets_holders_release)
{
	int sem = raw_create(name, 3), polled;
	struct child head, next;

	ASSERT_EQ(0, raw_down(sem, 2));
	head = child_waiting(sem, 3);
	next = child_waiting(sem, 1);
	polled = request(sem, 1);
	ASSERT_EQ(0, raw_remove(sem, KSEM_REMOVE_FORCE));
	ASSERT_FALSE(exists(name));
	ASSERT_TRUE(readable(polled));
	ASSERT_EQ(-EIDRM, raw_collect(polled));
	ASSERT_EQ(-EIDRM, child_result(&head));
	ASSERT_EQ(-EIDRM, child_result(&next));

	ASSERT_STREQ("2", weights(sem));
	ASSERT_EQ(0, raw_up(sem, 1));
	ASSERT_EQ(1, raw_release(sem, .permits = 1));
	ASSERT_EQ(-EPERM, raw_up(sem, 1));
}

CASE(old_handle_never_reaches_a_new_semaphore)
{
	int old = raw_create(name, 2), new;

	ASSERT_EQ(0, raw_down(old, 1));
	ASSERT_EQ(0, raw_remove(old, KSEM_REMOVE_FORCE));
	new = raw_create(name, 2);
	ASSERT_NE(stat_of(old).id, stat_of(new).id);
	ASSERT_EQ(-EPERM, raw_up(new, 1));
	ASSERT_EQ(0, raw_down(new, 1));

	EXPECT_EQ(-EIDRM, raw_down(old, 1));
	EXPECT_EQ(-EIDRM, raw_down(old, 3));
	EXPECT_EQ(-EIDRM, raw_try(old, 1));
	EXPECT_EQ(-EIDRM, raw_acquire(old, .permits = 1));
	EXPECT_EQ(-EIDRM, request(old, 1));
	EXPECT_EQ(-EIDRM, raw_resize(old, 9));
	EXPECT_EQ(-EIDRM, raw_remove(old, KSEM_REMOVE_FORCE));
	EXPECT_EQ(-ENOENT, raw_revoke(old, raw_who(new, 0).id));
	EXPECT_EQ(-EISCONN, raw_bind(old, name, RAW_LOOK_USE, NULL));
	EXPECT_EQ(0, raw_up(old, 1));
	EXPECT_EQ(-EPERM, raw_up(old, 1));
	close(old);

	ASSERT_TRUE(exists(name));
	ASSERT_STREQ("1", weights(new));
	ASSERT_EQ(1, count_free(new));
}

static int create_temporary(unsigned int limit)
{
	return raw_create_with(name, KSEM_OPEN_TEMPORARY, LIMIT(limit));
}

CASE(temporary_lasts_while_open_for_acquiring_only)
{
	int sem = create_temporary(1), user = raw_open(name);
	int looker = raw_open_with(name, KSEM_OPEN_LOOK, NULL);

	ASSERT_EQ(KSEM_KIND_SYSTEM | KSEM_KIND_TEMPORARY, stat_of(sem).kind);
	ASSERT_EQ(1, count_free(sem));
	close(sem);
	ASSERT_TRUE(exists(name));
	close(user);
	ASSERT_FALSE(exists(name));
	ASSERT_TRUE(stat_of(looker).kind & KSEM_KIND_REMOVED);
}

CASE(temporary_lasts_while_held)
{
	int sem = create_temporary(1);

	ASSERT_EQ(0, raw_down(sem, 1));
	close(sem);
	sem = raw_open(name);
	ASSERT_EQ(0, raw_up(sem, 1));
	close(sem);
	ASSERT_FALSE(exists(name));
}

CASE(temporary_lasts_while_awaited)
{
	int sem = create_temporary(0), polled = request(sem, 1);

	close(sem);
	ASSERT_TRUE(exists(name));
	close(polled);
	ASSERT_FALSE(exists(name));
}

CASE(temporary_goes_with_its_last_holder)
{
	struct child job;

	for (int round = 0; round < 10; round++) {
		CHILD(&job) {
			int sem = create_temporary(1);

			child_report(&job, raw_down(sem, 1) ?: close(sem));
			child_pause(&job);
		}
		ASSERT_EQ(0, child_result(&job));
		ASSERT_TRUE(exists(name));
		ASSERT_TRUE(child_kill(&job));
		ASSERT_FALSE(exists(name));
	}
}

CASE(temporary_goes_with_a_revoked_hold)
{
	int sem = create_temporary(1), looker = raw_open_with(name, KSEM_OPEN_LOOK, NULL);

	ASSERT_EQ(0, raw_down(sem, 1));
	close(sem);
	ASSERT_EQ(0, raw_revoke(looker, raw_who(looker, 0).id));
	ASSERT_FALSE(exists(name));
}

CASE(temporary_can_be_made_permanent)
{
	int sem = create_temporary(1);

	ASSERT_EQ(0, raw_resize(sem, 2));
	ASSERT_EQ(KSEM_KIND_SYSTEM | KSEM_KIND_TEMPORARY, stat_of(sem).kind);
	ASSERT_EQ(0, raw_set(sem, .set = KSEM_CONFIG_PERMANENT));
	ASSERT_EQ(KSEM_KIND_SYSTEM, stat_of(sem).kind);
	close(sem);
	ASSERT_TRUE(exists(name));
}

CASE(end_of_a_removed_temporary_spares_its_successor)
{
	int old = create_temporary(1);

	ASSERT_EQ(0, raw_remove(old, 0));
	ASSERT_LE(0, create_temporary(1));
	close(old);
	ASSERT_TRUE(exists(name));
}

static void *use_temporary(void *inside)
{
	long failures = 0;

	for (int round = 0; round < 500; round++) {
		int sem = raw_open_with(name, CREATE | KSEM_OPEN_TEMPORARY, LIMIT(1));

		failures += !!raw_down(sem, 1);
		failures += __atomic_fetch_add((int *)inside, 1, __ATOMIC_SEQ_CST);
		sched_yield();
		__atomic_fetch_sub((int *)inside, 1, __ATOMIC_SEQ_CST);
		failures += !!raw_up(sem, 1);
		close(sem);
	}
	return (void *)failures;
}

CASE(temporary_that_comes_and_goes_is_never_two)
{
	int inside = 0;
	pthread_t thread = start_thread(use_temporary, &inside);

	EXPECT_EQ(0, (long)use_temporary(&inside));
	EXPECT_EQ(0, join_thread(thread));
	EXPECT_FALSE(exists(name));
}

TEST_HARNESS_MAIN
