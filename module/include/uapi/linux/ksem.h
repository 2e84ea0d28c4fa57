/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * The ioctl interface of /dev/ksem. docs/abi.md has the model and each call's
 * errors.
 *
 * Every structure has the same layout for 32-bit and 64-bit callers. Pointers
 * travel as __u64. Unknown flags, reserved fields and fields that the flags do
 * not call for must be zero, as must every byte after the end of a name.
 *
 * A structure grows at its end, as a NAME_v2 that starts with NAME, and its call
 * keeps its number but for the size. The module takes any size from the first
 * version's up: it reads missing fields as zero, and refuses unknown ones that
 * are not zero with E2BIG.
 */
#ifndef _UAPI_LINUX_KSEM_H
#define _UAPI_LINUX_KSEM_H

#include <linux/ioctl.h>
#include <linux/types.h>

/* Sizes include the terminating NUL. */
#define KSEM_NAME_SIZE		64
#define KSEM_LABEL_SIZE		256
#define KSEM_NOTE_SIZE		256
#define KSEM_DATA_SIZE		4096

#define KSEM_LIMIT_MAX		1048576
#define KSEM_SLOTS_MAX		4096
#define KSEM_HELD_MAX		16777216	/* with the permits on dropped slots */
#define KSEM_SIZE_MAX		(1ULL << 47)	/* of a slot */
#define KSEM_PARTS_MAX		256		/* of one slot at a time */
#define KSEM_UNLIMITED		0xffffffffU
#define KSEM_PRIORITY_MAX	100	/* and the lowest is its negative */
#define KSEM_DURATION_MAX_NS	(366 * 86400 * 1000000000ULL)
#define KSEM_GRACE_DEFAULT_NS	(10 * 1000000000ULL)

#define KSEM_FEATURE_SLOTS	(1U << 0)
#define KSEM_FEATURE_POLL	(1U << 1)
#define KSEM_FEATURE_UNOWNED	(1U << 2)
#define KSEM_FEATURE_PIDFD	(1U << 3)
#define KSEM_FEATURE_GATES	(1U << 4)
#define KSEM_FEATURE_V2		(1U << 5)	/* other sizes; the _v2 structures */
#define KSEM_FEATURE_KEPT_PLACE	(1U << 6)
#define KSEM_FEATURE_ORDER	(1U << 7)	/* orders, priorities, per_user, ranks */
#define KSEM_FEATURE_WANTS	(1U << 8)	/* requests that choose labels */
#define KSEM_FEATURE_KEEP	(1U << 9)	/* KSEM_IOC_KEEP and KSEM_IOC_END_WAIT */
#define KSEM_FEATURE_MAX_HOLD	(1U << 10)
#define KSEM_FEATURE_RATE	(1U << 11)
#define KSEM_FEATURE_INHERIT	(1U << 12)
#define KSEM_FEATURE_WATCH	(1U << 13)
#define KSEM_FEATURE_CACHE	(1U << 14)
#define KSEM_FEATURE_IN_PLACE	(1U << 15)
#define KSEM_FEATURE_GATE_OPTIONS (1U << 16)	/* a gate's wait, label and sharing */
#define KSEM_FEATURE_ADOPT	(1U << 17)
#define KSEM_FEATURE_JOBSERVER	(1U << 20)

/**
 * struct ksem_ioc_features - what this module can do
 * @features: KSEM_FEATURE_*
 * @limit_max: the largest limit
 * @slots_max: the most labels on one semaphore
 * @user_semaphores: each user's quota of semaphores
 * @user_label_bytes: each user's quota of label bytes
 * @reserved: zero
 */
struct ksem_ioc_features {
	__aligned_u64 features;
	__u32 limit_max;
	__u32 slots_max;
	__u32 user_semaphores;
	__u32 user_label_bytes;
	__aligned_u64 reserved[3];
};

/**
 * struct ksem_ioc_features_v2 - what this module can do, and whom it takes the caller for
 * @base: the features
 * @uid: the number that ends the caller's private names, NAME@UID
 * @reserved: zero
 */
struct ksem_ioc_features_v2 {
	struct ksem_ioc_features base;
	__u32 uid;
	__u32 reserved;
};

#define KSEM_CONFIG_LIMIT	(1U << 0)
#define KSEM_CONFIG_SLOTS	(1U << 1)
#define KSEM_CONFIG_PER_SLOT	(1U << 2)
#define KSEM_CONFIG_MAX_WAITERS	(1U << 3)
#define KSEM_CONFIG_MODE	(1U << 4)
#define KSEM_CONFIG_OWNER	(1U << 5)
#define KSEM_CONFIG_GROUP	(1U << 6)
#define KSEM_CONFIG_PERMANENT	(1U << 7)	/* KSEM_IOC_SET only; has no field */
#define KSEM_CONFIG_INITIAL	(1U << 8)	/* creating an unowned one only */
/* These need struct ksem_ioc_config_v2. */
#define KSEM_CONFIG_ORDER	(1U << 9)
#define KSEM_CONFIG_PER_USER	(1U << 10)
#define KSEM_CONFIG_RANK	(1U << 11)	/* fixed at creation */
#define KSEM_CONFIG_MAX_HOLD	(1U << 12)
#define KSEM_CONFIG_GRACE	(1U << 13)
#define KSEM_CONFIG_RATE	(1U << 14)	/* rate and rate_period_ns */
#define KSEM_CONFIG_BURST	(1U << 15)
#define KSEM_CONFIG_INHERIT	(1U << 16)
/* These need struct ksem_ioc_config_v3. */
#define KSEM_CONFIG_SIZES	(1U << 17)
#define KSEM_CONFIG_ROTATE	(1U << 18)
#define KSEM_CONFIG_DATA	(1U << 19)

