// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each bad input on its own gets its errno and changes nothing. Every argument
 * here is one that valid_arguments_are_accepted sees succeed, with one fault.
 */
#include <limits.h>

#include "fixture.h"

static char slotted_name[KSEM_NAME_SIZE], unowned_name[KSEM_NAME_SIZE], gate_name[KSEM_NAME_SIZE];

/* Each has permits both taken and free, so that a wrongly accepted call shows. */
static int plain, slotted, unowned;
static int unbound, polled;

/* The page before it is writable, and this one is not even readable. */
static char *no_access;

static struct {
	struct ksem_ioc_features features;
	struct ksem_ioc_open open;
	struct ksem_ioc_config config;
	struct ksem_ioc_acquire acquire;
	struct ksem_ioc_release release;
	struct ksem_ioc_grant grant;
	struct ksem_ioc_stat stat;
	struct ksem_ioc_query query;
	struct ksem_ioc_revoke revoke;
	struct ksem_ioc_gate_v2 add;
	struct ksem_ioc_gate remove;
} good;

static const struct call {
	unsigned long number;
	const int *fd;
	void *argument;		/* NULL if it is passed by value */
	unsigned long value;
} calls[] = {
	{ KSEM_IOC_FEATURES, &unbound, &good.features, 0 },
	{ KSEM_IOC_LIST, &unbound, &good.query, 0 },
	{ KSEM_IOC_GATE_LIST, &unbound, &good.query, 0 },
	{ KSEM_IOC_GATE_REMOVE, &unbound, &good.remove, 0 },
	{ KSEM_IOC_OPEN, &unbound, &good.open, 0 },
	{ KSEM_IOC_DOWN, &plain, NULL, 1 },
	{ KSEM_IOC_TRY_DOWN, &plain, NULL, 1 },
	{ KSEM_IOC_UP, &plain, NULL, 1 },
	{ KSEM_IOC_ACQUIRE, &plain, &good.acquire, 0 },
	{ KSEM_IOC_RELEASE, &plain, &good.release, 0 },
	{ KSEM_IOC_REQUEST, &plain, &good.acquire, 0 },
	{ KSEM_IOC_STAT, &plain, &good.stat, 0 },
	{ KSEM_IOC_INFO, &plain, &good.query, 0 },
	{ KSEM_IOC_WHO, &plain, &good.query, 0 },
	{ KSEM_IOC_SET, &plain, &good.config, 0 },
	{ KSEM_IOC_REVOKE, &plain, &good.revoke, 0 },
	{ KSEM_IOC_REMOVE, &plain, NULL, KSEM_REMOVE_FORCE },
	{ KSEM_IOC_GATE_ADD_V2, &slotted, &good.add, 0 },
	{ KSEM_IOC_COLLECT, &polled, &good.grant, 0 },
	{ KSEM_IOC_CANCEL, &polled, NULL, 0 },
};

#define for_each_call(call) \
	for (const struct call *call = calls; call < calls + ARRAY_SIZE(calls); call++)

static int make_call(int fd, unsigned long number, const struct call *call)
{
	return raw_ioctl(fd, number, (unsigned long)call->argument ?: call->value);
}

