// SPDX-License-Identifier: GPL-2.0-only
/* ksem remove */
#include <errno.h>
#include <stdlib.h>

#include "command.h"
#include "output/explain.h"
#include "sem/open.h"

struct removal {
	bool force;
};

static const struct opt options[] = {
	{ "force", 'f', NULL, "even if it is in use: waiters fail, and holders run on",
	  FLAG(struct removal, force) },
	PRIVATE_ROW("NAME is the caller's own"),
	{ }
};

static const struct syntax syntax = { .options = options, .operands = { "NAME" } };

static int remove_semaphore(struct args *args)
{
	struct removal removal = { };
	struct ksem *sem;
	int status;

	if (parse_args(args, &syntax, &removal) || parse_name(args->words[0], &args->problem))
		return misuse(args);
	sem = open_named(args, args->words[0], 0);
	if (!sem)
		return EXIT_FAILURE;
	status = ksem_remove(sem, removal.force ? KSEM_REMOVE_FORCE : 0) ?
		 explain_removal(sem, errno) : EXIT_SUCCESS;
	ksem_close(sem);
	return status;
}

const struct command remove_command = {
	.name = "remove",
	.synopsis = "[OPTION..] NAME",
	.summary = "Remove a semaphore",
	.syntax = &syntax,
	.example = "ksem remove gpu\n",
	.run = remove_semaphore,
};
