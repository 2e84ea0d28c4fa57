// SPDX-License-Identifier: GPL-2.0-only
/* ksem metrics */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "subcommands.h"
#include "survey.h"

enum { LIMIT, HELD, FREE, HOLDERS, WAITERS, GRANTS, TIMEOUTS, REFUSALS, WAIT_TOTAL, WAIT_MAX };

static const struct metric {
	const char *name, *type, *help;
} all_metrics[] = {
	[LIMIT] = { "ksem_limit", "gauge", "Permits in all." },
	[HELD] = { "ksem_held", "gauge", "Permits granted." },
	[FREE] = { "ksem_free", "gauge", "The limit less the permits held, never below 0." },
	[HOLDERS] = { "ksem_holders", "gauge", "Holds." },
	[WAITERS] = { "ksem_waiters", "gauge", "Requests in the queue." },
	[GRANTS] = { "ksem_grants_total", "counter", "Requests granted." },
	[TIMEOUTS] = { "ksem_timeouts_total", "counter", "Requests that timed out." },
	[REFUSALS] = { "ksem_refusals_total", "counter", "Requests refused: busy, full or too big." },
	[WAIT_TOTAL] = { "ksem_wait_seconds_total", "counter", "Time spent in finished waits." },
	[WAIT_MAX] = { "ksem_wait_max_seconds", "gauge", "The longest finished wait." },
};

static void print_sample(size_t metric, const struct ksem_info *info)
{
	const uint64_t values[] = {
		[LIMIT] = info->limit,
		[HELD] = info->held,
		[FREE] = info->free,
		[HOLDERS] = info->holders,
		[WAITERS] = info->waiters,
		[GRANTS] = info->grants,
		[TIMEOUTS] = info->timeouts,
		[REFUSALS] = info->refusals,
		[WAIT_TOTAL] = info->wait_total_ns,
		[WAIT_MAX] = info->wait_max_ns,
	};
	uint64_t value = values[metric];

	/* No byte that a name may have needs escaping in a label. */
	printf("%s{name=\"%s\"} ", all_metrics[metric].name, info->name);
	if (metric == WAIT_TOTAL || metric == WAIT_MAX)
		printf("%llu.%09llu\n", value / NS_PER_SECOND, value % NS_PER_SECOND);
	else
		printf("%" PRIu64 "\n", value);
}

static int metrics(struct args *args)
{
	static const struct syntax syntax;
	struct survey survey;

	if (parse_args(args, &syntax, NULL))
		return misuse(args);
	if (survey_take(&survey, NULL, 0))
		return EXIT_FAILURE;
	for (size_t i = 0; i < ARRAY_SIZE(all_metrics); i++) {
		const struct metric *metric = &all_metrics[i];

		printf("# HELP %s %s\n", metric->name, metric->help);
		printf("# TYPE %s %s\n", metric->name, metric->type);
		for (size_t j = 0; j < survey.count; j++)
			print_sample(i, survey.infos[j]);
	}
	survey_free(&survey);
	return EXIT_SUCCESS;
}

const struct command metrics_command = {
	.name = "metrics",
	.synopsis = "",
	.summary = "Print every semaphore's figures in Prometheus text format",
	.run = metrics,
};
