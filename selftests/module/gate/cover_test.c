// SPDX-License-Identifier: GPL-2.0-only
/* A covered node: the real driver's own file, under the real node's rules. */
#include <linux/io_uring.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <sched.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/vfs.h>
#include <sys/xattr.h>

#include "rig.h"

#define ACL "system.posix_acl_access"

FIXTURE(cover) {
	struct rig rig;
};

/* The node under the cover */
static char real[32];

FIXTURE_SETUP(cover)
{
	rig_setup(_metadata, &self->rig, WITNESS_DEVICE);
	ASSERT_EQ(0, rig_mknod(&self->rig, WITNESS_DEVICE, 0666));
	sprintf(real, "/proc/self/fd/%d", open_path(self->rig.node, O_PATH));
	ASSERT_EQ(0, rig_point(&self->rig, self->rig.node, KSEM_GATE_BLOCK_AUTO));
}

FIXTURE_TEARDOWN_PARENT(cover)
{
	rig_teardown(_metadata, &self->rig);
}

static unsigned int flags_of(const char *gate)
{
	return gate_listed(gate).record.flags;
}

RIG_TEST(cover, the_descriptor_looks_like_the_real_nodes)
{
	int fd = open_path(rig->path, O_RDWR);
	char link[32], target[128] = "";
	struct stat bare, gated;

	ASSERT_EQ(0, stat(real, &bare) ?: fstat(fd, &gated));
	EXPECT_EQ(0, memcmp(&bare, &gated, sizeof(bare)));
	sprintf(link, "/proc/self/fd/%d", fd);
	ASSERT_LT(0, readlink(link, target, sizeof(target) - 1));
	EXPECT_STREQ(rig->node, target);
	EXPECT_EQ(7, ioctl(fd, WITNESS_IOC_ECHO, 7));
	EXPECT_EQ(KSEM_WHO_GATE, raw_who(rig->sem, 0).flags);
	EXPECT_EQ(KSEM_GATE_IN_PLACE | KSEM_GATE_COVERING, flags_of(rig->name));
	EXPECT_EQ(1U, gate_listed(rig->name).record.opens);

	ASSERT_EQ(0, witness_reset(2) ?: flock(fd, LOCK_EX));
	EXPECT_EQ(-EAGAIN, or_errno(flock(open_path(rig->path, O_RDWR), LOCK_EX | LOCK_NB)));
}

/* The last reference goes in a kernel thread, long after the exit. */
RIG_TEST(cover, a_registered_file_of_an_io_uring_keeps_the_permit)
{
	struct child owner, next;

	ASSERT_EQ(0, witness_set("close_ms", 20));
	CHILD(&owner) {
		int ring = syscall(SYS_io_uring_setup, 1, &(struct io_uring_params){});
		int fd = open_path(rig->path, O_RDWR);

		child_report(&owner, or_errno(syscall(SYS_io_uring_register, ring,
						      IORING_REGISTER_FILES, &fd, 1)));
		child_pause(&owner);
	}
	ASSERT_EQ(0, child_result(&owner));
	next = child_at_gate(rig, O_RDWR);
	child_kill(&owner);
	ASSERT_EQ(0, child_result(&next));
}

RIG_TEST(cover, an_open_through_proc_does_not_wait_for_itself)
{
	struct child owner;
	char link[64];

	ASSERT_EQ(0, witness_reset(2));
	CHILD(&owner) {
		child_report(&owner, open_path(rig->path, O_RDWR));
		child_pause(&owner);
	}
	sprintf(link, "/proc/%d/fd/%ld", owner.pid, child_result(&owner));
	ASSERT_LE(0, open_path(link, O_RDWR | O_NONBLOCK));
	child_kill(&owner);
	EXPECT_EQ(1, raw_held(rig->sem));
}

RIG_TEST(cover, an_open_that_the_driver_or_the_kernel_refuses_keeps_nothing)
{
	EXPECT_EQ(-EINVAL, visit(rig->path, O_RDWR | O_DIRECT));
	ASSERT_EQ(0, witness_reset(0));
	EXPECT_EQ(-EBUSY, visit(rig->path, O_RDWR));
	EXPECT_EQ(0, raw_held(rig->sem));
	ASSERT_EQ(0, witness_reset(1));
}

