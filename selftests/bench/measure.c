// SPDX-License-Identifier: GPL-2.0-only
/* The list of measures, and their samples. */
#include "measure.h"

struct measure *measures;
unsigned int this_round = 1;
unsigned int scale = 1;
const char *only_case;

void add_measure(struct measure *measure)
{
	struct measure **place = &measures;

	while (*place && strcmp((*place)->name, measure->name) < 0)
		place = &(*place)->next;
	measure->next = *place;
	*place = measure;
}

void report(const char *name, const char *subject, const char *unit, double value)
{
	if (!this_round)
		return;
	printf("{\"case\": \"%s\", \"subject\": \"%s\", \"unit\": \"%s\", \"sample\": %.4f}\n",
	       name, subject, unit, value);
	MUST(fflush(stdout));
}

double time_calls(unsigned int calls, void (*operation)(void *), void *arg)
{
	uint64_t start = now_ns();

	calls *= scale;
	for (unsigned int call = 0; call < calls; call++)
		operation(arg);
	return (double)(now_ns() - start) / calls;
}
