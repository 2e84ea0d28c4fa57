// SPDX-License-Identifier: GPL-2.0-only
/* The driver API, through ksem_probe.ko. */
#include <sys/utsname.h>

#include "kselftest_harness.h"

#include "../../lib/driver/probe.h"
#include "child.h"
#include "module.h"
#include "parameter.h"
#include "signals.h"

#define WHO "test driver"

/* A client's descriptor, or -errno. @call: PROBE_IOC_OPEN or PROBE_IOC_CREATE */
static int client_with(unsigned long call, const char *name, const char *who, unsigned int limit)
{
	struct probe_client arg = { .limit = limit };
	int fd = open(PROBE_DEVICE, O_RDWR | O_CLOEXEC);
	int result;

	snprintf(arg.name, sizeof(arg.name), "%s", name);
	snprintf(arg.who, sizeof(arg.who), "%s", who);
	result = raw_ioctl(fd, call, &arg);
	if (result)
		close(fd);
	return result ?: fd;
}

#define client_open(name, who) client_with(PROBE_IOC_OPEN, name, who, 0)
#define client_create(name, limit) client_with(PROBE_IOC_CREATE, name, WHO, limit)
#define client_acquire(fd, permits) raw_ioctl(fd, PROBE_IOC_ACQUIRE, (unsigned long)(permits))
#define client_try(fd, permits) raw_ioctl(fd, PROBE_IOC_TRY, (unsigned long)(permits))
#define client_release(fd, permits) raw_ioctl(fd, PROBE_IOC_RELEASE, (unsigned long)(permits))
#define client_release_irq(fd, n) raw_ioctl(fd, PROBE_IOC_RELEASE_IRQ, (unsigned long)(n))
#define client_timed(fd, n, ms) raw_ioctl(fd, PROBE_IOC_TIMED, (&(struct probe_timed){ n, ms }))

/* Longer than any test */
#define HOUR_MS 3600000

FIXTURE(client) {
	char name[KSEM_NAME_SIZE], spare[KSEM_NAME_SIZE];
	int sem, driver;
};

FIXTURE_SETUP(client)
{
	ASSERT_EQ(0, write_number(PROBE_STRAYS, 0));
	unique_name(self->spare, "spare");
	self->sem = raw_create(unique_name(self->name, "client"), 2);
	ASSERT_LE(0, self->sem);
	self->driver = client_open(self->name, WHO);
	ASSERT_LE(0, self->driver);
}

/* The test's processes are gone, and with them every client. */
FIXTURE_TEARDOWN_PARENT(client)
{
	int sem = raw_open(self->name);

	if (sem >= 0)
		EXPECT_TRUE(WAIT_FOR(raw_held(sem) == 0 && raw_waiters(sem) == 0));
	EXPECT_EQ(0, read_number(PROBE_STRAYS));
	raw_destroy(self->name);
	raw_destroy(self->spare);
}

#define CLIENT_TEST(name) TEST_F_TIMEOUT(client, name, TEST_SECONDS)

/* A process that is last in the queue on the driver's behalf; @ms 0 for an untimed wait */
static struct child driver_waiting(int sem, int driver, unsigned int permits, unsigned int ms)
{
	int before = raw_waiters(sem);
	struct child child;

	CHILD(&child)
		child_report(&child, ms ? client_timed(driver, permits, ms) :
					  client_acquire(driver, permits));
	if (!wait_for_waiters(sem, before + 1))
		die("the driver never queued");
	return child;
}

CLIENT_TEST(open_checks_its_arguments_but_not_the_mode)
{
	char text[KSEM_NAME_SIZE + 1] = "";

	EXPECT_EQ(-ENOENT, client_open(self->spare, WHO));
	EXPECT_EQ(-EINVAL, client_open("", WHO));
	EXPECT_EQ(-EINVAL, client_open("a/b", WHO));
	EXPECT_EQ(-EINVAL, client_open(self->name, ""));
	memset(text, 'x', KSEM_NAME_SIZE);
	EXPECT_EQ(-EINVAL, client_open(text, WHO));
	EXPECT_EQ(-EINVAL, client_open(self->name, text));
	EXPECT_EQ(-EINVAL, client_create(self->spare, KSEM_LIMIT_MAX + 1));

	ASSERT_LE(0, raw_create_with(self->spare, KSEM_OPEN_UNOWNED,
				     CONFIG(.set = KSEM_CONFIG_LIMIT, .limit = 1)));
	EXPECT_EQ(-EINVAL, client_open(self->spare, WHO));
	EXPECT_EQ(-EINVAL, client_create(self->spare, 1));

	ASSERT_EQ(0, raw_set(self->sem, .set = KSEM_CONFIG_MODE | KSEM_CONFIG_OWNER,
			     .owner = ALICE));
	EXPECT_EQ(0, client_try(client_open(self->name, text + 1), 1));
	EXPECT_EQ(0, strcmp(text + 1, raw_who(self->sem, 0).command));
}

