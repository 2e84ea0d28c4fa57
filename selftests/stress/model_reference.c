// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdlib.h>

#include "model_labels.h"
#include "model_policy.h"
#include "model_settings.h"

static void announce(struct ref *ref, unsigned int event, const struct ref_entry *entry)
{
	ref->events[ref->nr_events++] = (struct ref_event){ event, *entry };
}

static void announce_change(struct ref *ref, unsigned int event)
{
	announce(ref, event, &(struct ref_entry){
		.wish = { .process = REF_ADMIN, .permits = ref->config.limit },
	});
}

static struct ref_entry *enlist(struct ref *ref, const struct ref_entry *new)
{
	int at = new->waiting ? ref->nr_entries : ref->nr_holders++;
	struct ref_entry *entry = &ref->entries[at];

	memmove(entry + 1, entry, (ref->nr_entries++ - at) * sizeof(*entry));
	*entry = *new;
	return entry;
}

static void unlist(struct ref *ref, struct ref_entry *entry)
{
	ref->nr_holders -= !entry->waiting;
	ref->nr_entries--;
	memmove(entry, entry + 1, (ref->entries + ref->nr_entries - entry) * sizeof(*entry));
}

struct ref_entry *ref_hold_of(struct ref *ref, int process)
{
	for_each_entry(entry, ref)
		if (!entry->ticket && !entry->released && entry->wish.process == process)
			return entry;
	return NULL;
}

struct ref_entry *ref_entry_of(struct ref *ref, const struct ref_ticket *ticket)
{
	for_each_entry(entry, ref)
		if (entry->ticket == ticket)
			return entry;
	return NULL;
}

static struct ref_entry *entry_with_id(struct ref *ref, uint64_t id)
{
	for_each_entry(entry, ref)
		if (entry->id == id)
			return entry;
	return NULL;
}

/* A grant becomes the process's hold, or is added to the one it has. */
static void deliver(struct ref *ref, struct ref_entry *grant)
{
	struct ref_entry *hold = ref_hold_of(ref, grant->wish.process);

	if (!hold && !ref->unowned) {
		grant->ticket = NULL;
		grant->polled = false;
		grant->tokens = 0;
		grant->in_period = 0;
		return;
	}
	if (hold) {
		hold->wish.permits += grant->wish.permits;
		hold->wish.note = grant->wish.note ?: hold->wish.note;
		hold->thread = grant->thread < 0 ? hold->thread : grant->thread;
		if (!hold->max_hold_days ||
		    (grant->max_hold_days && grant->max_hold_days < hold->max_hold_days))
			hold->max_hold_days = grant->max_hold_days;
		for (int i = 0; grant->labels.names[i]; i++)
			add_part(&hold->labels, grant->labels.names[i], grant->labels.permits[i],
				 grant->labels.needs[i], grant->labels.discounts[i]);
	}
	unlist(ref, grant);
}

static void grant(struct ref *ref, const struct policy_choice *choice)
{
	struct ref_entry granted = *choice->next, *entry;

	for (int i = 0; i < choice->nr_passed; i++)
		choice->passed[i]->passed = true;
	unlist(ref, choice->next);
	granted.waiting = false;
	granted.labels = choice->labels;
	granted.max_hold_days = ref->config.max_hold_days;
	granted.tokens = ref->config.rate ? granted.wish.permits : 0;
	granted.in_period = granted.tokens;
	*granted.ticket = (struct ref_ticket){ strlen(granted.labels.names), granted.labels };
	entry = enlist(ref, &granted);

	ref->held += granted.wish.permits;
	ref->tokens_lacking += granted.tokens;
	ref->in_period += granted.in_period;
	if (ref->config.order == KSEM_ORDER_FAIR)
		ref->last_grant[granted.wish.user] = ++ref->clock;
	ref->grants++;
	announce(ref, KSEM_EVENT_GRANT, entry);
	if (!granted.polled)
		deliver(ref, entry);
}