static void set_up(struct __test_metadata *_metadata)
{
	size_t size = 4 << 20;
	char *pages = mmap(NULL, size + getpagesize(), PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	no_access = pages + size;
	ASSERT_EQ(0, mprotect(no_access, getpagesize(), PROT_NONE));
	plain = raw_create(name, 8);
	slotted = create_slots(unique_name(slotted_name, "slotted"), "a,b", 2);
	unowned = raw_create_with(unique_name(unowned_name, "unowned"), KSEM_OPEN_UNOWNED,
				  LIMIT(2));
	unbound = raw_device();
	ASSERT_EQ(0, raw_acquire(plain, .permits = 2, NOTE("kept")));
	ASSERT_EQ(0, raw_down(slotted, 1) ?: raw_down(unowned, 1));
	polled = request(slotted, 2);

	strcpy(good.open.name, other);
	good.open.flags = RAW_LOOK_USE | KSEM_OPEN_CREATE;
	good.open.config = *LIMIT(1);
	good.config = *LIMIT(9);
	good.acquire.permits = 1;
	good.release.permits = 1;
	good.query = (struct ksem_ioc_query){ .buffer = (uintptr_t)pages, .size = size };
	good.revoke.id = raw_who(plain, 0).id;
	good.add.base.device_fd = open("/dev/ksem-witness", O_PATH);
	good.add.options = KSEM_GATE_IN_PLACE;
	strcpy(good.add.base.name, unique_name(gate_name, "gate"));
	ASSERT_EQ(0, raw_ioctl(slotted, KSEM_IOC_GATE_ADD_V2, &good.add));
	strcpy(good.remove.name, gate_name);
	strcpy(good.add.base.name, other);
	good.add.base.device_fd = open("/dev/ksem-witness-other", O_PATH);
}

static void dump_semaphore(FILE *out, int sem)
{
	struct records info = raw_query(sem, KSEM_IOC_INFO), who = raw_query(sem, KSEM_IOC_WHO);
	struct ksem_rec_who *record;

	((struct ksem_rec_info *)info.data)->refusals = 0;
	for_each_record(record, who)
		record->age_ns = 0;
	fwrite(info.data, 1, info.size, out);
	fwrite(who.data, 1, who.size, out);
	free(info.data);
	free(who.data);
}

/* All that a call could have changed, but for the count of refusals */
static struct records snapshot(void)
{
	struct records gates = raw_query(plain, KSEM_IOC_GATE_LIST), state = {};
	FILE *out = open_memstream(&state.data, &state.size);
	struct ksem_ioc_query size_only = {};
	int next_fd = dup(plain);

	dump_semaphore(out, plain);
	dump_semaphore(out, slotted);
	dump_semaphore(out, unowned);
	fwrite(gates.data, 1, gates.size, out);
	ioctl(plain, KSEM_IOC_LIST, &size_only);
	fprintf(out, "%llu %d %d", size_only.size, next_fd, raw_try(unbound, 0));
	close(next_fd);
	free(gates.data);
	fclose(out);
	return state;
}

static bool unchanged_since(struct records before)
{
	struct records after = snapshot();
	bool same = before.size == after.size && !memcmp(before.data, after.data, after.size);

	free(before.data);
	free(after.data);
	return same;
}

static void check_refusal(struct __test_metadata *_metadata, int line, int error, int result,
			  struct records before)
{
	EXPECT_EQ(-error, result)
		TH_LOG("for the input on line %d", line);
	ASSERT_TRUE(unchanged_since(before))
		TH_LOG("for the input on line %d", line);
}

#define REFUSED(error, call) do {						\
	struct records before = snapshot();					\
										\
	check_refusal(_metadata, __LINE__, error, call, before);		\
} while (0)

/* The call on a copy of good.@valid, named arg, after @change */
#define CHANGED(fd, number, valid, change) ({					\
	typeof(good.valid) arg = good.valid;					\
										\
	(void)(change);								\
	raw_ioctl(fd, number, &arg);						\
})

#define OPEN(change) CHANGED(unbound, KSEM_IOC_OPEN, open, change)
#define SET(change) CHANGED(plain, KSEM_IOC_SET, config, change)
#define RELEASE(change) CHANGED(plain, KSEM_IOC_RELEASE, release, change)
#define REVOKE(change) CHANGED(plain, KSEM_IOC_REVOKE, revoke, change)
#define COLLECT(change) CHANGED(polled, KSEM_IOC_COLLECT, grant, change)
#define GATE_ADD(change) ({							\
	struct ksem_ioc_gate_v2 whole = good.add;				\
	struct ksem_ioc_gate arg = whole.base;					\
										\
	(void)(change);								\
	whole.base = arg;							\
	raw_ioctl(slotted, KSEM_IOC_GATE_ADD_V2, &whole);			\
})
#define GATE_REMOVE(change) CHANGED(unbound, KSEM_IOC_GATE_REMOVE, remove, change)

