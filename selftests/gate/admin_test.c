// SPDX-License-Identifier: GPL-2.0-only
/* Adding, re-pointing and removing gates, and who may do or open what. */
#include <sched.h>
#include <sys/file.h>
#include <sys/mount.h>

#include "rig.h"

FIXTURE(admin) {
	struct rig rig;
};

FIXTURE_SETUP(admin)
{
	rig_setup(_metadata, &self->rig, WITNESS_PLUG);
}

FIXTURE_TEARDOWN_PARENT(admin)
{
	rig_teardown(_metadata, &self->rig);
}

static int add_spare(const struct rig *rig, const char *device)
{
	return gate_add(rig->sem, rig->spare, device, KSEM_GATE_BLOCK_AUTO);
}

static int private_mounts(void)
{
	return or_errno(unshare(CLONE_NEWNS) ?: mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
}

static void expect_access(struct __test_metadata *_metadata, const char *path, uid_t owner,
			  gid_t group, mode_t mode)
{
	struct stat status;

	ASSERT_EQ(0, or_errno(stat(path, &status)));
	EXPECT_EQ(S_IFCHR | mode, status.st_mode);
	EXPECT_EQ(owner, status.st_uid);
	EXPECT_EQ(group, status.st_gid);
}

RIG_TEST(admin, listing)
{
	struct listed_gate gate;
	int fd;

	ASSERT_EQ(0, rig_point(rig, WITNESS_ITER, KSEM_GATE_BLOCK_NEVER));
	fd = open_path(rig->path, O_RDWR);
	gate = gate_listed(rig->name);
	ASSERT_EQ(1, gate.times);
	EXPECT_STREQ(rig->name, gate.semaphore);
	EXPECT_STREQ(WITNESS_ITER, gate.device);
	EXPECT_EQ(KSEM_GATE_BLOCK_NEVER, gate.record.block);
	EXPECT_EQ(device_number(WITNESS_ITER), makedev(gate.record.major, gate.record.minor));
	EXPECT_EQ(0, gate.record.flags);
	EXPECT_EQ(1, gate.record.opens);
	close(fd);
	EXPECT_EQ(0, gate_listed(rig->name).record.opens);
	ASSERT_EQ(0, gate_remove(rig->name));
	EXPECT_EQ(0, gate_listed(rig->name).times);
	EXPECT_EQ(-ENOENT, gate_remove(rig->name));
}

RIG_TEST(admin, a_mapping_has_the_gates_name)
{
	char link[64], target[sizeof(rig->path)] = "", *map;

	ASSERT_EQ(0, rig_point(rig, WITNESS_DEVICE, KSEM_GATE_BLOCK_AUTO));
	map = mmap(NULL, 1, PROT_READ, MAP_SHARED, open_path(rig->path, O_RDWR), 0);
	ASSERT_NE(MAP_FAILED, map);
	sprintf(link, "/proc/self/map_files/%lx-%lx", (long)map, (long)map + getpagesize());
	ASSERT_LT(0, readlink(link, target, sizeof(target) - 1));
	EXPECT_STREQ(rig->path, target);
}

RIG_TEST(admin, fdinfo_names_the_semaphore)
{
	char path[64], text[1024] = "", line[128];

	ASSERT_EQ(0, add_spare(rig, WITNESS_DEVICE));
	snprintf(path, sizeof(path), "/proc/self/fdinfo/%d", open_path(rig->spare_path, O_RDWR));
	ASSERT_LT(0, read(open_path(path, O_RDONLY), text, sizeof(text) - 1));
	snprintf(line, sizeof(line), "\nksem-name:\t%s\n", rig->name);
	ASSERT_NE(NULL, strstr(text, line)) TH_LOG("%s", text);
}

RIG_TEST(admin, the_node_starts_as_the_real_one_and_alone_decides)
{
	ASSERT_EQ(0, rig_mknod(rig, WITNESS_DEVICE, 0640) ?: chown(rig->node, ALICE, STAFF));
	umask(077);
	ASSERT_EQ(0, add_spare(rig, rig->node));
	expect_access(_metadata, rig->spare_path, ALICE, STAFF, 0640);

	ASSERT_EQ(0, chown(rig->node, 0, 0) ?: chmod(rig->node, 0600));
	ASSERT_EQ(0, raw_set(rig->sem, .set = KSEM_CONFIG_MODE, .mode = 0));
	EXPECT_EQ(-EACCES, visit_as(ALICE, NO_GROUP, rig->node, O_RDONLY));
	EXPECT_EQ(0, visit_as(ALICE, NO_GROUP, rig->spare_path, O_RDWR));
	EXPECT_EQ(0, visit_as(BOB, STAFF, rig->spare_path, O_RDONLY));
	EXPECT_EQ(-EACCES, visit_as(BOB, STAFF, rig->spare_path, O_RDWR));
	EXPECT_EQ(-EACCES, visit_as(CAROL, NO_GROUP, rig->spare_path, O_RDONLY));
}

RIG_TEST(admin, a_real_node_of_mode_0_gives_a_gate_of_mode_0)
{
	ASSERT_EQ(0, rig_mknod(rig, WITNESS_DEVICE, 0) ?: chown(rig->node, ALICE, STAFF));
	ASSERT_EQ(0, add_spare(rig, rig->node));
	expect_access(_metadata, rig->spare_path, ALICE, STAFF, 0);
}

RIG_TEST(admin, the_driver_sees_the_openers_credentials)
{
	become_user(ALICE, NO_GROUP);
	ASSERT_EQ(ALICE, witness_state(open_path(rig->path, O_RDWR)).uid);
	ASSERT_EQ(ALICE, raw_who(rig->sem, 0).uid);
}

RIG_TEST(admin, a_device_cgroup_still_guards_the_real_device)
{
	dev_t real = device_number(WITNESS_PLUG);
	char rule[32];

	ASSERT_EQ(0, private_mounts());
	ASSERT_EQ(0, or_errno(mount("none", "/tmp", "cgroup", 0, "devices")));
	ASSERT_EQ(0, chdir("/tmp") ?: mkdir(rig->name, 0700) ?: chdir(rig->name));
	snprintf(rule, sizeof(rule), "c %u:%u w", major(real), minor(real));
	EXPECT_EQ(0, write_text("devices.deny", rule));
	EXPECT_EQ(0, write_text("cgroup.procs", "0"));

	EXPECT_EQ(-EPERM, visit(rig->path, O_RDWR));
	EXPECT_EQ(0, raw_held(rig->sem));
	EXPECT_EQ(0, visit(rig->path, O_RDONLY));

	EXPECT_EQ(0, chdir("..") ?: write_text("cgroup.procs", "0"));
	EXPECT_EQ(0, or_errno(rmdir(rig->name)));
}

RIG_TEST(admin, a_container_gets_the_gate_under_the_real_name)
{
	struct child inside = child_inside(rig->path), contained;

	CHILD(&contained) {
		if (private_mounts() || mount(rig->path, WITNESS_PLUG, NULL, MS_BIND, NULL))
			die("bind mount");
		become_user(ALICE, NO_GROUP);
		if (unshare(CLONE_NEWUSER | CLONE_NEWPID | CLONE_NEWIPC))
			die("unshare");
		if (fork())
			child_wait(&(struct child){ .pid = -1, .socket = -1 });
		else
			be_opener(&contained, WITNESS_PLUG, O_RDWR);
	}
	ASSERT_TRUE(wait_for_waiters(rig->sem, 1));
	ASSERT_EQ(0, child_close(&inside));
	ASSERT_EQ(0, child_result(&contained));
	ASSERT_EQ(0, child_close(&contained));
}

RIG_TEST(admin, a_terminal_does_not_become_the_controlling_one)
{
	int master = posix_openpt(O_RDWR | O_NOCTTY);
	struct child leader;

	ASSERT_EQ(0, unlockpt(master));
	ASSERT_EQ(0, rig_point(rig, ptsname(master), KSEM_GATE_BLOCK_AUTO));
	CHILD(&leader) {
		setsid();
		child_report(&leader, open_path(rig->path, O_RDWR));
		child_report(&leader, visit("/dev/tty", O_RDWR));
	}
	ASSERT_LE(0, child_result(&leader));
	ASSERT_EQ(-ENXIO, child_result(&leader));
}

RIG_TEST(admin, flock_on_the_gate_is_another_lock)
{
	ASSERT_EQ(0, witness_reset(3));
	ASSERT_EQ(0, flock(open_path(rig->path, O_RDWR), LOCK_EX | LOCK_NB));
	ASSERT_EQ(0, flock(open_path(WITNESS_PLUG, O_RDWR), LOCK_EX | LOCK_NB));
	ASSERT_EQ(-EAGAIN, or_errno(flock(open_path(rig->path, O_RDWR), LOCK_EX | LOCK_NB)));
}

RIG_TEST(admin, an_unplugged_device_stays_gone_until_repointed)
{
	dev_t real = device_number(WITNESS_PLUG), gate = device_number(rig->path);
	int fd = open_path(rig->path, O_RDWR);

	ASSERT_EQ(0, chown(rig->path, ALICE, STAFF) ?: chmod(rig->path, 0604));
	ASSERT_EQ(0, witness_set("plugged", 0));
	ASSERT_EQ(KSEM_GATE_UNPLUGGED, gate_listed(rig->name).record.flags);
	ASSERT_EQ(-ENODEV, visit(rig->path, O_RDWR));
	ASSERT_EQ(1, or_errno(write(fd, "x", 1)));
	close(fd);

	ASSERT_EQ(0, witness_set("plugged", 1));
	ASSERT_EQ(real, device_number(WITNESS_PLUG));
	ASSERT_EQ(-ENODEV, visit(rig->path, O_RDWR));
	ASSERT_EQ(0, raw_held(rig->sem));

	ASSERT_EQ(0, rig_point(rig, WITNESS_PLUG, KSEM_GATE_BLOCK_AUTO));
	ASSERT_EQ(0, gate_listed(rig->name).record.flags);
	ASSERT_EQ(0, visit(rig->path, O_RDWR));
	ASSERT_EQ(gate, device_number(rig->path));
	expect_access(_metadata, rig->path, ALICE, STAFF, 0604);
}

RIG_TEST(admin, only_the_node_that_was_named_tells_of_an_unplug)
{
	ASSERT_EQ(0, rig_mknod(rig, WITNESS_PLUG, 0600));
	ASSERT_EQ(0, rig_point(rig, rig->node, KSEM_GATE_BLOCK_AUTO));
	ASSERT_EQ(0, witness_set("plugged", 0));
	ASSERT_EQ(0, visit(rig->path, O_RDWR));
	ASSERT_EQ(0, unlink(rig->node));
	ASSERT_EQ(-ENODEV, visit(rig->path, O_RDWR));
}

RIG_TEST(admin, the_target_is_resolved_once)
{
	ASSERT_EQ(0, symlink(WITNESS_ITER, rig->node));
	ASSERT_EQ(0, rig_point(rig, rig->node, KSEM_GATE_BLOCK_AUTO));
	ASSERT_EQ(0, unlink(rig->node) ?: symlink(WITNESS_STREAM, rig->node));
	ASSERT_EQ(minor(device_number(WITNESS_ITER)),
		  witness_state(open_path(rig->path, O_RDWR)).minor);
}

/* The driver goes on using the node's inode, so the file must keep it as a direct open would. */
RIG_TEST(admin, an_open_file_pins_the_real_node_without_its_gate)
{
	int fd;

	ASSERT_EQ(0, private_mounts() ?: mount("none", "/tmp", "tmpfs", 0, NULL));
	ASSERT_EQ(0, mknod("/tmp/node", S_IFCHR | 0600, device_number(WITNESS_ITER)));
	ASSERT_EQ(0, rig_point(rig, "/tmp/node", KSEM_GATE_BLOCK_AUTO));
	fd = open_path(rig->path, O_RDWR);
	ASSERT_EQ(0, unlink("/tmp/node") ?: gate_remove(rig->name));
	ASSERT_EQ(-EBUSY, or_errno(umount("/tmp")));
	ASSERT_EQ(minor(device_number(WITNESS_ITER)), witness_state(fd).minor);
	close(fd);
	ASSERT_EQ(0, or_errno(umount("/tmp")));
}

RIG_TEST(admin, pointing_a_gate_at_itself_keeps_its_device)
{
	struct listed_gate gate;

	ASSERT_EQ(0, rig_point(rig, rig->path, KSEM_GATE_BLOCK_NEVER));
	gate = gate_listed(rig->name);
	ASSERT_STREQ(WITNESS_PLUG, gate.device);
	ASSERT_EQ(KSEM_GATE_BLOCK_NEVER, gate.record.block);
	ASSERT_EQ(0, visit(rig->path, O_RDWR));
}

RIG_TEST(admin, a_stale_node_does_not_reach_the_next_gate)
{
	ASSERT_EQ(0, rig_mknod(rig, rig->path, 0600));
	ASSERT_EQ(0, visit(rig->node, O_RDWR));
	ASSERT_EQ(0, gate_remove(rig->name));
	ASSERT_EQ(0, add_spare(rig, WITNESS_DEVICE));
	ASSERT_NE(device_number(rig->node), device_number(rig->spare_path));
	ASSERT_EQ(-ENODEV, visit(rig->node, O_RDWR));
}

RIG_TEST(admin, a_gate_keeps_its_semaphore)
{
	int other = raw_create_with(rig->spare, KSEM_OPEN_TEMPORARY,
				    CONFIG(.set = KSEM_CONFIG_LIMIT, .limit = 1));

	ASSERT_EQ(KSEM_KIND_GATED, raw_info(rig->sem).stat.kind);
	ASSERT_EQ(-EBUSY, raw_remove(rig->sem, 0));
	ASSERT_EQ(-EBUSY, raw_remove(rig->sem, KSEM_REMOVE_FORCE));

	ASSERT_EQ(0, gate_add(other, rig->name, WITNESS_PLUG, KSEM_GATE_BLOCK_AUTO));
	ASSERT_EQ(KSEM_KIND_GATED, raw_info(other).stat.kind);
	ASSERT_EQ(0, raw_info(rig->sem).stat.kind);
	ASSERT_EQ(0, gate_remove(rig->name));
	close(other);
	ASSERT_EQ(0, raw_info(raw_open(rig->spare)).stat.kind);

	ASSERT_EQ(0, raw_remove(rig->sem, 0));
	ASSERT_EQ(-EIDRM, add_spare(rig, WITNESS_DEVICE));
}

static void expect_no_authority(struct __test_metadata *_metadata, struct rig *rig)
{
	EXPECT_EQ(-EPERM, add_spare(rig, WITNESS_DEVICE));
	EXPECT_EQ(-EPERM, rig_point(rig, WITNESS_DEVICE, KSEM_GATE_BLOCK_AUTO));
	EXPECT_EQ(-EPERM, gate_remove(rig->name));
	EXPECT_EQ(-EPERM, raw_resize(rig->sem, 5));
	EXPECT_EQ(-EPERM, raw_set(rig->sem, .set = KSEM_CONFIG_MODE, .mode = 0600));
	EXPECT_EQ(-EPERM, raw_revoke(rig->sem, raw_who(rig->sem, 0).id));
	EXPECT_EQ(-EBUSY, raw_remove(rig->sem, KSEM_REMOVE_FORCE));
	EXPECT_EQ(1, raw_info(rig->sem).limit);
	EXPECT_EQ(1, raw_held(rig->sem));
	EXPECT_EQ(0, strcmp(WITNESS_PLUG, gate_listed(rig->name).device));
	EXPECT_EQ(0, gate_listed(rig->spare).times);
}

RIG_TEST(admin, neither_the_owner_nor_a_containers_root_may_change_anything)
{
	ASSERT_EQ(0, raw_set(rig->sem, .set = KSEM_CONFIG_OWNER, .owner = ALICE));
	ASSERT_LE(0, open_path(rig->path, O_RDWR));
	become_user(ALICE, NO_GROUP);
	expect_no_authority(_metadata, rig);
	ASSERT_EQ(0, or_errno(unshare(CLONE_NEWUSER)));
	expect_no_authority(_metadata, rig);
}

RIG_TEST(admin, unfit_devices)
{
	struct ksem_ioc_gate arg = gate_argument(rig->spare);

	EXPECT_EQ(-ENODEV, add_spare(rig, "/proc/self/exe"));
	EXPECT_EQ(-ENODEV, add_spare(rig, "/dev"));
	ASSERT_EQ(0, mknod(rig->node, S_IFBLK, device_number(WITNESS_DEVICE)));
	EXPECT_EQ(-ENODEV, add_spare(rig, rig->node));
	ASSERT_EQ(0, unlink(rig->node) ?: mkfifo(rig->node, 0600));
	EXPECT_EQ(-ENODEV, add_spare(rig, rig->node));

	EXPECT_EQ(-ELOOP, add_spare(rig, "/dev/ksem"));
	EXPECT_EQ(-ELOOP, add_spare(rig, rig->path));
	ASSERT_EQ(0, unlink(rig->node) ?: rig_mknod(rig, "/dev/ksem", 0600));
	EXPECT_EQ(-ELOOP, add_spare(rig, rig->node));

	arg.device_fd = open_path(WITNESS_PLUG, O_PATH);
	ASSERT_EQ(0, witness_set("plugged", 0));
	EXPECT_EQ(-ENODEV, raw_ioctl(rig->sem, KSEM_IOC_GATE_ADD, &arg));
	close(arg.device_fd);
	EXPECT_EQ(-EBADF, raw_ioctl(rig->sem, KSEM_IOC_GATE_ADD, &arg));

	ASSERT_EQ(0, private_mounts() ?: mount("none", "/tmp", "tmpfs", MS_NODEV, NULL));
	ASSERT_EQ(0, mknod("/tmp/node", S_IFCHR | 0600, device_number(WITNESS_DEVICE)));
	EXPECT_EQ(-EACCES, add_spare(rig, "/tmp/node"));

	EXPECT_EQ(0, gate_listed(rig->spare).times);
	EXPECT_EQ(-ENOENT, visit(rig->spare_path, O_RDWR));
}

RIG_TEST(admin, bad_arguments)
{
	static const char *const names[] = { "", ".hidden", "-x", "../x", "a/b", "a!b", "a b" };
	int unowned = raw_create_with(rig->spare, KSEM_OPEN_UNOWNED,
				      CONFIG(.set = KSEM_CONFIG_LIMIT, .limit = 1));
	struct ksem_ioc_gate bad[4];
	struct listed_gate gate;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		EXPECT_EQ(-EINVAL, gate_add(rig->sem, names[i], WITNESS_DEVICE, 0));
		EXPECT_EQ(-EINVAL, gate_remove(names[i]));
	}
	EXPECT_EQ(-EINVAL, gate_add(unowned, rig->name, WITNESS_DEVICE, 0));
	EXPECT_EQ(-EBADFD, gate_add(raw_device(), rig->name, WITNESS_DEVICE, 0));

	for (int adding = 0; adding < 2; adding++) {
		unsigned long call = adding ? KSEM_IOC_GATE_ADD : KSEM_IOC_GATE_REMOVE;

		for (int i = 0; i < 4; i++) {
			bad[i] = gate_argument(rig->name);
			bad[i].device_fd = adding ? open_path(WITNESS_DEVICE, O_PATH) : 0;
		}
		bad[0].block = KSEM_GATE_BLOCK_NEVER + 1;
		bad[1].flags = 1;
		bad[2].reserved = 1;
		bad[3].name[KSEM_NAME_SIZE - 1] = 'x';
		for (int i = 0; i < 4; i++) {
			EXPECT_EQ(-EINVAL, raw_ioctl(rig->sem, call, &bad[i]))
				TH_LOG("case %d", i);
		}
		memset(bad[3].name, 'x', KSEM_NAME_SIZE);
		EXPECT_EQ(-ENAMETOOLONG, raw_ioctl(rig->sem, call, &bad[3]));
		EXPECT_EQ(-EFAULT, raw_ioctl(rig->sem, call, NULL));
	}

	gate = gate_listed(rig->name);
	EXPECT_STREQ(WITNESS_PLUG, gate.device);
	EXPECT_STREQ(rig->name, gate.semaphore);
}

RIG_TEST(admin, the_longest_name)
{
	size_t length = strlen(rig->spare);

	memset(rig->spare + length, '+', KSEM_NAME_SIZE - 1 - length);
	snprintf(rig->spare_path, sizeof(rig->spare_path), GATES "%s", rig->spare);
	ASSERT_EQ(0, add_spare(rig, WITNESS_DEVICE));
	ASSERT_EQ(0, visit(rig->spare_path, O_RDWR));
}

TEST_HARNESS_MAIN
