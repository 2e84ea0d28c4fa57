/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * The ioctl interface of /dev/ksem. docs/abi.md has the model and the rights.
 * The calls and their errors are at the end of this file.
 *
 * Every structure has the same layout for 32-bit and 64-bit callers. Pointers
 * travel as __u64. Unknown flags, reserved fields and fields that the flags do
 * not call for must be zero, as must every byte after the end of a name.
 *
 * A structure grows at its end, as a NAME_v2 that starts with NAME, and its call
 * keeps its number but for the size. The module takes any size from the first
 * version's up to a page: it reads missing fields as zero, refuses unknown ones
 * that are not zero with E2BIG, and writes back exactly the caller's size.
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
 * @timeouts: requests that met their deadline, or came after it
 * @refusals: requests refused with EAGAIN, ENOBUFS or ERANGE, also by a resize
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
#define KSEM_WHO_RELEASED	(1U << 4)	/* counted for its gate opens or keep descriptors */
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

#define KSEM_WATCH_ALL		(1U << 0)	/* every semaphore that the caller may read */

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

#define KSEM_EVENT_WAIT		1	/* a request joins the queue, or returns to its place */
#define KSEM_EVENT_GRANT	2	/* with or without a wait */
#define KSEM_EVENT_RELEASE	3	/* by a release, or as the last sharer goes */
#define KSEM_EVENT_EXIT		4	/* a hold or a wait ends by its process's exit */
#define KSEM_EVENT_TIMEOUT	5	/* a wait meets its deadline */
#define KSEM_EVENT_CANCEL	6	/* a wait or an uncollected grant ends otherwise */
#define KSEM_EVENT_REVOKE	7
#define KSEM_EVENT_EXPIRE	8	/* a hold reaches its time limit */
#define KSEM_EVENT_SET		9	/* the process is the caller */
#define KSEM_EVENT_REMOVE	10	/* likewise; also as a temporary one ends */
#define KSEM_EVENT_LOST		11	/* a full buffer drops events until it is read empty */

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

/**
 * DOC: Errors of every call
 *
 * A call that fails changes nothing but the counters of refusals and time-outs.
 *
 * - ENOTTY: an unknown call, or a known one with less than its first size
 * - E2BIG: an unknown field is not zero, or the structure is larger than a page
 * - EBADFD: the call needs a bound handle
 * - EFAULT: a bad pointer
 * - EINVAL: an unknown flag, a field that must be zero and is not, or a bad name
 * - ENAMETOOLONG: a name with no NUL
 * - EOPNOTSUPP: the part that it asks for has no bit in KSEM_IOC_FEATURES
 * - EUSERS: the semaphore has too many descriptors and holders
 * - EMFILE, ENFILE: there is no room for the descriptor that it would return
 * - ENOMEM: no memory
 * - EINTR: the caller is being killed
 */

/* On any open file of /dev/ksem */

#define KSEM_IOC_FEATURES	_IOR(KSEM_IOC_TYPE, 0x00, struct ksem_ioc_features)
#define KSEM_IOC_FEATURES_V2	_IOR(KSEM_IOC_TYPE, 0x00, struct ksem_ioc_features_v2)

/**
 * DOC: KSEM_IOC_OPEN
 *
 * Binds the handle, and returns 1 if it created the semaphore, else 0. The handle has read
 * permission if the mode gives it, and may acquire only with KSEM_OPEN_USE. With neither
 * LOOK nor USE, anyone can bind.
 *
 * With CREATE, a missing semaphore is made from @config, which must give a limit or labels.
 * The defaults are per_slot 1, no bound on waiters, mode 0660, the caller's user and group,
 * and every permit free. Its creator gets the rights that it asks for, whatever the mode.
 * An existing semaphore is opened as it is. EXCL, TEMPORARY, UNOWNED and @config need
 * CREATE, and TEMPORARY needs USE. Creating can fail as KSEM_IOC_SET does.
 *
 * - EISCONN: the handle is bound already
 * - ENOENT: no such name, without CREATE
 * - EEXIST: the name exists, with EXCL
 * - EACCES: the mode does not give a right that was asked for
 * - EINVAL: no limit or labels; @initial above the limit or without UNOWNED; PERMANENT
 * - EPERM: another user's private name
 */
