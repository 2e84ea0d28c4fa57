// SPDX-License-Identifier: MIT
/* Adding and removing gates, and their covers, which a module cannot mount itself. */
#define _FILE_OFFSET_BITS 64
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "internal.h"

#define OPTIONS		(KSEM_GATE_IN_PLACE | KSEM_GATE_SHARE_SESSION | KSEM_GATE_ONE_SLOT | \
			 KSEM_GATE_PASS)
/* The kernel's fixed inode number for /proc/self/ns/pid on the host */
#define HOST_PID_NS	0xEFFFFFFC

/* A node to cover or uncover, in every mount namespace that has it. */
struct change {
	const char *path;	/* absolute, and without symbolic links */
	int device;		/* to cover, a descriptor of the node; to uncover, -1 */
	struct stat node;	/* to uncover, only st_rdev */
	bool made;
};

static bool is_cover(int fd)
{
	struct statfs fs;

	return !fstatfs(fd, &fs) && fs.f_type == KSEM_COVER_MAGIC;
}

static bool is_same_node(int fd, const struct stat *node)
{
	struct stat st;

	return !fstat(fd, &st) && st.st_dev == node->st_dev && st.st_ino == node->st_ino;
}

/* Open @length bytes of @path as the process @pid sees it, or as the caller does if that is 0. */
static int open_as_seen(pid_t pid, const char *path, size_t length)
{
	char seen[PATH_MAX + 32];

	snprintf(seen, sizeof(seen), "/proc/%d/root%.*s", pid, (int)length, path);
	return open(pid ? seen : path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
}

static bool is_needed(const struct change *change, int node)
{
	struct stat st;

	if (change->device >= 0)
		return !is_cover(node) && is_same_node(node, &change->node);
	return is_cover(node) && !fstat(node, &st) && st.st_rdev == change->node.st_rdev;
}

static int make_change(const struct change *change, const char *path)
{
	char option[32];

	if (change->device < 0)
		return umount2(path, MNT_DETACH);
	snprintf(option, sizeof(option), "fd=%d", change->device);
	return mount("ksem", path, KSEM_COVER_TYPE, 0, option);
}

/* In a child. The namespace's own /proc may be missing, or another PID namespace's. */
static int enter_and_change(const struct change *change, pid_t pid, int node)
{
	int proc = open("/proc", O_PATH);
	char path[48];

	snprintf(path, sizeof(path), "/proc/%d/ns/mnt", pid);
	if (setns(open(path, O_RDONLY), CLONE_NEWNS) || fchdir(proc))
		return -1;
	snprintf(path, sizeof(path), "self/fd/%d", node);
	return make_change(change, path);
}

/* Unlike fork(), this runs none of the caller's handlers, and sends it no SIGCHLD. */
static int change_from_child(const struct change *change, pid_t pid, int node)
{
	sigset_t all, old;
	pid_t child;
	int status;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &old);
	child = syscall(SYS_clone, 0, 0, 0, 0, 0);
	if (!child)
		_exit(enter_and_change(change, pid, node) ? errno : 0);
	if (child > 0)
		child = waitpid(child, &status, __WALL);
	sigprocmask(SIG_SETMASK, &old, NULL);
	if (child < 0)
		return -1;
	return status ? fail(WIFEXITED(status) ? WEXITSTATUS(status) : EINTR) : 0;
}

static ino_t mount_namespace(pid_t pid)
{
	char path[48];
	struct stat st;

	snprintf(path, sizeof(path), "/proc/%d/ns/mnt", pid);
	return stat(path, &st) ? 0 : st.st_ino;
}

/* Two callers that cover a node at the same time may both succeed, so uncovering repeats. */
static int change_as_seen(struct change *change, pid_t pid)
{
	bool needed;
	int ret = 0;

	do {
		int node = open_as_seen(pid, change->path, PATH_MAX);

		if (node < 0)
			return 0;
		needed = is_needed(change, node);
		if (needed)
			ret = pid ? change_from_child(change, pid, node) :
				    make_change(change, change->path);
		change->made |= needed && !ret;
		ksem__close(node);
	} while (needed && !ret && change->device < 0);
	/* Another caller has just unmounted it. */
	return change->device < 0 && errno == EINVAL ? 0 : ret;
}

/* Does @pid have the node's whole directory? A container's mount of one node is its own affair. */
static bool shares_directory(const struct change *change, pid_t pid)
{
	int directory = open_as_seen(pid, change->path, strrchr(change->path, '/') - change->path + 1);
	struct stat parent, node;
	bool shared;

	if (directory < 0)
		return false;
	shared = !fstat(directory, &parent) &&
		 !fstatat(directory, strrchr(change->path, '/') + 1, &node, AT_SYMLINK_NOFOLLOW) &&
		 parent.st_dev == node.st_dev;
	close(directory);
	return shared;
}

/* The first process's mounts mostly spread to the rest by themselves, so it goes first. */
static int change_everywhere(struct change *change)
{
	ino_t own = mount_namespace(getpid()), first = mount_namespace(1), other;
	struct dirent *entry;
	DIR *proc;

	if ((first != own && change_as_seen(change, 1)) || change_as_seen(change, 0))
		return -1;
	proc = opendir("/proc");
	while (proc && (entry = readdir(proc))) {
		pid_t pid = atoi(entry->d_name);

		other = pid ? mount_namespace(pid) : 0;
		/* These come and go, so one that fails is passed over. */
		if (other && other != own && other != first && shares_directory(change, pid))
			change_as_seen(change, pid);
	}
	if (proc)
		closedir(proc);
	return 0;
}

