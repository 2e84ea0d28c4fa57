/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_GATE_TYPES_H
#define _KSEM_GATE_TYPES_H

#include <linux/fs.h>
#include <linux/refcount.h>

#include "core/types.h"
#include "gate_ops.h"

/**
 * struct ksem_route - where a gate leads, and on what terms
 * @sem: a reference; NULL once the gate is removed
 * @target: the real node; a reference
 * @terms: how an open waits and is counted
 * @version: changes when waiting opens must start again; also read without the lock
 */
struct ksem_route {
	struct ksem_sem *sem;
	struct path target;
	struct ksem_gate_terms terms;
	unsigned int version;
};

/**
 * struct ksem_gate - a semaphore in front of a device
 * @refs: the table, and the opens
 * @name: constant
 * @index: its place in the table, and its node's minor number; constant
 * @by_inode: a gate in place: in the table, by the real inode, which never changes
 * @node: its node under /dev/ksem-gate, or NULL for a gate in place
 * @opens: admitted opens that the driver has not finished closing
 * @route: under the table's lock, as are @by_inode and @node
 * @target_name: likewise
 */
struct ksem_gate {
	refcount_t refs;
	char name[KSEM_NAME_SIZE];
	u32 index;
	struct hlist_node by_inode;
	struct device *node;
	atomic_t opens;
	struct ksem_route route;
	char *target_name;
};

/**
 * struct ksem_open - one admitted open, until the real driver has released it
 * @gate: a reference
 * @share: what counts it
 * @slot: from ksem_share_open()
 * @target: a reference to the real node
 * @real: through a gate's node: the real device's file; the node's file has the reference
 * @flags: through a gate's node: its file's flags, as last passed on to @real
 */
struct ksem_open {
	struct ksem_gate *gate;
	struct ksem_share *share;
	const struct ksem_slot *slot;
	struct path target;
	struct file *real;
	unsigned int flags;
};

/* Deleting the node is how devtmpfs and devpts say that a device has gone. */
static inline bool ksem_target_unplugged(const struct path *target)
{
	return d_unlinked(target->dentry) || !d_inode(target->dentry)->i_nlink;
}

#endif /* _KSEM_GATE_TYPES_H */
