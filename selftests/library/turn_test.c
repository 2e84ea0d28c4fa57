// SPDX-License-Identifier: GPL-2.0-only
/*
 * Turns under the order "any". One is over within a millisecond, so a test that has to see the
 * inside of one tries again, with a new process, until it has.
 */
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>

#include "cached.h"

#define ORDERED(how, permits) \
	SETTINGS(.set = KSEM_CONFIG_LIMIT | KSEM_CONFIG_ORDER, .limit = permits, .order = how)

static atomic_ullong word;

static bool take_from_word(void)
{
	unsigned long long idle = 1ULL << KSEM_CACHE_IDLE_SHIFT;

	return atomic_compare_exchange_strong(&word, &idle, 1ULL << KSEM_CACHE_USED_SHIFT);
}

/* What a process does straight after a release that asked to cache. True if it had a turn. */
typedef bool turn_fn(int sem);

/*
 * Have @child take the one permit of @sem and ask to cache it, while a request of @priority
 * waits. Returns that request, and in *@had_turn the result of @use.
 */
static int offer_turn(int sem, struct child *child, int priority, turn_fn *use, bool *had_turn)
{
	int request;

	CHILD(child) {
		child_report(child, raw_down(sem, 1));
		child_pause(child);
		child_report(child, raw_cache(sem, 1, &word) >= 0 && use(sem));
		child_pause(child);
	}
	if (child_result(child))
		die("raw_down");
	request = raw_request_v2(sem, .base.permits = 1, .priority = priority);
	child_resume(child);
	*had_turn = child_result(child);
	return request;
}

/* As offer_turn(), but -1 with nothing left behind unless the child had its turn. */
static int try_turn(int sem, struct child *child, turn_fn *use)
{
	bool had_turn;
	int request = offer_turn(sem, child, 0, use, &had_turn);

	if (!had_turn && (close(request) || !child_kill(child)))
		die("starting again");
	return had_turn ? request : -1;
}

static int in_a_turn(int sem, struct child *child, turn_fn *use)
{
	int request;
	bool found = WAIT_FOR((request = try_turn(sem, child, use)) >= 0);

	if (!found)
		die("no turn");
	return request;
}

static int open_ordered(unsigned int order)
{
	return raw_open(ksem_name(temporary("c", ORDERED(order, 1))));
}

static bool take_again(__attribute__((unused)) int sem)
{
	return take_from_word();
}

static bool desert(__attribute__((unused)) int sem)
{
	return word;
}

LIB_TEST(a_permit_that_is_taken_again_is_a_hold_and_returns_at_death)
{
	int sem = open_ordered(KSEM_ORDER_ANY);
	struct child child;
	int request = in_a_turn(sem, &child, take_again);

	EXPECT_EQ(child.pid, raw_who(sem, 0).pid);
	EXPECT_FALSE(readable(request));
	ASSERT_TRUE(child_kill(&child));
	EXPECT_EQ(0, raw_collect(request));
}

LIB_TEST(a_deserted_permit_reaches_the_waiter_unasked)
{
	int sem = open_ordered(KSEM_ORDER_ANY);
	struct child child;

	EXPECT_TRUE(becomes_readable(in_a_turn(sem, &child, desert)));
	EXPECT_TRUE(child_kill(&child));
}

/* That allows the next turn. A plain acquire of a free permit makes no request. */
static int acquire_by_request(int sem)
{
	return raw_acquire(sem, .permits = 1, .note = (uintptr_t)"n", .note_len = 1);
}

/* So that the library stops asking. The deserted permit must also reach a sleeper. */
LIB_TEST(a_process_that_deserted_its_turn_is_told_that_it_did_not_pay)
{
	int sem = open_ordered(KSEM_ORDER_ANY);
	struct child child;

	ASSERT_EQ(0, raw_down(sem, 1));
	for (int worthwhile = 1; worthwhile >= 0; worthwhile--) {
		CHILD(&child)
			child_report(&child, raw_down(sem, 1));
		ASSERT_TRUE(wait_for_waiters(sem, 1));
		EXPECT_EQ(worthwhile, raw_cache(sem, 1, &word));
		/* Nothing here takes the semaphore's lock, so only the timer can end the turn. */
		EXPECT_EQ(0, child_result(&child));
		EXPECT_EQ(0, child_wait(&child));
		ASSERT_EQ(0, acquire_by_request(sem));
	}
}

LIB_TEST(no_turn_passes_a_real_time_waiter)
{
	int sem = open_ordered(KSEM_ORDER_ANY);
	struct child child;

	/* Several times, since the first may be too slow to see a turn. */
	for (int i = 0; i < 4; i++) {
		ASSERT_EQ(0, acquire_by_request(sem));
		CHILD(&child) {
			if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }))
				die("sched_setscheduler");
			child_report(&child, raw_down(sem, 1));
		}
		ASSERT_TRUE(wait_for_waiters(sem, 1));
		ASSERT_LE(0, raw_cache(sem, 1, &word));
		EXPECT_EQ(0ULL, word + 0);
		EXPECT_EQ(0, child_result(&child));
		EXPECT_EQ(0, child_wait(&child));
	}
}

