/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * The ioctl interface of /dev/ksem. docs/abi.md has the model and each call's
 * errors.
 *
 * Every structure has the same layout for 32-bit and 64-bit callers. Pointers
 * travel as __u64. Unknown flags, reserved fields and fields that the flags do
 * not call for must be zero, as must every byte after the end of a name.
 */
#ifndef _UAPI_LINUX_KSEM_H
#define _UAPI_LINUX_KSEM_H

#include <linux/ioctl.h>
#include <linux/types.h>

/* Sizes include the terminating NUL. */
#define KSEM_NAME_SIZE		64
#define KSEM_LABEL_SIZE		256
#define KSEM_NOTE_SIZE		256

#define KSEM_LIMIT_MAX		1048576
#define KSEM_SLOTS_MAX		4096
#define KSEM_UNLIMITED		0xffffffffU

#define KSEM_FEATURE_SLOTS	(1U << 0)
#define KSEM_FEATURE_POLL	(1U << 1)
#define KSEM_FEATURE_UNOWNED	(1U << 2)
#define KSEM_FEATURE_PIDFD	(1U << 3)
#define KSEM_FEATURE_GATES	(1U << 4)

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

#define KSEM_CONFIG_LIMIT	(1U << 0)
#define KSEM_CONFIG_SLOTS	(1U << 1)
#define KSEM_CONFIG_PER_SLOT	(1U << 2)
#define KSEM_CONFIG_MAX_WAITERS	(1U << 3)
#define KSEM_CONFIG_MODE	(1U << 4)
#define KSEM_CONFIG_OWNER	(1U << 5)
#define KSEM_CONFIG_GROUP	(1U << 6)
#define KSEM_CONFIG_PERMANENT	(1U << 7)	/* KSEM_IOC_SET only; has no field */
#define KSEM_CONFIG_INITIAL	(1U << 8)	/* creating an unowned one only */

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

#define KSEM_KIND_TEMPORARY	(1U << 0)
#define KSEM_KIND_UNOWNED	(1U << 1)
#define KSEM_KIND_GATED		(1U << 2)
#define KSEM_KIND_REMOVED	(1U << 3)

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
 * module can add fields.
 */
struct ksem_ioc_query {
	__aligned_u64 buffer;
	__aligned_u64 size;
	__u32 flags;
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

#define KSEM_WHO_WAITING	(1U << 0)
#define KSEM_WHO_POLLED		(1U << 1)	/* a polled request, not collected */
#define KSEM_WHO_GATE		(1U << 2)	/* asked for by opening a gate */
#define KSEM_WHO_DRIVER		(1U << 3)
#define KSEM_WHO_RELEASED	(1U << 4)	/* counted until its gate opens close */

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

#define KSEM_GATE_BLOCK_AUTO	0
#define KSEM_GATE_BLOCK_ALWAYS	1
#define KSEM_GATE_BLOCK_NEVER	2

/**
 * struct ksem_ioc_gate - a gate to add, re-point or remove
 * @name: the gate, under /dev/ksem-gate; the rules of a semaphore's name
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

#define KSEM_GATE_UNPLUGGED	(1U << 0)

/**
 * struct ksem_rec_gate - a record of KSEM_IOC_GATE_LIST
 * @size: bytes to the next record
 * @flags: KSEM_GATE_UNPLUGGED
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

#define KSEM_IOC_TYPE		0xBC

/* On any open file of /dev/ksem */
#define KSEM_IOC_FEATURES	_IOR(KSEM_IOC_TYPE, 0x00, struct ksem_ioc_features)
#define KSEM_IOC_OPEN		_IOW(KSEM_IOC_TYPE, 0x01, struct ksem_ioc_open)
#define KSEM_IOC_LIST		_IOWR(KSEM_IOC_TYPE, 0x02, struct ksem_ioc_query)
#define KSEM_IOC_GATE_LIST	_IOWR(KSEM_IOC_TYPE, 0x03, struct ksem_ioc_query)
#define KSEM_IOC_GATE_REMOVE	_IOW(KSEM_IOC_TYPE, 0x04, struct ksem_ioc_gate)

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

/* On the descriptor that KSEM_IOC_REQUEST returns */
#define KSEM_IOC_COLLECT	_IOW(KSEM_IOC_TYPE, 0x30, struct ksem_ioc_grant)
#define KSEM_IOC_CANCEL		_IO(KSEM_IOC_TYPE, 0x31)

#endif /* _UAPI_LINUX_KSEM_H */
