// SPDX-License-Identifier: GPL-2.0-only
/*
 * Bounds: an ordinary user grows each count and list of docs/abi.md until it is refused in the
 * documented way, and lets go. Then it must get as far again, and is killed there. Afterwards
 * the module must have no more semaphores and references than before.
 *
 * A short round lowers the bounds that are parameters, and leaves out the dearest of the others.
 * A long one lowers only max_refs, as a million descriptors fit only a stock kernel's memory and
 * time. A full one has those too. KSEM_STRESS_PERCENT scales max_refs, and how many slots, tokens,
 * threads and holds there are; each case says how far it got.
 */
#include <sched.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "gates.h"

#define NAME		PREFIX "bounds"
#define OWN_NAME	PREFIX "own"
#define USER_WATCHERS	64
#define ALL_WATCHERS	1024
#define EARLY_FILES	1024
#define JOB_DEPTH	1024
#define WHO_BYTES	512
/* The references that a semaphore has anyway: its name, a few handles and holders, its work */
#define BASE_REFS	6

/* Root's semaphore, which everyone may use; and the user's own */
static int sem, own;
static long max_refs;

/* The descriptors, and the children, that let_go() is to get rid of */
static int *descriptors, nr_descriptors;
static pid_t children[256];
static unsigned int nr_children;

static int remember(int fd)
{
	if (fd >= 0)
		descriptors[nr_descriptors++] = fd;
	progress();
	return fd;
}

static const char *numbered(long number)
{
	static char name[KSEM_NAME_SIZE];

	snprintf(name, sizeof(name), PREFIX "own.%ld", number);
	return name;
}

/* @count labels of @length bytes, comma-joined; good until the next call */
static const char *labels(unsigned int count, int length)
{
	static char list[(KSEM_SLOTS_MAX + 1) * KSEM_LABEL_SIZE];
	char *end = list;

	for (unsigned int i = 0; i < count; i++) {
		memset(end, '-', length - 4);
		end += length - 4;
		end += sprintf(end, "%04x%s", i, i + 1 < count ? "," : "");
	}
	return list;
}

static int set_slots(int fd, const char *list, unsigned int per_slot)
{
	return raw_set(fd, .set = KSEM_CONFIG_SLOTS | KSEM_CONFIG_PER_SLOT, .per_slot = per_slot,
		       .slots = (uintptr_t)list, .slots_len = strlen(list));
}

static void create_own(unsigned int limit)
{
	own = remember(MUST(raw_create(OWN_NAME, limit)));
}

static void set_max_refs(long value)
{
	max_refs = value;
	MUST(write_number(PARAMETERS "max_refs", value));
}

static int count_semaphores(void)
{
	struct records all = raw_query(sem, KSEM_IOC_LIST);

	free(all.data);
	return MUST(all.count);
}

static void remove_own(void)
{
	struct records all = raw_query(sem, KSEM_IOC_LIST);
	const struct ksem_rec_info *info;

	for_each_record(info, all) {
		if (info->stat.owner == ALICE)
			EXPECT(0, raw_destroy(record_text(info, name)));
		progress();
	}
	free(all.data);
}

static void let_go(void)
{
	struct ksem_ioc_release all = { .flags = KSEM_RELEASE_ALL };

	while (nr_children)
		kill_and_reap(children[--nr_children]);
	for (; nr_descriptors; progress()) {
		int fd = descriptors[--nr_descriptors];

		ioctl(fd, KSEM_IOC_RELEASE, &all);
		close(fd);
	}
	ioctl(sem, KSEM_IOC_RELEASE, &all);
	remove_own();
}

