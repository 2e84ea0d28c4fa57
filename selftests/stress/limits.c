// SPDX-License-Identifier: GPL-2.0-only
/*
 * Limits: a user who has used up every quota, and the largest weight. Nothing
 * is timed; the guest's verdict fails on a lock-up warning.
 */
#include <sys/resource.h>
#include <sys/stat.h>

#include "runner.h"

#define CGROUP		"/sys/fs/cgroup/ksem-stress"
#define MEMORY_MAX	(32 << 20)
#define DESCRIPTORS	256
#define SHARED		PREFIX "shared"
#define PAUSED		PREFIX "paused"

static struct {
	atomic_ulong refusals, acquires;
	atomic_bool stop;
} *shared;

static const char *numbered(long number)
{
	static char name[KSEM_NAME_SIZE];

	snprintf(name, sizeof(name), PREFIX "%d.%ld", getuid(), number);
	return name;
}

static int create_and_close(long number)
{
	int sem = raw_create(numbered(number), 1);

	return sem < 0 ? sem : close(sem);
}

/* Give a semaphore @count labels of the greatest length. */
static int set_labels(int sem, unsigned int count)
{
	static char list[KSEM_SLOTS_MAX * KSEM_LABEL_SIZE];
	static unsigned int written;

	for (; written < count; written++) {
		char *label = list + written * KSEM_LABEL_SIZE;

		snprintf(label, KSEM_LABEL_SIZE, "%0*u", KSEM_LABEL_SIZE - 1, written);
		label[KSEM_LABEL_SIZE - 1] = ',';
	}
	return raw_set(sem, .set = KSEM_CONFIG_SLOTS, .slots = (uintptr_t)list,
		       .slots_len = count * KSEM_LABEL_SIZE - 1);
}

static void use_up_quotas(long semaphores, long label_bytes)
{
	long labels = label_bytes / KSEM_LABEL_SIZE;

	for (long i = 0; i < semaphores; i++) {
		EXPECT(0, create_and_close(i));
		progress();
	}
	for (long i = 1; labels; i++) {
		long count = labels < KSEM_SLOTS_MAX ? labels : KSEM_SLOTS_MAX;
		int sem = MUST(raw_open(numbered(i)));

		EXPECT(0, set_labels(sem, count));
		close(sem);
		labels -= count;
	}
}

static void use_up_descriptors(int paused)
{
	int result;

	SYS(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ DESCRIPTORS, DESCRIPTORS }));
	do
		result = raw_request(paused, .permits = 1);
	while (result >= 0);
	EXPECT(-EMFILE, result);
}

static void be_greedy(const struct child *self, long semaphores, long label_bytes)
{
	int unbound, unlabelled, paused;

	MUST(write_number(CGROUP "/cgroup.procs", 0));
	become_user(ALICE, NO_GROUP);
	use_up_quotas(semaphores, label_bytes);
	unbound = MUST(raw_device());
	unlabelled = MUST(raw_open(numbered(0)));
	paused = MUST(raw_open(PAUSED));
	use_up_descriptors(paused);
	child_report(self, 0);

	while (!shared->stop) {
		EXPECT(-EDQUOT, raw_bind(unbound, numbered(semaphores), KSEM_OPEN_CREATE,
					 CONFIG(.set = KSEM_CONFIG_LIMIT, .limit = 1)));
		EXPECT(-EDQUOT, set_labels(unlabelled, 1));
		EXPECT(-EMFILE, raw_request(paused, .permits = 1));
		shared->refusals += 3;
	}
	/* What is given back can be used again. */
	EXPECT(0, raw_remove(unlabelled, 0));
	close(unlabelled);
	EXPECT(0, create_and_close(semaphores));
}

/* Goes on until the greedy user has been refused @rounds times meanwhile. */
static void be_modest(unsigned long rounds)
{
	unsigned long until = shared->refusals + rounds;
	int sem;

	become_user(BOB, NO_GROUP);
	sem = MUST(raw_create(numbered(0), 1));
	EXPECT(0, set_labels(sem, 2));
	sem = MUST(raw_open(SHARED));
	while (shared->refusals < until || shared->acquires < rounds) {
		EXPECT(0, raw_down(sem, 1));
		EXPECT(0, raw_up(sem, 1));
		if (++shared->acquires <= rounds)
			progress();
	}
}

