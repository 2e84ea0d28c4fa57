// SPDX-License-Identifier: GPL-2.0-only
/*
 * An admitted open, and learning when the driver's release of it has finished.
 *
 * The VFS drops a file's path just after its driver's release, however the last reference to the
 * file goes: a close, an exit, the end of a mapping or of an io_uring. So each file gets a dentry
 * of its own, the hook, whose d_release frees the open.
 */
#include <linux/file.h>
#include <linux/module.h>
#include <linux/mount.h>
#include <linux/slab.h>

#include "compat/compat.h"
#include "gate/internal.h"
#include "options/share.h"

/* Takes over the caller's part in @share, also if it fails and returns NULL. */
struct ksem_open *ksem_open_new(struct ksem_gate *gate, struct ksem_share *share,
				const struct ksem_slot *slot, const struct path *target)
{
	struct ksem_open *open = kzalloc(sizeof(*open), GFP_KERNEL_ACCOUNT);

	if (!open) {
		ksem_share_close(share, slot);
		return NULL;
	}
	refcount_inc(&gate->refs);
	atomic_inc(&gate->opens);
	open->gate = gate;
	open->share = share;
	open->slot = slot;
	open->target = *target;
	path_get(target);
	return open;
}

void ksem_open_free(struct ksem_open *open)
{
	atomic_dec(&open->gate->opens);
	ksem_share_close(open->share, open->slot);
	path_put(&open->target);
	ksem_gate_put(open->gate);
	kfree(open);
}

static void ksem_hook_release(struct dentry *dentry)
{
	if (dentry->d_fsdata)
		ksem_open_free(dentry->d_fsdata);
}

/* The real node's name. TOMOYO also asks for that of the cover's root, which has no open. */
static char *ksem_hook_name(struct dentry *dentry, char *buffer, int room)
{
	const struct ksem_cover *cover = dentry->d_sb->s_fs_info;

	return d_path(&cover->real, buffer, room);
}

const struct dentry_operations ksem_hook_dops = {
	.d_release = ksem_hook_release,
	.d_dname = ksem_hook_name,
};

/*
 * Give @file, which is being opened on a cover, a hook for the same inode. On failure, @open
 * stays. An fsnotify mark could leave the path alone, but would slow every read and write.
 */
int ksem_hook_file(struct file *file, struct ksem_open *open)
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

/* The open that the path of @file, which may be any, keeps; or NULL. */
struct ksem_open *ksem_hook_open(const struct file *file)
{
	const struct dentry *dentry = file->f_path.dentry;

	return dentry->d_op == &ksem_hook_dops ? dentry->d_fsdata : NULL;
}
