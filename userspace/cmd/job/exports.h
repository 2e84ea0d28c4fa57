/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef CMD_JOB_EXPORTS_H
#define CMD_JOB_EXPORTS_H

#include "job/claims.h"

/* Every --env VAR[=NAME], and the variable of each pool from --gpus */
struct exports {
	struct export {
		char *variable;
		const char *name;	/* or NULL */
		size_t claim;
		struct gpus *gpus;	/* if it is a variable of its pool's vendor */
		bool implied;		/* by --gpus, so it gets UUIDs rather than numbers */
		char *allowed;		/* the labels that its earlier value leaves; NULL for all */
	} *list;
	size_t count;
};

#endif
