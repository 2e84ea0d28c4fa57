// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <string.h>

#include <linux/ksem.h>

#include "model_reference.h"

#define for_each_entry(entry, ref) \
	for (struct ref_entry *entry = (ref)->entries; \
	     entry < (ref)->entries + (ref)->nr_entries; entry++)

static unsigned int least(unsigned int a, unsigned int b)
{
	return a < b ? a : b;
}

static unsigned int labelled(const struct ref_labels *labels, char name)
{
	const char *found = strchr(labels->names, name);

	return found ? labels->permits[found - labels->names] : 0;
}

static void add_label(struct ref_labels *labels, char name, unsigned int permits)
{
	int at = strchrnul(labels->names, name) - labels->names;

	labels->names[at] = name;
	labels->permits[at] += permits;
}

/* Take up to @most permits that carry @name, and return how many there were. */
static unsigned int take_label(struct ref_labels *labels, char name, unsigned int most)
{
	unsigned int taken = least(labelled(labels, name), most);
	struct ref_labels rest = {};

	for (int i = 0; labels->names[i]; i++) {
		unsigned int left = labels->permits[i] - (labels->names[i] == name ? taken : 0);

		if (left)
			add_label(&rest, labels->names[i], left);
	}
	*labels = rest;
	return taken;
}

static struct ref_labels choose_labels(struct ref *ref, unsigned int permits)
{
	unsigned int use[REF_LABELS] = {}, chosen[REF_LABELS] = {};
	int count = strlen(ref->labels);
	struct ref_labels labels = {};

	for (int i = 0; i < count; i++)
		for_each_entry(entry, ref)
			use[i] += labelled(&entry->labels, ref->labels[i]);
	while (count && permits--) {
		int best = 0;

		for (int i = 1; i < count; i++)
			if (use[i] < use[best])
				best = i;
		use[best]++;
		chosen[best]++;
	}
	for (int i = 0; i < count; i++)
		if (chosen[i])
			add_label(&labels, ref->labels[i], chosen[i]);
	return labels;
}

static void unlist(struct ref *ref, struct ref_entry *entry)
{
	ref->nr_holders -= !entry->waiting;
	ref->nr_entries--;
	memmove(entry, entry + 1, (ref->entries + ref->nr_entries - entry) * sizeof(*entry));
}

static struct ref_entry *hold_of(struct ref *ref, int process)
{
	for_each_entry(entry, ref)
		if (!entry->ticket && entry->process == process)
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

/* A grant becomes the process's hold, or is added to the one it has. */
static void deliver(struct ref *ref, struct ref_entry *grant)
{
	struct ref_entry *hold = hold_of(ref, grant->process);

	if (!hold && !ref->unowned) {
		grant->ticket = NULL;
		grant->polled = false;
		return;
	}
	if (hold) {
		hold->permits += grant->permits;
		hold->note = grant->note ?: hold->note;
		for (int i = 0; grant->labels.names[i]; i++)
			add_label(&hold->labels, grant->labels.names[i], grant->labels.permits[i]);
	}
	unlist(ref, grant);
}

static void advance(struct ref *ref)
{
	while (ref->nr_holders < ref->nr_entries) {
		struct ref_entry *first = &ref->entries[ref->nr_holders];

		if (ref->held + first->permits > ref->limit)
			return;
		first->labels = choose_labels(ref, first->permits);
		first->waiting = false;
		*first->ticket = (struct ref_ticket){ strlen(first->labels.names), first->labels };
		ref->held += first->permits;
		ref->nr_holders++;
		ref->grants++;
		if (!first->polled)
			deliver(ref, first);
	}
}

/* End a hold or a request, but let nobody else in yet. */
static void drop(struct ref *ref, struct ref_entry *entry, int error)
{
	if (entry->ticket)
		*entry->ticket = (struct ref_ticket){ .result = error };
	if (!entry->waiting)
		ref->held -= least(ref->held, entry->permits);
	ref->refusals += error == -ERANGE;
	ref->timeouts += error == -ETIMEDOUT;
	unlist(ref, entry);
}

static bool impossible(const struct ref *ref, unsigned int permits)
{
	return ref->limit && permits > ref->limit;
}

static bool config_is_valid(const struct ref *ref, const struct ref_config *config)
{
	bool new_list = config->set & KSEM_CONFIG_SLOTS;
	const char *labels = new_list ? config->labels : ref->labels;

	for (const char *name = labels; *name; name++)
		if (strchr(name + 1, *name))
			return false;
	if (*labels)
		return !ref->unowned && !(config->set & KSEM_CONFIG_LIMIT);
	if (config->set & KSEM_CONFIG_PER_SLOT)
		return false;
	return !new_list || config->set & KSEM_CONFIG_LIMIT;
}

int ref_set(struct ref *ref, const struct ref_config *config)
{
	if (!config_is_valid(ref, config))
		return -EINVAL;
	if (ref->removed)
		return -EIDRM;

	if (config->set & KSEM_CONFIG_SLOTS) {
		if (!*ref->labels || !*config->labels)
			ref->per_slot = !!*config->labels;
		strcpy(ref->labels, config->labels);
	}
	if (config->set & KSEM_CONFIG_PER_SLOT)
		ref->per_slot = config->per_slot;
	if (config->set & KSEM_CONFIG_LIMIT)
		ref->limit = config->limit;
	if (*ref->labels)
		ref->limit = strlen(ref->labels) * ref->per_slot;
	if (config->set & KSEM_CONFIG_MAX_WAITERS)
		ref->max_waiters = config->max_waiters;

	for (int i = ref->nr_entries - 1; i >= ref->nr_holders; i--)
		if (impossible(ref, ref->entries[i].permits))
			drop(ref, &ref->entries[i], -ERANGE);
	advance(ref);
	return 0;
}

static int refusal(const struct ref *ref, unsigned int permits, enum ref_patience patience)
{
	unsigned int waiters = ref->nr_entries - ref->nr_holders;

	if (!permits)
		return -EINVAL;
	if (ref->removed)
		return -EIDRM;
	if (impossible(ref, permits))
		return -ERANGE;
	if (!waiters && ref->held + permits <= ref->limit)
		return 0;
	if (patience == REF_TRY)
		return -EAGAIN;
	if (patience == REF_EXPIRED)
		return -ETIMEDOUT;
	return waiters >= ref->max_waiters ? -ENOBUFS : 0;
}

int ref_request(struct ref *ref, struct ref_ticket *ticket, int process, unsigned int permits,
		enum ref_patience patience, char note)
{
	int error = refusal(ref, permits, patience);

