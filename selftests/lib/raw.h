/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The ioctls of /dev/ksem, with no library in between. Each wrapper returns
 * the call's result or -errno, so one ASSERT_EQ() shows which error came.
 */
#ifndef SELFTESTS_RAW_H
#define SELFTESTS_RAW_H

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include <linux/ksem.h>

#include "wait_for.h"

#define RAW_LOOK_USE (KSEM_OPEN_LOOK | KSEM_OPEN_USE)

/* A struct ksem_ioc_config by address: CONFIG(.set = KSEM_CONFIG_MODE, .mode = 0600) */
#define CONFIG(...) (&(struct ksem_ioc_config){ __VA_ARGS__ })
#define CONFIG_V2(...) (&(struct ksem_ioc_config_v2){ __VA_ARGS__ })

static inline long or_errno(long result)
{
	return result < 0 ? -errno : result;
}

#define raw_ioctl(fd, call, arg) ((int)or_errno(ioctl(fd, call, arg)))

/* Fill @name with one that no real semaphore or other test process uses, and return it. */
static inline char *unique_name(char name[KSEM_NAME_SIZE], const char *suffix)
{
	snprintf(name, KSEM_NAME_SIZE, "ksem-selftest.%d.%.32s", getpid(), suffix);
	return name;
}

/* An unbound handle */
static inline int raw_device(void)
{
	return or_errno(open("/dev/ksem", O_RDWR | O_CLOEXEC));
}

static inline int raw_bind(int fd, const char *name, unsigned int flags,
			   const struct ksem_ioc_config *config)
{
	struct ksem_ioc_open arg = { .flags = flags };

	memcpy(arg.name, name, strnlen(name, sizeof(arg.name)));
	if (config)
		arg.config = *config;
	return raw_ioctl(fd, KSEM_IOC_OPEN, &arg);
}

/* A bound handle. @config may be NULL. */
static inline int raw_open_with(const char *name, unsigned int flags,
				const struct ksem_ioc_config *config)
{
	int fd = raw_device();
	int result = fd < 0 ? fd : raw_bind(fd, name, flags, config);

	if (result >= 0)
		return fd;
	if (fd >= 0)
		close(fd);
	return result;
}

static inline int raw_open(const char *name)
{
	return raw_open_with(name, RAW_LOOK_USE, NULL);
}

/* A new semaphore. @flags adds KSEM_OPEN_TEMPORARY or KSEM_OPEN_UNOWNED. */
static inline int raw_create_with(const char *name, unsigned int flags,
				  const struct ksem_ioc_config *config)
{
	return raw_open_with(name, RAW_LOOK_USE | KSEM_OPEN_CREATE | KSEM_OPEN_EXCL | flags,
			     config);
}

/* A new permanent semaphore that every user may acquire */
static inline int raw_create(const char *name, unsigned int limit)
{
	return raw_create_with(name, 0, CONFIG(.set = KSEM_CONFIG_LIMIT | KSEM_CONFIG_MODE,
					       .limit = limit, .mode = 0666));
}

static inline int raw_bind_v2(int fd, const char *name, unsigned int flags,
			      const struct ksem_ioc_config_v2 *config)
{
	struct ksem_ioc_open_v2 arg = { .flags = flags, .config = *config };

	memcpy(arg.name, name, strnlen(name, sizeof(arg.name)));
	return raw_ioctl(fd, KSEM_IOC_OPEN_V2, &arg);
}

/* As raw_create_with(), with the longer settings */
static inline int raw_create_v2(const char *name, unsigned int flags,
				const struct ksem_ioc_config_v2 *config)
{
	int fd = raw_device(), result;

	if (fd < 0)
		return fd;
	flags |= RAW_LOOK_USE | KSEM_OPEN_CREATE | KSEM_OPEN_EXCL;
	result = raw_bind_v2(fd, name, flags, config);
	if (result >= 0)
		return fd;
	close(fd);
	return result;
}

static inline int raw_down(int sem, unsigned long permits)
{
	return raw_ioctl(sem, KSEM_IOC_DOWN, permits);
}

static inline int raw_try(int sem, unsigned long permits)
{
	return raw_ioctl(sem, KSEM_IOC_TRY_DOWN, permits);
}

static inline int raw_up(int sem, unsigned long permits)
{
	return raw_ioctl(sem, KSEM_IOC_UP, permits);
}

/* These take the structure's initializers: raw_acquire(sem, .permits = 2, .flags = ..) */
#define raw_acquire(sem, ...) \
	raw_ioctl(sem, KSEM_IOC_ACQUIRE, (&(struct ksem_ioc_acquire){ __VA_ARGS__ }))
#define raw_request(sem, ...) \
	raw_ioctl(sem, KSEM_IOC_REQUEST, (&(struct ksem_ioc_acquire){ __VA_ARGS__ }))
