// SPDX-License-Identifier: GPL-2.0-only
/*
 * While the command runs, the supervisor only sleeps. After that, the job either lingers, for as
 * long as its leftovers count, or is ending: all its processes get TERM once, and KILL when the
 * grace is over. A time limit, "ksem kill" and the front's death end it without waiting for the
 * command.
 */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "job/execute.h"
#include "job/leftovers.h"
#include "job/limit.h"
#include "job/supervisor.h"
#include "job/systemd.h"
#include "job/witness.h"
#include "output/say.h"
#include "sem/await.h"

#define NEVER		UINT64_MAX
#define BRIEF_JOB_NS	(NS_PER_SECOND / 100)
/* A command that outlives INT or QUIT by this long, and by the grace, is an interactive one. */
#define INTERRUPT_NS	(2 * NS_PER_SECOND)
/* A daemon leaves its session just after its parent has exited. The front waits for that. */
#define SETTLE_NS	(NS_PER_SECOND / 4)
/* Only a child's exit makes an event, so the rest is polled, ever less often. */
#define PAUSE_MIN_NS	(NS_PER_SECOND / 100)
#define PAUSE_MAX_NS	NS_PER_SECOND

enum state { RUNNING, LINGERING, ENDING };

struct supervisor {
	const struct job *job;
	enum state state;
	int channel;			/* -1 once the front is no concern */
	int signals;
	int jobserver;			/* the job reaches it through this descriptor; or -1 */
	pid_t group, session;		/* the caller's */
	pid_t command;			/* 0 once it is reaped */
	int status;			/* the command's, from then on */
	uint64_t stopped_ns;		/* when it was found stopped, or NEVER if it runs */
	bool terminated;		/* TERM has come */
	uint64_t interrupted_ns;	/* when INT or QUIT last came, or 0 */
	uint64_t settled_ns;		/* lingering: when the front returns at the latest */
	uint64_t kill_ns;		/* ending: when the grace is over */
	uint64_t look_ns, pause_ns;	/* when the tree is next read, and the pause after that */
	struct limit limit;
	struct ending ending;		/* but for the status */
	struct message last_signal;	/* the latest that a process sent */
	struct tree tree;
	struct witness witness;
};

static void tell_front(struct supervisor *s, enum message_kind kind, int value)
{
	if (s->channel >= 0)
		send_message(s->channel, &(struct message){ kind, value, s->command, s->ending.cause,
							    .uid = s->ending.uid });
}

static void signal_front(struct supervisor *s, int signo)
{
	if (s->channel >= 0 && getppid() == s->job->front)
		kill(s->job->front, signo);
}

static void continue_front(struct supervisor *s)
{
	tell_front(s, JOB_CONTINUED, 0);
	signal_front(s, SIGCONT);
}

static void leave_front(struct supervisor *s)
{
	close(s->channel);
	s->channel = -1;
}

static void look_within(struct supervisor *s, uint64_t ns)
{
	uint64_t when = now_ns() + ns;

	s->look_ns = when < s->look_ns ? when : s->look_ns;
	s->pause_ns = PAUSE_MIN_NS;
}

static void begin_ending(struct supervisor *s, uint64_t grace_ns)
{
	uint64_t when = grace_ns == NEVER ? NEVER : now_ns() + grace_ns;

	s->state = ENDING;
	s->kill_ns = when < s->kill_ns ? when : s->kill_ns;
	look_within(s, 0);
}

/* The first cause counts. What ends only the leftovers of a command has not ended that. */
static void note_cause(struct supervisor *s, enum cause why, uid_t uid)
{
	if (!s->ending.cause && (s->state == RUNNING || (s->state == LINGERING && s->job->tree)))
		s->ending = (struct ending){ .cause = why, .uid = uid };
}

static void check_limit(struct supervisor *s)
{
	enum limit_state state = limit_check(&s->limit, s->job->wait);

	if (state == LIMIT_NEAR)
		tell_front(s, JOB_WARNED, s->limit.left_ns / (NS_PER_SECOND / 1000));
	if (state == LIMIT_COME || state == LIMIT_OVER)
		note_cause(s, CAUSE_LIMIT, NO_USER);
	if (state == LIMIT_OVER)
		begin_ending(s, s->job->grace_ns);
}

