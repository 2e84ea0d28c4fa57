// SPDX-License-Identifier: GPL-2.0-only
/* ksem remove */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "command.h"
#include "commands/remove.h"
#include "output/explain.h"
#include "output/say.h"
#include "sem/open.h"

static int explain_gated(const char *name)
{
	struct ksem_gate **gates = ksem_gate_list();
	const char *gate = "GATE";

	for (size_t i = 0; gates && gates[i]; i++)
		if (!strcmp(gates[i]->semaphore, name))
			gate = gates[i]->name;
	say("%s: it has a gate; first run 'ksem gate remove %s'", name, gate);
	ksem_free(gates);
	return EXIT_FAILURE;
}

int explain_removal(struct ksem *sem, int error)
{
	char *holders;

	if (error == EPERM)
		return explain_not_owner(sem, "remove");
	if (error != EBUSY)
		return explain(ksem_name(sem), error);
	if (kind_of(sem) & KSEM_KIND_GATED)
		return explain_gated(ksem_name(sem));
	holders = describe_holders(sem);
	say("%s: in use: %s; try again later, or add --force", ksem_name(sem), holders);
	free(holders);
	return EXIT_FAILURE;
}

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
