// SPDX-License-Identifier: GPL-2.0-only
/* The jobserver's FIFO: its bytes are permits, and none is lost or made. */
#include <ksem.h>
#include <sys/epoll.h>
#include <sys/inotify.h>

#include "../ioctl/fixture.h"

#define OFFER_MS "/sys/module/ksem/parameters/offer_ms"

#define raw_jobserver(sem, ...) \
	raw_ioctl(sem, KSEM_IOC_JOBSERVER, (&(struct ksem_ioc_jobserver){ __VA_ARGS__ }))

static int reopen(int fifo, int flags)
{
	char path[32];

	sprintf(path, "/proc/self/fd/%d", fifo);
	return or_errno(open(path, flags));
}

/* A jobserver that does not block */
static int new_build(int sem)
{
	int fifo = raw_jobserver(sem);

	fcntl(fifo, F_SETFL, O_NONBLOCK);
	return fifo;
}

static int take(int fifo)
{
	char bytes[8];

	return or_errno(read(fifo, bytes, sizeof(bytes)));
}

static int give(int fifo, size_t count)
{
	static const char bytes[4096];

	return or_errno(write(fifo, bytes, count));
}

static int take_all(int fifo)
{
	int count = 0;

	while (take(fifo) == 1)
		count++;
	return count;
}

static int available(int fifo)
{
	int count;

	return raw_ioctl(fifo, FIONREAD, &count) ?: count;
}

/* Reports once it has @count tokens, and again each time that it is resumed and has written one. */
static struct child reader(int fifo, int count, uid_t uid)
{
	struct child child;

	CHILD(&child) {
		int taken = 0;

		become_user(uid, NO_GROUP);
		fifo = reopen(fifo, O_RDWR);
		while (taken < count && take(fifo) == 1)
			taken++;
		for (child_report(&child, taken); ; child_report(&child, give(fifo, 1)))
			child_pause(&child);
	}
	return child;
}

/* The same for one token, which it awaits as make does. */
static struct child poller(int fifo)
{
	struct child child;

	CHILD(&child) {
		fifo = reopen(fifo, O_RDWR | O_NONBLOCK);
		while (becomes_readable(fifo) && take(fifo) != 1)
			;
		for (child_report(&child, 1); ; child_report(&child, give(fifo, 1)))
			child_pause(&child);
	}
	return child;
}

static void stranger_writes(int fifo, size_t count)
{
	struct child child;

	CHILD(&child) {
		give(fifo, count);
	}
	child_wait(&child);
}

static void *take_in_thread(void *fifo)
{
	return (void *)(long)take((long)fifo);
}

CASE(it_is_a_fifo_with_a_path_whose_bytes_are_permits)
{
	int sem = raw_create(name, 3), fifo, in, out;
	struct ksem *handle = ksem_open(name);
	struct stat file;
	char path[32];

	fifo = ksem_jobserver(handle, 0, "kernel");
	EXPECT_EQ(FD_CLOEXEC, fcntl(fifo, F_GETFD));
	ASSERT_EQ(0, fstat(fifo, &file));
	EXPECT_TRUE(S_ISFIFO(file.st_mode));
	sprintf(path, "/proc/self/fdinfo/%d", fifo);
	EXPECT_NE(NULL, strstr(read_text(path), name));
	in = reopen(fifo, O_RDONLY | O_NONBLOCK);
	out = reopen(fifo, O_WRONLY);

	ASSERT_EQ(0, raw_down(sem, 1));
	EXPECT_EQ(2, available(in));
	EXPECT_EQ(1, join_thread(start_thread(take_in_thread, (void *)(long)fifo)));
	EXPECT_EQ(1, take(in));
	EXPECT_EQ(0, available(in));
	EXPECT_STREQ("1 2", weights(sem));
	EXPECT_EQ(KSEM_WHO_JOBSERVER, raw_who(sem, 1).flags);
	EXPECT_EQ(getpid(), raw_who(sem, 1).pid);
	EXPECT_STREQ("kernel", raw_who(sem, 1).note);
	EXPECT_EQ(-EPERM, raw_up(sem, 2));

	EXPECT_EQ(1, give(out, 1));
	EXPECT_STREQ("1 1", weights(sem));
	EXPECT_EQ(4096, give(out, 4096));
	EXPECT_STREQ("1", weights(sem));
	EXPECT_EQ(-EFAULT, or_errno(syscall(SYS_read, in, NULL, 1)));
	EXPECT_EQ(2, count_free(sem));
	EXPECT_EQ(2, take_all(in));
	EXPECT_STREQ("kernel", raw_who(sem, 1).note);
}

