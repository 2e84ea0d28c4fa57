// SPDX-License-Identifier: GPL-2.0-only
/* A blocking waiter keeps its place unless its own program ends the wait. */
#include <linux/io_uring.h>
#include <setjmp.h>
#include <sys/eventfd.h>
#include <sys/ptrace.h>

#include "fixture.h"

#define CROWD 8

/* Continue a stopped waiter, and return once it is in the queue. */
static bool rejoin(int sem, const struct child *waiter)
{
	int before = raw_waiters(sem);

	return !kill(waiter->pid, SIGCONT) && wait_for_waiters(sem, before + 1);
}

/* Waiters for 1, 2, 3.. permits */
static void queue_crowd(int sem, struct child crowd[CROWD])
{
	for (int i = 0; i < CROWD; i++)
		crowd[i] = child_waiting(sem, i + 1);
}

/* Not only listed in order: each sleeper is woken by its own grant. */
static void check_crowd(struct __test_metadata *_metadata, int sem, struct child crowd[CROWD])
{
	ASSERT_TRUE(wait_for_waiters(sem, CROWD));
	ASSERT_STREQ("36 w1 w2 w3 w4 w5 w6 w7 w8", weights(sem));
	for (int i = 0; i < CROWD; i++) {
		ASSERT_EQ(0, raw_up(sem, i + 1));
		ASSERT_EQ(0, child_result(&crowd[i]));
		ASSERT_EQ(CROWD - i - 1, raw_waiters(sem));
	}
}

/* A semaphore whose permits the caller holds: as many as a crowd needs */
static int create_for_crowd(void)
{
	int permits = CROWD * (CROWD + 1) / 2, sem = raw_create(name, permits);

	return raw_down(sem, permits) ?: sem;
}

CASE(stop_and_continue_keep_the_place_the_id_and_the_age)
{
	int sem = raw_create(name, 0);
	struct child waiter;
	struct who before;

	child_waiting(sem, 1);
	waiter = child_waiting(sem, 2);
	child_waiting(sem, 3);
	ASSERT_TRUE(WAIT_FOR((before = raw_who(sem, 1)).age_ns >= 50 * MSEC));
	for (int round = 0; round < 3; round++) {
		ASSERT_TRUE(child_stop(&waiter));
		ASSERT_STREQ("w1 w3", weights(sem));
		ASSERT_TRUE(rejoin(sem, &waiter));
		ASSERT_STREQ("w1 w2 w3", weights(sem));
		ASSERT_EQ(before.id, raw_who(sem, 1).id);
		ASSERT_LE(before.age_ns, raw_who(sem, 1).age_ns);
	}
}

CASE(stopped_waiter_holds_up_nobody_and_comes_back_before_later_ones)
{
	int sem = raw_create(name, 3);
	struct child first, second;

	ASSERT_EQ(0, raw_down(sem, 2));
	first = child_waiting(sem, 3);
	second = child_waiting(sem, 1);
	ASSERT_TRUE(child_stop(&first));
	ASSERT_EQ(0, child_result(&second));
	request(sem, 2);
	ASSERT_TRUE(rejoin(sem, &first));
	ASSERT_STREQ("2 1 w3 w2", weights(sem));
	ASSERT_EQ(0, raw_up(sem, 2));
	ASSERT_EQ(0, child_release(&second));
	ASSERT_EQ(0, child_result(&first));
}

CASE(waiter_that_comes_back_first_in_line_takes_what_is_free)
{
	int sem = raw_create(name, 0);
	struct child first = child_waiting(sem, 1);

	child_waiting(sem, 2);
	ASSERT_TRUE(child_stop(&first));
	ASSERT_EQ(0, raw_resize(sem, 2));
	request(sem, 2);
	ASSERT_EQ(0, raw_resize(sem, 3));
	kill(first.pid, SIGCONT);
	ASSERT_EQ(0, child_result(&first));
	ASSERT_STREQ("2 1 w2", weights(sem));
}

static int handled;

static void note_signal(int number __attribute__((unused)))
{
	eventfd_write(handled, 1);
}

