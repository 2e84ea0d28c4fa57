// SPDX-License-Identifier: GPL-2.0-only
#include <linux/futex.h>
#include <search.h>
#include <stdarg.h>

#include "model_compare.h"
#include "model_policy.h"

static char steps[32][128];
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

void differ(const char *what, const char *expected, const char *got)
{
	unsigned int first = nr_steps > ARRAY_SIZE(steps) ? nr_steps - ARRAY_SIZE(steps) : 0;

	for (unsigned int i = first; i < nr_steps; i++)
		printf("# step %u: %s\n", i, steps[i % ARRAY_SIZE(steps)]);
	printf("# options %#x, pass_ms %s\n", now.options, now.ref.pass_once ? "0" : "endless");
	printf("# model:  %s\n# module: %s\n", expected, got);
	fail("%s differs", what);
}

/* Long enough for every line of WHO */
struct text {
	char bytes[REF_ENTRIES * 160];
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

long await_result(struct lane *lane)
{
	/* Not for ever, so that the steps are printed before the case counts as stuck. */
	for (int left = PATIENCE_SECONDS / 3; lane->busy; left--) {
		if (!left)
			differ("a blocking call", "has returned", "still waits");
		syscall(SYS_futex, &lane->busy, FUTEX_WAIT, true, &(struct timespec){ .tv_sec = 1 });
	}
	return lane->result;
}

const char *comma_joined(const char *names)
{
	static char joined[2 * REF_USES + 1];
	char *end = joined;

	for (; *names; names++) {
		*end++ = *names;
		if (names[1])
			*end++ = ',';
	}
	*end = '\0';
	return joined;
}

static void describe_info(struct text *text, const struct ksem_rec_info_v2 *more,
			  const char *labels)
{
	const struct ksem_rec_info *info = &more->base;

	append(text, "kind %#x limit %u held %u free %u holders %u waiters %u max_waiters %d ",
	       info->stat.kind, info->limit, info->held, more->free, info->holders, info->waiters,
	       info->max_waiters);
	append(text, "%u labels '%s' per_slot %u grants %llu timeouts %llu refusals %llu ",
	       info->nr_slots, labels, info->per_slot, info->grants, info->timeouts,
	       info->refusals);
	append(text, "order %u per_user %d inherit %u rate %u/%llu burst %u ", more->order,
	       more->per_user, more->inherit, more->rate, more->rate_period_ns, more->burst);
	append(text, "max_hold %llu grace %llu expiries %llu rotate %u", more->max_hold_ns,
	       more->grace_ns, more->expiries, more->rotate);
}

static void compare_info(struct ref *ref)
{
	const struct ref_config *config = &ref->config;
	uint64_t grace_ns = config->grace_days ? config->grace_days * DAY : KSEM_GRACE_DEFAULT_NS;
	const struct ksem_rec_info_v2 predicted = {
		.base = {
			.stat.kind = KSEM_KIND_SYSTEM | (ref->unowned ? KSEM_KIND_UNOWNED : 0) |
				     (ref->removed ? KSEM_KIND_REMOVED : 0) |
				     (ref_has_sizes(config) ? KSEM_KIND_SIZED : 0) |
				     (ref->all_drained ? KSEM_KIND_DRAINED : 0) |
				     (config->max_hold_days ? KSEM_KIND_MAX_HOLD : 0),
			.limit = config->limit, .held = ref->held, .holders = ref->nr_holders,
			.waiters = ref_waiters(ref), .max_waiters = config->max_waiters,
			.nr_slots = strlen(config->labels), .per_slot = config->per_slot,
			.grants = ref->grants, .timeouts = ref->timeouts, .refusals = ref->refusals,
		},
		.free = policy_free_in_service(ref),
		.order = config->order, .per_user = config->per_user,
		.max_hold_ns = config->max_hold_days * DAY,
		.grace_ns = config->max_hold_days ? grace_ns : 0,
		.rate = config->rate, .rate_period_ns = config->rate ? RATE_PERIOD : 0,
		.burst = config->burst, .inherit = config->inherit, .rotate = config->rotate,
	};
	struct records answer = raw_query(now.sem, KSEM_IOC_INFO);
	const struct ksem_rec_info_v2 *info = (void *)answer.data;
	struct text expected = {}, got = {};

	EXPECT(1, answer.count);
	describe_info(&expected, &predicted, comma_joined(config->labels));
	describe_info(&got, info, record_text(&info->base, slots));
	compare_text("INFO", &expected, &got);
	free(answer.data);
}

static void compare_slots(struct ref *ref)
{
#define SLOT "'%.1s' size %llu used %llu drained %u; "
	struct records answer = raw_query(now.sem, KSEM_IOC_SLOTS);
	struct text expected = {}, got = {};
	const struct ksem_rec_slot *slot;

	append(&expected, SLOT, "", 0ULL, 0ULL, ref->all_drained);
	for (const char *label = ref->config.labels; *label; label++)
		append(&expected, SLOT, label, (unsigned long long)ref->config.sizes[*label - 'a'],
		       (unsigned long long)policy_taken(ref, *label), ref->drained[*label - 'a']);
	for_each_record(slot, answer)
		append(&got, SLOT, record_text(slot, label), slot->capacity, slot->used, slot->flags);
	compare_text("SLOTS", &expected, &got);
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

static pid_t pid_of(const struct ref_entry *entry)
{
	int process = entry->wish.process;

	return process == REF_GONE ? 0 : process == REF_ADMIN ? getpid() : agents[process].pid;
}

static uid_t uid_of(const struct ref_entry *entry)
{
	return entry->wish.process == REF_ADMIN ? 0 : ALICE + entry->wish.user;
}

static unsigned int flags_of(const struct ref_entry *entry)
{
	return (entry->waiting ? KSEM_WHO_WAITING : 0) | (entry->polled ? KSEM_WHO_POLLED : 0) |
	       (entry->released ? KSEM_WHO_RELEASED : 0) |
	       (entry->waiting && entry->wish.distinct && !entry->wish.need ? KSEM_WHO_DISTINCT : 0) |
	       (entry->max_hold_days ? KSEM_WHO_MAX_HOLD : 0);
}

static void describe_record(struct text *text, const struct ksem_rec_who *who)
{
	const struct ksem_rec_who_v2 *more = (const void *)who;

	append(text, "\n#   id %llu pid %d uid %u flags %#x permits %u note '%s' days %llu ", who->id,
	       who->pid, who->uid, who->flags, who->permits, record_text(who, note),
	       (more->expires_ns + DAY - 1) / DAY);
	if (who->flags & KSEM_WHO_WAITING)
		append(text, "priority %d wants '%s' with '%s' need %llu", more->priority,
		       record_text(more, wants), record_text(more, with), more->need);
	else
		append(text, "priority %d on '%s' %s needs %s", more->priority,
		       record_text(who, slots), record_text(more, slot_permits),
		       record_text(more, slot_needs));
}

static void describe_entry(struct text *text, const struct ref_entry *entry)
{
	const struct ref_wish *wish = &entry->wish;

	append(text, "\n#   id %llu pid %d uid %u flags %#x permits %u note '%.1s' days %u ",
	       (unsigned long long)entry->id, pid_of(entry), uid_of(entry), flags_of(entry),
	       wish->permits, &wish->note, entry->max_hold_days);
	if (entry->waiting) {
		append(text, "priority %d wants '%s' with '%.1s' need %u", wish->priority,
		       comma_joined(wish->wants), &wish->with, wish->need);
		return;
	}
	append(text, "priority 0 on '%s' ", comma_joined(entry->labels.names));
	for (int i = 0; entry->labels.names[i]; i++)
		append(text, "%s%u", i ? "," : "", entry->labels.permits[i]);
	append(text, " needs ");
	for (int i = 0; entry->labels.names[i]; i++)
		append(text, "%s%u", i ? "," : "", entry->labels.needs[i]);
}

static void learn_id(struct ref *ref, const struct ksem_rec_who *who)
{
	if (id_was_seen(who->id))
		return;
	for_each_entry(entry, ref) {
		if (!entry->id && pid_of(entry) == who->pid && flags_of(entry) == who->flags) {
			entry->id = who->id;
			tsearch((void *)(uintptr_t)who->id, &seen_ids, compare_ids);
			return;
		}
	}
}

static int position_in(const struct records *answer, const struct ref_entry *entry)
{
	const struct ksem_rec_who *who;
	int position = 0;

	for_each_record(who, *answer) {
		if (who->id == entry->id)
			break;
		position++;
	}
	return position;
}

static int entries_as_listed(const void *a, const void *b, void *answer)
{
	return position_in(answer, a) - position_in(answer, b);
}

static int pointers_as_listed(const void *a, const void *b, void *answer)
{
	return entries_as_listed(*(void * const *)a, *(void * const *)b, answer);
}

static void compare_who(struct ref *ref)
{
	struct records answer = raw_query(now.sem, KSEM_IOC_WHO);
	struct text expected = {}, got = {};
	struct ref_entry *order[REF_ENTRIES];
	const struct ksem_rec_who *who;
	int within = policy_listing(ref, order);

	MUST(answer.count);
	for_each_record(who, answer) {
		learn_id(ref, who);
		describe_record(&got, who);
	}
	/* The page leaves two orders open: of holds that began in a word, and beyond the cap. */
	if (now.ages_unsure)
		qsort_r(ref->entries, ref->nr_holders, sizeof(*ref->entries), entries_as_listed,
			&answer);
	qsort_r(order + within, ref_waiters(ref) - within, sizeof(*order), pointers_as_listed,
		&answer);

	for (int i = 0; i < ref->nr_entries; i++)
		describe_entry(&expected,
			       i < ref->nr_holders ? &ref->entries[i] : order[i - ref->nr_holders]);
	compare_text("WHO", &expected, &got);
	free(answer.data);
}

static bool event_matches(const struct ksem_rec_event *got, const struct ref_event *expected)
{
	const struct ref_entry *entry = &expected->entry;
	const char *labels = record_text(got, slots);

	for (char label = 'a'; label < 'a' + REF_SLOTS; label++)
		if (!strchr(labels, label) != !strchr(entry->labels.names, label))
			return false;
	return got->event == expected->event && (!entry->id || got->id == entry->id) &&
	       (got->event == KSEM_EVENT_REMOVE || got->permits == entry->wish.permits) &&
	       !(got->flags & KSEM_WHO_WAITING) == !entry->waiting && got->uid == uid_of(entry) &&
	       (!pid_of(entry) || got->event == KSEM_EVENT_EXIT || got->pid == pid_of(entry)) &&
	       record_text(got, note)[0] == entry->wish.note;
}

/* Grants must come in the reference's order. The page gives none for a step's other events. */
static bool events_match(const struct ref *ref, const struct records *all)
{
	bool matched[ARRAY_SIZE(ref->events)] = {};
	const struct ksem_rec_event *event;
	int last_grant = -1;

	for_each_record(event, *all) {
		int i = event->event == KSEM_EVENT_GRANT ? last_grant + 1 : 0;

		while (i < ref->nr_events && (matched[i] || !event_matches(event, &ref->events[i])))
			i++;
		if (i >= ref->nr_events)
			return false;
		matched[i] = true;
		last_grant = event->event == KSEM_EVENT_GRANT ? i : last_grant;
	}
	return all->count == ref->nr_events;
}

static NORETURN void events_differ(const struct ref *ref, const struct records *all)
{
#define EVENT "\n#   event %u id %llu pid %d uid %u flags %#x permits %u on '%s' note '%.1s'"
	struct text expected = {}, got = {};
	const struct ksem_rec_event *event;

	for (int i = 0; i < ref->nr_events; i++) {
		const struct ref_entry *entry = &ref->events[i].entry;

		append(&expected, EVENT, ref->events[i].event, (unsigned long long)entry->id,
		       pid_of(entry), uid_of(entry), flags_of(entry), entry->wish.permits,
		       comma_joined(entry->labels.names), &entry->wish.note);
	}
	append(&expected, "\n#   then held %u waiters %u", ref->held, ref_waiters(ref));
	for_each_record(event, *all)
		append(&got, EVENT " held %u waiters %u", event->event, event->id, event->pid,
		       event->uid, event->flags, event->permits, record_text(event, slots),
		       record_text(event, note), event->held, event->waiters);
	differ("the list of events", expected.bytes, got.bytes);
}

static void compare_events(const struct ref *ref)
{
	struct records all = watch_drain(now.watch);
	const struct ksem_rec_event *event;

	if (!now.events_unsure && !events_match(ref, &all))
		events_differ(ref, &all);
	for_each_record(event, all) {
		now.totals.known = !ref->unowned;
		totals_follow(&now.totals, event);
	}
	if (now.totals.held != ref->held || (int)now.totals.waiters != ref_waiters(ref))
		events_differ(ref, &all);
	counts.events += all.count;
	free(all.data);
}

/* A thread may be boosted for a grant that is not yet collected, and must be for a hold. */
static void compare_boost(struct ref *ref, int agent, int thread)
{
	const struct agent *process = &agents[agent];
	int got = lane_priority(thread ? &process->prompt : &process->patient);
	int boost = ref_inherited(ref), expected = process->realtime;
	char texts[2][48];

	for_each_entry(entry, ref)
		if (!entry->waiting && entry->wish.process == agent && boost > expected &&
		    (entry->ticket || entry->released ? got == boost : MAX(entry->thread, 0) == thread))
			expected = boost;
	counts.boosts += got > process->realtime;
	if (got == expected)
		return;
	snprintf(texts[0], sizeof(texts[0]), "%d for thread %d of %d", expected, thread,
		 process->pid);
	snprintf(texts[1], sizeof(texts[1]), "%d", got);
	differ("the scheduling priority", texts[0], texts[1]);
}

void compare_state(void)
{
	compare_who(&now.ref);
	compare_info(&now.ref);
	if (now.options & (SIZES | DRAINS))
		compare_slots(&now.ref);
	if (now.watch)
		compare_events(&now.ref);
	for (int i = 0; now.options & INHERIT && i < 2 * AGENTS; i++)
		compare_boost(&now.ref, i / 2, i % 2);
	now.ref.nr_events = 0;
	now.events_unsure = false;
	now.ages_unsure = false;
}
