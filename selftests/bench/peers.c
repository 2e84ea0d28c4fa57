// SPDX-License-Identifier: GPL-2.0-only
/* ksem and its peers, each opened once and then making one blocking call a step. */
#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/sem.h>

#include "measure.h"
#include "peers.h"
#include "process.h"
#include "scratch.h"

const char *only_peer;

static bool ksem_create(union handle *handle, unsigned int limit)
{
	struct ksem_config config = { .set = KSEM_CONFIG_LIMIT, .limit = limit };

	handle->ksem = scratch_configured(&config);
	return true;
}

static int ksem_down(union handle handle, unsigned int permits)
{
	return ksem_acquire(handle.ksem, permits);
}

static int ksem_up(union handle handle, unsigned int permits)
{
	return ksem_release(handle.ksem, permits);
}

const struct peer ksem_peer = {
	.name = "ksem", .excludes = true, .in_user_space = true,
	.create = ksem_create, .acquire = ksem_down, .release = ksem_up,
};

static bool fair_create(union handle *handle, unsigned int limit)
{
	*handle = ordered_lock(KSEM_ORDER_FAIR, limit).handle;
	return true;
}

const struct peer fair_peer = {
	.name = "ksem fair", .excludes = true,
	.create = fair_create, .acquire = ksem_down, .release = ksem_up,
};

struct lock by_ioctls(struct ksem *sem)
{
	struct lock lock = { &ioctl_peer, { .fd = MUST(open("/dev/ksem", O_RDWR)) } };
	struct ksem_ioc_open args = { .flags = KSEM_OPEN_USE };

	strcpy(args.name, ksem_name(sem));
	MUST(ioctl(lock.handle.fd, KSEM_IOC_OPEN, &args));
	return lock;
}

static bool ioctl_create(union handle *handle, unsigned int limit)
{
	union handle made;

	ksem_create(&made, limit);
	*handle = by_ioctls(made.ksem).handle;
	ksem_close(made.ksem);
	return true;
}

static int ioctl_down(union handle handle, unsigned int permits)
{
	return ioctl(handle.fd, KSEM_IOC_DOWN, (unsigned long)permits);
}

static int ioctl_up(union handle handle, unsigned int permits)
{
	return ioctl(handle.fd, KSEM_IOC_UP, (unsigned long)permits);
}

const struct peer ioctl_peer = {
	.name = "ksem ioctls", .excludes = true,
	.create = ioctl_create, .acquire = ioctl_down, .release = ioctl_up,
};

static bool sysv_create(union handle *handle, unsigned int limit)
{
	handle->fd = sysv_set;
	MUST(semctl(sysv_set, 0, SETVAL, (int)limit));
	return true;
}

static int sysv_down(union handle handle, unsigned int permits)
{
	return semop(handle.fd, &(struct sembuf){ .sem_op = -permits, .sem_flg = SEM_UNDO }, 1);
}

static int sysv_up(union handle handle, unsigned int permits)
{
	return semop(handle.fd, &(struct sembuf){ .sem_op = permits, .sem_flg = SEM_UNDO }, 1);
}

const struct peer sysv_peer = {
	.name = "System V", .excludes = true,
	.create = sysv_create, .acquire = sysv_down, .release = sysv_up,
};

static __thread int lock_fd = -1;

/* A lock belongs to an open file, so each worker needs its own. */
static void flock_join(void)
{
	if (lock_fd >= 0)
		close(lock_fd);
	lock_fd = MUST(open(lock_path, O_RDONLY));
}

static bool flock_create(UNUSED union handle *handle, UNUSED unsigned int limit)
{
	flock_join();
	return true;
}

static int flock_down(UNUSED union handle handle, UNUSED unsigned int permits)
{
	return flock(lock_fd, LOCK_EX);
}

static int flock_up(UNUSED union handle handle, UNUSED unsigned int permits)
{
	return flock(lock_fd, LOCK_UN);
}

const struct peer flock_peer = {
	.name = "flock", .excludes = true,
	.create = flock_create, .join = flock_join, .acquire = flock_down, .release = flock_up,
};

static bool eventfd_create(union handle *handle, unsigned int limit)
{
	handle->fd = MUST(eventfd(limit, EFD_SEMAPHORE));
	return true;
}

static int eventfd_down(union handle handle, UNUSED unsigned int permits)
{
	eventfd_t taken;

	return read(handle.fd, &taken, sizeof(taken));
}

static int eventfd_up(union handle handle, UNUSED unsigned int permits)
{
	static const eventfd_t one = 1;

	return write(handle.fd, &one, sizeof(one));
}

static const struct peer eventfd_peer = {
	.name = "eventfd", .excludes = true,
	.create = eventfd_create, .acquire = eventfd_down, .release = eventfd_up,
};

static bool posix_create(union handle *handle, unsigned int limit)
{
	handle->posix = shared_memory(sizeof(*handle->posix));
	MUST(sem_init(handle->posix, 1, limit));
	return true;
}

static int posix_down(union handle handle, UNUSED unsigned int permits)
{
	return sem_wait(handle.posix);
}

static int posix_up(union handle handle, UNUSED unsigned int permits)
{
	return sem_post(handle.posix);
}