#define raw_release(sem, ...) \
	raw_ioctl(sem, KSEM_IOC_RELEASE, (&(struct ksem_ioc_release){ __VA_ARGS__ }))
#define raw_set(sem, ...) raw_ioctl(sem, KSEM_IOC_SET, CONFIG(__VA_ARGS__))

/* The longer forms: raw_acquire_v2(sem, .base.permits = 2, .priority = -1) */
#define raw_acquire_v2(sem, ...) \
	raw_ioctl(sem, KSEM_IOC_ACQUIRE_V2, (&(struct ksem_ioc_acquire_v2){ __VA_ARGS__ }))
#define raw_request_v2(sem, ...) \
	raw_ioctl(sem, KSEM_IOC_REQUEST_V2, (&(struct ksem_ioc_acquire_v2){ __VA_ARGS__ }))
#define raw_set_v2(sem, ...) raw_ioctl(sem, KSEM_IOC_SET_V2, CONFIG_V2(__VA_ARGS__))

#define raw_acquire_v3(sem, ...) \
	raw_ioctl(sem, KSEM_IOC_ACQUIRE_V3, (&(struct ksem_ioc_acquire_v3){ __VA_ARGS__ }))
#define raw_request_v3(sem, ...) \
	raw_ioctl(sem, KSEM_IOC_REQUEST_V3, (&(struct ksem_ioc_acquire_v3){ __VA_ARGS__ }))
#define raw_set_v3(sem, ...) \
	raw_ioctl(sem, KSEM_IOC_SET_V3, (&(struct ksem_ioc_config_v3){ __VA_ARGS__ }))
#define raw_drain(sem, ...) raw_ioctl(sem, KSEM_IOC_DRAIN, (&(struct ksem_ioc_drain){ __VA_ARGS__ }))

static inline int raw_down_until(int sem, unsigned int permits, uint64_t deadline_ns)
{
	return raw_acquire(sem, .permits = permits, .flags = KSEM_ACQUIRE_DEADLINE,
			   .deadline_ns = deadline_ns);
}

static inline int raw_collect(int request)
{
	return raw_ioctl(request, KSEM_IOC_COLLECT, &(struct ksem_ioc_grant){});
}

static inline int raw_cancel(int request)
{
	return raw_ioctl(request, KSEM_IOC_CANCEL, 0UL);
}

static inline int raw_resize(int sem, unsigned int limit)
{
	return raw_set(sem, .set = KSEM_CONFIG_LIMIT, .limit = limit);
}

static inline int raw_revoke(int sem, uint64_t id)
{
	return raw_ioctl(sem, KSEM_IOC_REVOKE, &(struct ksem_ioc_revoke){ .id = id });
}

static inline int raw_end_wait(int sem, uint64_t id)
{
	return raw_ioctl(sem, KSEM_IOC_END_WAIT, &(struct ksem_ioc_revoke){ .id = id });
}

static inline int raw_priority(int sem, uint64_t id, int priority)
{
	struct ksem_ioc_priority arg = { .id = id, .priority = priority };

	return raw_ioctl(sem, KSEM_IOC_PRIORITY, &arg);
}

/* A descriptor that shares the hold; @id 0 is the caller's own. */
static inline int raw_keep(int sem, uint64_t id)
{
	return raw_ioctl(sem, KSEM_IOC_KEEP, &(struct ksem_ioc_keep){ .id = id });
}

static inline int raw_adopt(int keep)
{
	return raw_ioctl(keep, KSEM_IOC_ADOPT, 0UL);
}

static inline int raw_cache(int sem, unsigned int permits, const void *word)
{
	struct ksem_ioc_cache arg = { .permits = permits, .word = (uintptr_t)word };

	return raw_ioctl(sem, KSEM_IOC_CACHE, &arg);
}

/* A descriptor for raw_events(); @size 0 is the default. */
static inline int raw_watch(int fd, unsigned int flags, unsigned int size)
{
	struct ksem_ioc_watch arg = { .flags = flags, .size = size };

	return raw_ioctl(fd, KSEM_IOC_WATCH, &arg);
}

static inline int raw_remove(int sem, unsigned long flags)
{
	return raw_ioctl(sem, KSEM_IOC_REMOVE, flags);
}

/* Remove by name, whoever holds or waits: for a teardown. */
static inline int raw_destroy(const char *name)
{
	int sem = raw_open_with(name, 0, NULL);
	int result;

	if (sem < 0)
		return sem;
	result = raw_remove(sem, KSEM_REMOVE_FORCE);
	close(sem);
	return result;
}

/* The answer of KSEM_IOC_INFO, _WHO, _LIST or _GATE_LIST. Free @data. */
struct records {
	int count;	/* or -errno */
	size_t size;
	char *data;
};

