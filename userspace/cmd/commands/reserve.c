// SPDX-License-Identifier: GPL-2.0-only
/* ksem reserve */
#include <inttypes.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "job/choice.h"
#include "job/devices.h"
#include "job/journal.h"
#include "job/process.h"
#include "job/reservation.h"
#include "job/wait.h"
#include "output/explain.h"
#include "output/say.h"
#include "output/times.h"

static const struct opt options[] = {
	{ "for", 0, "DURATION", "how long; by default, the semaphore's --max-hold",
	  .take = take_max_hold, FIELD(struct wait, max_hold_ns, uint64_t) },
	{ .table = wait_options },
	{ }
};

static const struct syntax syntax = { .options = options, .operands = { "REQUEST" } };

/* Returns 0 or the exit status. */
static int prepare(struct args *args, struct wait *wait, const struct request *request)
{
	if (open_claims(wait, args, request, NULL) || choose_slots(wait, request) ||
	    check_max_hold(wait, "--for"))
		return EXIT_FAILURE;
	for (size_t i = 0; i < wait->count; i++) {
		unsigned int kind = kind_of(wait->claims[i].sem);

		args->subject = ksem_name(wait->claims[i].sem);
		if (kind & KSEM_KIND_UNOWNED)
			return say("%s: it is unowned, so nobody can hold it", args->subject);
		if (!wait->max_hold_ns && !(kind & KSEM_KIND_MAX_HOLD)) {
			refuse(&args->problem, "it has no time limit, so say how long with --for DURATION");
			return misuse(args);
		}
	}
	return 0;
}

static void announce(const struct ksem_claim *claim, uint64_t id)
{
	struct ksem_entry **holds = own_holds(claim->sem);
	const struct ksem_entry *hold = find_entry(holds, id);
	char *devices = join_devices(claim, 1), date[TIME_SIZE];
	const char *name = ksem_name(claim->sem);

	if (hold)
		say("%s: yours until %s, as id %" PRIu64 "%s%s; 'ksem release %s' ends it sooner", name,
		    date_text(date_ns() + hold->expires_ns, false, date), id, devices ? ", with " : "",
		    devices ?: "", name);
	free(devices);
	ksem_free(holds);
}

static int take(struct wait *wait)
{
	enum outcome outcome;

	prctl(PR_SET_NAME, RESERVATION_NAME);
	outcome = wait_acquire(wait);
	if (outcome != GRANTED)
		return outcome == BUSY ? wait->busy_status : EXIT_FAILURE;
	find_grants(wait);
	if (print_labels(wait) || start_reservations(wait))
		return EXIT_FAILURE;
	for (size_t i = 0; i < wait->count; i++)
		if (wait->verbose || (!wait->quiet && isatty(STDERR_FILENO)))
			announce(&wait->claims[i], wait->grants[i].id);
	return EXIT_SUCCESS;
}

static int reserve(struct args *args)
{
	struct wait wait = WAIT_INIT;
	struct request request;
	int status;

	if (parse_args(args, &syntax, &wait) || wait_check(&wait, &args->problem) ||
	    parse_request(args->words[0], &request, &args->problem))
		return misuse(args);
	/* The reservation's process outlives the caller, and must keep none of its files open. */
	close_all_but((int[]){ STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO }, 3);
	fill_standard_descriptors();
	status = prepare(args, &wait, &request) ?: take(&wait);
	close_claims(&wait);
	return status;
}

const struct command reserve_command = {
	.name = "reserve",
	.synopsis = "--for DURATION [OPTION..] REQUEST",
	.summary = "Hold permits for all of one's sessions, for a time",
	.syntax = &syntax,
	.notes = REQUEST_HELP
		 "The user's programs then pass the gates, and their jobs run under it. At its time\n"
		 "those that still use it are ended. 'ksem release NAME' ends it sooner.\n",
	.example = "ksem reserve --for 2h 'boards=rpi-*'\n",
	.run = reserve,
};