#define KSEM_ORDER_FIFO		0
#define KSEM_ORDER_FAIR		1
#define KSEM_ORDER_ANY		2

/**
 * struct ksem_ioc_config - settings to create with, or to change
 * @set: KSEM_CONFIG_*: the fields that count
 * @limit: permits in all
 * @per_slot: permits for each label
 * @max_waiters: the longest queue, or KSEM_UNLIMITED
 * @mode: permission bits, at most 0777
 * @owner: a uid in the caller's user namespace
 * @group: a gid in the caller's user namespace
 * @initial: permits free at the start
 * @slots: pointer to comma-joined labels; needs no NUL
 * @slots_len: bytes at @slots; 0 for no labels
 * @reserved: zero
 */
struct ksem_ioc_config {
	__u32 set;
	__u32 limit;
	__u32 per_slot;
	__u32 max_waiters;
	__u32 mode;
	__u32 owner;
	__u32 group;
	__u32 initial;
	__aligned_u64 slots;
	__u32 slots_len;
	__u32 reserved[5];
};

/**
 * struct ksem_ioc_config_v2 - settings, with those of the queue and of time
 * @base: its @set names these fields too
 * @order: KSEM_ORDER_*
 * @per_user: the most permits that one user may hold, or KSEM_UNLIMITED
 * @rank: where the semaphore comes when several are taken, lowest first
 * @inherit: 1 for priority inheritance, or 0
 * @max_hold_ns: how long a hold may last before SIGTERM; 0 for ever
 * @grace_ns: the time from SIGTERM to SIGKILL
 * @rate_period_ns: the time in which @rate permits may be granted; 0 for no rate
 * @rate: 0 for no rate
 * @burst: the most permits that may be granted at once under the rate
 */
struct ksem_ioc_config_v2 {
	struct ksem_ioc_config base;
	__u32 order;
	__u32 per_user;
	__s32 rank;
	__u32 inherit;
	__aligned_u64 max_hold_ns;
	__aligned_u64 grace_ns;
	__aligned_u64 rate_period_ns;
	__u32 rate;
	__u32 burst;
};

/**
 * struct ksem_ioc_config_v3 - settings, with more about the slots
 * @base: its set names these fields too
 * @sizes: pointer to an array of __u64
 * @data: pointer to text that the module only stores and lists; needs no NUL
 * @nr_sizes: one size for all the slots, one for each, or 0 for no sizes
 * @data_len: bytes at @data, less than KSEM_DATA_SIZE
 * @rotate: 1 to choose, among equal slots, the one that has been idle longest; or 0
 * @reserved: zero
 */
struct ksem_ioc_config_v3 {
	struct ksem_ioc_config_v2 base;
	__aligned_u64 sizes;
	__aligned_u64 data;
	__u32 nr_sizes;
	__u32 data_len;
	__u32 rotate;
	__u32 reserved;
};

#define KSEM_OPEN_LOOK		(1U << 0)	/* fail without "r" */
#define KSEM_OPEN_USE		(1U << 1)	/* for acquiring; fail without "w" */
#define KSEM_OPEN_CREATE	(1U << 2)
#define KSEM_OPEN_EXCL		(1U << 3)
#define KSEM_OPEN_TEMPORARY	(1U << 4)
#define KSEM_OPEN_UNOWNED	(1U << 5)

/**
 * struct ksem_ioc_open - bind a handle to a semaphore
 * @name: the semaphore
 * @flags: KSEM_OPEN_*
 * @reserved: zero
 * @config: with KSEM_OPEN_CREATE, the settings for a new semaphore
 */
struct ksem_ioc_open {
	char name[KSEM_NAME_SIZE];
	__u32 flags;
	__u32 reserved;
	struct ksem_ioc_config config;
};

/**
 * struct ksem_ioc_open_v2 - struct ksem_ioc_open with the longer settings
 * @name: the semaphore
 * @flags: KSEM_OPEN_*
 * @reserved: zero
 * @config: with KSEM_OPEN_CREATE, the settings for a new semaphore
 */
struct ksem_ioc_open_v2 {
	char name[KSEM_NAME_SIZE];
	__u32 flags;
	__u32 reserved;
	struct ksem_ioc_config_v2 config;
};

/**
 * struct ksem_ioc_open_v3 - struct ksem_ioc_open with the longest settings
 * @name: the semaphore
 * @flags: KSEM_OPEN_*
 * @reserved: zero
 * @config: with KSEM_OPEN_CREATE, the settings for a new semaphore
 */
struct ksem_ioc_open_v3 {
	char name[KSEM_NAME_SIZE];
	__u32 flags;
	__u32 reserved;
	struct ksem_ioc_config_v3 config;
};

