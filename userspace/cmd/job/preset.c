// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "job/gpus.h"
#include "job/preset.h"
#include "job/process.h"
#include "output/say.h"

/* For each variable that a run has set: "NAME VALUE ALLOWED", with no ALLOWED if all were. */
#define RECORD		"KSEM_ENV_%s"
#define SEPARATORS	", \t\r\n"

/* Appends the first item of @item to the list in *@list, unless it is there. */
static void add_item(char **list, const char *item)
{
	char *before = *list;

	if (has_item(before, item))
		return;
	*list = format_text("%s%s%.*s", before, *before ? "," : "", (int)strcspn(item, ","), item);
	free(before);
}

/* Leaves in *@list, where NULL is everything, what @allowed has too. False if nothing is left. */
static bool keep_only(char **list, const char *allowed)
{
	char *both = must(strdup(""));

	for (const char *item = *list ?: allowed; *item; item = next_item(item))
		if (has_item(allowed, item))
			add_item(&both, item);
	free(*list);
	*list = both;
	return *both;
}

/* The slots that @value names, to free(). */
static char *labels_in(const char *value, struct gpus *gpus, const struct ksem_info *info)
{
	char *copy = must(strdup(value)), *labels = must(strdup("")), *rest;

	for (char *word = strtok_r(copy, SEPARATORS, &rest); word;
	     word = strtok_r(NULL, SEPARATORS, &rest)) {
		const char *label = gpus ? label_of_card(gpus, word) : word;

		if (label && has_item(info->slots, label))
			add_item(&labels, label);
	}
	free(copy);
	return labels;
}

/* What the enclosing run of @name recorded for @variable, from the value on; or NULL. */
static const char *record_of(const char *variable, const char *name)
{
	char *key = format_text(RECORD, variable);
	const char *record = getenv(key);
	size_t length = strlen(name);

	free(key);
	return record && !strncmp(record, name, length) && record[length] == ' ' ?
	       record + length + 1 : NULL;
}

static bool is_within(const char *value, const char *record)
{
	char *granted = must(strndup(record, strcspn(record, " ")));

	while (*value && has_item(granted, value))
		value = next_item(value);
	free(granted);
	return !*value;
}

/* To a GPU's libraries an empty variable means no card, and to a script it is as good as unset. */
static bool restricts(const char *variable, const char *value)
{
	if (!value || !strcmp(value, "all"))
		return false;
	return *value || strstr(variable, "_VISIBLE_DEVICES");
}

static int read_preset(struct export *export, const char *variable, const struct ksem_info *info,
		       bool reentrant)
{
	const char *value = getenv(variable), *record = record_of(variable, info->name);
	size_t length = record ? strcspn(record, " ") : 0;
	char *labels;

	if (!restricts(variable, value))
		return EXIT_SUCCESS;
	/* The enclosing job's own slots would never come free, so its choice applies instead. */
	if (record && !strncmp(value, record, length) && !value[length]) {
		if (record[length])
			keep_only(&export->allowed, record + length + 1);
		return EXIT_SUCCESS;
	}
	if (record && *value && !reentrant && is_within(value, record))
		return say("%s: %s=%.200s names only slots that the enclosing job holds; add --reentrant to run under its hold",
			   info->name, variable, value);

	labels = labels_in(value, export->gpus, info);
	if (!*labels)
		say("%s: %s is already set to " QUOTED ", which names none of its slots (%.200s); unset it to let ksem choose",
		    info->name, variable, value, info->slots);
	else
		keep_only(&export->allowed, labels);
	length = strlen(labels);
	free(labels);
	return length ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int read_presets(struct export *export, const struct ksem_info *info, bool reentrant)
{
	const char *first = NULL;

	if (!export->gpus)
		return read_preset(export, export->variable, info, reentrant);
	export->allowed = visible_labels(export->gpus);
	for (const char *const *each = export->gpus->pool.vendor->variables; *each; each++) {
		if (!getenv(*each))
			continue;
		/* The one would count within the other. Slurm gives them the same value. */
		if (first && strcmp(getenv(first), getenv(*each)))
			return say("%s: %s and %s are both set, and differ; unset one", info->name, first,
				   *each);
		first = first ?: *each;
	}
	return first ? read_preset(export, first, info, reentrant) : EXIT_SUCCESS;
}

static bool narrow_choice(struct choice *choice, const char *allowed)
{
	unsigned int before = choice->wants ? count_labels(choice->wants) : 0;
	bool possible = keep_only(&choice->wants, allowed);

	for (size_t i = 0; i < choice->nr_kinds; i++)
		possible &= keep_only(&choice->kinds[i].labels, allowed);
	/* The owner gets a drained slot only by naming it to ksem. */
	choice->in_service |= before != 1;
	return possible && (!choice->with || has_item(allowed, choice->with));
}

int narrow_to_preset(struct export *export, struct wait *wait, bool reentrant)
{
	const struct ksem_claim *claim = &wait->claims[export->claim];
	struct choice *choice = &wait->choices[export->claim];
	struct ksem_info *info = must(ksem_get_info(claim->sem));
	int status = read_presets(export, info, reentrant);
	const char *allowed = export->allowed;

	if (!status && allowed && !*allowed)
		status = say("%s: this process can see none of its cards", info->name);
	else if (!status && allowed &&
		 (!narrow_choice(choice, allowed) ||
		  (info->per_slot && claim->permits > count_labels(allowed) * info->per_slot)))
		status = say("%s: the request does not fit the slots that %s%s leaves it, %.200s",
			     info->name, export->variable, export->gpus ? ", or a container," : "", allowed);
	ksem_free(info);
	return status;
}

void set_granted(const struct export *export, const char *name, const char *value)
{
	char *key = format_text(RECORD, export->variable);
	char *record = format_text("%s %s%s%s", name, value, export->allowed ? " " : "",
				   export->allowed ?: "");

	set_variable(export->variable, value);
	set_variable(key, record);
	free(record);
	free(key);
}
