// SPDX-License-Identifier: MIT
/*
 * One epoll loop waits on a timer, a socket and two semaphores, takes whichever
 * comes first and cancels the rest. No thread stands behind a polled request.
 */
#include <err.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <ksem.h>

enum source { GPU, ENCODER, SOCKET, TIMER, SOURCES };

static const char *const names[SOURCES] = { "gpu", "encoder", "socket", "timer" };
static struct ksem *sems[2];
static int sockets[2];

static int must(int result, const char *what)
{
	if (result < 0)
		err(1, "%s", what);
	return result;
}

/* If this returns a semaphore, the process holds one more permit of that one alone. */
static enum source wait_for_first(struct timespec patience)
{
	int epoll = must(epoll_create1(EPOLL_CLOEXEC), "epoll_create1");
	int fds[SOURCES] = {
		[GPU] = must(ksem_request(sems[GPU], 1, NULL), "ksem_request"),
		[ENCODER] = must(ksem_request(sems[ENCODER], 1, NULL), "ksem_request"),
		[SOCKET] = sockets[0],
		[TIMER] = must(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC), "timerfd_create"),
	};
	struct epoll_event event;
	enum source first;
	char byte;

	must(timerfd_settime(fds[TIMER], 0, &(struct itimerspec){ .it_value = patience }, NULL),
	     "timerfd_settime");
	for (int source = 0; source < SOURCES; source++) {
		event = (struct epoll_event){ .events = EPOLLIN, .data.u32 = source };
		must(epoll_ctl(epoll, EPOLL_CTL_ADD, fds[source], &event), "epoll_ctl");
	}

	must(epoll_wait(epoll, &event, 1, -1), "epoll_wait");
	first = event.data.u32;
	if (first == GPU || first == ENCODER)
		must(ksem_collect(fds[first], NULL, 0), "ksem_collect");
	else if (first == SOCKET)
		must(read(fds[SOCKET], &byte, 1), "read");

	/* A request that was granted but not collected gives its permit back here. */
	ksem_request_close(fds[GPU]);
	ksem_request_close(fds[ENCODER]);
	close(fds[TIMER]);
	close(epoll);
	printf("first: %s\n", names[first]);
	return first;
}

static struct ksem *create_busy(enum source source)
{
	struct ksem_config config = { .set = KSEM_CONFIG_LIMIT, .limit = 1 };
	char name[KSEM_NAME_SIZE];
	struct ksem *sem;

	snprintf(name, sizeof(name), "loop.%d.%s", getpid(), names[source]);
	sem = ksem_open_with(name, KSEM_OPEN_USE | KSEM_OPEN_CREATE | KSEM_OPEN_EXCL |
			     KSEM_OPEN_TEMPORARY, &config);
	if (!sem || ksem_acquire(sem, 1))
		err(1, "%s", name);
	return sem;
}

int main(void)
{
	const struct timespec moment = { .tv_nsec = 10000000 }, minute = { .tv_sec = 60 };
	enum source loser;

	must(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets), "socketpair");
	sems[GPU] = create_busy(GPU);
	sems[ENCODER] = create_busy(ENCODER);

	if (wait_for_first(moment) != TIMER)
		errx(1, "only the timer was ready");

	must(write(sockets[1], "!", 1), "write");
	if (wait_for_first(minute) != SOCKET)
		errx(1, "only the socket was ready");

	must(ksem_release(sems[ENCODER], 1), "ksem_release");
	if (wait_for_first(minute) != ENCODER)
		errx(1, "only the encoder was free");

	must(ksem_release(sems[GPU], 1), "ksem_release");
	must(ksem_release(sems[ENCODER], 1), "ksem_release");
	loser = wait_for_first(minute) == GPU ? ENCODER : GPU;
	must(ksem_try_acquire(sems[loser], 1), "the cancelled request kept its permit");
	printf("both were free, and the %s still is\n", names[loser]);

	ksem_close(sems[GPU]);
	ksem_close(sems[ENCODER]);
	return 0;
}
