/* SPDX-License-Identifier: GPL-2.0-only */
/* The gates that there are, and those that ksem.conf asks for. */
#ifndef CMD_GATE_SURVEY_H
#define CMD_GATE_SURVEY_H

#include "parse/conf.h"

struct conf {
	const char *file;
	char *text;
	struct conf_entry *entries;
	size_t count;
};

/* Reads the good lines of @file. Reporting bad ones is for "apply". */
int conf_load(struct conf *conf, const char *file);
void conf_free(struct conf *conf);

struct gate_row {
	const char *name, *semaphore, *device;
	const char *state;
	bool in_force;
	const struct ksem_gate *gate;		/* NULL if it is only in the file */
};

struct gate_survey {
	struct gate_row *rows;			/* by name */
	size_t count;
	struct ksem_gate **gates;
	struct conf conf;
};

/* Sets errno if it fails. */
int gate_survey_take(struct gate_survey *survey);
void gate_survey_free(struct gate_survey *survey);
/* For "ksem metrics". Prints nothing if the module has no gates. */
void print_gate_metrics(void);

#endif
