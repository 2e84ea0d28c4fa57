// SPDX-License-Identifier: GPL-2.0-only
/* Cached permits, as their own process sees them. Also built for 32 bits. */
#include <limits.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stdarg.h>
#include <sys/resource.h>

#include "cached.h"
#include "parameter.h"

static atomic_ulong ioctls, asks;

/* Takes the place of the C library's, to count the calls on their way to the module. */
int ioctl(int fd, unsigned long call, ...)
{
	unsigned long arg;
	va_list args;

	va_start(args, call);
	arg = va_arg(args, unsigned long);
	va_end(args);
	ioctls++;
	asks += call == KSEM_IOC_CACHE;
	return syscall(SYS_ioctl, fd, call, arg);
}

/* Strict mode kills a process at any system call but read(), write(), exit() and sigreturn(). */
static bool pairs_need_no_system_call(struct ksem *sem, unsigned int permits)
{
	const struct timespec past = { 0 };
	struct child child;

	CHILD(&child) {
		int failed;

		fill(sem, permits, 0);
		failed = prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT);
		for (int i = 0; i < 10; i++) {
			failed |= ksem_acquire(sem, permits) || ksem_release(sem, permits) ||
				  ksem_try_acquire(sem, permits) || ksem_release(sem, permits) ||
				  ksem_acquire_until(sem, permits, &past) || ksem_release(sem, 1) ||
				  ksem_acquire_until(sem, 1, NULL) || ksem_release(sem, permits);
		}
		syscall(SYS_exit, !!failed);
	}
	return child_wait(&child) == 0;
}

LIB_TEST(a_pair_of_any_weight_needs_no_system_call)
{
	const unsigned int weights[] = { 1, 2, 65536, KSEM_LIMIT_MAX };

	ASSERT_EQ(0, raw_resize(self->raw_a, KSEM_LIMIT_MAX));
	for (size_t i = 0; i < ARRAY_SIZE(weights); i++) {
		ASSERT_TRUE(WAIT_FOR(pairs_need_no_system_call(self->a, weights[i])));
		EXPECT_EQ(0, raw_held(self->raw_a));
	}
}

LIB_TEST(the_largest_weights_are_counted_exactly)
{
	ASSERT_EQ(0, raw_resize(self->raw_a, KSEM_LIMIT_MAX));
	fill(self->a, 0, KSEM_LIMIT_MAX);
	EXPECT_EQ(0, ksem_release(self->a, 70000));
	EXPECT_EQ(KSEM_LIMIT_MAX - 70000, raw_held(self->raw_a));
}

static int wiped_mappings(void)
{
	FILE *file = fopen("/proc/self/smaps", "re");
	char line[512];
	int count = 0;

	while (file && fgets(line, sizeof(line), file))
		count += !strncmp(line, "VmFlags:", 8) && strstr(line, " wf");
	return file && !fclose(file) ? count : -errno;
}

LIB_TEST(one_mapping_is_made_and_only_after_several_releases)
{
	int before = wiped_mappings();

	ASSERT_EQ(0, pairs(self->a, 1, 3));
	ASSERT_EQ(0, pairs(self->b, 1, 3));
	EXPECT_EQ(before, wiped_mappings());
	EXPECT_EQ(0UL, asks + 0);

	fill(self->a, 1, 0);
	fill(self->b, 1, 0);
	EXPECT_EQ(before + 1, wiped_mappings());
	EXPECT_NE(word_of(self->a), word_of(self->b));
}

LIB_TEST(without_memory_for_the_mapping_the_calls_still_work)
{
	struct rlimit usual, none = { 0, RLIM_INFINITY };
	int result, error;

	ASSERT_EQ(0, getrlimit(RLIMIT_AS, &usual));
	ASSERT_EQ(0, setrlimit(RLIMIT_AS, &none));
	errno = EDOM;
	result = pairs(self->a, 1, 20);
	error = errno;
	ASSERT_EQ(0, setrlimit(RLIMIT_AS, &usual));
	EXPECT_EQ(0, result);
	EXPECT_EQ(EDOM, error);
	EXPECT_EQ(0UL, asks + 0);
	fill(self->a, 1, 0);
}

