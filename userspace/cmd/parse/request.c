// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "parse/request.h"

static int parse_want(const char *text, size_t length, struct want *want, struct problem *problem)
{
	char name[2 * KSEM_NAME_SIZE], *colon;

	if (length >= sizeof(name))
		return refuse(problem, QUOTED " is too long for NAME[:N]; a name has up to %d bytes",
			      text, KSEM_NAME_SIZE - 1);
	memcpy(name, text, length);
	name[length] = '\0';
	colon = strchr(name, ':');
	if (colon)
		*colon = '\0';
	if (parse_name(name, problem))
		return -1;
	memcpy(want->name, name, strlen(name) + 1);
	want->permits = 0;
	if (!colon)
		return 0;
	return parse_count("the number of permits", colon + 1, 1, KSEM_LIMIT_MAX, &want->permits,
			   problem);
}

static int check_patterns(const struct term *term, const char *name, struct problem *problem)
{
	const char *pattern = term->patterns;

	do {
		size_t length = strcspn(pattern, "|,");

		if (!length || length >= KSEM_LABEL_SIZE)
			return refuse(problem, "after %s= come labels or patterns of 1 to %d bytes, joined by |",
				      name, KSEM_LABEL_SIZE - 1);
		pattern += length;
	} while (*pattern++ == '|');
	return 0;
}

/* Adds @want to an earlier one of that name, if there is one. */
static int add_term(struct request *request, struct term *term, const struct want *want,
		    struct problem *problem)
{
	struct want *first = request->wants;
	bool chooses = term->length;

	while (first < request->wants + request->count && strcmp(first->name, want->name))
		first++;
	term->want = first - request->wants;
	term->permits = want->permits;
	for_each_term(other, request)
		chooses |= other->want == term->want && other->length;
	request->nr_terms++;
	if (term->want == request->count) {
		request->wants[request->count++] = *want;
		return 0;
	}
	if (!chooses)
		return refuse(problem, "%s is named twice; for two permits use %s:2", want->name, want->name);
	first->permits = (first->permits ?: 1) + (want->permits ?: 1);
	if (first->permits > KSEM_SLOTS_MAX)
		return refuse(problem, "%s: more than %d slots", want->name, KSEM_SLOTS_MAX);
	return 0;
}

int parse_request(const char *text, struct request *request, struct problem *problem)
{
	request->count = 0;
	request->nr_terms = 0;
	do {
		size_t length = strcspn(text, ","), head = strcspn(text, ",=");
		struct term *term = request->terms + request->nr_terms;
		struct want want;

		if (request->nr_terms == REQUEST_MAX)
			return refuse(problem, "a request takes at most %d names", REQUEST_MAX);
		*term = (struct term){ .patterns = text + head + 1, .length = length - head - (head < length) };
		if (parse_want(text, head, &want, problem) ||
		    (head < length && check_patterns(term, want.name, problem)) ||
		    add_term(request, term, &want, problem))
			return -1;
		text += length;
	} while (*text++);
	return 0;
}
