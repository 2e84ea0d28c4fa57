/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_GATE_INTERNAL_H
#define _KSEM_GATE_INTERNAL_H

#include <linux/fs.h>
#include <linux/refcount.h>

#include "core/core.h"
#include "gate/gate.h"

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
 * @index: its place in the table; constant
 * @by_inode: in the table, by the real inode, which never changes
 * @opens: admitted opens that the driver has not finished closing
 * @route: under the table's lock, as is @by_inode
 * @target_name: likewise
 */
struct ksem_gate {
	refcount_t refs;
	char name[KSEM_NAME_SIZE];
	u32 index;
	struct hlist_node by_inode;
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
 */
struct ksem_open {
	struct ksem_gate *gate;
	struct ksem_share *share;
	const struct ksem_slot *slot;
	struct path target;
};

/**
 * struct ksem_cover - the s_fs_info of a cover; constant once it is mounted
 * @real: the node that it covers; a reference
 * @fops: the kernel's own for such a node
 */
struct ksem_cover {
	struct path real;
	const struct file_operations *fops;
};

/* Deleting the node is how devtmpfs and devpts say that a device has gone. */
static inline bool ksem_target_unplugged(const struct path *target)
{
	return d_unlinked(target->dentry) || !d_inode(target->dentry)->i_nlink;
}

/* table.c */
struct ksem_gate *ksem_gate_get(const struct inode *real);
void ksem_gate_put(struct ksem_gate *gate);
int ksem_gate_route(struct ksem_gate *gate, struct ksem_route *route);
void ksem_route_put(struct ksem_route *route);

/* admit.c */
struct ksem_open *ksem_admit(struct ksem_gate *gate, const struct file *file);
void ksem_admit_restart(struct ksem_sem *sem, const struct ksem_gate *gate);

/* cover.c */
extern struct file_system_type ksem_cover_fs;
int ksem_cover_check(const struct path *real);
const struct path *ksem_cover_unwrap(const struct path *path);
bool ksem_is_covered(const struct path *real);

/* hook.c */
extern const struct dentry_operations ksem_hook_dops;
struct ksem_open *ksem_open_new(struct ksem_gate *gate, struct ksem_share *share,
				const struct ksem_slot *slot, const struct path *target);
void ksem_open_free(struct ksem_open *open);
int ksem_hook_file(struct file *file, struct ksem_open *open);
struct ksem_open *ksem_hook_open(const struct file *file);

#endif /* _KSEM_GATE_INTERNAL_H */
