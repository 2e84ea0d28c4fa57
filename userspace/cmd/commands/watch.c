// SPDX-License-Identifier: GPL-2.0-only
/* ksem watch */
#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "command.h"
#include "commands/event.h"
#include "output/explain.h"
#include "output/say.h"
#include "sem/open.h"

#define REMOVED	(-1)

struct watch {
	bool json, private;
	const char **names;	/* sorted */
	size_t count;		/* 0 for all */
};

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

/* The module would pass over a semaphore that the caller may not look at in silence. */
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

/* This keeps several semaphores' events in order, and sees a name come and go. */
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

static int watch_option(UNUSED int key, UNUSED const char *value, void *result,
			UNUSED struct problem *problem)
{
	((struct watch *)result)->json = true;
	return 0;
}

static int watch_events(struct args *args)
{
	static const struct option longs[] = {
		{ "json", no_argument, NULL, 'J' },
		PRIVATE_OPTION,
		{ }
	};
	static const struct syntax syntax = {
		.shorts = SHORTS("J"),
		.longs = longs,
		.option = watch_option,
		.optional = INT_MAX,
	};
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
	.options = "  -J, --json     one JSON object a line\n"
		   "      --private  each NAME is the caller's own; with none, all of those\n"
		   "\nThe events are wait, grant, release, exit, timeout, cancel, revoke, expire, set\n"
		   "and remove. 'lost' counts those that came faster than they were read.\n",
	.example = "ksem watch --json gpu >> gpu.log\n",
	.run = watch_events,
};
