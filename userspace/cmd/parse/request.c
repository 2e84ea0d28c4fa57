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

int parse_request(const char *text, struct request *request, struct problem *problem)
{
	request->count = 0;
	do {
		struct want *want = request->wants + request->count;
		size_t length = strcspn(text, ",");

		if (request->count == REQUEST_MAX)
			return refuse(problem, "a request takes at most %d names", REQUEST_MAX);
		if (parse_want(text, length, want, problem))
			return -1;
		for (struct want *other = request->wants; other < want; other++)
			if (!strcmp(other->name, want->name))
				return refuse(problem, "%s is named twice; for two permits use %s:2",
					      want->name, want->name);
		request->count++;
		text += length;
	} while (*text++);
	return 0;
}