/* Each bit from the one after @last up */
#define for_each_unknown(flag, last) for (uint32_t flag = (last) << 1 ?: 1; flag; flag <<= 1)

#define NOWHERE ((uintptr_t)no_access)

CASE(valid_arguments_are_accepted)
{
	struct ksem_ioc_query query;

	set_up(_metadata);
	query = good.query;
	for_each_call(call) {
		good.query = query;
		if (call->number == KSEM_IOC_CANCEL)
			polled = request(slotted, 1);
		EXPECT_LE(0, make_call(*call->fd, call->number, call))
			TH_LOG("call %#lx", call->number);
	}
}

CASE(snapshot_sees_changes)
{
	struct records before;

	set_up(_metadata);
	before = snapshot();
	ASSERT_EQ(0, raw_up(plain, 1));
	ASSERT_FALSE(unchanged_since(before));
	before = snapshot();
	ASSERT_EQ(0, close(raw_create(other, 1)));
	ASSERT_FALSE(unchanged_since(before));
}

CASE(unknown_calls_and_sizes)
{
	set_up(_metadata);
	for_each_call(call) {
		unsigned long number = call->number;

		REFUSED(call->argument ? E2BIG : ENOTTY,
			make_call(*call->fd, number + (4096 << _IOC_SIZESHIFT), call));
		REFUSED(ENOTTY, make_call(*call->fd, number ^ (_IOC_READ << _IOC_DIRSHIFT), call));
		REFUSED(ENOTTY, make_call(*call->fd, number + (1 << _IOC_TYPESHIFT), call));
		REFUSED(ENOTTY, make_call(*call->fd, number + 0x80, call));
		REFUSED(ENOTTY, make_call(call->fd == &polled ? plain : polled, number, call));
		if (number == KSEM_IOC_GATE_ADD_V2)
			number = KSEM_IOC_GATE_ADD;
		if (call->argument)
			REFUSED(ENOTTY, make_call(*call->fd, number - (8 << _IOC_SIZESHIFT), call));
	}
	REFUSED(ENOTTY, raw_ioctl(unbound, _IO(KSEM_IOC_TYPE, 0xff), 0));
}

CASE(structures_may_be_longer_than_the_modules)
{
	const unsigned long longer = 8 << _IOC_SIZESHIFT;
	struct {
		struct ksem_ioc_acquire_v3 known;
		uint64_t unknown;
	} acquire = { .known.base.base.permits = 1, .unknown = 1 };
	struct {
		struct ksem_ioc_stat_v2 known;
		uint64_t unknown, beyond;
	} stat;
	int sem = raw_create(name, 1);

	EXPECT_EQ(-E2BIG, raw_ioctl(sem, KSEM_IOC_ACQUIRE_V3 + longer, &acquire));
	acquire.unknown = 0;
	EXPECT_EQ(0, raw_ioctl(sem, KSEM_IOC_ACQUIRE_V3 + longer, &acquire));
	EXPECT_EQ(1, raw_held(sem));

	memset(&stat, 0xff, sizeof(stat));
	EXPECT_EQ(0, raw_ioctl(sem, KSEM_IOC_STAT, &stat));
	EXPECT_EQ(-1, stat.known.rank);
	EXPECT_EQ(0, raw_ioctl(sem, KSEM_IOC_STAT_V2 + longer, &stat));
	EXPECT_EQ(0UL, stat.known.rank + stat.unknown);
	EXPECT_EQ(UINT64_MAX, stat.beyond);
}

CASE(wrong_kind_of_handle)
{
	int looker;

	set_up(_metadata);
	looker = raw_open_with(name, KSEM_OPEN_LOOK, NULL);
	for_each_call(call)
		if (call->fd != &unbound && call->fd != &polled)
			REFUSED(EBADFD, make_call(unbound, call->number, call));
	REFUSED(EISCONN, raw_ioctl(plain, KSEM_IOC_OPEN, &good.open));
	REFUSED(EACCES, raw_down(looker, 1));
	REFUSED(EACCES, raw_try(looker, 1));
	REFUSED(EACCES, raw_up(looker, 1));
	REFUSED(EACCES, raw_acquire(looker, .permits = 1));
	REFUSED(EACCES, raw_release(looker, .permits = 1));
	REFUSED(EACCES, request(looker, 1));
}

