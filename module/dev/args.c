// SPDX-License-Identifier: GPL-2.0-only
/* Copying and checking the kinds of argument that several ioctls share. */
#include <linux/file.h>
#include <linux/slab.h>

#include "dev/dev.h"

/* Read the caller's structure, which may be an older or a newer version of @args. */
int ksem_args_read(const struct ksem_call *call, void *args, size_t size)
{
	return copy_struct_from_user(args, size, (void __user *)call->arg, call->size);
}

int ksem_args_write(const struct ksem_call *call, const void *args, size_t size)
{
	void __user *to = (void __user *)call->arg;

	size = min_t(size_t, size, call->size);
	return copy_to_user(to, args, size) || clear_user(to + size, call->size - size) ? -EFAULT : 0;
}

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

/* A list of labels as a string, for kvfree(); NULL if it is empty; or an ERR_PTR(). */
char *ksem_args_labels(u64 pointer, u32 len)
{
	char *text;
	int err;

	if (!len)
		return NULL;
	if (len >= KSEM_SLOTS_MAX * KSEM_LABEL_SIZE)
		return ERR_PTR(-E2BIG);
	text = kvmalloc(len + 1, GFP_KERNEL_ACCOUNT);
	if (!text)
		return ERR_PTR(-ENOMEM);
	err = ksem_args_text(text, len + 1, pointer, len);
	if (!err)
		return text;
	kvfree(text);
	return ERR_PTR(err);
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
	err = ksem_access_process(pid);
	if (!err && !ksem_process_exited(pid))
		return pid;
	put_pid(pid);
	return ERR_PTR(err ?: -ESRCH);
}
