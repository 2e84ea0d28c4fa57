/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_WHO_H
#define _KSEM_WHO_H

#include "dev/args.h"

long ksem_ioctl_who(const struct ksem_call *call);

#endif /* _KSEM_WHO_H */