CASE(a_killed_readers_tokens_return_at_once_and_only_once)
{
	int sem = raw_create(name, 5), fifo = new_build(sem);
	struct child killed = reader(fifo, 3, ALICE), waiting;

	ASSERT_EQ(3, child_result(&killed));
	ASSERT_EQ(1, take(fifo));
	ASSERT_EQ(1, take(fifo));
	waiting = poller(fifo);
	ASSERT_TRUE(wait_for_waiters(sem, 1));
	child_kill(&killed);
	ASSERT_EQ(1, child_result(&waiting));
	EXPECT_EQ(2, count_free(sem));
	/* As a shell does whose "head -c1" has exited. */
	stranger_writes(fifo, 3);
	EXPECT_STREQ("2 1", weights(sem));
}

CASE(tokens_return_with_the_last_descriptor)
{
	int sem = raw_create(name, 2), fifo, path;
	long references = ksem_module_references();

	fifo = new_build(sem);
	path = reopen(fifo, O_PATH);
	ASSERT_EQ(2, take_all(fifo));
	close(fifo);
	fifo = reopen(path, O_RDWR);
	EXPECT_STREQ("2 w1", weights(sem));
	close(fifo);
	close(path);
	EXPECT_STREQ("", weights(sem));
	EXPECT_TRUE(WAIT_FOR(ksem_module_references() <= references));
}

CASE(an_inotify_watch_holds_up_neither_the_last_close_nor_the_module)
{
	int sem = raw_create(name, 1), watcher = inotify_init(), fifo;
	long references = ksem_module_references();
	char path[32];

	fifo = new_build(sem);
	sprintf(path, "/proc/self/fd/%d", fifo);
	ASSERT_LE(0, inotify_add_watch(watcher, path, IN_ALL_EVENTS));
	ASSERT_EQ(1, take(fifo));
	close(fifo);
	EXPECT_STREQ("", weights(sem));
	EXPECT_TRUE(WAIT_FOR(ksem_module_references() <= references));
}

CASE(another_process_may_write_a_token_but_not_for_another_build)
{
	int sem = raw_create(name, 4), fifo = new_build(sem);
	struct child parent = reader(fifo, 3, ALICE), child;

	ASSERT_EQ(3, child_result(&parent));
	EXPECT_EQ(2, give(new_build(sem), 2));
	EXPECT_STREQ("3", weights(sem));

	/* A child lends out the token that it runs on, takes one back, and exits. */
	stranger_writes(fifo, 1);
	EXPECT_STREQ("2", weights(sem));
	child = reader(fifo, 1, ALICE);
	ASSERT_EQ(1, child_result(&child));
	child_kill(&child);
	for (int left = 2; left >= 0; left--) {
		ASSERT_EQ(1, child_release(&parent));
		EXPECT_EQ(left, raw_held(sem));
	}
}

CASE(reads_and_polls_wait_in_the_one_queue)
{
	int sem = raw_create(name, 0), fifo = new_build(sem);
	struct child first = reader(fifo, 1, ALICE), second, third;

	ASSERT_TRUE(wait_for_waiters(sem, 1));
	second = child_waiting(sem, 2);
	third = poller(fifo);
	ASSERT_TRUE(wait_for_waiters(sem, 3));
	ASSERT_EQ(0, raw_resize(sem, 2));
	ASSERT_EQ(1, child_result(&first));
	EXPECT_STREQ("1 w2 w1", weights(sem));
	ASSERT_EQ(1, child_release(&first));
	ASSERT_EQ(0, child_result(&second));
	ASSERT_EQ(0, raw_resize(sem, 3));
	ASSERT_EQ(1, child_result(&third));
	/* After a shrink, a token that is written is not read again. */
	ASSERT_EQ(0, raw_resize(sem, 2));
	ASSERT_EQ(1, child_release(&third));
	EXPECT_EQ(-EAGAIN, take(fifo));
}

