// SPDX-License-Identifier: GPL-2.0-only
/* A hold that is for all the processes of its user. */
#include "rig.h"

FIXTURE(user) {
	struct rig rig;
};

FIXTURE_SETUP(user)
{
	rig_setup(_metadata, &self->rig, WITNESS_DEVICE);
	ASSERT_EQ(0, witness_reset(4));
}

FIXTURE_TEARDOWN_PARENT(user)
{
	rig_teardown(_metadata, &self->rig);
}

RIG_TEST(user, it_admits_its_user_for_as_long_as_its_supervisor_lives)
{
	struct child supervisor, early;

	CHILD(&supervisor) {
		become_user(ALICE, NO_GROUP);
		child_report(&supervisor, raw_down(rig->sem, 1));
		child_pause(&supervisor);
		child_report(&supervisor, raw_ioctl(raw_keep(rig->sem, 0), KSEM_IOC_SUPERVISE_USER, 0UL));
		child_pause(&supervisor);
	}
	ASSERT_EQ(0, child_result(&supervisor));
	CHILD(&early) {
		become_user(ALICE, NO_GROUP);
		child_report(&early, open_path(rig->path, O_RDWR));
		child_pause(&early);
	}
	ASSERT_TRUE(wait_for_waiters(rig->sem, 1));
	ASSERT_EQ(0, child_release(&supervisor));
	ASSERT_LE(0, child_result(&early));
	EXPECT_EQ(KSEM_WHO_FOR_USER, raw_who(rig->sem, 0).flags);
	EXPECT_EQ(0, visit_as(ALICE, NO_GROUP, rig->path, O_RDWR | O_NONBLOCK));
	EXPECT_EQ(-EAGAIN, visit_as(BOB, NO_GROUP, rig->path, O_RDWR | O_NONBLOCK));
	EXPECT_EQ(-EAGAIN, visit_as(0, NO_GROUP, rig->path, O_RDWR | O_NONBLOCK));

	child_kill(&supervisor);
	EXPECT_EQ(KSEM_WHO_RELEASED, raw_who(rig->sem, 0).flags);
	EXPECT_EQ(-EAGAIN, visit_as(ALICE, NO_GROUP, rig->path, O_RDWR | O_NONBLOCK));
	child_kill(&early);
	EXPECT_EQ(0, raw_held(rig->sem));
}

TEST_HARNESS_MAIN
