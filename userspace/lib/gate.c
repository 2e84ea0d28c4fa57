// SPDX-License-Identifier: MIT
/* Adding and removing gates, and their mounts, which a module cannot make itself. */
#define _FILE_OFFSET_BITS 64
#include <fcntl.h>
#include <linux/limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "internal.h"

static int pack_options(struct ksem_ioc_gate_v2 *packed, const struct ksem_gate_options *options)
{
	/* To the module an empty label is any label. */
	if ((options->flags & ~(KSEM_GATE_IN_PLACE | KSEM_GATE_SHARE_SESSION)) ||
	    (options->slot && !options->slot[0]))
		return fail(EINVAL);

	packed->base.block = options->block;
	packed->options |= options->flags;
	packed->wait_ns = options->wait_ns;
	packed->slot = to_u64(options->slot);
	packed->slot_len = options->slot ? strnlen(options->slot, KSEM_LABEL_SIZE) : 0;
	return 0;
}

static const struct ksem_gate *find(struct ksem_gate *const *gates, const char *name)
{
	while (*gates && strcmp((*gates)->name, name))
		gates++;
	return *gates;
}

static bool is_covered(const char *path)
{
	struct statfs fs;

	return !statfs(path, &fs) && fs.f_type == KSEM_COVER_MAGIC;
}

/* Two callers that cover a node at the same time may both succeed, hence the loop. */
static int uncover(const char *path)
{
	while (is_covered(path))
		if (umount2(path, MNT_DETACH) && is_covered(path))
			return -1;
	return 0;
}

/* Once its node is unplugged, the path of @gate may lead to another gate's device. */
static bool may_have_cover(const struct ksem_gate *gate)
{
	return gate && !(gate->flags & KSEM_GATE_UNPLUGGED);
}

static bool is_same_node(const char *path, int fd)
{
	struct stat named, opened;

	return !stat(path, &named) && !fstat(fd, &opened) && named.st_dev == opened.st_dev &&
	       named.st_ino == opened.st_ino;
}

/* The mount comes first, since it changes nothing until the gate is there. */
static int add_in_place(struct ksem *sem, struct ksem_ioc_gate_v2 *args, const char *device)
{
	bool covered = is_covered(device);
	struct ksem_ioc_features module;
	char option[32];
	int error;

	if (ioctl(sem->fd, KSEM_IOC_FEATURES, &module))
		return -1;
	if (!(module.features & KSEM_FEATURE_IN_PLACE))
		return fail(EOPNOTSUPP);

	snprintf(option, sizeof(option), "fd=%d", args->base.device_fd);
	if (!covered && mount("ksem", device, KSEM_COVER_TYPE, 0, option)) {
		covered = errno == EBUSY;
		if (!covered)
			return -1;
	}
	if (!ioctl(sem->fd, KSEM_IOC_GATE_ADD_V2, args))
		return 0;
	error = errno;
	if (!covered)
		uncover(device);
	return fail(error);
}

/* @old is the gate as it was before, or NULL. */
static int add(struct ksem *sem, struct ksem_ioc_gate_v2 *args, const char *device,
	       const struct ksem_gate *old)
{
	if (add_in_place(sem, args, device))
		return -1;
	return may_have_cover(old) && !is_same_node(old->device, args->base.device_fd) ?
	       uncover(old->device) : 0;
}

int ksem_gate_add_with(struct ksem *sem, const char *gate, const char *device,
		       const struct ksem_gate_options *options)
{
	struct ksem_ioc_gate_v2 args = { .options = KSEM_GATE_IN_PLACE };
	struct ksem_gate **gates;
	int ret;

	if (!device)
		return fail(EINVAL);
	if (ksem__pack_name(args.base.name, gate) || (options && pack_options(&args, options)))
		return -1;

	/* A real open could reset the device, or wait for it. */
	args.base.device_fd = open(device, O_PATH | O_CLOEXEC);
	if (args.base.device_fd < 0)
		return -1;
	gates = ksem_gate_list();
	ret = gates ? add(sem, &args, device, find(gates, gate)) : -1;
	ksem_free(gates);
	ksem__close(args.base.device_fd);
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
	if (!ret && may_have_cover(old))
		ret = uncover(old->device);
	ksem_free(gates);
	return ret;
}