/* Have a user @reach a bound twice. Its saved uid is root's only if it is to be @several users. */
static void drive_as(long (*reach)(void), const char *what, bool several)
{
	long references, count, files = MAX(max_refs, 2 * ALL_WATCHERS) + 64;
	struct child user;
	int semaphores;

	sem = sem ?: MUST(raw_create(NAME, 0));
	semaphores = count_semaphores();
	references = MUST(ksem_module_references());
	CHILD(&user) {
		SYS(setpgid(0, 0));
		descriptors = calloc(files, sizeof(*descriptors));
		SYS(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files, files }));
		if (several)
			SYS(setresuid(ALICE, ALICE, 0));
		else
			become_user(ALICE, NO_GROUP);
		reach();
		let_go();
		EXPECT(0, raw_held(sem) + raw_waiters(sem));
		child_report(&user, reach());
		child_pause(&user);
	}
	/* It is for progress() to say how long this may take. */
	readable_within(user.socket, -1);
	count = MUST(child_result(&user));
	SYS(kill(-user.pid, SIGKILL));
	EXPECT(128 + SIGKILL, child_wait(&user));
	while (wait(NULL) > 0)
		progress();
	remove_own();
	EXPECT(semaphores, count_semaphores());
	CHECK(WAIT_FOR(ksem_module_references() <= references));
	expect_all_free(sem);
	summary("%ld %s", count, what);
}

static void drive(long (*reach)(void), const char *what)
{
	drive_as(reach, what, false);
}

/* Quotas */

/* Every other one is removed while it is held, and must count all the same. */
static long reach_semaphores(void)
{
	long count = 0;
	int fd;

	for (; (fd = remember(raw_create(numbered(count), 1))) >= 0; count++)
		if (count % 2)
			EXPECT(0, raw_try(fd, 1) ?: raw_remove(fd, KSEM_REMOVE_FORCE));
	EXPECT(-EDQUOT, fd);
	EXPECT(read_number(PARAMETERS "user_semaphores"), count);
	return count;
}

static void semaphores(void)
{
	if (!in_long_round())
		MUST(write_number(PARAMETERS "user_semaphores", 16));
	drive(reach_semaphores, "semaphores");
}

/* Half of the bytes are those of dropped slots that are still held. */
static long reach_label_bytes(void)
{
	long bytes = read_number(PARAMETERS "user_label_bytes"), half = bytes / KSEM_LABEL_SIZE / 2;
	int second = remember(MUST(raw_create(numbered(0), 1)));

	create_own(1);
	EXPECT(0, set_slots(own, labels(half, KSEM_LABEL_SIZE - 1), 1) ?: raw_try(own, half));
	EXPECT(0, raw_set(own, .set = KSEM_CONFIG_SLOTS | KSEM_CONFIG_LIMIT));
	EXPECT(-EDQUOT, set_slots(second, labels(half + 1, KSEM_LABEL_SIZE - 1), 1));
	EXPECT(0, set_slots(second, labels(half, KSEM_LABEL_SIZE - 1), 1));
	EXPECT(-EDQUOT, set_slots(own, "x", 1));
	return bytes;
}

static void label_bytes(void)
{
	if (!in_long_round())
		MUST(write_number(PARAMETERS "user_label_bytes", 16 * KSEM_LABEL_SIZE));
	drive(reach_label_bytes, "bytes of labels");
}

/* What counts against max_refs */

static pid_t add_child(void)
{
	pid_t pid = SYS(fork());

	CHECK(nr_children < ARRAY_SIZE(children));
	if (pid)
		children[nr_children++] = pid;
	progress();
	return pid;
}

static int add_handle(void)
{
	return remember(raw_open(NAME));
}

static int add_request(void)
{
	return remember(raw_request(sem, .permits = 1 + nr_descriptors % 3));
}

static int add_keeper(void)
{
	return remember(raw_keep(sem, 0));
}

static int add_jobserver(void)
{
	return remember(raw_jobserver(sem));
}

static int add_open(void)
{
	return remember(or_errno(open(zero_gate.node, O_RDWR)));
}

static int add_holder(void)
{
	pid_t pid = add_child();

	while (!pid)
		pause();
	return raw_acquire(sem, .permits = 1, .flags = KSEM_ACQUIRE_PIDFD,
			   .pidfd = remember(SYS(syscall(SYS_pidfd_open, pid, 0))));
}

