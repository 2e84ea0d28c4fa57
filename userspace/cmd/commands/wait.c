// SPDX-License-Identifier: GPL-2.0-only
/* ksem wait */
#include <errno.h>
#include <unistd.h>

#include "command.h"
#include "output/explain.h"
#include "output/say.h"
#include "sem/await.h"
#include "sem/open.h"

struct patience {
	uint64_t timeout_ns;
	bool quiet;
};

static int is_idle(struct ksem *sem)
{
	struct ksem_info *info = ksem_get_info(sem);
	int idle = info ? !info->held && !info->waiters : -1;

	ksem_free(info);
	return idle;
}

static int await_idle(struct ksem *sem, const struct patience *patience)
{
	int watch = await_start(sem), status;

	if (watch < 0)
		return EXIT_FAILURE;
	status = await_state(sem, watch, patience->timeout_ns, is_idle);
	close(watch);
	if (status == EXIT_BUSY && !patience->quiet) {
		char *holders = describe_holders(sem);

		say("%s: timed out, still in use: %s", ksem_name(sem), holders);
		free(holders);
	}
	return status;
}

static int idle_option(int key, const char *value, void *result, struct problem *problem)
{
	struct patience *patience = result;

	if (key == 'w')
		return parse_duration("--timeout", value, &patience->timeout_ns, problem);
	patience->quiet = true;
	return 0;
}

static int wait_idle(struct args *args)
{
	static const struct option longs[] = {
		{ "timeout", required_argument, NULL, 'w' },
		{ "quiet", no_argument, NULL, 'q' },
		PRIVATE_OPTION,
		{ }
	};
	static const struct syntax syntax = {
		.shorts = SHORTS("w:q"),
		.longs = longs,
		.option = idle_option,
		.operands = { "NAME" },
	};
	struct patience patience = { .timeout_ns = NO_TIMEOUT };
	const char *name;
	struct ksem *sem;
	int status;

	if (parse_args(args, &syntax, &patience) || parse_name(args->words[0], &args->problem))
		return misuse(args);
	name = resolve_name(args, args->words[0]);
	if (!name)
		return EXIT_FAILURE;
	sem = ksem_open_with(name, KSEM_OPEN_LOOK, NULL);
	if (!sem && errno != ENOENT)
		return explain_open(name, KSEM_OPEN_LOOK, errno);
	/* A temporary semaphore goes with its last job, perhaps just before this call. */
	if (!sem) {
		if (!patience.quiet)
			say("warning: %s: no such semaphore, so there is nothing to wait for", name);
		return EXIT_SUCCESS;
	}
	status = await_idle(sem, &patience);
	ksem_close(sem);
	return status;
}

const struct command wait_command = {
	.name = "wait",
	.synopsis = "[OPTION..] NAME",
	.summary = "Wait until nobody holds or awaits a semaphore",
	.options = "  -w, --timeout DURATION  give up after this long, with status 75; 0 only looks\n"
		   "  -q, --quiet             say nothing on giving up, or of a missing NAME\n"
		   "      --private           NAME is the caller's own\n"
		   "\n" DURATION_HELP,
	.example = "ksem wait -w 8h gpu && ./write-report\n",
	.run = wait_idle,
};
