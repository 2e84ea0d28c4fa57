// SPDX-License-Identifier: GPL-2.0-only
/* Queries: every field arrives, and an answer of any size is whole. */
#include <pthread.h>
#include <stdatomic.h>

#include "fixture.h"

/* Far more than fit the library's first buffer, and fewer than the usual descriptor limit. */
#define MANY 300

static size_t length(void *array)
{
	size_t count = 0;

	while (((void **)array)[count])
		count++;
	return count;
}

LIB_TEST(features)
{
	struct ksem_features *features = ksem_get_features();
	struct ksem_ioc_features raw;

	ASSERT_NE(NULL, features);
	ASSERT_EQ(0, raw_ioctl(self->raw_a, KSEM_IOC_FEATURES, &raw));
	EXPECT_EQ(raw.features, features->features);
	EXPECT_EQ(raw.limit_max, features->limit_max);
	EXPECT_EQ(raw.slots_max, features->slots_max);
	EXPECT_EQ(raw.user_semaphores, features->user_semaphores);
	EXPECT_EQ(raw.user_label_bytes, features->user_label_bytes);
	ksem_free(features);
}

LIB_TEST(stat_alone_needs_no_permission)
{
	struct ksem_stat *stat;
	struct ksem *sem;

	ASSERT_EQ(0, raw_set(self->raw_a, .mode = 0660, .owner = BOB, .group = STAFF,
			     .set = KSEM_CONFIG_MODE | KSEM_CONFIG_OWNER | KSEM_CONFIG_GROUP));
	become_user(ALICE, NO_GROUP);
	sem = ksem_open_with(ksem_name(self->a), 0, NULL);
	ASSERT_NE(NULL, sem);
	EXPECT_NULL_WITH(EACCES, ksem_get_info(sem));
	EXPECT_NULL_WITH(EACCES, ksem_who(sem));

	stat = ksem_get_stat(sem);
	ASSERT_NE(NULL, stat);
	EXPECT_EQ(raw_info(self->raw_a).stat.id, stat->id);
	EXPECT_EQ(KSEM_KIND_TEMPORARY | KSEM_KIND_SYSTEM, stat->kind);
	EXPECT_EQ(0660U, stat->mode);
	EXPECT_EQ((uid_t)BOB, stat->owner);
	EXPECT_EQ((gid_t)STAFF, stat->group);
	ksem_free(stat);
}

LIB_TEST(info)
{
	struct ksem_rec_info raw;
	struct ksem_info *info;

	ASSERT_EQ(0, ksem_set(self->a, SETTINGS(
		.set = KSEM_CONFIG_SLOTS | KSEM_CONFIG_PER_SLOT | KSEM_CONFIG_MAX_WAITERS,
		.slots = "x,y,z", .per_slot = 4, .max_waiters = 9)));
	for (int i = 0; i < 5; i++)
		ASSERT_EQ(0, ksem_acquire(self->a, 1));
	for (int i = 0; i < 2; i++) {
		struct timespec soon = to_timespec(now_ns() + 20 * MSEC);

		EXPECT_FAILS(ETIMEDOUT, ksem_acquire_until(self->a, 12, &soon));
	}
	EXPECT_FAILS(EAGAIN, ksem_try_acquire(self->a, 12));
	for (int i = 0; i < 6; i++)
		ASSERT_LE(0, ksem_request(self->a, 12, NULL));

	raw = raw_info(self->raw_a);
	info = ksem_get_info(self->a);
	ASSERT_NE(NULL, info);
	EXPECT_STREQ(ksem_name(self->a), info->name);
	EXPECT_STREQ("x,y,z", info->slots);
	EXPECT_EQ(raw.stat.id, info->stat->id);
	EXPECT_EQ(3U, info->nr_slots);
	EXPECT_EQ(4U, info->per_slot);
	EXPECT_EQ(12U, info->limit);
	EXPECT_EQ(5U, info->held);
	EXPECT_EQ(7U, info->free);
	EXPECT_EQ(1U, info->holders);
	EXPECT_EQ(6U, info->waiters);
	EXPECT_EQ(9U, info->max_waiters);
	EXPECT_EQ(5U, info->grants);
	EXPECT_EQ(2U, info->timeouts);
	EXPECT_EQ(1U, info->refusals);
	EXPECT_EQ(raw.wait_total_ns, info->wait_total_ns);
	EXPECT_EQ(raw.wait_max_ns, info->wait_max_ns);
	ksem_free(info);
}

LIB_TEST(free_is_never_negative)
{
	struct ksem_info *info;

	ASSERT_EQ(0, ksem_acquire(self->a, 2));
	ASSERT_EQ(0, ksem_set(self->a, LIMIT(1)));
	info = ksem_get_info(self->a);
	ASSERT_NE(NULL, info);
	EXPECT_EQ(2U, info->held);
	EXPECT_EQ(0U, info->free);
	EXPECT_STREQ("", info->slots);
	ksem_free(info);
}