#define KSEM_KIND_TEMPORARY	(1U << 0)
#define KSEM_KIND_UNOWNED	(1U << 1)
#define KSEM_KIND_GATED		(1U << 2)
#define KSEM_KIND_REMOVED	(1U << 3)
#define KSEM_KIND_MAX_HOLD	(1U << 4)	/* new holds have a time limit */
#define KSEM_KIND_SYSTEM	(1U << 5)	/* an administrator chose its owner */
#define KSEM_KIND_SIZED		(1U << 6)	/* its slots have sizes */
#define KSEM_KIND_DRAINED	(1U << 7)	/* all of it is out of service */

/**
 * struct ksem_ioc_stat - what anyone may know of a semaphore
 * @id: never the same for two semaphores while the module is loaded
 * @kind: KSEM_KIND_*
 * @mode: permission bits
 * @owner: a uid in the caller's user namespace
 * @group: a gid in the caller's user namespace
 * @reserved: zero
 */
struct ksem_ioc_stat {
	__aligned_u64 id;
	__u32 kind;
	__u32 mode;
	__u32 owner;
	__u32 group;
	__aligned_u64 reserved;
};

/**
 * struct ksem_ioc_stat_v2 - what anyone may know, with the rank
 * @base: identity and access
 * @rank: as it was created
 * @reserved: zero
 */
struct ksem_ioc_stat_v2 {
	struct ksem_ioc_stat base;
	__s32 rank;
	__u32 reserved;
};

/**
 * struct ksem_ioc_slot - one label of a grant
 * @permits: how many of the granted permits carry it
 * @label: the label
 */
struct ksem_ioc_slot {
	__u32 permits;
	char label[KSEM_LABEL_SIZE];
};

/**
 * struct ksem_ioc_grant - where to put the labels of a grant
 * @slots: pointer to an array of struct ksem_ioc_slot, or 0 for no labels
 * @room: its length: at least the lesser of the permits and KSEM_SLOTS_MAX
 * @reserved: zero
 */
struct ksem_ioc_grant {
	__aligned_u64 slots;
	__u32 room;
	__u32 reserved;
};

#define KSEM_ACQUIRE_PIDFD	(1U << 0)
#define KSEM_ACQUIRE_TRY	(1U << 1)
#define KSEM_ACQUIRE_DEADLINE	(1U << 2)

/**
 * struct ksem_ioc_acquire - a request for permits
 * @permits: how many
 * @flags: KSEM_ACQUIRE_*
 * @pidfd: with KSEM_ACQUIRE_PIDFD, the process that is to hold them
 * @note_len: bytes at @note, less than KSEM_NOTE_SIZE
 * @note: pointer to text to list with the request; needs no NUL
 * @deadline_ns: with KSEM_ACQUIRE_DEADLINE, an absolute CLOCK_MONOTONIC time
 * @grant: where the labels go
 * @reserved: zero
 */
struct ksem_ioc_acquire {
	__u32 permits;
	__u32 flags;
	__s32 pidfd;
	__u32 note_len;
	__aligned_u64 note;
	__aligned_u64 deadline_ns;
	struct ksem_ioc_grant grant;
	__aligned_u64 reserved[2];
};

#define KSEM_WANT_DISTINCT	(1U << 0)	/* each permit on another slot */
#define KSEM_WANT_IN_SERVICE	(1U << 1)	/* no drained slot, even for the owner */

/**
 * struct ksem_ioc_acquire_v2 - a request with a priority and a choice of labels
 * @base: the request
 * @priority: higher goes first
 * @want_flags: KSEM_WANT_*
 * @wants: pointer to the comma-joined labels that will do; needs no NUL
 * @with: pointer to a label that one of the permits must carry; needs no NUL
 * @wants_len: bytes at @wants; 0 for any label
 * @with_len: bytes at @with; 0 for none
 */
struct ksem_ioc_acquire_v2 {
	struct ksem_ioc_acquire base;
	__s32 priority;
	__u32 want_flags;
	__aligned_u64 wants;
	__aligned_u64 with;
	__u32 wants_len;
	__u32 with_len;
};

/**
 * struct ksem_ioc_acquire_v3 - a request for parts of slots, or for a limited time
 * @base: the request
 * @need: how much of its slot each permit is for; 0 for all of it
 * @max_hold_ns: a time limit of its own, within the semaphore's; or 0
 * @grace_ns: with @max_hold_ns, its grace if the semaphore has no time limit
 */
struct ksem_ioc_acquire_v3 {
	struct ksem_ioc_acquire_v2 base;
	__aligned_u64 need;
	__aligned_u64 max_hold_ns;
	__aligned_u64 grace_ns;
};

#define KSEM_RELEASE_PIDFD	(1U << 0)
#define KSEM_RELEASE_ALL	(1U << 1)

/**
 * struct ksem_ioc_release - permits to give back
 * @permits: how many; 0 with KSEM_RELEASE_ALL
 * @flags: KSEM_RELEASE_*
 * @pidfd: with KSEM_RELEASE_PIDFD, the process that holds them
 * @label_len: bytes at @label; 0 for any label
 * @label: pointer to the label that they carry; needs no NUL
 * @reserved: zero
 */
