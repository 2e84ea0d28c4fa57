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

static int take_back(struct ksem *sem, uint64_t id)
{
	if (!ksem_revoke(sem, id))
		return EXIT_SUCCESS;
	if (errno == ENOENT)
		return explain_no_id(sem, id);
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
		say("%s: id %" PRIu64 " is %s, so it cannot be signalled; revoke it without --signal",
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

static int revoke_option(UNUSED int key, const char *value, void *result, struct problem *problem)
{
	return parse_signal(value, result, problem);
}

static int revoke_hold(struct args *args)
{
	static const struct option longs[] = {
		{ "signal", required_argument, NULL, LONG_ONLY },
		NEXT_RELEASE,
		PRIVATE_OPTION,
		{ }
	};
	static const struct syntax syntax = {
		.longs = longs,
		.option = revoke_option,
		.operands = { "NAME", "ID" },
	};
	int signo = NO_SIGNAL, status;
	struct ksem *sem;
	uint64_t id;

	if (parse_args(args, &syntax, &signo) || parse_name(args->words[0], &args->problem) ||
	    parse_number("ID", args->words[1], 0, UINT64_MAX, &id, &args->problem))
		return misuse(args);
	sem = open_named(args, args->words[0], signo == NO_SIGNAL ? 0 : KSEM_OPEN_LOOK);
	if (!sem)
		return EXIT_FAILURE;
	status = signo == NO_SIGNAL ? take_back(sem, id) : signal_holder(sem, id, signo);
	ksem_close(sem);
	return status;
}

const struct command revoke_command = {
	.name = "revoke",
	.synopsis = "[OPTION..] NAME ID",
	.summary = "End a hold or a wait, by its ID in 'ksem who'",
	.options = "  --signal SIG  send SIG to its process instead, with the caller's own rights\n"
		   "  --private     NAME is the caller's own\n"
		   "\nThe job runs on. 'ksem kill' ends it, with all its processes.\n",
	.example = "ksem revoke gpu 4711\n",
	.run = revoke_hold,
};
