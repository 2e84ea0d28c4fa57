// SPDX-License-Identifier: GPL-2.0-only
/* Which opens share a permit; bounded waits and slots. */
#include <sys/prctl.h>

#include "rig.h"

FIXTURE(share) {
	struct rig rig;
};

FIXTURE_SETUP(share)
{
	rig_setup(_metadata, &self->rig, WITNESS_DEVICE);
	ASSERT_EQ(0, witness_reset(4));
}

FIXTURE_TEARDOWN_PARENT(share)
{
	rig_teardown(_metadata, &self->rig);
}

RIG_TEST(share, an_inherited_open_is_shared_until_the_last_close)
{
	int fd = open_path(rig->path, O_RDWR);
	struct child heir = child_inside(rig->path);

	ASSERT_EQ(1, raw_held(rig->sem));
	close(fd);
	ASSERT_EQ(1, raw_held(rig->sem));
	child_kill(&heir);
	ASSERT_EQ(0, raw_held(rig->sem));
}

RIG_TEST(share, a_child_that_has_closed_it_needs_its_own_permit)
{
	int fd = open_path(rig->path, O_RDWR);
	struct child child;

	CHILD(&child) {
		close(fd);
		child_report(&child, visit(rig->path, O_RDWR | O_NONBLOCK));
	}
	ASSERT_EQ(-EAGAIN, child_result(&child));
}

RIG_TEST(share, a_revoked_open_is_no_way_in)
{
	ASSERT_LE(0, open_path(rig->path, O_RDWR));
	ASSERT_EQ(0, raw_revoke(rig->sem, raw_who(rig->sem, 0).id) ?: raw_resize(rig->sem, 0));
	ASSERT_EQ(-EAGAIN, visit_as(0, NO_GROUP, rig->path, O_RDWR | O_NONBLOCK));
}

static int visit_in_new_session(const char *path)
{
	struct child child;

	CHILD(&child) {
		setsid();
		child_report(&child, visit(path, O_RDWR | O_NONBLOCK));
	}
	return child_result(&child);
}

RIG_TEST(share, a_session_shares_a_permit_for_one_user)
{
	struct child first, second;

	ASSERT_EQ(0, rig_options(rig, OPTIONS(.flags = KSEM_GATE_SHARE_SESSION)));
	first = child_inside(rig->path);
	second = child_inside(rig->path);
	child_kill(&first);
	EXPECT_EQ(0, visit(rig->path, O_RDWR | O_NONBLOCK));
	EXPECT_EQ(-EAGAIN, visit_as(ALICE, NO_GROUP, rig->path, O_RDWR | O_NONBLOCK));
	EXPECT_EQ(-EAGAIN, visit_in_new_session(rig->path));
	child_kill(&second);
	EXPECT_EQ(0, visit_in_new_session(rig->path));
}

RIG_TEST(share, a_sessions_waiting_opens_enter_together)
{
	for (unsigned int limit = 1; limit <= 2; limit++) {
		struct child first, second;

		ASSERT_EQ(0, rig_options(rig, OPTIONS(.flags = KSEM_GATE_SHARE_SESSION)));
		ASSERT_EQ(0, raw_resize(rig->sem, 0));
		first = child_at_gate(rig, O_RDWR);
		second = child_at_gate(rig, O_RDWR);
		ASSERT_EQ(0, raw_resize(rig->sem, limit));
		EXPECT_EQ(0, child_result(&first));
		EXPECT_EQ(0, child_result(&second));
		EXPECT_EQ(1, raw_held(rig->sem));
		child_kill(&first);
		child_kill(&second);
	}
}

RIG_TEST(share, a_bounded_wait_ends_in_ebusy)
{
	uint64_t start;

	ASSERT_EQ(0, rig_options(rig, OPTIONS(.wait_ns = 100 * MSEC)));
	child_inside(rig->path);
	start = now_ns();
	EXPECT_EQ(-EBUSY, visit(rig->path, O_RDWR));
	EXPECT_LE(100 * MSEC, now_ns() - start);
	EXPECT_EQ(1ULL, raw_info(rig->sem).timeouts);
	EXPECT_EQ(-EAGAIN, visit(rig->path, O_RDWR | O_NONBLOCK));
}

