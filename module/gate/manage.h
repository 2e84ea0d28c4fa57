/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_GATE_MANAGE_H
#define _KSEM_GATE_MANAGE_H

#include "gate_ops.h"

extern const struct ksem_gate_ops ksem_gate_ops;

int ksem_gate_init(void);
void ksem_gate_exit(void);

#endif /* _KSEM_GATE_MANAGE_H */
