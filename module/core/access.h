/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_ACCESS_H
#define _KSEM_ACCESS_H

#include "core/types.h"

u32 ksem_access_mode(const struct ksem_sem *sem);
bool ksem_access_is_admin(void);
u32 ksem_access_rights(const struct ksem_sem *sem);
int ksem_access_manage(const struct ksem_sem *sem);
int ksem_access_change(const struct ksem_sem *sem);
int ksem_access_prioritize(const struct ksem_sem *sem);
int ksem_access_chown(const struct ksem_sem *sem, kuid_t uid, kgid_t gid);
int ksem_access_process(struct pid *pid);

#endif /* _KSEM_ACCESS_H */
