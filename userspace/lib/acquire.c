// SPDX-License-Identifier: MIT
/* Taking and returning the permits of one semaphore. */
#include <assert.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "internal.h"

/* The module writes straight into the caller's array. */
static_assert(sizeof(struct ksem_slot) == sizeof(struct ksem_ioc_slot) &&
	      offsetof(struct ksem_slot, label) == offsetof(struct ksem_ioc_slot, label),
	      "struct ksem_slot must match the ABI");

static const struct ksem_options no_options;

#if defined(__x86_64__) && defined(__LP64__)
/* Out of line, so that the path to success needs no stack frame. */
static __attribute__((cold, noinline)) int call_failed(long result)
{
	return fail(-result);
}

/* The variadic ioctl() would add 2% to an uncontended acquire and release. */
static inline int ioctl_by_value(int fd, unsigned long call, unsigned long value)
{
	long result = SYS_ioctl;

	__asm__ volatile("syscall" : "+a"(result) : "D"(fd), "S"(call), "d"(value)
			 : "rcx", "r11", "memory");
	return result < 0 ? call_failed(result) : result;
}
#else
static inline int ioctl_by_value(int fd, unsigned long call, unsigned long value)
{
	return ioctl(fd, call, value);
}
#endif

int ksem_acquire(struct ksem *sem, unsigned int permits)
{
	return ioctl_by_value(sem->fd, KSEM_IOC_DOWN, permits);
}

int ksem_try_acquire(struct ksem *sem, unsigned int permits)
{
	return ioctl_by_value(sem->fd, KSEM_IOC_TRY_DOWN, permits);
}

int ksem_release(struct ksem *sem, unsigned int permits)
{
	return ioctl_by_value(sem->fd, KSEM_IOC_UP, permits);
}

static struct ksem_ioc_grant pack_grant(struct ksem_slot *slots, size_t room)
{
	return (struct ksem_ioc_grant){
		.slots = to_u64(slots),
		.room = slots ? room_for(room) : 0,
	};
}

int ksem__pack_acquire(struct ksem_ioc_acquire *packed, const struct ksem_options *options)
{
	*packed = (struct ksem_ioc_acquire){ 0 };
	if (!options)
		return 0;
	if (options->flags & ~(KSEM_TRY | KSEM_PIDFD))
		return fail(EINVAL);

	if (options->flags & KSEM_TRY)
		packed->flags |= KSEM_ACQUIRE_TRY;
	if (options->flags & KSEM_PIDFD) {
		packed->flags |= KSEM_ACQUIRE_PIDFD;
		packed->pidfd = options->pidfd;
	}
	if (options->note && options->note[0]) {
		packed->note = to_u64(options->note);
		packed->note_len = strnlen(options->note, KSEM_NOTE_SIZE);
	}
	return 0;
}

int ksem__acquire(struct ksem *sem, unsigned int permits, struct ksem_ioc_acquire *how,
		  struct ksem_slot *slots, size_t room)
{
	how->permits = permits;
	how->grant = pack_grant(slots, room);
	return ioctl(sem->fd, KSEM_IOC_ACQUIRE, how);
}

int ksem_release_with(struct ksem *sem, unsigned int permits, const char *label,
		      const struct ksem_options *options)
{
	struct ksem_ioc_release args = { .permits = permits };

	if (!options)
		options = &no_options;
	/* To the module an empty label is any label. */
	if ((options->flags & ~(KSEM_TRY | KSEM_PIDFD | KSEM_ALL)) || (label && !label[0]))
		return fail(EINVAL);

	if (options->flags & KSEM_ALL)
		args.flags |= KSEM_RELEASE_ALL;
	if (options->flags & KSEM_PIDFD) {
		args.flags |= KSEM_RELEASE_PIDFD;
		args.pidfd = options->pidfd;
	}
	if (label) {
		args.label = to_u64(label);
		args.label_len = strnlen(label, KSEM_LABEL_SIZE);
	}
	return ioctl(sem->fd, KSEM_IOC_RELEASE, &args);
}

int ksem_request(struct ksem *sem, unsigned int permits, const struct ksem_options *options)
{
	struct ksem_ioc_acquire args;

	if (options && options->deadline)
		return fail(EINVAL);
	if (ksem__pack_acquire(&args, options))
		return -1;
	args.permits = permits;
	return ioctl(sem->fd, KSEM_IOC_REQUEST, &args);
}

int ksem_collect(int request, struct ksem_slot *slots, size_t room)
{
	struct ksem_ioc_grant args = pack_grant(slots, room);

	return ioctl(request, KSEM_IOC_COLLECT, &args);
}

void ksem_request_close(int request)
{
	int error = errno;

	if (request < 0)
		return;
	/* Closing is not enough while a forked child has the descriptor too. */
	ioctl(request, KSEM_IOC_CANCEL, 0UL);
	errno = error;
	ksem__close(request);
}

struct ksem_guard ksem_guard_acquire(struct ksem *sem, unsigned int permits)
{
	if (ksem_acquire(sem, permits))
		return (struct ksem_guard){ 0 };
	return (struct ksem_guard){ .sem = sem, .permits = permits };
}

void ksem_guard_release(struct ksem_guard *guard)
{
	int error = errno;

	if (guard->sem)
		ksem_release(guard->sem, guard->permits);
	*guard = (struct ksem_guard){ 0 };
	errno = error;
}
