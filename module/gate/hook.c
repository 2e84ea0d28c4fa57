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
 * @cover: the cover that it was opened on; has a reference to the mount, which pins the module
 * @real: the real node; a reference
 * @watched: the one of those two whose watchers the VFS will not tell of this file
 * @close_event: what to tell them at the end, or 0
 */
struct ksem_hook {
	struct ksem_counted counted;
	struct path cover, real;
	const struct path *watched;
	u32 close_event;
};

static void ksem_hook_notify(const struct ksem_hook *hook, u32 event)
{
	fsnotify_parent(hook->watched->dentry, event, hook->watched, FSNOTIFY_EVENT_PATH);
}

static void ksem_hook_release(struct dentry *dentry)
{
	struct ksem_hook *hook = dentry->d_fsdata;
	struct vfsmount *cover;

	if (!hook)
		return;
	if (hook->close_event)
		ksem_hook_notify(hook, hook->close_event);
	ksem_uncount(&hook->counted);
	path_put(&hook->real);
	cover = hook->cover.mnt;
	kfree(hook);
	/* Nothing may sleep after this; see ksem_gate_exit(). */
	mntput(cover);
}

/* The real node's name. TOMOYO also asks for that of the cover's root, which is no hook. */
static char *ksem_hook_name(struct dentry *dentry, char *buffer, int room)
{
	const struct ksem_hook *hook = dentry->d_fsdata;

	return d_path(hook ? &hook->real : ksem_cover_real(dentry->d_sb), buffer, room);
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
static bool ksem_hook_can_be_twin(const struct ksem_hook *hook)
{
	const struct vfsmount *from = hook->cover.mnt, *to = hook->real.mnt;
	unsigned long magic = to->mnt_sb->s_magic;

	return (magic == TMPFS_MAGIC || magic == RAMFS_MAGIC) && hook->real.dentry != to->mnt_root &&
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

/* Give @file a hook. If it cannot be a twin, it is a nameless dentry on the cover. */
static int ksem_hook_attach(struct ksem_hook *hook, struct file *file)
{
	bool twin = ksem_hook_can_be_twin(hook);
	const struct path *like = twin ? &hook->real : &hook->cover;
	struct path path;

	path.dentry = twin ? ksem_hook_alloc_twin(like->dentry) : d_alloc_anon(like->dentry->d_sb);
	if (!path.dentry)
		return -ENOMEM;
	path.mnt = mntget(like->mnt);
	path.dentry->d_op = &ksem_hook_dops;
	path.dentry->d_fsdata = hook;
	ihold(d_inode(like->dentry));
	d_instantiate(path.dentry, d_inode(like->dentry));
	hook->watched = twin ? &hook->cover : &hook->real;

	/* The file's reference to the cover's mount becomes the hook's. */
	swap(*ksem_file_path(file), path);
	dput(path.dentry);
	return 0;
}

/* Run the kernel's own open for the node @real on @file, which becomes a file of that inode. */
static int ksem_hook_open_real(struct file *file, struct inode *real)
{
	bool reader = (file->f_mode & (FMODE_READ | FMODE_WRITE)) == FMODE_READ;
	struct inode *cover = file_inode(file);
	int err;

	file->f_inode = real;
	file->f_mapping = real->i_mapping;
	replace_fops(file, fops_get(real->i_fop));
	err = file->f_op->open(real, file);
	if (err)
		file->f_inode = cover;
	else if (reader)
		ksem_move_reader(cover, real);
	return err;
}

/* Finish opening @file, which is on a cover of @real. Takes over @counted, also if it fails. */
int ksem_hook_open(struct file *file, const struct path *real, struct ksem_counted *counted)
{
	/* Not charged: its file and its dentry are, and each is larger. */
	struct ksem_hook *hook = kzalloc(sizeof(*hook), GFP_KERNEL);
	int err = -ENOMEM;

	if (!hook)
		goto uncount;
	hook->counted = *counted;
	/* The file's dentry is a hook already if it is being opened through /proc/PID/fd. */
	hook->cover.mnt = file->f_path.mnt;
	hook->cover.dentry = file_inode(file)->i_sb->s_root;
	ksem_hook_find_real(&hook->real, &hook->cover, real);
	err = ksem_hook_attach(hook, file);
	if (err)
		goto put_real;

	/* From here on, the VFS frees the hook by dropping the file's path. */
	err = ksem_hook_open_real(file, d_inode(real->dentry));
	if (err)
		return err;
	hook->close_event = file->f_mode & FMODE_WRITE ? FS_CLOSE_WRITE : FS_CLOSE_NOWRITE;
	ksem_hook_notify(hook, FS_OPEN);
	return 0;

put_real:
	path_put(&hook->real);
	kfree(hook);
uncount:
	ksem_uncount(counted);
	return err;
}

/* What counts @file, which may be any; or NULL. */
const struct ksem_counted *ksem_hook_counted(const struct file *file)
{
	const struct dentry *dentry = file->f_path.dentry;
	const struct ksem_hook *hook = dentry->d_op == &ksem_hook_dops ? dentry->d_fsdata : NULL;

	return hook && hook->counted.share ? &hook->counted : NULL;
}
