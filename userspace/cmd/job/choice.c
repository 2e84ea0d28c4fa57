// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <string.h>

#include "job/choice.h"
#include "job/gpus.h"
#include "job/need.h"
#include "output/explain.h"
#include "output/say.h"
#include "sem/pattern.h"

#define WILDCARDS	"*?["

/* The term's patterns as a comma-joined list, to free(). */
static char *patterns_of(const struct term *term)
{
	char *patterns = must(strndup(term->patterns, term->length));

	for (char *bar = patterns; (bar = strchr(bar, '|'));)
		*bar = ',';
	return patterns;
}

static int add_kind(struct choice *choice, const struct term *term, const struct ksem_info *info)
{
	char *patterns = term->length ? patterns_of(term) : must(strdup("*"));
	const char *missing = first_unmatched(info->slots, patterns);
	int status = missing ? explain_unmatched(info->name, info->slots, missing) : 0;
	char *all = format_text("%s%s%s", choice->wants ?: "", choice->wants ? "," : "", patterns);

	choice->kinds = must(reallocarray(choice->kinds, choice->nr_kinds + 1, sizeof(struct kind)));
	choice->kinds[choice->nr_kinds++] = (struct kind){
		.labels = match_labels(info->slots, patterns),
		.permits = term->permits ?: 1,
	};
	choice->in_service |= strpbrk(patterns, WILDCARDS) && !has_item(info->slots, patterns);
	free(choice->wants);
	choice->wants = match_labels(info->slots, all);
	free(all);
	free(patterns);
	return status;
}

static bool has_patterns(const struct request *request, size_t index)
{
	for_each_term(term, request)
		if (term->want == index && term->length)
			return true;
	return false;
}

/* --slot and --with are for the semaphores that have such slots. */
static int choose_for(struct wait *wait, const struct request *request, size_t index,
		      const struct ksem_info *info)
{
	struct choice *choice = &wait->choices[index];

	if (has_patterns(request, index)) {
		for_each_term(term, request)
			if (term->want == index && add_kind(choice, term, info))
				return EXIT_FAILURE;
	} else if (wait->wants) {
		choice->wants = match_labels(info->slots, wait->wants);
		choice->in_service = *choice->wants && strcmp(choice->wants, wait->wants) &&
				     strpbrk(wait->wants, WILDCARDS);
	}
	if (choice->wants && !*choice->wants) {
		free(choice->wants);
		choice->wants = NULL;
	}
	choice->distinct = (wait->distinct && info->nr_slots) || choice->nr_kinds > 1;
	if (wait->with && choice->nr_kinds < 2 && has_item(choice->wants ?: info->slots, wait->with))
		choice->with = wait->with;
	return 0;
}

/* Whether the first item of --slot's @patterns has had an effect. */
static bool is_used(const struct wait *wait, const char *patterns)
{
	for (const struct choice *each = wait->choices; each < wait->choices + wait->count; each++)
		if (each->wants && names_some(each->wants, patterns))
			return true;
	return false;
}

/* @pool is a semaphore of the request that has slots, or else any. */
static int check_options(const struct wait *wait, const struct ksem_info *pool)
{
	bool with = !wait->with, common = !wait->wants;

	if (!pool->nr_slots)
		return say("%s: it has no slots, which --slot, --with and --distinct choose among",
			   pool->name);
	for (const struct choice *each = wait->choices; each < wait->choices + wait->count; each++) {
		with |= !!each->with;
		common |= !each->nr_kinds;
	}
	if (!common)
		return say("%s: the request names its slots, so leave out --slot", pool->name);
	for (const char *item = wait->wants ?: ""; *item; item = next_item(item))
		if (!is_used(wait, item))
			return explain_unmatched(pool->name, pool->slots, item);
	if (!with && has_item(pool->slots, wait->with))
		return say("%s: --with does not go with the slots that the request names; add %s=%s to it",
			   pool->name, pool->name, wait->with);
	return with ? 0 : explain_unmatched(pool->name, pool->slots, wait->with);
}

int choose_slots(struct wait *wait, const struct request *request)
{
	bool options = wait->wants || wait->with || wait->distinct;
	struct ksem_info *pool = NULL;
	int status = 0;

	await_cards(wait);
	for (size_t i = 0; i < wait->count && !status; i++) {
		struct ksem *sem = wait->claims[i].sem;
		struct ksem_info *info;

		if (!options && !has_patterns(request, i))
			continue;
		info = ksem_get_info(sem);
		status = info ? choose_for(wait, request, i, info) : explain(ksem_name(sem), errno);
		if (pool && pool->nr_slots) {
			ksem_free(info);
		} else {
			ksem_free(pool);
			pool = info;
		}
	}
	if (!status && options)
		status = check_options(wait, pool);
	ksem_free(pool);
	return status ?: choose_needs(wait);
}

struct ksem_options choice_options(const struct wait *wait, size_t index)
{
	const struct choice *choice = &wait->choices[index];

	return (struct ksem_options){
		.flags = KSEM_WANTS | KSEM_NEED | (choice->distinct ? KSEM_DISTINCT : 0) |
			 (choice->in_service ? KSEM_IN_SERVICE : 0),
		.wants = choice->wants,
		.with = choice->with,
		.need = choice->need,
	};
}
