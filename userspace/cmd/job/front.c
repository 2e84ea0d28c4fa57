// SPDX-License-Identifier: GPL-2.0-only
/* The front stands for the command: it passes signals on, and stops and ends as the command does. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "job/channel.h"
#include "job/job.h"
#include "job/limit.h"
#include "job/supervisor.h"
#include "job/systemd.h"
#include "job/tree.h"
#include "output/explain.h"
#include "output/say.h"
#include "output/times.h"
#include "output/users.h"
#include "sem/await.h"

#define KILL_AGAIN_MS	20

enum { CHANNEL, SIGNALS, NOTIFICATIONS, NR_SOURCES };

struct front {
	const struct job *job;
	pid_t supervisor;
	struct pollfd sources[NR_SOURCES];
	bool has_errors;		/* standard error is still open */
	struct tree strangers;		/* what this process had started before it became ksem */
};

static void reap_children(void)
{
	while (waitpid(-1, NULL, WNOHANG) > 0)
		;
}

/* The supervisor has been killed, so the job's processes have come to this one. */
static __attribute__((noreturn)) void kill_job(struct front *front)
{
	struct tree tree = { .root = getpid() };

	for (bool left = true; left; poll(NULL, 0, KILL_AGAIN_MS)) {
		reap_children();
		tree_update(&front->strangers);
		tree_update(&tree);
		left = false;
		for_each_member(member, &tree) {
			if (tree_find(&front->strangers, member->process.pid))
				continue;
			end_member(&tree, member, SIGKILL, 0);
			left = true;
		}
	}
	record_end(&front->job->record, &(struct ending){ SIGKILL, CAUSE_KSEM_KILLED, NO_USER });
	die_by_signal(SIGKILL);
}

/* The controlling terminal, if there is one and standard error is not that already; else -1. */
static int open_terminal(const struct front *front)
{
	if (front->has_errors && isatty(STDERR_FILENO))
		return -1;
	return open("/dev/tty", O_WRONLY | O_NOCTTY | O_NONBLOCK);
}

static void pass_warning(const struct front *front, uint64_t left_ns)
{
	const char *name = ksem_name(front->job->wait->claims->sem);
	int terminal = open_terminal(front);

	if (front->has_errors)
		warn_of_limit(STDERR_FILENO, name, left_ns);
	warn_of_limit(terminal, name, left_ns);
	close(terminal);
}

static void tell_end(const struct front *front, const struct message *last)
{
	const struct wait *wait = front->job->wait;
	const char *name = ksem_name(wait->claims->sem);
	char span[TIME_SIZE], date[TIME_SIZE], *result;

	if (last->cause != CAUSE_LIMIT && last->cause != CAUSE_KILL && !wait->verbose)
		return;
	if (!front->has_errors && dup2(open_terminal(front), STDERR_FILENO) < 0)
		return;
	span_text(now_ns() - front->job->record.started_ns, span);
	if (last->cause == CAUSE_LIMIT)
		say("%s: ksem ended the job at its time limit, after %s", name, span);
	else if (last->cause == CAUSE_KILL)
		say("%s: %s ended the job with 'ksem kill', after %s", name, user_name(last->uid), span);
	if (!wait->verbose)
		return;
	result = describe_ending(&(struct ending){ last->value, CAUSE_NONE, NO_USER });
	say("%s: job ended at %s, after %s: %s", name, date_text(date_ns(), false, date), span, result);
	free(result);
}

static __attribute__((noreturn)) void end_as(struct front *front, const struct message *last)
{
	/* The supervisor may be waiting to learn that this process no longer keeps the holds. */
	for (size_t i = 0; i < front->job->nr_keeps; i++)
		close(front->job->keeps[i]);
	close(front->sources[CHANNEL].fd);
	if (last->kind == JOB_ENDED)
		waitpid(front->supervisor, NULL, 0);
	tell_end(front, last);
	if (WIFSIGNALED(last->value))
		die_by_signal(WTERMSIG(last->value));
	_exit(WEXITSTATUS(last->value));
}

/*
 * The job may have been continued by now. The supervisor then sends a message and after it
 * SIGCONT, which discards a pending stop. So one or the other is always in time. /proc may tell
 * sooner, and spare the shell a stop that is over at once.
 */
static void stop_as(struct front *front, int signo, pid_t pid)
{
	struct process command;
	sigset_t stop;

	sigemptyset(&stop);
	sigaddset(&stop, signo);
	signal(signo, SIG_DFL);
	raise(signo);
	if (poll(&front->sources[CHANNEL], 1, 0) ||
	    (pid && read_process(pid, &command) && (is_active(&command) || command.state == 'S'))) {
		sigtimedwait(&stop, NULL, &(struct timespec){ });
	} else {
		sigprocmask(SIG_UNBLOCK, &stop, NULL);
		sigprocmask(SIG_BLOCK, &stop, NULL);
	}
}

