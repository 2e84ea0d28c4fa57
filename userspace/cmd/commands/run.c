// SPDX-License-Identifier: GPL-2.0-only
/* ksem run: acquire, then start the job. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "command.h"
#include "job/choice.h"
#include "job/detach.h"
#include "job/devices.h"
#include "job/environment.h"
#include "job/execute.h"
#include "job/job.h"
#include "job/nested.h"
#include "job/reservation.h"
#include "job/wait.h"
#include "output/explain.h"
#include "output/say.h"

enum { GIVEN_LIMIT = 1, GIVEN_SUPERVISION = 2 };

struct run {
	struct wait wait;
	struct request request;
	struct exports exports;
	struct job job;
	struct detach detach;
	unsigned int limit;
	bool detached, jobserver, no_fork, reentrant;
};

static const struct opt options[] = {
	OPTIONS_OF(wait_options, struct run, wait),
	{ "limit", 0, "N", "make a temporary semaphore if there is none",
	  COUNT(struct run, limit, 0, KSEM_LIMIT_MAX), .bit = GIVEN_LIMIT },
	{ "env", 0, "VAR[=NAME]", "put the labels granted by NAME in VAR",
	  .take = take_export, FIELD(struct run, exports, struct exports) },
	{ "jobserver", 0, NULL, "let make, ninja and cargo draw on NAME's permits",
	  FLAG(struct run, jobserver) },
	{ "reentrant", 0, NULL, "if an ancestor holds NAME, run under that hold",
	  FLAG(struct run, reentrant) },
	{ "max-hold", 0, "DURATION", "a time limit of its own, within the semaphore's",
	  .take = take_max_hold, FIELD(struct run, wait.max_hold_ns, uint64_t) },
	{ "detach", 'd', NULL, "print the job's ID and return as soon as it is queued",
	  FLAG(struct run, detached), .bit = GIVEN_SUPERVISION },
	{ "output", 'o', "FILE", "add its output to FILE, not ksem-ID.out; %j is the ID",
	  TEXT(struct run, detach.output) },
	{ "background", 0, NULL, "return as soon as the job has started",
	  FLAG(struct run, job.background), .bit = GIVEN_SUPERVISION },
	{ "tree", 0, NULL, "hold, and wait, for the job's daemons too",
	  FLAG(struct run, job.tree), .bit = GIVEN_SUPERVISION },
	{ "grace", 0, "DURATION", "from TERM to KILL, for what a stopped job leaves",
	  DURATION(struct run, job.grace_ns), .bit = GIVEN_SUPERVISION },
	{ "no-fork", 'F', NULL, "become the command, and hold for it alone", FLAG(struct run, no_fork) },
	{ }
};

static const struct syntax syntax = {
	.options = options,
	.operands = { "REQUEST", "COMMAND" },
	.optional = INT_MAX,
	.command = true,
};

static int parse_run(struct args *args, struct run *run)
{
	struct job *job = &run->job;

	if (parse_args(args, &syntax, run) || wait_check(&run->wait, &args->problem) ||
	    parse_request(args->words[0], &run->request, &args->problem))
		return -1;
	if (run->no_fork && args->given & GIVEN_SUPERVISION)
		return refuse(&args->problem,
			      "--no-fork leaves no process to carry out --background, --tree or --grace, or to --detach");
	if (run->detached && job->background)
		return refuse(&args->problem, "give --detach, which does not wait, or --background, not both");
	if (run->detached && run->reentrant)
		return refuse(&args->problem, "a job with --detach outlives the enclosing one, so no --reentrant");
	if (run->detach.output && !run->detached)
		return refuse(&args->problem, "--output needs --detach; without it, redirect in the shell");
	run->wait.grace_ns = job->grace_ns;
	job->wait = &run->wait;
	job->request = args->words[0];
	job->command = args->words + 1;
	/* "-- REQUEST -- COMMAND" */
	if (!strcmp(job->command[0], "--") && job->command[1])
		job->command++;
	return match_exports(&run->exports, &run->request, &args->problem);
}

static int prepare(struct run *run, const struct args *args)
{
	struct wait *wait = &run->wait;

	if (open_claims(wait, args, &run->request, args->given & GIVEN_LIMIT ? &run->limit : NULL) ||
	    choose_slots(wait, &run->request))
		return EXIT_FAILURE;
	for (size_t i = 0; i < wait->count; i++)
		if (kind_of(wait->claims[i].sem) & KSEM_KIND_UNOWNED)
			return say("%s: it is unowned, so no permit would return at exit; use 'ksem acquire' and 'ksem release'",
				   ksem_name(wait->claims[i].sem));
	if (run->jobserver) {
		run->job.jobserver = open_jobserver(wait, run->job.command);
		if (!run->job.jobserver)
			return EXIT_FAILURE;
	}
	return check_max_hold(wait, "--max-hold") ?: check_exports(&run->exports, wait, run->reentrant);
}

static void exit_by_signal(int signo)
{
	_exit(128 + signo);
}

