/* SPDX-License-Identifier: GPL-2.0-only */
/* The arguments of "create" and "set". */
#ifndef CMD_PARSE_SETTINGS_H
#define CMD_PARSE_SETTINGS_H

#include "parse/args.h"

/* The settings that need a module with KSEM_FEATURE_V2. */
#define QUEUE_AND_TIME	(KSEM_CONFIG_ORDER | KSEM_CONFIG_PER_USER | KSEM_CONFIG_RANK |		\
			 KSEM_CONFIG_MAX_HOLD | KSEM_CONFIG_GRACE | KSEM_CONFIG_RATE |		\
			 KSEM_CONFIG_BURST | KSEM_CONFIG_INHERIT)

#define NO_TIMEOUT	UINT64_MAX

struct sem_spec {
	const char *name;
	/* All but owner and group. What was not given has its default, and is not in .set. */
	struct ksem_config config;
	const char *owner, *group;	/* as typed, or NULL */
	unsigned int nr_slots;
	bool unowned;
	bool private;
	bool wait;			/* "set" only, with timeout_ns */
	uint64_t timeout_ns;
};

extern const struct ksem_config default_config;

const char *order_name(unsigned int order);
/* The first option in @config that an unowned semaphore cannot have, or NULL. */
const char *option_for_owned(const struct ksem_config *config);
/* Fails if @burst permits take too long to save up at @rate in each @period_ns. */
int check_burst(unsigned int burst, unsigned int rate, uint64_t period_ns, struct problem *problem);

int parse_create(struct args *args, struct sem_spec *spec);
int parse_set(struct args *args, struct sem_spec *spec);

#endif
