/* SPDX-License-Identifier: GPL-2.0-only */
/* Everything that differs between kernels. features.mk defines KSEM_HAVE_*. */
#ifndef _KSEM_COMPAT_H
#define _KSEM_COMPAT_H

#include <linux/cred.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/highmem.h>
#include <linux/hrtimer.h>
#include <linux/magic.h>
#include <linux/mm.h>
#include <linux/pid.h>
#include <linux/poll.h>
#include <linux/tracepoint.h>

#ifndef __flatten
#define __flatten		__attribute__((__flatten__))
#endif

#ifndef KSEM_HAVE_KMAP_LOCAL
#define kmap_local_page		kmap_atomic
#define kunmap_local		kunmap_atomic
#endif

#ifdef KSEM_HAVE_ATOMIC_SETATTR
#define KSEM_CAN_INHERIT	true
#else
#define KSEM_CAN_INHERIT	false
#define sched_setattr_nocheck ksem_no_setattr

static inline int ksem_no_setattr(struct task_struct *task, const struct sched_attr *attr)
{
	return -EOPNOTSUPP;
}
#endif

#ifdef KSEM_HAVE_WIDE_CLONE_FLAGS
#define ksem_clone_flags_t	u64
#else
#define ksem_clone_flags_t	unsigned long
#endif

#ifndef CONFIG_TRACEPOINTS
#define for_each_kernel_tracepoint(visit, ...) ((void)(visit))
#define tracepoint_probe_register(...)	(-EOPNOTSUPP)
#define tracepoint_probe_unregister(...) do { } while (0)
#endif

#ifndef KSEM_HAVE_HRTIMER_SETUP
/* A backport may have brought one of the two. */
#define hrtimer_setup		ksem_hrtimer_setup
#define hrtimer_setup_on_stack	ksem_hrtimer_setup_on_stack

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

struct ksem_pidfd_poll {
	struct poll_table_struct table;
	struct pid *pid;
};

static inline void ksem_pidfd_note(struct file *file, struct wait_queue_head *queue,
				   struct poll_table_struct *table)
{
	struct pid *pid = container_of(queue, struct pid, wait_pidfd);

	if (pid == file->private_data || pid == file_inode(file)->i_private)
		container_of(table, struct ksem_pidfd_poll, table)->pid = pid;
}

/*
 * The kernel's pidfd_pid() is not exported, and no header tells which of two fields has the pid.
 * It is the one whose queue a poll would wait on. Returns NULL for any other file.
 */
static inline struct pid *ksem_pidfd_pid(struct file *file)
{
	const struct super_block *sb = file_inode(file)->i_sb;
	struct ksem_pidfd_poll poll = {};

	if (sb->s_magic == ANON_INODE_FS_MAGIC ? strcmp(file->f_path.dentry->d_name.name, "[pidfd]") :
						 strcmp(sb->s_type->name, "pidfs"))
		return NULL;
	init_poll_funcptr(&poll.table, ksem_pidfd_note);
	vfs_poll(file, &poll.table);
	return poll.pid;
}

#endif /* _KSEM_COMPAT_H */
