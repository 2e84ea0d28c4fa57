// SPDX-License-Identifier: GPL-2.0-only
/*
 * Cached permits, as other processes see them. The process that has them is
 * stopped, so it plays no part. Every query recalls, so a test makes its own
 * step, and looks at what follows from it, before it makes a query.
 */
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "cached.h"
#include "realtime.h"

#define TRACEFS "/sys/kernel/tracing"

/* A step for the cacher; it returns as a system call does. */
typedef int step_fn(struct ksem *sem, unsigned int permits);

struct order {
	step_fn *step;		/* NULL to fill the word, and report where it is */
	unsigned int permits, used;
};

FIXTURE(recall) {
	struct ksem *sem;
	int raw;
	struct child cacher;
	int memory;		/* the cacher's */
	unsigned long word;
};

typedef FIXTURE_DATA(recall) fixture_t;

static void take_orders(struct child *child, struct ksem *sem)
{
	struct order order;

	while (read(child->socket, &order, sizeof(order)) == sizeof(order)) {
		if (order.step) {
			child_report(child, or_errno(order.step(sem, order.permits)));
		} else {
			fill(sem, order.permits, order.used);
			child_report(child, (long)word_of(sem));
		}
	}
}

FIXTURE_SETUP(recall)
{
	char path[32];

	self->sem = temporary("a", LIMIT(4));
	self->raw = raw_open(ksem_name(self->sem));
	CHILD(&self->cacher)
		take_orders(&self->cacher, self->sem);
	sprintf(path, "/proc/%d/mem", self->cacher.pid);
	self->memory = open(path, O_RDONLY);
	ASSERT_LE(0, self->memory);
}

FIXTURE_TEARDOWN(recall)
{
	if (self->cacher.pid)
		child_kill(&self->cacher);
	raw_remove(self->raw, KSEM_REMOVE_FORCE);
}

#define CASE(name) TEST_F_TIMEOUT(recall, name, TEST_SECONDS)

static long give_order(fixture_t *self, struct order order)
{
	if (write(self->cacher.socket, &order, sizeof(order)) < 0 ||
	    kill(self->cacher.pid, SIGCONT))
		die("give_order");
	return child_result(&self->cacher);
}

#define CACHER(step, permits) give_order(self, (struct order){ step, permits, 0 })

static uint64_t read_word(fixture_t *self)
{
	uint64_t word;

	if (pread64(self->memory, &word, sizeof(word), self->word) != sizeof(word))
		die("read_word");
	return word;
}

static bool try_stop_with(fixture_t *self, unsigned int idle, unsigned int used)
{
	self->word = give_order(self, (struct order){ NULL, idle, used });
	if (kill(self->cacher.pid, SIGSTOP) || waitpid(self->cacher.pid, NULL, WUNTRACED) < 0)
		die("try_stop_with");
	if (word_is(read_word(self), idle, used))
		return true;
	if (used && CACHER(ksem_release, used))
		die("ksem_release");
	return false;
}

static void stop_with(fixture_t *self, unsigned int idle, unsigned int used)
{
	if (!WAIT_FOR(try_stop_with(self, idle, used)))
		die("stop_with");
}

CASE(a_try_gets_the_idle_permits_and_no_more)
{
	stop_with(self, 3, 1);
	EXPECT_EQ(0, raw_try(self->raw, 3));
	EXPECT_EQ(-EAGAIN, raw_try(self->raw, 1));
	EXPECT_EQ(-EAGAIN, CACHER(ksem_try_acquire, 1));
	EXPECT_EQ(0, CACHER(ksem_release, 1));
	EXPECT_EQ(0, raw_try(self->raw, 1));
}

/* With no room in the queue, a request that had to wait at all would be refused. */
CASE(no_kind_of_request_waits_for_idle_permits)
{
	int request;

	ASSERT_EQ(0, raw_set(self->raw, .set = KSEM_CONFIG_MAX_WAITERS, .max_waiters = 0));
	stop_with(self, 4, 0);
	ASSERT_EQ(0, raw_down(self->raw, 4));
	ASSERT_EQ(0, raw_up(self->raw, 4));
	stop_with(self, 4, 0);
	ASSERT_EQ(0, raw_down_until(self->raw, 4, 0));
	ASSERT_EQ(0, raw_up(self->raw, 4));
	stop_with(self, 4, 0);
	request = raw_request(self->raw, .permits = 4);
	ASSERT_LE(0, request);
	EXPECT_EQ(0, raw_collect(request));
}