CASE(argument_pointers)
{
	set_up(_metadata);
	for_each_call(call) {
		size_t size = _IOC_SIZE(call->number);
		char *last_page = no_access - getpagesize();

		if (!call->argument)
			continue;
		REFUSED(EFAULT, raw_ioctl(*call->fd, call->number, NULL));
		REFUSED(EFAULT, raw_ioctl(*call->fd, call->number, -4096L));
		/* All but the last byte */
		memcpy(no_access - size + 1, call->argument, size - 1);
		REFUSED(EFAULT, raw_ioctl(*call->fd, call->number, no_access - size + 1));

		if (!(_IOC_DIR(call->number) & _IOC_READ))
			continue;
		memcpy(last_page, call->argument, size);
		mprotect(last_page, getpagesize(), PROT_READ);
		REFUSED(EFAULT, raw_ioctl(*call->fd, call->number, last_page));
		mprotect(last_page, getpagesize(), PROT_READ | PROT_WRITE);
	}
}

/* The same change to the name in the @i-th of the three calls that take one */
#define NAMED(i, change) \
	((i) == 0 ? OPEN(change) : (i) == 1 ? GATE_ADD(change) : GATE_REMOVE(change))

CASE(names)
{
	static const char bad_bytes[] = " !\"#$%&'()*,/:;<=>?[\\]^`{|}~\t\n\033\177\200\351\377";
	size_t end = strlen(other);

	set_up(_metadata);
	for (int i = 0; i < 3; i++) {
		REFUSED(EINVAL, NAMED(i, memset(arg.name, 0, KSEM_NAME_SIZE)));
		REFUSED(EINVAL, NAMED(i, arg.name[0] = '.'));
		REFUSED(EINVAL, NAMED(i, arg.name[0] = '-'));
		REFUSED(EINVAL, NAMED(i, arg.name[end + 1] = 'x'));
		REFUSED(EINVAL, NAMED(i, arg.name[KSEM_NAME_SIZE - 1] = 'x'));
		REFUSED(ENAMETOOLONG, NAMED(i, memset(arg.name, 'x', KSEM_NAME_SIZE)));
		for (const char *byte = bad_bytes; *byte; byte++)
			REFUSED(EINVAL, NAMED(i, arg.name[end - 2] = *byte));
	}
}

CASE(open)
{
	set_up(_metadata);
	for_each_unknown(flag, KSEM_OPEN_UNOWNED)
		REFUSED(EINVAL, OPEN(arg.flags |= flag));
	REFUSED(EINVAL, OPEN(arg.reserved = 1));
	REFUSED(EINVAL, OPEN(arg.flags = KSEM_OPEN_CREATE | KSEM_OPEN_TEMPORARY));
	REFUSED(EINVAL, raw_bind(unbound, name, RAW_LOOK_USE | KSEM_OPEN_EXCL, NULL));
	REFUSED(EINVAL, raw_bind(unbound, name, RAW_LOOK_USE | KSEM_OPEN_TEMPORARY, NULL));
	REFUSED(EINVAL, raw_bind(unbound, name, RAW_LOOK_USE | KSEM_OPEN_UNOWNED, NULL));
	REFUSED(EINVAL, raw_bind(unbound, name, RAW_LOOK_USE, LIMIT(1)));
	REFUSED(EINVAL, raw_bind(unbound, name, RAW_LOOK_USE, CONFIG(.limit = 1)));
	REFUSED(ENOENT, raw_bind(unbound, other, RAW_LOOK_USE, NULL));
	REFUSED(EEXIST, raw_bind(unbound, name, good.open.flags | KSEM_OPEN_EXCL, LIMIT(1)));

	REFUSED(EINVAL, OPEN(arg.config = *CONFIG(.set = 0)));
	REFUSED(EINVAL, OPEN(arg.config.set |= KSEM_CONFIG_PERMANENT));
	REFUSED(EINVAL, OPEN((arg.flags |= KSEM_OPEN_UNOWNED, arg.config.initial = 2,
			      arg.config.set |= KSEM_CONFIG_INITIAL)));
	REFUSED(EINVAL, OPEN((arg.flags |= KSEM_OPEN_UNOWNED,
			      arg.config = *CONFIG(.set = KSEM_CONFIG_SLOTS, SLOTS("a")))));
}

