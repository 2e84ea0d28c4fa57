// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "explain.h"
#include "say.h"
#include "survey.h"

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static int compare_infos(const void *a, const void *b)
{
	return strcmp((*(struct ksem_info *const *)a)->name, (*(struct ksem_info *const *)b)->name);
}

static int survey_all(struct survey *survey)
{
	survey->infos = ksem_list();
	if (!survey->infos) {
		explain(NULL, errno);
		return -1;
	}
	while (survey->infos[survey->count])
		survey->count++;
	qsort(survey->infos, survey->count, sizeof(*survey->infos), compare_infos);
	return 0;
}

static int survey_named(struct survey *survey, char **names, size_t count)
{
	qsort(names, count, sizeof(*names), compare_names);
	survey->infos = must(calloc(count, sizeof(*survey->infos)));
	for (size_t i = 0; i < count; i++) {
		struct ksem_info *info;
		struct ksem *sem;

		if (i && !strcmp(names[i - 1], names[i]))
			continue;
		sem = ksem_open_with(names[i], KSEM_OPEN_LOOK, NULL);
		info = sem ? ksem_get_info(sem) : NULL;
		if (info)
			survey->infos[survey->count++] = info;
		else
			survey->status = explain_open(names[i], KSEM_OPEN_LOOK, errno);
		ksem_close(sem);
	}
	if (survey->count)
		return 0;
	survey_free(survey);
	return -1;
}

int survey_take(struct survey *survey, char **names, size_t count)
{
	*survey = (struct survey){ .named = count };
	return count ? survey_named(survey, names, count) : survey_all(survey);
}

void survey_free(struct survey *survey)
{
	if (!survey->named) {
		ksem_free(survey->infos);
		return;
	}
	for (size_t i = 0; i < survey->count; i++)
		ksem_free(survey->infos[i]);
	free(survey->infos);
}
