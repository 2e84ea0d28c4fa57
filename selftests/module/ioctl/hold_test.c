// SPDX-License-Identifier: GPL-2.0-only
/* A hold belongs to a process: not to a handle, a thread, a child or a program image. */
#include "fixture.h"

CASE(acquires_add_up_and_releases_subtract)
{
	int sem = raw_create(name, 5);

	ASSERT_EQ(0, raw_down(sem, 1));
	ASSERT_EQ(0, raw_try(sem, 2));
	ASSERT_EQ(0, raw_acquire(sem, .permits = 1));
	ASSERT_STREQ("4", weights(sem));
	ASSERT_EQ(1, count_free(sem));
	ASSERT_EQ(0, raw_up(sem, 1));
	ASSERT_EQ(2, raw_release(sem, .permits = 2));
	ASSERT_STREQ("1", weights(sem));
	ASSERT_EQ(0, raw_down(sem, 2));
	ASSERT_EQ(3, raw_release(sem, .flags = KSEM_RELEASE_ALL));
	ASSERT_EQ(-EPERM, raw_release(sem, .flags = KSEM_RELEASE_ALL));
	ASSERT_STREQ("", weights(sem));
	ASSERT_EQ(5, count_free(sem));
}

CASE(id_is_new_each_time_the_process_goes_from_none_to_some)
{
	int sem = raw_create(name, 2), second = raw_create(other, 1);
	uint64_t id;

	ASSERT_EQ(0, raw_down(sem, 1));
	id = raw_who(sem, 0).id;
	ASSERT_EQ(0, raw_down(sem, 1));
	ASSERT_EQ(0, raw_up(sem, 1));
	ASSERT_EQ(id, raw_who(sem, 0).id);
	ASSERT_EQ(0, raw_up(sem, 1));
	ASSERT_EQ(0, raw_down(sem, 1));
	ASSERT_NE(id, raw_who(sem, 0).id);

	ASSERT_EQ(0, raw_down(second, 1));
	ASSERT_NE(id, raw_who(second, 0).id);
	ASSERT_NE(raw_who(sem, 0).id, raw_who(second, 0).id);
}

CASE(releasing_more_than_is_held_changes_nothing)
{
	int sem = raw_create(name, 4);

	child_holding(sem, 1);
	ASSERT_EQ(0, raw_down(sem, 2));
	ASSERT_EQ(-EPERM, raw_up(sem, 3));
	ASSERT_EQ(-EPERM, raw_release(sem, .permits = 3));
	ASSERT_STREQ("1 2", weights(sem));
	ASSERT_EQ(1, count_free(sem));
}

CASE(forked_child_has_no_part_in_the_hold)
{
	int sem = raw_create(name, 1);
	struct child child;

	ASSERT_EQ(0, raw_down(sem, 1));
	CHILD(&child) {
		EXPECT_EQ(-EPERM, raw_up(sem, 1));
		close(sem);
	}
	ASSERT_EQ(0, child_wait(&child));
	ASSERT_EQ(getpid(), raw_who(sem, 0).pid);
	ASSERT_EQ(0, count_free(sem));
	ASSERT_EQ(0, raw_up(sem, 1));
	ASSERT_EQ(-EPERM, raw_up(sem, 1));
	ASSERT_EQ(1, count_free(sem));
}

CASE(any_handle_releases_and_closing_one_does_not)
{
	int sem = raw_create(name, 1);

	ASSERT_EQ(0, raw_down(sem, 1));
	close(sem);
	sem = raw_open(name);
	ASSERT_EQ(-EAGAIN, raw_try(sem, 1));
	ASSERT_EQ(0, raw_up(sem, 1));
	ASSERT_EQ(1, count_free(sem));
}

static void *down_one(void *sem)
{
	return (void *)(long)raw_down(*(int *)sem, 1);
}

static void *up_one(void *sem)
{
	return (void *)(long)raw_up(*(int *)sem, 1);
}

CASE(hold_outlives_its_thread_and_any_thread_releases)
{
	int sem = raw_create(name, 1);

	ASSERT_EQ(0, join_thread(start_thread(down_one, &sem)));
	ASSERT_EQ(getpid(), raw_who(sem, 0).pid);
	ASSERT_EQ(-EAGAIN, raw_try(sem, 1));
	ASSERT_EQ(0, join_thread(start_thread(up_one, &sem)));
	ASSERT_EQ(1, count_free(sem));
}

CASE(threads_wait_for_their_own_process)
{
	int sem = raw_create(name, 1);
	pthread_t first, second;

	ASSERT_EQ(0, raw_down(sem, 1));
	first = start_thread(down_one, &sem);
	ASSERT_TRUE(wait_for_waiters(sem, 1));
	second = start_thread(down_one, &sem);
	ASSERT_TRUE(wait_for_waiters(sem, 2));
	ASSERT_EQ(0, raw_up(sem, 1));
	ASSERT_EQ(0, join_thread(first));
	ASSERT_STREQ("1 w1", weights(sem));
	ASSERT_EQ(0, raw_up(sem, 1));
	ASSERT_EQ(0, join_thread(second));
	ASSERT_STREQ("1", weights(sem));
}