static void advance(struct ref *ref)
{
	struct policy_choice choice;

	if (!ref->tokens_lacking)
		for_each_entry(entry, ref)
			entry->tokens = 0;
	while ((choice = policy_choose(ref)).next)
		grant(ref, &choice);
	if (ref->config.order != KSEM_ORDER_FAIR || (!ref->held && !ref_waiters(ref)))
		memset(ref->last_grant, 0, sizeof(ref->last_grant));
}

static void note_release(struct ref *ref, char label)
{
	if (ref->config.rotate && strchr(ref->config.labels, label))
		ref->last_release[label - 'a'] = ++ref->clock;
}

/* End a hold or a request, but let nobody else in yet. */
static void drop(struct ref *ref, struct ref_entry *entry, int error, unsigned int event)
{
	if (entry->ticket)
		*entry->ticket = (struct ref_ticket){ .result = error };
	if (!entry->waiting)
		ref->held -= MIN(ref->held, entry->wish.permits);
	for (int i = strlen(entry->labels.names); i--;)
		note_release(ref, entry->labels.names[i]);
	ref->tokens_lacking -= MIN(ref->tokens_lacking, entry->tokens);
	ref->in_period -= entry->in_period;
	ref->refusals += error == -ERANGE;
	ref->timeouts += error == -ETIMEDOUT;
	announce(ref, event, entry);
	unlist(ref, entry);
}

struct ref ref_new(bool unowned, bool pass_once)
{
	return (struct ref){
		.config = { .max_waiters = KSEM_UNLIMITED, .per_user = KSEM_UNLIMITED },
		.unowned = unowned, .pass_once = pass_once,
	};
}

int ref_set(struct ref *ref, const struct ref_config *change)
{
	struct ref_config config = ref->config;

	if (!settings_apply(&config, change, ref->unowned))
		return -EINVAL;
	if (ref->removed)
		return -EIDRM;
	ref->config = config;
	announce_change(ref, KSEM_EVENT_SET);

	for (int i = 0; i < REF_SLOTS; i++) {
		bool listed = strchr(config.labels, 'a' + i);

		ref->drained[i] &= listed;
		ref->last_release[i] *= listed && config.rotate;
	}
	ref->tokens_lacking = MIN(ref->tokens_lacking, config.rate ? config.burst : 0);
	if (!config.rate) {
		ref->in_period = 0;
		for_each_entry(entry, ref)
			entry->in_period = 0;
	}
	for (int i = ref->nr_entries - 1; i >= ref->nr_holders; i--) {
		int error = policy_impossible(ref, &ref->entries[i].wish, true);

		if (error)
			drop(ref, &ref->entries[i], error, KSEM_EVENT_CANCEL);
	}
	advance(ref);
	return 0;
}

int ref_drain(struct ref *ref, char label, bool drained)
{
	if (ref->removed)
		return -EIDRM;
	if (!strchr(ref->config.labels, label))
		return -ENXIO;
	*(label ? &ref->drained[label - 'a'] : &ref->all_drained) = drained;
	announce_change(ref, KSEM_EVENT_SET);
	advance(ref);
	return 0;
}

static int check_request(const struct ref *ref, const struct ref_wish *wish)
{
	if (!wish->permits || abs(wish->priority) > KSEM_PRIORITY_MAX ||
	    (wish->with && *wish->wants && !strchr(wish->wants, wish->with)))
		return -EINVAL;
	if (wish->priority > 0 && !wish->privileged)
		return -EPERM;
	return ref->removed ? -EIDRM : policy_impossible(ref, wish, false);
}

static int refusal_to_wait(const struct ref *ref, enum ref_patience patience)
{
	if (patience == REF_TRY)
		return -EAGAIN;
	if (patience == REF_EXPIRED)
		return -ETIMEDOUT;
	return (unsigned int)ref_waiters(ref) > ref->config.max_waiters ? -ENOBUFS : 0;
}

