/* SPDX-License-Identifier: GPL-2.0-only */
/* A semaphore's settings as text, to show them and to compare them. */
#ifndef CMD_SEM_COMPARE_H
#define CMD_SEM_COMPARE_H

#include "parse/settings.h"

/* One setting, as it is and as it is wanted. */
struct difference {
	unsigned int setting;	/* KSEM_CONFIG_* */
	const char *option;	/* without its dashes */
	char *has, *wanted;
};

/*
 * Calls @found, unless it is NULL, for each difference, and returns their KSEM_CONFIG_*
 * bits. Without @info, it leaves out the settings that the mode hides.
 */
unsigned int compare_settings(const struct ksem_stat *stat, const struct ksem_info *info,
			      const struct ksem_config *wanted,
			      void (*found)(const struct difference *difference, void *context),
			      void *context);

/* The settings of the queue and of time that are in use, such as "order=fair", to free(). */
char *describe_options(const struct ksem_info *info);

#endif