CASE(the_cacher_does_not_pass_a_waiter)
{
	int request;

	stop_with(self, 1, 3);
	request = raw_request(self->raw, .permits = 4);
	EXPECT_EQ(-EAGAIN, CACHER(ksem_try_acquire, 1));
	EXPECT_EQ(0, CACHER(ksem_release, 3));
	EXPECT_EQ(0, raw_collect(request));
}

static int release_one_by_one(struct ksem *sem, unsigned int permits)
{
	for (; permits; permits--) {
		if (ksem_release(sem, 1))
			return -1;
		if (!ksem_try_acquire(sem, 1))
			return fail(EBUSY);
	}
	return 0;
}

/* So many releases that some of them ask to cache */
CASE(releases_go_to_the_waiters_in_order)
{
	int first, second;

	ASSERT_EQ(0, raw_resize(self->raw, ENOUGH_PAIRS));
	ASSERT_EQ(0, CACHER(ksem_acquire, ENOUGH_PAIRS));
	first = raw_request(self->raw, .permits = ENOUGH_PAIRS - 1);
	second = raw_request(self->raw, .permits = 1);
	EXPECT_EQ(0, CACHER(release_one_by_one, ENOUGH_PAIRS - 1));
	EXPECT_TRUE(readable(first));
	EXPECT_FALSE(readable(second));
	EXPECT_EQ(0, CACHER(release_one_by_one, 1));
	EXPECT_TRUE(readable(second));
}

static int count_grants(struct ksem *sem, unsigned int more)
{
	return pairs(sem, 1, more) ? -1 : (int)grants;
}

CASE(info_counts_the_permits_in_use_and_every_grant)
{
	struct ksem_rec_info_v2 info;

	ASSERT_LE(100, CACHER(count_grants, 100));
	stop_with(self, 3, 1);
	info = raw_info_v2(self->raw);
	EXPECT_EQ(1U, info.base.held);
	EXPECT_EQ(3U, info.free);
	EXPECT_EQ(1U, info.base.holders);
	EXPECT_EQ(0U, info.base.refusals);
	EXPECT_EQ(0U, info.base.wait_total_ns);
	EXPECT_EQ(CACHER(count_grants, 0), (long)info.base.grants);
}

CASE(list_counts_the_permits_in_use)
{
	const struct ksem_rec_info *info;
	struct records list;
	int held = -1;

	stop_with(self, 3, 1);
	list = raw_query(self->raw, KSEM_IOC_LIST);
	for_each_record(info, list) {
		if (!strcmp(ksem_name(self->sem), record_text(info, name)))
			held = info->held;
	}
	EXPECT_EQ(1, held);
}

CASE(who_lists_the_cacher_only_while_it_holds)
{
	struct who who;

	stop_with(self, 4, 0);
	EXPECT_EQ(0U, raw_who(self->raw, 0).id);
	stop_with(self, 1, 3);
	who = raw_who(self->raw, 0);
	EXPECT_EQ(self->cacher.pid, who.pid);
	EXPECT_EQ(3, who.permits);
	EXPECT_EQ(KSEM_WHO_STOPPED, who.flags);
	EXPECT_EQ(who.id, raw_who(self->raw, 0).id);
}

CASE(death_returns_all)
{
	stop_with(self, 1, 3);
	ASSERT_TRUE(child_kill(&self->cacher));
	self->cacher.pid = 0;
	EXPECT_EQ(0, raw_try(self->raw, 4));
	EXPECT_EQ(1U, raw_info(self->raw).holders);
}

/*
 * A process that shares its table of descriptors closes none of them when it exits.
 * The spinners keep the module's worker, which would recall too, from coming first.
 */
