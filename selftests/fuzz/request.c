// SPDX-License-Identifier: GPL-2.0-only
#include "fuzz.h"

/* Walks the text beside the result: nothing in it may be dropped or changed. */
static void check_request(const struct request *request, char *text)
{
	assert(request->count >= 1 && request->count <= REQUEST_MAX);
	for (size_t i = 0; i < request->count; i++) {
		const struct want *want = &request->wants[i];
		char *item = strsep(&text, ",");

		assert(item && matches("^" NAME_PATTERN "(:0*[1-9][0-9]*)?$", item));
		assert(!strcmp(strsep(&item, ":"), want->name));
		assert(want->permits == (item ? strtoull(item, NULL, 10) : 0));
		assert(want->permits <= KSEM_LIMIT_MAX);
		for (size_t j = 0; j < i; j++)
			assert(strcmp(request->wants[j].name, want->name));
	}
	assert(!text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = copy_text(data, size);
	struct problem problem = { };
	struct request request;

	if (parse_request(text, &request, &problem))
		assert(*problem.text && !matches("^" NAME_PATTERN "(:[1-9][0-9]{0,5})?$", text));
	else
		check_request(&request, text);
	free(text);
	return 0;
}
