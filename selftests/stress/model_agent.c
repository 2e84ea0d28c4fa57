// SPDX-License-Identifier: GPL-2.0-only
#include <linux/capability.h>
#include <sched.h>

#include "model_agent.h"

static const struct {
	uid_t uid;
	bool sys_nice;
	int realtime;
} roles[AGENTS] = {
	{ ALICE, true, 0 }, { ALICE, false, 10 }, { OWNER, false, 0 }, { CAROL, true, 20 },
	{ CAROL, false, 0 },
};

static struct agent *self;

static NORETURN void *serve(void *argument)
{
	struct lane *lane = argument;
	const long *with = lane->arguments;

	lane->tid = gettid();
	for (;;) {
		lane->busy = false;
		wake_all(&lane->busy);
		sleep_while(&lane->busy, false);
		lane->result = lane->function ? lane->function(lane) :
			       or_errno(syscall(lane->number, with[0], with[1], with[2]));
	}
}

static void count_restart(int signal)
{
	(void)signal;
	self->restarts++;
}

static void take_role(int index)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	uint32_t caps = 1U << CAP_KILL | 1U << CAP_SYS_PTRACE |
			(roles[index].sys_nice ? 1U << CAP_SYS_NICE : 0);
	struct __user_cap_data_struct sets[2] = { { .effective = caps, .permitted = caps } };

	if (self->realtime)
		SYS(sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ self->realtime }));
	SYS(prctl(PR_SET_KEEPCAPS, 1));
	become_user(roles[index].uid, NO_GROUP);
	SYS(syscall(SYS_capset, &header, sets));
}

void agent_start(struct agent *agent, int index, bool realtime, int sem)
{
	struct sigaction restart = { .sa_handler = count_restart, .sa_flags = SA_RESTART };
	pid_t pid;

	*agent = (struct agent){
		.user = roles[index].uid - ALICE,
		.privileged = roles[index].sys_nice || roles[index].uid == OWNER,
		.realtime = realtime ? roles[index].realtime : 0,
		.patient.busy = true, .prompt.busy = true,
	};
	pid = SYS(fork());
	if (!pid) {
		self = agent;
		close_range(3, sem - 1, 0);
		close_range(sem + 1, ~0U, 0);
		take_role(index);
		SYS(sigaction(SIG_RESTART, &restart, NULL));
		catch_signal(SIG_INTERRUPT, 0);
		start_thread(serve, &agent->prompt);
		serve(&agent->patient);
	}
	agent->pid = pid;
	lane_finish(&agent->patient);
	lane_finish(&agent->prompt);
}

static void start(struct lane *lane, long (*function)(struct lane *lane))
{
	lane->function = function;
	lane->busy = true;
	wake_all(&lane->busy);
}

void lane_begin(struct lane *lane, long number, long first, long second, long third)
{
	lane->number = number;
	lane->arguments[0] = first;
	lane->arguments[1] = second;
	lane->arguments[2] = third;
	start(lane, NULL);
}

long lane_finish(struct lane *lane)
{
	sleep_while(&lane->busy, true);
	return lane->result;
}

long lane_run(struct lane *lane, long (*function)(struct lane *lane))
{
	start(lane, function);
	return lane_finish(lane);
}

int lane_priority(const struct lane *lane)
{
	struct sched_param param;

	SYS(sched_getparam(lane->tid, &param));
	return param.sched_priority;
}
