/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_SHARE_H
#define _KSEM_SHARE_H

#include "core/holder.h"

/**
 * struct ksem_share - the gate opens that share one hold
 * @hold: the permits that only these opens keep: the one that the first of them
 *	acquired, or the owner's once it has let go. Empty until then, and once revoked.
 * @opens: how many
 */
struct ksem_share {
	struct ksem_hold hold;
	unsigned int opens;
};

struct ksem_share *ksem_share_get(struct ksem_sem *sem, struct ksem_sem *const *door, bool wait);
void ksem_share_put(struct ksem_share *pin);
void ksem_share_inherit(struct ksem_holder *owner);
void ksem_share_end(struct ksem_share *pin, enum ksem_reason reason);

#endif /* _KSEM_SHARE_H */