CASE(handler_with_sa_restart_keeps_the_place_of_every_kind_of_wait)
{
	int sem = raw_create(name, 0);
	struct child waiters[3];
	eventfd_t count;

	handled = eventfd(0, 0);
	on_signal(SIGUSR1, note_signal, SA_RESTART);
	for (int i = 0; i < 3; i++) {
		CHILD(&waiters[i]) {
			_exit(i == 0 ? raw_down(sem, 1) :
			      i == 1 ? raw_acquire(sem, .permits = 2, NOTE("kept")) :
				       raw_down_until(sem, 3, now_ns() + TEST_SECONDS * SEC));
		}
		ASSERT_TRUE(wait_for_waiters(sem, i + 1));
	}
	request(sem, 4);
	for (int i = 0; i < 3; i++) {
		kill(waiters[i].pid, SIGUSR1);
		ASSERT_TRUE(becomes_readable(handled) && !eventfd_read(handled, &count));
		ASSERT_TRUE(wait_for_waiters(sem, 4));
		ASSERT_STREQ("w1 w2 w3 w4", weights(sem));
	}
	ASSERT_STREQ("kept", raw_who(sem, 1).note);
}

/* Reports each result, and after EINTR makes the very same call again. */
static struct child start_retrying(int sem)
{
	struct child waiter;

	on_signal(SIGUSR1, do_nothing, 0);
	CHILD(&waiter) {
		for (;;)
			child_report(&waiter, raw_down(sem, 1));
	}
	return waiter;
}

CASE(call_after_eintr_starts_at_the_back)
{
	int sem = raw_create(name, 0);
	struct child waiter = start_retrying(sem);
	uint64_t id;

	ASSERT_TRUE(wait_for_waiters(sem, 1));
	id = raw_who(sem, 0).id;
	request(sem, 2);
	kill(waiter.pid, SIGUSR1);
	ASSERT_EQ(-EINTR, child_result(&waiter));
	ASSERT_TRUE(wait_for_waiters(sem, 2));
	ASSERT_STREQ("w2 w1", weights(sem));
	ASSERT_NE(id, raw_who(sem, 1).id);
}

CASE(ptrace_keeps_the_place)
{
	int sem = raw_create(name, 0);
	struct child waiter = child_waiting(sem, 1);

	request(sem, 2);
	ASSERT_EQ(0, or_errno(ptrace(PTRACE_ATTACH, waiter.pid, 0, 0)));
	ASSERT_EQ(waiter.pid, waitpid(waiter.pid, NULL, 0));
	ASSERT_STREQ("w2", weights(sem));

	/* As strace does: stop at the entry of the restarted call, then go on. */
	ASSERT_EQ(0, or_errno(ptrace(PTRACE_SYSCALL, waiter.pid, 0, 0)));
	ASSERT_EQ(waiter.pid, waitpid(waiter.pid, NULL, 0));
	ASSERT_EQ(0, or_errno(ptrace(PTRACE_CONT, waiter.pid, 0, 0)));
	ASSERT_TRUE(wait_for_waiters(sem, 2));
	ASSERT_STREQ("w1 w2", weights(sem));

	/* A tracer sees even a signal that is ignored. */
	kill(waiter.pid, SIGWINCH);
	ASSERT_EQ(waiter.pid, waitpid(waiter.pid, NULL, 0));
	ASSERT_EQ(0, or_errno(ptrace(PTRACE_DETACH, waiter.pid, 0, SIGWINCH)));
	ASSERT_TRUE(wait_for_waiters(sem, 2));
	ASSERT_STREQ("w1 w2", weights(sem));
}

/* Have @ring, of one entry, poll @fd. The calling thread will be made to post the result. */
static int submit_poll(int ring, const struct io_uring_params *params, int fd)
{
	char *queue = mmap(NULL, params->sq_off.array + sizeof(__u32), PROT_READ | PROT_WRITE,
			   MAP_SHARED, ring, IORING_OFF_SQ_RING);
	struct io_uring_sqe *entry = mmap(NULL, sizeof(*entry), PROT_READ | PROT_WRITE, MAP_SHARED,
					  ring, IORING_OFF_SQES);

	*entry = (struct io_uring_sqe){
		.opcode = IORING_OP_POLL_ADD, .fd = fd, .poll32_events = POLLIN,
	};
	*(__u32 *)(queue + params->sq_off.tail) = 1;
	return or_errno(syscall(SYS_io_uring_enter, ring, 1, 0, 0, NULL, 0));
}

