// SPDX-License-Identifier: GPL-2.0-only
/* ksem watch */
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "command.h"
#include "output/explain.h"
#include "output/say.h"
#include "output/table.h"
#include "output/text.h"
#include "output/users.h"
#include "parse/size.h"
#include "sem/open.h"

#define REMOVED	(-1)

struct watch {
	bool json, private;
	const char **names;	/* sorted */
	size_t count;		/* 0 for all */
};

static const char *event_name(const struct ksem_event *event)
{
	static const char *const names[] = {
		[KSEM_EVENT_WAIT] = "wait",
		[KSEM_EVENT_GRANT] = "grant",
		[KSEM_EVENT_RELEASE] = "release",
		[KSEM_EVENT_EXIT] = "exit",
		[KSEM_EVENT_TIMEOUT] = "timeout",
		[KSEM_EVENT_CANCEL] = "cancel",
		[KSEM_EVENT_REVOKE] = "revoke",
		[KSEM_EVENT_EXPIRE] = "expire",
		[KSEM_EVENT_SET] = "set",
		[KSEM_EVENT_REMOVE] = "remove",
		[KSEM_EVENT_LOST] = "lost",
	};

	return event->event && event->event < ARRAY_SIZE(names) ? names[event->event] : "unknown";
}

/* Whether the event's duration was spent waiting rather than holding. */
static bool was_waiting(const struct ksem_event *event)
{
	return event->event == KSEM_EVENT_GRANT || (event->flags & KSEM_WHO_WAITING);
}

static void print_field(const char *before, const char *text, const char *after)
{
	if (!*text)
		return;
	fputs(before, stdout);
	put_printable(text, stdout);
	fputs(after, stdout);
}

static uint64_t left_of(const struct ksem_part *part)
{
	return part->used < part->size ? part->size - part->used : 0;
}

static void print_parts(const struct ksem_event *event)
{
	char text[4][SIZE_TEXT_SIZE];

	if (event->need && !event->parts)
		printf(" need %s", size_in_short(event->need, text[0]));
	for (unsigned int i = 0, count = event->parts ? count_labels(event->slots) : 0; i < count; i++) {
		const struct ksem_part *part = &event->parts[i];

		printf("%s %s of %s (%s used, %s free)", i ? "," : "",
		       size_in_short(part->amount, text[0]), size_in_short(part->size, text[1]),
		       size_in_short(part->used, text[2]), size_in_short(left_of(part), text[3]));
	}
}

static void print_event_text(const struct ksem_event *event)
{
	time_t seconds = event->time_ns / NS_PER_SECOND;
	char time[32];

	strftime(time, sizeof(time), "%F %T", localtime(&seconds));
	printf("%s %-7s ", time, event_name(event));
	if (event->event == KSEM_EVENT_LOST) {
		printf("%" PRIu64 " events, which came faster than they were read\n", event->lost);
		return;
	}
	fputs(event->name, stdout);
	if (event->id)
		printf(":%u", event->permits);
	else if (event->event == KSEM_EVENT_SET)
		printf(" limit %u", event->permits);
	print_field(" [", event->slots, "]");
	print_parts(event);
	if (event->id)
		printf(" id %" PRIu64, event->id);
	if (event->id && event->event != KSEM_EVENT_WAIT)
		printf(" %s %.1fs", was_waiting(event) ? "waited" : "held",
		       (double)event->duration_ns / NS_PER_SECOND);
	print_field(" user ", user_name(event->uid), "");
	if (event->pid)
		printf(" pid %d", event->pid);
	print_field(" (", event->command, ")");
	print_field(" ", event->note, "");
	putchar('\n');
}

enum {
	EVENT, TIME, NAME, ID, PID, USER, UID, COMMAND, NOTE, PERMITS, SLOTS, STATE, SECONDS, HELD,
	WAITERS, LOST, AMOUNT, SIZE, USED, FREE,
};

