// SPDX-License-Identifier: GPL-2.0-only
/*
 * Nothing in a signal says whether it was sent to one process or to many. The witness is a
 * process that nobody signals by its pid. It is in the job's process group and cgroup, and has
 * the command's words in its title, so what reaches it has reached the command too.
 */
#include <linux/futex.h>
#include <poll.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base.h"
#include "job/process.h"
#include "job/witness.h"
#include "sem/await.h"

/* The value of a question is a signal; that of its answer is who sent it, or NOBODY. */
#define SIGNAL_ASK	SIGRTMAX
#define NOBODY		(-1)
#define ASK_PAUSE_NS	(NS_PER_SECOND / 10)
#define ASK_PAUSES	100

#define SENDER_MIN_NS	(NS_PER_SECOND / 50)
#define SENDER_MAX_NS	(NS_PER_SECOND / 2)
#define SENDER_PAUSE_MS	10
#define COPY_DELAY_NS	(NS_PER_SECOND / 10)

/*
 * With no signal to send at its exit, it is no child that the supervisor would wait for. It shares
 * no descriptors: their closing is what tells the module that a supervisor was killed.
 */
#define WITNESS_FLAGS	CLONE_FS
#define STACK_SIZE	(128 << 10)

static char stack[STACK_SIZE] __attribute__((aligned(16)));

/* The lowest signal comes first, so all that were sent before a question are noted by then. */
static __attribute__((noreturn)) void be_witness(pid_t supervisor, char **command)
{
	pid_t senders[NSIG];
	siginfo_t info;
	sigset_t all;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != supervisor)
		_exit(0);
	close_all_but((int[]){ -1 }, 1);
	set_title(WITNESS_NAME, command, true);
	for (int signo = 0; signo < NSIG; signo++)
		senders[signo] = NOBODY;
	sigfillset(&all);
	for (;;) {
		int signo = sigwaitinfo(&all, &info);

		if (signo == SIGNAL_ASK && info.si_pid == supervisor) {
			signo = info.si_value.sival_int;
			sigqueue(supervisor, SIGNAL_ASK, (union sigval){ .sival_int = senders[signo] });
			senders[signo] = NOBODY;
		} else if (signo > 0 && info.si_pid != supervisor) {
			senders[signo] = info.si_pid;
		}
	}
}

static bool take_signal(int signo, siginfo_t *info, long timeout_ns)
{
	sigset_t one;

	sigemptyset(&one);
	sigaddset(&one, signo);
	return sigtimedwait(&one, info, &(struct timespec){ .tv_nsec = timeout_ns }) > 0;
}

static int start_separate(void *data)
{
	struct witness *witness = data;

	be_witness(witness->supervisor, witness->command);
}

/*
 * The first witness lets its signals pend. It shares even errno with the supervisor, so it makes
 * no call that can fail until the supervisor is waiting for its exit.
 */
static int start_shared(void *data)
{
	struct witness *witness = data;
	siginfo_t info;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != witness->supervisor)
		return 0;
	while (!__atomic_load_n(&witness->separate, __ATOMIC_ACQUIRE))
		syscall(SYS_futex, &witness->separate, FUTEX_WAIT_PRIVATE, 0, NULL);
	witness->pid = clone(start_separate, stack + STACK_SIZE / 2, WITNESS_FLAGS | CLONE_PARENT, data);
	for (int signo = 1; signo < NSIG; signo++)
		witness->early[signo] = take_signal(signo, &info, 0) ? info.si_pid : NOBODY;
	return 0;
}

int witness_start(struct witness *witness, char **command)
{
	witness->supervisor = getpid();
	witness->command = command;
	witness->pid = clone(start_shared, stack + STACK_SIZE, WITNESS_FLAGS | CLONE_VM, witness);
	return witness->pid < 0 ? -1 : 0;
}

