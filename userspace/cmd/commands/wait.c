// SPDX-License-Identifier: GPL-2.0-only
/* ksem wait */
#include <errno.h>
#include <limits.h>
#include <unistd.h>

#include "command.h"
#include "job/await-jobs.h"
#include "output/explain.h"
#include "output/say.h"
#include "sem/await.h"
#include "sem/open.h"

struct patience {
	uint64_t timeout_ns;
	bool quiet, missing_ok;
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

static const struct opt options[] = {
	{ "timeout", 'w', "DURATION", "give up after this long, with status 75; 0 only checks",
	  DURATION(struct patience, timeout_ns) },
	{ "quiet", 'q', NULL, "say nothing on giving up, or of jobs that failed", FLAG(struct patience, quiet) },
	{ "missing-ok", 0, NULL, "succeed if there is no NAME, as after a temporary one's last job",
	  FLAG(struct patience, missing_ok) },
	PRIVATE_ROW("NAME is the caller's own"),
	{ }
};

static const struct syntax syntax = { .options = options, .operands = { "NAME" }, .optional = INT_MAX };

static int await_ids(struct args *args, const char *name, const struct patience *patience)
{
	uint64_t *ids = must(calloc(args->count, sizeof(*ids)));
	int status = 0;

	for (int i = 1; i < args->count && !status; i++)
		status = parse_number("ID", args->words[i], 1, UINT64_MAX, &ids[i - 1], &args->problem);
	status = status ? misuse(args) :
			  await_jobs(name, ids, args->count - 1, patience->timeout_ns, patience->quiet);
	free(ids);
	return status;
}

static int wait_idle(struct args *args)
{
	struct patience patience = { .timeout_ns = NO_TIMEOUT };
	const char *name;
	struct ksem *sem;
	int status;

	if (parse_args(args, &syntax, &patience) || parse_name(args->words[0], &args->problem))
		return misuse(args);
	name = resolve_name(args, args->words[0]);
	if (!name)
		return EXIT_FAILURE;
	if (args->count > 1)
		return await_ids(args, name, &patience);
	sem = ksem_open_with(name, KSEM_OPEN_LOOK, NULL);
	if (!sem && errno != ENOENT)
		return explain_open(name, KSEM_OPEN_LOOK, errno);
	if (!sem && patience.missing_ok)
		return EXIT_SUCCESS;
	if (!sem)
		return say("%s: no such semaphore; see 'ksem list', or add --missing-ok for a temporary one, which goes with its last job",
			   name);
	status = await_idle(sem, &patience);
	ksem_close(sem);
	return status;
}

const struct command wait_command = {
	.name = "wait",
	.synopsis = "[OPTION..] NAME [ID..]",
	.summary = "Wait for some jobs, or until nobody uses a semaphore",
	.syntax = &syntax,
	.notes = "With IDs, the exit status is that of the first of those jobs that failed.\n"
		 DURATION_HELP,
	.example = "ksem wait -w 8h gpu && ./write-report\n"
		   "ksem wait gpu \"$(ksem run --detach gpu -- ./train)\"\n",
	.run = wait_idle,
};