/* Somebody else has asked these processes to end, so they get no second signal. */
static void note_signalled(struct supervisor *s, enum reach reach)
{
	tree_update(&s->tree);
	for_each_member(member, &s->tree)
		member->signalled |= reach == REACHED_ALL || getpgid(member->process.pid) == s->group;
}

/* What a process starts after its signal may be helping it to clean up, and is left to it. */
static void end_processes(struct supervisor *s)
{
	uint64_t now = now_ns();

	for_each_member(member, &s->tree) {
		struct member *parent = tree_find(&s->tree, member->process.parent);

		member->marked = member->signalled || (parent && parent->marked);
		if (now >= s->kill_ns)
			end_member(&s->tree, member, SIGKILL, 0);
		else if (!member->marked)
			end_member(&s->tree, member, SIGTERM, s->kill_ns - now);
	}
}

static void pass_on(struct supervisor *s, const struct message *signal, enum reach reach, pid_t pid)
{
	pid_t group = getpgid(pid);

	if (reach == REACHED_GROUP && group != s->group)
		kill(group == pid ? -pid : pid, signal->value);
	else if (reach == REACHED_KSEM && signal->code == SI_QUEUE)
		sigqueue(pid, signal->value, signal->data);
	else if (reach == REACHED_KSEM)
		kill(pid, signal->value);
}

/*
 * A stop signal discards a CONT that the witness has not taken yet, and a late copy would undo that
 * stop. But if the command has been stopped all along, the CONT has not reached it.
 */
static void pass_on_continue(struct supervisor *s, const struct message *signal)
{
	siginfo_t change = { };

	if (!s->command || s->stopped_ns > signal->when_ns)
		return;
	waitid(P_PID, s->command, &change, WSTOPPED | WCONTINUED | WNOHANG | WNOWAIT);
	if (!change.si_pid)
		kill(getpgid(s->command) == s->command ? -s->command : s->command, SIGCONT);
}

static bool is_ignored(int signo)
{
	struct sigaction action;

	return !sigaction(signo, NULL, &action) && action.sa_handler == SIG_IGN;
}

static void on_signal(struct supervisor *s, const struct message *signal, bool from_front)
{
	enum reach reach = witness_judge(&s->witness, signal, from_front);
	int signo = signal->value;
	bool ends = (signo == SIGTERM || signo == SIGINT || signo == SIGQUIT) && !is_ignored(signo);

	if (reach == REACHED_BEFORE)
		return;
	if (signal->code == SI_USER && (ends || !s->terminated))
		s->last_signal = *signal;
	if (signo == SIGTERM && reach != REACHED_KSEM)
		note_signalled(s, reach);
	if (ends && signo == SIGTERM)
		s->terminated = true;
	else if (ends)
		s->interrupted_ns = now_ns();

	if (s->command) {
		pass_on(s, signal, reach, s->command);
	} else if (ends) {
		begin_ending(s, s->job->grace_ns);
	} else if (signo == SIGTSTP || signo == SIGTTIN || signo == SIGTTOU) {
		tell_front(s, JOB_STOPPED, signo);
	} else if (signo == SIGUSR1 || signo == SIGUSR2) {
		tree_update(&s->tree);
		for_each_member(member, &s->tree)
			if (member->process.parent == s->tree.root && member->process.pid != s->witness.pid)
				pass_on(s, signal, reach, member->process.pid);
	}
}