struct ksem_ioc_release {
	__u32 permits;
	__u32 flags;
	__s32 pidfd;
	__u32 label_len;
	__aligned_u64 label;
	__aligned_u64 reserved;
};

/**
 * struct ksem_ioc_release_v2 - parts of a slot to give back
 * @base: the permits and their slot
 * @need: with a label, what they were acquired with; 0 for any, the smallest first
 */
struct ksem_ioc_release_v2 {
	struct ksem_ioc_release base;
	__aligned_u64 need;
};

#define KSEM_DRAIN_RESUME	(1U << 0)

/**
 * struct ksem_ioc_drain - a slot to take out of service, or to put back
 * @label: pointer to its label; needs no NUL
 * @note: pointer to the reason; needs no NUL
 * @label_len: bytes at @label; 0 for the whole semaphore
 * @note_len: bytes at @note, less than KSEM_NOTE_SIZE; 0 with KSEM_DRAIN_RESUME
 * @flags: KSEM_DRAIN_*
 * @reserved: zero
 */
struct ksem_ioc_drain {
	__aligned_u64 label;
	__aligned_u64 note;
	__u32 label_len;
	__u32 note_len;
	__u32 flags;
	__u32 reserved;
};

/**
 * struct ksem_ioc_revoke - a hold or a waiting request to end
 * @id: its id, from KSEM_IOC_WHO
 * @flags: zero
 * @reserved: zero
 */
struct ksem_ioc_revoke {
	__aligned_u64 id;
	__u32 flags;
	__u32 reserved;
};

/**
 * struct ksem_ioc_priority - a new priority for a waiting request
 * @id: its id, from KSEM_IOC_WHO
 * @priority: higher goes first
 * @reserved: zero
 */
struct ksem_ioc_priority {
	__aligned_u64 id;
	__s32 priority;
	__u32 reserved;
};

/**
 * struct ksem_ioc_extend - a new time limit for a hold
 * @id: its id, from KSEM_IOC_WHO
 * @max_hold_ns: the age at which it is to get SIGTERM
 */
struct ksem_ioc_extend {
	__aligned_u64 id;
	__aligned_u64 max_hold_ns;
};

/**
 * struct ksem_ioc_keep - a hold to keep counted while a descriptor is open
 * @id: its id, from KSEM_IOC_WHO; 0 for the caller's own hold
 * @flags: zero
 * @reserved: zero
 */
struct ksem_ioc_keep {
	__aligned_u64 id;
	__u32 flags;
	__u32 reserved;
};

/**
 * struct ksem_ioc_jobserver - a FIFO for build tools, whose bytes are permits
 * @flags: zero
 * @priority: of its requests
 * @note: pointer to text to list with them; needs no NUL
 * @note_len: bytes at @note, less than KSEM_NOTE_SIZE
 * @reserved: zero
 */
struct ksem_ioc_jobserver {
	__u32 flags;
	__s32 priority;
	__aligned_u64 note;
	__u32 note_len;
	__u32 reserved;
};

/*
 * The word in which a process caches permits: three counters, each with a bit
 * above it that must stay clear. A step that would set one of those bits needs
 * the ioctl instead, so a word of zero allows nothing.
 */
#define KSEM_CACHE_IDLE_SHIFT	0	/* permits that the process may take */
#define KSEM_CACHE_USED_SHIFT	22	/* permits that it has taken */
#define KSEM_CACHE_GRANTS_SHIFT	44	/* how often it has taken some */
#define KSEM_CACHE_PERMITS_MASK	((1ULL << 21) - 1)
#define KSEM_CACHE_GUARD_BITS	(1ULL << 21 | 1ULL << 43 | 1ULL << 63)

/**
 * struct ksem_ioc_cache - permits to release, into a word if that is possible
 * @permits: how many
 * @reserved: zero
 * @word: pointer to an aligned __u64 in anonymous memory
 */
struct ksem_ioc_cache {
	__u32 permits;
	__u32 reserved;
	__aligned_u64 word;
};

/* The argument of KSEM_IOC_REMOVE */
#define KSEM_REMOVE_FORCE	(1U << 0)

/**
 * struct ksem_ioc_query - a buffer for records
 * @buffer: pointer to the buffer
 * @size: in, its size; out, the size of the whole answer
 * @flags: zero
 * @reserved: zero
 *
 * Each record starts with its own size, a multiple of 8. A record's text
 * fields are offsets from its start to NUL-terminated strings, so a later
 * module can add fields. The fields end where the first of the strings starts.
 */
struct ksem_ioc_query {
	__aligned_u64 buffer;
	__aligned_u64 size;
	__u32 flags;
	__u32 reserved;
};

#define KSEM_ONLY_HOLDERS	(1U << 0)	/* KSEM_IOC_WHO: leave out the waiters */
#define KSEM_ONLY_OWN		(1U << 1)	/* KSEM_IOC_WHO: leave out other users' */

/**
 * struct ksem_ioc_query_v2 - a buffer for some of the records
 * @base: the buffer
 * @only: KSEM_ONLY_*
 * @reserved: zero
 */
struct ksem_ioc_query_v2 {
	struct ksem_ioc_query base;
	__u32 only;
	__u32 reserved;
};