/* Both when creating and when changing */
#define BAD_CONFIG(error, ...) do {						\
	REFUSED(error, OPEN(arg.config = *CONFIG(__VA_ARGS__)));		\
	REFUSED(error, raw_set(plain, __VA_ARGS__));				\
} while (0)

/* With a good limit, which must not take effect either */
#define BAD_SETTING(flags, ...) \
	BAD_CONFIG(EINVAL, .set = KSEM_CONFIG_LIMIT | (flags), .limit = 9, __VA_ARGS__)

CASE(settings)
{
	set_up(_metadata);
	for_each_unknown(flag, KSEM_CONFIG_INITIAL)
		BAD_SETTING(flag);
	for (int i = 0; i < 5; i++) {
		REFUSED(EINVAL, SET(arg.reserved[i] = 1));
		REFUSED(EINVAL, OPEN(arg.config.reserved[i] = 1));
	}
	BAD_SETTING(0, .per_slot = 1);
	BAD_SETTING(0, .max_waiters = 1);
	BAD_SETTING(0, .mode = 0600);
	BAD_SETTING(0, .owner = ALICE);
	BAD_SETTING(0, .group = STAFF);
	BAD_SETTING(0, .initial = 1);
	BAD_SETTING(0, .slots = (uintptr_t)"a");
	BAD_SETTING(0, .slots_len = 1);
	BAD_CONFIG(EINVAL, .set = KSEM_CONFIG_SLOTS, SLOTS("a"), .limit = 1);

	BAD_CONFIG(EINVAL, .set = KSEM_CONFIG_LIMIT, .limit = KSEM_LIMIT_MAX + 1);
	BAD_CONFIG(EINVAL, .set = KSEM_CONFIG_LIMIT, .limit = UINT32_MAX);
	BAD_SETTING(KSEM_CONFIG_MODE, .mode = 01000);
	BAD_SETTING(KSEM_CONFIG_MODE, .mode = 0x10000 | 0666);
	BAD_SETTING(KSEM_CONFIG_OWNER, .owner = UINT32_MAX);
	BAD_SETTING(KSEM_CONFIG_GROUP, .group = UINT32_MAX);
	BAD_SETTING(KSEM_CONFIG_INITIAL, .initial = 1);
	REFUSED(EINVAL, raw_set(unowned, .set = KSEM_CONFIG_INITIAL, .initial = 1));
}

#define BAD_LIST(error, ...) BAD_CONFIG(error, .set = KSEM_CONFIG_SLOTS, __VA_ARGS__)