/* Without a check of their own, several of these would borrow past a guard bit. */
LIB_TEST(bad_weights_get_their_usual_errors)
{
	const unsigned int weights[] = {
		0, 3, KSEM_LIMIT_MAX, KSEM_LIMIT_MAX + 1, 1U << 21, 3U << 20, 1U << 22,
		(1U << 22) + 1, 1U << 31, UINT_MAX,
	};

	for (size_t i = 0; i < ARRAY_SIZE(weights); i++) {
		fill(self->a, 1, 1);
		EXPECT_FAILS(weights[i] ? ERANGE : EINVAL, ksem_acquire(self->a, weights[i]));
		ASSERT_EQ(0, ksem_release(self->a, 1));
		fill(self->a, 1, 1);
		EXPECT_FAILS(weights[i] ? EPERM : EINVAL, ksem_release(self->a, weights[i]));
		ASSERT_EQ(0, ksem_release(self->a, 1));
	}
	EXPECT_EQ(0, raw_held(self->raw_a));
}

LIB_TEST(a_bad_deadline_takes_nothing)
{
	fill(self->a, 2, 0);
	EXPECT_FAILS(EINVAL, ksem_acquire_until(self->a, 1, &(struct timespec){ .tv_nsec = -1 }));
	EXPECT_FAILS(EINVAL, ksem_acquire_until(self->a, 1, &(struct timespec){ .tv_nsec = SEC }));
	EXPECT_EQ(0, raw_held(self->raw_a));
}

LIB_TEST(idle_permits_cannot_be_released)
{
	fill(self->a, 2, 0);
	EXPECT_FAILS(EPERM, ksem_release(self->a, 1));
	fill(self->a, 1, 1);
	EXPECT_FAILS(EPERM, ksem_release(self->a, 2));
	EXPECT_EQ(1, raw_held(self->raw_a));
}

LIB_TEST(cached_and_other_permits_make_one_hold)
{
	uint64_t id;

	ASSERT_EQ(0, raw_resize(self->raw_a, 4));
	ASSERT_EQ(0, raw_down(self->raw_a, 1));
	id = raw_who(self->raw_a, 0).id;
	fill(self->a, 1, 1);
	EXPECT_EQ(0, ksem_try_acquire(self->a, 2));
	EXPECT_EQ(id, raw_who(self->raw_a, 0).id);
	EXPECT_EQ(4, raw_who(self->raw_a, 0).permits);
	ASSERT_EQ(0, ksem_release(self->a, 3));
	fill(self->a, 0, 3);
	EXPECT_EQ(0, ksem_release(self->a, 4));
	EXPECT_EQ(0U, raw_info(self->raw_a).holders);
}

LIB_TEST(a_hold_through_the_word_has_its_own_id_and_no_old_note)
{
	struct who first, second;

	fill(self->a, 1, 0);
	do {
		ASSERT_EQ(0, ksem_acquire_with(self->a, 1, OPTIONS(.note = "old"), NULL, 0));
		first = raw_who(self->raw_a, 0);
		ASSERT_EQ(0, ksem_release(self->a, 1));
	} while (!*word_of(self->a));
	ASSERT_EQ(0, ksem_acquire(self->a, 1));
	second = raw_who(self->raw_a, 0);
	EXPECT_EQ(getpid(), second.pid);
	EXPECT_NE(first.id, second.id);
	EXPECT_STREQ("", second.note);
}

LIB_TEST(a_collected_grant_joins_a_hold_through_the_word)
{
	uint64_t id;
	int polled;

	ASSERT_EQ(0, raw_resize(self->raw_a, 2));
	polled = raw_request(self->raw_a, .permits = 1);
	id = raw_who(self->raw_a, 0).id;
	fill(self->a, 0, 1);
	ASSERT_EQ(0, raw_collect(polled));
	EXPECT_EQ(2, raw_who(self->raw_a, 0).permits);
	EXPECT_NE(id, raw_who(self->raw_a, 0).id);
}

LIB_TEST(idle_permits_do_not_tie_a_process_to_its_old_user)
{
	struct child job;

	ASSERT_EQ(0, raw_resize(self->raw_a, 4));
	CHILD(&job) {
		fill(self->a, 1, 0);
		become_user(ALICE, NO_GROUP);
		child_report(&job, raw_down(self->raw_a, 1));
		child_pause(&job);
	}
	ASSERT_EQ(0, child_result(&job));
	ASSERT_EQ(0, raw_set_v2(self->raw_a, .base.set = KSEM_CONFIG_PER_USER, .per_user = 1));
	EXPECT_EQ(0, raw_try(self->raw_a, 1));
}

