/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_GATE_OPEN_H
#define _KSEM_GATE_OPEN_H

#include "gate/types.h"

struct ksem_open *ksem_open_new(struct ksem_gate *gate, struct ksem_share *share,
				const struct ksem_slot *slot, const struct path *target);
void ksem_open_free(struct ksem_open *open);

#endif /* _KSEM_GATE_OPEN_H */