/* A jobserver reports no refusal, so one that cannot have another reader looks empty. */
static int add_reader(void)
{
	static atomic_uint *outcome;
	char token;

	CHECK(raw_info_v2(sem).free);
	outcome = outcome ?: shared_memory(sizeof(*outcome));
	*outcome = 0;
	if (!add_child()) {
		*outcome = read(descriptors[0], &token, 1) == 1 ? 1 : 1 + errno;
		wake_all(outcome);
		for (;;)
			pause();
	}
	sleep_while(outcome, 0);
	CHECK(*outcome == 1 || *outcome == 1 + EAGAIN);
	return *outcome == 1 ? 0 : -EUSERS;
}

static const struct reference {
	int (*add)(void);
	unsigned int refs;	/* that each takes */
} *kind;

/* At the bound, every other kind is refused too. */
static long reach_references(void)
{
	long count = 0;
	int result;

	SYS(fcntl(MUST(add_jobserver()), F_SETFL, O_NONBLOCK));
	EXPECT(0, raw_try(sem, 1));
	while ((result = kind->add()) >= 0)
		CHECK(++count <= max_refs);
	EXPECT(-EUSERS, result);
	CHECK((count + 1) * kind->refs + BASE_REFS >= max_refs);
	/* Some calls take another while they run, as does the semaphore's work. */
	for (int spare = 3; add_request() >= 0; spare--)
		CHECK(spare);
	EXPECT(-EUSERS, add_handle());
	EXPECT(-EUSERS, add_request());
	EXPECT(-EUSERS, add_keeper());
	EXPECT(-EUSERS, add_jobserver());
	EXPECT(-EUSERS, add_open());
	EXPECT(-EUSERS, add_holder());
	return count;
}

static void drive_references(int (*add)(void), unsigned int refs, long bound, const char *what)
{
	kind = &(struct reference){ add, refs };
	sem = MUST(raw_create(NAME, bound));
	MUST(gate_add(&zero_gate, sem));
	set_max_refs(bound);
	drive(reach_references, what);
}

static long many_descriptors(void)
{
	return amount(32, 2000, 50000);
}

static long many_processes(void)
{
	return amount(12, 48, ARRAY_SIZE(children) - 8);
}

static void handles(void)
{
	drive_references(add_handle, 1, many_descriptors(), "handles");
}

static void polled_requests(void)
{
	drive_references(add_request, 1, many_descriptors(), "polled requests");
}

static void keep_descriptors(void)
{
	long usual = MUST(read_number(PARAMETERS "max_refs"));
	long bound = in_full_round() ? (long)amount(32, 2000, usual) : many_descriptors();

	MUST(write_number("/proc/sys/fs/nr_open", 1 << 21));
	MUST(write_number("/proc/sys/fs/file-max", 1 << 22));
	drive_references(add_keeper, 1, bound, "keep descriptors");
}

static void jobservers(void)
{
	drive_references(add_jobserver, 1, many_descriptors(), "jobservers");
}

static void gate_opens_of_one_process(void)
{
	drive_references(add_open, 1, many_descriptors(), "opens of a gate");
}

static void holders(void)
{
	drive_references(add_holder, 1, many_processes(), "holders");
}

static void jobserver_readers(void)
{
	drive_references(add_reader, 2, many_processes(), "readers of a jobserver");
}

static long reach_strangers_handles(void)
{
	long count = 0;
	int fd;

	while ((fd = remember(raw_open_with(NAME, 0, NULL))) >= 0)
		CHECK(++count <= max_refs / 2);
	EXPECT(-EUSERS, fd);
	CHECK(count + BASE_REFS >= max_refs / 2);
	return count;
}

static void strangers_handles(void)
{
	sem = MUST(raw_create_with(NAME, 0, CONFIG(.set = KSEM_CONFIG_LIMIT | KSEM_CONFIG_MODE,
						   .mode = 0644)));
	set_max_refs(many_descriptors());
	drive(reach_strangers_handles, "handles of a user who may not acquire");
}

