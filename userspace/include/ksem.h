/* SPDX-License-Identifier: MIT */
/*
 * libksem: named semaphores whose permits return when their holder dies.
 * libksem(3) is the overview, and each call's manual page lists its errors.
 *
 * A call that fails returns -1 or NULL and sets errno. All calls are safe from
 * several threads on one handle, and a handle works across fork().
 *
 * Structures that the library returns may grow at the end. Those that it reads
 * may too: a new field is read only when a new flag asks for it.
 */
#ifndef KSEM_H
#define KSEM_H

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>
#include <time.h>

/* KSEM_OPEN_*, KSEM_CONFIG_*, KSEM_KIND_*, KSEM_WHO_*, KSEM_GATE_* and the limits */
#include <linux/ksem.h>

/*
 * On 32-bit glibc each program chooses the width of time_t, so the calls that
 * read a struct timespec have a symbol for each width.
 */
#if defined(__USE_TIME_BITS64) && defined(__TIMESIZE) && __TIMESIZE == 32
#define KSEM_TIME64
#pragma redefine_extname ksem_acquire_until ksem_acquire_until_time64
#pragma redefine_extname ksem_acquire_with ksem_acquire_with_time64
#pragma redefine_extname ksem_acquire_many ksem_acquire_many_time64
#endif