	*ticket = (struct ref_ticket){ .result = error ?: REF_PENDING };
	ref->refusals += error == -ERANGE || error == -EAGAIN || error == -ENOBUFS;
	ref->timeouts += error == -ETIMEDOUT;
	if (error)
		return error;
	ref->entries[ref->nr_entries++] = (struct ref_entry){
		.ticket = ticket, .process = process, .permits = permits, .note = note,
		.waiting = true, .polled = patience == REF_POLL,
	};
	advance(ref);
	return 0;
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
		drop(ref, entry, error);
	ticket->result = error;
	advance(ref);
}

static int release_hold(struct ref *ref, struct ref_entry *hold, unsigned int permits, char label)
{
	unsigned int has = !hold ? 0 : label ? labelled(&hold->labels, label) : hold->permits;
	unsigned int left;

	permits = permits ?: has;
	if (!has || permits > has)
		return -EPERM;
	for (left = permits; left && *hold->labels.names;) {
		char latest = hold->labels.names[strlen(hold->labels.names) - 1];

		left -= take_label(&hold->labels, label ?: latest, left);
	}
	hold->permits -= permits;
	if (!hold->permits)
		unlist(ref, hold);
	return permits;
}

int ref_release(struct ref *ref, int process, unsigned int permits, char label)
{
	int released;

	if (!ref->unowned)
		released = release_hold(ref, hold_of(ref, process), permits, label);
	else if (!permits || label)
		released = -EINVAL;
	else
		released = permits > ref->held ? -EOVERFLOW : (int)permits;
	if (released > 0) {
		ref->held -= released;
		advance(ref);
	}
	return released;
}

int ref_revoke(struct ref *ref, uint64_t id)
{
	for_each_entry(entry, ref) {
		if (entry->id == id) {
			drop(ref, entry, -ECANCELED);
			advance(ref);
			return 0;
		}
	}
	return -ENOENT;
}

int ref_remove(struct ref *ref, bool force)
{
	if (ref->removed)
		return -EIDRM;
	if (ref->nr_entries && !force)
		return -EBUSY;
	while (ref->nr_entries > ref->nr_holders)
		drop(ref, &ref->entries[ref->nr_holders], -EIDRM);
	ref->removed = true;
	memset(ref->labels, 0, sizeof(ref->labels));
	ref->per_slot = 0;
	return 0;
}

void ref_exit(struct ref *ref, int process)
{
	for (int i = ref->nr_entries - 1; i >= 0; i--)
		if (ref->entries[i].process == process)
			drop(ref, &ref->entries[i], -ESRCH);
	advance(ref);
}
