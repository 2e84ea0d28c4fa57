// SPDX-License-Identifier: GPL-2.0-only
/*
 * A file opened through a gate behaves as the real one. Each test also runs on
 * the real node, which shows that it expects the right thing.
 */
#include <libgen.h>
#include <linux/aio_abi.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <termios.h>

#include "rig.h"

FIXTURE(forward) {
	struct rig rig;
};

FIXTURE_VARIANT(forward) {
	bool gated;
};

FIXTURE_VARIANT_ADD(forward, real) { .gated = false };
FIXTURE_VARIANT_ADD(forward, gate) { .gated = true };

FIXTURE_SETUP(forward)
{
	rig_setup(_metadata, &self->rig, WITNESS_DEVICE);
}

FIXTURE_TEARDOWN_PARENT(forward)
{
	rig_teardown(_metadata, &self->rig);
}

#define FORWARD_TEST(name) TEST_F_TIMEOUT(forward, name, TEST_SECONDS)

static int open_device(struct __test_metadata *_metadata, const struct rig *rig, bool gated,
		       const char *device, int flags)
{
	int fd;

	ASSERT_EQ(0, rig_point(rig, device, KSEM_GATE_BLOCK_AUTO));
	fd = open_path(gated ? rig->path : device, flags);
	ASSERT_LE(0, fd) TH_LOG("%s", device);
	ASSERT_EQ(gated, raw_held(rig->sem));
	return fd;
}

#define OPEN(device, flags) open_device(_metadata, &self->rig, variant->gated, device, flags)

#define for_each_style(device)								\
	for (const char *const *next_ = (const char *[]){ WITNESS_DEVICE, WITNESS_ITER, NULL },	\
	     *device; (device = *next_++);)

/* Clear the witness's memory, which keeps what earlier tests wrote. */
static void wipe(int fd)
{
	static const char zeros[WITNESS_SIZE];

	if (pwrite(fd, zeros, sizeof(zeros), 0) != sizeof(zeros))
		die("wipe");
}

FORWARD_TEST(read_write_and_seek)
{
	for_each_style(device) {
		int fd = OPEN(device, O_RDWR);
		char text[16] = "";

		wipe(fd);
		ASSERT_EQ(3, or_errno(write(fd, "one", 3)));
		ASSERT_EQ(3, or_errno(write(fd, "two", 3)));
		ASSERT_EQ(6, or_errno(lseek(fd, 0, SEEK_CUR)));
		ASSERT_EQ(2, or_errno(lseek(fd, -4, SEEK_CUR)));
		ASSERT_EQ(3, or_errno(read(fd, text, 3)));
		ASSERT_STREQ("etw", text);

		ASSERT_EQ(1, or_errno(pwrite(fd, "O", 1, 0)));
		ASSERT_EQ(6, or_errno(pread(fd, text, 6, 0)));
		ASSERT_STREQ("Onetwo", text);
		ASSERT_EQ(5, or_errno(lseek(fd, 0, SEEK_CUR)));

		ASSERT_EQ(-EINVAL, or_errno(lseek(fd, WITNESS_SIZE + 1, SEEK_SET)));
		ASSERT_EQ(WITNESS_SIZE - 2, or_errno(lseek(fd, -2, SEEK_END)));
		ASSERT_EQ(2, or_errno(read(fd, text, sizeof(text))));
		ASSERT_EQ(0, or_errno(read(fd, text, sizeof(text))));
		ASSERT_EQ(-ENOSPC, or_errno(write(fd, "x", 1)));
		close(fd);
	}
}

FORWARD_TEST(vectors)
{
	for_each_style(device) {
		char head[3] = "", tail[5] = "";
		struct iovec out[] = { { "abc", 3 }, { "", 0 }, { "def", 3 } };
		struct iovec in[] = { { head, 2 }, { NULL, 0 }, { tail, 4 } };
		int fd = OPEN(device, O_RDWR);

		wipe(fd);
		ASSERT_EQ(6, or_errno(writev(fd, out, 3)));
		ASSERT_EQ(6, or_errno(pwritev(fd, out, 3, 6)));
		ASSERT_EQ(6, or_errno(readv(fd, in, 3)));
		ASSERT_STREQ("ab", head);
		ASSERT_STREQ("cdef", tail);
		ASSERT_EQ(6, or_errno(preadv(fd, in, 3, 4)));
		ASSERT_STREQ("ef", head);
		ASSERT_STREQ("abcd", tail);
		ASSERT_EQ(12, or_errno(lseek(fd, 0, SEEK_CUR)));

		ASSERT_EQ(3, or_errno(preadv(fd, in, 3, WITNESS_SIZE - 3)));
		ASSERT_EQ(4, or_errno(pwritev(fd, out, 3, WITNESS_SIZE - 4)));
		close(fd);
	}
}