CASE(io_uring_completion_keeps_the_place)
{
	int sem = raw_create(name, 0), event = eventfd(0, 0), ring;
	struct io_uring_params params = {};
	struct child waiter;

	ring = or_errno(syscall(SYS_io_uring_setup, 1, &params));
	ASSERT_LE(0, ring);
	CHILD(&waiter) {
		ASSERT_EQ(1, submit_poll(ring, &params, event));
		_exit(-raw_down(sem, 1));
	}
	ASSERT_TRUE(wait_for_waiters(sem, 1));
	request(sem, 2);
	ASSERT_EQ(0, eventfd_write(event, 1));
	ASSERT_TRUE(becomes_readable(ring));
	ASSERT_TRUE(wait_for_waiters(sem, 2));
	ASSERT_STREQ("w1 w2", weights(sem));
	ASSERT_EQ(0, raw_resize(sem, 2));
	ASSERT_EQ(0, child_wait(&waiter));
}

CASE(waiters_that_all_stop_and_come_back_in_any_order_keep_theirs)
{
	static const int comes_back[CROWD] = { 7, 5, 3, 2, 0, 1, 4, 6 };
	int sem = create_for_crowd();
	struct child crowd[CROWD];

	queue_crowd(sem, crowd);
	for (int i = 0; i < CROWD; i++)
		ASSERT_TRUE(child_stop(&crowd[i]));
	ASSERT_EQ(0, raw_waiters(sem));
	for (int i = 0; i < CROWD; i++)
		ASSERT_TRUE(rejoin(sem, &crowd[comes_back[i]]));
	check_crowd(_metadata, sem, crowd);
}

CASE(cgroup_freeze_holds_up_nobody_and_keeps_the_order)
{
	int sem = create_for_crowd();
	struct child crowd[CROWD];

	queue_crowd(sem, crowd);
	ASSERT_EQ(0, make_cgroup(self));
	for (int i = 0; i < CROWD; i++)
		ASSERT_EQ(0, write_number("cgroup.procs", crowd[(i * 3 + 5) % CROWD].pid));
	ASSERT_EQ(0, write_text("cgroup.freeze", "1"));
	ASSERT_TRUE(WAIT_FOR(strstr(read_text("cgroup.events"), "frozen 1")));
	ASSERT_EQ(0, raw_up(sem, 2));
	ASSERT_EQ(0, raw_try(sem, 2));
	ASSERT_EQ(0, write_text("cgroup.freeze", "0"));
	check_crowd(_metadata, sem, crowd);
}

/* At this level of pm_test the kernel freezes every task, thaws them and does no more. */
CASE(suspend_keeps_the_order)
{
	int sem = create_for_crowd();
	struct child crowd[CROWD];
	long sleeps;

	queue_crowd(sem, crowd);
	ASSERT_EQ(0, override(self, "/sys/power/pm_test", "freezer"));
	ASSERT_EQ(0, override(self, "/sys/power/sync_on_suspend", "0"));
	ASSERT_EQ(0, override(self, "/sys/module/suspend/parameters/pm_test_delay", "0"));
	sleeps = count_sleeps(crowd[0].pid);
	ASSERT_EQ(0, write_text("/sys/power/state", "freeze"));
	ASSERT_TRUE(WAIT_FOR(count_sleeps(crowd[0].pid) > sleeps));
	check_crowd(_metadata, sem, crowd);
}

static void *wait_for_two(void *sem)
{
	return (void *)(long)raw_down((long)sem, 2);
}

CASE(each_thread_keeps_its_own_place)
{
	int sem = raw_create(name, 0);
	struct child job;

	CHILD(&job) {
		child_pause(&job);
		start_thread(wait_for_two, (void *)(long)sem);
		child_pause(&job);
		raw_down(sem, 4);
	}
	request(sem, 1);
	child_resume(&job);
	ASSERT_TRUE(wait_for_waiters(sem, 2));
	request(sem, 3);
	child_resume(&job);
	ASSERT_TRUE(wait_for_waiters(sem, 4));
	request(sem, 5);
	ASSERT_TRUE(child_stop(&job));
	ASSERT_STREQ("w1 w3 w5", weights(sem));
	kill(job.pid, SIGCONT);
	ASSERT_TRUE(wait_for_waiters(sem, 5));
	ASSERT_STREQ("w1 w2 w3 w4 w5", weights(sem));
}

CASE(full_queue_does_not_refuse_a_waiter_that_comes_back)
{
	int sem = raw_create(name, 0);
	struct child waiter = child_waiting(sem, 1);

	ASSERT_EQ(0, set_max_waiters(sem, 1));
	ASSERT_TRUE(child_stop(&waiter));
	ASSERT_LE(0, request(sem, 2));
	ASSERT_TRUE(rejoin(sem, &waiter));
	ASSERT_STREQ("w1 w2", weights(sem));
}

