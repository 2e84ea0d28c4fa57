/* SPDX-License-Identifier: GPL-2.0-only */
/* From the patterns in a request and its options to the slots that each claim takes. */
#ifndef CMD_JOB_CHOICE_H
#define CMD_JOB_CHOICE_H

#include "job/claims.h"

/* After open_claims(): fills in @wait->choices, or reports a slot that is missing. */
int choose_slots(struct wait *wait, const struct request *request);
/* The options that say only what the claim with this @index chooses. */
struct ksem_options choice_options(const struct wait *wait, size_t index);

#endif