static long kernel_memory(void)
{
	FILE *stat = fopen(CGROUP "/memory.stat", "re");
	char line[128];
	long bytes = -1;

	CHECK(stat);
	while (fgets(line, sizeof(line), stat) &&
	       sscanf(line, "slab_unreclaimable %ld", &bytes) != 1)
		;
	fclose(stat);
	return bytes;
}

static void make_cgroup(void)
{
	MUST(write_text("/sys/fs/cgroup/cgroup.subtree_control", "+memory"));
	SYS(mkdir(CGROUP, 0755));
	MUST(write_number(CGROUP "/memory.max", MEMORY_MAX));
}

static void every_quota(void)
{
	long semaphores = MUST(read_number(PARAMETERS "user_semaphores"));
	long label_bytes = MUST(read_number(PARAMETERS "user_label_bytes"));
	struct child greedy, modest;
	int sem, paused;
	long charged;

	shared = shared_memory(sizeof(*shared));
	sem = MUST(raw_create(SHARED, 1));
	paused = MUST(raw_create(PAUSED, 0));
	make_cgroup();
	CHILD(&greedy)
		be_greedy(&greedy, semaphores, label_bytes);
	EXPECT(0, child_result(&greedy));

	CHILD(&modest)
		be_modest(amount(1500, 6000, 60000));
	EXPECT(0, child_wait(&modest));
	charged = kernel_memory();
	if (charged < label_bytes + semaphores * KSEM_NAME_SIZE)
		fail("only %ld bytes are charged to the user's cgroup", charged);
	shared->stop = true;
	EXPECT(0, child_wait(&greedy));

	expect_all_free(sem);
	expect_all_free(paused);
	SYS(rmdir(CGROUP));
	summary("%lu refusals beside %lu acquires; %ld KiB charged", shared->refusals,
		shared->acquires, charged >> 10);
}

static struct child start_cycling(int sem, unsigned int permits, atomic_ulong *cycles)
{
	struct child child;

	CHILD(&child) {
		child_report(&child, 0);
		for (;; ++*cycles) {
			EXPECT(0, raw_down(sem, permits));
			EXPECT(0, raw_up(sem, permits));
		}
	}
	EXPECT(0, child_result(&child));
	return child;
}

/*
 * Kill a process while it takes or returns the whole limit. Whatever it leaves
 * half done, a light user must go on without any further call to wake it.
 */
static void kill_heavy_users(unsigned int weight, unsigned long kills)
{
	int sem = MUST(raw_create(PREFIX "heavy", weight));
	atomic_ulong *cycles = shared_memory(2 * sizeof(*cycles));
	struct child heavy, light;

	/* It has all but one permit within reach when the kill comes. */
	EXPECT(0, raw_down(sem, 1));
	heavy = child_waiting(sem, weight);
	CHECK(child_kill(&heavy));
	EXPECT(0, raw_up(sem, 1));
	progress();

	for (unsigned long i = 1; i < kills; i++) {
		unsigned long seen;

		heavy = start_cycling(sem, weight, &cycles[0]);
		light = start_cycling(sem, 1, &cycles[1]);
		usleep(below(weight / 4));
		CHECK(child_kill(&heavy));
		seen = cycles[1];
		CHECK(WAIT_FOR(cycles[1] > seen + 1));
		CHECK(child_kill(&light));
		EXPECT(0, raw_held(sem));
		progress();
	}
	expect_all_free(sem);
	summary("%lu kills at a weight of %u", kills, weight);
}

/* Cheap enough to meet many more of the moments at which a kill can come */
static void large_weight(void)
{
	kill_heavy_users(5000, amount(10, 40, 500));
}

static void largest_weight(void)
{
	kill_heavy_users(KSEM_LIMIT_MAX, amount(2, 3, 10));
}

int main(int argc, char **argv)
{
	static const struct stress_case cases[] = {
		{ "every_quota", every_quota },
		{ "large_weight", large_weight },
		{ "largest_weight", largest_weight },
	};

	return run_cases(argc, argv, cases, ARRAY_SIZE(cases));
}
