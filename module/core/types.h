/* SPDX-License-Identifier: GPL-2.0-only */
/* The core's objects. Their functions are declared with the files that define them. */
#ifndef _KSEM_TYPES_H
#define _KSEM_TYPES_H

#include <linux/hrtimer.h>
#include <linux/pid.h>
#include <linux/refcount.h>
#include <linux/rhashtable-types.h>
#include <linux/sched.h>
#include <linux/spinlock.h>
#include <linux/timerqueue.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include "compat.h"
#include "core/count.h"
#include "core/policy.h"
#include "core/quota.h"
#include "core/rate.h"

/* Deadlines are CLOCK_MONOTONIC in the initial time namespace, or one of these. */
#define KSEM_FOREVER	KTIME_MAX
#define KSEM_NO_WAIT	S64_MIN

/* ksem_request.result, besides 0 for granted and the errors */
#define KSEM_WAITING	(-EINPROGRESS)
#define KSEM_FINISHED	(-EALREADY)
#define KSEM_AGAIN	(-ESTALE)	/* a tagged request is to start again */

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
 * struct ksem_queue - what a semaphore needs once it is contended or has options
 * @sem: the semaphore
 * @policy: the waiters, the labels and the order
 * @all_slots: the labels, and dropped ones that are still used or wanted
 * @sleepers: the blocking requests that wait, most urgent first; under ksem_sem.wake_lock
 * @pollers: the polled ones; under @pollers_lock
 * @pollers_lock: not raw, as waking a poll needs
 * @timer: rings at @timer_due
 * @timer_due: the earliest of the next three times when it was last set, or KSEM_FOREVER
 * @rate_due: when the next request has its tokens, or an idle temporary semaphore may go; or
 *	KSEM_FOREVER
 * @cache_due: while there are cached permits, when to recall them
 * @expiries: the holds that have a signal to come
 * @time_limit: the terms for new holds, or NULL
 * @rate: or NULL
 * @boost: the real-time priority that holders have been lent, or 0
 * @boosts_stale: some holder may lack it
 * @ended_boosts: boosts to take away once the lock is dropped
 * @watchers: the ksem_watchers of this semaphore alone
 * @wait_total_ns: counts as struct ksem_rec_info_v2 describes
 * @wait_max_ns: likewise
 * @nr_expiries: likewise
 * @waits: likewise
 *
 * It stays until the semaphore is freed, and the semaphore's lock guards it.
 */
struct ksem_queue {
	struct ksem_sem *sem;
	struct ksem_policy policy;
	struct hlist_head all_slots;
	struct rb_root sleepers, pollers;
	spinlock_t pollers_lock;

	struct hrtimer timer;
	ktime_t timer_due, rate_due, cache_due;
	struct timerqueue_head expiries;
	struct ksem_time_limit *time_limit;
	struct ksem_rate *rate;

	u32 boost;
	bool boosts_stale;
	struct hlist_head ended_boosts;
	struct hlist_head watchers;

	u64 wait_total_ns, wait_max_ns, nr_expiries;
	u64 waits[KSEM_WAIT_BUCKETS];
};

/**
 * struct ksem_sem - a named semaphore
 * @name: zero-padded; constant
 * @id: constant
 * @rank: constant
 * @refs: the name, handles, holders, descriptors, gates and @work
 * @by_name: under the names' lock
 * @index: its place in listings; constant once published
 * @wake_lock: guards @pending, @behind and ksem_queue.sleepers; taken in any context
 * @pending: holders that have exited or released without @lock
 * @work: takes @lock when there is news, in case nobody else does
 * @behind: there is news; also read without @wake_lock
 * @mode: permission bits
 * @unowned: constant
 * @plain: no setting needs to see each grant
 * @temporary: remove it when it falls idle
 * @removed: it has lost its name
 * @lock: guards the fields from @mode on, and all that they lead to
 * @count: the free permits
 * @queue: or NULL; set once, and so also read without @lock
 * @limit: permits in all
 * @held: permits granted or cached
 * @nr_waiters: requests that wait
 * @max_waiters: the bound on those
 * @nr_places: the places that its holders have
 * @holds: every ksem_hold that has permits, oldest first
 * @holders: the ksem_holders of processes, by struct pid
 * @users: the ksem_users, by uid
 * @nr_users: how many
 * @caches: the holders that have cached permits
 * @last_id: the latest id given to a hold
 * @handles: handles for acquiring, and drivers
 * @claims: while there are any, it cannot be removed, and only an administrator may change it
 * @uid: the owner
 * @gid: the group
 * @system: an administrator or a driver chose the owner
 * @charge: against @uid's quota, until it is removed and nobody holds it
 * @grants: counts as struct ksem_rec_info describes
 * @timeouts: likewise
 * @refusals: likewise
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
	struct work_struct work;
	bool behind;

	umode_t mode;
	/* Four aligned bytes, so that a load which tests several does not cover @behind. */
	bool unowned, plain, temporary, removed;
	struct mutex lock;
	struct ksem_count count;
	struct ksem_queue *queue;
	u32 limit, held;
	u32 nr_waiters, max_waiters, nr_places;
	struct list_head holds;
	struct rb_root holders, users;
	u32 nr_users;
	struct hlist_head caches;
	u64 last_id;
	unsigned int handles, claims;
	kuid_t uid;
	kgid_t gid;
	bool system;
	struct ksem_charge charge;
	u64 grants, timeouts, refusals;
};