FORWARD_TEST(bad_buffer_or_access_mode)
{
	char *hole = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char byte;

	for_each_style(device) {
		int fd = OPEN(device, O_RDONLY);

		ASSERT_EQ(-EFAULT, or_errno(read(fd, hole, 1)));
		ASSERT_EQ(-EBADF, or_errno(write(fd, "x", 1)));
		ASSERT_EQ(MAP_FAILED, mmap(NULL, 1, PROT_WRITE, MAP_SHARED, fd, 0));
		ASSERT_EQ(EACCES, errno);
		close(fd);

		fd = OPEN(device, O_WRONLY);
		ASSERT_EQ(-EFAULT, or_errno(write(fd, hole, 1)));
		ASSERT_EQ(-EBADF, or_errno(read(fd, &byte, 1)));
		ASSERT_EQ(O_WRONLY, witness_state(fd).f_flags & O_ACCMODE);
		close(fd);
	}
}

FORWARD_TEST(ioctl)
{
	int fd = OPEN(WITNESS_ITER, O_RDWR);

	ASSERT_EQ(12345, raw_ioctl(fd, WITNESS_IOC_ECHO, 12345UL));
	ASSERT_EQ(minor(device_number(WITNESS_ITER)), witness_state(fd).minor);
	ASSERT_EQ(0, witness_state(fd).compat);
	ASSERT_EQ(-EFAULT, raw_ioctl(fd, WITNESS_IOC_STATE, NULL));
	ASSERT_EQ(-ENOTTY, raw_ioctl(fd, KSEM_IOC_UP, 1UL));
}

#ifdef __x86_64__
FORWARD_TEST(an_ioctl_may_move_the_position)
{
	int fd = OPEN(WITNESS_DEVICE, O_RDWR);

	ASSERT_EQ(3, write(fd, "abc", 3));
	ASSERT_EQ(0, ioctl(fd, WITNESS_IOC_SKIP, 4));
	ASSERT_EQ(7, lseek(fd, 0, SEEK_CUR));
}

FORWARD_TEST(ioctl_from_32_bits)
{
	char *self_path = realpath("/proc/self/exe", NULL), program[PATH_MAX];
	int fd = OPEN(WITNESS_DEVICE, O_RDWR);
	struct child child;

	snprintf(program, sizeof(program), "%s/compat32", dirname(self_path));
	CHILD(&child) {
		dup2(fd, 0);
		execl(program, program, NULL);
		die(program);
	}
	ASSERT_EQ(0, child_wait(&child));
}
#endif

FORWARD_TEST(flags_at_open_and_from_fcntl)
{
	const unsigned int flags = O_NONBLOCK | O_APPEND;
	int fd = OPEN(WITNESS_STREAM, O_RDWR | O_NONBLOCK | O_SYNC);
	char byte;

	ASSERT_EQ(O_NONBLOCK | O_SYNC, witness_state(fd).f_flags & (flags | O_SYNC));
	ASSERT_EQ(0, fcntl(fd, F_SETFL, O_APPEND));
	ASSERT_EQ(O_APPEND, witness_state(fd).f_flags & flags);

	/* No other call in between: the read itself must see the flag, or it sleeps. */
	ASSERT_EQ(0, fcntl(fd, F_SETFL, O_NONBLOCK));
	ASSERT_EQ(-EAGAIN, or_errno(read(fd, &byte, 1)));

	ASSERT_EQ(0, raw_ioctl(fd, FIONBIO, &(int){ 0 }));
	ASSERT_EQ(0, witness_state(fd).f_flags & flags);
}

