// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>

#include "fuzz.h"

#define NUMBER		"([0-9]+\\.?[0-9]*|\\.[0-9]+) *"
#define PART(names)	"(" NUMBER "(" names ") *)?"

static const char pattern[] = "^(" NUMBER "|" PART("d|days?") PART("h|hrs?|hours?")
	PART("m|mins?|minutes?") PART("s|secs?|seconds?") PART("ms|msecs?|milliseconds?") ")$";

static long double seconds_in(const char *unit)
{
	if (!strncmp(unit, "ms", 2) || !strncmp(unit, "mil", 3))
		return 0.001L;
	return *unit == 'd' ? 86400 : *unit == 'h' ? 3600 : *unit == 'm' ? 60 : 1;
}

static long double add_parts(char *text)
{
	long double seconds = 0;

	while (*text) {
		long double number = strtold(text, &text);

		text += strspn(text, " ");
		seconds += number * seconds_in(text);
		text += strcspn(text, "0123456789.");
	}
	return seconds < SECONDS_MAX ? seconds : SECONDS_MAX;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = copy_text(data, size);
	struct problem problem = { };
	uint64_t ns;
	bool accepted = !parse_duration("DURATION", text, &ns, &problem);
	bool month = matches("[0-9. ]M([0-9. ]|$)", text);

	for (char *byte = text; *byte; byte++)
		*byte = tolower((unsigned char)*byte);
	assert(accepted == (*text && !month && matches(pattern, text)));
	if (accepted) {
		long double error = add_parts(text) * 1e9L - ns;

		/* Each of up to five parts is rounded down. */
		assert(error > -2 && error < 6);
	} else {
		assert(*problem.text);
	}
	free(text);
	return 0;
}
