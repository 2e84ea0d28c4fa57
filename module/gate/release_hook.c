// SPDX-License-Identifier: GPL-2.0-only
/*
 * Learning when the real driver's release has finished.
 *
 * The VFS drops a file's path just after its driver's release, however the last reference to the
 * file goes: a close, an exit, the end of a mapping or of an io_uring. So each real file gets
 * a dentry of its own, the hook, whose d_release frees the open.
 *
 * Behind a gate's node the hook is on a pseudo file system, which is mounted only while it has
 * any. In place it is on the cover. Either superblock pins the module, and the VFS lets go of
 * that after d_release has returned.
 */
#include <linux/file.h>
#include <linux/fs_context.h>
#include <linux/module.h>
#include <linux/mount.h>
#include <linux/pseudo_fs.h>

#include "compat.h"
#include "gate/cover_inode.h"
#include "gate/open.h"
#include "gate/release_hook.h"

#define KSEM_HOOK_MAGIC	0x6b73656d	/* "ksem" */
#define KSEM_GATE_DIR	"/dev/ksem-gate/"

/* Behind a gate's node */

/* Both belong to simple_pin_fs(). */
static struct vfsmount *ksem_hook_mount;
static int ksem_hook_count;

static void ksem_hook_release(struct dentry *dentry)
{
	if (!dentry->d_fsdata)
		return;
	ksem_open_free(dentry->d_fsdata);
	/* Never the last reference: whoever drops a path drops its mount after this. */
	simple_release_fs(&ksem_hook_mount, &ksem_hook_count);
}

/* The name of a mapping in /proc/PID/maps. It must end where the buffer ends. */
static char *ksem_hook_name(struct dentry *dentry, char *buffer, int room)
{
	int size = sizeof(KSEM_GATE_DIR) + dentry->d_name.len;

	if (size > room)
		return ERR_PTR(-ENAMETOOLONG);
	buffer += room - size;
	snprintf(buffer, size, KSEM_GATE_DIR "%s", dentry->d_name.name);
	return buffer;
}

static const struct dentry_operations ksem_hook_dops = {
	.d_release = ksem_hook_release,
	.d_dname = ksem_hook_name,
};

static int ksem_hook_init_fs_context(struct fs_context *fc)
{
	struct pseudo_fs_context *context = init_pseudo(fc, KSEM_HOOK_MAGIC);

	if (!context)
		return -ENOMEM;
	context->dops = &ksem_hook_dops;
	return 0;
}

static struct file_system_type ksem_hook_fs = {
	.name = "ksem-gate",
	.owner = THIS_MODULE,
	.init_fs_context = ksem_hook_init_fs_context,
	.kill_sb = kill_anon_super,
};

/* Nobody reads or writes a hook's file, which only carries its path. */
static const struct file_operations ksem_hook_fops;

/* A file whose path frees @open when its last user drops it. On failure, @open stays. */
struct file *ksem_hook_new(struct ksem_open *open)
{
	struct inode *inode;
	struct file *hook;
	int err;

	err = simple_pin_fs(&ksem_hook_fs, &ksem_hook_mount, &ksem_hook_count);
	if (err)
		return ERR_PTR(err);
	inode = alloc_anon_inode(ksem_hook_mount->mnt_sb);
	if (IS_ERR(inode)) {
		hook = ERR_CAST(inode);
		goto release_fs;
	}
	hook = alloc_file_pseudo(inode, ksem_hook_mount, open->gate->name, O_RDONLY,
				 &ksem_hook_fops);
	if (IS_ERR(hook))
		goto put_inode;
	hook->f_path.dentry->d_fsdata = open;
	return hook;

put_inode:
	iput(inode);
release_fs:
	simple_release_fs(&ksem_hook_mount, &ksem_hook_count);
	return hook;
}

/* In place */

static void ksem_hook_in_place_release(struct dentry *dentry)
{
	if (dentry->d_fsdata)
		ksem_open_free(dentry->d_fsdata);
}

/* The real node's name. TOMOYO also asks for that of the cover's root, which has no open. */
static char *ksem_hook_in_place_name(struct dentry *dentry, char *buffer, int room)
{
	const struct ksem_cover *cover = dentry->d_sb->s_fs_info;

	return d_path(&cover->real, buffer, room);
}

const struct dentry_operations ksem_hook_in_place_dops = {
	.d_release = ksem_hook_in_place_release,
	.d_dname = ksem_hook_in_place_name,
};

/*
 * Give @file, which is being opened on a cover, a hook for the same inode. On failure, @open
 * stays. An fsnotify mark could leave the path alone, but would slow every read and write.
 */
int ksem_hook_in_place(struct file *file, struct ksem_open *open)
{
	struct inode *inode = file_inode(file);
	struct dentry *hook = d_alloc_anon(inode->i_sb);

	if (!hook)
		return -ENOMEM;
	hook->d_fsdata = open;
	ihold(inode);
	d_instantiate(hook, inode);
	swap(ksem_file_path(file)->dentry, hook);
	dput(hook);
	return 0;
}

/* The open in place that the path of @file, which may be any, keeps; or NULL. */
struct ksem_open *ksem_hook_in_place_open(const struct file *file)
{
	const struct dentry *dentry = file->f_path.dentry;

	return dentry->d_op == &ksem_hook_in_place_dops ? dentry->d_fsdata : NULL;
}