static void read_signals(struct supervisor *s)
{
	struct message signal;

	while (receive_signal(s->signals, &signal)) {
		/* The module marks the time limit and the end of its grace with these two. */
		if (signal.code == SI_KERNEL && signal.value == SIGTERM) {
			note_cause(s, CAUSE_LIMIT, NO_USER);
			begin_ending(s, NEVER);
		} else if (signal.code == SI_KERNEL && signal.value == SIGALRM) {
			note_cause(s, CAUSE_LIMIT, NO_USER);
			begin_ending(s, 0);
		} else if (signal.code == SI_QUEUE && signal.value == SIGNAL_ENDING) {
			/* It may be from a reservation whose time has come. */
			if (s->job->nr_own < s->job->nr_keeps && limit_check(&s->limit, s->job->wait) >= LIMIT_COME)
				note_cause(s, CAUSE_LIMIT, NO_USER);
			note_cause(s, signal.uid == NO_USER ? CAUSE_ENCLOSING : CAUSE_KILL, signal.uid);
			note_signalled(s, REACHED_ALL);
			begin_ending(s, (unsigned int)signal.data.sival_int * (NS_PER_SECOND / 1000));
		} else if (signal.value == SIGNAL_LIMIT_MOVED) {
			s->limit.check_ns = 0;
		} else if (signal.value != SIGCHLD) {
			on_signal(s, &signal, false);
		}
	}
}

static void read_messages(struct supervisor *s)
{
	struct message signal;
	int got;

	while (s->channel >= 0 && (got = receive_message(s->channel, &signal))) {
		if (got < 0) {
			note_cause(s, CAUSE_KSEM_KILLED, NO_USER);
			leave_front(s);
			begin_ending(s, 0);
		} else if (signal.value == SIGCONT) {
			pass_on_continue(s, &signal);
		} else {
			on_signal(s, &signal, true);
		}
	}
}

static void command_changed(struct supervisor *s, int status)
{
	s->stopped_ns = WIFSTOPPED(status) ? now_ns() : NEVER;
	if (WIFCONTINUED(status)) {
		continue_front(s);
	} else if (WIFSTOPPED(status) && WSTOPSIG(status) == SIGSTOP) {
		signal_front(s, SIGSTOP);
	} else if (WIFSTOPPED(status)) {
		tell_front(s, JOB_STOPPED, WSTOPSIG(status));
	} else {
		s->status = status;
		s->command = 0;
	}
}

/* False if no child is left. */
static bool reap_children(struct supervisor *s)
{
	bool reaped = false;
	int status;
	pid_t pid;

	while ((pid = waitpid(-1, &status, WNOHANG | WUNTRACED | WCONTINUED)) > 0) {
		if (pid == s->command)
			command_changed(s, status);
		reaped = true;
	}
	if (reaped && !pid && s->state != RUNNING)
		look_within(s, PAUSE_MIN_NS);
	return !pid;
}

/* Whether a signal has ended the job, rather than the command itself. */
static bool was_ended(struct supervisor *s)
{
	uint64_t cleanup_ns = s->job->grace_ns > INTERRUPT_NS ? s->job->grace_ns : INTERRUPT_NS;
	int code = WEXITSTATUS(s->status);

	/* The command can be quicker to end than the front is to pass on a signal for the group. */
	if (witness_has(&s->witness, SIGTERM)) {
		note_signalled(s, REACHED_GROUP);
		s->terminated |= !is_ignored(SIGTERM);
	}
	if (s->channel >= 0 && ((witness_has(&s->witness, SIGINT) && !is_ignored(SIGINT)) ||
				(witness_has(&s->witness, SIGQUIT) && !is_ignored(SIGQUIT))))
		s->interrupted_ns = now_ns();

	if (s->terminated || (s->interrupted_ns && now_ns() - s->interrupted_ns < cleanup_ns))
		return true;
	if (WIFSIGNALED(s->status))
		return WTERMSIG(s->status) != SIGHUP && WTERMSIG(s->status) != SIGPIPE;
	return s->interrupted_ns && (code == 128 + SIGINT || code == 128 + SIGQUIT);
}

static void command_ended(struct supervisor *s)
{
	continue_front(s);
	if (was_ended(s)) {
		begin_ending(s, s->job->grace_ns);
	} else {
		s->state = LINGERING;
		s->settled_ns = now_ns() + SETTLE_NS;
		look_within(s, 0);
	}
}

