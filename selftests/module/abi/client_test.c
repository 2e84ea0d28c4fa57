// SPDX-License-Identifier: GPL-2.0-only
/*
 * Every ioctl, every pointer inside an argument and every 64-bit field, once.
 * Built as a 32-bit program too, it must see the same from a 64-bit kernel.
 */
#include "kselftest_harness.h"

#include "raw.h"

/* The semaphore, with labels a and b, and any gate have this name. */
FIXTURE(client) {
	struct ksem_ioc_gate gate;
	int sem;
};

FIXTURE_SETUP(client)
{
	self->sem = raw_create_with(unique_name(self->gate.name, "abi"), 0,
				    CONFIG(.set = KSEM_CONFIG_SLOTS, .slots = (uintptr_t)"a,b",
					   .slots_len = 3));
	ASSERT_LE(0, self->sem);
}

FIXTURE_TEARDOWN(client)
{
	ioctl(self->sem, KSEM_IOC_GATE_REMOVE, &self->gate);
	raw_destroy(self->gate.name);
}

#define CASE(test) TEST_F_TIMEOUT(client, test, TEST_SECONDS)

CASE(features_and_stat)
{
	struct ksem_ioc_features features;
	struct ksem_ioc_stat stat;

	ASSERT_EQ(0, raw_ioctl(self->sem, KSEM_IOC_FEATURES, &features));
	EXPECT_TRUE(features.features & KSEM_FEATURE_GATES);
	EXPECT_EQ(KSEM_SLOTS_MAX, features.slots_max);
	ASSERT_EQ(0, raw_ioctl(self->sem, KSEM_IOC_STAT, &stat));
	EXPECT_EQ(0660, stat.mode);
	EXPECT_EQ(raw_info(self->sem).stat.id, stat.id);
}

CASE(down_try_down_and_up)
{
	ASSERT_EQ(0, raw_down(self->sem, 1));
	ASSERT_EQ(0, raw_try(self->sem, 1));
	ASSERT_EQ(-EAGAIN, raw_try(self->sem, 1));
	ASSERT_EQ(-ERANGE, raw_down(self->sem, 0x80000001));
	ASSERT_EQ(0, raw_up(self->sem, 2));
	ASSERT_EQ(-EPERM, raw_up(self->sem, 1));
}

CASE(acquire_who_and_release)
{
	struct ksem_ioc_slot slots[2];
	struct who who;

	ASSERT_EQ(2, raw_acquire(self->sem, .permits = 2, .note = (uintptr_t)"note", .note_len = 4,
				 .grant = { .slots = (uintptr_t)slots, .room = 2 }));
	EXPECT_STREQ("b", slots[1].label);
	EXPECT_EQ(1, slots[1].permits);
	ASSERT_EQ(1, raw_release(self->sem, .permits = 1, .label = (uintptr_t)"a", .label_len = 1));
	who = raw_who(self->sem, 0);
	EXPECT_EQ(getpid(), who.pid);
	EXPECT_STREQ("note", who.note);
	EXPECT_STREQ("b", who.slots);
}

CASE(deadline)
{
	uint64_t deadline;

	ASSERT_EQ(0, raw_down(self->sem, 2));
	deadline = now_ns() + 50 * MSEC;
	ASSERT_EQ(-ETIMEDOUT, raw_down_until(self->sem, 1, deadline));
	ASSERT_LE(deadline, now_ns());
}

CASE(request_cancel_and_collect)
{
	int first = raw_request(self->sem, .permits = 2);
	int second = raw_request(self->sem, .permits = 1);
	struct ksem_ioc_slot slot;
	struct ksem_ioc_grant grant = { .slots = (uintptr_t)&slot, .room = 1 };

	ASSERT_EQ(-EAGAIN, raw_collect(second));
	ASSERT_EQ(0, raw_cancel(first));
	ASSERT_TRUE(readable(second));
	ASSERT_EQ(1, raw_ioctl(second, KSEM_IOC_COLLECT, &grant));
	EXPECT_STREQ("a", slot.label);
}