#define KSEM_IOC_OPEN		_IOW(KSEM_IOC_TYPE, 0x01, struct ksem_ioc_open)
#define KSEM_IOC_OPEN_V2	_IOW(KSEM_IOC_TYPE, 0x01, struct ksem_ioc_open_v2)
#define KSEM_IOC_OPEN_V3	_IOW(KSEM_IOC_TYPE, 0x01, struct ksem_ioc_open_v3)

/**
 * DOC: KSEM_IOC_LIST
 *
 * Lists a struct ksem_rec_info_v2 for each semaphore that the caller may read. One that
 * exists throughout the call appears exactly once.
 *
 * This and the other calls that take a struct ksem_ioc_query set @size to the size of the
 * whole answer, and return the number of records.
 *
 * - ENOSPC: the answer does not fit
 * - EACCES: the handle lacks the permission
 */
#define KSEM_IOC_LIST		_IOWR(KSEM_IOC_TYPE, 0x02, struct ksem_ioc_query)

#define KSEM_IOC_GATE_LIST	_IOWR(KSEM_IOC_TYPE, 0x03, struct ksem_ioc_query)

/**
 * DOC: KSEM_IOC_GATE_REMOVE
 *
 * Removes a gate, and ends its waiting opens with ENODEV.
 *
 * - EPERM: the caller is not an administrator
 * - ENOENT: no such gate
 */
#define KSEM_IOC_GATE_REMOVE	_IOW(KSEM_IOC_TYPE, 0x04, struct ksem_ioc_gate)

/**
 * DOC: KSEM_IOC_WATCH
 *
 * Returns a close-on-exec descriptor for the events of the handle's semaphore, which takes
 * read permission. With KSEM_WATCH_ALL any handle will do, and the events are those of
 * every semaphore that the caller's credentials may read when each happens. The buffer is
 * charged to the caller's cgroup.
 *
 * The descriptor polls readable while there are events. read() returns whole records and
 * never waits: it fails with EAGAIN if there are none, and with EMSGSIZE if the first does
 * not fit. A request that is refused at once makes no event.
 *
 * - EINVAL: a size out of range
 * - EDQUOT: the user has 64 watchers of that semaphore, or of all; or there are 1,024
 */
#define KSEM_IOC_WATCH		_IOW(KSEM_IOC_TYPE, 0x05, struct ksem_ioc_watch)

/* On a bound handle */

/**
 * DOC: KSEM_IOC_DOWN, KSEM_IOC_TRY_DOWN, KSEM_IOC_ACQUIRE
 *
 * DOWN and TRY_DOWN take the number of permits by value and return 0. ACQUIRE returns how
 * many labels it stored, in the order of the semaphore's list. Its deadline is in the
 * caller's time namespace, and one in the past still takes permits that are free. A note
 * replaces the hold's earlier one. A grant beats a deadline or a handled signal that comes
 * at the same time.
 *
 * A grant is listed under the request's id until the call returns. Then it becomes the
 * process's hold, or is added to the one that the process has.
 *
 * These errors are in the order checked. ESRCH to ERANGE can also end a wait.
 *
 * - EACCES: the handle was bound without USE
 * - EINVAL: no permits; TRY with DEADLINE; a note that is too long or has a NUL; too little
 *   @room; a priority out of range; a bad or repeated label; a @with that is not among
 *   those wanted; a time limit above KSEM_DURATION_MAX_NS; a grace without one; a pidfd or
 *   a time limit on an unowned semaphore
 * - EBADF: not a pidfd
 * - EPERM: the caller may not signal that process, cannot see it, or may not ask for that
 *   priority
 * - ESRCH: that process has exited
 * - EIDRM: the semaphore is removed
 * - ENXIO: the @with slot or all those wanted are missing, or the request asks for slots or
 *   sizes and the semaphore has none
 * - ERANGE: more than the limit, per_user or the burst, or than its slots could hold; too
 *   few slots are as large as its need
 * - EAGAIN: a try would have to wait
 * - ETIMEDOUT: the deadline has come
 * - ENOBUFS: max_waiters requests are waiting already
 * - EINTR: a signal handler without SA_RESTART ran
 * - ECANCELED: the request was revoked
 * - EFAULT: the labels could not be stored; the permits have gone back
 */
