/* SPDX-License-Identifier: GPL-2.0-only */
/* The part of compat.h that only gates need, so that a kernel which it does not fit loses no more. */
#ifndef _KSEM_COMPAT_VFS_H
#define _KSEM_COMPAT_VFS_H

#include <linux/fs.h>
#include <linux/mount.h>
#include <linux/posix_acl.h>

/* The parameters of an inode operation, and a call on @path, with the id mapping in front. */
#if defined(KSEM_HAVE_MNT_IDMAP)
#define KSEM_MAPPED(...)		struct mnt_idmap *idmap, __VA_ARGS__
#define ksem_mapped(path, call, ...)	call(mnt_idmap((path)->mnt), __VA_ARGS__)
#elif defined(KSEM_HAVE_CHANGE_BY_IDMAP)
/* Linux 6.2 has converted every call but one, and no operation. */
#define KSEM_MAPPED(...)		struct user_namespace *idmap, __VA_ARGS__
#define ksem_mapped(path, call, ...)						\
	call(__builtin_choose_expr(__same_type(call, inode_permission),		\
				   mnt_user_ns, mnt_idmap)((path)->mnt), __VA_ARGS__)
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

#endif /* _KSEM_COMPAT_VFS_H */