/* Waiters that name the same slots share one list of them, but each has it in the answer. */
static long reach_answer_of_who(void)
{
	const char *list = labels(16, KSEM_LABEL_SIZE - 1);
	long count = 0, most = max_refs * WHO_BYTES / strlen(list);
	struct ksem_ioc_query query = {};
	int result;

	create_own(0);
	EXPECT(0, set_slots(own, list, 0));
	do {
		remember(MUST(raw_request_v2(own, .base.permits = 1, .wants = (uintptr_t)list,
					     .wants_len = strlen(list))));
		query.size = 0;
		result = ++count < most * 9 / 10 ? -ENOSPC : raw_ioctl(own, KSEM_IOC_WHO, &query);
	} while (result == -ENOSPC && count <= most + 2);
	EXPECT(-EOVERFLOW, result);
	return count;
}

static void answer_of_who(void)
{
	set_max_refs(amount(32, 1000, 5000));
	drive(reach_answer_of_who, "waiters that want 16 slots");
}

/* Watchers */

static long add_watchers(int fd, unsigned int flags, unsigned int size)
{
	long count = 0;
	int watcher;

	while ((watcher = remember(raw_watch(fd, flags, size))) >= 0)
		CHECK(++count <= USER_WATCHERS);
	EXPECT(-EDQUOT, watcher);
	return count;
}

/* Their buffers are made to overflow too. */
static long reach_watchers(void)
{
	const struct ksem_rec_event *event;
	struct records events;
	long seen = 0;

	create_own(1);
	EXPECT(USER_WATCHERS, add_watchers(own, 0, KSEM_WATCH_SIZE_MIN));
	for (int i = 0; i < 32; i++)
		EXPECT(0, raw_try(own, 1) ?: raw_up(own, 1));
	for (int i = 0; i < 2; i++) {
		events = raw_events(descriptors[nr_descriptors - 1]);
		for_each_record(event, events)
			seen += event->event == KSEM_EVENT_LOST ? event->lost : 1;
		CHECK(events.count > 0 && events.count < 64);
		free(events.data);
	}
	EXPECT(64, seen);
	return USER_WATCHERS;
}

static void watchers(void)
{
	drive(reach_watchers, "watchers");
}

static long reach_watchers_of_all(void)
{
	EXPECT(-EINVAL, raw_watch(sem, KSEM_WATCH_ALL, KSEM_WATCH_SIZE_MAX + 1));
	EXPECT(USER_WATCHERS, add_watchers(sem, KSEM_WATCH_ALL, KSEM_WATCH_SIZE_MAX));
	return USER_WATCHERS;
}

static void watchers_of_all(void)
{
	drive(reach_watchers_of_all, "watchers of all semaphores, with the largest buffers");
}

/* The module counts by the real uid. The effective one stays without rights. */
static void switch_user(uid_t uid)
{
	SYS(setresuid(-1, 0, -1));
	SYS(setresuid(uid, ALICE, -1));
}

static long reach_watchers_of_users(void)
{
	for (int user = 0; user <= ALL_WATCHERS / USER_WATCHERS; user++) {
		switch_user(STAFF + user);
		EXPECT(user * USER_WATCHERS < ALL_WATCHERS ? USER_WATCHERS : 0,
		       add_watchers(sem, 0, KSEM_WATCH_SIZE_MIN));
	}
	return ALL_WATCHERS;
}

static void watchers_of_users(void)
{
	drive_as(reach_watchers_of_users, "watchers of 16 users", true);
}

/* Returns the place in WHO of a new process of @uid that waits. */
static int queue_as(uid_t uid)
{
	int waiters = raw_waiters(own), place = 0;
	pid_t pid = add_child();

	if (!pid) {
		switch_user(uid);
		/* So that its parent may kill it */
		SYS(setresuid(-1, -1, ALICE));
		for (;;)
			raw_down(own, 2);
	}
	CHECK(wait_for_waiters(own, waiters + 1));
	while (raw_who(own, place).pid != pid)
		CHECK(++place < 4);
	return place;
}

