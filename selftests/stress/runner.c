// SPDX-License-Identifier: GPL-2.0-only
#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <stdarg.h>
#include <sys/mman.h>

#include "gates.h"

static struct {
	atomic_bool failed;
	atomic_ulong progress;
	char summary[512];
} *report;

static uint64_t seed;
static __thread uint64_t random_state;
static bool long_round, full_round;
static unsigned long percent = 100;

static const char * const settings[] = {
	PASS_MS, OFFER_MS, PARAMETERS "max_refs", PARAMETERS "user_semaphores",
	PARAMETERS "user_label_bytes", "/proc/sys/fs/nr_open", "/proc/sys/fs/file-max",
};

bool on_debug_kernel(void)
{
	return !strcmp(getenv("KSEM_KERNEL") ?: "", "debug");
}

bool on_stock_kernel(void)
{
	return !on_debug_kernel() && strcmp(getenv("KSEM_KERNEL") ?: "", "kcsan");
}

bool in_long_round(void)
{
	return long_round;
}

bool in_full_round(void)
{
	return full_round;
}

unsigned long amount(unsigned long brief, unsigned long long_debug, unsigned long long_stock)
{
	if (!long_round)
		return brief;
	return MAX(brief, (on_stock_kernel() ? long_stock : long_debug) * percent / 100);
}

void progress(void)
{
	report->progress++;
}

void summary(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(report->summary, sizeof(report->summary), format, arguments);
	va_end(arguments);
}

void fail(const char *format, ...)
{
	/* First, because the caller may be killed at any moment. */
	bool again = atomic_exchange(&report->failed, true);
	va_list arguments;
	char text[2048];

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	/* A worker that fails exits with its claims, so the others may then count too many. */
	dprintf(STDOUT_FILENO, "# %s%s\n", again ? "perhaps as a result: " : "", text);
	_exit(1);
}

/* SplitMix64 */
uint64_t random_bits(void)
{
	uint64_t bits = random_state += 0x9e3779b97f4a7c15;

	bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
	bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
	return bits ^ bits >> 31;
}

void random_stream(uint64_t stream)
{
	random_state = seed;
	random_state = random_bits() ^ stream;
	random_state = random_bits();
}

void *shared_memory(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		die("mmap");
	return memory;
}

void sleep_while(atomic_uint *word, unsigned int value)
{
	while (*word == value)
		syscall(SYS_futex, word, FUTEX_WAIT, value, NULL);
}

void wake_all(atomic_uint *word)
{
	syscall(SYS_futex, word, FUTEX_WAKE, INT_MAX);
}

static void do_nothing(int signal)
{
	(void)signal;
}

void catch_signal(int signal, int flags)
{
	struct sigaction action = { .sa_handler = do_nothing, .sa_flags = flags };

	SYS(sigaction(signal, &action, NULL));
}

void start_thread(void *(*run)(void *), void *argument)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, 256 * 1024);
	pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	MUST(-pthread_create(&thread, &attributes, run, argument));
	pthread_attr_destroy(&attributes);
}

int kill_and_reap(pid_t pid)
{
	int status;

	SYS(kill(pid, SIGKILL));
	SYS(TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)));
	return status;
}

int reopen(int fd, int flags)
{
	char path[48];

	snprintf(path, sizeof(path), "/proc/thread-self/fd/%d", fd);
	return SYS(open(path, flags | O_CLOEXEC));
}

void drop_options(int sem)
{
	MUST(raw_set_v2(sem, .per_user = KSEM_UNLIMITED,
			.base.set = KSEM_CONFIG_PER_USER | KSEM_CONFIG_RATE | KSEM_CONFIG_MAX_HOLD));
}

void resume_all(int sem)
{
	struct records all = raw_query(sem, KSEM_IOC_SLOTS);
	const struct ksem_rec_slot *slot;

	for_each_record(slot, all) {
		const char *label = record_text(slot, label);

		if (slot->flags & KSEM_SLOT_DRAINED)
			EXPECT(0, raw_drain(sem, .flags = KSEM_DRAIN_RESUME, .label = (uintptr_t)label,
					    .label_len = strlen(label)));
	}
	free(all.data);
}

void expect_all_free(int sem)
{
	struct ksem_rec_info info = raw_info(sem);

	EXPECT(0, info.held);
	EXPECT(0, info.holders);
	EXPECT(0, info.waiters);
	if (info.limit)
		EXPECT(0, raw_try(sem, info.limit));
	EXPECT(-EAGAIN, raw_try(sem, 1));
	if (info.limit)
		EXPECT(0, raw_up(sem, info.limit));
}

