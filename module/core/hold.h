/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_HOLD_H
#define _KSEM_HOLD_H

#include <linux/slab.h>

#include "core/slots.h"

/* What a struct ksem_hold is part of. */
enum ksem_hold_kind {
	KSEM_HOLD_HOLDER,
	KSEM_HOLD_REQUEST,
	KSEM_HOLD_SHARE,
};

/* Why permits return, for the tracepoint. */
enum ksem_reason {
	KSEM_REASON_RELEASE,
	KSEM_REASON_EXIT,
	KSEM_REASON_REVOKE,
	KSEM_REASON_CANCEL,
	KSEM_REASON_CLOSE,
};

/**
 * struct ksem_hold - one line of a semaphore's "who"
 * @node: in ksem_sem.holds while it has permits; in ksem_sem.line while it waits
 * @owner: whose it is
 * @id: for revoking
 * @since: jiffies when it began to wait, or to hold
 * @permits: held, or waited for
 * @kind: enum ksem_hold_kind
 * @flags: KSEM_WHO_*
 * @note: or NULL
 * @uses: its labels
 */
struct ksem_hold {
	struct list_head node;
	struct ksem_holder *owner;
	u64 id;
	u64 since;
	u32 permits;
	u16 kind, flags;
	char *note;
	struct ksem_uses uses;
};

void ksem_hold_move(struct ksem_hold *to, struct ksem_hold *from);
int ksem_hold_merge(struct ksem_hold *to, struct ksem_hold *from);
void ksem_hold_return(struct ksem_hold *hold, u32 permits, enum ksem_reason reason);
int ksem_holder_release(struct ksem_holder *owner, u32 permits, const char *label);
int ksem_hold_revoke(struct ksem_sem *sem, u64 id);
int ksem_unowned_release(struct ksem_sem *sem, u32 permits);

/* Empty a hold that is on no list. Few have a note, and this is on every release. */
static inline void ksem_hold_clear(struct ksem_hold *hold)
{
	hold->permits = 0;
	if (likely(!hold->note))
		return;
	kfree(hold->note);
	hold->note = NULL;
}

/* Take @hold off its list, leaving the count as it is. */
static inline void ksem_hold_forget(struct ksem_hold *hold)
{
	list_del(&hold->node);
	ksem_hold_clear(hold);
}

static inline void ksem_hold_end(struct ksem_hold *hold, enum ksem_reason reason)
{
	if (hold->permits)
		ksem_hold_return(hold, hold->permits, reason);
}

#endif /* _KSEM_HOLD_H */
