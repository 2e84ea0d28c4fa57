/* SPDX-License-Identifier: GPL-2.0-only */
/* The semaphores that "list", "who", "slots" and "metrics" report on. */
#ifndef CMD_SEM_SURVEY_H
#define CMD_SEM_SURVEY_H

#include "parse/args.h"
#include "sem/slot-map.h"

struct survey {
	struct ksem_info **infos;	/* in name order */
	size_t count;
	bool named;
	int status;			/* EXIT_FAILURE if a name could not be read */
};

/* Reads those that @args names, or with none at all. -1 if there is nothing to print. */
int survey_take(struct survey *survey, const struct args *args);
/* ksem_who() or ksem_holders() of one of them; NULL if it has no entries or has gone. */
struct ksem_entry **survey_entries(struct survey *survey, const struct ksem_info *info,
				   struct ksem_entry **(*query)(struct ksem *sem));
/* slot_map_take() of one of them. */
int survey_slots(struct survey *survey, const struct ksem_info *info, struct slot_map *map);
/* Reports that a second query about @info failed, unless it has only gone or become unreadable. */
void survey_failed(struct survey *survey, const struct ksem_info *info, int error);
void survey_free(struct survey *survey);

#endif
