// SPDX-License-Identifier: GPL-2.0-only
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "output/say.h"
#include "parse/items.h"
#include "sem/pattern.h"

#define LIST_SHOWN	400

/* Sets in @marks those of @labels that the first item of @patterns names. Returns how many. */
static size_t mark_labels(const char *labels, const char *patterns, bool marks[KSEM_SLOTS_MAX])
{
	char pattern[KSEM_LABEL_SIZE], label[KSEM_LABEL_SIZE];
	bool literal = has_item(labels, patterns);
	size_t count = 0;

	copy_item(pattern, patterns);
	for (size_t i = 0; *labels && i < KSEM_SLOTS_MAX; i++, labels = next_item(labels)) {
		copy_item(label, labels);
		if (!(literal ? strcmp(pattern, label) : fnmatch(pattern, label, 0))) {
			marks[i] = true;
			count++;
		}
	}
	return count;
}

char *match_labels(const char *labels, const char *patterns)
{
	char *list = must(calloc(1, strlen(labels) + 1)), *end = list;
	bool marks[KSEM_SLOTS_MAX] = { };

	for (; *patterns; patterns = next_item(patterns))
		mark_labels(labels, patterns, marks);
	for (size_t i = 0; *labels && i < KSEM_SLOTS_MAX; i++, labels = next_item(labels)) {
		if (marks[i] && end > list)
			*end++ = ',';
		if (marks[i])
			end = mempcpy(end, labels, strcspn(labels, ","));
	}
	return list;
}

bool names_some(const char *labels, const char *patterns)
{
	bool marks[KSEM_SLOTS_MAX];

	return has_item(labels, patterns) || mark_labels(labels, patterns, marks);
}

const char *first_unmatched(const char *labels, const char *patterns)
{
	while (*patterns && names_some(labels, patterns))
		patterns = next_item(patterns);
	return *patterns ? patterns : NULL;
}

int explain_unmatched(const char *name, const char *labels, const char *patterns)
{
	int length = strcspn(patterns, ",");

	if (!*labels)
		return say("%s: it has no slots, so none is '%.*s'", name, length, patterns);
	return say("%s: it has no slot '%.*s'; it has %.*s%s", name, length, patterns, LIST_SHOWN,
		   labels, strlen(labels) > LIST_SHOWN ? ".." : "");
}
