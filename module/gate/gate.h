/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_GATE_H
#define _KSEM_GATE_H

#include <linux/device.h>
#include <linux/fs.h>

#include "core/share.h"
#include "gate_ops.h"

/**
 * struct ksem_route - where a gate leads
 * @sem: a reference; NULL once the gate is removed
 * @target: the real node; a reference
 * @block: KSEM_GATE_BLOCK_*
 */
struct ksem_route {
	struct ksem_sem *sem;
	struct path target;
	u32 block;
};

/**
 * struct ksem_gate - a node under /dev/ksem-gate
 * @dev: makes the node, and counts references
 * @name: constant
 * @uid: the node's first owner
 * @gid: its first group
 * @mode: its first mode
 * @opens: passes that are out
 * @route: under the gates' lock; ksem_share_get() also reads @route.sem
 * @target_name: under the gates' lock
 */
struct ksem_gate {
	struct device dev;
	char name[KSEM_NAME_SIZE];
	kuid_t uid;
	kgid_t gid;
	umode_t mode;
	atomic_t opens;
	struct ksem_route route;
	char *target_name;
};

/**
 * struct ksem_open - one admitted open, until the real driver has released it
 * @real: the real device's file; the gate's file has the reference
 * @pin: what counts it
 * @gate: a reference
 * @target: a reference to the real node, which on 6.1 @real does not have
 * @flags: the gate file's flags, as last passed on to @real
 */
struct ksem_open {
	struct file *real;
	struct ksem_share *pin;
	struct ksem_gate *gate;
	struct path target;
	unsigned int flags;
};

/* Deleting the node is how devtmpfs and devpts say that a device has gone. */
static inline bool ksem_target_unplugged(const struct path *target)
{
	return d_unlinked(target->dentry) || !d_inode(target->dentry)->i_nlink;
}

/* gate.c */
int ksem_gate_init(void);
void ksem_gate_exit(void);
struct ksem_gate *ksem_gate_get(unsigned int minor);
int ksem_gate_route(struct ksem_gate *gate, struct ksem_route *route);
void ksem_route_put(struct ksem_route *route);
extern const struct ksem_gate_ops ksem_gate_ops;

/* pass.c */
int ksem_gate_open(struct inode *inode, struct file *file);
void ksem_open_free(struct ksem_open *pass);

/* token.c */
struct file *ksem_hook_new(struct ksem_open *pass);

/* forward.c */
void ksem_forward_start(struct file *file, struct ksem_open *pass);

#endif /* _KSEM_GATE_H */