/* The user who was served last goes ahead of the first only if it is forgotten. */
static long reach_remembered_users(void)
{
	long users = max_refs + 8;

	create_own(2);
	EXPECT(0, raw_set_v2(own, .base.set = KSEM_CONFIG_ORDER, .order = KSEM_ORDER_FAIR));
	if (!add_child())
		for (raw_down(own, 1);;)
			pause();
	CHECK(WAIT_FOR(raw_held(own) == 1));
	for (long user = 0; user <= users; user++) {
		switch_user(STAFF + user);
		EXPECT(0, raw_try(own, 1) ?: raw_up(own, 1));
		progress();
	}
	EXPECT(1, queue_as(STAFF));
	EXPECT(1, queue_as(STAFF + users - 1));
	switch_user(ALICE);
	return users;
}

static void remembered_users(void)
{
	set_max_refs(many_descriptors());
	drive_as(reach_remembered_users, "users under the fair order", true);
}

/* Slots */

static long reach_permits_held(void)
{
	long changes = 0;
	int result;

	create_own(0);
	while (!(result = set_slots(own, numbered(changes++), KSEM_LIMIT_MAX))) {
		EXPECT(0, raw_try(own, KSEM_LIMIT_MAX));
		CHECK(changes * KSEM_LIMIT_MAX <= KSEM_HELD_MAX);
	}
	EXPECT(-EOVERFLOW, result);
	EXPECT(-EAGAIN, raw_try(own, 1));
	EXPECT(KSEM_HELD_MAX, raw_held(own));
	return KSEM_HELD_MAX;
}

static void permits_held(void)
{
	drive(reach_permits_held, "permits held");
}

/* All but one are held. That one is only wanted. */
static long reach_dropped_slots(void)
{
	create_own(0);
	EXPECT(0, set_slots(own, labels(KSEM_SLOTS_MAX - 1, 4), 1) ?: raw_try(own, KSEM_SLOTS_MAX - 1));
	EXPECT(0, set_slots(own, "x,y,z", 1));
	EXPECT(0, raw_drain(own));
	remember(MUST(raw_request_v2(own, .base.permits = 1, .wants = (uintptr_t)"x,y,z",
				     .wants_len = 5)));
	EXPECT(-EOVERFLOW, set_slots(own, "z", 1));
	EXPECT(0, set_slots(own, "y,z", 1));
	EXPECT(-EOVERFLOW, set_slots(own, "z", 1));
	return KSEM_SLOTS_MAX;
}

static void dropped_slots(void)
{
	drive(reach_dropped_slots, "dropped slots");
}

/* No two of a slot's parts are equal, so that the hold lists each; together they nearly fill it. */
static long reach_parts(void)
{
	long slots = amount(1, 64, KSEM_SLOTS_MAX), parts = 0;
	struct records answer;
	int result;

	create_own(0);
	EXPECT(0, set_slots(own, labels(slots, 4), 1));
	EXPECT(0, raw_set_sizes(own, &(uint64_t){ KSEM_SIZE_MAX }, 1));
	remember(MUST(raw_watch(own, 0, 0)));
	do {
		result = raw_acquire_v3(own, .base.base.permits = slots,
					.base.base.flags = KSEM_ACQUIRE_TRY,
					.need = KSEM_SIZE_MAX / (KSEM_PARTS_MAX + 1) - parts);
		progress();
	} while (!result && ++parts <= KSEM_PARTS_MAX);
	EXPECT(-EAGAIN, result);
	EXPECT(KSEM_PARTS_MAX, parts);
	EXPECT(parts * slots, raw_held(own));
	answer = raw_query(own, KSEM_IOC_WHO);
	EXPECT(1, answer.count);
	EXPECT(parts * slots * 5 - 1, strlen(record_text((struct ksem_rec_who *)answer.data, slots)));
	free(answer.data);
	return parts * slots;
}

static void parts_of_slots(void)
{
	drive(reach_parts, "parts in one hold");
}

static int set_data(const char *text, unsigned int length)
{
	return raw_set_v3(own, .base.base.set = KSEM_CONFIG_DATA, .data = (uintptr_t)text,
			  .data_len = length);
}

