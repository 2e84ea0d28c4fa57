// SPDX-License-Identifier: GPL-2.0-only
#include "fuzz.h"

static long double seconds_in(const char *unit)
{
	if (!strcmp(unit, "ms"))
		return 0.001L;
	return *unit == 'd' ? 86400 : *unit == 'h' ? 3600 : *unit == 'm' ? 60 : 1;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = copy_text(data, size);
	struct problem problem = { };
	uint64_t ns;
	bool accepted = !parse_duration("DURATION", text, &ns, &problem);

	assert(accepted == matches("^([0-9]+\\.?[0-9]*|\\.[0-9]+)(ms|s|m|h|d)?$", text));
	if (accepted) {
		long double seconds, error;
		char *unit;

		seconds = strtold(text, &unit);
		seconds *= seconds_in(unit);
		error = (seconds < SECONDS_MAX ? seconds : SECONDS_MAX) * 1e9L - ns;

		assert(error > -2 && error < 2);
	} else {
		assert(*problem.text);
	}
	free(text);
	return 0;
}
