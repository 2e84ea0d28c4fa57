// SPDX-License-Identifier: GPL-2.0-only
/* The values that only a command line has: priorities, signals and choices of labels. */
#include <signal.h>

#include "fuzz.h"
#include "parse/labels.h"

#define LABEL_PATTERN "[^\001-\040,\177]{1,255}"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = copy_text(data, size);
	struct problem problem = { };
	unsigned int count;
	int number;

	if (parse_integer("it", text, -100, 100, &number, &problem))
		assert(*problem.text && !matches("^[-+]?0*(100|[0-9]{1,2})$", text));
	else
		assert(matches("^[-+]?[0-9]+$", text) && number == atoi(text) && abs(number) <= 100);
	if (!parse_signal(text, &number, &problem))
		assert(matches("^[A-Za-z0-9]+$", text) && number >= 0 && number < NSIG);
	if (!parse_choice("it", text, 2, &problem))
		assert(matches("^" LABEL_PATTERN "(," LABEL_PATTERN ")?$", text));
	if (!parse_labels(text, &count, &problem))
		doubt_labels(text, count, &problem);
	free(text);
	return 0;
}
