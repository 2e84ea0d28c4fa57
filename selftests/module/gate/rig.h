/* SPDX-License-Identifier: GPL-2.0-only */
/* A semaphore with a gate of the same name, and processes that open it. */
#ifndef GATE_RIG_H
#define GATE_RIG_H

#include <ksem.h>
#include <limits.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>

#include "kselftest_harness.h"

#include "../../lib/driver/witness.h"
#include "child.h"
#include "parameter.h"

static inline int open_path(const char *path, int flags)
{
	return or_errno(open(path, flags | O_CLOEXEC));
}

/* Open and close again. Returns 0 or -errno. */
static inline int visit(const char *path, int flags)
{
	int fd = open_path(path, flags);

	return fd < 0 ? fd : or_errno(close(fd));
}

static inline bool is_covered(const char *path)
{
	struct statfs fs;

	return !statfs(path, &fs) && fs.f_type == KSEM_COVER_MAGIC;
}

static inline struct ksem_ioc_gate_v2 gate_argument(const char *gate)
{
	struct ksem_ioc_gate_v2 arg = { .options = KSEM_GATE_IN_PLACE };

	memcpy(arg.base.name, gate, strnlen(gate, sizeof(arg.base.name)));
	return arg;
}

/* The module's half of adding a gate, without the mount */
static inline int gate_register(int sem, const char *gate, const char *device)
{
	struct ksem_ioc_gate_v2 arg = gate_argument(gate);
	int result;

	arg.base.device_fd = open_path(device, O_PATH);
	if (arg.base.device_fd < 0)
		return arg.base.device_fd;
	result = raw_ioctl(sem, KSEM_IOC_GATE_ADD_V2, &arg);
	close(arg.base.device_fd);
	return result;
}

static inline int gate_unregister(const char *gate)
{
	struct ksem_ioc_gate arg = gate_argument(gate).base;
	int fd = raw_device();
	int result = raw_ioctl(fd, KSEM_IOC_GATE_REMOVE, &arg);

	close(fd);
	return result;
}

#define OPTIONS(...) ((struct ksem_gate_options){ __VA_ARGS__ })

static inline int add_with(const char *sem_name, const char *gate, const char *device,
			   struct ksem_gate_options options)
{
	struct ksem *sem = ksem_open_with(sem_name, 0, NULL);
	int result = or_errno(sem ? ksem_gate_add_with(sem, gate, device, &options) : -1);

	ksem_close(sem);
	return result;
}

static inline int gate_remove(const char *gate)
{
	return or_errno(ksem_gate_remove(gate));
}

/* A record of KSEM_IOC_GATE_LIST with its text copied out */
struct listed_gate {
	int times;	/* how often the name is listed */
	struct ksem_rec_gate record;
	char semaphore[KSEM_NAME_SIZE];
	char device[256];
};

static inline struct listed_gate gate_listed(const char *gate)
{
	int fd = raw_device();
	struct records answer = raw_query(fd, KSEM_IOC_GATE_LIST);
	const struct ksem_rec_gate *record;
	struct listed_gate found = {};

	for_each_record(record, answer) {
		if (strcmp(gate, record_text(record, name)))
			continue;
		found.times++;
		found.record = *record;
		snprintf(found.semaphore, KSEM_NAME_SIZE, "%s", record_text(record, semaphore));
		snprintf(found.device, sizeof(found.device), "%s", record_text(record, device));
	}
	free(answer.data);
	close(fd);
	return found;
}

/* What the witness sees of @fd; all ones if the call fails. */
static inline struct witness_state witness_state(int fd)
{
	struct witness_state state;

	if (ioctl(fd, WITNESS_IOC_STATE, &state))
		memset(&state, 0xff, sizeof(state));
	return state;
}

static inline dev_t device_number(const char *path)
{
	struct stat status;

	return stat(path, &status) ? 0 : status.st_rdev;
}

struct rig {
	char name[KSEM_NAME_SIZE];	/* of the semaphore and of its gate */
	char path[128];			/* the gated node */
	int sem;			/* not valid in the teardown */
	/* For a test that needs a second semaphore, gate or node; the teardown removes them. */
	char spare[KSEM_NAME_SIZE];
	char node[128];
};

