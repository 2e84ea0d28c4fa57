// SPDX-License-Identifier: GPL-2.0-only
/* ksem kill */
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

#include "command.h"
#include "job/stop.h"
#include "output/explain.h"
#include "output/say.h"
#include "output/users.h"
#include "sem/open.h"

struct target {
	uint64_t id;
	bool seen;
};

struct order {
	int signo;
	uint64_t grace_ns;
	const char *user;	/* or NULL */
	uid_t uid;
	bool only_waiting;
	struct target *targets;	/* sorted; with none, every id is meant */
	size_t count;
	struct ksem *sem;
};

static const struct opt options[] = {
	{ "signal", 0, "SIG", "send SIG first, instead of TERM", SIGNAL(struct order, signo) },
	{ "grace", 0, "DURATION", "the time from then until KILL; 10s by default",
	  DURATION(struct order, grace_ns) },
	{ "user", 0, "USER", "only this user's; with no ID, all of them", TEXT(struct order, user) },
	{ "waiting", 0, NULL, "only those that wait; with no ID, all of them",
	  FLAG(struct order, only_waiting) },
	PRIVATE_ROW("NAME is the caller's own"),
	{ }
};

static const struct syntax syntax = {
	.options = options,
	.operands = { "NAME" },
	.optional = INT_MAX,
};

static int compare_targets(const void *left, const void *right)
{
	const struct target *a = left, *b = right;

	return (a->id > b->id) - (a->id < b->id);
}

static int parse_kill(struct args *args, struct order *order)
{
	size_t distinct = 0;

	if (parse_args(args, &syntax, order) || parse_name(args->words[0], &args->problem))
		return -1;
	if (args->count == 1 && !order->user && !order->only_waiting)
		return refuse(&args->problem, "ID is missing; or select with --user or --waiting");
	order->targets = must(calloc(args->count, sizeof(*order->targets)));
	for (; args->words[order->count + 1]; order->count++)
		if (parse_number("ID", args->words[order->count + 1], 0, UINT64_MAX,
				 &order->targets[order->count].id, &args->problem))
			return -1;
	qsort(order->targets, order->count, sizeof(*order->targets), compare_targets);
	for (size_t i = 0; i < order->count; i++)
		if (!i || order->targets[i].id != order->targets[distinct - 1].id)
			order->targets[distinct++] = order->targets[i];
	order->count = distinct;
	return 0;
}

static bool is_meant(struct order *order, const struct ksem_entry *entry)
{
	struct target key = { .id = entry->id }, *target;

	if (order->user && entry->uid != order->uid)
		return false;
	target = bsearch(&key, order->targets, order->count, sizeof(key), compare_targets);
	if (target)
		target->seen = true;
	return target || !order->count;
}

/* The last goes first, so that none is granted because another has left. */
static int end_waits(struct order *order)
{
	struct ksem_entry **entries = ksem_who(order->sem);
	const char *name = ksem_name(order->sem);
	size_t count = 0, refused = 0;
	int status = EXIT_SUCCESS;

	if (!entries)
		return explain(name, errno);
	while (entries[count])
		count++;
	while (count-- && (entries[count]->flags & KSEM_WHO_WAITING) && !status) {
		if (!is_meant(order, entries[count]) || !ksem_end_wait(order->sem, entries[count]->id))
			continue;
		if (errno == EPERM)
			refused++;
		else if (errno != ENOENT)
			status = explain(name, errno);
	}
	ksem_free(entries);
	if (refused)
		return say("%s: permission denied: %zu of the waiting requests belong to other users, and stay; --user selects one's own",
			   name, refused);
	return status;
}

/* The process from which all of the job of @hold descends, or 0. */
static pid_t top_of(const struct ksem_entry *hold)
{
	return hold->supervisor ?: hold->pid;
}

static bool still_has(struct ksem *sem, const struct ksem_entry *hold)
{
	struct ksem_entry **holds = ksem_holders(sem);
	bool found = false;

	for (size_t i = 0; holds && holds[i]; i++)
		found |= holds[i]->id == hold->id && top_of(holds[i]) == top_of(hold);
	ksem_free(holds);
	return found;
}