RIG_TEST(cover, the_real_nodes_owner_and_mode_decide_live)
{
	struct stat under;

	ASSERT_EQ(0, chmod(real, 0660) ?: chown(real, 0, STAFF));
	EXPECT_EQ(-EACCES, visit_as(ALICE, NO_GROUP, rig->path, O_RDWR));
	EXPECT_EQ(0, visit_as(ALICE, STAFF, rig->path, O_RDWR));
	ASSERT_EQ(0, chmod(rig->path, 0600) ?: chown(rig->path, BOB, 0) ?: stat(real, &under));
	EXPECT_EQ((uid_t)BOB, under.st_uid);
	EXPECT_EQ((mode_t)S_IFCHR | 0600, under.st_mode);
	EXPECT_EQ(-EACCES, visit_as(ALICE, STAFF, rig->path, O_RDWR));
	EXPECT_EQ(0, visit_as(BOB, NO_GROUP, rig->path, O_RDWR));
}

/* Alice and the owner may use it, but not the node's group. */
static int admit_only_alice(const char *path)
{
	const struct {
		struct posix_acl_xattr_header header;
		struct posix_acl_xattr_entry entries[5];
	} acl = { { POSIX_ACL_XATTR_VERSION }, {
		{ ACL_USER_OBJ, 6, -1 }, { ACL_USER, 6, ALICE }, { ACL_GROUP_OBJ, 0, -1 },
		{ ACL_MASK, 6, -1 }, { ACL_OTHER, 0, -1 },
	} };

	return or_errno(chown(path, 0, STAFF) ?: setxattr(path, ACL, &acl, sizeof(acl), 0));
}

RIG_TEST(cover, acls_and_attributes_are_the_real_nodes)
{
	char text[128];

	ASSERT_EQ(0, admit_only_alice(rig->path));
	EXPECT_EQ(44, getxattr(real, ACL, text, sizeof(text)));
	EXPECT_EQ(44, getxattr(rig->path, ACL, text, sizeof(text)));
	EXPECT_EQ((ssize_t)sizeof(ACL), listxattr(rig->path, text, sizeof(text)));
	EXPECT_EQ(0, visit_as(ALICE, NO_GROUP, rig->path, O_RDWR));
	EXPECT_EQ(-EACCES, visit_as(BOB, STAFF, rig->path, O_RDWR));
	ASSERT_EQ(0, removexattr(rig->path, ACL));
	EXPECT_EQ(-ENODATA, or_errno(getxattr(rig->path, ACL, text, sizeof(text))));
	EXPECT_EQ(-EACCES, visit_as(ALICE, NO_GROUP, rig->path, O_RDWR));

	ASSERT_EQ(0, setxattr(rig->path, "trusted.a", "b", 1, 0));
	EXPECT_EQ(1, getxattr(real, "trusted.a", text, sizeof(text)));
	ASSERT_EQ(0, removexattr(rig->path, "trusted.a"));
	EXPECT_EQ(-ENODATA, or_errno(getxattr(real, "trusted.a", text, sizeof(text))));
}

RIG_TEST(cover, removal_restores_the_node_while_it_is_open)
{
	struct child inside = child_inside(rig->path), waiter = child_at_gate(rig, O_RDWR);

	ASSERT_EQ(0, rig_options(rig, OPTIONS()));
	EXPECT_EQ(1, raw_waiters(rig->sem));
	ASSERT_EQ(0, ksem_gate_remove(rig->name));
	EXPECT_EQ(-ENODEV, child_result(&waiter));
	EXPECT_FALSE(is_covered(rig->node));
	ASSERT_EQ(0, witness_reset(2));
	EXPECT_EQ(0, visit(rig->node, O_RDWR));
	EXPECT_EQ(1, raw_held(rig->sem));
	EXPECT_EQ(0, child_close(&inside));
	EXPECT_EQ(0, raw_held(rig->sem));
}

RIG_TEST(cover, a_cover_and_a_gate_each_do_nothing_alone)
{
	ASSERT_EQ(0, raw_resize(rig->sem, 0) ?: umount(rig->node));
	EXPECT_EQ(KSEM_GATE_IN_PLACE, flags_of(rig->name));
	EXPECT_EQ(0, visit(rig->node, O_RDWR));
	ASSERT_EQ(0, rig_options(rig, OPTIONS()));
	EXPECT_EQ(-EAGAIN, visit(rig->node, O_RDWR | O_NONBLOCK));
	ASSERT_EQ(0, gate_unregister(rig->name));
	EXPECT_TRUE(is_covered(rig->node));
	EXPECT_EQ(0, visit(rig->node, O_RDWR));
}