RIG_TEST(share, a_stopped_open_keeps_its_place)
{
	struct child inside = child_inside(rig->path), first = child_at_gate(rig, O_RDWR);

	child_at_gate(rig, O_RDWR);
	kill(first.pid, SIGSTOP);
	ASSERT_EQ(first.pid, waitpid(first.pid, NULL, WUNTRACED));
	ASSERT_EQ(1, raw_waiters(rig->sem));
	kill(first.pid, SIGCONT);
	ASSERT_TRUE(wait_for_waiters(rig->sem, 2));
	ASSERT_EQ(0, child_close(&inside));
	ASSERT_EQ(0, child_result(&first));
}

RIG_TEST(share, a_stopped_open_joins_its_session_that_has_entered_meanwhile)
{
	struct child stopped;

	ASSERT_EQ(0, rig_options(rig, OPTIONS(.flags = KSEM_GATE_SHARE_SESSION)));
	ASSERT_EQ(0, raw_resize(rig->sem, 0));
	stopped = child_at_gate(rig, O_RDWR);
	kill(stopped.pid, SIGSTOP);
	ASSERT_EQ(stopped.pid, waitpid(stopped.pid, NULL, WUNTRACED));
	ASSERT_EQ(0, raw_resize(rig->sem, 1));
	child_inside(rig->path);
	kill(stopped.pid, SIGCONT);
	EXPECT_EQ(0, child_result(&stopped));
	EXPECT_EQ(1, raw_held(rig->sem));
}

static int give_labels(const struct rig *rig)
{
	return raw_set(rig->sem, .set = KSEM_CONFIG_SLOTS, .slots = (uintptr_t)"a,b", .slots_len = 3);
}

static int take_label(const struct rig *rig, const char *label)
{
	return raw_acquire_v2(rig->sem, .base.permits = 1, .wants = (uintptr_t)label, .wants_len = 1);
}

RIG_TEST(share, a_gate_with_a_label_takes_only_that)
{
	struct child first, second;

	EXPECT_EQ(-ENXIO, rig_options(rig, OPTIONS(.slot = "b")));
	ASSERT_EQ(0, give_labels(rig) ?: rig_options(rig, OPTIONS(.slot = "b")));
	first = child_inside(rig->path);
	EXPECT_STREQ("b", raw_who(rig->sem, 0).slots);
	second = child_at_gate(rig, O_RDWR);
	ASSERT_EQ(0, child_close(&first));
	ASSERT_EQ(0, child_result(&second));
	EXPECT_STREQ("b", raw_who(rig->sem, 0).slots);
}

RIG_TEST(share, a_job_with_the_label_passes_and_one_with_another_never_waits)
{
	struct child other;

	ASSERT_EQ(0, give_labels(rig) ?: rig_options(rig, OPTIONS(.slot = "b")));
	other = child_inside(rig->path);
	ASSERT_EQ(0, take_label(rig, "a"));
	EXPECT_EQ(-EBUSY, visit(rig->path, O_RDWR));
	EXPECT_EQ(-EBUSY, visit_as(0, NO_GROUP, rig->path, O_RDWR));
	ASSERT_EQ(0, child_close(&other));
	EXPECT_EQ(0, visit(rig->path, O_RDWR));
	ASSERT_EQ(0, take_label(rig, "b"));
	EXPECT_EQ(0, visit_as(0, NO_GROUP, rig->path, O_RDWR));
}

RIG_TEST(share, a_release_takes_a_slot_whose_device_is_not_open)
{
	ASSERT_EQ(0, give_labels(rig) ?: rig_options(rig, OPTIONS(.slot = "b")));
	ASSERT_EQ(0, raw_down(rig->sem, 2));
	ASSERT_LE(0, open_path(rig->path, O_RDWR));
	ASSERT_EQ(0, raw_up(rig->sem, 1));
	EXPECT_STREQ("b", raw_who(rig->sem, 0).slots);
}

