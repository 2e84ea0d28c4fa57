// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "job/environment.h"
#include "job/gpus.h"
#include "job/need.h"
#include "job/preset.h"
#include "job/process.h"
#include "output/say.h"

#define HELD_VARIABLE	"KSEM_HELD"
#define VARIABLE_START	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"

#define for_each_export(each, all) \
	for (struct export *each = (all)->list; each != (all)->list + (all)->count; each++)

static void add_export(struct exports *exports, const struct export *export)
{
	exports->list = must(reallocarray(exports->list, exports->count + 1, sizeof(*exports->list)));
	exports->list[exports->count++] = *export;
}

int take_export(const struct given *given)
{
	struct exports *exports = given->field;
	const char *text = given->text;
	size_t length = strspn(text, VARIABLE_START "0123456789");

	if (!strspn(text, VARIABLE_START) || (text[length] && text[length] != '='))
		return refuse(given->problem,
			      "--env must be VAR or VAR=NAME, with VAR of letters, digits and _, not " QUOTED,
			      text);
	add_export(exports, &(struct export){
		.variable = must(strndup(text, length)),
		.name = text[length] ? text + length + 1 : NULL,
	});
	return 0;
}

int match_exports(struct exports *exports, const struct request *request, struct problem *problem)
{
	for_each_export(export, exports) {
		while (export->name && strcmp(request->wants[export->claim].name, export->name))
			if (++export->claim == request->count)
				return refuse(problem, "--env names " QUOTED ", which is not in the request",
					      export->name);
	}
	return 0;
}

static bool has_slots(struct ksem *sem)
{
	struct ksem_info *info = ksem_get_info(sem);
	bool has = !info || info->nr_slots;

	ksem_free(info);
	return has;
}

/* Unset or empty, CUDA_VISIBLE_DEVICES would show the job every GPU or none. */
static int refuse_export(const struct export *export, const struct wait *wait)
{
	return say("%s: it has no slots, so there is no label to put in %s; give it some with --slots, or leave out --env",
		   ksem_name(wait->claims[export->claim].sem), export->variable);
}

/* --env VAR alone means the request's only semaphore with slots. */
static int find_unnamed(struct export *export, const struct wait *wait)
{
	const char *first = NULL;

	for (size_t i = 0; i < wait->count; i++) {
		const char *name = ksem_name(wait->claims[i].sem);

		if (!has_slots(wait->claims[i].sem))
			continue;
		if (first)
			return say("%s, %s: --env %s could mean either; write --env %s=NAME", first,
				   name, export->variable, export->variable);
		first = name;
		export->claim = i;
	}
	return first ? 0 : refuse_export(export, wait);
}

static struct gpus *read_gpus(struct ksem *sem)
{
	struct ksem_info *info = ksem_get_info(sem);
	struct gpus *gpus = info && info->nr_slots ? gpus_of(info->data) : NULL;

	ksem_free(info);
	return gpus;
}

/* A pool from --gpus sets its vendor's first variable, unless --env names one of them. */
static void imply_export(struct exports *exports, const struct wait *wait, size_t claim)
{
	struct gpus *gpus = read_gpus(wait->claims[claim].sem);
	bool named = false;

	for_each_export(export, exports) {
		if (gpus && export->claim == claim && is_vendors(gpus, export->variable)) {
			export->gpus = gpus;
			named = true;
		}
	}
	if (gpus && !named)
		add_export(exports, &(struct export){
			.variable = must(strdup(gpus->pool.vendor->variables[0])),
			.claim = claim, .gpus = gpus, .implied = true,
		});
}

/* Of two pools that set one variable, the job would see only the last. */
static int check_alone(const struct exports *exports, const struct export *export,
		       const struct wait *wait)
{
	for (const struct export *other = exports->list; export->implied && other < export; other++)
		if (!strcmp(other->variable, export->variable))
			return say("%s, %s: both would set %s; ask for one of them",
				   ksem_name(wait->claims[other->claim].sem),
				   ksem_name(wait->claims[export->claim].sem), export->variable);
	return 0;
}

int check_exports(struct exports *exports, struct wait *wait, bool reentrant)
{
	for_each_export(export, exports) {
		if (export->name && !has_slots(wait->claims[export->claim].sem))
			return refuse_export(export, wait);
		if (!export->name && find_unnamed(export, wait))
			return EXIT_FAILURE;
	}
	for (size_t i = 0; i < wait->count; i++)
		imply_export(exports, wait, i);
	for_each_export(export, exports)
		if (check_alone(exports, export, wait) || narrow_to_preset(export, wait, reentrant))
			return EXIT_FAILURE;
	return 0;
}

static void export_held(const char *name)
{
	const char *outer = getenv(HELD_VARIABLE);
	char *list;

	if (has_item(outer, name))
		return;
	list = must(malloc((outer ? strlen(outer) : 0) + strlen(name) + 2));
	stpcpy(outer ? stpcpy(stpcpy(list, outer), ",") : list, name);
	set_variable(HELD_VARIABLE, list);
	free(list);
}

/* What @export's variable is to say, to free(); or NULL after a report. */
static char *value_of(const struct export *export, const struct ksem_claim *claim)
{
	char *value = must(calloc(claim->nr_slots, KSEM_LABEL_SIZE));

	for (unsigned int i = 0; i < claim->nr_slots; i++) {
		const char *label = claim->slots[i].label;
		char *word;

		/* An enclosing job may hold more than this one is to see. */
		if (export->allowed && !has_item(export->allowed, label))
			continue;
		word = export->gpus ? word_for_card(export->gpus, label, !export->implied) :
				      must(strdup(label));
		if (!word) {
			say("%s: its slot %s is none of the cards that were found; see 'ksem set --gpus'",
			    ksem_name(claim->sem), label);
			free(value);
			return NULL;
		}
		if (!has_item(value, word))
			stpcpy(stpcpy(strchr(value, '\0'), *value ? "," : ""), word);
		free(word);
	}
	return value;
}

/* The pool may have got other cards during the wait. The vendor's other variables would hide some. */
static void renew_gpus(struct export *export, struct ksem *sem)
{
	struct gpus *now = read_gpus(sem);

	if (now && memcmp(&now->pool, &export->gpus->pool, sizeof(now->pool)))
		*export->gpus = *now;
	free(now);
	for (const char *const *each = export->gpus->pool.vendor->variables; *each; each++)
		set_variable(*each, NULL);
}

static int export_claim(const struct export *export, const struct wait *wait)
{
	const struct ksem_claim *claim = &wait->claims[export->claim];
	char *value;

	if (!claim->nr_slots)
		return refuse_export(export, wait);
	value = value_of(export, claim);
	if (!value)
		return EXIT_FAILURE;
	set_granted(export, ksem_name(claim->sem), value);
	free(value);
	/* Otherwise CUDA counts the fastest card first, and nvidia-smi does not. */
	if (!strcmp(export->variable, nvidia.variables[0]))
		set_variable("CUDA_DEVICE_ORDER", "PCI_BUS_ID");
	return 0;
}

int export_grant(const struct exports *exports, const struct wait *wait)
{
	char *labels = join_labels(wait->claims, wait->count);

	for (size_t i = 0; i < wait->count; i++)
		export_held(ksem_name(wait->claims[i].sem));
	set_variable(SLOTS_VARIABLE, labels);
	free(labels);
	export_share(wait);
	for_each_export(export, exports)
		if (export->gpus)
			renew_gpus(export, wait->claims[export->claim].sem);
	for_each_export(export, exports)
		if (export_claim(export, wait))
			return EXIT_FAILURE;
	return 0;
}
