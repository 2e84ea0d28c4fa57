/* SPDX-License-Identifier: GPL-2.0-only */
/* Children in namespaces of their own. */
#ifndef SELFTESTS_IOCTL_CONTAINER_H
#define SELFTESTS_IOCTL_CONTAINER_H

#include <sys/mount.h>

#include "fixture.h"

/*
 * Fork into the namespaces that the calling child has unshared. Only the new
 * process returns, once the test has its pid from container_pid().
 */
static inline void fork_into_namespaces(const struct child *child)
{
	struct child inner;

	child_fork(&inner);
	if (!inner.pid) {
		child_pause(child);
		return;
	}
	child_report(child, inner.pid);
	_exit(child_wait(&inner));
}

static inline pid_t container_pid(const struct child *child)
{
	pid_t pid = child_result(child);

	child_resume(child);
	return pid;
}

/* Become root and process 1 of Alice's container, whose /dev has nothing but ksem. */
static inline void enter_container(const struct child *child)
{
	char map[32], node[32];

	become_user(ALICE, NO_GROUP);
	if (unshare(CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWIPC | CLONE_NEWPID))
		die("unshare");
	sprintf(map, "0 %d 1", ALICE);
	if (write_text("/proc/self/setgroups", "deny") || write_text("/proc/self/uid_map", map) ||
	    write_text("/proc/self/gid_map", map))
		die("id maps");
	sprintf(node, "/proc/self/fd/%d", open("/dev/ksem", O_PATH));
	if (mount("none", "/dev", "tmpfs", 0, NULL) || close(creat("/dev/ksem", 0600)) ||
	    mount(node, "/dev/ksem", NULL, MS_BIND, NULL))
		die("/dev");
	fork_into_namespaces(child);
}

#endif
