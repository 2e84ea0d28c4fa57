/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_WATCH_FD_H
#define _KSEM_WATCH_FD_H

#include "dev/args.h"

long ksem_ioctl_watch(const struct ksem_call *call);

#endif /* _KSEM_WATCH_FD_H */