CLIENT_TEST(create_makes_a_temporary_semaphore_of_roots)
{
	int driver = client_create(self->spare, 7), sem = raw_open(self->spare);
	struct ksem_rec_info info = raw_info(sem);

	EXPECT_EQ(7, info.limit);
	EXPECT_EQ(KSEM_KIND_SYSTEM | KSEM_KIND_TEMPORARY, info.stat.kind);
	EXPECT_EQ(0660, info.stat.mode);
	EXPECT_EQ(0, info.stat.owner);
	EXPECT_EQ(0, info.stat.group);
	close(sem);
	EXPECT_LE(0, raw_open_with(self->spare, KSEM_OPEN_LOOK, NULL));
	ASSERT_EQ(0, client_acquire(driver, 7));
	close(driver);
	EXPECT_EQ(-ENOENT, raw_open(self->spare));
}

CLIENT_TEST(create_keeps_roots_semaphore_and_refuses_a_users)
{
	ASSERT_LE(0, client_create(self->name, 7));
	ASSERT_EQ(2, raw_info(self->sem).limit);
	ASSERT_EQ(0, raw_set(self->sem, .set = KSEM_CONFIG_OWNER, .owner = ALICE));
	ASSERT_EQ(-EPERM, client_create(self->name, 7));
}

CLIENT_TEST(drivers_and_processes_share_the_limit)
{
	struct child child;
	struct who who;

	/* The permit is the driver's, so it outlives the process that made the call. */
	CHILD(&child)
		_exit(-client_acquire(self->driver, 1));
	ASSERT_EQ(0, child_wait(&child));
	who = raw_who(self->sem, 0);
	EXPECT_EQ(KSEM_WHO_DRIVER, who.flags);
	EXPECT_EQ(0, who.pid);
	EXPECT_STREQ(WHO, who.command);

	ASSERT_EQ(-EPERM, raw_up(self->sem, 1));
	ASSERT_EQ(-EBUSY, raw_remove(self->sem, 0));
	ASSERT_EQ(0, raw_try(self->sem, 1));
	ASSERT_EQ(-EAGAIN, raw_try(self->sem, 1));
	ASSERT_EQ(-EAGAIN, client_try(self->driver, 1));
	ASSERT_EQ(0, raw_up(self->sem, 1));
	ASSERT_EQ(0, client_try(self->driver, 1));
	ASSERT_EQ(2, raw_who(self->sem, 0).permits);
}

CLIENT_TEST(one_queue_in_order)
{
	struct child first, second, third;
	struct who who;

	ASSERT_EQ(0, raw_down(self->sem, 1));
	first = driver_waiting(self->sem, self->driver, 2, 0);
	second = child_waiting(self->sem, 2);
	third = driver_waiting(self->sem, self->driver, 1, PROBE_FOREVER);
	who = raw_who(self->sem, 1);
	EXPECT_EQ(KSEM_WHO_DRIVER | KSEM_WHO_WAITING, who.flags);
	EXPECT_STREQ(WHO, who.command);
	ASSERT_EQ(-EAGAIN, client_try(self->driver, 1));

	ASSERT_EQ(0, raw_up(self->sem, 1));
	ASSERT_EQ(0, child_result(&first));
	ASSERT_EQ(2, raw_waiters(self->sem));
	ASSERT_EQ(0, client_release(self->driver, 2));
	ASSERT_EQ(0, child_result(&second));
	ASSERT_EQ(1, raw_waiters(self->sem));
	ASSERT_EQ(0, child_release(&second));
	ASSERT_EQ(0, child_result(&third));
}

