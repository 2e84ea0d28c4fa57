// SPDX-License-Identifier: GPL-2.0-only
/* A hold that a supervisor has declared to be for all its descendants. */
#include "labels.h"

static int raw_supervise(int keep)
{
	return raw_ioctl(keep, KSEM_IOC_SUPERVISE, 0UL);
}

static int next_signal(const sigset_t *signals)
{
	siginfo_t info;

	return sigwaitinfo(signals, &info) > 0 && info.si_code == SI_KERNEL ? info.si_signo : -1;
}

/* Reports that it supervises, and after child_release() the two signals of a time limit. */
static struct child supervisor(int keep)
{
	struct child child;

	CHILD(&child) {
		sigset_t signals;

		sigemptyset(&signals);
		sigaddset(&signals, SIGTERM);
		sigaddset(&signals, SIGALRM);
		sigprocmask(SIG_BLOCK, &signals, NULL);
		child_report(&child, raw_supervise(keep));
		child_pause(&child);
		child_report(&child, next_signal(&signals) + next_signal(&signals));
		child_pause(&child);
	}
	return child;
}

CASE(a_hold_has_one_supervisor_which_stands_in_for_a_dead_holder)
{
	int sem = raw_create(name, 1), keep;
	struct child holder = child_holding(sem, 1), first;

	keep = raw_keep(sem, raw_who(sem, 0).id);
	EXPECT_EQ(0, raw_who(sem, 0).supervisor);
	first = supervisor(keep);
	ASSERT_EQ(0, child_result(&first));
	EXPECT_EQ(-EBUSY, raw_supervise(keep));
	EXPECT_EQ(first.pid, raw_who(sem, 0).supervisor);
	EXPECT_EQ(holder.pid, raw_who(sem, 0).pid);
	child_kill(&holder);
	EXPECT_EQ(first.pid, raw_who(sem, 0).pid);
	child_kill(&first);
	EXPECT_EQ(0, raw_who(sem, 0).pid);
	EXPECT_EQ(0, raw_who(sem, 0).supervisor);

	EXPECT_EQ(-EINVAL, raw_ioctl(keep, KSEM_IOC_SUPERVISE, 1UL));
	EXPECT_EQ(-ENOTTY, raw_supervise(sem));
	EXPECT_EQ(0, raw_supervise(keep));
	ASSERT_EQ(0, raw_revoke(sem, raw_who(sem, 0).id));
	EXPECT_EQ(-ENOENT, raw_supervise(keep));
	close(keep);
}

CASE(a_supervisor_hears_of_a_limit_that_could_not_signal_it)
{
	int sem = raw_create(name, 2), keep;
	struct child owner, child;

	ASSERT_EQ(0, set_options(sem, KSEM_CONFIG_OWNER, .base.owner = ALICE));
	ASSERT_EQ(0, raw_down(sem, 1));
	keep = raw_keep(sem, 0);
	child = supervisor(keep);
	ASSERT_EQ(0, child_result(&child));
	CHILD(&owner) {
		become_user(ALICE, NO_GROUP);
		child_report(&owner, set_options(sem, KSEM_CONFIG_MAX_HOLD | KSEM_CONFIG_GRACE,
						 .max_hold_ns = 1, .grace_ns = 1));
	}
	ASSERT_EQ(0, child_result(&owner));
	/* The hold gets its terms with this grant. */
	ASSERT_EQ(0, raw_down(sem, 1));
	EXPECT_EQ(SIGTERM + SIGALRM, child_release(&child));
	child_kill(&child);
	close(keep);
}

CASE(a_supervisor_that_has_become_another_user_is_not_signalled)
{
	int sem = create_with_options(name, 2, KSEM_CONFIG_OWNER, .base.owner = ALICE), keep;
	struct child child;

	ASSERT_EQ(0, raw_down(sem, 1));
	keep = raw_keep(sem, 0);
	CHILD(&child) {
		/* The saved uid stands in for a setuid program. */
		child_report(&child, setresuid(BOB, BOB, 0) ?: raw_supervise(keep) ?:
				     setresuid(0, 0, 0));
		child_pause(&child);
	}
	ASSERT_EQ(0, child_result(&child));
	AS_USER(ALICE, NO_GROUP)
		ASSERT_EQ(0, set_options(sem, KSEM_CONFIG_MAX_HOLD, .max_hold_ns = 1));
	ASSERT_EQ(0, raw_down(sem, 1));
	ASSERT_TRUE(WAIT_FOR(raw_info_v2(sem).expiries == 1));
	child_resume(&child);
	EXPECT_EQ(0, child_wait(&child));
	close(keep);
}

/* One that outlives its parent */
static struct child lasting_child(uid_t uid)
{
	struct child child;

	CHILD(&child) {
		become_user(uid, NO_GROUP);
		prctl(PR_SET_PDEATHSIG, 0);
		child_report(&child, 0);
		pause();
	}
	child_result(&child);
	return child;
}

/* Starts a child of @uid, and reports its pid once Alice supervises a hold of her own. */
static struct child supervisor_of(int sem, uid_t uid)
{
	struct child child, worker;

	CHILD(&child) {
		worker = lasting_child(uid);
		become_user(ALICE, NO_GROUP);
		child_report(&child, raw_down(sem, 1) ?: raw_supervise(raw_keep(sem, 0)) ?: worker.pid);
		child_pause(&child);
	}
	return child;
}

