// SPDX-License-Identifier: GPL-2.0-only
/*
 * An open file of a gate's node: every operation goes to the real file.
 *
 * The real file's operations are looked up on each call, and only once, because
 * a terminal that hangs up swaps them. The gate's file keeps the position.
 */
#include <linux/file.h>
#include <linux/module.h>
#include <linux/poll.h>
#include <linux/security.h>
#include <linux/uio.h>

#include "compat.h"
#include "core/share.h"
#include "fdinfo.h"
#include "gate/forward.h"

/* What fcntl(F_SETFL) and FIONBIO change without telling a driver */
#define KSEM_SHARED_FLAGS	(O_APPEND | O_NONBLOCK | O_NDELAY | O_DIRECT | O_NOATIME)
/* What a driver's open says about its file */
#define KSEM_SHARED_MODES	(FMODE_LSEEK | FMODE_PREAD | FMODE_PWRITE | FMODE_STREAM | \
				 FMODE_ATOMIC_POS | FMODE_NOWAIT | FMODE_CAN_ODIRECT)

typedef ssize_t ksem_iter_fn(struct kiocb *iocb, struct iov_iter *iter);

static void ksem_set_flags(struct file *file, unsigned int flags, unsigned int mask)
{
	lockdep_assert_held(&file->f_lock);
	file->f_flags = (file->f_flags & ~mask) | (flags & mask);
	ksem_update_iocb_flags(file);
}

static void ksem_copy_flags(struct file *to, const struct file *from, unsigned int mask)
{
	spin_lock(&to->f_lock);
	ksem_set_flags(to, READ_ONCE(from->f_flags), mask);
	spin_unlock(&to->f_lock);
}

static noinline void ksem_update_flags(struct ksem_open *open, const struct file *file)
{
	unsigned int flags;

	spin_lock(&open->real->f_lock);
	flags = READ_ONCE(file->f_flags);
	ksem_set_flags(open->real, flags, (flags ^ open->flags) & KSEM_SHARED_FLAGS);
	WRITE_ONCE(open->flags, flags);
	spin_unlock(&open->real->f_lock);
}

/* The real file, after passing on flags that have changed. Its driver may set others. */
static struct file *ksem_real(struct file *file)
{
	struct ksem_open *open = file->private_data;

	if (unlikely(READ_ONCE(file->f_flags) != READ_ONCE(open->flags)))
		ksem_update_flags(open, file);
	return open->real;
}

#define ksem_op(real, op)	(READ_ONCE((real)->f_op)->op)

/* Always synchronous. @pos is NULL for a stream. */
static ssize_t ksem_forward_iter(struct file *real, ksem_iter_fn *op, struct iov_iter *iter,
				 loff_t *pos, int flags)
{
	struct kiocb iocb;
	ssize_t ret;

	if (!op)
		return -EINVAL;
	init_sync_kiocb(&iocb, real);
	iocb.ki_flags |= flags & (IOCB_NOWAIT | IOCB_APPEND | IOCB_DSYNC | IOCB_SYNC);
	iocb.ki_pos = pos ? *pos : 0;
	ret = op(&iocb, iter);
	if (pos)
		*pos = iocb.ki_pos;
	return ret;
}

static ssize_t ksem_forward_read(struct file *file, char __user *buf, size_t len, loff_t *pos)
{
	struct file *real = ksem_real(file);
	const struct file_operations *fops = READ_ONCE(real->f_op);
	struct iov_iter iter;

	if (fops->read)
		return fops->read(real, buf, len, pos);
	iov_iter_ubuf(&iter, ITER_DEST, buf, len);
	return ksem_forward_iter(real, fops->read_iter, &iter, pos, 0);
}

static ssize_t ksem_forward_write(struct file *file, const char __user *buf, size_t len,
				  loff_t *pos)
{
	struct file *real = ksem_real(file);
	const struct file_operations *fops = READ_ONCE(real->f_op);
	struct iov_iter iter;

	if (fops->write)
		return fops->write(real, buf, len, pos);
	iov_iter_ubuf(&iter, ITER_SOURCE, (void __user *)buf, len);
	return ksem_forward_iter(real, fops->write_iter, &iter, pos, 0);
}

