/* SPDX-License-Identifier: GPL-2.0-only */
/* The objects of the plain semaphore. Each has one member, opt or options, for all the rest. */
#ifndef _KSEM_TYPES_H
#define _KSEM_TYPES_H

#include <linux/pid.h>
#include <linux/refcount.h>
#include <linux/rhashtable-types.h>
#include <linux/sched.h>
#include <linux/spinlock.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include "compat/compat.h"
#include "core/count.h"
#include "options/types.h"

/* Deadlines are CLOCK_MONOTONIC in the initial time namespace, or one of these. */
#define KSEM_FOREVER	KTIME_MAX
#define KSEM_NO_WAIT	S64_MIN

/* ksem_request.result, besides 0 for granted and the errors */
#define KSEM_WAITING	(-EINPROGRESS)
#define KSEM_FINISHED	(-EALREADY)
#define KSEM_AGAIN	(-ESTALE)	/* the caller is to start again */

/* Why a wait or a hold ends. */
enum ksem_reason {
	KSEM_REASON_RELEASE,
	KSEM_REASON_EXIT,
	KSEM_REASON_REVOKE,
	KSEM_REASON_CANCEL,
	KSEM_REASON_CLOSE,
	KSEM_REASON_TIMEOUT,
};

/**
 * struct ksem_charge - what one semaphore counts against its owner's quota
 * @user: the owner's totals; NULL before the first charge and once dropped
 * @label_bytes: its part of them
 */
struct ksem_charge {
	struct ksem_quota *user;
	unsigned int label_bytes;
};

/* The buckets of waits of up to a second. */
#define KSEM_SHORT_WAITS	4

/*
 * The counters that struct ksem_rec_info_v2 describes. They wrap; one of @long_waits does so
 * after 136 years of waiting.
 */
struct ksem_stats {
	u64 grants, timeouts, refusals;
	u64 wait_total_ns, wait_max_ns;
	u64 short_waits[KSEM_SHORT_WAITS];
	u32 long_waits[KSEM_WAIT_BUCKETS - KSEM_SHORT_WAITS];
};

/**
 * struct ksem_sem - a named semaphore
 * @name: zero-padded; constant
 * @id: constant
 * @rank: constant
 * @refs: the name, @work, and each descriptor, holder, gate and gate's open
 * @by_name: under the names' lock
 * @index: its place in listings; constant once published
 * @wake_lock: guards @pending, @has_pending and whom to wake for them; taken in any context
 * @pending: holders that have exited or released without @lock
 * @by_urgency: the waiters that are real-time or polled; changed under all three locks
 * @work: takes @lock when something is pending, in case nobody else does
 * @pollers_lock: not raw, as waking a poll needs
 * @has_pending: somebody must take @lock; also read without @wake_lock
 * @turns: the options may cache permits although requests wait
 * @system: an administrator or a driver chose the owner
 * @mode: permission bits
 * @unowned: constant
 * @plain: no option needs to see each grant
 * @temporary: remove it when it falls idle
 * @removed: it has lost its name
 * @nr_users: the size of @users
 * @lock: guards the fields from @turns on, and all that they lead to
 * @count: the free permits
 * @options: NULL until an option is used
 * @limit: permits in all
 * @held: permits granted; at most KSEM_HELD_MAX
 * @nr_waiters: the length of @waiters
 * @max_waiters: the bound on that
 * @waiters: the requests that wait, in order of arrival
 * @holds: every ksem_hold that has permits, oldest first
 * @holders: the ksem_holders of processes, by struct pid
 * @users: the ksem_users, by uid
 * @last_id: the latest id given to a hold
 * @handles: handles for acquiring, and drivers
 * @nr_gates: while there are any, it cannot be removed, and only an administrator may change it
 * @uid: the owner
 * @gid: the group
 * @charge: against @uid's quota, until it is removed and nobody holds it
 * @stats: for listings
 */
struct ksem_sem {
	char name[KSEM_NAME_SIZE];
	u64 id;
	s32 rank;
	refcount_t refs;
	struct rhash_head by_name;
	u32 index;

	raw_spinlock_t wake_lock;
	struct hlist_head pending;
	struct rb_root by_urgency;
	struct work_struct work;
	spinlock_t pollers_lock;
	bool has_pending;