#define KSEM_IOC_DOWN		_IO(KSEM_IOC_TYPE, 0x10)
#define KSEM_IOC_TRY_DOWN	_IO(KSEM_IOC_TYPE, 0x11)
#define KSEM_IOC_ACQUIRE	_IOW(KSEM_IOC_TYPE, 0x13, struct ksem_ioc_acquire)
#define KSEM_IOC_ACQUIRE_V2	_IOW(KSEM_IOC_TYPE, 0x13, struct ksem_ioc_acquire_v2)
#define KSEM_IOC_ACQUIRE_V3	_IOW(KSEM_IOC_TYPE, 0x13, struct ksem_ioc_acquire_v3)

/**
 * DOC: KSEM_IOC_UP, KSEM_IOC_RELEASE
 *
 * UP takes the number of permits by value and returns 0. RELEASE returns the number
 * released. Both work on a removed semaphore.
 *
 * A hold lists its slots in the order in which they joined it. A new part joins the last
 * entry for its slot if the two are equal, and is otherwise listed apart. A release that
 * names no slot takes permits that have no slot, then from the end of that list. A slot
 * whose device is open through a gate goes after all others, and returns at the last close.
 *
 * - EACCES: the handle was bound without USE
 * - EINVAL: no permits, or permits with ALL; a label that is too long or has a NUL; a
 *   pidfd, a label or ALL on an unowned semaphore
 * - EPERM: the process holds fewer, or with ALL none, in all or on that slot; or as for
 *   ACQUIRE
 * - EBADF, ESRCH: as for ACQUIRE
 * - EOVERFLOW: an unowned semaphore would pass its limit
 */
#define KSEM_IOC_UP		_IO(KSEM_IOC_TYPE, 0x12)
#define KSEM_IOC_RELEASE	_IOW(KSEM_IOC_TYPE, 0x14, struct ksem_ioc_release)
#define KSEM_IOC_RELEASE_V2	_IOW(KSEM_IOC_TYPE, 0x14, struct ksem_ioc_release_v2)

/**
 * DOC: KSEM_IOC_REQUEST
 *
 * Joins the queue and returns a close-on-exec descriptor. It takes no TRY, DEADLINE or
 * @grant, and refuses at once what ACQUIRE would refuse without waiting.
 *
 * The descriptor polls readable from the moment when the request is decided, and POLLPRI
 * too while a failure is not collected. Its last close(), or the exit of the request's
 * process, cancels it.
 */
#define KSEM_IOC_REQUEST	_IOW(KSEM_IOC_TYPE, 0x15, struct ksem_ioc_acquire)
#define KSEM_IOC_REQUEST_V2	_IOW(KSEM_IOC_TYPE, 0x15, struct ksem_ioc_acquire_v2)
#define KSEM_IOC_REQUEST_V3	_IOW(KSEM_IOC_TYPE, 0x15, struct ksem_ioc_acquire_v3)

/**
 * DOC: KSEM_IOC_STAT
 *
 * Like stat(2), this needs no permission.
 */
#define KSEM_IOC_STAT		_IOR(KSEM_IOC_TYPE, 0x16, struct ksem_ioc_stat)
#define KSEM_IOC_STAT_V2	_IOR(KSEM_IOC_TYPE, 0x16, struct ksem_ioc_stat_v2)

/**
 * DOC: KSEM_IOC_INFO, KSEM_IOC_SLOTS, KSEM_IOC_WHO
 *
 * INFO gives one struct ksem_rec_info_v2; a removed semaphore keeps its limit but no
 * labels. SLOTS gives a struct ksem_rec_slot for the whole semaphore, then one for each
 * slot in its list.
 *
 * WHO gives a struct ksem_rec_who_v2 for each hold, oldest first, then for each waiter, all
 * from one instant. Waiters come in the order in which they would be granted if enough came
 * free and slots did not matter, and those beyond their user's cap come last.
 *
 * - EOVERFLOW: WHO's answer would be more than 512 bytes times the parameter max_refs
 */