FORWARD_TEST(a_flag_that_the_driver_sets_stays)
{
	int fd = OPEN(WITNESS_STREAM, O_RDWR);
	char byte;

	ASSERT_EQ(0, raw_ioctl(fd, WITNESS_IOC_NONBLOCK, 0UL));
	ASSERT_EQ(O_NONBLOCK, witness_state(fd).f_flags & O_NONBLOCK);
	ASSERT_EQ(-EAGAIN, or_errno(read(fd, &byte, 1)));
}

FORWARD_TEST(stream_has_no_position)
{
	int fd = OPEN(WITNESS_STREAM, O_RDWR);
	char text[8] = "";

	ASSERT_EQ(-ESPIPE, or_errno(lseek(fd, 0, SEEK_SET)));
	ASSERT_EQ(-ESPIPE, or_errno(pwrite(fd, "x", 1, 0)));
	ASSERT_EQ(-ESPIPE, or_errno(pread(fd, text, 1, 0)));
	ASSERT_EQ(2, or_errno(write(fd, "ab", 2)));
	ASSERT_EQ(2, or_errno(writev(fd, (struct iovec[]){ { "c", 1 }, { "d", 1 } }, 2)));
	/* The short first part ends the call; going on to the second would sleep. */
	ASSERT_EQ(4, or_errno(readv(fd, (struct iovec[]){ { text, 6 }, { text + 6, 1 } }, 2)));
	ASSERT_STREQ("abcd", text);
}

FORWARD_TEST(sleeping_read_does_not_block_a_write)
{
	int fd = OPEN(WITNESS_STREAM, O_RDWR);
	struct child reader;
	char byte;

	CHILD(&reader)
		child_report(&reader, read(fd, &byte, 1) == 1 ? byte : -errno);
	ASSERT_TRUE(WAIT_FOR(task_state(reader.pid) == 'S'));
	ASSERT_EQ(1, or_errno(write(fd, "z", 1)));
	ASSERT_EQ('z', child_result(&reader));
}

FORWARD_TEST(poll_and_epoll)
{
	int fd = OPEN(WITNESS_STREAM, O_RDWR), epoll = epoll_create1(0);
	struct pollfd entry = { .fd = fd, .events = POLLIN | POLLOUT };
	struct epoll_event event = { .events = EPOLLIN };
	struct child poller;
	char byte;

	ASSERT_EQ(1, poll(&entry, 1, 0));
	ASSERT_EQ(POLLOUT, entry.revents);
	ASSERT_EQ(0, or_errno(epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &event)));
	ASSERT_EQ(0, epoll_wait(epoll, &event, 1, 0));

	CHILD(&poller)
		child_report(&poller, readable_within(fd, -1));
	ASSERT_TRUE(WAIT_FOR(task_state(poller.pid) == 'S'));
	ASSERT_EQ(1, or_errno(write(fd, "z", 1)));
	ASSERT_EQ(true, child_result(&poller));
	ASSERT_EQ(1, epoll_wait(epoll, &event, 1, 0));

	ASSERT_EQ(1, or_errno(read(fd, &byte, 1)));
	ASSERT_EQ(0, epoll_wait(epoll, &event, 1, 0));
}

/* The number of the SIGRTMIN that is pending, with its si_fd in @fd, or -EAGAIN */
static int take_signal(int *fd)
{
	siginfo_t info = {};
	sigset_t set;
	int result;

	sigemptyset(&set);
	sigaddset(&set, SIGRTMIN);
	sigprocmask(SIG_BLOCK, &set, NULL);
	result = or_errno(sigtimedwait(&set, &info, &(struct timespec){}));
	*fd = info.si_fd;
	return result;
}