/**
 * struct ksem_rec_info - a record of KSEM_IOC_INFO and KSEM_IOC_LIST
 * @size: bytes to the next record
 * @name: text: the name
 * @slots: text: the labels, comma-joined
 * @per_slot: permits for each label; 0 without labels
 * @limit: permits in all
 * @held: permits granted; above @limit after a shrink
 * @holders: holds
 * @waiters: requests in the queue
 * @max_waiters: the longest queue, or KSEM_UNLIMITED
 * @nr_slots: labels in @slots
 * @stat: identity and access
 * @grants: requests granted
 * @timeouts: requests that met their deadline
 * @refusals: requests refused with EAGAIN, ENOBUFS or ERANGE
 * @wait_total_ns: the sum of all waits that have ended, granted or not
 * @wait_max_ns: the longest of them
 */
struct ksem_rec_info {
	__u32 size;
	__u32 name;
	__u32 slots;
	__u32 per_slot;
	__u32 limit;
	__u32 held;
	__u32 holders;
	__u32 waiters;
	__u32 max_waiters;
	__u32 nr_slots;
	struct ksem_ioc_stat stat;
	__aligned_u64 grants;
	__aligned_u64 timeouts;
	__aligned_u64 refusals;
	__aligned_u64 wait_total_ns;
	__aligned_u64 wait_max_ns;
};

#define KSEM_WAIT_BUCKETS	10

/**
 * struct ksem_rec_info_v2 - a struct ksem_rec_info from a module with KSEM_FEATURE_V2
 * @base: the first fields
 * @free: permits that are not held; holders of dropped labels take none of them
 * @order: KSEM_ORDER_*
 * @per_user: the most permits that one user may hold, or KSEM_UNLIMITED
 * @rank: as it was created
 * @max_hold_ns: the time limit of new holds, or 0
 * @grace_ns: their grace, or 0
 * @rate_period_ns: the period of @rate, or 0
 * @rate: permits in each period, or 0
 * @burst: the most at once, or 0
 * @inherit: 1 or 0
 * @reserved: zero
 * @expiries: holds that have reached their time limit
 * @waits: waits that have ended, each in the first bucket N for which it took at
 *	most 10^N ms; the last bucket has all longer ones
 * @rotate: 1 or 0
 * @data: text: as it was set
 * @sizes: text: the size of each of @base.slots, comma-joined decimals; "" without sizes
 * @reserved2: zero
 */
struct ksem_rec_info_v2 {
	struct ksem_rec_info base;
	__u32 free;
	__u32 order;
	__u32 per_user;
	__s32 rank;
	__aligned_u64 max_hold_ns;
	__aligned_u64 grace_ns;
	__aligned_u64 rate_period_ns;
	__u32 rate;
	__u32 burst;
	__u32 inherit;
	__u32 reserved;
	__aligned_u64 expiries;
	__aligned_u64 waits[KSEM_WAIT_BUCKETS];
	__u32 rotate;
	__u32 data;
	__u32 sizes;
	__u32 reserved2;
};

#define KSEM_SLOT_DRAINED	(1U << 0)

/**
 * struct ksem_rec_slot - a record of KSEM_IOC_SLOTS
 * @size: bytes to the next record
 * @flags: KSEM_SLOT_*
 * @label: text: the slot; "" in the first record, which is for the whole semaphore
 * @note: text: why it is drained
 * @permits: granted permits that are on it
 * @uid: who drained it, in the caller's user namespace
 * @since_ns: when, by CLOCK_REALTIME
 * @capacity: its size, or 0 without sizes
 * @used: how much of that is granted; above @capacity after a shrink
 */
struct ksem_rec_slot {
	__u32 size;
	__u32 flags;
	__u32 label;
	__u32 note;
	__u32 permits;
	__u32 uid;
	__aligned_u64 since_ns;
	__aligned_u64 capacity;
	__aligned_u64 used;
};

#define KSEM_WHO_WAITING	(1U << 0)
#define KSEM_WHO_POLLED		(1U << 1)	/* a polled request, not collected */
#define KSEM_WHO_GATE		(1U << 2)	/* asked for by opening a gate */
#define KSEM_WHO_DRIVER		(1U << 3)
#define KSEM_WHO_RELEASED	(1U << 4)	/* counted for its gate opens or keepers */
#define KSEM_WHO_STOPPED	(1U << 5)	/* the process is stopped */
#define KSEM_WHO_DISTINCT	(1U << 6)	/* it waits with KSEM_WANT_DISTINCT */
#define KSEM_WHO_MAX_HOLD	(1U << 7)	/* it has a time limit */
#define KSEM_WHO_JOBSERVER	(1U << 8)	/* asked for by reading a jobserver */
#define KSEM_WHO_FOR_USER	(1U << 9)	/* by KSEM_IOC_SUPERVISE_USER */

/**
 * struct ksem_rec_who - a record of KSEM_IOC_WHO
 * @size: bytes to the next record
 * @flags: KSEM_WHO_*
 * @id: for KSEM_IOC_REVOKE
 * @age_ns: how long it has held or waited, to the clock tick
 * @permits: permits held or asked for
 * @pid: in the caller's PID namespace; 0 if out of sight, gone or a driver
 * @uid: the process's real uid in the caller's user namespace
 * @command: text: the process's or driver's name; any bytes
 * @note: text: any bytes
 * @slots: text: the labels held, comma-joined
 */