CASE(an_exit_that_closes_nothing_returns_all)
{
	cpu_set_t cpus;
	pid_t pid;

	ASSERT_EQ(0, sched_getaffinity(0, sizeof(cpus), &cpus));
	become_fifo(20);
	spin_on(&cpus, 10);
	pid = syscall(SYS_clone, CLONE_FILES | SIGCHLD, 0, 0, 0, 0);
	if (!pid) {
		fill(self->sem, 1, 3);
		_exit(0);
	}
	ASSERT_EQ(pid, waitpid(pid, NULL, 0));
	EXPECT_EQ(0, raw_try(self->raw, 4));
	EXPECT_EQ(1U, raw_info(self->raw).holders);
}

static int become_sleep(__attribute__((unused)) struct ksem *sem,
			__attribute__((unused)) unsigned int permits)
{
	return execlp("sleep", "sleep", "infinity", NULL);
}

CASE(exec_keeps_the_permits_in_use)
{
	stop_with(self, 1, 3);
	ASSERT_EQ(-EPIPE, CACHER(become_sleep, 0));
	EXPECT_EQ(0, raw_try(self->raw, 1));
	EXPECT_EQ(-EAGAIN, raw_try(self->raw, 1));
	EXPECT_EQ(3, raw_release(self->raw, .flags = KSEM_RELEASE_PIDFD | KSEM_RELEASE_ALL,
				 .pidfd = child_pidfd(&self->cacher)));
}

CASE(a_revoke_takes_the_cached_part_of_a_hold_too)
{
	uint64_t id;

	ASSERT_EQ(0, CACHER(ksem_acquire, 1));
	id = raw_who(self->raw, 0).id;
	stop_with(self, 1, 2);
	ASSERT_EQ(0, raw_revoke(self->raw, id));
	EXPECT_EQ(-EPERM, CACHER(ksem_release, 1));
	EXPECT_EQ(0, raw_try(self->raw, 4));
}

CASE(a_keep_descriptor_keeps_the_cached_part_of_a_hold_too)
{
	uint64_t id;

	ASSERT_EQ(0, CACHER(ksem_acquire, 1));
	id = raw_who(self->raw, 0).id;
	stop_with(self, 1, 2);
	ASSERT_LE(0, raw_keep(self->raw, id));
	EXPECT_EQ(0, CACHER(ksem_release, 3));
	EXPECT_EQ(3, raw_held(self->raw));
}

CASE(a_shrink_binds_at_once)
{
	stop_with(self, 3, 1);
	ASSERT_EQ(0, raw_resize(self->raw, 1));
	EXPECT_EQ(-EAGAIN, CACHER(ksem_try_acquire, 1));
	EXPECT_EQ(0, CACHER(ksem_release, 1));
	stop_with(self, 1, 0);
	ASSERT_EQ(0, raw_resize(self->raw, 0));
	EXPECT_EQ(-EAGAIN, CACHER(ksem_try_acquire, 1));
}

CASE(labels_reach_the_next_grant)
{
	stop_with(self, 4, 0);
	ASSERT_EQ(0, ksem_set(self->sem, SLOTS("w,x,y,z")));
	EXPECT_EQ(0, CACHER(ksem_try_acquire, 1));
	EXPECT_STREQ("w", raw_who(self->raw, 0).slots);
}

CASE(a_gate_gets_the_idle_permits)
{
	const char *name = ksem_name(self->sem);

	stop_with(self, 1, 3);
	ASSERT_EQ(0, ksem_gate_add(self->sem, name, "/dev/zero", KSEM_GATE_BLOCK_NEVER));
	EXPECT_EQ(0U, read_word(self));
	EXPECT_EQ(0, close(open("/dev/zero", O_RDONLY)));
	EXPECT_EQ(0, ksem_gate_remove(name));
}

CASE(idle_permits_do_not_prevent_or_outlast_a_removal)
{
	stop_with(self, 4, 0);
	EXPECT_EQ(0, raw_remove(self->raw, 0));
	EXPECT_EQ(-EIDRM, CACHER(ksem_try_acquire, 1));
}

