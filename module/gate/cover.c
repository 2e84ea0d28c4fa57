// SPDX-License-Identifier: GPL-2.0-only
/*
 * A cover: the file system of one node that is mounted over a device to gate it in place.
 *
 * Its open gets admitted and then runs the kernel's own open for a device node on the same file,
 * which is the driver's from then on. With no gate for the real node, every open goes through.
 */
#include <linux/file.h>
#include <linux/fs_context.h>
#include <linux/fs_parser.h>
#include <linux/major.h>
#include <linux/module.h>
#include <linux/mount.h>
#include <linux/namei.h>
#include <linux/slab.h>

#include "compat.h"
#include "gate/admit.h"
#include "gate/cover.h"
#include "gate/cover_inode.h"
#include "gate/open.h"
#include "gate/release_hook.h"
#include "gate/table.h"

#define KSEM_PTMX	MKDEV(TTYAUX_MAJOR, 2)

static int ksem_cover_admit(struct ksem_gate *gate, struct file *file)
{
	struct ksem_open *open = ksem_admit(gate, file);
	int err;

	if (IS_ERR(open))
		return PTR_ERR(open);
	err = ksem_hook_in_place(file, open);
	if (err)
		ksem_open_free(open);
	/* As a controlling terminal, the port could be reopened as /dev/tty, past the gate. */
	file->f_flags |= O_NOCTTY;
	return err;
}

static int ksem_cover_open(struct inode *inode, struct file *file)
{
	const struct ksem_cover *cover = inode->i_sb->s_fs_info;
	struct ksem_gate *gate = ksem_gate_get_in_place(d_inode(cover->real.dentry));
	int err;

	if (gate) {
		err = ksem_cover_admit(gate, file);
		ksem_gate_put(gate);
		if (err)
			return err;
	} else if (ksem_target_unplugged(&cover->real)) {
		/* Its gate may have moved on to a new node with the same number. */
		return -ENODEV;
	}
	replace_fops(file, cover->fops);
	return cover->fops->open(inode, file);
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

	if ((!S_ISCHR(inode->i_mode) && !S_ISBLK(inode->i_mode)) || ksem_target_unplugged(real))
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
	const struct ksem_cover *cover = sb->s_fs_info;

	return sb->s_type == &ksem_cover_fs ? &cover->real : path;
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
	struct ksem_cover *cover = fc->s_fs_info;
	struct fs_parse_result result;
	struct file *file;
	int err;

	err = fs_parse(fc, ksem_cover_parameters, param, &result);
	if (err < 0)
		return err;
	if (cover->real.dentry)
		return invalfc(fc, "fd is given twice");
	file = fget_raw(result.uint_32);
	if (!file)
		return -EBADF;
	err = file_inode(file)->i_sb->s_type == &ksem_cover_fs ? -EBUSY :
								 ksem_cover_check(&file->f_path);
	if (!err) {
		cover->real = file->f_path;
		path_get(&cover->real);
	}
	fput(file);
	return err;
}

static int ksem_cover_fill_super(struct super_block *sb, struct fs_context *fc)
{
	struct ksem_cover *cover = sb->s_fs_info;
	struct inode *inode;

	sb->s_magic = KSEM_COVER_MAGIC;
	sb->s_op = &ksem_cover_sops;
	sb->s_blocksize = PAGE_SIZE;
	sb->s_blocksize_bits = PAGE_SHIFT;
	sb->s_maxbytes = MAX_LFS_FILESIZE;
	sb->s_time_gran = 1;
	set_default_d_op(sb, &ksem_hook_in_place_dops);
	inode = ksem_cover_inode_new(sb);
	if (!inode)
		return -ENOMEM;
	cover->fops = inode->i_fop;
	inode->i_fop = &ksem_cover_fops;
	sb->s_root = d_make_root(inode);
	return sb->s_root ? 0 : -ENOMEM;
}

static int ksem_cover_get_tree(struct fs_context *fc)
{
	const struct ksem_cover *cover = fc->s_fs_info;

	if (!cover->real.dentry)
		return invalfc(fc, "fd is missing");
	return get_tree_nodev(fc, ksem_cover_fill_super);
}

static void ksem_cover_free(struct ksem_cover *cover)
{
	if (cover)
		path_put(&cover->real);
	kfree(cover);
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
	fc->s_fs_info = kzalloc(sizeof(struct ksem_cover), GFP_KERNEL_ACCOUNT);
	return fc->s_fs_info ? 0 : -ENOMEM;
}

static void ksem_cover_kill_sb(struct super_block *sb)
{
	struct ksem_cover *cover = sb->s_fs_info;

	kill_anon_super(sb);
	ksem_cover_free(cover);
}

/* Without FS_USERNS_MOUNT, so only an administrator can make one. */
struct file_system_type ksem_cover_fs = {
	.name = KSEM_COVER_TYPE,
	.owner = THIS_MODULE,
	.init_fs_context = ksem_cover_init_fs_context,
	.parameters = ksem_cover_parameters,
	.kill_sb = ksem_cover_kill_sb,
};