LIB_TEST(a_second_handle_sees_the_same_hold)
{
	struct ksem *second = ksem_open(ksem_name(self->a));

	fill(self->a, 1, 1);
	EXPECT_EQ(0, ksem_release(second, 1));
	EXPECT_FAILS(EPERM, ksem_release(self->a, 1));

	fill(self->a, 2, 0);
	EXPECT_EQ(0, ksem_try_acquire(second, 2));
	EXPECT_FAILS(EAGAIN, ksem_try_acquire(self->a, 1));
	EXPECT_EQ(0, ksem_release(self->a, 2));

	fill(second, 1, 1);
	fill(self->a, 0, 1);
	EXPECT_EQ(2, ksem_release_with(second, 0, NULL, OPTIONS(.flags = KSEM_ALL)));
	EXPECT_FAILS(EPERM, ksem_release(self->a, 1));
}

LIB_TEST(a_hold_through_the_word_can_be_kept)
{
	int keep;

	fill(self->a, 1, 1);
	keep = ksem_keep(self->a, 0);
	ASSERT_LE(0, keep);
	EXPECT_EQ(0, ksem_release(self->a, 1));
	EXPECT_FAILS(EAGAIN, ksem_try_acquire(self->a, 2));
	close(keep);
	EXPECT_EQ(0, ksem_try_acquire(self->a, 2));
}

LIB_TEST(a_forked_child_has_none_of_the_permits)
{
	struct child child;

	fill(self->a, 0, 2);
	CHILD(&child) {
		child_report(&child, or_errno(ksem_release(self->a, 1)));
		child_report(&child, or_errno(ksem_try_acquire(self->a, 1)));
	}
	EXPECT_EQ(-EPERM, child_result(&child));
	EXPECT_EQ(-EAGAIN, child_result(&child));
	EXPECT_EQ(0, child_wait(&child));
	EXPECT_EQ(0, ksem_release(self->a, 2));
	EXPECT_EQ(0, raw_held(self->raw_a));
}

LIB_TEST(a_forked_child_caches_permits_of_its_own)
{
	struct child child;

	fill(self->a, 0, 1);
	CHILD(&child) {
		fill(self->b, 1, 1);
		fill(self->a, 0, 1);
		child_report(&child, word_of(self->a) != word_of(self->b));
		child_pause(&child);
	}
	EXPECT_EQ(1, child_result(&child));
	EXPECT_EQ(2U, raw_info(self->raw_a).holders);
	EXPECT_EQ(child.pid, raw_who(self->raw_b, 0).pid);
	EXPECT_TRUE(child_kill(&child));
	EXPECT_EQ(1, raw_held(self->raw_a));
}

LIB_TEST(a_forked_child_that_acquires_once_does_not_ask)
{
	struct child child;

	ASSERT_TRUE(WAIT_FOR(!pairs(self->a, 1, ENOUGH_PAIRS) && !raw_held(self->raw_a) &&
			     !self->a->cache.skip));
	CHILD(&child) {
		asks = 0;
		child_report(&child, pairs(self->a, 1, 1) ?: (long)asks);
	}
	EXPECT_EQ(0, child_result(&child));
	EXPECT_EQ(0, child_wait(&child));
}

/* The child's copy of the descriptor means that this close() is not the last. */
LIB_TEST(closing_keeps_the_hold_and_gives_no_permits_to_another_semaphore)
{
	struct child child;

	CHILD(&child)
		child_pause(&child);
	ASSERT_EQ(0, raw_resize(self->raw_b, 0));
	fill(self->a, 1, 1);
	ksem_close(self->a);

	/* Even releases that fail give a handle a word. */
	for (int i = 0; i < 10; i++)
		EXPECT_FAILS(EPERM, ksem_release(self->b, 1));
	EXPECT_FAILS(EAGAIN, ksem_try_acquire(self->b, 1));
	EXPECT_EQ(1, raw_held(self->raw_a));
	EXPECT_TRUE(child_kill(&child));
}

LIB_TEST(idle_permits_do_not_keep_a_temporary_semaphore)
{
	struct ksem *sem = temporary("c", LIMIT(2));
	char name[KSEM_NAME_SIZE];

	fill(sem, 2, 0);
	ksem_close(sem);
	EXPECT_NULL_WITH(ENOENT, ksem_open(unique_name(name, "c")));
}