RIG_TEST(share, a_slot_that_is_released_by_name_returns_when_its_device_is_closed)
{
	int first, second;

	ASSERT_EQ(0, give_labels(rig) ?: rig_options(rig, OPTIONS(.slot = "b")));
	ASSERT_EQ(0, witness_reset(2) ?: raw_down(rig->sem, 2));
	first = open_path(rig->path, O_RDWR);
	second = open_path(rig->path, O_RDWR);
	ASSERT_EQ(1, raw_release(rig->sem, .permits = 1, .label = (uintptr_t)"b", .label_len = 1));
	EXPECT_EQ(-EPERM, raw_up(rig->sem, 2));
	close(first);
	EXPECT_STREQ("a,b", raw_who(rig->sem, 0).slots);
	close(second);
	EXPECT_TRUE(WAIT_FOR(raw_held(rig->sem) == 1));
	EXPECT_STREQ("a", raw_who(rig->sem, 0).slots);
}

RIG_TEST(share, a_permit_without_a_slot_is_released_beside_an_open_one)
{
	int fd;

	ASSERT_EQ(0, raw_resize(rig->sem, 2) ?: raw_down(rig->sem, 2));
	ASSERT_EQ(0, raw_set(rig->sem, .set = KSEM_CONFIG_SLOTS, .slots = (uintptr_t)"a,b,c",
			     .slots_len = 5));
	ASSERT_EQ(0, rig_options(rig, OPTIONS(.slot = "b")) ?: take_label(rig, "b"));
	fd = open_path(rig->path, O_RDWR);
	ASSERT_EQ(0, raw_up(rig->sem, 2));
	EXPECT_EQ(1, raw_held(rig->sem));
	ASSERT_EQ(0, raw_up(rig->sem, 1));
	EXPECT_STREQ("b", raw_who(rig->sem, 0).slots);
	close(fd);
	EXPECT_TRUE(WAIT_FOR(!raw_held(rig->sem)));
}

/* The rig's node is slot a, and WITNESS_OTHER is slot b. */
static int make_pool(const struct rig *rig, struct ksem_gate_options options)
{
	int err;

	options.flags |= KSEM_GATE_ONE_SLOT;
	options.slot = "a";
	err = give_labels(rig) ?: rig_options(rig, options);
	options.slot = "b";
	return err ?: add_with(rig->name, rig->spare, WITNESS_OTHER, options);
}

/* It tries a, b and a again, closing each, and then lives on. */
static struct child child_probing(const struct rig *rig)
{
	struct child child;

	CHILD(&child) {
		child_report(&child, visit(rig->path, O_RDWR));
		child_report(&child, visit(WITNESS_OTHER, O_RDWR));
		child_report(&child, visit(rig->path, O_RDWR));
		child_pause(&child);
	}
	return child;
}

static void expect_finds(struct __test_metadata *_metadata, struct child *child, int a, int b)
{
	EXPECT_EQ(a, child_result(child));
	EXPECT_EQ(b, child_result(child));
	EXPECT_EQ(a, child_result(child));
}

RIG_TEST(share, each_prober_gets_one_slot_and_the_next_waits_for_any)
{
	struct child first, second, third;

	ASSERT_EQ(0, make_pool(rig, OPTIONS()));
	first = child_probing(rig);
	expect_finds(_metadata, &first, 0, -EPERM);
	second = child_probing(rig);
	expect_finds(_metadata, &second, -EPERM, 0);
	third = child_probing(rig);
	ASSERT_TRUE(wait_for_waiters(rig->sem, 1));
	child_kill(&second);
	expect_finds(_metadata, &third, -EPERM, 0);
	EXPECT_EQ(2, raw_held(rig->sem));
}

RIG_TEST(share, a_prober_gets_the_slot_that_it_opens_first_if_that_is_free)
{
	ASSERT_EQ(0, make_pool(rig, OPTIONS()));
	EXPECT_EQ(0, visit(WITNESS_OTHER, O_RDWR));
	EXPECT_STREQ("b", raw_who(rig->sem, 0).slots);
}

RIG_TEST(share, a_job_is_denied_other_slots_even_if_they_are_free)
{
	struct child child;

	ASSERT_EQ(0, make_pool(rig, OPTIONS()) ?: take_label(rig, "b"));
	child = child_probing(rig);
	expect_finds(_metadata, &child, -EPERM, 0);
	EXPECT_EQ(1, raw_held(rig->sem));
}

