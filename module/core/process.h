/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_PROCESS_H
#define _KSEM_PROCESS_H

#include "core/types.h"

bool ksem_process_exited(struct pid *pid);
bool ksem_process_stopped(struct pid *pid);
kuid_t ksem_process_uid(struct pid *pid);
void ksem_process_refresh(struct ksem_holder *holder);
void ksem_process_last_name(struct pid *pid, char *comm);

#endif /* _KSEM_PROCESS_H */
