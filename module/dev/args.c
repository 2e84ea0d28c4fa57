// SPDX-License-Identifier: GPL-2.0-only
/* Copying in and checking the arguments that several ioctls share. */
#include <linux/file.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/time_namespace.h>
#include <linux/uaccess.h>

#include "compat.h"
#include "dev/device.h"

#define KSEM_CONFIG_ALL		(2 * KSEM_CONFIG_INITIAL - 1)

/* Copy @len bytes to @text, which has @size, as a string. */
int ksem_args_text(char *text, size_t size, u64 pointer, u32 len)
{
	if (len >= size)
		return -EINVAL;
	if (len && copy_from_user(text, u64_to_user_ptr(pointer), len))
		return -EFAULT;
	text[len] = '\0';
	return strlen(text) == len ? 0 : -EINVAL;
}

static int ksem_args_slots(struct ksem_config *config, u64 pointer, u32 len)
{
	struct ksem_slots *slots;
	char *text;
	int err;

	if (!len)
		return 0;
	if (len >= KSEM_SLOTS_MAX * KSEM_LABEL_SIZE)
		return -E2BIG;
	text = kvmalloc(len + 1, GFP_KERNEL_ACCOUNT);
	if (!text)
		return -ENOMEM;
	err = ksem_args_text(text, len + 1, pointer, len);
	slots = err ? ERR_PTR(err) : ksem_slots_parse(text);
	kvfree(text);
	if (IS_ERR(slots))
		return PTR_ERR(slots);
	config->slots = slots;
	return 0;
}

/* The settings whose fields are not zero. */
static u32 ksem_config_filled(const struct ksem_ioc_config *args)
{
	return (args->limit ? KSEM_CONFIG_LIMIT : 0) |
	       (args->slots || args->slots_len ? KSEM_CONFIG_SLOTS : 0) |
	       (args->per_slot ? KSEM_CONFIG_PER_SLOT : 0) |
	       (args->max_waiters ? KSEM_CONFIG_MAX_WAITERS : 0) |
	       (args->mode ? KSEM_CONFIG_MODE : 0) |
	       (args->owner ? KSEM_CONFIG_OWNER : 0) |
	       (args->group ? KSEM_CONFIG_GROUP : 0) |
	       (args->initial ? KSEM_CONFIG_INITIAL : 0);
}

/* On success, the caller frees @config->slots. */
int ksem_args_config(struct ksem_config *config, const struct ksem_ioc_config *args)
{
	if (args->set & ~KSEM_CONFIG_ALL || ksem_config_filled(args) & ~args->set ||
	    ksem_nonzero(args->reserved) || args->mode & ~0777)
		return -EINVAL;

	*config = (struct ksem_config){
		.set = args->set,
		.limit = args->limit,
		.per_slot = args->per_slot,
		.max_waiters = args->max_waiters,
		.initial = args->initial,
		.mode = args->mode,
		.uid = make_kuid(current_user_ns(), args->owner),
		.gid = make_kgid(current_user_ns(), args->group),
	};
	if ((args->set & KSEM_CONFIG_OWNER && !uid_valid(config->uid)) ||
	    (args->set & KSEM_CONFIG_GROUP && !gid_valid(config->gid)))
		return -EINVAL;
	return ksem_args_slots(config, args->slots, args->slots_len);
}

/* A pidfd may stand for any thread; permits belong to the whole process. */
static struct pid *ksem_args_pidfd(int pidfd)
{
	struct file *file = fget(pidfd);
	struct task_struct *task;
	struct pid *pid;

	if (!file)
		return ERR_PTR(-EBADF);
	pid = ksem_pidfd_pid(file);
	if (pid) {
		rcu_read_lock();
		task = pid_task(pid, PIDTYPE_PID);
		pid = (task ? get_task_pid(task, PIDTYPE_TGID) : NULL) ?: ERR_PTR(-ESRCH);
		rcu_read_unlock();
	}
	fput(file);
	return pid ?: ERR_PTR(-EBADF);
}

/* The process that a call acts for, with a reference. */
struct pid *ksem_args_process(bool by_pidfd, int pidfd)
{
	struct pid *pid;
	int err;

	if (!by_pidfd)
		return pidfd ? ERR_PTR(-EINVAL) : get_pid(task_tgid(current));

	pid = ksem_args_pidfd(pidfd);
	if (IS_ERR(pid))
		return pid;
	err = pid_vnr(pid) ? kill_pid(pid, 0, 0) : -EPERM;
	if (!err && !ksem_process_exited(pid))
		return pid;
	put_pid(pid);
	/* A security module may have said EACCES, which here means the handle. */
	return ERR_PTR(!err || err == -ESRCH ? -ESRCH : -EPERM);
}

/* timens_ktime_to_host() is not exported. */
static ktime_t ksem_args_deadline(u64 deadline_ns)
{
	ktime_t deadline = min_t(u64, deadline_ns, KTIME_MAX);
	struct timespec64 ahead = {};
	s64 offset;

	timens_add_monotonic(&ahead);
	offset = timespec64_to_ns(&ahead);
	return offset >= 0 ? deadline - offset : ktime_add_safe(deadline, -offset);
}

int ksem_args_grant(const struct ksem_ioc_grant *grant, u32 permits)
{
	if (grant->reserved)
		return -EINVAL;
	if (!grant->slots)
		return grant->room ? -EINVAL : 0;
	return grant->room < min_t(u32, permits, KSEM_SLOTS_MAX) ? -EINVAL : 0;
}

/* Read a request that may have the @allowed flags. On success, call ksem_ask_free(). */
int ksem_args_ask(struct ksem_ask *ask, const struct ksem_sem *sem, const void __user *argp,
		   u32 allowed)
{
	struct ksem_ioc_acquire args;
	char note[KSEM_NOTE_SIZE];
	int err;

	if (copy_from_user(&args, argp, sizeof(args)))
		return -EFAULT;
	if (!args.permits || args.flags & ~allowed || ksem_nonzero(args.reserved) ||
	    (args.flags & KSEM_ACQUIRE_PIDFD && sem->unowned))
		return -EINVAL;
	if (args.flags & KSEM_ACQUIRE_DEADLINE ? args.flags & KSEM_ACQUIRE_TRY : args.deadline_ns)
		return -EINVAL;
	err = ksem_args_grant(&args.grant, args.permits) ?:
	      ksem_args_text(note, sizeof(note), args.note, args.note_len);
	if (err)
		return err;

	*ask = (struct ksem_ask){
		.permits = args.permits,
		.deadline = KSEM_FOREVER,
		.grant = args.grant,
	};
	if (args.flags & KSEM_ACQUIRE_TRY)
		ask->deadline = KSEM_NO_WAIT;
	if (args.flags & KSEM_ACQUIRE_DEADLINE)
		ask->deadline = ksem_args_deadline(args.deadline_ns);

	ask->pid = ksem_args_process(args.flags & KSEM_ACQUIRE_PIDFD, args.pidfd);
	if (IS_ERR(ask->pid))
		return PTR_ERR(ask->pid);
	if (!args.note_len)
		return 0;
	ask->note = kstrdup(note, GFP_KERNEL_ACCOUNT);
	if (ask->note)
		return 0;
	put_pid(ask->pid);
	return -ENOMEM;
}

void ksem_ask_free(struct ksem_ask *ask)
{
	put_pid(ask->pid);
	kfree(ask->note);
}