	bool turns : 1, system : 1;
	umode_t mode;
	/* Four aligned bytes, so that a load which tests several does not cover @has_pending. */
	bool unowned, plain, temporary, removed;
	u32 nr_users;
	struct mutex lock;
	struct ksem_count count;
	struct ksem_options *options;
	u32 limit, held;
	u32 nr_waiters, max_waiters;
	struct list_head waiters, holds;
	struct rb_root holders, users;
	u64 last_id;
	unsigned int handles, nr_gates;
	kuid_t uid;
	kgid_t gid;
	struct ksem_charge charge;
	struct ksem_stats stats;
};

/* What a struct ksem_hold is part of. */
enum ksem_hold_kind {
	KSEM_HOLD_HOLDER,
	KSEM_HOLD_REQUEST,
	KSEM_HOLD_SHARE,
};

/**
 * struct ksem_hold - permits that are granted or awaited: one line of "who"
 * @node: in ksem_sem.waiters while it waits, and in ksem_sem.holds while it has permits
 * @holder: whose it is
 * @id: for revoking; it also gives the order of arrival
 * @since: jiffies when it began to wait, or to hold
 * @permits: held, or waited for
 * @flags: KSEM_WHO_*
 * @kind: enum ksem_hold_kind
 * @note: or NULL
 * @opt: for the options
 */
struct ksem_hold {
	struct list_head node;
	struct ksem_holder *holder;
	u64 id;
	u64 since;
	u32 permits;
	u16 flags;
	u8 kind;
	char *note;
	struct ksem_hold_options opt;
};

/**
 * struct ksem_holder - one process's, or one driver's, dealings with a semaphore
 * @node: a process: in ksem_sem.holders
 * @pid: the thread group, or NULL for a driver
 * @sem: the semaphore
 * @user: whom its permits count against; changes only while it is idle
 * @hold: what it acquired and has not released
 * @pins: its unfinished requests, and whatever else points here
 * @retained: do not free it when idle: the process has a handle, or the driver lives
 * @dead: the process's exit has been dealt with
 * @requests: its unfinished requests
 * @exit_wait: on @pid's wait_pidfd
 * @pending: in ksem_sem.pending, or unhashed
 * @outstanding: a driver: @hold's permits less those released; needs no lock
 * @uid: a process: its real uid when last seen
 * @comm: a process: its name when last seen
 * @exit_comm: a process: its name at its exit; written before that is pending
 * @driver: a driver: its name
 * @opt: for the options
 *
 * It has a reference to the semaphore and to the module.
 */
struct ksem_holder {
	struct rb_node node;
	struct pid *pid;
	struct ksem_sem *sem;
	struct ksem_user *user;
	struct ksem_hold hold;
	unsigned int pins;
	bool retained, dead;
	struct hlist_head requests;
	struct wait_queue_entry exit_wait;
	struct hlist_node pending;
	atomic_t outstanding;
	kuid_t uid;
	char comm[TASK_COMM_LEN], exit_comm[TASK_COMM_LEN];
	const char *driver;
	struct ksem_holder_options opt;
};

/**
 * struct ksem_ask - what a request asks for
 * @permits: how many; not 0
 * @flags: KSEM_WHO_* to list it with
 * @deadline: when to give up
 * @note: or NULL; the request takes it, and leaves NULL
 * @poll: for a request that no task waits for, what to wake when it is decided
 * @opt: for the options
 */
struct ksem_ask {
	u32 permits;
	u16 flags;
	ktime_t deadline;
	char *note;
	struct wait_queue_head *poll;
	struct ksem_ask_options opt;
};

/**
 * struct ksem_request - one call's, or one descriptor's, wish for permits
 * @hold: what it waits for, then what it was granted until that is collected
 * @node: in ksem_holder.requests
 * @result: also read without the lock, by poll
 * @urgency: while it waits, its task's own real-time priority, or 0
 * @queued_ns: when it first joined the queue; 0 if it has not had to wait
 * @sleeper: the task that waits for it
 * @poll: woken when it is decided, or NULL
 * @by_urgency: in ksem_sem.by_urgency, or empty
 * @opt: for the options
 */
struct ksem_request {
	struct ksem_hold hold;
	struct hlist_node node;
	int result;
	u32 urgency;
	u64 queued_ns;
	struct ksem_sleeper sleeper;
	struct wait_queue_head *poll;
	struct rb_node by_urgency;
	struct ksem_request_options opt;
};

#endif /* _KSEM_TYPES_H */