LIB_TEST(info_with_the_most_labels)
{
	char *labels = malloc(KSEM_SLOTS_MAX * 8), *end = labels;
	struct ksem_info *info;

	for (int i = 0; i < KSEM_SLOTS_MAX; i++)
		end += sprintf(end, "%s%d", i ? "," : "", i);
	ASSERT_EQ(0, ksem_set(self->a, SLOTS(labels)));
	info = ksem_get_info(self->a);
	ASSERT_NE(NULL, info);
	EXPECT_EQ(0, strcmp(labels, info->slots));
	ksem_free(info);
	free(labels);
}

LIB_TEST(who)
{
	const char *note = "two\nlines \033[1m\xff";
	struct ksem_entry **entries = ksem_who(self->a);
	struct child child;
	struct who raw;

	ASSERT_NE(NULL, entries);
	EXPECT_EQ(NULL, entries[0]);
	ksem_free(entries);

	ASSERT_EQ(0, ksem_set(self->a, SLOTS("x,y")));
	ASSERT_EQ(0, ksem_acquire_with(self->a, 2, OPTIONS(.note = note), NULL, 0));
	CHILD(&child) {
		become_user(ALICE, NO_GROUP);
		ksem_acquire(self->a, 1);
	}
	ASSERT_TRUE(WAIT_FOR(raw_who(self->raw_a, 1).age_ns > 0));
	raw = raw_who(self->raw_a, 0);

	entries = ksem_who(self->a);
	ASSERT_NE(NULL, entries);
	ASSERT_EQ(2U, length(entries));
	EXPECT_EQ(raw.id, entries[0]->id);
	EXPECT_LE(raw.age_ns, entries[0]->age_ns);
	EXPECT_EQ(2U, entries[0]->permits);
	EXPECT_STREQ("query_test", entries[0]->command);
	EXPECT_STREQ(note, entries[0]->note);
	EXPECT_STREQ("x,y", entries[0]->slots);
	EXPECT_EQ(KSEM_WHO_WAITING, entries[1]->flags);
	EXPECT_EQ(child.pid, entries[1]->pid);
	EXPECT_EQ((uid_t)ALICE, entries[1]->uid);
	EXPECT_STREQ("", entries[1]->note);
	ksem_free(entries);
	EXPECT_TRUE(child_kill(&child));
}

static atomic_uint added;

static void *add_waiters(void *sem)
{
	for (; added < MANY; added++) {
		if (ksem_request(sem, added + 1, NULL) < 0)
			die("ksem_request");
	}
	return NULL;
}

LIB_TEST(who_is_whole_while_the_queue_grows)
{
	unsigned int before;
	pthread_t thread;

	ASSERT_EQ(0, ksem_set(self->a, LIMIT(0)));
	ASSERT_EQ(0, pthread_create(&thread, NULL, add_waiters, self->a));
	do {
		struct ksem_entry **entries;

		before = added;
		entries = ksem_who(self->a);
		ASSERT_NE(NULL, entries);
		ASSERT_LE(before, length(entries));
		for (unsigned int i = 0; entries[i]; i++)
			ASSERT_EQ(i + 1, entries[i]->permits);
		ksem_free(entries);
	} while (before < MANY);
	pthread_join(thread, NULL);
}

static void *add_semaphores(void *unused)
{
	for (; added < MANY; added++) {
		char suffix[16];

		snprintf(suffix, sizeof(suffix), "many.%u", added);
		temporary(suffix, LIMIT(added));
	}
	return unused;
}

LIB_TEST(list_is_whole_while_it_grows)
{
	char prefix[KSEM_NAME_SIZE];
	size_t skip = strlen(unique_name(prefix, "many."));
	unsigned int before;
	pthread_t thread;

	ASSERT_EQ(0, pthread_create(&thread, NULL, add_semaphores, NULL));
	do {
		struct ksem_info **infos;
		int seen[MANY] = {};

		before = added;
		infos = ksem_list();
		ASSERT_NE(NULL, infos);
		for (struct ksem_info **info = infos; *info; info++) {
			if (strncmp((*info)->name, prefix, skip))
				continue;
			ASSERT_EQ(strtoul((*info)->name + skip, NULL, 10), (*info)->limit);
			seen[(*info)->limit]++;
		}
		for (unsigned int i = 0; i < before; i++)
			ASSERT_EQ(1, seen[i]);
		ksem_free(infos);
	} while (before < MANY);
	pthread_join(thread, NULL);
}

TEST_HARNESS_MAIN