static int request_all(const char *list, unsigned int note_length, uint64_t need, uint64_t time_ns)
{
	return remember(raw_request_v3(own, .base.base.permits = KSEM_SLOTS_MAX,
				       .base.base.note = (uintptr_t)list,
				       .base.base.note_len = note_length,
				       .base.priority = KSEM_PRIORITY_MAX,
				       .base.wants = (uintptr_t)list, .base.wants_len = strlen(list),
				       .need = need, .max_hold_ns = time_ns, .grace_ns = time_ns));
}

/* One semaphore and one request that have the most of everything */
static long reach_largest_arguments(void)
{
	const char *list = labels(KSEM_SLOTS_MAX + 1, 4);
	const uint64_t year = KSEM_DURATION_MAX_NS;
	int request;

	create_own(0);
	EXPECT(-E2BIG, set_slots(own, list, 1));
	EXPECT(-E2BIG, request_all(list, 0, 1, year));
	EXPECT(-EINVAL, set_slots(own, labels(1, KSEM_LABEL_SIZE), 1));
	list = labels(KSEM_SLOTS_MAX, KSEM_LABEL_SIZE - 1);
	EXPECT(0, set_slots(own, list, KSEM_LIMIT_MAX / KSEM_SLOTS_MAX));
	EXPECT(-EINVAL, raw_set(own, .set = KSEM_CONFIG_PER_SLOT,
				.per_slot = KSEM_LIMIT_MAX / KSEM_SLOTS_MAX + 1));
	EXPECT(-EINVAL, raw_set_sizes(own, &(uint64_t){ KSEM_SIZE_MAX + 1 }, 1));
	EXPECT(0, raw_set_sizes(own, &(uint64_t){ KSEM_SIZE_MAX }, 1));
	EXPECT(-E2BIG, set_data(list, KSEM_DATA_SIZE));
	EXPECT(0, set_data(list, KSEM_DATA_SIZE - 1));
	EXPECT(-EINVAL, raw_drain(own, .note = (uintptr_t)list, .note_len = KSEM_NOTE_SIZE));
	EXPECT(0, raw_drain(own, .note = (uintptr_t)list, .note_len = KSEM_NOTE_SIZE - 1,
			    .label = (uintptr_t)list, .label_len = KSEM_LABEL_SIZE - 1));
	progress();
	EXPECT(-EINVAL, request_all(list, KSEM_NOTE_SIZE, 1, year));
	EXPECT(-EINVAL, request_all(list, 0, 1, year + 1));
	EXPECT(-ERANGE, request_all(list, 0, KSEM_SIZE_MAX + 1, year));
	request = MUST(request_all(list, KSEM_NOTE_SIZE - 1, KSEM_SIZE_MAX, year));
	EXPECT(-EAGAIN, raw_collect(request));
	resume_all(own);
	EXPECT(0, raw_collect(request));
	CHECK(raw_who(own, 0).expires_ns > year - DAY);
	EXPECT(KSEM_SIZE_MAX, raw_slot(own, KSEM_SLOTS_MAX).used);
	return raw_held(own);
}

static void largest_arguments(void)
{
	drive(reach_largest_arguments, "slots of the largest size, with the longest labels");
}

/* The queue, rates and tokens */

static long reach_waiters(void)
{
	long most = many_descriptors();

	create_own(0);
	EXPECT(0, raw_set(own, .set = KSEM_CONFIG_MAX_WAITERS, .max_waiters = most));
	for (long i = 0; i < most; i++)
		remember(MUST(raw_request_v2(own, .base.permits = KSEM_LIMIT_MAX,
					     .priority = i % 201 - KSEM_PRIORITY_MAX)));
	EXPECT(-ENOBUFS, raw_down(own, 1));
	EXPECT(most, raw_waiters(own));
	return most;
}

static void queue_length(void)
{
	max_refs = many_descriptors();
	drive(reach_waiters, "waiters for the largest weight");
}

