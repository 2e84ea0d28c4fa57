// SPDX-License-Identifier: GPL-2.0-only
/*
 * A cover: the file system of one node that is mounted over a device to gate it.
 *
 * Every question about its inode, and every change to it, goes to the real node. An open gets
 * admitted, and its file is the real node's from then on. With no gate, every open goes through.
 */
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/fs_context.h>
#include <linux/fs_parser.h>
#include <linux/major.h>
#include <linux/module.h>
#include <linux/mount.h>
#include <linux/namei.h>
#include <linux/posix_acl_xattr.h>
#include <linux/security.h>
#include <linux/slab.h>
#include <linux/xattr.h>

#include "gate/internal.h"

static const struct path *ksem_real_path(const struct inode *inode)
{
	return ksem_cover_real(inode->i_sb);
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
static struct inode *ksem_cover_inode_new(struct super_block *sb)
{
	const struct inode *real = d_inode(ksem_cover_real(sb)->dentry);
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

#define KSEM_PTMX	MKDEV(TTYAUX_MAJOR, 2)

static int ksem_cover_open(struct inode *inode, struct file *file)
{
	const struct path *real = ksem_real_path(inode);
	struct ksem_counted counted = {};
	int err;

	err = ksem_admit(real, file, &counted);
	if (err)
		return err;
	/* As a controlling terminal, the port could be reopened as /dev/tty, past the gate. */
	if (counted.share)
		file->f_flags |= O_NOCTTY;
	return ksem_hook_open(file, real, &counted);
}

static const struct file_operations ksem_cover_fops = {
	.owner = THIS_MODULE,
	.open = ksem_cover_open,
};

static const struct super_operations ksem_cover_sops = {
	.statfs = simple_statfs,
};

/* Can @real be covered? */
int ksem_cover_check(const struct path *real)
{
	const struct inode *inode = d_inode(real->dentry);

	if ((!S_ISCHR(inode->i_mode) && !S_ISBLK(inode->i_mode)) || ksem_node_unplugged(real))
		return -ENODEV;
	if (real->mnt->mnt_flags & MNT_NODEV || inode->i_sb->s_iflags & SB_I_NODEV)
		return -EACCES;
	/* A pseudo-terminal's open finds its device by the file's path. */
	if (inode->i_sb->s_magic == DEVPTS_SUPER_MAGIC ||
	    (S_ISCHR(inode->i_mode) && inode->i_rdev == KSEM_PTMX))
		return -EXDEV;
	return 0;
}

/* The real node if @path is on a cover, and otherwise @path. Valid for as long as @path. */
const struct path *ksem_cover_unwrap(const struct path *path)
{
	const struct super_block *sb = path->dentry->d_sb;

	return sb->s_type == &ksem_cover_fs ? ksem_cover_real(sb) : path;
}

/* Does the name of @real lead to a cover of it, in the mount namespace that @real is from? */
bool ksem_is_covered(const struct path *real)
{
	struct path top = *real;
	bool covered;

	path_get(&top);
	while (follow_down_one(&top))
		;
	covered = top.dentry->d_sb->s_type == &ksem_cover_fs &&
		  d_inode(ksem_cover_unwrap(&top)->dentry) == d_inode(real->dentry);
	path_put(&top);
	return covered;
}

static const struct fs_parameter_spec ksem_cover_parameters[] = {
	fsparam_u32("fd", 0),
	{}
};

static int ksem_cover_parse_param(struct fs_context *fc, struct fs_parameter *param)
{
	struct path *real = fc->s_fs_info;
	struct fs_parse_result result;
	struct file *file;
	int err;

	err = fs_parse(fc, ksem_cover_parameters, param, &result);
	if (err < 0)
		return err;
	if (real->dentry)
		return invalfc(fc, "fd is given twice");
	file = fget_raw(result.uint_32);
	if (!file)
		return -EBADF;
	err = ksem_cover_check(ksem_cover_unwrap(&file->f_path));
	if (!err) {
		*real = *ksem_cover_unwrap(&file->f_path);
		path_get(real);
	}
	fput(file);
	return err;
}

/*
 * SELinux checks the cover's own label as well as the real node's. Label the file system as the
 * real node's is, so that a change of label through the cover reaches both, and copy the label.
 */
static int ksem_cover_copy_label(struct super_block *sb)
{
	const struct path *real = ksem_cover_real(sb);
	char *label;
	int ret;

	if (!security_ismaclabel(XATTR_SELINUX_SUFFIX))
		return 0;
	ret = security_sb_clone_mnt_opts(real->dentry->d_sb, sb, 0, NULL);
	if (ret)
		return ret;
	label = kmalloc(PAGE_SIZE, GFP_KERNEL);
	if (!label)
		return -ENOMEM;
	ret = ksem_mapped(real, vfs_getxattr, real->dentry, XATTR_NAME_SELINUX, label, PAGE_SIZE);
	if (ret > 0)
		ret = security_inode_notifysecctx(d_inode(sb->s_root), label, ret);
	kfree(label);
	/* Nothing has a label until a policy is loaded. */
	return ret == -ENODATA || ret == -EOPNOTSUPP ? 0 : ret;
}

static int ksem_cover_fill_super(struct super_block *sb, struct fs_context *fc)
{
	struct inode *inode;

	sb->s_magic = KSEM_COVER_MAGIC;
	sb->s_op = &ksem_cover_sops;
	sb->s_blocksize = PAGE_SIZE;
	sb->s_blocksize_bits = PAGE_SHIFT;
	sb->s_maxbytes = MAX_LFS_FILESIZE;
	sb->s_time_gran = 1;
	set_default_d_op(sb, &ksem_hook_dops);
	inode = ksem_cover_inode_new(sb);
	if (!inode)
		return -ENOMEM;
	inode->i_fop = &ksem_cover_fops;
	sb->s_root = d_make_root(inode);
	if (!sb->s_root)
		return -ENOMEM;
	ksem_set_readers(inode, PID_MAX_LIMIT);
	return ksem_cover_copy_label(sb);
}

static int ksem_cover_get_tree(struct fs_context *fc)
{
	const struct path *real = fc->s_fs_info;

	if (!real->dentry)
		return invalfc(fc, "fd is missing");
	return get_tree_nodev(fc, ksem_cover_fill_super);
}

static void ksem_cover_free(struct path *real)
{
	if (real)
		path_put(real);
	kfree(real);
}

static void ksem_cover_free_context(struct fs_context *fc)
{
	ksem_cover_free(fc->s_fs_info);
}

static const struct fs_context_operations ksem_cover_context_ops = {
	.parse_param = ksem_cover_parse_param,
	.get_tree = ksem_cover_get_tree,
	.free = ksem_cover_free_context,
};

static int ksem_cover_init_fs_context(struct fs_context *fc)
{
	fc->ops = &ksem_cover_context_ops;
	fc->s_fs_info = kzalloc(sizeof(struct path), GFP_KERNEL_ACCOUNT);
	return fc->s_fs_info ? 0 : -ENOMEM;
}

static void ksem_cover_kill_sb(struct super_block *sb)
{
	struct path *real = sb->s_fs_info;

	/* The inode's next user expects to find no readers. */
	if (sb->s_root)
		ksem_set_readers(d_inode(sb->s_root), 0);
	kill_anon_super(sb);
	ksem_cover_free(real);
}

/* Without FS_USERNS_MOUNT, so only an administrator can make one. */
struct file_system_type ksem_cover_fs = {
	.name = KSEM_COVER_TYPE,
	.owner = THIS_MODULE,
	/* As for NFS, this lets SELinux accept a superblock whose options were cloned. */
	.fs_flags = FS_BINARY_MOUNTDATA,
	.init_fs_context = ksem_cover_init_fs_context,
	.parameters = ksem_cover_parameters,
	.kill_sb = ksem_cover_kill_sb,
};