RIG_TEST(cover, an_unplug_takes_the_cover_away)
{
	struct ksem_gate_options options = {};
	struct child inside, waiter;

	ASSERT_EQ(0, add_with(rig->name, rig->name, WITNESS_PLUG, options));
	EXPECT_FALSE(is_covered(rig->node));
	strcpy(rig->path, WITNESS_PLUG);
	inside = child_inside(WITNESS_PLUG);
	waiter = child_at_gate(rig, O_RDWR);
	ASSERT_EQ(0, witness_set("plugged", 0) ?: witness_set("plugged", 1));
	EXPECT_FALSE(is_covered(WITNESS_PLUG));
	EXPECT_EQ(KSEM_GATE_IN_PLACE | KSEM_GATE_UNPLUGGED, flags_of(rig->name));
	ASSERT_EQ(0, child_close(&inside));
	EXPECT_EQ(-ENODEV, child_result(&waiter));

	ASSERT_EQ(0, add_with(rig->name, rig->name, WITNESS_PLUG, options));
	child_inside(WITNESS_PLUG);
	EXPECT_EQ(1, raw_held(rig->sem));
}

RIG_TEST(cover, a_container_that_binds_the_node_is_gated)
{
	struct child contained;

	child_inside(rig->path);
	CHILD(&contained) {
		become_user(ALICE, NO_GROUP);
		if (unshare(CLONE_NEWUSER | CLONE_NEWNS) ||
		    mount(rig->node, "/dev/full", NULL, MS_BIND, NULL))
			die("bind mount");
		child_report(&contained, visit("/dev/full", O_RDWR | O_NONBLOCK));
		child_report(&contained, or_errno(mount("ksem", "/dev/null", KSEM_COVER_TYPE, 0, "fd=0")));
	}
	EXPECT_EQ(-EAGAIN, child_result(&contained));
	EXPECT_EQ(-EPERM, child_result(&contained));
}

static int watch(const char *path)
{
	int fd = inotify_init1(IN_NONBLOCK);

	return inotify_add_watch(fd, path, IN_OPEN | IN_CLOSE) < 0 ? -1 : fd;
}

/* The masks of the events of @path so far, a byte each and the latest last */
static uint64_t events_of(int fd, const char *path)
{
	char buffer[4096] __attribute__((aligned(8)));
	ssize_t size = read(fd, buffer, sizeof(buffer));
	struct inotify_event *event;
	uint64_t masks = 0;

	for (ssize_t at = 0; at < size; at += sizeof(*event) + event->len) {
		event = (void *)(buffer + at);
		if (!event->len || !strcmp(event->name, basename(path)))
			masks = masks << 8 | event->mask;
	}
	return masks;
}

RIG_TEST(cover, watches_from_before_and_after_the_gate_see_each_open_once)
{
	int watches[] = { watch(real), watch(rig->path), watch("/dev") };

	ASSERT_EQ(0, visit(rig->path, O_RDWR) ?: visit(rig->path, O_RDONLY));
	for (size_t i = 0; i < ARRAY_SIZE(watches); i++)
		EXPECT_EQ(IN_OPEN << 24 | IN_CLOSE_WRITE << 16 | IN_OPEN << 8 | IN_CLOSE_NOWRITE,
			  events_of(watches[i], rig->path));
}

RIG_TEST(cover, a_lock_from_before_the_gate_is_the_same_lock)
{
	ASSERT_EQ(0, witness_reset(2) ?: flock(open_path(real, O_RDONLY), LOCK_EX));
	EXPECT_EQ(-EAGAIN, or_errno(flock(open_path(rig->path, O_RDWR), LOCK_EX | LOCK_NB)));
}

