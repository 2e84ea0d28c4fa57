/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_QUERY_H
#define _KSEM_QUERY_H

#include "dev/args.h"

long ksem_ioctl_features(const struct ksem_call *call);
long ksem_ioctl_stat(const struct ksem_call *call);
long ksem_ioctl_info(const struct ksem_call *call);
long ksem_ioctl_list(const struct ksem_call *call);

#endif /* _KSEM_QUERY_H */