CASE(a_killed_supervisors_job_is_killed_or_else_waited_for)
{
	int sem = raw_create(name, 3), status = 0;
	struct child exits = supervisor_of(sem, ALICE);
	struct child own = supervisor_of(sem, ALICE), other = supervisor_of(sem, BOB);
	pid_t daemon = child_result(&exits), alice = child_result(&own), bob = child_result(&other);

	ASSERT_TRUE(daemon > 0 && alice > 0 && bob > 0);
	ASSERT_EQ(0, prctl(PR_SET_CHILD_SUBREAPER, 1));
	child_resume(&exits);
	ASSERT_EQ(0, child_wait(&exits));
	EXPECT_EQ(2, raw_held(sem));
	child_kill(&other);
	child_kill(&own);
	EXPECT_TRUE(WAIT_FOR(raw_held(sem) < 2));
	EXPECT_EQ(1, raw_held(sem));
	if (waitpid(alice, &status, WNOHANG) != alice)
		kill(alice, SIGKILL);
	EXPECT_EQ(SIGKILL, status);
	EXPECT_EQ(0, waitpid(bob, NULL, WNOHANG));
	EXPECT_EQ(0, waitpid(daemon, NULL, WNOHANG));
	kill(daemon, SIGKILL);
	kill(bob, SIGKILL);
	EXPECT_TRUE(WAIT_FOR(!raw_held(sem)));
}

/* As after the exec of a setuid program */
CASE(a_killed_supervisors_job_is_not_killed_with_rights_that_it_got_later)
{
	int sem = raw_create(name, 1);
	struct child child, bobs, own;
	pid_t bob, alice;

	ASSERT_EQ(0, prctl(PR_SET_CHILD_SUBREAPER, 1));
	CHILD(&child) {
		bobs = lasting_child(BOB);
		own = lasting_child(ALICE);
		child_report(&child, setresuid(ALICE, ALICE, 0) ?: raw_down(sem, 1) ?:
				     raw_supervise(raw_keep(sem, 0)) ?: seteuid(0) ?: bobs.pid);
		child_report(&child, own.pid);
		child_pause(&child);
	}
	bob = child_result(&child);
	alice = child_result(&child);
	ASSERT_TRUE(bob > 0 && alice > 0);
	child_kill(&child);
	/* They would be killed in the order of their numbers. */
	EXPECT_EQ(alice, waitpid(alice, NULL, 0));
	EXPECT_EQ(0, waitpid(bob, NULL, WNOHANG | WUNTRACED));
	EXPECT_EQ(1, raw_held(sem));
	kill(bob, SIGKILL);
	EXPECT_TRUE(WAIT_FOR(!raw_held(sem)));
}

CASE(what_a_survivor_of_a_killed_supervisor_starts_is_killed_too)
{
	int sem = raw_create(name, 1), go[2];
	struct child child, survivor;
	pid_t root, late = 0;

	ASSERT_EQ(0, prctl(PR_SET_CHILD_SUBREAPER, 1) ?: socketpair(AF_UNIX, SOCK_STREAM, 0, go));
	CHILD(&child) {
		CHILD(&survivor) {
			prctl(PR_SET_PDEATHSIG, 0);
			child_report(&survivor, 0);
			if (read(go[1], &late, 1) == 1)
				late = lasting_child(ALICE).pid;
			if (write(go[1], &late, sizeof(late)) > 0)
				wait(NULL);
		}
		child_result(&survivor);
		become_user(ALICE, NO_GROUP);
		child_report(&child, raw_down(sem, 1) ?: raw_supervise(raw_keep(sem, 0)) ?: survivor.pid);
		child_pause(&child);
	}
	root = child_result(&child);
	ASSERT_LT(0, root);
	child_kill(&child);
	ASSERT_EQ(1, write(go[0], "", 1));
	ASSERT_EQ((ssize_t)sizeof(late), read(go[0], &late, sizeof(late)));
	/* The survivor is root's, and exits when its child, which is Alice's, has been killed. */
	EXPECT_TRUE(WAIT_FOR(!raw_held(sem)));
	EXPECT_EQ(-ESRCH, or_errno(kill(late, SIGKILL)));
}

/* Each of its processes has the pipe, so that is at its end only once they have all gone. */
CASE(a_job_that_is_forking_loses_every_process_with_its_supervisor)
{
	int sem = raw_create(name, 1), job[2];
	struct child child;
	char byte;

	ASSERT_EQ(0, pipe(job));
	CHILD(&child) {
		int err = setpgid(0, 0) ?: raw_down(sem, 1);

		for (int i = 0; i < 4; i++) {
			if (fork())
				continue;
			for (int forks = 0; forks < 100 && fork(); forks++)
				if (forks == 3 && write(job[1], "", 1) < 0)
					break;
			pause();
		}
		child_report(&child, err ?: raw_supervise(raw_keep(sem, 0)));
		child_pause(&child);
	}
	close(job[1]);
	ASSERT_EQ(0, child_result(&child));
	ASSERT_EQ(1, read(job[0], &byte, 1));
	child_kill(&child);
	EXPECT_TRUE(WAIT_FOR(!raw_held(sem)));
	fcntl(job[0], F_SETFL, O_NONBLOCK);
	while (read(job[0], &byte, 1) > 0)
		;
	EXPECT_EQ(0, read(job[0], &byte, 1));
	kill(-child.pid, SIGKILL);
}

TEST_HARNESS_MAIN