struct ksem_rec_who {
	__u32 size;
	__u32 flags;
	__aligned_u64 id;
	__aligned_u64 age_ns;
	__u32 permits;
	__s32 pid;
	__u32 uid;
	__u32 command;
	__u32 note;
	__u32 slots;
};

/**
 * struct ksem_rec_who_v2 - a struct ksem_rec_who from a module with KSEM_FEATURE_V2
 * @base: the first fields
 * @priority: a waiter's priority; 0 for a hold
 * @wants: text: the labels that a waiter takes, comma-joined in byte order; "" for any
 * @with: text: the label that a waiter must get, or ""
 * @slot_permits: text: the permits on each of @base.slots, comma-joined decimals
 * @expires_ns: with KSEM_WHO_MAX_HOLD, the time left; 0 once it has run out. A waiter's own limit
 * @supervisor: the process from KSEM_IOC_SUPERVISE; 0 if there is none in sight
 * @slot_needs: text: for each of @base.slots the part that a permit has, or 0; likewise
 * @need: the part that a waiter asks for, or 0
 */
struct ksem_rec_who_v2 {
	struct ksem_rec_who base;
	__s32 priority;
	__u32 wants;
	__u32 with;
	__u32 slot_permits;
	__aligned_u64 expires_ns;
	__s32 supervisor;
	__u32 slot_needs;
	__aligned_u64 need;
};

#define KSEM_WATCH_ALL		(1U << 0)	/* every semaphore that the caller may look at */

#define KSEM_WATCH_SIZE_MIN	4096
#define KSEM_WATCH_SIZE_DEFAULT	262144
#define KSEM_WATCH_SIZE_MAX	2097152

/**
 * struct ksem_ioc_watch - a wish to be told of events
 * @flags: KSEM_WATCH_*
 * @size: bytes of buffer, rounded up to a power of two; 0 for the default
 */
struct ksem_ioc_watch {
	__u32 flags;
	__u32 size;
};

#define KSEM_EVENT_WAIT		1
#define KSEM_EVENT_GRANT	2
#define KSEM_EVENT_RELEASE	3
#define KSEM_EVENT_EXIT		4
#define KSEM_EVENT_TIMEOUT	5
#define KSEM_EVENT_CANCEL	6
#define KSEM_EVENT_REVOKE	7
#define KSEM_EVENT_EXPIRE	8
#define KSEM_EVENT_SET		9
#define KSEM_EVENT_REMOVE	10
#define KSEM_EVENT_LOST		11

/**
 * struct ksem_rec_event - a record read from the descriptor of KSEM_IOC_WATCH
 * @size: bytes to the next record
 * @event: KSEM_EVENT_*
 * @time_ns: when it happened, by CLOCK_REALTIME
 * @id: the request or hold; 0 if there is none
 * @duration_ns: how long it had waited or held
 * @lost: with KSEM_EVENT_LOST, how many events did not fit the buffer
 * @flags: KSEM_WHO_*; KSEM_WHO_WAITING if the permits were only asked for
 * @permits: permits asked for, granted or returned; for a change, the new limit
 * @pid: in the watcher's PID namespace; 0 if out of sight or a driver
 * @uid: the process's real uid in the watcher's user namespace
 * @held: the semaphore's granted permits just after the event
 * @waiters: its waiting requests just after the event
 * @name: text: the semaphore
 * @command: text: the process's or driver's name; any bytes
 * @note: text: any bytes
 * @slots: text: the labels granted or returned, comma-joined
 * @parts: with sizes, the offset of a struct ksem_rec_part for each of @slots; else 0
 * @reserved: zero
 * @need: the part that a waiter asks for, or 0
 */
struct ksem_rec_event {
	__u32 size;
	__u32 event;
	__aligned_u64 time_ns;
	__aligned_u64 id;
	__aligned_u64 duration_ns;
	__aligned_u64 lost;
	__u32 flags;
	__u32 permits;
	__s32 pid;
	__u32 uid;
	__u32 held;
	__u32 waiters;
	__u32 name;
	__u32 command;
	__u32 note;
	__u32 slots;
	__u32 parts;
	__u32 reserved;
	__aligned_u64 need;
};

/**
 * struct ksem_rec_part - what an event did to a slot that has a size
 * @amount: how much of it was granted or returned
 * @used: how much of it is granted just after the event
 * @capacity: its size
 */
struct ksem_rec_part {
	__aligned_u64 amount;
	__aligned_u64 used;
	__aligned_u64 capacity;
};

#define KSEM_GATE_BLOCK_AUTO	0
#define KSEM_GATE_BLOCK_ALWAYS	1
#define KSEM_GATE_BLOCK_NEVER	2

/**
 * struct ksem_ioc_gate - a gate to add, re-point or remove
 * @name: the gate; the rules of a semaphore's name
 * @device_fd: to add, a descriptor of the real node; O_PATH will do
 * @block: to add, KSEM_GATE_BLOCK_*
 * @flags: zero
 * @reserved: zero
 */
struct ksem_ioc_gate {
	char name[KSEM_NAME_SIZE];
	__s32 device_fd;
	__u32 block;
	__u32 flags;
	__u32 reserved;
};

