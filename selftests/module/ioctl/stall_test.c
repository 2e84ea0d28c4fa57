// SPDX-License-Identifier: GPL-2.0-only
/* A caller that is slow to get memory, or whose memory is slow, holds up no other user. */
#include <linux/userfaultfd.h>

#include "fixture.h"

#define BALLAST (16 << 20)
#define BUFFER (4 << 20)

static char *buffer, *labels;

/* Opens, acquires and releases whenever it is resumed, and reports the result. */
static struct child start_bystander(int sem)
{
	struct child bystander;

	CHILD(&bystander) {
		become_user(BOB, NO_GROUP);
		for (;;) {
			int handle = raw_open(name);

			child_report(&bystander, raw_try(handle, 1) ?: raw_up(sem, 1) ?:
						 close(handle));
			child_pause(&bystander);
		}
	}
	if (child_result(&bystander))
		die("bystander");
	return bystander;
}

#define NO_WCHAN "this kernel does not tell where a task sleeps"

static bool has_wchan(void)
{
	return strcmp(read_text("/proc/2/wchan"), "0");
}

static bool sleeps_in(pid_t pid, const char *function)
{
	char path[32];

	sprintf(path, "/proc/%d/wchan", pid);
	return strstr(read_text(path), function);
}

static bool throttled(pid_t pid)
{
	return sleeps_in(pid, "over_high");
}

/* The bystander slept in the module during one and the same delay of the slow process. */
static bool held_up(pid_t bystander, pid_t slow)
{
	long sleeps = count_sleeps(slow);

	return throttled(slow) && sleeps_in(bystander, "ksem") && throttled(slow) &&
	       count_sleeps(slow) == sleeps;
}

/*
 * The kernel delays a process by the square of its share over memory.high, in
 * the middle of a call that charges more than 64 pages. Memory that cannot be
 * reclaimed keeps that share small and steady, and so the delays short.
 */
static void check_throttled(struct __test_metadata *_metadata, fixture_t *self, int sem,
			    int (*call)(int sem))
{
	struct child bystander, slow;
	int delays = 0;
	long used;

	if (!has_wchan())
		SKIP(return, NO_WCHAN);
	bystander = start_bystander(sem);
	ASSERT_EQ(0, write_text("/sys/fs/cgroup/cgroup.subtree_control", "+memory"));
	ASSERT_EQ(0, make_cgroup(self));
	CHILD(&slow) {
		ASSERT_EQ(0, write_text("cgroup.procs", "0"));
		ASSERT_NE(MAP_FAILED, mmap(NULL, BALLAST, PROT_READ | PROT_WRITE,
					   MAP_PRIVATE | MAP_ANONYMOUS | MAP_LOCKED, -1, 0));
		buffer = mmap(NULL, BUFFER, PROT_READ | PROT_WRITE,
			      MAP_PRIVATE | MAP_ANONYMOUS | MAP_LOCKED, -1, 0);
		child_report(&slow, 0);
		for (;;) {
			child_pause(&slow);
			child_report(&slow, call(sem));
		}
	}
	ASSERT_EQ(0, child_result(&slow));
	used = read_number("memory.current");

	/* Again, further over, if there was no delay or this process got no CPU during any */
	for (int round = 0; !delays; round++) {
		ASSERT_LT(round, 20);
		ASSERT_EQ(0, write_number("memory.high", used - round * (64 << 10)));
		child_resume(&slow);
		while (!readable_within(slow.socket, 5)) {
			if (!throttled(slow.pid))
				continue;
			delays++;
			child_resume(&bystander);
			while (!readable_within(bystander.socket, 5))
				ASSERT_FALSE(held_up(bystander.pid, slow.pid));
			ASSERT_EQ(0, child_result(&bystander));
		}
		ASSERT_LE(0, child_result(&slow));
	}
}

/* Its list of labels is 512 KiB long. */
static int create_large(void)
{
	int sem;

	labels = many_labels(KSEM_SLOTS_MAX / 2, KSEM_LABEL_SIZE - 1);
	sem = create_slots(name, labels, 2);
	return set_mode(sem, 0666) ?: sem;
}

static int query(int sem, unsigned long call)
{
	struct ksem_ioc_query arg = { .buffer = (uintptr_t)buffer, .size = BUFFER };

	return raw_ioctl(sem, call, &arg);
}

static int list_holders(int sem)
{
	return query(sem, KSEM_IOC_WHO);
}

static int list_semaphores(int sem)
{
	return query(sem, KSEM_IOC_LIST);
}

static int describe_semaphore(int sem)
{
	return query(sem, KSEM_IOC_INFO);
}

static int replace_labels(int sem)
{
	labels[0] = labels[0] == 'x' ? 'y' : 'x';
	return set_slots(sem, labels);
}

static int acquire_every_label(int sem)
{
	int stored = raw_acquire_v2(sem, .base.permits = KSEM_SLOTS_MAX / 2, WANTS(labels),
				    .base.grant = { (uintptr_t)buffer, KSEM_SLOTS_MAX, 0 });

	return stored < 0 ? stored : raw_up(sem, KSEM_SLOTS_MAX / 2);
}

