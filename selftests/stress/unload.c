// SPDX-License-Identifier: GPL-2.0-only
/*
 * Unload: load the module, use it, and try to unload it without a break while
 * its users die. The unload then comes the moment the last reference goes, so
 * whatever still runs or is queued after that crashes in freed module text.
 */
#include <limits.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/sendfile.h>

#include "../lib/driver/witness.h"
#include "cache_word.h"
#include "gates.h"

#define NAME PREFIX "unload"
#define FAIL_NTH "/proc/thread-self/fail-nth"
#define LAST_CHANCES 200
#define USERS 5

/* Each user leaves behind something that must keep the module loaded. */
static void hold_without_descriptor(int sem)
{
	EXPECT(0, raw_try(sem, 1));
	close(sem);
}

static void leave_request(int sem)
{
	MUST(raw_request(sem, .permits = 1));
	close(sem);
}

static void open_gate(int sem)
{
	close(sem);
	SYS(open(witness_gate.node, O_RDWR));
}

static void map_gate(int sem)
{
	int gate = SYS(open(witness_gate.node, O_RDWR));

	CHECK(mmap(NULL, WITNESS_SIZE, PROT_READ, MAP_SHARED, gate, 0) != MAP_FAILED);
	close(gate);
	close(sem);
}

static NORETURN void *wait_again_and_again(void *sem)
{
	for (;;)
		raw_down_until((intptr_t)sem, 1, now_ns() + 4 * MSEC);
}

static void wait_with_deadlines(int sem)
{
	intptr_t paused = MUST(raw_open_temporary(PREFIX "paused", 0));

	close(sem);
	start_thread(wait_again_and_again, (void *)paused);
}

static void open_second_gate(int sem)
{
	close(sem);
	SYS(open(second_gate.node, O_RDWR));
}

static void watch_all(int sem)
{
	MUST(raw_watch(sem, KSEM_WATCH_ALL, 0));
	close(sem);
}

static void keep_hold(int sem)
{
	EXPECT(0, raw_try(sem, 1));
	MUST(raw_keep(sem, 0));
	EXPECT(0, raw_up(sem, 1));
	close(sem);
}

/* The holder's record alone pins the module, and the recall's timer runs. */
static void cache_permit(int sem)
{
	int plain = MUST(raw_open_temporary(PREFIX "plain", 4));
	static uint64_t word;

	close(sem);
	EXPECT(0, raw_try(plain, 1));
	MUST(raw_cache(plain, 1, &word));
}

static int open_own(struct ksem_ioc_config_v2 config)
{
	char name[KSEM_NAME_SIZE];

	snprintf(name, sizeof(name), PREFIX "own.%d", getpid());
	config.base.set |= KSEM_CONFIG_LIMIT;
	config.base.limit = 2;
	return MUST(raw_create_v2(name, KSEM_OPEN_TEMPORARY, &config));
}

/* Each tick of the timer is a token for a new request. */
static NORETURN void *spend_tokens(void *sem)
{
	for (;;)
		if (!raw_down((intptr_t)sem, 1))
			raw_up((intptr_t)sem, 1);
}

static void wait_for_tokens(int sem)
{
	intptr_t own = open_own(*CONFIG_V2(.base.set = KSEM_CONFIG_RATE | KSEM_CONFIG_INHERIT,
					   .rate = 1, .rate_period_ns = 2 * MSEC,
					   .inherit = can_inherit()));

	close(sem);
	start_thread(spend_tokens, (void *)own);
}

static NORETURN void *expire_again_and_again(void *sem)
{
	for (;; raw_up((intptr_t)sem, 1)) {
		raw_down((intptr_t)sem, 1);
		usleep(2000);
	}
}

static void outstay_time_limit(int sem)
{
	intptr_t own = open_own(*CONFIG_V2(.base.set = KSEM_CONFIG_MAX_HOLD | KSEM_CONFIG_GRACE,
					   .max_hold_ns = MSEC, .grace_ns = DAY));

	close(sem);
	signal(SIGTERM, SIG_IGN);
	start_thread(expire_again_and_again, (void *)own);
}

/* A descriptor that cannot be read or written still has the jobserver, and so its token. */
static void keep_jobserver_by_path(int sem)
{
	int fifo = MUST(raw_jobserver(sem));
	char token;

	EXPECT(1, read(fifo, &token, 1));
	reopen(fifo, O_PATH);
	close(fifo);
	close(sem);
}

/* Each offer lapses in a work item. */
static NORETURN void *let_offers_lapse(void *fifo)
{
	for (;; usleep(below(20000)))
		readable((intptr_t)fifo);
}