CASE(changed_priority_and_wants_survive_a_stop)
{
	int sem = create_slots(name, "a,b", 0);
	struct child waiter;

	request(sem, 2);
	CHILD(&waiter) {
		_exit(raw_acquire_v2(sem, .base.permits = 1, .priority = -1, WANTS("b")));
	}
	ASSERT_TRUE(wait_for_waiters(sem, 2));
	ASSERT_EQ(0, raw_priority(sem, raw_who(sem, 1).id, 7));
	for (int round = 0; round < 2; round++) {
		ASSERT_TRUE(child_stop(&waiter));
		ASSERT_TRUE(rejoin(sem, &waiter));
		ASSERT_STREQ("w1 w2", weights(sem));
		ASSERT_EQ(7, raw_who(sem, 0).priority);
		ASSERT_STREQ("b", raw_who(sem, 0).wants);
	}
}

CASE(waiter_that_comes_back_meets_what_changed_meanwhile)
{
	int sem = raw_create(name, 0);
	struct child large = child_waiting(sem, 2), small = child_waiting(sem, 1);

	ASSERT_TRUE(child_stop(&large) && child_stop(&small));
	ASSERT_EQ(0, raw_resize(sem, 1));
	kill(large.pid, SIGCONT);
	ASSERT_EQ(-ERANGE, child_result(&large));
	ASSERT_EQ(0, raw_remove(sem, KSEM_REMOVE_FORCE));
	kill(small.pid, SIGCONT);
	ASSERT_EQ(-EIDRM, child_result(&small));
}

CASE(place_is_kept_on_an_unowned_semaphore)
{
	int sem = raw_create_with(name, KSEM_OPEN_UNOWNED, LIMIT(0));
	struct child waiter = child_waiting(sem, 1);

	request(sem, 2);
	ASSERT_TRUE(child_stop(&waiter));
	ASSERT_TRUE(rejoin(sem, &waiter));
	ASSERT_STREQ("w1 w2", weights(sem));
}

CASE(waiter_killed_while_stopped_leaves_nothing)
{
	int sem = raw_create_with(name, KSEM_OPEN_TEMPORARY, LIMIT(0));
	struct child waiter = child_waiting(sem, 1);

	ASSERT_TRUE(child_stop(&waiter));
	ASSERT_TRUE(child_kill(&waiter));
	ASSERT_STREQ("", weights(sem));
	close(sem);
	ASSERT_TRUE(WAIT_FOR(!exists(name)));
}

CASE(place_serves_for_one_grant_only)
{
	int sem = raw_create(name, 2);
	struct child waiter;

	ASSERT_EQ(0, raw_down(sem, 2));
	waiter = start_retrying(sem);
	ASSERT_TRUE(wait_for_waiters(sem, 1));
	request(sem, 2);
	ASSERT_TRUE(child_stop(&waiter));
	ASSERT_TRUE(rejoin(sem, &waiter));
	ASSERT_EQ(0, raw_up(sem, 1));
	ASSERT_EQ(0, child_result(&waiter));
	ASSERT_TRUE(wait_for_waiters(sem, 2));
	ASSERT_STREQ("1 1 w2 w1", weights(sem));
}

static sigjmp_buf way_out;

static void jump_out(int number __attribute__((unused)))
{
	siglongjmp(way_out, 1);
}

struct attempt {
	unsigned int permits;
	int priority;
	int depth;		/* bytes of stack to use first */
	uint64_t cpu_ns;	/* CPU time to use first */
};

static uint64_t cpu_time(void)
{
	struct timespec time;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return time.tv_sec * SEC + time.tv_nsec;
}

static __attribute__((noinline)) int make_attempt(int sem, const struct attempt *attempt)
{
	uint64_t until = cpu_time() + attempt->cpu_ns;
	volatile char padding[attempt->depth + 1];

	padding[0] = 0;
	while (cpu_time() < until)
		;
	return raw_acquire_v2(sem, .base.permits = attempt->permits,
			      .priority = attempt->priority) + padding[0];
}