CASE(set_info_and_list)
{
	const struct ksem_rec_info *info;
	struct records list;
	int found = 0;

	ASSERT_EQ(0, raw_set(self->sem, .set = KSEM_CONFIG_SLOTS | KSEM_CONFIG_PER_SLOT,
			     .slots = (uintptr_t)"x,y,z", .slots_len = 5, .per_slot = 2));
	EXPECT_EQ(6, raw_info(self->sem).limit);
	list = raw_query(self->sem, KSEM_IOC_LIST);
	for_each_record(info, list)
		found += !strcmp(self->gate.name, record_text(info, name)) &&
			 !strcmp("x,y,z", record_text(info, slots));
	EXPECT_EQ(1, found);
}

CASE(revoke_and_remove)
{
	uint64_t id;

	ASSERT_EQ(0, raw_down(self->sem, 1));
	id = raw_who(self->sem, 0).id;
	ASSERT_EQ(-ENOENT, raw_revoke(self->sem, id + (1ULL << 32)));
	ASSERT_EQ(0, raw_revoke(self->sem, id));
	ASSERT_EQ(0, raw_try(self->sem, 2));
	ASSERT_EQ(-EBUSY, raw_remove(self->sem, 0));
	ASSERT_EQ(0, raw_remove(self->sem, KSEM_REMOVE_FORCE));
	ASSERT_EQ(-ENOENT, raw_open(self->gate.name));
}

CASE(gate_add_list_and_remove)
{
	struct ksem_ioc_gate_v2 add = { .base = self->gate, .options = KSEM_GATE_IN_PLACE };
	const struct ksem_rec_gate *gate;
	struct records list;
	int found = 0;

	add.base.device_fd = open("/dev/ksem-witness", O_PATH);
	add.base.block = KSEM_GATE_BLOCK_NEVER;
	ASSERT_EQ(-EOPNOTSUPP, raw_ioctl(self->sem, KSEM_IOC_GATE_ADD, &add.base));
	ASSERT_EQ(0, raw_ioctl(self->sem, KSEM_IOC_GATE_ADD_V2, &add));
	list = raw_query(self->sem, KSEM_IOC_GATE_LIST);
	for_each_record(gate, list)
		found += !strcmp(add.base.name, record_text(gate, name)) &&
			 gate->block == add.base.block &&
			 !strcmp("/dev/ksem-witness", record_text(gate, device));
	EXPECT_EQ(1, found);
	ASSERT_EQ(0, raw_ioctl(self->sem, KSEM_IOC_GATE_REMOVE, &self->gate));
	ASSERT_EQ(-ENOENT, raw_ioctl(self->sem, KSEM_IOC_GATE_REMOVE, &self->gate));
}

CASE(longer_open_set_stat_and_info)
{
	struct ksem_ioc_config_v2 config = {
		.base = { .set = KSEM_CONFIG_LIMIT | KSEM_CONFIG_RANK | KSEM_CONFIG_MAX_HOLD },
		.rank = -2,
		.max_hold_ns = 5000 * SEC,
	};
	struct ksem_ioc_stat_v2 stat;
	struct ksem_rec_info_v2 info;
	char name[KSEM_NAME_SIZE];
	int sem = raw_create_v2(unique_name(name, "v2"), KSEM_OPEN_TEMPORARY, &config);

	ASSERT_EQ(0, raw_ioctl(sem, KSEM_IOC_STAT_V2, &stat));
	EXPECT_EQ(-2, stat.rank);
	ASSERT_EQ(0, raw_set_v2(sem, .base.set = KSEM_CONFIG_GRACE | KSEM_CONFIG_RATE,
				.grace_ns = 6 * SEC, .rate_period_ns = 7 * SEC, .rate = 3));
	info = raw_info_v2(sem);
	EXPECT_EQ(5000 * SEC, info.max_hold_ns);
	EXPECT_EQ(6 * SEC, info.grace_ns);
	EXPECT_EQ(7 * SEC, info.rate_period_ns);
	EXPECT_EQ(3, info.burst);
}

