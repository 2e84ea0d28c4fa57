/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What every ioctl test starts from. A CASE() runs as root in a process of its
 * own. However it ends, its children die, each semaphore whose name begins with
 * its prefix is removed, and so is its cgroup; what it changed with override()
 * is put back.
 */
#ifndef SELFTESTS_IOCTL_FIXTURE_H
#define SELFTESTS_IOCTL_FIXTURE_H

#include <linux/capability.h>
#include <pthread.h>
#include <sched.h>
#include <sys/stat.h>

#include "kselftest_harness.h"

#include "child.h"
#include "parameter.h"

/* Two names for the test to use */
static char name[KSEM_NAME_SIZE], other[KSEM_NAME_SIZE];

static inline bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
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
	char cgroup[2 * KSEM_NAME_SIZE];
	struct {
		const char *path;
		char text[32];
	} overridden[4];
	int nr_overridden;
};

/* What a CASE() has as @self */
typedef FIXTURE_DATA(sem) fixture_t;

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
	for (int i = 0; i < self->nr_overridden; i++)
		EXPECT_EQ(0, write_text(self->overridden[i].path, self->overridden[i].text));
	if (*self->cgroup)
		EXPECT_TRUE(WAIT_FOR(!rmdir(self->cgroup)));
}

/* Write a setting of the whole machine. A file of choices has the current one in brackets. */
static inline int override(fixture_t *self, const char *path, const char *text)
{
	const char *before = read_text(path), *choice = strchr(before, '[');

	if (sscanf(choice ? choice + 1 : before, "%31[^]\n]",
		   self->overridden[self->nr_overridden].text) != 1)
		return -ENOENT;
	self->overridden[self->nr_overridden++].path = path;
	return write_text(path, text);
}

/* Make the test's cgroup, and go into its directory. */
static inline int make_cgroup(fixture_t *self)
{
	sprintf(self->cgroup, "/sys/fs/cgroup/%s", name);
	return or_errno(mkdir(self->cgroup, 0755) ?: chdir(self->cgroup));
}

#define CASE(test) TEST_F_TIMEOUT(sem, test, TEST_SECONDS)

/* Initializers for a pointer and its length */
#define SLOTS(text) .slots = (uintptr_t)(text), .slots_len = strlen(text)
#define NOTE(text) .note = (uintptr_t)(text), .note_len = strlen(text)
#define LABEL(text) .label = (uintptr_t)(text), .label_len = strlen(text)
#define WANTS(text) .wants = (uintptr_t)(text), .wants_len = strlen(text)
#define WITH(text) .with = (uintptr_t)(text), .with_len = strlen(text)

#define LIMIT(permits) CONFIG(.set = KSEM_CONFIG_LIMIT, .limit = permits)

static inline int create_slots(const char *sem_name, const char *labels, unsigned int per_slot)
{
	return raw_create_with(sem_name, 0, CONFIG(.set = KSEM_CONFIG_SLOTS | KSEM_CONFIG_PER_SLOT,
						   SLOTS(labels), .per_slot = per_slot));
}

/* A semaphore for all users, with the options that @flags names */
#define create_with_options(sem_name, permits, flags, ...)				\
	raw_create_v2(sem_name, 0,							\
		      CONFIG_V2(.base.set = KSEM_CONFIG_LIMIT | KSEM_CONFIG_MODE | (flags),	\
				.base.limit = permits, .base.mode = 0666, __VA_ARGS__))

#define set_options(sem, flags, ...) raw_set_v2(sem, .base.set = (flags), __VA_ARGS__)

static inline int set_order(int sem, unsigned int order)
{
	return set_options(sem, KSEM_CONFIG_ORDER, .order = order);
}

static inline int set_per_user(int sem, unsigned int permits)
{
	return set_options(sem, KSEM_CONFIG_PER_USER, .per_user = permits);
}

static inline int set_per_slot(int sem, unsigned int permits)
{
	return raw_set(sem, .set = KSEM_CONFIG_PER_SLOT, .per_slot = permits);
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

/* Stop the child, and return once it has stopped. */
static inline bool child_stop(const struct child *child)
{
	return !kill(child->pid, SIGSTOP) && waitpid(child->pid, NULL, WUNTRACED) == child->pid;
}

/* How often the process has gone to sleep */
static inline long count_sleeps(pid_t pid)
{
	static const char field[] = "\nvoluntary_ctxt_switches:";
	const char *line;
	char path[32];

	sprintf(path, "/proc/%d/status", pid);
	line = strstr(read_text(path), field);
	return line ? atol(line + strlen(field)) : -1;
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

static inline void become_bob_with(int capability)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[2] = {
		{ .effective = 1U << capability, .permitted = 1U << capability },
	};

	prctl(PR_SET_KEEPCAPS, 1);
	become_user(BOB, NO_GROUP);
	if (syscall(SYS_capset, &header, sets))
		die("capset");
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

#endif
