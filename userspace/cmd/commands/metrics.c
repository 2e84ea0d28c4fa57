// SPDX-License-Identifier: GPL-2.0-only
/* ksem metrics */
#include <inttypes.h>
#include <stdlib.h>

#include "command.h"
#include "gate/survey.h"
#include "output/say.h"
#include "output/text.h"
#include "output/users.h"
#include "sem/survey.h"

#define WAITS		"ksem_wait_duration_seconds"
#define USER_HELD	"ksem_user_held"

enum {
	LIMIT, HELD, FREE, HOLDERS, WAITERS, GRANTS, TIMEOUTS, REFUSALS, WAIT_TOTAL, WAIT_MAX,
	EXPIRIES,
};

static const struct metric {
	const char *name, *type, *help;
} all_metrics[] = {
	[LIMIT] = { "ksem_limit", "gauge", "Permits in all." },
	[HELD] = { "ksem_held", "gauge", "Permits granted." },
	[FREE] = { "ksem_free", "gauge", "Permits that can still be granted." },
	[HOLDERS] = { "ksem_holders", "gauge", "Holds." },
	[WAITERS] = { "ksem_waiters", "gauge", "Requests in the queue." },
	[GRANTS] = { "ksem_grants_total", "counter", "Requests granted." },
	[TIMEOUTS] = { "ksem_timeouts_total", "counter", "Requests that timed out." },
	[REFUSALS] = { "ksem_refusals_total", "counter", "Requests refused: busy, full or too big." },
	[WAIT_TOTAL] = { "ksem_wait_seconds_total", "counter", "Time spent in finished waits." },
	[WAIT_MAX] = { "ksem_wait_max_seconds", "gauge", "The longest finished wait." },
	[EXPIRIES] = { "ksem_expiries_total", "counter", "Holds that reached their time limit." },
};

static void print_heading(const char *name, const char *type, const char *help)
{
	printf("# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

static void print_seconds(uint64_t ns)
{
	printf("%llu.%09llu\n", ns / NS_PER_SECOND, ns % NS_PER_SECOND);
}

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
		[EXPIRIES] = info->expiries,
	};
	uint64_t value = values[metric];

	/* No byte that a name may have needs escaping in a label. */
	printf("%s{name=\"%s\"} ", all_metrics[metric].name, info->name);
	if (metric == WAIT_TOTAL || metric == WAIT_MAX)
		print_seconds(value);
	else
		printf("%" PRIu64 "\n", value);
}

static void print_waits(const struct ksem_info *info)
{
	static const char *const bounds[KSEM_WAIT_BUCKETS] = {
		"0.001", "0.01", "0.1", "1", "10", "100", "1000", "10000", "100000", "+Inf",
	};
	uint64_t count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(bounds); i++) {
		count += info->waits[i];
		printf(WAITS "_bucket{name=\"%s\",le=\"%s\"} %" PRIu64 "\n", info->name, bounds[i],
		       count);
	}
	printf(WAITS "_sum{name=\"%s\"} ", info->name);
	print_seconds(info->wait_total_ns);
	printf(WAITS "_count{name=\"%s\"} %" PRIu64 "\n", info->name, count);
}

static void print_users(struct survey *survey, const struct ksem_info *info)
{
	struct ksem_entry **holds = survey_entries(survey, info, ksem_holders);
	uint64_t held = 0;

	if (!holds)
		return;
	sort_by_user(holds);
	for (struct ksem_entry **hold = holds; *hold; hold++) {
		held += (*hold)->permits;
		if (hold[1] && hold[1]->uid == (*hold)->uid)
			continue;
		printf(USER_HELD "{name=\"%s\",user=\"", info->name);
		put_metric_label(user_name((*hold)->uid), stdout);
		printf("\",uid=\"%u\"} %" PRIu64 "\n", (*hold)->uid, held);
		held = 0;
	}
	ksem_free(holds);
}

enum { SLOT_SIZE, SLOT_USED, SLOT_FREE, SLOT_DRAINED };

static const struct metric slot_metrics[] = {
	[SLOT_SIZE] = { "ksem_slot_size", "gauge", "The size of a slot." },
	[SLOT_USED] = { "ksem_slot_used", "gauge", "How much of a slot's size is granted." },
	[SLOT_FREE] = { "ksem_slot_free", "gauge", "How much of it can still be granted." },
	[SLOT_DRAINED] = { "ksem_slot_drained", "gauge", "1 if a slot is out of service." },
};

static void print_slot(size_t metric, const struct ksem_info *info, const struct slot *slot)
{
	const uint64_t values[] = {
		[SLOT_SIZE] = slot->state.size,
		[SLOT_USED] = slot->state.used,
		[SLOT_FREE] = amount_free(slot, info),
		[SLOT_DRAINED] = !!(slot->state.flags & KSEM_SLOT_DRAINED),
	};

	if (slot->dropped || !*slot->label || (metric != SLOT_DRAINED && !slot->state.size))
		return;
	printf("%s{name=\"%s\",slot=\"", slot_metrics[metric].name, info->name);
	put_metric_label(slot->label, stdout);
	printf("\"} %" PRIu64 "\n", values[metric]);
}

static void print_slots(struct survey *survey)
{
	struct slot_map *maps = must(calloc(survey->count + 1, sizeof(*maps)));

	for (size_t i = 0; i < survey->count; i++)
		if (survey->infos[i]->nr_slots && survey_slots(survey, survey->infos[i], &maps[i]))
			maps[i] = (struct slot_map){ };
	for (size_t metric = 0; metric < ARRAY_SIZE(slot_metrics); metric++) {
		print_heading(slot_metrics[metric].name, "gauge", slot_metrics[metric].help);
		for (size_t i = 0; i < survey->count; i++)
			for (const struct slot *slot = maps[i].slots; slot; slot = slot->next)
				print_slot(metric, survey->infos[i], slot);
	}
	for (size_t i = 0; i < survey->count; i++)
		slot_map_free(&maps[i]);
	free(maps);
}

static const struct opt options[] = { PRIVATE_ROW("only the caller's own semaphores"), { } };
static const struct syntax syntax = { .options = options };

static int metrics(struct args *args)
{
	struct survey survey;

	if (parse_args(args, &syntax, NULL))
		return misuse(args);
	if (survey_take(&survey, args))
		return EXIT_FAILURE;
	for (size_t i = 0; i < ARRAY_SIZE(all_metrics); i++) {
		print_heading(all_metrics[i].name, all_metrics[i].type, all_metrics[i].help);
		for (size_t j = 0; j < survey.count; j++)
			print_sample(i, survey.infos[j]);
	}
	print_heading(WAITS, "histogram", "The length of each finished wait.");
	for (size_t i = 0; i < survey.count; i++)
		print_waits(survey.infos[i]);
	print_heading(USER_HELD, "gauge", "Permits that one user holds.");
	for (size_t i = 0; i < survey.count; i++)
		print_users(&survey, survey.infos[i]);
	print_slots(&survey);
	if (!args->private)
		print_gate_metrics();
	survey_free(&survey);
	return survey.status;
}

const struct command metrics_command = {
	.name = "metrics",
	.synopsis = "[--private]",
	.summary = "Print every semaphore's figures in Prometheus text format",
	.syntax = &syntax,
	.example = "ksem metrics > ksem.tmp && mv ksem.tmp ksem.prom\n",
	.run = metrics,
};
