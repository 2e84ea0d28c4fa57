// SPDX-License-Identifier: GPL-2.0-only
/* The descriptor of KSEM_IOC_WATCH, from which events are read. */
#include <linux/anon_inodes.h>
#include <linux/fs.h>
#include <linux/log2.h>
#include <linux/module.h>
#include <linux/poll.h>
#include <linux/slab.h>

#include "dev/dev.h"
#include "options/watcher.h"

/* The bytes of whole records at the start of the @size bytes at @records. */
static size_t ksem_watch_whole(const void *records, size_t size)
{
	const struct ksem_rec_event *record;
	size_t whole;

	for (whole = 0; size - whole >= sizeof(*record); whole += record->size) {
		record = records + whole;
		if (record->size > size - whole)
			break;
	}
	return whole;
}

/* Records leave the ring only once they have been delivered, so a fault loses none. */
static ssize_t ksem_watch_take(struct ksem_watcher *watcher, char __user *to, size_t room)
{
	size_t size = ksem_watcher_ready(watcher);
	void *records;
	ssize_t ret;

	if (!size)
		return -EAGAIN;
	size = min(size, room);
	records = kvmalloc(size, GFP_KERNEL_ACCOUNT);
	if (!records)
		return -ENOMEM;
	size = ksem_watch_whole(records, kfifo_out_peek(&watcher->ring, records, size));
	if (!size)
		ret = -EMSGSIZE;
	else if (copy_to_user(to, records, size))
		ret = -EFAULT;
	else
		ret = kfifo_out(&watcher->ring, records, size);
	kvfree(records);
	return ret;
}

static ssize_t ksem_watch_read(struct file *file, char __user *to, size_t room, loff_t *pos)
{
	struct ksem_watcher *watcher = file->private_data;
	ssize_t ret;

	if (mutex_lock_killable(&watcher->read_lock))
		return -EINTR;
	ret = ksem_watch_take(watcher, to, room);
	mutex_unlock(&watcher->read_lock);
	return ret;
}

static __poll_t ksem_watch_poll(struct file *file, struct poll_table_struct *table)
{
	struct ksem_watcher *watcher = file->private_data;

	poll_wait(file, &watcher->wait, table);
	return ksem_watcher_ready(watcher) ? EPOLLIN | EPOLLRDNORM : 0;
}

static void ksem_watch_show_fdinfo(struct seq_file *m, struct file *file)
{
	struct ksem_watcher *watcher = file->private_data;

	ksem_show_fdinfo(m, watcher->sem);
}

static void ksem_watch_end(struct ksem_watcher *watcher)
{
	struct ksem_sem *sem = watcher->sem;

	if (sem)
		ksem_lock(sem);
	ksem_watcher_stop(watcher);
	if (sem) {
		ksem_unlock(sem);
		ksem_sem_put(sem);
	}
	ksem_watcher_free(watcher);
}

static int ksem_watch_release(struct inode *inode, struct file *file)
{
	ksem_watch_end(file->private_data);
	return 0;
}

static const struct file_operations ksem_watch_fops = {
	.owner = THIS_MODULE,
	.read = ksem_watch_read,
	.poll = ksem_watch_poll,
	.show_fdinfo = ksem_watch_show_fdinfo,
	.release = ksem_watch_release,
};

/* Cached permits make no events, so those in sight are recalled; no more are cached. */
static int ksem_watch_begin(struct ksem_watcher *watcher, struct ksem_sem *sem)
{
	int err;

	if (!sem) {
		err = ksem_watcher_start(watcher, NULL);
		if (!err)
			ksem_cache_recall_everywhere(false);
		return err;
	}
	watcher->sem = ksem_sem_get(sem);
	ksem_lock(sem);
	err = ksem_options_need(sem);
	ksem_cache_recall_all(sem);
	err = err ?: ksem_watcher_start(watcher, sem);
	ksem_unlock(sem);
	return err;
}

long ksem_ioctl_watch(const struct ksem_call *call)
{
	struct ksem_watcher *watcher;
	struct ksem_ioc_watch args;
	bool all;
	int ret;

	ret = ksem_args_read(call, &args, sizeof(args));
	if (ret)
		return ret;
	all = args.flags & KSEM_WATCH_ALL;
	args.size = args.size ?: KSEM_WATCH_SIZE_DEFAULT;
	if (args.flags & ~KSEM_WATCH_ALL || args.size < KSEM_WATCH_SIZE_MIN ||
	    args.size > KSEM_WATCH_SIZE_MAX)
		return -EINVAL;
	if (!all && !(call->rights & KSEM_OPEN_LOOK))
		return call->sem ? -EACCES : -EBADFD;

	watcher = ksem_watcher_new(roundup_pow_of_two(args.size));
	if (!watcher)
		return -ENOMEM;
	ret = ksem_watch_begin(watcher, all ? NULL : call->sem) ?:
	      anon_inode_getfd("[ksem-watch]", &ksem_watch_fops, watcher, O_RDONLY | O_CLOEXEC);
	if (ret < 0)
		ksem_watch_end(watcher);
	return ret;
}
