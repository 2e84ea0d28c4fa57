/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_JOB_H
#define _KSEM_JOB_H

#include "options/share.h"

int ksem_job_supervise(struct ksem_share *share, bool for_user);
struct pid *ksem_job_supervisor(const struct ksem_hold *hold);
bool ksem_job_is_for_user(const struct ksem_hold *hold);
int ksem_job_access(const struct ksem_hold *hold);
bool ksem_job_has(const struct ksem_hold *hold, struct task_struct *task);
bool ksem_job_expire(const struct ksem_hold *hold, int signal);

#endif /* _KSEM_JOB_H */