static void poll_jobserver(int sem)
{
	intptr_t fifo = MUST(raw_jobserver(sem));

	close(sem);
	start_thread(let_offers_lapse, (void *)fifo);
}

/* The module has the last reference to the file, and closes it in a work item. */
static void open_early(int sem)
{
	int device = gate_device(&zero_gate);

	SYS(open(zero_gate.node, O_RDWR));
	MUST(gate_register(&zero_gate, sem, device, TERMS(.pass = "other")));
	close(sem);
}

/* If the supervisor is killed, a work item ends its job and then drops the last reference. */
static void supervise_expired_job(int sem)
{
	struct child job;
	int keeper;

	signal(SIGTERM, SIG_IGN);
	MUST(raw_acquire_v3(sem, .base.base.permits = 1, .max_hold_ns = MSEC, .grace_ns = DAY));
	keeper = MUST(raw_keep(sem, 0));
	EXPECT(0, raw_ioctl(keeper, KSEM_IOC_SUPERVISE_USER, 0UL) ?: raw_up(sem, 1));
	EXPECT(0, one_in(2) ? raw_adopt(keeper) : 0);
	close(sem);
	CHILD(&job) {
		close(keeper);
		child_pause(&job);
	}
}

/* The semaphore, its sizes, data and drain are left for the unload to free. */
static void hold_part_of_drained_slot(int sem)
{
	int own = open_own(*CONFIG_V2());

	close(sem);
	MUST(raw_set_v3(own, .base.base.set = KSEM_CONFIG_SLOTS | KSEM_CONFIG_DATA |
					      KSEM_CONFIG_PERMANENT,
			.base.base.slots = (uintptr_t)"a,b", .base.base.slots_len = 3,
			.data = (uintptr_t)"data", .data_len = 4));
	MUST(raw_set_sizes(own, &(uint64_t){ 8 }, 1));
	MUST(raw_acquire_v3(own, .base.base.permits = 1, .need = 3));
	EXPECT(0, raw_drain(own, .label = (uintptr_t)"a", .label_len = 1) ?: raw_drain(own));
	close(own);
}

static NORETURN void *take_turns(void *argument)
{
	atomic_ullong *word = word_new();
	int sem = (intptr_t)argument;

	for (;;) {
		if (!word_take(word, 2))
			EXPECT(0, raw_down(sem, 2));
		if (!word_return(word, 2))
			MUST(raw_cache(sem, 2, word));
	}
}

/* Two processes, so that a turn's timer is running when one of them dies */
static void contend_under_any(int sem)
{
	intptr_t own = open_own(*CONFIG_V2(.base.set = KSEM_CONFIG_ORDER, .order = KSEM_ORDER_ANY));
	struct child rival;

	close(sem);
	CHILD(&rival)
		take_turns((void *)own);
	start_thread(take_turns, (void *)own);
	CHECK(WAIT_FOR(raw_info(own).wait_total_ns));
}

static void (*const uses[])(int sem) = {
	hold_without_descriptor, leave_request, open_gate, map_gate, wait_with_deadlines,
	open_second_gate, watch_all, keep_hold, cache_permit, wait_for_tokens, outstay_time_limit,
	keep_jobserver_by_path, poll_jobserver, open_early, supervise_expired_job,
	hold_part_of_drained_slot, contend_under_any,
};

static unsigned int uses_in_turn;

static int try_unload(void)
{
	return or_errno(syscall(SYS_delete_module, "ksem", O_NONBLOCK));
}

/* Returns how often the module was still in use. */
static unsigned long unload(void)
{
	unsigned long refusals = 0;
	int result;

	for (; (result = try_unload()) == -EWOULDBLOCK; refusals++)
		if (one_in(16))
			sched_yield();
	MUST(result);
	return refusals;
}

/* Each kind comes in turn, so that a short round has them all. */
static struct child start_user(void)
{
	void (*use)(int sem) = one_in(4) ? ANY_OF(uses) : uses[uses_in_turn++ % ARRAY_SIZE(uses)];
	struct child child;

	CHILD(&child) {
		use(MUST(raw_open(NAME)));
		child_report(&child, 0);
		child_pause(&child);
	}
	EXPECT(0, child_result(&child));
	return child;
}

/* Opens that race the unload itself */
static struct child start_latecomer(void)
{
	struct child child;

	CHILD(&child) {
		for (;; usleep(below(20000))) {
			int fd = or_errno(open("/dev/ksem", O_RDWR | O_NONBLOCK));

			if (fd >= 0)
				close(fd);
			else if (fd != -ENOENT && fd != -ENODEV && fd != -ENXIO)
				fail("an open during the unload: %s", strerror(-fd));
		}
	}
	return child;
}

