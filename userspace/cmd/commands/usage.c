// SPDX-License-Identifier: GPL-2.0-only
/* ksem usage */
#include <limits.h>
#include <search.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "job/past.h"
#include "output/say.h"
#include "output/table.h"
#include "output/users.h"

enum { NAME, USER, JOBS, FAILED, DEVICE_HOURS, WAIT_TOTAL, WAIT_MAX, UID };

static const struct column columns[] = {
	[NAME] = { "NAME", COLUMN_TEXT, USUAL, "the semaphore" },
	[USER] = { "USER", COLUMN_TEXT, USUAL, "whose jobs" },
	[JOBS] = { "JOBS", COLUMN_NUMBER, USUAL, "jobs and reservations that have ended" },
	[FAILED] = { "FAILED", COLUMN_NUMBER, USUAL, "how many of those failed" },
	[DEVICE_HOURS] = { "DEVICE_HOURS", COLUMN_NUMBER, USUAL, "hours held, times the devices" },
	[WAIT_TOTAL] = { "WAIT_TOTAL", COLUMN_NUMBER, USUAL, "seconds waited in all" },
	[WAIT_MAX] = { "WAIT_MAX", COLUMN_NUMBER, USUAL, "the longest wait, in seconds" },
	[UID] = { "UID", COLUMN_NUMBER, ON_REQUEST, "the user's number" },
};

static const struct table_type type = { "usage", columns, ARRAY_SIZE(columns), true };

struct total {
	char name[KSEM_NAME_SIZE];
	uid_t uid;
	uint64_t jobs, failed, wait_max_ns;
	double device_seconds, wait_seconds;
};

struct usage {
	struct table table;
	struct past_query query;
	const struct args *args;
	void *by_key;
	struct total **totals;
	size_t count;
};

static int by_key(const void *left, const void *right)
{
	const struct total *a = left, *b = right;

	return strcmp(a->name, b->name) ?: (a->uid > b->uid) - (a->uid < b->uid);
}

static int by_use(const void *left, const void *right)
{
	const struct total *a = *(struct total *const *)left, *b = *(struct total *const *)right;

	return strcmp(a->name, b->name) ?:
	       (a->device_seconds < b->device_seconds) - (a->device_seconds > b->device_seconds) ?:
	       by_key(a, b);
}

static struct total *total_of(struct usage *usage, const char *name, uid_t uid)
{
	struct total key = { .uid = uid }, **known, *total;

	snprintf(key.name, sizeof(key.name), "%s", name);
	known = tfind(&key, &usage->by_key, by_key);
	if (known)
		return *known;
	total = memcpy(must(malloc(sizeof(key))), &key, sizeof(key));
	must(tsearch(total, &usage->by_key, by_key));
	usage->totals = must(reallocarray(usage->totals, usage->count + 1, sizeof(total)));
	usage->totals[usage->count++] = total;
	return total;
}

static bool is_named(const struct args *args, const char *name)
{
	for (int i = 0; i < args->count; i++)
		if (!strcmp(args->words[i], name))
			return true;
	return !args->count;
}

static void add_job(const struct past_job *job, void *data)
{
	struct usage *usage = data;
	uint64_t from_ns = MAX(job->ended_ns - job->run_ns, usage->query.since_ns);
	double seconds = (double)(job->ended_ns - MIN(from_ns, job->ended_ns)) / NS_PER_SECOND;

	for (const struct past_hold *hold = job->holds; hold < job->holds + job->nr_holds; hold++) {
		struct total *total;

		if (!is_named(usage->args, hold->name))
			continue;
		total = total_of(usage, hold->name, job->uid);
		total->jobs++;
		total->failed += job->failed;
		total->device_seconds += hold->devices * seconds;
		total->wait_seconds += (double)job->wait_ns / NS_PER_SECOND;
		total->wait_max_ns = MAX(total->wait_max_ns, job->wait_ns);
	}
}

static void put_fraction(struct table *table, size_t column, double value, int places)
{
	char *text = format_text("%.*f", table->json ? 6 : places, value);

	table_text(table, column, text);
	free(text);
}

static void add_row(struct table *table, const struct total *total)
{
	table_add_row(table);
	table_text(table, NAME, total->name);
	table_text(table, USER, user_name(total->uid));
	table_number(table, JOBS, total->jobs);
	table_number(table, FAILED, total->failed);
	put_fraction(table, DEVICE_HOURS, total->device_seconds / 3600, 2);
	put_fraction(table, WAIT_TOTAL, total->wait_seconds, 1);
	table_seconds(table, WAIT_MAX, total->wait_max_ns, 1);
	table_number(table, UID, total->uid);
}

static const struct opt options[] = {
	OPTIONS_OF(table_options, struct usage, table),
	OPTIONS_OF(past_options, struct usage, query),
	{ }
};

static const struct syntax syntax = { .options = options, .optional = INT_MAX };

static int show_usage(struct args *args)
{
	struct usage usage = { .args = args };
	int status;

	if (parse_args(args, &syntax, &usage) || table_check(&usage.table, &type, args))
		return misuse(args);
	status = past_select(&usage.query, args);
	if (!status) {
		status = read_past(&usage.query, add_job, &usage);
		if (usage.count)
			qsort(usage.totals, usage.count, sizeof(*usage.totals), by_use);
		table_start(&usage.table);
		for (size_t i = 0; i < usage.count; i++)
			add_row(&usage.table, usage.totals[i]);
		table_finish(&usage.table);
	}
	tdestroy(usage.by_key, free);
	free(usage.totals);
	past_query_free(&usage.query);
	return status;
}

const struct command usage_command = {
	.name = "usage",
	.synopsis = "[OPTION..] [NAME..]",
	.summary = "Sum past jobs' device-hours and waits by user",
	.syntax = &syntax,
	.notes = "It sums the jobs that 'ksem history' shows.\n",
	.table = &type,
	.example = "sudo ksem usage --since 30d gpu\n",
	.run = show_usage,
};
