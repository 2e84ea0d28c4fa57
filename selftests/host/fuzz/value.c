// SPDX-License-Identifier: GPL-2.0-only
/* The values that only a command line has: priorities, signals, needs, and lists of labels. */
#include <signal.h>

#include "fuzz.h"
#include "parse/labels.h"
#include "parse/size.h"

#define LABEL_PATTERN "[^\001-\040,\177]{1,255}"

/* Only what looks like a range changes, and then into a list that the module takes. */
static void check_slots(const char *text)
{
	struct problem problem = { };
	char *list = expand_slots(text, &problem);

	assert(list || *problem.text);
	if (list) {
		assert(!parse_labels(list, &problem) && count_labels(list) >= count_labels(text));
		assert(!strcmp(list, text) || matches("[0-9](-|\\.\\.).*[0-9]", text));
	}
	counts_on(text, text + strlen(text) / 2);
	free(list);
}

/* What is shown can be typed again, and the short form never says more than there is. */
static void check_size(uint64_t size)
{
	char text[SIZE_TEXT_SIZE];
	uint64_t again;

	assert(size && size <= KSEM_SIZE_MAX);
	assert(!ksem_parse_size(size_text(size, text), &again) && again == size);
	assert(!ksem_parse_size(size_in_short(size, text), &again) && again <= size &&
	       again >= size - size / 10);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = copy_text(data, size);
	struct problem problem = { };
	uint64_t need;
	int number;

	if (parse_integer("it", text, -100, 100, &number, &problem))
		assert(*problem.text && !matches("^[-+]?0*(100|[0-9]{1,2})$", text));
	else
		assert(matches("^[-+]?[0-9]+$", text) && number == atoi(text) && abs(number) <= 100);
	if (!parse_signal(text, &number, &problem))
		assert(matches("^[A-Za-z0-9]+$", text) && number >= 0 && number < NSIG);
	if (!parse_size("it", text, &need, &problem))
		check_size(need);
	if (!parse_choice("it", text, 2, &problem))
		assert(matches("^" LABEL_PATTERN "(," LABEL_PATTERN ")?$", text));
	if (!parse_labels(text, &problem))
		check_slots(text);
	free(text);
	return 0;
}
