// SPDX-License-Identifier: GPL-2.0-only
#include "events.h"

#define CHUNK 16384

static void check_form(const struct ksem_rec_event *event, const char *end)
{
	const uint32_t texts[] = { event->name, event->command, event->note, event->slots };
	const char *start = (const char *)event;

	CHECK(event->size > sizeof(*event) && !(event->size % 8) && start + event->size <= end);
	CHECK(event->event >= KSEM_EVENT_WAIT && event->event <= KSEM_EVENT_LOST);
	CHECK(!event->lost == (event->event != KSEM_EVENT_LOST));
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		CHECK(texts[i] >= sizeof(*event) && texts[i] < event->size &&
		      memchr(start + texts[i], 0, event->size - texts[i]));
}

struct records watch_drain(int watch)
{
	const struct ksem_rec_event *event;
	struct records all = {};

	for (;;) {
		long got;

		all.data = realloc(all.data, all.size + CHUNK);
		got = or_errno(read(watch, all.data + all.size, CHUNK));
		if (got == -EAGAIN)
			break;
		CHECK(MUST(got));
		all.size += got;
	}
	for_each_record(event, all) {
		check_form(event, all.data + all.size);
		all.count++;
	}
	return all;
}

static int change_in_held(const struct ksem_rec_event *event)
{
	switch (event->event) {
	case KSEM_EVENT_GRANT:
		return event->permits;
	case KSEM_EVENT_RELEASE:
	case KSEM_EVENT_EXIT:
	case KSEM_EVENT_CANCEL:
	case KSEM_EVENT_REVOKE:
		return event->flags & KSEM_WHO_WAITING ? 0 : -event->permits;
	default:
		return 0;
	}
}

void totals_follow(struct totals *totals, const struct ksem_rec_event *event)
{
	bool lost = event->event == KSEM_EVENT_LOST;

	if (totals->known && !lost && event->held != totals->held + change_in_held(event))
		fail("%s: event %u (flags %#x, %u permits) takes held from %u to %u",
		     record_text(event, name), event->event, event->flags, event->permits,
		     totals->held, event->held);
	*totals = (struct totals){ !lost, event->held, event->waiters };
}
