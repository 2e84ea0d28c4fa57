// SPDX-License-Identifier: GPL-2.0-only
/* Polled requests: a descriptor that waits in the queue with no task behind it. */
#include <linux/anon_inodes.h>
#include <linux/file.h>
#include <linux/module.h>
#include <linux/poll.h>
#include <linux/slab.h>

#include "dev/dev.h"

/**
 * struct ksem_polled - the file behind a polled request
 * @request: under @sem's lock; has no holder before it begins and once finished
 * @sem: a reference
 * @maker: the process that may collect or cancel it
 * @permits: what it asked for
 * @wait: for poll
 */
struct ksem_polled {
	struct ksem_request request;
	struct ksem_sem *sem;
	struct pid *maker;
	u32 permits;
	struct wait_queue_head wait;
};

static int ksem_polled_finish(struct ksem_polled *polled)
{
	lockdep_assert_held(&polled->sem->lock);
	if (!polled->request.hold.holder)
		return -EALREADY;
	ksem_request_finish(&polled->request);
	return 0;
}

static int ksem_polled_cancel(struct ksem_polled *polled)
{
	int err;

	ksem_lock(polled->sem);
	err = ksem_polled_finish(polled);
	ksem_unlock(polled->sem);
	return err;
}

static int ksem_polled_collect(struct ksem_polled *polled, const struct ksem_call *call)
{
	struct ksem_ioc_grant grant;
	int ret;

	ret = ksem_args_read(call, &grant, sizeof(grant)) ?:
	      ksem_ask_check_grant(&grant, polled->permits);
	if (ret)
		return ret;

	ksem_lock(polled->sem);
	ret = ksem_acquire_deliver(polled->sem, &polled->request, &grant);
	if (ret == KSEM_WAITING)
		ret = -EAGAIN;
	else
		ksem_polled_finish(polled);
	ksem_unlock(polled->sem);
	return ret;
}

static long ksem_polled_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	struct ksem_call call = { .size = _IOC_SIZE(cmd), .arg = arg };
	struct ksem_polled *polled = file->private_data;
	int err = cmd == KSEM_IOC_CANCEL ? 0 : ksem_args_match(cmd, KSEM_IOC_COLLECT);

	if (err)
		return err;
	if (polled->maker != task_tgid(current))
		return -EPERM;
	if (cmd != KSEM_IOC_CANCEL)
		return ksem_polled_collect(polled, &call);
	return arg ? -EINVAL : ksem_polled_cancel(polled);
}

static __poll_t ksem_polled_poll(struct file *file, struct poll_table_struct *table)
{
	struct ksem_polled *polled = file->private_data;
	int result;

	poll_wait(file, &polled->wait, table);
	/* This may be what ksem_pending_wake_poller() woke it for. */
	if (READ_ONCE(polled->sem->has_pending)) {
		ksem_lock(polled->sem);
		ksem_unlock(polled->sem);
	}
	result = READ_ONCE(polled->request.result);
	if (result == KSEM_WAITING)
		return 0;
	return EPOLLIN | EPOLLRDNORM | (result && result != KSEM_FINISHED ? EPOLLPRI : 0);
}

static void ksem_polled_show_fdinfo(struct seq_file *m, struct file *file)
{
	struct ksem_polled *polled = file->private_data;

	ksem_show_fdinfo(m, polled->sem);
}

static int ksem_polled_release(struct inode *inode, struct file *file)
{
	struct ksem_polled *polled = file->private_data;

	ksem_polled_cancel(polled);
	ksem_sem_put(polled->sem);
	put_pid(polled->maker);
	kfree(polled);
	return 0;
}

static const struct file_operations ksem_polled_fops = {
	.owner = THIS_MODULE,
	.unlocked_ioctl = ksem_polled_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
	.poll = ksem_polled_poll,
	.show_fdinfo = ksem_polled_show_fdinfo,
	.release = ksem_polled_release,
};

static struct file *ksem_polled_new(struct ksem_sem *sem, u32 permits)
{
	struct ksem_polled *polled = kzalloc(sizeof(*polled), GFP_KERNEL_ACCOUNT);
	struct file *file;

	if (!polled)
		return ERR_PTR(-ENOMEM);
	file = anon_inode_getfile("[ksem-request]", &ksem_polled_fops, polled, O_RDONLY);
	if (IS_ERR(file)) {
		kfree(polled);
		return file;
	}
	polled->sem = ksem_sem_get(sem);
	polled->maker = get_pid(task_tgid(current));
	polled->permits = permits;
	init_waitqueue_head(&polled->wait);
	return file;
}

static int ksem_polled_submit(struct ksem_polled *polled, struct ksem_user_ask *user_ask)
{
	int err;

	user_ask->ask.flags = KSEM_WHO_POLLED;
	user_ask->ask.poll = &polled->wait;
	ksem_lock(polled->sem);
	err = ksem_acquire_start(polled->sem, user_ask, &polled->request);
	ksem_unlock(polled->sem);
	return err == KSEM_WAITING ? 0 : err;
}

/* All that can fail comes before the request joins the queue. */
static int ksem_polled_open(struct ksem_sem *sem, struct ksem_user_ask *user_ask)
{
	int err, fd = get_unused_fd_flags(O_CLOEXEC);
	struct file *file;

	if (fd < 0)
		return fd;
	file = ksem_polled_new(sem, user_ask->ask.permits);
	if (IS_ERR(file)) {
		err = PTR_ERR(file);
		goto put_fd;
	}
	err = ksem_polled_submit(file->private_data, user_ask);
	if (err)
		goto put_file;
	fd_install(fd, file);
	return fd;

put_file:
	fput(file);
put_fd:
	put_unused_fd(fd);
	return err;
}

long ksem_ioctl_request(const struct ksem_call *call)
{
	struct ksem_user_ask user_ask;
	int ret;

	ret = ksem_ask_read(&user_ask, call, KSEM_ACQUIRE_PIDFD);
	if (ret)
		return ret;
	ret = user_ask.grant.slots ? -EINVAL : ksem_sem_check_refs(call->sem, true);
	ret = ret ?: ksem_polled_open(call->sem, &user_ask);
	ksem_ask_free(&user_ask);
	return ret;
}