CASE(priorities_and_caps_apply)
{
	int sem = create_with_options(name, 0, KSEM_CONFIG_PER_USER, .per_user = 2);
	struct child ordinary = reader(raw_jobserver(sem), 1, ALICE), urgent;

	ASSERT_TRUE(wait_for_waiters(sem, 1));
	urgent = reader(raw_jobserver(sem, .priority = 1), 1, BOB);
	ASSERT_TRUE(wait_for_waiters(sem, 2));
	ASSERT_EQ(0, raw_resize(sem, 1));
	EXPECT_EQ(1, child_result(&urgent));
	ASSERT_EQ(0, raw_resize(sem, 9));
	EXPECT_EQ(1, child_result(&ordinary));
	EXPECT_EQ(2, available(new_build(sem)));
	EXPECT_EQ(2, take_all(new_build(sem)));
}

CASE(a_failed_try_is_offered_the_next_token_but_not_for_long)
{
	int sem = raw_create(name, 0), fifo = new_build(sem), out = reopen(fifo, O_WRONLY);
	struct pollfd writable = { .fd = fifo, .events = POLLOUT };
	struct child waiter;

	EXPECT_EQ(1, poll(&writable, 1, 0));
	EXPECT_FALSE(readable(out));
	EXPECT_STREQ("", weights(sem));

	ASSERT_EQ(0, override(self, OFFER_MS, "60000"));
	ASSERT_EQ(-EAGAIN, take(fifo));
	waiter = child_waiting(sem, 1);
	ASSERT_EQ(0, raw_resize(sem, 1));
	EXPECT_EQ(1, available(fifo));
	/* An offer is no token, so a write does not return it. */
	stranger_writes(fifo, 1);
	EXPECT_EQ(1, take(fifo));
	ASSERT_EQ(1, give(fifo, 1));
	ASSERT_EQ(0, child_result(&waiter));

	ASSERT_EQ(0, write_number(OFFER_MS, 10));
	ASSERT_EQ(-EAGAIN, take(fifo));
	waiter = child_waiting(sem, 1);
	ASSERT_EQ(0, raw_resize(sem, 2));
	EXPECT_EQ(0, child_result(&waiter));
}

/* A build that only tries, as ninja does, or also polls, as make does. */
struct build {
	struct child child;
	int tokens;
};

enum { LOOK, FINISH_JOB };

static void start_build(struct build *build, int sem, uid_t uid, bool polls)
{
	CHILD(&build->child) {
		int fifo, tokens = 0;
		char step;

		become_user(uid, NO_GROUP);
		fifo = new_build(sem);
		while (read(build->child.socket, &step, 1) == 1) {
			if (step == FINISH_JOB && tokens)
				tokens -= give(fifo, 1);
			while ((!polls || readable(fifo)) && take(fifo) == 1)
				tokens++;
			child_report(&build->child, tokens);
		}
	}
}

static void step(struct build *build, char what)
{
	send(build->child.socket, &what, 1, 0);
	build->tokens = child_result(&build->child);
}

/* Each finishes jobs in proportion to those that it runs. Only make looks in between. */
static void run_side_by_side(struct build *make, struct build *ninja, int rounds)
{
	while (rounds--) {
		for (int jobs = make->tokens; jobs >= 0; jobs--)
			step(make, FINISH_JOB);
		for (int jobs = ninja->tokens; jobs >= 0; jobs--) {
			step(ninja, FINISH_JOB);
			step(make, LOOK);
		}
	}
}

CASE(a_build_that_only_tries_gets_its_half_and_no_token_lies_idle)
{
	int sem = raw_create(name, 8);
	struct build make = {}, ninja = {};

	ASSERT_EQ(0, override(self, OFFER_MS, "60000"));
	for (int variant = 0; variant < 8; variant++) {
		bool ninja_first = variant & 1, fair = variant & 2, one_user = variant & 4;

		ASSERT_EQ(0, set_order(sem, fair ? KSEM_ORDER_FAIR : KSEM_ORDER_FIFO));
		start_build(&make, sem, ALICE, true);
		start_build(&ninja, sem, one_user ? ALICE : BOB, false);
		step(ninja_first ? &ninja : &make, LOOK);
		step(ninja_first ? &make : &ninja, LOOK);
		ASSERT_EQ(8, ninja_first ? ninja.tokens : make.tokens);
		run_side_by_side(&make, &ninja, 5);
		for (int round = 0; round < 3; round++) {
			run_side_by_side(&make, &ninja, 1);
			EXPECT_EQ(4, ninja.tokens) TH_LOG("variant %d", variant);
			EXPECT_EQ(4, make.tokens) TH_LOG("variant %d", variant);
		}
		/* An offer that would take it past its half goes to the build that can use it now. */
		ASSERT_EQ(0, raw_resize(sem, 9));
		step(&make, LOOK);
		EXPECT_EQ(5, make.tokens) TH_LOG("variant %d", variant);
		child_kill(&make.child);
		child_kill(&ninja.child);
		ASSERT_EQ(0, raw_resize(sem, 8));
	}
}

