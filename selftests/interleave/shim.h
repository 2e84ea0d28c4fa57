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

/* In place of boost_fork.c, as nothing forks */
#define _KSEM_BOOST_FORK_H
#define ksem_boost_fork_get() 0
#define ksem_boost_fork_put() ((void)0)
#define ksem_boost_fork_mark(task) ((void)0)

/* The library has these names too. */
#define ksem_end_wait module_end_wait
#define ksem_release module_release
#define ksem_remove module_remove
#define ksem_revoke module_revoke

#endif