#define KSEM_GATE_UNPLUGGED	(1U << 0)	/* listed only */
#define KSEM_GATE_IN_PLACE	(1U << 1)	/* required; without it, EOPNOTSUPP */
#define KSEM_GATE_SHARE_SESSION	(1U << 2)	/* one user's session shares a permit */
#define KSEM_GATE_COVERING	(1U << 3)	/* listed only: it covers the real node now */
#define KSEM_GATE_BLOCK_DEVICE	(1U << 4)	/* listed only */
#define KSEM_GATE_ONE_SLOT	(1U << 5)	/* a process gets one slot; the others give EPERM */
#define KSEM_GATE_PASS		(1U << 6)	/* some programs are not counted */

#define KSEM_GATE_PASS_SIZE	512		/* of their list, with its NUL */

/* A gate needs mount("ksem", NODE, KSEM_COVER_TYPE, 0, "fd=N"), with N open on NODE. */
#define KSEM_COVER_TYPE		"ksem"
#define KSEM_COVER_MAGIC	0x6b736563

/**
 * struct ksem_ioc_gate_v2 - a gate with options
 * @base: the gate
 * @wait_ns: the longest that an open waits before EBUSY; 0 for no bound
 * @slot: pointer to the label that stands for the device; needs no NUL
 * @slot_len: bytes at @slot; 0 for any label
 * @options: KSEM_GATE_IN_PLACE, and any of KSEM_GATE_SHARE_SESSION, _ONE_SLOT and _PASS
 */
struct ksem_ioc_gate_v2 {
	struct ksem_ioc_gate base;
	__aligned_u64 wait_ns;
	__aligned_u64 slot;
	__u32 slot_len;
	__u32 options;
};

/**
 * struct ksem_ioc_gate_v3 - a gate that some programs pass
 * @base: the gate, with KSEM_GATE_PASS exactly if @pass_len is not 0
 * @pass: pointer to their names, separated by commas; needs no NUL. NAME is any process of that
 *	name, and NAME/ is one of root's with its descendants.
 * @pass_len: bytes at @pass
 * @reserved: zero
 */
struct ksem_ioc_gate_v3 {
	struct ksem_ioc_gate_v2 base;
	__aligned_u64 pass;
	__u32 pass_len;
	__u32 reserved;
};

/**
 * struct ksem_rec_gate - a record of KSEM_IOC_GATE_LIST
 * @size: bytes to the next record
 * @flags: KSEM_GATE_UNPLUGGED and the flags after it
 * @name: text: the gate
 * @semaphore: text: its semaphore
 * @device: text: the real node's path when the gate was pointed at it
 * @block: KSEM_GATE_BLOCK_*
 * @major: the real device's major number
 * @minor: its minor number
 * @opens: real files open through the gate
 * @reserved: zero
 */
struct ksem_rec_gate {
	__u32 size;
	__u32 flags;
	__u32 name;
	__u32 semaphore;
	__u32 device;
	__u32 block;
	__u32 major;
	__u32 minor;
	__u32 opens;
	__u32 reserved;
};

/**
 * struct ksem_rec_gate_v2 - a struct ksem_rec_gate from a module with KSEM_FEATURE_V2
 * @base: the first fields
 * @wait_ns: the longest that an open waits, or 0
 * @slot: text: the device's label, or ""
 * @reserved: zero
 */
struct ksem_rec_gate_v2 {
	struct ksem_rec_gate base;
	__aligned_u64 wait_ns;
	__u32 slot;
	__u32 reserved;
};

/**
 * struct ksem_rec_gate_v3 - a struct ksem_rec_gate from a module with KSEM_FEATURE_ADOPT
 * @base: the first fields
 * @pass: text: the programs that are not counted
 * @reserved: zero
 */
struct ksem_rec_gate_v3 {
	struct ksem_rec_gate_v2 base;
	__u32 pass;
	__u32 reserved;
};

#define KSEM_IOC_TYPE		0xBC

/* On any open file of /dev/ksem */
#define KSEM_IOC_FEATURES	_IOR(KSEM_IOC_TYPE, 0x00, struct ksem_ioc_features)
#define KSEM_IOC_OPEN		_IOW(KSEM_IOC_TYPE, 0x01, struct ksem_ioc_open)
#define KSEM_IOC_LIST		_IOWR(KSEM_IOC_TYPE, 0x02, struct ksem_ioc_query)
#define KSEM_IOC_GATE_LIST	_IOWR(KSEM_IOC_TYPE, 0x03, struct ksem_ioc_query)
#define KSEM_IOC_GATE_REMOVE	_IOW(KSEM_IOC_TYPE, 0x04, struct ksem_ioc_gate)
#define KSEM_IOC_WATCH		_IOW(KSEM_IOC_TYPE, 0x05, struct ksem_ioc_watch)
#define KSEM_IOC_FEATURES_V2	_IOR(KSEM_IOC_TYPE, 0x00, struct ksem_ioc_features_v2)
#define KSEM_IOC_OPEN_V2	_IOW(KSEM_IOC_TYPE, 0x01, struct ksem_ioc_open_v2)
#define KSEM_IOC_OPEN_V3	_IOW(KSEM_IOC_TYPE, 0x01, struct ksem_ioc_open_v3)

