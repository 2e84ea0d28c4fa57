// SPDX-License-Identifier: GPL-2.0-only
/*
 * The latest start is found by playing the queue through, with every job ahead running until it is
 * killed. Where that cannot give a sure bound, there is none.
 */
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "job/position.h"
#include "output/say.h"
#include "output/times.h"
#include "output/users.h"

#define NEVER		UINT64_MAX
#define STEPS_MAX	(1 << 20)	/* permits times entries */
#define DRAINS_NAMED	3

/* One permit that the request could get. */
struct permit {
	const char *label;
	uint64_t free_ns;
};

struct forecast {
	const struct ksem_info *info;
	struct permit *permits;
	size_t count;
	uint64_t start_ns;		/* of the last waiter so far */
};

static uint64_t sum(uint64_t a, uint64_t b)
{
	return a > NEVER - b ? NEVER : a + b;
}

static int by_time(const void *left, const void *right)
{
	const struct permit *a = left, *b = right;

	return (a->free_ns > b->free_ns) - (a->free_ns < b->free_ns);
}

static bool takes(const struct ksem_entry *waiter, const char *label)
{
	return !*waiter->wants || has_item(waiter->wants, label);
}

static bool competes(const struct ksem_entry *a, const struct ksem_entry *b)
{
	for (const char *label = a->wants; *label; label = next_item(label))
		if (takes(b, label))
			return true;
	return !*a->wants;
}

/* The longest that @entry can last from now, or from its grant. */
static uint64_t longest(const struct ksem_info *info, const struct ksem_entry *entry)
{
	uint64_t ns = entry->flags & KSEM_WHO_MAX_HOLD ? entry->expires_ns : NEVER;

	if (entry->flags & KSEM_WHO_WAITING && info->max_hold_ns)
		ns = MIN(ns, info->max_hold_ns);
	return sum(ns, 1 + (info->max_hold_ns ? info->grace_ns : KSEM_GRACE_DEFAULT_NS));
}

static void occupy(struct forecast *forecast, const char *label, unsigned long permits, uint64_t ns)
{
	qsort(forecast->permits, forecast->count, sizeof(struct permit), by_time);
	for (size_t i = 0; permits && i < forecast->count; i++) {
		if (*label && !has_item(forecast->permits[i].label, label))
			continue;
		forecast->permits[i].free_ns = MAX(forecast->permits[i].free_ns, ns);
		permits--;
	}
}

static void play_hold(struct forecast *forecast, const struct ksem_entry *hold)
{
	const char *permits = hold->slot_permits;
	uint64_t ns = longest(forecast->info, hold);

	if (!*hold->slots)
		occupy(forecast, "", hold->permits, ns);
	for (const char *label = hold->slots; *label; label = next_item(label)) {
		occupy(forecast, label, strtoul(permits, NULL, 10), ns);
		permits = next_item(permits);
	}
}

static void play_waiter(struct forecast *forecast, const struct ksem_entry *waiter)
{
	uint64_t ns = longest(forecast->info, waiter);
	size_t taken = 0;

	for (size_t i = 0; i < forecast->count; i++)
		taken += takes(waiter, forecast->permits[i].label);
	if (*waiter->with || waiter->need || waiter->permits > forecast->count ||
	    (waiter->permits > 1 && (taken < forecast->count || forecast->info->per_slot > 1))) {
		forecast->start_ns = NEVER;
	} else if (taken < forecast->count) {
		/* It may delay any one of those that it takes. */
		for (struct permit *each = forecast->permits; taken; each++) {
			if (takes(waiter, each->label)) {
				each->free_ns = sum(MAX(each->free_ns, forecast->start_ns), ns);
				taken--;
			}
		}
	} else {
		qsort(forecast->permits, forecast->count, sizeof(struct permit), by_time);
		forecast->start_ns = MAX(forecast->start_ns, forecast->permits[waiter->permits - 1].free_ns);
		occupy(forecast, "", waiter->permits, sum(forecast->start_ns, ns));
	}
}

