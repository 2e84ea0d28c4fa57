// SPDX-License-Identifier: MIT
/* Opening /dev/ksem and binding it to a semaphore. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "internal.h"

int ksem__open_device(void)
{
	int fd = open("/dev/ksem", O_RDWR | O_CLOEXEC);

	/* ENOENT is kept for a missing semaphore. */
	if (fd < 0 && errno == ENOENT)
		errno = ENODEV;
	return fd;
}

void ksem__close(int fd)
{
	int error = errno;

	close(fd);
	errno = error;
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
	struct ksem_ioc_open_v2 args = { .flags = flags };
	struct ksem *sem;

	if (ksem__pack_name(args.name, name) || (config && ksem__pack_config(&args.config, config)))
		return NULL;

	/* First, so that nothing can fail once a semaphore has been created. */
	sem = malloc(sizeof(*sem));
	if (!sem)
		return NULL;
	ksem__cache_init(&sem->cache);
	sem->flags = flags;
	memcpy(sem->name, args.name, sizeof(sem->name));

	sem->fd = ksem__open_device();
	if (sem->fd < 0)
		goto err_free;
	if (config_needs_v2(&args.config))
		sem->created = ioctl_v2(sem->fd, KSEM_IOC_OPEN_V2, &args);
	else
		sem->created = ioctl(sem->fd, KSEM_IOC_OPEN, &args);
	if (sem->created < 0)
		goto err_close;
	return sem;

err_close:
	ksem__close(sem->fd);
err_free:
	ksem_free(sem);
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

const char *ksem_version(void)
{
	return KSEM_VERSION;
}