/* A process waits for 1, another for 9; then the first jumps out and makes each attempt. */
static const char *after_jumping_out(const struct attempt *attempts, int count)
{
	int sem = raw_create(name, 0);
	struct child waiter;
	static int made;

	on_signal(SIGUSR1, jump_out, SA_RESTART);
	CHILD(&waiter) {
		static const struct attempt first = { .permits = 1 };
		static const struct attempt *next = &first;

		if (sigsetjmp(way_out, 1)) {
			next = &attempts[made++];
			child_report(&waiter, 0);
		}
		make_attempt(sem, next);
	}
	if (!wait_for_waiters(sem, 1) || request(sem, 9) < 0)
		return "no queue";
	for (int i = 0; i < count; i++)
		if (kill(waiter.pid, SIGUSR1) || child_result(&waiter) || !wait_for_waiters(sem, 2))
			return "no second wait";
	return weights(sem);
}

#define AFTER_JUMPING_OUT(...) ({						\
	static const struct attempt attempts[] = { __VA_ARGS__ };		\
										\
	after_jumping_out(attempts, ARRAY_SIZE(attempts));			\
})

/* Nothing tells it from a restart. The cases after this one differ from it in one thing. */
CASE(same_call_at_once_after_a_jump_has_the_place)
{
	ASSERT_STREQ("w1 w9", AFTER_JUMPING_OUT({ .permits = 1 }));
}

CASE(another_weight_loses_the_place_for_good)
{
	ASSERT_STREQ("w9 w1", AFTER_JUMPING_OUT({ .permits = 2 }, { .permits = 1 }));
}

CASE(another_priority_loses_the_place_for_good)
{
	ASSERT_STREQ("w9 w1",
		     AFTER_JUMPING_OUT({ .permits = 1, .priority = -1 }, { .permits = 1 }));
}

CASE(another_stack_frame_loses_the_place)
{
	ASSERT_STREQ("w9 w1", AFTER_JUMPING_OUT({ .permits = 1, .depth = 256 }));
}

CASE(a_second_of_work_loses_the_place)
{
	ASSERT_STREQ("w9 w1", AFTER_JUMPING_OUT({ .permits = 1, .cpu_ns = SEC + 50 * MSEC }));
}

CASE(a_dropped_label_does_not_fail_a_restart)
{
	int sem = create_slots(name, "a,b", 0);
	struct child waiter;

	CHILD(&waiter)
		child_report(&waiter, raw_acquire_v2(sem, .base.permits = 1, WANTS("a,b")));
	ASSERT_TRUE(wait_for_waiters(sem, 1) && child_stop(&waiter));
	ASSERT_EQ(0, set_slots(sem, "b,c") ?: kill(waiter.pid, SIGCONT));
	ASSERT_TRUE(wait_for_waiters(sem, 1));
	EXPECT_STREQ("b", raw_who(sem, 0).wants);
}

static void exit_thread(int number __attribute__((unused)))
{
	syscall(SYS_exit, 0);
}

/* Each new place clears away those of dead threads, and the debug kernel finds any that stay. */
CASE(places_of_dead_threads_hold_up_nobody)
{
	long sem = raw_create(name, 0);

	on_signal(SIGUSR1, exit_thread, SA_RESTART);
	for (int i = 0; i < CROWD; i++) {
		pthread_t thread = start_thread(wait_for_two, (void *)sem);

		ASSERT_TRUE(wait_for_waiters(sem, 1));
		ASSERT_EQ(0, pthread_kill(thread, SIGUSR1));
		join_thread(thread);
	}
	ASSERT_EQ(0, raw_resize(sem, 2));
	ASSERT_EQ(0, raw_try(sem, 2));
}

CASE(a_place_ends_with_the_waiter_and_not_with_the_process_that_it_waits_for)
{
	int sem = raw_create(name, 0), pidfd = child_pidfd(&(struct child){ .pid = getpid() });
	long references = ksem_module_references();
	struct child waiter;
	uint64_t id;

	CHILD(&waiter)
		acquire_for(sem, 1, pidfd);
	ASSERT_TRUE(wait_for_waiters(sem, 1));
	id = raw_who(sem, 0).id;
	ASSERT_TRUE(child_stop(&waiter) && rejoin(sem, &waiter));
	EXPECT_EQ(id, raw_who(sem, 0).id);
	ASSERT_TRUE(child_stop(&waiter) && child_kill(&waiter));
	EXPECT_TRUE(WAIT_FOR(ksem_module_references() <= references));
}

TEST_HARNESS_MAIN