CLIENT_TEST(bad_counts_change_nothing)
{
	int other = client_open(self->name, WHO);

	ASSERT_EQ(0, client_acquire(self->driver, 1));
	EXPECT_EQ(-EINVAL, client_acquire(self->driver, 0));
	EXPECT_EQ(-EINVAL, client_try(self->driver, 0));
	EXPECT_EQ(-EINVAL, client_timed(self->driver, 0, 1));
	EXPECT_EQ(-EINVAL, client_release(self->driver, 0));
	EXPECT_EQ(-ERANGE, client_acquire(self->driver, 3));
	EXPECT_EQ(-ERANGE, client_try(self->driver, UINT_MAX));
	EXPECT_EQ(-ERANGE, client_timed(self->driver, 3, HOUR_MS));
	EXPECT_EQ(-EPERM, client_release(self->driver, 2));
	EXPECT_EQ(-EPERM, client_release_irq(self->driver, UINT_MAX));
	EXPECT_EQ(-EPERM, client_release(other, 1));
	ASSERT_EQ(1, raw_held(self->sem));
	ASSERT_EQ(0, client_release(self->driver, 1));
	ASSERT_EQ(-EPERM, client_release(self->driver, 1));
}

CLIENT_TEST(timeouts)
{
	/* A jiffy is at most 10 ms, and the first may be nearly over. */
	const uint64_t at_least = 40 * MSEC;
	uint64_t start;

	ASSERT_EQ(0, client_timed(self->driver, 1, 0));
	ASSERT_EQ(-ETIMEDOUT, client_timed(self->driver, 2, 0));
	start = now_ns();
	ASSERT_EQ(-ETIMEDOUT, client_timed(self->driver, 2, 50));
	ASSERT_LE(at_least, now_ns() - start);
	ASSERT_EQ(2, raw_info(self->sem).timeouts);
	ASSERT_EQ(0, client_try(self->driver, 1));
}

CLIENT_TEST(a_timeout_races_a_release)
{
	for (int i = 0; i < 20; i++) {
		struct child waiter;
		int result;

		ASSERT_EQ(0, raw_try(self->sem, 2));
		CHILD(&waiter) {
			child_report(&waiter, 0);
			_exit(-client_timed(self->driver, 1, 4));
		}
		ASSERT_EQ(0, child_result(&waiter));
		usleep(i * 400);
		ASSERT_EQ(0, raw_up(self->sem, 2));
		result = child_wait(&waiter);
		ASSERT_TRUE(result == 0 || result == ETIMEDOUT);
		ASSERT_EQ(result ? -EPERM : 0, client_release(self->driver, 1));
	}
}

CLIENT_TEST(signals)
{
	struct child untimed, timed, restarted, killed;

	ASSERT_EQ(0, raw_down(self->sem, 2));
	catch_sigusr1(SA_RESTART);
	restarted = driver_waiting(self->sem, self->driver, 2, 0);
	catch_sigusr1(0);
	untimed = driver_waiting(self->sem, self->driver, 1, 0);
	timed = driver_waiting(self->sem, self->driver, 1, HOUR_MS);
	killed = driver_waiting(self->sem, self->driver, 1, HOUR_MS);

	ASSERT_TRUE(interrupt_and_await_sleep(restarted.pid));
	ASSERT_EQ(2, raw_who(self->sem, 1).permits);
	kill(untimed.pid, SIGUSR1);
	ASSERT_EQ(-EINTR, child_result(&untimed));
	kill(timed.pid, SIGUSR1);
	ASSERT_EQ(-EINTR, child_result(&timed));
	ASSERT_TRUE(child_kill(&killed));
	ASSERT_EQ(0, raw_up(self->sem, 2));
	ASSERT_EQ(0, child_result(&restarted));
}

CLIENT_TEST(resizing_and_the_queue_bound)
{
	struct child light, heavy;

	ASSERT_EQ(0, raw_set(self->sem, .set = KSEM_CONFIG_LIMIT | KSEM_CONFIG_MAX_WAITERS,
			     .limit = 0, .max_waiters = 2));
	heavy = driver_waiting(self->sem, self->driver, 2, 0);
	light = driver_waiting(self->sem, self->driver, 1, HOUR_MS);
	ASSERT_EQ(-ENOBUFS, client_acquire(self->driver, 1));
	ASSERT_EQ(0, raw_resize(self->sem, 1));
	ASSERT_EQ(-ERANGE, child_result(&heavy));
	ASSERT_EQ(0, child_result(&light));
}

CLIENT_TEST(forced_removal)
{
	struct child waiter;

	ASSERT_EQ(0, client_acquire(self->driver, 2));
	waiter = driver_waiting(self->sem, self->driver, 1, 0);
	ASSERT_EQ(0, raw_remove(self->sem, KSEM_REMOVE_FORCE));
	ASSERT_EQ(-EIDRM, child_result(&waiter));
	ASSERT_EQ(0, client_release_irq(self->driver, 1));
	ASSERT_LE(0, raw_create(self->name, 2));
	ASSERT_EQ(-EIDRM, client_try(self->driver, 1));
}