static unsigned long cycle(int image)
{
	struct child users[USERS], latecomer;
	int count = 1 + below(ARRAY_SIZE(users)), sem;
	unsigned long refusals;

	SYS(syscall(SYS_finit_module, image, "offer_ms=1", 0));
	sem = MUST(raw_create(NAME, ARRAY_SIZE(users) + 1));
	MUST(gate_add(&witness_gate, sem));
	MUST(gate_add(&second_gate, sem));
	close(sem);
	MUST(witness_set("close_ms", one_in(2) ? 0 : 10));
	for (int i = 0; i < count; i++)
		users[i] = start_user();
	/* A cover pins the module until it is unmounted and its last file is closed. */
	MUST(one_in(2) ? gate_remove(&witness_gate) : gate_uncover(&witness_gate));
	MUST(one_in(2) ? gate_remove(&second_gate) : gate_uncover(&second_gate));
	EXPECT(-EWOULDBLOCK, try_unload());

	latecomer = start_latecomer();
	for (int i = 0; i < count; i++) {
		if (one_in(2))
			SYS(kill(users[i].pid, SIGKILL));
		else
			child_resume(&users[i]);
	}
	refusals = unload();

	for (int i = 0; i < count; i++)
		child_wait(&users[i]);
	CHECK(child_kill(&latecomer));
	/* The users' own children */
	while (wait(NULL) > 0)
		;
	EXPECT(0, witness_get("users"));
	EXPECT(-ENOENT, raw_device());
	return refusals;
}

/* In memory, because the original is on a slow shared file system */
static int module_image(void)
{
	const char *directory = getenv("KSEM_MODULES");
	int image = SYS(memfd_create("ksem.ko", 0)), original, copy;
	char path[PATH_MAX];

	CHECK(directory);
	snprintf(path, sizeof(path), "%s/ksem.ko", directory);
	original = SYS(open(path, O_RDONLY));
	while (SYS(sendfile(image, original, NULL, 1 << 24)))
		;
	close(original);
	/* The kernel loads no file that is open for writing. */
	snprintf(path, sizeof(path), "/proc/self/fd/%d", image);
	copy = SYS(open(path, O_RDONLY));
	close(image);
	return copy;
}

/* Load with the @nth chance of a fault taken. Returns how many more it would have needed. */
static long load_with_fault(int image, long nth, int *result)
{
	long left;

	MUST(write_number(FAIL_NTH, nth));
	*result = or_errno(syscall(SYS_finit_module, image, "", 0));
	/* A load may have fewer chances than the last, so that one of these takes the fault. */
	left = read_number(FAIL_NTH);
	MUST(write_number(FAIL_NTH, 0) ? write_number(FAIL_NTH, 0) : 0);
	if (!*result)
		unload();
	return left;
}

/* The module's own allocations are the last of a load. The next load finds whatever one left. */
static unsigned long fail_loads(int image)
{
	unsigned long failed = 0, stride = LAST_CHANCES / amount(20, LAST_CHANCES, 0);
	long chances;
	int result;

	MUST(write_number("/sys/kernel/debug/failslab/ignore-gfp-wait", 0));
	MUST(write_number("/sys/kernel/debug/failslab/verbose", 0));
	chances = INT_MAX - MUST(load_with_fault(image, INT_MAX, &result));
	for (long nth = chances - LAST_CHANCES + below(stride); nth < chances - 8; nth += stride) {
		load_with_fault(image, nth, &result);
		CHECK(access("/sys/module/ksem", F_OK));
		failed += !!result;
		progress();
	}
	CHECK(failed);
	return failed;
}

static void unload_cycles(void)
{
	long close_ms = MUST(witness_get("close_ms"));
	unsigned long cycles, raced = 0;
	int image = module_image();

	MUST(witness_reset(USERS + 1));
	unload();
	if (on_debug_kernel() && in_long_round())
		printf("# %lu loads failed for lack of memory\n", fail_loads(image));
	for (cycles = 0; cycles < amount(9, 30, 200) || uses_in_turn < ARRAY_SIZE(uses); cycles++) {
		raced += !!cycle(image);
		progress();
	}
	SYS(syscall(SYS_finit_module, image, "", 0));
	MUST(witness_set("close_ms", close_ms));
	summary("%lu cycles; %lu unloads began before the last user had gone", cycles, raced);
}

int main(int argc, char **argv)
{
	static const struct stress_case cases[] = { { "unload", unload_cycles } };

	return run_cases(argc, argv, cases, ARRAY_SIZE(cases));
}
