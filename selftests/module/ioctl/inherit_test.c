// SPDX-License-Identifier: GPL-2.0-only
/* Priority inheritance. */
#include <sys/resource.h>

#include "fixture.h"
#include "realtime.h"

#define FORKS 100

static int create_inheriting(const char *sem_name)
{
	return create_with_options(sem_name, 1, KSEM_CONFIG_INHERIT, .inherit = 1);
}

#define INHERIT_CASE(case_name)							\
	static void case_name(struct __test_metadata *_metadata);		\
	CASE(case_name)								\
	{									\
		if (can_inherit())						\
			case_name(_metadata);					\
		else								\
			SKIP(, "this kernel cannot lend priorities");		\
	}									\
	static void case_name(struct __test_metadata *_metadata)

/* Its real-time priority, or 0 */
static int priority_of(pid_t pid)
{
	struct sched_param param = { -1 };

	sched_getparam(pid, &param);
	return param.sched_priority;
}

static struct child urgent_waiter(int sem, int priority)
{
	struct child waiter;

	become_fifo(priority);
	waiter = child_waiting(sem, 1);
	become_normal();
	return waiter;
}

INHERIT_CASE(a_holder_runs_at_its_highest_waiters_priority_and_gets_its_own_back)
{
	int sem = create_inheriting(name);
	struct child holder = child_holding(sem, 1), low, high;

	ASSERT_EQ(0, sched_setscheduler(holder.pid, SCHED_BATCH, &(struct sched_param){ 0 }));
	ASSERT_EQ(0, setpriority(PRIO_PROCESS, holder.pid, -7));
	low = urgent_waiter(sem, 20);
	EXPECT_TRUE(WAIT_FOR(priority_of(holder.pid) == 20));
	high = urgent_waiter(sem, 50);
	EXPECT_TRUE(WAIT_FOR(priority_of(holder.pid) == 50));
	EXPECT_EQ(high.pid, raw_who(sem, 1).pid);
	child_kill(&high);
	EXPECT_EQ(20, priority_of(holder.pid));

	ASSERT_EQ(0, child_release(&holder));
	EXPECT_EQ(0, child_result(&low));
	EXPECT_EQ(SCHED_BATCH, sched_getscheduler(holder.pid));
	EXPECT_EQ(-7, getpriority(PRIO_PROCESS, holder.pid));
}

INHERIT_CASE(the_boosts_of_several_semaphores_end_one_by_one)
{
	int first = create_inheriting(name), second = create_inheriting(other);
	struct child holder;

	CHILD(&holder) {
		sched_setscheduler(0, SCHED_RR, &(struct sched_param){ 5 });
		child_report(&holder, raw_down(first, 1) ?: raw_down(second, 1));
		child_pause(&holder);
		child_report(&holder, raw_up(first, 1));
		child_pause(&holder);
		child_report(&holder, raw_up(second, 1));
		child_pause(&holder);
	}
	ASSERT_EQ(0, child_result(&holder));
	urgent_waiter(first, 60);
	urgent_waiter(second, 30);
	EXPECT_EQ(60, priority_of(holder.pid));
	ASSERT_EQ(0, child_release(&holder));
	EXPECT_EQ(30, priority_of(holder.pid));
	ASSERT_EQ(0, child_release(&holder));
	EXPECT_EQ(5, priority_of(holder.pid));
	EXPECT_EQ(SCHED_RR, sched_getscheduler(holder.pid));
}

INHERIT_CASE(a_holder_cannot_keep_a_boost_by_waiting_with_it)
{
	int sem = create_inheriting(name);
	struct child holder, waiter;

	CHILD(&holder) {
		become_user(ALICE, NO_GROUP);
		child_report(&holder, raw_down(sem, 1));
		child_pause(&holder);
		child_report(&holder, request(sem, 1));
		child_pause(&holder);
	}
	ASSERT_EQ(0, child_result(&holder));
	waiter = urgent_waiter(sem, 50);
	ASSERT_LE(0, child_release(&holder));
	child_kill(&waiter);
	EXPECT_EQ(SCHED_OTHER, sched_getscheduler(holder.pid));
}