/* On a bound handle. The first three take the number of permits by value. */
#define KSEM_IOC_DOWN		_IO(KSEM_IOC_TYPE, 0x10)
#define KSEM_IOC_TRY_DOWN	_IO(KSEM_IOC_TYPE, 0x11)
#define KSEM_IOC_UP		_IO(KSEM_IOC_TYPE, 0x12)
#define KSEM_IOC_ACQUIRE	_IOW(KSEM_IOC_TYPE, 0x13, struct ksem_ioc_acquire)
#define KSEM_IOC_RELEASE	_IOW(KSEM_IOC_TYPE, 0x14, struct ksem_ioc_release)
#define KSEM_IOC_REQUEST	_IOW(KSEM_IOC_TYPE, 0x15, struct ksem_ioc_acquire)
#define KSEM_IOC_STAT		_IOR(KSEM_IOC_TYPE, 0x16, struct ksem_ioc_stat)
#define KSEM_IOC_INFO		_IOWR(KSEM_IOC_TYPE, 0x17, struct ksem_ioc_query)
#define KSEM_IOC_WHO		_IOWR(KSEM_IOC_TYPE, 0x18, struct ksem_ioc_query)
#define KSEM_IOC_SET		_IOW(KSEM_IOC_TYPE, 0x19, struct ksem_ioc_config)
#define KSEM_IOC_REVOKE		_IOW(KSEM_IOC_TYPE, 0x1a, struct ksem_ioc_revoke)
#define KSEM_IOC_REMOVE		_IO(KSEM_IOC_TYPE, 0x1b)
#define KSEM_IOC_GATE_ADD	_IOW(KSEM_IOC_TYPE, 0x1c, struct ksem_ioc_gate)
#define KSEM_IOC_PRIORITY	_IOW(KSEM_IOC_TYPE, 0x1d, struct ksem_ioc_priority)
#define KSEM_IOC_KEEP		_IOW(KSEM_IOC_TYPE, 0x1e, struct ksem_ioc_keep)
#define KSEM_IOC_CACHE		_IOW(KSEM_IOC_TYPE, 0x1f, struct ksem_ioc_cache)
#define KSEM_IOC_END_WAIT	_IOW(KSEM_IOC_TYPE, 0x20, struct ksem_ioc_revoke)
#define KSEM_IOC_JOBSERVER	_IOW(KSEM_IOC_TYPE, 0x28, struct ksem_ioc_jobserver)
#define KSEM_IOC_DRAIN		_IOW(KSEM_IOC_TYPE, 0x21, struct ksem_ioc_drain)
#define KSEM_IOC_SLOTS		_IOWR(KSEM_IOC_TYPE, 0x22, struct ksem_ioc_query)
#define KSEM_IOC_EXTEND		_IOW(KSEM_IOC_TYPE, 0x23, struct ksem_ioc_extend)
#define KSEM_IOC_ACQUIRE_V2	_IOW(KSEM_IOC_TYPE, 0x13, struct ksem_ioc_acquire_v2)
#define KSEM_IOC_REQUEST_V2	_IOW(KSEM_IOC_TYPE, 0x15, struct ksem_ioc_acquire_v2)
#define KSEM_IOC_STAT_V2	_IOR(KSEM_IOC_TYPE, 0x16, struct ksem_ioc_stat_v2)
#define KSEM_IOC_WHO_V2		_IOWR(KSEM_IOC_TYPE, 0x18, struct ksem_ioc_query_v2)
#define KSEM_IOC_SET_V2		_IOW(KSEM_IOC_TYPE, 0x19, struct ksem_ioc_config_v2)
#define KSEM_IOC_GATE_ADD_V2	_IOW(KSEM_IOC_TYPE, 0x1c, struct ksem_ioc_gate_v2)
#define KSEM_IOC_GATE_ADD_V3	_IOW(KSEM_IOC_TYPE, 0x1c, struct ksem_ioc_gate_v3)
#define KSEM_IOC_RELEASE_V2	_IOW(KSEM_IOC_TYPE, 0x14, struct ksem_ioc_release_v2)
#define KSEM_IOC_ACQUIRE_V3	_IOW(KSEM_IOC_TYPE, 0x13, struct ksem_ioc_acquire_v3)
#define KSEM_IOC_REQUEST_V3	_IOW(KSEM_IOC_TYPE, 0x15, struct ksem_ioc_acquire_v3)
#define KSEM_IOC_SET_V3		_IOW(KSEM_IOC_TYPE, 0x19, struct ksem_ioc_config_v3)

/* On the descriptor that KSEM_IOC_REQUEST returns */
#define KSEM_IOC_COLLECT	_IOW(KSEM_IOC_TYPE, 0x30, struct ksem_ioc_grant)
#define KSEM_IOC_CANCEL		_IO(KSEM_IOC_TYPE, 0x31)

/* On the descriptor that KSEM_IOC_KEEP returns */
#define KSEM_IOC_ADOPT		_IO(KSEM_IOC_TYPE, 0x32)
#define KSEM_IOC_SUPERVISE	_IO(KSEM_IOC_TYPE, 0x33)
#define KSEM_IOC_SUPERVISE_USER	_IO(KSEM_IOC_TYPE, 0x34)

#endif /* _UAPI_LINUX_KSEM_H */
