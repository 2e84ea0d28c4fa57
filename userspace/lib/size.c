// SPDX-License-Identifier: MIT
/* Sizes as people write them. */
#include <stdlib.h>
#include <string.h>

#include "internal.h"

#define DIGITS "0123456789"

/* Not by tolower(), which in a Turkish locale does not know "GIB". */
static bool skip_letter(const char **text, char lower)
{
	bool found = (**text | 0x20) == lower;

	*text += found;
	return found;
}

/* Moves past the unit at *@text, and returns it; 0 if there is none. */
static uint64_t read_unit(const char **text)
{
	static const char prefixes[] = "kmgt";

	for (int i = 0; prefixes[i]; i++) {
		if (skip_letter(text, prefixes[i])) {
			skip_letter(text, 'i');
			skip_letter(text, 'b');
			return 1024ULL << 10 * i;
		}
	}
	return skip_letter(text, 'b');
}

/* Reads a size that ends at a comma or with the text, and moves to that end. */
static int read_size(const char **text, uint64_t *size)
{
	const char *number = *text + strspn(*text, " \t"), *fraction;
	size_t whole = strspn(number, DIGITS), places;
	uint64_t unit, count = 0, part = 0;

	fraction = number + whole + (number[whole] == '.');
	places = strspn(fraction, DIGITS);
	*text = fraction + places + strspn(fraction + places, " \t");
	unit = read_unit(text) ?: 1;
	*text += strspn(*text, " \t\r\n");
	/* Whoever writes 0.5 means half a slot. */
	if (whole + places == 0 || (places && unit == 1) || (**text && **text != ','))
		return fail(EINVAL);

	for (size_t i = 0; i < whole; i++) {
		count = count * 10 + number[i] - '0';
		if (count > KSEM_SIZE_MAX / unit)
			return fail(ERANGE);
	}
	while (places--)
		part = (part + (fraction[places] - '0') * unit) / 10;
	*size = count * unit + part;
	return *size && *size <= KSEM_SIZE_MAX ? 0 : fail(ERANGE);
}

int ksem_parse_size(const char *text, uint64_t *size)
{
	return !text || strchr(text, ',') ? fail(EINVAL) : read_size(&text, size);
}

int ksem__parse_sizes(const char *text, uint64_t **sizes)
{
	int count = 1;

	for (const char *comma = strchr(text, ','); comma; comma = strchr(comma + 1, ','))
		if (++count > KSEM_SLOTS_MAX)
			return fail(E2BIG);
	*sizes = malloc(count * sizeof(**sizes));
	if (!*sizes)
		return -1;
	for (int i = 0; i < count; i++, text++) {
		if (read_size(&text, *sizes + i)) {
			ksem_free(*sizes);
			return fail(EINVAL);
		}
	}
	return count;
}