/* More grants than the rate's log has entries, none of which it may forget for a year */
static long reach_rate(void)
{
	const long grants = 128;

	create_own(KSEM_LIMIT_MAX);
	EXPECT(0, raw_set_v2(own, .base.set = KSEM_CONFIG_RATE, .rate = KSEM_LIMIT_MAX,
			     .rate_period_ns = KSEM_DURATION_MAX_NS));
	for (long i = 0; i < grants; i++)
		EXPECT(0, raw_try(own, KSEM_LIMIT_MAX / grants) ?: raw_up(own, KSEM_LIMIT_MAX / grants));
	EXPECT(-EAGAIN, raw_try(own, 1));
	return KSEM_LIMIT_MAX;
}

static void rate(void)
{
	drive(reach_rate, "permits in one period");
}

static long reach_tokens(void)
{
	long limit = amount(64, 20000, KSEM_LIMIT_MAX), count = 0;
	int fifo;
	char token;

	create_own(limit);
	fifo = remember(MUST(raw_jobserver(own)));
	SYS(fcntl(fifo, F_SETFL, O_NONBLOCK));
	for (; read(fifo, &token, 1) == 1; progress())
		CHECK(++count <= limit);
	EXPECT(EAGAIN, errno);
	EXPECT(limit, count);
	EXPECT(limit, raw_held(own));
	return count;
}

static void jobserver_tokens(void)
{
	drive(reach_tokens, "tokens of one process");
}

/* Saved places */

static atomic_uint in_handler, may_return;

static void exit_thread(int signal __attribute__((unused)))
{
	syscall(SYS_exit, 0);
}

static void stay_in_handler(int signal __attribute__((unused)))
{
	in_handler = true;
	sleep_while(&may_return, false);
}

static void *wait_in_thread(void *tid)
{
	*(atomic_int *)tid = gettid();
	raw_down(own, 1);
	return NULL;
}

/* Returns the id that the new thread's request had. */
static uint64_t interrupt_new_waiter(int signal)
{
	static atomic_int tid;
	uint64_t id;

	start_thread(wait_in_thread, &tid);
	CHECK(wait_for_waiters(own, 1));
	id = raw_who(own, 0).id;
	SYS(tgkill(getpid(), tid, signal));
	CHECK(WAIT_FOR(signal == SIGUSR1 ? in_handler : tgkill(getpid(), tid, 0) < 0));
	progress();
	return id;
}

/* Nothing is refused here: the places of dead threads go, but not that of a live one. */
static long reach_places(void)
{
	long threads = amount(8, 100, 1000);
	uint64_t id;

	signal(SIGUSR1, stay_in_handler);
	signal(SIGUSR2, exit_thread);
	in_handler = false;
	may_return = false;
	create_own(0);
	id = interrupt_new_waiter(SIGUSR1);
	for (long i = 0; i < threads; i++)
		interrupt_new_waiter(SIGUSR2);
	may_return = true;
	wake_all(&may_return);
	CHECK(wait_for_waiters(own, 1));
	EXPECT(id, raw_who(own, 0).id);
	return threads;
}

static void saved_places(void)
{
	drive(reach_places, "places of threads that have exited");
}

/* Jobs and gates */

/* One process supervises a hold for each permit. The module must end its job once it is killed. */
static long reach_orphaned_holds(void)
{
	long holds = amount(16, 500, 5000);
	struct child supervisor;
	int job[2];

	create_own(holds);
	SYS(pipe(job));
	CHILD(&supervisor) {
		for (int i = 0; i < 3; i++)
			if (!SYS(fork()))
				for (;;)
					pause();
		for (long i = 0; i < holds; i++) {
			EXPECT(0, raw_try(own, 1));
			EXPECT(0, raw_ioctl(remember(MUST(raw_keep(own, 0))), KSEM_IOC_SUPERVISE, 0UL));
			EXPECT(0, raw_up(own, 1));
		}
		child_report(&supervisor, raw_try(own, 1));
		child_pause(&supervisor);
	}
	close(job[1]);
	EXPECT(-EAGAIN, child_result(&supervisor));
	CHECK(child_kill(&supervisor));
	CHECK(WAIT_FOR(!raw_held(own)));
	SYS(fcntl(remember(job[0]), F_SETFL, O_NONBLOCK));
	EXPECT(0, read(job[0], &(char){ 0 }, 1));
	return holds;
}

