// SPDX-License-Identifier: GPL-2.0-only
/* ksem revoke */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "command.h"
#include "job/process.h"
#include "output/explain.h"
#include "output/say.h"
#include "sem/open.h"

#define NO_SIGNAL	(-1)

static int explain_no_id(struct ksem *sem, uint64_t id)
{
	return say("%s: no hold or request has id %" PRIu64 "; it may have ended; see 'ksem who %s'",
		   ksem_name(sem), id, ksem_name(sem));
}

/* A hold that is still counted has a process, an open device or a keep descriptor behind it. */
static int explain_hold(struct ksem *sem, uint64_t id)
{
	struct ksem_entry **holds = ksem_holders(sem);
	const char *name = ksem_name(sem);
	bool found = !holds;

	for (size_t i = 0; holds && holds[i]; i++)
		found |= holds[i]->id == id;
	ksem_free(holds);
	if (!found)
		return explain_no_id(sem, id);
	return say("%s: id %" PRIu64 " %s, whose job may still use the device; end the job with 'ksem kill %s %" PRIu64 "', or add --force to admit the next one all the same",
		   name, id, holds ? "is a hold" : "does not wait, and may be a hold", name, id);
}

/* Without @force the module ends only a wait, so one that is granted meanwhile is safe. */
static int take_back(struct ksem *sem, uint64_t id, bool force)
{
	if (!(force ? ksem_revoke : ksem_end_wait)(sem, id))
		return EXIT_SUCCESS;
	if (errno == ENOENT)
		return force ? explain_no_id(sem, id) : explain_hold(sem, id);
	if (errno == EPERM)
		return explain_not_owner(sem, "revoke from");
	return explain(ksem_name(sem), errno);
}

/* Returns 0 after reporting why there is none. */
static pid_t pid_of(struct ksem *sem, uint64_t id)
{
	struct ksem_entry **entries = ksem_who(sem), **entry = entries;
	pid_t pid;

	if (!entries) {
		explain(ksem_name(sem), errno);
		return 0;
	}
	while (*entry && (*entry)->id != id)
		entry++;
	pid = *entry ? (*entry)->pid : 0;
	if (!*entry)
		explain_no_id(sem, id);
	else if (!pid)
		say("%s: id %" PRIu64 " is %s, so it cannot be signalled; revoke it with --force instead",
		    ksem_name(sem), id, (*entry)->flags & KSEM_WHO_DRIVER ? "a driver" :
		    "a process that has exited or is outside this PID namespace");
	ksem_free(entries);
	return pid;
}

static int signal_holder(struct ksem *sem, uint64_t id, int signo)
{
	pid_t pid = pid_of(sem, id);
	int pidfd = pid ? open_process(ksem_name(sem), pid) : -1;
	int status = EXIT_SUCCESS;

	if (pidfd < 0)
		return EXIT_FAILURE;
	/* If the id still has a process, the pid was not reused before the pidfd was opened. */
	if (!pid_of(sem, id))
		status = EXIT_FAILURE;
	else if (signal_process(pidfd, signo))
		status = explain_process(ksem_name(sem), pid, errno);
	close(pidfd);
	return status;
}

struct order {
	bool force;
	int signo;
};

static const struct opt options[] = {
	{ "force", 'f', NULL, "end a hold too, although its job runs on", FLAG(struct order, force) },
	{ "signal", 0, "SIG", "send SIG to its process instead, with the caller's own rights",
	  SIGNAL(struct order, signo) },
	PRIVATE_ROW("NAME is the caller's own"),
	{ }
};

static const struct syntax syntax = { .options = options, .operands = { "NAME", "ID" } };

static int parse_revoke(struct args *args, struct order *order, uint64_t *id)
{
	if (parse_args(args, &syntax, order) || parse_name(args->words[0], &args->problem))
		return -1;
	if (order->force && order->signo != NO_SIGNAL)
		return refuse(&args->problem, "give --force or --signal, not both");
	return parse_number("ID", args->words[1], 0, UINT64_MAX, id, &args->problem);
}

static int revoke_hold(struct args *args)
{
	struct order order = { .signo = NO_SIGNAL };
	struct ksem *sem;
	uint64_t id = 0;
	int status;

	if (parse_revoke(args, &order, &id))
		return misuse(args);
	sem = open_named(args, args->words[0], order.signo == NO_SIGNAL ? 0 : KSEM_OPEN_LOOK);
	if (!sem)
		return EXIT_FAILURE;
	status = order.signo == NO_SIGNAL ? take_back(sem, id, order.force) :
					    signal_holder(sem, id, order.signo);
	ksem_close(sem);
	return status;
}

const struct command revoke_command = {
	.name = "revoke",
	.synopsis = "[OPTION..] NAME ID",
	.summary = "End a wait, or by force a hold, by its ID in 'ksem who'",
	.syntax = &syntax,
	.notes = "'ksem kill' ends a job, and admits the next once its processes have gone.\n",
	.example = "ksem revoke gpu \"$id\"\n",
	.run = revoke_hold,
};