static ssize_t ksem_forward_read_iter(struct kiocb *iocb, struct iov_iter *iter)
{
	struct file *real = ksem_real(iocb->ki_filp);

	return ksem_forward_iter(real, ksem_op(real, read_iter), iter, &iocb->ki_pos,
				 iocb->ki_flags);
}

static ssize_t ksem_forward_write_iter(struct kiocb *iocb, struct iov_iter *iter)
{
	struct file *real = ksem_real(iocb->ki_filp);

	return ksem_forward_iter(real, ksem_op(real, write_iter), iter, &iocb->ki_pos,
				 iocb->ki_flags);
}

static ssize_t ksem_forward_splice_read(struct file *file, loff_t *pos,
					struct pipe_inode_info *pipe, size_t len, unsigned int flags)
{
	struct file *real = ksem_real(file);
	typeof(real->f_op->splice_read) op = ksem_op(real, splice_read);

	return op ? op(real, pos, pipe, len, flags) : -EINVAL;
}

static ssize_t ksem_forward_splice_write(struct pipe_inode_info *pipe, struct file *file,
					 loff_t *pos, size_t len, unsigned int flags)
{
	struct file *real = ksem_real(file);
	typeof(real->f_op->splice_write) op = ksem_op(real, splice_write);

	return op ? op(pipe, real, pos, len, flags) : -EINVAL;
}

static loff_t ksem_forward_llseek(struct file *file, loff_t offset, int whence)
{
	struct file *real = ksem_real(file);
	loff_t ret;

	real->f_pos = file->f_pos;
	ret = vfs_llseek(real, offset, whence);
	file->f_pos = real->f_pos;
	return ret;
}

typedef long ksem_ioctl_fn(struct file *file, unsigned int cmd, unsigned long arg);

/* A driver's ioctl may read or set the position. */
static long ksem_forward_call(struct file *file, struct file *real, ksem_ioctl_fn *op,
			      unsigned int cmd, unsigned long arg)
{
	loff_t pos = file->f_pos;
	long ret;

	if (!op)
		return -ENOTTY;
	real->f_pos = pos;
	ret = op(real, cmd, arg);
	if (real->f_pos != pos)
		file->f_pos = real->f_pos;
	return ret;
}

static long ksem_forward_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	struct file *real = ksem_real(file);

	return security_file_ioctl(real, cmd, arg) ?:
	       ksem_forward_call(file, real, ksem_op(real, unlocked_ioctl), cmd, arg);
}

static long ksem_forward_compat_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	struct file *real = ksem_real(file);

	return security_file_ioctl_compat(real, cmd, arg) ?:
	       ksem_forward_call(file, real, ksem_op(real, compat_ioctl), cmd, arg);
}

static __poll_t ksem_forward_poll(struct file *file, struct poll_table_struct *table)
{
	return vfs_poll(ksem_real(file), table);
}

static int ksem_forward_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct file *real = ksem_real(file);
	int err;

	if (!can_mmap_file(real))
		return -ENODEV;
	if (!ksem_may_set_file(vma))
		return -EINVAL;
	vma_set_file(vma, real);
	err = vfs_mmap(real, vma);
	/* After a failure, Linux 5.10 drops the file that it began with. */
	if (err)
		vma_set_file(vma, file);
	return err;
}

static int ksem_forward_fsync(struct file *file, loff_t start, loff_t end, int datasync)
{
	return vfs_fsync_range(ksem_real(file), start, end, datasync);
}

