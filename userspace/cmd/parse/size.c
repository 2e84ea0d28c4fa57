// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "output/say.h"
#include "parse/size.h"

static const char *const units[] = { "", "K", "M", "G", "T" };

int parse_size(const char *what, const char *text, uint64_t *size, struct problem *problem)
{
	if (!ksem_parse_size(text, size))
		return 0;
	return refuse(problem, "%s must be %s, not " QUOTED, what, errno == ERANGE ? "from 1 to 128T" :
		      "a whole number, or one with K, M, G or T, such as 20G", text);
}

static int read_first(const char *what, const char *list, uint64_t *size, struct problem *problem)
{
	char *first = must(strndup(list, strcspn(list, ",")));
	int status = parse_size(what, first, size, problem);

	free(first);
	return status;
}

int parse_sizes(const char *what, const char *text, struct problem *problem)
{
	uint64_t size;

	if (count_labels(text) > KSEM_SLOTS_MAX)
		return refuse(problem, "%s has more than %d sizes", what, KSEM_SLOTS_MAX);
	do {
		if (read_first(what, text, &size, problem))
			return -1;
		text += strcspn(text, ",");
	} while (*text++);
	return 0;
}

uint64_t next_size(const char **sizes)
{
	const char *first = *sizes;
	struct problem none;
	uint64_t size;

	*sizes = strchrnul(first, ',');
	*sizes += !!**sizes;
	return read_first("", first, &size, &none) ? 0 : size;
}

bool is_uniform(const char *sizes)
{
	uint64_t first = next_size(&sizes);

	while (*sizes)
		if (next_size(&sizes) != first)
			return false;
	return true;
}

const char *size_text(uint64_t size, char text[SIZE_TEXT_SIZE])
{
	size_t unit = 0;

	for (; size && !(size % 1024) && unit + 1 < ARRAY_SIZE(units); unit++)
		size /= 1024;
	snprintf(text, SIZE_TEXT_SIZE, "%" PRIu64 "%s", size, units[unit]);
	return text;
}

const char *size_in_short(uint64_t size, char text[SIZE_TEXT_SIZE])
{
	unsigned int unit = 0;
	uint64_t tenths;

	/* Small sizes count something other than bytes. */
	if (size < 1 << 20)
		return size_text(size, text);
	while (size >> 10 * (unit + 1) && unit + 1 < ARRAY_SIZE(units))
		unit++;
	tenths = size * 10 >> 10 * unit;
	if (tenths % 10)
		snprintf(text, SIZE_TEXT_SIZE, "%" PRIu64 ".%" PRIu64 "%s", tenths / 10, tenths % 10,
			 units[unit]);
	else
		snprintf(text, SIZE_TEXT_SIZE, "%" PRIu64 "%s", tenths / 10, units[unit]);
	return text;
}
