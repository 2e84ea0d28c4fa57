// SPDX-License-Identifier: GPL-2.0-only
/* ksem priority */
#include <errno.h>
#include <inttypes.h>

#include "command.h"
#include "output/explain.h"
#include "output/say.h"
#include "output/users.h"
#include "sem/open.h"

static int explain_priority(struct ksem *sem, uint64_t id, int error)
{
	const char *name = ksem_name(sem);
	struct ksem_stat *stat;

	if (error == ENOENT)
		return say("%s: no waiting request has id %" PRIu64 "; it may hold its permits by now, or have ended; see 'ksem who %s'",
			   name, id, name);
	if (error != EPERM)
		return explain(name, error);
	stat = must(ksem_get_stat(sem));
	say("%s: permission denied: a user may only lower a request of their own; the rest is for its owner, %s, or needs CAP_SYS_NICE",
	    name, user_name(stat->owner));
	ksem_free(stat);
	return EXIT_FAILURE;
}

static const struct opt options[] = { PRIVATE_ROW("NAME is the caller's own"), { } };

static const struct syntax syntax = {
	.options = options,
	.operands = { "NAME", "ID", "N" },
	.negatives = true,
};

static int parse_change(struct args *args, uint64_t *id, int *priority)
{
	struct problem *problem = &args->problem;

	if (parse_args(args, &syntax, NULL) || parse_name(args->words[0], problem) ||
	    parse_number("ID", args->words[1], 0, UINT64_MAX, id, problem))
		return -1;
	return parse_integer("the priority", args->words[2], -KSEM_PRIORITY_MAX, KSEM_PRIORITY_MAX,
			     priority, problem);
}

static int change_priority(struct args *args)
{
	int priority = 0, status;
	struct ksem *sem;
	uint64_t id;

	if (parse_change(args, &id, &priority))
		return misuse(args);
	sem = open_named(args, args->words[0], 0);
	if (!sem)
		return EXIT_FAILURE;
	status = ksem_set_priority(sem, id, priority) ? explain_priority(sem, id, errno) : 0;
	ksem_close(sem);
	return status;
}

const struct command priority_command = {
	.name = "priority",
	.synopsis = "[--private] NAME ID N",
	.summary = "Change a waiting request's priority, by its ID in 'ksem who'",
	.syntax = &syntax,
	.notes = "N is from -100 to 100, and higher goes first. Users may lower their own\n"
		 "requests; the semaphore's owner may change any.\n",
	.example = "id=$(ksem run --detach gpu -- ./train); ksem priority gpu \"$id\" -10\n",
	.run = change_priority,
};