RIG_TEST(share, a_prober_that_may_not_wait_hears_only_eperm)
{
	ASSERT_EQ(0, make_pool(rig, OPTIONS(.wait_ns = MSEC)));
	child_holding(rig->sem, 2);
	EXPECT_EQ(-EPERM, visit(rig->path, O_RDWR));
	EXPECT_EQ(-EPERM, visit(rig->path, O_RDWR | O_NONBLOCK));
	EXPECT_EQ(-EINVAL, rig_options(rig, OPTIONS(.flags = KSEM_GATE_ONE_SLOT)));
}

/* By a process of @uid with @name, or with @by_child by its child */
static int visit_named(const struct rig *rig, uid_t uid, const char *name, bool by_child)
{
	struct child child;

	CHILD(&child) {
		become_user(uid, NO_GROUP);
		prctl(PR_SET_NAME, name);
		if (by_child && fork())
			child_pause(&child);
		if (by_child)
			prctl(PR_SET_NAME, "helper");
		child_report(&child, visit(rig->path, O_RDWR | O_NONBLOCK));
	}
	return child_result(&child);
}

RIG_TEST(share, named_programs_pass_uncounted)
{
	ASSERT_EQ(0, rig_options(rig, OPTIONS(.flags = KSEM_GATE_PASS,
					      .pass = "top,nvidia-persistenced,daemon/")));
	ASSERT_EQ(0, raw_resize(rig->sem, 0));
	EXPECT_EQ(0, visit_named(rig, ALICE, "top", false));
	EXPECT_EQ(0, visit_named(rig, ALICE, "nvidia-persistenced", false));
	EXPECT_EQ(-EAGAIN, visit_named(rig, ALICE, "topper", false));
	EXPECT_EQ(-EAGAIN, visit_named(rig, ALICE, "to", false));
	EXPECT_EQ(-EAGAIN, visit_named(rig, 0, "top", true));
	EXPECT_EQ(0, visit_named(rig, 0, "daemon", true));
	EXPECT_EQ(-EAGAIN, visit_named(rig, ALICE, "daemon", false));
	EXPECT_EQ(0, raw_info(rig->sem).grants);
}

RIG_TEST(share, the_list_of_programs_has_a_bound)
{
	char names[KSEM_GATE_PASS_SIZE + 1] = "";

	memset(names, 'x', KSEM_GATE_PASS_SIZE);
	EXPECT_EQ(-EINVAL, rig_options(rig, OPTIONS(.flags = KSEM_GATE_PASS, .pass = names)));
	EXPECT_EQ(0, rig_options(rig, OPTIONS(.flags = KSEM_GATE_PASS, .pass = names + 1)));
	EXPECT_EQ(-EINVAL, rig_options(rig, OPTIONS(.flags = KSEM_GATE_PASS)));
}

RIG_TEST(share, a_waiting_open_follows_a_change_of_label)
{
	struct child waiter;

	ASSERT_EQ(0, give_labels(rig) ?: rig_options(rig, OPTIONS(.slot = "b")));
	child_inside(rig->path);
	waiter = child_at_gate(rig, O_RDWR);
	ASSERT_EQ(0, rig_options(rig, OPTIONS(.slot = "a")));
	ASSERT_EQ(0, child_result(&waiter));
	EXPECT_STREQ("a", raw_who(rig->sem, 1).slots);
}

RIG_TEST(share, rates_and_time_limits_apply)
{
	struct child holder;

	ASSERT_EQ(0, raw_set_v2(rig->sem, .base.set = KSEM_CONFIG_RATE | KSEM_CONFIG_MAX_HOLD,
				.rate = 1, .rate_period_ns = 86400 * SEC, .max_hold_ns = MSEC));
	holder = child_open(rig->path, O_RDWR);
	EXPECT_EQ(128 + SIGTERM, child_wait(&holder));
	EXPECT_EQ(0, raw_held(rig->sem));
	EXPECT_EQ(-EAGAIN, visit(rig->path, O_RDWR | O_NONBLOCK));
}

TEST_HARNESS_MAIN
