/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The kernel as the module's core sees it. This is included before each source, and the headers
 * that those name are empty. Lists and trees are the kernel's own, from its tools/include.
 */
#ifndef INTERLEAVE_SHIM_H
#define INTERLEAVE_SHIM_H

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <linux/err.h>
#include <linux/kernel.h>
#include <linux/list.h>
#include <linux/rbtree_augmented.h>

#include "explore.h"
#include "state.h"

#include "shim/basics.h"
#include "shim/sync.h"
#include "shim/task.h"
#include "shim/file.h"

/* In place of compat.h */
#define _KSEM_COMPAT_H
#define KSEM_CAN_INHERIT true
#define ksem_pidfd_pid(file) NULL

#define CONFIG_KSEM_CACHE
#define CONFIG_KSEM_INHERIT

/* In place of inherit_fork.c, as nothing forks */
#define ksem_fork_probe_get shim_no_probe
#define ksem_fork_probe_put shim_no_probe_left
#define ksem_fork_probe_exit shim_no_probe_left
#define ksem_fork_probe_mark shim_no_mark
static inline int shim_no_probe(void) { return 0; }
static inline void shim_no_probe_left(void) { }
static inline void shim_no_mark(const struct task_struct *task) { }

/* Every task may choose any priority, so none is checked again. */
#define DECLARE_WORK(name, function) struct work_struct name = { function }
#define flush_work(work) ((void)0)
#define synchronize_rcu_tasks() ((void)0)
#define send_sig(signal, task, privileged) ((void)0)

/* The library has these names too. */
#define ksem_end_wait module_end_wait
#define ksem_release module_release
#define ksem_remove module_remove
#define ksem_drain module_drain
#define ksem_revoke module_revoke

#endif