/* The first process of a PID namespace gets only the signals that it catches. */
static void catch_signals_as_init(void)
{
	static const int signals[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM };

	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		if (signal(signals[i], exit_by_signal) == SIG_IGN)
			signal(signals[i], SIG_IGN);
}

static enum outcome acquire_for(const struct job *job, struct wait *wait)
{
	if (getpid() == 1)
		catch_signals_as_init();
	/* So that "ksem who" and ps show the job. */
	prctl(PR_SET_NAME, basename(job->command[0]));
	if (wait->detach) {
		warn_unless_executable(job->request, job->command[0]);
	} else if (may_have_to_wait(wait)) {
		warn_unless_executable(job->request, job->command[0]);
		warn_if_nested(wait);
	}
	return wait_acquire(wait);
}

/* Marks the claims that run under an ancestor's hold or a reservation. */
static int borrow(struct run *run)
{
	struct wait *wait = &run->wait;

	for (size_t i = 0; i < wait->count; i++) {
		int held = run->reentrant ? reenter(wait, &wait->claims[i]) : 0;

		if (held < 0)
			return EXIT_FAILURE;
		wait->grants[i].borrowed = held;
		/* All of a sweep would run at once on the one slot. */
		if (held || (!run->detached && use_reservation(wait, i)))
			continue;
		if (!wait->quiet && (run->detached || wait->choices[i].wants || wait->claims[i].permits > 1) &&
		    has_reservation(wait->claims[i].sem))
			say("warning: %s: your reservation %s, so it asks for permits of its own",
			    ksem_name(wait->claims[i].sem),
			    run->detached ? "is not for a detached job" : "does not cover this job");
	}
	if (run->no_fork && wait->max_hold_ns && !has_own_hold(wait))
		return say("%s: under another hold, --no-fork leaves no process to carry out --max-hold",
			   run->job.request);
	return EXIT_SUCCESS;
}

/* A job that has waited in vain, or that has an id, has its line in the history too. */
static int give_up(struct run *run, int status)
{
	int error = run->wait.error;
	struct ending ending = {
		.status = W_EXITCODE(status, 0),
		.cause = error == ETIMEDOUT ? CAUSE_TIMEOUT : error == ECANCELED ? CAUSE_CANCELLED : CAUSE_REFUSED,
		.uid = NO_USER,
	};

	if (!run->no_fork && (run->detach.id || ending.cause != CAUSE_REFUSED)) {
		record_begin(&run->job.record, &run->wait, run->job.command);
		record_end(&run->job.record, &ending);
	}
	return status;
}

static int become_job(struct run *run)
{
	struct job *job = &run->job;

	if (job->jobserver && export_jobserver(job->jobserver, job->request) < 0)
		return EXIT_RUN_FAILED;
	for (size_t i = 0; i < run->wait.count; i++)
		if (run->wait.grants[i].reservation >= 0)
			fcntl(run->wait.grants[i].reservation, F_SETFD, 0);
	return execute(job->request, job->command);
}

/* Every way out ends the process or replaces it, which frees what it has. */
static int run_command_line(struct args *args)
{
	static struct run run;
	struct job *job = &run.job;
	enum outcome outcome;

	run.wait = (struct wait)WAIT_INIT;
	job->grace_ns = KSEM_GRACE_DEFAULT_NS;
	if (parse_run(args, &run))
		return misuse(args);
	if (prepare(&run, args) || borrow(&run))
		return EXIT_RUN_FAILED;
	if (run.detached) {
		run.detach.request = job->request;
		run.detach.verbose = run.wait.verbose || (!run.wait.quiet && isatty(STDERR_FILENO));
		run.wait.detach = &run.detach;
		detach_begin(&run.detach);
	}
	outcome = acquire_for(job, &run.wait);
	if (outcome == BUSY)
		return give_up(&run, run.wait.busy_status);
	if (outcome == FAILED || export_grant(&run.exports, &run.wait))
		return give_up(&run, EXIT_RUN_FAILED);
	export_devices(&run.wait);
	if (!run.no_fork || run.wait.verbose)
		find_grants(&run.wait);
	if (run.no_fork)
		return become_job(&run);
	if (run.detached)
		detach_finish(&run.detach, run.wait.grants->id);
	record_begin(&job->record, &run.wait, job->command);
	run_job(job);
	return give_up(&run, EXIT_RUN_FAILED);
}

const struct command run_command = {
	.name = "run",
	.synopsis = "[OPTION..] REQUEST [--] COMMAND [ARG..]",
	.summary = "Run a job while it holds permits",
	.syntax = &syntax,
	.notes = REQUEST_HELP
		 "A job is COMMAND and its descendants. KSEM_SLOTS has all the granted labels,\n"
		 "and KSEM_DEVICES the devices that are gated for them.\n"
		 "The exit status is the command's; 125 if ksem fails, 126 if the command cannot\n"
		 "be run, and 127 if it is not found.\n",
	.example = "ksem run --limit 2 --private link -- cc -o app main.o\n"
		   "ksem run --jobserver build -- make\n"
		   "ksem run --env CUDA_VISIBLE_DEVICES --need 40G gpu:2 -- ./train\n",
	.run = run_command_line,
	.failure = EXIT_RUN_FAILED,
};
