// SPDX-License-Identifier: GPL-2.0-only
/*
 * One use of each thing that only some kernels have; not part of the module. features.mk compiles
 * each by itself, and defines KSEM_HAVE_X if TRY_X compiles and needs only exported symbols.
 */

/* For all, since other headers count on what it declares. */
#include <linux/fs.h>

#define USE(statement) static __used void ksem_use(void *a, void *b) { statement; }

#if defined(TRY_ATOMIC_SETATTR)
#include <linux/cpuset.h>
#include <linux/tracepoint.h>
/* Clashes where there is such a function. The scheduler then takes that lock, and may sleep. */
extern int cpuset_read_lock;
USE(sched_setattr_nocheck(a, b); for_each_kernel_tracepoint(a, b))

#elif defined(TRY_CHANGE_BY_IDMAP)
#include <linux/mount.h>
USE(notify_change(mnt_idmap(a), b, b, b))

#elif defined(TRY_CONST_LIST_SORT)
#include <linux/list_sort.h>
USE(list_sort(a, b, (int (*)(void *, const struct list_head *, const struct list_head *))b))

#elif defined(TRY_DEFAULT_D_OP)
USE(set_default_d_op(a, b))

#elif defined(TRY_HRTIMER_SETUP)
#include <linux/hrtimer.h>
USE(hrtimer_setup(a, b, 0, 0); hrtimer_setup_on_stack(a, b, 0, 0))

#elif defined(TRY_KMAP_LOCAL)
#include <linux/highmem.h>
USE(kunmap_local(kmap_local_page(a)))

#elif defined(TRY_MNT_IDMAP)
#include <linux/mount.h>
USE(inode_permission(mnt_idmap(a), b, 0))

#elif defined(TRY_MNT_USER_NS)
#include <linux/mount.h>
USE(inode_permission(mnt_user_ns(a), b, 0))

#elif defined(TRY_RB_ADD)
#include <linux/rbtree.h>
USE(rb_add(a, b, b); rb_find(a, b, b); rb_find_add(a, b, b))

#elif defined(TRY_VFS_SET_ACL)
#include <linux/posix_acl.h>
USE(vfs_set_acl(a, b, a, b))

#elif defined(TRY_WIDE_CLONE_FLAGS)
#include <trace/events/task.h>
USE(BUILD_BUG_ON(!__same_type(check_trace_callback_type_task_newtask,
			      void (void (*)(void *, struct task_struct *, u64)))))
#endif
