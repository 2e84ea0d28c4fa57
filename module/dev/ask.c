// SPDX-License-Identifier: GPL-2.0-only
/* Reading a request for permits. */
#include <linux/slab.h>
#include <linux/time_namespace.h>

#include "dev/dev.h"
#include "options/labels.h"
#include "options/time_limit.h"

/* timens_ktime_to_host() is not exported. */
static ktime_t ksem_ask_deadline(const struct ksem_ioc_acquire *args)
{
	ktime_t deadline = min_t(u64, args->deadline_ns, KTIME_MAX);
	struct timespec64 ahead = {};
	s64 offset;

	if (!(args->flags & KSEM_ACQUIRE_DEADLINE))
		return args->flags & KSEM_ACQUIRE_TRY ? KSEM_NO_WAIT : KSEM_FOREVER;
	timens_add_monotonic(&ahead);
	/* Not timespec64_to_ns(), which on Linux 5.10 takes no negative time. */
	offset = ahead.tv_sec * NSEC_PER_SEC + ahead.tv_nsec;
	return offset >= 0 ? deadline - offset : ktime_add_safe(deadline, -offset);
}

int ksem_ask_check_grant(const struct ksem_ioc_grant *grant, u32 permits)
{
	if (grant->reserved)
		return -EINVAL;
	if (!grant->slots)
		return grant->room ? -EINVAL : 0;
	return grant->room < min_t(u32, permits, KSEM_SLOTS_MAX) ? -EINVAL : 0;
}

static int ksem_ask_check(const struct ksem_ioc_acquire *args, u32 allowed)
{
	if (!args->permits || args->flags & ~allowed || args->reserved[0] || args->reserved[1])
		return -EINVAL;
	if (args->flags & KSEM_ACQUIRE_DEADLINE ? args->flags & KSEM_ACQUIRE_TRY : args->deadline_ns)
		return -EINVAL;
	return ksem_ask_check_grant(&args->grant, args->permits);
}

/* This and the next are out of line, or every request would pay for clearing their buffers. */
static noinline int ksem_ask_read_note(struct ksem_ask *ask, const struct ksem_ioc_acquire *args)
{
	char note[KSEM_NOTE_SIZE];
	int err = ksem_args_text(note, sizeof(note), args->note, args->note_len);

	if (err || !*note)
		return err;
	ask->note = kstrdup(note, GFP_KERNEL_ACCOUNT);
	return ask->note ? 0 : -ENOMEM;
}

static noinline int ksem_ask_read_group(struct ksem_ask *ask,
					const struct ksem_ioc_acquire_v2 *args, u64 need)
{
	char *wants, with[KSEM_LABEL_SIZE];
	struct ksem_group *group;
	int err;

	err = ksem_args_text(with, sizeof(with), args->with, args->with_len);
	if (err)
		return err;
	wants = ksem_args_labels(args->wants, args->wants_len);
	if (IS_ERR(wants))
		return PTR_ERR(wants);
	group = ksem_group_parse(wants ?: "", with, need || args->want_flags & KSEM_WANT_DISTINCT);
	kvfree(wants);
	if (IS_ERR(group))
		return PTR_ERR(group);
	/* Too much for any slot stays too much. */
	if (need)
		group->need = min_t(u64, need, KSEM_SIZE_MAX + 1);
	ask->opt.group = group;
	ask->opt.in_service = args->want_flags & KSEM_WANT_IN_SERVICE;
	return 0;
}

static int ksem_ask_read_time_limit(struct ksem_ask *ask, const struct ksem_ioc_acquire_v3 *args,
				    const struct ksem_sem *sem)
{
	if (!args->max_hold_ns)
		return args->grace_ns ? -EINVAL : 0;
	if (args->max_hold_ns > KSEM_DURATION_MAX_NS || args->grace_ns > KSEM_DURATION_MAX_NS ||
	    sem->unowned)
		return -EINVAL;
	ask->opt.time_limit = ksem_time_limit_new();
	if (!ask->opt.time_limit)
		return -ENOMEM;
	ask->opt.time_limit->max_hold_ns = args->max_hold_ns;
	ask->opt.time_limit->grace_ns = args->grace_ns;
	return 0;
}

static int ksem_ask_read_process(struct ksem_user_ask *user_ask, const struct ksem_ioc_acquire *args)
{
	struct pid *pid = ksem_args_process(args->flags & KSEM_ACQUIRE_PIDFD, args->pidfd);

	if (IS_ERR(pid))
		return PTR_ERR(pid);
	user_ask->pid = pid;
	user_ask->by_pidfd = true;
	return 0;
}

/* Read a later version of the structure: what it adds into @ask, and the rest into @first. */
static noinline int ksem_ask_read_more(struct ksem_ask *ask, const struct ksem_call *call,
				       struct ksem_ioc_acquire *first)
{
	struct ksem_ioc_acquire_v3 all;
	const struct ksem_ioc_acquire_v2 *args = &all.base;
	int err = ksem_args_read(call, &all, sizeof(all));

	if (err)
		return err;
	if (args->want_flags & ~(KSEM_WANT_DISTINCT | KSEM_WANT_IN_SERVICE) ||
	    args->priority < -KSEM_PRIORITY_MAX || args->priority > KSEM_PRIORITY_MAX)
		return -EINVAL;
	*first = args->base;
	ask->opt.priority = args->priority;
	if (args->wants_len || args->with_len || args->want_flags || all.need)
		err = ksem_ask_read_group(ask, args, all.need);
	return err ?: ksem_ask_read_time_limit(ask, &all, call->sem);
}

/* Read a request that may have the @allowed flags. On success, call ksem_ask_free(). */
int ksem_ask_read(struct ksem_user_ask *user_ask, const struct ksem_call *call, u32 allowed)
{
	struct ksem_ask *ask = &user_ask->ask;
	struct ksem_ioc_acquire args;
	int err;

	*user_ask = (struct ksem_user_ask){ .pid = task_tgid(current) };
	if (call->size == sizeof(args))
		err = copy_from_user(&args, (void __user *)call->arg, sizeof(args)) ? -EFAULT : 0;
	else
		err = ksem_ask_read_more(ask, call, &args);
	err = err ?: ksem_ask_check(&args, call->sem->unowned ? allowed & ~KSEM_ACQUIRE_PIDFD : allowed);
	if (err)
		goto free;
	ask->permits = args.permits;
	ask->deadline = ksem_ask_deadline(&args);
	user_ask->grant = args.grant;
	if (args.note_len)
		err = ksem_ask_read_note(ask, &args);
	if (!err && (args.flags & KSEM_ACQUIRE_PIDFD || args.pidfd))
		err = ksem_ask_read_process(user_ask, &args);
	if (!err)
		return 0;
free:
	ksem_ask_free(user_ask);
	return err;
}

void ksem_ask_free(struct ksem_user_ask *user_ask)
{
	if (user_ask->by_pidfd)
		put_pid(user_ask->pid);
	if (user_ask->ask.note || ksem_options_asked(&user_ask->ask)) {
		kfree(user_ask->ask.note);
		kvfree(user_ask->ask.opt.group);
		ksem_time_limit_put(user_ask->ask.opt.time_limit);
	}
}
