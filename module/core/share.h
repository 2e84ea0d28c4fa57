/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_SHARE_H
#define _KSEM_SHARE_H

#include "core/sem.h"

struct ksem_share *ksem_share_new(void);
struct ksem_share *ksem_share_hold(struct ksem_holder *holder, struct ksem_share **spare);
struct ksem_share *ksem_share_grant(struct ksem_request *request, struct ksem_share **spare);
struct ksem_share *ksem_share_by_id(struct ksem_sem *sem, u64 id, struct ksem_share **spare);
int ksem_share_adopt(struct ksem_share *share);
u32 ksem_share_releasable(const struct ksem_hold *hold);
void ksem_share_release(struct ksem_holder *holder, u32 permits, struct ksem_use *use);
const struct ksem_slot *ksem_share_open(struct ksem_share *share, const char *label);
void ksem_share_close(struct ksem_share *share, const struct ksem_slot *slot);

/* Stop being a sharer. Takes the lock. */
static inline void ksem_share_put(struct ksem_share *share)
{
	ksem_share_close(share, NULL);
}

/* Constant, and safe to use for as long as the caller is a sharer. */
static inline struct ksem_sem *ksem_share_sem(const struct ksem_share *share)
{
	return share->sem;
}

/* The hold that @share keeps counted, which has no permits if it was revoked. Needs the lock. */
static inline struct ksem_hold *ksem_share_counted(struct ksem_share *share)
{
	struct ksem_holder *holder = share->hold.holder;

	return holder->share == share ? &holder->hold : &share->hold;
}

/* The share that keeps the listed @hold counted, or NULL. Needs the lock. */
static inline struct ksem_share *ksem_share_of(struct ksem_hold *hold)
{
	if (hold->kind == KSEM_HOLD_SHARE)
		return container_of(hold, struct ksem_share, hold);
	return hold->kind == KSEM_HOLD_HOLDER ? hold->holder->share : NULL;
}

/* One more sharer, with a reference to the semaphore. Needs the lock. */
static inline struct ksem_share *ksem_share_get(struct ksem_share *share)
{
	ksem_sem_get(ksem_share_sem(share));
	share->sharers++;
	return share;
}

#endif /* _KSEM_SHARE_H */
