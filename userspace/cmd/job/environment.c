// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "job/environment.h"
#include "job/process.h"
#include "output/say.h"

#define HELD_VARIABLE	"KSEM_HELD"
#define VARIABLE_START	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"

#define for_each_export(each, all) \
	for (struct export *each = (all)->list; each != (all)->list + (all)->count; each++)

int take_export(const struct given *given)
{
	struct exports *exports = given->field;
	const char *text = given->text;
	size_t length = strspn(text, VARIABLE_START "0123456789");

	if (!strspn(text, VARIABLE_START) || (text[length] && text[length] != '='))
		return refuse(given->problem,
			      "--env must be VAR or VAR=NAME, with VAR of letters, digits and _, not " QUOTED,
			      text);
	exports->list = must(reallocarray(exports->list, exports->count + 1, sizeof(*exports->list)));
	exports->list[exports->count++] = (struct export){
		.variable = must(strndup(text, length)),
		.name = text[length] ? text + length + 1 : NULL,
	};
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

int check_exports(struct exports *exports, const struct wait *wait)
{
	for_each_export(export, exports) {
		if (export->name && !has_slots(wait->claims[export->claim].sem))
			return refuse_export(export, wait);
		if (!export->name && find_unnamed(export, wait))
			return EXIT_FAILURE;
	}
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

static void export_labels(const char *variable, const struct ksem_claim *claims, size_t count)
{
	char *labels = join_labels(claims, count);

	set_variable(variable, labels);
	free(labels);
}

int export_grant(const struct exports *exports, const struct wait *wait)
{
	for (size_t i = 0; i < wait->count; i++)
		export_held(ksem_name(wait->claims[i].sem));
	export_labels(SLOTS_VARIABLE, wait->claims, wait->count);
	for_each_export(export, exports) {
		if (!wait->claims[export->claim].nr_slots)
			return refuse_export(export, wait);
		export_labels(export->variable, &wait->claims[export->claim], 1);
	}
	return 0;
}
