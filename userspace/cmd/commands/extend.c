// SPDX-License-Identifier: GPL-2.0-only
/* ksem extend */
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "job/limit.h"
#include "job/nested.h"
#include "output/explain.h"
#include "output/say.h"
#include "output/times.h"
#include "sem/open.h"

/* A hold's age is known only to the clock tick. */
#define TICKS_NS	(NS_PER_SECOND / 20)

struct extension {
	uint64_t id;			/* or 0 */
	uint64_t ns;
	bool from_now;
};

static const struct opt options[] = {
	{ "from-now", 0, NULL, "DURATION is the time left, which may be less than now",
	  FLAG(struct extension, from_now) },
	PRIVATE_ROW("NAME is the caller's own"),
	{ }
};

static const struct syntax syntax = {
	.options = options,
	.operands = { "NAME", "DURATION" },
	.optional = 1,
};

static int parse_extend(struct args *args, struct extension *extension)
{
	struct problem *problem = &args->problem;
	const char *duration;

	if (parse_args(args, &syntax, extension) || parse_name(args->words[0], problem))
		return -1;
	duration = args->words[args->count - 1];
	if (args->count == 2 && !duration[strspn(duration, "0123456789")])
		return refuse(problem, QUOTED " could be an ID or seconds; give DURATION with a unit",
			      duration);
	if (args->count == 3 && parse_number("ID", args->words[1], 1, UINT64_MAX, &extension->id, problem))
		return -1;
	return parse_span("DURATION", duration, false, &extension->ns, problem);
}

static int explain_extend(struct ksem *sem, const struct ksem_entry *hold, uint64_t most_ns, int error)
{
	uint64_t limit_ns = hold->age_ns + hold->expires_ns;
	char most[DURATION_SIZE], more[TIME_SIZE];
	const char *name = ksem_name(sem);

	if (error == ERANGE)
		return say("%s: that would pass its --max-hold of %s, which leaves %s more; its owner can give longer",
			   name, duration_text(most_ns, most), span_text(most_ns - MIN(most_ns, limit_ns), more));
	if (error == EPERM)
		return say("%s: permission denied: id %" PRIu64 " is another user's; the semaphore's owner may put its limit off, and root do anything",
			   name, hold->id);
	if (error == ETIME)
		return say("%s: id %" PRIu64 " has reached its limit, and is being ended", name, hold->id);
	if (error == ENOENT)
		return say("%s: id %" PRIu64 " has ended, or is no job's", name, hold->id);
	if (error == EINVAL)
		return say("%s: a hold can last 366d at most", name);
	return explain(name, error);
}

static int extend_hold(struct ksem *sem, const struct ksem_entry *hold, const struct extension *extension)
{
	uint64_t left_ns = extension->ns + (extension->from_now ? 0 : hold->expires_ns);
	uint64_t limit_ns = hold->age_ns + left_ns;
	struct ksem_info *info = ksem_get_info(sem);
	uint64_t most_ns = info ? info->max_hold_ns : 0;
	char date[TIME_SIZE];

	ksem_free(info);
	if (!extension->from_now && !(hold->flags & KSEM_WHO_MAX_HOLD))
		return say("%s: id %" PRIu64 " has no time limit; --from-now gives it one", ksem_name(sem),
			   hold->id);
	if (most_ns && limit_ns > most_ns && limit_ns - most_ns < TICKS_NS)
		limit_ns = most_ns;
	if (ksem_extend(sem, hold->id, limit_ns))
		return explain_extend(sem, hold, most_ns, errno);
	if (hold->supervisor)
		kill(hold->supervisor, SIGNAL_LIMIT_MOVED);
	printf("%s: id %" PRIu64 " ends at %s\n", ksem_name(sem), hold->id,
	       date_text(date_ns() + left_ns, false, date));
	return EXIT_SUCCESS;
}

/* A job ends at the first of its limits, so those on its other semaphores move too. */
static int extend_others(const char *name, pid_t supervisor, const struct extension *extension)
{
	struct ksem_info **all = supervisor ? ksem_list() : NULL;
	int status = EXIT_SUCCESS;

	for (size_t i = 0; all && all[i]; i++) {
		struct ksem *sem = all[i]->holders && strcmp(all[i]->name, name) ?
				   ksem_open_with(all[i]->name, KSEM_OPEN_LOOK, NULL) : NULL;
		struct ksem_entry **holds = sem ? ksem_holders(sem) : NULL;

		for (size_t j = 0; holds && holds[j]; j++)
			if (holds[j]->supervisor == supervisor && holds[j]->flags & KSEM_WHO_MAX_HOLD)
				status |= extend_hold(sem, holds[j], extension);
		ksem_free(holds);
		ksem_close(sem);
	}
	ksem_free(all);
	return status;
}

/* The job that the caller is in, or else its user's only hold. Reports that there is none. */
static const struct ksem_entry *choose_hold(const char *name, struct ksem_entry **holds, uint64_t id)
{
	const struct ksem_entry *hold = id ? find_entry(holds, id) : holds[0];

	if (id && hold && !(hold->flags & KSEM_WHO_WAITING))
		return hold;
	if (!id && hold && (select_enclosing(holds) || !holds[1]))
		return holds[0];
	if (id)
		say("%s: no hold has id %" PRIu64 "; see 'ksem who %s'", name, id, name);
	else if (hold)
		say("%s: you have several holds; give an ID from 'ksem who %s'", name, name);
	else
		say("%s: you hold none of it; for another user's hold, give its ID from 'ksem who %s'",
		    name, name);
	return NULL;
}

static int extend(struct args *args)
{
	struct extension extension = { };
	const struct ksem_entry *hold;
	struct ksem_entry **holds;
	struct ksem *sem;
	int status;

	if (parse_extend(args, &extension))
		return misuse(args);
	sem = open_named(args, args->words[0], KSEM_OPEN_USE);
	if (!sem)
		return EXIT_FAILURE;
	holds = extension.id ? visible_entries(sem) : own_holds(sem);
	if (!holds)
		explain(ksem_name(sem), errno);
	hold = holds ? choose_hold(ksem_name(sem), holds, extension.id) : NULL;
	status = !hold ? EXIT_FAILURE : extend_hold(sem, hold, &extension) ?:
		 extend_others(ksem_name(sem), hold->supervisor, &extension);
	ksem_free(holds);
	ksem_close(sem);
	return status;
}

const struct command extend_command = {
	.name = "extend",
	.synopsis = "[OPTION..] NAME [ID] DURATION",
	.summary = "Put off the time limit of a job or a reservation",
	.syntax = &syntax,
	.notes = "Without ID, that of the job around the caller, or the caller's only one. Only the\n"
		 "semaphore's owner may go past its --max-hold.\n" DURATION_HELP,
	.example = "ksem extend gpu 30m\nksem extend --from-now gpu \"$id\" 2h\n",
	.run = extend,
};
