// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "job/claims.h"
#include "output/say.h"
#include "output/text.h"
#include "output/times.h"
#include "sem/open.h"

int open_claims(struct wait *wait, const struct args *args, const struct request *request,
		const unsigned int *limit)
{
	wait->nonblock |= wait->timed && !wait->timeout_ns;
	wait->claims = must(calloc(request->count, sizeof(*wait->claims)));
	wait->choices = must(calloc(request->count, sizeof(*wait->choices)));
	wait->grants = must(calloc(request->count, sizeof(*wait->grants)));
	for (; wait->count < request->count; wait->count++) {
		const struct want *want = &request->wants[wait->count];
		struct ksem_claim *claim = &wait->claims[wait->count];

		claim->sem = open_for_use(args, want->name, limit);
		if (!claim->sem)
			return EXIT_FAILURE;
		claim->permits = want->permits ? want->permits : 1;
		claim->room = claim->permits < KSEM_SLOTS_MAX ? claim->permits : KSEM_SLOTS_MAX;
		claim->slots = must(calloc(claim->room, sizeof(*claim->slots)));
		wait->grants[wait->count].reservation = -1;
	}
	return 0;
}

static void free_choice(struct choice *choice)
{
	for (size_t i = 0; i < choice->nr_kinds; i++)
		free(choice->kinds[i].labels);
	free(choice->kinds);
	free(choice->wants);
}

static bool is_narrow(const struct choice *choice)
{
	return choice->wants || choice->with || choice->distinct || choice->need;
}

void close_claims(struct wait *wait)
{
	for (size_t i = 0; i < wait->count; i++) {
		ksem_close(wait->claims[i].sem);
		free(wait->claims[i].slots);
		free_choice(&wait->choices[i]);
	}
	free(wait->grants);
	free(wait->choices);
	free(wait->claims);
}

bool may_have_to_wait(const struct wait *wait)
{
	bool may = false;

	for (size_t i = 0; !may && i < wait->count; i++) {
		struct ksem_info *info = ksem_get_info(wait->claims[i].sem);

		may = !info || is_narrow(&wait->choices[i]) || info->waiters || *info->sizes ||
		      info->free < wait->claims[i].permits || info->rate ||
		      (info->held && info->per_user != KSEM_UNLIMITED);
		may &= !wait->grants[i].borrowed;
		ksem_free(info);
	}
	return may && !wait->nonblock;
}

int check_max_hold(const struct wait *wait, const char *what)
{
	int status = EXIT_SUCCESS;

	for (size_t i = 0; wait->max_hold_ns && i < wait->count && !status; i++) {
		struct ksem_info *info = ksem_get_info(wait->claims[i].sem);
		char most[DURATION_SIZE];

		if (info && info->max_hold_ns && info->max_hold_ns < wait->max_hold_ns)
			status = say("%s: %s is more than the %s that it allows; its owner can give a hold longer with 'ksem extend'",
				     info->name, what, duration_text(info->max_hold_ns, most));
		ksem_free(info);
	}
	return status;
}

struct ksem_entry **own_holds(struct ksem *sem)
{
	return ksem_who_with(sem, KSEM_ONLY_HOLDERS | KSEM_ONLY_OWN);
}

struct ksem_entry **visible_entries(struct ksem *sem)
{
	return ksem_who(sem) ?: ksem_who_with(sem, KSEM_ONLY_OWN);
}

struct ksem_entry *find_entry(struct ksem_entry **entries, uint64_t id)
{
	while (entries && *entries && (*entries)->id != id)
		entries++;
	return entries ? *entries : NULL;
}

static void find_grant(struct grant *grant, struct ksem *sem, pid_t pid)
{
	struct ksem_entry **holds = own_holds(sem);

	for (size_t i = 0; holds && holds[i]; i++) {
		if (holds[i]->pid == pid && !(holds[i]->flags & (KSEM_WHO_GATE | KSEM_WHO_RELEASED))) {
			grant->id = holds[i]->id;
			grant->limited = holds[i]->flags & KSEM_WHO_MAX_HOLD;
		}
	}
	ksem_free(holds);
}

static void tell_grant(const struct wait *wait, size_t index)
{
	const struct ksem_claim *claim = &wait->claims[index];
	const struct grant *grant = &wait->grants[index];
	char *labels = join_labels(claim, 1), id[48] = "", date[TIME_SIZE], span[TIME_SIZE];

	if (grant->id)
		snprintf(id, sizeof(id), ", %s %" PRIu64, grant->borrowed ? "under reservation" : "as id",
			 grant->id);
	say("%s: wait ended at %s, after %s; granted %u permit%s%s%s%s", ksem_name(claim->sem),
	    date_text(date_ns(), false, date), span_text(wait->waited_ns, span), claim->permits,
	    claim->permits > 1 ? "s" : "", labels ? " on " : "", labels ?: "",
	    grant->borrowed && !grant->id ? ", under the enclosing job" : id);
	free(labels);
}

void find_grants(struct wait *wait)
{
	for (size_t i = 0; i < wait->count; i++) {
		if (!wait->grants[i].borrowed)
			find_grant(&wait->grants[i], wait->claims[i].sem, wait->pid ?: getpid());
		if (wait->verbose)
			tell_grant(wait, i);
	}
}

bool has_own_hold(const struct wait *wait)
{
	for (size_t i = 0; i < wait->count; i++)
		if (!wait->grants[i].borrowed)
			return true;
	return false;
}

void give_back_claim(const struct wait *wait, const struct ksem_claim *claim)
{
	struct ksem_options options = {
		.flags = KSEM_NEED | (wait->pid ? KSEM_PIDFD : 0),
		.pidfd = wait->pidfd,
		.need = wait->choices[claim - wait->claims].need,
	};

	for (unsigned int i = 0; i < claim->nr_slots; i++)
		ksem_release_with(claim->sem, claim->slots[i].permits, claim->slots[i].label, &options);
	if (!claim->nr_slots)
		ksem_release_with(claim->sem, claim->permits, NULL, &options);
}

int print_labels(const struct wait *wait)
{
	char *labels = join_labels(wait->claims, wait->count);

	if (!labels)
		return 0;
	if (isatty(STDOUT_FILENO))
		put_printable(labels, stdout);
	else
		fputs(labels, stdout);
	putchar('\n');
	free(labels);
	return fflush(stdout) || ferror(stdout);
}

static int compare_labels(const void *a, const void *b)
{
	return strcmp(a, b);
}

static void leave_label(UNUSED void *label)
{
}

char *join_labels(const struct ksem_claim *claims, size_t count)
{
	size_t labels = 0;
	char *list, *end;
	void *seen = NULL;

	for (size_t i = 0; i < count; i++)
		labels += claims[i].nr_slots;
	if (!labels)
		return NULL;
	list = must(calloc(labels, KSEM_LABEL_SIZE));
	end = list;
	for (size_t i = 0; i < count; i++) {
		for (unsigned int j = 0; j < claims[i].nr_slots; j++) {
			const char *label = claims[i].slots[j].label;
			const char **first = must(tsearch(label, &seen, compare_labels));

			if (*first != label)
				continue;
			if (end > list)
				*end++ = ',';
			end = stpcpy(end, label);
		}
	}
	tdestroy(seen, leave_label);
	return list;
}
