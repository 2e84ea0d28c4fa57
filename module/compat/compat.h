/* SPDX-License-Identifier: GPL-2.0-only */
/* Everything that differs between kernels. features.mk defines KSEM_HAVE_*. */
#ifndef _KSEM_COMPAT_H
#define _KSEM_COMPAT_H

#include <linux/cred.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/highmem.h>
#include <linux/hrtimer.h>
#include <linux/magic.h>
#include <linux/mm.h>
#include <linux/mount.h>
#include <linux/posix_acl.h>
#include <linux/tracepoint.h>

#ifndef __flatten
#define __flatten		__attribute__((__flatten__))
#endif

#ifndef KSEM_HAVE_KMAP_LOCAL
#define kmap_local_page		kmap_atomic
#define kunmap_local		kunmap_atomic
#endif

#ifdef KSEM_HAVE_ATOMIC_SETATTR
#define KSEM_CAN_INHERIT	true
#else
#define KSEM_CAN_INHERIT	false
#define sched_setattr_nocheck ksem_no_setattr

static inline int ksem_no_setattr(struct task_struct *task, const struct sched_attr *attr)
{
	return -EOPNOTSUPP;
}
#endif

#ifdef KSEM_HAVE_WIDE_CLONE_FLAGS
#define ksem_clone_flags_t	u64
#else
#define ksem_clone_flags_t	unsigned long
#endif

#ifndef CONFIG_TRACEPOINTS
#define for_each_kernel_tracepoint(visit, ...) ((void)(visit))
#define tracepoint_probe_register(...)	(-EOPNOTSUPP)
#define tracepoint_probe_unregister(...) do { } while (0)
#endif

#ifndef KSEM_HAVE_HRTIMER_SETUP
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}

static inline void hrtimer_setup_on_stack(struct hrtimer *timer,
					  enum hrtimer_restart (*function)(struct hrtimer *),
					  clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init_on_stack(timer, clock, mode);
	timer->function = function;
}
#endif

/* The parameters of an inode operation, and a call on @path, with the id mapping in front. */
#if defined(KSEM_HAVE_MNT_IDMAP)
#define KSEM_MAPPED(...)		struct mnt_idmap *idmap, __VA_ARGS__
#define ksem_mapped(path, call, ...)	call(mnt_idmap((path)->mnt), __VA_ARGS__)
#elif defined(KSEM_HAVE_MNT_USER_NS)
#define KSEM_MAPPED(...)		struct user_namespace *idmap, __VA_ARGS__
#define ksem_mapped(path, call, ...)	call(mnt_user_ns((path)->mnt), __VA_ARGS__)
#else
#define KSEM_MAPPED(...)		__VA_ARGS__
#define ksem_mapped(path, call, ...)	((void)(path), call(__VA_ARGS__))
#endif

#ifndef KSEM_HAVE_DEFAULT_D_OP
static inline void set_default_d_op(struct super_block *sb, const struct dentry_operations *ops)
{
	sb->s_d_op = ops;
}
#endif

#ifdef CONFIG_FS_POSIX_ACL
static inline void ksem_dont_cache_acl(struct inode *inode)
{
	inode->i_acl = ACL_DONT_CACHE;
	inode->i_default_acl = ACL_DONT_CACHE;
}
#else
static inline void ksem_dont_cache_acl(struct inode *inode)
{
}
#endif

/*
 * A read-only file that is being opened has moved to the inode @to. The VFS counts it on @from,
 * before the driver's open or, until Linux 6.1, after it; and will uncount it on @to.
 * So the count of @from can dip, and needs a bias from ksem_set_readers().
 */
static inline void ksem_move_reader(struct inode *from, struct inode *to)
{
#if defined(CONFIG_IMA) || defined(CONFIG_FILE_LOCKING)
	atomic_inc(&to->i_readcount);
	atomic_dec(&from->i_readcount);
#endif
}

static inline void ksem_set_readers(struct inode *inode, int readers)
{
#if defined(CONFIG_IMA) || defined(CONFIG_FILE_LOCKING)
	atomic_set(&inode->i_readcount, readers);
#endif
}

/* Only while @file is being opened. Later kernels declare the path const. */
static inline struct path *ksem_file_path(struct file *file)
{
	return (struct path *)&file->f_path;
}

/* The kernel's pidfd_pid() is not exported. Returns NULL for any other file. */
static inline struct pid *ksem_pidfd_pid(struct file *file)
{
	struct inode *inode = file_inode(file);

#ifdef KSEM_HAVE_PIDFS
	return inode->i_sb->s_magic == PID_FS_MAGIC ? inode->i_private : NULL;
#else
	if (inode->i_sb->s_magic != ANON_INODE_FS_MAGIC ||
	    strcmp(file->f_path.dentry->d_name.name, "[pidfd]"))
		return NULL;
	return file->private_data;
#endif
}

#endif /* _KSEM_COMPAT_H */
