/* SPDX-License-Identifier: GPL-2.0-only */
/* Everything that differs between kernels. features/ defines KSEM_HAVE_*. */
#ifndef _KSEM_COMPAT_H
#define _KSEM_COMPAT_H

#include <linux/cred.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/highmem.h>
#include <linux/hrtimer.h>
#include <linux/magic.h>
#include <linux/mm.h>
#include <linux/mman.h>
#include <linux/mount.h>
#include <linux/posix_acl.h>
#include <linux/security.h>
#include <linux/tracepoint.h>
#include <linux/uio.h>
#if defined(KSEM_HAVE_BACKING_FILE) || defined(KSEM_HAVE_BACKING_USER_FILE)
#include <linux/backing-file.h>
#endif

#ifndef FMODE_CAN_ODIRECT
#define FMODE_CAN_ODIRECT	((__force fmode_t)0)
#endif

#ifndef ITER_DEST
#define ITER_DEST		READ
#define ITER_SOURCE		WRITE
#endif

#ifndef KSEM_HAVE_IOV_ITER_UBUF
/* The iovec lasts until the end of the caller's block. */
#define iov_iter_ubuf(iter, direction, buf, len) \
	iov_iter_init(iter, direction, &(struct iovec){ buf, len }, 1, len)
#endif

#ifndef KSEM_HAVE_KMAP_LOCAL
#define kmap_local_page		kmap_atomic
#define kunmap_local		kunmap_atomic
#endif

/* What such a kernel itself calls for a 32-bit ioctl. */
#ifndef KSEM_HAVE_IOCTL_COMPAT
#define security_file_ioctl_compat security_file_ioctl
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

#ifdef KSEM_HAVE_VMA_SET_FILE
#define ksem_may_set_file(...)	true
#else
/* Such a kernel checks this after the driver's mmap, and then drops the file that it began with. */
#define ksem_may_set_file(vma)	arch_validate_flags((vma)->vm_flags)

static inline void ksem_vma_set_file(struct vm_area_struct *vma, struct file *file)
{
	struct file *old = vma->vm_file;

	vma->vm_file = get_file(file);
	fput(old);
}

#define vma_set_file		ksem_vma_set_file
#endif

/* After a change of @file's flags, which later kernels keep a second form of. */
static inline void ksem_update_iocb_flags(struct file *file)
{
#ifdef KSEM_HAVE_F_IOCB_FLAGS
	file->f_iocb_flags = iocb_flags(file);
#endif
}

#ifdef KSEM_HAVE_CONST_DEVNODE
#define ksem_devnode_const const
#else
#define ksem_devnode_const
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

#ifndef KSEM_HAVE_VFS_MMAP
static inline bool can_mmap_file(struct file *file)
{
	return file->f_op->mmap;
}

static inline int vfs_mmap(struct file *file, struct vm_area_struct *vma)
{
	return call_mmap(file, vma);
}
#endif

#ifndef KSEM_HAVE_F_OWNER_POINTER
static inline int file_f_owner_allocate(struct file *file)
{
	return 0;
}

static inline struct fown_struct *file_f_owner(struct file *file)
{
	return &file->f_owner;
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
/* Also true if that cannot be found out. */
static inline bool ksem_may_have_acl(struct inode *inode)
{
#ifdef KSEM_HAVE_VFS_SET_ACL
	struct posix_acl *acl = get_inode_acl(inode, ACL_TYPE_ACCESS);
#else
	struct posix_acl *acl = get_acl(inode, ACL_TYPE_ACCESS);
#endif
	bool may = acl;

	if (!IS_ERR(acl))
		posix_acl_release(acl);
	return may;
}

static inline void ksem_dont_cache_acl(struct inode *inode)
{
	inode->i_acl = ACL_DONT_CACHE;
	inode->i_default_acl = ACL_DONT_CACHE;
}
#else
static inline bool ksem_may_have_acl(struct inode *inode)
{
	return false;
}

static inline void ksem_dont_cache_acl(struct inode *inode)
{
}
#endif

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

/*
 * Open @real. The new file keeps @hook's path until its driver's release has run,
 * and the caller must keep @real for as long.
 */
static inline struct file *ksem_open_as(struct file *hook, int flags, const struct path *real)
{
#if defined(KSEM_HAVE_BACKING_USER_FILE)
	return backing_file_open(hook, flags, real, current_cred());
#elif defined(KSEM_HAVE_BACKING_FILE)
	return backing_file_open(&hook->f_path, flags, real, current_cred());
#else
	/* Not open_with_fake_path(): a pseudo-terminal's open finds its device by the path. */
	struct file *file = dentry_open(real, flags, current_cred());

	if (!IS_ERR(file)) {
		path_put(&file->f_path);
		*ksem_file_path(file) = hook->f_path;
		path_get(&file->f_path);
	}
	return file;
#endif
}

#endif /* _KSEM_COMPAT_H */
