/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_WATCHER_H
#define _KSEM_WATCHER_H

#include <linux/kfifo.h>
#include <linux/workqueue.h>

#include "core/types.h"

/**
 * struct ksem_watcher - a buffer of events
 * @node: in ksem_options.watchers, or among the watchers of all semaphores
 * @sem: a reference, or NULL for all semaphores
 * @cred: its maker's
 * @pid_ns: its maker's
 * @admin: its maker may read every semaphore
 * @wait: woken when there is something to read
 * @wake: wakes @wait, on which its reader can put any number of epoll entries
 * @lock: guards @lost and writing to @ring
 * @read_lock: lets one task at a time read from @ring
 * @lost: events dropped since the reader was last told; while not 0, all are dropped
 * @ring: whole struct ksem_rec_event records
 */
struct ksem_watcher {
	struct hlist_node node;
	struct ksem_sem *sem;
	const struct cred *cred;
	struct pid_namespace *pid_ns;
	bool admin;
	struct wait_queue_head wait;
	struct work_struct wake;
	spinlock_t lock;
	struct mutex read_lock;
	u64 lost;
	struct kfifo ring;
};

/**
 * struct ksem_event - something that has just happened
 * @type: KSEM_EVENT_*
 * @flags: KSEM_WHO_*, beyond those of @hold
 * @permits: asked for, granted or returned
 * @duration_ns: waited or held
 * @need: the part that a waiter asks for, or 0
 * @hold: what it happened to, or NULL if it is the current process's doing
 * @use: the labels granted or returned
 * @nr_uses: how many
 * @returning: @permits are about to return, from the last of @use backwards
 */
struct ksem_event {
	u32 type, flags, permits;
	u64 duration_ns, need;
	const struct ksem_hold *hold;
	const struct ksem_use *use;
	u32 nr_uses;
	bool returning;
};

struct ksem_watcher *ksem_watcher_new(u32 size);
int ksem_watcher_start(struct ksem_watcher *watcher, struct ksem_sem *sem);
void ksem_watcher_stop(struct ksem_watcher *watcher);
void ksem_watcher_free(struct ksem_watcher *watcher);
unsigned int ksem_watcher_ready(struct ksem_watcher *watcher);
void ksem_watch_event(struct ksem_sem *sem, const struct ksem_event *event);

#endif /* _KSEM_WATCHER_H */