INHERIT_CASE(a_holder_cannot_keep_a_boost_by_lowering_it)
{
	int sem = create_inheriting(name);
	struct child holder;

	CHILD(&holder) {
		become_user(ALICE, NO_GROUP);
		child_report(&holder, raw_down(sem, 1));
		child_pause(&holder);
		child_report(&holder, sched_setparam(0, &(struct sched_param){ 49 }) ?:
				      raw_up(sem, 1));
		child_pause(&holder);
	}
	ASSERT_EQ(0, child_result(&holder));
	urgent_waiter(sem, 50);
	ASSERT_EQ(0, child_release(&holder));
	EXPECT_EQ(SCHED_OTHER, sched_getscheduler(holder.pid));
}

/* It may be killed for trying, and then has no priority either. */
INHERIT_CASE(a_holder_cannot_keep_a_boost_by_setting_it_as_it_ends)
{
	int sem = create_inheriting(name);
	struct child holder, setter;

	CHILD(&holder) {
		become_user(ALICE, NO_GROUP);
		child_report(&holder, raw_down(sem, 1));
		child_pause(&holder);
	}
	ASSERT_EQ(0, child_result(&holder));
	urgent_waiter(sem, 50);
	CHILD(&setter) {
		stay_on(sysconf(_SC_NPROCESSORS_ONLN) - 1);
		become_user(ALICE, NO_GROUP);
		child_report(&setter, 0);
		for (;;)
			sched_setscheduler(holder.pid, SCHED_FIFO | SCHED_RESET_ON_FORK,
					   &(struct sched_param){ 50 });
	}
	ASSERT_EQ(0, child_result(&setter));
	stay_on(0);
	for (int i = 0; i < 2000 && (!i || !priority_of(holder.pid)); i++) {
		ASSERT_EQ(0, set_options(sem, KSEM_CONFIG_INHERIT, .inherit = 1));
		ASSERT_EQ(0, set_options(sem, KSEM_CONFIG_INHERIT, .inherit = 0));
	}
	TH_LOG("the race was %s", priority_of(holder.pid) ? "won" : "not won");
	EXPECT_TRUE(WAIT_FOR(!priority_of(holder.pid) || task_state(holder.pid) == 'Z'));
}

INHERIT_CASE(a_child_forked_meanwhile_has_no_boost)
{
	int sem = create_inheriting(name);
	struct child holder, offspring;

	CHILD(&holder) {
		child_report(&holder, raw_down(sem, 1));
		child_pause(&holder);
		offspring = child_idle();
		child_report(&holder, offspring.pid);
		child_pause(&holder);
	}
	ASSERT_EQ(0, child_result(&holder));
	urgent_waiter(sem, 50);
	ASSERT_EQ(50, priority_of(holder.pid));
	EXPECT_EQ(SCHED_OTHER, sched_getscheduler(child_release(&holder)));
}

/* The priority that the scheduler uses, which need not be the one that the policy shows */
static bool runs_as_realtime(pid_t pid)
{
	const char *field;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/stat", pid);
	field = strrchr(read_text(path), ')');
	for (int number = 2; number < 18; number++)
		field = strchr(field, ' ') + 1;
	return atoi(field) < 0;
}

static bool forks_a_normal_child(void)
{
	struct child child = child_idle();
	/* A lock of the kernel's may lend the child a priority for a moment. */
	bool normal = sched_getscheduler(child.pid) == SCHED_OTHER && !priority_of(child.pid) &&
		      WAIT_FOR(!runs_as_realtime(child.pid));

	child_kill(&child);
	return normal;
}

INHERIT_CASE(a_child_forked_as_a_boost_begins_or_ends_has_none)
{
	int sem = create_inheriting(name), forks = 0;
	struct child holder;

	CHILD(&holder) {
		become_user(ALICE, NO_GROUP);
		child_report(&holder, raw_down(sem, 1));
		child_pause(&holder);
		while (forks < FORKS && forks_a_normal_child())
			forks++;
		child_report(&holder, forks);
		child_pause(&holder);
	}
	ASSERT_EQ(0, child_result(&holder));
	urgent_waiter(sem, 50);
	child_resume(&holder);
	for (bool on = false; !readable(holder.socket); on = !on)
		ASSERT_EQ(0, set_options(sem, KSEM_CONFIG_INHERIT, .inherit = on));
	EXPECT_EQ(FORKS, child_result(&holder));
}

