// SPDX-License-Identifier: GPL-2.0-only
/* Taking over a hold through its keep descriptor. */
#include "labels.h"

/* Reports its adoption and closes @keep; after child_release() it releases one permit. */
static struct child adopter(int sem, int keep, uid_t uid)
{
	struct child child;

	CHILD(&child) {
		int result;

		become_user(uid, NO_GROUP);
		result = raw_adopt(keep);
		close(keep);
		child_report(&child, result);
		child_pause(&child);
		child_report(&child, raw_up(sem, 1));
		child_pause(&child);
	}
	return child;
}

CASE(the_hold_moves_whole_and_ends_with_its_new_process)
{
	int sem = create_slots(name, "a,b,c", 1), keep;
	struct who before, after;
	struct child child;

	ASSERT_EQ(0, set_options(sem, KSEM_CONFIG_MAX_HOLD, .max_hold_ns = TEST_SECONDS * SEC));
	ASSERT_EQ(0, raw_acquire(sem, .permits = 2, NOTE("daemon")));
	before = raw_who(sem, 0);
	keep = raw_keep(sem, 0);
	child = adopter(sem, keep, ALICE);
	ASSERT_EQ(0, child_result(&child));
	close(keep);
	after = raw_who(sem, 0);
	EXPECT_EQ(before.id, after.id);
	EXPECT_EQ(child.pid, after.pid);
	EXPECT_EQ(KSEM_WHO_MAX_HOLD, after.flags);
	EXPECT_GT(before.expires_ns, after.expires_ns);
	EXPECT_STREQ("daemon", after.note);
	EXPECT_STREQ("a,b", after.slots);
	EXPECT_EQ(-EPERM, raw_up(sem, 1));
	EXPECT_EQ(0, child_release(&child));
	EXPECT_STREQ("1", weights(sem));
	child_kill(&child);
	EXPECT_EQ(3, count_free(sem));
}

CASE(the_old_process_may_have_died_or_released)
{
	int sem = raw_create(name, 1), keep;
	struct child holder = child_holding(sem, 1);

	keep = raw_keep(sem, raw_who(sem, 0).id);
	child_kill(&holder);
	for (int round = 0; round < 2; round++) {
		ASSERT_EQ(KSEM_WHO_RELEASED, raw_who(sem, 0).flags);
		ASSERT_EQ(0, raw_adopt(keep) ?: raw_adopt(keep));
		EXPECT_EQ(0, raw_who(sem, 0).flags);
		EXPECT_EQ(getpid(), raw_who(sem, 0).pid);
		ASSERT_EQ(0, raw_up(sem, 1));
	}
	close(keep);
	EXPECT_EQ(1, count_free(sem));
}

CASE(a_holder_a_revoked_hold_and_a_user_at_the_cap_are_refused)
{
	int sem = create_with_options(name, 3, KSEM_CONFIG_PER_USER, .per_user = 2), keep;
	struct child holder = child_holding(sem, 1), first, second;

	keep = raw_keep(sem, raw_who(sem, 0).id);
	ASSERT_EQ(0, raw_down(sem, 1));
	EXPECT_EQ(-EBUSY, raw_adopt(keep));
	EXPECT_EQ(-EINVAL, raw_ioctl(keep, KSEM_IOC_ADOPT, 1UL));
	ASSERT_EQ(0, set_per_user(sem, 1));
	first = adopter(sem, keep, ALICE);
	EXPECT_EQ(0, child_result(&first));
	EXPECT_EQ(-EPERM, child_release(&holder));
	second = adopter(sem, raw_keep(sem, 0), ALICE);
	EXPECT_EQ(-ERANGE, child_result(&second));
	ASSERT_EQ(0, raw_revoke(sem, raw_who(sem, 0).id) ?: raw_up(sem, 1));
	EXPECT_EQ(-ENOENT, raw_adopt(keep));
}

CASE(a_hold_whose_time_has_run_out_is_refused)
{
	int sem = raw_create(name, 2);
	struct child holder = child_holding(sem, 1);
	int keep = raw_keep(sem, raw_who(sem, 0).id);

	ASSERT_EQ(0, set_options(sem, KSEM_CONFIG_MAX_HOLD | KSEM_CONFIG_GRACE, .max_hold_ns = 1));
	/* The hold gets its terms with this grant. */
	ASSERT_EQ(0, acquire_for(sem, 1, child_pidfd(&holder)));
	child_wait(&holder);
	EXPECT_EQ(-ETIME, raw_adopt(keep));
}

TEST_HARNESS_MAIN
