/* SPDX-License-Identifier: GPL-2.0-only */
/* A request that takes slots of several kinds from one semaphore. */
#ifndef CMD_JOB_KINDS_H
#define CMD_JOB_KINDS_H

#include "job/claims.h"

bool has_kinds(const struct wait *wait);
/* As ksem_acquire_many() with KSEM_TOGETHER. Each claim's slots come in the order of its kinds. */
int acquire_kinds(struct wait *wait, const struct ksem_options *common, size_t *failed);

#endif
