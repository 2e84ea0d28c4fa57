/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_DEV_MANAGE_H
#define _KSEM_DEV_MANAGE_H

#include "core/settings.h"
#include "dev/args.h"

int ksem_config_read(struct ksem_config *config, const struct ksem_ioc_config_v2 *args, bool v2);
long ksem_ioctl_set(const struct ksem_call *call);
long ksem_ioctl_revoke(const struct ksem_call *call);
long ksem_ioctl_end_wait(const struct ksem_call *call);
long ksem_ioctl_priority(const struct ksem_call *call);
long ksem_ioctl_remove(const struct ksem_call *call);

#endif /* _KSEM_DEV_MANAGE_H */