/* Tokens are listed after the permit of their job. Its processes must not be signalled twice. */
static bool is_in_job(const struct ksem_entry *hold, struct stop *stop)
{
	pid_t pid = hold->flags & KSEM_WHO_JOBSERVER ? hold->pid : 0;

	while (pid && !tree_find(&stop->supervised, pid))
		pid = parent_of(pid);
	return pid;
}

/* Adds the job of @hold to @stop, and keeps the hold counted for as long as this process lives. */
static int add_job(struct ksem *sem, const struct ksem_entry *hold, struct stop *stop)
{
	struct process top;

	if (!top_of(hold))
		return say("%s: id %" PRIu64 " is %s; 'ksem revoke --force' takes its permits back",
			   stop->name, hold->id, hold->flags & KSEM_WHO_DRIVER ? "a driver" :
			   "a process that has exited or is outside this PID namespace");
	if (!read_process(top_of(hold), &top))
		return EXIT_SUCCESS;
	if (kill(top.pid, 0) && errno == EPERM)
		return explain_process(stop->name, hold->pid, EPERM);
	/* If the hold is still there, the pid had not been used again when it was read. */
	if (ksem_keep(sem, hold->id) >= 0 || still_has(sem, hold))
		tree_add(hold->supervisor ? &stop->supervised : &stop->loose, &top);
	return EXIT_SUCCESS;
}

static int end_holders(struct order *order)
{
	struct stop stop = {
		.name = ksem_name(order->sem),
		.signo = order->signo,
		.grace_ns = order->grace_ns,
	};
	struct ksem_entry **holds = ksem_holders(order->sem);
	int status = EXIT_SUCCESS;

	if (!holds)
		return explain(stop.name, errno);
	allow_many_files();
	for (size_t i = 0; holds[i]; i++)
		if (is_meant(order, holds[i]) && !is_in_job(holds[i], &stop))
			status |= add_job(order->sem, holds[i], &stop);
	ksem_free(holds);
	status |= stop_processes(&stop);
	tree_free(&stop.supervised);
	tree_free(&stop.loose);
	return status;
}

static int carry_out(struct order *order)
{
	const char *name = ksem_name(order->sem);
	int status = end_waits(order);

	if (!order->only_waiting)
		status |= end_holders(order);
	for (size_t i = 0; i < order->count; i++)
		if (!order->targets[i].seen)
			status = say("%s: no %s%s has id %" PRIu64 "; it may have ended; see 'ksem who %s'",
				     name, order->only_waiting ? "waiting request" : "hold or request",
				     order->user ? " of that user" : "", order->targets[i].id, name);
	return status;
}

/* Keeping a hold takes the right to use the semaphore; a caller without it can still kill. */
static struct ksem *open_for_killing(const struct args *args)
{
	const char *name = resolve_name(args, args->words[0]);

	if (!name)
		return NULL;
	return ksem_open_with(name, KSEM_OPEN_LOOK | KSEM_OPEN_USE, NULL) ?:
	       open_or_explain(name, KSEM_OPEN_LOOK);
}

static int kill_jobs(struct args *args)
{
	struct order order = { .signo = SIGTERM, .grace_ns = KSEM_GRACE_DEFAULT_NS };
	int status = EXIT_FAILURE;

	if (parse_kill(args, &order))
		status = misuse(args);
	else if (!order.user || !resolve_user(args->words[0], order.user, &order.uid))
		order.sem = open_for_killing(args);
	if (order.sem)
		status = carry_out(&order);
	ksem_close(order.sem);
	free(order.targets);
	return status;
}

const struct command kill_command = {
	.name = "kill",
	.synopsis = "[OPTION..] NAME [ID..]",
	.summary = "End jobs with all their processes, or their waits",
	.syntax = &syntax,
	.notes = "An ID is from the column ID of 'ksem who', and is not a PID.\n"
		 "The permits return once the last process has gone.\n"
		 DURATION_HELP,
	.example = "id=$(ksem run --detach gpu -- ./train); ksem kill gpu \"$id\"\n"
		   "ksem kill --user \"$USER\" --waiting gpu\n",
	.run = kill_jobs,
};