/* SIGIO goes to the real file's owner, but F_SETOWN and F_SETSIG set the gate's. */
static int ksem_copy_owner(struct file *real, struct file *file)
{
	struct fown_struct *owner = file_f_owner(file);
	enum pid_type type;
	struct pid *pid;
	int err;

	if (!owner)
		return 0;
	err = file_f_owner_allocate(real);
	if (err)
		return err;

	read_lock_irq(&owner->lock);
	pid = get_pid(owner->pid);
	type = owner->pid_type;
	read_unlock_irq(&owner->lock);
	if (pid)
		__f_setown(real, pid, type, 1);
	put_pid(pid);
	file_f_owner(real)->signum = READ_ONCE(owner->signum);
	return 0;
}

static int ksem_forward_fasync(int fd, struct file *file, int on)
{
	struct file *real = ksem_real(file);
	typeof(real->f_op->fasync) op = ksem_op(real, fasync);
	int ret;

	if (!op)
		return 0;
	ret = (on ? ksem_copy_owner(real, file) : 0) ?: op(fd, real, on);
	ksem_copy_flags(file, real, FASYNC);
	return ret;
}

static int ksem_forward_flush(struct file *file, fl_owner_t id)
{
	struct file *real = ksem_real(file);
	typeof(real->f_op->flush) op = ksem_op(real, flush);

	return op ? op(real, id) : 0;
}

static void ksem_forward_show_fdinfo(struct seq_file *m, struct file *file)
{
	struct ksem_open *open = file->private_data;

	ksem_show_fdinfo(m, ksem_share_sem(open->share));
}

/* The task runs the real release, and so frees the open, before close() returns. */
static int ksem_forward_release(struct inode *inode, struct file *file)
{
	fput(ksem_real(file));
	return 0;
}

#define KSEM_FORWARD_FOPS(read_iter_op, write_iter_op) {	\
	.owner = THIS_MODULE,					\
	.read = ksem_forward_read,				\
	.write = ksem_forward_write,				\
	.read_iter = read_iter_op,				\
	.write_iter = write_iter_op,				\
	.splice_read = ksem_forward_splice_read,		\
	.splice_write = ksem_forward_splice_write,		\
	.llseek = ksem_forward_llseek,				\
	.unlocked_ioctl = ksem_forward_ioctl,			\
	.compat_ioctl = ksem_forward_compat_ioctl,		\
	.poll = ksem_forward_poll,				\
	.mmap = ksem_forward_mmap,				\
	.fsync = ksem_forward_fsync,				\
	.fasync = ksem_forward_fasync,				\
	.flush = ksem_forward_flush,				\
	.show_fdinfo = ksem_forward_show_fdinfo,		\
	.release = ksem_forward_release,			\
}

/* Without read_iter or write_iter, the VFS splits a vector up, as it would for the driver. */
static const struct file_operations ksem_forward_fops[2][2] = {
	[false][false] = KSEM_FORWARD_FOPS(NULL, NULL),
	[false][true] = KSEM_FORWARD_FOPS(NULL, ksem_forward_write_iter),
	[true][false] = KSEM_FORWARD_FOPS(ksem_forward_read_iter, NULL),
	[true][true] = KSEM_FORWARD_FOPS(ksem_forward_read_iter, ksem_forward_write_iter),
};

/* Make @file, which is being opened, stand for @open's real file. */
void ksem_forward_start(struct file *file, struct ksem_open *open)
{
	const struct file *real = open->real;
	const struct file_operations *fops = READ_ONCE(real->f_op);

	file->private_data = open;
	file->f_mode = (file->f_mode & ~KSEM_SHARED_MODES) | (real->f_mode & KSEM_SHARED_MODES);
	file->f_pos = real->f_pos;
	/* The real file was opened without O_DIRECT, and gets it with the first call. */
	ksem_copy_flags(file, real, KSEM_SHARED_FLAGS & ~O_DIRECT);
	open->flags = file->f_flags & ~O_DIRECT;
	replace_fops(file, fops_get(&ksem_forward_fops[!!fops->read_iter][!!fops->write_iter]));
}

/* The open that @file, which may be any, stands for; or NULL. */
struct ksem_open *ksem_forward_open(const struct file *file)
{
	const struct file_operations *fops = READ_ONCE(file->f_op);

	return fops->release == ksem_forward_release ? file->private_data : NULL;
}
