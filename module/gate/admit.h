/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_GATE_ADMIT_H
#define _KSEM_GATE_ADMIT_H

#include "gate/types.h"

struct ksem_open *ksem_admit(struct ksem_gate *gate, const struct file *file);

#endif /* _KSEM_GATE_ADMIT_H */