LIB_TEST(garbage_in_the_word_takes_no_more_than_was_cached)
{
	struct child child = child_holding(self->raw_a, 1);

	fill(self->a, 1, 0);
	*word_of(self->a) = ~KSEM_CACHE_GUARD_BITS;
	EXPECT_GE(2, raw_held(self->raw_a));
	ksem_release_with(self->a, 0, NULL, OPTIONS(.flags = KSEM_ALL));
	EXPECT_EQ(1, raw_held(self->raw_a));
	EXPECT_EQ(child.pid, raw_who(self->raw_a, 0).pid);
	EXPECT_TRUE(child_kill(&child));
}

static bool nested_holds_need_no_ioctl(struct ksem *sem)
{
	const struct timespec past = { 0 };

	ioctls = 0;
	for (int i = 0; i < 20; i++) {
		if (ksem_acquire(sem, 1) || ksem_try_acquire(sem, 2) ||
		    ksem_acquire_until(sem, 4, &past) || ksem_release(sem, 4) ||
		    ksem_release(sem, 2) || ksem_release(sem, 1))
			die("nested holds");
	}
	return !ioctls;
}

LIB_TEST(a_word_grows_to_fit_nested_holds)
{
	ASSERT_EQ(0, raw_resize(self->raw_a, 7));
	EXPECT_TRUE(WAIT_FOR(nested_holds_need_no_ioctl(self->a)));
	EXPECT_EQ(0, raw_held(self->raw_a));
}

#define WORDS 1024

LIB_TEST(a_handle_beyond_the_words_works_and_waits_for_one)
{
	static struct ksem *handles[WORDS];
	atomic_ullong *freed;

	ASSERT_EQ(0, setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 2 * WORDS, 2 * WORDS }));
	for (int i = 0; i < WORDS; i++) {
		handles[i] = ksem_open(ksem_name(self->a));
		ASSERT_NE(NULL, handles[i]);
		ASSERT_EQ(0, pairs(handles[i], 1, 6));
		ASSERT_TRUE(!i || word_of(handles[i]) > word_of(handles[i - 1]));
	}
	asks = 0;
	EXPECT_EQ(0, pairs(self->b, 1, 20));
	EXPECT_EQ(0UL, asks + 0);

	ASSERT_EQ(0, raw_held(self->raw_a));
	freed = word_of(handles[WORDS - 1]);
	ksem_close(handles[WORDS - 1]);
	fill(self->b, 1, 0);
	EXPECT_EQ(freed, word_of(self->b));
}

/* Half a million takes would outlast the 50 ms in a guest, so the test counts them in. */
static bool make_the_count_full(struct ksem *sem)
{
	const uint64_t full = ~KSEM_CACHE_GUARD_BITS & ~0ULL << KSEM_CACHE_GRANTS_SHIFT;
	unsigned long long word;

	fill(sem, 2, 0);
	word = *word_of(sem);
	return word && atomic_compare_exchange_strong(word_of(sem), &word, word | full);
}

LIB_TEST(a_full_count_of_grants_goes_to_the_module)
{
	ASSERT_TRUE(WAIT_FOR(make_the_count_full(self->a)));
	ioctls = 0;
	EXPECT_EQ(0, ksem_acquire(self->a, 1));
	EXPECT_EQ(1UL, ioctls + 0);
	EXPECT_EQ(1, raw_held(self->raw_a));
	EXPECT_LE(1U << 19, raw_info(self->raw_a).grants);
}

#define THREADS 4
#define THREAD_PERMITS (THREADS * (THREADS + 1) / 2)

struct crowd {
	struct ksem *sem;
	unsigned int limit;
	atomic_uint started, inside;
	atomic_ulong pairs, faults;
	atomic_bool stop;
};

/* Each thread has another weight, so that a step that is tried again must get its own right. */
static void *go_in_and_out(void *arg)
{
	struct crowd *crowd = arg;
	unsigned int permits = ++crowd->started;

	while (!crowd->stop) {
		if (ksem_acquire(crowd->sem, permits))
			crowd->faults++;
		if (atomic_fetch_add(&crowd->inside, permits) + permits > crowd->limit)
			crowd->faults++;
		crowd->inside -= permits;
		if (ksem_release(crowd->sem, permits))
			crowd->faults++;
		crowd->pairs++;
	}
	return NULL;
}

