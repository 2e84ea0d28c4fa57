/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_PIN_H
#define _KSEM_PIN_H

#include "core/holder.h"

/**
 * struct ksem_pin - the gate opens that share one hold
 * @hold: the permits that only these opens keep: the one that the first of them
 *	acquired, or the owner's once it has let go. Empty until then, and once revoked.
 * @opens: how many
 */
struct ksem_pin {
	struct ksem_hold hold;
	unsigned int opens;
};

struct ksem_pin *ksem_pin_get(struct ksem_sem *sem, struct ksem_sem *const *door, bool wait);
void ksem_pin_put(struct ksem_pin *pin);
void ksem_pin_inherit(struct ksem_owner *owner);
void ksem_pin_end(struct ksem_pin *pin, enum ksem_reason reason);

#endif /* _KSEM_PIN_H */