FORWARD_TEST(fasync)
{
	int fd = OPEN(WITNESS_STREAM, O_RDWR), source;

	ASSERT_EQ(-EAGAIN, take_signal(&source));
	ASSERT_EQ(0, fcntl(fd, F_SETOWN, getpid()));
	ASSERT_EQ(0, fcntl(fd, F_SETSIG, SIGRTMIN));
	ASSERT_EQ(0, fcntl(fd, F_SETFL, O_ASYNC));
	ASSERT_EQ(O_ASYNC, fcntl(fd, F_GETFL) & O_ASYNC);
	ASSERT_EQ(1, or_errno(write(fd, "z", 1)));
	ASSERT_EQ(SIGRTMIN, take_signal(&source));
	ASSERT_EQ(fd, source);

	ASSERT_EQ(0, fcntl(fd, F_SETFL, 0));
	ASSERT_EQ(0, fcntl(fd, F_GETFL) & O_ASYNC);
	ASSERT_EQ(1, or_errno(write(fd, "z", 1)));
	ASSERT_EQ(-EAGAIN, take_signal(&source));

	/* Closing with O_ASYNC on must take the file off the driver's list. */
	ASSERT_EQ(0, fcntl(fd, F_SETFL, O_ASYNC));
	close(fd);
	ASSERT_EQ(1, or_errno(write(OPEN(WITNESS_STREAM, O_RDWR), "z", 1)));
	ASSERT_EQ(-EAGAIN, take_signal(&source));
}

FORWARD_TEST(mmap)
{
	int fd = OPEN(WITNESS_DEVICE, O_RDWR), page = getpagesize();
	char text[8] = "", *map;

	wipe(fd);
	map = mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_SHARED, fd, page);
	ASSERT_NE(MAP_FAILED, map);
	ASSERT_EQ(4, or_errno(pwrite(fd, "down", 4, page)));
	ASSERT_STREQ("down", map);
	memcpy(map, "back", 4);
	ASSERT_EQ(4, or_errno(pread(fd, text, 4, page)));
	ASSERT_STREQ("back", text);

	ASSERT_EQ(MAP_FAILED, mmap(NULL, WITNESS_SIZE + page, PROT_READ, MAP_SHARED, fd, 0));
	ASSERT_EQ(EINVAL, errno);
}

FORWARD_TEST(fsync)
{
	int fd = OPEN(WITNESS_DEVICE, O_RDWR);
	struct witness_state before = witness_state(fd);

	ASSERT_EQ(0, or_errno(fsync(fd)));
	ASSERT_EQ(before.fsyncs + 1, witness_state(fd).fsyncs);
	ASSERT_EQ(before.datasyncs, witness_state(fd).datasyncs);
	ASSERT_EQ(0, or_errno(fdatasync(fd)));
	ASSERT_EQ(before.datasyncs + 1, witness_state(fd).datasyncs);
}

FORWARD_TEST(splice)
{
	int fd = OPEN(WITNESS_ITER, O_RDWR), ends[2];
	char text[8] = "";
	loff_t offset = 3;

	wipe(fd);
	ASSERT_EQ(0, pipe(ends));
	ASSERT_EQ(7, write(ends[1], "spliced", 7));
	ASSERT_EQ(7, or_errno(splice(ends[0], NULL, fd, NULL, 7, 0)));
	ASSERT_EQ(7, or_errno(lseek(fd, 0, SEEK_CUR)));
	ASSERT_EQ(4, or_errno(splice(fd, &offset, ends[1], NULL, 4, 0)));
	ASSERT_EQ(7, offset);
	ASSERT_EQ(4, read(ends[0], text, 7));
	ASSERT_STREQ("iced", text);
	close(fd);

	fd = OPEN(WITNESS_DEVICE, O_RDWR);
	ASSERT_EQ(1, write(ends[1], "x", 1));
	ASSERT_EQ(-EINVAL, or_errno(splice(ends[0], NULL, fd, NULL, 1, 0)));
	ASSERT_EQ(-EINVAL, or_errno(splice(fd, NULL, ends[1], NULL, 1, 0)));
}

FORWARD_TEST(asynchronous_read)
{
	int fd = OPEN(WITNESS_ITER, O_RDWR);
	aio_context_t context = 0;
	struct io_event event;
	char text[8] = "";
	struct iocb request = {
		.aio_lio_opcode = IOCB_CMD_PREAD, .aio_fildes = fd,
		.aio_buf = (uintptr_t)text, .aio_nbytes = 5, .aio_offset = 9,
	};

	wipe(fd);
	ASSERT_EQ(5, or_errno(pwrite(fd, "later", 5, 9)));
	ASSERT_EQ(0, or_errno(syscall(SYS_io_setup, 1, &context)));
	ASSERT_EQ(1, or_errno(syscall(SYS_io_submit, context, 1, &(struct iocb *){ &request })));
	ASSERT_EQ(1, or_errno(syscall(SYS_io_getevents, context, 1, 1, &event, NULL)));
	ASSERT_EQ(5, event.res);
	ASSERT_STREQ("later", text);
}

