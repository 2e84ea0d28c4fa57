// SPDX-License-Identifier: GPL-2.0-only
/* ksem run: acquire, then become the command. */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "process.h"
#include "say.h"
#include "subcommands.h"
#include "users.h"
#include "wait.h"

#define VARIABLE_START	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"

enum { OPT_LIMIT = OPT_AFTER_WAIT, OPT_TREE, OPT_ENV };

/* One --env VAR[=NAME] */
struct export {
	char *variable;
	const char *name;	/* or NULL */
	size_t claim;
};

struct job {
	struct wait wait;
	struct ksem_config temporary;
	bool tree;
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
		{ }
	};
	static const struct syntax syntax = {
		.shorts = SHORTS(WAIT_SHORTS),
		.longs = longs,
		.shared = wait_longs,
		.option = run_option,
		.operands = { "REQUEST", "COMMAND" },
		.optional = INT_MAX,
		.command = true,
	};

	if (parse_args(args, &syntax, job) || parse_request(args->words[0], request, &args->problem))
		return -1;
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
		status = say("%s: it belongs to %s, who controls its limit; choose another name, or leave out --limit to share it",
			     ksem_name(sem), user_name(stat->owner));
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

static int prepare(struct job *job, const struct request *request)
{
	struct wait *wait = &job->wait;

	if (wait_open(wait, request, job->temporary.set ? &job->temporary : NULL))
		return EXIT_FAILURE;
	for (size_t i = 0; i < wait->count; i++)
		if (check_semaphore(job, wait->claims[i].sem))
			return EXIT_FAILURE;
	for (size_t i = 0; i < job->nr_exports; i++)
		if (!job->exports[i].name && find_unnamed(&job->exports[i], wait))
			return EXIT_FAILURE;
	return check_nesting(wait);
}

static void export_labels(const char *variable, const struct ksem_claim *claims, size_t count)
{
	char *labels = join_labels(claims, count);

	set_variable(variable, labels);
	free(labels);
}

static int execute(struct job *job, const char *request)
{
	struct wait *wait = &job->wait;
	int error;

	export_held(wait);
	export_labels("KSEM_SLOTS", wait->claims, wait->count);
	for (size_t i = 0; i < job->nr_exports; i++)
		export_labels(job->exports[i].variable, &wait->claims[job->exports[i].claim], 1);
	if (job->tree && supervise_tree()) {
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
	/* On the stack, it would push every later call onto pages that must be faulted in. */
	static struct request request;
	enum outcome outcome;

	if (parse_run(args, &job, &request))
		return misuse(args);
	outcome = prepare(&job, &request) ? FAILED : wait_acquire(&job.wait);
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
		   "      --tree                  hold until the last descendant has exited\n"
		   "      --env VAR[=NAME]        put the labels granted by NAME in VAR\n"
		   REQUEST_HELP
		   "KSEM_SLOTS has all the granted labels. The exit status is the command's; 125 if\n"
		   "ksem fails, 126 if the command cannot be run, and 127 if it is not found.\n",
	.run = run,
	.failure = EXIT_RUN_FAILED,
};
