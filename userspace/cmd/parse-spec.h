/* SPDX-License-Identifier: GPL-2.0-only */
/* The arguments of "create" and "set". */
#ifndef CMD_PARSE_SPEC_H
#define CMD_PARSE_SPEC_H

#include "parse-args.h"

#define DEFAULT_MODE	0664

struct sem_spec {
	const char *name;
	struct ksem_config config;	/* all but owner and group */
	const char *owner, *group;	/* as typed, or NULL */
	unsigned int nr_slots;
	bool unowned;
};

int parse_create(struct args *args, struct sem_spec *spec);
int parse_set(struct args *args, struct sem_spec *spec);

#endif
