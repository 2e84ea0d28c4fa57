// SPDX-License-Identifier: GPL-2.0-only
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = copy_text(data, size);
	struct problem problem = { };
	uint64_t ns;
	bool accepted = !parse_duration(text, &ns, &problem);

	assert(accepted == matches("^([0-9]+\\.?[0-9]*|\\.[0-9]+)$", text));
	if (accepted) {
		long double seconds = strtold(text, NULL);
		long double error = (seconds < SECONDS_MAX ? seconds : SECONDS_MAX) * 1e9L - ns;

		assert(error > -2 && error < 2);
	} else {
		assert(*problem.text);
	}
	free(text);
	return 0;
}
