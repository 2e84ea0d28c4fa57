// SPDX-License-Identifier: GPL-2.0-only
/* ksem watch */
#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "event.h"
#include "explain.h"
#include "private.h"
#include "say.h"
#include "subcommands.h"

struct watch {
	bool json;
	const char **names;	/* sorted */
	size_t count;		/* 0 for all */
};

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static bool is_wanted(const struct watch *watch, const struct ksem_event *event)
{
	if (event->event == KSEM_EVENT_LOST || !watch->count)
		return true;
	return bsearch(&event->name, watch->names, watch->count, sizeof(*watch->names),
		       compare_names);
}

/* Returns when the reader has gone, or on a failure. */
static int follow(const struct watch *watch, int fd)
{
	struct pollfd ready[] = { { .fd = fd, .events = POLLIN }, { .fd = STDOUT_FILENO } };

	while (!fflush(stdout)) {
		struct ksem_event **events;

		if (poll(ready, ARRAY_SIZE(ready), -1) < 0)
			return explain(NULL, errno);
		if (ready[1].revents)
			break;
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

/* The module would pass over a semaphore that the caller may not look at in silence. */
static int check_name(const char *name)
{
	struct ksem *sem = ksem_open_with(name, KSEM_OPEN_LOOK, NULL);

	if (!sem && errno != ENOENT)
		return explain_open(name, KSEM_OPEN_LOOK, errno);
	if (!sem)
		say("warning: %s: no such semaphore yet; watching for it", name);
	ksem_close(sem);
	return EXIT_SUCCESS;
}

static int start_watching(struct watch *watch, const struct args *args)
{
	/* Of all semaphores, because a name may come, go and come again. */
	int fd = ksem_watch(NULL, KSEM_WATCH_SIZE_MAX);
	int status = EXIT_SUCCESS;

	if (fd < 0)
		return explain_watch(NULL, errno);
	for (size_t i = 0; i < watch->count; i++) {
		watch->names[i] = resolve_name(args, args->words[i]);
		status |= watch->names[i] ? check_name(watch->names[i]) : EXIT_FAILURE;
	}
	if (!status) {
		qsort(watch->names, watch->count, sizeof(*watch->names), compare_names);
		status = follow(watch, fd);
	}
	close(fd);
	return status;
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
	if (args->private && !args->count) {
		refuse(&args->problem, "--private needs a NAME");
		return misuse(args);
	}
	watch.count = args->count;
	watch.names = must(calloc(watch.count + 1, sizeof(*watch.names)));
	status = start_watching(&watch, args);
	free(watch.names);
	return status;
}

const struct command watch_command = {
	.name = "watch",
	.synopsis = "[OPTION..] [NAME..]",
	.summary = "Print each event as it happens",
	.options = "  -J, --json     one JSON object a line\n"
		   "      --private  each NAME is the caller's own\n"
		   "\nThe events are wait, grant, release, exit, timeout, cancel, revoke, expire, set\n"
		   "and remove. 'lost' counts those that came faster than they were read.\n",
	.example = "ksem watch --json gpu >> gpu.log\n",
	.run = watch_events,
};
