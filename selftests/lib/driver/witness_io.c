// SPDX-License-Identifier: GPL-2.0-only
/* What the witness's open files do. */
#include <linux/cred.h>
#include <linux/kfifo.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/poll.h>
#include <linux/uaccess.h>
#include <linux/vmalloc.h>

#include "witness.h"
#include "witness_io.h"

static char *memory;

static long witness_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	struct witness_state state = {
		.f_flags = file->f_flags,
		.uid = from_kuid(&init_user_ns, file->f_cred->euid),
		.minor = iminor(file_inode(file)),
	};

	switch (cmd) {
	case WITNESS_IOC_STATE:
		return copy_to_user((void __user *)arg, &state, sizeof(state)) ? -EFAULT : 0;
	case WITNESS_IOC_ECHO:
		return arg;
	default:
		return -ENOTTY;
	}
}

static ssize_t memory_read(struct file *file, char __user *to, size_t size, loff_t *pos)
{
	return simple_read_from_buffer(to, size, pos, memory, WITNESS_SIZE);
}

static ssize_t memory_write(struct file *file, const char __user *from, size_t size, loff_t *pos)
{
	if (*pos >= WITNESS_SIZE)
		return -ENOSPC;
	return simple_write_to_buffer(memory, WITNESS_SIZE, pos, from, size);
}

static loff_t memory_llseek(struct file *file, loff_t offset, int whence)
{
	return fixed_size_llseek(file, offset, whence, WITNESS_SIZE);
}

static int memory_mmap(struct file *file, struct vm_area_struct *vma)
{
	return remap_vmalloc_range(vma, memory, vma->vm_pgoff);
}

const struct file_operations witness_classic_fops = {
	.owner = THIS_MODULE,
	.open = witness_open,
	.release = witness_release,
	.read = memory_read,
	.write = memory_write,
	.llseek = memory_llseek,
	.mmap = memory_mmap,
	.unlocked_ioctl = witness_ioctl,
};

static DEFINE_MUTEX(stream_lock);
static DEFINE_KFIFO(stream, char, 256);	/* stream_lock, as is the next */
static unsigned int stream_users;
static DECLARE_WAIT_QUEUE_HEAD(stream_wait);

static int stream_node_open(struct inode *inode, struct file *file)
{
	int err = witness_open(inode, file);

	if (err)
		return err;
	mutex_lock(&stream_lock);
	stream_users++;
	mutex_unlock(&stream_lock);
	return stream_open(inode, file);
}

static int stream_release(struct inode *inode, struct file *file)
{
	mutex_lock(&stream_lock);
	if (!--stream_users)
		kfifo_reset(&stream);
	mutex_unlock(&stream_lock);
	return witness_release(inode, file);
}

static ssize_t stream_read(struct file *file, char __user *to, size_t size, loff_t *pos)
{
	unsigned int done = 0;
	int err = 0;

	while (size && !done && !err) {
		if (kfifo_is_empty(&stream) && (file->f_flags & O_NONBLOCK))
			return -EAGAIN;
		if (wait_event_interruptible(stream_wait, !kfifo_is_empty(&stream)))
			return -ERESTARTSYS;
		mutex_lock(&stream_lock);
		err = kfifo_to_user(&stream, to, size, &done);
		mutex_unlock(&stream_lock);
	}
	return err ?: (ssize_t)done;
}

static ssize_t stream_write(struct file *file, const char __user *from, size_t size, loff_t *pos)
{
	unsigned int done = 0;
	int err;

	mutex_lock(&stream_lock);
	err = kfifo_is_full(&stream) ? -ENOSPC : kfifo_from_user(&stream, from, size, &done);
	mutex_unlock(&stream_lock);
	if (err)
		return err;
	wake_up_interruptible(&stream_wait);
	return done;
}

static __poll_t stream_poll(struct file *file, poll_table *table)
{
	poll_wait(file, &stream_wait, table);
	return (kfifo_is_empty(&stream) ? 0 : EPOLLIN | EPOLLRDNORM) |
	       (kfifo_is_full(&stream) ? 0 : EPOLLOUT | EPOLLWRNORM);
}

const struct file_operations witness_stream_fops = {
	.owner = THIS_MODULE,
	.open = stream_node_open,
	.release = stream_release,
	.read = stream_read,
	.write = stream_write,
	.poll = stream_poll,
	.unlocked_ioctl = witness_ioctl,
};

int witness_io_init(void)
{
	memory = vmalloc_user(WITNESS_SIZE);
	return memory ? 0 : -ENOMEM;
}

void witness_io_exit(void)
{
	vfree(memory);
}
