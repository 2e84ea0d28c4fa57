/* SPDX-License-Identifier: GPL-2.0-only */
/* Waiting for a condition instead of for a guessed time. */
#ifndef SELFTESTS_WAIT_FOR_H
#define SELFTESTS_WAIT_FOR_H

#include <poll.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define MSEC 1000000ULL
#define SEC (1000 * MSEC)

/* Both are reached only by a failing test; they allow for an emulated debug kernel. */
#ifndef PATIENCE_SECONDS
#define PATIENCE_SECONDS 60
#endif
#define TEST_SECONDS 600

static inline uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * SEC + now.tv_nsec;
}

/* True as soon as @condition is, false if it never comes true. */
#define WAIT_FOR(condition) ({							\
	uint64_t give_up_ = now_ns() + PATIENCE_SECONDS * SEC;			\
	bool met_;								\
										\
	while (!(met_ = (condition)) && now_ns() < give_up_)			\
		usleep(1000);							\
	met_;									\
})

static inline bool readable_within(int fd, int milliseconds)
{
	struct pollfd entry = { .fd = fd, .events = POLLIN };

	return poll(&entry, 1, milliseconds) == 1 && (entry.revents & POLLIN);
}

static inline bool readable(int fd)
{
	return readable_within(fd, 0);
}

static inline bool becomes_readable(int fd)
{
	return readable_within(fd, PATIENCE_SECONDS * 1000);
}

/* The state letter of a process or thread, as ps(1) shows it; 0 if it is gone. */
static inline char task_state(pid_t pid)
{
	char text[128], *name_end;
	size_t length;
	FILE *file;

	snprintf(text, sizeof(text), "/proc/%d/stat", pid);
	file = fopen(text, "re");
	if (!file)
		return 0;
	length = fread(text, 1, sizeof(text) - 1, file);
	fclose(file);
	text[length] = '\0';
	name_end = strrchr(text, ')');
	return name_end ? name_end[2] : 0;
}

#endif