#define KSEM_IOC_INFO		_IOWR(KSEM_IOC_TYPE, 0x17, struct ksem_ioc_query)
#define KSEM_IOC_SLOTS		_IOWR(KSEM_IOC_TYPE, 0x22, struct ksem_ioc_query)
#define KSEM_IOC_WHO		_IOWR(KSEM_IOC_TYPE, 0x18, struct ksem_ioc_query)
#define KSEM_IOC_WHO_V2		_IOWR(KSEM_IOC_TYPE, 0x18, struct ksem_ioc_query_v2)

/**
 * DOC: KSEM_IOC_SET
 *
 * Changes the settings named in @set, all or none. To drop all slots, give an empty list
 * and a limit. A new list keeps per_slot, or starts with 1, and a slot that stays keeps its
 * size. Lowering max_waiters ends no wait, and setting a rate again refills nothing.
 *
 * - EPERM: the caller lacks the right
 * - EIDRM: the semaphore is removed
 * - EINVAL: a setting that the structure is too short for; INITIAL; another rank; a mode
 *   above 0777; an id with no mapping; an unknown order; @inherit above 1; an option that
 *   an unowned semaphore cannot have
 * - EINVAL: a limit, labels times per_slot, per_user, a rate or a burst above
 *   KSEM_LIMIT_MAX; per_user or a burst of 0; a duration above KSEM_DURATION_MAX_NS; a
 *   grace without a time limit; a rate or a period without the other; a burst without a
 *   rate, or one that takes more than 100 years to save up
 * - EINVAL: a limit with labels; an empty list without a limit; a bad or repeated label;
 *   per_slot, sizes or @rotate without labels; a size out of range; neither one size nor
 *   one for each slot; sizes with a per_slot above 1; a new slot with no size, unless all
 *   had the same
 * - E2BIG: too many labels or sizes, a list longer than they can be, or too much @data
 * - EDQUOT: the owner's quota is used up
 * - EOVERFLOW: more than KSEM_SLOTS_MAX dropped slots would still be held or wanted, or
 *   more than KSEM_HELD_MAX permits could be held
 */
#define KSEM_IOC_SET		_IOW(KSEM_IOC_TYPE, 0x19, struct ksem_ioc_config)
#define KSEM_IOC_SET_V2		_IOW(KSEM_IOC_TYPE, 0x19, struct ksem_ioc_config_v2)
#define KSEM_IOC_SET_V3		_IOW(KSEM_IOC_TYPE, 0x19, struct ksem_ioc_config_v3)

/**
 * DOC: KSEM_IOC_REVOKE, KSEM_IOC_END_WAIT
 *
 * REVOKE returns the permits of a hold at once, shared or not, or ends a waiting or
 * uncollected request with ECANCELED. END_WAIT ends a request only while it waits.
 *
 * - ENOENT: no such id
 * - EPERM: the caller lacks the right
 */
#define KSEM_IOC_REVOKE		_IOW(KSEM_IOC_TYPE, 0x1a, struct ksem_ioc_revoke)
#define KSEM_IOC_END_WAIT	_IOW(KSEM_IOC_TYPE, 0x20, struct ksem_ioc_revoke)

/**
 * DOC: KSEM_IOC_REMOVE
 *
 * Frees the name. KSEM_REMOVE_FORCE ends every wait with EIDRM; grants stay, collected or
 * not.
 *
 * - EPERM: the caller is neither the owner nor an administrator
 * - EIDRM: it is removed already
 * - EBUSY: it has a gate; or, without FORCE, holders or waiters
 */
#define KSEM_IOC_REMOVE		_IO(KSEM_IOC_TYPE, 0x1b)