static bool hold_past_the_end_and_ask_again(int sem)
{
	if (!take_from_word())
		return false;
	if (!WAIT_FOR(!word) || raw_cache(sem, 1, &word) != 1 || word)
		die("a second turn");
	return true;
}

LIB_TEST(the_first_release_after_a_turn_goes_to_the_waiter)
{
	int sem = open_ordered(KSEM_ORDER_ANY);
	struct child child;

	EXPECT_EQ(0, raw_collect(in_a_turn(sem, &child, hold_past_the_end_and_ask_again)));
	EXPECT_TRUE(child_kill(&child));
}

static bool list_and_find_the_waiter_granted(int sem)
{
	struct ksem_rec_info_v2 info;

	if (!word)
		return false;
	info = raw_info_v2(sem);
	if (info.free || info.base.waiters)
		die("a request waits beside a free permit");
	return true;
}

LIB_TEST(a_listing_ends_a_turn)
{
	int sem = open_ordered(KSEM_ORDER_ANY);
	struct child child;

	EXPECT_EQ(0, raw_collect(in_a_turn(sem, &child, list_and_find_the_waiter_granted)));
	EXPECT_TRUE(child_kill(&child));
}

LIB_TEST(no_turn_passes_a_higher_priority_or_a_strict_order)
{
	const unsigned int orders[] = { KSEM_ORDER_ANY, KSEM_ORDER_FIFO, KSEM_ORDER_FAIR };
	int sem = open_ordered(KSEM_ORDER_ANY), request;
	struct child child;
	bool had_turn;

	/* Several times, since the first may be too slow to see a turn. */
	for (size_t i = 0; i < 4 * ARRAY_SIZE(orders); i++) {
		unsigned int order = orders[i % ARRAY_SIZE(orders)];

		ASSERT_EQ(0, raw_set_v2(sem, .base.set = KSEM_CONFIG_ORDER, .order = order));
		request = offer_turn(sem, &child, order == KSEM_ORDER_ANY, desert, &had_turn);
		EXPECT_FALSE(had_turn);
		EXPECT_TRUE(readable(request));
		ASSERT_EQ(0, close(request));
		ASSERT_TRUE(child_kill(&child));
	}
}

#define PROCESSES 3
#define THREADS 2
#define WORKERS (PROCESSES * THREADS)

static struct crowd {
	struct ksem *sem;
	unsigned int limit;
	atomic_uint started, inside;
	atomic_ulong pairs[WORKERS], faults;
	atomic_bool stop;
} *crowd;

static void *go_in_and_out(__attribute__((unused)) void *arg)
{
	unsigned int worker = crowd->started++;

	while (!crowd->stop) {
		crowd->faults += ksem_acquire(crowd->sem, 1) || ++crowd->inside > crowd->limit;
		crowd->inside--;
		crowd->faults += !!ksem_release(crowd->sem, 1);
		crowd->pairs[worker]++;
	}
	return NULL;
}

static void run_threads(void)
{
	pthread_t threads[THREADS];

	for (int i = 0; i < THREADS; i++)
		crowd->faults += !!pthread_create(&threads[i], NULL, go_in_and_out, NULL);
	for (int i = 0; i < THREADS; i++)
		crowd->faults += !!pthread_join(threads[i], NULL);
}

/* Every worker has got on, and most of the grants needed no wait. */
static bool all_take_turns(int sem)
{
	struct ksem_rec_info_v2 info;
	uint64_t waits = 0;

	for (int i = 0; i < WORKERS; i++) {
		if (crowd->pairs[i] < 5000)
			return false;
	}
	info = raw_info_v2(sem);
	for (int i = 0; i < KSEM_WAIT_BUCKETS; i++)
		waits += info.waits[i];
	return waits > 100 && info.base.grants > 20 * waits;
}

LIB_TEST(a_crowd_takes_turns_within_the_limit)
{
	crowd = mmap(NULL, sizeof(*crowd), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	ASSERT_NE(MAP_FAILED, crowd);
	for (unsigned int limit = 1; limit <= 2; limit++) {
		struct ksem *sem = temporary(limit == 1 ? "c" : "d", ORDERED(KSEM_ORDER_ANY, 0));
		int raw = raw_open(ksem_name(sem));
		struct child children[PROCESSES];
		uint64_t pairs = 0;

		*crowd = (struct crowd){ .sem = sem, .limit = limit };
		for (int i = 0; i < PROCESSES; i++) {
			CHILD(&children[i])
				run_threads();
		}
		ASSERT_TRUE(wait_for_waiters(raw, WORKERS));
		ASSERT_EQ(0, raw_resize(raw, limit));
		EXPECT_TRUE(WAIT_FOR(all_take_turns(raw)));
		crowd->stop = true;
		for (int i = 0; i < PROCESSES; i++)
			EXPECT_EQ(0, child_wait(&children[i]));
		for (int i = 0; i < WORKERS; i++)
			pairs += crowd->pairs[i];
		EXPECT_EQ(0UL, crowd->faults + 0);
		EXPECT_EQ(0, raw_held(raw));
		EXPECT_EQ(pairs, raw_info(raw).grants);
	}
}

TEST_HARNESS_MAIN