CASE(closing_the_handle_does_not_end_a_wait_on_it)
{
	int sem = raw_create(name, 0), handle = raw_open(name);
	pthread_t thread = start_thread(down_one, &handle);

	ASSERT_TRUE(wait_for_waiters(sem, 1));
	close(handle);
	ASSERT_EQ(0, raw_resize(sem, 1));
	ASSERT_EQ(0, join_thread(thread));
	ASSERT_EQ(0, raw_up(sem, 1));
}

CASE(daemon_does_not_keep_the_permit)
{
	int sem = raw_create(name, 1);
	struct child job;

	CHILD(&job) {
		ASSERT_EQ(0, raw_down(sem, 1));
		if (!fork()) {
			setsid();
			child_pause(&job);
			child_report(&job, raw_up(sem, 1));
		}
	}
	ASSERT_EQ(job.pid, waitpid(job.pid, NULL, 0));
	ASSERT_EQ(1, count_free(sem));
	/* The daemon was there all along, with the job's handle. */
	ASSERT_EQ(-EPERM, child_release(&job));
}

CASE(closing_every_descriptor_keeps_the_permit)
{
	int sem = raw_create(name, 1);
	struct child job;

	CHILD(&job) {
		ASSERT_EQ(0, raw_down(raw_open(name), 1));
		close_range(0, ~0U, 0);
		raise(SIGSTOP);
	}
	ASSERT_EQ(job.pid, waitpid(job.pid, NULL, WUNTRACED));
	ASSERT_EQ(-EAGAIN, raw_try(sem, 1));
	ASSERT_TRUE(child_kill(&job));
	ASSERT_EQ(1, count_free(sem));
}

static void *exec_cat(void *child)
{
	dup2(((struct child *)child)->socket, STDIN_FILENO);
	dup2(STDIN_FILENO, STDOUT_FILENO);
	execlp("cat", "cat", NULL);
	die("cat");
	return NULL;
}

static void check_hold_survives_exec(struct __test_metadata *_metadata, bool from_thread)
{
	int sem = raw_create(name, 1), next;
	struct child job;
	uint64_t id;

	CHILD(&job) {
		child_report(&job, raw_down(sem, 1));
		child_pause(&job);
		if (from_thread)
			join_thread(start_thread(exec_cat, &job));
		exec_cat(&job);
	}
	ASSERT_EQ(0, child_result(&job));
	id = raw_who(sem, 0).id;
	next = request(sem, 1);
	child_resume(&job);
	/* Only cat echoes. */
	child_report(&job, 42);
	ASSERT_EQ(42, child_result(&job));

	ASSERT_STREQ("1 w1", weights(sem));
	ASSERT_EQ(id, raw_who(sem, 0).id);
	ASSERT_EQ(job.pid, raw_who(sem, 0).pid);
	ASSERT_STREQ("cat", raw_who(sem, 0).command);
	ASSERT_TRUE(child_kill(&job));
	ASSERT_TRUE(becomes_readable(next));
	ASSERT_EQ(0, raw_collect(next));
}

CASE(hold_survives_exec)
{
	check_hold_survives_exec(_metadata, false);
}

CASE(hold_survives_exec_from_another_thread)
{
	check_hold_survives_exec(_metadata, true);
}

CASE(hold_pins_the_module_until_exit)
{
	struct child job;
	long pinned;

	close(raw_create(name, 1));
	CHILD(&job) {
		int sem = raw_open(name);

		child_report(&job, raw_down(sem, 1) ?: close(sem));
		child_pause(&job);
	}
	ASSERT_EQ(0, child_result(&job));
	pinned = ksem_module_references();
	ASSERT_LT(0, pinned);
	ASSERT_TRUE(child_kill(&job));
	ASSERT_TRUE(WAIT_FOR(ksem_module_references() < pinned));
}

CASE(hold_pins_the_module_until_release)
{
	int sem = raw_create(name, 1);
	long pinned;

	ASSERT_EQ(0, raw_down(sem, 1));
	close(sem);
	pinned = ksem_module_references();
	ASSERT_LT(0, pinned);
	sem = raw_open(name);
	ASSERT_EQ(0, raw_up(sem, 1));
	close(sem);
	ASSERT_TRUE(WAIT_FOR(ksem_module_references() < pinned));
}

CASE(former_holders_of_a_removed_semaphore_do_not_pin_the_module)
{
	int sem = raw_create(name, 2);
	long unpinned = ksem_module_references();
	struct child early = child_holding(sem, 1), late = child_holding(sem, 1);

	ASSERT_EQ(0, child_release(&early));
	ASSERT_EQ(0, raw_remove(sem, KSEM_REMOVE_FORCE));
	ASSERT_EQ(0, child_release(&late));
	ASSERT_TRUE(WAIT_FOR(ksem_module_references() <= unpinned));
}

CASE(a_word_in_shared_memory_is_not_used)
{
	uint64_t *word = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	int sem = raw_create(name, 1);

	ASSERT_EQ(0, raw_down(sem, 1));
	ASSERT_EQ(0, raw_cache(sem, 1, word));
	EXPECT_EQ(0U, *word);
	EXPECT_EQ(0, raw_held(sem));
}

TEST_HARNESS_MAIN
