// SPDX-License-Identifier: MIT
/* Taking and returning the permits of one semaphore. */
#include <assert.h>
#include <string.h>
#include <sys/ioctl.h>

#include "internal.h"
#include "word.h"

#define ACQUIRE_FLAGS (KSEM_TRY | KSEM_PIDFD | KSEM_PRIORITY | KSEM_WANTS | KSEM_DISTINCT | \
		       KSEM_TOGETHER | KSEM_NEED | KSEM_IN_SERVICE | KSEM_EACH | KSEM_MAX_HOLD)

/* The module writes straight into the caller's array. */
static_assert(sizeof(struct ksem_slot) == sizeof(struct ksem_ioc_slot) &&
	      offsetof(struct ksem_slot, label) == offsetof(struct ksem_ioc_slot, label),
	      "struct ksem_slot must match the ABI");

static const struct ksem_options no_options;

int ksem_acquire(struct ksem *sem, unsigned int permits)
{
	if (word_take(word_of(sem), permits))
		return 0;
	return ksem__acquire_uncached(sem, permits, KSEM_IOC_DOWN);
}

int ksem_try_acquire(struct ksem *sem, unsigned int permits)
{
	if (word_take(word_of(sem), permits))
		return 0;
	return ksem__acquire_uncached(sem, permits, KSEM_IOC_TRY_DOWN);
}

int ksem_release(struct ksem *sem, unsigned int permits)
{
	if (word_return(word_of(sem), permits))
		return 0;
	return ksem__release_uncached(sem, permits);
}

static struct ksem_ioc_grant pack_grant(struct ksem_slot *slots, size_t room)
{
	return (struct ksem_ioc_grant){
		.slots = to_u64(slots),
		.room = slots ? room_for(room) : 0,
	};
}

static int pack_wants(struct ksem_ioc_acquire_v3 *packed, const char *wants, const char *with)
{
	/* To the module an empty text means any slot. */
	if ((wants && !wants[0]) || (with && !with[0]))
		return fail(EINVAL);

	packed->base.wants = to_u64(wants);
	packed->base.wants_len = wants ? strnlen(wants, LABELS_TOO_LONG) : 0;
	packed->base.with = to_u64(with);
	packed->base.with_len = with ? strnlen(with, KSEM_LABEL_SIZE) : 0;
	return 0;
}

/* Replaces the choice of slots that @packed has. */
int ksem__pack_choice(struct ksem_ioc_acquire_v3 *packed, const struct ksem_options *options)
{
	unsigned int flags = options->flags;

	if (flags & ~ACQUIRE_FLAGS)
		return fail(EINVAL);
	packed->base.want_flags = (flags & KSEM_DISTINCT ? KSEM_WANT_DISTINCT : 0) |
				  (flags & KSEM_IN_SERVICE ? KSEM_WANT_IN_SERVICE : 0);
	packed->need = flags & KSEM_NEED ? options->need : 0;
	return flags & KSEM_WANTS ? pack_wants(packed, options->wants, options->with) :
				    pack_wants(packed, NULL, NULL);
}

/* An old program's @options end after the note, so each later field is read only on its flag. */
int ksem__pack_acquire(struct ksem_ioc_acquire_v3 *packed, const struct ksem_options *options)
{
	*packed = (struct ksem_ioc_acquire_v3){ 0 };
	if (!options || (!options->flags && !options->note))
		return 0;

	if (options->flags & KSEM_TRY)
		packed->base.base.flags |= KSEM_ACQUIRE_TRY;
	if (options->flags & KSEM_PIDFD) {
		packed->base.base.flags |= KSEM_ACQUIRE_PIDFD;
		packed->base.base.pidfd = options->pidfd;
	}
	if (options->note && options->note[0]) {
		packed->base.base.note = to_u64(options->note);
		packed->base.base.note_len = strnlen(options->note, KSEM_NOTE_SIZE);
	}
	if (options->flags & KSEM_PRIORITY)
		packed->base.priority = options->priority;
	if (options->flags & KSEM_MAX_HOLD && options->max_hold_ns) {
		packed->max_hold_ns = options->max_hold_ns;
		packed->grace_ns = options->grace_ns;
	}
	return ksem__pack_choice(packed, options);
}

int ksem__acquire(struct ksem *sem, unsigned int permits, struct ksem_ioc_acquire_v3 *how,
		  struct ksem_slot *slots, size_t room)
{
	const struct ksem_ioc_acquire_v2 *more = &how->base;
	/* The first version of the structure costs less. */
	bool first = !(more->priority | more->want_flags | more->wants_len | more->with_len |
		       how->need | how->max_hold_ns);

	how->base.base.permits = permits;
	how->base.base.grant = pack_grant(slots, room);
	return ioctl(sem->fd, first ? KSEM_IOC_ACQUIRE : KSEM_IOC_ACQUIRE_V3, how);
}

int ksem_release_with(struct ksem *sem, unsigned int permits, const char *label,
		      const struct ksem_options *options)
{
	struct ksem_ioc_release_v2 args = { .base.permits = permits };

	if (!options)
		options = &no_options;
	/* To the module an empty label means any slot. */
	if ((options->flags & ~(ACQUIRE_FLAGS | KSEM_ALL)) || (label && !label[0]))
		return fail(EINVAL);

	if (options->flags & KSEM_ALL)
		args.base.flags |= KSEM_RELEASE_ALL;
	if (options->flags & KSEM_PIDFD) {
		args.base.flags |= KSEM_RELEASE_PIDFD;
		args.base.pidfd = options->pidfd;
	}
	if (label) {
		args.base.label = to_u64(label);
		args.base.label_len = strnlen(label, KSEM_LABEL_SIZE);
		args.need = options->flags & KSEM_NEED ? options->need : 0;
	}
	return ioctl(sem->fd, args.need ? KSEM_IOC_RELEASE_V2 : KSEM_IOC_RELEASE, &args);
}

int ksem__request(struct ksem *sem, unsigned int permits, struct ksem_ioc_acquire_v3 *how)
{
	how->base.base.permits = permits;
	return ksem__above_stdio(ioctl(sem->fd, KSEM_IOC_REQUEST_V3, how));
}

int ksem_request(struct ksem *sem, unsigned int permits, const struct ksem_options *options)
{
	struct ksem_ioc_acquire_v3 args;

	if (options && options->deadline)
		return fail(EINVAL);
	return ksem__pack_acquire(&args, options) ?: ksem__request(sem, permits, &args);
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

int ksem_keep(struct ksem *sem, uint64_t id)
{
	struct ksem_ioc_keep args = { .id = id };

	return ksem__above_stdio(ioctl(sem->fd, KSEM_IOC_KEEP, &args));
}

int ksem_adopt(int keep_fd)
{
	return ioctl(keep_fd, KSEM_IOC_ADOPT, 0UL);
}

int ksem_supervise(int keep_fd)
{
	return ioctl(keep_fd, KSEM_IOC_SUPERVISE, 0UL);
}

int ksem_supervise_user(int keep_fd)
{
	return ioctl(keep_fd, KSEM_IOC_SUPERVISE_USER, 0UL);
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
