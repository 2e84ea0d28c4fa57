/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_PROCESS_H
#define _KSEM_PROCESS_H

#include <linux/cred.h>
#include <linux/sched/signal.h>

#include "core/types.h"

bool ksem_process_exited(struct pid *pid);
bool ksem_process_stopped(struct pid *pid);
kuid_t __ksem_process_uid(struct pid *pid);
void ksem_process_refresh(struct ksem_holder *holder);
void ksem_process_last_name(struct pid *pid, char *comm);

/* Its real uid; INVALID_UID if it is gone or @pid is NULL. */
static inline kuid_t ksem_process_uid(struct pid *pid)
{
	return pid == task_tgid(current) ? current_uid() : __ksem_process_uid(pid);
}

#endif /* _KSEM_PROCESS_H */