RIG_TEST(cover, a_read_only_mount_of_it_stays_read_only_and_counted)
{
	int fd, before = watch(real);

	ASSERT_EQ(0, unshare(CLONE_NEWNS) ?: mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
	ASSERT_EQ(0, mount(NULL, rig->path, NULL, MS_REMOUNT | MS_BIND | MS_RDONLY, NULL));
	fd = open_path(rig->path, O_RDONLY);
	EXPECT_EQ(-EROFS, or_errno(fchmod(fd, 0600)));
	EXPECT_EQ(1, raw_held(rig->sem));
	close(fd);
	EXPECT_EQ(0, raw_held(rig->sem));
	EXPECT_EQ(IN_OPEN << 8 | IN_CLOSE_NOWRITE, events_of(before, rig->path));
}

/* The mounts below one whose mount point is deleted stay attached to it until it is freed. */
RIG_TEST(cover, a_file_that_is_bound_below_its_own_mount_is_freed)
{
	char directory[] = "/tmp/ksem-XXXXXX", path[256];
	struct child child;

	ASSERT_NE(NULL, mkdtemp(directory));
	CHILD(&child) {
		if (unshare(CLONE_NEWNS) || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) ||
		    mount("/dev", directory, NULL, MS_BIND | MS_REC, NULL) || chdir(directory))
			die("mount");
		sprintf(path, "/proc/self/fd/%d", open_path(rig->spare, O_RDWR));
		child_report(&child, or_errno(mount(path, "null", NULL, MS_BIND, NULL)));
		child_pause(&child);
	}
	/* Some kernels refuse to bind what looks deleted. */
	EXPECT_TRUE(({ long result = child_result(&child); !result || result == -ENOENT; }));
	EXPECT_EQ(1, raw_held(rig->sem));
	ASSERT_EQ(0, rmdir(directory));
	child_kill(&child);
	EXPECT_TRUE(WAIT_FOR(raw_held(rig->sem) == 0));
}

RIG_TEST(cover, every_mount_namespace_gets_it_and_loses_it)
{
	struct child bystander, admin;

	ASSERT_EQ(0, gate_remove(rig->name));
	CHILD(&bystander) {
		child_report(&bystander, unshare(CLONE_NEWNS) ?:
					 mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
		for (;;) {
			child_pause(&bystander);
			child_report(&bystander, visit(rig->path, O_RDWR | O_NONBLOCK));
		}
	}
	ASSERT_EQ(0, child_result(&bystander) ?: raw_resize(rig->sem, 0));
	CHILD(&admin) {
		child_report(&admin, unshare(CLONE_NEWNS) ?:
				     mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) ?:
				     rig_options(rig, OPTIONS()));
		child_report(&admin, visit(rig->path, O_RDWR | O_NONBLOCK));
	}
	ASSERT_EQ(0, child_result(&admin));
	EXPECT_EQ(-EAGAIN, child_result(&admin));
	child_wait(&admin);
	EXPECT_EQ(-EAGAIN, visit(rig->path, O_RDWR | O_NONBLOCK));
	EXPECT_EQ(-EAGAIN, child_release(&bystander));
	EXPECT_EQ(KSEM_GATE_IN_PLACE | KSEM_GATE_COVERING, flags_of(rig->name));

	ASSERT_EQ(0, gate_remove(rig->name));
	snprintf(real, sizeof(real), "/proc/%d/root", bystander.pid);
	ASSERT_EQ(0, chdir(real));
	EXPECT_FALSE(is_covered(rig->path + 1));
}

RIG_TEST(cover, what_cannot_be_covered_stays_as_it_was)
{
	struct ksem_gate_options options = {};
	char twice[32];

	EXPECT_EQ(-EEXIST, add_with(rig->name, rig->spare, rig->node, options));
	EXPECT_TRUE(is_covered(rig->node));
	EXPECT_EQ(-ELOOP, add_with(rig->name, rig->spare, "/dev/ksem", options));
	EXPECT_FALSE(is_covered("/dev/ksem"));
	EXPECT_EQ(-EXDEV, add_with(rig->name, rig->spare, "/dev/ptmx", options));
	EXPECT_EQ(-ENODEV, add_with(rig->name, rig->spare, "/proc/version", options));
	EXPECT_EQ(-EINVAL, or_errno(mount("ksem", "/dev/null", KSEM_COVER_TYPE, 0, "")));
	EXPECT_EQ(-EBADF, or_errno(mount("ksem", "/dev/null", KSEM_COVER_TYPE, 0, "fd=999")));
	sprintf(twice, "fd=%1$d,fd=%1$d", open("/dev/null", O_PATH));
	EXPECT_EQ(-EINVAL, or_errno(mount("ksem", "/dev/null", KSEM_COVER_TYPE, 0, twice)));
	EXPECT_EQ(0, gate_listed(rig->spare).times);
}

TEST_HARNESS_MAIN