/* Limit 1, in front of a witness of capacity 1 that closes at once. */
static inline void rig_setup(struct __test_metadata *_metadata, struct rig *rig, const char *device)
{
	ASSERT_EQ(0, witness_reset(1)) TH_LOG("needs root and ksem_witness.ko");
	ASSERT_EQ(0, witness_set("close_ms", 0));
	unique_name(rig->name, "gate");
	unique_name(rig->spare, "spare");
	strcpy(rig->path, device);
	snprintf(rig->node, sizeof(rig->node), "/dev/%s", rig->spare);
	rig->sem = raw_create(rig->name, 1);
	ASSERT_LE(0, rig->sem);
	ASSERT_EQ(0, add_with(rig->name, rig->name, device, OPTIONS()));
}

/* Runs after the test's processes are gone, so whatever is still held is lost. */
static inline void rig_teardown(struct __test_metadata *_metadata, struct rig *rig)
{
	int sem = raw_open(rig->name);

	witness_set("stall", 0);
	EXPECT_TRUE(WAIT_FOR(witness_get("users") == 0));
	if (sem >= 0)
		EXPECT_TRUE(WAIT_FOR(raw_held(sem) == 0 && raw_waiters(sem) == 0));
	EXPECT_EQ(0, witness_get("refused"));

	witness_set("plugged", 1);
	witness_set("close_ms", 20);
	gate_remove(rig->name);
	gate_remove(rig->spare);
	umount2(rig->path, MNT_DETACH);
	umount2(rig->node, MNT_DETACH);
	raw_destroy(rig->name);
	raw_destroy(rig->spare);
	unlink(rig->node);
}

/* A test whose body has the fixture's rig as @rig */
#define RIG_TEST(fixture, name)								\
	static void fixture##_##name##_body(struct __test_metadata *, struct rig *);	\
	TEST_F_TIMEOUT(fixture, name, TEST_SECONDS)					\
	{										\
		fixture##_##name##_body(_metadata, &self->rig);				\
	}										\
	static void fixture##_##name##_body(struct __test_metadata *_metadata, struct rig *rig)

static inline int rig_point(struct rig *rig, const char *device, unsigned int block)
{
	strcpy(rig->path, device);
	return add_with(rig->name, rig->name, device, OPTIONS(.block = block));
}

static inline int rig_options(const struct rig *rig, struct ksem_gate_options options)
{
	return add_with(rig->name, rig->name, rig->path, options);
}

/* Make rig->node, a second node for @device. */
static inline int rig_mknod(const struct rig *rig, const char *device, mode_t mode)
{
	return or_errno(mknod(rig->node, S_IFCHR, device_number(device)) ?: chmod(rig->node, mode));
}

/* In a child: report the open; after child_close() close, report that, and live on. */
static inline void be_opener(const struct child *child, const char *path, int flags)
{
	int fd = open_path(path, flags);

	child_report(child, fd < 0 ? fd : 0);
	child_pause(child);
	child_report(child, or_errno(close(fd)));
	child_pause(child);
}

#define child_close child_release

static inline struct child child_open(const char *path, int flags)
{
	struct child child;

	CHILD(&child)
		be_opener(&child, path, flags);
	return child;
}

/* A child_open() that has the device by the time this returns */
static inline struct child child_inside(const char *path)
{
	struct child child = child_open(path, O_RDWR);

	errno = -child_result(&child);
	if (errno)
		die(__func__);
	return child;
}

/* A child_open() that is last in the queue by the time this returns */
static inline struct child child_at_gate(const struct rig *rig, int flags)
{
	int before = raw_waiters(rig->sem);
	struct child child = child_open(rig->path, flags);

	if (!wait_for_waiters(rig->sem, before + 1)) {
		errno = -child_result(&child);
		die("the open never queued");
	}
	return child;
}

/* visit() by a new process of @uid */
static inline int visit_as(uid_t uid, gid_t group, const char *path, int flags)
{
	struct child child;
	int result;

	CHILD(&child) {
		become_user(uid, group);
		child_report(&child, visit(path, flags));
	}
	result = child_result(&child);
	child_kill(&child);
	return result;
}

#endif
