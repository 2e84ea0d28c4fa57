// SPDX-License-Identifier: GPL-2.0-only
/* ksem release: permits of another process or of an unowned semaphore, or a reservation. */
#include <errno.h>
#include <limits.h>
#include <string.h>

#include "command.h"
#include "job/process.h"
#include "job/reservation.h"
#include "output/explain.h"
#include "output/say.h"
#include "parse/request.h"
#include "parse/size.h"
#include "sem/open.h"

struct release {
	int pid, pidfd;
	const char *label;	/* or NULL */
	uint64_t need;		/* or 0 */
	bool all;
	unsigned int permits;	/* 0 if no :N was given */
	struct ksem *sem;
};

static int take_need(const struct given *given)
{
	return parse_size(given->what, given->text, given->field, given->problem);
}

static const struct opt options[] = {
	{ "pid", 0, "PID", "who holds them; not for a reservation or an unowned semaphore",
	  INTEGER(struct release, pid, 1, INT_MAX) },
	{ "slot", 0, "LABEL", "only permits of this slot", TEXT(struct release, label) },
	{ "need", 0, "SIZE", "only PID's parts of that slot that are this large",
	  .take = take_need, FIELD(struct release, need, uint64_t) },
	{ "all", 0, NULL, "all that PID holds, even on several slots; or all reservations", FLAG(struct release, all) },
	PRIVATE_ROW("NAME is the caller's own"),
	/* So that a script can give "acquire" and "release" the same options. */
	SHARED_ROW("changes nothing here"),
	{ }
};

static const struct syntax syntax = { .options = options, .operands = { "NAME" } };

static int parse_release(struct args *args, struct release *release, struct request *request)
{
	struct problem *problem = &args->problem;

	if (parse_args(args, &syntax, release) || parse_request(args->words[0], request, problem))
		return -1;
	if (request->count > 1)
		return refuse(problem, "name one semaphore at a time");
	if (request->nr_terms > 1 || request->terms->length)
		return refuse(problem, "name the slot with --slot LABEL");
	release->permits = request->wants->permits;
	if (release->all && (release->label || release->permits))
		return refuse(problem, "--all goes with --pid PID or alone, and with neither --slot nor :N");
	if (release->label && strchr(release->label, ','))
		return refuse(problem, "--slot takes one label");
	if (release->need && !(release->label && release->pid))
		return refuse(problem, "--need goes with --pid PID and --slot LABEL");
	return release->label ? parse_choice("--slot", release->label, 1, problem) : 0;
}

/* Without read permission, only the counts can show that there is nothing to choose. */
static int check_hidden_choice(const struct release *release)
{
	struct ksem_info *info = ksem_get_info(release->sem);
	bool choice = !info || (info->nr_slots && info->held > 1);

	ksem_free(info);
	if (!choice)
		return EXIT_SUCCESS;
	return say("%s: its mode hides which slots process %d holds; name one with --slot LABEL, or say --all",
		   ksem_name(release->sem), release->pid);
}

/* To guess among several slots could free a device that the process still uses. */
static int check_choice(const struct release *release)
{
	struct ksem_entry **holds = ksem_holders(release->sem);
	int status = holds ? EXIT_SUCCESS : check_hidden_choice(release);

	for (size_t i = 0; holds && holds[i] && !status; i++)
		if (holds[i]->pid == release->pid && strchr(holds[i]->slots, ',') &&
		    release->permits < holds[i]->permits)
			status = say("%s: process %d holds the slots %.400s; name one with --slot LABEL, or say --all",
				     ksem_name(release->sem), release->pid, holds[i]->slots);
	ksem_free(holds);
	return status;
}

static int explain_release(const struct release *release, unsigned int permits, int error)
{
	const char *name = ksem_name(release->sem), *label = release->label ?: "";
	const char *on = release->need ? " with that need of the slot " : *label ? " of the slot " : "";

	if (error == EOVERFLOW)
		return say("%s: releasing %u would pass its limit; see 'ksem list %s'", name, permits,
			   name);
	if (error == ESRCH || (error == EPERM && signal_process(release->pidfd, 0)))
		return explain_process(name, release->pid, error);
	if (error != EPERM)
		return explain(name, error);
	if (permits > 1)
		return say("%s: process %d holds fewer than %u permits%s%s; see 'ksem who %s'", name,
			   release->pid, permits, on, label, name);
	return say("%s: process %d holds no permits%s%s; see 'ksem who %s'", name, release->pid, on,
		   label, name);
}

static int give_back(const struct release *release)
{
	unsigned int permits = release->pid ? release->permits : release->permits ?: 1;
	struct ksem_options how = {
		.flags = (release->pid ? KSEM_PIDFD : 0) | (permits ? 0 : KSEM_ALL) | KSEM_NEED,
		.pidfd = release->pidfd,
		.need = release->need,
	};

	if (release->pid && !release->all && !release->label && check_choice(release))
		return EXIT_FAILURE;
	if (ksem_release_with(release->sem, permits, release->label, &how) < 0)
		return explain_release(release, permits, errno);
	return EXIT_SUCCESS;
}

static int release_held(struct args *args, struct release *release)
{
	const char *name = ksem_name(release->sem);
	int status;

	if (!release->pid && !(kind_of(release->sem) & KSEM_KIND_UNOWNED))
		refuse(&args->problem, "%syour permits belong to a process; give --pid PID, in a shell --pid $$",
		       release->permits ? "" : "you have no reservation of it, so ");
	else if (!release->pid && (release->all || release->label))
		refuse(&args->problem, "it is unowned, so leave out --all and --slot");
	if (*args->problem.text)
		return misuse(args);
	status = check_pid_option(args, release->sem, release->pid);
	if (!status && release->pid)
		release->pidfd = open_process(name, release->pid);
	return status ?: release->pidfd < 0 ? EXIT_FAILURE : give_back(release);
}

static int release_permits(struct args *args)
{
	struct release release = { };
	struct request request;
	int status;

	if (parse_release(args, &release, &request))
		return misuse(args);
	release.sem = open_named(args, request.wants->name, KSEM_OPEN_USE);
	if (!release.sem)
		return EXIT_FAILURE;
	if (!release.pid && !release.permits && has_reservation(release.sem))
		status = release_reservations(release.sem, release.label, release.all);
	else
		status = release_held(args, &release);
	ksem_close(release.sem);
	return status;
}

const struct command release_command = {
	.name = "release",
	.synopsis = "[--pid PID] [OPTION..] NAME[:N]",
	.summary = "Give back a process's permits, or end a reservation",
	.syntax = &syntax,
	.notes = "Without :N, all that PID holds; of an unowned semaphore, 1. A process that holds\n"
		 "several slots needs --slot or --all. Without --pid, the caller's reservation.\n",
	.example = "ksem release --pid $$ --slot \"$port\" boards\n",
	.run = release_permits,
};
