// SPDX-License-Identifier: GPL-2.0-only
/* ksem run: acquire, then become the command. */
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "command.h"
#include "job/executable.h"
#include "job/nested.h"
#include "job/process.h"
#include "job/tree.h"
#include "job/wait.h"
#include "output/explain.h"
#include "output/say.h"
#include "sem/open.h"

#define VARIABLE_START	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"

enum { OPT_LIMIT = OPT_AFTER_WAIT, OPT_TREE, OPT_ENV, OPT_REENTRANT };

/* One --env VAR[=NAME] */
struct export {
	char *variable;
	const char *name;	/* or NULL */
	size_t claim;
};

struct job {
	struct wait wait;
	struct ksem_config temporary;
	bool tree, no_fork, reentrant;
	struct export *exports;
	size_t nr_exports;
	char **command;
};

static int add_export(struct job *job, const char *text, struct problem *problem)
{
	size_t length = strspn(text, VARIABLE_START "0123456789");

	if (!strspn(text, VARIABLE_START) || (text[length] && text[length] != '='))
		return refuse(problem, "--env must be VAR or VAR=NAME, with VAR of %s, not " QUOTED,
			      "letters, digits and _", text);
	job->exports = must(reallocarray(job->exports, job->nr_exports + 1, sizeof(*job->exports)));
	job->exports[job->nr_exports++] = (struct export){
		.variable = must(strndup(text, length)),
		.name = text[length] ? text + length + 1 : NULL,
	};
	return 0;
}

static int run_option(int key, const char *value, void *result, struct problem *problem)
{
	struct job *job = result;

	switch (key) {
	case OPT_LIMIT:
		job->temporary.set = KSEM_CONFIG_LIMIT;
		return parse_count("--limit", value, 0, KSEM_LIMIT_MAX, &job->temporary.limit,
				   problem);
	case OPT_TREE:
		job->tree = true;
		return 0;
	case 'F':
		job->no_fork = true;
		return 0;
	case OPT_REENTRANT:
		job->reentrant = true;
		return 0;
	case OPT_ENV:
		return add_export(job, value, problem);
	}
	return wait_option(key, value, &job->wait, problem);
}

static int find_named(struct export *export, const struct request *request, struct problem *problem)
{
	for (export->claim = 0; export->claim < request->count; export->claim++)
		if (!strcmp(request->wants[export->claim].name, export->name))
			return 0;
	return refuse(problem, "--env names " QUOTED ", which is not in the request", export->name);
}

static int parse_run(struct args *args, struct job *job, struct request *request)
{
	static const struct option longs[] = {
		{ "limit", required_argument, NULL, OPT_LIMIT },
		{ "tree", no_argument, NULL, OPT_TREE },
		{ "env", required_argument, NULL, OPT_ENV },
		NEXT_RELEASE,
		{ "reentrant", no_argument, NULL, OPT_REENTRANT },
		{ "no-fork", no_argument, NULL, 'F' },
		{ }
	};
	static const struct syntax syntax = {
		.shorts = SHORTS(WAIT_SHORTS "F"),
		.longs = longs,
		.shared = wait_longs,
		.option = run_option,
		.operands = { "REQUEST", "COMMAND" },
		.optional = INT_MAX,
		.command = true,
	};

	if (parse_args(args, &syntax, job) || wait_check(&job->wait, &args->problem) ||
	    parse_request(args->words[0], request, &args->problem))
		return -1;
	if (args->private && job->temporary.set) {
		job->temporary.set |= KSEM_CONFIG_MODE;
		job->temporary.mode = PRIVATE_MODE;
	}
	job->command = args->words + 1;
	/* "-- REQUEST -- COMMAND" */
	if (!strcmp(job->command[0], "--") && job->command[1])
		job->command++;
	for (size_t i = 0; i < job->nr_exports; i++)
		if (job->exports[i].name && find_named(&job->exports[i], request, &args->problem))
			return -1;
	return 0;
}

static void warn_of_other_limit(struct ksem *sem, unsigned int limit)
{
	struct ksem_info *info = ksem_get_info(sem);

	if (info && info->limit != limit)
		say("warning: %s: it exists with limit %u, which applies instead of --limit %u; 'ksem set' changes it",
		    info->name, info->limit, limit);
	ksem_free(info);
}

static int check_semaphore(const struct job *job, struct ksem *sem)
{
	struct ksem_stat *stat = must(ksem_get_stat(sem));
	bool found = job->temporary.set && !ksem_created(sem);
	int status = 0;

	if (stat->kind & KSEM_KIND_UNOWNED)
		status = say("%s: it is unowned, so no permit would return at exit; use 'ksem acquire' and 'ksem release'",
			     ksem_name(sem));
	else if (found && stat->owner && stat->owner != geteuid())
		status = explain_not_own(ksem_name(sem), stat->owner, "");
	else if (found)
		warn_of_other_limit(sem, job->temporary.limit);
	ksem_free(stat);
	return status;
}

/* --env VAR alone means the request's only name, or its only one with slots. */
static int find_unnamed(struct export *export, const struct wait *wait)
{
	const char *first = NULL;

	for (size_t i = 0; wait->count > 1 && i < wait->count; i++) {
		struct ksem_info *info = ksem_get_info(wait->claims[i].sem);
		const char *name = ksem_name(wait->claims[i].sem);
		bool plain = info && !info->nr_slots;

		ksem_free(info);
		if (plain)
			continue;
		if (first)
			return say("%s, %s: --env %s could mean either; write --env %s=NAME", first,
				   name, export->variable, export->variable);
		first = name;
		export->claim = i;
	}
	return 0;
}

