/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What every ioctl test starts from. A CASE() runs as root in a process of its
 * own. However it ends, its children die and each semaphore whose name begins
 * with its prefix is removed.
 */
#ifndef SELFTESTS_IOCTL_FIXTURE_H
#define SELFTESTS_IOCTL_FIXTURE_H

#include <pthread.h>
#include <sched.h>

#include "kselftest_harness.h"

#include "child.h"
#include "parameter.h"

/* Two names for the test to use */
static char name[KSEM_NAME_SIZE], other[KSEM_NAME_SIZE];

static inline bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

/* The answer to a call that needs no bound handle */
static inline struct records query_device(unsigned long call)
{
	int fd = raw_device();
	struct records answer = raw_query(fd, call);

	close(fd);
	return answer;
}

static inline int gate_remove(int fd, const char *gate)
{
	struct ksem_ioc_gate arg = {};

	strcpy(arg.name, gate);
	return raw_ioctl(fd, KSEM_IOC_GATE_REMOVE, &arg);
}

FIXTURE(sem) {
	char prefix[KSEM_NAME_SIZE];
};

FIXTURE_SETUP(sem)
{
	unique_name(self->prefix, "");
	unique_name(name, "name");
	unique_name(other, "other");
}

FIXTURE_TEARDOWN_PARENT(sem)
{
	struct records gates = query_device(KSEM_IOC_GATE_LIST);
	struct records list = query_device(KSEM_IOC_LIST);
	const struct ksem_rec_gate *gate;
	const struct ksem_rec_info *info;

	for_each_record(gate, gates)
		if (starts_with(record_text(gate, name), self->prefix))
			gate_remove(raw_device(), record_text(gate, name));
	for_each_record(info, list)
		if (starts_with(record_text(info, name), self->prefix))
			raw_destroy(record_text(info, name));
}

#define CASE(test) TEST_F_TIMEOUT(sem, test, TEST_SECONDS)

/* Initializers for a pointer and its length */
#define SLOTS(text) .slots = (uintptr_t)(text), .slots_len = strlen(text)
#define NOTE(text) .note = (uintptr_t)(text), .note_len = strlen(text)
#define LABEL(text) .label = (uintptr_t)(text), .label_len = strlen(text)

#define LIMIT(permits) CONFIG(.set = KSEM_CONFIG_LIMIT, .limit = permits)

static inline int create_slots(const char *sem_name, const char *labels, unsigned int per_slot)
{
	return raw_create_with(sem_name, 0, CONFIG(.set = KSEM_CONFIG_SLOTS | KSEM_CONFIG_PER_SLOT,
						   SLOTS(labels), .per_slot = per_slot));
}

static inline int set_slots(int sem, const char *labels)
{
	return raw_set(sem, .set = KSEM_CONFIG_SLOTS, SLOTS(labels));
}

static inline int set_max_waiters(int sem, unsigned int count)
{
	return raw_set(sem, .set = KSEM_CONFIG_MAX_WAITERS, .max_waiters = count);
}

static inline int set_mode(int sem, mode_t mode)
{
	return raw_set(sem, .set = KSEM_CONFIG_MODE, .mode = mode);
}

static inline int set_owner(int sem, uid_t owner)
{
	return raw_set(sem, .set = KSEM_CONFIG_OWNER, .owner = owner);
}

static inline int set_group(int sem, gid_t group)
{
	return raw_set(sem, .set = KSEM_CONFIG_GROUP, .group = group);
}

static inline int request(int sem, unsigned int permits)
{
	return raw_request(sem, .permits = permits);
}

static inline int acquire_for(int sem, unsigned int permits, int pidfd)
{
	return raw_acquire(sem, .permits = permits, .flags = KSEM_ACQUIRE_PIDFD, .pidfd = pidfd);
}

static inline int release_for(int sem, unsigned int permits, int pidfd)
{
	return raw_release(sem, .permits = permits, .flags = KSEM_RELEASE_PIDFD, .pidfd = pidfd);
}

/* All ones if the call fails */
static inline struct ksem_ioc_stat stat_of(int sem)
{
	struct ksem_ioc_stat stat;

	memset(&stat, 0xff, sizeof(stat));
	ioctl(sem, KSEM_IOC_STAT, &stat);
	return stat;
}

static inline bool exists(const char *sem_name)
{
	int sem = raw_open_with(sem_name, 0, NULL);

	close(sem);
	return sem != -ENOENT;
}

/* The weights of holders and waiters, in order: "2 1 w3" is two holds and a waiter for 3. */
static inline const char *weights(int sem)
{
	struct records answer = raw_query(sem, KSEM_IOC_WHO);
	const struct ksem_rec_who *who;
	static char text[256];
	size_t used = 0;

	strcpy(text, answer.count < 0 ? strerror(-answer.count) : "");
	for_each_record(who, answer)
		if (used < sizeof(text) - 16)
			used += sprintf(text + used, "%s%s%u", used ? " " : "",
					who->flags & KSEM_WHO_WAITING ? "w" : "", who->permits);
	free(answer.data);
	return text;
}

/* The permits that can really be taken, whatever the module's own accounts say */
static inline int count_free(int sem)
{
	int taken = 0;

	while (taken <= KSEM_LIMIT_MAX && !raw_try(sem, 1))
		taken++;
	return (taken ? raw_up(sem, taken) : 0) ?: taken;
}

/* @count distinct labels of @length bytes, at least 3, comma-joined */
static inline char *many_labels(int count, int length)
{
	char *list = calloc(count, length + 1), *end = list;

	for (int i = 0; i < count; i++)
		end += sprintf(end, "%s%0*x", i ? "," : "", length, i);
	return list;
}

/* A child that does nothing until it is resumed or killed */
static inline struct child child_idle(void)
{
	struct child child;

	CHILD(&child) {
		child_pause(&child);
	}
	return child;
}

/* Run the block that follows in a child that is @uid, and wait for it. */
#define AS_USER(uid, group) for (bool inside_ = fork_as(_metadata, uid, group); inside_; _exit(0))

static inline bool fork_as(struct __test_metadata *_metadata, uid_t uid, gid_t group)
{
	struct child child;

	child_fork(&child);
	if (!child.pid) {
		become_user(uid, group);
		return true;
	}
	ASSERT_EQ(0, child_wait(&child));
	return false;
}

static inline pthread_t start_thread(void *(*function)(void *), void *argument)
{
	pthread_t thread;

	errno = pthread_create(&thread, NULL, function, argument);
	if (errno)
		die("pthread_create");
	return thread;
}

static inline long join_thread(pthread_t thread)
{
	void *result;

	pthread_join(thread, &result);
	return (long)result;
}

static inline void on_signal(int number, void (*handler)(int), int flags)
{
	struct sigaction action = { .sa_handler = handler, .sa_flags = flags };

	sigaction(number, &action, NULL);
}

static inline void do_nothing(int number __attribute__((unused)))
{
}

static inline int write_text(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC);
	long result = or_errno(fd < 0 ? fd : write(fd, text, strlen(text)));

	close(fd);
	return result < 0 ? result : 0;
}

/* The start of a file, until the next call; "" if it cannot be read */
static inline const char *read_text(const char *path)
{
	FILE *file = fopen(path, "re");
	static char text[16384];

	text[file ? fread(text, 1, sizeof(text) - 1, file) : 0] = '\0';
	if (file)
		fclose(file);
	return text;
}

#endif
