// SPDX-License-Identifier: GPL-2.0-only
/* The values that only a command line has: priorities, signals, and lists of labels. */
#include <signal.h>

#include "fuzz.h"
#include "parse/labels.h"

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

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = copy_text(data, size);
	struct problem problem = { };
	int number;

	if (parse_integer("it", text, -100, 100, &number, &problem))
		assert(*problem.text && !matches("^[-+]?0*(100|[0-9]{1,2})$", text));
	else
		assert(matches("^[-+]?[0-9]+$", text) && number == atoi(text) && abs(number) <= 100);
	if (!parse_signal(text, &number, &problem))
		assert(matches("^[A-Za-z0-9]+$", text) && number >= 0 && number < NSIG);
	if (!parse_choice("it", text, 2, &problem))
		assert(matches("^" LABEL_PATTERN "(," LABEL_PATTERN ")?$", text));
	if (!parse_labels(text, &problem))
		check_slots(text);
	free(text);
	return 0;
}
