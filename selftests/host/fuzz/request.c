// SPDX-License-Identifier: GPL-2.0-only
#include "fuzz.h"

/* Walks the text beside the result: nothing in it may be dropped or changed. */
static void check_request(const struct request *request, char *text)
{
	assert(request->count >= 1 && request->count <= REQUEST_MAX);
	for_each_term(term, request) {
		const struct want *want = &request->wants[term->want];
		char *patterns = strsep(&text, ","), *item = strsep(&patterns, "=");

		assert(item && matches("^" NAME_PATTERN "(:0*[1-9][0-9]*)?$", item));
		assert(term->want < request->count && !strcmp(strsep(&item, ":"), want->name));
		assert(term->permits == (item ? strtoull(item, NULL, 10) : 0));
		assert(term->permits <= want->permits && want->permits <= KSEM_LIMIT_MAX);
		assert(term->length == strlen(patterns ?: "") && !patterns == !term->length);
		for (const struct want *other = request->wants; other < want; other++)
			assert(strcmp(other->name, want->name));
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