static void visit_test_semaphores(void (*visit)(const char *name))
{
	int device = raw_device();
	struct records all = raw_query(device, KSEM_IOC_LIST);
	const struct ksem_rec_info *info;

	for_each_record(info, all) {
		const char *name = record_text(info, name);

		if (!strncmp(name, PREFIX, strlen(PREFIX)) || info->stat.owner == ALICE ||
		    info->stat.owner == BOB)
			visit(name);
	}
	free(all.data);
	close(device);
}

static void show(const char *name)
{
	int sem = raw_open_with(name, KSEM_OPEN_LOOK, NULL);
	struct records all = raw_query(sem, KSEM_IOC_WHO);
	const struct ksem_rec_who *who;

	for_each_record(who, all)
		printf("#   %s (limit %u): id %llu pid %d %s %u, flags %#x, labels '%s'\n", name,
		       raw_info(sem).limit, who->id, who->pid,
		       who->flags & KSEM_WHO_WAITING ? "awaits" : "holds", who->permits, who->flags,
		       record_text(who, slots));
	free(all.data);
	close(sem);
}

static void destroy(const char *name)
{
	raw_destroy(name);
}

static pid_t start_case(const struct stress_case *test)
{
	int own_namespace = open("/proc/self/ns/pid", O_RDONLY | O_CLOEXEC);
	pid_t pid;

	if (own_namespace < 0 || unshare(CLONE_NEWPID))
		die("a new PID namespace");
	pid = fork();
	if (!pid) {
		close(own_namespace);
		die_with_parent();
		random_stream(0);
		test->run();
		_exit(0);
	}
	if (pid < 0 || setns(own_namespace, CLONE_NEWPID))
		die("starting a case");
	close(own_namespace);
	return pid;
}

/* False if the case had to be stopped */
static bool watch_case(pid_t pid)
{
	int pidfd = syscall(SYS_pidfd_open, pid, 0);
	unsigned long seen = 0;
	int idle_seconds = 0;
	bool ended;

	while (!(ended = readable_within(pidfd, 1000)) && !report->failed) {
		idle_seconds = report->progress == seen ? idle_seconds + 1 : 0;
		seen = report->progress;
		if (idle_seconds == PATIENCE_SECONDS) {
			printf("# stuck for %d s\n", idle_seconds);
			break;
		}
	}
	close(pidfd);
	return ended;
}

static bool run_case(const struct stress_case *test)
{
	long before[ARRAY_SIZE(settings)];
	int status;
	pid_t pid;

	for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
		before[i] = read_number(settings[i]);
	memset(report, 0, sizeof(*report));
	pid = start_case(test);
	if (!watch_case(pid)) {
		visit_test_semaphores(show);
		kill(pid, SIGKILL);
	}
	waitpid(pid, &status, 0);
	if (WIFSIGNALED(status) && WTERMSIG(status) != SIGKILL)
		printf("# %s\n", strsignal(WTERMSIG(status)));
	gates_clear_away();
	visit_test_semaphores(destroy);
	for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
		write_number(settings[i], before[i]);
	return !status && !report->failed;
}

int run_cases(int argc, char **argv, const struct stress_case *cases, unsigned int count)
{
	const char *text = getenv("SEED");
	bool all_passed = true;
	char *end = NULL;

	if (text)
		seed = strtoull(text, &end, 10);
	full_round = argc == 2 && !strcmp(argv[1], "full");
	long_round = full_round || (argc == 2 && !strcmp(argv[1], "long"));
	if (end == text || *end || argc != 2 || (!long_round && strcmp(argv[1], "short"))) {
		fprintf(stderr, "usage: SEED=NUMBER %s short|long|full\n", argv[0]);
		return 2;
	}
	if (getenv("KSEM_STRESS_PERCENT"))
		percent = strtoul(getenv("KSEM_STRESS_PERCENT"), NULL, 10);
	report = shared_memory(sizeof(*report));
	setlinebuf(stdout);

	printf("KTAP version 1\n1..%u\n", count);
	for (unsigned int i = 0; i < count; i++) {
		uint64_t start = now_ns();
		bool passed = run_case(&cases[i]);

		if (!passed)
			printf("not ok %u %s # SEED=%s\n", i + 1, cases[i].name, text);
		else
			printf("ok %u %s # %s (%.1f s)\n", i + 1, cases[i].name, report->summary,
			       (double)(now_ns() - start) / SEC);
		all_passed &= passed;
	}
	return !all_passed;
}
