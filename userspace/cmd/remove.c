// SPDX-License-Identifier: GPL-2.0-only
/* ksem remove */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "explain.h"
#include "remove.h"
#include "say.h"
#include "subcommands.h"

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

static int remove_option(UNUSED int key, UNUSED const char *value, void *result,
			 UNUSED struct problem *problem)
{
	*(unsigned int *)result = KSEM_REMOVE_FORCE;
	return 0;
}

static int remove_semaphore(struct args *args)
{
	static const struct option longs[] = {
		{ "force", no_argument, NULL, 'f' },
		NEXT_RELEASE,
		PRIVATE_OPTION,
		{ }
	};
	static const struct syntax syntax = {
		.shorts = SHORTS("f"),
		.longs = longs,
		.option = remove_option,
		.operands = { "NAME" },
	};
	unsigned int flags = 0;
	struct ksem *sem;
	int status;

	if (parse_args(args, &syntax, &flags) || parse_name(args->words[0], &args->problem))
		return misuse(args);
	sem = open_named(args, args->words[0], 0);
	if (!sem)
		return EXIT_FAILURE;
	status = ksem_remove(sem, flags) ? explain_removal(sem, errno) : EXIT_SUCCESS;
	ksem_close(sem);
	return status;
}

const struct command remove_command = {
	.name = "remove",
	.synopsis = "[OPTION..] NAME",
	.summary = "Remove a semaphore",
	.options = "  -f, --force    even if it is in use: waiters fail, and holders run on\n"
		   "      --private  NAME is the caller's own\n",
	.example = "ksem remove gpu\n",
	.run = remove_semaphore,
};
