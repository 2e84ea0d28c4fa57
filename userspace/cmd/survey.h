/* SPDX-License-Identifier: GPL-2.0-only */
/* The semaphores that "list", "who" and "metrics" report on. */
#ifndef CMD_SURVEY_H
#define CMD_SURVEY_H

#include <stdbool.h>

#include <ksem.h>

struct survey {
	struct ksem_info **infos;	/* in name order */
	size_t count;
	bool named;
	int status;			/* EXIT_FAILURE if a name could not be looked at */
};

/* Looks at the semaphores in @names, or with none at all. -1 if there is nothing to print. */
int survey_take(struct survey *survey, char **names, size_t count);
void survey_free(struct survey *survey);

#endif