static int prepare(struct job *job, const struct args *args, const struct request *request)
{
	struct wait *wait = &job->wait;

	if (open_claims(wait, args, request, job->temporary.set ? &job->temporary : NULL))
		return EXIT_FAILURE;
	for (size_t i = 0; i < wait->count; i++)
		if (check_semaphore(job, wait->claims[i].sem))
			return EXIT_FAILURE;
	for (size_t i = 0; i < job->nr_exports; i++)
		if (!job->exports[i].name && find_unnamed(&job->exports[i], wait))
			return EXIT_FAILURE;
	return 0;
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

/* @wait is all of the job's request, or a part. */
static enum outcome acquire_for(struct job *job, struct wait *wait, const char *request)
{
	struct nesting nesting = { .wait = wait };
	enum outcome outcome;
	int error;

	if (getpid() == 1)
		catch_signals_as_init();
	/* So that "ksem who" and ps show the job. */
	prctl(PR_SET_NAME, basename(job->command[0]));
	if (may_have_to_wait(wait)) {
		/* No more than a warning, since a job that is ahead may yet make the program. */
		error = why_not_executable(job->command[0]);
		if (error)
			say("warning: %s: cannot run '%s' as things stand: %s", request,
			    job->command[0], strerror(error));
		if (check_nesting(&nesting))
			return FAILED;
	}
	nesting.waiting = true;
	outcome = wait_acquire(wait, is_nested(wait) ? &nesting : NULL);
	/* A time limit signals only the holder, which must then end the rest. */
	for (size_t i = 0; outcome == GRANTED && i < wait->count; i++)
		job->tree |= kind_of(wait->claims[i].sem) & KSEM_KIND_MAX_HOLD;
	return outcome;
}

/* Acquire only what no ancestor holds. */
static enum outcome acquire_rest(struct job *job, const char *request)
{
	struct wait *all = &job->wait, rest = *all;
	struct ksem_claim *claims = must(calloc(all->count, sizeof(*claims)));
	struct ksem_claim **origins = must(calloc(all->count, sizeof(*origins)));
	enum outcome outcome;

	rest.claims = claims;
	rest.count = 0;
	for (struct ksem_claim *claim = all->claims; claim < all->claims + all->count; claim++) {
		int held = reenter(all, claim);

		if (held < 0)
			exit(EXIT_RUN_FAILED);
		if (!held) {
			origins[rest.count] = claim;
			claims[rest.count++] = *claim;
		}
	}
	outcome = rest.count ? acquire_for(job, &rest, request) : GRANTED;
	for (size_t i = 0; i < rest.count; i++)
		*origins[i] = claims[i];
	free(origins);
	free(claims);
	return outcome;
}

/* False if there are none. */
static bool export_labels(const char *variable, const struct ksem_claim *claims, size_t count)
{
	char *labels = join_labels(claims, count);
	bool any = labels;

	set_variable(variable, labels);
	free(labels);
	return any;
}

static int execute(struct job *job, const char *request)
{
	struct wait *wait = &job->wait;
	int error;

	export_held(wait);
	export_labels("KSEM_SLOTS", wait->claims, wait->count);
	for (struct export *export = job->exports; export < job->exports + job->nr_exports; export++)
		if (!export_labels(export->variable, &wait->claims[export->claim], 1))
			say("warning: %s: it has no slots, so --env unsets %s, which may show the job every device; give it some with --slots",
			    ksem_name(wait->claims[export->claim].sem), export->variable);
	if (job->tree && !job->no_fork && supervise_tree(wait)) {
		say("%s: cannot start a process for --tree: %s", request, strerror(errno));
		return EXIT_RUN_FAILED;
	}
	execvp(job->command[0], job->command);
	error = errno;
	say("%s: cannot run '%s': %s", request, job->command[0], strerror(error));
	return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_EXECUTE;
}

/* Every way out ends the process or replaces it, which frees what the job has. */
static int run(struct args *args)
{
	static struct job job = { .wait = WAIT_INIT };
	static struct request request;
	enum outcome outcome;

	if (parse_run(args, &job, &request))
		return misuse(args);
	if (prepare(&job, args, &request))
		return EXIT_RUN_FAILED;
	outcome = job.reentrant ? acquire_rest(&job, args->words[0]) :
				  acquire_for(&job, &job.wait, args->words[0]);
	if (outcome == GRANTED)
		return execute(&job, args->words[0]);
	return outcome == BUSY ? job.wait.busy_status : EXIT_RUN_FAILED;
}

const struct command run_command = {
	.name = "run",
	.synopsis = "[OPTION..] REQUEST [--] COMMAND [ARG..]",
	.summary = "Run a command while it holds permits",
	.options = WAIT_HELP
		   "      --limit N               make a temporary semaphore if there is none\n"
		   "  -F, --no-fork               become the command, and hold for it alone\n"
		   "      --tree                  hold until the last descendant has exited\n"
		   "      --env VAR[=NAME]        put the labels granted by NAME in VAR\n"
		   "      --reentrant             if an ancestor holds NAME, run under that hold\n"
		   REQUEST_HELP
		   "KSEM_SLOTS has all the granted labels. The exit status is the command's; 125 if\n"
		   "ksem fails, 126 if the command cannot be run, and 127 if it is not found.\n",
	.example = "ksem run --limit 2 --private link -- cc -o app main.o\n"
		   "ksem run --env CUDA_VISIBLE_DEVICES --distinct gpu:2 -- ./train\n",
	.run = run,
	.failure = EXIT_RUN_FAILED,
};