static void read_messages(struct front *front)
{
	struct message message;
	int got;

	while ((got = receive_message(front->sources[CHANNEL].fd, &message))) {
		if (got < 0)
			kill_job(front);
		switch (message.kind) {
		case JOB_STARTED:
			_exit(EXIT_SUCCESS);
		case JOB_STOPPED:
			stop_as(front, message.value, message.command);
			break;
		case JOB_WARNED:
			pass_warning(front, (uint64_t)message.value * (NS_PER_SECOND / 1000));
			break;
		case JOB_LINGERS:
		case JOB_ENDED:
			relay_notifications(front->sources[NOTIFICATIONS].fd);
			end_as(front, &message);
		default:
			break;
		}
	}
}

static void pass_signals(struct front *front)
{
	struct message message;

	while (receive_signal(front->sources[SIGNALS].fd, &message)) {
		if (message.value == SIGCHLD)
			reap_children();
		else if (message.sender != front->supervisor && message.sender != front->job->front)
			send_message(front->sources[CHANNEL].fd, &message);
	}
}

/* A pipe must end when the job closes it, unless there is likely to be something to say. */
static bool keeps_errors(const struct wait *wait)
{
	struct stat errors;

	return wait->verbose || has_limit(wait) ||
	       (!fstat(STDERR_FILENO, &errors) && !S_ISFIFO(errors.st_mode) && !S_ISSOCK(errors.st_mode));
}

static __attribute__((noreturn)) void be_front(struct front *front)
{
	const struct job *job = front->job;
	int needed[REQUEST_MAX + NR_SOURCES + 1];

	memcpy(needed, job->keeps, job->nr_keeps * sizeof(*needed));
	for (size_t i = 0; i < NR_SOURCES; i++) {
		needed[job->nr_keeps + i] = front->sources[i].fd;
		front->sources[i].events = POLLIN;
	}
	front->has_errors = keeps_errors(job->wait);
	needed[job->nr_keeps + NR_SOURCES] = front->has_errors ? STDERR_FILENO : -1;
	close_all_but(needed, job->nr_keeps + NR_SOURCES + 1);
	/* It waited under the command's name. Now a signal by that name is for the command alone. */
	if (!job->front_holds)
		prctl(PR_SET_NAME, "ksem");

	for (;;) {
		poll(front->sources, NR_SOURCES, -1);
		if (front->sources[NOTIFICATIONS].revents)
			relay_notifications(front->sources[NOTIFICATIONS].fd);
		if (front->sources[SIGNALS].revents)
			pass_signals(front);
		if (front->sources[CHANNEL].revents)
			read_messages(front);
	}
}

static int keep_holds(struct job *job)
{
	/*
	 * When the first process of a PID namespace is killed, so is the supervisor. But that
	 * process's exit comes after all the others', which makes it the safer holder.
	 */
	job->front_holds = job->front == 1;
	for (size_t i = 0; i < job->wait->count; i++) {
		struct ksem *sem = job->wait->claims[i].sem;
		struct ksem_info *info = job->front_holds ? ksem_get_info(sem) : NULL;
		bool has_reservation = job->wait->grants[i].reservation >= 0;
		int keep = has_reservation ? -1 : ksem_keep(sem, 0);

		/* ENOENT is for a hold that is an ancestor's, or has been revoked. */
		if (keep >= 0)
			job->keeps[job->nr_keeps++] = keep;
		else if (!has_reservation && errno != ENOENT)
			return explain(ksem_name(sem), errno);
		/* Only the holder is boosted. */
		if (info && info->inherit)
			job->front_holds = false;
		ksem_free(info);
	}
	job->nr_own = job->nr_keeps;
	for (size_t i = 0; i < job->wait->count; i++)
		if (job->wait->grants[i].reservation >= 0)
			job->keeps[job->nr_keeps++] = job->wait->grants[i].reservation;
	return 0;
}

static void note_strangers(struct front *front)
{
	siginfo_t info;

	if (waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT))
		return;
	front->strangers.root = getpid();
	tree_update(&front->strangers);
	front->strangers.root = 0;
}

/* Returns the supervisor's pid, or -1. */
static pid_t start_supervisor(struct front *front)
{
	int channel[2], signals;
	sigset_t all;
	pid_t pid;

	/* Each process reads its own signals from this, so the two can share it. */
	sigfillset(&all);
	signals = signalfd(-1, &all, SFD_NONBLOCK | SFD_CLOEXEC);
	if (signals < 0 || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, channel) ||
	    prctl(PR_SET_CHILD_SUBREAPER, 1))
		return -1;
	front->sources[SIGNALS].fd = signals;
	front->sources[CHANNEL].fd = channel[0];
	pid = fork();
	if (!pid) {
		close(channel[0]);
		supervise(front->job, channel[1], signals);
	}
	return pid;
}

void run_job(struct job *job)
{
	struct front front = { .job = job };
	sigset_t signals;

	job->front = getpid();
	fill_standard_descriptors();
	if (keep_holds(job))
		return;
	sigfillset(&signals);
	sigprocmask(SIG_BLOCK, &signals, &job->mask);
	job->on_child = signal(SIGCHLD, SIG_DFL);
	note_strangers(&front);
	front.sources[NOTIFICATIONS].fd = job->background ? -1 : receive_notifications();
	front.supervisor = start_supervisor(&front);
	if (front.supervisor > 0)
		be_front(&front);
	explain_start(job, errno);
}
