// SPDX-License-Identifier: GPL-2.0-only
/* Adding, re-pointing and removing gates, and who may do or open what. */
#include <sched.h>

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
	return add_with(rig->name, rig->spare, device, OPTIONS());
}

static int private_mounts(void)
{
	return or_errno(unshare(CLONE_NEWNS) ?: mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
}

RIG_TEST(admin, listing)
{
	struct listed_gate gate;
	int fd;

	ASSERT_EQ(0, rig_point(rig, WITNESS_OTHER, KSEM_GATE_BLOCK_NEVER));
	fd = open_path(rig->path, O_RDWR);
	gate = gate_listed(rig->name);
	ASSERT_EQ(1, gate.times);
	EXPECT_STREQ(rig->name, gate.semaphore);
	EXPECT_STREQ(WITNESS_OTHER, gate.device);
	EXPECT_EQ(KSEM_GATE_BLOCK_NEVER, gate.record.block);
	EXPECT_EQ(device_number(WITNESS_OTHER), makedev(gate.record.major, gate.record.minor));
	EXPECT_EQ(KSEM_GATE_IN_PLACE | KSEM_GATE_COVERING, gate.record.flags);
	EXPECT_EQ(1, gate.record.opens);
	close(fd);
	EXPECT_EQ(0, gate_listed(rig->name).record.opens);
	ASSERT_EQ(0, gate_remove(rig->name));
	EXPECT_EQ(0, gate_listed(rig->name).times);
	EXPECT_EQ(-ENOENT, gate_remove(rig->name));
}

RIG_TEST(admin, a_mapping_has_the_nodes_name)
{
	char link[64], target[sizeof(rig->path)] = "", *map;

	ASSERT_EQ(0, rig_point(rig, WITNESS_DEVICE, KSEM_GATE_BLOCK_AUTO));
	map = mmap(NULL, 1, PROT_READ, MAP_SHARED, open_path(rig->path, O_RDWR), 0);
	ASSERT_NE(MAP_FAILED, map);
	sprintf(link, "/proc/self/map_files/%lx-%lx", (long)map, (long)map + getpagesize());
	ASSERT_LT(0, readlink(link, target, sizeof(target) - 1));
	EXPECT_STREQ(rig->path, target);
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

RIG_TEST(admin, a_terminal_does_not_become_the_controlling_one)
{
	struct child leader;

	ASSERT_EQ(0, rig_mknod(rig, "/dev/ttyS1", 0600));
	ASSERT_EQ(0, rig_point(rig, rig->node, KSEM_GATE_BLOCK_AUTO));
	CHILD(&leader) {
		setsid();
		child_report(&leader, open_path(rig->path, O_RDWR | O_NONBLOCK));
		child_report(&leader, visit("/dev/tty", O_RDWR));
	}
	ASSERT_LE(0, child_result(&leader));
	ASSERT_EQ(-ENXIO, child_result(&leader));
}

RIG_TEST(admin, only_the_node_that_was_named_tells_of_an_unplug)
{
	ASSERT_EQ(0, rig_mknod(rig, WITNESS_PLUG, 0600));
	ASSERT_EQ(0, rig_point(rig, rig->node, KSEM_GATE_BLOCK_AUTO));
	ASSERT_EQ(0, witness_set("plugged", 0));
	ASSERT_EQ(0, visit(rig->path, O_RDWR));
	ASSERT_EQ(0, gate_listed(rig->name).record.flags & KSEM_GATE_UNPLUGGED);
}

RIG_TEST(admin, the_target_is_resolved_once)
{
	ASSERT_EQ(0, symlink(WITNESS_OTHER, rig->node));
	ASSERT_EQ(0, rig_point(rig, rig->node, KSEM_GATE_BLOCK_AUTO));
	ASSERT_EQ(0, unlink(rig->node) ?: symlink(WITNESS_STREAM, rig->node));
	EXPECT_STREQ(WITNESS_OTHER, gate_listed(rig->name).device);
	ASSERT_EQ(0, gate_remove(rig->name));
	EXPECT_FALSE(is_covered(WITNESS_OTHER));
}

/* The driver goes on using the node's inode, so the file must keep it as a direct open would. */
RIG_TEST(admin, an_open_file_pins_the_real_node_without_its_gate)
{
	int fd;

	ASSERT_EQ(0, private_mounts() ?: mount("none", "/tmp", "tmpfs", 0, NULL));
	ASSERT_EQ(0, mknod("/tmp/node", S_IFCHR | 0600, device_number(WITNESS_OTHER)));
	ASSERT_EQ(0, rig_point(rig, "/tmp/node", KSEM_GATE_BLOCK_AUTO));
	fd = open_path(rig->path, O_RDWR);
	ASSERT_EQ(0, gate_remove(rig->name) ?: unlink("/tmp/node"));
	ASSERT_EQ(-EBUSY, or_errno(umount("/tmp")));
	ASSERT_EQ(minor(device_number(WITNESS_OTHER)), witness_state(fd).minor);
	close(fd);
	ASSERT_EQ(0, or_errno(umount("/tmp")));
}

RIG_TEST(admin, adding_a_gate_again_keeps_its_device)
{
	struct listed_gate gate;

	ASSERT_EQ(0, rig_options(rig, OPTIONS(.block = KSEM_GATE_BLOCK_NEVER)));
	gate = gate_listed(rig->name);
	ASSERT_STREQ(WITNESS_PLUG, gate.device);
	ASSERT_EQ(KSEM_GATE_BLOCK_NEVER, gate.record.block);
	ASSERT_EQ(0, visit(rig->path, O_RDWR));
}

RIG_TEST(admin, a_gate_keeps_its_semaphore)
{
	int other = raw_create_with(rig->spare, KSEM_OPEN_TEMPORARY,
				    CONFIG(.set = KSEM_CONFIG_LIMIT, .limit = 1));

	ASSERT_EQ(KSEM_KIND_SYSTEM | KSEM_KIND_GATED, raw_info(rig->sem).stat.kind);
	ASSERT_EQ(-EBUSY, raw_remove(rig->sem, 0));
	ASSERT_EQ(-EBUSY, raw_remove(rig->sem, KSEM_REMOVE_FORCE));

	ASSERT_EQ(0, gate_register(other, rig->name, WITNESS_PLUG));
	ASSERT_EQ(KSEM_KIND_SYSTEM | KSEM_KIND_GATED, raw_info(other).stat.kind);
	ASSERT_EQ(KSEM_KIND_SYSTEM, raw_info(rig->sem).stat.kind);
	ASSERT_EQ(0, gate_remove(rig->name));
	close(other);
	ASSERT_EQ(KSEM_KIND_SYSTEM, raw_info(raw_open(rig->spare)).stat.kind);

	ASSERT_EQ(0, raw_remove(rig->sem, 0));
	ASSERT_EQ(-EIDRM, gate_register(rig->sem, rig->spare, WITNESS_DEVICE));
}

static void expect_no_authority(struct __test_metadata *_metadata, struct rig *rig)
{
	EXPECT_EQ(-EPERM, gate_register(rig->sem, rig->spare, WITNESS_DEVICE));
	EXPECT_EQ(-EPERM, add_with(rig->name, rig->name, WITNESS_DEVICE, OPTIONS()));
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
	struct ksem_ioc_gate_v2 arg = gate_argument(rig->spare);

	EXPECT_EQ(-ENODEV, add_spare(rig, "/proc/self/exe"));
	EXPECT_EQ(-ENODEV, add_spare(rig, "/dev"));
	ASSERT_EQ(0, mkfifo(rig->node, 0600));
	EXPECT_EQ(-ENODEV, add_spare(rig, rig->node));

	EXPECT_EQ(-ELOOP, add_spare(rig, "/dev/ksem"));
	EXPECT_EQ(-EEXIST, add_spare(rig, rig->path));
	ASSERT_EQ(0, unlink(rig->node) ?: rig_mknod(rig, "/dev/ksem", 0600));
	EXPECT_EQ(-ELOOP, add_spare(rig, rig->node));

	arg.base.device_fd = open_path(WITNESS_PLUG, O_PATH);
	ASSERT_EQ(0, witness_set("plugged", 0));
	EXPECT_EQ(-ENODEV, raw_ioctl(rig->sem, KSEM_IOC_GATE_ADD_V2, &arg));
	close(arg.base.device_fd);
	EXPECT_EQ(-EBADF, raw_ioctl(rig->sem, KSEM_IOC_GATE_ADD_V2, &arg));

	ASSERT_EQ(0, private_mounts() ?: mount("none", "/tmp", "tmpfs", MS_NODEV, NULL));
	ASSERT_EQ(0, mknod("/tmp/node", S_IFCHR | 0600, device_number(WITNESS_DEVICE)));
	EXPECT_EQ(-EACCES, add_spare(rig, "/tmp/node"));

	EXPECT_EQ(0, gate_listed(rig->spare).times);
}

RIG_TEST(admin, bad_arguments)
{
	static const char *const names[] = { "", ".hidden", "-x", "../x", "a/b", "a!b", "a b" };
	int unowned = raw_create_with(rig->spare, KSEM_OPEN_UNOWNED,
				      CONFIG(.set = KSEM_CONFIG_LIMIT, .limit = 1));
	struct ksem_ioc_gate_v2 bad[4];
	struct listed_gate gate;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		EXPECT_EQ(-EINVAL, gate_register(rig->sem, names[i], WITNESS_DEVICE));
		EXPECT_EQ(-EINVAL, gate_unregister(names[i]));
	}
	EXPECT_EQ(-EINVAL, gate_register(unowned, rig->name, WITNESS_DEVICE));
	EXPECT_EQ(-EBADFD, gate_register(raw_device(), rig->name, WITNESS_DEVICE));

	for (int adding = 0; adding < 2; adding++) {
		unsigned long call = adding ? KSEM_IOC_GATE_ADD_V2 : KSEM_IOC_GATE_REMOVE;

		for (int i = 0; i < 4; i++) {
			bad[i] = gate_argument(rig->name);
			bad[i].base.device_fd = adding ? open_path(WITNESS_DEVICE, O_PATH) : 0;
		}
		bad[0].base.block = KSEM_GATE_BLOCK_NEVER + 1;
		bad[1].base.flags = 1;
		bad[2].base.reserved = 1;
		bad[3].base.name[KSEM_NAME_SIZE - 1] = 'x';
		for (int i = 0; i < 4; i++) {
			EXPECT_EQ(-EINVAL, raw_ioctl(rig->sem, call, &bad[i]))
				TH_LOG("case %d", i);
		}
		memset(bad[3].base.name, 'x', KSEM_NAME_SIZE);
		EXPECT_EQ(-ENAMETOOLONG, raw_ioctl(rig->sem, call, &bad[3]));
		EXPECT_EQ(-EFAULT, raw_ioctl(rig->sem, call, NULL));
	}

	gate = gate_listed(rig->name);
	EXPECT_STREQ(WITNESS_PLUG, gate.device);
	EXPECT_STREQ(rig->name, gate.semaphore);
}

RIG_TEST(admin, a_gate_with_a_node_of_its_own_is_refused)
{
	struct ksem_ioc_gate_v2 arg = gate_argument(rig->spare);

	arg.base.device_fd = open_path(WITNESS_DEVICE, O_PATH);
	arg.options = 0;
	EXPECT_EQ(-EOPNOTSUPP, raw_ioctl(rig->sem, KSEM_IOC_GATE_ADD, &arg.base));
	EXPECT_EQ(-EOPNOTSUPP, raw_ioctl(rig->sem, KSEM_IOC_GATE_ADD_V2, &arg));
	EXPECT_EQ(0, gate_listed(rig->spare).times);
}

RIG_TEST(admin, the_longest_name)
{
	size_t length = strlen(rig->spare);

	memset(rig->spare + length, '+', KSEM_NAME_SIZE - 1 - length);
	ASSERT_EQ(0, add_spare(rig, WITNESS_DEVICE));
	ASSERT_EQ(1, gate_listed(rig->spare).times);
}

TEST_HARNESS_MAIN