/* Put @new in the queue. If it is not next and @patience forbids a wait, take it out again. */
static int arrive(struct ref *ref, const struct ref_entry *new, const enum ref_patience *patience)
{
	struct ref_entry *entry = enlist(ref, new);

	*entry->ticket = (struct ref_ticket){ .result = REF_PENDING };
	entry->thread = ref->config.inherit ? entry->wish.thread : -1;
	entry->wish.repair = entry->wish.owner && strlen(entry->wish.wants) == 1 &&
			     (ref->all_drained || ref->drained[*entry->wish.wants - 'a']);
	if (policy_choose(ref).next != entry) {
		int error = patience ? refusal_to_wait(ref, *patience) : 0;

		if (error) {
			unlist(ref, entry);
			return error;
		}
		announce(ref, KSEM_EVENT_WAIT, entry);
	}
	advance(ref);
	return 0;
}

int ref_request(struct ref *ref, struct ref_ticket *ticket, const struct ref_wish *wish,
		enum ref_patience patience)
{
	const struct ref_entry new = {
		.ticket = ticket, .wish = *wish, .arrival = ++ref->clock,
		.waiting = true, .polled = patience == REF_POLL,
	};
	int error = check_request(ref, wish) ?: arrive(ref, &new, &patience);

	if (error)
		*ticket = (struct ref_ticket){ .result = error };
	ref->refusals += error == -ERANGE || error == -EAGAIN || error == -ENOBUFS;
	ref->timeouts += error == -ETIMEDOUT;
	return error;
}

int ref_collect(struct ref *ref, struct ref_ticket *ticket)
{
	int result = ticket->result;

	if (result == REF_PENDING)
		return -EAGAIN;
	if (result >= 0)
		deliver(ref, ref_entry_of(ref, ticket));
	ticket->result = -EALREADY;
	return result;
}

void ref_end(struct ref *ref, struct ref_ticket *ticket, int error)
{
	struct ref_entry *entry = ref_entry_of(ref, ticket);

	if (entry)
		drop(ref, entry, error, error == -ETIMEDOUT ? KSEM_EVENT_TIMEOUT : KSEM_EVENT_CANCEL);
	ticket->result = error;
	advance(ref);
}

void ref_restart(struct ref *ref, struct ref_ticket *ticket)
{
	struct ref_entry place = *ref_entry_of(ref, ticket);
	char *end = place.wish.wants;

	for (const char *label = place.wish.wants; *label; label++)
		if (strchr(ref->config.labels, *label))
			*end++ = *label;
	*end = '\0';
	ref_end(ref, ticket, -EINTR);
	arrive(ref, &place, NULL);
}

int ref_prioritize(struct ref *ref, uint64_t id, int priority, int user, bool privileged)
{
	struct ref_entry *entry = entry_with_id(ref, id);

	if (abs(priority) > KSEM_PRIORITY_MAX)
		return -EINVAL;
	if (!entry || !entry->waiting)
		return -ENOENT;
	if (!privileged && (user != entry->wish.user || priority > entry->wish.priority))
		return -EPERM;
	entry->wish.priority = priority;
	advance(ref);
	return 0;
}

static unsigned int without_label(const struct ref_entry *hold)
{
	unsigned int permits = hold->wish.permits;

	for (int i = 0; hold->labels.names[i]; i++)
		permits -= hold->labels.permits[i];
	return permits;
}

/* Take @permits from @hold: from its labels at @at; or if that is -1, unlabelled, then the last. */
static void give_back_at(struct ref *ref, struct ref_entry *hold, unsigned int permits, int at)
{
	unsigned int left = permits - (at < 0 ? MIN(permits, without_label(hold)) : 0);
	struct ref_entry part = *hold;

	part.wish.permits = permits;
	part.labels = (struct ref_labels){};
	while (left) {
		int from = at < 0 ? (int)strlen(hold->labels.names) - 1 : at;
		char name = hold->labels.names[from];
		unsigned int taken = take_at(&hold->labels, from, left);

		note_release(ref, name);
		add_label(&part.labels, name, taken);
		left -= taken;
	}
	announce(ref, KSEM_EVENT_RELEASE, &part);
	ref->held -= permits;
	hold->wish.permits -= permits;
	if (!hold->wish.permits)
		unlist(ref, hold);
}

