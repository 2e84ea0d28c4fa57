// SPDX-License-Identifier: GPL-2.0-only
/*
 * The jobserver's file. Clients insist on a FIFO, and some on one that has a path. So it has an
 * inode of its own that stat() calls a FIFO, and that /proc/PID/fd/N opens again. The kernel
 * knows a pipe by its file operations, and never takes this for one.
 *
 * An O_PATH descriptor has the dentry but not those operations. So the dentry owns the jobserver,
 * and the file system pins the module, and is mounted only while there are jobservers.
 */
#include <linux/file.h>
#include <linux/fs_context.h>
#include <linux/module.h>
#include <linux/mount.h>
#include <linux/poll.h>
#include <linux/pseudo_fs.h>
#include <linux/seq_file.h>
#include <linux/uaccess.h>

#include <asm/ioctls.h>

#include "jobserver/internal.h"
#include "jobserver/jobserver.h"

#define KSEM_FIFO_MAGIC	0x6b73656a

static struct vfsmount *ksem_fifo_mount;
static int ksem_fifo_pins;

static struct ksem_jobserver *ksem_fifo_server(const struct file *file)
{
	return file->f_path.dentry->d_fsdata;
}

/* Asynchronous I/O can get here in a kernel thread, which must not become a holder. */
static bool ksem_fifo_in_process(void)
{
	return !(current->flags & PF_KTHREAD);
}

/* One byte at a time: a client that offers a large buffer does not mean to take every token. */
static ssize_t ksem_fifo_read(struct file *file, char __user *buffer, size_t size, loff_t *pos)
{
	struct ksem_jobserver *server = ksem_fifo_server(file);
	int err;

	if (!ksem_fifo_in_process())
		return -EINVAL;
	if (!size)
		return 0;
	err = file->f_flags & O_NONBLOCK ? ksem_tokens_try(server) : ksem_tokens_wait(server);
	if (err)
		return err;
	if (!put_user('+', buffer))
		return 1;
	ksem_tokens_return(server, 1);
	return -EFAULT;
}

/* The bytes mean nothing, so they are not read. */
static ssize_t ksem_fifo_write(struct file *file, const char __user *buffer, size_t size, loff_t *pos)
{
	if (size)
		ksem_tokens_return(ksem_fifo_server(file), size);
	return size;
}

static __poll_t ksem_fifo_poll(struct file *file, struct poll_table_struct *table)
{
	struct ksem_jobserver *server = ksem_fifo_server(file);
	__poll_t events = file->f_mode & FMODE_WRITE ? EPOLLOUT | EPOLLWRNORM : 0;

	poll_wait(file, &server->wait, table);
	/* A poll is a request for a token, unless it is only for writing. */
	if (!(file->f_mode & FMODE_READ) || !(poll_requested_events(table) & (EPOLLIN | EPOLLRDNORM)))
		return events;
	if (!ksem_fifo_in_process() || ksem_tokens_poll(server))
		events |= EPOLLIN | EPOLLRDNORM;
	return events;
}

static long ksem_fifo_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	int count;

	if (cmd != FIONREAD)
		return -ENOTTY;
	count = ksem_tokens_count(ksem_fifo_server(file));
	return put_user(count, (int __user *)arg);
}

static void ksem_fifo_show_fdinfo(struct seq_file *m, struct file *file)
{
	seq_printf(m, "ksem-name:\t%s\n", ksem_fifo_server(file)->sem->name);
}

static const struct file_operations ksem_fifo_fops = {
	.owner = THIS_MODULE,
	.open = stream_open,
	.read = ksem_fifo_read,
	.write = ksem_fifo_write,
	.poll = ksem_fifo_poll,
	.unlocked_ioctl = ksem_fifo_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
	.show_fdinfo = ksem_fifo_show_fdinfo,
};

static char *ksem_fifo_name(struct dentry *dentry, char *buffer, int room)
{
	static const char name[] = "ksem:[jobserver]";

	if (room < (int)sizeof(name))
		return ERR_PTR(-ENAMETOOLONG);
	return memcpy(buffer + room - sizeof(name), name, sizeof(name));
}

/* Whoever drops a path drops its mount afterwards, so this is never the end of the mount. */
static void ksem_fifo_release(struct dentry *dentry)
{
	if (!dentry->d_fsdata)
		return;
	ksem_jobserver_free(dentry->d_fsdata);
	simple_release_fs(&ksem_fifo_mount, &ksem_fifo_pins);
}

static const struct dentry_operations ksem_fifo_dops = {
	.d_dname = ksem_fifo_name,
	.d_release = ksem_fifo_release,
};

static int ksem_fifo_init_context(struct fs_context *context)
{
	struct pseudo_fs_context *pseudo = init_pseudo(context, KSEM_FIFO_MAGIC);

	if (!pseudo)
		return -ENOMEM;
	pseudo->dops = &ksem_fifo_dops;
	return 0;
}

static struct file_system_type ksem_fifo_type = {
	.owner = THIS_MODULE,
	.name = "ksem-jobserver",
	.init_fs_context = ksem_fifo_init_context,
	.kill_sb = kill_anon_super,
};

/*
 * A file with no jobserver yet. The file system is pinned. Not alloc_anon_inode(): an unmount
 * finds no inotify watch on such an inode, and waits for ever for it to go.
 */
static struct file *ksem_fifo_new(void)
{
	struct inode *inode = new_inode(ksem_fifo_mount->mnt_sb);
	struct file *file;

	if (!inode)
		return ERR_PTR(-ENOMEM);
	inode->i_ino = get_next_ino();
	inode->i_uid = current_fsuid();
	inode->i_gid = current_fsgid();
	/* No security policy has a label for it. */
	inode->i_flags |= S_PRIVATE;
	/* The only path is in /proc, which lets in none but those who could take the descriptor. */
	inode->i_mode = S_IFIFO | 0666;
	inode->i_fop = &ksem_fifo_fops;
	file = alloc_file_pseudo(inode, ksem_fifo_mount, "", O_RDWR, &ksem_fifo_fops);
	if (IS_ERR(file)) {
		iput(inode);
		return file;
	}
	/* The file's reference to its operations. */
	__module_get(THIS_MODULE);
	stream_open(inode, file);
	return file;
}

/* A new jobserver for @sem, which the caller may acquire. @note may be "". */
struct file *ksem_jobserver_file(struct ksem_sem *sem, int priority, const char *note)
{
	struct ksem_jobserver *server = ksem_jobserver_new(sem, priority, note);
	struct file *file;
	int err;

	if (IS_ERR(server))
		return ERR_CAST(server);
	err = simple_pin_fs(&ksem_fifo_type, &ksem_fifo_mount, &ksem_fifo_pins);
	if (err)
		goto free_server;
	file = ksem_fifo_new();
	if (IS_ERR(file)) {
		err = PTR_ERR(file);
		goto release_fs;
	}
	file->f_path.dentry->d_fsdata = server;
	return file;

release_fs:
	simple_release_fs(&ksem_fifo_mount, &ksem_fifo_pins);
free_server:
	ksem_jobserver_free(server);
	return ERR_PTR(err);
}