/* False if the job is over. */
static bool look(struct supervisor *s)
{
	enum leftovers leftovers;

	tree_update(&s->tree);
	s->look_ns = now_ns() + s->pause_ns;
	s->pause_ns = 2 * s->pause_ns < PAUSE_MAX_NS ? 2 * s->pause_ns : PAUSE_MAX_NS;
	if (s->state == ENDING) {
		if (now_ns() < s->kill_ns && s->kill_ns < s->look_ns)
			s->look_ns = s->kill_ns;
		end_processes(s);
		return true;
	}
	leftovers = weigh_leftovers(s->job, &s->tree, s->session, s->witness.pid);
	if (leftovers == LEFTOVERS_NONE)
		return false;
	if (s->channel < 0 || s->job->tree)
		return true;
	if (leftovers == LEFTOVERS_ACTIVE && now_ns() < s->settled_ns) {
		look_within(s, PAUSE_MIN_NS);
	} else {
		tell_front(s, JOB_LINGERS, s->status);
		leave_front(s);
	}
	return true;
}

static void sleep_for(struct supervisor *s, uint64_t ns)
{
	struct pollfd sources[] = {
		{ .fd = s->signals, .events = POLLIN },
		{ .fd = s->channel, .events = POLLIN },
	};
	struct timespec timeout = { ns / NS_PER_SECOND, ns % NS_PER_SECOND };

	ppoll(sources, ARRAY_SIZE(sources), ns == NEVER ? NULL : &timeout, NULL);
}

/*
 * Signals are read after the children, and before anything is made of the command's end: whoever
 * ends a job tells the supervisor first. Reading them also takes the SIGCHLD of a later exit, so
 * the children are reaped once more.
 */
static void watch_job(struct supervisor *s)
{
	while (reap_children(s)) {
		bool exited = !s->command;
		uint64_t now, next;

		read_signals(s);
		read_messages(s);
		if (!reap_children(s))
			break;
		if (!s->command && !exited)
			continue;
		if (exited && s->state == RUNNING)
			command_ended(s);
		if (s->state != ENDING && s->limit.check_ns != NEVER && now_ns() >= s->limit.check_ns)
			check_limit(s);
		if (s->state != RUNNING && now_ns() >= s->look_ns && !look(s))
			break;
		now = now_ns();
		next = s->state != ENDING && s->limit.check_ns < s->look_ns ? s->limit.check_ns : s->look_ns;
		sleep_for(s, next == NEVER ? NEVER : next > now ? next - now : 0);
	}
	/* What ended the job may have told this process only just before. */
	if (s->status || has_limit(s->job->wait))
		read_signals(s);
}

static void record_job(struct supervisor *s)
{
	int signo = s->last_signal.value;

	if (!s->ending.cause && signo && (WIFSIGNALED(s->status) ? WTERMSIG(s->status) == signo :
					  signo == SIGTERM && s->terminated && s->status))
		s->ending = (struct ending){ .cause = CAUSE_SIGNAL, .uid = s->last_signal.uid };
	s->ending.status = s->status;
	record_end(&s->job->record, &s->ending);
}

static __attribute__((noreturn)) void finish(struct supervisor *s)
{
	struct message ignored;

	witness_stop(&s->witness);
	record_job(s);
	for (size_t i = 0; i < s->job->nr_keeps; i++)
		close(s->job->keeps[i]);
	tell_front(s, JOB_ENDED, s->status);
	/* A front that is stopped would go on keeping the holds. */
	signal_front(s, SIGCONT);
	/* "ksem kill" takes this process's exit for the return of the permits. */
	while (s->state == ENDING && s->channel >= 0 && read(s->channel, &ignored, sizeof(ignored)) > 0)
		;
	_exit(EXIT_SUCCESS);
}

static volatile sig_atomic_t early_stop;

static void note_early_stop(int signo)
{
	early_stop = signo;
}

/* The supervisor cannot run until the exec, so a stop before that would go unreported. */
static void defer_stops(void)
{
	static const int stops[] = { SIGTSTP, SIGTTIN, SIGTTOU };
	struct sigaction action = { .sa_handler = note_early_stop }, before;

	for (size_t i = 0; i < ARRAY_SIZE(stops); i++)
		if (!sigaction(stops[i], &action, &before) && before.sa_handler == SIG_IGN)
			signal(stops[i], SIG_IGN);
}