CASE(labels)
{
	static const char *const bad_lists[] = {
		",", "a,", ",a", "a,,b", "a,b,a", "a b", "a\tb", "a\n", "\033", "a\177",
	};
	const char *too_long = many_labels(1, KSEM_LABEL_SIZE);
	const char *too_many = many_labels(KSEM_SLOTS_MAX + 1, 4);

	set_up(_metadata);
	for (size_t i = 0; i < ARRAY_SIZE(bad_lists); i++) {
		BAD_LIST(EINVAL, SLOTS(bad_lists[i]));
		REFUSED(EINVAL, set_slots(slotted, bad_lists[i]));
	}
	BAD_LIST(EINVAL, .slots = (uintptr_t)"a\0b", .slots_len = 3);
	BAD_LIST(EINVAL, .slots = (uintptr_t)"a", .slots_len = 2);
	BAD_LIST(EINVAL, SLOTS(too_long));
	BAD_LIST(EINVAL, .slots_len = 0);
	BAD_LIST(E2BIG, SLOTS(too_many));
	BAD_LIST(E2BIG, .slots = good.query.buffer, .slots_len = KSEM_SLOTS_MAX * KSEM_LABEL_SIZE);
	BAD_LIST(E2BIG, .slots = good.query.buffer, .slots_len = UINT32_MAX);
	BAD_LIST(EFAULT, .slots = NOWHERE, .slots_len = 1);

	BAD_SETTING(KSEM_CONFIG_SLOTS, SLOTS("a"));
	BAD_SETTING(KSEM_CONFIG_PER_SLOT, .per_slot = 1);
	BAD_CONFIG(EINVAL, .set = KSEM_CONFIG_PER_SLOT, .per_slot = 1);
	BAD_CONFIG(EINVAL, .set = KSEM_CONFIG_SLOTS | KSEM_CONFIG_PER_SLOT, SLOTS("a,b"),
		   .per_slot = KSEM_LIMIT_MAX / 2 + 1);
	/* The product wraps to 2 in 32 bits. */
	REFUSED(EINVAL, raw_set(slotted, .set = KSEM_CONFIG_PER_SLOT, .per_slot = 0x80000001));
	REFUSED(EINVAL, raw_resize(slotted, 4));
	REFUSED(EINVAL, set_slots(slotted, ""));
	REFUSED(EINVAL, set_slots(unowned, "a"));
}

CASE(values)
{
	set_up(_metadata);
	REFUSED(EINVAL, raw_down(plain, 0));
	REFUSED(EINVAL, raw_try(plain, 0));
	REFUSED(EINVAL, raw_up(plain, 0));
	REFUSED(ERANGE, raw_down(plain, 9));
	REFUSED(ERANGE, raw_try(plain, UINT32_MAX));
	REFUSED(EPERM, raw_up(plain, 3));
	REFUSED(EPERM, raw_up(plain, UINT32_MAX));
	for_each_unknown(flag, KSEM_REMOVE_FORCE)
		REFUSED(EINVAL, raw_remove(plain, KSEM_REMOVE_FORCE | flag));
	REFUSED(EINVAL, raw_ioctl(polled, KSEM_IOC_CANCEL, 1UL));
#if ULONG_MAX > UINT32_MAX
	/* Cut to 32 bits, each of these would be valid. */
	REFUSED(ERANGE, raw_down(plain, 0x100000001));
	REFUSED(ERANGE, raw_try(plain, 0x100000001));
	REFUSED(EPERM, raw_up(plain, 0x100000001));
	REFUSED(EOVERFLOW, raw_up(unowned, 0x100000001));
	REFUSED(EINVAL, raw_remove(plain, 0x100000001));
#endif
}

/* Both blocking and polled */
#define BAD_REQUEST(error, sem, ...) do {					\
	REFUSED(error, raw_acquire(sem, __VA_ARGS__));				\
	REFUSED(error, raw_request(sem, __VA_ARGS__));				\
} while (0)

