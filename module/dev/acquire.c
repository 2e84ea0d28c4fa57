// SPDX-License-Identifier: GPL-2.0-only
/* The ioctls that acquire, waiting if need be, and release. */
#include "dev/dev.h"
#include "options/labels.h"

long ksem_down(struct ksem_sem *sem, u32 permits, ktime_t deadline)
{
	struct ksem_holder *holder;
	int err = 0;

	if (!permits)
		return -EINVAL;
	ksem_lock(sem);
	holder = ksem_holder_get(sem, task_tgid(current));
	if (IS_ERR(holder)) {
		err = PTR_ERR(holder);
	} else {
		ksem_holder_retain(holder);
		if (!ksem_queue_take(holder, permits))
			err = ksem_request_acquire(holder, permits, deadline);
	}
	ksem_unlock(sem);
	return err;
}

/* Make and run the zeroed @request. If it has a holder afterwards, it must be finished. */
int ksem_acquire_start(struct ksem_sem *sem, struct ksem_user_ask *user_ask,
		       struct ksem_request *request)
{
	struct ksem_ask *ask = &user_ask->ask;
	struct ksem_holder *holder;

	if (ask->opt.priority > 0 && ksem_access_prioritize(sem))
		return -EPERM;
	holder = ksem_holder_get(sem, user_ask->pid);
	if (IS_ERR(holder))
		return PTR_ERR(holder);
	if (user_ask->pid == task_tgid(current))
		ksem_holder_retain(holder);
	ksem_request_init(request, holder, ask);
	return ksem_request_run(request, ask);
}

/*
 * Store the labels of a granted request, then collect it. Returns their number.
 *
 * A page fault can take for ever, so each copy runs without the lock. Meanwhile
 * the request may be revoked or, if it is polled, finished by another thread.
 */
int ksem_acquire_deliver(struct ksem_sem *sem, struct ksem_request *request,
			 const struct ksem_ioc_grant *grant)
{
	struct ksem_ioc_slot __user *to = u64_to_user_ptr(grant->slots);
	const struct ksem_uses *uses = &request->hold.opt.uses;
	struct ksem_ioc_slot slot;
	size_t size;
	bool fault;
	int nr;

	for (nr = 0; to && !request->result && nr < uses->nr; nr++) {
		slot.permits = uses->use[nr].permits;
		size = uses->use[nr].slot->label_size;
		memcpy(slot.label, uses->use[nr].slot->label, size);
		ksem_unlock(sem);
		fault = copy_to_user(to + nr, &slot, offsetof(struct ksem_ioc_slot, label) + size);
		ksem_lock(sem);
		if (fault)
			return -EFAULT;
	}
	return request->result ?: ksem_request_collect(request) ?: nr;
}

/* With the lock, so it fails rather than wait for a page. */
static bool ksem_acquire_store_label(struct ksem_ioc_slot __user *to, const struct ksem_slot *slot)
{
	bool stored = false;

	pagefault_disable();
	if (user_write_access_begin(to, sizeof(*to))) {
		unsafe_put_user(1, &to->permits, end);
		unsafe_copy_to_user(to->label, slot->label, slot->label_size, end);
		stored = true;
end:
		user_write_access_end();
	}
	pagefault_enable();
	return stored;
}

/* As ksem_queue_take(), with one slot if there are slots. KSEM_AGAIN if it needs a request. */
static int ksem_acquire_take(struct ksem_sem *sem, const struct ksem_user_ask *user_ask)
{
	struct ksem_ioc_slot __user *to = u64_to_user_ptr(user_ask->grant.slots);
	const struct ksem_ask *ask = &user_ask->ask;
	struct ksem_holder *holder;
	struct ksem_slot *slot;

	if (user_ask->pid != task_tgid(current) || ask->note || ksem_options_asked(ask))
		return KSEM_AGAIN;
	holder = ksem_holder_get(sem, user_ask->pid);
	if (IS_ERR(holder))
		return PTR_ERR(holder);
	ksem_holder_retain(holder);
	if (sem->plain)
		return ksem_queue_take(holder, ask->permits) ? 0 : KSEM_AGAIN;
	slot = ask->permits == 1 ? ksem_slot_peek(holder) : NULL;
	if (!slot || (to && !ksem_acquire_store_label(to, slot)))
		return KSEM_AGAIN;
	ksem_slot_take(holder, slot);
	return !!to;
}

static noinline int ksem_acquire_request(struct ksem_sem *sem, struct ksem_user_ask *user_ask)
{
	struct ksem_request request = {};
	int ret = ksem_acquire_start(sem, user_ask, &request) ?:
		  ksem_acquire_deliver(sem, &request, &user_ask->grant);

	if (request.hold.holder)
		ksem_request_finish(&request);
	return ret;
}

long ksem_ioctl_acquire(const struct ksem_call *call)
{
	struct ksem_sem *sem = call->sem;
	struct ksem_user_ask user_ask;
	int ret;

	ret = ksem_ask_read(&user_ask, call,
			    KSEM_ACQUIRE_PIDFD | KSEM_ACQUIRE_TRY | KSEM_ACQUIRE_DEADLINE);
	if (ret)
		return ret;
	ksem_lock(sem);
	ret = ksem_acquire_take(sem, &user_ask);
	if (ret == KSEM_AGAIN)
		ret = ksem_acquire_request(sem, &user_ask);
	ksem_unlock(sem);
	ksem_ask_free(&user_ask);
	return ret;
}

long ksem_up(struct ksem_sem *sem, u32 permits)
{
	int ret;

	if (!permits)
		return -EINVAL;
	ksem_lock(sem);
	ret = ksem_release(sem, task_tgid(current), permits, NULL);
	ksem_unlock(sem);
	return min(ret, 0);
}

long ksem_ioctl_release(const struct ksem_call *call)
{
	struct ksem_ioc_release_v2 all;
	const struct ksem_ioc_release *args = &all.base;
	struct ksem_which which;
	struct pid *pid;
	int ret;

	ret = ksem_args_read(call, &all, sizeof(all));
	if (ret)
		return ret;
	if (args->flags & ~(KSEM_RELEASE_PIDFD | KSEM_RELEASE_ALL) || args->reserved ||
	    !args->permits != !!(args->flags & KSEM_RELEASE_ALL) ||
	    (all.need && !args->label_len) ||
	    (call->sem->unowned && (args->flags || args->label_len)))
		return -EINVAL;
	ret = ksem_args_text(which.label, sizeof(which.label), args->label, args->label_len);
	if (ret)
		return ret;
	which.need = all.need;
	pid = ksem_args_process(args->flags & KSEM_RELEASE_PIDFD, args->pidfd);
	if (IS_ERR(pid))
		return PTR_ERR(pid);

	ksem_lock(call->sem);
	ret = ksem_release(call->sem, pid, args->permits, args->label_len ? &which : NULL);
	ksem_unlock(call->sem);
	put_pid(pid);
	return ret;
}

long ksem_ioctl_cache(const struct ksem_call *call)
{
	struct ksem_ioc_cache args;
	int ret;

	ret = ksem_args_read(call, &args, sizeof(args));
	if (ret)
		return ret;
	if (!args.permits || args.reserved || !IS_ALIGNED(args.word, sizeof(u64)))
		return -EINVAL;
	ret = ksem_cache_release(call->sem, args.permits, args.word);
	return ret == KSEM_AGAIN ? ksem_up(call->sem, args.permits) : ret;
}