CASE(permits_in_use_prevent_a_removal_and_outlast_a_forced_one)
{
	stop_with(self, 3, 1);
	EXPECT_EQ(-EBUSY, raw_remove(self->raw, 0));
	ASSERT_EQ(0, CACHER(ksem_release, 1));
	ASSERT_EQ(0, raw_resize(self->raw, ENOUGH_PAIRS + 1));
	stop_with(self, 1, ENOUGH_PAIRS);
	EXPECT_EQ(0, raw_remove(self->raw, KSEM_REMOVE_FORCE));
	EXPECT_EQ(0, CACHER(release_one_by_one, ENOUGH_PAIRS));
}

CASE(a_pidfd_reaches_the_permits_in_use_and_not_the_idle_ones)
{
	struct ksem_options its = { .flags = KSEM_PIDFD, .pidfd = child_pidfd(&self->cacher) };

	stop_with(self, 2, 2);
	EXPECT_EQ(2, ksem_release_with(self->sem, 2, NULL, &its));
	EXPECT_EQ(-EPERM, CACHER(ksem_release, 1));

	stop_with(self, 4, 0);
	EXPECT_FAILS(EPERM, ksem_release_with(self->sem, 1, NULL, &its));

	stop_with(self, 1, 1);
	EXPECT_EQ(0, ksem_acquire_with(self->sem, 1, &its, NULL, 0));
	EXPECT_EQ(0, CACHER(ksem_release, 2));
	EXPECT_EQ(0, raw_held(self->raw));
}

static int count_events(int watch, const char *name, unsigned int kind)
{
	struct records events = raw_events(watch);
	const struct ksem_rec_event *event;
	int count = 0;

	for_each_record(event, events)
		count += event->event == kind && !strcmp(name, record_text(event, name));
	free(events.data);
	return count;
}

CASE(a_watcher_misses_nothing_after_its_arrival)
{
	const unsigned int flags[] = { 0, KSEM_WATCH_ALL };
	const char *name = ksem_name(self->sem);

	for (size_t i = 0; i < ARRAY_SIZE(flags); i++) {
		int watch;

		stop_with(self, 3, 1);
		watch = raw_watch(self->raw, flags[i], 0);
		ASSERT_EQ(0, CACHER(ksem_release, 1));
		EXPECT_EQ(1, count_events(watch, name, KSEM_EVENT_RELEASE));
		ASSERT_LE(0, CACHER(count_grants, ENOUGH_PAIRS));
		EXPECT_EQ(ENOUGH_PAIRS, count_events(watch, name, KSEM_EVENT_GRANT));
		ASSERT_EQ(0, close(watch));
	}
}

static int count_traced_grants(const char *name)
{
	FILE *trace = fopen("trace", "re");
	char line[512], wanted[128];
	int count = 0;

	sprintf(wanted, "ksem_grant: name=%s ", name);
	while (trace && fgets(line, sizeof(line), trace))
		count += !!strstr(line, wanted);
	return trace && !fclose(trace) ? count : -errno;
}

CASE(a_tracepoint_misses_nothing_after_it_is_enabled)
{
	const char *name = ksem_name(self->sem);
	int enable;

	ASSERT_EQ(0, unshare(CLONE_NEWNS));
	ASSERT_EQ(0, mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
	umount2(TRACEFS, MNT_DETACH);
	ASSERT_EQ(0, mount("none", TRACEFS, "tracefs", 0, NULL));
	ASSERT_EQ(0, chdir(TRACEFS "/instances"));
	ASSERT_EQ(0, mkdir(name, 0700));
	ASSERT_EQ(0, chdir(name));
	enable = open("events/ksem/ksem_grant/enable", O_WRONLY);

	stop_with(self, 4, 0);
	EXPECT_EQ(1, write(enable, "1", 1));
	EXPECT_LE(0, CACHER(count_grants, ENOUGH_PAIRS));
	EXPECT_EQ(ENOUGH_PAIRS, count_traced_grants(name));

	close(enable);
	ASSERT_EQ(0, chdir(".."));
	EXPECT_EQ(0, rmdir(name));
}

CASE(time_alone_recalls_a_word)
{
	stop_with(self, 3, 1);
	ASSERT_TRUE(WAIT_FOR(!read_word(self)));
	EXPECT_EQ(1, raw_held(self->raw));
	EXPECT_EQ(0, CACHER(ksem_release, 1));
}

TEST_HARNESS_MAIN
