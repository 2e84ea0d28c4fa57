// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "commands/gate.h"
#include "gate/survey.h"
#include "output/say.h"
#include "output/text.h"

int conf_load(struct conf *conf, const char *file)
{
	struct conf_reader reader;
	struct conf_entry entry;
	struct problem problem;
	size_t size;
	int found;

	*conf = (struct conf){ .file = file, .text = conf_read(file, &size) };
	if (!conf->text)
		return EXIT_FAILURE;
	conf_start(&reader, conf->text, size);
	while ((found = conf_next(&reader, &entry, &problem))) {
		if (found < 0)
			continue;
		conf->entries = must(reallocarray(conf->entries, conf->count + 1, sizeof(entry)));
		conf->entries[conf->count++] = entry;
	}
	return EXIT_SUCCESS;
}

void conf_free(struct conf *conf)
{
	for (size_t i = 0; i < conf->count; i++)
		free(conf->entries[i].owned);
	free(conf->entries);
	free(conf->text);
}

static struct gate_row row_of(const struct ksem_gate *gate)
{
	struct gate_row row = { gate->name, gate->semaphore, gate->device, "uncovered", false, gate };

	if (gate->flags & KSEM_GATE_UNPLUGGED) {
		row.state = "unplugged";
	} else if (gate->flags & KSEM_GATE_COVERING) {
		row.state = "present";
		row.in_force = true;
	}
	return row;
}

static void add_configured(struct gate_survey *survey, const struct gate_spec *spec)
{
	struct gate_row *row = survey->rows, *end = row + survey->count;
	struct stat device;
	bool exists = !stat(spec->device, &device);

	while (row < end && strcmp(row->name, spec->name))
		row++;
	if (row == end) {
		*row = (struct gate_row){
			spec->name, spec->semaphore, spec->device,
			.state = exists ? "missing" : "absent",
		};
		survey->count++;
	} else if (row->in_force && (strcmp(row->semaphore, spec->semaphore) ||
				     (exists && !is_node(row->device, &device)))) {
		row->state = "changed";
		row->in_force = false;
	}
}

static int compare_rows(const void *a, const void *b)
{
	return strcmp(((const struct gate_row *)a)->name, ((const struct gate_row *)b)->name);
}

int gate_survey_take(struct gate_survey *survey)
{
	*survey = (struct gate_survey){ .gates = ksem_gate_list() };
	if (!survey->gates)
		return -1;
	if (!access(DEFAULT_FILE, R_OK))
		conf_load(&survey->conf, DEFAULT_FILE);
	while (survey->gates[survey->count])
		survey->count++;
	survey->rows = must(calloc(survey->count + survey->conf.count + 1, sizeof(*survey->rows)));
	for (size_t i = 0; i < survey->count; i++)
		survey->rows[i] = row_of(survey->gates[i]);
	for (size_t i = 0; i < survey->conf.count; i++)
		if (survey->conf.entries[i].kind == ENTRY_GATE)
			add_configured(survey, &survey->conf.entries[i].gate);
	qsort(survey->rows, survey->count, sizeof(*survey->rows), compare_rows);
	return 0;
}

void gate_survey_free(struct gate_survey *survey)
{
	free(survey->rows);
	conf_free(&survey->conf);
	ksem_free(survey->gates);
}

void print_gate_metrics(void)
{
	struct gate_survey survey;

	if (gate_survey_take(&survey))
		return;
	puts("# HELP ksem_gate_in_force Whether opens of the device take a permit.\n"
	     "# TYPE ksem_gate_in_force gauge");
	for (const struct gate_row *row = survey.rows; row < survey.rows + survey.count; row++) {
		printf("ksem_gate_in_force{gate=\"%s\",name=\"%s\",device=\"", row->name, row->semaphore);
		put_metric_label(row->device, stdout);
		printf("\"} %d\n", row->in_force);
	}
	gate_survey_free(&survey);
}