#ifdef __cplusplus
extern "C" {
#endif

struct ksem;
struct timespec;

/* Handles */

/**
 * struct ksem_config - settings to create a semaphore with, or to change
 * @set: KSEM_CONFIG_*: the fields that count; the others are not read
 * @limit: permits in all
 * @slots: the slots' labels, comma-joined; "" for none
 * @per_slot: permits for each slot
 * @max_waiters: the longest queue, or KSEM_UNLIMITED
 * @initial: permits free in a new unowned semaphore
 * @mode: "r" allows listing and watching, "w" acquiring and releasing
 * @owner: the user who may change it
 * @group: the group that @mode refers to
 * @order: KSEM_ORDER_*
 * @per_user: the most permits that one user may hold, or KSEM_UNLIMITED
 * @rank: where ksem_acquire_many() takes it, lowest first; fixed at creation
 * @inherit: 1 to lend a real-time waiter's priority to the holders, or 0
 * @max_hold_ns: how long a hold may last before SIGTERM; 0 for ever
 * @grace_ns: the time from SIGTERM to SIGKILL
 * @rate_period_ns: with KSEM_CONFIG_RATE, the period of @rate
 * @rate: the most permits granted in any one period; 0 for no rate
 * @burst: the most permits granted at once under the rate
 * @sizes: one size for all slots or one for each, comma-joined, as in "80G,24G"; "" for none
 * @data: text that is only stored and listed, shorter than KSEM_DATA_SIZE
 * @rotate: 1 to choose, among equal slots, the one that has been idle longest; or 0
 */
struct ksem_config {
	unsigned int set;
	unsigned int limit;
	const char *slots;
	unsigned int per_slot;
	unsigned int max_waiters;
	unsigned int initial;
	mode_t mode;
	uid_t owner;
	gid_t group;
	unsigned int order;
	unsigned int per_user;
	int rank;
	unsigned int inherit;
	uint64_t max_hold_ns, grace_ns;
	uint64_t rate_period_ns;
	unsigned int rate, burst;
	const char *sizes, *data;
	unsigned int rotate;
};

/**
 * ksem_parse_size() - read a size or a need as people write it
 * @text: a whole number, or a number with K, M, G or T, such as "20G", "1.5 GiB" or "80gb"
 * @size: where to store it. Each unit is 1,024 of the one before; what is below 1 is dropped.
 *
 * Return: 0, or -1. EINVAL means another form, ERANGE 0 or more than KSEM_SIZE_MAX.
 */
int ksem_parse_size(const char *text, uint64_t *size);

/**
 * ksem_open() - open a semaphore for acquiring
 * @name: the semaphore
 *
 * Return: a close-on-exec handle, or NULL. ENOENT means that there is no such
 * name, ENODEV that the module is not loaded, and EPROTONOSUPPORT that it is
 * older than 2.0.
 */
struct ksem *ksem_open(const char *name);

/**
 * ksem_open_with() - open or create a semaphore
 * @name: the semaphore
 * @flags: KSEM_OPEN_*
 * @config: with KSEM_OPEN_CREATE, the settings for a new one; else NULL
 *
 * Create-or-open is atomic, and leaves an existing semaphore as it is.
 *
 * Return: as ksem_open().
 */
struct ksem *ksem_open_with(const char *name, unsigned int flags, const struct ksem_config *config);

/**
 * ksem_created() - tell whether opening a handle created its semaphore
 * @sem: the handle
 *
 * Return: 1 or 0.
 */
int ksem_created(const struct ksem *sem);

/**
 * ksem_name() - get the name that a handle was opened with
 * @sem: the handle
 *
 * Return: a string that lasts until ksem_close().
 */
const char *ksem_name(const struct ksem *sem);

/**
 * ksem_close() - free a handle
 * @sem: the handle, which no other thread is using; or NULL
 *
 * Releases nothing: permits belong to the process. Preserves errno.
 */
void ksem_close(struct ksem *sem);

/* Acquiring and releasing */

/**
 * ksem_acquire() - wait in line for permits
 * @sem: the handle
 * @permits: how many; the call gets all or none
 *
 * Return: 0, or -1. A signal handler without SA_RESTART gives EINTR.
 */
int ksem_acquire(struct ksem *sem, unsigned int permits);

/**
 * ksem_try_acquire() - take permits if that needs no wait
 * @sem: the handle
 * @permits: how many
 *
 * Return: 0, or -1. EAGAIN means that too few are free or that others wait.
 */
int ksem_try_acquire(struct ksem *sem, unsigned int permits);

/**
 * ksem_acquire_until() - wait in line for permits, up to a deadline
 * @sem: the handle
 * @permits: how many
 * @deadline: an absolute CLOCK_MONOTONIC time, or NULL for none
 *
 * A deadline in the past still takes permits that are free.
 *
 * Return: as ksem_acquire(), with ETIMEDOUT at the deadline.
 */
int ksem_acquire_until(struct ksem *sem, unsigned int permits, const struct timespec *deadline);

/**
 * ksem_release() - give permits back
 * @sem: any handle of the semaphore, in any thread of the holder
 * @permits: how many
 *
 * Return: 0, or -1. EPERM means that the process holds fewer.
 */
int ksem_release(struct ksem *sem, unsigned int permits);

#define KSEM_TRY	(1U << 0)	/* acquiring: EAGAIN instead of waiting */
#define KSEM_PIDFD	(1U << 1)	/* act for the process in pidfd */
#define KSEM_ALL	(1U << 2)	/* releasing: all that is held; permits is 0 */
#define KSEM_PRIORITY	(1U << 3)	/* acquiring: read priority */
#define KSEM_WANTS	(1U << 4)	/* acquiring: read wants and with */
#define KSEM_DISTINCT	(1U << 5)	/* acquiring: each permit on another slot */
#define KSEM_TOGETHER	(1U << 6)	/* ksem_acquire_many(): hand over all at the end */
#define KSEM_NEED	(1U << 7)	/* read need */
#define KSEM_IN_SERVICE	(1U << 8)	/* acquiring: no drained slot, even for the owner */
#define KSEM_EACH	(1U << 9)	/* ksem_acquire_many(): read each */
#define KSEM_MAX_HOLD	(1U << 10)	/* acquiring: read max_hold_ns and grace_ns */

/**
 * struct ksem_options - how to acquire or release; all zero for the defaults
 * @flags: KSEM_TRY and the flags after it
 * @pidfd: with KSEM_PIDFD, the process that holds the permits
 * @deadline: as for ksem_acquire_until()
 * @note: text to list with the request, shorter than KSEM_NOTE_SIZE; or NULL
 * @priority: with KSEM_PRIORITY, from -KSEM_PRIORITY_MAX to KSEM_PRIORITY_MAX
 * @wants: with KSEM_WANTS, the comma-joined labels of the slots that will do; NULL for any
 * @with: with KSEM_WANTS, the label of a slot that must be among them; or NULL
 * @need: with KSEM_NEED, how much of its slot each permit is for; 0 for all of it
 * @each: with KSEM_EACH, for each claim NULL, or options whose choice of slots replaces this one
 * @max_hold_ns: with KSEM_MAX_HOLD, a time limit of its own, within the semaphore's; or 0
 * @grace_ns: with such a limit, its grace if the semaphore has none
 */
struct ksem_options {
	unsigned int flags;
	int pidfd;
	const struct timespec *deadline;
	const char *note;
	int priority;
	const char *wants, *with;
	uint64_t need;
	const struct ksem_options *const *each;
	uint64_t max_hold_ns, grace_ns;
};

/**
 * struct ksem_slot - one slot of a grant
 * @permits: how many of the granted permits are on it
 * @label: its name
 */
struct ksem_slot {
	unsigned int permits;
	char label[KSEM_LABEL_SIZE];
};

/**
 * ksem_acquire_with() - acquire with options, and learn the slots
 * @sem: the handle
 * @permits: how many
 * @options: how, or NULL
 * @slots: where to store the slots, or NULL
 * @room: the length of @slots: at least the lesser of @permits and KSEM_SLOTS_MAX
 *
 * Return: the number of slots stored, or -1.
 */
int ksem_acquire_with(struct ksem *sem, unsigned int permits, const struct ksem_options *options,
		      struct ksem_slot *slots, size_t room);

/**
 * ksem_release_with() - release by slot, for another process, or everything
 * @sem: the handle
 * @permits: how many; 0 with KSEM_ALL
 * @label: the label of their slot, or NULL for any
 * @options: how, or NULL. With @label, a need tells which part of that slot is meant.
 *	What concerns only acquiring is ignored.
 *
 * Return: the number of permits released, or -1.
 */
int ksem_release_with(struct ksem *sem, unsigned int permits, const char *label,
		      const struct ksem_options *options);

/**
 * struct ksem_claim - one semaphore's part in ksem_acquire_many()
 * @sem: the handle
 * @permits: how many
 * @nr_slots: out: the number of slots stored in @slots
 * @slots: as for ksem_acquire_with()
 * @room: as for ksem_acquire_with()
 */
struct ksem_claim {
	struct ksem *sem;
	unsigned int permits;
	unsigned int nr_slots;
	struct ksem_slot *slots;
	size_t room;
};

/**
 * ksem_acquire_many() - acquire from several semaphores, all or none
 * @claims: what to acquire, each name once, in any order
 * @count: the length of @claims
 * @options: how, or NULL. One deadline covers all the claims.
 * @failed: where to store the index of the claim at fault, or NULL
 *
 * Checks every claim, then acquires by rank and then by name, so that callers
 * cannot deadlock. Earlier names stay held while it waits for a later one. A
 * choice of slots applies to each of the semaphores that has slots, and a
 * need to each that has sizes.
 *
 * Return: 0, or -1 with all that it took given back.
 */
int ksem_acquire_many(struct ksem_claim *claims, size_t count, const struct ksem_options *options,
		      size_t *failed);

/* Polled requests */

/**
 * ksem_request() - join the queue without waiting
 * @sem: the handle
 * @permits: how many
 * @options: how, or NULL; with no deadline or KSEM_TRY
 *
 * Return: a close-on-exec descriptor that becomes readable once the request is
 * decided, or -1.
 */
int ksem_request(struct ksem *sem, unsigned int permits, const struct ksem_options *options);

/**
 * ksem_collect() - get a request's result, and so make its permits a hold
 * @request: from ksem_request(); it stays open
 * @slots: as for ksem_acquire_with()
 * @room: as for ksem_acquire_with()
 *
 * Return: as ksem_acquire_with(), with EAGAIN while the request is undecided.
 */
int ksem_collect(int request, struct ksem_slot *slots, size_t room);

/**
 * ksem_request_close() - close a request, cancelling it unless it is collected
 * @request: from ksem_request(), or -1
 *
 * Preserves errno.
 */
void ksem_request_close(int request);

/* Scope guard */

/**
 * struct ksem_guard - permits to release at the end of a scope
 * @sem: the handle; NULL, with errno set, if the acquire failed
 * @permits: how many
 */
struct ksem_guard {
	struct ksem *sem;
	unsigned int permits;
};

/**
 * ksem_guard_acquire() - call ksem_acquire() and record what to release
 * @sem: the handle, which must outlast the guard
 * @permits: how many
 *
 * Return: the guard.
 */
struct ksem_guard ksem_guard_acquire(struct ksem *sem, unsigned int permits);

/**
 * ksem_guard_release() - release a guard's permits
 * @guard: the guard; nothing happens if it is failed or already released
 *
 * Preserves errno.
 */
void ksem_guard_release(struct ksem_guard *guard);

/**
 * KSEM_GUARD() - declare a guard that is released when it goes out of scope
 * @name: the variable; check its sem member
 * @sem: the handle
 * @permits: how many
 */
#define KSEM_GUARD(name, sem, permits)							\
	struct ksem_guard name __attribute__((__cleanup__(ksem_guard_release))) =	\
		ksem_guard_acquire(sem, permits)

/* Managing */

/**
 * ksem_set() - change a semaphore's settings, all or none
 * @sem: the handle
 * @config: the changes
 *
 * Returns at once and evicts nobody.
 *
 * Return: 0, or -1.
 */
int ksem_set(struct ksem *sem, const struct ksem_config *config);

/**
 * ksem_drain() - take a slot out of service, evicting nobody
 * @sem: the handle
 * @label: the slot, or NULL for the whole semaphore
 * @note: the reason, shorter than KSEM_NOTE_SIZE; or NULL
 *
 * Return: 0, or -1. ENXIO means that there is no such slot.
 */
int ksem_drain(struct ksem *sem, const char *label, const char *note);

/**
 * ksem_resume() - undo ksem_drain() with the same label
 * @sem: the handle
 * @label: the slot, or NULL for the whole semaphore
 *
 * Return: as ksem_drain().
 */
int ksem_resume(struct ksem *sem, const char *label);

/**
 * ksem_remove() - remove a semaphore and free its name
 * @sem: the handle, which still needs ksem_close()
 * @flags: 0, or KSEM_REMOVE_FORCE to end every wait with EIDRM
 *
 * Return: 0, or -1. EBUSY means that it is gated or, unforced, held or awaited.
 */
int ksem_remove(struct ksem *sem, unsigned int flags);

/**
 * ksem_revoke() - end a hold or a waiting request
 * @sem: the handle
 * @id: from ksem_who()
 *
 * Return: 0, or -1. ENOENT means that it has already ended.
 */
int ksem_revoke(struct ksem *sem, uint64_t id);

/**
 * ksem_end_wait() - end a request only if it still waits
 * @sem: the handle
 * @id: from ksem_who(), of a process that the caller may signal or a request that it may revoke
 *
 * Return: 0, or -1. ENOENT means that no such request waits.
 */
int ksem_end_wait(struct ksem *sem, uint64_t id);

/**
 * ksem_set_priority() - change the priority of a waiting request
 * @sem: the handle
 * @id: from ksem_who()
 * @priority: as in struct ksem_options
 *
 * Return: 0, or -1. ENOENT means that no such request waits.
 */
int ksem_set_priority(struct ksem *sem, uint64_t id, int priority);

/**
 * ksem_extend() - move the time limit of a hold, or give it one
 * @sem: the handle
 * @id: from ksem_who()
 * @max_hold_ns: the age at which it is to get SIGTERM
 *
 * Return: 0, or -1. ERANGE means that only the owner may give it so long.
 */
int ksem_extend(struct ksem *sem, uint64_t id, uint64_t max_hold_ns);

/**
 * ksem_keep() - keep a hold counted past its process's release or exit
 * @sem: the handle
 * @id: from ksem_who(), of a process that the caller may signal; 0 for its own hold
 *
 * Return: a close-on-exec descriptor whose last close() ends that, or -1.
 */
int ksem_keep(struct ksem *sem, uint64_t id);

/**
 * ksem_adopt() - become the holder of a kept hold, as a daemon does after its forks
 * @keep_fd: from ksem_keep(), here or in an ancestor; it stays open and keeps the hold
 *
 * Return: 0, or -1. EBUSY means that the caller already holds permits of that
 * semaphore, ENOENT that the hold was revoked.
 */
int ksem_adopt(int keep_fd);

/**
 * ksem_supervise() - declare a kept hold to be for all of the caller's descendants
 * @keep_fd: from ksem_keep(), here or in an ancestor
 *
 * The hold's time limit then goes to the caller, which must end them.
 *
 * Return: 0, or -1. EBUSY means that the hold has a supervisor.
 */
int ksem_supervise(int keep_fd);

/**
 * ksem_supervise_user() - declare a kept hold to be for all the processes of its user
 * @keep_fd: as for ksem_supervise()
 *
 * Return: as ksem_supervise().
 */
int ksem_supervise_user(int keep_fd);

/**
 * ksem_jobserver() - make a jobserver for GNU make and its kin, whose tokens are permits
 * @sem: the handle, of a semaphore that has no slots and is not unowned
 * @priority: of the requests for tokens, as in struct ksem_options
 * @note: to list with them, or NULL
 *
 * Return: a close-on-exec descriptor of a FIFO, open for reading and writing; or -1.
 */
int ksem_jobserver(struct ksem *sem, int priority, const char *note);

/**
 * ksem_gate_add() - make every open of a device take a permit, or change a gate
 * @sem: the handle
 * @gate: its name
 * @device: the path of the device's node, which is not opened
 * @block: KSEM_GATE_BLOCK_*
 *
 * Return: 0, or -1.
 */
int ksem_gate_add(struct ksem *sem, const char *gate, const char *device, unsigned int block);

/**
 * struct ksem_gate_options - how a gate admits opens; all zero for the defaults
 * @flags: KSEM_GATE_SHARE_SESSION, _ONE_SLOT and _PASS; KSEM_GATE_IN_PLACE changes nothing
 * @block: KSEM_GATE_BLOCK_*
 * @wait_ns: the longest that an open waits before EBUSY; 0 for no bound
 * @slot: the label of the device's slot, or NULL for any
 * @pass: read only with KSEM_GATE_PASS: the programs that are not counted, separated by commas
 */
struct ksem_gate_options {
	unsigned int flags;
	unsigned int block;
	uint64_t wait_ns;
	const char *slot;
	const char *pass;
};

/**
 * ksem_gate_add_with() - add or change a gate, with options
 * @sem: the handle
 * @gate: its name
 * @device: the path of the real device, which is not opened
 * @options: how, or NULL
 *
 * Return: 0, or -1.
 */
int ksem_gate_add_with(struct ksem *sem, const char *gate, const char *device,
		       const struct ksem_gate_options *options);

/**
 * ksem_gate_remove() - remove a gate; files open through it stay open
 * @gate: its name
 *
 * Return: 0, or -1.
 */
int ksem_gate_remove(const char *gate);

/* Queries. Each result is one block, strings included, for ksem_free(). */

/**
 * struct ksem_stat - what anyone may know of a semaphore
 * @id: differs for a name that was removed and created again
 * @kind: KSEM_KIND_*
 * @mode: permission bits
 * @owner: its user
 * @group: its group
 * @rank: where ksem_acquire_many() takes it
 */
struct ksem_stat {
	uint64_t id;
	unsigned int kind;
	mode_t mode;
	uid_t owner;
	gid_t group;
	int rank;
};

/**
 * struct ksem_info - a semaphore's settings, state and counters
 * @name: the semaphore
 * @slots: the labels of its slots, comma-joined; "" for none
 * @stat: identity and access
 * @nr_slots: how many slots it has
 * @per_slot: permits for each slot
 * @limit: permits in all
 * @held: permits granted; above @limit after a shrink
 * @free: permits that are not held; holders of dropped slots take none of them
 * @holders: holds
 * @waiters: requests in the queue
 * @max_waiters: the longest queue, or KSEM_UNLIMITED
 * @grants: requests granted
 * @timeouts: requests that met their deadline
 * @refusals: requests refused with EAGAIN, ENOBUFS or ERANGE
 * @wait_total_ns: the sum of all waits that have ended
 * @wait_max_ns: the longest of them
 * @order: KSEM_ORDER_*
 * @per_user: the most permits that one user may hold, or KSEM_UNLIMITED
 * @max_hold_ns: the time limit of new holds, or 0
 * @grace_ns: their grace, or 0
 * @rate_period_ns: the period of @rate, or 0
 * @rate: the most permits in any one period, or 0
 * @burst: the most at once, or 0
 * @inherit: 1 or 0
 * @expiries: holds that have reached their time limit
 * @waits: waits that have ended, each in the first bucket N for which it took at
 *	most 10^N ms; the last bucket has all longer ones
 * @sizes: the size of each of @slots, as comma-joined decimals; "" for none
 * @data: as it was set; any bytes
 * @rotate: 1 or 0
 */
struct ksem_info {
	const char *name;
	const char *slots;
	const struct ksem_stat *stat;
	unsigned int nr_slots, per_slot;
	unsigned int limit, held, free;
	unsigned int holders, waiters, max_waiters;
	uint64_t grants, timeouts, refusals;
	uint64_t wait_total_ns, wait_max_ns;
	unsigned int order, per_user;
	uint64_t max_hold_ns, grace_ns;
	uint64_t rate_period_ns;
	unsigned int rate, burst;
	unsigned int inherit;
	uint64_t expiries;
	uint64_t waits[KSEM_WAIT_BUCKETS];
	const char *sizes, *data;
	unsigned int rotate;
};

/**
 * struct ksem_slot_info - the state of a slot, or of a whole semaphore
 * @label: the slot; "" for the whole semaphore, of which only a drain is described
 * @note: why it is drained; any bytes
 * @flags: KSEM_SLOT_*
 * @permits: granted permits that are on it
 * @uid: who drained it
 * @since_ns: when, by CLOCK_REALTIME
 * @size: 0 without sizes
 * @used: how much of @size is granted; more than that after a shrink
 */
struct ksem_slot_info {
	const char *label, *note;
	unsigned int flags;
	unsigned int permits;
	uid_t uid;
	uint64_t since_ns;
	uint64_t size, used;
};

/**
 * struct ksem_entry - a hold or a waiting request
 * @id: for ksem_revoke()
 * @age_ns: how long it has held or waited
 * @flags: KSEM_WHO_*
 * @permits: held or asked for
 * @pid: the process; 0 if out of sight, gone or a driver
 * @uid: its real user
 * @command: its name; any bytes
 * @note: any bytes; "" for none
 * @slots: the labels of the slots held, comma-joined; "" for none
 * @slot_permits: the permits on each of @slots, as comma-joined decimals
 * @wants: the labels of the slots that a waiter takes, comma-joined; "" for any
 * @with: the label of the slot that a waiter must get, or ""
 * @priority: a waiter's priority
 * @expires_ns: with KSEM_WHO_MAX_HOLD, the time left
 * @supervisor: the process that called ksem_supervise() for it, or 0
 * @slot_needs: like @slot_permits, the part that each of those permits is for, or 0 for all.
 *	A slot of which it has unequal parts is in @slots once for each.
 * @need: the part that a waiter asks for, or 0
 */
struct ksem_entry {
	uint64_t id;
	uint64_t age_ns;
	unsigned int flags;
	unsigned int permits;
	pid_t pid;
	uid_t uid;
	const char *command, *note, *slots;
	const char *slot_permits, *wants, *with;
	int priority;
	uint64_t expires_ns;
	pid_t supervisor;
	const char *slot_needs;
	uint64_t need;
};

/**
 * struct ksem_gate - a gate
 * @name: its name
 * @semaphore: its semaphore
 * @device: the real node's path when the gate was pointed at it
 * @flags: KSEM_GATE_UNPLUGGED and the flags after it
 * @block: KSEM_GATE_BLOCK_*
 * @major: the real device's major number
 * @minor: its minor number
 * @opens: files open through the gate
 * @slot: the device's label, or ""
 * @wait_ns: the longest that an open waits, or 0
 * @pass: the programs that are not counted, or ""
 */
struct ksem_gate {
	const char *name, *semaphore, *device;
	unsigned int flags;
	unsigned int block;
	unsigned int major, minor;
	unsigned int opens;
	const char *slot;
	uint64_t wait_ns;
	const char *pass;
};

/**
 * struct ksem_features - what the loaded module can do
 * @features: KSEM_FEATURE_*
 * @limit_max: the largest limit
 * @slots_max: the most slots of one semaphore
 * @user_semaphores: each user's quota of semaphores
 * @user_label_bytes: each user's quota of label bytes
 * @uid: the number that ends the caller's private names, NAME@UID
 */
struct ksem_features {
	uint64_t features;
	unsigned int limit_max, slots_max;
	unsigned int user_semaphores, user_label_bytes;
	uid_t uid;
};

/**
 * ksem_get_stat() - get a semaphore's identity and access; needs no permission
 * @sem: the handle
 *
 * Return: a result for ksem_free(), or NULL.
 */
struct ksem_stat *ksem_get_stat(struct ksem *sem);

/**
 * ksem_get_info() - get a semaphore's settings, state and counters
 * @sem: the handle
 *
 * Return: a result for ksem_free(), or NULL.
 */
struct ksem_info *ksem_get_info(struct ksem *sem);

/**
 * ksem_list_slots() - describe the whole semaphore, then each slot in its order
 * @sem: the handle
 *
 * Return: an array that ends in NULL, for ksem_free(); or NULL.
 */
struct ksem_slot_info **ksem_list_slots(struct ksem *sem);

/**
 * ksem_get_features() - ask the module for its features and limits
 *
 * Return: a result for ksem_free(), or NULL.
 */
struct ksem_features *ksem_get_features(void);

/**
 * ksem_list() - list the semaphores that the caller has read permission on, unordered
 *
 * Return: an array that ends in NULL, for ksem_free(); or NULL.
 */
struct ksem_info **ksem_list(void);

/**
 * ksem_who() - list the holders, then the waiters in order, at one instant
 * @sem: the handle
 *
 * Return: an array that ends in NULL, for ksem_free(); or NULL.
 */
struct ksem_entry **ksem_who(struct ksem *sem);

/**
 * ksem_holders() - list the holders alone, at a cost that no waiter adds to
 * @sem: the handle
 *
 * Return: as ksem_who().
 */
struct ksem_entry **ksem_holders(struct ksem *sem);

/**
 * ksem_who_with() - list some of the holders and waiters
 * @sem: the handle
 * @only: KSEM_ONLY_*. With KSEM_ONLY_OWN, write permission will do.
 *
 * Return: as ksem_who().
 */
struct ksem_entry **ksem_who_with(struct ksem *sem, unsigned int only);

/**
 * ksem_gate_list() - list the gates
 *
 * Return: an array that ends in NULL, for ksem_free(); or NULL.
 */
struct ksem_gate **ksem_gate_list(void);

/**
 * struct ksem_part - what an event did to a slot that has a size
 * @amount: how much of it was granted or returned
 * @used: how much of it is granted just after the event
 * @size: its size
 */
struct ksem_part {
	uint64_t amount, used, size;
};

/**
 * struct ksem_event - something that happened to a semaphore
 * @event: KSEM_EVENT_*
 * @flags: KSEM_WHO_*; KSEM_WHO_WAITING if the permits were only asked for
 * @time_ns: when, by CLOCK_REALTIME
 * @id: the request or hold, or 0
 * @duration_ns: how long it had waited or held
 * @lost: with KSEM_EVENT_LOST, how many events did not fit the buffer
 * @permits: asked for, granted or returned; for a change, the new limit
 * @held: the semaphore's granted permits just after the event
 * @waiters: its waiting requests just after the event
 * @pid: the process; 0 if out of sight or a driver
 * @uid: its real user
 * @name: the semaphore
 * @command: the process's name; any bytes
 * @note: any bytes; "" for none
 * @slots: the labels of the slots granted or returned, comma-joined; "" for none
 * @parts: with sizes, one for each of @slots; else NULL
 * @need: the part that a waiter asks for, or 0
 */
struct ksem_event {
	unsigned int event, flags;
	uint64_t time_ns;
	uint64_t id;
	uint64_t duration_ns;
	uint64_t lost;
	unsigned int permits, held, waiters;
	pid_t pid;
	uid_t uid;
	const char *name, *command, *note, *slots;
	const struct ksem_part *parts;
	uint64_t need;
};

/**
 * ksem_watch() - start collecting events
 * @sem: the handle, or NULL for every semaphore that the caller has read permission on
 * @size: bytes of buffer, or 0 for the default
 *
 * Return: a close-on-exec descriptor that is readable while there are events,
 * for close(); or -1.
 */
int ksem_watch(struct ksem *sem, size_t size);

/**
 * ksem_read_events() - take some of the events that have been collected
 * @watch: from ksem_watch()
 *
 * Return: an array that ends in NULL, oldest first, for ksem_free(); or NULL,
 * with EAGAIN if there are none.
 */
struct ksem_event **ksem_read_events(int watch);

/**
 * ksem_free() - free a result and all that it points to
 * @result: the result, or NULL
 *
 * Preserves errno.
 */
void ksem_free(void *result);

/**
 * ksem_version() - get the library's version
 *
 * Return: a static string, such as "2.0.0".
 */
const char *ksem_version(void);

#ifdef __cplusplus
}
#endif

#endif /* KSEM_H */
