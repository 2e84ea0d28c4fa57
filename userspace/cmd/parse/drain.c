// SPDX-License-Identifier: GPL-2.0-only
#include <limits.h>
#include <stdlib.h>

#include "output/say.h"
#include "parse/drain.h"

static int take_timeout(const struct given *given)
{
	struct drain_spec *spec = given->field;

	spec->wait = true;
	return parse_duration(given->what, given->text, &spec->timeout_ns, given->problem);
}

static const struct opt drain_options[] = {
	{ "note", 0, "TEXT", "why, for 'ksem slots' and for those who wait",
	  .take = take_note, FIELD(struct drain_spec, note, const char *) },
	{ "wait", 0, NULL, "then wait until nobody holds them", FLAG(struct drain_spec, wait) },
	{ "timeout", 'w', "DURATION", "the same, but give up after this long, with status 75",
	  .take = take_timeout },
	PRIVATE_ROW("NAME is the caller's own"),
	{ }
};

static const struct opt resume_options[] = { PRIVATE_ROW("NAME is the caller's own"), { } };

const struct syntax drain_syntax = { .options = drain_options, .operands = { "NAME" }, .optional = INT_MAX };
const struct syntax resume_syntax = { .options = resume_options, .operands = { "NAME" }, .optional = INT_MAX };

int parse_drain(struct args *args, const struct syntax *syntax, struct drain_spec *spec)
{
	*spec = (struct drain_spec){ .timeout_ns = NO_TIMEOUT };
	if (parse_args(args, syntax, spec) || parse_name(args->words[0], &args->problem))
		return -1;
	if (args->stored && spec->wait)
		return refuse(&args->problem, "--wait and --timeout have no place in a file");
	for (int i = 1; i < args->count; i++)
		if (parse_choice("LABEL", args->words[i], KSEM_SLOTS_MAX, &args->problem))
			return -1;
	spec->name = args->words[0];
	for (int i = 1; i < args->count; i++) {
		char *before = spec->patterns;

		spec->patterns = format_text("%s%s%s", before ?: "", before ? "," : "", args->words[i]);
		free(before);
	}
	return 0;
}
