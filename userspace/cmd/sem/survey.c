// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "output/explain.h"
#include "output/say.h"
#include "sem/open.h"
#include "sem/survey.h"

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static int compare_infos(const void *a, const void *b)
{
	return strcmp((*(struct ksem_info *const *)a)->name, (*(struct ksem_info *const *)b)->name);
}

static int survey_all(struct survey *survey, bool only_private)
{
	survey->infos = ksem_list();
	if (!survey->infos) {
		explain(NULL, errno);
		return -1;
	}
	for (struct ksem_info **info = survey->infos; *info; info++)
		if (!only_private ||
		    (has_private_name((*info)->name) && (*info)->stat->owner == geteuid()))
			survey->infos[survey->count++] = *info;
	qsort(survey->infos, survey->count, sizeof(*survey->infos), compare_infos);
	return 0;
}

static struct ksem_info *read_info(const struct args *args, const char *name)
{
	struct ksem *sem = open_named(args, name, KSEM_OPEN_LOOK);
	struct ksem_info *info = sem ? ksem_get_info(sem) : NULL;

	if (sem && !info)
		explain(ksem_name(sem), errno);
	ksem_close(sem);
	return info;
}

static int survey_named(struct survey *survey, const struct args *args)
{
	char **names = args->words;

	qsort(names, args->count, sizeof(*names), compare_names);
	survey->infos = must(calloc(args->count, sizeof(*survey->infos)));
	for (int i = 0; i < args->count; i++) {
		if (i && !strcmp(names[i - 1], names[i]))
			continue;
		survey->infos[survey->count] = read_info(args, names[i]);
		if (survey->infos[survey->count])
			survey->count++;
		else
			survey->status = EXIT_FAILURE;
	}
	if (survey->count)
		return 0;
	survey_free(survey);
	return -1;
}

int survey_take(struct survey *survey, const struct args *args)
{
	*survey = (struct survey){ .named = args->count };
	return args->count ? survey_named(survey, args) : survey_all(survey, args->private);
}

void survey_failed(struct survey *survey, const struct ksem_info *info, int error)
{
	if (error != ENOENT && error != EACCES)
		survey->status = explain(info->name, error);
}

struct ksem_entry **survey_entries(struct survey *survey, const struct ksem_info *info,
				   struct ksem_entry **(*query)(struct ksem *sem))
{
	struct ksem_entry **entries;
	struct ksem *sem;

	if (!info->held && !info->waiters)
		return NULL;
	sem = ksem_open_with(info->name, KSEM_OPEN_LOOK, NULL);
	entries = sem ? query(sem) : NULL;
	if (!entries)
		survey_failed(survey, info, errno);
	ksem_close(sem);
	return entries;
}

int survey_slots(struct survey *survey, const struct ksem_info *info, struct slot_map *map)
{
	struct ksem *sem = ksem_open_with(info->name, KSEM_OPEN_LOOK, NULL);
	int status = sem ? slot_map_take(map, sem) : -1;

	if (status)
		survey_failed(survey, info, errno);
	ksem_close(sem);
	return status;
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