CLIENT_TEST(revoke)
{
	struct child waiter;
	uint64_t id;

	ASSERT_EQ(0, client_acquire(self->driver, 2));
	id = raw_who(self->sem, 0).id;
	waiter = driver_waiting(self->sem, self->driver, 1, 0);
	ASSERT_EQ(0, raw_revoke(self->sem, raw_who(self->sem, 1).id));
	ASSERT_EQ(-ECANCELED, child_result(&waiter));

	ASSERT_EQ(0, raw_revoke(self->sem, id));
	ASSERT_EQ(0, raw_try(self->sem, 1));
	ASSERT_EQ(-EPERM, client_release_irq(self->driver, 1));
	ASSERT_EQ(0, client_try(self->driver, 1));
	ASSERT_EQ(-ENOENT, raw_revoke(self->sem, id));
	ASSERT_EQ(2, raw_held(self->sem));
}

CLIENT_TEST(a_release_in_an_interrupt_is_seen_at_once)
{
	for (int i = 0; i < 30; i++) {
		ASSERT_EQ(0, client_try(self->driver, 2));
		ASSERT_EQ(0, client_release_irq(self->driver, 2));
		if (i % 3 == 1)
			ASSERT_EQ(0, raw_held(self->sem));
		if (i % 3 == 2)
			ASSERT_EQ(0, raw_try(self->sem, 2) ?: raw_up(self->sem, 2));
	}
}

CLIENT_TEST(a_release_in_an_interrupt_admits_waiters)
{
	struct child waiter;
	int request;

	ASSERT_EQ(0, client_acquire(self->driver, 2));
	waiter = child_waiting(self->sem, 1);
	request = raw_request(self->sem, .permits = 1);
	/* No query from here on: it would do the worker's job. */
	ASSERT_EQ(0, client_release_irq(self->driver, 1));
	ASSERT_EQ(0, child_result(&waiter));
	ASSERT_EQ(0, client_release_irq(self->driver, 1));
	ASSERT_TRUE(becomes_readable(request));
}

CLIENT_TEST(slots)
{
	ASSERT_EQ(0, raw_set(self->sem, .set = KSEM_CONFIG_SLOTS, .slots = (uintptr_t)"a,b",
			     .slots_len = 3));
	ASSERT_EQ(0, client_acquire(self->driver, 2));
	ASSERT_EQ(0, client_release_irq(self->driver, 1));
	ASSERT_EQ(0, raw_try(self->sem, 1));
	EXPECT_EQ(0, strcmp("a", raw_who(self->sem, 0).slots));
	EXPECT_EQ(0, strcmp("b", raw_who(self->sem, 1).slots));
}

CLIENT_TEST(close_returns_what_is_outstanding)
{
	int request;

	ASSERT_EQ(0, client_acquire(self->driver, 2));
	request = raw_request(self->sem, .permits = 2);
	ASSERT_EQ(0, client_release_irq(self->driver, 1));
	close(self->driver);
	ASSERT_EQ(0, raw_collect(request));
	ASSERT_EQ(2, raw_held(self->sem));
}

CLIENT_TEST(kthread_stop_ends_a_wait)
{
	struct utsname system;
	struct child caller;

	uname(&system);
	if (strverscmp(system.release, "6.1") < 0)
		SKIP(return, "this kernel's kthread_stop() interrupts no sleep");
	ASSERT_EQ(0, raw_down(self->sem, 1));
	CHILD(&caller) {
		catch_sigusr1(0);
		child_report(&caller, raw_ioctl(self->driver, PROBE_IOC_IN_KTHREAD, 2UL));
	}
	ASSERT_TRUE(wait_for_waiters(self->sem, 1));
	kill(caller.pid, SIGUSR1);
	EXPECT_EQ(-EINTR, child_result(&caller));
	EXPECT_EQ(0, raw_try(self->sem, 1));
}

int main(int argc, char **argv)
{
	int status;

	errno = -module_load("ksem_probe");
	if (errno && errno != EEXIST)
		ksft_exit_fail_msg("cannot load ksem_probe.ko: %s\n", strerror(errno));
	/* In a child, since the harness ends by exiting. */
	if (!fork())
		return test_harness_run(argc, argv);
	wait(&status);
	return module_unload("ksem_probe") && !status ? KSFT_PASS : KSFT_FAIL;
}
