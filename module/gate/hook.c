// SPDX-License-Identifier: GPL-2.0-only
/*
 * Turning a file that is being opened on a cover into one of the real node, and learning when the
 * driver's release of it has finished.
 *
 * The file gets the real inode and the driver's own operations, so locks, labels and every later
 * call are as they would be with no gate, and cost the same. The VFS drops a file's path just after
 * the driver's release, however the last reference goes: a close, an exit, the end of a mapping or
 * of an io_uring. So each file also gets a dentry of its own, the hook, whose d_release ends it.
 *
 * A security module finds a file's name by walking up from its dentry to the root of its mount, and
 * nothing below a cover's root has the right name. So the hook is an unhashed twin of the real
 * node's dentry, in the same directory: to the VFS, a second link that has been deleted.
 */
#include <linux/file.h>
#include <linux/fsnotify.h>
#include <linux/magic.h>
#include <linux/module.h>
#include <linux/mount.h>
#include <linux/namei.h>
#include <linux/slab.h>

#include "gate/internal.h"

/**
 * struct ksem_hook - the d_fsdata of a hook; constant once the driver has opened the file
 * @counted: what counts the file
 * @cover: the cover that it was opened on; an active reference, which pins the module
 * @watched: the cover's root or the real node, whichever the VFS will not tell of this file
 * @close_event: what to tell its watchers at the end, or 0
 *
 * It has no mount of the opener's: a hook can be bound below one, which would make a cycle.
 */
struct ksem_hook {
	struct ksem_counted counted;
	struct super_block *cover;
	struct dentry *watched;
	u32 close_event;
};

static void ksem_hook_release(struct dentry *dentry)
{
	struct ksem_hook *hook = dentry->d_fsdata;
	struct super_block *cover;

	if (!hook)
		return;
	if (hook->close_event)
		fsnotify_dentry(hook->watched, hook->close_event);
	ksem_uncount(&hook->counted);
	cover = hook->cover;
	kfree(hook);
	/* Nothing may follow this; see ksem_gate_exit(). */
	deactivate_super(cover);
}

/* The real node's name. TOMOYO also asks for that of the cover's root, which is no hook. */
static char *ksem_hook_name(struct dentry *dentry, char *buffer, int room)
{
	const struct ksem_hook *hook = dentry->d_fsdata;

	return d_path(ksem_cover_real(hook ? hook->cover : dentry->d_sb), buffer, room);
}

const struct dentry_operations ksem_hook_dops = {
	.d_release = ksem_hook_release,
	.d_dname = ksem_hook_name,
};

/* Get @real on the mount that lies under @cover, which differs in each mount namespace. */
static void ksem_hook_find_real(struct path *found, const struct path *cover, const struct path *real)
{
	*found = *cover;
	path_get(found);
	while (found->dentry == found->mnt->mnt_root && follow_up(found))
		;
	if (found->dentry == real->dentry)
		return;
	/* The cover has been bound to another name, as in a container. */
	path_put(found);
	*found = *real;
	path_get(found);
}

/*
 * A twin needs a file system that keeps nothing in the dentries of open files, and a directory
 * within the mount. Nor may the file gain rights by leaving a mount that was made stricter.
 */
static bool ksem_hook_can_be_twin(const struct vfsmount *from, const struct path *real)
{
	const struct vfsmount *to = real->mnt;
	unsigned long magic = to->mnt_sb->s_magic;

	return (magic == TMPFS_MAGIC || magic == RAMFS_MAGIC) && real->dentry != to->mnt_root &&
	       !(READ_ONCE(from->mnt_flags) & ~READ_ONCE(to->mnt_flags) & (MNT_READONLY | MNT_NOEXEC));
}

static struct dentry *ksem_hook_alloc_twin(struct dentry *real)
{
	struct dentry *twin, *parent = dget_parent(real);
	struct name_snapshot name;

	take_dentry_name_snapshot(&name, real);
	twin = d_alloc(parent, &name.name);
	release_dentry_name_snapshot(&name);
	dput(parent);
	return twin;
}

/* Give @file a hook. If that cannot be a twin, it is a nameless dentry of the cover's inode. */
static int ksem_hook_attach(struct ksem_hook *hook, struct file *file, const struct path *real)
{
	/* The file's dentry is a hook already if it is being opened through /proc/PID/fd. */
	struct path cover = { .mnt = file->f_path.mnt, .dentry = hook->cover->s_root };
	struct inode *inode;
	struct dentry *dentry;
	struct path path;

	ksem_hook_find_real(&path, &cover, real);
	if (ksem_hook_can_be_twin(cover.mnt, &path)) {
		dentry = ksem_hook_alloc_twin(real->dentry);
		hook->watched = cover.dentry;
	} else {
		path_put(&path);
		path = cover;
		path_get(&path);
		dentry = d_alloc_anon(hook->cover);
		hook->watched = real->dentry;
	}
	if (dentry) {
		atomic_inc(&hook->cover->s_active);
		dentry->d_op = &ksem_hook_dops;
		dentry->d_fsdata = hook;
		inode = d_inode(path.dentry);
		ihold(inode);
		d_instantiate(dentry, inode);
		dput(path.dentry);
		path.dentry = dentry;
		swap(*ksem_file_path(file), path);
	}
	path_put(&path);
	return dentry ? 0 : -ENOMEM;
}

/* Run the kernel's own open for a device node on @file, which becomes a file of its hook's inode. */
static int ksem_hook_open_device(struct file *file, const struct file_operations *fops)
{
	bool reader = (file->f_mode & (FMODE_READ | FMODE_WRITE)) == FMODE_READ;
	struct inode *cover = file_inode(file), *inode = d_inode(file->f_path.dentry);
	int err;

	file->f_inode = inode;
	file->f_mapping = inode->i_mapping;
	replace_fops(file, fops_get(fops));
	err = fops->open(inode, file);
	if (err)
		file->f_inode = cover;
	else if (reader && inode != cover)
		ksem_move_reader(cover, inode);
	return err;
}

/* Finish opening @file, which is on a cover of @real. Takes over @counted, also if it fails. */
int ksem_hook_open(struct file *file, const struct path *real, struct ksem_counted *counted)
{
	/* Not charged: its file and its dentry are, and each is larger. */
	struct ksem_hook *hook = kzalloc(sizeof(*hook), GFP_KERNEL);
	int err = -ENOMEM;

	if (hook) {
		hook->counted = *counted;
		hook->cover = file_inode(file)->i_sb;
		err = ksem_hook_attach(hook, file, real);
	}
	if (err) {
		kfree(hook);
		ksem_uncount(counted);
		return err;
	}

	/* From here on, the VFS frees the hook by dropping the file's path. */
	err = ksem_hook_open_device(file, d_inode(real->dentry)->i_fop);
	if (err)
		return err;
	hook->close_event = file->f_mode & FMODE_WRITE ? FS_CLOSE_WRITE : FS_CLOSE_NOWRITE;
	fsnotify_dentry(hook->watched, FS_OPEN);
	return 0;
}

/* What counts @file, which may be any; or NULL. */
const struct ksem_counted *ksem_hook_counted(const struct file *file)
{
	const struct dentry *dentry = file->f_path.dentry;
	const struct ksem_hook *hook = dentry->d_op == &ksem_hook_dops ? dentry->d_fsdata : NULL;

	return hook && hook->counted.share ? &hook->counted : NULL;
}