/* Those of the slot with @label, the smallest parts first; or if that is 0 the last ones. */
static void give_back_parts(struct ref *ref, struct ref_entry *hold, unsigned int permits, char label,
			    unsigned int need)
{
	while (permits) {
		int at = label ? smallest_part(&hold->labels, label, need) : -1;
		unsigned int some = label ? MIN(permits, hold->labels.permits[at]) : permits;

		give_back_at(ref, hold, some, at);
		permits -= some;
	}
}

static void give_back(struct ref *ref, struct ref_entry *hold, unsigned int permits, char label)
{
	give_back_parts(ref, hold, permits, label, 0);
}

static bool is_open(const struct ref *ref, const struct ref_entry *hold, char label)
{
	for (int i = 0; i < REF_SHARERS; i++)
		if (ref->sharers[i].share == hold->share && ref->sharers[i].label == label)
			return true;
	return false;
}

/* The last permit of a slot whose device is open goes only if no other will do, and only later. */
static void release_shared(struct ref *ref, struct ref_entry *hold, unsigned int permits, char label)
{
	const struct ref_labels before = label ? (struct ref_labels){ .names = { label } } : hold->labels;
	unsigned int plain = label ? 0 : MIN(permits, without_label(hold));

	if (plain)
		give_back(ref, hold, plain, 0);
	permits -= plain;
	for (int i = strlen(before.names); permits && i--;) {
		char name = before.names[i];
		unsigned int part = MIN(permits, labelled(&hold->labels, name) - is_open(ref, hold, name));

		if (part)
			give_back(ref, hold, part, name);
		permits -= part;
	}
	for (int i = strlen(before.names); permits && i--;) {
		char name = before.names[i];

		if (labelled(&hold->labels, name) > labelled(&hold->leaving, name)) {
			add_label(&hold->leaving, name, 1);
			permits--;
		}
	}
}

static int release_hold(struct ref *ref, struct ref_entry *hold, unsigned int permits, char label,
			unsigned int need)
{
	unsigned int in_all, has;

	if (!hold)
		return -EPERM;
	in_all = hold->wish.permits - strlen(hold->leaving.names);
	has = label ? with_need(&hold->labels, label, need) - labelled(&hold->leaving, label) : in_all;
	permits = permits ?: has;
	if (!has || permits > has)
		return -EPERM;
	if (!hold->share)
		give_back_parts(ref, hold, permits, label, need);
	else if (permits < in_all)
		release_shared(ref, hold, permits, label);
	else
		hold->released = true;
	return permits;
}

int ref_release(struct ref *ref, int process, int user, unsigned int permits, char label,
		unsigned int need)
{
	int released = permits;

	if (ref->unowned && (!permits || label))
		return -EINVAL;
	if (ref->unowned && permits > ref->held)
		return -EOVERFLOW;
	if (!ref->unowned) {
		released = release_hold(ref, ref_hold_of(ref, process), permits, label, need);
	} else {
		ref->held -= permits;
		announce(ref, KSEM_EVENT_RELEASE, &(struct ref_entry){
			.wish = { .process = process, .user = user, .permits = permits },
		});
	}
	advance(ref);
	return released;
}

int ref_keep(struct ref *ref, int sharer, uint64_t id, int process)
{
	struct ref_entry *hold = id ? entry_with_id(ref, id) : ref_hold_of(ref, process);

	if (!hold || hold->ticket)
		return -ENOENT;
	if (hold->wish.process == REF_GONE)
		return -ESRCH;
	hold->share = hold->share ?: ++ref->clock;
	ref->sharers[sharer] = (struct ref_sharer){ .share = hold->share };
	return 0;
}

