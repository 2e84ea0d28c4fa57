// SPDX-License-Identifier: GPL-2.0-only
#include "model_agent.h"

static NORETURN void *serve(void *argument)
{
	struct lane *lane = argument;
	const long *with = lane->arguments;

	for (;;) {
		sleep_while(&lane->busy, false);
		lane->result = or_errno(syscall(lane->number, with[0], with[1], with[2]));
		lane->busy = false;
		wake_all(&lane->busy);
	}
}

void agent_start(struct agent *agent)
{
	pid_t pid;

	memset(agent, 0, sizeof(*agent));
	pid = SYS(fork());
	if (!pid) {
		catch_signal(SIG_RESTART, SA_RESTART);
		catch_signal(SIG_INTERRUPT, 0);
		start_thread(serve, &agent->prompt);
		serve(&agent->patient);
	}
	agent->pid = pid;
}

void lane_begin(struct lane *lane, long number, long first, long second, long third)
{
	lane->number = number;
	lane->arguments[0] = first;
	lane->arguments[1] = second;
	lane->arguments[2] = third;
	lane->busy = true;
	wake_all(&lane->busy);
}

long lane_finish(struct lane *lane)
{
	sleep_while(&lane->busy, true);
	return lane->result;
}