FORWARD_TEST(what_the_driver_lacks)
{
	int fd = OPEN(WITNESS_BARE, O_RDWR);
	struct pollfd entry = { .fd = fd, .events = POLLIN | POLLOUT };
	char byte = 0;

	EXPECT_EQ(-EINVAL, or_errno(read(fd, &byte, 1)));
	EXPECT_EQ(-EINVAL, or_errno(write(fd, &byte, 1)));
	EXPECT_EQ(-EINVAL, or_errno(readv(fd, &(struct iovec){ &byte, 1 }, 1)));
	EXPECT_EQ(-ESPIPE, or_errno(lseek(fd, 0, SEEK_SET)));
	EXPECT_EQ(-EINVAL, or_errno(fsync(fd)));
	EXPECT_EQ(-ENOTTY, raw_ioctl(fd, WITNESS_IOC_ECHO, 1UL));
	EXPECT_EQ(MAP_FAILED, mmap(NULL, 1, PROT_READ, MAP_SHARED, fd, 0));
	EXPECT_EQ(ENODEV, errno);
	EXPECT_EQ(0, or_errno(fcntl(fd, F_SETFL, O_ASYNC)));
	EXPECT_EQ(1, poll(&entry, 1, 0));
	EXPECT_EQ(POLLIN | POLLOUT, entry.revents);
}

/* A driver with .read but no .read_iter, which hands out one record a call */
FORWARD_TEST(kernel_log)
{
	int fd = OPEN("/dev/kmsg", O_RDONLY | O_NONBLOCK);
	char first[8192] = "", again[8192] = "";

	ASSERT_LT(0, or_errno(read(fd, first, sizeof(first) - 1)));
	ASSERT_NE(NULL, strchr(first, ';'));
	ASSERT_EQ(0, or_errno(lseek(fd, 0, SEEK_SET)));
	ASSERT_LT(0, or_errno(readv(fd, &(struct iovec){ again, sizeof(again) - 1 }, 1)));
	ASSERT_STREQ(first, again);
}

/* Its mmap makes a private mapping anonymous, and swaps a shared one's file for another. */
FORWARD_TEST(dev_zero)
{
	int fd = OPEN("/dev/zero", O_RDWR);
	char *private = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0);
	char *shared = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	struct child child;

	ASSERT_NE(MAP_FAILED, private);
	ASSERT_NE(MAP_FAILED, shared);
	CHILD(&child)
		*private = *shared = 1;
	ASSERT_EQ(0, child_wait(&child));
	ASSERT_EQ(0, *private);
	ASSERT_EQ(1, *shared);
	ASSERT_EQ(1, or_errno(read(fd, shared, 1)));
	ASSERT_EQ(0, *shared);
}

/* Its driver finds the terminal from the file's path, and replaces the file's operations. */
FORWARD_TEST(pseudo_terminal_and_its_hangup)
{
	int master = posix_openpt(O_RDWR | O_NOCTTY), fd;
	struct winsize size = { .ws_row = 11 };
	char text[8] = "";

	ASSERT_EQ(0, unlockpt(master));
	fd = OPEN(ptsname(master), O_RDWR | O_NOCTTY);
	ASSERT_EQ(1, isatty(fd));
	ASSERT_EQ(0, raw_ioctl(master, TIOCSWINSZ, &size));
	size.ws_row = 0;
	ASSERT_EQ(0, raw_ioctl(fd, TIOCGWINSZ, &size));
	ASSERT_EQ(11, size.ws_row);
	ASSERT_EQ(3, write(master, "hi\n", 3));
	ASSERT_EQ(3, or_errno(read(fd, text, sizeof(text))));
	ASSERT_STREQ("hi\n", text);

	close(master);
	ASSERT_EQ(0, or_errno(read(fd, text, sizeof(text))));
	ASSERT_EQ(-EIO, or_errno(write(fd, "x", 1)));
}

TEST_HARNESS_MAIN