void ref_open(struct ref *ref, int sharer, int process, char label)
{
	ref_keep(ref, sharer, 0, process);
	ref->sharers[sharer].label = label;
}

static struct ref_entry *shared_as(struct ref *ref, unsigned int share)
{
	for_each_entry(entry, ref)
		if (entry->share == share)
			return entry;
	return NULL;
}

int ref_adopt(struct ref *ref, int sharer, int process, int user)
{
	struct ref_entry *hold = shared_as(ref, ref->sharers[sharer].share);
	struct ref_entry *own = ref_hold_of(ref, process);
	unsigned int users = 0;

	if (!hold)
		return -ENOENT;
	if (own)
		return own == hold ? 0 : -EBUSY;
	for_each_entry(entry, ref)
		users += !entry->waiting && entry->wish.user == user ? entry->wish.permits : 0;
	if (user != hold->wish.user && users + hold->wish.permits > ref->config.per_user)
		return -ERANGE;
	hold->wish.process = process;
	hold->wish.user = user;
	hold->released = false;
	hold->thread = ref->config.inherit ? 1 : -1;
	advance(ref);
	return 0;
}

void ref_close_sharer(struct ref *ref, int sharer)
{
	struct ref_sharer closed = ref->sharers[sharer];
	struct ref_entry *hold = shared_as(ref, closed.share);
	bool is_last = true;

	ref->sharers[sharer] = (struct ref_sharer){};
	if (!hold)
		return;
	if (closed.label && !is_open(ref, hold, closed.label) &&
	    take_label(&hold->leaving, closed.label, 1))
		give_back(ref, hold, 1, closed.label);
	for (int i = 0; i < REF_SHARERS; i++)
		is_last &= ref->sharers[i].share != closed.share;
	if (is_last)
		hold->share = 0;
	if (is_last && hold->released)
		drop(ref, hold, 0, KSEM_EVENT_RELEASE);
	advance(ref);
}

int ref_revoke(struct ref *ref, uint64_t id)
{
	struct ref_entry *entry = entry_with_id(ref, id);

	if (!entry)
		return -ENOENT;
	drop(ref, entry, -ECANCELED, KSEM_EVENT_REVOKE);
	advance(ref);
	return 0;
}

int ref_remove(struct ref *ref, bool force)
{
	if (ref->removed)
		return -EIDRM;
	if (ref->nr_entries && !force)
		return -EBUSY;
	announce_change(ref, KSEM_EVENT_REMOVE);
	while (ref_waiters(ref))
		drop(ref, &ref->entries[ref->nr_holders], -EIDRM, KSEM_EVENT_CANCEL);
	ref->removed = true;
	memset(ref->config.labels, 0, sizeof(ref->config.labels));
	ref->config.per_slot = 0;
	ref->config.rotate = 0;
	return 0;
}

void ref_exit(struct ref *ref, int process)
{
	for (int i = ref->nr_entries - 1; i >= 0; i--) {
		struct ref_entry *entry = &ref->entries[i];

		if (entry->wish.process != process)
			continue;
		if (entry->share) {
			entry->released = true;
			entry->wish.process = REF_GONE;
		} else {
			drop(ref, entry, -ESRCH, KSEM_EVENT_EXIT);
		}
	}
	advance(ref);
}

bool ref_may_cache(struct ref *ref, int process)
{
	const struct ref_config *config = &ref->config;
	const struct ref_entry *hold = ref_hold_of(ref, process);

	return !ref_waiters(ref) && ref->held <= config->limit && !(hold && hold->share) &&
	       !ref->unowned && !*config->labels && config->order != KSEM_ORDER_FAIR &&
	       config->per_user == KSEM_UNLIMITED && !config->max_hold_days && !config->rate &&
	       !config->inherit && !ref->all_drained;
}

int ref_inherited(struct ref *ref)
{
	int highest = 0;

	for_each_entry(entry, ref)
		if (entry->waiting && ref->config.inherit)
			highest = MAX(highest, entry->wish.realtime);
	return highest;
}