static int start_watching(int sem)
{
	int watcher = raw_watch(sem, 0, KSEM_WATCH_SIZE_MAX / 4);

	return watcher < 0 ? watcher : close(watcher);
}

CASE(throttled_who)
{
	const char *note = many_labels(1, KSEM_NOTE_SIZE - 1);
	int sem = raw_create(name, 2000);

	for (int i = 0; i < 1000; i++)
		ASSERT_LE(0, raw_request(sem, .permits = 1, NOTE(note)));
	check_throttled(_metadata, self, sem, list_holders);
}

CASE(throttled_list)
{
	check_throttled(_metadata, self, create_large(), list_semaphores);
}

CASE(throttled_info)
{
	check_throttled(_metadata, self, create_large(), describe_semaphore);
}

CASE(throttled_set)
{
	check_throttled(_metadata, self, create_large(), replace_labels);
}

CASE(throttled_acquire)
{
	check_throttled(_metadata, self, create_large(), acquire_every_label);
}

CASE(throttled_watch)
{
	check_throttled(_metadata, self, create_large(), start_watching);
}

enum pointer {
	ARGUMENT, NOTE, GRANT, COLLECTED_GRANT, RELEASED_LABEL, NEW_LABELS, STAT, INFO, WHO, LIST,
	WANTS, WITH, EVENTS, WORD, NR_POINTERS
};

/* Make a call in which @which points to @page. */
static int call_on_page(int sem, enum pointer which, char *page)
{
	struct ksem_ioc_grant grant = { .slots = (uintptr_t)page, .room = 1 };
	uint64_t address = (uintptr_t)page;
	int watcher;

	buffer = page;
	switch (which) {
	case ARGUMENT:
		return raw_ioctl(sem, KSEM_IOC_ACQUIRE, page);
	case NOTE:
		return raw_acquire(sem, .permits = 1, .note = address, .note_len = 1);
	case GRANT:
		return raw_acquire(sem, .permits = 1, .grant = grant);
	case COLLECTED_GRANT:
		return raw_ioctl(request(sem, 1), KSEM_IOC_COLLECT, &grant);
	case RELEASED_LABEL:
		return raw_release(sem, .permits = 1, .label = address, .label_len = 1);
	case NEW_LABELS:
		return raw_set(sem, .set = KSEM_CONFIG_SLOTS, .slots = address, .slots_len = 1);
	case STAT:
		return raw_ioctl(sem, KSEM_IOC_STAT, page);
	case INFO:
		return describe_semaphore(sem);
	case WHO:
		return raw_down(sem, 1) ?: list_holders(sem);
	case LIST:
		return list_semaphores(sem);
	case WANTS:
		return raw_acquire_v2(sem, .base.permits = 1, .wants = address, .wants_len = 1);
	case WITH:
		return raw_acquire_v2(sem, .base.permits = 1, .with = address, .with_len = 1);
	case EVENTS:
		watcher = raw_watch(sem, 0, 0);
		return raw_down(sem, 1) ?: or_errno(read(watcher, page, getpagesize()));
	default:
		return raw_set(sem, .set = KSEM_CONFIG_SLOTS | KSEM_CONFIG_LIMIT, .limit = 2) ?:
		       raw_down(sem, 1) ?: raw_cache(sem, 1, page);
	}
}

/* A page whose first use waits for ever */
static int make_missing_page(char **page)
{
	int faults = or_errno(syscall(SYS_userfaultfd, O_NONBLOCK));
	struct uffdio_api api = { .api = UFFD_API };
	struct uffdio_register range = { .mode = UFFDIO_REGISTER_MODE_MISSING };

	if (faults < 0)
		return faults;
	*page = mmap(NULL, getpagesize(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
		     -1, 0);
	range.range = (struct uffdio_range){ (uintptr_t)*page, getpagesize() };
	return raw_ioctl(faults, UFFDIO_API, &api) ?: raw_ioctl(faults, UFFDIO_REGISTER, &range);
}

CASE(page_fault_that_never_ends)
{
	int sem = create_slots(name, "a,b", 1);
	struct child bystander, slow;
	char *page;

	if (!has_wchan())
		SKIP(return, NO_WCHAN);
	if (make_missing_page(&page) == -ENOSYS)
		SKIP(return, "needs userfaultfd");
	ASSERT_EQ(0, set_mode(sem, 0666));
	bystander = start_bystander(sem);
	for (int which = 0; which < NR_POINTERS; which++) {
		CHILD(&slow) {
			ASSERT_EQ(0, make_missing_page(&page));
			child_report(&slow, call_on_page(sem, which, page));
			child_pause(&slow);
		}
		ASSERT_TRUE(WAIT_FOR(sleeps_in(slow.pid, "userfault") || readable(slow.socket)));
		/* A word that is not at hand need not be used. */
		if (readable(slow.socket))
			ASSERT_TRUE(which == WORD && !child_result(&slow))
				TH_LOG("call %d", which);
		child_resume(&bystander);
		ASSERT_EQ(0, child_result(&bystander))
			TH_LOG("call %d", which);
		ASSERT_TRUE(child_kill(&slow));
	}
	ASSERT_EQ(2, count_free(sem));
}

TEST_HARNESS_MAIN
