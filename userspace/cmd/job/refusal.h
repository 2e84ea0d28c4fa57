/* SPDX-License-Identifier: GPL-2.0-only */
/* Why a request for permits has failed, and the way out. */
#ifndef CMD_JOB_REFUSAL_H
#define CMD_JOB_REFUSAL_H

#include "job/claims.h"

/* @error is from ksem_acquire_many(), for @claim. EINTR needs no words. */
void explain_refusal(const struct wait *wait, const struct ksem_claim *claim, int error);

#endif
