/* SPDX-License-Identifier: GPL-2.0-only */
/* --need: asking for parts of slots, and telling a job what it has got. */
#ifndef CMD_JOB_NEED_H
#define CMD_JOB_NEED_H

#include "job/claims.h"

/* Its field is a struct wait. */
int take_need(const struct given *given);
/* Gives the need to the choice of each semaphore that has sizes, or reports why not. */
int choose_needs(struct wait *wait);
/* After ERANGE. False, having said nothing, unless the need is the cause. */
bool explain_need(const struct choice *choice, const struct ksem_claim *claim,
		  const struct ksem_info *info);
/* How many of the slots of @sem, which has sizes, could give @need now. */
unsigned int count_fitting(struct ksem *sem, uint64_t need);
/* Whether a job with that choice can run under @hold, as far as sizes go. If so it has its part. */
bool take_part_of(struct choice *choice, const struct ksem_entry *hold);
/* After the grant: sets KSEM_AMOUNT and KSEM_FRACTION, if a semaphore has sizes. */
void export_share(const struct wait *wait);

#endif