/**
 * DOC: KSEM_IOC_GATE_ADD
 *
 * Makes a gate for the handle's semaphore, which becomes permanent, or gives a gate this
 * semaphore and these options. With another node it removes the gate and adds another. Each
 * call also counts the descriptors that are open on the node already.
 *
 * A gate and its cover, the mount over its node, may come in either order. A cover with no
 * gate lets every open through. Mounting one takes an administrator, and fails as this
 * does. A covered node stands for the real one.
 *
 * - EPERM: the caller is not an administrator
 * - EINVAL: an unknown @block or option; a wait above KSEM_DURATION_MAX_NS; a bad label or
 *   list of programs; ONE_SLOT without a label; an unowned semaphore
 * - EOPNOTSUPP: KSEM_GATE_IN_PLACE is not set, as in any call of the first size
 * - ENXIO: the semaphore lacks the label
 * - EBADF: @device_fd is not open
 * - ENODEV: it is not a device, or its node is deleted
 * - EXDEV: it is a pseudo-terminal or /dev/ptmx
 * - EEXIST: another gate has that node
 * - ELOOP: it is /dev/ksem
 * - EACCES: it is on a nodev mount
 * - EIDRM: the semaphore is removed
 */
#define KSEM_IOC_GATE_ADD	_IOW(KSEM_IOC_TYPE, 0x1c, struct ksem_ioc_gate)
#define KSEM_IOC_GATE_ADD_V2	_IOW(KSEM_IOC_TYPE, 0x1c, struct ksem_ioc_gate_v2)
#define KSEM_IOC_GATE_ADD_V3	_IOW(KSEM_IOC_TYPE, 0x1c, struct ksem_ioc_gate_v3)

/**
 * DOC: KSEM_IOC_PRIORITY
 *
 * Gives a waiting request another priority. It keeps its time of arrival.
 *
 * - EINVAL: a priority out of range
 * - ENOENT: no such request waits
 * - EPERM: the caller lacks the right; the request's own user may lower it
 */
#define KSEM_IOC_PRIORITY	_IOW(KSEM_IOC_TYPE, 0x1d, struct ksem_ioc_priority)

/**
 * DOC: KSEM_IOC_KEEP
 *
 * Returns a close-on-exec descriptor that keeps a hold counted until its last close().
 *
 * - EACCES: the handle was bound without USE
 * - ENOENT: there is no such hold, or it is a driver's or not collected yet
 * - EPERM, ESRCH: as for a pidfd of its process, unless the caller may signal its
 *   supervisor
 */
#define KSEM_IOC_KEEP		_IOW(KSEM_IOC_TYPE, 0x1e, struct ksem_ioc_keep)

/**
 * DOC: KSEM_IOC_CACHE
 *
 * Releases as UP does, with the same errors, and caches the permits if it can, together
 * with those that were idle in the word. A word that is not in writable anonymous memory is
 * not used, and a misaligned one is EINVAL.
 *
 * The module recalls by exchanging the word for zero: idle permits return, and those in use
 * join the hold. It believes no more in use than it cached. It recalls a process's word
 * before any other call of that process and at its exit; and every word before a query, a
 * change or a request that does not fit, and after 50 ms.
 *
 * Returns 1 if asking again is worthwhile, and else 0. With no request waiting, that is so if
 * it cached and the process took permits from its previous word at least twice. With requests
 * waiting under KSEM_ORDER_ANY it is so unless it cached and the process's previous turn had
 * too few holds to beat hand-offs.
 */
#define KSEM_IOC_CACHE		_IOW(KSEM_IOC_TYPE, 0x1f, struct ksem_ioc_cache)

/**
 * DOC: KSEM_IOC_DRAIN
 *
 * Drains a slot, or the whole semaphore, and records the caller's uid, the time and the
 * note. KSEM_DRAIN_RESUME undoes just that. Both make a KSEM_EVENT_SET.
 *
 * - EPERM: the caller lacks the right
 * - EIDRM: the semaphore is removed
 * - ENXIO: no such slot
 * - EINVAL: a note that is too long, or one with RESUME
 */
#define KSEM_IOC_DRAIN		_IOW(KSEM_IOC_TYPE, 0x21, struct ksem_ioc_drain)

