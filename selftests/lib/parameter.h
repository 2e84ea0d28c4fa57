/* SPDX-License-Identifier: GPL-2.0-only */
/* The kernel's control files, among them the witness driver's counters and ksem's own. */
#ifndef SELFTESTS_PARAMETER_H
#define SELFTESTS_PARAMETER_H

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

/* The number in a file, or -errno */
static inline long read_number(const char *path)
{
	FILE *file = fopen(path, "re");
	long value;

	if (!file)
		return -errno;
	if (fscanf(file, "%ld", &value) != 1)
		value = -ENODATA;
	fclose(file);
	return value;
}

static inline int write_text(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC);
	int result = fd < 0 || write(fd, text, strlen(text)) < 0 ? -errno : 0;

	close(fd);
	return result;
}

static inline int write_number(const char *path, long value)
{
	FILE *file = fopen(path, "we");

	if (!file)
		return -errno;
	fprintf(file, "%ld\n", value);
	return fclose(file) ? -errno : 0;
}

#define witness_get(name) read_number("/sys/module/ksem_witness/parameters/" name)
#define witness_set(name, value) write_number("/sys/module/ksem_witness/parameters/" name, value)

/* Admit @capacity users, and forget the peak and the refusals so far. */
static inline int witness_reset(int capacity)
{
	return witness_set("capacity", capacity) ?: witness_set("peak", 0) ?:
	       witness_set("refused", 0);
}

/* Linux 5.10 lets no module change a task's policy. By the release, so as not to trust ksem. */
static inline bool can_inherit(void)
{
	struct utsname system;

	return uname(&system) || strncmp(system.release, "5.10.", 5);
}

/* The references that keep ksem.ko loaded */
static inline long ksem_module_references(void)
{
	return read_number("/sys/module/ksem/refcnt");
}

#endif