static uint64_t latest_start(struct ksem *sem, const struct ksem_info *info,
			     struct ksem_entry **entries, struct ksem_entry **own)
{
	struct forecast forecast = { .info = info };
	struct ksem_slot_info **slots;

	if (info->rate || info->per_user != KSEM_UNLIMITED || info->stat->kind & KSEM_KIND_DRAINED ||
	    (uint64_t)info->limit * (own - entries + 1) > STEPS_MAX)
		return NEVER;
	slots = ksem_list_slots(sem);
	forecast.permits = must(calloc(info->limit + 1, sizeof(struct permit)));
	while (!info->nr_slots && forecast.count < info->limit)
		forecast.permits[forecast.count++].label = "";
	for (size_t i = 1; slots && slots[i]; i++) {
		if (slots[i]->flags & KSEM_SLOT_DRAINED || !takes(*own, slots[i]->label))
			continue;
		for (unsigned int n = 0; n < info->per_slot && forecast.count < info->limit; n++)
			forecast.permits[forecast.count++].label = slots[i]->label;
	}
	for (; entries <= own; entries++) {
		if (!((*entries)->flags & KSEM_WHO_WAITING))
			play_hold(&forecast, *entries);
		else if (competes(*own, *entries))
			play_waiter(&forecast, *entries);
	}
	free(forecast.permits);
	ksem_free(slots);
	return forecast.start_ns;
}

/* Those who want only other slots are not ahead. One process's ways to get its kinds count once. */
static size_t position_of(struct ksem_entry **entries, struct ksem_entry **own)
{
	size_t position = 1;
	pid_t last = 0;

	for (; entries < own; entries++) {
		const struct ksem_entry *entry = *entries;

		if (!(entry->flags & KSEM_WHO_WAITING) || !competes(*own, entry))
			continue;
		position += !(entry->flags & KSEM_WHO_POLLED) || !last || entry->pid != last;
		last = entry->pid;
	}
	return position;
}

char *describe_position(struct ksem *sem, uint64_t id)
{
	struct ksem_entry **entries = ksem_who(sem), **own = entries;
	struct ksem_info *info = ksem_get_info(sem);
	char *text, date[TIME_SIZE];
	uint64_t ns;

	while (own && *own && ((*own)->id != id || !((*own)->flags & KSEM_WHO_WAITING)))
		own++;
	ns = info && own && *own ? sum(date_ns(), latest_start(sem, info, entries, own)) : 0;
	if (!ns)
		text = must(strdup(""));
	else if (ns == NEVER)
		text = format_text("; position %zu", position_of(entries, own));
	else
		text = format_text("; position %zu; starts by %s at the latest%s",
				   position_of(entries, own), date_text(ns, false, date),
				   info->order == KSEM_ORDER_FIFO ? "" : ", unless others pass it");
	ksem_free(info);
	ksem_free(entries);
	return text;
}

char *describe_drains(struct ksem *sem, const char *wants)
{
	struct ksem_slot_info **slots = ksem_list_slots(sem);
	size_t size, count = 0;
	char *text;
	FILE *out = must(open_memstream(&text, &size));

	for (size_t i = 0; slots && slots[i]; i++) {
		const struct ksem_slot_info *slot = slots[i];

		if (!(slot->flags & KSEM_SLOT_DRAINED) || (i && wants && !has_item(wants, slot->label)) ||
		    ++count > DRAINS_NAMED)
			continue;
		fprintf(out, "; %s is drained by %s%s%s", i ? slot->label : "all of it",
			user_name(slot->uid), *slot->note ? ": " : "", slot->note);
	}
	if (count > DRAINS_NAMED)
		fprintf(out, "; %zu more are drained", count - DRAINS_NAMED);
	fclose(out);
	ksem_free(slots);
	return must(text);
}
