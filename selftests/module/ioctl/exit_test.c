// SPDX-License-Identifier: GPL-2.0-only
/*
 * Permits return at exit: after the holder's devices have closed, and before
 * wait() reports it. The witness driver admits one user and closes slowly.
 */
#include "fixture.h"

#define ROUNDS 10

enum shape { ONE_THREAD, MANY_THREADS, MAIN_THREAD_GONE, PRIVATE_FILES };

static int open_witness(void)
{
	return or_errno(open("/dev/ksem-witness", O_RDWR | O_CLOEXEC));
}

static void *sleep_forever(void *unused __attribute__((unused)))
{
	for (;;)
		pause();
	return NULL;
}

/* The device closes when this thread exits, which may be long after the others. */
static void *open_privately(void *job)
{
	child_report(job, or_errno(unshare(CLONE_FILES)) ?: open_witness());
	return sleep_forever(NULL);
}

/* Acquires, opens the device at once, reports that open, and waits to be killed. */
static struct child start_job(enum shape shape, bool spin)
{
	struct child job;

	CHILD(&job) {
		int sem = raw_open(name), result;

		if (shape != ONE_THREAD)
			for (int i = 0; i < 2; i++)
				start_thread(sleep_forever, NULL);
		do {
			result = spin ? raw_try(sem, 1) : raw_down(sem, 1);
		} while (result == -EAGAIN);
		if (shape == PRIVATE_FILES && !result)
			start_thread(open_privately, &job);
		else
			child_report(&job, result ?: open_witness());
		if (shape == MAIN_THREAD_GONE)
			syscall(SYS_exit, 0);
		sleep_forever(NULL);
	}
	return job;
}

static void check_hand_over(struct __test_metadata *_metadata, enum shape shape, bool spin)
{
	int sem = raw_create(name, 1);
	struct child holder, next;

	ASSERT_TRUE(WAIT_FOR(witness_get("users") == 0));
	ASSERT_EQ(0, witness_reset(1));
	holder = start_job(shape, false);
	ASSERT_LE(0, child_result(&holder));

	for (int round = 0; round < ROUNDS; round++) {
		uint64_t refusals = raw_info(sem).refusals;

		if (shape == MAIN_THREAD_GONE)
			ASSERT_TRUE(WAIT_FOR(task_state(holder.pid) == 'Z'));
		next = start_job(shape, spin);
		ASSERT_TRUE(WAIT_FOR(spin ? raw_info(sem).refusals > refusals :
					    raw_waiters(sem) == 1));
		ASSERT_EQ(holder.pid, raw_who(sem, 0).pid);
		kill(holder.pid, SIGKILL);
		/* No query and no wait() helps the hand-over along. */
		ASSERT_LE(0, child_result(&next));
		ASSERT_EQ(128 + SIGKILL, child_wait(&holder));
		holder = next;
	}

	ASSERT_TRUE(child_kill(&holder));
	ASSERT_EQ(1, count_free(sem));
	ASSERT_EQ(0, witness_get("users"));
	ASSERT_EQ(0, witness_get("refused"));
	ASSERT_EQ(1, witness_get("peak"));
}

CASE(next_waiter_finds_the_device_free)
{
	check_hand_over(_metadata, ONE_THREAD, false);
}

CASE(next_waiter_finds_the_device_free_after_many_threads)
{
	check_hand_over(_metadata, MANY_THREADS, false);
}

CASE(next_waiter_finds_the_device_free_after_the_main_thread_left_early)
{
	check_hand_over(_metadata, MAIN_THREAD_GONE, false);
}

CASE(next_waiter_finds_the_device_free_after_a_thread_with_its_own_files)
{
	check_hand_over(_metadata, PRIVATE_FILES, false);
}

static void *acquire_when_alone(void *job)
{
	child_report(job, WAIT_FOR(task_state(getpid()) == 'Z') ? raw_down(raw_open(name), 1) : -1);
	return sleep_forever(NULL);
}

CASE(process_whose_main_thread_has_left_can_acquire)
{
	int sem = raw_create(name, 1);
	struct child job;

	CHILD(&job) {
		start_thread(acquire_when_alone, &job);
		syscall(SYS_exit, 0);
	}
	ASSERT_EQ(0, child_result(&job));
	ASSERT_EQ(job.pid, raw_who(sem, 0).pid);
	ASSERT_TRUE(child_kill(&job));
	ASSERT_EQ(1, count_free(sem));
}

CASE(try_during_the_exit_finds_the_device_free)
{
	check_hand_over(_metadata, MANY_THREADS, true);
}

CASE(back_to_back_jobs_never_find_it_busy)
{
	int sem = raw_create(name, 1);
	struct child job;

	for (int round = 0; round < 100; round++) {
		CHILD(&job) {
			_exit(-raw_try(raw_open(name), 1));
		}
		ASSERT_EQ(0, child_wait(&job));
	}
	ASSERT_EQ(100, raw_info(sem).grants);
}

static bool info_sees_none(int sem)
{
	return raw_held(sem) == 0;
}

static bool who_sees_none(int sem)
{
	return !*weights(sem);
}

static bool list_sees_none(int sem)
{
	struct records list = raw_query(sem, KSEM_IOC_LIST);
	const struct ksem_rec_info *info;

	for_each_record(info, list)
		if (!strcmp(record_text(info, name), name))
			return !info->held && !info->holders;
	return false;
}

static bool past_deadline_gets_all(int sem)
{
	return !raw_down_until(sem, 3, 0);
}

static bool request_gets_all(int sem)
{
	int fd = request(sem, 3);

	return !raw_collect(fd) && !close(fd);
}

static bool bounded_queue_is_not_needed(int sem)
{
	return !raw_down(sem, 3);
}

static bool remove_is_allowed(int sem)
{
	return !raw_remove(sem, 0);
}

CASE(every_call_after_wait_finds_the_permits_returned)
{
	static bool (*const first_calls[])(int) = {
		info_sees_none, who_sees_none, list_sees_none, past_deadline_gets_all,
		request_gets_all, bounded_queue_is_not_needed, remove_is_allowed,
	};

	for (size_t round = 0; round < 5 * ARRAY_SIZE(first_calls); round++) {
		size_t call = round % ARRAY_SIZE(first_calls);
		int sem = raw_create(name, 3);
		struct child job;

		ASSERT_EQ(0, set_max_waiters(sem, 0));
		job = child_holding(sem, 3);
		ASSERT_TRUE(child_kill(&job));
		ASSERT_TRUE(first_calls[call](sem))
			TH_LOG("call %zu", call);
		raw_destroy(name);
		close(sem);
	}
}

CASE(unreaped_holder_returns_everything_on_every_semaphore)
{
	int first = raw_create(name, 3), second = raw_create(other, 2), waiting[2];
	struct child job;

	CHILD(&job) {
		child_report(&job, raw_down(first, 1) ?: raw_down(second, 2) ?: raw_down(first, 2));
		child_pause(&job);
	}
	ASSERT_EQ(0, child_result(&job));
	waiting[0] = request(first, 3);
	waiting[1] = request(second, 2);
	child_resume(&job);
	ASSERT_TRUE(becomes_readable(waiting[0]));
	ASSERT_TRUE(becomes_readable(waiting[1]));
	ASSERT_EQ(0, raw_collect(waiting[0]));
	ASSERT_EQ(0, raw_collect(waiting[1]));
}

TEST_HARNESS_MAIN