LIB_TEST(threads_share_a_word_while_it_is_recalled)
{
	const unsigned int limits[] = { THREAD_PERMITS, THREADS + 1 };

	for (size_t i = 0; i < ARRAY_SIZE(limits); i++) {
		struct crowd crowd = {
			.sem = temporary(i ? "d" : "c", LIMIT(limits[i])),
			.limit = limits[i],
		};
		int raw = raw_open(ksem_name(crowd.sem));
		unsigned long looks = 0, before;
		pthread_t threads[THREADS];

		for (int t = 0; t < THREADS; t++)
			ASSERT_EQ(0, pthread_create(&threads[t], NULL, go_in_and_out, &crowd));
		/* Each look recalls the word. */
		EXPECT_TRUE(WAIT_FOR((crowd.faults += raw_held(raw) > (int)crowd.limit) ||
				     (crowd.started == THREADS && ++looks > 100 &&
				      crowd.pairs > 5000)));
		/* Two calls make a pair, so where all fit, most pairs are then to make none. */
		ioctls = 0;
		before = crowd.pairs;
		EXPECT_TRUE(i || WAIT_FOR(crowd.pairs - before > 100000 + 4 * ioctls));
		crowd.stop = true;
		for (int t = 0; t < THREADS; t++)
			ASSERT_EQ(0, pthread_join(threads[t], NULL));
		EXPECT_EQ(0UL, crowd.faults + 0);
		EXPECT_EQ(0, raw_held(raw));
		EXPECT_EQ(crowd.pairs + 0, raw_info(raw).grants);
	}
}

static bool asks_in_vain(struct ksem *sem)
{
	ioctls = 0;
	asks = 0;
	return !pairs(sem, 1, 20) && asks && ioctls == 2 * 20;
}

LIB_TEST(nothing_is_cached_where_each_grant_must_be_seen)
{
	const struct ksem_config settings[] = {
		{ .set = KSEM_CONFIG_ORDER, .order = KSEM_ORDER_FAIR },
		{ .set = KSEM_CONFIG_PER_USER, .per_user = 2 },
		{ .set = KSEM_CONFIG_MAX_HOLD, .max_hold_ns = 3600 * SEC },
		{ .set = KSEM_CONFIG_RATE, .rate = 1000, .rate_period_ns = SEC },
		{ .set = KSEM_CONFIG_SLOTS, .slots = "x,y" },
		{ .set = KSEM_CONFIG_INHERIT, .inherit = 1 },
	};
	char name[KSEM_NAME_SIZE];
	struct ksem *sem;

	for (size_t i = 0; i < ARRAY_SIZE(settings) - !can_inherit(); i++) {
		sem = temporary("c", LIMIT(2));
		ASSERT_EQ(0, ksem_set(sem, &settings[i]));
		EXPECT_TRUE(asks_in_vain(sem))
			TH_LOG("with the setting %#x", settings[i].set);
		ASSERT_EQ(0, ksem_remove(sem, 0));
	}
	sem = ksem_open_with(unique_name(name, "c"), CREATE_TEMPORARY | KSEM_OPEN_UNOWNED, LIMIT(2));
	EXPECT_TRUE(asks_in_vain(sem));

	ASSERT_EQ(0, ksem_gate_add(self->a, name, "/dev/zero", KSEM_GATE_BLOCK_AUTO));
	EXPECT_TRUE(asks_in_vain(self->a));
	ASSERT_EQ(0, ksem_gate_remove(name));

	ASSERT_LE(0, raw_watch(self->raw_b, 0, 0));
	EXPECT_TRUE(asks_in_vain(self->b));
}

LIB_TEST(a_release_above_the_limit_is_not_cached)
{
	ASSERT_EQ(0, raw_resize(self->raw_a, 30));
	ASSERT_EQ(0, ksem_acquire(self->a, 30));
	ASSERT_EQ(0, raw_resize(self->raw_a, 10));
	for (int i = 0; i < 20; i++) {
		ASSERT_EQ(0, ksem_release(self->a, 1));
		EXPECT_FAILS(EAGAIN, ksem_try_acquire(self->a, 1));
	}
	EXPECT_LT(0UL, asks + 0);
}

LIB_TEST(asks_grow_rare_while_they_miss_and_come_back_when_they_pay)
{
	for (int i = 0; i < 1000; i++) {
		ASSERT_EQ(0, pairs(self->a, 1, 1));
		ASSERT_EQ(0, raw_held(self->raw_a));
	}
	EXPECT_GE(12UL, asks + 0);

	/* After a word that paid, the first release after a recall asks again. */
	ASSERT_TRUE(WAIT_FOR(({
		fill(self->a, 1, 0);
		pairs(self->a, 1, 10);
		raw_held(self->raw_a);
		pairs(self->a, 1, 1);
		*word_of(self->a) != 0;
	})));
}

TEST_HARNESS_MAIN
