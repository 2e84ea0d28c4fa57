// SPDX-License-Identifier: GPL-2.0-only
#include <search.h>
#include <stdarg.h>

#include "model_compare.h"

static char steps[24][128];
static unsigned int nr_steps;
static void *seen_ids;

void record_step(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(steps[nr_steps++ % ARRAY_SIZE(steps)], sizeof(steps[0]), format, arguments);
	va_end(arguments);
}

void forget_steps(void)
{
	nr_steps = 0;
}

static NORETURN void differ(const char *what, const char *expected, const char *got)
{
	unsigned int first = nr_steps > ARRAY_SIZE(steps) ? nr_steps - ARRAY_SIZE(steps) : 0;

	for (unsigned int i = first; i < nr_steps; i++)
		printf("# step %u: %s\n", i, steps[i % ARRAY_SIZE(steps)]);
	fail("%s differs\n#   model:  %s\n#   module: %s", what, expected, got);
}

/* Long enough for every line of WHO */
struct text {
	char bytes[REF_ENTRIES * 80];
	size_t length;
};

static __attribute__((format(printf, 2, 3))) void append(struct text *text, const char *format, ...)
{
	size_t room = sizeof(text->bytes) - text->length;
	va_list arguments;

	va_start(arguments, format);
	text->length += vsnprintf(text->bytes + text->length, room, format, arguments);
	va_end(arguments);
	CHECK(text->length < sizeof(text->bytes));
}

static void compare_text(const char *what, const struct text *expected, const struct text *got)
{
	if (strcmp(expected->bytes, got->bytes))
		differ(what, expected->bytes, got->bytes);
}

void compare_result(long expected, long got)
{
	char texts[2][24];

	if (expected == got)
		return;
	snprintf(texts[0], sizeof(texts[0]), "%ld", expected);
	snprintf(texts[1], sizeof(texts[1]), "%ld", got);
	differ("the result", expected < 0 ? strerrorname_np(-expected) : texts[0],
	       got < 0 ? strerrorname_np(-got) : texts[1]);
}

void compare_grant(const struct ref_ticket *ticket, const struct lane *lane, long result)
{
	struct text expected = {}, got = {};

	compare_result(ticket->result, result);
	for (int i = 0; i < result; i++) {
		append(&expected, "%c:%u ", ticket->labels.names[i], ticket->labels.permits[i]);
		append(&got, "%s:%u ", lane->slots[i].label, lane->slots[i].permits);
	}
	compare_text("the grant", &expected, &got);
}

const char *comma_joined(const char *names)
{
	static char joined[2 * REF_LABELS + 1];
	char *end = joined;

	for (; *names; names++) {
		*end++ = *names;
		if (names[1])
			*end++ = ',';
	}
	*end = '\0';
	return joined;
}

static void describe_info(struct text *text, const struct ksem_rec_info *info, const char *labels)
{
	append(text, "kind %#x limit %u held %u holders %u waiters %u max_waiters %d ",
	       info->stat.kind, info->limit, info->held, info->holders, info->waiters,
	       info->max_waiters);
	append(text, "%u labels '%s' per_slot %u grants %llu timeouts %llu refusals %llu",
	       info->nr_slots, labels, info->per_slot, info->grants, info->timeouts,
	       info->refusals);
}

static void compare_info(const struct ref *ref, int sem)
{
	const struct ksem_rec_info predicted = {
		.stat.kind = (ref->unowned ? KSEM_KIND_UNOWNED : 0) |
			     (ref->removed ? KSEM_KIND_REMOVED : 0),
		.limit = ref->limit, .held = ref->held, .holders = ref->nr_holders,
		.waiters = ref->nr_entries - ref->nr_holders, .max_waiters = ref->max_waiters,
		.nr_slots = strlen(ref->labels), .per_slot = ref->per_slot,
		.grants = ref->grants, .timeouts = ref->timeouts, .refusals = ref->refusals,
	};
	struct records answer = raw_query(sem, KSEM_IOC_INFO);
	const struct ksem_rec_info *info = (void *)answer.data;
	struct text expected = {}, got = {};

	EXPECT(1, answer.count);
	describe_info(&expected, &predicted, comma_joined(ref->labels));
	describe_info(&got, info, record_text(info, slots));
	compare_text("INFO", &expected, &got);
	free(answer.data);
}

static int compare_ids(const void *a, const void *b)
{
	return (a > b) - (a < b);
}

bool id_was_seen(uint64_t id)
{
	return tfind((void *)(uintptr_t)id, &seen_ids, compare_ids);
}

static void describe_entry(struct text *text, const struct ksem_rec_who *who, const char *note,
			   const char *labels)
{
	append(text, "[id %llu pid %d flags %#x permits %u note '%s' labels '%s'] ", who->id,
	       who->pid, who->flags, who->permits, note, labels);
}

static void compare_who(struct ref *ref, int sem, const struct agent *agents)
{
	struct records answer = raw_query(sem, KSEM_IOC_WHO);
	struct ref_entry *entry = ref->entries;
	struct text expected = {}, got = {};
	const struct ksem_rec_who *who;

	MUST(answer.count);
	for_each_record(who, answer) {
		if (entry < ref->entries + ref->nr_entries && !entry->id && !id_was_seen(who->id)) {
			entry->id = who->id;
			tsearch((void *)(uintptr_t)who->id, &seen_ids, compare_ids);
		}
		entry++;
		describe_entry(&got, who, record_text(who, note), record_text(who, slots));
	}
	for (entry = ref->entries; entry < ref->entries + ref->nr_entries; entry++) {
		const struct ksem_rec_who predicted = {
			.id = entry->id, .pid = agents[entry->process].pid,
			.permits = entry->permits,
			.flags = (entry->waiting ? KSEM_WHO_WAITING : 0) |
				 (entry->polled ? KSEM_WHO_POLLED : 0),
		};

		describe_entry(&expected, &predicted, (char[]){ entry->note, '\0' },
			       comma_joined(entry->labels.names));
	}
	compare_text("WHO", &expected, &got);
	free(answer.data);
}

void compare_state(struct ref *ref, int sem, const struct agent *agents)
{
	compare_who(ref, sem, agents);
	compare_info(ref, sem);
}
