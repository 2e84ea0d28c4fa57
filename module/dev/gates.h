/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_GATES_H
#define _KSEM_GATES_H

#include "dev/args.h"
#include "gate_ops.h"

/* Set before /dev/ksem exists. */
extern const struct ksem_gate_ops *ksem_dev_gate_ops;

long ksem_ioctl_gate_add(const struct ksem_call *call);
long ksem_ioctl_gate_remove(const struct ksem_call *call);
long ksem_ioctl_gate_list(const struct ksem_call *call);

#endif /* _KSEM_GATES_H */