static inline struct records raw_query(int fd, unsigned long call)
{
	struct ksem_ioc_query query = { .size = 1024 };
	struct records answer = {};

	do {
		answer.data = realloc(answer.data, query.size);
		query.buffer = (uintptr_t)answer.data;
		answer.count = raw_ioctl(fd, call, &query);
	} while (answer.count == -ENOSPC);
	answer.size = answer.count < 0 ? 0 : query.size;
	return answer;
}

/* @record is a pointer to the kind of record that @answer holds. */
#define for_each_record(record, answer)						\
	for (record = (void *)(answer).data;					\
	     (char *)record < (answer).data + (answer).size;			\
	     record = (void *)((char *)record + record->size))

#define record_text(record, field) ((const char *)(record) + (record)->field)

/* What one read() of a watcher gives, as struct ksem_rec_event; -EAGAIN if nothing. */
static inline struct records raw_events(int watcher)
{
	struct records answer = { .data = malloc(KSEM_WATCH_SIZE_MAX) };
	long size = or_errno(read(watcher, answer.data, KSEM_WATCH_SIZE_MAX));
	const struct ksem_rec_event *event;

	if (size < 0)
		answer.count = size;
	else
		answer.size = size;
	for_each_record(event, answer)
		answer.count++;
	return answer;
}

/* The numbers of KSEM_IOC_INFO; all ones if the call fails, which no test expects. */
static inline struct ksem_rec_info_v2 raw_info_v2(int sem)
{
	struct records answer = raw_query(sem, KSEM_IOC_INFO);
	struct ksem_rec_info_v2 info;

	memset(&info, 0xff, sizeof(info));
	if (answer.count == 1)
		memcpy(&info, answer.data, MIN(answer.size, sizeof(info)));
	free(answer.data);
	return info;
}

static inline struct ksem_rec_info raw_info(int sem)
{
	return raw_info_v2(sem).base;
}

/* Record number @index of KSEM_IOC_SLOTS, in which 0 is the whole semaphore; else all ones. */
static inline struct ksem_rec_slot raw_slot(int sem, int index)
{
	struct records answer = raw_query(sem, KSEM_IOC_SLOTS);
	const struct ksem_rec_slot *record;
	struct ksem_rec_slot slot;

	memset(&slot, 0xff, sizeof(slot));
	for_each_record(record, answer)
		if (!index--)
			slot = *record;
	free(answer.data);
	return slot;
}

static inline int raw_held(int sem)
{
	return raw_info(sem).held;
}

static inline int raw_waiters(int sem)
{
	return raw_info(sem).waiters;
}

static inline bool wait_for_waiters(int sem, int count)
{
	return WAIT_FOR(raw_waiters(sem) == count);
}

/* A record of KSEM_IOC_WHO with its text copied out */
struct who {
	uint64_t id;	/* 0 if there is no such record */
	uint64_t age_ns;
	unsigned int flags;
	int permits;
	pid_t pid;
	uid_t uid;
	char command[KSEM_NAME_SIZE];
	char note[KSEM_NOTE_SIZE];
	char slots[2 * KSEM_LABEL_SIZE];
	int priority;
	uint64_t expires_ns;
	pid_t supervisor;
	char wants[2 * KSEM_LABEL_SIZE];
	char with[KSEM_LABEL_SIZE];
	char slot_permits[KSEM_LABEL_SIZE];
};

/* @record's later fields; they stay zero if its text starts before they end. */
static inline void copy_who_v2(struct who *who, const struct ksem_rec_who_v2 *record)
{
	if (record->base.command < sizeof(*record))
		return;
	who->priority = record->priority;
	who->expires_ns = record->expires_ns;
	who->supervisor = record->supervisor;
	snprintf(who->wants, sizeof(who->wants), "%s", record_text(record, wants));
	snprintf(who->with, sizeof(who->with), "%s", record_text(record, with));
	snprintf(who->slot_permits, sizeof(who->slot_permits), "%s",
		 record_text(record, slot_permits));
}

/* Record number @index: holders, then waiters. */
static inline struct who raw_who(int sem, int index)
{
	struct records answer = raw_query(sem, KSEM_IOC_WHO);
	const struct ksem_rec_who *record;
	struct who who = {};

	for_each_record(record, answer) {
		if (index--)
			continue;
		who = (struct who){
			.id = record->id, .age_ns = record->age_ns, .flags = record->flags,
			.permits = record->permits, .pid = record->pid, .uid = record->uid,
		};
		snprintf(who.command, sizeof(who.command), "%s", record_text(record, command));
		snprintf(who.note, sizeof(who.note), "%s", record_text(record, note));
		snprintf(who.slots, sizeof(who.slots), "%s", record_text(record, slots));
		copy_who_v2(&who, (const void *)record);
		break;
	}
	free(answer.data);
	return who;
}

#endif