/**
 * DOC: KSEM_IOC_EXTEND
 *
 * Whoever may keep the hold may bring its limit forward, give it one, or put it off up to
 * the semaphore's. The owner may put off any hold's, and further.
 *
 * - EINVAL: 0, or more than KSEM_DURATION_MAX_NS
 * - ENOENT: as for KEEP
 * - ETIME: the limit has come
 * - EPERM: the caller lacks the right
 * - ERANGE: beyond the semaphore's limit
 */
#define KSEM_IOC_EXTEND		_IOW(KSEM_IOC_TYPE, 0x23, struct ksem_ioc_extend)

/**
 * DOC: KSEM_IOC_JOBSERVER
 *
 * Returns a close-on-exec descriptor of a FIFO whose bytes are permits; ksem_jobserver(3)
 * has its calls and errors. Each process's tokens are a hold of their own, which cannot be
 * released or shared. Requests for tokens may swap places with each other, but with no
 * others.
 */
#define KSEM_IOC_JOBSERVER	_IOW(KSEM_IOC_TYPE, 0x28, struct ksem_ioc_jobserver)

/* On the descriptor that KSEM_IOC_REQUEST returns */

/**
 * DOC: KSEM_IOC_COLLECT, KSEM_IOC_CANCEL
 *
 * COLLECT returns what ACQUIRE would have. Only after that can the permits be released. A
 * fault while storing the labels finishes the request, with nothing held. CANCEL, with
 * argument 0, ends an uncollected request and returns anything granted. A finished request
 * stays readable.
 *
 * - EPERM: the caller is not the process that made the request
 * - EINVAL: too little @room; the request stands
 * - EAGAIN: COLLECT: it is not decided yet
 * - EALREADY: it was collected already, with any result, or cancelled
 */
#define KSEM_IOC_COLLECT	_IOW(KSEM_IOC_TYPE, 0x30, struct ksem_ioc_grant)
#define KSEM_IOC_CANCEL		_IO(KSEM_IOC_TYPE, 0x31)

/* On the descriptor that KSEM_IOC_KEEP returns, with argument 0 */

/**
 * DOC: KSEM_IOC_ADOPT
 *
 * The caller becomes the holder, with the hold's id, age, slots, note, time limit and
 * sharers, whether its old process lives or not.
 *
 * - EBUSY: the caller holds other permits of the semaphore
 * - ENOENT: the hold was revoked
 * - ETIME: its time limit and grace have run out
 * - ERANGE: it would take another user past per_user
 */
#define KSEM_IOC_ADOPT		_IO(KSEM_IOC_TYPE, 0x32)

/**
 * DOC: KSEM_IOC_SUPERVISE, KSEM_IOC_SUPERVISE_USER
 *
 * For as long as the caller lives, the hold is for a job: the caller's descendants, to a
 * depth of 1,024. Gates admit them under it. WHO gives the supervisor as the pid too once
 * the holder has exited, and the hold's last event is KSEM_EVENT_EXIT.
 *
 * At the time limit the supervisor gets SIGTERM, and after the grace SIGALRM, both with
 * SI_KERNEL, whoever set the limit. It must end the job. With the rights of the limit, the
 * module sends SIGTERM to the descendants that the supervisor may not signal. It sends
 * SIGKILL to the holder and to all descendants, but for subreapers that the supervisor may
 * signal. To find them it goes through all the machine's processes.
 *
 * If the supervisor dies of a signal with the descriptor open, its descendants get SIGKILL
 * with the rights that it had at this call, and the hold stays counted until they have
 * exited. That is for up to 16,384 of them, and can miss the children of a process or
 * thread that exits at the same instant.
 *
 * With SUPERVISE_USER the hold is for all of its user's processes too. They may keep it,
 * and gates admit them and what they run as root, also if their opens were waiting. The
 * module sends them no signal.
 *
 * - EBUSY: the hold has a supervisor, or the job of a killed one is still being ended
 * - ENOENT: it was revoked
 */
#define KSEM_IOC_SUPERVISE	_IO(KSEM_IOC_TYPE, 0x33)
#define KSEM_IOC_SUPERVISE_USER	_IO(KSEM_IOC_TYPE, 0x34)

#endif /* _UAPI_LINUX_KSEM_H */
