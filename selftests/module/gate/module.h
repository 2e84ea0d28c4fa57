/* SPDX-License-Identifier: GPL-2.0-only */
/* Loading the drivers that use ksem. They pin it, so each test unloads its own. */
#ifndef GATE_MODULE_H
#define GATE_MODULE_H

#include <limits.h>
#include <sys/syscall.h>

#include "raw.h"

static inline int module_load(const char *name)
{
	char path[PATH_MAX];
	int fd, result;

	snprintf(path, sizeof(path), "%s/%s.ko", getenv("KSEM_MODULES") ?: "build/modules", name);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return -errno;
	result = or_errno(syscall(SYS_finit_module, fd, "", 0));
	close(fd);
	return result;
}

/* Waits for the test's dying processes to close its device. */
static inline bool module_unload(const char *name)
{
	return WAIT_FOR(!syscall(SYS_delete_module, name, O_NONBLOCK) || errno == ENOENT);
}

#endif
