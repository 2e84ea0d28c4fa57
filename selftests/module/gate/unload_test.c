// SPDX-License-Identifier: GPL-2.0-only
/* What keeps ksem.ko loaded. Only in the guest: unloading forgets every semaphore. */
#include <sys/mman.h>

#include "module.h"
#include "rig.h"

static int try_unload(void)
{
	return or_errno(syscall(SYS_delete_module, "ksem", O_NONBLOCK));
}

FIXTURE(unload) {
	struct rig rig;
};

FIXTURE_SETUP(unload)
{
	if (!getenv("KSEM_GUEST"))
		SKIP(return, "not in the guest");
	rig_setup(_metadata, &self->rig, WITNESS_DEVICE);
}

FIXTURE_TEARDOWN_PARENT(unload)
{
	witness_set("stall", 0);
	umount2(self->rig.path, MNT_DETACH);
	EXPECT_TRUE(module_unload("ksem"));
	EXPECT_EQ(0, module_load("ksem"));
	EXPECT_EQ(0, gate_listed(self->rig.name).times);
	rig_teardown(_metadata, &self->rig);
}

RIG_TEST(unload, a_cover_but_not_its_gate)
{
	ASSERT_EQ(0, visit(rig->path, O_RDWR));
	close(rig->sem);
	ASSERT_EQ(-EAGAIN, try_unload());
	ASSERT_EQ(0, umount(rig->path));
	ASSERT_TRUE(module_unload("ksem"));
}

RIG_TEST(unload, a_waiting_open)
{
	struct child waiter;

	ASSERT_EQ(0, raw_resize(rig->sem, 0));
	CHILD(&waiter) {
		close(rig->sem);
		be_opener(&waiter, rig->path, O_RDWR);
	}
	ASSERT_TRUE(wait_for_waiters(rig->sem, 1));
	close(rig->sem);
	ASSERT_EQ(0, umount2(rig->path, MNT_DETACH));
	ASSERT_EQ(-EAGAIN, try_unload());
}

/* With its hold revoked and its gate and semaphore removed, only the file itself is left. */
RIG_TEST(unload, a_file_then_its_mapping_then_its_release)
{
	int fd = open_path(rig->path, O_RDWR);
	struct child heir;
	void *map;

	ASSERT_EQ(0, raw_revoke(rig->sem, raw_who(rig->sem, 0).id));
	ASSERT_EQ(0, gate_remove(rig->name) ?: raw_remove(rig->sem, 0));
	close(rig->sem);
	ASSERT_EQ(-EAGAIN, try_unload());

	map = mmap(NULL, 1, PROT_READ, MAP_SHARED, fd, 0);
	ASSERT_NE(MAP_FAILED, map);
	close(fd);
	ASSERT_EQ(-EAGAIN, try_unload());

	CHILD(&heir)
		child_pause(&heir);
	munmap(map, 1);
	ASSERT_EQ(0, witness_set("stall", 1));
	child_resume(&heir);
	ASSERT_TRUE(WAIT_FOR(witness_get("closing") == 1));
	ASSERT_EQ(-EAGAIN, try_unload());
}

TEST_HARNESS_MAIN
