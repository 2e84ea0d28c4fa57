// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "job/journal.h"
#include "job/limit.h"
#include "job/need.h"
#include "job/process.h"
#include "job/reservation.h"
#include "job/sharers.h"
#include "output/explain.h"
#include "output/say.h"
#include "sem/await.h"

#define SIGNAL_RELEASE	SIGUSR1
/* Nothing tells a supervisor that its hold was revoked. */
#define PAUSE_MAX_NS	(60 * NS_PER_SECOND)
#define RELEASE_MS	5000

/* The supervisor */

static bool is_listed(const struct wait *wait)
{
	struct ksem_entry **holds = own_holds(wait->claims->sem);
	bool listed = !holds || find_entry(holds, wait->grants->id);

	ksem_free(holds);
	return listed;
}

/* Returns the signal that ends the reservation, or 0 if it was revoked. */
static int await_signal(const struct wait *wait, siginfo_t *info)
{
	static const int wanted[] = { SIGTERM, SIGNAL_RELEASE, SIGNAL_LIMIT_MOVED };
	struct limit limit;
	sigset_t signals;

	sigemptyset(&signals);
	for (size_t i = 0; i < ARRAY_SIZE(wanted); i++)
		sigaddset(&signals, wanted[i]);
	limit_start(&limit, wait);
	while (is_listed(wait)) {
		uint64_t now, ns;
		int signo;

		if (limit_check(&limit, wait) == LIMIT_NEAR)
			warn_sharers(wait, limit.left_ns);
		now = now_ns();
		ns = MIN(MAX(limit.check_ns, now) - now, PAUSE_MAX_NS);
		signo = sigtimedwait(&signals, info,
				     &(struct timespec){ ns / NS_PER_SECOND, ns % NS_PER_SECOND });
		if (signo > 0 && signo != SIGNAL_LIMIT_MOVED)
			return signo;
	}
	return 0;
}

static uint64_t grace_of(struct ksem *sem, enum cause cause)
{
	struct ksem_info *info = ksem_get_info(sem);
	uint64_t ns = info && info->max_hold_ns ? info->grace_ns : KSEM_GRACE_DEFAULT_NS;

	ksem_free(info);
	/* "ksem kill" gives this process no longer than the usual grace. */
	return cause == CAUSE_KILL ? KSEM_GRACE_DEFAULT_NS * 9 / 10 : ns;
}

/* @wait has one claim. Its caller reads from @report: an errno, or 0. */
static __attribute__((noreturn)) void supervise_reservation(const struct wait *wait, int keep, int report)
{
	struct ending ending = { .uid = NO_USER };
	int null = open("/dev/null", O_RDWR);
	struct record record;
	siginfo_t info;
	int error;

	setsid();
	record_begin(&record, wait, NULL);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		dup2(null, fd);
	error = chdir("/") || ksem_supervise_user(keep) ? errno : 0;
	if (write(report, &error, sizeof(error)) < 0 || error)
		_exit(EXIT_FAILURE);
	close(report);
	if (await_signal(wait, &info) == SIGTERM) {
		ending.cause = info.si_code == SI_KERNEL ? CAUSE_LIMIT : CAUSE_KILL;
		ending.uid = info.si_code == SI_KERNEL ? NO_USER : info.si_uid;
		end_sharers(wait, grace_of(wait->claims->sem, ending.cause));
	}
	record_end(&record, &ending);
	_exit(EXIT_SUCCESS);
}

/* Returns the supervisor, or -1 with errno set. */
static pid_t start_one(const struct wait *all, size_t index)
{
	int keep = ksem_keep(all->claims[index].sem, 0), report[2], error = ECHILD;
	struct wait one = *all;
	pid_t pid;

	one.claims += index;
	one.choices += index;
	one.grants += index;
	one.count = 1;
	if (keep < 0 || pipe2(report, O_CLOEXEC))
		return -1;
	pid = fork();
	if (!pid) {
		close(report[0]);
		supervise_reservation(&one, keep, report[1]);
	}
	close(report[1]);
	if (pid < 0 || read(report[0], &error, sizeof(error)) < 0)
		error = errno;
	close(report[0]);
	close(keep);
	errno = error;
	return error ? -1 : pid;
}

int start_reservations(const struct wait *wait)
{
	pid_t supervisors[REQUEST_MAX];
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	for (size_t i = 0; i < wait->count; i++) {
		supervisors[i] = start_one(wait, i);
		if (supervisors[i] > 0)
			continue;
		say("%s: cannot start the reservation's process: %s", ksem_name(wait->claims[i].sem),
		    strerror(errno));
		while (i--)
			kill(supervisors[i], SIGNAL_RELEASE);
		return EXIT_FAILURE;
	}
	return EXIT_SUCCESS;
}

/* Running under one */

static bool is_taken(const struct ksem_claim *claim, const char *label)
{
	for (unsigned int i = 0; i < claim->nr_slots; i++)
		if (has_item(claim->slots[i].label, label))
			return true;
	return false;
}

