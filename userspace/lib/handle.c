// SPDX-License-Identifier: MIT
/* Opening /dev/ksem and binding it to a semaphore. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "internal.h"

void ksem__close(int fd)
{
	int error = errno;

	close(fd);
	errno = error;
}

/*
 * Takes a new descriptor, or -1. It gets 0, 1 or 2 only if the program has closed
 * that one, and such a program is likely to dup2() over it or to write to it.
 */
int ksem__above_stdio(int fd)
{
	int moved;

	if (fd < 0 || fd > STDERR_FILENO)
		return fd;
	moved = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	close(fd);
	return moved < 0 ? fail(EMFILE) : moved;
}

/* Every descriptor stems from here, so no other code meets a module from before 2.0. */
static int open_module(struct ksem_ioc_features_v2 *module)
{
	int fd = ksem__above_stdio(open("/dev/ksem", O_RDWR | O_CLOEXEC));
	int ret;

	/* To callers, ENOENT means a missing semaphore. */
	if (fd < 0)
		return errno == ENOENT ? fail(ENODEV) : -1;
	ret = ioctl(fd, KSEM_IOC_FEATURES_V2, module);
	if (!ret && (module->base.features & KSEM_FEATURE_ADOPT))
		return fd;
	ksem__close(fd);
	return ret && errno != ENOTTY ? -1 : fail(EPROTONOSUPPORT);
}

int ksem__open_device(void)
{
	struct ksem_ioc_features_v2 module;

	return open_module(&module);
}

int ksem__call_unbound(unsigned long call, void *arg)
{
	int fd = ksem__open_device();
	int ret;

	if (fd < 0)
		return -1;
	ret = ioctl(fd, call, arg);
	ksem__close(fd);
	return ret;
}

/* @packed is already zero. */
int ksem__pack_name(char packed[KSEM_NAME_SIZE], const char *name)
{
	size_t length;

	if (!name)
		return fail(EINVAL);
	length = strnlen(name, KSEM_NAME_SIZE);
	if (length == KSEM_NAME_SIZE)
		return fail(ENAMETOOLONG);
	memcpy(packed, name, length);
	return 0;
}

struct ksem *ksem_open_with(const char *name, unsigned int flags, const struct ksem_config *config)
{
	struct ksem_ioc_open_v3 args = { .flags = flags };
	struct ksem *sem;

	if (ksem__pack_name(args.name, name) || (config && ksem__pack_config(&args.config, config)))
		return NULL;

	/* First, so that nothing can fail once a semaphore has been created. */
	sem = malloc(sizeof(*sem));
	if (!sem)
		goto err_free;
	ksem__cache_init(&sem->cache);
	sem->flags = flags;
	memcpy(sem->name, args.name, sizeof(sem->name));

	sem->fd = ksem__open_device();
	if (sem->fd < 0)
		goto err_free;
	sem->created = ioctl(sem->fd, KSEM_IOC_OPEN_V3, &args);
	if (sem->created < 0)
		goto err_close;
	ksem__free_config(&args.config);
	return sem;

err_close:
	ksem__close(sem->fd);
err_free:
	ksem_free(sem);
	ksem__free_config(&args.config);
	return NULL;
}

struct ksem *ksem_open(const char *name)
{
	return ksem_open_with(name, KSEM_OPEN_USE, NULL);
}

int ksem_created(const struct ksem *sem)
{
	return sem->created;
}

const char *ksem_name(const struct ksem *sem)
{
	return sem->name;
}

void ksem_close(struct ksem *sem)
{
	if (!sem)
		return;
	ksem__close(sem->fd);
	ksem__cache_destroy(&sem->cache);
	ksem_free(sem);
}

struct ksem_features *ksem_get_features(void)
{
	struct ksem_ioc_features_v2 module;
	struct ksem_features *features;
	int fd = open_module(&module);

	if (fd < 0)
		return NULL;
	close(fd);
	features = malloc(sizeof(*features));
	if (!features)
		return NULL;
	*features = (struct ksem_features){
		.features = module.base.features,
		.limit_max = module.base.limit_max,
		.slots_max = module.base.slots_max,
		.user_semaphores = module.base.user_semaphores,
		.user_label_bytes = module.base.user_label_bytes,
		.uid = module.uid,
	};
	return features;
}

const char *ksem_version(void)
{
	return KSEM_VERSION;
}