static void orphaned_holds(void)
{
	max_refs = many_descriptors();
	drive(reach_orphaned_holds, "holds of a killed supervisor");
}

static int visit_gate(void)
{
	int fd = or_errno(open(zero_gate.node, O_RDWR | O_NONBLOCK));

	return fd < 0 ? fd : close(fd);
}

/* These share their memory, or each fork would cost in proportion to the depth. */
static int descend(void *argument)
{
	static char stacks[JOB_DEPTH + 1][16384] __attribute__((aligned(16)));
	long depth = (long)argument;
	int status = 0;

	if (depth >= JOB_DEPTH)
		EXPECT(depth == JOB_DEPTH ? 0 : -EAGAIN, visit_gate());
	if (depth <= JOB_DEPTH)
		SYS(waitpid(SYS(clone(descend, stacks[depth] + sizeof(*stacks), CLONE_VM | SIGCHLD,
				      (void *)(depth + 1))), &status, 0));
	EXPECT(0, status);
	progress();
	return 0;
}

/* The supervisor holds nothing itself, so that the gate admits only its job. */
static long reach_job_depth(void)
{
	EXPECT(0, raw_try(sem, 1));
	EXPECT(0, raw_ioctl(MUST(add_keeper()), KSEM_IOC_SUPERVISE, 0UL) ?: raw_up(sem, 1));
	descend(NULL);
	return JOB_DEPTH;
}

static void job_depth(void)
{
	sem = MUST(raw_create(NAME, 1));
	MUST(gate_add(&zero_gate, sem));
	drive(reach_job_depth, "generations in a job");
}

/* Nothing is refused here either: the files beyond the bound go uncounted. */
static void early_files(void)
{
	struct child user;

	sem = MUST(raw_create(NAME, 1));
	close(gate_device(&zero_gate));
	SYS(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 2 * EARLY_FILES, 2 * EARLY_FILES }));
	for (int round = 0; round < 2; round++) {
		CHILD(&user) {
			become_user(ALICE, NO_GROUP);
			for (int i = 0; i <= EARLY_FILES; i++)
				SYS(open(zero_gate.node, O_RDWR));
			child_report(&user, 0);
			child_pause(&user);
		}
		EXPECT(0, child_result(&user));
		MUST(gate_add(&zero_gate, sem));
		EXPECT(EARLY_FILES, gate_opens(&zero_gate, sem));
		CHECK(child_kill(&user));
		progress();
		CHECK(WAIT_FOR(!raw_held(sem)));
		MUST(gate_remove(&zero_gate));
		expect_all_free(sem);
	}
	summary("%d early files", EARLY_FILES);
}

#define CASE(name) { #name, name }

int main(int argc, char **argv)
{
	static const struct stress_case cases[] = {
		CASE(semaphores), CASE(label_bytes), CASE(handles), CASE(polled_requests),
		CASE(keep_descriptors), CASE(jobservers), CASE(gate_opens_of_one_process),
		CASE(holders), CASE(jobserver_readers), CASE(strangers_handles),
		CASE(answer_of_who), CASE(watchers), CASE(remembered_users), CASE(permits_held),
		CASE(parts_of_slots), CASE(queue_length), CASE(rate), CASE(jobserver_tokens),
		CASE(saved_places), CASE(orphaned_holds),
		/* Not in a short round */
		CASE(watchers_of_all), CASE(watchers_of_users), CASE(dropped_slots),
		CASE(largest_arguments), CASE(job_depth), CASE(early_files),
	};
	size_t count = ARRAY_SIZE(cases);

	if (argc == 2 && !strcmp(argv[1], "short"))
		count -= 6;
	umask(0);
	return run_cases(argc, argv, cases, count);
}