/* In a child that borrows this process's memory. Returns an exit status if the exec fails. */
static int become_command(const struct job *job, pid_t supervisor, const sigset_t *missed)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != supervisor)
		return EXIT_RUN_FAILED;
	/* A hold that cannot be adopted stays counted all the same. */
	for (size_t i = 0; !job->front_holds && i < job->nr_own; i++)
		ksem_adopt(job->keeps[i]);
	/* The terminal's input will be the shell's again. */
	if (job->background && isatty(STDIN_FILENO)) {
		close(STDIN_FILENO);
		open("/dev/null", O_RDONLY);
	}
	inherit_systemd_variables(job->front);
	defer_stops();
	for (int signo = 1; !sigisemptyset(missed) && signo < NSIG; signo++)
		if (sigismember(missed, signo) > 0)
			kill(getpid(), signo);
	if (job->on_child != SIG_DFL)
		signal(SIGCHLD, job->on_child);
	sigprocmask(SIG_SETMASK, &job->mask, NULL);
	return execute(job->request, job->command);
}

/* 0 once the command has been executed, or else an exit status. */
static int start_command_process(struct supervisor *s)
{
	static volatile int failure;
	pid_t supervisor = getpid();
	sigset_t missed;

	/* These reached the witness before there was a command. */
	sigemptyset(&missed);
	sigpending(&missed);
	s->command = vfork();
	if (!s->command) {
		failure = become_command(s->job, supervisor, &missed);
		_exit(failure);
	}
	if (s->command > 0 && early_stop)
		kill(s->command, early_stop);
	if (s->command > 0)
		return failure;
	explain_start(s->job, errno);
	return EXIT_RUN_FAILED;
}

/*
 * What kills the job's process group must not kill the supervisor. A group of its own would not
 * do: the job's group would cease to be orphaned, and when it became so again the kernel would
 * hang up on any stopped process in it.
 */
static void step_aside(struct supervisor *s)
{
	int needed[REQUEST_MAX + 3] = { s->channel, s->signals, s->jobserver };

	setsid();
	prctl(PR_SET_NAME, SUPERVISOR_NAME);
	/* It may outlive the front, and must then keep no pipe, terminal or mount busy. */
	memcpy(needed + 3, s->job->keeps, s->job->nr_keeps * sizeof(*needed));
	close_all_but(needed, s->job->nr_keeps + 3);
	if (chdir("/"))
		return;
}

void explain_start(const struct job *job, int error)
{
	say("%s: cannot start the job's processes: %s", job->request, strerror(error));
}

void supervise(const struct job *job, int channel, int signals)
{
	struct supervisor s = {
		.job = job,
		.channel = channel,
		.signals = signals,
		.jobserver = job->jobserver ? export_jobserver(job->jobserver, job->request) : -1,
		.group = getpgrp(),
		.session = getsid(0),
		.stopped_ns = NEVER,
		.kill_ns = NEVER,
		.look_ns = NEVER,
		.ending.uid = NO_USER,
		.tree.root = getpid(),
	};
	int failure = EXIT_RUN_FAILED;

	/* A hold that an enclosing job shares has that job's supervisor already. */
	for (size_t i = 0; i < job->nr_own; i++)
		ksem_supervise(job->keeps[i]);
	limit_start(&s.limit, job->wait);
	if (prctl(PR_SET_CHILD_SUBREAPER, 1) || witness_start(&s.witness, job->command))
		explain_start(job, errno);
	else if (!job->jobserver || s.jobserver >= 0)
		failure = start_command_process(&s);
	if (failure) {
		if (s.command > 0)
			waitpid(s.command, NULL, 0);
		s.command = 0;
		s.status = W_EXITCODE(failure, 0);
		finish(&s);
	}
	step_aside(&s);
	if (job->background) {
		tell_front(&s, JOB_STARTED, 0);
		leave_front(&s);
	}
	sleep_for(&s, BRIEF_JOB_NS);
	if (reap_children(&s)) {
		witness_separate(&s.witness);
		set_title(SUPERVISOR_NAME, job->command, false);
		watch_job(&s);
	}
	read_signals(&s);
	finish(&s);
}
