/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_GATE_FORWARD_H
#define _KSEM_GATE_FORWARD_H

#include "gate/types.h"

void ksem_forward_start(struct file *file, struct ksem_open *open);
struct ksem_open *ksem_forward_open(const struct file *file);

#endif /* _KSEM_GATE_FORWARD_H */