/* What a struct ksem_hold is part of. */
enum ksem_hold_kind {
	KSEM_HOLD_HOLDER,
	KSEM_HOLD_REQUEST,
	KSEM_HOLD_SHARE,
};

/**
 * struct ksem_hold - one line of a semaphore's "who"
 * @node: in ksem_sem.holds while it has been granted permits
 * @holder: whose it is
 * @id: for revoking
 * @since: jiffies when it began to wait, or to hold
 * @permits: held, or waited for
 * @flags: KSEM_WHO_*
 * @kind: enum ksem_hold_kind
 * @expired: it has had its SIGTERM
 * @note: or NULL
 * @uses: its labels
 * @time_limit: its terms, or NULL
 * @expiry: in ksem_queue.expiries while it has terms and a signal to come
 * @thread: under priority inheritance, the thread that acquired; or NULL
 * @boost: the priority that it lends to that thread, or NULL
 */
struct ksem_hold {
	struct list_head node;
	struct ksem_holder *holder;
	u64 id;
	u64 since;
	u32 permits;
	u16 flags;
	u8 kind;
	bool expired;
	char *note;
	struct ksem_uses uses;
	struct ksem_time_limit *time_limit;
	struct timerqueue_node expiry;
	struct pid *thread;
	struct ksem_boost *boost;
};

/**
 * struct ksem_cache - permits that a process takes and returns by itself
 * @node: in ksem_sem.caches, if it has @permits
 * @page: the pinned page with the process's word
 * @offset: of the word
 * @permits: how many
 * @grants: how often the process took some from its previous word
 */
struct ksem_cache {
	struct hlist_node node;
	struct page *page;
	u32 offset, permits, grants;
};

/**
 * struct ksem_holder - one process's, or one driver's, dealings with a semaphore
 * @node: a process: in ksem_sem.holders
 * @pid: the thread group, or NULL for a driver
 * @sem: the semaphore
 * @user: whom its permits count against; changes only while it has and awaits none
 * @hold: what it acquired and has not released
 * @cache: its cached permits
 * @requests: its unfinished requests, but for those in @tagged
 * @tagged: those that have a tag
 * @places: the places that its interrupted threads keep, by struct pid
 * @nr_places: how many
 * @shares: the ksem_shares that point here
 * @share: the one of them that shares @hold, or NULL
 * @spare_uses: an array for its next request's labels
 * @keep: do not free it when idle: the process has a handle, or the driver lives
 * @dead: the process's exit has been dealt with
 * @outstanding: a driver: @hold's permits less those released; needs no lock
 * @exit_wait: on @pid's wait_pidfd
 * @pending: in ksem_sem.pending, or unhashed
 * @uid: a process: its real uid when last seen
 * @comm: a process: its name when last seen
 * @exit_comm: a process: its name at its exit; written before that is news
 * @driver: a driver: its name
 *
 * It pins the semaphore and the module.
 */
struct ksem_holder {
	struct rb_node node;
	struct pid *pid;
	struct ksem_sem *sem;
	struct ksem_user *user;
	struct ksem_hold hold;
	struct ksem_cache cache;
	struct hlist_head requests, tagged;
	struct rb_root places;
	u32 nr_places;
	struct hlist_head shares;
	struct ksem_share *share;
	struct ksem_uses spare_uses;
	bool keep, dead;
	atomic_t outstanding;
	struct wait_queue_entry exit_wait;
	struct hlist_node pending;
	kuid_t uid;
	char comm[TASK_COMM_LEN], exit_comm[TASK_COMM_LEN];
	const char *driver;
};

/**
 * struct ksem_share - a hold that stays counted while others need it
 * @hold: the permits that only the sharers keep: those of the request that it was made from,
 *	or the holder's once that has let go. Empty until then, and once revoked.
 * @sem: constant; each sharer has a reference
 * @node: in ksem_holder.shares
 * @sharers: how many
 * @session: the session whose processes may join them, or NULL; a reference
 */
struct ksem_share {
	struct ksem_hold hold;
	struct ksem_sem *sem;
	struct hlist_node node;
	unsigned int sharers;
	struct pid *session;
};

/**
 * struct ksem_request - one call's, or one descriptor's, wish for permits
 * @hold: what it waits for, then what it was granted until that is collected
 * @waiter: its place in the queue
 * @node: in ksem_holder.requests or .tagged
 * @result: also read without the lock, by poll
 * @queued_ns: when it first joined the queue; 0 if it has not had to wait
 * @tokens: what its grant took of the rate
 * @sleeper: the task that waits for it
 * @poll: woken when it is decided, or NULL
 * @by_urgency: in ksem_queue.sleepers or .pollers while it waits
 * @tag: as in struct ksem_ask
 */
struct ksem_request {
	struct ksem_hold hold;
	struct ksem_waiter waiter;
	struct hlist_node node;
	int result;
	u64 queued_ns;
	struct ksem_tokens tokens;
	struct ksem_sleeper sleeper;
	struct wait_queue_head *poll;
	struct rb_node by_urgency;
	const void *tag;
};

static inline struct ksem_slots *ksem_sem_slots(const struct ksem_sem *sem)
{
	return sem->queue ? sem->queue->policy.slots : NULL;
}

/* The permits that the limit allows. Those on dropped labels take nothing from the others. */
static inline u32 ksem_sem_free(const struct ksem_sem *sem)
{
	const struct ksem_slots *slots = ksem_sem_slots(sem);
	u32 held = sem->held - (slots ? slots->draining : 0);

	return held < sem->limit ? sem->limit - held : 0;
}

#endif /* _KSEM_TYPES_H */