CASE(epoll_is_woken_by_an_exit)
{
	int sem = raw_create(name, 1), fifo = new_build(sem), events = epoll_create1(0);
	struct epoll_event event = { .events = EPOLLIN | EPOLLET };
	struct child holder = child_holding(sem, 1);

	ASSERT_EQ(0, epoll_ctl(events, EPOLL_CTL_ADD, fifo, &event));
	EXPECT_EQ(0, epoll_wait(events, &event, 1, 0));
	kill(holder.pid, SIGKILL);
	ASSERT_EQ(1, epoll_wait(events, &event, 1, PATIENCE_SECONDS * 1000));
	EXPECT_EQ(1, take(fifo));
}

CASE(a_refusal_looks_like_an_empty_fifo)
{
	int sem = raw_create(name, 0), fifo = new_build(sem);
	struct child blocked, polling;

	ASSERT_EQ(0, set_max_waiters(sem, 0));
	EXPECT_EQ(-EAGAIN, take(fifo));
	blocked = reader(fifo, 1, ALICE);
	polling = poller(fifo);
	ASSERT_TRUE(WAIT_FOR(raw_info(sem).refusals > 6));
	ASSERT_EQ(0, set_max_waiters(sem, 2));
	for (int i = 0; i < 2; i++) {
		ASSERT_TRUE(wait_for_waiters(sem, 2));
		ASSERT_EQ(0, raw_end_wait(sem, raw_who(sem, 0).id));
	}
	/* A byte cannot carry a label. */
	ASSERT_EQ(0, set_slots(sem, "a,b"));
	EXPECT_EQ(-EAGAIN, take(fifo));
	EXPECT_TRUE(WAIT_FOR(count_free(sem) == 2));
	ASSERT_EQ(0, raw_set(sem, .set = KSEM_CONFIG_SLOTS | KSEM_CONFIG_LIMIT, .limit = 2));
	EXPECT_EQ(1, child_result(&blocked));
	EXPECT_EQ(1, child_result(&polling));

	ASSERT_EQ(0, raw_remove(sem, KSEM_REMOVE_FORCE));
	EXPECT_EQ(1, child_release(&blocked));
	EXPECT_EQ(-EAGAIN, take(fifo));
	EXPECT_FALSE(readable(fifo));
	on_signal(SIGALRM, do_nothing, 0);
	ualarm(20000, 20000);
	EXPECT_EQ(-EINTR, take(reopen(fifo, O_RDONLY)));
	ualarm(0, 0);
}

CASE(revoked_tokens_are_not_returned_again)
{
	int sem = raw_create(name, 2), fifo = raw_jobserver(sem);

	ASSERT_EQ(2, take(fifo) + take(fifo));
	ASSERT_EQ(0, raw_revoke(sem, raw_who(sem, 0).id));
	ASSERT_EQ(1, take(fifo));
	ASSERT_EQ(2, give(fifo, 2));
	EXPECT_STREQ("1", weights(sem));
	ASSERT_EQ(1, give(fifo, 1));
	EXPECT_EQ(2, count_free(sem));
}