INHERIT_CASE(after_a_boost_a_task_passes_its_own_priority_to_its_child)
{
	int sem = create_inheriting(name);
	struct child child;

	ASSERT_EQ(0, raw_down(sem, 1));
	CHILD(&child) {
		become_fifo(50);
		raw_down(sem, 1);
	}
	ASSERT_TRUE(WAIT_FOR(priority_of(0) == 50));
	child_kill(&child);
	become_fifo(7);
	child = child_idle();
	EXPECT_EQ(SCHED_FIFO, sched_getscheduler(child.pid));
	EXPECT_EQ(7, priority_of(child.pid));
	EXPECT_TRUE(runs_as_realtime(child.pid));
}

INHERIT_CASE(a_holder_that_is_higher_or_changes_its_own_policy_is_left_alone)
{
	int sem = create_inheriting(name);
	struct child holder = child_holding(sem, 1), waiter = urgent_waiter(sem, 50);

	ASSERT_EQ(0, sched_setscheduler(holder.pid, SCHED_RR, &(struct sched_param){ 70 }));
	urgent_waiter(sem, 60);
	EXPECT_EQ(70, priority_of(holder.pid));
	child_kill(&waiter);
	ASSERT_EQ(0, child_release(&holder));
	EXPECT_EQ(70, priority_of(holder.pid));
}

INHERIT_CASE(it_is_off_by_default_and_turning_it_on_takes_cap_sys_nice)
{
	int sem = raw_create(name, 1);
	struct child holder = child_holding(sem, 1);

	ASSERT_EQ(0, set_owner(sem, ALICE));
	urgent_waiter(sem, 50);
	AS_USER(ALICE, NO_GROUP)
		EXPECT_EQ(-EPERM, set_options(sem, KSEM_CONFIG_INHERIT, .inherit = 1));
	EXPECT_EQ(0, priority_of(holder.pid));
	ASSERT_EQ(0, set_options(sem, KSEM_CONFIG_INHERIT, .inherit = 1));
	EXPECT_EQ(50, priority_of(holder.pid));
	AS_USER(ALICE, NO_GROUP)
		EXPECT_EQ(0, set_options(sem, KSEM_CONFIG_INHERIT, .inherit = 0));
	EXPECT_EQ(SCHED_OTHER, sched_getscheduler(holder.pid));
}

INHERIT_CASE(a_boost_goes_to_whoever_adopts_the_hold)
{
	int sem = create_inheriting(name), keep;
	struct child holder = child_holding(sem, 1);

	keep = raw_keep(sem, raw_who(sem, 0).id);
	urgent_waiter(sem, 50);
	ASSERT_EQ(0, raw_adopt(keep));
	EXPECT_EQ(50, priority_of(0));
	EXPECT_EQ(0, priority_of(holder.pid));
}

INHERIT_CASE(forks_are_probed_only_while_a_semaphore_has_it)
{
	int sem = raw_create(name, 1), second;

	ASSERT_TRUE(WAIT_FOR(witness_get("fork_probed") == 0));
	EXPECT_EQ(-EINVAL, set_options(sem, KSEM_CONFIG_INHERIT | KSEM_CONFIG_ORDER, .inherit = 1,
				       .order = 99));
	EXPECT_EQ(-EEXIST, create_inheriting(name));
	EXPECT_EQ(0, witness_get("fork_probed"));

	ASSERT_EQ(0, set_options(sem, KSEM_CONFIG_INHERIT, .inherit = 1));
	second = create_inheriting(other);
	ASSERT_EQ(0, set_options(sem, KSEM_CONFIG_INHERIT, .inherit = 0));
	EXPECT_EQ(1, witness_get("fork_probed"));
	ASSERT_EQ(0, raw_remove(second, 0));
	EXPECT_TRUE(WAIT_FOR(witness_get("fork_probed") == 0));
}

CASE(is_refused_where_the_kernel_cannot_lend_priorities)
{
	int sem = raw_create(name, 1);

	EXPECT_EQ(can_inherit() ? 0 : -EOPNOTSUPP,
		  set_options(sem, KSEM_CONFIG_INHERIT, .inherit = 1));
	EXPECT_EQ(can_inherit(), raw_info_v2(sem).inherit);
	EXPECT_EQ(0, set_options(sem, KSEM_CONFIG_INHERIT, .inherit = 0));
}

TEST_HARNESS_MAIN
