/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_HOLD_H
#define _KSEM_HOLD_H

#include "core/types.h"

void ksem_hold_start(struct ksem_hold *hold);
void ksem_hold_clear(struct ksem_hold *hold);
void ksem_hold_merge(struct ksem_hold *to, struct ksem_hold *from);
void ksem_hold_return(struct ksem_hold *hold, u32 permits, struct ksem_use *use,
		      enum ksem_reason reason);
struct ksem_hold *ksem_hold_find(struct ksem_sem *sem, u64 id);

static inline struct ksem_request *ksem_request_of(struct ksem_hold *hold)
{
	return container_of(hold, struct ksem_request, hold);
}

/* Take @hold off the list of holds, leaving the count as it is. */
static inline void ksem_hold_forget(struct ksem_hold *hold)
{
	list_del(&hold->node);
	ksem_hold_clear(hold);
}

static inline void ksem_hold_end(struct ksem_hold *hold, enum ksem_reason reason)
{
	if (hold->permits)
		ksem_hold_return(hold, hold->permits, NULL, reason);
}

#endif /* _KSEM_HOLD_H */
