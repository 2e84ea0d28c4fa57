/* SPDX-License-Identifier: GPL-2.0-only */
/* Everything that differs between kernels. features.mk defines KSEM_HAVE_*. */
#ifndef _KSEM_COMPAT_H
#define _KSEM_COMPAT_H

#include <linux/cred.h>
#include <linux/fs.h>
#include <linux/hrtimer.h>
#include <linux/magic.h>
#include <linux/mm.h>
#include <linux/mount.h>
#include <linux/posix_acl.h>
#ifdef KSEM_HAVE_BACKING_FILE
#include <linux/backing-file.h>
#endif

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

#ifdef KSEM_HAVE_IDMAP_OPS
#define ksem_idmap(path)	mnt_idmap((path)->mnt)
#else
#define mnt_idmap		user_namespace
#define ksem_idmap(path)	mnt_user_ns((path)->mnt)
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
		file->f_path = hook->f_path;
		path_get(&file->f_path);
	}
	return file;
#endif
}

#endif /* _KSEM_COMPAT_H */
