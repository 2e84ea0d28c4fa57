// SPDX-License-Identifier: GPL-2.0-only
/* The record of an admitted open. */
#include <linux/slab.h>

#include "core/share.h"
#include "gate/open.h"
#include "gate/table.h"

/* Takes over the caller's part in @share, also if it fails and returns NULL. */
struct ksem_open *ksem_open_new(struct ksem_gate *gate, struct ksem_share *share,
				const struct ksem_slot *slot, const struct path *target)
{
	struct ksem_open *open = kzalloc(sizeof(*open), GFP_KERNEL_ACCOUNT);

	if (!open) {
		ksem_share_close(share, slot);
		return NULL;
	}
	refcount_inc(&gate->refs);
	atomic_inc(&gate->opens);
	open->gate = gate;
	open->share = share;
	open->slot = slot;
	open->target = *target;
	path_get(target);
	return open;
}

void ksem_open_free(struct ksem_open *open)
{
	atomic_dec(&open->gate->opens);
	ksem_share_close(open->share, open->slot);
	path_put(&open->target);
	ksem_gate_put(open->gate);
	kfree(open);
}