#define KEY(key, type) \
	[key] = { .name = #key, .kind = COLUMN_##type }

static const struct column columns[] = {
	KEY(EVENT, TEXT), KEY(TIME, NUMBER), KEY(NAME, TEXT), KEY(ID, NUMBER), KEY(PID, NUMBER),
	KEY(USER, TEXT), KEY(UID, NUMBER), KEY(COMMAND, TEXT), KEY(NOTE, TEXT), KEY(PERMITS, NUMBER),
	KEY(SLOTS, TEXT), KEY(STATE, TEXT), KEY(SECONDS, NUMBER), KEY(HELD, NUMBER),
	KEY(WAITERS, NUMBER), KEY(LOST, NUMBER), KEY(AMOUNT, TEXT), KEY(SIZE, TEXT),
	KEY(USED, TEXT), KEY(FREE, TEXT),
};

/* One figure for each of the event's slots, in the keys from AMOUNT to FREE. */
static void add_parts(struct table *line, const struct ksem_event *event)
{
	size_t count = count_labels(event->slots);
	uint64_t *figures = must(calloc(4 * count + 1, sizeof(*figures)));

	for (size_t i = 0; i < count; i++) {
		figures[i] = event->parts[i].amount;
		figures[count + i] = event->parts[i].size;
		figures[2 * count + i] = event->parts[i].used;
		figures[3 * count + i] = left_of(&event->parts[i]);
	}
	for (size_t i = 0; i < 4; i++)
		table_sizes(line, AMOUNT + i, figures + i * count, count);
	free(figures);
}

static void print_event_json(const struct ksem_event *event)
{
	static const struct table_type type = { "events", columns, ARRAY_SIZE(columns), false };
	struct table line;

	table_start_line(&line, &type);
	table_text(&line, EVENT, event_name(event));
	table_seconds(&line, TIME, event->time_ns, 6);
	table_text(&line, NAME, event->name);
	table_text(&line, COMMAND, event->command);
	table_text(&line, NOTE, event->note);
	table_text(&line, SLOTS, event->slots);
	if (event->parts)
		add_parts(&line, event);
	else if (event->need)
		table_size(&line, AMOUNT, event->need);
	if (event->pid)
		table_number(&line, PID, event->pid);
	if (event->id) {
		table_number(&line, ID, event->id);
		table_text(&line, STATE, was_waiting(event) ? "waiting" : "holding");
		table_seconds(&line, SECONDS, event->duration_ns, 6);
	}
	if (event->event == KSEM_EVENT_LOST) {
		table_number(&line, LOST, event->lost);
	} else {
		table_text(&line, USER, user_name(event->uid));
		table_number(&line, UID, event->uid);
		table_number(&line, PERMITS, event->permits);
		table_number(&line, HELD, event->held);
		table_number(&line, WAITERS, event->waiters);
	}
	table_finish(&line);
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static bool is_wanted(const struct watch *watch, const struct ksem_event *event)
{
	if (event->event == KSEM_EVENT_LOST)
		return true;
	if (!watch->count)
		return !watch->private || has_private_name(event->name);
	return bsearch(&event->name, watch->names, watch->count, sizeof(*watch->names),
		       compare_names);
}

/* Ends when the reader has gone, on a failure, or with REMOVED if @only is not NULL. */
static int print_events(const struct watch *watch, int fd, struct ksem *only)
{
	struct pollfd ready[] = { { .fd = fd, .events = POLLIN }, { .fd = STDOUT_FILENO } };

	while (!fflush(stdout)) {
		/* The event of its removal may have been lost. */
		bool removed = only && (kind_of(only) & KSEM_KIND_REMOVED);
		struct ksem_event **events;

		if (poll(ready, ARRAY_SIZE(ready), removed ? 0 : -1) < 0)
			return explain(NULL, errno);
		if (ready[1].revents)
			break;
		if (!ready[0].revents)
			return REMOVED;
		events = ksem_read_events(fd);
		if (!events)
			return explain(NULL, errno);
		for (struct ksem_event **event = events; *event; event++)
			if (is_wanted(watch, *event))
				(watch->json ? print_event_json : print_event_text)(*event);
		ksem_free(events);
	}
	return EXIT_SUCCESS;
}

/* A watch of one semaphore costs the others nothing, and they cannot fill its buffer. */
static int follow_one(const struct watch *watch, struct ksem *sem)
{
	int fd = ksem_watch(sem, KSEM_WATCH_SIZE_MAX), status;

	if (fd < 0)
		return explain_watch(ksem_name(sem), errno);
	status = print_events(watch, fd, sem);
	close(fd);
	return status;
}

/* The module would pass over a semaphore that the caller may not read in silence. */
static int check_name(const char *name, bool was_removed)
{
	struct ksem *sem = ksem_open_with(name, KSEM_OPEN_LOOK, NULL);

	if (!sem && errno != ENOENT)
		return explain_open(name, KSEM_OPEN_LOOK, errno);
	if (!sem && !was_removed)
		say("warning: %s: no such semaphore yet; watching for it", name);
	if (sem && was_removed)
		say("warning: %s: it was made anew, and its first events may be missing", name);
	ksem_close(sem);
	return EXIT_SUCCESS;
}

/* This has several semaphores' events in order, and sees a name come and go. */
static int follow_all(const struct watch *watch, bool was_removed)
{
	int fd = ksem_watch(NULL, KSEM_WATCH_SIZE_MAX), status = EXIT_SUCCESS;

	if (fd < 0)
		return explain_watch(NULL, errno);
	for (size_t i = 0; i < watch->count; i++)
		status |= check_name(watch->names[i], was_removed);
	if (!status)
		status = print_events(watch, fd, NULL);
	close(fd);
	return status;
}

static int follow(const struct watch *watch)
{
	struct ksem *sem = NULL;
	int status = REMOVED;
	bool lasting;

	if (watch->count == 1)
		sem = ksem_open_with(watch->names[0], KSEM_OPEN_LOOK, NULL);
	lasting = sem && !(kind_of(sem) & KSEM_KIND_TEMPORARY);
	if (lasting)
		status = follow_one(watch, sem);
	ksem_close(sem);
	return status == REMOVED ? follow_all(watch, lasting) : status;
}

static int resolve_names(struct watch *watch, const struct args *args)
{
	for (size_t i = 0; i < watch->count; i++) {
		watch->names[i] = resolve_name(args, args->words[i]);
		if (!watch->names[i])
			return -1;
	}
	qsort(watch->names, watch->count, sizeof(*watch->names), compare_names);
	return 0;
}

static const struct opt options[] = {
	{ "json", 'J', NULL, "one JSON object a line", FLAG(struct watch, json) },
	PRIVATE_ROW("each NAME is the caller's own; with none, all of those"),
	{ }
};

static const struct syntax syntax = { .options = options, .optional = INT_MAX };

static int watch_events(struct args *args)
{
	struct watch watch = { };
	int status;

	if (parse_args(args, &syntax, &watch))
		return misuse(args);
	for (int i = 0; i < args->count; i++)
		if (parse_name(args->words[i], &args->problem))
			return misuse(args);
	watch.private = args->private;
	watch.count = args->count;
	watch.names = must(calloc(watch.count + 1, sizeof(*watch.names)));
	status = resolve_names(&watch, args) ? EXIT_FAILURE : follow(&watch);
	free(watch.names);
	return status;
}

const struct command watch_command = {
	.name = "watch",
	.synopsis = "[OPTION..] [NAME..]",
	.summary = "Print each event as it happens",
	.syntax = &syntax,
	.notes = "The events are wait, grant, release, exit, timeout, cancel, revoke, expire, set\n"
		 "and remove. 'lost' counts those that came faster than they were read.\n",
	.example = "ksem watch --json gpu >> gpu.log\n",
	.run = watch_events,
};
