// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>

#include "base.h"
#include "commands/event.h"
#include "output/text.h"
#include "output/users.h"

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

void print_event_text(const struct ksem_event *event)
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

static void print_string(const char *key, const char *text)
{
	printf(",\"%s\":", key);
	if (*text)
		put_json_string(text, stdout);
	else
		fputs("null", stdout);
}

static void print_number(const char *key, bool known, uint64_t number)
{
	if (known)
		printf(",\"%s\":%" PRIu64, key, number);
	else
		printf(",\"%s\":null", key);
}

static void print_seconds(const char *key, bool known, uint64_t ns)
{
	print_number(key, known, ns / NS_PER_SECOND);
	if (known)
		printf(".%06llu", ns % NS_PER_SECOND / 1000);
}

void print_event_json(const struct ksem_event *event)
{
	bool lost = event->event == KSEM_EVENT_LOST;

	printf("{\"event\":\"%s\"", event_name(event));
	print_seconds("time", true, event->time_ns);
	print_string("name", event->name);
	print_number("id", event->id, event->id);
	print_number("pid", event->pid, event->pid);
	print_string("user", lost ? "" : user_name(event->uid));
	print_number("uid", !lost, event->uid);
	print_string("command", event->command);
	print_string("note", event->note);
	print_number("permits", !lost, event->permits);
	print_string("slots", event->slots);
	print_string("state", !event->id ? "" : was_waiting(event) ? "waiting" : "holding");
	print_seconds("seconds", event->id, event->duration_ns);
	print_number("held", !lost, event->held);
	print_number("waiters", !lost, event->waiters);
	print_number("lost", lost, event->lost);
	puts("}");
}