CASE(acquire_and_request)
{
	const char *too_long = many_labels(1, KSEM_NOTE_SIZE);
	int own = syscall(SYS_pidfd_open, getpid(), 0);
	struct ksem_ioc_grant room;

	set_up(_metadata);
	room = (struct ksem_ioc_grant){ .slots = good.query.buffer, .room = 1 };
	for_each_unknown(flag, KSEM_ACQUIRE_DEADLINE)
		BAD_REQUEST(EINVAL, plain, .permits = 1, .flags = flag);
	BAD_REQUEST(EINVAL, plain, .permits = 0);
	BAD_REQUEST(ERANGE, plain, .permits = UINT32_MAX);
	BAD_REQUEST(EINVAL, plain, .permits = 1, .reserved[0] = 1);
	BAD_REQUEST(EINVAL, plain, .permits = 1, .reserved[1] = 1ULL << 63);
	BAD_REQUEST(EINVAL, plain, .permits = 1, .grant.reserved = 1);
	BAD_REQUEST(EINVAL, plain, .permits = 1, .pidfd = own);
	BAD_REQUEST(EINVAL, plain, .permits = 1, .deadline_ns = 1);
	BAD_REQUEST(EINVAL, plain, .permits = 1, .flags = KSEM_ACQUIRE_TRY | KSEM_ACQUIRE_DEADLINE);
	BAD_REQUEST(EINVAL, plain, .permits = 1, NOTE(too_long));
	BAD_REQUEST(EINVAL, plain, .permits = 1, .note = NOWHERE, .note_len = UINT32_MAX);
	BAD_REQUEST(EINVAL, plain, .permits = 1, .note = (uintptr_t)"a\0b", .note_len = 3);
	BAD_REQUEST(EFAULT, plain, .permits = 1, .note = NOWHERE, .note_len = 1);
	BAD_REQUEST(EINVAL, plain, .permits = 2, .grant = room);
	BAD_REQUEST(EINVAL, plain, .permits = 1, .grant.room = 1);
	BAD_REQUEST(EBADF, plain, .permits = 1, .flags = KSEM_ACQUIRE_PIDFD, .pidfd = -1);
	BAD_REQUEST(EBADF, plain, .permits = 1, .flags = KSEM_ACQUIRE_PIDFD, .pidfd = plain);
	BAD_REQUEST(EINVAL, unowned, .permits = 1, .flags = KSEM_ACQUIRE_PIDFD, .pidfd = own);

	REFUSED(EINVAL, raw_request(plain, .permits = 1, .flags = KSEM_ACQUIRE_TRY));
	REFUSED(EINVAL, raw_request(plain, .permits = 1, .flags = KSEM_ACQUIRE_DEADLINE));
	REFUSED(EINVAL, raw_request(plain, .permits = 1, .grant = room));
	REFUSED(EINVAL, COLLECT(arg.reserved = 1));
	REFUSED(EINVAL, COLLECT(arg.room = 2));
	REFUSED(EINVAL, COLLECT(arg = room));
}

CASE(release_and_revoke)
{
	const char *too_long = many_labels(1, KSEM_LABEL_SIZE);
	int own = syscall(SYS_pidfd_open, getpid(), 0);

	set_up(_metadata);
	for_each_unknown(flag, KSEM_RELEASE_ALL)
		REFUSED(EINVAL, RELEASE(arg.flags = flag));
	REFUSED(EINVAL, RELEASE(arg.permits = 0));
	REFUSED(EINVAL, RELEASE(arg.flags = KSEM_RELEASE_ALL));
	REFUSED(EINVAL, RELEASE(arg.reserved = 1ULL << 63));
	REFUSED(EINVAL, RELEASE(arg.pidfd = own));
	REFUSED(EPERM, RELEASE(arg.permits = UINT32_MAX));
	REFUSED(EBADF, release_for(plain, 1, -1));
	REFUSED(EBADF, release_for(plain, 1, plain));
	REFUSED(EPERM, raw_release(plain, .permits = 1, LABEL("a")));
	REFUSED(EINVAL, raw_release(slotted, .permits = 1, LABEL(too_long)));
	REFUSED(EINVAL, raw_release(slotted, .permits = 1, .label = (uintptr_t)"a",
				    .label_len = 2));
	REFUSED(EFAULT, raw_release(slotted, .permits = 1, .label = NOWHERE, .label_len = 1));
	REFUSED(EINVAL, release_for(unowned, 1, own));
	REFUSED(EINVAL, raw_release(unowned, .permits = 1, LABEL("a")));
	REFUSED(EINVAL, raw_release(unowned, .flags = KSEM_RELEASE_ALL));

	for_each_unknown(flag, 0)
		REFUSED(EINVAL, REVOKE(arg.flags = flag));
	REFUSED(EINVAL, REVOKE(arg.reserved = 1));
	REFUSED(ENOENT, REVOKE(arg.id = 0));
	REFUSED(ENOENT, REVOKE(arg.id ^= 1ULL << 63));
}

