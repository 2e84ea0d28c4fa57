/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_REQUEST_FD_H
#define _KSEM_REQUEST_FD_H

#include "dev/args.h"

long ksem_ioctl_request(const struct ksem_call *call);

#endif /* _KSEM_REQUEST_FD_H */
