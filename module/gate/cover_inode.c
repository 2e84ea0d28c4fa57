// SPDX-License-Identifier: GPL-2.0-only
/* A cover's inode: every question about it, and every change to it, goes to the real node. */
#include <linux/fs.h>
#include <linux/mount.h>
#include <linux/posix_acl_xattr.h>
#include <linux/xattr.h>

#include "compat.h"
#include "gate/cover_inode.h"

static const struct path *ksem_real_path(const struct inode *inode)
{
	const struct ksem_cover *cover = inode->i_sb->s_fs_info;

	return &cover->real;
}

/* The VFS checks a few things, such as who may set an ACL, before it asks the file system. */
static void ksem_cover_copy_owner(struct inode *inode)
{
	const struct inode *real = d_inode(ksem_real_path(inode)->dentry);

	spin_lock(&inode->i_lock);
	inode->i_uid = real->i_uid;
	inode->i_gid = real->i_gid;
	inode->i_mode = real->i_mode;
	spin_unlock(&inode->i_lock);
}

static int ksem_cover_permission(KSEM_MAPPED(struct inode *inode, int mask))
{
	const struct path *real = ksem_real_path(inode);

	return ksem_mapped(real, inode_permission, d_inode(real->dentry), mask);
}

static int ksem_cover_getattr(KSEM_MAPPED(const struct path *path, struct kstat *stat, u32 mask,
					  unsigned int flags))
{
	struct inode *inode = d_inode(path->dentry);

	ksem_cover_copy_owner(inode);
	return vfs_getattr_nosec(ksem_real_path(inode), stat, mask, flags);
}

static int ksem_cover_setattr(KSEM_MAPPED(struct dentry *dentry, struct iattr *attr))
{
	const struct path *real = ksem_real_path(d_inode(dentry));
	struct iattr copy = *attr;
	int err = mnt_want_write(real->mnt);

	if (err)
		return err;
	/* If the VFS has turned these into a change of mode, let it do so again for the real node. */
	if (copy.ia_valid & (ATTR_KILL_SUID | ATTR_KILL_SGID))
		copy.ia_valid &= ~ATTR_MODE;
	copy.ia_valid &= ~ATTR_FILE;
	inode_lock(d_inode(real->dentry));
	err = ksem_mapped(real, notify_change, real->dentry, &copy, NULL);
	inode_unlock(d_inode(real->dentry));
	mnt_drop_write(real->mnt);
	ksem_cover_copy_owner(d_inode(dentry));
	return err;
}

static ssize_t ksem_cover_listxattr(struct dentry *dentry, char *list, size_t size)
{
	return vfs_listxattr(ksem_real_path(d_inode(dentry))->dentry, list, size);
}

static int ksem_cover_get_xattr(const struct xattr_handler *handler, struct dentry *dentry,
				struct inode *inode, const char *name, void *value, size_t size)
{
	const struct path *real = ksem_real_path(inode);

	return ksem_mapped(real, vfs_getxattr, real->dentry, name, value, size);
}

static int ksem_cover_set_xattr(const struct xattr_handler *handler,
				KSEM_MAPPED(struct dentry *dentry, struct inode *inode,
					    const char *name, const void *value, size_t size,
					    int flags))
{
	const struct path *real = ksem_real_path(inode);
	int err = mnt_want_write(real->mnt);

	if (err)
		return err;
	err = value ? ksem_mapped(real, vfs_setxattr, real->dentry, name, value, size, flags) :
		      ksem_mapped(real, vfs_removexattr, real->dentry, name);
	mnt_drop_write(real->mnt);
	return err;
}

static const struct xattr_handler ksem_cover_xattr = {
	.prefix = "",
	.get = ksem_cover_get_xattr,
	.set = ksem_cover_set_xattr,
};

static const struct xattr_handler *ksem_cover_xattrs[] = { &ksem_cover_xattr, NULL };

/* Before Linux 6.2, an ACL is an extended attribute like any other. */
#ifdef KSEM_HAVE_VFS_SET_ACL
static struct posix_acl *ksem_cover_get_acl(KSEM_MAPPED(struct dentry *dentry, int type))
{
	const struct path *real = ksem_real_path(d_inode(dentry));

	return ksem_mapped(real, vfs_get_acl, real->dentry, posix_acl_xattr_name(type));
}

static int ksem_cover_set_acl(KSEM_MAPPED(struct dentry *dentry, struct posix_acl *acl, int type))
{
	const struct path *real = ksem_real_path(d_inode(dentry));
	const char *name = posix_acl_xattr_name(type);
	int err = mnt_want_write(real->mnt);

	if (err)
		return err;
	err = acl ? ksem_mapped(real, vfs_set_acl, real->dentry, name, acl) :
		    ksem_mapped(real, vfs_remove_acl, real->dentry, name);
	mnt_drop_write(real->mnt);
	return err;
}
#endif

static const struct inode_operations ksem_cover_iops = {
	.permission = ksem_cover_permission,
	.getattr = ksem_cover_getattr,
	.setattr = ksem_cover_setattr,
	.listxattr = ksem_cover_listxattr,
#ifdef KSEM_HAVE_VFS_SET_ACL
	.get_acl = ksem_cover_get_acl,
	.set_acl = ksem_cover_set_acl,
#endif
};

/* The one inode of @sb, a device node with the real one's number; or NULL. */
struct inode *ksem_cover_inode_new(struct super_block *sb)
{
	const struct ksem_cover *cover = sb->s_fs_info;
	const struct inode *real = d_inode(cover->real.dentry);
	struct inode *inode;

	sb->s_xattr = ksem_cover_xattrs;
	sb->s_flags |= real->i_sb->s_flags & SB_POSIXACL;
	inode = new_inode(sb);
	if (!inode)
		return NULL;
	inode->i_ino = real->i_ino;
	inode->i_flags |= S_NOATIME | S_NOCMTIME;
	inode->i_op = &ksem_cover_iops;
	ksem_dont_cache_acl(inode);
	init_special_inode(inode, real->i_mode, real->i_rdev);
	ksem_cover_copy_owner(inode);
	return inode;
}