/* udev may be watching a disk's cover for writes. An event has it watch the real node again. */
static void wake_udev(const struct ksem_gate *gate)
{
	char path[64];
	FILE *uevent;

	snprintf(path, sizeof(path), "/sys/dev/block/%u:%u/uevent", gate->major, gate->minor);
	uevent = fopen(path, "we");
	if (uevent) {
		fputs("change", uevent);
		fclose(uevent);
	}
}

static int uncover(const struct ksem_gate *gate)
{
	struct change change = {
		.path = gate->device,
		.device = -1,
		.node.st_rdev = makedev(gate->major, gate->minor),
	};

	/* Its covers went with the node, and its path may lead to another gate's by now. */
	if (gate->flags & KSEM_GATE_UNPLUGGED)
		return 0;
	if (change_everywhere(&change))
		return -1;
	if (change.made && (gate->flags & KSEM_GATE_BLOCK_DEVICE))
		wake_udev(gate);
	return 0;
}

static const struct ksem_gate *find(struct ksem_gate *const *gates, const char *name)
{
	while (*gates && strcmp((*gates)->name, name))
		gates++;
	return *gates;
}

/* Does @gate have the node of @change? */
static bool has_node(const struct ksem_gate *gate, const struct change *change)
{
	return !(gate->flags & KSEM_GATE_UNPLUGGED) && !strcmp(gate->device, change->path);
}

/*
 * The gate comes first, so that no open of a cover goes uncounted. Adding it again afterwards
 * counts those that have reached the real node meanwhile. @old is the gate as it was, or NULL.
 */
static int add(struct ksem *sem, struct ksem_ioc_gate_v3 *args, struct change *change,
	       const struct ksem_gate *old)
{
	bool moved = old && !has_node(old, change);
	int error;

	if (ioctl(sem->fd, KSEM_IOC_GATE_ADD_V3, args))
		return -1;
	if ((!moved || !uncover(old)) && !change_everywhere(change) &&
	    (!change->made || !ioctl(sem->fd, KSEM_IOC_GATE_ADD_V3, args)))
		return 0;
	error = errno;
	if (!old || moved)
		ksem_gate_remove(args->base.base.name);
	return fail(error);
}

/*
 * Open the node, as the first process sees it if that has it too: the caller's mount namespace may
 * not last. A real open could reset the device, or wait for it.
 */
static int open_node(struct change *change)
{
	int own = open_as_seen(0, change->path, PATH_MAX), first;

	if (own < 0)
		return -1;
	if (fstat(own, &change->node)) {
		ksem__close(own);
		return -1;
	}
	first = open_as_seen(1, change->path, PATH_MAX);
	change->device = first >= 0 && is_same_node(first, &change->node) ? first : own;
	if (first >= 0)
		close(change->device == own ? first : own);
	return 0;
}

static int pack_options(struct ksem_ioc_gate_v3 *packed, const struct ksem_gate_options *options)
{
	/* To the module an empty label is any label. */
	if ((options->flags & ~OPTIONS) || (options->slot && !options->slot[0]))
		return fail(EINVAL);

	packed->base.base.block = options->block;
	packed->base.options |= options->flags;
	packed->base.wait_ns = options->wait_ns;
	packed->base.slot = to_u64(options->slot);
	packed->base.slot_len = options->slot ? strnlen(options->slot, KSEM_LABEL_SIZE) : 0;
	/* An older program's structure ends before this field. */
	if ((options->flags & KSEM_GATE_PASS) && options->pass) {
		packed->pass = to_u64(options->pass);
		packed->pass_len = strnlen(options->pass, KSEM_GATE_PASS_SIZE);
	}
	return 0;
}

/* From another PID namespace there is no way to the host's mounts. */
static bool is_on_host(void)
{
	struct stat st;

	return stat("/proc/self/ns/pid", &st) || st.st_ino == HOST_PID_NS;
}

int ksem_gate_add_with(struct ksem *sem, const char *gate, const char *device,
		       const struct ksem_gate_options *options)
{
	struct ksem_ioc_gate_v3 args = { .base.options = KSEM_GATE_IN_PLACE };
	char path[PATH_MAX];
	struct change change = { .path = path };
	struct ksem_gate **gates;
	int ret;

	if (!device)
		return fail(EINVAL);
	if (ksem__pack_name(args.base.base.name, gate) || (options && pack_options(&args, options)))
		return -1;
	if (!is_on_host())
		return fail(EREMOTE);
	if (!realpath(device, path) || open_node(&change))
		return -1;
	args.base.base.device_fd = change.device;
	gates = ksem_gate_list();
	ret = gates ? add(sem, &args, &change, find(gates, gate)) : -1;
	ksem_free(gates);
	ksem__close(change.device);
	return ret;
}

int ksem_gate_add(struct ksem *sem, const char *gate, const char *device, unsigned int block)
{
	struct ksem_gate_options options = { .block = block };

	return ksem_gate_add_with(sem, gate, device, &options);
}

int ksem_gate_remove(const char *gate)
{
	struct ksem_ioc_gate args = { 0 };
	const struct ksem_gate *old;
	struct ksem_gate **gates;
	int ret;

	if (ksem__pack_name(args.name, gate))
		return -1;
	gates = ksem_gate_list();
	if (!gates)
		return -1;
	old = find(gates, gate);
	ret = ksem__call_unbound(KSEM_IOC_GATE_REMOVE, &args);
	if (!ret && old)
		ret = uncover(old);
	ksem_free(gates);
	return ret;
}
