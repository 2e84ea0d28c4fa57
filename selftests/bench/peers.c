// SPDX-License-Identifier: GPL-2.0-only
/* ksem and its peers, each opened once and then making one blocking call a step. */
#include <fcntl.h>
#include <semaphore.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/sem.h>

#include "bench.h"

#define UNUSED __attribute__((unused))

static struct ksem *ksem;

static bool ksem_create(unsigned int limit)
{
	static unsigned int made;

	ksem_close(ksem);
	ksem = scratch_semaphore("peer", made++, limit);
	return true;
}

static int ksem_down(unsigned int permits)
{
	return ksem_acquire(ksem, permits);
}

static int ksem_up(unsigned int permits)
{
	return ksem_release(ksem, permits);
}

const struct peer ksem_peer = {
	.name = "ksem", .excludes = true, .survives_kill = true, .has_weights = true,
	.create = ksem_create, .acquire = ksem_down, .release = ksem_up,
};

static bool sysv_create(unsigned int limit)
{
	MUST(semctl(sysv_set, 0, SETVAL, (int)limit));
	return true;
}

static int sysv_down(unsigned int permits)
{
	return semop(sysv_set, &(struct sembuf){ .sem_op = -permits, .sem_flg = SEM_UNDO }, 1);
}

static int sysv_up(unsigned int permits)
{
	return semop(sysv_set, &(struct sembuf){ .sem_op = permits, .sem_flg = SEM_UNDO }, 1);
}

const struct peer sysv_peer = {
	.name = "System V", .excludes = true, .survives_kill = true, .has_weights = true,
	.create = sysv_create, .acquire = sysv_down, .release = sysv_up,
};

static int lock_fd = -1;

/* A lock belongs to an open file, so each process needs its own. */
static void flock_join(void)
{
	if (lock_fd >= 0)
		close(lock_fd);
	lock_fd = MUST(open(lock_path, O_RDONLY));
}

static bool flock_create(UNUSED unsigned int limit)
{
	flock_join();
	return true;
}

static int flock_down(UNUSED unsigned int permits)
{
	return flock(lock_fd, LOCK_EX);
}

static int flock_up(UNUSED unsigned int permits)
{
	return flock(lock_fd, LOCK_UN);
}

static const struct peer flock_peer = {
	.name = "flock", .excludes = true, .survives_kill = true,
	.create = flock_create, .join = flock_join, .acquire = flock_down, .release = flock_up,
};

static int event_fd;

static bool eventfd_create(unsigned int limit)
{
	event_fd = MUST(eventfd(limit, EFD_SEMAPHORE));
	return true;
}

static int eventfd_down(UNUSED unsigned int permits)
{
	eventfd_t taken;

	return read(event_fd, &taken, sizeof(taken));
}

static int eventfd_up(UNUSED unsigned int permits)
{
	static const eventfd_t one = 1;

	return write(event_fd, &one, sizeof(one));
}

static const struct peer eventfd_peer = {
	.name = "eventfd", .excludes = true,
	.create = eventfd_create, .acquire = eventfd_down, .release = eventfd_up,
};

static sem_t *posix_sem;

static bool posix_create(unsigned int limit)
{
	posix_sem = shared_memory(sizeof(*posix_sem));
	MUST(sem_init(posix_sem, 1, limit));
	return true;
}

static int posix_down(UNUSED unsigned int permits)
{
	return sem_wait(posix_sem);
}

static int posix_up(UNUSED unsigned int permits)
{
	return sem_post(posix_sem);
}

static const struct peer posix_peer = {
	.name = "POSIX", .excludes = true,
	.create = posix_create, .acquire = posix_down, .release = posix_up,
};

/* The part of ntsync's ABI (Linux 6.14) that a semaphore needs; older headers lack it. */
struct nt_semaphore {
	uint32_t count, max;
};

struct nt_wait {
	uint64_t timeout, objects;
	uint32_t count, index, flags, owner, alert, pad;
};

#define NT_CREATE_SEMAPHORE	_IOW('N', 0x80, struct nt_semaphore)
#define NT_RELEASE		_IOWR('N', 0x81, uint32_t)
#define NT_WAIT_ANY		_IOWR('N', 0x82, struct nt_wait)

static int nt_device, nt_sem;
static struct nt_wait nt_wait = { .timeout = UINT64_MAX, .count = 1, .owner = 1 };

static bool ntsync_create(unsigned int limit)
{
	struct nt_semaphore args = { .count = limit, .max = limit };

	nt_device = open("/dev/ntsync", O_RDONLY);
	if (nt_device < 0 && errno == ENOENT)
		return false;
	MUST(nt_device);
	nt_sem = MUST(ioctl(nt_device, NT_CREATE_SEMAPHORE, &args));
	nt_wait.objects = (uintptr_t)&nt_sem;
	return true;
}

static int ntsync_down(UNUSED unsigned int permits)
{
	return ioctl(nt_device, NT_WAIT_ANY, &nt_wait);
}

static int ntsync_up(unsigned int permits)
{
	return ioctl(nt_sem, NT_RELEASE, &permits);
}

static const struct peer ntsync_peer = {
	.name = "ntsync", .excludes = true,
	.create = ntsync_create, .acquire = ntsync_down, .release = ntsync_up,
};

static int null_fd;

static bool floor_create(UNUSED unsigned int limit)
{
	null_fd = MUST(open("/dev/null", O_RDWR));
	return true;
}

/* /dev/null has no ioctls, so this goes as far as any driver's and fails there. */
static int empty_ioctl(UNUSED unsigned int permits)
{
	ioctl(null_fd, KSEM_IOC_DOWN, 0UL);
	return 0;
}

static const struct peer floor_peer = {
	.name = "two empty ioctls",
	.create = floor_create, .acquire = empty_ioctl, .release = empty_ioctl,
};

const struct peer *const peers[] = {
	&ksem_peer, &sysv_peer, &flock_peer, &ntsync_peer, &eventfd_peer, &posix_peer, &floor_peer,
	NULL,
};
