/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_SHARE_H
#define _KSEM_SHARE_H

#include "core/core.h"

/**
 * struct ksem_share - a hold that stays counted while others need it
 * @hold: the permits that only the sharers have: those of the request that it was made from,
 *	or the holder's once that has let go. Empty until then, and once revoked.
 * @sem: constant; each sharer has a reference
 * @node: in ksem_holder_options.shares
 * @sharers: how many
 * @session: the session whose processes may join them, or NULL; a reference
 * @supervisor: the process whose descendants are the hold's job, or NULL; a reference
 * @cred: the supervisor's when it became that; a reference
 * @for_user: while @supervisor lives, all the processes of the hold's user are its job too
 * @orphaned: @supervisor has been killed, and its job is being ended
 * @orphans_node: meanwhile in ksem_orphans.shares, which has its own lock
 */
struct ksem_share {
	struct ksem_hold hold;
	struct ksem_sem *sem;
	struct hlist_node node;
	unsigned int sharers;
	struct pid *session, *supervisor;
	const struct cred *cred;
	bool for_user, orphaned;
	struct hlist_node orphans_node;
};

struct ksem_share *ksem_share_new(void);
struct ksem_share *ksem_share_hold(struct ksem_holder *holder, struct ksem_share **spare);
struct ksem_share *ksem_share_grant(struct ksem_request *request, struct ksem_share **spare);
struct ksem_share *ksem_share_by_id(struct ksem_sem *sem, u64 id, struct ksem_share **spare);
int ksem_share_adopt(struct ksem_share *share);
void ksem_share_take_over(struct ksem_holder *holder);
u32 ksem_share_releasable(const struct ksem_hold *hold);
void ksem_share_release(struct ksem_holder *holder, u32 permits, struct ksem_use *use);
const struct ksem_slot *ksem_share_open(struct ksem_share *share, const char *label);
void ksem_share_close(struct ksem_share *share, const struct ksem_slot *slot);
void ksem_restart_tagged(struct ksem_holder *holder);
void ksem_restart_if(struct ksem_sem *sem, bool (*match)(const void *tag, const void *data),
		     const void *data);

/* Stop being a sharer. Takes the lock. */
static inline void ksem_share_put(struct ksem_share *share)
{
	ksem_share_close(share, NULL);
}

/* The hold that @share is of, which has no permits if it was revoked. Needs the lock. */
static inline struct ksem_hold *ksem_share_counted(struct ksem_share *share)
{
	struct ksem_holder *holder = share->hold.holder;

	return holder->opt.share == share ? &holder->hold : &share->hold;
}

/* The share of the listed @hold, or NULL. Needs the lock. */
static inline struct ksem_share *ksem_share_of(struct ksem_hold *hold)
{
	if (hold->kind == KSEM_HOLD_SHARE)
		return container_of(hold, struct ksem_share, hold);
	return hold->kind == KSEM_HOLD_HOLDER ? hold->holder->opt.share : NULL;
}

/* One more sharer, with a reference to the semaphore. Needs the lock. */
static inline struct ksem_share *ksem_share_get(struct ksem_share *share)
{
	ksem_sem_get(share->sem);
	share->sharers++;
	return share;
}

#endif /* _KSEM_SHARE_H */