void witness_separate(struct witness *witness)
{
	pid_t shared = witness->pid;
	int status;

	if (witness->separate)
		return;
	for (int signo = 0; signo < NSIG; signo++)
		witness->early[signo] = NOBODY;
	witness->pid = 0;
	__atomic_store_n(&witness->separate, 1, __ATOMIC_RELEASE);
	syscall(SYS_futex, &witness->separate, FUTEX_WAKE_PRIVATE, 1);
	while (waitpid(shared, &status, WUNTRACED | __WALL) > 0 && WIFSTOPPED(status))
		kill(shared, SIGCONT);
}

void witness_stop(struct witness *witness)
{
	if (witness->pid > 0 && !kill(witness->pid, SIGKILL))
		waitpid(witness->pid, NULL, __WALL);
}

static pid_t ask_separate(struct witness *witness, int signo)
{
	union sigval question = { .sival_int = signo };
	siginfo_t info;

	while (take_signal(SIGNAL_ASK, &info, 0))
		;
	if (witness->pid <= 0 || sigqueue(witness->pid, SIGNAL_ASK, question))
		return NOBODY;
	for (int i = 0; i < ASK_PAUSES; i++) {
		info.si_pid = 0;
		waitid(P_PID, witness->pid, &info, WEXITED | WSTOPPED | WNOHANG | WNOWAIT | __WALL);
		if (info.si_pid && info.si_code != CLD_STOPPED)
			break;
		if (info.si_pid)
			kill(witness->pid, SIGCONT);
		if (take_signal(SIGNAL_ASK, &info, ASK_PAUSE_NS) && info.si_pid == witness->pid)
			return info.si_value.sival_int;
	}
	return NOBODY;
}

/* Who sent @signo to the witness since it was last asked. */
static pid_t ask(struct witness *witness, int signo)
{
	pid_t early, sender;

	witness_separate(witness);
	early = witness->early[signo];
	witness->early[signo] = NOBODY;
	sender = ask_separate(witness, signo);
	/* A signal for the group during the fork reaches both witnesses, the second with no sender. */
	return sender > 0 || early == NOBODY ? sender : early;
}

bool witness_has(struct witness *witness, int signo)
{
	return ask(witness, signo) != NOBODY;
}

/* systemd, pkill and timeout signal one process after another. They have finished once they sleep. */
static void await_sender(const struct message *signal)
{
	struct process sender;

	for (;;) {
		uint64_t age_ns = now_ns() - signal->when_ns;

		if (age_ns >= SENDER_MAX_NS)
			return;
		if (age_ns >= SENDER_MIN_NS &&
		    (!signal->sender || !read_process(signal->sender, &sender) || !is_active(&sender)))
			return;
		poll(NULL, 0, SENDER_PAUSE_MS);
	}
}

/* A terminal signals a whole process group, except for a hangup. */
static bool is_from_terminal(const struct message *signal)
{
	int signo = signal->value;

	return signal->code == SI_KERNEL &&
	       (signo == SIGINT || signo == SIGQUIT || signo == SIGWINCH || signo == SIGTSTP ||
		signo == SIGTTIN || signo == SIGTTOU);
}

enum reach witness_judge(struct witness *witness, const struct message *signal, bool from_front)
{
	struct sighting *last = &witness->last[signal->value];
	siginfo_t info;

	if (signal->code != SI_KERNEL)
		await_sender(signal);
	if (ask(witness, signal->value) != signal->sender && !is_from_terminal(signal)) {
		if (last->sender != signal->sender || signal->when_ns > last->until_ns)
			return REACHED_KSEM;
		if (last->until_ns == UINT64_MAX)
			last->until_ns = signal->when_ns + COPY_DELAY_NS;
		return REACHED_BEFORE;
	}
	/* If the supervisor's copy is first, the front's is expected however late it comes. */
	*last = (struct sighting){ signal->sender, from_front ? now_ns() + COPY_DELAY_NS : UINT64_MAX };
	return !from_front || take_signal(signal->value, &info, 0) ? REACHED_ALL : REACHED_GROUP;
}
