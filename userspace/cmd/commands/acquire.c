// SPDX-License-Identifier: GPL-2.0-only
/* ksem acquire and ksem release: permits for another process, or of an unowned semaphore. */
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "command.h"
#include "job/choice.h"
#include "job/process.h"
#include "job/wait.h"
#include "output/explain.h"
#include "output/say.h"

static volatile sig_atomic_t ending_signal;

static const struct opt options[] = {
	{ "pid", 0, "PID", "who is to hold them; not for an unowned semaphore",
	  INTEGER(struct wait, pid, 1, INT_MAX) },
	{ .table = wait_options },
	{ }
};

static const struct syntax syntax = { .options = options, .operands = { "REQUEST" } };

/* Opens the semaphores and the process. Returns 0 or the exit status. */
static int prepare(struct args *args, struct wait *wait, const struct request *request)
{
	if (open_claims(wait, args, request, NULL) || choose_slots(wait, request))
		return EXIT_FAILURE;
	for (size_t i = 0; i < wait->count; i++) {
		bool unowned = kind_of(wait->claims[i].sem) & KSEM_KIND_UNOWNED;

		if (unowned != !!wait->pid)
			continue;
		args->subject = ksem_name(wait->claims[i].sem);
		refuse(&args->problem, unowned ? "it is unowned, so leave out --pid" :
		       "its permits belong to a process; give --pid PID, in a shell --pid $$");
		return misuse(args);
	}
	if (wait->pid)
		wait->pidfd = open_process(args->words[0], wait->pid);
	return wait->pidfd < 0 ? EXIT_FAILURE : 0;
}

/* A signal that comes just before a wait does not end it; the alarm does. */
static void on_signal(int signo)
{
	if (!ending_signal)
		ending_signal = signo;
	alarm(1);
}

/* The permits are not this process's, so its death would not return those taken so far. */
static void catch_signals(void)
{
	static const int signals[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE, SIGALRM };
	struct sigaction action = { .sa_handler = on_signal }, before;

	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		if (!sigaction(signals[i], NULL, &before) && before.sa_handler != SIG_IGN)
			sigaction(signals[i], &action, NULL);
}

static int take(struct wait *wait)
{
	enum outcome outcome;

	catch_signals();
	outcome = wait_acquire(wait);
	if (outcome == GRANTED && (ending_signal || print_labels(wait))) {
		for (size_t i = 0; i < wait->count; i++)
			give_back_claim(wait, &wait->claims[i]);
		outcome = FAILED;
	}
	if (outcome == GRANTED && wait->verbose)
		find_grants(wait);
	if (outcome == GRANTED)
		return EXIT_SUCCESS;
	if (ending_signal)
		die_by_signal(ending_signal);
	return outcome == BUSY ? wait->busy_status : EXIT_FAILURE;
}

static int acquire(struct args *args)
{
	struct wait wait = WAIT_INIT;
	struct request request;
	int status;

	if (parse_args(args, &syntax, &wait) || wait_check(&wait, &args->problem) ||
	    parse_request(args->words[0], &request, &args->problem))
		return misuse(args);
	status = prepare(args, &wait, &request);
	if (!status)
		status = take(&wait);
	close_claims(&wait);
	return status;
}

const struct command acquire_command = {
	.name = "acquire",
	.synopsis = "--pid PID [OPTION..] REQUEST",
	.summary = "Take permits for a process, and print their labels",
	.syntax = &syntax,
	.notes = REQUEST_HELP,
	.example = "port=$(ksem acquire --pid $$ -w 10m boards)\n",
	.run = acquire,
};
