// SPDX-License-Identifier: GPL-2.0-only
/* ksem kill */
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "command.h"
#include "job/process.h"
#include "job/stop.h"
#include "output/explain.h"
#include "output/say.h"
#include "output/users.h"
#include "sem/open.h"

enum { OPT_SIGNAL = LONG_ONLY, OPT_GRACE, OPT_USER, OPT_WAITING };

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

static int kill_option(int key, const char *value, void *result, struct problem *problem)
{
	struct order *order = result;

	if (key == OPT_SIGNAL)
		return parse_signal(value, &order->signo, problem);
	if (key == OPT_GRACE)
		return parse_duration("--grace", value, &order->grace_ns, problem);
	if (key == OPT_USER)
		order->user = value;
	else
		order->only_waiting = true;
	return 0;
}

static int compare_targets(const void *left, const void *right)
{
	const struct target *a = left, *b = right;

	return (a->id > b->id) - (a->id < b->id);
}

static int parse_kill(struct args *args, struct order *order)
{
	static const struct option longs[] = {
		{ "signal", required_argument, NULL, OPT_SIGNAL },
		{ "grace", required_argument, NULL, OPT_GRACE },
		{ "user", required_argument, NULL, OPT_USER },
		{ "waiting", no_argument, NULL, OPT_WAITING },
		PRIVATE_OPTION,
		{ }
	};
	static const struct syntax syntax = {
		.longs = longs,
		.option = kill_option,
		.operands = { "NAME" },
		.optional = INT_MAX,
	};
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

static bool still_holds(struct ksem *sem, uint64_t id)
{
	struct ksem_entry **holds = ksem_holders(sem);
	bool found = false;

	for (size_t i = 0; holds && holds[i]; i++)
		found |= holds[i]->id == id && holds[i]->pid;
	ksem_free(holds);
	return found;
}

/* Add the process of @hold to @family, and keep the hold counted for as long as this one lives. */
static int add_holder(struct order *order, const struct ksem_entry *hold, struct family *family)
{
	const char *name = ksem_name(order->sem);
	int pidfd;

	if (!hold->pid)
		return say("%s: id %" PRIu64 " is %s; 'ksem revoke' takes its permits back", name,
			   hold->id, hold->flags & KSEM_WHO_DRIVER ? "a driver" :
			   "a process that has exited or is outside this PID namespace");
	pidfd = syscall(SYS_pidfd_open, hold->pid, 0);
	if (pidfd < 0)
		return errno == ESRCH ? EXIT_SUCCESS : explain(name, errno);
	if (signal_process(pidfd, 0) && errno == EPERM) {
		close(pidfd);
		return explain_process(name, hold->pid, EPERM);
	}
	/* If the hold's process still lives, its pid was not reused before the pidfd was opened. */
	if (ksem_keep(order->sem, hold->id) < 0 && !still_holds(order->sem, hold->id)) {
		close(pidfd);
		return EXIT_SUCCESS;
	}
	family_add(family, hold->pid, pidfd);
	return EXIT_SUCCESS;
}

static int end_holders(struct order *order)
{
	struct ksem_entry **holds = ksem_holders(order->sem);
	struct family family = { };
	int status = EXIT_SUCCESS;

	if (!holds)
		return explain(ksem_name(order->sem), errno);
	allow_many_files();
	for (size_t i = 0; holds[i]; i++)
		if (is_meant(order, holds[i]))
			status |= add_holder(order, holds[i], &family);
	ksem_free(holds);
	status |= stop_family(ksem_name(order->sem), &family, order->signo, order->grace_ns);
	family_free(&family);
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
	.options = "  --signal SIG      send SIG first, instead of TERM\n"
		   "  --grace DURATION  the time from then until KILL; 10s by default\n"
		   "  --user USER       only this user's; with no ID, all of them\n"
		   "  --waiting         only those that wait; with no ID, all of them\n"
		   "  --private         NAME is the caller's own\n"
		   "\nEach ID is from 'ksem who'. The permits return once the last process has gone.\n"
		   DURATION_HELP,
	.example = "ksem kill gpu 4711\nksem kill --user \"$USER\" --waiting gpu\n",
	.run = kill_jobs,
};