/* Each call has the fault that is checked next as well. */
CASE(order_of_errors)
{
	int looker;

	set_up(_metadata);
	looker = raw_open_with(name, KSEM_OPEN_LOOK, NULL);
	ASSERT_EQ(0, raw_remove(plain, KSEM_REMOVE_FORCE));
	REFUSED(EACCES, raw_acquire(looker, .permits = 0));
	REFUSED(EINVAL, acquire_for(plain, 0, -1));
	REFUSED(EBADF, acquire_for(plain, 1, -1));
	REFUSED(EIDRM, raw_try(plain, 9));
	REFUSED(EIDRM, raw_remove(plain, 0));
	REFUSED(EIDRM, raw_ioctl(plain, KSEM_IOC_GATE_ADD_V2, &good.add));
	become_user(ALICE, NO_GROUP);
	REFUSED(EPERM, raw_remove(plain, 0));
}

CASE(queries)
{
	set_up(_metadata);
	for_each_call(call) {
		if (call->argument != &good.query)
			continue;
		for_each_unknown(flag, 0)
			REFUSED(EINVAL, CHANGED(plain, call->number, query, arg.flags = flag));
		REFUSED(EINVAL, CHANGED(plain, call->number, query, arg.reserved = 1));
		REFUSED(EFAULT, CHANGED(plain, call->number, query, arg.buffer = 0));
		REFUSED(EFAULT, CHANGED(plain, call->number, query, arg.buffer = NOWHERE - 8));
		REFUSED(ENOSPC, CHANGED(plain, call->number, query, arg.size = 8));
	}
}

CASE(gates)
{
	int directory = open("/", O_PATH), gate;

	set_up(_metadata);
	gate = open("/dev/ksem-witness", O_PATH);
	for_each_unknown(flag, 0) {
		REFUSED(EINVAL, GATE_ADD(arg.flags = flag));
		REFUSED(EINVAL, GATE_REMOVE(arg.flags = flag));
	}
	REFUSED(EINVAL, GATE_ADD(arg.reserved = 1));
	REFUSED(EINVAL, GATE_ADD(arg.block = KSEM_GATE_BLOCK_NEVER + 1));
	REFUSED(EINVAL, raw_ioctl(unowned, KSEM_IOC_GATE_ADD_V2, &good.add));
	REFUSED(EBADF, GATE_ADD(arg.device_fd = -1));
	REFUSED(ENODEV, GATE_ADD(arg.device_fd = directory));
	REFUSED(ELOOP, GATE_ADD(arg.device_fd = plain));
	REFUSED(EEXIST, GATE_ADD(arg.device_fd = gate));
	REFUSED(EOPNOTSUPP, raw_ioctl(slotted, KSEM_IOC_GATE_ADD, &good.add.base));
	REFUSED(EINVAL, GATE_REMOVE(arg.reserved = 1));
	REFUSED(EINVAL, GATE_REMOVE(arg.block = KSEM_GATE_BLOCK_NEVER));
	REFUSED(EINVAL, GATE_REMOVE(arg.device_fd = good.add.base.device_fd));
	REFUSED(ENOENT, gate_remove(unbound, other));
	REFUSED(EBUSY, raw_remove(slotted, KSEM_REMOVE_FORCE));

	/* Not even the semaphore's owner */
	ASSERT_EQ(0, set_owner(slotted, ALICE));
	become_user(ALICE, NO_GROUP);
	REFUSED(EPERM, raw_ioctl(slotted, KSEM_IOC_GATE_ADD_V2, &good.add));
	REFUSED(EPERM, raw_ioctl(unbound, KSEM_IOC_GATE_REMOVE, &good.remove));
	REFUSED(EPERM, set_slots(slotted, "a,b,c"));
	REFUSED(EPERM, raw_revoke(slotted, raw_who(slotted, 0).id));
}

TEST_HARNESS_MAIN
