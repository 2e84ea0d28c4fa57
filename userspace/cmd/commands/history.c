// SPDX-License-Identifier: GPL-2.0-only
/* ksem history */
#include <limits.h>
#include <stdio.h>
#include <sys/wait.h>

#include "job/past.h"
#include "output/say.h"
#include "output/table.h"
#include "output/times.h"
#include "output/users.h"

enum {
	ID, NAME, USER, STARTED, WAIT, RUN, SLOTS, RESULT, DIRECTORY, COMMAND, NOTE, ENDED, PERMITS,
	FAILED, STATUS, SIGNO, CAUSE, KILLER, OUTPUT, UID,
};

static const struct column columns[] = {
	[ID] = { "ID", COLUMN_NUMBER, USUAL, "as in 'ksem who', and from --detach" },
	[NAME] = { "NAME", COLUMN_TEXT, USUAL, "its semaphores" },
	[USER] = { "USER", COLUMN_TEXT, USUAL, "who ran it" },
	[STARTED] = { "STARTED", COLUMN_TEXT, USUAL, "when it was granted" },
	[WAIT] = { "WAIT", COLUMN_NUMBER, USUAL, "seconds that it waited" },
	[RUN] = { "RUN", COLUMN_NUMBER, USUAL, "seconds that it ran" },
	[SLOTS] = { "SLOTS", COLUMN_TEXT, USUAL, "the slots that it had" },
	[RESULT] = { "RESULT", COLUMN_TEXT, USUAL, "its status or signal, or who or what ended it" },
	[DIRECTORY] = { "DIRECTORY", COLUMN_TEXT, USUAL, "where it started" },
	[COMMAND] = { "COMMAND", COLUMN_TEXT, USUAL, "its command line" },
	[NOTE] = { "NOTE", COLUMN_TEXT, IF_USED, "from --note" },
	[ENDED] = { "ENDED", COLUMN_TEXT, ON_REQUEST, "when it ended" },
	[PERMITS] = { "PERMITS", COLUMN_NUMBER, ON_REQUEST, "its permits in all" },
	[FAILED] = { "FAILED", COLUMN_BOOLEAN, ON_REQUEST, "whether --failed shows it" },
	[STATUS] = { "STATUS", COLUMN_NUMBER, ON_REQUEST, "its exit status" },
	[SIGNO] = { "SIGNAL", COLUMN_NUMBER, ON_REQUEST, "the signal that it died of" },
	[CAUSE] = { "CAUSE", COLUMN_TEXT, ON_REQUEST, "what ended it, if not itself" },
	[KILLER] = { "KILLER", COLUMN_TEXT, ON_REQUEST, "the user who ended it" },
	[OUTPUT] = { "OUTPUT", COLUMN_TEXT, ON_REQUEST, "a detached job's file" },
	[UID] = { "UID", COLUMN_NUMBER, ON_REQUEST, "the user's number" },
};

static const struct table_type type = { "jobs", columns, ARRAY_SIZE(columns), true };

struct history {
	struct table table;
	struct past_query query;
	bool failed;
};

static void put_holds(struct table *table, size_t column, const struct past_job *job)
{
	char *list;
	size_t size;
	FILE *out = must(open_memstream(&list, &size));

	for (const struct past_hold *hold = job->holds; hold < job->holds + job->nr_holds; hold++) {
		const char *item = column == NAME ? hold->name : hold->slots;

		fprintf(out, "%s%s", *item && ftell(out) ? "," : "", item);
	}
	fclose(out);
	table_text(table, column, must(list));
	free(list);
}

static void put_ending(struct table *table, const struct ending *ending)
{
	char *result = describe_ending(ending);

	table_text(table, RESULT, result);
	free(result);
	if (WIFSIGNALED(ending->status))
		table_number(table, SIGNO, WTERMSIG(ending->status));
	else
		table_number(table, STATUS, WEXITSTATUS(ending->status));
	table_text(table, CAUSE, cause_names[ending->cause]);
	if (ending->uid != NO_USER)
		table_text(table, KILLER, user_name(ending->uid));
}

static void add_row(const struct past_job *job, void *data)
{
	struct table *table = data;
	char date[TIME_SIZE];
	uint64_t permits = 0;

	table_add_row(table);
	if (job->id)
		table_number(table, ID, job->id);
	put_holds(table, NAME, job);
	put_holds(table, SLOTS, job);
	table_text(table, USER, user_name(job->uid));
	table_number(table, UID, job->uid);
	table_seconds(table, WAIT, job->wait_ns, 1);
	if (job->ending.cause < CAUSE_TIMEOUT) {
		table_text(table, STARTED, date_text(job->ended_ns - job->run_ns, table->json, date));
		table_seconds(table, RUN, job->run_ns, 1);
	}
	if (table_shows(table, ENDED))
		table_text(table, ENDED, date_text(job->ended_ns, table->json, date));
	put_ending(table, &job->ending);
	table_boolean(table, FAILED, job->failed);
	table_text(table, DIRECTORY, job->directory);
	table_text(table, COMMAND, job->command);
	table_text(table, NOTE, job->note);
	table_text(table, OUTPUT, job->output);
	for (size_t i = 0; i < job->nr_holds; i++)
		permits += job->holds[i].permits;
	table_number(table, PERMITS, permits);
}

static const struct opt options[] = {
	OPTIONS_OF(table_options, struct history, table),
	{ "failed", 0, NULL, "only those that failed, were ended or never started",
	  FLAG(struct history, failed) },
	{ "last", 0, "N", "only the latest N", COUNT(struct history, query.last, 1, INT_MAX) },
	OPTIONS_OF(past_options, struct history, query),
	{ }
};

static const struct syntax syntax = { .options = options, .optional = INT_MAX };

static int show_history(struct args *args)
{
	struct history history = { };
	int status;

	if (parse_args(args, &syntax, &history) || table_check(&history.table, &type, args))
		return misuse(args);
	status = past_select(&history.query, args);
	if (!status) {
		if (history.failed)
			past_match(&history.query, "KSEM_FAILED=1");
		table_start(&history.table);
		status = read_past(&history.query, add_row, &history.table);
		table_finish(&history.table);
	}
	past_query_free(&history.query);
	return status;
}

const struct command history_command = {
	.name = "history",
	.synopsis = "[OPTION..] [NAME..]",
	.summary = "Show past jobs and how they ended",
	.syntax = &syntax,
	.notes = "The record is in the systemd journal. Users see their own jobs, and root all.\n",
	.table = &type,
	.example = "ksem history --failed --since yesterday gpu\n",
	.run = show_history,
};