CASE(longer_acquire_request_and_who_and_priority)
{
	struct ksem_rec_who_v2 buffer[8];
	struct ksem_ioc_query_v2 query = {
		.base = { .buffer = (uintptr_t)buffer, .size = sizeof(buffer) },
		.only = KSEM_ONLY_HOLDERS,
	};
	struct who who;

	ASSERT_EQ(0, raw_acquire_v2(self->sem, .base.permits = 1, .wants = (uintptr_t)"b",
				    .wants_len = 1));
	ASSERT_LE(0, raw_request_v2(self->sem, .base.permits = 1, .priority = -1,
				    .with = (uintptr_t)"b", .with_len = 1));
	who = raw_who(self->sem, 1);
	EXPECT_EQ(-1, who.priority);
	EXPECT_STREQ("b", who.with);
	EXPECT_EQ(-ENOENT, raw_priority(self->sem, who.id + (1ULL << 32), -2));
	EXPECT_EQ(0, raw_priority(self->sem, who.id, -2));
	ASSERT_EQ(1, raw_ioctl(self->sem, KSEM_IOC_WHO_V2, &query));
	EXPECT_STREQ("1", record_text(&buffer[0], slot_permits));
}

CASE(keep_and_watch)
{
	const struct ksem_rec_event *event;
	struct records events;
	int watcher, keeper;
	uint64_t id;

	ASSERT_EQ(0, raw_down(self->sem, 1));
	id = raw_who(self->sem, 0).id;
	watcher = raw_watch(self->sem, 0, 0);
	EXPECT_EQ(-ENOENT, raw_keep(self->sem, id + (1ULL << 32)));
	keeper = raw_keep(self->sem, id);
	ASSERT_EQ(0, raw_up(self->sem, 1));
	EXPECT_EQ(1, raw_held(self->sem));
	ASSERT_EQ(0, close(keeper));

	events = raw_events(watcher);
	ASSERT_EQ(1, events.count);
	event = (void *)events.data;
	EXPECT_EQ(KSEM_EVENT_RELEASE, event->event);
	EXPECT_EQ(id, event->id);
	EXPECT_STREQ("a", record_text(event, slots));
}

/* The word may be recalled before the test has read it. */
static bool is_cached(int sem)
{
	static __aligned_u64 word;

	return !raw_try(sem, 2) && raw_cache(sem, 2, &word) >= 0 &&
	       __atomic_load_n(&word, __ATOMIC_RELAXED) == 2ULL << KSEM_CACHE_IDLE_SHIFT;
}

CASE(cache)
{
	ASSERT_EQ(0, raw_set(self->sem, .set = KSEM_CONFIG_SLOTS | KSEM_CONFIG_LIMIT, .limit = 2));
	EXPECT_TRUE(WAIT_FOR(is_cached(self->sem)));
	EXPECT_EQ(0, raw_held(self->sem));
}

CASE(longer_gate_add_and_list)
{
	struct ksem_ioc_gate_v2 add = {
		.base = self->gate, .wait_ns = 5 * SEC, .slot = (uintptr_t)"b", .slot_len = 1,
		.options = KSEM_GATE_IN_PLACE,
	};
	const struct ksem_rec_gate *gate;
	struct records list;
	int found = 0;

	add.base.device_fd = open("/dev/ksem-witness", O_PATH);
	ASSERT_EQ(0, raw_ioctl(self->sem, KSEM_IOC_GATE_ADD_V2, &add));
	list = raw_query(self->sem, KSEM_IOC_GATE_LIST);
	for_each_record(gate, list) {
		const struct ksem_rec_gate_v2 *more = (const void *)gate;

		found += !strcmp(add.base.name, record_text(gate, name)) &&
			 more->wait_ns == 5 * SEC && !strcmp("b", record_text(more, slot));
	}
	EXPECT_EQ(1, found);
}

TEST_HARNESS_MAIN