CASE(readers_and_jobservers_are_bounded_and_go_with_their_processes)
{
	int sem = raw_create(name, 64), fifo = new_build(sem);

	ASSERT_EQ(0, override(self, "/sys/module/ksem/parameters/max_refs", "16"));
	for (int i = 0; i < 24; i++) {
		struct child child = reader(fifo, 1, ALICE);

		ASSERT_EQ(1, child_result(&child));
		child_kill(&child);
	}
	AS_USER(ALICE, NO_GROUP) {
		int builds[32], count = 0, tokens = 0;

		while (count < 32 && (builds[count] = raw_jobserver(sem)) >= 0)
			fcntl(builds[count++], F_SETFL, O_NONBLOCK);
		ASSERT_GT(16, count);
		ASSERT_EQ(-EUSERS, builds[count]);
		for (int i = 0; i < 4; i++)
			close(builds[--count]);
		for (int i = 0; i < count; i++)
			tokens += take(builds[i]) == 1;
		ASSERT_LT(0, tokens);
		ASSERT_GT(count, tokens);
	}
}

CASE(bad_arguments_are_refused)
{
	int sem = raw_create(name, 1), unowned = raw_create_with(other, KSEM_OPEN_UNOWNED, LIMIT(1));

	EXPECT_EQ(-EINVAL, raw_jobserver(sem, .flags = 1));
	EXPECT_EQ(-EINVAL, raw_jobserver(sem, .reserved = 1));
	EXPECT_EQ(-EINVAL, raw_jobserver(sem, .priority = -KSEM_PRIORITY_MAX - 1));
	EXPECT_EQ(-EINVAL, raw_jobserver(sem, NOTE(many_labels(1, KSEM_NOTE_SIZE))));
	EXPECT_EQ(-EFAULT, raw_jobserver(sem, .note_len = 1));
	EXPECT_EQ(-EINVAL, raw_jobserver(unowned));
	EXPECT_EQ(-EACCES, raw_jobserver(raw_open_with(name, KSEM_OPEN_LOOK, NULL)));
	EXPECT_EQ(-ENOTTY, raw_down(raw_jobserver(sem), 1));
	AS_USER(ALICE, NO_GROUP) {
		ASSERT_EQ(-EPERM, raw_jobserver(sem, .priority = 1));
	}
	ASSERT_EQ(0, set_slots(sem, "a"));
	EXPECT_EQ(-EINVAL, raw_jobserver(sem));
	ASSERT_EQ(0, raw_remove(sem, 0));
	EXPECT_EQ(-EIDRM, raw_jobserver(sem));
}

/* Two threads, each of which takes and writes tokens in every way, until the process is killed. */
static void *churn(void *fifo)
{
	int blocking = reopen((long)fifo, O_RDWR), trying = reopen((long)fifo, O_RDWR | O_NONBLOCK);
	unsigned int seed = now_ns();

	for (;;) {
		int way = rand_r(&seed) % 3, tokens = 0;

		if (way == 1)
			readable_within(trying, 1);
		tokens += take(way ? trying : blocking) == 1;
		tokens += take(trying) == 1;
		usleep(rand_r(&seed) % 2000);
		give(blocking, tokens);
	}
	return NULL;
}

CASE(no_token_is_lost_or_made_in_a_thousand_kills)
{
	enum { CLIENTS = 6, PERMITS = 4 };
	int sem = raw_create(name, PERMITS), fifos[] = { raw_jobserver(sem), raw_jobserver(sem) };
	int kills = getenv("KSEM_THOROUGH") ? 1000 : 100;
	struct child clients[CLIENTS] = {};

	ASSERT_EQ(0, override(self, OFFER_MS, "2"));
	for (int i = 0; i < CLIENTS + kills; i++) {
		struct child *client = &clients[i < CLIENTS ? i : rand() % CLIENTS];
		void *fifo = (void *)(long)fifos[rand() % 2];

		if (client->pid)
			ASSERT_TRUE(child_kill(client));
		CHILD(client) {
			become_user(ALICE + i % 2, NO_GROUP);
			start_thread(churn, fifo);
			child_report(client, 0);
			churn(fifo);
		}
		ASSERT_EQ(0, child_result(client));
		ASSERT_GE(PERMITS, raw_held(sem));
		if (i % 25 == 0)
			ASSERT_EQ(0, set_order(sem, rand() % 3));
	}
	for (int i = 0; i < CLIENTS; i++)
		child_kill(&clients[i]);
	EXPECT_LT(kills, raw_info(sem).grants);
	EXPECT_STREQ("", weights(sem));
	EXPECT_EQ(PERMITS, count_free(sem));
}

TEST_HARNESS_MAIN
