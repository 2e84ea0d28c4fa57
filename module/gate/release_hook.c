// SPDX-License-Identifier: GPL-2.0-only
/*
 * Learning when the real driver's release has finished.
 *
 * Mappings and polls pin the real file, not the gate's, and fput() is deferred,
 * so the gate's own release comes too early. Instead the real file is opened
 * under the path of a token: a dentry on a pseudo file system. The VFS drops that
 * path after the driver's release, and the token's d_release then ends the pass.
 *
 * The file system is mounted only while tokens exist. Its superblock pins the
 * module, and the VFS lets go of that after d_release has returned.
 */
#include <linux/file.h>
#include <linux/fs_context.h>
#include <linux/module.h>
#include <linux/mount.h>
#include <linux/pseudo_fs.h>

#include "gate/gate.h"

#define KSEM_HOOK_MAGIC	0x6b73656d	/* "ksem" */
#define KSEM_GATE_DIR		"/dev/ksem-gate/"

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
	.name = "ksem",
	.owner = THIS_MODULE,
	.init_fs_context = ksem_hook_init_fs_context,
	.kill_sb = kill_anon_super,
};

/* Nobody reads or writes a token's file, which only carries its path. */
static const struct file_operations ksem_hook_fops;

/* A file whose path frees @pass when its last user drops it. On failure, @pass stays. */
struct file *ksem_hook_new(struct ksem_open *pass)
{
	struct inode *inode;
	struct file *token;
	int err;

	err = simple_pin_fs(&ksem_hook_fs, &ksem_hook_mount, &ksem_hook_count);
	if (err)
		return ERR_PTR(err);
	inode = alloc_anon_inode(ksem_hook_mount->mnt_sb);
	if (IS_ERR(inode)) {
		token = ERR_CAST(inode);
		goto release_fs;
	}
	token = alloc_file_pseudo(inode, ksem_hook_mount, pass->gate->name, O_RDONLY,
				  &ksem_hook_fops);
	if (IS_ERR(token))
		goto put_inode;
	token->f_path.dentry->d_fsdata = pass;
	return token;

put_inode:
	iput(inode);
release_fs:
	simple_release_fs(&ksem_hook_mount, &ksem_hook_count);
	return token;
}
