// SPDX-License-Identifier: GPL-2.0-only
/* The ioctls that acquire, waiting if need be, and release. */
#include <linux/sched/signal.h>
#include <linux/uaccess.h>

#include "dev/device.h"

/* Too many for any semaphore stays too many when it is cut to 32 bits. */
static u32 ksem_permits(unsigned long permits)
{
	return min_t(unsigned long, permits, U32_MAX);
}

long ksem_ioctl_down(struct ksem_sem *sem, unsigned long permits, ktime_t deadline)
{
	struct ksem_holder *owner;
	int err;

	if (!permits)
		return -EINVAL;
	if (ksem_lock_killable(sem))
		return -EINTR;
	owner = ksem_holder_get(sem, task_tgid(current));
	if (IS_ERR(owner)) {
		err = PTR_ERR(owner);
	} else {
		ksem_holder_keep(owner);
		err = ksem_holder_acquire(owner, ksem_permits(permits), deadline);
	}
	ksem_unlock(sem);
	return err;
}

/* Start @request for @ask's process, and move the note there. */
int ksem_ask_begin(struct ksem_sem *sem, struct ksem_ask *ask, struct ksem_request *request)
{
	struct ksem_holder *owner = ksem_holder_get(sem, ask->pid);

	if (IS_ERR(owner))
		return PTR_ERR(owner);
	if (ask->pid == task_tgid(current))
		ksem_holder_keep(owner);
	ksem_request_init(request, owner, NULL);
	swap(request->hold.note, ask->note);
	return 0;
}

/*
 * Store the labels of a granted request, then collect it. Returns their number.
 *
 * A page fault can take for ever, so each copy runs without the lock. Meanwhile
 * the request may be revoked or, if it is polled, finished by another thread.
 */
int ksem_request_deliver(struct ksem_sem *sem, struct ksem_request *request,
			 const struct ksem_ioc_grant *grant)
{
	struct ksem_ioc_slot __user *to = u64_to_user_ptr(grant->slots);
	const struct ksem_uses *uses = &request->hold.uses;
	struct ksem_ioc_slot slot;
	bool fault;
	int nr;

	for (nr = 0; to && !request->result && nr < uses->nr; nr++) {
		slot.permits = uses->use[nr].permits;
		strscpy_pad(slot.label, uses->use[nr].slot->label, sizeof(slot.label));
		ksem_unlock(sem);
		fault = copy_to_user(to + nr, &slot, sizeof(slot));
		ksem_lock(sem);
		if (fault)
			return -EFAULT;
	}
	return request->result ?: ksem_request_collect(request) ?: nr;
}

long ksem_ioctl_acquire(struct ksem_sem *sem, const void __user *argp)
{
	struct ksem_request request;
	struct ksem_ask ask;
	int ret;

	ret = ksem_args_ask(&ask, sem, argp,
			     KSEM_ACQUIRE_PIDFD | KSEM_ACQUIRE_TRY | KSEM_ACQUIRE_DEADLINE);
	if (ret)
		return ret;

	ret = ksem_lock_killable(sem);
	if (ret)
		goto free_ask;
	ret = ksem_ask_begin(sem, &ask, &request);
	if (!ret) {
		ret = ksem_request_run(&request, ask.permits, ask.deadline) ?:
		      ksem_request_deliver(sem, &request, &ask.grant);
		ksem_request_finish(&request);
	}
	ksem_unlock(sem);
free_ask:
	ksem_ask_free(&ask);
	return ret;
}

static __always_inline int ksem_release(struct ksem_sem *sem, struct pid *pid, u32 permits,
					const char *label)
{
	struct ksem_holder *owner;
	int ret;

	ksem_lock(sem);
	if (sem->unowned) {
		ret = ksem_unowned_release(sem, permits);
	} else {
		owner = ksem_holder_find(sem, pid);
		ret = owner ? ksem_holder_release(owner, permits, label) : -EPERM;
	}
	ksem_unlock(sem);
	return ret;
}

long ksem_ioctl_up(struct ksem_sem *sem, unsigned long permits)
{
	if (!permits)
		return -EINVAL;
	return min(ksem_release(sem, task_tgid(current), ksem_permits(permits), NULL), 0);
}

long ksem_ioctl_release(struct ksem_sem *sem, const void __user *argp)
{
	struct ksem_ioc_release args;
	char label[KSEM_LABEL_SIZE];
	struct pid *pid;
	int ret;

	if (copy_from_user(&args, argp, sizeof(args)))
		return -EFAULT;
	if (args.flags & ~(KSEM_RELEASE_PIDFD | KSEM_RELEASE_ALL) || args.reserved ||
	    !args.permits != !!(args.flags & KSEM_RELEASE_ALL) ||
	    (sem->unowned && (args.flags || args.label_len)))
		return -EINVAL;
	ret = ksem_args_text(label, sizeof(label), args.label, args.label_len);
	if (ret)
		return ret;
	pid = ksem_args_process(args.flags & KSEM_RELEASE_PIDFD, args.pidfd);
	if (IS_ERR(pid))
		return PTR_ERR(pid);

	ret = ksem_release(sem, pid, args.permits, args.label_len ? label : NULL);
	put_pid(pid);
	return ret;
}