const struct peer posix_peer = {
	.name = "POSIX", .excludes = true, .in_user_space = true,
	.create = posix_create, .acquire = posix_down, .release = posix_up,
};

static int with_errno(int error)
{
	errno = error;
	return error ? -1 : 0;
}

static bool make_mutex(union handle *handle, int protocol, int robustness)
{
	pthread_mutexattr_t how;

	handle->mutex = shared_memory(sizeof(*handle->mutex));
	MUST(with_errno(pthread_mutexattr_init(&how)));
	MUST(with_errno(pthread_mutexattr_setpshared(&how, PTHREAD_PROCESS_SHARED)));
	MUST(with_errno(pthread_mutexattr_setprotocol(&how, protocol)));
	MUST(with_errno(pthread_mutexattr_setrobust(&how, robustness)));
	MUST(with_errno(pthread_mutex_init(handle->mutex, &how)));
	return true;
}

static bool mutex_create(union handle *handle, UNUSED unsigned int limit)
{
	return make_mutex(handle, PTHREAD_PRIO_INHERIT, PTHREAD_MUTEX_STALLED);
}

static bool robust_create(union handle *handle, UNUSED unsigned int limit)
{
	return make_mutex(handle, PTHREAD_PRIO_NONE, PTHREAD_MUTEX_ROBUST);
}

static int mutex_down(union handle handle, UNUSED unsigned int permits)
{
	return with_errno(pthread_mutex_lock(handle.mutex));
}

static int mutex_up(union handle handle, UNUSED unsigned int permits)
{
	return with_errno(pthread_mutex_unlock(handle.mutex));
}

const struct peer mutex_peer = {
	.name = "inheriting mutex", .excludes = true, .in_user_space = true,
	.create = mutex_create, .acquire = mutex_down, .release = mutex_up,
};

const struct peer robust_peer = {
	.name = "robust mutex", .excludes = true, .in_user_space = true,
	.create = robust_create, .acquire = mutex_down, .release = mutex_up,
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

static int nt_sem;
static struct nt_wait nt_wait = { .timeout = UINT64_MAX, .count = 1, .owner = 1 };

static bool ntsync_create(union handle *handle, unsigned int limit)
{
	struct nt_semaphore args = { .count = limit, .max = limit };

	handle->fd = open("/dev/ntsync", O_RDONLY);
	if (handle->fd < 0 && errno == ENOENT)
		return false;
	MUST(handle->fd);
	nt_sem = MUST(ioctl(handle->fd, NT_CREATE_SEMAPHORE, &args));
	nt_wait.objects = (uintptr_t)&nt_sem;
	return true;
}

static int ntsync_down(union handle handle, UNUSED unsigned int permits)
{
	return ioctl(handle.fd, NT_WAIT_ANY, &nt_wait);
}

static int ntsync_up(UNUSED union handle handle, unsigned int permits)
{
	return ioctl(nt_sem, NT_RELEASE, &permits);
}

static const struct peer ntsync_peer = {
	.name = "ntsync", .excludes = true,
	.create = ntsync_create, .acquire = ntsync_down, .release = ntsync_up,
};

static bool floor_create(union handle *handle, UNUSED unsigned int limit)
{
	handle->fd = MUST(open("/dev/null", O_RDWR));
	return true;
}

/* /dev/null has no ioctls, so this goes as far as any driver's and fails there. */
static int empty_ioctl(union handle handle, UNUSED unsigned int permits)
{
	ioctl(handle.fd, KSEM_IOC_DOWN, 0UL);
	return 0;
}

static const struct peer floor_peer = {
	.name = "two empty ioctls",
	.create = floor_create, .acquire = empty_ioctl, .release = empty_ioctl,
};

struct lock new_lock(const struct peer *peer, unsigned int limit)
{
	struct lock lock = { .peer = peer };

	if (!peer->create(&lock.handle, limit))
		errx(1, "this kernel lacks %s", peer->name);
	return lock;
}

struct lock ksem_lock(const struct ksem_config *config)
{
	return (struct lock){ &ksem_peer, { .ksem = scratch_configured(config) } };
}

struct lock ordered_lock(unsigned int order, unsigned int limit)
{
	struct ksem_config config = {
		.set = KSEM_CONFIG_LIMIT | KSEM_CONFIG_ORDER, .limit = limit, .order = order,
	};

	return ksem_lock(&config);
}

size_t every_lock(struct lock locks[MAX_PEERS])
{
	static const struct peer *const peers[MAX_PEERS] = {
		&ksem_peer, &posix_peer, &ioctl_peer, &fair_peer, &sysv_peer, &flock_peer,
		&ntsync_peer, &eventfd_peer, &floor_peer,
	};
	size_t count = 0;

	for (size_t i = 0; i < MAX_PEERS; i++) {
		if (only_peer && strcmp(only_peer, peers[i]->name))
			continue;
		locks[count].peer = peers[i];
		count += peers[i]->create(&locks[count].handle, 1);
	}
	if (!count)
		errx(1, "no peer here is called '%s'", only_peer);
	return count;
}

void join(const struct lock *lock)
{
	if (lock->peer->join)
		lock->peer->join();
}
