/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_GATE_INTERNAL_H
#define _KSEM_GATE_INTERNAL_H

#include <linux/fs.h>
#include <linux/refcount.h>

#include "compat/vfs.h"
#include "core/core.h"
#include "gate/gate.h"

/**
 * struct ksem_route - where a gate leads, and on what terms; constant, so a change makes another
 * @refs: the gate, and those who are on their way through
 * @version: the gate's, for as long as this semaphore and slot are right
 * @sem: a reference
 * @real: the real node; a reference
 * @device: its path as text
 * @terms: how an open waits and is counted
 */
struct ksem_route {
	refcount_t refs;
	unsigned int version;
	struct ksem_sem *sem;
	struct path real;
	char *device;
	struct ksem_gate_terms terms;
};

/**
 * struct ksem_gate - a semaphore in front of one node
 * @refs: the table, and the opens
 * @name: constant
 * @index: its place in the table; constant
 * @by_inode: in the table, by the real inode; under the table's lock
 * @route: NULL once it is removed; likewise
 * @version: changes when waiting opens must start again; likewise, but also read without
 * @opens: counted files that the driver has not finished closing
 */
struct ksem_gate {
	refcount_t refs;
	char name[KSEM_NAME_SIZE];
	u32 index;
	struct hlist_node by_inode;
	struct ksem_route *route;
	unsigned int version;
	atomic_t opens;
};

/**
 * struct ksem_counted - what counts one file; all zero if nothing does
 * @gate: a reference
 * @share: the file is one of its sharers
 * @slot: from ksem_share_open()
 */
struct ksem_counted {
	struct ksem_gate *gate;
	struct ksem_share *share;
	const struct ksem_slot *slot;
};

/**
 * struct ksem_opener - a task that opens a gated node, and its request for a permit
 * @task: the task
 * @gate: the gate
 * @route: the gate's route when it began
 * @inherited: the share of a file that it has open, of which it is a sharer; or NULL
 * @session: if the gate counts sessions, its session; a reference
 * @uid: its real uid
 * @has_others: the latest ksem_opener_join() found permits, but none on the gate's slot
 * @spare: from ksem_share_new()
 * @ask: what @request asks for
 * @request: keeps the holder of @task's process from being freed
 */
struct ksem_opener {
	struct task_struct *task;
	struct ksem_gate *gate;
	const struct ksem_route *route;
	struct ksem_share *inherited;
	struct pid *session;
	kuid_t uid;
	bool has_others;
	struct ksem_share *spare;
	struct ksem_ask ask;
	struct ksem_request request;
};

/* Deleting the node is how devtmpfs says that a device has gone. */
static inline bool ksem_node_unplugged(const struct path *real)
{
	return d_unlinked(real->dentry) || !d_inode(real->dentry)->i_nlink;
}

/* Whoever changes the route takes the old semaphore's lock next, to restart those who wait. */
static inline bool ksem_route_is_stale(const struct ksem_gate *gate, const struct ksem_route *route)
{
	return READ_ONCE(gate->version) != route->version;
}

/* table.c */
struct ksem_gate *ksem_gate_find(const struct inode *real, struct ksem_route **route);
struct ksem_route *ksem_gate_route(struct ksem_gate *gate);
void ksem_gate_put(struct ksem_gate *gate);
void ksem_route_put(struct ksem_route *route);

/* opener.c */
bool ksem_opener_passes(const struct ksem_route *route, struct task_struct *task,
			const struct file *file);
int ksem_opener_init(struct ksem_opener *opener, struct ksem_gate *gate,
		     const struct ksem_route *route, struct task_struct *task);
void ksem_opener_destroy(struct ksem_opener *opener);
int ksem_opener_start(struct ksem_opener *opener);
int ksem_opener_prepare(struct ksem_opener *opener, const char *label);
struct ksem_share *ksem_opener_join(struct ksem_opener *opener);
void ksem_opener_count(struct ksem_opener *opener, struct ksem_share *share,
		       struct ksem_counted *counted);
void ksem_opener_restart_all(struct ksem_sem *sem, const struct ksem_gate *gate);
void ksem_uncount(struct ksem_counted *counted);

/* admit.c */
int ksem_admit(const struct path *real, const struct file *file, struct ksem_counted *counted);

/* early.c */
int ksem_early_init(void);
void ksem_early_exit(void);
int ksem_early_count(struct ksem_gate *gate, struct ksem_route *route);
void ksem_early_settle(const struct ksem_gate *gate);
struct ksem_share *ksem_early_inherited(struct ksem_sem *sem);

/* cover.c */
extern struct file_system_type ksem_cover_fs;
int ksem_cover_check(const struct path *real);
const struct path *ksem_cover_unwrap(const struct path *path);
bool ksem_is_covered(const struct path *real);

/* hook.c */
extern const struct dentry_operations ksem_hook_dops;
int ksem_hook_open(struct file *file, const struct path *real, struct ksem_counted *counted);
const struct ksem_counted *ksem_hook_counted(const struct file *file);

/* The s_fs_info of a cover is the path of the node that it covers, with a reference. */
static inline const struct path *ksem_cover_real(const struct super_block *sb)
{
	return sb->s_fs_info;
}

#endif /* _KSEM_GATE_INTERNAL_H */