/* Gives @claim up to @left permits of @hold that are on @wants. Returns how many are still left. */
static unsigned int take_slots(struct ksem_claim *claim, const struct choice *choice,
			       const struct ksem_entry *hold, const char *wants, unsigned int left)
{
	const char *label = hold->slots, *permits = hold->slot_permits, *needs = hold->slot_needs;

	for (; left && *label;
	     label = next_item(label), permits = next_item(permits), needs = next_item(needs)) {
		unsigned int there = choice->distinct ? 1 : strtoul(permits, NULL, 10);
		uint64_t part = strtoull(needs, NULL, 10);
		struct ksem_slot *slot = &claim->slots[claim->nr_slots];

		if ((wants && !has_item(wants, label)) || is_taken(claim, label) ||
		    (part && (!choice->need || choice->need > part)) || claim->nr_slots == claim->room)
			continue;
		copy_item(slot->label, label);
		slot->permits = MIN(left, there);
		left -= slot->permits;
		claim->nr_slots++;
	}
	return left;
}

static bool suits(struct ksem_claim *claim, const struct choice *choice, const struct ksem_entry *hold)
{
	unsigned int left = claim->permits;

	if (!*hold->slots)
		return !choice->wants && !choice->with && hold->permits >= left;
	for (size_t i = 0; choice->nr_kinds > 1 && i < choice->nr_kinds; i++)
		if (take_slots(claim, choice, hold, choice->kinds[i].labels, choice->kinds[i].permits))
			return false;
	if (choice->nr_kinds > 1)
		return true;
	if (choice->with)
		left = take_slots(claim, choice, hold, choice->with, left);
	return (!choice->with || claim->nr_slots) && !take_slots(claim, choice, hold, choice->wants, left);
}

static bool is_reservation(const struct ksem_entry *hold)
{
	return hold->flags & KSEM_WHO_FOR_USER;
}

bool has_reservation(struct ksem *sem)
{
	struct ksem_entry **holds = own_holds(sem);
	bool has = false;

	for (size_t i = 0; holds && holds[i]; i++)
		has |= is_reservation(holds[i]);
	ksem_free(holds);
	return has;
}

bool use_reservation(struct wait *wait, size_t index)
{
	struct ksem_claim *claim = &wait->claims[index];
	struct ksem_entry **holds = own_holds(claim->sem);
	int keep = -1;

	for (size_t i = 0; holds && holds[i] && keep < 0; i++) {
		const struct ksem_entry *hold = holds[i];

		if (!is_reservation(hold) || (hold->flags & KSEM_WHO_MAX_HOLD && !hold->expires_ns))
			continue;
		if (suits(claim, &wait->choices[index], hold) && take_part_of(&wait->choices[index], hold))
			keep = ksem_keep(claim->sem, hold->id);
		if (keep < 0)
			claim->nr_slots = 0;
		else
			wait->grants[index] = (struct grant){
				.id = hold->id, .reservation = keep, .borrowed = true, .limited = true,
			};
	}
	ksem_free(holds);
	return keep >= 0;
}

/* Releasing */

static int release_one(struct ksem *sem, const struct ksem_entry *hold)
{
	struct pollfd exit = { .fd = try_open_process(hold->supervisor), .events = POLLIN };
	struct ksem_entry **holds = own_holds(sem);
	const struct ksem_entry *still = find_entry(holds, hold->id);
	/* If it still has that supervisor, the pid had not been used again. */
	bool ended = holds && (!still || !is_reservation(still));

	ksem_free(holds);
	if (!ended && (exit.fd < 0 || signal_process(exit.fd, SIGNAL_RELEASE)))
		return say("%s: the process of reservation %" PRIu64 " is out of reach; release it from where it was made",
			   ksem_name(sem), hold->id);
	if (!ended)
		poll(&exit, 1, RELEASE_MS);
	close(exit.fd);
	holds = own_holds(sem);
	if (find_entry(holds, hold->id))
		say("%s: released; it comes free once the jobs and open devices under it have gone",
		    ksem_name(sem));
	ksem_free(holds);
	return EXIT_SUCCESS;
}

static bool is_meant(const struct ksem_entry *hold, const char *label)
{
	return is_reservation(hold) && (!label || has_item(hold->slots, label));
}

int release_reservations(struct ksem *sem, const char *label, bool all)
{
	struct ksem_entry **holds = own_holds(sem);
	int status = EXIT_SUCCESS;
	size_t count = 0;
	bool by_slot = false;

	if (!holds)
		return explain(ksem_name(sem), errno);
	for (size_t i = 0; holds[i]; i++) {
		count += is_meant(holds[i], label);
		by_slot |= *holds[i]->slots;
	}
	if (!count)
		status = say("%s: you have no reservation of the slot %s; see 'ksem who %s'",
			     ksem_name(sem), label, ksem_name(sem));
	else if (count > 1 && !all && !label)
		status = say("%s: you have %zu reservations; %ssay --all", ksem_name(sem), count,
			     by_slot ? "name one with --slot LABEL, or " : "");
	for (size_t i = 0; holds[i] && !status; i++)
		if (is_meant(holds[i], label))
			status = release_one(sem, holds[i]);
	ksem_free(holds);
	return status;
}
